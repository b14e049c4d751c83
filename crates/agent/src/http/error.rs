//! Failed HTTP requests, and the error bodies that services send.

use std::error::Error;
use std::fmt;
use std::time::Duration;

use construe_client::chat::ReplyError;

use super::dns::PrivateAddressError;
use crate::text::truncate;

const MAX_DETAIL_BYTES: usize = 1_000;
const ACCOUNT_PHRASES: [&str; 6] = ["credit", "billing", "balance", "quota", "key limit", "per minute"];
/// The prompt is too long, moderation refused it, the model's tool call was invalid, or Firecrawl refuses the site.
const REQUEST_PHRASES: [&str; 14] = [
    "context length",
    "context size",
    "context window",
    "too long",
    "maximum number of tokens",
    "flagged",
    "moderation",
    "content management policy",
    "content policy",
    "content filter",
    "call a function",
    "tool call",
    "website",
    "this site",
];

/// A failed request to a named service. The `Display` text omits the service's own message, and is safe to publish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct HttpError {
    /// The service, as the subject of a sentence.
    pub service: &'static str,
    /// What failed.
    pub kind: HttpErrorKind,
}

/// The cause of an [`HttpError`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HttpErrorKind {
    /// DNS, TCP or TLS failed, with this cause.
    Unreachable(String),
    /// The host name resolves to a private or reserved address.
    PrivateAddress,
    /// The request exceeded this timeout.
    Timeout(Duration),
    /// The response body exceeded this number of bytes.
    TooLarge(usize),
    /// The response has an error status.
    Status {
        /// The HTTP status code.
        status: u16,
        /// The error message in the body.
        message: String,
        /// The value of the `Retry-After` header.
        retry_after: Option<Duration>,
    },
    /// The response body has an unexpected format, with this cause.
    InvalidResponse(String),
}

impl fmt::Display for HttpError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let service = self.service;
        match &self.kind {
            HttpErrorKind::Unreachable(_) => write!(formatter, "{service} could not be reached"),
            HttpErrorKind::PrivateAddress => write!(formatter, "{service} resolves to a private IP address"),
            HttpErrorKind::Timeout(timeout) => write!(formatter, "{service} timed out after {} s", timeout.as_secs()),
            HttpErrorKind::TooLarge(max_bytes) => write!(formatter, "{service} sent more than {max_bytes} bytes"),
            HttpErrorKind::Status { status, .. } => write!(formatter, "{service} answered with HTTP {status}"),
            HttpErrorKind::InvalidResponse(_) => write!(formatter, "invalid response from {service}"),
        }
    }
}

impl HttpError {
    /// The service's own message, or an empty string. It can identify an account, so it must not be published.
    pub fn detail(&self) -> &str {
        use HttpErrorKind::{InvalidResponse, Status, Unreachable};
        match &self.kind {
            Unreachable(detail) | InvalidResponse(detail) | Status { message: detail, .. } => {
                truncate(detail, MAX_DETAIL_BYTES)
            }
            _ => "",
        }
    }

    /// The HTTP status code, if the service sent an error status.
    pub fn status(&self) -> Option<u16> {
        if let HttpErrorKind::Status { status, .. } = self.kind { Some(status) } else { None }
    }

    /// Whether the same request can succeed later.
    pub fn is_transient(&self) -> bool {
        matches!(self.kind, HttpErrorKind::Unreachable(_) | HttpErrorKind::Timeout(_))
            || matches!(self.status(), Some(408 | 429 | 500..))
    }

    /// Whether the service is available and rejects this particular request.
    ///
    /// Services report an empty balance or a revoked key with the same statuses, in words of their own. Only a message
    /// that is known to blame the request counts, since a mistake in that direction fails a job that could be answered.
    pub fn is_request_rejection(&self) -> bool {
        let message = self.detail().to_ascii_lowercase();
        let has_any = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
        match self.status() {
            _ if has_any(&ACCOUNT_PHRASES) => false,
            Some(413) => true,
            Some(400 | 403 | 422) => has_any(&REQUEST_PHRASES),
            _ => false,
        }
    }
}

impl HttpErrorKind {
    pub(crate) fn from_status(status: u16, message: impl Into<String>) -> Self {
        Self::Status { status, message: message.into(), retry_after: None }
    }

    /// Replaces `api_key`, which some services echo in their errors.
    pub(super) fn redact_api_key(&mut self, api_key: &str) {
        if let Self::Status { message: detail, .. } | Self::InvalidResponse(detail) = self {
            *detail = detail.replace(api_key, "[the key]");
        }
    }
}

impl From<reqwest::Error> for HttpErrorKind {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let mut cause: &(dyn Error + 'static) = &error;
        while let Some(source) = cause.source() {
            cause = source;
        }
        if cause.is::<PrivateAddressError>() { Self::PrivateAddress } else { Self::Unreachable(cause.to_string()) }
    }
}

impl From<ReplyError> for HttpErrorKind {
    fn from(error: ReplyError) -> Self {
        match error {
            ReplyError::Reported { status, message } => Self::from_status(status, message),
            ReplyError::MissingMessage => Self::InvalidResponse(error.to_string()),
        }
    }
}
