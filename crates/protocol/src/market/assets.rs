//! A holding's shares as a trader thinks of them: Yes and No on outcomes, and complete sets.

use super::{Asset, Holding, Market};
use crate::deployment::Collateral;

/// A holding's shares, including those in its orders, in the fewest parts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GroupedShares {
    /// Each asset and its shares, largest first.
    pub assets: Vec<(Asset, u128)>,
    /// The sets of one share of every outcome that are in no asset.
    pub complete_sets: u128,
}

impl GroupedShares {
    /// Groups `shares`, which has one count for each outcome. No is used only if it gives fewer parts than Yes alone.
    fn new(shares: &[u128]) -> Self {
        let baselines = shares.iter().copied().filter(|_| shares.len() > 2);
        let candidates = [0].into_iter().chain(baselines).filter_map(|baseline| Self::from_baseline(shares, baseline));
        candidates
            .min_by_key(|grouped| grouped.assets.len() + usize::from(grouped.complete_sets > 0))
            .unwrap_or_default()
    }

    /// An outcome's excess over `baseline` is Yes, and its shortfall is No. `None` if the shortfalls exceed `baseline`.
    fn from_baseline(shares: &[u128], baseline: u128) -> Option<Self> {
        let mut grouped = Self { assets: Vec::new(), complete_sets: baseline };
        for (outcome, &count) in shares.iter().enumerate().filter(|(_, count)| **count != baseline) {
            let size = count.abs_diff(baseline);
            grouped.complete_sets = grouped.complete_sets.checked_sub(baseline.saturating_sub(count))?;
            let index = grouped.assets.partition_point(|(_, other)| *other >= size);
            grouped.assets.insert(index, (Asset { outcome, is_no: count < baseline }, size));
        }
        Some(grouped)
    }

    /// Each part as text: `187.25 Yes`, `40.00 No on Paris`, `10.00 complete sets`.
    pub fn format_parts(&self, market: &Market, collateral: &Collateral) -> Vec<String> {
        let assets = self.assets.iter().map(|(asset, shares)| (*shares, market.format_asset(*asset)));
        let sets = (self.complete_sets > 0).then(|| (self.complete_sets, "complete sets".to_owned()));
        assets.chain(sets).map(|(shares, name)| format!("{} {name}", collateral.format_units(shares))).collect()
    }
}

impl Holding {
    /// The shares of `outcome` that the account owns: those that it can sell, and those in its orders.
    pub fn get_owned_shares(&self, outcome: usize) -> u128 {
        self.get_shares(outcome).saturating_add(self.order_shares.get(outcome).copied().unwrap_or(0))
    }

    /// Groups the shares that the account owns.
    pub fn group_shares(&self) -> GroupedShares {
        GroupedShares::new(&(0..self.shares.len()).map(|outcome| self.get_owned_shares(outcome)).collect::<Vec<_>>())
    }

    /// The asset of which the account owns the most. `None` if it owns no shares.
    pub fn find_largest_asset(&self) -> Option<Asset> {
        let GroupedShares { assets, complete_sets } = self.group_shares();
        assets.first().map(|(asset, _)| *asset).or((complete_sets > 0).then(|| Asset::yes(0)))
    }

    /// The shares of `asset` that the account owns but cannot sell until it collects or cancels orders.
    pub fn get_asset_order_shares(&self, asset: Asset) -> u128 {
        let outcomes = (0..self.shares.len()).filter(|outcome| asset.includes(*outcome));
        outcomes.map(|outcome| self.get_owned_shares(outcome)).min().unwrap_or(0) - self.get_asset_shares(asset)
    }
}

impl Asset {
    /// This asset's price, given the price of each outcome.
    pub fn get_price(self, outcome_prices: &[f64]) -> f64 {
        let price = outcome_prices.get(self.outcome).copied().unwrap_or_default();
        if self.is_no { 1.0 - price } else { price }
    }
}

impl Market {
    /// The outcome's label, or `No on LABEL`. In a binary market, No is named as the other outcome.
    pub fn format_asset(&self, asset: Asset) -> String {
        let Asset { outcome, is_no } = asset.normalize(self.terms.outcomes.len());
        let label = self.get_outcome_label(u8::try_from(outcome).unwrap_or(u8::MAX));
        if is_no { format!("No on {label}") } else { label.to_owned() }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn shares_are_grouped_in_the_fewest_parts() {
        let (yes, no) = (Asset::yes, Asset::no);
        for (shares, assets, complete_sets) in [
            (vec![0, 0, 0], vec![], 0),
            (vec![5, 7], vec![(yes(1), 7), (yes(0), 5)], 0),
            (vec![0, 9, 0, 4], vec![(yes(1), 9), (yes(3), 4)], 0),
            (vec![10, 0, 10, 10], vec![(no(1), 10)], 0),
            (vec![5, 10, 15, 15], vec![(no(0), 10), (no(1), 5)], 0),
            (vec![10, 0, 40, 10], vec![(yes(2), 30), (no(1), 10)], 0),
            (vec![6, 6, 6, 8], vec![(yes(3), 2)], 6),
        ] {
            assert_eq!(GroupedShares::new(&shares), GroupedShares { assets, complete_sets }, "{shares:?}");
        }
    }

    #[test]
    fn the_parts_add_up_to_the_shares_and_each_can_be_sold() {
        let mut rng = StdRng::seed_from_u64(15);
        for _ in 0..1_000 {
            let shares: Vec<u128> = (0..rng.random_range(2..7)).map(|_| rng.random_range(0..4) * 5).collect();
            let holding = Holding { shares: shares.clone(), ..Holding::default() };
            let GroupedShares { assets, complete_sets } = holding.group_shares();
            for (outcome, expected) in shares.iter().enumerate() {
                let parts = assets.iter().filter(|(asset, _)| asset.includes(outcome));
                assert_eq!(complete_sets + parts.map(|(_, size)| size).sum::<u128>(), *expected, "{shares:?}");
            }
            assert!(assets.iter().all(|(asset, size)| holding.get_asset_shares(*asset) >= *size), "{shares:?}");
        }
    }

    #[test]
    fn shares_in_orders_are_owned_but_cannot_be_sold() {
        let holding = Holding { shares: vec![4, 0, 1], order_shares: vec![6, 0, 9], ..Holding::default() };
        assert_eq!(holding.find_largest_asset(), Some(Asset::no(1)));
        assert_eq!([Asset::no(1), Asset::yes(0)].map(|asset| holding.get_asset_order_shares(asset)), [9, 6]);
    }
}
