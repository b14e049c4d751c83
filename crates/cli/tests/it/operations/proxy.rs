//! An HTTP proxy in front of anvil and the scripted model, with the limits and outages of public services.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use alloy_primitives::{Address, Bytes, U64, U128, U256};
use alloy_sol_types::SolCall;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use construe_client::rpc::{Block, Rpc};
use construe_client::transport::{Http, Request, Transport};
use construe_protocol::abi::Lens;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use super::mempool::{Mempool, decode_transaction};

/// The API key in the proxy's RPC URL, which its error messages echo.
pub const RPC_KEY: &str = "rpc-key-7f3a9c51d2e8";

#[derive(Clone, Default)]
pub struct Faults {
    pub max_batch_size: Option<usize>,
    pub max_calls_per_second: Option<usize>,
    pub retry_after_seconds: Option<u64>,
    pub max_call_gas: Option<u64>,
    pub max_response_bytes: Option<usize>,
    /// A page of the list that includes this market, or of a portfolio that includes this position number, runs out of gas.
    pub unreadable_market: Option<u64>,
    /// Reads see the chain at this block.
    pub stale_block: Option<u64>,
    pub refuses_sends: bool,
    /// Transactions are delivered, but their requests end in a gateway error.
    pub loses_send_replies: bool,
    pub is_mining_paused: bool,
    /// The base fee that applies from the next transaction on, so that this transaction is underpriced.
    pub next_base_fee: Option<u128>,
    pub base_fee: Option<u128>,
    /// The status and message with which the model server refuses every request.
    pub model_error: Option<(u16, &'static str)>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub answered_calls: usize,
    pub rate_limit_refusals: usize,
    /// Requests that arrived after a `Retry-After` was sent and before it had elapsed.
    pub early_requests: usize,
    pub size_refusals: usize,
    pub completions: usize,
    pub refused_completions: usize,
    pub refused_sends: usize,
    pub lost_replies: usize,
    pub stale_reads: usize,
}

#[derive(Default)]
pub struct ProxyState {
    pub faults: Faults,
    pub counts: Counts,
    pub mempool: Mempool,
    call_times: VecDeque<Instant>,
    retry_time: Option<Instant>,
}

struct Shared {
    state: Mutex<ProxyState>,
    /// Held while a transaction is in neither the pool nor anvil.
    delivery_lock: tokio::sync::Mutex<()>,
    anvil_url: String,
    anvil: Rpc,
    model_url: String,
    http: Http,
}

pub struct FaultProxy {
    pub rpc_url: String,
    pub model_url: String,
    shared: Arc<Shared>,
    _tasks: JoinSet<()>,
}

impl FaultProxy {
    /// `model_url` is the part before `/chat/completions`.
    pub async fn start(anvil_url: &str, model_url: &str) -> Self {
        let shared = Arc::new(Shared {
            state: Mutex::default(),
            delivery_lock: Default::default(),
            anvil_url: anvil_url.to_owned(),
            anvil: Rpc::new([anvil_url]),
            model_url: format!("{model_url}/chat/completions"),
            http: Http::default(),
        });
        let router = Router::new()
            .route(&format!("/v3/{RPC_KEY}"), post(serve_rpc))
            .route("/model/chat/completions", post(serve_model))
            .with_state(shared.clone());
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, mut tasks, miner) = (listener.local_addr().unwrap(), JoinSet::new(), shared.clone());
        tasks.spawn(async { axum::serve(listener, router).await.unwrap() });
        tasks.spawn(async move {
            loop {
                miner.deliver_transactions().await;
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        });
        let (rpc_url, model_url) = (format!("http://{address}/v3/{RPC_KEY}"), format!("http://{address}/model"));
        Self { rpc_url, model_url, shared, _tasks: tasks }
    }

    pub fn lock_state(&self) -> MutexGuard<'_, ProxyState> {
        self.shared.lock_state()
    }

    /// Replaces the faults, and resets the counts.
    pub fn set_faults(&self, faults: Faults) {
        let mut state = self.lock_state();
        (state.faults, state.counts) = (faults, Counts::default());
    }

    pub fn get_counts(&self) -> Counts {
        self.lock_state().counts
    }
}

