//! Checks when each round started, how it merged its dossiers, and how it counted its seats.

use super::CheckKind::{self, Rounds};
use super::check::ReportBuilder;
use super::code::EXECUTOR_LIST;
use super::record::{FRAMEWORK, ORIGIN, STATE, TERMS, label_optional_outcome, label_outcome};
use crate::bundle::Bundle;
use crate::deployment::Backend;
use crate::judging::budgets::DossierLimits;
use crate::judging::round::{LAST_ROUND, RoundKind};
use crate::market::Step;
use crate::resolution::{Round, RoundEnding};
use crate::terms::{Terms, UNRESOLVABLE};

const ROUNDS: &[CheckKind] = &[Rounds];
const DAY: u64 = 86_400;

/// Checks the start of the last of `rounds`.
pub(super) fn check_start(builder: &mut ReportBuilder, bundle: &Bundle, rounds: &[Round]) -> Option<()> {
    let (round, earlier) = rounds.split_last()?;
    let terms = builder.require_input(ROUNDS, bundle.terms.as_ref(), TERMS)?;
    let is_permitted = get_opening(terms, round, earlier).is_some_and(|time| time <= round.started_at.into());
    builder.compare(Rounds, format_args!("{}: started in its turn and time", round.kind), true, is_permitted);

    let permitted_counts = match builder.require_input(ROUNDS, bundle.deployment, ORIGIN)?.backend {
        Backend::Ritual => 0..=0,
        Backend::Operator => 1..=builder.require_input(ROUNDS, bundle.executors.as_ref(), EXECUTOR_LIST)?.len(),
    };
    let count = usize::from(round.executor_count);
    let nearest = count.min(*permitted_counts.end()).max(*permitted_counts.start());
    builder.compare(Rounds, format_args!("{}: trusted executors", round.kind), nearest, count);
    Some(())
}

/// Returns the earliest start of `round`, or `None` if it cannot follow the `earlier` ones.
fn get_opening(terms: &Terms, round: &Round, earlier: &[Round]) -> Option<u64> {
    let previous = earlier.last().map(|previous| (previous.kind, previous.ending, u64::from(previous.ended_at)));
    let allows_early = terms.schedule?.early_resolution && round.started_at <= terms.get_last_early_time();
    match (round.kind, previous) {
        (_, Some((_, Some(RoundEnding::Proposed(_)), _))) => None,
        (RoundKind::Early, None) if allows_early => Some(0),
        (RoundKind::Early, Some((RoundKind::Early, Some(RoundEnding::NoWinner | RoundEnding::Reopened), ended_at))) => {
            allows_early.then(|| ended_at + (DAY << earlier.len().min(32)) / 2)
        }
        (RoundKind::Regular(1), None | Some((RoundKind::Early, ..))) => Some(terms.get_first_round_time().into()),
        (RoundKind::Regular(number @ 2..=LAST_ROUND), Some((kind, Some(RoundEnding::NoWinner), ended_at))) => {
            (kind == RoundKind::Regular(number - 1)).then_some(ended_at + if number == 2 { DAY } else { 3 * DAY })
        }
        _ => None,
    }
}

pub(super) fn check_merge(
    builder: &mut ReportBuilder,
    round: &Round,
    step: &Step,
    limits: Option<DossierLimits>,
) -> Option<()> {
    if let Some(limits) = builder.require_input(ROUNDS, limits, FRAMEWORK) {
        builder.compare(
            Rounds,
            format_args!("{}: size limit of the dossier", round.kind),
            step.seed,
            limits.total.into(),
        );
    }
    let merged = builder.require_input(ROUNDS, round.merged.as_ref(), "both researchers' dossiers")?;
    builder.compare(Rounds, format_args!("{}: merged dossier", round.kind), step.digest, merged.compute_digest());
    Some(())
}

/// `has_every_answer` is false if an accepted answer could not be read.
pub(super) fn check_tally(
    builder: &mut ReportBuilder,
    bundle: &Bundle,
    round: &Round,
    step: &Step,
    has_every_answer: bool,
) -> Option<()> {
    builder.require_input(ROUNDS, has_every_answer.then_some(()), "every seat's answer")?;
    let label = |outcome: Option<u8>| label_optional_outcome(bundle.terms.as_ref(), outcome);
    let (recorded, winner) = (Some(step.code).filter(|code| *code != UNRESOLVABLE), round.find_winner());
    builder.compare(
        Rounds,
        format_args!("{}: winner", round.kind),
        label(recorded),
        label(winner.map(|it| it.outcome)),
    );
    if round.seats.iter().any(|seat| seat.is_pending) || (winner.is_none() && round.is_winner_possible()) {
        builder.record_violation(Rounds, format_args!("{}: seats that were not heard", round.kind), "none", "some");
    }
    Some(())
}

/// Checks the stored verdict against the last round, which is `None` if none has started.
pub(super) fn check_verdict(
    builder: &mut ReportBuilder,
    bundle: &Bundle,
    last: Option<&Round>,
    has_every_answer: bool,
) -> Option<()> {
    let proposal = last.and_then(|round| match round.ending {
        Some(RoundEnding::Proposed(outcome)) => Some((round, outcome)),
        _ => None,
    });
    let has_verdict = bundle.state.is_some_and(|it| (it.verdict_at, it.outcome, it.confidence_bps) != (0, 0, 0));
    if proposal.is_none() && !has_verdict {
        return None;
    }
    let state = builder.require_input(ROUNDS, bundle.state, STATE)?;
    builder.compare(Rounds, "Time of the verdict", state.verdict_at, proposal.map_or(0, |(round, _)| round.ended_at));
    let label = |outcome| label_outcome(bundle.terms.as_ref(), outcome);
    builder.compare(Rounds, "Outcome", label(state.outcome), label(proposal.map_or(0, |(_, outcome)| outcome)));
    builder.require_input(ROUNDS, has_every_answer.then_some(()), "every seat's answer")?;
    let confidence_bps = proposal.and_then(|(round, _)| round.find_winner()).map_or(0, |winner| winner.confidence_bps);
    builder.compare(Rounds, "Confidence in basis points", state.confidence_bps, confidence_bps);
    Some(())
}
