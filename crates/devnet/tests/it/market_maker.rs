//! Runs the client's example market maker in a demo market.

#[path = "../../../client/examples/market_maker/maker.rs"]
mod maker;

use construe_client::contracts::trading::TradingPage;
use construe_client::contracts::transactions::CallBuilder;
use construe_client::native::signer::Signer;
use construe_client::rpc::Rpc;
use construe_devnet::{Devnet, DevnetOptions, accounts};
use construe_protocol::deployment::Deployment;
use construe_protocol::market::{Asset, Side};

use self::maker::{MarketMaker, Settings};

const COIN: u128 = 10_u128.pow(18);
const MARKET_ID: u64 = 1;
const BUDGET: u128 = 150 * COIN;
const YES: usize = 1;

async fn fetch_state(signer: &Signer, deployment: &Deployment) -> TradingPage {
    TradingPage::fetch(signer.rpc(), deployment, MARKET_ID, YES, Some(signer.address())).await.unwrap()
}

/// Buys for `quantity` of collateral, or sells `quantity` shares.
async fn trade(signer: &Signer, deployment: &Deployment, side: Side, asset: Asset, quantity: u128) {
    let state = fetch_state(signer, deployment).await;
    let router = state.create_router();
    let order = if side == Side::Buy { router.quote_buy(asset, quantity) } else { router.quote_sell(asset, quantity) };
    let call = CallBuilder::new(deployment).place_order(MARKET_ID, &order.unwrap(), &state.page.holding, 0, u64::MAX);
    signer.execute_call(&call).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn the_example_quotes_both_sides_within_its_budget_and_buys_cheap_credit() {
    let devnet = Devnet::start(DevnetOptions { demo_markets: true, ..DevnetOptions::default() }).await.unwrap();
    let deployment = &devnet.deployment;
    let connect = async |key| Signer::connect(Rpc::new([&devnet.rpc]), key, deployment.chain_id).await.unwrap();
    let (signer, taker) = (connect(accounts::get_keyholder_key()).await, connect(accounts::get_deployer_key()).await);
    let settings = Settings {
        market_id: MARKET_ID,
        outcome: YES,
        budget: BUDGET,
        quote_shares: 100 * COIN,
        half_spread: 2,
        credit_budget: 9 * COIN,
        max_credit_price_bps: 9_000,
    };
    let maker = MarketMaker { deployment: deployment.clone(), signer: signer.clone(), settings };
    let update_quotes = async || {
        assert!(maker.update_quotes().await.unwrap());
        let state = fetch_state(&signer, deployment).await;
        assert!(state.page.holding.deposit <= BUDGET, "{:?}", state.page.holding);
        let pool_price = (state.page.market.get_prices()[YES] * 100.0).round() as u8;
        let quotes: Vec<_> = state.maker.orders.iter().map(|order| (order.asset, order.price)).collect();
        assert_eq!(quotes, [(Asset::yes(YES), pool_price - 2), (Asset::yes(0), 98 - pool_price)]);
        state
    };

    let first = update_quotes().await;
    assert_eq!(first.page.holding.deposit, 96 * COIN);
    assert_eq!(update_quotes().await.maker, first.maker, "current quotes are left alone");

    // A buy of Yes fills the ask, and the budget then allows only smaller quotes.
    trade(&taker, deployment, Side::Buy, Asset::yes(YES), 1_000 * COIN).await;
    let second = update_quotes().await;
    assert_eq!(second.page.holding.shares, [100 * COIN, 0]);
    trade(&taker, deployment, Side::Buy, Asset::yes(YES), 1_600 * COIN).await;
    let third = update_quotes().await;
    assert!(third.maker.orders.iter().any(|order| order.open_shares < 100 * COIN), "{:?}", third.maker);

    // A sale fills the bid, whose shares merge with those from the asks.
    let bought = fetch_state(&taker, deployment).await.page.holding.shares[YES];
    trade(&taker, deployment, Side::Sell, Asset::yes(YES), bought / 4).await;
    let expected_shares = third.page.holding.shares[0] - third.maker.orders[0].open_shares;
    assert_eq!(update_quotes().await.page.holding.shares, [expected_shares, 0]);

    // Another account's buy puts the taker in profit, and the taker offers it as credit.
    let buy = CallBuilder::new(deployment);
    let other = fetch_state(&signer, deployment).await;
    let order = other.create_router().quote_buy(Asset::yes(YES), 4_000 * COIN).unwrap();
    let transaction = buy.place_order(MARKET_ID, &order, &Default::default(), 0, u64::MAX).to_transaction();
    let transaction = transaction.with_sender(accounts::DEMO[1]);
    let hash = signer.rpc().send_request("eth_sendTransaction", serde_json::json!([transaction])).await.unwrap();
    signer.wait(hash).await.unwrap();
    trade(&taker, deployment, Side::Sell, Asset::yes(YES), bought - bought / 4).await;
    for (price_bps, expected_credit) in [(9_001, 0), (9_000, 10 * COIN), (5_000, 10 * COIN)] {
        taker.execute_call(&buy.offer_credit(MARKET_ID, 20 * COIN, price_bps)).await.unwrap();
        assert!(maker.update_quotes().await.unwrap());
        assert_eq!(fetch_state(&signer, deployment).await.page.holding.bought_credit, expected_credit);
    }

    devnet.emulator.skip_to(first.page.market.get_pool_closing_time().into()).await.unwrap();
    assert!(!maker.update_quotes().await.unwrap());
    maker.withdraw_funds().await.unwrap();
    let last = fetch_state(&signer, deployment).await;
    assert_eq!((last.maker.orders.len(), last.page.holding.order_cash), (0, 0));
    devnet.stop().await;
}
