//! Sends a judge's messages to a user's own endpoint.

use std::time::Duration;

use construe_protocol::json_size::is_tree_too_large;
use construe_protocol::market::JUDGE_TOKENS;
use construe_protocol::market::spec::clean_line;
use serde_json::{Value, json};

use super::endpoint::Endpoint;
use super::parameters::{find_rejected_parameter, remove_parameter};
use super::reply::{Reply, ReplyError, find_error_message};
use super::truncation;
use crate::transport::{Http, Request, Transport, TransportError};

const TIMEOUT: Duration = Duration::from_secs(180);
const MAX_RESPONSE_BYTES: usize = 1 << 20;
const MAX_DETAIL_CHARS: usize = 300;
/// A word that shares this many consecutive bytes with the key is redacted, since servers echo masked keys.
const KEY_FRAGMENT_BYTES: usize = 6;
const REDACTED_KEY: &str = "[the key]";

/// A model at an [`Endpoint`]. It does not implement `Debug`, so that the key cannot be logged.
pub struct ChatClient {
    http: Http,
    endpoint: Endpoint,
    model: String,
    api_key: String,
}

/// Why a completion failed. Each message names the cause and the fix, and none contains the key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ChatError {
    /// The model's name is blank.
    #[error("Enter the name of a model that the endpoint serves.")]
    MissingModel,
    /// The key is not a valid header value.
    #[error("The key has a space or a non-ASCII character. Copy it again.")]
    InvalidKey,
    /// The request got no response.
    #[error(
        "The endpoint could not be reached: it is offline, or it does not allow this site (CORS). Check the URL, and \
         allow this site's origin on the server (OLLAMA_ORIGINS on Ollama)."
    )]
    Unreachable,
    /// This timeout elapsed.
    #[error("The model did not answer within {} s. Try again, or choose a faster model.", .0.as_secs())]
    TimedOut(Duration),
    /// The response is a redirect.
    #[error("The endpoint redirects, and the key is never sent on. Enter the URL that it redirects to.")]
    Redirected,
    /// The server reported an error.
    #[error("{} (HTTP {status}{detail}). {}", describe_status(*.status).0, describe_status(*.status).1)]
    Status {
        /// The HTTP status.
        status: u16,
        /// A colon and the server's message without the key, or an empty string.
        detail: String,
    },
    /// The response is not a chat completion.
    #[error(
        "The endpoint's reply is not a chat completion. Check that the URL is the API's base, which often ends in /v1."
    )]
    MalformedResponse,
    /// The server dropped part of the prompt.
    #[error("The server cut the prompt short. Increase its context window (OLLAMA_CONTEXT_LENGTH on Ollama).")]
    TruncatedPrompt,
    /// Generation stopped at a token limit.
    #[error("The model's reply was cut off at its token limit. Choose a model that reasons more briefly.")]
    TruncatedReply,
    /// The reply was withheld.
    #[error("The model or its content filter refused to answer. Reword the text, or choose another model.")]
    Refused,
}

impl ChatClient {
    /// Creates a client that follows no redirect. A blank `api_key` sends no `Authorization` header.
    pub fn new(endpoint: Endpoint, model: &str, api_key: &str) -> Result<Self, ChatError> {
        let (model, api_key) = (clean_line(model), clean_line(api_key));
        let api_key = api_key.trim_start_matches("Bearer ").to_owned();
        if model.is_empty() {
            Err(ChatError::MissingModel)
        } else if !api_key.bytes().all(|byte| byte.is_ascii_graphic()) {
            Err(ChatError::InvalidKey)
        } else {
            Ok(Self { http: Http::without_redirects(), endpoint, model, api_key })
        }
    }

