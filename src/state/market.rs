use alloy_primitives::Address;
use construe_client::contracts::markets::{Balances, ChainSnapshot, MarketPage, MarketReadError};
use construe_client::contracts::trading::TradingPage;
use construe_protocol::judging::dossier::Dossier;
use construe_protocol::judging::harness::Judgment;
use construe_protocol::market::book::Router;
use construe_protocol::market::{Asset, Holding, JournalEntry, Market, MarketStage, NextStep};
use construe_protocol::resolution::{Round, RoundEnding, replay_rounds};

use crate::state::chain::get_chain;
use crate::state::orders::OrderState;

/// A market at one block, with the values derived from that block's timestamp.
#[derive(PartialEq)]
pub struct MarketState {
    pub market: Market,
    pub journal: Vec<JournalEntry>,
    /// The account's holding. Its address is zero if no account is connected.
    pub holding: Holding,
    pub balances: Balances,
    /// Empty unless the state comes from [`Self::fetch_with_orders`].
    pub orders: OrderState,
    pub stage: MarketStage,
    pub next_step: Option<NextStep>,
    pub result: Option<u8>,
    pub removable_liquidity: u128,
    pub can_start_early_round: bool,
    /// Oldest first. In protocol 1, each attempt is a round of one researcher and one seat.
    pub rounds: Vec<Round>,
    /// The latest merged dossier.
    pub dossier: Option<Dossier>,
    /// The first answer behind the verdict, with the citations of every such answer.
    pub judgment: Option<Judgment>,
    /// Its timestamp is rounded down to the hour and its counts are zeroed, so that an unchanged market compares equal
    /// and is not rendered again.
    pub snapshot: ChainSnapshot,
}

impl MarketState {
    pub async fn fetch(id: u64, account: Option<Address>) -> Result<Self, MarketReadError> {
        Self::from_page(get_chain().markets.get_market(id, account).await?, account)
    }

    /// Also reads the book of `outcome` and the account's orders, in the same request.
    pub async fn fetch_with_orders(id: u64, account: Option<Address>, outcome: usize) -> Result<Self, MarketReadError> {
        let trading =
            TradingPage::fetch_with_client(&get_chain().markets, &get_chain().deployment, id, outcome, account).await?;
        Ok(Self { orders: OrderState::new(&trading, outcome), ..Self::from_page(trading.page, account)? })
    }

    fn from_page(page: MarketPage, account: Option<Address>) -> Result<Self, MarketReadError> {
        let MarketPage { snapshot, market, journal, holding, balances } = page;
        let now = snapshot.timestamp;
        get_chain().observe_block_time(now);
        let rounds = replay_rounds(get_chain().get_rules(), &market.terms, &journal);
        let merged = rounds.iter().rev().find_map(|round| round.merged.as_ref());
        let deciding_round = rounds.iter().rfind(|round| matches!(round.ending, Some(RoundEnding::Proposed(_))));
        Ok(Self {
            dossier: merged.filter(|_| !market.resolution.dossier.is_zero()).map(|merged| merged.dossier.clone()),
            judgment: deciding_round.and_then(Round::get_lead_judgment),
            rounds,
            can_start_early_round: market.can_start_early_round(now),
            stage: market.get_stage(now),
            next_step: market.get_next_step(now),
            result: market.get_result(now),
            removable_liquidity: holding.get_removable_liquidity(&market, now),
            snapshot: ChainSnapshot { block_number: 0, timestamp: now - now % 3_600, market_count: 0, ..snapshot },
            orders: OrderState::default(),
            balances: account.map(|_| balances).unwrap_or_default(),
            market,
            journal,
            holding,
        })
    }

    /// The round whose merged dossier is `dossier`.
    pub fn get_evidence_round(&self) -> Option<&Round> {
        self.rounds.iter().rfind(|round| round.merged.is_some()).filter(|_| self.dossier.is_some())
    }

    /// Whether the market resolves in rounds. A protocol 1 market has one researcher and one judge.
    pub fn has_rounds(&self) -> bool {
        self.market.terms.schedule.is_some()
    }

    pub fn format_unknown_market_error(id: u64) -> String {
        MarketReadError::UnknownMarket(id).to_string()
    }

    pub fn is_connected(&self) -> bool {
        !self.holding.account.is_zero()
    }

    /// `None` until the book of `asset` has been read.
    pub fn create_router(&self, asset: Asset) -> Option<Router<'_>> {
        Some(Router::new(&self.market, self.orders.get_book(asset.outcome)?, get_chain().now_untracked()))
    }

    /// The price to display for `asset`, between 0 and 1.
    pub fn get_price(&self, asset: Asset) -> f64 {
        self.market.get_asset_price(asset, self.orders.get_book(asset.outcome), get_chain().now_untracked())
    }
}
