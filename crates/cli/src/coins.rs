//! Parses and formats amounts of a chain's native coin.

use alloy_primitives::U256;
use construe_protocol::amount::{self, AmountError};

pub const NATIVE_DECIMALS: u8 = 18;

pub fn parse(text: &str) -> Result<U256, AmountError> {
    amount::parse(text, NATIVE_DECIMALS)
}

/// Formats `wei` in whole coins, rounded up so that a cost is never understated.
pub fn format_cost(wei: U256, symbol: &str) -> String {
    format!("{} {symbol}", amount::format_up(wei, NATIVE_DECIMALS))
}
