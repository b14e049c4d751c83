//! A market maker that keeps a bid and an ask around the pool's price, and buys credit at a discount.
//!
//! Its ask on Yes is a bid on No, so it needs no shares to start. When both sides fill, it holds complete sets, which
//! it merges back into collateral.

use construe_client::audit::guard::{AuditGuardError, require_audit};
use construe_client::contracts::book::BookClient;
use construe_client::contracts::markets::MarketReadError;
use construe_client::contracts::trading::TradingPage;
use construe_client::contracts::transactions::{CallBuilder, ContractCall};
use construe_client::native::signer::{Signer, SignerError};
use construe_client::rpc::Block;
use construe_client::transport::now;
use construe_protocol::deployment::Deployment;
use construe_protocol::market::amm::{BPS, mul_div_down};
use construe_protocol::market::book::{LimitOrder, OrderError, floor_to_lot, get_min_order_shares};
use construe_protocol::market::credit::check_purchase;
use construe_protocol::market::{Asset, Side, get_trade_deadline};

const HOUR: u64 = 3_600;
/// A quote is replaced when it has less than this many seconds left.
const RENEWAL_MARGIN: u64 = 600;

/// Amounts are in base units of the collateral.
pub struct Settings {
    pub market_id: u64,
    pub outcome: usize,
    /// The most that the account's net deposit may reach, and so the most that its quotes can lose.
    pub budget: u128,
    /// The shares on each side, if the budget allows.
    pub quote_shares: u128,
    /// The distance of each quote from the pool's price, in cents.
    pub half_spread: u8,
    /// The most to pay for credit in all. An unresolvable market loses all of it.
    pub credit_budget: u128,
    pub max_credit_price_bps: u16,
}

