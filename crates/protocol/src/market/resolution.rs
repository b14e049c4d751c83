//! The state of a market's resolution, its progress and its disputes.

use alloy_primitives::{Address, B256};
use serde::{Deserialize, Serialize};

use super::{NextStep, TIMEOUT};
use crate::abi::Lens;
use crate::terms::Terms;

/// A market's resolution state, as `Resolver` stores it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Resolution {
    /// The head of the journal's hash chain.
    pub journal_head: B256,
    /// The blob address of the latest dossier that judges read, or zero.
    pub dossier: Address,
    /// The time of the verdict, in Unix seconds. Zero until there is one.
    pub verdict_at: u32,
    /// The verdict's outcome index.
    pub outcome: u8,
    /// The verdict's confidence, in basis points.
    pub confidence_bps: u16,
    /// The number of steps in the journal.
    pub steps: u32,
    /// The number of rounds started, not counting early ones. Zero in protocol 1.
    pub round: u8,
    /// Whether the latest round is an early one.
    pub is_early: bool,
    /// What the latest round is doing.
    pub phase: RoundPhase,
}

/// The part of a round that is running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RoundPhase {
    /// No round is running.
    #[default]
    Idle,
    /// The researchers' dossiers are awaited.
    Research,
    /// The seats' answers are awaited.
    Judging,
}

impl RoundPhase {
    pub(super) fn from_code(code: u8) -> Self {
        match code {
            0 => Self::Idle,
            1 => Self::Research,
            _ => Self::Judging,
        }
    }
}

/// A summary of a market's disputes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DisputeStatus {
    /// Whether a case or a vote could still change the result.
    pub disputed: bool,
    /// The outcome that replaces the verdict's, if a dispute changed it.
    #[serde(rename = "changedTo")]
    pub changed_outcome: Option<u8>,
    /// The number of cases filed.
    #[serde(rename = "cases")]
    pub case_count: u32,
}

impl DisputeStatus {
    /// Whether a case has ever been filed, so that the court has a record of the market.
    pub fn has_cases(self) -> bool {
        self.case_count != 0
    }
}

/// What a resolution without a verdict is waiting for. Times are in Unix seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// The next transaction.
    pub next_step: Option<NextStep>,
    /// The earliest time of `next_step`.
    pub due_at: u32,
    /// The price of a retry, in the native coin.
    pub fee: u128,
    /// Without a verdict, the market is void after this time.
    pub timeout_at: u32,
    /// The earliest start of an early round. `None` if none can start.
    pub early_at: Option<u32>,
    /// Whether failed jobs are waiting for their retry.
    pub is_paused: bool,
    /// Whether a job ended before the timeout and has not been processed.
    pub has_unread_result: bool,
    /// Whether the result was decided at the block that was read. The Lens then reports the pool's rewards and the
    /// creator's bond as finalization leaves them. Always false in protocol 1.
    pub is_decided: bool,
}

impl Progress {
    /// Completes the contract's view, which covers only a running round.
    pub(super) fn from_lens(view: &Lens::MarketView, terms: &Terms) -> Self {
        let (state, progress, schedule) = (&view.resolution, &view.progress, terms.schedule.unwrap_or_default());
        if state.verdictAt != 0 {
            return Self::default();
        }
        let timeout_at = progress.timeoutAt.max(terms.resolution_time.saturating_add(TIMEOUT));
        let (next_step, due_at) = match progress.nextStep {
            0 if state.round == 0 => (NextStep::StartInvestigation, terms.get_first_round_time()),
            0 => (NextStep::StartInvestigation, state.nextAt),
            1 => (NextStep::Advance, progress.dueAt),
            2 => (NextStep::RetryJudgment, progress.dueAt),
            _ => (NextStep::AwaitOracle, progress.dueAt),
        };
        let allows_early = schedule.early_resolution && state.round == 0 && progress.nextStep == 0;
        Self {
            next_step: Some(next_step),
            due_at,
            fee: progress.fee.saturating_to(),
            timeout_at,
            early_at: Some(state.nextAt).filter(|time| allows_early && *time <= terms.get_last_early_time()),
            is_paused: progress.isPaused,
            has_unread_result: progress.hasUnreadResult,
            is_decided: false,
        }
    }
}

impl From<Lens::Resolution> for Resolution {
    fn from(resolution: Lens::Resolution) -> Self {
        Self {
            journal_head: resolution.journalHead,
            dossier: resolution.dossier,
            verdict_at: resolution.verdictAt,
            outcome: resolution.outcome,
            confidence_bps: resolution.confidenceBps,
            steps: resolution.steps,
            round: resolution.round,
            is_early: resolution.isEarly,
            phase: RoundPhase::from_code(resolution.phase),
        }
    }
}

impl From<Lens::DisputeStatus> for DisputeStatus {
    fn from(status: Lens::DisputeStatus) -> Self {
        let Lens::DisputeStatus { disputed, changed, outcome, cases, .. } = status;
        Self { disputed, changed_outcome: changed.then_some(outcome), case_count: cases }
    }
}
