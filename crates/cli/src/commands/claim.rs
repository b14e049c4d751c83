//! `construe claim`

use std::collections::BTreeSet;

use alloy_primitives::{Address, B256};
use construe_client::audit::guard::{AuditGuardError, require_audit};
use construe_client::contracts::court::{CourtClient, CourtReadError};
use construe_client::contracts::markets::{MarketClient, MarketPage, MarketReadError};
use construe_client::contracts::page_size::PageSize;
use construe_client::contracts::portfolio::{AccountStatement, StatementError};
use construe_client::contracts::transactions::CallBuilder;
use construe_client::native::signer::{Signer, SignerError};
use construe_client::rpc::{Log, Receipt, Rpc};
use construe_protocol::abi::Court::Withdrawn;
use construe_protocol::abi::Market::Claimed;
use construe_protocol::address::parse_address;
use construe_protocol::deployment::{Collateral, Deployment};
use construe_protocol::market::{MAX_CLAIMS_PER_TRANSACTION, Market, Position};
use construe_protocol::version::Protocol;
use serde_json::{Value, json};

use crate::output::{self, FormatArgs, OutputError};
use crate::target::{SignerArgs, TargetArgs, TargetError};

#[derive(clap::Args)]
pub struct Args {
    /// The markets to claim from [default: every market with a payout]
    #[arg(value_name = "MARKET_ID")]
    market_ids: Vec<u64>,
    /// The address that receives the markets' payouts [default: that of the signing key]
    #[arg(long = "to", value_name = "ADDRESS", value_parser = parse_address)]
    recipient: Option<Address>,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    sender: SignerArgs,
}

