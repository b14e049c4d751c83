//! Synthetic order books: traders bid on Yes and on No a few cents from each open pool's price.

use alloy_primitives::Address;
use construe_client::contracts::markets::MarketClient;
use construe_client::contracts::trading::TradingPage;
use construe_client::contracts::transactions::CallBuilder;
use construe_protocol::market::book::LimitOrder;
use construe_protocol::market::{Asset, Side};

use super::HistorySeeder;
use crate::DevnetError;
use crate::accounts::TRADERS;

/// Each bid's distance below the pool's price in cents, and its size in whole shares.
const BIDS: [(u8, u128); 3] = [(1, 150), (3, 400), (6, 900)];

impl HistorySeeder<'_> {
    /// Places the orders of every market whose pool is open, one block an outcome.
    pub(super) async fn seed_books(&mut self) -> Result<(), DevnetError> {
        let markets = MarketClient::new(self.anvil.clone(), self.deployment.contracts.lens, self.deployment.protocol);
        let list = markets.list_all_markets().await?;
        for market in list.markets.iter().filter(|market| market.is_pool_open(list.snapshot.timestamp)) {
            // A binary market has one book.
            for outcome in usize::from(market.is_binary())..market.reserves.len() {
                self.queue_bids(market.id, outcome, TRADERS[(market.id as usize + outcome) % TRADERS.len()]).await?;
                self.mine_pending(0).await?;
            }
        }
        Ok(())
    }

    async fn queue_bids(&mut self, market_id: u64, outcome: usize, maker: Address) -> Result<(), DevnetError> {
        let state = TradingPage::fetch(self.anvil, self.deployment, market_id, outcome, Some(maker)).await?;
        let (unit, prices) = (10_u128.pow(self.deployment.collateral.decimals.into()), state.page.market.get_prices());
        for asset in [Asset::yes(outcome), Asset::no(outcome)] {
            let pool_price = (asset.get_price(&prices) * 100.0) as u8;
            for (distance, whole_shares) in BIDS.into_iter().filter(|(distance, _)| *distance < pool_price) {
                let (price, shares) = (pool_price - distance, whole_shares * unit);
                let order = LimitOrder { asset, side: Side::Buy, price, shares, expires_at: None, is_post_only: true };
                let limits = state.get_order_limits(self.deployment);
                let quote = state.create_router().quote_limit_order(&order, &state.page.holding, &limits);
                let quote = quote.expect("a funded bid below the pool's price is valid");
                let call = CallBuilder::new(self.deployment).place_limit_order(market_id, &quote, u64::MAX);
                self.pending_transactions.push(call.to_transaction().with_sender(maker));
            }
        }
        Ok(())
    }
}
