//! A market as `list` and `show` print it.

use alloy_primitives::{Address, U256};
use construe_protocol::amount;
use construe_protocol::deployment::Collateral;
use construe_protocol::market::{Market, MarketStage};
use construe_protocol::terms::Terms;
use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MarketSummary<'a> {
    pub id: u64,
    #[serde(flatten)]
    pub terms: &'a Terms,
    pub creator: Address,
    pub stage: MarketStage,
    pub prices: Vec<f64>,
    /// In whole units of the collateral, as are `cash` and a spec's `liquidity`.
    pub volume: String,
    pub cash: String,
    /// The latest ruling, which a dispute may still change.
    pub ruling: Option<&'a str>,
    /// The final result, or `None` while it can still change.
    pub result: Option<&'a str>,
}

impl<'a> MarketSummary<'a> {
    pub fn new(market: &'a Market, now: u64, collateral: &Collateral) -> Self {
        let format_units = |units: u128| amount::format_exact(U256::from(units), collateral.decimals);
        Self {
            id: market.id,
            terms: &market.terms,
            creator: market.pool.creator,
            stage: market.get_stage(now),
            prices: market.get_prices(),
            volume: format_units(market.pool.volume),
            cash: format_units(market.pool.cash),
            ruling: market.get_latest_ruling().map(|outcome| market.get_outcome_label(outcome)),
            result: market.get_result(now).map(|outcome| market.get_outcome_label(outcome)),
        }
    }

    pub fn format_stage(&self) -> String {
        format!("{:?}", self.stage).to_lowercase()
    }

    /// Yields each outcome's price with its display text, such as `Yes 64.0%`.
    pub fn format_probabilities(&self) -> impl Iterator<Item = (f64, String)> {
        let labelled = self.prices.iter().zip(&self.terms.outcomes);
        labelled.map(|(&price, label)| (price, format!("{label} {:.1}%", price * 100.0)))
    }
}

pub fn format_collateral(units: u128, collateral: &Collateral) -> String {
    collateral.format_with_symbol(units)
}
