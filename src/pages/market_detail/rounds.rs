//! Each round's seats side by side, and how the round ended.

use construe_protocol::deployment::MIN_INDEPENDENT_EXECUTORS;
use construe_protocol::judging::harness::Judgment;
use construe_protocol::judging::round::{EARLY_CONFIDENCE_BPS, RoundKind};
use construe_protocol::resolution::{Participant, Round, RoundEnding};
use construe_protocol::terms::UNRESOLVABLE;
use leptos::prelude::*;

use super::evidence::format_round_name;
use super::judgment::{format_basis, is_judge_simulated, render_citations, render_reasons};
use crate::components::market::get_outcome_class;
use crate::components::{Tone, copyable_hash, notice, status_badge, untrusted_text};
use crate::state::format;
use crate::state::market::MarketState;

/// The rounds that reached their judges, newest first. `None` if there is none.
pub(super) fn render_rounds(state: &MarketState) -> Option<AnyView> {
    let judged = state.rounds.iter().rev().filter(|round| round.merged.is_some());
    let rounds: Vec<_> = judged.enumerate().map(|(index, round)| render_round(state, round, index == 0)).collect();
    (!rounds.is_empty()).then(|| rounds.into_any())
}

/// Only the latest round's citations refer to the entries of the Evidence tab.
fn render_round(state: &MarketState, round: &Round, is_latest: bool) -> AnyView {
    let name = format_round_name(round.kind);
    let seats = round.seats.iter().enumerate().map(|(index, seat)| render_seat(state, round, index, seat, is_latest));
    let seats = view! { <ol class="seats" aria-label="Judges">{seats.collect::<Vec<_>>()}</ol> }.into_any();
    // While trading is open, the seats of a failed early round would push the chart out of view.
    let is_expanded =
        is_latest && (round.kind != RoundKind::Early || matches!(round.ending, None | Some(RoundEnding::Proposed(_))));
    let seats = match is_expanded {
        true => seats,
        false => view! { <details><summary>"Each judge's reasons"</summary>{seats}</details> }.into_any(),
    };
    let ending = round.describe_ending(&state.market.terms).unwrap_or_else(|| describe_rule(round.kind));
    let time = if round.ending.is_some() { round.ended_at } else { round.started_at };
    let is_single_party = (1..MIN_INDEPENDENT_EXECUTORS).contains(&usize::from(round.executor_count));
    let trust_notice = (is_single_party && is_latest).then(|| {
        let executors = format::format_count(round.executor_count.into(), "executor");
        notice(Tone::Warn, format!("One party is trusted with this round: the deployment had only {executors}."))
    });
    view! {
        <section class="round stack tight" aria-label=name.clone()>
            <div class="row spread">
                <h3>{name.clone()}</h3>
                <span class="small muted">{format::format_datetime(time.into())}</span>
            </div>
            <p class="small muted prose">{untrusted_text(&ending)}</p>
            {trust_notice}
            {seats}
        </section>
    }
    .into_any()
}

fn describe_rule(kind: RoundKind) -> String {
    let (required, total) = (kind.get_required_seats(), kind.get_seat_count());
    format!("A verdict needs {required} of {total} judges to agree. None sees another's answer.")
}

fn get_answer_label<'a>(state: &'a MarketState, round: &Round, judgment: &Judgment) -> &'a str {
    match judgment.verdict.outcome {
        UNRESOLVABLE if round.kind == RoundKind::Early => "Too early",
        outcome => state.market.get_outcome_label(outcome),
    }
}

fn render_seat(state: &MarketState, round: &Round, index: usize, seat: &Participant, has_citations: bool) -> AnyView {
    let name = view! { <span class="small muted">{format!("Judge {}", index + 1)}</span> }.into_any();
    let Some(judgment) = &seat.judgment else {
        let status = match round.ending {
            None if seat.is_pending => status_badge(Tone::Busy, "Reading the evidence"),
            _ if seat.malformed_count > 0 => status_badge(Tone::Warn, "No valid answer"),
            _ => status_badge(Tone::Warn, "No answer"),
        };
        return view! { <li class="seat plain"><p class="row spread">{status}{name}</p></li> }.into_any();
    };
    let model =
        if is_judge_simulated() { format!("Simulated, in place of {}", seat.model) } else { seat.model.clone() };
    let is_counted = round.kind.get_vote(&judgment.verdict) == judgment.verdict.outcome;
    let threshold_notice = (!is_counted).then(|| {
        notice(
            Tone::Info,
            format!("Under {}, an early answer counts as undecided.", format::format_bps(EARLY_CONFIDENCE_BPS.into())),
        )
    });
    let executor =
        (round.executor_count > 0).then(|| view! { <p>"Executor "{copyable_hash(seat.executor)}</p> }.into_any());
    view! {
        <li class=format!("seat {}", get_outcome_class(&state.market, judgment.verdict.outcome.into()))>
            <div>
                <p class="row spread"><strong class="toned">{untrusted_text(get_answer_label(state, round, judgment))}</strong>" "{name}</p>
                <p class="small muted">{format_basis(judgment)}</p>
            </div>
            {threshold_notice}
            {render_reasons(state, judgment)}
            <footer class="muted">
                {render_citations(state, judgment).filter(|_| has_citations)}
                <p>{untrusted_text(&model)}</p>
                {executor}
            </footer>
        </li>
    }
    .into_any()
}
