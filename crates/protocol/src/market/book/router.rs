//! Finds the best price across pool and book, as `Router.sol` does.

use super::curve::{self, Purchase};
use super::{Book, LOT, Level, MAX_LEVELS, PRICES, floor_to_lot, invert_levels};
use crate::market::amm::{self, BPS, QuoteError, Trade};
use crate::market::{Asset, Market, Order, Side};

/// A price limit, in cents, that every price is within.
const NO_LIMIT: u8 = 100;
/// The pool's depth is a rounding remainder if it is under its reserve divided by this.
const REMAINDER_DIVISOR: u128 = 1_000_000;

/// Quotes trades of one outcome's Yes or No against a market's pool and that outcome's book.
#[derive(Clone, Copy, Debug)]
pub struct Router<'a> {
    pub(super) market: &'a Market,
    book: &'a Book,
    pub(super) now: u64,
}

/// Where one asset can be bought.
struct Supply<'a> {
    /// Normalized.
    asset: Asset,
    asks: Vec<Level>,
    /// `None` if the pool does not quote.
    reserves: Option<&'a [u128]>,
}

/// The asks within a trade's price limit that it leaves in the book.
struct RemainingAsks {
    has_asks: bool,
    /// The price of the next ask if [`MAX_LEVELS`] ended the walk. The pool is not taken beyond it.
    price_cap: Option<u8>,
}

impl<'a> Router<'a> {
    /// `book` is that of Yes on the outcome of the assets to be quoted, and `now` is the chain's time.
    pub fn new(market: &'a Market, book: &'a Book, now: u64) -> Self {
        Self { market, book, now }
    }

    /// Quotes spending `amount`, fee included, on `asset`. It may spend less once the pool is closed, or after
    /// [`MAX_LEVELS`] prices.
    pub fn quote_buy(&self, asset: Asset, amount: u128) -> Result<Order, QuoteError> {
        let supply = self.get_market_order_supply(asset, Side::Buy, amount)?;
        let fee_bps = self.market.pool.fee_bps;
        let (mut amount, mut fee) = (amount, amm::compute_fee_up(amount, fee_bps));
        let budget = amount.saturating_sub(fee);
        let (book, remaining) = supply.take_levels(budget, true, NO_LIMIT);
        let (rest, mut pool) = (budget - book.cost, Purchase::default());
        if book.cost != 0 && rest < LOT {
            fee += rest;
        } else {
            let cost = remaining.price_cap.map_or(rest, |price| rest.min(supply.get_pool_capacity(price).cost));
            if let Some(reserves) = supply.reserves.filter(|_| cost != 0) {
                pool = Purchase { shares: curve::get_shares_down(reserves, supply.asset, cost)?, cost };
            }
            if pool.cost != rest {
                fee = fee.min(compute_fee_on_cost(book.cost + pool.cost, fee_bps));
                amount = book.cost + pool.cost + fee;
            }
        }
        let shares = amm::require_nonzero(book.shares + pool.shares)?;
        Ok(self.build_order(
            asset,
            Side::Buy,
            Trade { amount, fee, shares, reserves: self.get_reserves_after(&supply, pool) },
        ))
    }

    /// Quotes selling `shares` of `asset`. It may sell fewer, as a buy may spend less.
    pub fn quote_sell(&self, asset: Asset, shares: u128) -> Result<Order, QuoteError> {
        let supply = self.get_market_order_supply(asset, Side::Sell, shares)?;
        let (trade, _) = self.route_shares(&supply, Side::Sell, shares, NO_LIMIT);
        amm::require_nonzero(trade.amount)?;
        Ok(self.build_order(asset, Side::Sell, trade))
    }

    /// Returns the best `max_levels` of each side for `asset`, with the pool's depth merged in, for display.
    pub fn get_depth(&self, asset: Asset, max_levels: usize) -> Book {
        let get_asks =
            |side| self.get_supply(asset, side).map(|supply| supply.merge_depth(max_levels)).unwrap_or_default();
        Book { bids: invert_levels(&get_asks(Side::Sell)), asks: get_asks(Side::Buy) }
    }

