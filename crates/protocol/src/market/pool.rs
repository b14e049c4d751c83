//! A market's pool and accounting.

use alloy_primitives::Address;
use serde::{Deserialize, Serialize};

use crate::abi::Lens;
use crate::decimal;

/// A market's pool, as `Market` stores it. Amounts are in base units, and times in Unix seconds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pool {
    /// The reserve of outcome 0.
    #[serde(with = "decimal")]
    pub reserve0: u128,
    /// The reserve of outcome 1.
    #[serde(with = "decimal")]
    pub reserve1: u128,
    /// The sum of net deposits. It keeps its last value once the market is final.
    #[serde(with = "decimal")]
    pub cash: u128,
    /// The history tick of the last trade, or zero if the history already ends with the current prices.
    pub tick: u16,
    /// When trading closes.
    pub closes_at: u32,
    /// The length of one history tick, in minutes.
    pub tick_minutes: u16,
    /// The number of stored history points.
    pub points: u16,
    /// The trading fee, in basis points.
    pub fee_bps: u16,
    /// The number of outcomes.
    pub outcomes: u8,
    /// The total trading fees so far.
    #[serde(with = "decimal")]
    pub fees: u128,
    /// The total trading volume.
    #[serde(with = "decimal")]
    pub volume: u128,
    /// The blob address of the packed terms.
    pub terms: Address,
    /// The total liquidity units.
    #[serde(with = "decimal")]
    pub liquidity: u128,
    /// The account that created the market.
    pub creator: Address,
    /// When the market was created.
    pub created_at: u32,
    /// The length of the dispute window, in seconds.
    pub dispute_window: u32,
    /// Whether the market has been finalized.
    pub is_final: bool,
    /// The outcome that is paid, once the market is final.
    pub result: u8,
    /// Whether an early verdict has stopped trading.
    pub is_halted: bool,
    /// Whether the creator loses its bond on a void. Known once the market is decided.
    pub forfeits_bond: bool,
    /// The part of the trading fees that goes to a challenger. Known once the market is decided.
    pub fee_share_bps: u16,
    /// Lost bonds and, until the market is final, the early bonds that are not lost.
    #[serde(with = "decimal")]
    pub rewards: u128,
}

impl From<Lens::Pool> for Pool {
    fn from(pool: Lens::Pool) -> Self {
        Self {
            reserve0: pool.reserve0.to(),
            reserve1: pool.reserve1.to(),
            cash: pool.cash.to(),
            tick: pool.tick,
            closes_at: pool.closesAt,
            tick_minutes: pool.tickMinutes,
            points: pool.points,
            fee_bps: pool.feeBps,
            outcomes: pool.outcomes,
            fees: pool.fees.to(),
            volume: pool.volume.to(),
            terms: pool.terms,
            liquidity: pool.liquidity.to(),
            creator: pool.creator,
            created_at: pool.createdAt,
            dispute_window: pool.disputeWindow,
            is_final: pool.isFinal,
            result: pool.result,
            is_halted: pool.isHalted,
            forfeits_bond: pool.forfeitsBond,
            fee_share_bps: pool.feeShareBps,
            rewards: pool.rewards.to(),
        }
    }
}
