//! The value of a pool, and a liquidity provider's share of it.

use super::{Holding, Market};
use crate::market::amm::{BPS, mul_div_down};

impl Market {
    /// The reserves at the current prices, in base units. It is a floating-point estimate, for display only.
    pub fn get_pool_value(&self) -> u128 {
        self.get_prices().iter().zip(&self.reserves).map(|(price, reserve)| price * *reserve as f64).sum::<f64>()
            as u128
    }

    /// The share of the pool that `liquidity` owns, in basis points, rounded down.
    pub fn get_pool_share_bps(&self, liquidity: u128) -> u32 {
        mul_div_down(BPS.into(), liquidity, self.pool.liquidity) as u32
    }

    /// The share of the pool that `added_liquidity` would own once added, in basis points, rounded down.
    pub fn get_added_pool_share_bps(&self, added_liquidity: u128) -> u32 {
        mul_div_down(BPS.into(), added_liquidity, self.pool.liquidity.saturating_add(added_liquidity)) as u32
    }
}

impl Holding {
    /// The first second at which some liquidity can be removed. A creator's initial liquidity waits for the close.
    pub fn get_unlock_time(&self, market: &Market) -> u32 {
        let has_only_initial_liquidity = self.liquidity <= self.initial_liquidity;
        self.unlocks_at.max(if has_only_initial_liquidity { market.pool.closes_at } else { 0 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::market::Pool;

    /// A market whose prices are 0.25 and 0.75.
    fn create_market() -> Market {
        Market {
            id: 1,
            terms: Default::default(),
            pool: Pool { closes_at: 1_000, liquidity: 30_000, ..Pool::default() },
            reserves: vec![30_000, 10_000],
            history: Vec::new(),
            resolution: Default::default(),
            dispute_status: Default::default(),
            progress: Default::default(),
        }
    }

    #[test]
    fn the_pool_is_valued_at_its_prices() {
        let value = create_market().get_pool_value();
        assert!(value.abs_diff(15_000) <= 1, "{value}");
    }

    #[test]
    fn added_liquidity_counts_towards_the_total() {
        assert_eq!(create_market().get_pool_share_bps(20_000), 6_666);
        assert_eq!(create_market().get_added_pool_share_bps(20_000), 4_000);
    }

    #[test]
    fn liquidity_is_removable_from_the_unlock_time() {
        let market = create_market();
        for (initial_liquidity, unlocks_at, expected) in
            [(0, 500, 500), (40, 500, 500), (100, 500, 1_000), (100, 1_200, 1_200)]
        {
            let holding = Holding { liquidity: 100, initial_liquidity, unlocks_at, ..Holding::default() };
            assert_eq!(holding.get_unlock_time(&market), expected);
            assert_eq!(holding.get_removable_liquidity(&market, u64::from(expected) - 1), 0);
            assert_ne!(holding.get_removable_liquidity(&market, expected.into()), 0);
        }
    }
}
