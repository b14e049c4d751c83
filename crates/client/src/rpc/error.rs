use alloy_primitives::Bytes;
use serde_json::Value;

use crate::transport::{TransportError, get_url_host};

const MAX_MESSAGE_CHARS: usize = 300;
/// A part of a URL with at least this many characters may be an API key.
const MIN_KEY_CHARS: usize = 6;

/// Why a JSON-RPC request failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RpcError {
    /// The host list is empty.
    #[error("no RPC address is set")]
    NoHosts,
    /// The HTTP request failed.
    #[error("{host} {source}")]
    Transport {
        /// The host's name and port.
        host: String,
        /// The transport error.
        source: TransportError,
    },
    /// The response is not JSON-RPC.
    #[error("{host} answered with HTTP {status} and no JSON-RPC reply")]
    NotRpc {
        /// The host's name and port.
        host: String,
        /// The HTTP status.
        status: u16,
    },
    /// The node returned a JSON-RPC error other than a revert.
    #[error("{host} refused the request: {message} (code {code})")]
    Refused {
        /// The host's name and port.
        host: String,
        /// The JSON-RPC error code, or the HTTP status if that is 401 to 403, 429 or 502 to 504.
        code: i64,
        /// The node's message, truncated, and without control characters or the URL's key.
        message: String,
    },
    /// The call reverted with this data, which may be empty.
    #[error("the contract refused the call ({0})")]
    Reverted(Bytes),
    /// The result cannot be decoded.
    #[error("invalid response to {call}: {cause}")]
    Malformed {
        /// The RPC method or the contract function's signature.
        call: &'static str,
        /// The decoding error.
        cause: String,
    },
}

impl RpcError {
    pub(super) fn from_reply(url: &str, status: u16, error: &Value) -> Self {
        let message = error["message"].as_str().or(error.as_str()).unwrap_or_default();
        let code = match status {
            401..=403 | 429 | 502..=504 => status.into(),
            _ => error["code"].as_i64().unwrap_or_default(),
        };
        if code == 3 || message.to_ascii_lowercase().contains("revert") {
            return Self::Reverted(find_revert_data(error).unwrap_or_default());
        }
        // The message is untrusted and may be printed to a terminal. It is truncated last, so that no key is split.
        let (host, mut message) = (get_url_host(url), message.chars().filter(|c| !c.is_control()).collect::<String>());
        for part in url.split(['/', '?', '&', '=', ':', '@']) {
            if part.len() >= MIN_KEY_CHARS && !host.contains(part) {
                message = message.replace(part, "[redacted]");
            }
        }
        Self::Refused { host: host.to_owned(), code, message: message.chars().take(MAX_MESSAGE_CHARS).collect() }
    }

    pub(crate) fn malformed(call: &'static str, cause: impl ToString) -> Self {
        Self::Malformed { call, cause: cause.to_string() }
    }

    /// Whether the node's message contains any of the lower-case `phrases`. Error codes vary between nodes.
    pub fn message_contains_any(&self, phrases: &[&str]) -> bool {
        let Self::Refused { message, .. } = self else { return false };
        let message = message.to_ascii_lowercase();
        phrases.iter().any(|phrase| message.contains(phrase))
    }

    /// Whether the node is rate limiting or lacks the block, so that a retry may succeed.
    pub fn is_transient(&self) -> bool {
        self.is_rate_limit()
            || self.message_contains_any(&["header not found", "block not found", "unknown block"])
            || self.message_contains_any(&["beyond current head", "blockoutofrange"])
    }

    /// Whether the node refused to process the request because of a rate limit or a quota.
    pub fn is_rate_limit(&self) -> bool {
        matches!(self, Self::NotRpc { status: 429, .. } | Self::Refused { code: 429, .. })
            || self.message_contains_any(&["rate limit", "rate exceeded", "request limit", "request count"])
            || self.message_contains_any(&["too many requests", "per second", "quota"])
    }

    /// Whether the response exceeded a proxy's size limit or this client's.
    pub fn is_oversized(&self) -> bool {
        matches!(self, Self::NotRpc { status: 413, .. } | Self::Transport { source: TransportError::TooLarge(_), .. })
    }

    /// Whether the error is specific to the host, so that another host may succeed.
    pub(crate) fn is_host_error(&self) -> bool {
        matches!(self, Self::Transport { .. } | Self::NotRpc { .. } | Self::Refused { code: 401..=403 | 502..=504, .. })
            || self.message_contains_any(&["unavailable", "no backend", "healthy"])
            || self.is_transient()
    }
}

/// Finds revert data in a JSON-RPC `error`, under any of the keys in which nodes and wallets nest it.
pub fn find_revert_data(error: &Value) -> Option<Bytes> {
    match error {
        Value::String(text) if text.starts_with("0x") => text.parse().ok(),
        Value::Object(fields) => {
            ["data", "originalError", "cause", "error"].iter().find_map(|key| find_revert_data(fields.get(*key)?))
        }
        _ => None,
    }
}
