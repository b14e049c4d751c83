//! Replays a journal, recomputing what the contracts computed at each step.

use std::fmt::Display;

use super::check::ReportBuilder;
use super::executors::{check_attestation, check_model};
use super::record::{FRAMEWORK, JOURNAL, ORIGIN, STATE, TERMS, label_outcome, label_step};
use super::{CheckKind, rounds};
use crate::bundle::{Bundle, JournalRecord};
use crate::comparison::Labelled;
use crate::framework::Framework;
use crate::judging::budgets::DossierLimits;
use crate::judging::dossier::{Dossier, DossierError};
use crate::judging::harness::{Judgment, VerdictError};
use crate::judging::prompt::RoundHasher;
use crate::market::{Step, StepKind};
use crate::resolution::{Round, RoundReplay};
use crate::terms::Terms;

const MARKET_ID: &str = "the market's id";
const DOSSIER: &str = "a readable dossier";
const ACCEPTED: &str = "accepted";

struct JournalChecker<'a> {
    builder: &'a mut ReportBuilder,
    bundle: &'a Bundle,
    framework: Option<&'a Framework>,
    replay: RoundReplay<'a>,
    /// For the dossier that judges are reading.
    hasher: Option<RoundHasher>,
    judgment_count: u64,
    /// Whether every accepted answer so far could be read.
    has_every_answer: bool,
}

/// Returns the replayed rounds, or `None` without a `journal`.
pub(super) fn check_journal_steps(
    builder: &mut ReportBuilder,
    bundle: &Bundle,
    journal: Option<&[JournalRecord]>,
    framework: Option<&Framework>,
) -> Option<Vec<Round>> {
    use CheckKind::*;
    let has_rounds = bundle.rules.has_rounds;
    let Some(journal) = journal else {
        if bundle.state.is_none_or(|state| state.steps > 0) {
            let kinds = [Rounds, Model, Binding, Dossier, Schema, Sources, Prompt, Harness, Citations, Attestation];
            builder.require_input(&kinds[if has_rounds { 0 } else { 2 }..], journal, JOURNAL);
        }
        return None;
    };
    let replay = RoundReplay::new(bundle.rules, bundle.terms.as_ref());
    let mut checker =
        JournalChecker { builder, bundle, framework, replay, hasher: None, judgment_count: 0, has_every_answer: true };
    for (record, index) in journal.iter().zip(0..) {
        checker.check_step(record, index);
    }

    let accepted = journal.iter().rev().filter(|record| record.step.kind == StepKind::DossierAccepted);
    for record in accepted.take(if has_rounds { 2 } else { 1 }) {
        checker.check_schema(record);
        checker.check_sources(record);
    }
    if has_rounds {
        rounds::check_verdict(checker.builder, bundle, checker.replay.rounds.last(), checker.has_every_answer);
    } else {
        let answer = journal.iter().rfind(|record| record.step.kind == StepKind::VerdictAccepted);
        if let Some(state) = bundle.state.filter(|state| state.verdict_at != 0 || answer.is_some()) {
            let time = answer.map_or(0, |record| record.step.time);
            checker.builder.compare(Harness, "Time of the verdict", state.verdict_at, time);
        }
    }
    Some(checker.replay.rounds)
}

impl<'a> JournalChecker<'a> {
    fn check_step(&mut self, record: &JournalRecord, index: u64) -> Option<()> {
        let (step, bundle) = (&record.step, self.bundle);
        self.replay.apply_step(step, record.get_text());
        match step.kind {
            StepKind::RoundStarted => rounds::check_start(self.builder, bundle, &self.replay.rounds),
            StepKind::InvestigationStarted => self.check_binding(step, index),
            StepKind::DossierAccepted | StepKind::DossierRejected => self.check_dossier(record),
            StepKind::DossiersMerged => {
                let limits = self.get_limits(step);
                rounds::check_merge(self.builder, self.replay.get_round(step)?, step, limits)
            }
            StepKind::JudgmentRequested => self.check_prompt(step),
            StepKind::VerdictAccepted | StepKind::VerdictMalformed => self.check_answer(record),
            StepKind::RoundEnded => {
                rounds::check_tally(self.builder, bundle, self.replay.get_round(step)?, step, self.has_every_answer)
            }
            StepKind::InvestigationFailed | StepKind::JudgmentFailed | StepKind::DossierDiscarded => None,
            StepKind::Reopened => None,
        }
    }

