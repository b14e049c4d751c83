//! Finds what became of a transaction from its sender's nonce, for when its hash is unknown or has no receipt.

use alloy_primitives::{Address, B256, Bytes, U64, U256};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::rpc::{Block, Rpc, RpcError, Transaction};

/// How many of the sender's transactions are examined when the nonce is only an estimate.
const MAX_SCANNED_NONCES: u64 = 16;

/// A transaction that was handed to a wallet or a node.
#[derive(Clone, Copy, Debug)]
pub struct Submission<'a> {
    /// The call, with its sender.
    pub transaction: &'a Transaction,
    /// `None` if the reply was lost. The wallet may then also have chosen a later nonce than `nonce`.
    pub hash: Option<B256>,
    /// The nonce that it is expected to use.
    pub nonce: u64,
    /// A block at which `nonce` was still unused.
    pub since_block: u64,
}

/// What the chain shows for a [`Submission`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NonceStatus {
    /// The nonce was still unused at this block.
    Unused(u64),
    /// The same call was mined under this hash, which differs from the original's after a speed-up.
    Mined(B256),
    /// An empty transfer from the sender to itself used the nonce.
    Cancelled,
    /// Another transaction used the nonce.
    Replaced,
    /// The nonce is used, but the node does not show by what, or the call may still be waiting under a later one.
    Unknown,
}

#[derive(Deserialize)]
struct MinedTransaction {
    hash: B256,
    from: Address,
    nonce: U64,
    to: Option<Address>,
    #[serde(default)]
    value: U256,
    #[serde(default)]
    input: Bytes,
}

impl Submission<'_> {
    /// Reads the sender's nonce and, if it has passed this submission's, the transaction that used it.
    pub async fn get_nonce_status(&self, rpc: &Rpc) -> Result<NonceStatus, RpcError> {
        let (sender, head) = (self.get_sender(), rpc.get_latest_header().await?.number);
        let next_nonce = rpc.get_nonce(sender, Block::Number(head)).await?;
        if next_nonce <= self.nonce {
            return Ok(NonceStatus::Unused(head));
        }
        let scan_count = if self.hash.is_some() { 1 } else { MAX_SCANNED_NONCES };
        let mut status = NonceStatus::Replaced;
        for nonce in self.nonce..next_nonce.min(self.nonce.saturating_add(scan_count)) {
            let Some(mined) = self.find_transaction(rpc, nonce, head).await? else { return Ok(NonceStatus::Unknown) };
            if self.is_executed_by(&mined) {
                return Ok(NonceStatus::Mined(mined.hash));
            }
            if self.hash.is_some() && mined.to == Some(sender) && mined.input.is_empty() {
                status = NonceStatus::Cancelled;
            }
        }
        let may_be_queued = self.hash.is_none() && rpc.get_nonce(sender, Block::Pending).await? > next_nonce;
        Ok(if may_be_queued { NonceStatus::Unknown } else { status })
    }

    fn get_sender(&self) -> Address {
        self.transaction.from.unwrap_or_default()
    }

    fn is_executed_by(&self, mined: &MinedTransaction) -> bool {
        let Transaction { to, value, data, .. } = self.transaction;
        // An EIP-7702 account runs a batch by calling itself with the calls' data as arguments.
        let is_in_batch = mined.to == Some(mined.from)
            && !data.is_empty()
            && mined.input.windows(data.len()).any(|window| window == &data[..]);
        Some(mined.hash) == self.hash || (&mined.to, &mined.value, &mined.input) == (to, value, data) || is_in_batch
    }

    /// Bisects the blocks up to `head` for the one in which the sender used `nonce`.
    async fn find_transaction(&self, rpc: &Rpc, nonce: u64, head: u64) -> Result<Option<MinedTransaction>, RpcError> {
        let (sender, mut unused_at, mut used_at) = (self.get_sender(), self.since_block, head);
        while unused_at.saturating_add(1) < used_at {
            let middle = unused_at.midpoint(used_at);
            match rpc.get_nonce(sender, Block::Number(middle)).await? > nonce {
                true => used_at = middle,
                false => unused_at = middle,
            }
        }
        let mut block: Value = rpc.send_request("eth_getBlockByNumber", json!([Block::Number(used_at), true])).await?;
        let Some(Value::Array(transactions)) = block.get_mut("transactions").map(Value::take) else { return Ok(None) };
        let mut parsed = transactions.into_iter().filter_map(|mined| serde_json::from_value(mined).ok());
        Ok(parsed.find(|mined: &MinedTransaction| mined.from == sender && mined.nonce == U64::from(nonce)))
    }
}
