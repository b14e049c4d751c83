//! Applies each entry of a case log, and compares what it records with what the rules give.

mod filings;
mod jobs;
mod panels;

use std::collections::BTreeMap;
use std::fmt::Display;

use alloy_primitives::Address;

use super::readings::TaskProgress;
use super::submissions::CaseRecord;
use super::{CaseReplay, ReplayError, RunResult};
use crate::comparison::Comparison;
use crate::court::prompt::Subject;
use crate::court::{
    Case, CaseDetails, CaseLogAction, CaseLogRecord, CourtError, DisputedVerdict, FIRST_PANEL_SEATS, MAX_EXHIBITS,
    PayoutInputs, Pleading, REVIEW_PANEL_SEATS, Role, TaskKind, compute_log_head_hash,
};
use crate::ipfs::sha256;
use crate::judging::budgets::Budgets;
use crate::judging::rules::Rules;
use crate::market::OracleJobError;

/// The time that a stage's jobs have before its case closes without a ruling, in seconds.
const JOB_STAGE_DURATION: u32 = 30 * 86_400;
/// The least time that an answer of the research, an extraction or a seat leaves its stage, in seconds.
const POST_ANSWER_DURATION: u32 = 3 * 86_400;

struct Replayer<'a> {
    rules: &'a Rules,
    case: &'a Case,
    verdict: Option<DisputedVerdict<'a>>,
    budgets: &'a Budgets,
    state: CaseRecord,
    /// By `TaskKind` and slot.
    tasks: BTreeMap<(u8, u32), TaskProgress>,
    /// Whether the record's limits have been set for the next panel.
    is_prepared: bool,
    /// The number of lines at the start of the latest panel's that belong to the framework.
    framework_count: usize,
    /// Whether a snapshot has been dropped at a deadline since the latest submission or ruling.
    has_dropped_snapshot: bool,
    payout_inputs: PayoutInputs,
    /// The last second of the latest evidence period of a market case.
    evidence_deadline: u32,
    /// The stage that follows the latest submission or ruling has a deadline no earlier than this.
    min_deadline: u32,
    replay: CaseReplay,
}

pub(in crate::court) fn replay_case(
    rules: &Rules,
    case: &Case,
    records: &[CaseLogRecord],
    verdict: Option<DisputedVerdict>,
    budgets: &Budgets,
) -> Result<CaseReplay, ReplayError> {
    let stored = case.details.ok_or(CourtError::Undecodable("case"))?;
    let CaseDetails { verdict_outcome, verdict_at, is_early, outcome_count, executor_count, .. } = stored;
    let initial = CaseDetails {
        verdict_outcome,
        verdict_at,
        is_early,
        outcome_count,
        executor_count,
        result: verdict_outcome,
        ..CaseDetails::default()
    };
    let mut replayer = Replayer {
        rules,
        case,
        verdict,
        budgets,
        state: CaseRecord::new(initial),
        tasks: BTreeMap::new(),
        is_prepared: false,
        framework_count: 0,
        has_dropped_snapshot: false,
        payout_inputs: PayoutInputs {
            answered: false,
            ..PayoutInputs::for_new_case(case.is_market_case(), case.stake)
        },
        evidence_deadline: 0,
        min_deadline: 0,
        replay: CaseReplay::default(),
    };
    let head = compute_log_head_hash(records.iter().map(|record| &record.entry));
    replayer.compare("Head of the minutes", case.log_head_hash, head);
    for (index, record) in records.iter().enumerate() {
        replayer.apply_record(index, record)?.ok_or(ReplayError::OutOfOrder(index + 1))?;
    }
    Ok(replayer.finish(&stored))
}

