//! A case's on-chain state, and the actions available to each account.

use alloy_primitives::{Address, B256, U256};
use serde::{Deserialize, Serialize};

use super::{CaseStage, CloseReason, PayoutInputs, Role, Ruling};
use crate::market::{StoragePacker, compute_mapping_slot};

/// A case, as `Hearings` stores it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Case {
    /// The case's id.
    pub id: u64,
    /// The head of the case log's hash chain.
    #[serde(rename = "minutesHead")]
    pub log_head_hash: B256,
    /// The number of entries in the case log.
    #[serde(rename = "minuteCount")]
    pub log_entry_count: u32,
    /// The account that filed the case.
    pub claimant: Address,
    /// The opposing party. Zero in a market case, unless it was answered under protocol 1.
    pub respondent: Address,
    /// The party that appealed, or zero.
    pub appellant: Address,
    /// Whether anyone has answered or joined the case.
    pub answered: bool,
    /// The collateral that each side deposits.
    #[serde(with = "crate::decimal")]
    pub stake: u128,
    /// The disputed market, or zero for a two-party case.
    pub market_id: u64,
    /// In a market case, the outcome that the claimant asserts.
    pub claimed_outcome: u8,
    /// The text of a two-party case's claim.
    pub claim: String,
    /// Seconds to answer, and again to appeal.
    pub window: u32,
    /// The current stage.
    pub stage: CaseStage,
    /// The last second of the stage, or when the case closed.
    pub deadline: u32,
    /// Why the case closed.
    #[serde(rename = "ending")]
    pub close_reason: CloseReason,
    /// The ruling of the panel of three.
    pub first_ruling: Ruling,
    /// The last valid ruling.
    pub ruling: Ruling,
    /// Bit N is set if the page of exhibit N has changed since its snapshot.
    pub changed_exhibits: u8,
    /// The fields that protocol 1 does not have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub details: Option<CaseDetails>,
    /// The fee to retry the failed jobs, if there are any. It is not in storage, so a bundle omits it.
    #[serde(skip)]
    pub retry_fee: Option<u128>,
    /// Whether `Hearings.advance` has work to do before the deadline: a result to process or a job to open.
    #[serde(skip)]
    pub has_unread_result: bool,
}

/// The verdict that a case is against, and what the case has established.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CaseDetails {
    /// The disputed verdict's outcome.
    pub verdict_outcome: u8,
    /// When that verdict was given, in Unix seconds.
    pub verdict_at: u32,
    /// Whether it came from an early round.
    pub is_early: bool,
    /// The number of the market's outcomes.
    pub outcome_count: u8,
    /// The number of trusted executors at the filing. Zero on Ritual.
    pub executor_count: u8,
    /// The result that the panel of three named.
    pub first_result: u8,
    /// The result that stands now.
    pub result: u8,
    /// The number of submissions, including the court's research.
    pub submission_count: u32,
    /// Whether a submission claims that the market is invalid.
    pub has_invalid_claim: bool,
    /// Bit N is set if dossier entry N was challenged and is not on its page.
    pub struck_entries: u32,
    /// Bit N is set if dossier entry N was challenged and its page could not be read.
    pub unreadable_entries: u32,
}

/// A transaction that advances a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CaseAction {
    /// `Court.answer`, with the stake and the pleading's fee.
    Answer,
    /// `Court.join`, with one bond and the pleading's fee.
    Join,
    /// `Court.appeal`, or `Court.join` in a market case, with the appeal bond and the pleading's fee.
    Appeal,
    /// `Hearings.withdrawCase`.
    Withdraw,
    /// `Hearings.retry`, with the retry fee.
    Retry,
    /// `Hearings.advance`: a deadline has passed, or a result is unread.
    Advance,
}

impl Case {
    /// Whether the case disputes a market's verdict.
    pub fn is_market_case(&self) -> bool {
        self.market_id != 0
    }

    /// Returns the result with which the closed case replaced the verdict, if it did.
    pub fn get_changed_result(&self) -> Option<u8> {
        let changed = match self.details {
            Some(details) => Some(details.result).filter(|result| *result != details.verdict_outcome),
            None => (self.ruling == Ruling::Claimant).then_some(self.claimed_outcome),
        };
        changed.filter(|_| self.is_market_case() && self.stage == CaseStage::Closed)
    }

