//! The devnet's public HTTP port: JSON-RPC, the deployment, the demo pages, a scripted model and pinning.

mod plain;
mod rpc;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::header::{self, HeaderMap};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use construe_client::transport::{Http, Request, Transport};
use serde_json::{Value, json};
use tower_http::cors::{Any, CorsLayer};

use crate::ritual::Emulator;
use crate::simulated::endpoint;
use crate::simulated::pages::PAGES;

const JSON_CONTENT_TYPE: &str = "application/json";
const MAX_BODY_BYTES: usize = 16 << 20;
/// The Kubo RPC commands that pinning needs. The others administer the node, and are not exposed to web pages.
const PINNING_COMMANDS: [&str; 4] = ["add", "block/put", "dag/import", "version"];

pub struct Proxy {
    /// `None` on the operator back end.
    pub emulator: Option<Emulator>,
    pub http: Http,
    pub anvil: String,
    pub kubo_api: String,
    /// Set after the contracts are deployed, which happens through this proxy.
    pub deployments: OnceLock<String>,
}

pub fn build_router(proxy: Arc<Proxy>) -> Router {
    let routes = Router::new()
        .route("/", post(rpc::handle_request))
        .route("/deployments.json", get(serve_deployments))
        .route("/scripted/{millis}/chat/completions", post(serve_scripted_model))
        .route("/sources/", get(async || PAGES.iter().map(|page| page.url() + "\n").collect::<String>()))
        .route("/sources/{*page}", get(serve_page));
    PINNING_COMMANDS
        .iter()
        .fold(routes, |routes, command| routes.route(&format!("/api/v0/{command}"), post(forward_to_kubo)))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(allow_any_origin())
        .with_state(proxy)
}

fn allow_any_origin() -> CorsLayer {
    CorsLayer::new()
        .allow_origin(Any)
        .allow_headers([header::AUTHORIZATION, header::CONTENT_TYPE])
        .max_age(Duration::from_mins(10))
}

async fn serve_deployments(State(proxy): State<Arc<Proxy>>) -> Result<Response, StatusCode> {
    let deployments = proxy.deployments.get().ok_or(StatusCode::SERVICE_UNAVAILABLE)?;
    Ok(([(header::CONTENT_TYPE, JSON_CONTENT_TYPE)], deployments.clone()).into_response())
}

async fn serve_page(Path(address): Path<String>) -> Result<&'static str, StatusCode> {
    PAGES.iter().find(|page| page.address == address).map(|page| page.text).ok_or(StatusCode::NOT_FOUND)
}

/// Delays each reply by `millis` milliseconds.
async fn serve_scripted_model(Path(millis): Path<u16>, Json(request): Json<Value>) -> (StatusCode, Json<Value>) {
    tokio::time::sleep(Duration::from_millis(millis.into())).await;
    match endpoint::build_reply(&request).await {
        Ok(message) => (StatusCode::OK, Json(json!({ "choices": [{ "message": message }] }))),
        Err(error) => (StatusCode::BAD_REQUEST, Json(json!({ "error": { "message": error.to_string() } }))),
    }
}

async fn forward_to_kubo(State(proxy): State<Arc<Proxy>>, uri: Uri, headers: HeaderMap, body: Bytes) -> Response {
    let url = format!("{}{}?{}", proxy.kubo_api, uri.path(), uri.query().unwrap_or_default());
    let content_type = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    proxy.forward_request(Request::post(url, content_type.unwrap_or(JSON_CONTENT_TYPE), body.into())).await
}

impl Proxy {
    async fn forward_request(&self, request: Request) -> Response {
        match self.http.send(request).await {
            Ok(reply) => {
                let status = StatusCode::from_u16(reply.status).unwrap_or(StatusCode::BAD_GATEWAY);
                (status, [(header::CONTENT_TYPE, JSON_CONTENT_TYPE)], reply.body).into_response()
            }
            Err(error) => (StatusCode::BAD_GATEWAY, error.to_string()).into_response(),
        }
    }
}
