//! Limit orders: what one fills, rests and costs, or why it cannot be placed.

use alloy_primitives::U256;

use super::router::compute_fee_on_cost;
use super::{LOT, MAX_ORDERS, PRICES, PriceError, Router, get_min_order_shares, list_expiries};
use crate::abi::Market;
use crate::amount;
use crate::market::amm::{MAX_CASH, MAX_RISKLESS_CASH, QuoteError, Trade};
use crate::market::{Asset, Holding, Side};

/// An order to trade at a price or better.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LimitOrder {
    /// What to trade.
    pub asset: Asset,
    /// Whether to buy or sell.
    pub side: Side,
    /// The limit in cents, before the fee of any part that fills at once.
    pub price: u8,
    /// In base units, and in whole lots.
    pub shares: u128,
    /// One of [`list_expiries`], or `None` to last until the close.
    pub expires_at: Option<u32>,
    /// Whether to refuse the order if any part would fill at once.
    pub is_post_only: bool,
}

/// What a limit order is checked against, besides the market and the holding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OrderLimits {
    /// The deployment's minimum liquidity, which sets the minimum order.
    pub min_liquidity: u128,
    /// The collateral's decimals, for error messages.
    pub decimals: u8,
    /// The collateral that the wallet can spend.
    pub wallet_balance: u128,
    /// [`MakerState::balance`](super::MakerState::balance).
    pub market_balance: u128,
}

/// What a valid limit order would do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LimitQuote {
    /// The order.
    pub order: LimitOrder,
    /// The part that fills at once, with its fee.
    pub fill: Option<Trade>,
    /// The part that rests in the book.
    pub resting_shares: u128,
    /// The collateral behind the resting part of a buy.
    pub escrow: u128,
    /// The most that leaves the wallet. For an order that crosses, it allows for prices that move up to the limit.
    pub max_cash: u128,
}

