//! A mock transport that proxies fictitious hosts to one devnet and injects faults by host name.

use std::sync::{Arc, Mutex};

use alloy_primitives::{Bytes, U64};
use alloy_sol_types::SolCall;
use construe_client::audit::Auditor;
use construe_client::rpc::Rpc;
use construe_client::transport::{Http, Pending, Request, Response, Transport, TransportError, get_url_host};
use construe_devnet::Devnet;
use construe_protocol::abi::Lens;
use construe_protocol::deployment::Deployment;
use construe_protocol::market::compute_blob_address;
use serde_json::{Value, json};

/// The block number that a `far-ahead` host reports.
const FAR_AHEAD_BLOCK: u64 = 1_000_000;

/// A host name lists its faults, as in `no-proofs.no-batches.a`.
pub struct MockNetwork {
    pub deployment: Deployment,
    anvil: String,
    gateway: String,
    http: Http,
    pub posted_hosts: Mutex<Vec<String>>,
    /// The parameters of an `anvil_setStorageAt` that is mined once the next request has been answered.
    pub pending_write: Mutex<Option<Value>>,
}

impl MockNetwork {
    pub fn new(devnet: &Devnet) -> Arc<Self> {
        let (deployment, anvil, gateway) = (devnet.deployment.clone(), devnet.anvil.clone(), devnet.gateway.clone());
        let (posted_hosts, pending_write) = Default::default();
        Arc::new(Self { deployment, anvil, gateway, http: Http::default(), posted_hosts, pending_write })
    }

    pub fn create_auditor(self: &Arc<Self>, rpcs: &[&str], gateways: &[&str]) -> Auditor {
        let urls = |hosts: &[&str]| hosts.iter().map(|host| format!("http://{host}")).collect();
        let deployment = Deployment { rpcs: urls(rpcs), gateways: urls(gateways), ..self.deployment.clone() };
        Auditor::with_transport(self.clone(), &deployment)
    }

    pub fn create_rpc(self: &Arc<Self>, host: &str) -> Rpc {
        Rpc::with_transport(self.clone(), [format!("http://{host}")])
    }

    async fn forward_to_anvil(&self, call: &Value) -> Value {
        let request = Request::post(&self.anvil, "application/json", call.to_string().into_bytes());
        serde_json::from_slice(&self.http.send(request).await.unwrap().body).unwrap()
    }

