//! `construe market list`

use alloy_primitives::B256;
use construe_protocol::deployment::Collateral;
use construe_protocol::market::{Market, MarketList};

use super::summary::{MarketSummary, format_collateral};
use super::{MarketCommandError, create_markets_client};
use crate::output::{self, FormatArgs};
use crate::target::TargetArgs;

#[derive(clap::Args)]
pub struct Args {
    /// List only markets that are still trading
    #[arg(long)]
    open: bool,
    /// List only markets under this framework
    #[arg(long, value_name = "ID")]
    framework: Option<B256>,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub async fn run(self) -> Result<(), MarketCommandError> {
        let deployment = self.target.load_deployment().await?;
        let (market_list, read_error) = create_markets_client(&deployment).list_readable_markets().await?;
        self.print_markets(&market_list, &deployment.collateral)?;
        read_error.map_or(Ok(()), |error| Err(error.into()))
    }

    fn print_markets(&self, market_list: &MarketList, collateral: &Collateral) -> Result<(), MarketCommandError> {
        let now = market_list.snapshot.timestamp;
        let matches_filter = |market: &&Market| {
            let is_open = now < market.terms.resolution_time.into();
            (is_open || !self.open) && self.framework.is_none_or(|id| id == market.terms.framework_id)
        };
        let matching = market_list.markets.iter().filter(matches_filter);
        if self.format.json {
            return Ok(output::print_json(
                &matching.map(|market| MarketSummary::new(market, now, collateral)).collect::<Vec<_>>(),
            )?);
        }
        let mut table = vec![format_row("ID", "STAGE", "VOLUME", "LEADING", "QUESTION")];
        for market in matching {
            let summary = MarketSummary::new(market, now, collateral);
            let find_most_likely =
                || summary.format_probabilities().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, chance)| chance);
            let leading =
                summary.result.or(summary.ruling).map(str::to_owned).or_else(find_most_likely).unwrap_or_default();
            let volume = format_collateral(market.pool.volume, collateral);
            table.push(format_row(
                &market.id.to_string(),
                &summary.format_stage(),
                &volume,
                &leading,
                &market.terms.question,
            ));
        }
        Ok(output::print_text(table.join("\n"))?)
    }
}

fn format_row(id: &str, stage: &str, volume: &str, leading: &str, question: &str) -> String {
    format!("{id:>4}  {stage:<11}  {volume:>18}  {leading:<24}  {question}")
}
