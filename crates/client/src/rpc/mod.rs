//! A JSON-RPC client with batching, pacing, retries and failover between hosts.

mod error;
mod exchange;
mod host;
mod pacer;
mod types;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use alloy_primitives::{Address, B256, Bytes, U64, U256};
use alloy_sol_types::SolCall;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use error::{RpcError, find_revert_data};
use exchange::Exchange;
use host::Host;
pub use types::{Block, BlockSummary, Log, Receipt, Transaction};

use crate::transport::{Http, Transport, get_url_host};

/// The result of one [`Call`].
pub type Reply = Result<Value, RpcError>;

/// One JSON-RPC request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// The method name.
    pub method: &'static str,
    /// The parameters, as a JSON array.
    pub params: Value,
}

impl Call {
    /// Creates a call of `method`.
    pub fn new(method: &'static str, params: Value) -> Self {
        Self { method, params }
    }

    /// An `eth_getBlockByNumber` call without transaction bodies.
    pub fn get_header(block: Block) -> Self {
        Self::new("eth_getBlockByNumber", json!([block, false]))
    }

    /// An `eth_call`. Decode its reply with [`decode_call_result`].
    pub fn eth_call(to: Address, call: &impl SolCall, block: Block) -> Self {
        Self::new("eth_call", json!([Transaction::call(to, call), block]))
    }
}

/// Deserializes `reply`. `call` names the method in an error.
pub fn parse_response<T: DeserializeOwned>(call: &'static str, reply: Reply) -> Result<T, RpcError> {
    serde_json::from_value(reply?).map_err(|cause| RpcError::malformed(call, cause))
}

/// The return data of a call of function `signature`, which returns at least one value.
pub(crate) fn parse_return_data(signature: &'static str, reply: Reply) -> Result<Bytes, RpcError> {
    let data: Bytes = parse_response("eth_call", reply)?;
    if data.is_empty() {
        Err(RpcError::malformed(signature, "there is no such contract on this chain"))
    } else {
        Ok(data)
    }
}

/// Decodes the reply to a [`Call::eth_call`].
pub fn decode_call_result<C: SolCall>(reply: Reply) -> Result<C::Return, RpcError> {
    let data = if size_of::<C::Return>() > 0 {
        parse_return_data(C::SIGNATURE, reply)?
    } else {
        parse_response("eth_call", reply)?
    };
    C::abi_decode_returns(&data).map_err(|cause| RpcError::malformed(C::SIGNATURE, cause))
}

/// A JSON-RPC client that tries the last working host first, then the others in order. Clones share that state.
#[derive(Clone)]
pub struct Rpc {
    hosts: Vec<Arc<Host>>,
    preferred: Arc<AtomicUsize>,
    waits_for_rate_limit: bool,
    prefetched: Arc<[(Call, Reply)]>,
}

impl Rpc {
    /// Creates a client for `urls` that uses the default HTTP transport.
    pub fn new(urls: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::with_transport(Arc::new(Http::default()), urls)
    }

    /// Creates a client for `urls` that sends its requests through `transport`.
    pub fn with_transport(transport: Arc<dyn Transport>, urls: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let hosts = urls.into_iter().map(|url| Arc::new(Host::new(url.into(), transport.clone()))).collect();
        Self { hosts, preferred: Arc::default(), waits_for_rate_limit: true, prefetched: Arc::default() }
    }

    /// Returns a client that fails as soon as a rate limit stops it, for a caller that has another host to try.
    pub(crate) fn to_fail_fast(&self) -> Self {
        Self { waits_for_rate_limit: false, ..self.clone() }
    }

    /// Returns a client that answers each of `calls`, when it is sent alone, with its successful reply in `replies`.
    pub(crate) fn with_prefetched(&self, calls: Vec<Call>, replies: Vec<Reply>) -> Self {
        let prefetched: Vec<_> = calls.into_iter().zip(replies).filter(|(_, reply)| reply.is_ok()).collect();
        Self { prefetched: prefetched.into(), ..self.clone() }
    }

    /// Whether the preferred host has reported a rate limit in the last few minutes.
    pub(crate) fn is_paced(&self) -> bool {
        self.iter_host_indexes().next().is_some_and(|index| self.hosts[index].pacer.is_active())
    }

    /// Returns one single-host client for each host, starting with the preferred one.
    pub fn split_by_host(&self) -> Vec<Self> {
        self.iter_host_indexes()
            .map(|index| Self { hosts: vec![self.hosts[index].clone()], preferred: Arc::default(), ..self.clone() })
            .collect()
    }

    /// Makes `host`, a client from [`Rpc::split_by_host`], the preferred host.
    pub fn set_preferred_host(&self, host: &Self) {
        if let Some(index) = self.hosts.iter().position(|known| host.hosts.iter().any(|host| Arc::ptr_eq(known, host)))
        {
            self.preferred.store(index, Relaxed);
        }
    }

