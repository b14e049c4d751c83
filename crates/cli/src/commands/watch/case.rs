//! Prepares and files a submission against a verdict whose cited evidence is missing from its source pages.

use std::fmt::{self, Display, Formatter};

use alloy_primitives::{B256, U256};
use construe_client::audit::AuditedMarket;
use construe_client::native::signer::{Signer, SignerError};
use construe_client::rpc::{Block, RpcError};
use construe_protocol::amount;
use construe_protocol::bundle::{Bundle, CaseFile};
use construe_protocol::court::{
    DisputeInterest, Exhibit, MAX_CHALLENGED_ENTRIES, MarketFilingRules, Pleading, Role, get_result_label,
    get_void_result,
};
use construe_protocol::deployment::Deployment;
use construe_protocol::judging::round::RoundKind;
use construe_protocol::terms::UNRESOLVABLE;
use serde::Serialize;

use super::evidence::{EvidenceCheck, EvidenceStatus};
use super::progress::{ProgressError, WatchProgress};
use crate::filing::{FilingContext, FilingContextError};

/// It asks to void the verdict: missing evidence shows that a verdict is unsupported, not which outcome is correct. Its
/// JSON is a file for `construe dispute`.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PreparedCase {
    #[serde(rename = "result")]
    result_label: String,
    statement: String,
    exhibits: [Exhibit; 0],
    #[serde(rename = "challengedEntries")]
    challenged_ids: Vec<String>,
    pub transaction: Option<B256>,
    /// The error, if a watcher with a key failed to file the case.
    pub not_filed: Option<String>,
    #[serde(skip)]
    result: u8,
    #[serde(skip)]
    challenged_indexes: Vec<u8>,
}

