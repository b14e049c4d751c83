//! The JSON-RPC handler. Forwards reads to anvil and transactions to the emulator, and hides anvil's cheat methods.

use std::sync::Arc;

use alloy_primitives::{Address, U64};
use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use construe_client::rpc::{Rpc, RpcError};
use construe_client::transport::{Request, Transport, TransportError};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{JSON_CONTENT_TYPE, Proxy, plain};
use crate::ritual::EmulatorError;

const MAX_BATCH_SIZE: usize = 1_000;

#[derive(Debug, thiserror::Error)]
enum ProxyError {
    #[error("the request is not JSON: {0}")]
    NotJson(serde_json::Error),
    #[error("batch too large: the limit is {MAX_BATCH_SIZE} calls")]
    BatchTooLarge,
    #[error("the method {0} does not exist on the devnet")]
    MethodNotFound(Value),
    #[error("invalid params: {0}")]
    InvalidParams(#[from] serde_json::Error),
    #[error("invalid params: time {0} does not fit in the contracts' 32-bit timestamps")]
    TimeOutOfRange(U64),
    #[error("anvil {0}")]
    Unreachable(#[from] TransportError),
    #[error(transparent)]
    Emulator(#[from] EmulatorError),
}

impl From<RpcError> for ProxyError {
    fn from(error: RpcError) -> Self {
        Self::Emulator(error.into())
    }
}

impl ProxyError {
    fn to_response(&self, id: &Value) -> Value {
        let with_code = |code: i64| json!({ "code": code, "message": self.to_string() });
        let error = match self {
            Self::NotJson(_) => with_code(-32700),
            Self::BatchTooLarge => with_code(-32600),
            Self::MethodNotFound(_) => with_code(-32601),
            Self::InvalidParams(_) | Self::TimeOutOfRange(_) => with_code(-32602),
            Self::Emulator(EmulatorError::Rejected(_)) => with_code(-32003),
            Self::Emulator(EmulatorError::Anvil(RpcError::Reverted(data))) => {
                json!({ "code": 3, "message": "execution reverted", "data": data })
            }
            Self::Emulator(EmulatorError::Anvil(RpcError::Refused { code, message, .. })) => {
                json!({ "code": code, "message": message })
            }
            Self::Unreachable(_) | Self::Emulator(_) => with_code(-32603),
        };
        json!({ "jsonrpc": "2.0", "id": id, "error": error })
    }
}

pub(super) async fn handle_request(State(proxy): State<Arc<Proxy>>, body: Bytes) -> Response {
    let request: Value = match serde_json::from_slice(&body) {
        Ok(request) => request,
        Err(error) => return Json(ProxyError::NotJson(error).to_response(&Value::Null)).into_response(),
    };
    let calls = request.as_array().map_or(std::slice::from_ref(&request), Vec::as_slice);
    if calls.len() > MAX_BATCH_SIZE {
        return Json(ProxyError::BatchTooLarge.to_response(&Value::Null)).into_response();
    }
    if calls.iter().all(|call| is_for_anvil(&proxy, call)) {
        return proxy.forward_request(Request::post(&proxy.anvil, JSON_CONTENT_TYPE, body.into())).await;
    }
    // Spawned, so that a client's disconnect cannot cancel the builder halfway through a block.
    let task = tokio::spawn(async move {
        let Value::Array(calls) = &request else { return dispatch_call(&proxy, &request).await };
        let mut replies = Vec::new();
        for call in calls {
            replies.push(dispatch_call(&proxy, call).await);
        }
        replies.into()
    });
    Json(task.await.expect("the request task does not panic")).into_response()
}

fn is_for_anvil(proxy: &Proxy, call: &Value) -> bool {
    let method = call["method"].as_str().unwrap_or_default();
    // A demo account signs its ballot secret with `personal_sign`.
    let public = method == "personal_sign"
        || ["eth_", "net_", "web3_", "debug_trace"].iter().any(|family| method.starts_with(family));
    let pending_nonce = method == "eth_getTransactionCount" && call["params"][1] == "pending";
    public && (proxy.emulator.is_none() || !(method.starts_with("eth_send") || pending_nonce))
}

async fn dispatch_call(proxy: &Proxy, call: &Value) -> Value {
    let reply = if is_for_anvil(proxy, call) {
        forward_to_anvil(proxy, call).await
    } else {
        handle_devnet_call(proxy, call)
            .await
            .map(|result| json!({ "jsonrpc": "2.0", "id": call["id"], "result": result }))
    };
    reply.unwrap_or_else(|error| error.to_response(&call["id"]))
}

async fn forward_to_anvil(proxy: &Proxy, call: &Value) -> Result<Value, ProxyError> {
    let reply = proxy.http.send(Request::post(&proxy.anvil, JSON_CONTENT_TYPE, call.to_string().into())).await?;
    serde_json::from_slice(&reply.body).map_err(ProxyError::NotJson)
}

async fn handle_devnet_call(proxy: &Proxy, call: &Value) -> Result<Value, ProxyError> {
    let (first, second) = (&call["params"][0], &call["params"][1]);
    let Some(emulator) = &proxy.emulator else {
        if call["method"] != "construe_skipTo" {
            return Err(ProxyError::MethodNotFound(call["method"].clone()));
        }
        let anvil = Rpc::with_transport(Arc::new(proxy.http.clone()), [&proxy.anvil]);
        return Ok(json!(plain::skip_to(&anvil, parse_time(first)?).await?));
    };
    Ok(match call["method"].as_str().unwrap_or_default() {
        "eth_sendRawTransaction" => json!(emulator.lock_builder().await.submit_transaction(parse_param(first)?).await?),
        "eth_sendTransaction" => {
            let sender: Address = parse_param(&first["from"])?;
            json!(emulator.lock_builder().await.sign_and_submit(sender, first.clone()).await?)
        }
        "eth_getTransactionCount" => {
            json!(U64::from(emulator.lock_builder().await.get_pending_nonce(parse_param(first)?).await?))
        }
        "construe_skipTo" => {
            emulator.skip_to(parse_time(first)?).await?;
            json!(emulator.lock_builder().await.head().timestamp)
        }
        "construe_spoilNextJob" => {
            emulator.lock_builder().await.inject_fault(parse_param(first)?, parse_param(second)?);
            Value::Null
        }
        "construe_configureRitual" => json!(emulator.lock_builder().await.configure(parse_param(first)?).await?),
        "construe_dropped" => json!(emulator.lock_builder().await.dropped()),
        _ => return Err(ProxyError::MethodNotFound(call["method"].clone())),
    })
}

fn parse_time(param: &Value) -> Result<u64, ProxyError> {
    let time: U64 = parse_param(param)?;
    Ok(u32::try_from(time).map_err(|_| ProxyError::TimeOutOfRange(time))?.into())
}

fn parse_param<T: DeserializeOwned>(param: &Value) -> Result<T, serde_json::Error> {
    T::deserialize(param)
}
