//! The order book: its levels, limit orders, and quotes across pool and book that equal the contract's.

mod curve;
mod expiry;
mod limit;
mod maker;
mod price;
mod router;

pub use self::expiry::{list_expiries, round_expiry_down};
pub use self::limit::{LimitOrder, LimitQuote, OrderError, OrderLimits};
pub use self::maker::{MakerState, OpenOrder};
pub use self::price::{PRICES, PriceError, format_price, parse_price};
pub use self::router::Router;
#[cfg(test)]
pub(super) use self::router::tests::{CLOSED, OPEN, create_market};
use super::MarketError;
use crate::abi::Market;

/// The base units of shares in one lot. A lot at a price of `p` cents costs exactly `p` base units.
pub const LOT: u128 = 100;
/// The most orders that one address can have in one market.
pub const MAX_ORDERS: usize = 32;
/// The most prices that one trade takes from the book.
pub const MAX_LEVELS: usize = 20;

/// The unexpired orders at one price.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level {
    /// In cents.
    pub price: u8,
    /// In base units.
    pub shares: u128,
}

/// The orders for one asset, best price first. `Market.getBook` gives those for Yes on an outcome.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Book {
    /// The offers to buy, highest first.
    pub bids: Vec<Level>,
    /// The offers to sell, lowest first.
    pub asks: Vec<Level>,
}

impl Book {
    /// The same orders, seen from the complement: a bid for Yes at 40 is an ask for No at 60.
    pub fn invert(&self) -> Self {
        Self { bids: invert_levels(&self.asks), asks: invert_levels(&self.bids) }
    }

    /// The mean of the best bid and the best ask, between 0 and 1. `None` if either side is empty.
    pub fn get_midpoint(&self) -> Option<f64> {
        Some((f64::from(self.bids.first()?.price) + f64::from(self.asks.first()?.price)) / 200.0)
    }
}

impl TryFrom<Market::getBookReturn> for Book {
    type Error = MarketError;

    fn try_from(reply: Market::getBookReturn) -> Result<Self, MarketError> {
        let convert = |depth: &Market::Depth| Level { price: depth.price, shares: depth.shares.saturating_to() };
        let book =
            Self { bids: reply.bids.iter().map(convert).collect(), asks: reply.asks.iter().map(convert).collect() };
        let is_valid = book.bids.iter().chain(&book.asks).all(|level| PRICES.contains(&level.price))
            && book.bids.is_sorted_by(|better, worse| better.price > worse.price)
            && book.asks.is_sorted_by(|better, worse| better.price < worse.price);
        if is_valid { Ok(book) } else { Err(MarketError::Inconsistent("order book")) }
    }
}

/// Rounds `shares` down to whole lots.
pub const fn floor_to_lot(shares: u128) -> u128 {
    shares - shares % LOT
}

/// The smallest limit order in a deployment whose markets open with at least `min_liquidity`.
pub const fn get_min_order_shares(min_liquidity: u128) -> u128 {
    (min_liquidity / 100).next_multiple_of(LOT)
}

fn invert_levels(levels: &[Level]) -> Vec<Level> {
    levels.iter().map(|level| Level { price: 100_u8.saturating_sub(level.price), ..*level }).collect()
}

#[cfg(test)]
mod tests {
    use alloy_primitives::U256;

    use super::*;

    fn decode_book(bids: &[u8], asks: &[u8]) -> Result<Book, MarketError> {
        let encode =
            |prices: &[u8]| prices.iter().map(|&price| Market::Depth { price, shares: U256::from(LOT) }).collect();
        Market::getBookReturn { bids: encode(bids), asks: encode(asks) }.try_into()
    }

    #[test]
    fn a_bid_on_yes_is_an_ask_on_no() {
        let book = decode_book(&[40, 38], &[45]).unwrap();
        assert_eq!(book.invert(), decode_book(&[55], &[60, 62]).unwrap());
        assert_eq!([book.get_midpoint(), Book::default().get_midpoint()], [Some(0.425), None]);
    }

    #[test]
    fn a_book_with_an_impossible_price_or_order_is_refused() {
        for (bids, asks) in [(&[0][..], &[][..]), (&[], &[100]), (&[38, 40], &[]), (&[], &[45, 45])] {
            assert_eq!(decode_book(bids, asks), Err(MarketError::Inconsistent("order book")));
        }
    }
}
