//! HTTP transport: `fetch` on wasm32, reqwest elsewhere.

#[cfg(target_arch = "wasm32")]
mod browser;
#[cfg(not(target_arch = "wasm32"))]
mod native;

use std::pin::pin;
use std::time::Duration;

use futures::future::{Either, select};

#[cfg(target_arch = "wasm32")]
pub use browser::{Http, Pending, now, sleep};
#[cfg(not(target_arch = "wasm32"))]
pub use native::{Http, Pending, client_builder, now, parse_retry_after, sleep};

/// Sends HTTP requests.
pub trait Transport: Send + Sync {
    /// Sends `request`. Every HTTP status is an `Ok` response. Dropping the future cancels the request.
    fn send(&self, request: Request) -> Pending<'_, Result<Response, TransportError>>;
}

/// An HTTP request.
#[derive(Clone, Debug)]
pub struct Request {
    /// The absolute URL.
    pub url: String,
    /// The header names and values.
    pub headers: Vec<(&'static str, String)>,
    /// The body. A request with one is a POST, and any other is a GET.
    pub body: Option<Vec<u8>>,
    /// The timeout for the whole exchange, including the response body.
    pub timeout: Duration,
    /// The maximum size of the response body. Reading stops as soon as it is exceeded.
    pub max_bytes: usize,
}

/// An HTTP response.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Response {
    /// The status code.
    pub status: u16,
    /// The complete body.
    pub body: Vec<u8>,
    /// The delay that the `Retry-After` header asks for. A browser sees it only if the host exposes it through CORS.
    pub retry_after: Option<Duration>,
}

/// Why an HTTP request failed. Each message follows the host's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TransportError {
    /// The connection failed, for this reason.
    #[error("could not be reached ({0})")]
    Unreachable(String),
    /// This timeout elapsed.
    #[error("did not answer within {} s", .0.as_secs())]
    TimedOut(Duration),
    /// The response body exceeded this many bytes.
    #[error("sent more than {0} bytes")]
    TooLarge(usize),
}

impl Request {
    /// Creates a GET request with a 20-second timeout and a 32 MiB response limit.
    pub fn get(url: impl Into<String>) -> Self {
        Self { url: url.into(), headers: Vec::new(), body: None, timeout: Duration::from_secs(20), max_bytes: 32 << 20 }
    }

    /// Creates a POST request with the same limits as [`Self::get`].
    pub fn post(url: impl Into<String>, content_type: &str, body: Vec<u8>) -> Self {
        Self { body: Some(body), ..Self::get(url) }.header("content-type", content_type)
    }

    /// Adds a header.
    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }
}

impl Response {
    /// Creates a response without a `Retry-After` header.
    pub fn new(status: u16, body: Vec<u8>) -> Self {
        Self { status, body, retry_after: None }
    }

    /// Whether the status is 2xx.
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }
}

/// Returns the output of `future`, or `None` if `timeout` elapses first.
pub async fn with_timeout<T>(timeout: Duration, future: impl Future<Output = T>) -> Option<T> {
    match select(pin!(future), pin!(sleep(timeout))).await {
        Either::Left((output, _)) => Some(output),
        Either::Right(_) => None,
    }
}

/// Returns the host and port of `url`. Messages use this, because the rest of a URL often holds an API key.
pub fn get_url_host(url: &str) -> &str {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let authority = rest.split(['/', '\\', '?', '#']).next().unwrap_or(rest);
    authority.rsplit('@').next().unwrap_or(authority)
}

/// Compares two results of [`get_url_host`]. It ignores the port, since two ports of one host name have one operator.
pub fn is_same_hostname(left: &str, right: &str) -> bool {
    fn strip_port(host: &str) -> &str {
        host.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).map_or(host, |(name, _)| name)
    }
    strip_port(left).eq_ignore_ascii_case(strip_port(right))
}

fn append_capped(body: &mut Vec<u8>, chunk: &[u8], max_bytes: usize) -> Result<(), TransportError> {
    if body.len() + chunk.len() > max_bytes {
        return Err(TransportError::TooLarge(max_bytes));
    }
    body.extend_from_slice(chunk);
    Ok(())
}