#[derive(Debug, thiserror::Error)]
pub enum MakerError {
    #[error(transparent)]
    Read(#[from] MarketReadError),
    #[error(transparent)]
    Audit(#[from] AuditGuardError),
    #[error(transparent)]
    Order(#[from] OrderError),
    #[error(transparent)]
    Signer(#[from] SignerError),
}

pub struct MarketMaker {
    pub deployment: Deployment,
    pub signer: Signer,
    pub settings: Settings,
}

impl MarketMaker {
    /// Brings the quotes up to date and buys any cheap credit. Returns false, with nothing sent, once the pool has
    /// closed, because its price is the only one that this strategy knows. It quotes nothing while no model can judge.
    pub async fn update_quotes(&self) -> Result<bool, MakerError> {
        let mut state = self.fetch_state().await?;
        if !state.page.market.is_pool_open(state.page.snapshot.timestamp) {
            return Ok(false);
        }
        if !state.page.snapshot.is_model_available {
            return self.close_orders(state, true).await.map(|_| true);
        }
        if !self.are_quotes_current(&state) {
            // Keeping the funds in the market saves a token transfer in each direction.
            state = self.close_orders(state, true).await?;
            for order in self.plan_quotes(&state) {
                let limits = state.get_order_limits(&self.deployment);
                let quote = state.create_router().quote_limit_order(&order, &state.page.holding, &limits)?;
                let call =
                    self.get_call_builder().place_limit_order(self.settings.market_id, &quote, get_deadline(&state));
                state = self.send_call(&state, &call).await?;
            }
        }
        self.buy_credit(state).await?;
        Ok(true)
    }

    /// Cancels the quotes, and withdraws what the market lets the account withdraw.
    pub async fn withdraw_funds(&self) -> Result<(), MakerError> {
        let state = self.close_orders(self.fetch_state().await?, false).await?;
        if state.maker.balance > 0 {
            self.send_call(&state, &self.get_call_builder().collect_fills(self.settings.market_id, false)).await?;
        }
        Ok(())
    }

    /// A bid on Yes and a bid on No. A side is left out if its price would be under one cent, or would fill at once.
    fn list_bid_prices(&self, state: &TradingPage) -> Vec<(Asset, u8)> {
        let (market, outcome) = (&state.page.market, self.settings.outcome);
        let get_bid = |asset: Asset| {
            let pool_price = (asset.get_price(&market.get_prices()) * 100.0).round() as u8;
            let price = pool_price.checked_sub(self.settings.half_spread).filter(|price| *price > 0)?;
            let best_ask = state.create_router().get_best_price(asset, Side::Buy)?;
            (f64::from(price) < (best_ask * 100.0).round()).then_some((asset, price))
        };
        [Asset::yes(outcome), Asset::no(outcome)].into_iter().filter_map(get_bid).collect()
    }

    fn are_quotes_current(&self, state: &TradingPage) -> bool {
        let (orders, bids) = (&state.maker.orders, self.list_bid_prices(state));
        let renewal_time = state.page.snapshot.timestamp + RENEWAL_MARGIN;
        let outcome_count = state.page.market.reserves.len();
        orders.len() == bids.len()
            && orders.iter().all(|order| {
                let is_planned = |&(asset, price): &(Asset, u8)| {
                    (asset.normalize(outcome_count), price) == (order.asset, order.price)
                };
                order.filled_shares == 0 && !order.is_expired(renewal_time) && bids.iter().any(is_planned)
            })
    }

    /// Sizes both sides alike, so that their escrow fits what is left of the budget. `state` has no open order.
    fn plan_quotes(&self, state: &TradingPage) -> Vec<LimitOrder> {
        let (page, bids) = (&state.page, self.list_bid_prices(state));
        let available = self.settings.budget.saturating_add(state.maker.balance).saturating_sub(page.holding.deposit);
        let total_price: u128 = bids.iter().map(|(_, price)| u128::from(*price)).sum();
        let shares = floor_to_lot(mul_div_down(available, 100, total_price).min(self.settings.quote_shares));
        if shares < get_min_order_shares(page.snapshot.min_liquidity) {
            return Vec::new();
        }
        // Quotes expire at the second whole hour from now, in case this process stops.
        let expiry = u32::try_from((page.snapshot.timestamp / HOUR + 2) * HOUR).ok();
        let expires_at = expiry.filter(|expiry| *expiry < page.market.pool.closes_at);
        let to_order =
            |(asset, price)| LimitOrder { asset, side: Side::Buy, price, shares, expires_at, is_post_only: true };
        bids.into_iter().map(to_order).collect()
    }

    /// Cancels every order, which collects its fills, and merges any complete sets.
    async fn close_orders(&self, mut state: TradingPage, keep_funds: bool) -> Result<TradingPage, MakerError> {
        let (builder, market_id) = (self.get_call_builder(), self.settings.market_id);
        let order_ids: Vec<u32> = state.maker.orders.iter().map(|order| order.id).collect();
        if !order_ids.is_empty() {
            state = self.send_call(&state, &builder.cancel_orders(market_id, &order_ids, keep_funds)).await?;
        }
        match state.page.holding.get_complete_sets() {
            0 => Ok(state),
            sets => self.send_call(&state, &builder.merge(market_id, sets)).await,
        }
    }

    async fn buy_credit(&self, mut state: TradingPage) -> Result<(), MakerError> {
        let Settings { market_id, credit_budget, max_credit_price_bps, .. } = self.settings;
        if credit_budget == 0 {
            return Ok(());
        }
        let books = BookClient::new(self.signer.rpc().clone(), &self.deployment);
        let offers = books.get_credit_offers(market_id, Block::Latest).await?;
        for offer in offers.iter().filter(|offer| offer.price_bps <= max_credit_price_bps) {
            let remaining_budget = credit_budget.saturating_sub(state.page.holding.credit_cost.max(0).unsigned_abs());
            let amount = mul_div_down(remaining_budget, BPS.into(), offer.price_bps.into()).min(offer.amount);
            let is_valid = check_purchase(&state.page.market, offer, amount, state.page.snapshot.timestamp).is_ok();
            if is_valid && offer.seller != self.signer.address() {
                let call = self.get_call_builder().buy_credit(market_id, offer, amount, get_deadline(&state));
                state = self.send_call(&state, &call).await?;
            }
        }
        Ok(())
    }

    async fn fetch_state(&self) -> Result<TradingPage, MarketReadError> {
        let Settings { market_id, outcome, .. } = self.settings;
        TradingPage::fetch(self.signer.rpc(), &self.deployment, market_id, outcome, Some(self.signer.address())).await
    }

    /// Audits the market in `state`, sends `call`, and returns the new state.
    async fn send_call(&self, state: &TradingPage, call: &ContractCall) -> Result<TradingPage, MakerError> {
        require_audit(&self.deployment, &[&state.page.market]).await?;
        self.signer.execute_call(call).await?;
        Ok(self.fetch_state().await?)
    }

    fn get_call_builder(&self) -> CallBuilder {
        CallBuilder::new(&self.deployment)
    }
}

fn get_deadline(state: &TradingPage) -> u64 {
    get_trade_deadline(state.page.snapshot.timestamp, now().as_secs())
}
