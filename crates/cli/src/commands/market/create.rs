//! `construe market create`

use std::path::PathBuf;

use alloy_primitives::U256;
use construe_client::contracts::executors::fetch_listed_models;
use construe_client::contracts::markets::MarketReadError;
use construe_client::contracts::transactions::CallBuilder;
use construe_client::rpc::Receipt;
use construe_client::rpc::Rpc;
use construe_protocol::abi::Market;
use construe_protocol::amount;
use construe_protocol::deployment::Deployment;
use construe_protocol::market::spec::{MarketSpec, ValidatedMarketSpec, split_names};
use serde_json::json;

use super::summary::format_collateral;
use super::{MarketCommandError, create_markets_client};
use crate::input;
use crate::output::{self, FormatArgs};
use crate::target::{SignerArgs, TargetArgs, create_registry_client};

#[derive(clap::Args)]
pub struct Args {
    /// The file that the create form exports
    #[arg(value_name = "MARKET.json")]
    market: PathBuf,
    /// Check the file and print what would be stored and the cost, but sign nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    sender: SignerArgs,
}

impl Args {
    pub async fn run(self) -> Result<(), MarketCommandError> {
        let spec: MarketSpec = input::read_json(&self.market)?;
        let deployment = self.target.load_deployment().await?;
        deployment.protocol.require_current()?;
        let validated = validate_spec(&spec, &deployment).await?;
        let (terms, warnings) = (&validated.terms, list_warnings(&spec));
        terms.source_allowlist.iter().for_each(|source| output::print_note(format_args!("source   {source}")));
        terms.dossier_subjects.iter().for_each(|subject| output::print_note(format_args!("subject  {subject}")));
        warnings.iter().for_each(|warning| output::print_note(format_args!("warning: {warning}")));

        let amounts = [validated.funding.amount, validated.get_bond(), validated.bounty, validated.get_total_cost()];
        let [liquidity, bond, bounty, cost] =
            amounts.map(|units| amount::format_exact(U256::from(units), deployment.collateral.decimals));
        let symbol = &deployment.collateral.symbol;
        let cost_summary = format!("{cost} {symbol}: liquidity {liquidity}, bond {bond}, bounty {bounty}");
        let mut report = json!({
            "liquidity": liquidity,
            "bond": bond,
            "bounty": bounty,
            "cost": cost,
            "terms": terms,
            "oddsBps": validated.odds_bps,
            "warnings": warnings,
        });

        let line = if self.dry_run {
            format!("would cost {cost_summary}")
        } else {
            let receipt = self.send_transaction(&validated, &deployment).await?;
            let created = receipt.find_event::<Market::MarketCreated>(deployment.contracts.market);
            let id: u64 =
                created.ok_or(MarketCommandError::MissingEvent(receipt.transaction_hash))?.marketId.saturating_to();
            output::print_note(format_args!("paid {cost_summary}"));
            (report["id"], report["transaction"]) = (json!(id), json!(receipt.transaction_hash));
            id.to_string()
        };
        Ok(if self.format.json { output::print_json(&report) } else { output::print_text(line) }?)
    }

    async fn send_transaction(
        &self,
        spec: &ValidatedMarketSpec,
        deployment: &Deployment,
    ) -> Result<Receipt, MarketCommandError> {
        let signer = self.sender.connect_signer(deployment).await?;
        let (collateral, cost) = (&deployment.collateral, spec.get_total_cost());
        let balance = create_markets_client(deployment).get_balances(signer.address()).await?.collateral;
        if balance < cost {
            return Err(MarketCommandError::InsufficientBalance {
                cost: format_collateral(cost, collateral),
                balance: format_collateral(balance, collateral),
            });
        }
        Ok(signer.execute_call(&CallBuilder::new(deployment).create_market(spec)).await?)
    }
}

async fn validate_spec(spec: &MarketSpec, deployment: &Deployment) -> Result<ValidatedMarketSpec, MarketCommandError> {
    let models = fetch_listed_models(&Rpc::new(&deployment.rpcs), deployment).await.map_err(MarketReadError::from)?;
    let limits = create_markets_client(deployment).get_snapshot().await?.to_deployment_limits(deployment, &models);
    let registry = create_registry_client(deployment);
    let sizes = registry.get_listing(spec.framework_id).await?.map(|listing| listing.sizes);
    let validated = spec.validate(sizes, &limits).map_err(|errors| report_errors(&errors))?;
    // The registry accepts frameworks with hidden text, or with a schema that the audit cannot apply.
    let problems = registry.fetch_framework(spec.framework_id).await?.find_errors(&deployment.backend.budgets());
    if problems.is_empty() { Ok(validated) } else { Err(report_errors(&problems)) }
}

fn list_warnings(spec: &MarketSpec) -> Vec<String> {
    let source_warnings = spec.parse_sources().warnings.into_iter().map(|warning| warning.to_string());
    let subject_warnings =
        spec.dossier_subjects.iter().filter(|subject| split_names(subject).len() > 1).map(|subject| {
            format!("\"{subject}\" is stored as one subject. If it is several, list each as its own string.")
        });
    source_warnings.chain(subject_warnings).collect()
}

fn report_errors(errors: &[impl std::fmt::Display]) -> MarketCommandError {
    errors.iter().for_each(output::print_note);
    MarketCommandError::InvalidSpec
}