    /// The name and port of the preferred host.
    pub fn host(&self) -> &str {
        self.iter_host_indexes().next().map_or("", |index| get_url_host(&self.hosts[index].url))
    }

    fn iter_host_indexes(&self) -> impl Iterator<Item = usize> + use<> {
        let first = self.preferred.load(Relaxed);
        (first..self.hosts.len()).chain(0..first)
    }

    /// Returns one reply for each of `calls`, in order and from one host, in one round trip if the host allows.
    pub async fn send_batch(&self, calls: &[Call]) -> Result<Vec<Reply>, RpcError> {
        let mut exchanges: Vec<_> = self
            .iter_host_indexes()
            .map(|index| (index, Exchange::new(&self.hosts[index], calls, self.waits_for_rate_limit)))
            .collect();
        let mut best = Err(RpcError::NoHosts);
        while let Some(position) = (0..exchanges.len()).min_by_key(|position| exchanges[*position].1.get_delay_ms()) {
            let Some(outcome) = exchanges[position].1.advance().await else { continue };
            let (index, _) = exchanges.remove(position);
            if outcome
                .as_ref()
                .is_ok_and(|replies| !replies.iter().any(|reply| has_error(reply, RpcError::is_host_error)))
            {
                self.preferred.store(index, Relaxed);
                return outcome;
            }
            if best.is_err() {
                best = outcome;
            }
        }
        best
    }

    /// Like [`Self::send_batch`], with an array of replies that can be destructured.
    pub async fn send_batch_array<const N: usize>(&self, calls: [Call; N]) -> Result<[Reply; N], RpcError> {
        let mut replies = self.send_batch(&calls).await?;
        Ok(std::array::from_fn(|_| replies.remove(0)))
    }

    /// Calls `method` and deserializes its result.
    pub async fn send_request<T: DeserializeOwned>(&self, method: &'static str, params: Value) -> Result<T, RpcError> {
        parse_response(method, self.send_call(Call::new(method, params)).await)
    }

    pub(crate) async fn send_call(&self, call: Call) -> Reply {
        match self.prefetched.iter().find(|(known, _)| *known == call) {
            Some((_, reply)) => reply.clone(),
            None => self.send_batch(&[call]).await?.remove(0),
        }
    }

    /// Calls a view function of the contract at `to`, at the latest block.
    pub async fn call<C: SolCall>(&self, to: Address, call: &C) -> Result<C::Return, RpcError> {
        self.call_at(to, call, Block::Latest).await
    }

    /// Like [`Self::call`], at `block`.
    pub async fn call_at<C: SolCall>(&self, to: Address, call: &C, block: Block) -> Result<C::Return, RpcError> {
        decode_call_result::<C>(self.send_call(Call::eth_call(to, call, block)).await)
    }

    /// Runs `transaction` with `eth_call`, and returns its return data.
    pub async fn simulate_transaction(&self, transaction: &Transaction) -> Result<Bytes, RpcError> {
        self.send_request("eth_call", json!([transaction, Block::Latest])).await
    }

    /// Estimates the gas that `transaction` uses.
    pub async fn estimate_gas(&self, transaction: &Transaction) -> Result<u64, RpcError> {
        self.request_quantity("eth_estimateGas", json!([transaction])).await
    }

    /// Fetches the chain id.
    pub async fn get_chain_id(&self) -> Result<u64, RpcError> {
        self.request_quantity("eth_chainId", json!([])).await
    }

    /// Fetches the latest block's header.
    pub async fn get_latest_header(&self) -> Result<BlockSummary, RpcError> {
        parse_response("eth_getBlockByNumber", self.send_call(Call::get_header(Block::Latest)).await)
    }

    /// Fetches `account`'s native coin balance.
    pub async fn get_balance(&self, account: Address) -> Result<U256, RpcError> {
        self.send_request("eth_getBalance", json!([account, Block::Latest])).await
    }

    /// Fetches the code deployed at `account`.
    pub async fn get_code(&self, account: Address) -> Result<Bytes, RpcError> {
        self.send_request("eth_getCode", json!([account, Block::Latest])).await
    }

    /// Fetches `account`'s transaction count at `block`.
    pub async fn get_nonce(&self, account: Address, block: Block) -> Result<u64, RpcError> {
        self.request_quantity("eth_getTransactionCount", json!([account, block])).await
    }

    /// Fetches the receipt of transaction `hash`, or `None` until it is mined.
    pub async fn get_receipt(&self, hash: B256) -> Result<Option<Receipt>, RpcError> {
        self.send_request("eth_getTransactionReceipt", json!([hash])).await
    }

    async fn request_quantity(&self, method: &'static str, params: Value) -> Result<u64, RpcError> {
        self.send_request::<U64>(method, params).await.map(|number| number.to())
    }
}

fn has_error(reply: &Reply, predicate: fn(&RpcError) -> bool) -> bool {
    reply.as_ref().is_err_and(predicate)
}
