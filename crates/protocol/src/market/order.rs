//! The arithmetic of an order: spending limit, price impact, slippage bounds and the holding after a sale.

use super::Holding;
use crate::amount;
use crate::market::amm::{self, BPS, Funding, Trade};

/// The slippage tolerance of a trade that sets none, as input to [`parse_slippage_bps`].
pub const DEFAULT_SLIPPAGE_PERCENT: &str = "1";
const MAX_SLIPPAGE_BPS: u16 = 2_000;
/// How long a signed trade stays valid.
const TRADE_VALIDITY_SECONDS: u64 = 20 * 60;
/// Enough gas for a first trade among 32 outcomes and a later claim.
const RESERVED_GAS: u128 = 1_000_000;
/// Wallets on Ritual reserve this many wei for each unit of gas, whatever the base fee.
const MIN_RESERVED_GAS_PRICE: u128 = 20_000_000_000;
const LIQUIDITY_SLIPPAGE_BPS: u16 = 100;

/// The direction of a trade.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Pays collateral for shares.
    Buy,
    /// Gives shares for collateral.
    Sell,
}

/// Yes on an outcome, or No on it, which is one share of every other outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Asset {
    /// The outcome's index.
    pub outcome: usize,
    /// Whether it is No on `outcome`.
    pub is_no: bool,
}

impl Asset {
    /// A share of `outcome`.
    pub const fn yes(outcome: usize) -> Self {
        Self { outcome, is_no: false }
    }

    /// A share of every outcome but `outcome`.
    pub const fn no(outcome: usize) -> Self {
        Self { outcome, is_no: true }
    }

    /// The same asset, except that No in a binary market becomes Yes on the other outcome.
    pub const fn normalize(self, outcome_count: usize) -> Self {
        if self.is_no && outcome_count == 2 { Self::yes(self.outcome ^ 1) } else { self }
    }

    /// The normalized asset that makes a complete set with this one.
    pub const fn complement(self, outcome_count: usize) -> Self {
        Self { outcome: self.outcome, is_no: !self.is_no }.normalize(outcome_count)
    }

    /// Whether it holds a share of `outcome`.
    pub const fn includes(self, outcome: usize) -> bool {
        (outcome == self.outcome) != self.is_no
    }
}

/// A quoted market order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Order {
    /// The direction of `trade`.
    pub side: Side,
    /// The outcome's index.
    pub outcome: usize,
    /// Whether it trades No on `outcome`. Always false in a binary market.
    pub is_no: bool,
    /// The quote.
    pub trade: Trade,
}

impl Order {
    /// What it trades.
    pub fn asset(&self) -> Asset {
        Asset { outcome: self.outcome, is_no: self.is_no }
    }

    /// How much worse the average price is, before the fee, than the `best_price` at which the trade starts.
    pub fn get_price_impact_bps(&self, best_price: f64) -> u32 {
        let Trade { amount, fee, shares, .. } = self.trade;
        let before_fee = if self.side == Side::Sell { amount + fee } else { amount - fee };
        let average_price = before_fee as f64 / shares as f64;
        ((average_price / best_price - 1.0).abs() * f64::from(BPS)) as u32
    }

    /// The fewest shares from a buy, or the least collateral from a sale, that `slippage_bps` allows.
    pub fn get_minimum_received(&self, slippage_bps: u16) -> u128 {
        amm::apply_slippage(if self.side == Side::Sell { self.trade.amount } else { self.trade.shares }, slippage_bps)
    }
}

/// The limits that a change of liquidity passes to the contract, 1% below its quote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LiquidityBounds {
    /// The least liquidity to receive. Zero for a removal.
    pub min_liquidity: u128,
    /// The fewest shares to receive of each outcome.
    pub min_shares: Vec<u128>,
}

impl LiquidityBounds {
    /// The share tolerance is 1% of the whole amount, since 1% of a remainder near zero would fail on any price move.
    pub fn for_addition(funding: &Funding) -> Self {
        let tolerance = amm::mul_div_down(funding.amount, LIQUIDITY_SLIPPAGE_BPS.into(), BPS.into());
        Self {
            min_liquidity: amm::apply_slippage(funding.liquidity, LIQUIDITY_SLIPPAGE_BPS),
            min_shares: funding.shares.iter().map(|shares| shares.saturating_sub(tolerance)).collect(),
        }
    }

    /// The contract checks the shares before it merges complete sets into collateral.
    pub fn for_removal(funding: &Funding) -> Self {
        let get_minimum = |shares: &u128| amm::apply_slippage(shares + funding.amount, LIQUIDITY_SLIPPAGE_BPS);
        Self { min_liquidity: 0, min_shares: funding.shares.iter().map(get_minimum).collect() }
    }
}

/// A slippage tolerance is not a percentage in the accepted range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("Enter a percentage from 0 to 20.")]
pub struct SlippageError;

/// Parses a slippage tolerance in percent, with or without a percent sign, into basis points.
pub fn parse_slippage_bps(text: &str) -> Result<u16, SlippageError> {
    let bps = amount::parse(text.trim().trim_end_matches('%'), 2).map(|bps| bps.saturating_to());
    bps.ok().filter(|bps| *bps <= MAX_SLIPPAGE_BPS).ok_or(SlippageError)
}

/// The deadline of a trade signed now. An idle chain's `chain_time` may be old, but its next block's will not be.
pub fn get_trade_deadline(chain_time: u64, device_time: u64) -> u64 {
    chain_time.max(device_time).saturating_add(TRADE_VALIDITY_SECONDS)
}

