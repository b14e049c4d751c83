use construe_client::contracts::book::BookClient;
use construe_client::contracts::court::{CaseFilter, CourtClient};
use construe_client::contracts::markets::MarketClient;
use construe_client::rpc::{Block, Rpc};
use construe_client::transport::now;
use construe_devnet::accounts::DEMO;
use construe_devnet::{Devnet, DevnetOptions};
use construe_protocol::abi::Market::claimableCall;
use construe_protocol::court::CaseStage::AwaitingAppeal;
use construe_protocol::court::Ruling;
use construe_protocol::market::MarketStage::{Closed, Disputed, Final, Proposed, Researching, Trading};
use construe_protocol::terms::UNRESOLVABLE;
use construe_protocol::version::Protocol;

async fn assert_every_stage_is_seeded(token_decimals: Option<u8>) {
    let before = now().as_secs();
    let devnet =
        Devnet::start(DevnetOptions { demo_markets: true, token_decimals, ..DevnetOptions::default() }).await.unwrap();
    let (rpc, contracts) = (Rpc::new([&devnet.rpc]), devnet.deployment.contracts);
    let markets = MarketClient::new(rpc.clone(), contracts.lens, Protocol::CURRENT);
    let mut list = markets.list_all_markets().await.unwrap();
    let time = list.snapshot.timestamp;
    assert!((before..now().as_secs() + 60).contains(&time), "chain time is near real time");

    list.markets.sort_by_key(|market| market.id);
    let actual: Vec<_> =
        list.markets.iter().map(|market| (market.get_stage(time), market.get_latest_ruling())).collect();
    let expected = [
        (Trading, None),
        (Trading, None),
        (Final, Some(1)),
        (Final, Some(0)),
        (Final, Some(UNRESOLVABLE)),
        (Proposed, Some(UNRESOLVABLE)),
        (Proposed, Some(1)),
        (Proposed, Some(0)),
        (Researching, None),
        (Closed, None),
        (Researching, None),
        (Trading, None),
        (Trading, None),
        (Trading, None),
        (Disputed, Some(0)),
        (Proposed, Some(1)),
        (Proposed, Some(1)),
        (Trading, None),
        (Proposed, Some(0)),
    ];
    assert_eq!(actual, expected);
    let get_market = |id: usize| &list.markets[id - 1];
    assert_eq!([3, 16, 6].map(|id| get_market(id).resolution.round), [1, 2, 3]);
    assert!(get_market(9).progress.is_paused);
    assert!(get_market(17).pool.is_halted && get_market(18).can_start_early_round(time));
    for market in &list.markets {
        assert!(market.terms.criteria.contains("made up"), "market {}", market.id);
        assert!(markets.get_market(market.id, None).await.unwrap().market.history.len() >= 10, "market {}", market.id);
    }
    for market in list.markets.iter().filter(|market| market.is_pool_open(time)) {
        let books = BookClient::new(rpc.clone(), &devnet.deployment);
        for book in books.get_books(market.id, market.reserves.len(), Block::Latest).await.unwrap() {
            assert!(!book.bids.is_empty() && !book.asks.is_empty(), "market {}", market.id);
        }
    }
    let cases = CourtClient::new(rpc.clone(), contracts.court_lens, Protocol::CURRENT)
        .list_cases(CaseFilter::All, 0)
        .await
        .unwrap()
        .items;
    let rulings: Vec<_> = cases.iter().map(|case| (case.market_id, case.stage, case.ruling)).collect();
    assert_eq!(rulings, [(0, AwaitingAppeal, Ruling::Claimant), (15, AwaitingAppeal, Ruling::Respondent)]);
    for won_or_refunded in [3, 4, 5] {
        let claimable = claimableCall { marketId: won_or_refunded.try_into().unwrap(), account: DEMO[0] };
        assert!(!rpc.call(contracts.market, &claimable).await.unwrap().is_zero(), "market {won_or_refunded}");
    }

    devnet.emulator.skip_to(time + 900).await.unwrap();
    assert_eq!(
        markets.get_market(11, None).await.unwrap().market.get_latest_ruling(),
        Some(1),
        "the late research ends in a verdict"
    );
}

#[tokio::test]
async fn the_demo_has_markets_at_every_stage() {
    assert_every_stage_is_seeded(None).await;
}

#[tokio::test]
async fn the_demo_is_the_same_with_a_token() {
    assert_every_stage_is_seeded(Some(6)).await;
}
