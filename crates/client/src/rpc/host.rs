//! The JSON-RPC exchange with one host.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use construe_protocol::json_size::{MAX_TREE_BYTES, is_tree_too_large};
use futures::future::join_all;
use serde_json::{Value, json};

use super::pacer::Pacer;
use super::{Call, Reply, RpcError};
use crate::transport::{Request, Response, Transport, TransportError, get_url_host};

const MAX_BATCH: usize = 100;
/// How many requests are in flight to one host for one batch. Browsers allow six.
const PARALLEL_REQUESTS: usize = 6;

pub(super) struct Host {
    pub url: String,
    pub pacer: Pacer,
    transport: Arc<dyn Transport>,
    /// Shrinks when the host rejects a batch, down to 1 for a host that supports none.
    batch_size: AtomicUsize,
}

impl Host {
    pub fn new(url: String, transport: Arc<dyn Transport>) -> Self {
        Self { url, pacer: Pacer::default(), transport, batch_size: AtomicUsize::new(MAX_BATCH) }
    }

    /// Sends as many of the calls whose reply is `None` as the host's limits allow, and stores their replies. If the
    /// host reports a rate limit, it gets no request for at least `pause_ms`.
    pub async fn send_round(
        &self,
        calls: &[Call],
        replies: &mut [Option<Reply>],
        pause_ms: u64,
    ) -> Result<(), RpcError> {
        let mut ids: Vec<usize> = (0..calls.len()).filter(|id| replies[*id].is_none()).collect();
        let batch_size = self.batch_size.load(Relaxed);
        ids.truncate(self.pacer.acquire_calls(ids.len().min(batch_size * PARALLEL_REQUESTS)).await);
        let mut posts = Vec::new();
        for batch_ids in ids.chunks(batch_size) {
            posts.push(self.post_batch(calls, batch_ids, pause_ms));
        }
        let mut result = Ok(());
        for answered in join_all(posts).await {
            for (id, reply) in answered.unwrap_or_else(|error| {
                result = Err(error);
                Vec::new()
            }) {
                match reply {
                    Err(error) if error.is_rate_limit() => result = Err(error),
                    reply => replies[id] = Some(reply),
                }
            }
        }
        match &result {
            Err(error) if error.is_rate_limit() => self.pacer.slow_down(pause_ms),
            Ok(()) if ids.iter().any(|id| replies[*id].is_none()) => {
                self.batch_size.fetch_min((batch_size.min(ids.len()) / 4).max(1), Relaxed);
            }
            _ => {}
        }
        result
    }

    /// A single call is answered or fails. A batch may be answered partly or not at all.
    async fn post_batch(&self, calls: &[Call], ids: &[usize], pause_ms: u64) -> Result<Vec<(usize, Reply)>, RpcError> {
        let envelope =
            |id: &usize| json!({"jsonrpc": "2.0", "id": id, "method": calls[*id].method, "params": calls[*id].params});
        let body = if let [id] = ids { envelope(id) } else { ids.iter().map(envelope).collect() };
        let host = get_url_host(&self.url).to_owned();
        let request = Request::post(&self.url, "application/json", body.to_string().into_bytes());
        let response =
            self.transport.send(request).await.and_then(|response| match is_tree_too_large(&response.body) {
                true => Err(TransportError::TooLarge(MAX_TREE_BYTES)),
                false => Ok(response),
            });
        let Response { mut status, body, retry_after } = match response {
            Err(TransportError::TooLarge(_)) if ids.len() > 1 => return Ok(Vec::new()),
            Err(source) => return Err(RpcError::Transport { host, source }),
            Ok(response) => response,
        };
        if let (429 | 503, Some(delay)) = (status, retry_after) {
            self.pacer.slow_down(delay.as_secs().saturating_mul(1_000).max(pause_ms));
            status = 429;
        }
        // Range limits and reverts also arrive as HTTP 400, 413 and 500, so the status alone decides nothing.
        let not_rpc = RpcError::NotRpc { host, status };
        match serde_json::from_slice(&body).unwrap_or_default() {
            Value::Array(items) if ids.len() > 1 && status != 429 => Ok(self.match_by_id(ids, items)),
            reply => match (ids, self.read_reply(status, reply)) {
                ([id], reply) => Ok(vec![(*id, reply.ok_or(not_rpc)?)]),
                (_, Some(Err(error))) if error.is_rate_limit() => Err(error),
                _ if status == 429 || status > 501 => Err(not_rpc),
                _ => Ok(Vec::new()),
            },
        }
    }

    fn match_by_id(&self, ids: &[usize], items: Vec<Value>) -> Vec<(usize, Reply)> {
        let matched = items.into_iter().filter_map(|item| {
            let id = *ids.iter().find(|id| item["id"] == **id)?;
            Some((id, self.read_reply(200, item)?))
        });
        // geth reports "batch too large" and "response too large" as errors of calls that a smaller batch answers.
        let is_batch_error = |error: &RpcError| error.message_contains_any(&["batch", "response too large"]);
        matched.filter(|(_, reply)| !reply.as_ref().is_err_and(is_batch_error)).collect()
    }

    fn read_reply(&self, status: u16, mut reply: Value) -> Option<Reply> {
        match reply.get("error").filter(|error| !error.is_null()) {
            Some(error) => Some(Err(RpcError::from_reply(&self.url, status, error))),
            None => reply.get_mut("result").map(|result| Ok(result.take())),
        }
    }
}