impl Replayer<'_> {
    /// Gives `None` if the entry cannot follow the earlier ones.
    fn apply_record(&mut self, index: usize, record: &CaseLogRecord) -> Result<Option<()>, CourtError> {
        let CaseLogRecord { entry, text } = record;
        if !(text.is_empty() && entry.text_hash.is_zero()) {
            self.compare(format_args!("SHA-256 of the text of minute {}", index + 1), entry.text_hash, sha256(text));
        }
        if (index == 0) != (entry.action == CaseLogAction::Opened) || self.replay.payout.is_some() {
            return Ok(None);
        }
        Ok(match entry.action {
            CaseLogAction::Opened => Some(self.apply_opening(entry, text)?),
            CaseLogAction::Pleaded => self.apply_pleading(entry, Pleading::decode(text)?),
            CaseLogAction::Asked => self.apply_request(index, entry),
            CaseLogAction::Answered => self.apply_answer(record),
            CaseLogAction::Failed => {
                self.replay.end_run(record, RunResult::Failed(OracleJobError::from_code(entry.code)))
            }
            CaseLogAction::FailedPermanently => {
                // A task that is dropped at its stage's deadline need not have a running job.
                self.replay.end_run(record, RunResult::Failed(OracleJobError::from_code(entry.code)));
                self.has_dropped_snapshot |= entry.task_kind == TaskKind::Snapshot;
                self.get_task(entry).map(|task| task.is_dropped = true).and_then(|()| self.finish_task(entry))
            }
            CaseLogAction::Ruled => self.apply_ruling(entry, entry.code.try_into()?),
            CaseLogAction::Closed => {
                self.apply_closing(entry, entry.code.try_into()?);
                Some(())
            }
        })
    }

    /// Compares the case's stored fields with the values replayed from its log.
    fn finish(mut self, stored: &CaseDetails) -> CaseReplay {
        self.replay.submissions.append(&mut self.state.submissions);
        let (case, inputs, details) = (self.case, self.payout_inputs, self.state.details);
        let appeal = self.replay.submissions.iter().find(|submission| submission.role == Some(Role::Appellant));
        self.compare("Appellant", appeal.map_or(Address::ZERO, |submission| submission.party), case.appellant);
        self.compare("Answered", inputs.answered, case.answered);
        self.compare("First ruling", inputs.first_ruling.label(), case.first_ruling.label());
        self.compare("Ruling", inputs.ruling.label(), case.ruling.label());
        self.compare("Ending", inputs.close_reason as u8, case.close_reason as u8);
        self.compare("First result", details.first_result, stored.first_result);
        self.compare("Result", details.result, stored.result);
        self.compare("Submissions", details.submission_count, stored.submission_count);
        self.compare("Invalid-market claim", details.has_invalid_claim, stored.has_invalid_claim);
        self.compare("Struck entries", details.struck_entries, stored.struck_entries);
        self.compare("Unreadable entries", details.unreadable_entries, stored.unreadable_entries);

        let mut changed_exhibits = 0_u8;
        for (first_bit, submission) in [0, MAX_EXHIBITS as u32].into_iter().zip(&self.replay.submissions) {
            for (bit, filed) in (first_bit..).zip(&submission.exhibits) {
                changed_exhibits |=
                    u8::from(filed.snapshot.as_ref().is_some_and(|snapshot| snapshot.changed)).unbounded_shl(bit);
            }
        }
        self.compare("Changed exhibits", changed_exhibits, case.changed_exhibits);
        self.replay
    }

    fn get_subject(&self) -> Option<Subject<'_>> {
        let get_claim = || Some(Subject::Claim(&self.replay.claim.as_ref()?.text));
        self.verdict.map(|verdict| Subject::Verdict(verdict, &self.state.details)).or_else(get_claim)
    }

    fn compare<T: PartialEq + Display>(&mut self, subject: impl Display, expected: T, found: T) {
        let subject = format!("Case {}: {subject}", self.case.id);
        self.replay.comparisons.push(Comparison::new(subject, expected, found));
    }
}

fn get_seat_count(panel: TaskKind) -> usize {
    if panel == TaskKind::ReviewSeat { REVIEW_PANEL_SEATS } else { FIRST_PANEL_SEATS }
}
