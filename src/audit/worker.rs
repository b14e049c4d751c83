//! The message channel between the page and the worker. The page sends audit jobs, and the worker sends JSON-RPC calls
//! for the wallet's node, which only the page can reach.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use construe_client::rpc::Rpc;
use construe_client::transport::{Pending, Request, Response, Transport, TransportError, with_timeout};
use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::{LocalBoxFuture, Shared, join_all};
use js_sys::Array;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent, Worker, WorkerOptions, WorkerType};

use super::job::AuditJob;
use super::{AuditError, AuditResult};
use crate::platform::browser::spawn;
use crate::state::account;

const START_TIMEOUT: Duration = Duration::from_secs(15);
/// The name under which the wallet's node appears in reports.
const WALLET_HOST_NAME: &str = "your wallet's node";
const WALLET_METHODS: [&str; 4] = ["eth_chainId", "eth_getBlockByNumber", "eth_getCode", "eth_getStorageAt"];

type RequestHandler = fn(Value) -> LocalBoxFuture<'static, Value>;
/// Resolves to `None` where the browser will not run a worker.
type ChannelFuture = Shared<LocalBoxFuture<'static, Option<Rc<WorkerChannel>>>>;

thread_local! {
    static CHANNEL: RefCell<Option<ChannelFuture>> = RefCell::default();
}

#[wasm_bindgen]
extern "C" {
    /// The URL of `public/app.js` in this build.
    #[wasm_bindgen(thread_local_v2, js_namespace = ["import", "meta"], js_name = url)]
    static SCRIPT: String;
}

struct WorkerChannel {
    /// In the worker this is its global scope, which has the same `postMessage` and `onmessage` as a `Worker`.
    port: Worker,
    next_id: Cell<u32>,
    pending_replies: RefCell<BTreeMap<u32, oneshot::Sender<Value>>>,
}

impl WorkerChannel {
    fn open(end: Worker, handler: RequestHandler) -> Rc<Self> {
        let line = Rc::new(Self { port: end, next_id: Cell::new(1), pending_replies: RefCell::default() });
        let listener = line.clone();
        let receive = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
            let (line, message) = (listener.clone(), Array::from(&event.data()));
            let id = message.get(0).as_f64().unwrap_or_default() as u32;
            let body = serde_json::from_slice(message.get(2).as_string().unwrap_or_default().as_bytes());
            if message.get(1).is_falsy() {
                spawn(async move { line.post_message(id, true, &handler(body.unwrap_or_default()).await) });
            } else if let Some(sender) = line.pending_replies.borrow_mut().remove(&id) {
                let _ = sender.send(body.unwrap_or_default());
            }
        });
        line.port.set_onmessage(Some(receive.into_js_value().unchecked_ref()));
        line
    }

    fn post_message(&self, id: u32, is_reply: bool, body: &Value) {
        let _ = self.port.post_message(&Array::of3(&id.into(), &is_reply.into(), &body.to_string().into()));
    }

    fn wait_for_reply(&self, id: u32) -> oneshot::Receiver<Value> {
        let (sender, receiver) = oneshot::channel();
        self.pending_replies.borrow_mut().insert(id, sender);
        receiver
    }

    async fn send_request(&self, body: &Value) -> Option<Value> {
        let id = self.next_id.replace(self.next_id.get() + 1);
        self.post_message(id, false, body);
        self.wait_for_reply(id).await.ok()
    }
}

/// Serves audits, if this instance of the wasm is the worker.
pub fn serve_if_worker() -> bool {
    let Ok(scope) = js_sys::global().dyn_into::<DedicatedWorkerGlobalScope>() else { return false };
    let handler: RequestHandler = |job| {
        Box::pin(async {
            let Ok(job) = serde_json::from_value::<AuditJob>(job) else { return Value::Null };
            json!(job.run(&create_wallet_rpc(true)).await)
        })
    };
    let line = WorkerChannel::open(scope.unchecked_into(), handler);
    line.post_message(0, true, &Value::Null);
    CHANNEL.set(Some(std::future::ready(Some(line)).boxed_local().shared()));
    true
}

/// Runs `job` in the worker, or on the main thread if there is none. Returns one result per market, or one for all.
pub(super) async fn run_job(job: AuditJob) -> Vec<AuditResult> {
    let Some(line) = get_channel().await else { return job.run(&create_wallet_rpc(false)).await };
    let outcomes = line.send_request(&json!(job)).await.and_then(|reply| serde_json::from_value(reply).ok());
    outcomes.unwrap_or_else(|| vec![Err(AuditError("the audit stopped unexpectedly".to_owned()))])
}

fn get_channel() -> impl Future<Output = Option<Rc<WorkerChannel>>> {
    CHANNEL.with_borrow_mut(|line| line.get_or_insert_with(|| start_worker().boxed_local().shared()).clone())
}

async fn start_worker() -> Option<Rc<WorkerChannel>> {
    let options = WorkerOptions::new();
    options.set_type(WorkerType::Module);
    let line = WorkerChannel::open(SCRIPT.with(|script| Worker::new_with_options(script, &options)).ok()?, |body| {
        Box::pin(forward_to_wallet(body))
    });
    let (started, failed_channel) = (line.wait_for_reply(0), line.clone());
    let on_error = Closure::<dyn Fn()>::new(move || {
        failed_channel.port.terminate();
        // A worker that failed to start is not retried.
        if !failed_channel.pending_replies.take().contains_key(&0) {
            CHANNEL.take();
        }
    });
    line.port.set_onerror(Some(on_error.into_js_value().unchecked_ref()));
    line.port.post_message(&wasm_bindgen::module()).ok()?;
    with_timeout(START_TIMEOUT, started).await?.ok().map(|_| line)
}

fn create_wallet_rpc(in_worker: bool) -> Rpc {
    Rpc::with_transport(Arc::new(WalletTransport { is_in_worker: in_worker }), [WALLET_HOST_NAME])
}

struct WalletTransport {
    is_in_worker: bool,
}

impl Transport for WalletTransport {
    fn send(&self, request: Request) -> Pending<'_, Result<Response, TransportError>> {
        let (in_worker, body) = (self.is_in_worker, serde_json::from_slice(&request.body.unwrap_or_default()));
        // `Pending` is `Send` on native targets, where this crate is also compiled, and these futures are not.
        let (sender, receiver) = oneshot::channel();
        spawn(async move {
            let body = body.unwrap_or_default();
            let reply = match in_worker {
                true => async { get_channel().await?.send_request(&body).await }.await.unwrap_or_default(),
                false => forward_to_wallet(body).await,
            };
            let _ = sender.send(reply.to_string().into_bytes());
        });
        Box::pin(async { Ok(Response::new(200, receiver.await.unwrap_or_default())) })
    }
}

/// Forwards a JSON-RPC call or batch to the wallet.
async fn forward_to_wallet(body: Value) -> Value {
    let forward_call = |call: Value| async move {
        let method = WALLET_METHODS.into_iter().find(|method| call["method"] == *method);
        let result = match account::get_provider().zip(method) {
            Some((provider, method)) => provider.request::<Value>(method, call["params"].clone()).await.ok(),
            None => None,
        };
        result.map_or_else(
            || json!({"id": call["id"], "error": "no answer"}),
            |result| json!({"id": call["id"], "result": result}),
        )
    };
    match body {
        Value::Array(calls) => join_all(calls.into_iter().map(forward_call)).await.into(),
        call => forward_call(call).await,
    }
}
