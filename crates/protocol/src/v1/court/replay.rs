//! Replays a case log, recomputing every prompt, quote, tally and payout.

use std::fmt::Display;

use alloy_primitives::{Address, B256, keccak256};
use alloy_sol_types::SolValue;

use super::lens::decode_pleading;
use super::limits::PromptLimits;
use super::prompt::{self, CaseSubject, PanelInput};
use super::{EXHIBIT_SLOTS, EXHIBITS_PER_SIDE, replies};
use crate::comparison::Comparison;
use crate::court::prompt::build_screening_messages;
use crate::court::replies::parse_screening;
use crate::court::{
    Case, CaseLogAction, CaseLogEntry, CaseLogRecord, CaseReplay, CheckResult, Claim, CourtError, DisputedVerdict,
    Exhibit, ExhibitSnapshot, FiledExhibit, PanelReplay, PayoutInputs, ReplayError, Role, Ruling, RunResult,
    Submission, TaskKind, compute_log_head_hash,
};
use crate::ipfs::sha256;
use crate::judging::budgets::Budgets;
use crate::judging::rules::Rules;
use crate::market::OracleJobError;

pub fn replay_case(
    rules: &Rules,
    case: &Case,
    records: &[CaseLogRecord],
    verdict: Option<DisputedVerdict>,
    budgets: &Budgets,
) -> Result<CaseReplay, ReplayError> {
    let mut replayer = CaseReplayer {
        rules,
        case,
        verdict,
        limits: match verdict {
            Some(DisputedVerdict { terms, judge, .. }) => PromptLimits::for_market(terms, judge, budgets),
            None => PromptLimits::for_two_parties(budgets),
        },
        payout_inputs: PayoutInputs {
            answered: false,
            ..PayoutInputs::for_new_case(case.is_market_case(), case.stake)
        },
        submissions: Default::default(),
        entry_number: 0,
        replay: CaseReplay::default(),
    };
    let head = compute_log_head_hash(records.iter().map(|record| &record.entry));
    replayer.compare("Head of the minutes", case.log_head_hash, head);
    for record in records {
        replayer.entry_number += 1;
        replayer.apply_record(record)?;
    }
    Ok(replayer.finish())
}

struct CaseReplayer<'a> {
    rules: &'a Rules,
    case: &'a Case,
    verdict: Option<DisputedVerdict<'a>>,
    limits: PromptLimits,
    payout_inputs: PayoutInputs,
    /// Indexed by `Role`.
    submissions: [Submission; 3],
    /// The 1-based number of the current log entry.
    entry_number: usize,
    replay: CaseReplay,
}