impl Display for PreparedCase {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "  A case for {}: {}", self.result_label.to_lowercase(), self.statement)?;
        match (self.transaction, &self.not_filed) {
            (Some(transaction), _) => writeln!(out, "    Filed in {transaction}"),
            (_, Some(cause)) => writeln!(out, "    Not filed: {cause}"),
            _ => writeln!(out, "    File it on the market's dispute page, or watch with --spend-limit"),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum FilingError {
    #[error("filing would cost {cost}, but only {remaining} of the spending limit is left")]
    OverLimit { cost: String, remaining: String },
    #[error("this watcher has already filed, or tried to file, against this verdict")]
    AlreadyFiled,
    #[error("an earlier filing may still be mined")]
    EarlierFilingPending,
    #[error("the open case has already struck these entries")]
    AlreadyStruck,
    #[error("the case has been heard, and the watcher does not appeal; use `construe dispute --appeal`")]
    AppealNeeded,
    #[error("the market's verdict has changed since it was audited")]
    VerdictChanged,
    #[error(transparent)]
    Context(#[from] FilingContextError),
    #[error(transparent)]
    Signer(#[from] SignerError),
    #[error(transparent)]
    Progress(#[from] ProgressError),
}

impl FilingError {
    /// Whether the node, the fees or the disk stopped the filing, so that a later round may succeed.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Signer(SignerError::Rpc(RpcError::Reverted(_)) | SignerError::Failed(_)) => false,
            Self::Context(cause) => matches!(cause, FilingContextError::Court(_) | FilingContextError::Market(_)),
            _ => matches!(self, Self::Signer(_) | Self::Progress(_) | Self::EarlierFilingPending),
        }
    }
}

/// Returns `None` unless the verdict selected an outcome and a cited entry is missing from a page that was fetched.
pub fn prepare_case(bundle: &Bundle, evidence: &[EvidenceCheck]) -> Option<PreparedCase> {
    let state = bundle.state.filter(|state| !state.is_final && state.outcome != UNRESOLVABLE)?;
    let disputes = bundle.disputes.as_ref().filter(|disputes| disputes.get_changed_outcome().is_none())?;
    let (terms, (dossier, judgment)) = (bundle.terms.as_ref()?, bundle.parse_verdict()?);
    let is_early = bundle.replay_rounds().last()?.kind == RoundKind::Early;
    let get_id = |index: &u8| dossier.entries[usize::from(*index)].id.clone();
    let mut indexes = MarketFilingRules::new(terms, &dossier, &judgment, state.outcome, is_early).cited_entries;
    indexes.retain(|index| {
        evidence.iter().any(|check| check.entry == get_id(index) && check.result == EvidenceStatus::NotOnPage)
    });
    let mut details = disputes.cases.iter().filter_map(|file| file.case.details);
    let struck_entries =
        details.find(|details| details.verdict_at == state.verdict_at).map_or(0, |details| details.struck_entries);
    indexes.sort_by_key(|index| is_struck(struck_entries, *index));
    indexes.truncate(MAX_CHALLENGED_ENTRIES);
    let (challenged_ids, result): (Vec<_>, _) = (indexes.iter().map(get_id).collect(), get_void_result(is_early));
    (!indexes.is_empty()).then(|| PreparedCase {
        result_label: get_result_label(terms, result).to_owned(),
        statement: format!("The verdict cites {}, which the source does not contain.", challenged_ids.join(", ")),
        exhibits: [],
        challenged_ids,
        transaction: None,
        not_filed: None,
        result,
        challenged_indexes: indexes,
    })
}

fn is_struck(struck_entries: u32, index: u8) -> bool {
    struck_entries.checked_shr(index.into()).is_some_and(|bits| bits & 1 == 1)
}

pub struct CaseFiler {
    pub signer: Signer,
    pub deployment: Deployment,
    /// The total limit in collateral units, over the lifetime of the progress file.
    pub spend_limit: U256,
}

impl CaseFiler {
    /// Opens the case against the verdict in `audited`, or joins it.
    pub async fn file_case(
        &self,
        audited: &AuditedMarket,
        case: &PreparedCase,
        progress: &mut WatchProgress,
    ) -> Result<B256, FilingError> {
        let bundle = &audited.bundle;
        let (market_id, verdict_at) =
            (bundle.market_id.unwrap_or_default(), bundle.state.map_or(0, |state| state.verdict_at));
        progress.select_verdict(market_id, verdict_at);
        if progress.is_filing_unconfirmed(market_id) {
            match self.is_filing_mined(audited, verdict_at).await? {
                true => progress.confirm_filing(market_id),
                false => progress.cancel_filing(market_id),
            }
        }
        if progress.has_filed(market_id) {
            return Err(FilingError::AlreadyFiled);
        }
        let context = FilingContext::fetch(self.signer.rpc(), &self.deployment, market_id).await?;
        if context.page.market.resolution.verdict_at != verdict_at {
            return Err(FilingError::VerdictChanged);
        } else if context.window.role == Role::Appellant {
            return Err(FilingError::AppealNeeded);
        } else if case.challenged_indexes.iter().all(|index| is_struck(context.struck_entries, *index)) {
            return Err(FilingError::AlreadyStruck);
        }
        let pleading = Pleading {
            statement: case.statement.clone(),
            exhibits: Vec::new(),
            challenged_entries: case.challenged_indexes.clone(),
        };
        let (call, collateral) = (context.build_call(case.result, &pleading), &self.deployment.collateral);
        let cost = if collateral.token.is_none() { call.to_transaction().value } else { call.get_collateral_amount() };
        let remaining = self.spend_limit.saturating_sub(progress.get_total_spent());
        if cost > remaining {
            let format_amount =
                |units| format!("{} {}", amount::format_exact(units, collateral.decimals), collateral.symbol);
            return Err(FilingError::OverLimit { cost: format_amount(cost), remaining: format_amount(remaining) });
        }
        // Recorded before sending, so that a crash cannot cause a second bond.
        progress.record_filing(market_id, cost)?;
        let result = self.signer.execute_call(&call).await;
        if result.as_ref().is_err_and(|error| !matches!(error, SignerError::NotMined(_))) {
            progress.cancel_filing(market_id);
        }
        let receipt = result?;
        progress.confirm_filing(market_id);
        Ok(receipt.transaction_hash)
    }

    /// Fails if the audited state has no submission of this key, but a later transaction could be one.
    async fn is_filing_mined(&self, audited: &AuditedMarket, verdict_at: u32) -> Result<bool, FilingError> {
        let (rpc, account) = (self.signer.rpc(), self.signer.address());
        let mut cases = audited.bundle.disputes.iter().flat_map(|disputes| &disputes.cases);
        let has_submission = |file: &CaseFile| {
            file.case.details.is_some_and(|details| details.verdict_at == verdict_at)
                && !DisputeInterest::list_requested_results(&file.log, account).is_empty()
        };
        if cases.any(has_submission) {
            return Ok(true);
        }
        self.signer.confirm_recorded_transactions().await?;
        let block = audited.report.source.as_ref().ok_or(FilingError::EarlierFilingPending)?.block;
        let get_nonce = async |block| rpc.get_nonce(account, block).await.map_err(SignerError::from);
        match get_nonce(Block::Number(block)).await? == get_nonce(Block::Pending).await? {
            true => Ok(false),
            false => Err(FilingError::EarlierFilingPending),
        }
    }
}
