//! Compares the summaries of the demo markets with the markets in full.

use construe_client::contracts::markets::MarketClient;
use construe_client::rpc::Rpc;
use construe_devnet::{Devnet, DevnetOptions};
use construe_protocol::market::{Market, SummaryPage};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

/// Formats every value that the list reads from a summary, except the prices.
fn format_listed_values(market: &Market, now: u64) -> String {
    let Market { id, terms, pool, dispute_status, .. } = market;
    let texts = (&terms.question, &terms.topic, &terms.outcomes, &terms.dossier_subjects);
    let state = (market.get_stage(now), market.get_result(now), market.get_latest_ruling(), market.is_pool_open(now));
    let numbers = (pool.closes_at, pool.cash, pool.volume, dispute_status.changed_outcome);
    let change_bps = market.get_daily_move(now).map_or(0, |(price_move, _)| price_move.change_bps);
    format!("{:?}", (id, texts, terms.framework_id, pool.creator, state, numbers, change_bps))
}

#[tokio::test(flavor = "multi_thread")]
async fn summaries_agree_with_the_full_markets_and_damaged_ones_never_panic() {
    let devnet = Devnet::start(DevnetOptions { demo_markets: true, ..DevnetOptions::default() }).await.unwrap();
    let deployment = &devnet.deployment;
    let client = MarketClient::new(Rpc::new([&devnet.rpc]), deployment.contracts.lens, deployment.protocol);
    let no_blocks = devnet.emulator.lock_builder().await;
    let full = client.list_all_markets().await.unwrap();
    let count = full.snapshot.market_count;
    let mut page = client.list_summaries(count, 5).await.unwrap();
    page.packed.extend(client.list_summaries(count - 5, u64::MAX).await.unwrap().packed);
    assert_eq!(SummaryPage::from_bytes(&page.to_bytes()).as_ref(), Some(&page));

    let summaries = page.decode_markets().unwrap();
    assert_eq!(summaries.len(), full.markets.len());
    for (summary, market) in summaries.iter().zip(&full.markets) {
        assert_eq!(format_listed_values(summary, page.timestamp), format_listed_values(market, page.timestamp));
        for (approximate, exact) in summary.reserves.iter().zip(&market.reserves) {
            assert!(approximate.abs_diff(*exact) <= 1.max(market.reserves.iter().max().unwrap() >> 31));
        }
    }
    let selected = client.list_markets_by_id(&[3, count]).await.unwrap().markets;
    assert_eq!(selected, [full.markets[count as usize - 3].clone(), full.markets[0].clone()]);
    drop(no_blocks);
    devnet.stop().await;

    let mut rng = StdRng::seed_from_u64(1);
    for _ in 0..2_000 {
        let mut damaged = page.clone();
        damaged.packed[rng.random_range(0..page.packed.len())] = rng.random();
        for market in damaged.decode_markets().unwrap_or_default() {
            assert_eq!(market.get_prices().len(), market.terms.outcomes.len());
            format_listed_values(&market, page.timestamp);
        }
    }
    page.packed.pop();
    assert!(page.decode_markets().is_err());
}