/// The wei to keep for gas at `base_fee`, where the collateral is the native coin.
pub fn get_gas_reserve(base_fee: u128) -> u128 {
    RESERVED_GAS.saturating_mul(MIN_RESERVED_GAS_PRICE.max(base_fee.saturating_mul(2)))
}

impl Holding {
    /// The largest buy that the credit and the wallet's `balance` pay for, leaving `gas_reserve` in the wallet.
    pub fn get_max_spend(&self, balance: u128, gas_reserve: u128) -> u128 {
        balance.saturating_sub(gas_reserve).saturating_add(self.credit)
    }

    /// The shares of `asset` that can be sold. Those in orders are excluded.
    pub fn get_asset_shares(&self, asset: Asset) -> u128 {
        let included = self.shares.iter().enumerate().filter(|(outcome, _)| asset.includes(*outcome));
        included.map(|(_, shares)| *shares).min().unwrap_or(0)
    }

    /// The complete sets that can be merged.
    pub fn get_complete_sets(&self) -> u128 {
        self.shares.iter().copied().min().unwrap_or(0)
    }

    /// The holding after `sale` of `asset`. `None` if it has fewer shares than are sold.
    pub fn apply_sale(&self, asset: Asset, sale: &Trade) -> Option<Self> {
        self.get_asset_shares(asset).checked_sub(sale.shares)?;
        let get_sold = |outcome: usize| if asset.includes(outcome) { sale.shares } else { 0 };
        let shares = self.shares.iter().enumerate().map(|(outcome, shares)| shares - get_sold(outcome)).collect();
        let proceeds = self.split_proceeds(sale.amount);
        let (deposit, credit) = (self.deposit - proceeds.cash, self.credit.saturating_add(proceeds.credit));
        Some(Self { deposit, credit, shares, ..self.clone() })
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    const COIN: u128 = 10u128.pow(18);
    const RESERVES: [u128; 2] = [1_000 * COIN; 2];

    #[test]
    fn price_impact_excludes_the_fee() {
        // 98 after the fee buys 187.25 shares, at 0.5234 against 0.5.
        let buy = Order {
            side: Side::Buy,
            outcome: 1,
            is_no: false,
            trade: amm::quote_buy(&RESERVES, 200, 1, 100 * COIN).unwrap(),
        };
        assert_eq!(buy.get_price_impact_bps(0.5), 467);
        // 100 shares sell for 48.75 before the fee.
        let sale = Order {
            side: Side::Sell,
            outcome: 1,
            is_no: false,
            trade: amm::quote_sell(&RESERVES, 200, 1, 100 * COIN).unwrap(),
        };
        assert_eq!(sale.get_price_impact_bps(0.5), 249);
    }

    #[test]
    fn the_minimum_is_in_shares_for_a_buy_and_in_collateral_for_a_sale() {
        let trade = Trade { amount: 1_000, fee: 20, shares: 1_999, reserves: Vec::new() };
        assert_eq!(
            Order { side: Side::Buy, outcome: 0, is_no: false, trade: trade.clone() }.get_minimum_received(100),
            1_979
        );
        assert_eq!(Order { side: Side::Sell, outcome: 0, is_no: false, trade }.get_minimum_received(100), 990);
    }

    #[test]
    fn the_gas_reserve_is_taken_from_the_balance_and_never_from_the_credit() {
        assert_eq!([get_gas_reserve(0), get_gas_reserve(50_000_000_000)], [COIN / 50, COIN / 10]);
        let holding = Holding { credit: 7, ..Holding::default() };
        assert_eq!([holding.get_max_spend(100, 30), holding.get_max_spend(10, 30)], [77, 7]);
    }

    #[test]
    fn slippage_is_a_percentage_from_0_to_20() {
        assert_eq!(
            [DEFAULT_SLIPPAGE_PERCENT, "0", " 0,5 % ", "20"].map(parse_slippage_bps),
            [100, 0, 50, 2_000].map(Ok)
        );
        assert_eq!(["20.01", "-1", "", "70000"].map(parse_slippage_bps), [Err(SlippageError); 4]);
    }

    #[test]
    fn liquidity_bounds_are_one_percent_below_the_quote() {
        let funding = Funding { amount: 1_000, liquidity: 500, shares: vec![0, 300], reserves: Vec::new() };
        let expected = LiquidityBounds { min_liquidity: 495, min_shares: vec![0, 290] };
        assert_eq!(LiquidityBounds::for_addition(&funding), expected);
        assert_eq!(LiquidityBounds::for_removal(&funding).min_shares, [990, 1_287]);
    }

    #[test]
    fn a_sale_repays_the_deposit_before_it_adds_credit() {
        let mut rng = StdRng::seed_from_u64(9);
        for _ in 0..300 {
            let (deposit, held) = (rng.random_range(0..100 * COIN), rng.random_range(COIN..300 * COIN));
            let before = Holding { deposit, shares: vec![5, held], ..Holding::default() };
            let sale = amm::quote_sell(&RESERVES, 200, 1, rng.random_range(COIN..=held)).unwrap();
            let after = before.apply_sale(Asset::yes(1), &sale).unwrap();
            assert_eq!(after.shares, [5, held - sale.shares]);
            assert_eq!(deposit - after.deposit + after.credit, sale.amount);
            assert_eq!(after.deposit.min(after.credit), 0);
            assert_eq!(
                [before.apply_sale(Asset::yes(0), &sale), before.apply_sale(Asset::yes(2), &sale)],
                [None, None]
            );
        }
    }
}
