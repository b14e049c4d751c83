//! `construe market show`

use construe_protocol::judging::prompt::format_iso_time;
use construe_protocol::market::Market;
use construe_protocol::market::spec::{MarketSpec, format_duration};
use construe_protocol::terms::Schedule;

use super::summary::{MarketSummary, format_collateral};
use super::{MarketCommandError, create_markets_client};
use crate::output::{self, FormatArgs};
use crate::target::TargetArgs;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "MARKET_ID")]
    id: u64,
    /// Print the terms as a file for `market create`, to copy the market under another framework
    #[arg(long, conflicts_with = "json")]
    spec: bool,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub async fn run(self) -> Result<(), MarketCommandError> {
        let deployment = self.target.load_deployment().await?;
        let page = create_markets_client(&deployment).get_market(self.id, None).await?;
        let Market { terms, pool, .. } = &page.market;
        let summary = MarketSummary::new(&page.market, page.snapshot.timestamp, &deployment.collateral);
        if self.spec {
            return Ok(output::print_json(&MarketSpec::from(terms.clone()))?);
        }
        if self.format.json {
            return Ok(output::print_json(&summary)?);
        }
        let proposed = summary.ruling.map(|ruling| format!("{ruling}, proposed and not final"));
        let format_schedule = |format: fn(Schedule) -> String| terms.schedule.map(format).unwrap_or_default();
        let rows = [
            ("question", terms.question.clone()),
            ("criteria", terms.criteria.clone()),
            ("topic", terms.topic.clone()),
            ("stage", summary.format_stage()),
            ("result", summary.result.map(str::to_owned).or(proposed).unwrap_or_default()),
            ("prices", summary.format_probabilities().map(|(_, chance)| chance).collect::<Vec<_>>().join("\n")),
            ("volume", format_collateral(pool.volume, &deployment.collateral)),
            ("cash", format_collateral(pool.cash, &deployment.collateral)),
            ("fee", format!("{}%", f64::from(terms.fee_bps) / 100.0)),
            ("closes", format_iso_time(terms.resolution_time)),
            ("pool", format_schedule(|schedule| format!("quotes until {}", format_iso_time(schedule.pool_closes_at)))),
            (
                "research",
                format_schedule(|schedule| format!("{} after the close", format_duration(schedule.research_delay))),
            ),
            (
                "early",
                format_schedule(|schedule| if schedule.early_resolution { "allowed" } else { "not allowed" }.into()),
            ),
            ("disputes", format!("for {} h after the verdict", f64::from(terms.dispute_window / 36) / 100.0)),
            ("framework", terms.framework_id.to_string()),
            ("sources", terms.source_allowlist.join("\n")),
            ("subjects", terms.dossier_subjects.join("\n")),
            ("model", terms.model.clone()),
            ("creator", pool.creator.to_string()),
        ];
        // Continuation lines are indented so that a line of the criteria cannot imitate a row.
        let format_row =
            |(label, value): &(&str, String)| format!("{label:<11}{}", value.replace('\n', "\n           "));
        Ok(output::print_text(
            rows.iter().filter(|(_, value)| !value.is_empty()).map(format_row).collect::<Vec<_>>().join("\n"),
        )?)
    }
}