impl ProxyState {
    /// Applies the rate limit over a sliding second. A request is admitted or refused whole.
    fn admit_calls(&mut self, call_count: usize, has_send: bool) -> bool {
        let time = Instant::now();
        self.call_times.retain(|earlier| time - *earlier < Duration::from_secs(1));
        self.counts.early_requests += usize::from(self.retry_time.is_some_and(|retry_time| time < retry_time));
        if self.faults.max_calls_per_second.is_some_and(|limit| self.call_times.len() + call_count > limit)
            || (has_send && self.faults.refuses_sends)
        {
            self.counts.rate_limit_refusals += 1;
            self.counts.refused_sends += usize::from(has_send);
            self.retry_time = self.faults.retry_after_seconds.map(|seconds| time + Duration::from_secs(seconds));
            return false;
        }
        self.call_times.extend(vec![time; call_count]);
        self.counts.answered_calls += call_count;
        true
    }
}

impl Shared {
    fn lock_state(&self) -> MutexGuard<'_, ProxyState> {
        self.state.lock().unwrap()
    }

    async fn post_json(&self, url: &str, body: &Value) -> (u16, Value) {
        let request = Request::post(url, "application/json", body.to_string().into_bytes());
        match self.http.send(Request { timeout: Duration::from_secs(120), ..request }).await {
            Ok(response) => (response.status, serde_json::from_slice(&response.body).unwrap()),
            Err(error) => (502, build_error(body, &error.to_string())),
        }
    }

    async fn deliver_transactions(&self) {
        let _guard = self.delivery_lock.lock().await;
        let minable = {
            let ProxyState { faults, mempool, .. } = &mut *self.lock_state();
            mempool.take_minable(if faults.is_mining_paused { u128::MAX } else { faults.base_fee.unwrap_or(0) })
        };
        for raw in minable {
            // A transaction that anvil refuses is dropped, as from a real pool.
            let _ = self.anvil.send_request::<Value>("eth_sendRawTransaction", json!([raw])).await;
        }
    }

    /// Returns `None` if the transaction should go straight to anvil.
    async fn hold_transaction(&self, raw: Bytes) -> Option<Result<Value, &'static str>> {
        let _guard = self.delivery_lock.lock().await;
        let next_nonce = self.anvil.get_nonce(decode_transaction(&raw).0, Block::Pending).await.unwrap();
        let ProxyState { faults, mempool, .. } = &mut *self.lock_state();
        faults.base_fee = faults.next_base_fee.take().or(faults.base_fee);
        let is_held = faults.is_mining_paused || faults.base_fee.is_some() || mempool.count_transactions() > 0;
        is_held.then(|| mempool.insert(raw, next_nonce).map(|hash| json!(hash)))
    }

    async fn serve_call(&self, mut call: Value, faults: &Faults) -> Value {
        let (method, id) = (call["method"].as_str().unwrap().to_owned(), call["id"].clone());
        let build_result = |result: Value| json!({ "jsonrpc": "2.0", "id": id, "result": result });
        if let Some(block) = faults.stale_block.filter(|_| method != "eth_estimateGas") {
            self.lock_state().counts.stale_reads += 1;
            let tags = call["params"].as_array_mut().unwrap().iter_mut();
            tags.filter(|tag| *tag == "latest" || *tag == "pending").for_each(|tag| *tag = json!(U64::from(block)));
        }
        let first_parameter = call["params"][0].clone();
        match method.as_str() {
            "eth_sendRawTransaction" => match self.hold_transaction(parse(&first_parameter)).await {
                Some(Ok(hash)) => return build_result(hash),
                Some(Err(message)) => return build_error(&call, message),
                None => {}
            },
            "eth_getTransactionCount" if call["params"][1] == "pending" => {
                let (_guard, sender): (_, Address) = (self.delivery_lock.lock().await, parse(&first_parameter));
                let next_nonce = self.anvil.get_nonce(sender, Block::Pending).await.unwrap();
                return build_result(json!(U64::from(self.lock_state().mempool.get_pending_nonce(sender, next_nonce))));
            }
            "eth_call" | "eth_estimateGas" => {
                if faults.unreadable_market.is_some_and(|id| may_list_market(&parse(&first_parameter["data"]), id)) {
                    return build_error(&call, "out of gas");
                }
                if let Some(gas) = faults.max_call_gas {
                    call["params"][0]["gas"] = json!(U64::from(gas));
                }
            }
            _ => {}
        }
        let (_, mut reply) = self.post_json(&self.anvil_url, &call).await;
        let mut state = self.lock_state();
        state.counts.size_refusals += usize::from(faults.max_call_gas.is_some() && reply.get("error").is_some());
        if let Some(result) = reply.get_mut("result").filter(|result| result.is_object()) {
            let is_unseen =
                |block| result.get("blockNumber").is_some_and(|mined| parse::<U64>(mined) > U64::from(block));
            if method == "eth_getTransactionReceipt" && faults.stale_block.is_some_and(is_unseen) {
                *result = Value::Null;
            } else if let Some(base_fee) = state.faults.base_fee.filter(|_| first_parameter == "latest") {
                result["baseFeePerGas"] = json!(U128::from(base_fee));
            }
        }
        reply
    }
}

