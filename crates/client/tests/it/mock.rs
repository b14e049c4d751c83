//! A mock transport backed by one handler function.

use std::sync::{Arc, Mutex};

use construe_client::transport::{Pending, Request, Response, Transport, TransportError};
use serde_json::{Value, json};

/// `None` simulates a host that never responds.
pub type MockResponse = Option<Result<Response, TransportError>>;

pub struct MockTransport {
    handler: Box<dyn Fn(&Request) -> MockResponse + Send + Sync>,
    urls: Mutex<Vec<String>>,
}

impl MockTransport {
    pub fn new(handler: impl Fn(&Request) -> MockResponse + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self { handler: Box::new(handler), urls: Mutex::default() })
    }

    /// Simulates a node that maps each JSON request body to a status and a JSON response body.
    pub fn from_json_handler(handler: impl Fn(&Value) -> (u16, Value) + Send + Sync + 'static) -> Arc<Self> {
        Self::new(move |request| {
            let (status, reply) = handler(&parse_body(request));
            respond(status, reply.to_string())
        })
    }

    /// Simulates a node that supports batches and handles each call separately.
    pub fn from_call_handler(handler: impl Fn(&Value) -> Value + Send + Sync + 'static) -> Arc<Self> {
        Self::from_json_handler(move |body| {
            (200, body.as_array().map_or_else(|| handler(body), |calls| calls.iter().map(&handler).collect()))
        })
    }

    pub fn count_requests(&self, prefix: &str) -> usize {
        self.urls.lock().unwrap().iter().filter(|url| url.starts_with(prefix)).count()
    }
}

impl Transport for MockTransport {
    fn send(&self, request: Request) -> Pending<'_, Result<Response, TransportError>> {
        self.urls.lock().unwrap().push(request.url.clone());
        match (self.handler)(&request) {
            Some(answer) => Box::pin(async { answer }),
            None => Box::pin(std::future::pending()),
        }
    }
}

pub fn respond(status: u16, body: impl Into<Vec<u8>>) -> MockResponse {
    Some(Ok(Response::new(status, body.into())))
}

pub fn parse_body(request: &Request) -> Value {
    serde_json::from_slice(request.body.as_ref().unwrap()).unwrap()
}

pub fn build_result(call: &Value, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": call["id"], "result": result})
}

pub fn build_error(call: &Value, code: i64, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": call["id"], "error": {"code": code, "message": message}})
}
