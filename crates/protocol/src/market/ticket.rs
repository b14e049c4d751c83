//! The figures of an order form: displayed prices, price impact, depth totals and a limit order's sums.

use super::book::{Book, LOT, Level, LimitQuote, Router};
use super::{Asset, Holding, Market, Order, PaymentSplit, Side};
use crate::amount::round_down_for_display;

/// One level of a displayed book.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DepthRow {
    /// In cents.
    pub price: u8,
    /// The shares at this price.
    pub shares: u128,
    /// The shares at this price and every better one.
    pub total_shares: u128,
    /// `total_shares` as a fraction of the largest total on either side.
    pub depth_fraction: f64,
}

/// The best `level_count` bids and asks of `book`, in that order.
pub fn list_depth_rows(book: &Book, level_count: usize) -> [Vec<DepthRow>; 2] {
    let sides = [&book.bids, &book.asks].map(|levels| &levels[..levels.len().min(level_count)]);
    let [bid_total, ask_total] =
        sides.map(|levels| levels.iter().map(|level| level.shares).fold(0, u128::saturating_add));
    sides.map(|levels| {
        let mut total_shares = 0_u128;
        let to_row = |&Level { price, shares }: &Level| {
            total_shares = total_shares.saturating_add(shares);
            let depth_fraction = total_shares as f64 / bid_total.max(ask_total).max(1) as f64;
            DepthRow { price, shares, total_shares, depth_fraction }
        };
        levels.iter().map(to_row).collect()
    })
}

impl Book {
    /// The best ask less the best bid, in cents. `None` if a side is empty.
    pub fn get_spread(&self) -> Option<u8> {
        self.asks.first()?.price.checked_sub(self.bids.first()?.price)
    }
}

impl Market {
    /// The price to display for `asset`: the pool's, or after its close the midpoint of `book`, if there is one.
    /// `book` is that of `asset.outcome`.
    pub fn get_asset_price(&self, asset: Asset, book: Option<&Book>, now: u64) -> f64 {
        match book.filter(|_| !self.is_pool_open(now)).and_then(Book::get_midpoint) {
            Some(midpoint) if asset.is_no => 1.0 - midpoint,
            Some(midpoint) => midpoint,
            None => asset.get_price(&self.get_prices()),
        }
    }

    /// How much worse the average price of `order` is than the displayed price, or than the best one if that is better.
    /// A lone order far from the last price therefore counts as an impact. `book` is that of `order.outcome`.
    pub fn compute_price_impact_bps(&self, order: &Order, book: &Book, now: u64) -> u32 {
        let displayed = self.get_asset_price(order.asset(), Some(book), now);
        let best = Router::new(self, book, now).get_best_price(order.asset(), order.side).unwrap_or(displayed);
        order.get_price_impact_bps(if order.side == Side::Buy { best.min(displayed) } else { best.max(displayed) })
    }
}

impl Order {
    /// Whether a lot or more of `requested` does not trade. That is collateral for a buy, and shares for a sale.
    pub fn is_partial_fill(&self, requested: u128) -> bool {
        requested.saturating_sub(if self.side == Side::Buy { self.trade.amount } else { self.trade.shares }) >= LOT
    }
}

impl LimitQuote {
    /// The part that fills at once.
    pub fn to_immediate_order(&self) -> Option<Order> {
        let Asset { outcome, is_no } = self.order.asset;
        Some(Order { side: self.order.side, outcome, is_no, trade: self.fill.clone()? })
    }

    /// The shares that fill at once or rest.
    pub fn get_total_shares(&self) -> u128 {
        self.fill.as_ref().map_or(0, |fill| fill.shares) + self.resting_shares
    }

    /// The cost of a buy, or the proceeds of a sale, once the resting part has filled too.
    pub fn get_total_amount(&self) -> u128 {
        self.fill.as_ref().map_or(0, |fill| fill.amount) + self.resting_shares / LOT * u128::from(self.order.price)
    }

    /// What a buy takes from `market_balance`, and how the rest divides between the credit and the wallet.
    pub fn split_payment(&self, holding: &Holding, market_balance: u128) -> (u128, PaymentSplit) {
        let from_balance = self.get_total_amount().min(market_balance);
        (from_balance, holding.split_payment(self.get_total_amount() - from_balance))
    }
}

