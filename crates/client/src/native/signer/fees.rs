//! The fees that a transaction offers at first, and after each raise.

use serde::{Deserialize, Serialize};

use crate::native::ritual;

pub(super) const GWEI: u128 = 1_000_000_000;
/// Caps the node's suggested tip, since the node's operator may receive it.
const MAX_TIP: u128 = 100 * GWEI;
/// Ritual's documented minimums for a transaction's fee fields.
const RITUAL_MIN_FEES: GasFees = GasFees { max_fee_per_gas: 20 * GWEI, max_priority_fee_per_gas: GWEI };
/// Unless a cap is configured, fees rise to at most this multiple of the first offer.
const DEFAULT_CAP_FACTOR: u128 = 20;

/// The EIP-1559 fee fields of a transaction, in wei.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GasFees {
    /// The most that one unit of gas can cost, including the tip.
    pub max_fee_per_gas: u128,
    /// The tip.
    pub max_priority_fee_per_gas: u128,
}

impl GasFees {
    /// Allows `base_fee` to double before the transaction is mined.
    pub(super) fn new(chain_id: u64, base_fee: u128, suggested_tip: u128) -> Self {
        let minimum = (chain_id == ritual::CHAIN_ID).then_some(RITUAL_MIN_FEES);
        let tip = suggested_tip.clamp(minimum.map_or(0, |fees| fees.max_priority_fee_per_gas), MAX_TIP);
        let max_fee = base_fee.saturating_mul(2).saturating_add(tip);
        Self {
            max_fee_per_gas: max_fee.max(minimum.map_or(0, |fees| fees.max_fee_per_gas)),
            max_priority_fee_per_gas: tip,
        }
    }

    /// The cap on raises of a transaction that first offered these fees. On a rollup whose base fee is a thousandth of
    /// a gwei, a multiple alone would be too low for an ordinary spike.
    pub(super) fn get_default_cap(self) -> u128 {
        self.max_fee_per_gas.saturating_mul(DEFAULT_CAP_FACTOR).max(GWEI)
    }

    pub(super) fn limit_to(self, cap: u128) -> Self {
        Self {
            max_fee_per_gas: self.max_fee_per_gas.min(cap),
            max_priority_fee_per_gas: self.max_priority_fee_per_gas.min(cap),
        }
    }

    /// Returns the fees of a replacement: those of a `current` offer, and at least an eighth above these, since nodes
    /// require a tenth. `None` if `cap` does not allow that.
    pub(super) fn raise_toward(self, current: Self, cap: u128) -> Option<Self> {
        let raise = |fee: u128| fee.saturating_add(fee / 8 + 1);
        let min_fee = raise(self.max_fee_per_gas);
        let raised = Self {
            max_fee_per_gas: min_fee.max(current.max_fee_per_gas),
            max_priority_fee_per_gas: raise(self.max_priority_fee_per_gas).max(current.max_priority_fee_per_gas),
        };
        (min_fee <= cap).then_some(raised.limit_to(cap))
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn get_fee_fields(chain_id: u64, base_fee: u128, suggested_tip: u128) -> (u128, u128) {
        let fees = GasFees::new(chain_id, base_fee, suggested_tip);
        (fees.max_fee_per_gas, fees.max_priority_fee_per_gas)
    }

    #[test]
    fn fees_on_ritual_are_at_least_its_minimums() {
        assert_eq!(get_fee_fields(ritual::CHAIN_ID, 7, 0), (20 * GWEI, GWEI));
        assert_eq!(get_fee_fields(ritual::CHAIN_ID, 30 * GWEI, 2 * GWEI), (62 * GWEI, 2 * GWEI));
    }

    #[test]
    fn fees_on_other_chains_have_no_minimum_and_a_capped_tip() {
        assert_eq!(get_fee_fields(1, 7, 0), (14, 0));
        assert_eq!(get_fee_fields(1, GWEI, u128::MAX), (102 * GWEI, MAX_TIP));
    }

    #[test]
    fn every_raise_is_a_valid_replacement_within_the_cap() {
        let mut random = StdRng::seed_from_u64(1);
        let mut draw_fee = || random.random::<u128>() >> random.random_range(80..128);
        let mut raise_count = 0;
        for _ in 0..10_000 {
            let [old, current] = [(); 2].map(|()| GasFees::new(1, draw_fee(), draw_fee()));
            let cap = draw_fee();
            let Some(new) = old.raise_toward(current, cap) else { continue };
            raise_count += 1;
            assert!(new.max_priority_fee_per_gas <= new.max_fee_per_gas && new.max_fee_per_gas <= cap);
            assert!(new.max_fee_per_gas >= current.max_fee_per_gas.min(cap));
            assert!(new.max_fee_per_gas * 10 > old.max_fee_per_gas * 11);
            assert!(new.max_priority_fee_per_gas * 10 > old.max_priority_fee_per_gas * 11);
        }
        assert!(raise_count > 1_000, "{raise_count}");
    }
}