    /// Returns the price, between 0 and 1 and before the fee, at which a trade of `asset` would start.
    pub fn get_best_price(&self, asset: Asset, side: Side) -> Option<f64> {
        let Supply { asset, asks, reserves } = self.get_supply(asset, side).ok()?;
        let pool_price = reserves.map(|reserves| amm::compute_prices(reserves)[asset.outcome]);
        let pool_price = pool_price.map(|price| if asset.is_no { 1.0 - price } else { price });
        let price =
            asks.first().map(|level| f64::from(level.price) / 100.0).into_iter().chain(pool_price).reduce(f64::min)?;
        Some(if side == Side::Sell { 1.0 - price } else { price })
    }

    /// Returns the part of a limit order that fills at once, and whether orders within its `price` remain afterwards.
    pub(super) fn route_limit_order(
        &self,
        asset: Asset,
        side: Side,
        price: u8,
        shares: u128,
    ) -> Result<(Trade, bool), QuoteError> {
        let max_price = if side == Side::Sell { 100 - price } else { price };
        Ok(self.route_shares(&self.get_supply(asset, side)?, side, shares, max_price))
    }

    /// A sale of `asset` draws on the supply of its complement.
    fn get_supply(&self, asset: Asset, side: Side) -> Result<Supply<'a>, QuoteError> {
        let Self { market, book, now } = *self;
        if !market.is_trading(now) {
            return Err(QuoteError::TradingClosed);
        }
        amm::get_checked_reserve(&market.reserves, asset.outcome)?;
        let bought = Asset { is_no: asset.is_no != (side == Side::Sell), ..asset };
        let mut asks = if bought.is_no { invert_levels(&book.bids) } else { book.asks.clone() };
        asks.retain(|level| PRICES.contains(&level.price));
        let reserves = market.is_pool_open(now).then_some(&market.reserves[..]);
        Ok(Supply { asset: bought.normalize(market.reserves.len()), asks, reserves })
    }

    fn get_market_order_supply(&self, asset: Asset, side: Side, quantity: u128) -> Result<Supply<'a>, QuoteError> {
        let supply = self.get_supply(asset, side)?;
        amm::require_within_cap(quantity)?;
        if supply.reserves.is_none() && supply.asks.is_empty() { Err(QuoteError::NoLiquidity) } else { Ok(supply) }
    }

    fn route_shares(&self, supply: &Supply, side: Side, shares: u128, max_price: u8) -> (Trade, bool) {
        let (book, remaining) = supply.take_levels(shares, false, max_price);
        let pool = supply.take_pool(shares - book.shares, remaining.price_cap.unwrap_or(max_price));
        let (shares, cost, fee_bps) = (book.shares + pool.shares, book.cost + pool.cost, self.market.pool.fee_bps);
        let (amount, fee) = match side {
            Side::Buy => (cost + compute_fee_on_cost(cost, fee_bps), compute_fee_on_cost(cost, fee_bps)),
            Side::Sell => {
                let fee = amm::compute_fee_up(shares - cost, fee_bps);
                ((shares - cost).saturating_sub(fee), fee)
            }
        };
        (Trade { amount, fee, shares, reserves: self.get_reserves_after(supply, pool) }, remaining.has_asks)
    }

    fn get_reserves_after(&self, supply: &Supply, pool: Purchase) -> Vec<u128> {
        (if pool.shares == 0 { Purchase::default() } else { pool }).apply(&self.market.reserves, supply.asset)
    }

    fn build_order(&self, asset: Asset, side: Side, trade: Trade) -> Order {
        let Asset { outcome, is_no } = asset.normalize(self.market.reserves.len());
        Order { side, outcome, is_no, trade }
    }
}

