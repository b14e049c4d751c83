use std::error::Error;
use std::time::{Duration, SystemTime};

use super::{Request, Response, Transport, TransportError, append_capped};

/// The boxed future that a [`Transport`] returns.
pub type Pending<'a, T> = futures::future::BoxFuture<'a, T>;

/// Waits for `duration`.
pub async fn sleep(duration: Duration) {
    tokio::time::sleep(duration).await;
}

/// The time since the Unix epoch on the local clock.
pub fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Returns a reqwest builder with the TLS provider installed.
pub fn client_builder() -> reqwest::ClientBuilder {
    // Installation fails only if a provider is already installed.
    #[allow(deprecated, reason = "ring lacks only post-quantum key exchange, and builds much faster")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().user_agent(concat!("construe/", env!("CARGO_PKG_VERSION")))
}

/// The default [`Transport`], built on reqwest.
#[derive(Clone, Debug)]
pub struct Http(Result<reqwest::Client, TransportError>);

impl Http {
    /// Creates a transport that follows no redirect, and returns its response instead.
    pub fn without_redirects() -> Self {
        client_builder().redirect(reqwest::redirect::Policy::none()).into()
    }
}

impl Default for Http {
    fn default() -> Self {
        client_builder().into()
    }
}

impl From<reqwest::ClientBuilder> for Http {
    fn from(builder: reqwest::ClientBuilder) -> Self {
        Self(builder.build().map_err(|error| to_transport_error(&error)))
    }
}

impl Transport for Http {
    fn send(&self, request: Request) -> Pending<'_, Result<Response, TransportError>> {
        Box::pin(async move {
            let client = self.0.as_ref().map_err(Clone::clone)?;
            let map_error = |error: reqwest::Error| match error.is_timeout() {
                true => TransportError::TimedOut(request.timeout),
                false => to_transport_error(&error.without_url()),
            };
            let mut builder = match request.body {
                Some(body) => client.post(request.url).body(body),
                None => client.get(request.url),
            };
            for (name, value) in request.headers {
                builder = builder.header(name, value);
            }
            let mut reply = builder.timeout(request.timeout).send().await.map_err(map_error)?;
            let mut body = Vec::new();
            while let Some(chunk) = reply.chunk().await.map_err(map_error)? {
                append_capped(&mut body, &chunk, request.max_bytes)?;
            }
            Ok(Response { status: reply.status().as_u16(), body, retry_after: parse_retry_after(&reply) })
        })
    }
}

/// Returns the delay in the `Retry-After` header of `response`, which is a number of seconds or a date.
pub fn parse_retry_after(response: &reqwest::Response) -> Option<Duration> {
    let value = response.headers().get(reqwest::header::RETRY_AFTER)?.to_str().ok()?;
    let until_date = || httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok();
    value.parse().ok().map(Duration::from_secs).or_else(until_date)
}

/// Keeps only the innermost cause, since the outer errors are generic.
fn to_transport_error(mut error: &dyn Error) -> TransportError {
    while let Some(source) = error.source() {
        error = source;
    }
    TransportError::Unreachable(error.to_string())
}