    /// Sends `messages`, a JSON array, with a judge's sampling parameters, and returns the reply's text.
    pub async fn complete_chat(&self, messages: &str, seed: u64) -> Result<String, ChatError> {
        let messages: Value = serde_json::from_slice(messages.as_bytes()).unwrap_or_default();
        let mut request = json!({
            "model": self.model,
            "messages": messages,
            "temperature": 0,
            "reasoning_effort": "medium",
            "seed": seed,
            "max_tokens": JUDGE_TOKENS,
        });
        let reply = self.send_adapting(&mut request).await?;
        if let Some(mut probe) = truncation::build_probe(&request, &reply)
            && truncation::is_prompt_truncated(&reply, &self.send_adapting(&mut probe).await?)
        {
            Err(ChatError::TruncatedPrompt)
        } else if reply.is_truncated() {
            Err(ChatError::TruncatedReply)
        } else if reply.is_refused() {
            Err(ChatError::Refused)
        } else {
            Ok(reply.text)
        }
    }

    /// Sends `request`, and again without each optional parameter that the server rejects.
    async fn send_adapting(&self, request: &mut Value) -> Result<Reply, ChatError> {
        loop {
            let (status, message) = match self.send_request(request).await? {
                Ok(reply) => return Ok(reply),
                Err(ReplyError::MissingMessage) => return Err(ChatError::MalformedResponse),
                Err(ReplyError::Reported { status, message }) => (status, message),
            };
            let Some(parameter) = find_rejected_parameter(request, status, &message) else {
                return Err(ChatError::Status { status, detail: self.format_detail(&message) });
            };
            remove_parameter(request, parameter);
        }
    }

    async fn send_request(&self, body: &Value) -> Result<Result<Reply, ReplyError>, ChatError> {
        let mut request = Request::post(self.endpoint.to_url(), "application/json", body.to_string().into_bytes());
        (request.timeout, request.max_bytes) = (TIMEOUT, MAX_RESPONSE_BYTES);
        if !self.api_key.is_empty() {
            request = request.header("authorization", &format!("Bearer {}", self.api_key));
        }
        let response = self.http.send(request).await.map_err(|error| match error {
            TransportError::TimedOut(timeout) => ChatError::TimedOut(timeout),
            TransportError::TooLarge(_) => ChatError::MalformedResponse,
            TransportError::Unreachable(_) => ChatError::Unreachable,
        })?;
        let body = Some(&response.body).filter(|body| !is_tree_too_large(body));
        let body: Value = body.and_then(|body| serde_json::from_slice(body).ok()).unwrap_or_default();
        match response.status {
            0 | 300..400 => Err(ChatError::Redirected),
            200..300 => Ok(Reply::parse(&body)),
            status => Ok(Err(ReplyError::Reported { status, message: find_error_message(&body) })),
        }
    }

    fn format_detail(&self, message: &str) -> String {
        let key = &self.api_key;
        let fragment_bytes = key.len().min(KEY_FRAGMENT_BYTES);
        let has_fragment = |word: &str| {
            !key.is_empty() && (0..=key.len() - fragment_bytes).any(|at| word.contains(&key[at..at + fragment_bytes]))
        };
        let words = message.split_whitespace().take(MAX_DETAIL_CHARS);
        let words: Vec<_> = words.map(|word| if has_fragment(word) { REDACTED_KEY } else { word }).collect();
        let detail: String = words.join(" ").chars().take(MAX_DETAIL_CHARS).collect();
        if detail.is_empty() { detail } else { format!(": {}", detail.trim_end_matches('.')) }
    }
}

/// Returns the likely cause of `status`, and its fix.
fn describe_status(status: u16) -> (&'static str, &'static str) {
    match status {
        401 | 403 => ("The endpoint refused the key", "Check that the key is for this service and may use this model."),
        402 => ("The account has no credit", "Add credit, or use another key."),
        404 | 405 => {
            ("The endpoint does not know this path or model", "Check the model's name, and the /v1 in the URL.")
        }
        429 => {
            ("The key's rate limit or quota is used up", "Wait a minute and try again, or check the account's credit.")
        }
        500.. => ("The server failed", "Try again later."),
        _ => ("The endpoint rejected the request", "Check the model's name."),
    }
}
