//! Sends and reports the operator's transactions, within the budget. Sends nothing while Ritual has locked the sender.

use std::fmt::{self, Display};

use alloy_primitives::U256;
use construe_client::native::ritual::{JOB_TRACKER, hasPendingJobForTxOriginCall};
use construe_client::native::signer::{PendingTransaction, SendLimits, Signer, SignerError};
use construe_client::rpc::{Block, Transaction};
use construe_protocol::deployment::{Backend, Deployment};
use serde_json::json;

use super::OperateCommandError;
use crate::coins;
use crate::output::{self, FormatArgs};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Oracle,
    Market(u64),
    Case(u64),
}

impl Subject {
    /// Returns the span whose fields label the log lines about this subject.
    pub fn create_span(self) -> tracing::Span {
        match self {
            Self::Oracle => tracing::info_span!("oracle"),
            Self::Market(market) => tracing::info_span!("market", market),
            Self::Case(case) => tracing::info_span!("case", case),
        }
    }
}

impl Display for Subject {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Oracle => write!(formatter, "oracle"),
            Self::Case(id) => write!(formatter, "case {id}"),
            Self::Market(id) => write!(formatter, "market {id}"),
        }
    }
}

pub struct BudgetedSender {
    pub signer: Signer,
    /// In the chain's coin. It pays for gas, oracle fees and top-ups alike.
    remaining_budget: U256,
    pub symbol: String,
    format: FormatArgs,
    is_ritual: bool,
    /// The key's nonce in the state that the round has read. A transaction with any other could repeat a step.
    pub next_nonce: Option<u64>,
    /// Nothing else is sent until this is settled, so it can use the whole remaining budget.
    unsettled: Option<UnsettledAction>,
}

struct UnsettledAction {
    subject: Subject,
    action: String,
    value: U256,
    transaction: PendingTransaction,
}

impl BudgetedSender {
    pub fn new(signer: Signer, budget: U256, deployment: &Deployment, format: FormatArgs) -> Self {
        let is_ritual = deployment.backend == Backend::Ritual;
        let symbol = deployment.native_symbol.clone();
        Self { signer, remaining_budget: budget, symbol, format, is_ritual, next_nonce: None, unsettled: None }
    }

    pub fn remaining_budget(&self) -> U256 {
        self.remaining_budget
    }

    /// Waits for the transactions of earlier rounds and earlier runs, whose effects the next round must see.
    pub async fn settle_transactions(&mut self) -> Result<(), OperateCommandError> {
        self.settle_action().await?;
        Ok(self.signer.confirm_recorded_transactions().await?)
    }

    /// Declares that the next transactions are based on the state at `block`.
    pub async fn set_read_block(&mut self, block: Block) -> Result<(), OperateCommandError> {
        self.next_nonce = Some(self.signer.rpc().get_nonce(self.signer.address(), block).await?);
        Ok(())
    }

    pub async fn send_and_report(
        &mut self,
        subject: Subject,
        action: &str,
        transaction: Transaction,
    ) -> Result<(), OperateCommandError> {
        let (rpc, sender, value) = (self.signer.rpc(), self.signer.address(), transaction.value);
        if let Some(unsettled) = &self.unsettled {
            return Err(SignerError::NonceUsed(unsettled.transaction.nonce()).into());
        }
        // Construe's own calls never lock a sender, but another use of the same key may have.
        if self.is_ritual && rpc.call(JOB_TRACKER, &hasPendingJobForTxOriginCall { txOrigin: sender }).await? {
            return Err(OperateCommandError::SenderLocked(sender));
        }
        let limits = SendLimits { nonce: self.next_nonce, max_cost: Some(self.remaining_budget) };
        let transaction = match self.signer.start_transaction(transaction, limits).await {
            Err(SignerError::OverBudget { .. }) => {
                return Err(OperateCommandError::OverBudget { fee: coins::format_cost(value, &self.symbol) });
            }
            result => result?,
        };
        self.unsettled = Some(UnsettledAction { subject, action: action.to_owned(), value, transaction });
        self.settle_action().await
    }

    /// Prints a completed `action`. `proof` is a transaction hash or a CID.
    pub fn report_action(
        &self,
        subject: Subject,
        action: &str,
        proof: impl Display,
    ) -> Result<(), OperateCommandError> {
        if !self.format.json {
            return Ok(output::print_text(format_args!("{subject}: {action} ({proof})"))?);
        }
        Ok(output::print_text(json!({ "subject": subject.to_string(), "done": action, "proof": proof.to_string() }))?)
    }

    /// Waits for the unsettled action, and charges the budget with what it cost.
    async fn settle_action(&mut self) -> Result<(), OperateCommandError> {
        let Some(mut unsettled) = self.unsettled.take() else { return Ok(()) };
        let nonce = unsettled.transaction.nonce();
        let receipt = match self.signer.confirm_transaction(&mut unsettled.transaction).await {
            Err(error @ SignerError::NotMined(_)) => {
                match self.signer.rpc().get_nonce(self.signer.address(), Block::Latest).await {
                    // The node does not show which transaction used the nonce, so it may have been this one.
                    Ok(mined_nonce) if mined_nonce > nonce => self.charge_budget(unsettled.transaction.get_max_cost()),
                    _ => self.unsettled = Some(unsettled),
                }
                return Err(error.into());
            }
            result => result?,
        };
        self.next_nonce = Some(nonce + 1);
        self.charge_budget(receipt.get_fee());
        if !receipt.is_success() {
            return Err(SignerError::Failed(receipt.transaction_hash).into());
        }
        self.charge_budget(unsettled.value);
        self.report_action(unsettled.subject, &unsettled.action, receipt.transaction_hash)
    }

    fn charge_budget(&mut self, cost: U256) {
        self.remaining_budget = self.remaining_budget.saturating_sub(cost);
    }
}