impl Supply<'_> {
    /// Returns what the book supplies of `quantity`, which is collateral if `is_budget` and otherwise shares, and
    /// the asks up to `max_price` that remain.
    fn take_levels(&self, mut quantity: u128, is_budget: bool, max_price: u8) -> (Purchase, RemainingAsks) {
        let mut taken = Purchase::default();
        for (index, level) in self.asks.iter().take_while(|level| level.price <= max_price).enumerate() {
            let (price, available) = (u128::from(level.price), level.shares / LOT);
            let capacity = self.get_pool_capacity(level.price);
            let (lot_quantity, pool_quantity) =
                if is_budget { (price, capacity.cost) } else { (LOT, floor_to_lot(capacity.shares)) };
            let lots = if index == MAX_LEVELS {
                0
            } else {
                available.min(quantity.saturating_sub(pool_quantity) / lot_quantity)
            };
            taken = Purchase { shares: taken.shares + lots * LOT, cost: taken.cost + lots * price };
            quantity -= lots * lot_quantity;
            if lots < available {
                let price_cap = (index == MAX_LEVELS).then_some(level.price);
                return (taken, RemainingAsks { has_asks: true, price_cap });
            }
        }
        (taken, RemainingAsks { has_asks: false, price_cap: None })
    }

    fn take_pool(&self, shares: u128, max_price: u8) -> Purchase {
        let shares = if max_price == NO_LIMIT {
            shares
        } else {
            shares.min(floor_to_lot(self.get_pool_capacity(max_price).shares))
        };
        let reserves = self.reserves.filter(|_| shares > 0);
        let purchase =
            reserves.map(|reserves| Purchase { shares, cost: curve::get_cost_up(reserves, self.asset, shares) });
        purchase.filter(|purchase| purchase.cost * LOT <= shares * u128::from(max_price)).unwrap_or_default()
    }

    fn get_pool_capacity(&self, price: u8) -> Purchase {
        self.reserves.map(|reserves| curve::get_capacity(reserves, self.asset, price)).unwrap_or_default()
    }

    /// Each price gets the pool's shares between the previous cent and itself. A trade that stops at a whole cent leaves
    /// a rounding remainder there, which counts towards the next price.
    fn merge_depth(&self, max_levels: usize) -> Vec<Level> {
        let max_remainder = self.reserves.map_or(0, |reserves| reserves[self.asset.outcome] / REMAINDER_DIVISOR);
        let mut cheaper_shares = 0;
        let levels = PRICES.into_iter().map(|price| {
            let capacity = Some(self.get_pool_capacity(price).shares).filter(|shares| *shares > max_remainder);
            let capacity = capacity.unwrap_or_default();
            let pool_shares = capacity.saturating_sub(std::mem::replace(&mut cheaper_shares, capacity));
            let book_shares = self.asks.iter().find(|level| level.price == price).map_or(0, |level| level.shares);
            Level { price, shares: pool_shares.saturating_add(book_shares) }
        });
        levels.filter(|level| level.shares > 0).take(max_levels).collect()
    }
}

/// A buy's fee is a fraction of what the trader pays, which includes the fee.
pub(super) fn compute_fee_on_cost(cost: u128, fee_bps: u16) -> u128 {
    (cost * u128::from(fee_bps)).div_ceil(BPS.saturating_sub(fee_bps).max(1).into())
}

