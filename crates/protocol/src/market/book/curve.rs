//! Prices any asset in a fixed-product pool, as `Curve.sol` does. A sale is a purchase of the complement.
//!
//! Every asset here is normalized, and the reserves have been validated.

use alloy_primitives::U256;

use crate::market::Asset;
use crate::market::amm::{self, MIN_RESERVE, QuoteError, SCALE, iter_other_reserves, to_u256};

const INVERSE_SCALE_BITS: usize = 112;
const MAX_SCALED_RESERVE_BITS: usize = 160;
const CAPACITY_ROUNDS: usize = 24;

/// Shares of an asset, and their cost before any fee.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Purchase {
    pub shares: u128,
    pub cost: u128,
}

impl Purchase {
    /// Returns `reserves` after this purchase of `asset`.
    pub fn apply(self, reserves: &[u128], asset: Asset) -> Vec<u128> {
        let get_change = |outcome: usize| if asset.includes(outcome) { self.shares } else { 0 };
        reserves.iter().enumerate().map(|(outcome, reserve)| reserve + self.cost - get_change(outcome)).collect()
    }
}

/// Returns the shares of `asset` that `cost` buys.
pub(super) fn get_shares_down(reserves: &[u128], asset: Asset, cost: u128) -> Result<u128, QuoteError> {
    if !asset.is_no {
        return amm::get_shares_down(reserves, asset.outcome, cost);
    }
    let smallest = get_smallest_other_reserve(reserves, asset);
    let step = find_max_step(reserves, asset, smallest - 1, usize::MAX, |purchase, _| purchase.cost <= cost);
    if smallest - step < MIN_RESERVE { Err(QuoteError::ReserveTooLow) } else { Ok(cost + step) }
}

/// Returns the cost of `shares` of `asset`, which must be more than zero.
pub(super) fn get_cost_up(reserves: &[u128], asset: Asset, shares: u128) -> u128 {
    match asset.complement(reserves.len()) {
        Asset { outcome, is_no: false } => shares - amm::find_max_sets(reserves, outcome, shares),
        _ => find_max_step(reserves, asset, shares - 1, usize::MAX, |purchase, _| purchase.shares < shares) + 1,
    }
}

/// Returns the purchase of `asset` that raises its price to `price` cents, rounded down.
pub(super) fn get_capacity(reserves: &[u128], asset: Asset, price: u8) -> Purchase {
    let price = u128::from(price);
    if reserves.len() == 2 {
        let (own, other) = (reserves[asset.outcome], reserves[1 - asset.outcome]);
        if other * 100 >= price * (own + other) {
            return Purchase::default();
        }
        let product = to_u256(own) * to_u256(other);
        let square = product * to_u256(price) / to_u256(100 - price);
        let grown = bisect(10 * (own + other), usize::MAX, |root| to_u256(root) * to_u256(root) <= square);
        return Purchase {
            shares: own + grown - other - product.div_ceil(to_u256(grown)).to::<u128>(),
            cost: grown - other,
        };
    }
    let one = U256::ONE << INVERSE_SCALE_BITS;
    let is_cheaper =
        |_, odds: U256| (if asset.is_no { odds } else { one }) * to_u256(100) <= to_u256(price) * (one + odds);
    if !probe_step(reserves, asset, 0).is_some_and(|(purchase, odds)| is_cheaper(purchase, odds)) {
        return Purchase::default();
    }
    let max_step =
        if asset.is_no { get_smallest_other_reserve(reserves, asset) - 1 } else { 5 * reserves.iter().sum::<u128>() };
    let step = find_max_step(reserves, asset, max_step, CAPACITY_ROUNDS, is_cheaper);
    probe_step(reserves, asset, step).unwrap_or_default().0
}

fn find_max_step(
    reserves: &[u128],
    asset: Asset,
    high: u128,
    rounds: usize,
    is_within: impl Fn(Purchase, U256) -> bool,
) -> u128 {
    bisect(high, rounds, |step| {
        probe_step(reserves, asset, step).is_some_and(|(purchase, odds)| is_within(purchase, odds))
    })
}

/// Returns the largest accepted value up to `high` that `rounds` of bisection find, or zero.
fn bisect(mut high: u128, rounds: usize, is_accepted: impl Fn(u128) -> bool) -> u128 {
    let mut low = 0;
    for _ in 0..rounds {
        if low >= high {
            break;
        }
        let middle = (low + high).div_ceil(2);
        if is_accepted(middle) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    low
}

/// Returns the purchase that moves the other reserves by `step`, and the scaled price of No over that of Yes after it.
fn probe_step(reserves: &[u128], asset: Asset, step: u128) -> Option<(Purchase, U256)> {
    let own = reserves[asset.outcome];
    let (mut required, mut inverse_sum) = (to_u256(own) * to_u256(SCALE), 0);
    for reserve in iter_other_reserves(reserves, asset.outcome) {
        let moved = if asset.is_no { reserve - step } else { reserve + step };
        required = (required * to_u256(reserve)).div_ceil(to_u256(moved));
        if required > U256::ONE << MAX_SCALED_RESERVE_BITS {
            return None;
        }
        inverse_sum += (1_u128 << INVERSE_SCALE_BITS) / moved;
    }
    let required: u128 = required.div_ceil(to_u256(SCALE)).to();
    let purchase = match asset.is_no {
        true => Purchase { shares: required - own + step, cost: required - own },
        false => Purchase { shares: own + step - required, cost: step },
    };
    Some((purchase, to_u256(inverse_sum) * to_u256(required)))
}

fn get_smallest_other_reserve(reserves: &[u128], asset: Asset) -> u128 {
    iter_other_reserves(reserves, asset.outcome).min().unwrap_or(1)
}
