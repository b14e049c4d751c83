//! Quotes for a fixed-product market maker, equal to the contract's to the last unit.

use alloy_primitives::U256;

/// The number of basis points in 100%.
pub const BPS: u16 = 10_000;
/// The maximum collateral in one market, in base units.
pub const MAX_CASH: u128 = 10u128.pow(24);
/// The most collateral that splits and resting buys may raise a market to. The rest is kept for trades.
pub const MAX_RISKLESS_CASH: u128 = MAX_CASH / 2;
/// The smallest reserve that a buy may leave, in base units.
pub const MIN_RESERVE: u128 = 1_000;
/// The lowest opening probability of an outcome, in basis points.
pub const MIN_ODDS_BPS: u16 = 100;

pub(super) const SCALE: u128 = 10u128.pow(18);

/// Why a trade or a liquidity change cannot be quoted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum QuoteError {
    /// The result rounds to zero.
    #[error("the amount is too small for a nonzero result")]
    AmountTooSmall,
    /// The amount exceeds [`MAX_CASH`], or the pool's total liquidity.
    #[error("the amount exceeds the market's limit")]
    AmountTooLarge,
    /// A reserve would fall below [`MIN_RESERVE`].
    #[error("this trade would empty the pool; try a smaller amount")]
    ReserveTooLow,
    /// The outcome index is out of range.
    #[error("the market has no outcome {0}")]
    UnknownOutcome(usize),
    /// The market has closed, or an early verdict has halted it.
    #[error("trading has closed")]
    TradingClosed,
    /// The pool has closed, and the book has no order to trade with.
    #[error("the pool has closed and the book has no order on that side; place a limit order")]
    NoLiquidity,
    /// A reserve is zero.
    #[error("the pool is empty")]
    EmptyPool,
    /// An opening probability is below [`MIN_ODDS_BPS`].
    #[error("each outcome must open at 1% or more")]
    OddsTooLow,
    /// The opening odds sum to this many basis points instead of [`BPS`].
    #[error("the opening odds add up to {}.{:02}%, not 100%", .0 / 100, .0 % 100)]
    OddsDoNotSumToOne(u32),
}

/// A buy or a sale.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trade {
    /// The collateral that the trader pays or receives, including the fee.
    pub amount: u128,
    /// The trading fee, in collateral.
    pub fee: u128,
    /// The shares bought or sold.
    pub shares: u128,
    /// The pool's reserves after the trade.
    pub reserves: Vec<u128>,
}

/// Liquidity added or removed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Funding {
    /// The collateral that the provider pays or receives.
    pub amount: u128,
    /// The liquidity units minted or burned.
    pub liquidity: u128,
    /// The shares of each outcome that the provider receives.
    pub shares: Vec<u128>,
    /// The pool's reserves after the change.
    pub reserves: Vec<u128>,
}

/// Quotes a new pool funded with `amount` at `odds_bps`.
pub fn quote_opening(amount: u128, odds_bps: &[u16]) -> Result<Funding, QuoteError> {
    let lowest = odds_bps.iter().copied().min().filter(|&odds| odds >= MIN_ODDS_BPS).ok_or(QuoteError::OddsTooLow)?;
    let total: u32 = odds_bps.iter().copied().map(u32::from).sum();
    if total != u32::from(BPS) {
        return Err(QuoteError::OddsDoNotSumToOne(total));
    }
    require_within_cap(amount)?;
    let reserves: Vec<u128> = odds_bps.iter().map(|&odds| amount * u128::from(lowest) / u128::from(odds)).collect();
    Ok(Funding { amount, liquidity: amount, shares: reserves.iter().map(|kept| amount - kept).collect(), reserves })
}

/// Returns odds for `outcome_count` outcomes, as equal as whole basis points allow.
pub fn get_even_odds(outcome_count: u8) -> Vec<u16> {
    let count = u16::from(outcome_count);
    (0..count).map(|index| BPS / count + u16::from(index < BPS % count)).collect()
}

/// Quotes spending `amount`, fee included, on `outcome` in the pool alone.
pub fn quote_buy(reserves: &[u128], fee_bps: u16, outcome: usize, amount: u128) -> Result<Trade, QuoteError> {
    get_checked_reserve(reserves, outcome)?;
    let fee = compute_fee_up(require_within_cap(amount)?, fee_bps);
    let sets = amount.saturating_sub(fee);
    let shares = require_nonzero(get_shares_down(reserves, outcome, sets)?)?;

    let mut after: Vec<u128> = reserves.iter().map(|reserve| reserve + sets).collect();
    after[outcome] -= shares;
    Ok(Trade { amount, fee, shares, reserves: after })
}

