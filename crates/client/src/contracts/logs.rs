//! Reads a contract's recent logs from nodes that limit ranges, lag, or prune old blocks. Logs are supplementary,
//! because a node can omit some undetectably.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256};
use serde_json::json;

use crate::rpc::{Block, BlockSummary, Call, Log, Rpc, RpcError, parse_response};

const INITIAL_SPAN: u64 = 100_000;
/// Each refresh rereads this many blocks, in case the node lagged or the chain reorganized.
const OVERLAP_BLOCKS: u64 = 128;
/// Bounds one call on a node that allows only small block ranges.
const WINDOWS_PER_CALL: usize = 8;

/// The logs of one contract over a growing range of blocks.
#[derive(Clone, Debug)]
pub struct LogFeed {
    address: Address,
    /// The accepted topics at each position. An empty list matches any topic.
    topics: Vec<Vec<B256>>,
    logs: BTreeMap<(u64, u64), Log>,
    /// The blocks read so far are `oldest_block..next_block`.
    oldest_block: u64,
    next_block: u64,
    oldest_timestamp: u64,
    /// The size of the block range to request. It shrinks when the node rejects a range.
    span: u64,
}

struct BlockWindow {
    first_block: u64,
    first_timestamp: u64,
    /// Whether the node has the window's last block.
    is_synced: bool,
}

impl LogFeed {
    /// Creates an empty feed of the logs of `address` that match `topics`.
    pub fn new(address: Address, topics: Vec<Vec<B256>>) -> Self {
        let logs = BTreeMap::new();
        Self { address, topics, logs, oldest_block: 0, next_block: 0, oldest_timestamp: u64::MAX, span: INITIAL_SPAN }
    }

    /// Iterates over the logs read so far, newest first.
    pub fn iter_newest_first(&self) -> impl Iterator<Item = &Log> {
        self.logs.values().rev()
    }

    /// Whether every block since `timestamp` has been searched.
    pub fn covers_since(&self, timestamp: u64) -> bool {
        self.next_block > 0 && (self.oldest_block == 0 || self.oldest_timestamp < timestamp)
    }

    /// Reads up to the latest block. The first call reads only the latest window.
    pub async fn refresh(&mut self, rpc: &Rpc) -> Result<(), RpcError> {
        let head = rpc.get_latest_header().await?.number;
        if self.next_block == 0 {
            let window = self.read_window_ending_at(rpc, head).await?;
            (self.oldest_block, self.oldest_timestamp) = (window.first_block, window.first_timestamp);
            self.next_block = if window.is_synced { head.saturating_add(1) } else { window.first_block.max(1) };
            return Ok(());
        }
        let mut from = self
            .next_block
            .saturating_sub(OVERLAP_BLOCKS.min(self.span.saturating_mul(WINDOWS_PER_CALL as u64 / 2)))
            .max(self.oldest_block);
        for _ in 0..WINDOWS_PER_CALL {
            if from > head {
                break;
            }
            let to = head.min(from.saturating_add(self.span - 1));
            match self.read_window(rpc, from, to).await? {
                Some(BlockWindow { is_synced: false, .. }) => break,
                Some(_) => (self.next_block, from) = (self.next_block.max(to.saturating_add(1)), to.saturating_add(1)),
                None => {}
            }
        }
        Ok(())
    }

    /// Reads older windows, stopping at the one that contains `timestamp`. Repeat until [`Self::covers_since`].
    pub async fn fetch_older(&mut self, rpc: &Rpc, timestamp: u64) -> Result<(), RpcError> {
        if self.next_block == 0 {
            self.refresh(rpc).await?;
        }
        for _ in 0..WINDOWS_PER_CALL {
            if self.covers_since(timestamp) {
                break;
            }
            let window = self.read_window_ending_at(rpc, self.oldest_block - 1).await?;
            (self.oldest_block, self.oldest_timestamp) = (window.first_block, window.first_timestamp);
        }
        Ok(())
    }

    async fn read_window_ending_at(&mut self, rpc: &Rpc, to: u64) -> Result<BlockWindow, RpcError> {
        loop {
            if let Some(window) = self.read_window(rpc, to.saturating_sub(self.span - 1), to).await? {
                return Ok(window);
            }
        }
    }

    /// Returns `None` and halves the span if the node rejects the range. Limit errors vary too much to parse, and a
    /// suggested range may be the one just rejected.
    async fn read_window(&mut self, rpc: &Rpc, from: u64, to: u64) -> Result<Option<BlockWindow>, RpcError> {
        let (first, last) = (Block::Number(from), Block::Number(to));
        let topics: Vec<_> = self.topics.iter().map(|any_of| (!any_of.is_empty()).then_some(any_of)).collect();
        let filter = json!({"address": self.address, "topics": topics, "fromBlock": first, "toBlock": last});
        let replies = rpc.send_batch_array([
            Call::new("eth_getLogs", json!([filter])),
            Call::get_header(first),
            Call::get_header(last),
        ]);
        let [logs, first, last] = match replies.await {
            Err(error) if error.is_oversized() => [Err(error.clone()), Err(error.clone()), Err(error)],
            replies => replies?,
        };
        let logs: Vec<Log> = match parse_response("eth_getLogs", logs) {
            Err(error) if from < to && !error.is_transient() && !matches!(error, RpcError::Malformed { .. }) => {
                self.span = (to - from).div_ceil(2);
                return Ok(None);
            }
            logs => logs?,
        };
        let header = |reply| parse_response::<BlockSummary>("eth_getBlockByNumber", reply).ok();
        let is_synced = header(last).is_some();
        if is_synced {
            self.logs.retain(|(block, _), _| !(from..=to).contains(block));
        }
        let is_requested = |log: &Log| log.address == self.address && (from..=to).contains(&log.block_number);
        let logs: Vec<_> = logs.into_iter().filter(is_requested).collect();
        self.logs.extend(logs.into_iter().map(|log| ((log.block_number, log.log_index), log)));
        let first_timestamp = header(first).map_or(u64::MAX, |head| head.timestamp);
        Ok(Some(BlockWindow { first_block: from, first_timestamp, is_synced }))
    }
}