#[cfg(test)]
pub(super) mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::market::Pool;
    use crate::terms::{Schedule, Terms};

    pub const COIN: u128 = 10_u128.pow(18);
    /// A Friday, 08:00 UTC.
    pub const OPEN: u64 = 1_800_000_000;
    pub const POOL_CLOSED: u64 = OPEN + 100_000;
    pub const CLOSED: u64 = OPEN + 200_000;

    /// A market with a 2% fee.
    pub fn create_market(reserves: Vec<u128>) -> Market {
        let schedule = Schedule { pool_closes_at: POOL_CLOSED as u32, ..Schedule::with_defaults(OPEN, CLOSED as u32) };
        Market {
            id: 1,
            terms: Terms { schedule: Some(schedule), ..Terms::default() },
            pool: Pool { closes_at: CLOSED as u32, fee_bps: 200, ..Pool::default() },
            reserves,
            history: Vec::new(),
            resolution: Default::default(),
            dispute_status: Default::default(),
            progress: Default::default(),
        }
    }

    pub fn create_book() -> Book {
        Book { bids: vec![Level { price: 45, shares: 50 * COIN }], asks: vec![Level { price: 49, shares: 100 * COIN }] }
    }

    #[test]
    fn an_empty_book_gives_the_quote_of_the_pool() {
        let (market, book) = (create_market(vec![900 * COIN, 300 * COIN, 500 * COIN]), Book::default());
        let router = Router::new(&market, &book, OPEN);
        assert_eq!(
            router.quote_buy(Asset::yes(1), COIN).map(|order| order.trade),
            amm::quote_buy(&market.reserves, 200, 1, COIN)
        );
        assert_eq!(
            router.quote_sell(Asset::yes(1), COIN).map(|order| order.trade),
            amm::quote_sell(&market.reserves, 200, 1, COIN)
        );
    }

    #[test]
    fn a_closed_pool_leaves_only_the_book() {
        let (market, book, empty) = (create_market(vec![1_000 * COIN; 2]), create_book(), Book::default());
        let router = Router::new(&market, &book, POOL_CLOSED);
        let trade = router.quote_buy(Asset::yes(1), 500 * COIN).unwrap().trade;
        assert_eq!((trade.shares, trade.amount, trade.fee), (100 * COIN, 50 * COIN, COIN));
        let order = router.quote_buy(Asset::no(1), 500 * COIN).unwrap();
        assert_eq!((order.asset(), order.trade.shares), (Asset::yes(0), 50 * COIN));
        assert_eq!(router.get_depth(Asset::yes(1), 10), book);
        assert_eq!(
            Router::new(&market, &empty, POOL_CLOSED).quote_buy(Asset::yes(1), COIN),
            Err(QuoteError::NoLiquidity)
        );
        assert_eq!(Router::new(&market, &book, CLOSED).quote_buy(Asset::yes(1), COIN), Err(QuoteError::TradingClosed));
    }

    #[test]
    fn dust_levels_do_not_divert_a_trade_past_the_next_ask() {
        let market = create_market(vec![1_000 * COIN; 2]);
        let book = Book { bids: Vec::new(), asks: (51..76).map(|price| Level { price, shares: 1_000 }).collect() };
        let trade = Router::new(&market, &book, OPEN).quote_buy(Asset::yes(1), 2_000 * COIN).unwrap().trade;
        assert_eq!((trade.shares / COIN, trade.amount / COIN), (925, 576));
    }

    #[test]
    fn the_depth_has_no_level_for_a_rounding_remainder() {
        let (market, book) = (create_market(vec![1_000 * COIN, 1_000 * COIN + 1_000_000]), Book::default());
        assert_eq!(Router::new(&market, &book, OPEN).get_depth(Asset::yes(1), 1).asks[0].price, 51);
    }

    #[test]
    fn the_depth_merges_the_pool_cent_by_cent() {
        let (market, book) = (create_market(vec![1_000 * COIN; 2]), create_book());
        let router = Router::new(&market, &book, OPEN);
        let summarize =
            |levels: &[Level]| levels.iter().map(|level| (level.price, level.shares / COIN)).collect::<Vec<_>>();
        let depth = router.get_depth(Asset::yes(1), 5);
        assert_eq!(summarize(&depth.asks[..3]), [(49, 100), (51, 40), (52, 40)]);
        assert_eq!(summarize(&depth.bids), [(49, 40), (48, 40), (47, 40), (46, 40), (45, 90)]);
        assert_eq!(
            [Side::Buy, Side::Sell].map(|side| router.get_best_price(Asset::yes(1), side)),
            [Some(0.49), Some(0.5)]
        );
    }

    #[test]
    fn no_other_division_between_pool_and_book_buys_more() {
        let mut rng = StdRng::seed_from_u64(15);
        for _ in 0..100 {
            let mut market =
                create_market((0..rng.random_range(2..6)).map(|_| rng.random_range(100 * COIN..900 * COIN)).collect());
            market.pool.fee_bps = 0;
            let level = Level { price: rng.random_range(PRICES), shares: rng.random_range(1..300) * COIN };
            let (asset, amount) = (Asset { outcome: 1, is_no: rng.random() }, rng.random_range(COIN..300 * COIN));
            let (asks, empty) = (Book { bids: Vec::new(), asks: vec![level] }, Book::default());
            let book = if asset.is_no { asks.invert() } else { asks };
            let buy = |book, amount| {
                Router::new(&market, book, OPEN).quote_buy(asset, amount).map_or(0, |order| order.trade.shares)
            };

            let routed = buy(&book, amount);
            for tenths in 0..=10 {
                let lots = (amount * tenths / 10 / u128::from(level.price)).min(level.shares / LOT);
                let shares = lots * LOT + buy(&empty, amount - lots * u128::from(level.price));
                assert!(shares <= routed + routed / 1_000_000_000, "{shares} > {routed} in {market:?}");
            }
        }
    }
}
