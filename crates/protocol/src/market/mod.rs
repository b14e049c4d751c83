//! A market's on-chain state, and the stages, quotes and payouts derived from it.

pub mod amm;
mod assets;
pub mod book;
mod compression;
pub mod credit;
mod history;
pub mod holders;
mod holding;
mod journal;
pub(crate) mod lens;
mod limits;
mod liquidity;
mod order;
mod pool;
mod position;
mod release;
mod resolution;
pub mod spec;
mod stage;
mod statistics;
mod storage;
mod summary;
mod ticket;
pub mod trades;

use alloy_primitives::U256;

pub use self::assets::GroupedShares;
pub use self::compression::decompress;
pub use self::history::{PriceMove, PricePoint};
pub use self::holding::{Holding, PaymentSplit, Payout};
pub use self::journal::{JournalEntry, OracleJobError, Step, StepKind, compute_journal_head};
pub use self::lens::{Balances, CURRENT_LENS_DECODER, ChainSnapshot, LensDecoder, MarketList, MarketPage, Portfolio};
pub use self::limits::*;
pub use self::liquidity::Removal;
pub use self::order::{
    Asset, DEFAULT_SLIPPAGE_PERCENT, LiquidityBounds, Order, Side, SlippageError, get_gas_reserve, get_trade_deadline,
    parse_slippage_bps,
};
pub use self::pool::Pool;
pub use self::position::{MAX_CLAIMS_PER_TRANSACTION, Position, PositionTotals};
pub use self::release::Release;
pub use self::resolution::{DisputeStatus, Progress, Resolution, RoundPhase};
pub use self::stage::{MarketStage, NextStep};
pub use self::statistics::{FrameworkStatistics, Rate};
pub use self::storage::{
    StoragePacker, compute_blob_address, compute_mapping_slot, pack_pool_slots, pack_resolution_slots,
};
pub use self::summary::SummaryPage;
pub use self::ticket::{DepthRow, list_depth_rows};
use crate::abi::Lens;
use crate::terms::{Terms, TermsError, UNRESOLVABLE};

/// A market, as `Lens` reports it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Market {
    /// The market's id.
    pub id: u64,
    /// The immutable terms.
    pub terms: Terms,
    /// The state in `Market`.
    pub pool: Pool,
    /// The pool's shares of each outcome.
    pub reserves: Vec<u128>,
    /// Oldest first and never empty. The last point has the latest prices.
    pub history: Vec<PricePoint>,
    /// The state in `Resolver`.
    pub resolution: Resolution,
    /// The state in `Court`.
    pub dispute_status: DisputeStatus,
    /// What the resolution is waiting for.
    pub progress: Progress,
}

/// A node's response that the market contracts could not have produced.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MarketError {
    /// The return data does not have the function's return type.
    #[error("the reply to {call} cannot be decoded: {cause}")]
    Undecodable {
        /// The function's signature.
        call: &'static str,
        /// The ABI decoder's error.
        cause: String,
    },
    /// The stored terms cannot be decoded.
    #[error(transparent)]
    Terms(#[from] TermsError),
    /// The named field contradicts the terms.
    #[error("the market's {0} is inconsistent with its terms")]
    Inconsistent(&'static str),
    /// A journal step has this unknown kind.
    #[error("the journal has a step of unknown kind {0}")]
    UnknownStep(u8),
}

impl Market {
    /// Returns each outcome's price between 0 and 1. They are the pool's, and stay as they were at its close.
    pub fn get_prices(&self) -> Vec<f64> {
        match self.history.last() {
            // Providers may have emptied the pool since.
            Some(last) if self.pool.tick == 0 => last.prices.clone(),
            _ => amm::compute_prices(&self.reserves),
        }
    }

    /// Whether the market has two outcomes.
    pub fn is_binary(&self) -> bool {
        self.terms.outcomes.len() == 2
    }

    /// Returns the label of outcome `result`, or "Unresolvable".
    pub fn get_outcome_label(&self, result: u8) -> &str {
        self.terms.get_outcome_label(result)
    }

    /// Whether it has an order book, No on one of many outcomes, splits and credit offers. Protocol 1's have not.
    pub fn has_book(&self) -> bool {
        self.terms.schedule.is_some()
    }

    /// Whether orders can be placed and filled at `now`.
    pub fn is_trading(&self, now: u64) -> bool {
        now < self.pool.closes_at.into() && !self.pool.is_halted
    }

    /// Returns when the pool stops quoting, in Unix seconds. The book trades until the close.
    pub fn get_pool_closing_time(&self) -> u32 {
        self.terms.schedule.map_or(self.pool.closes_at, |schedule| schedule.pool_closes_at)
    }

    /// Whether liquidity can be added at `now`. That ends before the pool closes, so that every provider bears risk.
    pub fn accepts_liquidity(&self, now: u64) -> bool {
        let closing_time = self.get_pool_closing_time();
        let lifetime = if self.has_book() { closing_time.saturating_sub(self.pool.created_at) } else { 0 };
        self.is_trading(now) && now < (closing_time - LIQUIDITY_LOCK.min(lifetime / 10)).into()
    }

    /// Whether the pool quotes at `now`.
    pub fn is_pool_open(&self, now: u64) -> bool {
        self.is_trading(now) && now < self.get_pool_closing_time().into()
    }

    /// Checks a decoded market against its terms, then sets `history` from `packed_history`.
    pub(crate) fn validate_with_history(mut self, packed_history: &[U256]) -> Result<Self, MarketError> {
        let Self { terms, pool, .. } = &self;
        let outcomes = terms.outcomes.len();
        let is_result = |result: u8| result == UNRESOLVABLE || usize::from(result) < outcomes;
        let results = [pool.result, self.resolution.outcome, self.dispute_status.changed_outcome.unwrap_or(0)];
        let invariants = [
            ("number of outcomes", OUTCOMES.contains(&outcomes) && usize::from(pool.outcomes) == outcomes),
            ("pool", self.reserves.len() == outcomes && !packed_history.is_empty()),
            ("closing time", pool.closes_at == terms.resolution_time),
            ("dispute window", pool.dispute_window == terms.dispute_window),
            ("fee", pool.fee_bps == terms.fee_bps),
            ("result", results.into_iter().all(is_result)),
        ];
        if let Some((field, _)) = invariants.into_iter().find(|(_, is_valid)| !is_valid) {
            return Err(MarketError::Inconsistent(field));
        }
        self.history = packed_history
            .iter()
            .map(|&packed| PricePoint::unpack(packed, pool, self.get_pool_closing_time()))
            .collect();
        Ok(self)
    }

    fn from_lens(view: Lens::MarketView, state: &Lens::Snapshot) -> Result<Self, MarketError> {
        let terms = Terms::unpack(&view.terms)?;
        let mut market = Self {
            id: view.id,
            progress: Progress::from_lens(&view, &terms),
            terms,
            reserves: view.reserves.iter().map(|reserve| reserve.saturating_to()).collect(),
            history: Vec::new(),
            pool: view.pool.into(),
            resolution: view.resolution.into(),
            dispute_status: view.disputeStatus.into(),
        };
        market.progress.is_decided = market.get_result(state.timestamp).is_some();
        market.validate_with_history(&view.history)
    }
}
