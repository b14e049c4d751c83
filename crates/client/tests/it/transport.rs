use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::routing::get;
use construe_client::transport::{Http, Request, Transport, TransportError};
use futures::{StreamExt, stream};

/// Starts a server whose responses never end: `/flood` streams forever, and `/stall` stops after one chunk.
async fn start_endless_server() -> String {
    let chunk = || Ok::<_, Infallible>(vec![0; 1024]);
    let routes = axum::Router::new()
        .route("/flood", get(move || async move { Body::from_stream(stream::repeat_with(chunk)) }))
        .route(
            "/stall",
            get(move || async move { Body::from_stream(stream::iter([chunk()]).chain(stream::pending())) }),
        );
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, routes).await });
    url
}

#[tokio::test]
async fn an_endless_response_fails_at_max_bytes() {
    let request = Request { max_bytes: 5000, ..Request::get(start_endless_server().await + "/flood") };
    assert_eq!(Http::default().send(request).await, Err(TransportError::TooLarge(5000)));
}

#[tokio::test]
async fn the_timeout_covers_the_body() {
    let timeout = Duration::from_millis(200);
    let request = Request { timeout, ..Request::get(start_endless_server().await + "/stall") };
    assert_eq!(Http::default().send(request).await, Err(TransportError::TimedOut(timeout)));
}
