//! What a maker gets back by cancelling orders or collecting their fills.

use super::book::{MakerState, OpenOrder};
use super::{Asset, Holding, Side};

/// The shares and the collateral that leave a maker's orders.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Release {
    /// The shares of each asset that join the holding.
    pub shares: Vec<(Asset, u128)>,
    /// The collateral that is withdrawn, including the balance kept in the market.
    pub cash: u128,
}

impl Release {
    fn add_order(mut self, order: &OpenOrder, is_closed: bool) -> Self {
        let (shares, cash) = match order.side {
            Side::Buy => (order.filled_shares, if is_closed { order.get_escrow() } else { 0 }),
            Side::Sell => (if is_closed { order.open_shares } else { 0 }, order.get_filled_amount()),
        };
        self.cash = self.cash.saturating_add(cash);
        match self.shares.iter_mut().find(|(asset, _)| *asset == order.asset) {
            Some((_, total)) => *total = total.saturating_add(shares),
            None => self.shares.extend((shares > 0).then_some((order.asset, shares))),
        }
        self
    }
}

impl Holding {
    /// The holding after the shares in `release` have left its orders. Collateral is not moved.
    pub fn apply_released_shares(&self, release: &Release) -> Self {
        let mut holding = self.clone();
        for (outcome, (free, in_orders)) in holding.shares.iter_mut().zip(&mut holding.order_shares).enumerate() {
            for (_, shares) in release.shares.iter().filter(|(asset, _)| asset.includes(outcome)) {
                (*free, *in_orders) = (free.saturating_add(*shares), in_orders.saturating_sub(*shares));
            }
        }
        holding
    }
}

impl MakerState {
    /// What cancelling `order_ids` releases: their fills and what remains of them.
    pub fn quote_cancellation(&self, order_ids: &[u32]) -> Release {
        let cancelled = self.orders.iter().filter(|order| order_ids.contains(&order.id));
        cancelled.fold(self.get_balance_release(), |release, order| release.add_order(order, true))
    }

    /// What collecting at `now` releases: every fill, and what remains of expired orders.
    pub fn quote_collection(&self, now: u64) -> Release {
        self.orders
            .iter()
            .fold(self.get_balance_release(), |release, order| release.add_order(order, order.is_expired(now)))
    }

    /// The prices in the book of `asset` at which an order is open at `now`.
    pub fn list_open_prices(&self, asset: Asset, outcome_count: usize, now: u64) -> Vec<u8> {
        let opposite = asset.complement(outcome_count);
        let get_price = |order: &OpenOrder| match order.asset {
            own if own == asset.normalize(outcome_count) => Some(order.price),
            own => (own == opposite).then(|| 100_u8.saturating_sub(order.price)),
        };
        self.orders
            .iter()
            .filter(|order| order.open_shares > 0 && !order.is_expired(now))
            .filter_map(get_price)
            .collect()
    }

    fn get_balance_release(&self) -> Release {
        Release { shares: Vec::new(), cash: self.balance }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_maker_state() -> MakerState {
        let bid = OpenOrder {
            id: 1,
            asset: Asset::yes(1),
            side: Side::Buy,
            price: 40,
            open_shares: 700,
            filled_shares: 300,
            expires_at: None,
        };
        let ask = OpenOrder { id: 2, side: Side::Sell, price: 60, expires_at: Some(3_600), ..bid.clone() };
        let opposite_bid = OpenOrder { id: 3, asset: Asset::yes(0), price: 30, filled_shares: 0, ..bid.clone() };
        MakerState { orders: vec![bid, ask, opposite_bid], balance: 5 }
    }

    #[test]
    fn a_cancellation_releases_the_fills_and_the_remainder() {
        let maker = create_maker_state();
        assert_eq!(maker.quote_cancellation(&[1]), Release { shares: vec![(Asset::yes(1), 300)], cash: 285 });
        assert_eq!(maker.quote_cancellation(&[2]), Release { shares: vec![(Asset::yes(1), 700)], cash: 185 });
        assert_eq!(maker.quote_cancellation(&[3]), Release { shares: Vec::new(), cash: 215 });
    }

    #[test]
    fn a_collection_releases_a_remainder_only_after_its_expiry() {
        let maker = create_maker_state();
        assert_eq!(maker.quote_collection(0), Release { shares: vec![(Asset::yes(1), 300)], cash: 185 });
        assert_eq!(maker.quote_collection(3_601), Release { shares: vec![(Asset::yes(1), 1_000)], cash: 185 });
    }

    #[test]
    fn released_no_shares_move_in_every_other_outcome() {
        let holding = Holding { shares: vec![1, 1, 1], order_shares: vec![9, 4, 5], ..Holding::default() };
        let after =
            holding.apply_released_shares(&Release { shares: vec![(Asset::no(1), 5), (Asset::yes(0), 2)], cash: 0 });
        assert_eq!((after.shares, after.order_shares), (vec![8, 1, 6], vec![2, 4, 0]));
    }

    #[test]
    fn an_order_on_the_opposite_asset_is_listed_at_the_complement_of_its_price() {
        let maker = create_maker_state();
        assert_eq!(maker.list_open_prices(Asset::yes(1), 2, 0), [40, 60, 70]);
        assert_eq!(maker.list_open_prices(Asset::yes(0), 2, 3_601), [60, 30]);
        assert_eq!(maker.list_open_prices(Asset::no(0), 3, 0), [70]);
    }
}