async fn serve_rpc(State(shared): State<Arc<Shared>>, Json(request): Json<Value>) -> Response {
    let calls = request.as_array().cloned().unwrap_or_else(|| vec![request.clone()]);
    let has_send = calls.iter().any(|call| call["method"] == "eth_sendRawTransaction");
    let faults = shared.lock_state().faults.clone();
    if request.is_array() && faults.max_batch_size.is_some_and(|limit| calls.len() > limit) {
        return Json(build_error(&request, "batch too large")).into_response();
    }
    if !shared.lock_state().admit_calls(calls.len(), has_send) {
        let mut headers = HeaderMap::new();
        headers.extend(faults.retry_after_seconds.map(|seconds| (header::RETRY_AFTER, seconds.into())));
        let error = build_error(&request, &format!("request limit reached for key {RPC_KEY}"));
        return (StatusCode::TOO_MANY_REQUESTS, headers, Json(error)).into_response();
    }
    // Spawned, so that a killed client cannot cancel a call halfway.
    let (task_shared, task_faults) = (shared.clone(), faults.clone());
    let task = tokio::spawn(async move {
        let mut replies = Vec::new();
        for call in calls {
            replies.push(task_shared.serve_call(call, &task_faults).await);
        }
        replies
    });
    let mut replies = task.await.unwrap();
    let body = if request.is_array() { json!(replies) } else { replies.remove(0) }.to_string();
    if has_send && faults.loses_send_replies {
        shared.lock_state().counts.lost_replies += 1;
        StatusCode::GATEWAY_TIMEOUT.into_response()
    } else if faults.max_response_bytes.is_some_and(|limit| body.len() > limit) {
        shared.lock_state().counts.size_refusals += 1;
        StatusCode::PAYLOAD_TOO_LARGE.into_response()
    } else {
        body.into_response()
    }
}

async fn serve_model(State(shared): State<Arc<Shared>>, headers: HeaderMap, Json(request): Json<Value>) -> Response {
    let model_error = shared.lock_state().faults.model_error;
    let (status, body) = if let Some((status, message)) = model_error {
        shared.lock_state().counts.refused_completions += 1;
        // Some copy of the key straddles any position at which the message may be truncated.
        let echoes = headers[header::AUTHORIZATION].to_str().unwrap().repeat(60);
        (status, json!({ "error": { "message": format!("{message}: {echoes}") } }))
    } else {
        let (status, mut body) = shared.post_json(&shared.model_url, &request).await;
        body["usage"] = json!({ "prompt_tokens": request["messages"].to_string().len() / 4, "completion_tokens": 50 });
        shared.lock_state().counts.completions += 1;
        (status, body)
    };
    (StatusCode::from_u16(status).unwrap(), Json(body)).into_response()
}

/// Assumes that the latest market is the one after `id`.
fn may_list_market(calldata: &Bytes, id: u64) -> bool {
    let Ok(outer_call) = Lens::callCompressedCall::abi_decode(calldata) else { return false };
    if let Ok(call) = Lens::portfolioCall::abi_decode(&outer_call.request) {
        return (call.offset + U256::ONE..=call.offset + call.maxCount).contains(&U256::from(id));
    }
    Lens::marketsCall::abi_decode(&outer_call.request).is_ok_and(|call| {
        let newest = if call.newest.is_zero() { id + 1 } else { call.newest.to() };
        (id..id + call.maxCount.to::<u64>()).contains(&newest)
    })
}

fn build_error(call: &Value, message: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": call.get("id"), "error": { "code": -32000, "message": message } })
}

fn parse<T: serde::de::DeserializeOwned>(value: &Value) -> T {
    serde_json::from_value(value.clone()).unwrap()
}
