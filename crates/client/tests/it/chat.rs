use axum::Json;
use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::post;
use construe_client::chat::{ChatClient, ChatError, Endpoint, EndpointError};
use serde_json::{Value, json};

const API_KEY: &str = "sk-made-up-0123456789";

/// The first path segment selects the behaviour.
async fn serve_completion(Path(behaviour): Path<String>, headers: HeaderMap, Json(request): Json<Value>) -> Response {
    let fail = |status, message: &str| (status, Json(json!({ "error": { "message": message } }))).into_response();
    let authorization = headers["authorization"].to_str().unwrap();
    let finish_reason = match behaviour.as_str() {
        "redirect" => return Redirect::temporary("/stop/chat/completions").into_response(),
        "html" => return "<html>".into_response(),
        "echo" => return fail(StatusCode::UNAUTHORIZED, &format!("Bad key: {authorization}, or sk-made***6789.")),
        "strict" if request.get("temperature").is_some() => return fail(StatusCode::BAD_REQUEST, "No temperature"),
        other => other,
    };
    Json(json!({ "choices": [{ "finish_reason": finish_reason, "message": { "content": authorization } }] }))
        .into_response()
}

#[tokio::test]
async fn a_reply_or_its_failure_is_reported_without_the_key() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let routes = axum::Router::new().route("/{behaviour}/chat/completions", post(serve_completion));
    tokio::spawn(async { axum::serve(listener, routes).await });
    for (behaviour, expected) in [
        ("stop", Ok(format!("Bearer {API_KEY}"))),
        ("strict", Ok(format!("Bearer {API_KEY}"))),
        ("redirect", Err(ChatError::Redirected)),
        ("html", Err(ChatError::MalformedResponse)),
        ("length", Err(ChatError::TruncatedReply)),
        ("content_filter", Err(ChatError::Refused)),
        ("echo", Err(ChatError::Status { status: 401, detail: ": Bad key: Bearer [the key] or [the key]".to_owned() })),
    ] {
        let endpoint = Endpoint::parse(&format!("{address}/{behaviour}")).unwrap();
        let client = ChatClient::new(endpoint, "model", &format!(" {API_KEY}\n")).unwrap();
        assert_eq!(client.complete_chat("[]", 1).await, expected, "{behaviour}");
    }
}

#[test]
fn an_endpoint_is_https_or_loopback() {
    for (text, expected) in [
        (" HTTPS://API.Example/v1/ ", Ok("https://api.example/v1")),
        ("api.example/v1/chat/completions", Ok("https://api.example/v1")),
        ("localhost:11434/v1", Ok("http://localhost:11434/v1")),
        ("http://[::1]:8080", Ok("http://[::1]:8080")),
        ("http://api.example/v1", Err(EndpointError::Unencrypted)),
        ("http://localhost.api.example/v1", Err(EndpointError::Unencrypted)),
        ("http://localhost@api.example/v1", Err(EndpointError::ExtraParts)),
        ("https://api.example/v1?key=1", Err(EndpointError::ExtraParts)),
        ("http://api.example\\.localhost/v1", Err(EndpointError::NotUrl)),
        ("https://api.example:99999/v1", Err(EndpointError::NotUrl)),
        ("ftp://api.example/v1", Err(EndpointError::NotUrl)),
        ("sk-made.up", Err(EndpointError::NotUrl)),
        ("", Err(EndpointError::NotUrl)),
    ] {
        let expected = expected.map(|base_url| format!("{base_url}/chat/completions"));
        assert_eq!(Endpoint::parse(text).map(|endpoint| endpoint.to_url()), expected, "{text}");
    }
}