    fn require_terms(&mut self, kinds: &[CheckKind]) -> Option<&'a Terms> {
        self.builder.require_input(kinds, self.bundle.terms.as_ref(), TERMS)
    }

    fn get_limits(&self, step: &Step) -> Option<DossierLimits> {
        let judge_bytes = self.framework.map(|framework| framework.part_sizes().judge.into());
        let (terms, budgets) = (self.bundle.terms.as_ref()?, self.bundle.deployment?.backend.budgets());
        self.replay.get_round(step)?.get_limits(self.bundle.rules, terms, &budgets, judge_bytes)
    }

    /// Protocol 1 numbers the judge's tries over the whole market.
    fn label_try(&self, step: &Step) -> String {
        if step.seat.is_some() { label_step(step) } else { format!("try {}", self.judgment_count) }
    }

    fn check_executor(&mut self, step: &Step) {
        check_attestation(self.builder, self.bundle, step.job_id, step.actor, step.workload_id);
        if self.bundle.rules.has_rounds {
            check_model(self.builder, self.bundle, format_args!("Model of {}", label_step(step)), &step.model);
        }
    }

    fn check_binding(&mut self, step: &Step, index: u64) -> Option<()> {
        let terms = self.require_terms(&[CheckKind::Binding])?;
        let id = self.builder.require_input(&[CheckKind::Binding], self.bundle.market_id, MARKET_ID)?;
        let mut subject = label_step(step);
        if self.bundle.rules.has_rounds {
            let seed = (self.bundle.rules.get_judge_seed)(id, index);
            self.builder.compare(CheckKind::Binding, format_args!("Seed of {subject}"), step.seed, seed);
        }
        subject[..1].make_ascii_uppercase();
        self.builder.compare(CheckKind::Binding, subject, step.digest, terms.compute_request_binding(id));
        Some(())
    }

    fn check_dossier(&mut self, record: &JournalRecord) -> Option<()> {
        let step = &record.step;
        self.check_executor(step);
        self.hasher = None;
        let terms = self.require_terms(&[CheckKind::Dossier])?;
        self.builder.require_input(&[CheckKind::Dossier], self.bundle.deployment, ORIGIN)?;
        let (text, limits) = (record.get_text()?, self.get_limits(step));
        let limits = self.builder.require_input(&[CheckKind::Dossier], limits, FRAMEWORK)?;
        let found = self.bundle.rules.check_dossier(terms, text, limits).map(|_| ACCEPTED).map_err(Some);
        let is_accepted = step.kind == StepKind::DossierAccepted;
        let expected = if is_accepted { Ok(ACCEPTED) } else { Err(DossierError::from_code(step.code)) };
        let [expected, found] = [expected, found].map(label_result);
        self.builder.compare(CheckKind::Dossier, format_args!("The rules in {}", label_step(step)), expected, found);
        Some(())
    }

    fn check_schema(&mut self, record: &JournalRecord) -> Option<()> {
        const SCHEMA: &[CheckKind] = &[CheckKind::Schema];
        let framework = self.builder.require_input(SCHEMA, self.framework, FRAMEWORK)?;
        let reply = record.get_text().and_then(|text| self.bundle.rules.parse_reply(text).ok());
        let dossier = reply.and_then(|reply| serde_json::from_str(reply.text).ok());
        let dossier = self.builder.require_input(SCHEMA, dossier, DOSSIER)?;
        let violations = framework.find_schema_violations(&dossier).ok();
        let violations = self.builder.require_input(SCHEMA, violations, "a schema that can be applied")?;
        let found: Vec<_> = violations.iter().take(5).map(ToString::to_string).collect();
        self.builder.compare(CheckKind::Schema, "Breaches of the schema", label_count(&[]), label_count(&found));
        Some(())
    }

    fn check_sources(&mut self, record: &JournalRecord) -> Option<()> {
        let terms = self.require_terms(&[CheckKind::Sources])?;
        let dossier = record.get_text().and_then(|text| self.bundle.rules.parse_dossier(text).ok());
        let entries = self.builder.require_input(&[CheckKind::Sources], dossier, DOSSIER)?.entries;
        let is_allowed = self.bundle.rules.is_source_allowed;
        let outside = entries.iter().filter(|entry| !is_allowed(&terms.source_allowlist, &entry.source));
        let outside: Vec<_> = outside.map(|entry| entry.source.clone()).collect();
        let subject = format_args!("Sources outside the allowlist, of {}", entries.len());
        self.builder.compare(CheckKind::Sources, subject, label_count(&[]), label_count(&outside));
        Some(())
    }

    fn check_prompt(&mut self, step: &Step) -> Option<()> {
        const PROMPT: &[CheckKind] = &[CheckKind::Prompt];
        self.judgment_count += 1;
        let (label, rules) = (self.label_try(step), self.bundle.rules);
        if let Some(id) = self.builder.require_input(PROMPT, self.bundle.market_id, MARKET_ID) {
            let seed = (rules.get_judge_seed)(id, self.judgment_count - 1);
            self.builder.compare(CheckKind::Prompt, format_args!("Seed of {label}"), step.seed, seed);
        }
        let retry = self.replay.get_participant(step).and_then(|seat| seat.retry);
        if retry.is_some() || step.code != 0 {
            let code = retry.map_or(0, |retry| retry.last_error.code());
            self.builder.compare(CheckKind::Prompt, format_args!("Fault named in {label}"), step.code, code);
        }
        let terms = self.require_terms(PROMPT)?;
        let framework = self.builder.require_input(PROMPT, self.framework, FRAMEWORK)?;
        if self.hasher.is_none() {
            let prompt = self.replay.get_round(step).and_then(|round| round.create_prompt(rules, terms));
            self.hasher = prompt.map(|prompt| framework.create_round_hasher(prompt));
        }
        let hasher = self.builder.require_input(PROMPT, self.hasher.as_ref(), DOSSIER)?;
        let found = hasher.compute_hash(step.seat.unwrap_or(0), retry);
        self.builder.compare(CheckKind::Prompt, format_args!("Prompt of {label}"), step.digest, found);
        Some(())
    }

    fn check_answer(&mut self, record: &JournalRecord) -> Option<()> {
        let step = &record.step;
        self.check_executor(step);
        let (is_accepted, label) = (step.kind == StepKind::VerdictAccepted, self.label_try(step));
        let kinds: &[CheckKind] =
            if is_accepted { &[CheckKind::Harness, CheckKind::Citations] } else { &[CheckKind::Harness] };
        let judgment = self.replay.get_participant(step).and_then(|seat| seat.judgment.clone()).filter(|_| is_accepted);
        self.has_every_answer &= judgment.is_some() || !is_accepted;
        let terms = self.require_terms(kinds)?;
        let merged = self.replay.get_round(step).and_then(|round| round.merged.as_ref());
        let dossier = &self.builder.require_input(kinds, merged, DOSSIER)?.dossier;
        let text = self.builder.require_input(kinds, record.get_text(), "the judge's answer")?;
        let parsed = judgment.map_or_else(|| self.bundle.rules.read_verdict(terms, dossier, text), Ok);
        let expected = if is_accepted { Ok(step.digest) } else { Err(VerdictError::from_code(step.code)) };
        let found = parsed.as_ref().map(|parsed| parsed.verdict.compute_digest()).map_err(|error| Some(*error));
        let [expected, found] = [expected, found].map(label_result);
        self.builder.compare(CheckKind::Harness, format_args!("Answer to {label}"), expected, found);
        if !is_accepted {
            return None;
        }
        check_citations(self.builder, dossier, &parsed);

        // In protocol 1, this answer is the verdict.
        let verdict = parsed.ok().filter(|_| !self.bundle.rules.has_rounds)?.verdict;
        let state = self.builder.require_input(&[CheckKind::Harness], self.bundle.state, STATE)?;
        let format_result = |outcome| label_outcome(Some(terms), outcome);
        self.builder.compare(
            CheckKind::Harness,
            "Outcome",
            format_result(state.outcome),
            format_result(verdict.outcome),
        );
        self.builder.compare(
            CheckKind::Harness,
            "Confidence in basis points",
            state.confidence_bps,
            verdict.confidence_bps,
        );
        Some(())
    }
}

