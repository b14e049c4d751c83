//! One scripted server on loopback, which acts as the model server, the search services and every site.

use std::collections::{HashMap, VecDeque};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, HeaderValue, Response, Uri};
use construe_agent::extract::Extractor;
use construe_agent::web::{PageReader, WebClient};
use construe_agent::{Agents, ModelClient};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use serde_json::{Value, json};
use tokio::net::TcpListener;

pub const COMPLETIONS: &str = "/v1/chat/completions";

pub type MockResponse = Response<Vec<u8>>;

#[derive(Clone)]
pub struct RecordedRequest {
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Value,
}

#[derive(Default)]
struct State {
    responses: HashMap<String, VecDeque<MockResponse>>,
    requests: Vec<RecordedRequest>,
}

pub struct MockServer {
    pub url: String,
    state: Arc<Mutex<State>>,
    address: SocketAddr,
}

/// Resolves every name to the mock server, so that no test can reach another host even if a guard fails.
struct MockResolver(SocketAddr);

impl Resolve for MockResolver {
    fn resolve(&self, _: Name) -> Resolving {
        Box::pin(std::future::ready(Ok(Box::new([self.0].into_iter()) as Addrs)))
    }
}

impl MockServer {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, state) = (listener.local_addr().unwrap(), Arc::<Mutex<State>>::default());
        let shared_state = state.clone();
        let handle_request = async move |uri: Uri, headers: HeaderMap, body: Bytes| {
            let mut state = shared_state.lock().unwrap();
            let take_next = |queue: &mut VecDeque<MockResponse>| match queue.len() {
                0 | 1 => queue.front().cloned(),
                _ => queue.pop_front(),
            };
            let response = state.responses.get_mut(uri.path()).and_then(take_next);
            let body = serde_json::from_slice(&body).unwrap_or_default();
            state.requests.push(RecordedRequest { uri, headers, body });
            response.unwrap_or_else(|| reply_json(404, json!({}))).map(Body::from)
        };
        tokio::spawn(axum::serve(listener, Router::new().fallback(handle_request)).into_future());
        let server = Self { url: format!("http://{address}"), state, address };
        let index = "https://stats.example/pedri\nhttps://other.example/pedri\n";
        server.set_responses("/mirror/", [reply_body("text/plain", index)]);
        server
    }

    /// The last response repeats.
    pub fn set_responses(&self, path: &str, responses: impl IntoIterator<Item = MockResponse>) {
        self.state.lock().unwrap().responses.insert(path.to_owned(), responses.into_iter().collect());
    }

    pub fn get_requests(&self, path: &str) -> Vec<RecordedRequest> {
        self.state.lock().unwrap().requests.iter().filter(|request| request.uri.path() == path).cloned().collect()
    }

    /// Returns the last message of the completion request at `index`.
    pub fn get_last_message(&self, index: usize) -> String {
        let requests = self.get_requests(COMPLETIONS);
        let content = &requests[index].body["messages"].as_array().unwrap().last().unwrap()["content"];
        content.as_str().map_or_else(|| content.to_string(), str::to_owned)
    }

    pub fn create_reader(&self, with_mirror: bool) -> PageReader {
        let mirror_url = with_mirror.then(|| format!("{}/mirror", self.url));
        let resolver = Arc::new(MockResolver(self.address));
        PageReader::with_resolver(mirror_url.as_deref(), Extractor::in_process(), resolver).unwrap()
    }

    pub fn create_agents(&self, constrained: bool) -> Agents {
        let model_client = ModelClient::new(&format!("{}/v1", self.url), Some("secret-key"), constrained).unwrap();
        let web = WebClient { reader: self.create_reader(true), firecrawl: None, searxng: None };
        Agents { model_client, web, models: Vec::new() }
    }
}

pub fn reply_body(content_type: &str, body: impl Into<Vec<u8>>) -> MockResponse {
    Response::builder().header("content-type", content_type).body(body.into()).unwrap()
}

pub fn reply_html(body: &str) -> MockResponse {
    reply_body("text/html; charset=utf-8", body)
}

/// Has `Retry-After: 0`, so that tests of retries do not wait.
pub fn reply_json(status: u16, body: Value) -> MockResponse {
    Response::builder().status(status).header("retry-after", "0").body(body.to_string().into()).unwrap()
}

pub fn reply_redirect(location: &str) -> MockResponse {
    add_header(Response::builder().status(302).body(Vec::new()).unwrap(), "location", location)
}

pub fn add_header(mut response: MockResponse, name: &'static str, value: &str) -> MockResponse {
    response.headers_mut().append(name, HeaderValue::from_bytes(value.as_bytes()).unwrap());
    response
}

pub fn reply_message(message: Value) -> MockResponse {
    reply_json(200, json!({ "choices": [{ "message": message }] }))
}

pub fn reply_text(text: &str) -> MockResponse {
    reply_message(json!({ "role": "assistant", "content": text }))
}

pub fn reply_with_finish_reason(finish_reason: &str, text: &str) -> MockResponse {
    reply_json(200, json!({ "choices": [{ "finish_reason": finish_reason, "message": { "content": text } }] }))
}

pub fn build_tool_call(name: &str, arguments: Value) -> Value {
    let function = json!({ "name": name, "arguments": arguments.to_string() });
    json!({ "id": format!("call-{name}"), "type": "function", "function": function })
}

pub fn reply_tool_call(name: &str, arguments: Value) -> MockResponse {
    reply_message(json!({ "role": "assistant", "content": null, "tool_calls": [build_tool_call(name, arguments)] }))
}