    /// Extracts the fields that determine the payout.
    pub fn to_payout_inputs(&self) -> PayoutInputs {
        let appellant_role = if self.appellant == self.claimant { Role::Claimant } else { Role::Respondent };
        PayoutInputs {
            is_market_case: self.is_market_case(),
            stake: self.stake,
            answered: self.answered,
            appellant: (!self.appellant.is_zero()).then_some(appellant_role),
            first_ruling: self.first_ruling,
            ruling: self.ruling,
            close_reason: self.close_reason,
        }
    }

    /// Returns the first second at which anyone can advance the case past its stage, or `None` if it is closed.
    pub fn get_next_deadline(&self) -> Option<u64> {
        (self.stage != CaseStage::Closed).then(|| u64::from(self.deadline) + 1)
    }

    /// Returns the actions available to `account` at `now`. For `None`, returns those available to a third party.
    pub fn list_actions(&self, account: Option<Address>, now: u64) -> Vec<CaseAction> {
        if self.stage == CaseStage::Closed {
            return Vec::new();
        }
        if now > self.deadline.into() {
            return vec![CaseAction::Advance];
        }
        let is_claimant = account == Some(self.claimant);
        let is_respondent = !self.is_market_case() && account == Some(self.respondent);
        let has_lost =
            (is_claimant && self.ruling != Ruling::Claimant) || (is_respondent && self.ruling != Ruling::Respondent);
        let is_unanswered = self.stage == CaseStage::AwaitingAnswer;
        let is_open_to_all = self.is_market_case() && self.details.is_some();
        let is_appeal_window = self.stage == CaseStage::AwaitingAppeal;
        let may_answer = is_respondent || (self.is_market_case() && !is_claimant && !is_open_to_all);
        let actions = [
            (CaseAction::Answer, is_unanswered && may_answer),
            (CaseAction::Join, is_open_to_all && (is_unanswered || (is_appeal_window && !self.appellant.is_zero()))),
            (CaseAction::Appeal, is_appeal_window && self.appellant.is_zero() && (has_lost || is_open_to_all)),
            (CaseAction::Withdraw, is_unanswered && is_claimant && !self.is_market_case()),
            (CaseAction::Retry, self.retry_fee.is_some()),
            (CaseAction::Advance, self.has_unread_result),
        ];
        actions.into_iter().filter(|(_, is_available)| *is_available).map(|(action, _)| action).collect()
    }

    /// Returns the `(slot, word)` pairs of `Hearings` that hold the log head, the parties and the stage.
    pub fn to_storage_slots(&self) -> Vec<(B256, B256)> {
        let head = StoragePacker::default().push_uint(U256::from_be_bytes(self.log_head_hash.0), 256);
        let push_bytes =
            |packer, bytes: &[u8]| bytes.iter().fold(packer, |packer: StoragePacker, byte| packer.push_uint(*byte, 8));
        let codes = [self.stage as u8, self.close_reason as u8, self.first_ruling as u8, self.ruling as u8];
        let Some(details) = self.details else {
            let packer = pack_v1_fields(head, self);
            let packer = push_bytes(push_bytes(packer, &codes), &[self.claimed_outcome, self.changed_exhibits]);
            return packer.into_slots(compute_mapping_slot(self.id, 0));
        };
        let CaseDetails { verdict_outcome, is_early, outcome_count, executor_count, .. } = details;
        let packer = head.push_uint(self.market_id, 64).push_uint(self.stake, 96).push_uint(self.window, 32);
        let packer = push_bytes(
            packer.push_uint(details.verdict_at, 32),
            &[verdict_outcome, is_early.into(), outcome_count, executor_count],
        );
        let packer = packer.push_address(self.respondent).push_uint(self.claimed_outcome, 8);
        let packer =
            packer.push_address(self.claimant).push_uint(self.deadline, 32).push_uint(self.log_entry_count, 32);
        let packer = push_bytes(packer, &codes).push_address(self.appellant);
        push_bytes(packer, &[self.answered.into(), details.first_result, details.result])
            .into_slots(compute_mapping_slot(self.id, 0))
    }
}

/// Appends the fields that protocol 1 stores of `case`, from its claimant to its log's length.
fn pack_v1_fields(packer: StoragePacker, case: &Case) -> StoragePacker {
    packer
        .push_address(case.claimant)
        .push_uint(case.stake, 96)
        .push_address(case.respondent)
        .push_uint(case.market_id, 64)
        .push_uint(case.window, 32)
        .push_address(case.appellant)
        .push_uint(case.deadline, 32)
        .push_uint(case.log_entry_count, 16)
}
