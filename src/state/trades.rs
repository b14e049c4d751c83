//! Reads the Market's event logs. Nodes prune logs, so they only add detail to what storage shows.

use std::cell::RefCell;
use std::rc::Rc;

use alloy_primitives::B256;
use construe_client::contracts::logs::LogFeed;
use construe_client::rpc::{Block, BlockSummary, Call, Log, RpcError, parse_response};
use construe_protocol::market::trades::TradeRecord;

use crate::state::chain::get_chain;

pub struct RecentLogs {
    /// Newest first, each with its block's timestamp if the node still has the header.
    pub logs: Vec<(Log, Option<u64>)>,
    pub has_more: bool,
}

/// A feed that keeps what it has read between fetches.
#[derive(Clone)]
pub struct MarketLogs {
    feed: Rc<RefCell<LogFeed>>,
    /// No matching log is older than this timestamp.
    since: u64,
}

impl MarketLogs {
    /// `topics` are the accepted events, market ids and accounts. An empty list accepts any.
    pub fn new(topics: [Vec<B256>; 3], since: u64) -> Self {
        let feed = LogFeed::new(get_chain().deployment.contracts.market, topics.into());
        Self { feed: Rc::new(RefCell::new(feed)), since }
    }

    /// The newest `row_limit` logs, and whether there may be older ones.
    pub async fn fetch_logs(self, row_limit: usize) -> Result<(Vec<Log>, bool), RpcError> {
        let (rpc, mut feed) = (&get_chain().rpc, self.feed.borrow().clone());
        feed.refresh(rpc).await?;
        if feed.iter_newest_first().count() < row_limit {
            feed.fetch_older(rpc, self.since).await?;
        }
        let logs = feed.iter_newest_first().take(row_limit).cloned().collect();
        let has_more = feed.iter_newest_first().count() > row_limit || !feed.covers_since(self.since);
        self.feed.replace(feed);
        Ok((logs, has_more))
    }

    /// Every trade that the node returns, oldest first.
    pub async fn fetch_trades(self) -> Result<Vec<TradeRecord>, RpcError> {
        let (logs, _) = self.fetch_logs(usize::MAX).await?;
        Ok(logs.iter().rev().filter_map(|log| TradeRecord::decode(&log.topics, &log.data)).collect())
    }

    /// Like [`Self::fetch_logs`], with each log's timestamp.
    pub async fn fetch_dated_logs(self, row_limit: usize) -> Result<RecentLogs, RpcError> {
        let (logs, has_more) = self.fetch_logs(row_limit).await?;
        let calls: Vec<_> = logs.iter().map(|log| Call::get_header(Block::Number(log.block_number))).collect();
        let headers = get_chain().rpc.send_batch(&calls).await?.into_iter();
        let times = headers.map(|header| parse_response::<BlockSummary>("eth_getBlockByNumber", header).ok());
        Ok(RecentLogs { logs: logs.into_iter().zip(times.map(|header| Some(header?.timestamp))).collect(), has_more })
    }
}