impl Holding {
    /// Like [`Self::get_max_spend`], with the wallet's part rounded down so that it displays exactly.
    pub fn get_rounded_max_spend(&self, balance: u128, gas_reserve: u128, decimals: u8) -> u128 {
        self.get_max_spend(round_down_for_display(balance.saturating_sub(gas_reserve), decimals), 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::market::book::{CLOSED, LimitOrder, OPEN, OrderLimits, create_market};

    const COIN: u128 = 10_u128.pow(18);
    const POOL_CLOSED: u64 = CLOSED - 1;

    fn create_even_market() -> Market {
        let mut market = create_market(vec![1_000 * COIN; 2]);
        market.pool.tick = 1;
        market
    }

    fn create_book(bids: &[u8], asks: &[u8]) -> Book {
        let to_levels = |prices: &[u8]| prices.iter().map(|&price| Level { price, shares: 100 * COIN }).collect();
        Book { bids: to_levels(bids), asks: to_levels(asks) }
    }

    #[test]
    fn depth_totals_cover_only_the_listed_levels() {
        let book = create_book(&[40], &[45, 50, 60]);
        let [bids, asks] = list_depth_rows(&book, 2).map(|rows| {
            rows.iter().map(|row| (row.price, row.total_shares / COIN, row.depth_fraction)).collect::<Vec<_>>()
        });
        assert_eq!((bids, asks), (vec![(40, 100, 0.5)], vec![(45, 100, 0.5), (50, 200, 1.0)]));
        assert_eq!([book.get_spread(), create_book(&[40], &[]).get_spread()], [Some(5), None]);
    }

    #[test]
    fn the_midpoint_replaces_the_price_of_a_closed_pool() {
        let (market, book) = (create_even_market(), create_book(&[20], &[30]));
        let prices = [(Asset::yes(1), OPEN), (Asset::yes(1), POOL_CLOSED), (Asset::no(1), POOL_CLOSED)]
            .map(|(asset, now)| market.get_asset_price(asset, Some(&book), now));
        assert_eq!(prices, [0.5, 0.25, 0.75]);
    }

    #[test]
    fn a_lone_order_has_an_impact_only_if_it_is_worse_than_the_last_price() {
        let market = create_even_market();
        for (ask, expected_percent) in [(75, 50), (25, 0)] {
            let book = create_book(&[], &[ask]);
            let order = Router::new(&market, &book, POOL_CLOSED).quote_buy(Asset::yes(1), 500 * COIN).unwrap();
            assert_eq!((market.compute_price_impact_bps(&order, &book, POOL_CLOSED) + 1) / 100, expected_percent);
            assert!(order.is_partial_fill(500 * COIN) && !order.is_partial_fill(order.trade.amount + LOT - 1));
        }
    }

    #[test]
    fn a_limit_order_sums_its_fill_and_its_resting_part() {
        let (market, book) = (create_even_market(), create_book(&[], &[49]));
        let holding = Holding { credit: 7 * COIN, ..Holding::default() };
        let limits =
            OrderLimits { min_liquidity: COIN, decimals: 18, wallet_balance: u128::MAX, market_balance: 3 * COIN };
        let (asset, shares) = (Asset::yes(1), 300 * COIN);
        let order = LimitOrder { asset, side: Side::Buy, price: 60, shares, expires_at: None, is_post_only: false };
        let quote = Router::new(&market, &book, POOL_CLOSED).quote_limit_order(&order, &holding, &limits).unwrap();
        assert_eq!((quote.get_total_shares(), quote.get_total_amount()), (shares, 170 * COIN));
        assert_eq!(
            quote.split_payment(&holding, 3 * COIN),
            (3 * COIN, PaymentSplit { cash: 160 * COIN, credit: 7 * COIN })
        );
    }

    #[test]
    fn the_rounded_maximum_spends_whole_cents_from_the_wallet_and_all_credit() {
        let holding = Holding { credit: 1_234, ..Holding::default() };
        assert_eq!(holding.get_rounded_max_spend(375_927_777, 20_000, 6), 375_901_234);
        assert_eq!([round_down_for_display(12_345, 6), round_down_for_display(7, 18)], [12_300, 7]);
    }
}