/// Quotes selling exactly `shares` of `outcome` to the pool alone.
pub fn quote_sell(reserves: &[u128], fee_bps: u16, outcome: usize, shares: u128) -> Result<Trade, QuoteError> {
    get_checked_reserve(reserves, outcome)?;
    require_within_cap(shares)?;
    let sets = find_max_sets(reserves, outcome, shares);
    let fee = compute_fee_up(sets, fee_bps);

    let mut after = reserves.to_vec();
    after[outcome] += shares;
    after.iter_mut().for_each(|reserve| *reserve -= sets);
    Ok(Trade { amount: require_nonzero(sets.saturating_sub(fee))?, fee, shares, reserves: after })
}

/// Quotes adding `amount` of collateral to the pool.
pub fn quote_add_liquidity(reserves: &[u128], total_liquidity: u128, amount: u128) -> Result<Funding, QuoteError> {
    get_checked_reserve(reserves, 0)?;
    let largest = reserves.iter().copied().fold(1, u128::max);
    let liquidity = require_nonzero(mul_div_down(require_within_cap(amount)?, total_liquidity, largest))?;
    let kept = |reserve: u128| (to_u256(amount) * to_u256(reserve)).div_ceil(to_u256(largest)).to::<u128>();
    Ok(Funding {
        amount,
        liquidity,
        shares: reserves.iter().map(|&reserve| amount - kept(reserve)).collect(),
        reserves: reserves.iter().map(|&reserve| reserve + kept(reserve)).collect(),
    })
}

/// Quotes burning `liquidity` units out of `total_liquidity`.
pub fn quote_remove_liquidity(
    reserves: &[u128],
    total_liquidity: u128,
    liquidity: u128,
) -> Result<Funding, QuoteError> {
    if require_nonzero(liquidity)? > total_liquidity {
        return Err(QuoteError::AmountTooLarge);
    }
    let taken: Vec<u128> = reserves.iter().map(|&reserve| mul_div_down(reserve, liquidity, total_liquidity)).collect();
    let sets = taken.iter().copied().min().ok_or(QuoteError::EmptyPool)?;
    Ok(Funding {
        amount: sets,
        liquidity,
        shares: taken.iter().map(|taken| taken - sets).collect(),
        reserves: reserves.iter().zip(&taken).map(|(reserve, taken)| reserve - taken).collect(),
    })
}

/// Returns each outcome's price between 0 and 1, for display.
pub fn compute_prices(reserves: &[u128]) -> Vec<f64> {
    let weights = reserves.iter().map(|&reserve| 1.0 / reserve.max(1) as f64);
    let total: f64 = weights.clone().sum();
    weights.map(|weight| weight / total).collect()
}

/// Returns the minimum acceptable output for a quoted `amount` and a tolerance of `slippage_bps`.
pub fn apply_slippage(amount: u128, slippage_bps: u16) -> u128 {
    mul_div_down(amount, BPS.saturating_sub(slippage_bps).into(), BPS.into())
}

/// Returns `amount * numerator / denominator` rounded down, or zero if `denominator` is zero.
pub fn mul_div_down(amount: u128, numerator: u128, denominator: u128) -> u128 {
    (to_u256(amount) * to_u256(numerator)).checked_div(to_u256(denominator)).unwrap_or_default().saturating_to()
}

/// Returns the shares of `outcome` that the pool gives for `sets` complete sets.
pub(super) fn get_shares_down(reserves: &[u128], outcome: usize, sets: u128) -> Result<u128, QuoteError> {
    let kept = iter_other_reserves(reserves, outcome)
        .fold(to_u256(reserves[outcome]) * to_u256(SCALE), |kept, other| {
            (kept * to_u256(other)).div_ceil(to_u256(other + sets))
        });
    let kept: u128 = kept.div_ceil(to_u256(SCALE)).to();
    if kept < MIN_RESERVE || iter_other_reserves(reserves, outcome).any(|other| other + sets < MIN_RESERVE) {
        return Err(QuoteError::ReserveTooLow);
    }
    Ok(reserves[outcome] + sets - kept)
}

