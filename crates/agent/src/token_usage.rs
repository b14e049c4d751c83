//! The token counts that a model server reports.

use std::ops::Add;

use serde::Deserialize;
use serde_json::Value;

/// The `usage` of a chat completion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct TokenUsage {
    /// The number of input tokens.
    pub prompt_tokens: u64,
    /// The number of output tokens.
    pub completion_tokens: u64,
}

impl TokenUsage {
    pub(crate) fn from_response(body: &Value) -> Option<Self> {
        Self::deserialize(&body["usage"]).ok()
    }
}

impl Add for TokenUsage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            prompt_tokens: self.prompt_tokens.saturating_add(other.prompt_tokens),
            completion_tokens: self.completion_tokens.saturating_add(other.completion_tokens),
        }
    }
}
