use std::time::Duration;

use gloo_net::http::{Method, RequestBuilder};
use js_sys::{Reflect, Uint8Array};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortController, AbortSignal, ReadableStreamDefaultReader, RequestRedirect};

use super::{Request, Response, Transport, TransportError, append_capped, with_timeout};

/// The boxed future that a [`Transport`] returns.
pub type Pending<'a, T> = futures::future::LocalBoxFuture<'a, T>;

/// Waits for `duration`.
pub async fn sleep(duration: Duration) {
    gloo_timers::future::sleep(duration).await;
}

/// The time since the Unix epoch on the local clock.
pub fn now() -> Duration {
    Duration::from_millis(js_sys::Date::now() as u64)
}

/// The default [`Transport`], built on the browser's `fetch`.
#[derive(Clone, Debug, Default)]
pub struct Http {
    refuses_redirects: bool,
}

impl Http {
    /// Creates a transport that follows no redirect. A browser reports one as a response with status 0.
    pub fn without_redirects() -> Self {
        Self { refuses_redirects: true }
    }
}

struct AbortOnDrop(AbortController);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Transport for Http {
    fn send(&self, request: Request) -> Pending<'_, Result<Response, TransportError>> {
        Box::pin(async move {
            let abort = AbortOnDrop(AbortController::new().map_err(to_transport_error)?);
            let timeout = request.timeout;
            with_timeout(timeout, fetch(request, abort.0.signal(), self.refuses_redirects))
                .await
                .unwrap_or(Err(TransportError::TimedOut(timeout)))
        })
    }
}

async fn fetch(request: Request, signal: AbortSignal, refuses_redirects: bool) -> Result<Response, TransportError> {
    let mut builder = RequestBuilder::new(&request.url).abort_signal(Some(&signal));
    if refuses_redirects {
        builder = builder.redirect(RequestRedirect::Manual);
    }
    for (name, value) in &request.headers {
        builder = builder.header(name, value);
    }
    let built = match &request.body {
        Some(body) => builder.method(Method::POST).body(Uint8Array::from(body.as_slice())),
        None => builder.build(),
    };
    let reply = built.map_err(to_transport_error)?.send().await.map_err(to_transport_error)?;
    let mut body = Vec::new();
    if let Some(stream) = reply.body() {
        let reader: ReadableStreamDefaultReader = stream.get_reader().unchecked_into();
        loop {
            let read = JsFuture::from(reader.read()).await.map_err(to_transport_error)?;
            let chunk = Reflect::get(&read, &"value".into()).map_err(to_transport_error)?;
            let Some(chunk) = chunk.dyn_ref::<Uint8Array>() else { break };
            append_capped(&mut body, &chunk.to_vec(), request.max_bytes)?;
        }
    }
    let retry_after = reply.headers().get("retry-after").and_then(|value| value.parse().ok());
    Ok(Response { status: reply.status(), body, retry_after: retry_after.map(Duration::from_secs) })
}

/// Discards the cause, because browsers do not expose why a request failed.
fn to_transport_error<E>(_: E) -> TransportError {
    TransportError::Unreachable("it is offline, or it sends no CORS headers".to_owned())
}
