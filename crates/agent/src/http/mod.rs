//! HTTP support shared by the model, search and page clients: errors, timeouts, size limits and retries.

mod api_client;
pub mod dns;
mod error;
mod retry;

use std::time::Duration;

use construe_client::chat::find_error_message;
use construe_client::transport::parse_retry_after;
use reqwest::Response;

pub use self::api_client::{ApiClient, SetupError, parse_base_url};
pub use self::error::{HttpError, HttpErrorKind};
pub use self::retry::retry_with_backoff;

const MAX_ERROR_BODY_BYTES: usize = 64 << 10;

/// Cancels `request` after `timeout`.
pub async fn with_timeout<T>(
    timeout: Duration,
    request: impl Future<Output = Result<T, HttpErrorKind>>,
) -> Result<T, HttpErrorKind> {
    tokio::time::timeout(timeout, request).await.map_err(|_| HttpErrorKind::Timeout(timeout))?
}

/// Converts a response with a status of 400 or more to an error.
pub async fn check_status(response: Response) -> Result<Response, HttpErrorKind> {
    let status = response.status().as_u16();
    if status < 400 {
        return Ok(response);
    }
    let retry_after = parse_retry_after(&response);
    let body = read_body(response, MAX_ERROR_BODY_BYTES).await.unwrap_or_default();
    let message = find_error_message(&serde_json::from_slice(&body).unwrap_or_default());
    Err(HttpErrorKind::Status { status, message, retry_after })
}

/// Reads the body of `response`, and stops as soon as it exceeds `max_bytes`.
pub async fn read_body(mut response: Response, max_bytes: usize) -> Result<Vec<u8>, HttpErrorKind> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > max_bytes {
            return Err(HttpErrorKind::TooLarge(max_bytes));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn cancels_a_request_that_never_ends() {
        let timeout = Duration::from_millis(1);
        assert_eq!(with_timeout::<()>(timeout, std::future::pending()).await, Err(HttpErrorKind::Timeout(timeout)));
    }
}