    /// Mines a block with a different state root.
    pub async fn mine_block(&self) {
        let funder = self.deployment.devnet.as_ref().unwrap().accounts[0].address;
        let payment = json!([{"from": funder, "to": self.deployment.contracts.lens.create(1), "value": "0x1"}]);
        for (method, params) in [("eth_sendTransaction", payment), ("evm_mine", json!([]))] {
            let reply =
                self.forward_to_anvil(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})).await;
            assert!(reply["error"].is_null(), "{reply}");
        }
    }

    async fn apply_pending_write(&self) {
        let Some(params) = self.pending_write.lock().unwrap().take() else { return };
        // anvil writes to the latest block's state, so the block that was just read must not be the latest.
        self.mine_block().await;
        self.forward_to_anvil(&json!({"jsonrpc": "2.0", "id": 1, "method": "anvil_setStorageAt", "params": params}))
            .await;
        self.mine_block().await;
    }

    async fn handle_call(&self, host: &str, call: &Value) -> Value {
        let has_fault = |fault: &str| host.split('.').any(|part| part == fault);
        let error_reply = |message: &str| json!({"id": call["id"], "error": {"code": -32000, "message": message}});
        let method = call["method"].as_str().unwrap();
        let selector = alloy_primitives::hex::encode_prefixed(Lens::marketCall::SELECTOR);
        let is_page = call["params"][0]["to"] == json!(self.deployment.contracts.lens)
            && call["params"][0]["data"].as_str().is_some_and(|data| data.starts_with(&selector));
        match method {
            "eth_getLogs" => return error_reply("pruned history unavailable"),
            "eth_getProof" if has_fault("no-proofs") => return error_reply("the method eth_getProof does not exist"),
            "eth_getProof" if call["params"][2] != "latest" => return error_reply("exceeds maximum proof window"),
            "eth_getProof" if has_fault("racing") => self.mine_block().await,
            "eth_getBlockByNumber" if has_fault("moving") && call["params"][0] == "latest" => self.mine_block().await,
            _ => {}
        }
        let mut reply = self.forward_to_anvil(call).await;
        let Some(result) = reply.get_mut("result").filter(|result| !result.is_null()) else { return reply };
        match method {
            "eth_chainId" if has_fault("other-chain") => *result = json!("0x1"),
            "eth_getBlockByNumber" if has_fault("far-ahead") => result["number"] = json!(U64::from(FAR_AHEAD_BLOCK)),
            "eth_getBlockByNumber" if has_fault("bad-header") => result["gasUsed"] = json!("0x123456"),
            "eth_getProof" if has_fault("bad-proof") => result["balance"] = json!("0x123456"),
            "eth_getCode" if has_fault("bad-code") => *result = json!(format!("{}00", result.as_str().unwrap())),
            "eth_call" if is_page => *result = self.forge_page(result, has_fault),
            "eth_call" if has_fault("bad-framework") => {
                *result = json!(result.as_str().unwrap().replacen("6a756467", "4a756467", 9))
            }
            _ => {}
        }
        reply
    }

    fn forge_page(&self, result: &Value, has_fault: impl Fn(&str) -> bool) -> Value {
        let data: Bytes = serde_json::from_value(result.clone()).unwrap();
        let mut page = Lens::marketCall::abi_decode_returns(&data).unwrap();
        if has_fault("bad-question") || has_fault("forged-terms") {
            page.marketView.terms = flip_case_bit(&page.marketView.terms, 60);
        }
        if has_fault("forged-terms") {
            page.marketView.pool.terms = compute_blob_address(self.deployment.contracts.market, &page.marketView.terms);
        }
        if has_fault("bad-dossier") {
            let find_text = |text: &[u8]| text.windows(8).position(|window| window == b"\"text\":\"");
            let entry = page.entries.iter_mut().find(|entry| find_text(&entry.text).is_some()).unwrap();
            entry.text = flip_case_bit(&entry.text, find_text(&entry.text).unwrap() + 8);
        }
        if has_fault("hidden-cases") {
            (page.marketView.disputeStatus.cases, page.marketView.disputeStatus.disputed) = (0, false);
        }
        if has_fault("far-ahead") {
            page.state.blockNumber = FAR_AHEAD_BLOCK;
        }
        json!(Bytes::from(Lens::marketCall::abi_encode_returns(&page)))
    }
}

fn flip_case_bit(bytes: &[u8], index: usize) -> Bytes {
    let mut bytes = bytes.to_vec();
    bytes[index] ^= b'a' ^ b'A';
    bytes.into()
}

impl Transport for MockNetwork {
    fn send(&self, request: Request) -> Pending<'_, Result<Response, TransportError>> {
        Box::pin(async move {
            let host = get_url_host(&request.url).to_owned();
            if host.starts_with("down") {
                return Err(TransportError::Unreachable("refused".into()));
            }
            let Some(body) = &request.body else {
                let url = request.url.replacen(&format!("http://{host}"), &self.gateway, 1);
                let response = self.http.send(Request { url, ..request }).await?;
                let body = if host == "tampering" { flip_case_bit(&response.body, 600).into() } else { response.body };
                return Ok(Response { body, ..response });
            };
            self.posted_hosts.lock().unwrap().push(host.clone());
            if host.contains("block-per-request") {
                self.mine_block().await;
            }
            let reply = match serde_json::from_slice(body).unwrap() {
                Value::Array(_) if host.contains("no-batches") => json!({"error": {"message": "batches are off"}}),
                Value::Array(calls) => {
                    let mut replies = Vec::new();
                    for call in calls {
                        replies.insert(0, self.handle_call(&host, &call).await);
                    }
                    replies.into()
                }
                call => self.handle_call(&host, &call).await,
            };
            self.apply_pending_write().await;
            Ok(Response::new(200, reply.to_string().into_bytes()))
        })
    }
}
