//! Measures the order book's gas. The peers' figures are those that they publish, since none ships its bytecode.

use alloy_primitives::{Address, U256};
use construe_client::contracts::book::find_placed_order_id;
use construe_client::native::signer::Signer;
use construe_protocol::abi::Market;
use construe_protocol::deployment::Contracts;
use construe_protocol::market::book::{LimitOrder, MAX_LEVELS, list_expiries};
use construe_protocol::market::{Asset, Side};

use super::ours::create_market;
use super::{FUNDING, GasFixture, MARKET_COUNT, STAKE, Samples, measure_call_gas};
use crate::error::BenchError;
use crate::row::{Row, compute_median};

const COIN: u128 = 10_u128.pow(18);
/// What `STAKE` buys at 50 cents, after the fee.
const LEVEL_SHARES: u128 = 196 * COIN;
const MAKER_COUNT: u128 = 100;
/// The number of markets in which `MAKER_COUNT` makers are filled.
const CROWDED_MARKET_COUNT: usize = 5;
const WEEK: u64 = 7 * 86_400;
/// Kuru's for placing, cancelling and one maker, and Clober's for a hundred.
const PUBLISHED_GAS: [(&str, f64); 6] = [
    ("gas.order.place", 145_000.0),
    ("gas.order.place.deposit", 145_000.0),
    ("gas.order.cancel", 51_000.0),
    ("gas.order.cancel.withdraw", 51_000.0),
    ("gas.order.fill.1", 135_687.0),
    ("gas.order.fill.100", 153_941.0),
];

/// One market, whose orders are all bids for No on outcome 1.
struct BookFixture {
    market: Address,
    market_id: U256,
    deadline: U256,
}

impl BookFixture {
    async fn create(fixture: &GasFixture, contracts: Contracts, outcomes: u8) -> Result<Self, BenchError> {
        let (id, deadline, _) = create_market(fixture, contracts, outcomes).await?;
        Ok(Self { market: contracts.market, market_id: U256::from(id), deadline })
    }

    /// Returns the id of the resting part, or zero, and the gas.
    async fn place_order(&self, trader: &Signer, order: &LimitOrder) -> Result<(u32, u64), BenchError> {
        let call = Market::placeOrderCall { marketId: self.market_id, order: order.into(), deadline: self.deadline };
        let receipt = trader.call(self.market, &call).await?;
        Ok((find_placed_order_id(&receipt.logs).unwrap_or(0), receipt.gas_used))
    }

    async fn cancel_order(&self, maker: &Signer, order_id: u32, keep_funds: bool) -> Result<u64, BenchError> {
        let call =
            Market::cancelOrdersCall { marketId: self.market_id, orderIds: vec![order_id], keepFunds: keep_funds };
        measure_call_gas(maker, self.market, &call).await
    }

    /// Buys Yes for `amount`, and fails unless that empties the book.
    async fn fill_book(&self, taker: &Signer, amount: U256) -> Result<u64, BenchError> {
        let call = Market::buyCall {
            marketId: self.market_id,
            outcome: 1,
            amount,
            minShares: U256::ONE,
            deadline: self.deadline,
        };
        let gas = measure_call_gas(taker, self.market, &call).await?;
        self.require_empty_book(taker).await.map(|()| gas)
    }

    async fn require_empty_book(&self, reader: &Signer) -> Result<(), BenchError> {
        let book =
            reader.rpc().call(self.market, &Market::getBookCall { marketId: self.market_id, outcome: 1 }).await?;
        if book.asks.is_empty() {
            Ok(())
        } else {
            Err(BenchError::Unexpected("a measured trade left orders in the book"))
        }
    }
}

fn build_bid(price: u8, shares: u128) -> LimitOrder {
    LimitOrder { asset: Asset::no(1), side: Side::Buy, price, shares, expires_at: None, is_post_only: true }
}

