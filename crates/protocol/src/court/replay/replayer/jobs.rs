//! Replays the requests and answers of a case's jobs.

use alloy_primitives::{B256, keccak256};

use super::{POST_ANSWER_DURATION, Replayer, get_seat_count};
use crate::court::prompt::{self, MAX_REASONS_BYTES, Refusal, SeatInput};
use crate::court::replay::readings::{Reading, TaskProgress};
use crate::court::replay::{FiledExhibit, RunResult, Submission};
use crate::court::replies::{self, MALFORMED_VOTE, UNQUOTED_VOTE};
use crate::court::{
    CaseLogEntry, CaseLogRecord, CheckResult, DisputedVerdict, LineKind, MAX_EXHIBITS, RecordLine,
    SLOTS_PER_SUBMISSION, TaskKind,
};
use crate::ipfs::sha256;
use crate::judging::rules::SEED_MODULUS;
use crate::judging::{allowlist, escape};

impl Replayer<'_> {
    /// Returns the unfinished task that `entry` concerns. Its first entry creates it, if the case has reached it.
    pub(super) fn get_task(&mut self, entry: &CaseLogEntry) -> Option<&mut TaskProgress> {
        let key = (entry.task_kind as u8, entry.slot);
        if !self.tasks.contains_key(&key) {
            let slot = entry.slot as usize;
            let exists = match entry.task_kind {
                TaskKind::Snapshot => false,
                TaskKind::Screen => self.verdict.is_none() && slot == 0,
                // An appeal's research, in slot 1, only shows that agents are running.
                TaskKind::Research => {
                    let is_appealed = self.payout_inputs.appellant.is_some();
                    self.verdict.is_some() && slot == usize::from(is_appealed) && entry.time > self.evidence_deadline
                }
                TaskKind::Recheck => self.verdict.is_none() && entry.slot < 2 * SLOTS_PER_SUBMISSION,
                TaskKind::Extraction => self.prepare_record(entry).is_some() && self.state.record.plan_extraction(slot),
                panel => slot < get_seat_count(panel) && self.start_panel(entry).is_some(),
            };
            self.tasks.insert(key, exists.then(TaskProgress::default)?);
        }
        self.tasks.get_mut(&key).filter(|task| !task.is_done)
    }

    pub(super) fn apply_request(&mut self, index: usize, entry: &CaseLogEntry) -> Option<()> {
        let refusal = self.get_task(entry)?.refusal;
        let (prompt, name) = (self.build_prompt(entry, refusal)?, format_job_name(entry));
        self.compare(format_args!("Prompt of {name}"), keccak256(&prompt), entry.digest);
        self.compare(format_args!("Seed of {name}"), (self.case.id << 16 | index as u64) % SEED_MODULUS, entry.seed);
        self.replay.start_run(entry, prompt);
        Some(())
    }

    fn build_prompt(&mut self, entry: &CaseLogEntry, refusal: Refusal) -> Option<String> {
        let slot = entry.slot as usize;
        Some(match entry.task_kind {
            TaskKind::Screen => {
                prompt::build_screening_messages(&self.case.claim, &self.state.submissions.first()?.statement)
            }
            TaskKind::Snapshot | TaskKind::Recheck => {
                prompt::build_snapshot_prompt(&self.state.get_exhibit(entry.slot)?.exhibit, refusal)
            }
            TaskKind::Research => prompt::build_research_prompt(self.verdict?.terms, refusal),
            TaskKind::Extraction => {
                self.get_subject()?.build_extraction_messages(&self.state.record.list_extraction_lines(slot), refusal)
            }
            TaskKind::Seat | TaskKind::ReviewSeat => {
                let first_reading = self.tasks.get(&(TaskKind::Seat as u8, 0)).and_then(|task| task.readings.first());
                let reasons = String::from_utf8_lossy(first_reading.map_or(&[], |reading| &reading.text));
                let is_appeal = entry.task_kind == TaskKind::ReviewSeat && self.verdict.is_none();
                let (framework, record) = self.replay.panels.last()?.lines.split_at(self.framework_count);
                let last_ruling = is_appeal.then_some((self.payout_inputs.first_ruling, &*reasons));
                self.get_subject()?
                    .build_panel_messages(&SeatInput { seat: slot as u8, framework, record, last_ruling }, refusal)
            }
        })
    }

    pub(super) fn apply_answer(&mut self, record: &CaseLogRecord) -> Option<()> {
        let entry = &record.entry;
        self.get_task(entry)?;
        let result = self.parse_answer(record)?;
        let (code, text) = match &result {
            RunResult::Checked(finding, text) => (*finding as u8, text.clone().into_bytes()),
            RunResult::Opinion(opinion) => {
                (opinion.get_code(), escape::truncate_text(&opinion.reasons, MAX_REASONS_BYTES).into_bytes())
            }
            RunResult::Selected(ranking) => (CheckResult::Passed as u8, ranking.clone()),
            _ => (CheckResult::Passed as u8, Vec::new()),
        };
        let is_malformed = match result {
            RunResult::Opinion(_) => [MALFORMED_VOTE, UNQUOTED_VOTE].contains(&code),
            _ => code == CheckResult::Malformed as u8,
        };
        self.compare(format_args!("Finding of {}", format_job_name(entry)), code, entry.code);
        self.replay.end_run(record, result)?;
        if matches!(entry.task_kind, TaskKind::Seat | TaskKind::ReviewSeat) {
            self.apply_executor_count(entry)?;
        }
        if entry.task_kind as u8 >= TaskKind::Seat as u8 && entry.time <= self.min_deadline {
            self.min_deadline = self.min_deadline.max(entry.time.saturating_add(POST_ANSWER_DURATION));
        }

        let executor_count = self.state.details.executor_count;
        let task = self.get_task(entry)?;
        match is_malformed {
            true => task.refusal = Refusal { count: task.refusal.count + 1, code },
            false => task.readings.push(Reading { executor: entry.actor, time: entry.time, code, text }),
        }
        if task.is_sufficient(entry.task_kind, executor_count) { self.finish_task(entry) } else { Some(()) }
    }

    fn parse_answer(&mut self, CaseLogRecord { entry, text }: &CaseLogRecord) -> Option<RunResult> {
        let malformed = RunResult::Checked(CheckResult::Malformed, String::new());
        Some(match entry.task_kind {
            TaskKind::Screen => {
                let (finding, reasons) = replies::parse_screening(self.rules, text);
                RunResult::Checked(finding, reasons)
            }
            TaskKind::Snapshot | TaskKind::Recheck => self.parse_snapshot(entry, text)?,
            TaskKind::Extraction => replies::parse_ranking(text).map_or(malformed, RunResult::Selected),
            TaskKind::Research => {
                let Some(findings) = replies::parse_research(text) else { return Some(malformed) };
                if entry.slot != 0 {
                    return Some(RunResult::Researched(0));
                }
                let sources = &self.verdict?.terms.source_allowlist;
                let allowed = findings.into_iter().filter(|exhibit| allowlist::is_url_allowed(sources, &exhibit.url));
                let exhibits: Vec<_> = allowed
                    .take(MAX_EXHIBITS)
                    .map(|exhibit| FiledExhibit { exhibit, ..FiledExhibit::default() })
                    .collect();
                let count = exhibits.len();
                self.add_submission(Submission { time: entry.time, exhibits, ..Submission::default() }, 0)?;
                RunResult::Researched(count)
            }
            TaskKind::Seat | TaskKind::ReviewSeat => {
                let mut lines = self.replay.panels.last()?.lines.clone();
                if let Some(DisputedVerdict { terms, .. }) = self.verdict {
                    let text = escape::to_single_line(&format!("{} {}", terms.question, terms.criteria));
                    lines.insert(0, RecordLine::new("m1", LineKind::Context, "question and criteria", &text));
                }
                let opinion = replies::parse_opinion(text, self.verdict.map(|_| &self.state.details), &lines);
                if entry.task_kind == TaskKind::ReviewSeat {
                    self.state.contributions.record_quote(&self.state.submissions, &opinion, &lines);
                }
                RunResult::Opinion(opinion)
            }
        })
    }

    fn parse_snapshot(&mut self, entry: &CaseLogEntry, answer: &[u8]) -> Option<RunResult> {
        let filed = self.state.get_exhibit(entry.slot)?;
        let (mut finding, excerpt) = replies::parse_snapshot(answer, &filed.exhibit.passage);
        let digest = if finding == CheckResult::Passed { sha256(excerpt.as_bytes()) } else { B256::ZERO };
        if entry.task_kind == TaskKind::Recheck && finding != CheckResult::Malformed {
            let snapshot = filed.snapshot.as_mut()?;
            snapshot.changed = digest != snapshot.sha256;
            finding = if snapshot.changed { CheckResult::Failed } else { CheckResult::Passed };
        }
        self.compare(format_args!("SHA-256 of the excerpt in {}", format_job_name(entry)), digest, entry.digest);
        Some(RunResult::Checked(finding, excerpt))
    }

    pub(super) fn finish_task(&mut self, entry: &CaseLogEntry) -> Option<()> {
        let task = self.tasks.get_mut(&(entry.task_kind as u8, entry.slot))?;
        task.is_done = true;
        match entry.task_kind {
            TaskKind::Snapshot => {
                self.state.add_snapshot(entry.slot, task.choose_snapshot(self.state.details.executor_count))?
            }
            TaskKind::Extraction => self.state.record.apply_ranking(entry.slot as usize, &task.merge_rankings()),
            _ => {}
        }
        Some(())
    }
}

fn format_job_name(&CaseLogEntry { task_kind, slot, .. }: &CaseLogEntry) -> String {
    let (number, exhibit) =
        (u64::from(slot) + 1, format!("{}.{}", slot / SLOTS_PER_SUBMISSION + 1, slot % SLOTS_PER_SUBMISSION + 1));
    match task_kind {
        TaskKind::Screen => "the screening".to_owned(),
        TaskKind::Snapshot => format!("the snapshot of exhibit {exhibit}"),
        TaskKind::Recheck => format!("the second reading of exhibit {exhibit}"),
        TaskKind::Seat => format!("seat {number} of 3"),
        TaskKind::ReviewSeat => format!("seat {number} of 5"),
        TaskKind::Research => "the court's research".to_owned(),
        TaskKind::Extraction => format!("extraction {number}"),
    }
}