impl CaseReplayer<'_> {
    fn apply_record(&mut self, record: &CaseLogRecord) -> Result<(), ReplayError> {
        let CaseLogRecord { entry, text } = record;
        let number = self.entry_number;
        let out_of_order = ReplayError::OutOfOrder(number);
        if !(text.is_empty() && entry.text_hash.is_zero()) {
            self.compare(format_args!("SHA-256 of the text of minute {number}"), entry.text_hash, sha256(text));
        }
        match entry.action {
            CaseLogAction::Opened => self.apply_opening(entry, text)?,
            CaseLogAction::Pleaded => self.apply_pleading(entry, text)?,
            CaseLogAction::Asked => {
                let prompt = self.build_prompt(entry).ok_or(out_of_order)?;
                self.compare(format_args!("Prompt of {}", format_job_name(entry)), keccak256(&prompt), entry.digest);
                let is_seat = matches!(entry.task_kind, TaskKind::Seat | TaskKind::ReviewSeat);
                if is_seat && self.replay.panels.iter().all(|panel| panel.task_kind != entry.task_kind) {
                    self.replay.panels.push(PanelReplay {
                        executor_count: 0,
                        task_kind: entry.task_kind,
                        lines: Vec::new(),
                        ruling: None,
                        result: None,
                    });
                }
                self.replay.start_run(entry, prompt);
            }
            CaseLogAction::Answered | CaseLogAction::Failed | CaseLogAction::FailedPermanently => {
                let result = match entry.action {
                    CaseLogAction::Answered => self.apply_answer(entry, text).ok_or(out_of_order)?,
                    _ => RunResult::Failed(OracleJobError::from_code(entry.code)),
                };
                self.replay.end_run(record, result).ok_or(out_of_order)?;
            }
            CaseLogAction::Ruled => self.apply_ruling(entry)?,
            CaseLogAction::Closed => {
                self.payout_inputs.close_reason = entry.code.try_into()?;
                let payout = *self.replay.payout.insert(self.payout_inputs.compute_payout());
                self.compare("Hash of the payout", payout.compute_digest(), entry.digest);
            }
        }
        Ok(())
    }

    fn apply_opening(&mut self, entry: &CaseLogEntry, text: &[u8]) -> Result<(), CourtError> {
        let case = self.case;
        let respondent = if case.is_market_case() { Address::ZERO } else { case.respondent };
        let params = ([case.id, case.market_id, case.claimed_outcome.into()], respondent, case.stake, case.window);
        self.compare("Hash of the market, claim, stake and window", keccak256(params.abi_encode()), entry.digest);
        if !case.is_market_case() {
            let claim = Claim::decode(text)?;
            self.compare("Claim", &claim.text, &case.claim);
            self.replay.claim = Some(claim);
        }
        Ok(())
    }

    fn apply_pleading(&mut self, entry: &CaseLogEntry, text: &[u8]) -> Result<(), CourtError> {
        let role = Role::try_from(u8::try_from(entry.slot).unwrap_or(u8::MAX))?;
        let pleading = decode_pleading(text)?;
        let to_filed = |exhibit| FiledExhibit { exhibit, ..FiledExhibit::default() };
        let result = self.verdict.map(|verdict| match role {
            Role::Respondent => verdict.judgment.verdict.outcome,
            _ => self.case.claimed_outcome,
        });
        self.submissions[role as usize] = Submission {
            party: entry.actor,
            role: Some(role),
            result,
            bond: if role == Role::Appellant { self.payout_inputs.get_appeal_bond() } else { self.case.stake },
            time: entry.time,
            statement: pleading.statement,
            exhibits: pleading.exhibits.into_iter().map(to_filed).collect(),
            payout: None,
            reward_weight: 0,
        };
        self.payout_inputs.answered |= role == Role::Respondent;
        if role == Role::Appellant {
            self.payout_inputs.appellant =
                Some(if entry.actor == self.submissions[0].party { Role::Claimant } else { Role::Respondent });
        }
        Ok(())
    }

    fn build_prompt(&self, entry: &CaseLogEntry) -> Option<String> {
        let replay = &self.replay;
        match entry.task_kind {
            TaskKind::Research | TaskKind::Extraction => None,
            TaskKind::Screen => {
                Some(build_screening_messages(&replay.claim.as_ref()?.text, &self.submissions[0].statement))
            }
            TaskKind::Snapshot | TaskKind::Recheck => {
                Some(prompt::build_snapshot_prompt(self.get_exhibit(entry.slot as usize)?, &self.limits))
            }
            TaskKind::Seat | TaskKind::ReviewSeat => {
                let first_seat = replay.iter_opinions(TaskKind::Seat).find(|(seat, _)| *seat == 0);
                let reasons = self
                    .rules
                    .truncate_text(first_seat.map_or("", |(_, opinion)| &opinion.reasons), self.limits.reasons);
                let subject = match self.verdict {
                    Some(verdict) => CaseSubject::Verdict { verdict, claimed: self.case.claimed_outcome },
                    None => CaseSubject::Claim(&replay.claim.as_ref()?.text),
                };
                let url = |slot| self.get_exhibit(slot).map_or("", |exhibit| &exhibit.url);
                let input = PanelInput {
                    subject,
                    statements: self.submissions.each_ref().map(|submission| submission.statement.as_str()),
                    exhibits: std::array::from_fn(|slot| (url(slot), self.get_excerpt(slot))),
                    first_ruling: (entry.task_kind == TaskKind::ReviewSeat)
                        .then_some((self.payout_inputs.first_ruling, &reasons)),
                };
                Some(prompt::build_panel_messages(self.rules, &input, &self.limits))
            }
        }
    }

    fn apply_answer(&mut self, entry: &CaseLogEntry, answer: &[u8]) -> Option<RunResult> {
        let name = format_job_name(entry);
        let (check_result, text) = match entry.task_kind {
            TaskKind::Research | TaskKind::Extraction => return None,
            TaskKind::Screen => parse_screening(self.rules, answer),
            TaskKind::Snapshot | TaskKind::Recheck => self.apply_snapshot(entry, answer)?,
            TaskKind::Seat | TaskKind::ReviewSeat => {
                let cited = self.verdict.into_iter().flat_map(prompt::iter_cited_entries);
                let excerpts = (0..EXHIBIT_SLOTS).map(|slot| (format!("x{}", slot + 1), self.get_excerpt(slot)));
                let evidence: Vec<_> =
                    excerpts.chain(cited.map(|entry| (entry.id.clone(), entry.text.as_str()))).collect();
                let opinion = replies::parse_opinion(self.rules, answer, &evidence);
                let recorded = Ruling::try_from(entry.code).ok()?;
                self.compare(format_args!("Ruling and quote of {name}"), opinion.ruling.label(), recorded.label());
                return Some(RunResult::Opinion(opinion));
            }
        };
        self.compare(format_args!("Finding of {name}"), check_result as u8, entry.code);
        Some(RunResult::Checked(check_result, text))
    }

    fn apply_snapshot(&mut self, entry: &CaseLogEntry, answer: &[u8]) -> Option<(CheckResult, String)> {
        let slot = entry.slot as usize;
        let (mut check_result, excerpt) =
            replies::parse_snapshot(self.rules, answer, self.limits.get_excerpt_limit(&self.get_exhibit(slot)?.url));
        let digest = if check_result == CheckResult::Passed { sha256(excerpt.as_bytes()) } else { B256::ZERO };
        self.compare(format_args!("SHA-256 of the excerpt in {}", format_job_name(entry)), digest, entry.digest);

        let filed = self.submissions.get_mut(slot / EXHIBITS_PER_SIDE)?.exhibits.get_mut(slot % EXHIBITS_PER_SIDE)?;
        if entry.task_kind == TaskKind::Snapshot && check_result != CheckResult::Malformed {
            filed.finding = Some(check_result);
        }
        let stored = &mut filed.snapshot;
        if entry.task_kind == TaskKind::Recheck {
            let stored = stored.as_mut()?;
            stored.changed = check_result != CheckResult::Malformed && digest != stored.sha256;
            check_result = if stored.changed { CheckResult::Failed } else { check_result };
        } else if check_result == CheckResult::Passed {
            let (excerpt, reported_by, time) = (excerpt.clone(), entry.actor, entry.time);
            *stored = Some(ExhibitSnapshot { excerpt, sha256: digest, reported_by, time, changed: false });
        }
        Some((check_result, excerpt))
    }

    fn apply_ruling(&mut self, entry: &CaseLogEntry) -> Result<(), CourtError> {
        let is_review = entry.task_kind == TaskKind::ReviewSeat;
        let votes: Vec<_> = self.replay.iter_opinions(entry.task_kind).map(|(_, opinion)| opinion.ruling).collect();
        let ruling = replies::tally_votes(&votes, is_review, self.payout_inputs.ruling);
        let subject = if is_review { "Tally of the panel of five" } else { "Tally of the panel of three" };
        self.compare(subject, ruling.label(), Ruling::try_from(entry.code)?.label());
        if let Some(panel) = self.replay.panels.last_mut() {
            panel.ruling = Some(ruling);
        }
        if !is_review {
            self.payout_inputs.first_ruling = ruling;
        }
        // The panel of three cannot change a verdict.
        if is_review || !self.payout_inputs.is_market_case || ruling != Ruling::Claimant {
            self.payout_inputs.ruling = ruling;
        }
        Ok(())
    }

    /// Compares the case's stored fields with the values replayed from its log.
    fn finish(mut self) -> CaseReplay {
        let (case, [claimant, respondent, appellant]) =
            (self.case, self.submissions.each_ref().map(|submission| submission.party));
        self.compare("Claimant", claimant, case.claimant);
        if self.payout_inputs.answered || case.is_market_case() {
            self.compare("Respondent", respondent, case.respondent);
        }
        self.compare("Appellant", appellant, case.appellant);
        self.compare("Answered", self.payout_inputs.answered, case.answered);
        self.compare("First ruling", self.payout_inputs.first_ruling.label(), case.first_ruling.label());
        self.compare("Ruling", self.payout_inputs.ruling.label(), case.ruling.label());
        self.compare("Ending", self.payout_inputs.close_reason as u8, case.close_reason as u8);
        let is_changed = |slot| self.get_snapshot(slot).is_some_and(|snapshot| snapshot.changed);
        let changed = (0..EXHIBIT_SLOTS).fold(0, |bits, slot| bits | u8::from(is_changed(slot)) << slot);
        self.compare("Changed exhibits", changed, case.changed_exhibits);
        let submissions = self.submissions.into_iter().filter(|submission| submission.role.is_some()).collect();
        CaseReplay { submissions, ..self.replay }
    }

    fn get_filed_exhibit(&self, slot: usize) -> Option<&FiledExhibit> {
        self.submissions.get(slot / EXHIBITS_PER_SIDE)?.exhibits.get(slot % EXHIBITS_PER_SIDE)
    }

    fn get_exhibit(&self, slot: usize) -> Option<&Exhibit> {
        Some(&self.get_filed_exhibit(slot)?.exhibit)
    }

    fn get_snapshot(&self, slot: usize) -> Option<&ExhibitSnapshot> {
        self.get_filed_exhibit(slot)?.snapshot.as_ref()
    }

    fn get_excerpt(&self, slot: usize) -> &str {
        self.get_snapshot(slot).map_or("", |snapshot| &snapshot.excerpt)
    }

    fn compare<T: PartialEq + Display>(&mut self, subject: impl Display, expected: T, found: T) {
        let subject = format!("Case {}: {subject}", self.case.id);
        self.replay.comparisons.push(Comparison::new(subject, expected, found));
    }
}

fn format_job_name(CaseLogEntry { task_kind, slot, .. }: &CaseLogEntry) -> String {
    let number = u64::from(*slot) + 1;
    match task_kind {
        TaskKind::Screen => "the screening".to_owned(),
        TaskKind::Snapshot => format!("the snapshot of exhibit {number}"),
        TaskKind::Recheck => format!("the second reading of exhibit {number}"),
        TaskKind::Seat => format!("seat {number} of 3"),
        _ => format!("seat {number} of 5"),
    }
}