/// Why a limit order cannot be placed. Amounts are in whole units.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OrderError {
    /// The market has no book, because it is of protocol 1.
    #[error("This market has no order book. Limit orders need a market of protocol 2.")]
    NoBook,
    /// The market cannot be traded.
    #[error("The order cannot be placed: {0}.")]
    Quote(#[from] QuoteError),
    /// The price is out of range.
    #[error(transparent)]
    Price(#[from] PriceError),
    /// The size is under this minimum.
    #[error("An order must be for at least {0} shares.")]
    TooSmall(String),
    /// The size is over this maximum.
    #[error("An order can be for at most {0} shares.")]
    TooLarge(String),
    /// The size is not a multiple of this lot.
    #[error("An order's shares must be a multiple of {0}.")]
    PartialLot(String),
    /// The expiry is not one of [`list_expiries`].
    #[error("An order can expire only at one of the next two whole hours, midnights or Mondays, in UTC.")]
    InvalidExpiry,
    /// The account has [`MAX_ORDERS`] in this market.
    #[error("You have {MAX_ORDERS} orders in this market, which is the limit. Cancel one, or collect a filled one.")]
    TooManyOrders,
    /// A post-only order would fill at once.
    #[error("This post-only order would fill at once. Choose a price inside the spread, or allow it to fill.")]
    WouldCross,
    /// A sale is for more than the shares that are not in orders.
    #[error("You can sell {0} shares. Shares in orders must be collected or cancelled first.")]
    NotEnoughShares(String),
    /// A buy costs more than the wallet has.
    #[error("This order needs up to {required} from your wallet, which has {available}.")]
    NotEnoughFunds {
        /// [`LimitQuote::max_cash`].
        required: String,
        /// [`OrderLimits::wallet_balance`].
        available: String,
    },
    /// The market's cash would exceed this cap.
    #[error("This order would take the market's cash above its limit of {0}.")]
    CashCapExceeded(String),
}

impl From<&LimitOrder> for Market::LimitOrder {
    fn from(order: &LimitOrder) -> Self {
        Self {
            outcome: order.asset.outcome.try_into().unwrap_or(u8::MAX),
            isNo: order.asset.is_no,
            isSell: order.side == Side::Sell,
            price: order.price,
            shares: U256::from(order.shares),
            expiresAt: order.expires_at.unwrap_or(0),
            isPostOnly: order.is_post_only,
        }
    }
}

impl Router<'_> {
    /// Checks `order` as the contract would for the owner of `holding`, and quotes it.
    pub fn quote_limit_order(
        &self,
        order: &LimitOrder,
        holding: &Holding,
        limits: &OrderLimits,
    ) -> Result<LimitQuote, OrderError> {
        let format = |units: u128| amount::format_exact(U256::from(units), limits.decimals);
        self.check_limit_order(order, limits, format)?;
        let (fill, leaves_orders) = self.route_limit_order(order.asset, order.side, order.price, order.shares)?;
        let resting_shares = if leaves_orders { 0 } else { order.shares - fill.shares };
        if order.is_post_only && (fill.shares > 0 || leaves_orders) {
            return Err(OrderError::WouldCross);
        }
        if fill.shares + resting_shares == 0 {
            return Err(QuoteError::AmountTooSmall.into());
        }
        if resting_shares > 0 && holding.order_count as usize >= MAX_ORDERS {
            return Err(OrderError::TooManyOrders);
        }

        let (mut escrow, mut max_cash) = (0, 0);
        if order.side == Side::Buy {
            let get_cash = |amount: u128| holding.split_payment(amount.saturating_sub(limits.market_balance)).cash;
            let max_cost = order.shares / LOT * u128::from(order.price);
            let max_fee = if fill.shares > 0 { compute_fee_on_cost(max_cost, self.market.pool.fee_bps) } else { 0 };
            (escrow, max_cash) = (resting_shares / LOT * u128::from(order.price), get_cash(max_cost + max_fee));
            let (cash, cap) = (get_cash(fill.amount + escrow), if escrow == 0 { MAX_CASH } else { MAX_RISKLESS_CASH });
            if cash > 0 && self.market.pool.cash.saturating_add(cash) > cap {
                return Err(OrderError::CashCapExceeded(format(cap)));
            }
            if max_cash > limits.wallet_balance {
                return Err(OrderError::NotEnoughFunds {
                    required: format(max_cash),
                    available: format(limits.wallet_balance),
                });
            }
        } else if order.shares > holding.get_asset_shares(order.asset) {
            return Err(OrderError::NotEnoughShares(format(holding.get_asset_shares(order.asset))));
        }
        Ok(LimitQuote {
            order: order.clone(),
            fill: Some(fill).filter(|fill| fill.shares > 0),
            resting_shares,
            escrow,
            max_cash,
        })
    }

    fn check_limit_order(
        &self,
        order: &LimitOrder,
        limits: &OrderLimits,
        format: impl Fn(u128) -> String,
    ) -> Result<(), OrderError> {
        let min_shares = get_min_order_shares(limits.min_liquidity);
        match order.shares {
            _ if !self.market.has_book() => Err(OrderError::NoBook),
            _ if !self.market.is_trading(self.now) => Err(QuoteError::TradingClosed.into()),
            _ if !PRICES.contains(&order.price) => Err(PriceError.into()),
            shares if shares < min_shares => Err(OrderError::TooSmall(format(min_shares))),
            shares if shares > MAX_CASH => Err(OrderError::TooLarge(format(MAX_CASH))),
            shares if !shares.is_multiple_of(LOT) => Err(OrderError::PartialLot(format(LOT))),
            _ if order.expires_at.is_some_and(|time| !list_expiries(self.now, u32::MAX).contains(&time)) => {
                Err(OrderError::InvalidExpiry)
            }
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::router::tests::{CLOSED, COIN, OPEN, POOL_CLOSED, create_book, create_market};
    use super::*;

    const LIMITS: OrderLimits =
        OrderLimits { min_liquidity: 100 * COIN, decimals: 18, wallet_balance: 500 * COIN, market_balance: 0 };
    const BID: LimitOrder = LimitOrder {
        asset: Asset::yes(1),
        side: Side::Buy,
        price: 40,
        shares: 100 * COIN,
        expires_at: None,
        is_post_only: false,
    };

    fn quote_order(
        order: LimitOrder,
        holding: &Holding,
        limits: OrderLimits,
        now: u64,
    ) -> Result<LimitQuote, OrderError> {
        Router::new(&create_market(vec![1_000 * COIN; 2]), &create_book(), now)
            .quote_limit_order(&order, holding, &limits)
    }

    #[test]
    fn a_resting_buy_is_paid_from_the_balance_then_the_credit_then_the_wallet() {
        let (holding, limits) =
            (Holding { credit: 7 * COIN, ..Holding::default() }, OrderLimits { market_balance: 3 * COIN, ..LIMITS });
        let expected =
            LimitQuote { order: BID, fill: None, resting_shares: 100 * COIN, escrow: 40 * COIN, max_cash: 30 * COIN };
        assert_eq!(quote_order(BID, &holding, limits, OPEN), Ok(expected));
    }

    #[test]
    fn a_crossing_buy_fills_first_and_allows_for_the_fee_on_its_whole_size() {
        let order = LimitOrder { price: 49, shares: 300 * COIN, ..BID };
        let quote = quote_order(order, &Holding::default(), LIMITS, POOL_CLOSED).unwrap();
        assert_eq!(quote.fill.map(|fill| (fill.shares, fill.amount)), Some((100 * COIN, 50 * COIN)));
        assert_eq!((quote.resting_shares, quote.escrow, quote.max_cash), (200 * COIN, 98 * COIN, 150 * COIN));
    }

    #[test]
    fn each_refusal_names_its_cause() {
        let holding = Holding { shares: vec![0, 5 * COIN], ..Holding::default() };
        for (order, expected) in [
            (LimitOrder { price: 100, ..BID }, PriceError.into()),
            (LimitOrder { shares: COIN - LOT, ..BID }, OrderError::TooSmall("1".into())),
            (LimitOrder { shares: MAX_CASH + LOT, ..BID }, OrderError::TooLarge("1000000".into())),
            (LimitOrder { shares: COIN + 1, ..BID }, OrderError::PartialLot("0.0000000000000001".into())),
            (LimitOrder { expires_at: Some(OPEN as u32 + 60), ..BID }, OrderError::InvalidExpiry),
            (LimitOrder { asset: Asset::yes(2), ..BID }, QuoteError::UnknownOutcome(2).into()),
            (LimitOrder { price: 49, is_post_only: true, ..BID }, OrderError::WouldCross),
            (LimitOrder { side: Side::Sell, ..BID }, OrderError::NotEnoughShares("5".into())),
            (LimitOrder { price: 90, shares: MAX_CASH, ..BID }, OrderError::CashCapExceeded("500000".into())),
            (
                LimitOrder { shares: 2_000 * COIN, ..BID },
                OrderError::NotEnoughFunds { required: "800".into(), available: "500".into() },
            ),
        ] {
            assert_eq!(quote_order(order, &holding, LIMITS, OPEN), Err(expected));
        }
        assert_eq!(quote_order(BID, &holding, LIMITS, CLOSED), Err(QuoteError::TradingClosed.into()));
        assert_eq!(
            quote_order(BID, &Holding { order_count: 32, ..holding }, LIMITS, OPEN),
            Err(OrderError::TooManyOrders)
        );
    }
}
