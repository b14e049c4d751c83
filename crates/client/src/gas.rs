//! The gas limit of a transaction, derived from a node's estimate.

/// The most gas that one transaction may use (EIP-7825).
pub const MAX_TRANSACTION_GAS: u64 = 16_777_216;

/// Covers work that the estimate did not do, which a percentage of a small estimate would not: for a trade, a point of
/// the chart, the hourly check of the model, and price levels that appear in the meantime.
const FIXED_MARGIN_GAS: u64 = 300_000;

/// Adds a margin to `estimate` for state that changes before the transaction is mined: 25% or 300,000 gas, whichever
/// is more.
///
/// The margin stops at [`MAX_TRANSACTION_GAS`]. An `estimate` above that cap comes from a chain that does not enforce
/// it, and is returned unchanged.
pub fn get_gas_limit(estimate: u64) -> u64 {
    let margin = (estimate / 4).max(FIXED_MARGIN_GAS);
    estimate.saturating_add(margin).min(MAX_TRANSACTION_GAS).max(estimate)
}

/// Like [`get_gas_limit`], for a transaction that succeeds even if a callback in it runs out of gas.
///
/// `estimate` excludes such a callback, so `callback_gas` is added, up to [`MAX_TRANSACTION_GAS`].
pub fn get_gas_limit_with_callback(estimate: u64, callback_gas: u64) -> u64 {
    estimate.saturating_add(callback_gas).min(MAX_TRANSACTION_GAS).max(get_gas_limit(estimate))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds_the_larger_of_the_fixed_and_the_proportional_margin() {
        assert_eq!(get_gas_limit(21_000), 321_000);
        assert_eq!(get_gas_limit(2_000_000), 2_500_000);
    }

    #[test]
    fn clamps_the_margin_to_the_transaction_gas_cap() {
        assert_eq!(get_gas_limit(14_000_000), MAX_TRANSACTION_GAS);
        assert_eq!(get_gas_limit(MAX_TRANSACTION_GAS), MAX_TRANSACTION_GAS);
    }

    #[test]
    fn adds_callback_gas_up_to_the_transaction_gas_cap() {
        assert_eq!(get_gas_limit_with_callback(500_000, 10_000_000), 10_500_000);
        assert_eq!(get_gas_limit_with_callback(8_000_000, 10_000_000), MAX_TRANSACTION_GAS);
        // 24,000 bytes of code at EIP-8037's 1,530 gas a byte.
        assert_eq!(get_gas_limit_with_callback(36_720_000, 10_000_000), 36_720_000);
    }

    #[test]
    fn never_returns_less_than_the_estimate() {
        assert_eq!(get_gas_limit(MAX_TRANSACTION_GAS + 1), MAX_TRANSACTION_GAS + 1);
        assert_eq!(get_gas_limit(u64::MAX), u64::MAX);
    }
}
