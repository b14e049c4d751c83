//! A market's append-only record of requests and results. One storage slot commits to all of it.

use alloy_primitives::{Address, B256, Bytes, keccak256};
use alloy_sol_types::SolValue;
use serde::{Deserialize, Serialize};

use super::MarketError;
use crate::abi::Lens;

/// The type of a journal step. `Step.sol` documents each one's `code`, `text` and `digest`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum StepKind {
    /// A research job was requested.
    InvestigationStarted,
    /// The research job failed.
    InvestigationFailed,
    /// The dossier failed validation.
    DossierRejected,
    /// The dossier passed validation.
    DossierAccepted,
    /// A judge job was requested.
    JudgmentRequested,
    /// The judge job failed.
    JudgmentFailed,
    /// The judge's answer failed validation.
    VerdictMalformed,
    /// Protocol 1 dropped the dossier after the last permitted judge try.
    DossierDiscarded,
    /// A seat's answer passed the harness. In protocol 1, it became the verdict.
    VerdictAccepted,
    /// A round was paid for.
    RoundStarted,
    /// The round's dossiers were merged.
    DossiersMerged,
    /// The round's seats were counted.
    RoundEnded,
    /// The court found an early verdict too early.
    Reopened,
}

impl StepKind {
    const ALL: [Self; 13] = [
        Self::InvestigationStarted,
        Self::InvestigationFailed,
        Self::DossierRejected,
        Self::DossierAccepted,
        Self::JudgmentRequested,
        Self::JudgmentFailed,
        Self::VerdictMalformed,
        Self::DossierDiscarded,
        Self::VerdictAccepted,
        Self::RoundStarted,
        Self::DossiersMerged,
        Self::RoundEnded,
        Self::Reopened,
    ];

    /// Whether the step records a model's answer, accepted or not.
    pub fn is_answer(self) -> bool {
        use StepKind::*;
        matches!(self, DossierRejected | DossierAccepted | VerdictMalformed | VerdictAccepted)
    }

    /// Whether the step is a request to a researcher, or its result.
    pub fn is_research(self) -> bool {
        use StepKind::*;
        matches!(self, InvestigationStarted | InvestigationFailed | DossierRejected | DossierAccepted)
    }
}

/// Why an oracle job gave no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OracleJobError {
    /// The deadline passed.
    #[error("No result came before the deadline.")]
    Expired,
    /// The executor reported an error.
    #[error("The executor reported an error.")]
    Errored,
    /// The result could not be decoded.
    #[error("The executor's result could not be decoded.")]
    Undecodable,
    /// The result exceeded the storage limit.
    #[error("The result was too long to store.")]
    TooLong,
    /// The agent's secret was withdrawn before the job started.
    #[error("The keyholder withdrew the agent's settings before the job could start.")]
    NoSecret,
}

impl OracleJobError {
    /// The error with this `code`, or `None` if it is zero or unknown.
    pub fn from_code(code: u8) -> Option<Self> {
        let all = [Self::Expired, Self::Errored, Self::Undecodable, Self::TooLong, Self::NoSecret];
        all.get(usize::from(code.checked_sub(1)?)).copied()
    }
}

/// One step of a market's journal. Mirrors `Step.sol`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    /// The step's type.
    pub kind: StepKind,
    /// An error code whose meaning depends on `kind`.
    pub code: u8,
    /// The round, or zero in an early one. In protocol 1, the attempt.
    pub attempt: u32,
    /// The index of the researcher or the seat. `None` in protocol 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seat: Option<u8>,
    /// The block time, in Unix seconds.
    pub time: u32,
    /// The oracle job's id.
    pub job_id: u64,
    /// The judge's sampling seed.
    pub seed: u64,
    /// The requester of a job, or the executor of a result.
    pub actor: Address,
    /// The blob address of the step's text, or zero.
    pub text: Address,
    /// SHA-256 of the text, or zero.
    pub text_hash: B256,
    /// A hash whose meaning depends on `kind`.
    pub digest: B256,
    /// The executor's attested workload, or zero.
    pub workload_id: B256,
    /// The model that gave an answer. Protocol 1 does not record it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub model: String,
}

/// A step with its text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JournalEntry {
    /// The step's stored fields.
    pub step: Step,
    /// The executor's raw output, which need not be UTF-8.
    pub text: Bytes,
}

/// Computes the value that `Resolution::journal_head` must have after `steps`.
pub fn compute_journal_head<'a>(steps: impl IntoIterator<Item = &'a Step>) -> B256 {
    steps.into_iter().fold(B256::ZERO, |head, step| {
        let Step { attempt, time, job_id, seed, actor, text, text_hash, digest, workload_id, .. } = *step;
        let (kind, code) = (step.kind as u16, u16::from(step.code));
        let fixed_size = (time, job_id, seed, actor, text, text_hash, digest, workload_id);
        keccak256(match step.seat {
            None if step.model.is_empty() => (head, kind, code, attempt, fixed_size).abi_encode_params(),
            // No seat has this index, so a step that lost its seat matches no journal.
            seat => (head, (kind, code, attempt, seat.map_or(u16::MAX, u16::from), fixed_size, &step.model))
                .abi_encode_params(),
        })
    })
}

impl TryFrom<Lens::JournalEntry> for JournalEntry {
    type Error = MarketError;

    fn try_from(Lens::JournalEntry { step, text }: Lens::JournalEntry) -> Result<Self, MarketError> {
        let step = Step {
            kind: *StepKind::ALL.get(usize::from(step.kind)).ok_or(MarketError::UnknownStep(step.kind))?,
            code: step.code,
            attempt: step.attempt,
            seat: Some(step.seat),
            time: step.time,
            job_id: step.jobId,
            seed: step.seed,
            actor: step.actor,
            text: step.text,
            text_hash: step.textHash,
            digest: step.digest,
            workload_id: step.workloadId,
            model: step.model,
        };
        Ok(Self { step, text })
    }
}
