//! Decodes the chart points that `PriceHistory.sol` packs, and derives the daily price move from them.

use alloy_primitives::U256;

use super::{Market, Pool};

const TICK_BITS: usize = 10;
const MAX_OUTCOMES_IN_BPS: u8 = 18;
const DAY_SECONDS: u32 = 86_400;

/// One point of a market's price chart.
#[derive(Clone, Debug, PartialEq)]
pub struct PricePoint {
    /// The end of the tick in which these prices were reached. For the latest point it may be in the future.
    pub time: u32,
    /// Each outcome's price between 0 and 1.
    pub prices: Vec<f64>,
}

impl PricePoint {
    pub(super) fn unpack(packed: U256, pool: &Pool, pool_closes_at: u32) -> Self {
        let field = |offset: usize, bits: usize| (packed >> offset).wrapping_to::<u32>() & ((1 << bits) - 1);
        let time = match field(0, TICK_BITS) {
            0 => pool.created_at,
            tick => pool_closes_at.saturating_sub((tick - 1).saturating_mul(u32::from(pool.tick_minutes) * 60)),
        };

        let (bits, total) = if pool.outcomes <= MAX_OUTCOMES_IN_BPS { (14, 10_000_u32) } else { (7, 100) };
        let mut parts: Vec<u32> =
            (1..usize::from(pool.outcomes)).map(|outcome| field(TICK_BITS + (outcome - 1) * bits, bits)).collect();
        parts.insert(0, total.saturating_sub(parts.iter().sum()));
        Self { time, prices: parts.into_iter().map(|part| f64::from(part) / f64::from(total)).collect() }
    }
}

/// The change of one outcome's price.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PriceMove {
    /// The outcome's index.
    pub outcome: usize,
    /// The later price less the earlier one, in basis points.
    pub change_bps: i32,
}

impl PriceMove {
    /// Returns the largest move from the prices `earlier` to `later`. For two outcomes it is that of outcome 1.
    pub fn find_largest(earlier: &[f64], later: &[f64]) -> Self {
        let mut largest = Self { outcome: usize::from(later.len() == 2), change_bps: 0 };
        for (outcome, (earlier, later)) in earlier.iter().zip(later).enumerate().skip(largest.outcome) {
            let change_bps = ((later - earlier) * 10_000.0).round() as i32;
            if change_bps.abs() > largest.change_bps.abs() {
                largest = Self { outcome, change_bps };
            }
        }
        largest
    }
}

