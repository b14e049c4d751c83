//! The bounds that the contracts put on every market. Times are in seconds.

use std::ops::RangeInclusive;

const HOUR: u32 = 3_600;
const DAY: u32 = 24 * HOUR;

/// The allowed number of outcomes.
pub const OUTCOMES: RangeInclusive<usize> = 2..=32;
/// The allowed time from creation to the close of trading.
pub const LIFETIME: RangeInclusive<u32> = HOUR..=3_650 * DAY;
/// The allowed length of the dispute window.
pub const DISPUTE_WINDOW: RangeInclusive<u32> = 2 * HOUR..=14 * DAY;
/// The allowed time from the close of trading to the first round.
pub const RESEARCH_DELAY: RangeInclusive<u32> = HOUR..=14 * DAY;
/// The allowed turn limit of the research agent.
pub const AGENT_TURNS: RangeInclusive<u16> = 10..=200;
/// The allowed token limit of the research agent.
pub const AGENT_TOKENS: RangeInclusive<u32> = 4_096..=32_768;
/// The judge's output token limit, including reasoning.
pub const JUDGE_TOKENS: u32 = 8_192;
/// The maximum trading fee, in basis points.
pub const MAX_FEE_BPS: u16 = 500;
/// A market with no verdict this long after its close and its last step is void.
pub const TIMEOUT: u32 = 30 * DAY;
/// How long added liquidity is locked.
pub const LIQUIDITY_LOCK: u32 = DAY;

/// Computes what each round's starter is paid from `bounty`.
pub const fn compute_round_pay(bounty: u128) -> u128 {
    bounty / 4
}

/// Computes what the starter of the round that names the winner is paid, after `earlier_round_count` other rounds.
pub const fn compute_winning_round_pay(bounty: u128, earlier_round_count: u8) -> u128 {
    bounty.saturating_sub(compute_round_pay(bounty).saturating_mul(earlier_round_count as u128))
}

/// Computes the bond that a creator posts in addition to `initial_liquidity`, and forfeits on a void.
pub const fn compute_creator_bond(initial_liquidity: u128) -> u128 {
    initial_liquidity / 10
}
