//! Polls a submitted transaction or batch until it has an outcome.

use std::time::Duration;

use alloy_primitives::{B256, Bytes, keccak256};
use construe_client::replacement::{NonceStatus, Submission};
use construe_client::rpc::{Block, Receipt, RpcError, Transaction};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::revert_messages::format_revert;
use crate::platform::browser::sleep_until_visible;
use crate::state::account;
use crate::state::chain::get_chain;
use crate::state::provider::parse_quantity;

const MIN_POLL_INTERVAL: Duration = Duration::from_millis(200);
const MAX_POLL_INTERVAL: Duration = Duration::from_secs(3);

pub(super) type TransactionResult = Result<Receipt, TransactionError>;

/// The stored record of a transaction that has been requested and has no outcome yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct PendingTransaction {
    pub title: String,
    /// A transaction's hash or an EIP-5792 batch id. It is random while `unacknowledged` is set.
    pub id: String,
    pub transaction: Transaction,
    /// The account's pending nonce at the request, until the real one is known. An acknowledged batch has none.
    pub nonce: Option<u64>,
    /// A block from before the request.
    pub since: u64,
    /// The request's method, for as long as no reply has given a hash or a batch id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unacknowledged: Option<SendMethod>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum SendMethod {
    Transaction,
    Batch,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum TransactionError {
    #[error("{} Nothing changed. You paid only the network fee.", format_revert(.0))]
    Reverted(Bytes),
    #[error("Cancelled in your wallet. Nothing changed.")]
    Cancelled,
    #[error("Another transaction from your account used its nonce. Check your wallet before you try again.")]
    Replaced,
    #[error("Your wallet did not send it. Nothing changed.")]
    NotBroadcast,
    #[error("Only some calls of the batch succeeded. Check your wallet before you try again.")]
    PartlyReverted,
    #[error("It is no longer tracked here. Your wallet shows its status.")]
    Dismissed,
}

impl PendingTransaction {
    pub fn new(title: &str, transaction: Transaction, method: SendMethod, nonce: u64, since: u64) -> Self {
        let id = keccak256(js_sys::Math::random().to_le_bytes()).to_string();
        Self { title: title.to_owned(), id, transaction, nonce: Some(nonce), since, unacknowledged: Some(method) }
    }

    /// Records the hash or batch `id` that the request returned.
    pub fn acknowledge(&mut self, id: String) {
        if self.unacknowledged.take() == Some(SendMethod::Batch) {
            self.nonce = None;
        }
        self.id = id;
    }

    /// Records the `hash` under which the call was found on chain.
    pub fn set_hash(&mut self, hash: B256) {
        (self.id, self.unacknowledged) = (hash.to_string(), None);
    }

    /// Whether an unacknowledged request has left the wallet, as far as the account's pending `next_nonce` or the
    /// wallet's batch status shows.
    pub async fn is_broadcast(&self, next_nonce: u64) -> bool {
        self.nonce.is_some_and(|nonce| nonce < next_nonce)
            || self.unacknowledged == Some(SendMethod::Batch)
                && matches!(parse_quantity(&self.get_batch_status().await["status"]), Some(100..300))
    }

    /// Resolves to the hash of an unacknowledged call once it is mined, and never if `is_tracked` turns false first.
    pub async fn wait_until_mined(mut self, is_tracked: impl Fn() -> bool) -> B256 {
        while is_tracked() {
            sleep_until_visible(MAX_POLL_INTERVAL).await;
            if let Ok(NonceStatus::Mined(hash)) = self.get_nonce_status().await {
                return hash;
            }
        }
        std::future::pending().await
    }

    /// Polls for as long as `is_tracked` returns true. RPC errors are retried.
    pub async fn wait_for_outcome(mut self, is_tracked: impl Fn() -> bool) -> TransactionResult {
        let mut interval = MIN_POLL_INTERVAL;
        while is_tracked() {
            match self.poll_outcome().await {
                Ok(Some(Ok(receipt))) if !receipt.is_success() => {
                    return Err(TransactionError::Reverted(self.get_revert_data(receipt.block_number).await));
                }
                Ok(Some(outcome)) => return outcome,
                Ok(None) | Err(_) => sleep_until_visible(interval).await,
            }
            interval = MAX_POLL_INTERVAL.min(interval * 3 / 2);
        }
        Err(TransactionError::Dismissed)
    }

