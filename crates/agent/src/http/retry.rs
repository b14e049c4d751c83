//! The retry policy of all HTTP requests.

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};

use super::HttpErrorKind;

const MAX_RETRIES: usize = 5;
const FIRST_DELAY: Duration = Duration::from_millis(500);
const MAX_RETRY_AFTER: Duration = Duration::from_secs(60);

/// Retries `request` with exponential backoff while the service is overloaded or failing.
pub async fn retry_with_backoff<T, F>(request: impl FnMut() -> F) -> Result<T, HttpErrorKind>
where
    F: Future<Output = Result<T, HttpErrorKind>>,
{
    // Jitter spreads out the retries of concurrent jobs.
    let backoff = ExponentialBuilder::new().with_min_delay(FIRST_DELAY).with_max_times(MAX_RETRIES).with_jitter();
    request.retry(backoff).adjust(|error, delay| adjust_delay(error, delay?)).await
}

/// Returns the delay before the retry that follows `error`, or `None` to stop.
fn adjust_delay(error: &HttpErrorKind, backoff_delay: Duration) -> Option<Duration> {
    match error {
        // OpenRouter's 402 is transient only if it has a Retry-After header.
        HttpErrorKind::Status { status: 402 | 408 | 429 | 500.., retry_after: Some(delay), .. } => {
            Some(*delay).filter(|delay| *delay <= MAX_RETRY_AFTER)
        }
        HttpErrorKind::Status { status: 408 | 429 | 500.., .. } => Some(backoff_delay),
        // A connection error is retried once: only the first delay is below this bound.
        HttpErrorKind::Unreachable(_) if backoff_delay < FIRST_DELAY * 2 => Some(backoff_delay),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn get_delay(status: u16, retry_after: Option<u64>) -> Option<Duration> {
        let retry_after = retry_after.map(Duration::from_secs);
        adjust_delay(&HttpErrorKind::Status { status, message: String::new(), retry_after }, FIRST_DELAY)
    }

    #[test]
    fn honors_retry_after_up_to_a_minute() {
        assert_eq!([get_delay(429, Some(7)), get_delay(402, Some(7))], [Some(Duration::from_secs(7)); 2]);
        assert_eq!(get_delay(503, None), Some(FIRST_DELAY));
        assert_eq!([get_delay(429, Some(61)), get_delay(402, None), get_delay(401, Some(1))], [None; 3]);
    }

    #[test]
    fn retries_a_connection_error_once() {
        let error = HttpErrorKind::Unreachable(String::new());
        assert_eq!(adjust_delay(&error, FIRST_DELAY), Some(FIRST_DELAY));
        assert_eq!(adjust_delay(&error, FIRST_DELAY * 2), None);
    }
}
