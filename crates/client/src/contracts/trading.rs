//! Reads everything that a quote needs in one request.

use alloy_primitives::Address;
use construe_protocol::deployment::Deployment;
use construe_protocol::market::book::{Book, MakerState, OrderLimits, Router};

use crate::contracts::book::{BookClient, decode_book, decode_maker_state};
use crate::contracts::markets::{MarketClient, MarketPage, MarketReadError};
use crate::rpc::{Block, Rpc};

/// A market with one outcome's order book, and an account's holding and orders in it.
#[derive(Clone, Debug, PartialEq)]
pub struct TradingPage {
    /// The market, and the account's holding and balances.
    pub page: MarketPage,
    /// The resting orders for Yes on the outcome that was requested. Empty if the market has no such outcome.
    pub book: Book,
    /// The account's orders on every outcome.
    pub maker: MakerState,
}

impl TradingPage {
    /// Reads the latest state in one batch. On protocol 1, the book and the orders are empty.
    pub async fn fetch(
        rpc: &Rpc,
        deployment: &Deployment,
        market_id: u64,
        outcome: usize,
        account: Option<Address>,
    ) -> Result<Self, MarketReadError> {
        let markets = MarketClient::new(rpc.clone(), deployment.contracts.lens, deployment.protocol);
        Self::fetch_with_client(&markets, deployment, market_id, outcome, account).await
    }

    /// Like [`Self::fetch`], for a caller that links an older protocol's decoder only when it needs it.
    pub async fn fetch_with_client(
        markets: &MarketClient,
        deployment: &Deployment,
        market_id: u64,
        outcome: usize,
        account: Option<Address>,
    ) -> Result<Self, MarketReadError> {
        let rpc = &markets.rpc;
        let books = BookClient::new(rpc.clone(), deployment);
        if !books.is_supported() {
            let page = markets.get_market(market_id, account).await?;
            return Ok(Self { page, book: Book::default(), maker: MakerState::default() });
        }
        let account = account.unwrap_or_default();
        let calls = [
            markets.build_page_call(market_id, account, Block::Latest),
            books.build_book_call(market_id, outcome, Block::Latest),
            books.build_maker_call(market_id, account, Block::Latest),
        ];
        let [page, book, maker] = rpc.send_batch_array(calls).await?;
        let page = markets.complete_page(markets.decode_page(market_id, account, page)?).await?;
        let book = if outcome < page.market.reserves.len() { decode_book(book)? } else { Book::default() };
        Ok(Self { page, book, maker: decode_maker_state(maker)? })
    }

    /// The router that quotes Yes and No on the requested outcome, at the time of the block that was read.
    pub fn create_router(&self) -> Router<'_> {
        Router::new(&self.page.market, &self.book, self.page.snapshot.timestamp)
    }

    /// What the account's next limit order is checked against.
    pub fn get_order_limits(&self, deployment: &Deployment) -> OrderLimits {
        OrderLimits {
            min_liquidity: self.page.snapshot.min_liquidity,
            decimals: deployment.collateral.decimals,
            wallet_balance: self.page.balances.collateral,
            market_balance: self.maker.balance,
        }
    }
}
