//! Totals over the markets that use one framework.

use super::{Market, MarketStage};
use crate::terms::UNRESOLVABLE;

/// A count out of a total.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rate {
    /// The number of markets that have the property.
    pub count: usize,
    /// The number of markets in the sample.
    pub total: usize,
}

impl Rate {
    /// The percentage, rounded half up. `None` if `total` is zero.
    pub fn to_percent(self) -> Option<usize> {
        (self.count * 100 + self.total / 2).checked_div(self.total)
    }
}

/// The usage and the results of one framework. Amounts are in base units of the collateral, and saturate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FrameworkStatistics {
    /// The number of markets, in any stage.
    pub market_count: usize,
    /// The cash in the markets that have not settled.
    pub at_stake: u128,
    /// The trading volume of all the markets.
    pub volume: u128,
    /// The unresolvable markets, out of the settled ones.
    pub unresolvable: Rate,
    /// The verdicts that a dispute changed, out of the settled markets that have a verdict.
    pub overturned: Rate,
}

impl FrameworkStatistics {
    /// Adds `market`. `stage` is its stage at the block at which it was fetched, and `now` is not before that block.
    pub fn add_market(&mut self, market: &Market, stage: MarketStage, now: u64) {
        self.market_count += 1;
        self.volume = self.volume.saturating_add(market.pool.volume);
        if stage < MarketStage::Decided {
            self.at_stake = self.at_stake.saturating_add(market.pool.cash);
            return;
        }
        self.unresolvable.total += 1;
        self.unresolvable.count += usize::from(market.get_result(now) == Some(UNRESOLVABLE));
        self.overturned.total += usize::from(market.get_latest_ruling().is_some());
        self.overturned.count += usize::from(market.dispute_status.changed_outcome.is_some());
    }

    /// The key by which frameworks are ranked, highest first: the amount at stake, then the volume.
    pub fn get_rank_key(&self) -> (u128, u128) {
        (self.at_stake, self.volume)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::market::{DisputeStatus, Pool, Resolution, TIMEOUT};

    fn create_market(cash: u128, verdict: Option<u8>, changed_to: Option<u8>) -> Market {
        let resolution = verdict.map(|outcome| Resolution { verdict_at: 2_000, outcome, ..Resolution::default() });
        Market {
            id: 1,
            terms: Default::default(),
            pool: Pool { cash, volume: 7, closes_at: 1_000, dispute_window: 1_000, ..Pool::default() },
            reserves: vec![1, 1],
            history: Vec::new(),
            resolution: resolution.unwrap_or_default(),
            dispute_status: DisputeStatus { changed_outcome: changed_to, ..DisputeStatus::default() },
            progress: Default::default(),
        }
    }

    fn compute_statistics(markets: &[Market], now: u64) -> FrameworkStatistics {
        let mut statistics = FrameworkStatistics::default();
        for market in markets {
            statistics.add_market(market, market.get_stage(now), now);
        }
        statistics
    }

    #[test]
    fn cash_is_at_stake_until_the_dispute_window_ends() {
        let markets = [create_market(100, Some(1), None), create_market(20, None, None)];
        assert_eq!(compute_statistics(&markets, 3_000).get_rank_key(), (120, 14));
        assert_eq!(compute_statistics(&markets, 3_000).unresolvable, Rate::default());
        assert_eq!(compute_statistics(&markets, 3_001).get_rank_key(), (20, 14));
    }

    #[test]
    fn a_timeout_counts_as_unresolvable_and_not_as_a_verdict() {
        let markets = [
            create_market(1, Some(1), None),
            create_market(1, Some(1), Some(0)),
            create_market(1, Some(1), Some(UNRESOLVABLE)),
            create_market(1, Some(UNRESOLVABLE), None),
            create_market(1, None, None),
        ];
        let expected = FrameworkStatistics {
            market_count: 5,
            at_stake: 0,
            volume: 35,
            unresolvable: Rate { count: 3, total: 5 },
            overturned: Rate { count: 2, total: 4 },
        };
        assert_eq!(compute_statistics(&markets, 1_001 + u64::from(TIMEOUT)), expected);
    }

    #[test]
    fn the_amount_at_stake_saturates() {
        let markets = [create_market(u128::MAX, None, None), create_market(1, None, None)];
        assert_eq!(compute_statistics(&markets, 0).at_stake, u128::MAX);
    }

    #[test]
    fn a_rate_rounds_half_up_and_needs_a_sample() {
        let percents =
            [(0, 0), (1, 3), (2, 3), (1, 8), (4, 4)].map(|(count, total)| Rate { count, total }.to_percent());
        assert_eq!(percents, [None, Some(33), Some(67), Some(13), Some(100)]);
    }
}
