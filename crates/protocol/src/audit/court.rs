//! Replays every case against a verdict, and checks the market's dispute state against the cases and the vote.

use alloy_primitives::U256;

use super::CheckKind;
use super::check::ReportBuilder;
use super::executors::{check_attestation, check_model};
use super::record::{DISPUTES, FRAMEWORK, ORIGIN, STATE, TERMS, label_optional_outcome};
use crate::bundle::{Bundle, CaseFile, DisputeRecord};
use crate::court::{
    Case, CaseLogAction, CaseReplay, CaseStage, CourtDecoder, DisputedVerdict, INVALID_MARKET, MarketDisputeState,
    Poll, TaskKind, VoteStage, find_disputed_verdict,
};
use crate::framework::Framework;
use crate::market::amm::MAX_CASH;
use crate::releases::get_court_decoder;
use crate::resolution::Round;
use crate::terms::TOO_EARLY;
use crate::version::Protocol;

const COURT: &[CheckKind] = &[CheckKind::Disputes];

type RecordChecker =
    fn(&mut ReportBuilder, &Bundle, &DisputeRecord, Option<&[Round]>, Option<&Framework>) -> Option<()>;

/// The code that reads and audits the court. Most markets have no case, so the site loads it on demand.
pub struct CourtAudit {
    /// Returns the decoder of a protocol's `CourtLens`.
    pub get_decoder: fn(Protocol) -> &'static CourtDecoder,
    check_record: RecordChecker,
}

/// Covers every protocol.
pub static COURT_AUDIT: CourtAudit = CourtAudit { get_decoder: get_court_decoder, check_record: check_dispute_record };

/// `rounds` is `None` if a step is missing from the journal.
pub(super) fn check_disputes(
    builder: &mut ReportBuilder,
    bundle: &Bundle,
    rounds: Option<&[Round]>,
    framework: Option<&Framework>,
    court: Option<&CourtAudit>,
) -> Option<()> {
    let disputes = builder.require_input(COURT, bundle.get_complete_disputes(), DISPUTES)?;
    disputes.state?;
    let court = builder.require_input(COURT, court, "the court's rules")?;
    (court.check_record)(builder, bundle, disputes, rounds, framework)
}

fn check_dispute_record(
    builder: &mut ReportBuilder,
    bundle: &Bundle,
    disputes: &DisputeRecord,
    rounds: Option<&[Round]>,
    framework: Option<&Framework>,
) -> Option<()> {
    let dispute_state = disputes.state?;
    builder.compare(CheckKind::Disputes, "Cases", dispute_state.case_count as usize, disputes.cases.len());
    check_case_outcomes(builder, bundle, disputes, &dispute_state);
    if let Some(poll) = &disputes.poll {
        check_vote(builder, bundle, &dispute_state, poll);
        if let Some(CaseFile { case, .. }) = disputes.cases.last().filter(|file| file.case.details.is_some()) {
            let (seed, closed_at) = poll.moments.map(|source| (source.seed, source.closed_at)).unwrap_or_default();
            builder.compare(CheckKind::Disputes, "The seed of the vote's moments", case.log_head_hash, seed);
            builder.compare(CheckKind::Disputes, "The end of the vote's moments", case.deadline, closed_at);
        }
    }

    if let Some(rounds) = rounds {
        check_verdict_times(builder, rounds, disputes);
    }

    let terms = builder.require_input(COURT, bundle.terms.as_ref(), TERMS)?;
    let judge = builder.require_input(COURT, framework, FRAMEWORK)?.judge();
    let budgets = builder.require_input(COURT, bundle.deployment, ORIGIN)?.backend.budgets();
    for CaseFile { case, log: minutes } in &disputes.cases {
        let disputed = rounds.and_then(|rounds| find_disputed_verdict(rounds, case));
        let (dossier, judgment) = builder.require_input(COURT, disputed, "the verdict under dispute")?;
        let verdict = DisputedVerdict { terms, judge, dossier: &dossier, judgment: &judgment };
        builder.compare(
            CheckKind::Disputes,
            format_args!("Case {}: Minutes", case.id),
            case.log_entry_count as usize,
            minutes.len(),
        );
        builder.compare(CheckKind::Disputes, format_args!("Case {}: Length of a claim", case.id), 0, case.claim.len());
        // No market can require a larger bond, and the payout arithmetic would overflow on one.
        let bond = if is_superseded(case) { case.stake } else { dispute_state.bond };
        builder.compare(CheckKind::Disputes, format_args!("Case {}: Bond", case.id), bond.min(MAX_CASH), case.stake);
        if case.stake > MAX_CASH {
            continue;
        }
        match CaseReplay::from_log(bundle.rules, case, minutes, Some(verdict), &budgets) {
            Ok(replay) => replay
                .comparisons
                .into_iter()
                .for_each(|comparison| builder.add_comparison(CheckKind::Disputes, comparison)),
            Err(error) => builder.record_violation(
                CheckKind::Disputes,
                format_args!("Case {}", case.id),
                "a record in order",
                error,
            ),
        }
        for minute in minutes.iter().map(|entry| &entry.entry).filter(|minute| minute.action == CaseLogAction::Answered)
        {
            check_attestation(builder, bundle, minute.job_id, minute.actor, minute.workload_id);
            // An operator copies a page without a model.
            let is_copy = matches!(minute.task_kind, TaskKind::Snapshot | TaskKind::Recheck) && minute.model.is_empty();
            if case.details.is_some() && !is_copy {
                check_model(builder, bundle, format_args!("Model of job {}", minute.job_id), &minute.model);
            }
        }
    }
    Some(())
}