pub async fn measure_gas(fixture: &GasFixture, contracts: Contracts) -> Result<Vec<Row>, BenchError> {
    let mut makers = Vec::new();
    for _ in 0..MAKER_COUNT {
        makers.push(fixture.create_funded_account(STAKE).await?);
        fixture.approve(&makers[makers.len() - 1], contracts.market).await?;
    }
    let mut samples = Samples::default();
    for index in 0..MARKET_COUNT {
        let book = BookFixture::create(fixture, contracts, 2).await?;
        measure_maker_cycle(fixture, &book, &mut samples).await?;
        if index < CROWDED_MARKET_COUNT {
            for maker in &makers {
                book.place_order(maker, &build_bid(50, LEVEL_SHARES / MAKER_COUNT)).await?;
            }
            samples.add_named("gas.order.fill.100", book.fill_book(&fixture.repeat_trader, STAKE).await?);
        }
    }
    for outcomes in [2, 32] {
        samples.add("order.worst", outcomes, measure_worst_trade(fixture, contracts, outcomes, &makers).await?);
    }

    let build_row = |(name, samples): (String, Vec<f64>)| Row {
        peer: PUBLISHED_GAS.iter().find(|(row, _)| *row == name).map(|(_, gas)| *gas),
        name,
        unit: "gas".to_owned(),
        ours: compute_median(samples),
    };
    Ok(samples.0.into_iter().map(build_row).collect())
}

/// Both accounts trade once before anything is recorded.
async fn measure_maker_cycle(
    fixture: &GasFixture,
    book: &BookFixture,
    samples: &mut Samples,
) -> Result<(), BenchError> {
    let (maker, taker, bid) = (&fixture.funder, &fixture.repeat_trader, build_bid(50, LEVEL_SHARES));
    let collect = Market::collectFillsCall { marketId: book.market_id, keepFunds: false };
    book.place_order(maker, &bid).await?;
    book.fill_book(taker, STAKE).await?;
    maker.call(book.market, &collect).await?;

    let (order_id, gas) = book.place_order(maker, &bid).await?;
    samples.add_named("gas.order.place.deposit", gas);
    samples.add_named("gas.order.cancel", book.cancel_order(maker, order_id, true).await?);
    let (order_id, gas) = book.place_order(maker, &bid).await?;
    samples.add_named("gas.order.place", gas);
    samples.add_named("gas.order.cancel.withdraw", book.cancel_order(maker, order_id, false).await?);

    book.place_order(maker, &bid).await?;
    samples.add_named("gas.order.fill.1", book.fill_book(taker, STAKE).await?);
    samples.add_named("gas.order.collect", measure_call_gas(maker, book.market, &collect).await?);
    Ok(())
}

/// A limit order that takes the pool, and an order of every expiry at each of the most prices that a trade takes.
async fn measure_worst_trade(
    fixture: &GasFixture,
    contracts: Contracts,
    outcomes: u8,
    makers: &[Signer],
) -> Result<u64, BenchError> {
    // On a Thursday at 00:00 UTC, no two of the possible expiries coincide.
    let now = fixture.funder.rpc().get_latest_header().await?.timestamp;
    fixture.advance_time(WEEK - now % WEEK).await?;
    let book = BookFixture::create(fixture, contracts, outcomes).await?;
    let expiries = list_expiries(now + WEEK - now % WEEK, u32::MAX).into_iter().map(Some).chain([None]);
    for (maker, expires_at) in makers.iter().zip(expiries) {
        for price in (1..50).rev().take(MAX_LEVELS) {
            book.place_order(maker, &LimitOrder { expires_at, ..build_bid(price, COIN) }).await?;
        }
    }
    let sweep = LimitOrder { asset: Asset::yes(1), is_post_only: false, ..build_bid(75, 5 * FUNDING.to::<u128>()) };
    let (_, gas) = book.place_order(&fixture.repeat_trader, &sweep).await?;
    book.require_empty_book(&fixture.repeat_trader).await.map(|()| gas)
}
