//! A model's reply and its token counts, for callers that score replies.

use construe_client::chat::Reply;
use serde_json::Value;

use crate::token_usage::TokenUsage;

/// The result of a chat completion.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    /// The content. Empty if the reply was truncated or filtered.
    pub text: String,
    /// The token counts, if the server reported them.
    pub usage: Option<TokenUsage>,
    /// The model that answered, if it is known.
    pub model: Option<String>,
}

impl Completion {
    /// Parses a response `body`. Returns `None` if it reports an error or is not a chat completion.
    pub fn parse(body: &Value) -> Option<Self> {
        let reply = Reply::parse(body).ok()?;
        let text = if reply.is_truncated() || reply.is_refused() { String::new() } else { reply.text };
        Some(Self { text, usage: TokenUsage::from_response(body), model: body["model"].as_str().map(str::to_owned) })
    }
}
