//! `construe portfolio`

use alloy_primitives::Address;
use construe_client::contracts::portfolio::{AccountStatement, StatementError};
use construe_client::native::signer::SignerError;
use construe_protocol::address::parse_address;
use construe_protocol::deployment::{Collateral, Deployment};
use construe_protocol::market::Position;
use futures::future::join_all;
use serde_json::{Value, json};

use super::verify::escape_newlines;
use crate::output::{self, FormatArgs, OutputError};
use crate::target::{SignerArgs, TargetArgs, TargetError};

#[derive(clap::Args)]
pub struct Args {
    /// The account [default: that of the signing key]
    #[arg(value_parser = parse_address)]
    address: Option<Address>,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    sender: SignerArgs,
}

#[derive(Debug, thiserror::Error)]
pub enum PortfolioError {
    #[error("no ADDRESS was given, and {0}")]
    NoAccount(#[from] SignerError),
    #[error("the portfolio is incomplete: {}", .0.join("; "))]
    Incomplete(Vec<String>),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Output(#[from] OutputError),
}

type StatementResult = Result<AccountStatement, StatementError>;

impl Args {
    /// Prints every deployment that could be read, and then fails if any could not.
    pub async fn run(self) -> Result<(), PortfolioError> {
        let account = match self.address {
            Some(address) => address,
            None => self.sender.load_key()?.address(),
        };
        let deployments = self.target.select_deployments().await?;
        let results = join_all(deployments.iter().map(|deployment| AccountStatement::fetch(deployment, account))).await;
        let sections = || deployments.iter().zip(&results);
        if self.format.json {
            let positions = sections().flat_map(|(deployment, result)| {
                let positions = result.iter().flat_map(|statement| &statement.positions);
                positions.map(move |position| serialize_position(position, deployment))
            });
            output::print_json(&json!({
                "address": account,
                "positions": positions.collect::<Value>(),
                "deployments": sections().map(serialize_deployment).collect::<Value>(),
            }))?;
        } else {
            output::print_text(sections().map(format_section).collect::<Vec<_>>().join("\n\n"))?;
        }
        let failures: Vec<_> = sections()
            .filter_map(|(deployment, result)| {
                let error = result.as_ref().map_err(Clone::clone).and_then(AccountStatement::require_complete).err()?;
                Some(format!("deployment {:?}: {error}", deployment.id))
            })
            .collect();
        if failures.is_empty() { Ok(()) } else { Err(PortfolioError::Incomplete(failures)) }
    }
}

/// `shares` by outcome label. A claim redeems all shares, although the contract keeps their counts.
fn serialize_shares(position: &Position, collateral: &Collateral, get_shares: impl Fn(usize) -> u128) -> Value {
    let format_shares =
        |outcome| collateral.format_exact(if position.holding.claimed { 0 } else { get_shares(outcome) });
    position.market.terms.outcomes.iter().enumerate().map(|(outcome, label)| (label, format_shares(outcome))).collect()
}

fn serialize_position(position: &Position, Deployment { id, collateral, .. }: &Deployment) -> Value {
    let holding = &position.holding;
    let get_order_shares = |outcome| holding.get_owned_shares(outcome) - holding.get_shares(outcome);
    json!({
        "deployment": id,
        "marketId": position.market.id.to_string(),
        "question": position.market.terms.question,
        "stage": position.stage,
        "shares": serialize_shares(position, collateral, |outcome| holding.get_owned_shares(outcome)),
        "sharesInOrders": serialize_shares(position, collateral, get_order_shares),
        "cashInOrders": collateral.format_exact(if holding.claimed { 0 } else { holding.order_cash }),
        "liquidity": collateral.format_exact(position.holding.liquidity),
        "cost": collateral.format_exact(position.cost),
        "value": collateral.format_exact(position.value),
        "credit": collateral.format_exact(position.get_pending_credit()),
        "profit": collateral.format_exact_profit(position.get_profit()),
        "claimable": collateral.format_exact(position.get_claimable_amount()),
        "claimed": position.holding.claimed,
    })
}

fn serialize_deployment((deployment, result): (&Deployment, &StatementResult)) -> Value {
    let Deployment { id, collateral, .. } = deployment;
    let statement = match result {
        Ok(statement) => statement,
        Err(error) => return json!({ "id": id, "error": error.to_string() }),
    };
    let totals = statement.get_totals();
    json!({
        "id": id,
        "symbol": collateral.symbol,
        "balance": collateral.format_exact(statement.wallet_balance),
        "value": collateral.format_exact(totals.open_value),
        "court": collateral.format_exact(statement.court_balance),
        "claimable": collateral.format_exact(totals.claimable),
        "profit": collateral.format_exact_profit(totals.profit),
    })
}

fn format_section((deployment, result): (&Deployment, &StatementResult)) -> String {
    let Deployment { id, name, protocol, collateral, .. } = deployment;
    let heading = format!("{name} ({id}), protocol {protocol}, in {}", collateral.symbol);
    let statement = match result {
        Ok(statement) => statement,
        Err(error) => return format!("{heading}\ncould not be read: {error}"),
    };
    let totals = statement.get_totals();
    let [balance, value, claimable, court] =
        [statement.wallet_balance, totals.open_value, totals.claimable, statement.court_balance]
            .map(|units| collateral.format_units(units));
    let profit = collateral.format_profit(totals.profit);
    let mut lines = vec![
        heading,
        format!("wallet {balance}; open positions {value}; to claim {claimable} (court {court}); profit {profit}"),
    ];
    if !statement.positions.is_empty() {
        lines.push(format_row(["ID", "STAGE", "COST", "VALUE", "TO CLAIM", "PROFIT", "QUESTION"]));
    }
    lines.extend(statement.positions.iter().map(|position| format_position(position, collateral)));
    lines.join("\n")
}

fn format_position(position: &Position, collateral: &Collateral) -> String {
    let Position { market, holding, .. } = position;
    let mut details =
        if holding.claimed { Vec::new() } else { holding.group_shares().format_parts(market, collateral) };
    details.extend(
        position.has_open_orders().then(|| format!("{} in orders", collateral.format_units(holding.order_cash))),
    );
    let credit = position.get_pending_credit();
    details.extend((credit > 0).then(|| format!("{} credit", collateral.format_units(credit))));
    details.extend((position.holding.liquidity > 0).then(|| "liquidity".to_owned()));
    let details = if details.is_empty() { String::new() } else { format!(" [{}]", details.join("; ")) };
    let stage = if position.holding.claimed { "claimed".to_owned() } else { format!("{:?}", position.stage) };
    format_row([
        &position.market.id.to_string(),
        &stage.to_lowercase(),
        &collateral.format_units(position.cost),
        &collateral.format_units(position.value),
        &collateral.format_units(position.get_claimable_amount()),
        &collateral.format_profit(position.get_profit()),
        &escape_newlines(&format!("{}{details}", position.market.terms.question)),
    ])
}

fn format_row([id, stage, cost, value, claimable, profit, question]: [&str; 7]) -> String {
    format!("{id:>4}  {stage:<11}  {cost:>12}  {value:>12}  {claimable:>12}  {profit:>12}  {question}")
}
