//! Applies a journal's steps to its rounds. It checks nothing, and skips a step that fits no round.

use super::{Participant, Round, RoundEnding};
use crate::judging::harness::VerdictError;
use crate::judging::merge::{EntryOrigin, MergedDossier, merge_dossiers};
use crate::judging::prompt::Retry;
use crate::judging::round::{LAST_ROUND, RESEARCHER_COUNT, RoundKind};
use crate::judging::rules::Rules;
use crate::market::{Step, StepKind};
use crate::terms::{Terms, UNRESOLVABLE};

/// The rounds after some prefix of a journal.
pub(crate) struct RoundReplay<'a> {
    rules: &'static Rules,
    /// Without them, no answer is read.
    terms: Option<&'a Terms>,
    /// Whether an accepted answer's text was unavailable. No later dossier can then be merged.
    has_missing_answer: bool,
    pub rounds: Vec<Round>,
}

impl<'a> RoundReplay<'a> {
    pub fn new(rules: &'static Rules, terms: Option<&'a Terms>) -> Self {
        Self { rules, terms, has_missing_answer: false, rounds: Vec::new() }
    }

    /// Returns the round that `step` belongs to.
    pub fn get_round(&self, step: &Step) -> Option<&Round> {
        self.rounds.get(self.get_round_index(step)?)
    }

    /// Returns the researcher or the seat that `step` belongs to.
    pub fn get_participant(&self, step: &Step) -> Option<&Participant> {
        let round = self.get_round(step)?;
        let participants = if step.kind.is_research() { &round.researchers } else { &round.seats };
        participants.get(usize::from(step.seat.unwrap_or(0)))
    }

    /// `text` is `None` if the step has one that is unavailable.
    pub fn apply_step(&mut self, step: &Step, text: Option<&[u8]>) {
        let has_rounds = self.rules.has_rounds;
        match step.kind {
            StepKind::RoundStarted => self.start_round(step),
            StepKind::InvestigationStarted if !has_rounds => self.start_round(step),
            StepKind::DossiersMerged => self.merge_round(step),
            _ => {}
        }
        self.has_missing_answer |= step.kind == StepKind::VerdictAccepted && text.is_none();
        let (rules, terms) = (self.rules, self.terms);
        let Some(round) = self.get_round_index(step).and_then(|index| self.rounds.get_mut(index)) else { return };
        apply_job_step(rules, terms, round, step, text);

        let ending = match step.kind {
            StepKind::RoundEnded if step.code != UNRESOLVABLE || round.kind == RoundKind::Regular(LAST_ROUND) => {
                Some(RoundEnding::Proposed(step.code))
            }
            StepKind::RoundEnded => Some(RoundEnding::NoWinner),
            StepKind::Reopened => Some(RoundEnding::Reopened),
            _ if has_rounds => None,
            _ => conclude_attempt(round, step),
        };
        if ending.is_some() {
            (round.ending, round.ended_at) = (ending, step.time);
        }
        if matches!(ending, Some(RoundEnding::Proposed(_))) {
            round.verdict_at = Some(step.time);
        }
    }

    /// Protocol 1's attempts can overlap.
    fn get_round_index(&self, step: &Step) -> Option<usize> {
        if self.rules.has_rounds { self.rounds.len() } else { step.attempt as usize }.checked_sub(1)
    }

    fn start_round(&mut self, step: &Step) {
        let has_rounds = self.rules.has_rounds;
        if let Some(previous) = self.rounds.last_mut().filter(|round| has_rounds && round.ending.is_none()) {
            (previous.ending, previous.ended_at) = (Some(RoundEnding::Abandoned), step.time);
        }
        let kind = match step.attempt {
            0 => RoundKind::Early,
            number => RoundKind::Regular(number.try_into().unwrap_or(u8::MAX)),
        };
        let create_participants = |count: u8| vec![Participant::default(); if has_rounds { count.into() } else { 1 }];
        self.rounds.push(Round {
            kind,
            starter: step.actor,
            started_at: step.time,
            executor_count: step.code,
            researchers: create_participants(RESEARCHER_COUNT),
            seats: create_participants(kind.get_seat_count()),
            merged: None,
            ending: None,
            ended_at: 0,
            verdict_at: None,
        });
    }

    fn merge_round(&mut self, step: &Step) {
        let Some((round, earlier)) = self.rounds.split_last_mut() else { return };
        let carried = match earlier.last().filter(|_| matches!(round.kind, RoundKind::Regular(2..))) {
            None => Some(Vec::new()),
            Some(_) if self.has_missing_answer => None,
            Some(previous) => previous.merged.as_ref().map(|merged| {
                merged.list_carried_entries(previous.list_judgments().flat_map(|it| it.verdict.citations.clone()))
            }),
        };
        if let (Some(carried), [Participant { dossier: Some(first), .. }, Participant { dossier: Some(second), .. }]) =
            (carried, &round.researchers[..])
        {
            round.merged = Some(merge_dossiers(&carried, [first, second], step.seed.try_into().unwrap_or(0)));
        }
    }
}

fn apply_job_step(rules: &Rules, terms: Option<&Terms>, round: &mut Round, step: &Step, text: Option<&[u8]>) {
    use StepKind::*;
    let participants = if step.kind.is_research() { &mut round.researchers } else { &mut round.seats };
    let Some(participant) = participants.get_mut(usize::from(step.seat.unwrap_or(0))) else { return };
    match step.kind {
        InvestigationStarted | JudgmentRequested => {
            return (participant.job_id, participant.is_pending) = (step.job_id, true);
        }
        InvestigationFailed | DossierRejected | JudgmentFailed => participant.failure_count += 1,
        DossierAccepted => participant.dossier = text.and_then(|text| rules.parse_dossier(text).ok()),
        VerdictMalformed => {
            participant.malformed_count = participant.malformed_count.saturating_add(1);
            let error = VerdictError::from_code(step.code).filter(|_| rules.has_rounds);
            participant.retry = error.map(|error| Retry::after(participant.retry, error));
        }
        VerdictAccepted => {
            let inputs = terms.zip(round.merged.as_ref()).zip(text);
            participant.judgment =
                inputs.and_then(|((terms, merged), text)| rules.read_verdict(terms, &merged.dossier, text).ok());
        }
        DossierDiscarded | RoundStarted | DossiersMerged | RoundEnded | Reopened => return,
    }
    (participant.is_pending, participant.executor, participant.model) = (false, step.actor, step.model.clone());
}

/// In protocol 1, the judge reads the one dossier as it is, and one answer or a failure of research ends an attempt.
fn conclude_attempt(round: &mut Round, step: &Step) -> Option<RoundEnding> {
    match step.kind {
        StepKind::DossierAccepted => {
            let dossier = round.researchers[0].dossier.clone()?;
            let origins = vec![EntryOrigin { researchers: [true, false], was_cited: false }; dossier.entries.len()];
            round.merged = Some(MergedDossier { dossier, origins });
            None
        }
        StepKind::VerdictAccepted => Some(RoundEnding::Proposed(round.seats[0].judgment.as_ref()?.verdict.outcome)),
        StepKind::InvestigationFailed | StepKind::DossierRejected | StepKind::DossierDiscarded => {
            Some(RoundEnding::NoWinner)
        }
        _ => None,
    }
}
