use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use alloy_primitives::{Address, B256, U64};
use construe_client::contracts::logs::LogFeed;
use construe_client::rpc::Rpc;
use serde_json::{Value, json};

use crate::mock::{MockTransport, build_error, build_result};

const EVENTS: [u64; 6] = [0, 90, 9_999, 10_000, 77_777, 150_000];

fn parse_quantity(value: &Value) -> Option<u64> {
    serde_json::from_value::<U64>(value.clone()).ok().map(|number| number.to())
}

fn parse_block_range(call: &Value) -> Option<(u64, u64)> {
    parse_quantity(&call["params"][0]["fromBlock"]).zip(parse_quantity(&call["params"][0]["toBlock"]))
}

/// Simulates a chain with one block per second, whose logs are indexed up to block `synced`.
fn respond_honestly(call: &Value, head: u64, synced: u64) -> Value {
    let Some((from, to)) = parse_block_range(call) else {
        let block = U64::from(parse_quantity(&call["params"][0]).unwrap_or(head));
        return build_result(call, json!({"number": block, "timestamp": block, "hash": B256::ZERO}));
    };
    let log = |block: u64| {
        json!({"address": Address::ZERO, "topics": [], "data": "0x", "blockNumber": U64::from(block),
               "logIndex": "0x0", "transactionHash": B256::ZERO})
    };
    build_result(call, EVENTS.into_iter().filter(|block| (from..=to.min(synced)).contains(block)).map(log).collect())
}

fn list_log_blocks(feed: &LogFeed) -> Vec<u64> {
    feed.iter_newest_first().map(|log| log.block_number).collect()
}

async fn read_since(node: Arc<MockTransport>, timestamp: u64) -> Vec<u64> {
    let (rpc, mut feed) = (Rpc::with_transport(node, ["http://a"]), LogFeed::new(Address::ZERO, Vec::new()));
    while !feed.covers_since(timestamp) {
        feed.fetch_older(&rpc, timestamp).await.unwrap();
    }
    feed.refresh(&rpc).await.unwrap();
    list_log_blocks(&feed)
}

#[tokio::test]
async fn a_rejected_range_shrinks_and_every_log_is_found_once() {
    let rejections = [
        (200, -32602, "range 1000000 exceeds limit of 10000"),
        (200, -32602, "query exceeds max results 20000, retry with the range 50001-150000"),
        (200, -32005, "query returned more than 10000 results"),
        (413, -32614, "eth_getLogs is limited to a 10,000 range"),
    ];
    for (status, code, message) in rejections {
        let node = MockTransport::from_json_handler(move |call| match parse_block_range(call) {
            _ if call.is_array() => (status, build_error(&Value::Null, code, message)),
            Some((from, to)) if to - from >= 10_000 => (status, build_error(call, code, message)),
            _ => (200, respond_honestly(call, 150_000, 150_000)),
        });
        assert_eq!(read_since(node, 0).await, [150_000, 77_777, 10_000, 9_999, 90, 0], "{message}");
    }
}

#[tokio::test]
async fn the_scan_stops_at_the_window_that_holds_the_given_time() {
    let node = MockTransport::from_call_handler(|call| respond_honestly(call, 270_000, 270_000));
    assert_eq!(read_since(node, 140_000).await, [150_000, 77_777]);
}

#[tokio::test]
async fn a_rejected_single_block_returns_the_node_error_message() {
    let node = MockTransport::from_call_handler(|call| match parse_block_range(call) {
        Some((from, to)) => {
            build_error(call, -32602, &format!("query exceeds max results, retry with the range {from}-{to}"))
        }
        None => respond_honestly(call, 200, 200),
    });
    let error =
        LogFeed::new(Address::ZERO, Vec::new()).refresh(&Rpc::with_transport(node, ["http://a"])).await.unwrap_err();
    assert!(error.to_string().contains("retry with the range 200-200"), "{error}");
}

#[tokio::test]
async fn a_log_dropped_by_a_lagging_node_appears_once_it_catches_up() {
    let synced = Arc::new(AtomicU64::new(80));
    let progress = synced.clone();
    let rpc = Rpc::with_transport(
        MockTransport::from_call_handler(move |call| respond_honestly(call, 100, progress.load(Relaxed))),
        ["http://a"],
    );
    let mut feed = LogFeed::new(Address::ZERO, Vec::new());
    feed.refresh(&rpc).await.unwrap();
    assert_eq!(list_log_blocks(&feed), [0]);
    synced.store(100, Relaxed);
    feed.refresh(&rpc).await.unwrap();
    assert_eq!(list_log_blocks(&feed), [90, 0]);
}