fn check_citations(builder: &mut ReportBuilder, dossier: &Dossier, parsed: &Result<Judgment, VerdictError>) {
    use VerdictError::{NoCitations, QuoteNotFound, TooManyCitations, UnknownCitation};
    const IN_DOSSIER: &str = "in the dossier";
    let id = |index: &u16| dossier.entries[usize::from(*index)].id.clone();
    match parsed {
        Ok(Judgment { verdict, quote, quoted_entry, .. }) => {
            let cited: Vec<_> = verdict.citations.iter().map(id).collect();
            builder.compare(
                CheckKind::Citations,
                format_args!("Entries {}", format_list(&cited)),
                IN_DOSSIER,
                IN_DOSSIER,
            );
            if let Some(entry) = quoted_entry {
                builder.compare(CheckKind::Citations, format_args!("The quote, in {}", id(entry)), quote, quote);
            }
        }
        Err(error @ (NoCitations | TooManyCitations | UnknownCitation | QuoteNotFound)) => {
            builder.record_violation(CheckKind::Citations, "Citations and quote", IN_DOSSIER, error);
        }
        Err(_) => builder.record_missing_input(CheckKind::Citations, "a readable answer"),
    }
}

/// The error is `None` for a code that names none.
fn label_result<T: Display, E: Display>(result: Result<T, Option<E>>) -> Labelled<Result<T, Option<E>>> {
    let label = match &result {
        Ok(value) => value.to_string(),
        Err(Some(error)) => format!("refused: {error}"),
        Err(None) => "refused for an unknown reason".to_owned(),
    };
    Labelled(result, label)
}

fn label_count(items: &[String]) -> Labelled<usize> {
    Labelled(items.len(), format_list(items))
}

fn format_list(items: &[String]) -> String {
    if items.is_empty() { "none".to_owned() } else { items.join(", ") }
}