    async fn poll_outcome(&mut self) -> Result<Option<TransactionResult>, RpcError> {
        let rpc = &get_chain().rpc;
        if self.nonce.is_none() || self.unacknowledged == Some(SendMethod::Batch) {
            let batch = self.get_batch_status().await;
            // A wallet that ignored our id does not know the batch, which leaves the nonce to go by.
            if self.nonce.is_none() || !batch["status"].is_null() {
                return get_batch_outcome(&batch).await;
            }
        } else if self.unacknowledged.is_none() {
            if let Some(receipt) = rpc.send_request("eth_getTransactionReceipt", json!([self.id])).await? {
                return Ok(Some(Ok(receipt)));
            }
            self.update_nonce().await;
        }
        Ok(match self.get_nonce_status().await? {
            NonceStatus::Unused(_) | NonceStatus::Unknown => None,
            NonceStatus::Mined(hash) => rpc.get_receipt(hash).await?.map(Ok),
            NonceStatus::Cancelled => Some(Err(TransactionError::Cancelled)),
            NonceStatus::Replaced => Some(Err(TransactionError::Replaced)),
        })
    }

    async fn get_nonce_status(&mut self) -> Result<NonceStatus, RpcError> {
        let submission = Submission {
            transaction: &self.transaction,
            hash: self.id.parse().ok().filter(|_| self.unacknowledged.is_none()),
            nonce: self.nonce.unwrap_or_default(),
            since_block: self.since,
        };
        let status = submission.get_nonce_status(&get_chain().rpc).await?;
        if let NonceStatus::Unused(block) = status {
            self.since = block;
        }
        Ok(status)
    }

    /// The wallet chooses the nonce, and may have queued transactions that the node has not seen.
    async fn update_nonce(&mut self) {
        let (method, params) = ("eth_getTransactionByHash", json!([self.id]));
        let mut transaction: Value = get_chain().rpc.send_request(method, params.clone()).await.unwrap_or_default();
        if let Some(provider) = account::get_provider().filter(|_| transaction.is_null()) {
            transaction = provider.request_optional(method, params).await;
        }
        self.nonce = parse_quantity(&transaction["nonce"]).or(self.nonce);
    }

    /// Null if no wallet is connected, or if it does not know the batch.
    async fn get_batch_status(&self) -> Value {
        let Some(provider) = account::get_provider() else { return Value::Null };
        provider.request_optional("wallet_getCallsStatus", json!([self.id])).await
    }

    /// A receipt has no revert data, so the call is repeated on the state after `block`.
    async fn get_revert_data(&self, block: u64) -> Bytes {
        match get_chain().rpc.send_request::<Bytes>("eth_call", json!([self.transaction, Block::Number(block)])).await {
            Err(RpcError::Reverted(data)) => data,
            _ => Bytes::new(),
        }
    }
}

/// Interprets a reply to `wallet_getCallsStatus`.
async fn get_batch_outcome(batch: &Value) -> Result<Option<TransactionResult>, RpcError> {
    let last_receipt = batch["receipts"].as_array().and_then(|receipts| receipts.last());
    let hash = last_receipt.and_then(|receipt| receipt["transactionHash"].as_str()?.parse().ok());
    Ok(match (parse_quantity(&batch["status"]), hash) {
        (Some(200..300), Some(hash)) => get_chain().rpc.get_receipt(hash).await?.map(Ok),
        (Some(400..500), _) => Some(Err(TransactionError::NotBroadcast)),
        (Some(500..600), _) => Some(Err(TransactionError::Reverted(Bytes::new()))),
        (Some(600..), _) => Some(Err(TransactionError::PartlyReverted)),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn release_1_records_load_as_acknowledged_and_are_stored_unchanged() {
        let address = format!("0x{}", "11".repeat(20));
        let transaction = json!({"from": address, "to": address, "value": "0xa", "data": "0x01020304"});
        for nonce in [json!(7), Value::Null] {
            let stored = json!({"title": "Buy", "id": "0x01", "transaction": transaction, "nonce": nonce, "since": 9});
            let sent: PendingTransaction = serde_json::from_value(stored.clone()).unwrap();
            assert_eq!(sent.unacknowledged, None);
            assert_eq!(json!(sent), stored);
        }
    }
}
