//! Limit prices as people type and read them.

use std::ops::RangeInclusive;

use crate::amount;

/// The allowed limit prices, in cents.
pub const PRICES: RangeInclusive<u8> = 1..=99;

/// A text is not a price in [`PRICES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("Enter a price from 0.01 to 0.99 in steps of 0.01, such as 0.62 or 62¢.")]
pub struct PriceError;

/// Parses `0.62`, `0,62`, `.620`, `62c`, `62¢` or `62%` into cents. A bare `62` is refused, because `1` could mean
/// either one cent or one whole unit.
pub fn parse_price(text: &str) -> Result<u8, PriceError> {
    let cents = match text.trim().strip_suffix(['c', 'C', '¢', '%']) {
        Some(cents) => amount::parse(cents, 0),
        None => amount::parse(text, 2),
    };
    cents.ok().map(|cents| cents.saturating_to()).filter(|cents| PRICES.contains(cents)).ok_or(PriceError)
}

/// Formats `price`, in cents, as a decimal such as `0.62`.
pub fn format_price(price: u8) -> String {
    format!("{}.{:02}", price / 100, price % 100)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_price_is_a_decimal_or_cents_with_their_unit() {
        for text in ["0.62", " 0,62 ", ".62", "0.620", "62c", "62 ¢", "62%"] {
            assert_eq!(parse_price(text), Ok(62), "{text}");
        }
        for text in ["", "0", "1", "62", "0.625", "-0.5", "100%", "0.62c", "300c"] {
            assert_eq!(parse_price(text), Err(PriceError), "{text}");
        }
        assert!(PRICES.into_iter().all(|price| parse_price(&format_price(price)) == Ok(price)));
    }
}
