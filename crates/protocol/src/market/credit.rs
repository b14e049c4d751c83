//! Sales of credit. The buyer pays the seller at once, and is paid with a winning result, or nothing on a void.

use alloy_primitives::Address;

use super::amm::{BPS, MAX_CASH};
use super::{Holding, Market};
use crate::abi;

/// Credit for sale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CreditOffer {
    /// The account that is paid.
    pub seller: Address,
    /// The unsold credit.
    pub amount: u128,
    /// The price, in basis points of the credit.
    pub price_bps: u16,
}

impl CreditOffer {
    /// What `amount` of this credit costs, rounded up.
    pub fn get_cost(&self, amount: u128) -> u128 {
        (amount.min(MAX_CASH) * u128::from(self.price_bps)).div_ceil(BPS.into())
    }
}

impl From<abi::Market::CreditOffer> for CreditOffer {
    fn from(offer: abi::Market::CreditOffer) -> Self {
        Self { seller: offer.seller, amount: offer.amount.to(), price_bps: offer.priceBps }
    }
}

/// Why credit cannot be offered or bought.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CreditError {
    /// The market is of protocol 1.
    #[error("Credit can be sold only in a market of protocol 2.")]
    Unsupported,
    /// Trading is closed or halted.
    #[error("Credit can be traded only while trading is open.")]
    TradingClosed,
    /// The price is zero or above 100%.
    #[error("Enter a price from 0.0001 to 1, such as 0.97 or 97%.")]
    InvalidPrice,
    /// An offer is under this minimum, in base units.
    #[error("An offer must be at least a hundredth of the minimum liquidity.")]
    OfferTooSmall(u128),
    /// An offer exceeds this credit, in base units.
    #[error("This is more than your credit in this market.")]
    NotEnoughCredit(u128),
    /// A purchase is zero, or exceeds this offer, in base units.
    #[error("Enter an amount above zero, and no more than is on offer.")]
    InvalidPurchase(u128),
}

/// Parses the price of one unit of credit, as `0.97` or `97%`, into basis points.
pub fn parse_credit_price(text: &str) -> Result<u16, CreditError> {
    let price_bps = match text.trim().strip_suffix(['c', 'C', '¢', '%']) {
        Some(percent) => crate::amount::parse(percent, 2),
        None => crate::amount::parse(text, 4),
    };
    price_bps.ok().map(|bps| bps.saturating_to()).filter(|bps| (1..=BPS).contains(bps)).ok_or(CreditError::InvalidPrice)
}

impl Holding {
    /// The most credit that a new offer can hold. It replaces the old one, which first repays any deposit.
    pub fn get_offerable_credit(&self) -> u128 {
        self.credit.saturating_add(self.offered_credit).saturating_sub(self.deposit)
    }
}

/// Checks an offer of `amount` at `price_bps` by the owner of `holding`, as the contract would at `now`.
pub fn check_offer(
    market: &Market,
    holding: &Holding,
    amount: u128,
    price_bps: u16,
    min_liquidity: u128,
    now: u64,
) -> Result<(), CreditError> {
    check_market(market, now)?;
    let (min, max) = (min_liquidity / 100, holding.get_offerable_credit());
    match amount {
        _ if !(1..=BPS).contains(&price_bps) => Err(CreditError::InvalidPrice),
        amount if amount < min => Err(CreditError::OfferTooSmall(min)),
        amount if amount > max => Err(CreditError::NotEnoughCredit(max)),
        _ => Ok(()),
    }
}

/// Checks a purchase of `amount` from `offer`, as the contract would at `now`.
pub fn check_purchase(market: &Market, offer: &CreditOffer, amount: u128, now: u64) -> Result<(), CreditError> {
    check_market(market, now)?;
    if (1..=offer.amount).contains(&amount) { Ok(()) } else { Err(CreditError::InvalidPurchase(offer.amount)) }
}

fn check_market(market: &Market, now: u64) -> Result<(), CreditError> {
    match (market.has_book(), market.is_trading(now)) {
        (false, _) => Err(CreditError::Unsupported),
        (_, false) => Err(CreditError::TradingClosed),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::market::book::{CLOSED, OPEN, create_market};

    #[test]
    fn a_price_is_a_fraction_or_a_percentage() {
        assert_eq!(["0.975", " 0,975", "97.5 %", "97,5c"].map(parse_credit_price), [Ok(9_750); 4]);
        assert_eq!(["0", "97", "1.01", "0.97501", ""].map(parse_credit_price), [Err(CreditError::InvalidPrice); 5]);
    }

    #[test]
    fn an_offer_needs_the_credit_a_price_and_open_trading() {
        let market = create_market(vec![1_000; 2]);
        let holding = Holding { deposit: 10, offered_credit: 60, ..Holding::default() };
        let check = |amount, price_bps, now| check_offer(&market, &holding, amount, price_bps, 1_000, now);
        assert_eq!([check(10, 1, OPEN), check(50, BPS, OPEN)], [Ok(()); 2]);
        assert_eq!(check(9, 9_000, OPEN), Err(CreditError::OfferTooSmall(10)));
        assert_eq!(check(51, 9_000, OPEN), Err(CreditError::NotEnoughCredit(50)));
        assert_eq!([check(10, 0, OPEN), check(10, BPS + 1, OPEN)], [Err(CreditError::InvalidPrice); 2]);
        assert_eq!(check(10, 9_000, CLOSED), Err(CreditError::TradingClosed));
    }

    #[test]
    fn a_purchase_is_within_the_offer_and_its_cost_rounds_up() {
        let (market, offer) =
            (create_market(vec![1_000; 2]), CreditOffer { seller: Address::ZERO, amount: 101, price_bps: 9_000 });
        assert_eq!((offer.get_cost(101), check_purchase(&market, &offer, 101, OPEN)), (91, Ok(())));
        assert_eq!(
            [0, 102].map(|amount| check_purchase(&market, &offer, amount, OPEN)),
            [Err(CreditError::InvalidPurchase(101)); 2]
        );
    }
}