/// A case that names no verdict of a complete journal is a mismatch, and not missing data.
fn check_verdict_times(builder: &mut ReportBuilder, rounds: &[Round], disputes: &DisputeRecord) {
    for CaseFile { case, .. } in &disputes.cases {
        let Some(details) = case.details else { continue };
        let has_verdict = rounds.iter().any(|round| round.verdict_at == Some(details.verdict_at));
        let subject = format_args!("Case {}: A round gave a verdict at {}", case.id, details.verdict_at);
        builder.compare(CheckKind::Disputes, subject, true, has_verdict);
    }
}

fn check_case_outcomes(
    builder: &mut ReportBuilder,
    bundle: &Bundle,
    disputes: &DisputeRecord,
    dispute_state: &MarketDisputeState,
) {
    let cases = || disputes.cases.iter().map(|file| &file.case);
    // With the case count, these two checks detect a duplicated case or one from another market.
    let ascending = cases().is_sorted_by(|earlier, later| earlier.id < later.id);
    builder.compare(CheckKind::Disputes, "Each case once, oldest first", true, ascending);
    if let Some(id) = builder.require_input(COURT, bundle.market_id, "the market's id") {
        let matching_count = cases().filter(|case| case.market_id == id).count();
        builder.compare(CheckKind::Disputes, "Cases about this market", disputes.cases.len(), matching_count);
    }
    let open_count = cases().filter(|case| case.stage != CaseStage::Closed).count();
    builder.compare(CheckKind::Disputes, "Open cases", dispute_state.open_case_count as usize, open_count);
    let [recorded, ordered] =
        [dispute_state.get_ordered_outcome(), MarketDisputeState::derive_ordered_outcome(cases())]
            .map(|change| label_optional_outcome(bundle.terms.as_ref(), change));
    builder.compare(CheckKind::Disputes, "The change that the panels ordered", recorded, ordered);
    if cases().any(|case| case.details.is_some()) {
        let present: Vec<_> = cases().filter(|case| !is_superseded(case)).collect();
        builder.compare(
            CheckKind::Disputes,
            "Cases against the present verdict",
            dispute_state.has_case().into(),
            present.len(),
        );
        let is_invalid = present.iter().any(|case| case.get_changed_result() == Some(INVALID_MARKET));
        builder.compare(
            CheckKind::Disputes,
            "Found invalid",
            is_invalid,
            dispute_state.ordered_outcome == INVALID_MARKET,
        );
    }
}

/// Whether `case` found its verdict too early, so that the market went on without it.
fn is_superseded(case: &Case) -> bool {
    case.get_changed_result() == Some(TOO_EARLY)
}

fn check_vote(
    builder: &mut ReportBuilder,
    bundle: &Bundle,
    dispute_state: &MarketDisputeState,
    poll: &Poll,
) -> Option<()> {
    let counted = poll.tallies.iter().fold(U256::ZERO, |sum, tally| sum.saturating_add(*tally));
    builder.compare(CheckKind::Disputes, "Revealed weight", poll.revealed, counted);
    if dispute_state.vote != VoteStage::Called {
        let recorded = (dispute_state.vote == VoteStage::Carried).then_some(dispute_state.voted_outcome);
        let [recorded, carried] =
            [recorded, poll.get_carried_outcome()].map(|change| label_optional_outcome(bundle.terms.as_ref(), change));
        builder.compare(CheckKind::Disputes, "The change that the vote carried", recorded, carried);
    }
    let left =
        dispute_state.get_ordered_outcome().unwrap_or(builder.require_input(COURT, bundle.state, STATE)?.outcome);
    let [left, standing] =
        [left, poll.standing_outcome].map(|result| label_optional_outcome(bundle.terms.as_ref(), Some(result)));
    builder.compare(CheckKind::Disputes, "The result that was voted on", left, standing);
    Some(())
}