#[derive(Debug, thiserror::Error)]
pub enum ClaimError {
    #[error("market {0} has no final result yet; nothing was sent")]
    Unsettled(u64),
    #[error("{account} has nothing to claim from markets {market_ids:?}; nothing was sent")]
    NothingToClaim { account: Address, market_ids: Vec<u64> },
    #[error("--to needs protocol 2, but this deployment runs protocol 1; nothing was sent")]
    RecipientUnsupported,
    #[error(transparent)]
    Audit(#[from] AuditGuardError),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Statement(#[from] StatementError),
    #[error(transparent)]
    Market(#[from] MarketReadError),
    #[error(transparent)]
    Court(#[from] CourtReadError),
    #[error(transparent)]
    Signer(#[from] SignerError),
    #[error(transparent)]
    Output(#[from] OutputError),
}

/// What the mined transactions paid, according to their events.
#[derive(Default)]
struct Payments {
    /// Market ids and amounts.
    markets: Vec<(u64, u128)>,
    court: u128,
    transactions: Vec<B256>,
}

impl Args {
    pub async fn run(self) -> Result<(), ClaimError> {
        let deployment = self.target.load_deployment().await?;
        if self.recipient.is_some() && deployment.protocol == Protocol::V1 {
            return Err(ClaimError::RecipientUnsupported);
        }
        let signer = self.sender.connect_signer(&deployment).await?;
        let account = signer.address();
        let mut completeness = Ok(());
        let (positions, court_balance) = if self.market_ids.is_empty() {
            let statement = AccountStatement::fetch(&deployment, account).await?;
            completeness = statement.require_complete();
            (statement.positions, statement.court_balance)
        } else {
            let court = CourtClient::new(signer.rpc().clone(), deployment.contracts.court_lens, deployment.protocol);
            let positions = fetch_settled_positions(signer.rpc(), &deployment, account, &self.market_ids).await?;
            (positions, court.get_summary(Some(account)).await?.owed)
        };
        let claimable = positions.iter().filter(|position| position.claimable.is_some());
        let markets: Vec<_> = claimable.map(|position| &position.market).collect();

        let mut payments = Payments::default();
        if markets.is_empty() && court_balance == 0 {
            if !self.market_ids.is_empty() {
                return Err(ClaimError::NothingToClaim { account, market_ids: self.market_ids });
            }
            payments.print(&deployment.collateral, self.format)?;
            return Ok(completeness?);
        }
        require_audit(&deployment, &markets).await?;
        let result =
            send_claims(&signer, &deployment, &markets, self.recipient, court_balance > 0, &mut payments).await;
        // A failed transaction does not undo the earlier ones, so their payments are still reported.
        if !payments.transactions.is_empty() {
            payments.print(&deployment.collateral, self.format)?;
        }
        result?;
        Ok(completeness?)
    }
}

/// Reads each market by id, since protocol 1's list omits a market whose only payout is an unfinalized bounty.
async fn fetch_settled_positions(
    rpc: &Rpc,
    deployment: &Deployment,
    account: Address,
    market_ids: &[u64],
) -> Result<Vec<Position>, ClaimError> {
    let (markets, mut positions) =
        (MarketClient::new(rpc.clone(), deployment.contracts.lens, deployment.protocol), Vec::new());
    for &market_id in BTreeSet::from_iter(market_ids) {
        let MarketPage { market, holding, snapshot, .. } = markets.get_market(market_id, Some(account)).await?;
        let position = Position::new(market, holding, snapshot.timestamp, snapshot.bounty);
        if !position.is_settled() {
            return Err(ClaimError::Unsettled(market_id));
        }
        positions.push(position);
    }
    Ok(positions)
}

async fn send_claims(
    signer: &Signer,
    deployment: &Deployment,
    markets: &[&Market],
    recipient: Option<Address>,
    has_court_balance: bool,
    payments: &mut Payments,
) -> Result<(), SignerError> {
    let (builder, account) = (CallBuilder::new(deployment), signer.address());
    let (mut unclaimed, batch_size) = (markets, PageSize::default());
    while !unclaimed.is_empty() {
        let build_claim = |count: usize| {
            let market_ids = unclaimed[..count].iter().map(|market| market.id);
            match recipient {
                Some(recipient) => builder.claim_payouts_to(recipient, market_ids),
                None => builder.claim_payouts(account, market_ids),
            }
        };
        let build_transaction = |count| build_claim(count).to_transaction().with_sender(account);
        let max_count = unclaimed.len().min(MAX_CLAIMS_PER_TRANSACTION);
        let count = batch_size.fit_to_gas_limit(signer.rpc(), max_count, build_transaction).await;
        let claim = build_claim(count);
        payments.record_receipt(claim.target(), &signer.execute_call(&claim).await?);
        unclaimed = &unclaimed[count..];
    }
    if has_court_balance {
        let withdrawal = builder.withdraw_from_court(account);
        payments.record_receipt(withdrawal.target(), &signer.execute_call(&withdrawal).await?);
    }
    Ok(())
}

impl Payments {
    fn record_receipt(&mut self, payer: Address, receipt: &Receipt) {
        self.transactions.push(receipt.transaction_hash);
        receipt.logs.iter().filter(|log| log.address == payer).for_each(|log| self.record_event(log));
    }

    fn record_event(&mut self, log: &Log) {
        if let Some(claimed) = log.decode::<Claimed>() {
            self.markets.push((claimed.marketId.saturating_to(), claimed.amount.saturating_to()));
        } else if let Some(withdrawn) = log.decode::<Withdrawn>() {
            self.court = withdrawn.amount.saturating_to();
        }
    }

    fn print(&self, collateral: &Collateral, format: FormatArgs) -> Result<(), OutputError> {
        let total = self.markets.iter().map(|(_, amount)| *amount).fold(self.court, u128::saturating_add);
        if format.json {
            let to_json = |(id, amount): &(u64, u128)| json!({ "marketId": id.to_string(), "amount": collateral.format_exact(*amount) });
            return output::print_json(&json!({
                "markets": self.markets.iter().map(to_json).collect::<Value>(),
                "court": collateral.format_exact(self.court),
                "total": collateral.format_exact(total),
                "transactions": self.transactions,
            }));
        }
        if self.transactions.is_empty() {
            return output::print_text("nothing to claim");
        }
        let amounts = self.markets.iter().map(|(id, amount)| (format!("market {id}"), *amount));
        let amounts = amounts.chain((self.court > 0).then(|| ("court".to_owned(), self.court)));
        let lines = amounts
            .chain([("total".to_owned(), total)])
            .map(|(source, amount)| format!("{source:<12}{}", collateral.format_with_symbol(amount)))
            .chain(self.transactions.iter().map(|hash| format!("transaction {hash}")));
        output::print_text(lines.collect::<Vec<_>>().join("\n"))
    }
}