/// Returns the most complete sets that the pool can release for `shares` without its product decreasing.
pub(super) fn find_max_sets(reserves: &[u128], outcome: usize, shares: u128) -> u128 {
    let sold = reserves[outcome];
    // For two outcomes the test is exact, so bisection finds the same root as the contract's formula.
    let scale = if reserves.len() == 2 { U256::ONE } else { to_u256(SCALE) };
    let keeps_product = |sets: u128| {
        let available = to_u256(sold + shares - sets) * scale;
        iter_other_reserves(reserves, outcome)
            .try_fold(to_u256(sold) * scale, |required, other| {
                Some((required * to_u256(other)).div_ceil(to_u256(other - sets)))
                    .filter(|&required| required <= available)
            })
            .is_some()
    };

    let (mut low, mut high) =
        (0, iter_other_reserves(reserves, outcome).fold(shares, |high, other| high.min(other - 1)));
    while low < high {
        let middle = (low + high).div_ceil(2);
        if keeps_product(middle) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    low
}

/// Returns the reserve of `outcome` after validating all `reserves`, which come from an untrusted node.
pub(super) fn get_checked_reserve(reserves: &[u128], outcome: usize) -> Result<u128, QuoteError> {
    if reserves.contains(&0) {
        return Err(QuoteError::EmptyPool);
    }
    reserves.iter().try_for_each(|&reserve| require_within_cap(reserve).map(drop))?;
    reserves.get(outcome).copied().ok_or(QuoteError::UnknownOutcome(outcome))
}

pub(super) fn iter_other_reserves(reserves: &[u128], outcome: usize) -> impl Iterator<Item = u128> {
    reserves.iter().enumerate().filter(move |(index, _)| *index != outcome).map(|(_, &reserve)| reserve)
}

pub(super) fn compute_fee_up(amount: u128, fee_bps: u16) -> u128 {
    (amount * u128::from(fee_bps)).div_ceil(BPS.into())
}

pub(super) fn require_within_cap(amount: u128) -> Result<u128, QuoteError> {
    if amount > MAX_CASH { Err(QuoteError::AmountTooLarge) } else { Ok(amount) }
}

pub(super) fn require_nonzero(amount: u128) -> Result<u128, QuoteError> {
    if amount == 0 { Err(QuoteError::AmountTooSmall) } else { Ok(amount) }
}

pub(super) fn to_u256(value: u128) -> U256 {
    U256::from(value)
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    const COIN: u128 = 10u128.pow(18);

    #[test]
    fn first_buy_matches_the_gnosis_market_maker() {
        for (outcomes, shares) in [(2, 187253187613843351548), (4, 342572170973091787641), (8, 578263019245621433616)] {
            assert_eq!(quote_buy(&vec![1000 * COIN; outcomes], 200, 0, 100 * COIN).unwrap().shares, shares);
        }
    }

    #[test]
    fn buy_then_sell_never_profits_and_loses_only_rounding() {
        let mut rng = StdRng::seed_from_u64(784);
        for _ in 0..300 {
            let reserves: Vec<u128> = (0..rng.random_range(2..=32)).map(|_| rng.random_range(COIN..9 * COIN)).collect();
            let outcome = rng.random_range(0..reserves.len());
            let bought = quote_buy(&reserves, 0, outcome, rng.random_range(1_000..COIN / 10)).unwrap();
            let sold = quote_sell(&bought.reserves, 0, outcome, bought.shares).unwrap();
            assert!((bought.amount - 2..=bought.amount).contains(&sold.amount), "{bought:?} {sold:?}");
        }
    }

    #[test]
    fn a_pool_opens_at_its_odds() {
        let opened = quote_opening(1000 * COIN, &[2_000, 8_000]).unwrap();
        assert_eq!(opened.shares, [0, 750 * COIN]);
        assert!((compute_prices(&opened.reserves)[1] - 0.8).abs() < 1e-12);
        assert!((2..=32).all(|outcomes| quote_opening(COIN, &get_even_odds(outcomes)).is_ok()));
    }

    #[test]
    fn invalid_quotes_return_their_specific_error() {
        assert_eq!(quote_buy(&[COIN, COIN], 200, 0, 1), Err(QuoteError::AmountTooSmall));
        assert_eq!(quote_buy(&[COIN, COIN], 200, 0, u128::MAX), Err(QuoteError::AmountTooLarge));
        assert_eq!(quote_buy(&[2_000, 2_000], 0, 0, 2_010), Err(QuoteError::ReserveTooLow));
        assert_eq!(quote_sell(&[COIN, COIN], 200, 2, COIN), Err(QuoteError::UnknownOutcome(2)));
        assert_eq!(quote_sell(&[0, 0], 200, 0, COIN), Err(QuoteError::EmptyPool));
        assert_eq!(quote_opening(COIN, &[99, 9_901]), Err(QuoteError::OddsTooLow));
        assert_eq!(quote_opening(COIN, &[5_000, 4_000]), Err(QuoteError::OddsDoNotSumToOne(9_000)));
    }
}
