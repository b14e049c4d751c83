//! Formats base units in one deployment's collateral.

use alloy_primitives::U256;

use crate::amount;
use crate::deployment::Collateral;

impl Collateral {
    /// Collateral or shares without a symbol, rounded down: `187.25`.
    pub fn format_units(&self, units: u128) -> String {
        amount::format(U256::from(units), self.decimals)
    }

    /// Collateral with its symbol, rounded down: `187.25 USDC`.
    pub fn format_with_symbol(&self, units: u128) -> String {
        format!("{} {}", self.format_units(units), self.symbol)
    }

    /// Every digit, without grouping or a symbol.
    pub fn format_exact(&self, units: u128) -> String {
        amount::format_exact(U256::from(units), self.decimals)
    }

    /// A profit or a loss with its sign, rounded towards negative infinity: `+87.25`, `−4.10`.
    pub fn format_profit(&self, profit: i128) -> String {
        match profit {
            1.. => format!("+{}", self.format_units(profit.unsigned_abs())),
            0 => self.format_units(0),
            _ => format!("\u{2212}{}", amount::format_up(U256::from(profit.unsigned_abs()), self.decimals)),
        }
    }

    /// Every digit of a profit or a loss. A loss starts with an ASCII minus sign.
    pub fn format_exact_profit(&self, profit: i128) -> String {
        format!("{}{}", if profit < 0 { "-" } else { "" }, self.format_exact(profit.unsigned_abs()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_profit_is_never_overstated() {
        let collateral = Collateral { token: None, symbol: "USDC".to_owned(), decimals: 6 };
        for (profit, rounded, exact) in
            [(87_259_999, "+87.25", "87.259999"), (0, "0.00", "0"), (-4_090_001, "\u{2212}4.10", "-4.090001")]
        {
            assert_eq!([collateral.format_profit(profit), collateral.format_exact_profit(profit)], [rounded, exact]);
        }
        assert_eq!(collateral.format_with_symbol(1_234_569_999), "1,234.56 USDC");
    }
}