impl Market {
    /// Returns the largest move of the pool's prices in the day before `now`, and the seconds that it covers. `now`
    /// must be the timestamp of the block at which the market was read.
    ///
    /// The history has one point for each tick. If a trade may have happened in the tick that contains the start of the
    /// day, the period extends back to the start of that tick, so that the move is still exact.
    ///
    /// Returns `None` if the pool is closed, if its history has only whole percentages, or if a protocol 1 history is
    /// a sample. A protocol 2 sample always includes the last point that is a day old.
    pub fn get_daily_move(&self, now: u64) -> Option<(PriceMove, u32)> {
        let Self { pool, history, .. } = self;
        let is_complete = history.len() == usize::from(pool.points) + usize::from(pool.tick != 0);
        if !self.is_pool_open(now) || pool.outcomes > MAX_OUTCOMES_IN_BPS || !(is_complete || self.has_book()) {
            return None;
        }
        // The pool is open, so `now` is below a `u32` closing time.
        let (now, tick_seconds) = (now as u32, u32::from(pool.tick_minutes) * 60);
        let day_start = now.saturating_sub(DAY_SECONDS);
        let base_index = history.iter().rposition(|point| point.time <= day_start).unwrap_or(0);
        let is_day_exact = pool.created_at >= day_start
            || history
                .get(base_index + 1)
                .is_none_or(|next| is_complete && next.time.saturating_sub(tick_seconds) >= day_start);
        let remainder = (self.get_pool_closing_time() - day_start).checked_rem(tick_seconds)?;
        let tick_start = day_start.saturating_sub((tick_seconds - remainder) % tick_seconds).max(pool.created_at);
        let price_move = PriceMove::find_largest(&history.get(base_index)?.prices, &history.last()?.prices);
        Some((price_move, if is_day_exact { DAY_SECONDS } else { now - tick_start }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terms::{Schedule, Terms};

    const HOUR: u32 = 3_600;
    const CLOSES_AT: u32 = 10_000 * HOUR;

    /// A binary market with ten-hour ticks that opened at 50% in hour 5. `points` are (hour, price) pairs.
    fn create_market(points: &[(u32, f64)]) -> Market {
        let to_point = |&(hour, price): &(u32, f64)| PricePoint { time: hour * HOUR, prices: vec![1.0 - price, price] };
        let schedule = Schedule { pool_closes_at: CLOSES_AT, ..Schedule::default() };
        let pool = Pool {
            created_at: 5 * HOUR,
            closes_at: CLOSES_AT,
            tick_minutes: 600,
            points: points.len() as u16 + 1,
            outcomes: 2,
            ..Pool::default()
        };
        let history = [(5, 0.5)].iter().chain(points).map(to_point).collect();
        Market { terms: Terms { schedule: Some(schedule), ..Terms::default() }, pool, history, ..Market::default() }
    }

    /// The change in basis points, and the period in hours.
    fn get_move_at(market: &Market, hour: u32) -> Option<(i32, u32)> {
        market.get_daily_move((hour * HOUR).into()).map(|(price_move, seconds)| (price_move.change_bps, seconds / HOUR))
    }

    #[test]
    fn the_move_starts_at_the_last_point_that_is_a_day_old() {
        let market = create_market(&[(20, 0.7), (100, 0.62)]);
        assert_eq!(get_move_at(&market, 100), Some((-800, 24)));
        assert_eq!(get_move_at(&market, 124), Some((0, 24)));
    }

    #[test]
    fn a_market_younger_than_a_day_moves_from_its_opening_odds() {
        assert_eq!(get_move_at(&create_market(&[(10, 0.6)]), 8), Some((1_000, 24)));
    }

    #[test]
    fn a_trade_in_the_tick_that_starts_the_day_extends_the_period() {
        let market = create_market(&[(20, 0.7), (100, 0.62)]);
        assert_eq!(get_move_at(&market, 114), Some((-800, 24)));
        assert_eq!(get_move_at(&market, 121), Some((-800, 31)));
        assert_eq!(get_move_at(&create_market(&[(10, 0.6)]), 31), Some((1_000, 26)));
    }

    #[test]
    fn a_sample_extends_the_period_and_has_no_move_in_protocol_1() {
        let mut market = create_market(&[(20, 0.7), (100, 0.62)]);
        market.pool.points += 1;
        assert_eq!(get_move_at(&market, 100), Some((-800, 30)));
        market.terms.schedule = None;
        assert_eq!(get_move_at(&market, 100), None);
        market.pool.points -= 1;
        assert_eq!(get_move_at(&market, 100), Some((-800, 24)));
    }

    #[test]
    fn a_closed_pool_and_a_history_in_whole_percentages_have_no_move() {
        let mut market = create_market(&[(20, 0.7)]);
        assert_eq!(get_move_at(&market, 10_000), None);
        market.pool.outcomes = MAX_OUTCOMES_IN_BPS + 1;
        assert_eq!(get_move_at(&market, 30), None);
    }

    #[test]
    fn the_largest_move_of_many_outcomes_may_be_a_fall() {
        let price_move = PriceMove::find_largest(&[0.5, 0.3, 0.2], &[0.3, 0.42, 0.28]);
        assert_eq!(price_move, PriceMove { outcome: 0, change_bps: -2_000 });
    }
}
