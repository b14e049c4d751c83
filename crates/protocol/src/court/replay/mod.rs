//! Replays a case log, recomputing every prompt, quote, tally and payout.

mod contributions;
mod readings;
mod replayer;
mod submissions;

use alloy_primitives::{Address, B256};

pub(super) use self::replayer::replay_case;
use super::replies::Opinion;
use super::{
    APPEAL_BOND_COUNT, Case, CaseLogEntry, CaseLogRecord, CasePayout, CheckResult, Claim, CourtError, Exhibit,
    MarketStakes, RecordLine, Role, Ruling, Stake, TaskKind,
};
use crate::comparison::Comparison;
use crate::market::OracleJobError;

/// A case as recomputed from the texts in its log.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CaseReplay {
    /// The claim of a two-party case.
    pub claim: Option<Claim>,
    /// Every submission and the court's research, oldest first.
    pub submissions: Vec<Submission>,
    /// Every job, in request order.
    pub runs: Vec<JobRun>,
    /// The panel of three and then the panel of five, once their seats have been asked.
    pub panels: Vec<PanelReplay>,
    /// The payout, once the case has closed.
    pub payout: Option<CasePayout>,
    /// Recomputed values against recorded ones. A mismatch implies a dishonest node or a counterfeit deployment.
    pub comparisons: Vec<Comparison>,
}

/// One party's pleading, or the court's research.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Submission {
    /// Zero for the court's research.
    pub party: Address,
    /// `None` for the court's research.
    pub role: Option<Role>,
    /// In a market case, the result that the party asks for.
    pub result: Option<u8>,
    /// The collateral that the party deposited.
    pub bond: u128,
    /// When it was filed, in Unix seconds.
    pub time: u32,
    /// The party's argument.
    pub statement: String,
    /// The exhibits, followed by the challenged entries.
    pub exhibits: Vec<FiledExhibit>,
    /// What a closed market case pays for it. `None` under protocol 1.
    pub payout: Option<u128>,
    /// Its weight in the reward, once the review has changed the result. Zero if it has no share.
    pub reward_weight: u8,
}

/// A page that the court was asked to read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FiledExhibit {
    /// The page and the passage.
    pub exhibit: Exhibit,
    /// The index of the dossier entry that it checks.
    pub challenged_entry: Option<u8>,
    /// Whether the page is outside the market's sources, so that it is only context for an invalid-market claim.
    pub is_unlisted: bool,
    /// `Passed` if the passage was found, `Absent`, or `Failed` for an unreadable page. `None` until the page is read,
    /// and for an entry that an earlier submission challenged.
    pub finding: Option<CheckResult>,
    /// The text around the passage, if it was found.
    pub snapshot: Option<ExhibitSnapshot>,
}

/// What a panel read and ruled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PanelReplay {
    /// `Seat` or `ReviewSeat`.
    pub task_kind: TaskKind,
    /// The framework and the record, in the first seat's order. Empty under protocol 1.
    pub lines: Vec<RecordLine>,
    /// The number of trusted executors that its tally counts. Zero on Ritual and under protocol 1.
    pub executor_count: u8,
    /// The ruling, once there is one.
    pub ruling: Option<Ruling>,
    /// The result that the ruling names in a market case. `None` under protocol 1.
    pub result: Option<u8>,
}

/// The recorded excerpt of an exhibit's page.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExhibitSnapshot {
    /// The excerpt, on one line.
    pub excerpt: String,
    /// SHA-256 of `excerpt`.
    pub sha256: B256,
    /// The executor that read the page.
    pub reported_by: Address,
    /// When the result was recorded, in Unix seconds.
    pub time: u32,
    /// Whether the recheck at the hearing found different text or no page.
    pub changed: bool,
}

/// One run of an oracle job in a case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JobRun {
    /// The job's type.
    pub task_kind: TaskKind,
    /// The exhibit's slot, the seat, or the extraction's index.
    pub slot: u32,
    /// The sampling seed.
    pub seed: u64,
    /// The reconstructed prompt.
    pub prompt: String,
    /// The executor. Zero until there is a result.
    pub executor: Address,
    /// The raw answer, or a failed job's error.
    pub text: String,
    /// The parsed result.
    pub result: RunResult,
}

/// The parsed result of a [`JobRun`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RunResult {
    /// No result has been recorded.
    Pending,
    /// The job failed, with this error if its code is known.
    Failed(Option<OracleJobError>),
    /// The result of a screening with its reasons, or of a snapshot or recheck with its excerpt.
    Checked(CheckResult, String),
    /// A seat's answer.
    Opinion(Opinion),
    /// The numbers of the passages that an extraction ranked, the most important first.
    Selected(Vec<u8>),
    /// How many pages of the court's research became exhibits.
    Researched(usize),
}

/// Why a case log cannot be replayed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReplayError {
    /// The caller passed no verdict for a market case.
    #[error("a market case needs the verdict that it is against")]
    NoVerdict,
    /// The entry with this 1-based number is inconsistent with the earlier ones.
    #[error("minute {0} does not follow from those before it")]
    OutOfOrder(usize),
    /// An entry cannot be decoded.
    #[error(transparent)]
    Court(#[from] CourtError),
}

impl CaseReplay {
    /// Iterates over the seats of `panel` that have answered, with their indexes and their last answers.
    pub fn iter_opinions(&self, panel: TaskKind) -> impl Iterator<Item = (u32, &Opinion)> {
        (0..super::REVIEW_PANEL_SEATS as u32).filter_map(move |seat| {
            self.runs.iter().rev().find_map(|run| match &run.result {
                RunResult::Opinion(opinion) if (run.task_kind, run.slot) == (panel, seat) => Some((seat, opinion)),
                _ => None,
            })
        })
    }

    /// Returns the deposits of a market case. `None` for a two-party case, and under protocol 1.
    pub fn get_market_stakes(&self, case: &Case) -> Option<MarketStakes> {
        let details = case.details.filter(|_| case.is_market_case())?;
        let to_stake = |submission: &Submission| {
            let bond_count = if submission.role == Some(Role::Appellant) { APPEAL_BOND_COUNT } else { 1 };
            Some(Stake { result: submission.result?, bond_count })
        };
        let stakes = self.submissions.iter().filter_map(to_stake).collect();
        Some(MarketStakes { bond: case.stake, verdict_outcome: details.verdict_outcome, stakes })
    }

    /// Adds the pending run that `entry` requests.
    pub(crate) fn start_run(&mut self, &CaseLogEntry { task_kind, slot, seed, .. }: &CaseLogEntry, prompt: String) {
        let (executor, text) = Default::default();
        self.runs.push(JobRun { task_kind, slot, seed, prompt, executor, text, result: RunResult::Pending });
    }

    /// Records the `result` of the run that `record` ends. `None` if that task has no pending run.
    pub(crate) fn end_run(&mut self, CaseLogRecord { entry, text }: &CaseLogRecord, result: RunResult) -> Option<()> {
        let run = self.runs.iter_mut().rfind(|run| (run.task_kind, run.slot) == (entry.task_kind, entry.slot));
        let run = run.filter(|run| run.result == RunResult::Pending)?;
        (run.executor, run.text, run.result) = (entry.actor, String::from_utf8_lossy(text).into(), result);
        Some(())
    }
}
