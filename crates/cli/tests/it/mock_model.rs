//! A model server that answers every prompt with "Hello".

use axum::Router;
use axum::routing::post;
use serde_json::json;
use tokio::net::TcpListener;

/// Serves completions beside `other_routes`, and returns the server's URL.
pub async fn start_mock_model(other_routes: Router) -> String {
    let completion = json!({ "choices": [{ "message": { "content": "Hello" }, "finish_reason": "stop" }] });
    let router = other_routes.route("/chat/completions", post(async move || completion.to_string()));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}
