//! The five stages, the range of payout dates, and the failed attempts.

use construe_protocol::judging::dossier::DossierError;
use construe_protocol::judging::harness::VerdictError;
use construe_protocol::judging::round::RoundKind;
use construe_protocol::market::{JournalEntry, MarketStage, OracleJobError, Step, StepKind};
use leptos::prelude::*;

use super::evidence::format_round_name;
use crate::components::{Tone, icon, status_badge, untrusted_text};
use crate::state::format::{self, format_datetime};
use crate::state::market::MarketState;

const MAX_VISIBLE_FAILURES: usize = 10;
const MAX_ERROR_CHARS: usize = 300;

pub(super) fn render_timeline(state: &MarketState) -> AnyView {
    let market = &state.market;
    let stage_index = match state.stage {
        MarketStage::Trading => 0,
        MarketStage::Closed | MarketStage::Researching => 1,
        MarketStage::Judging => 2,
        MarketStage::Proposed | MarketStage::Disputed => 3,
        MarketStage::Decided | MarketStage::Final => 5,
    };
    let (closes, window) = (u64::from(market.pool.closes_at), u64::from(market.pool.dispute_window));
    let first_round_at = u64::from(market.terms.get_first_round_time());
    // The earliest time of a verdict, apart from an early one.
    let next_round_at = if state.stage == MarketStage::Closed {
        first_round_at.max(market.progress.due_at.into())
    } else {
        first_round_at
    };
    let judged = Some(market.resolution.verdict_at).filter(|timestamp| *timestamp > 0);
    let pending = |placeholder: &str| if stage_index == 5 { "None in time".to_owned() } else { placeholder.to_owned() };
    let trading = match judged.filter(|_| market.resolution.is_early) {
        Some(time) if u64::from(time) < closes => format!("Halted {}", format_datetime(time.into())),
        _ => format!("Until {}", format_datetime(closes)),
    };
    let round_number =
        market.resolution.round.saturating_add((stage_index < 2 && state.stage != MarketStage::Researching).into());
    let research = match state.get_evidence_round().filter(|_| stage_index > 1) {
        Some(round) if state.has_rounds() => {
            format!("{}, {}", format_round_name(round.kind), format_datetime(round.started_at.into()))
        }
        Some(round) => format_datetime(round.started_at.into()),
        None if !state.has_rounds() => pending("Anyone may start it"),
        None if state.stage == MarketStage::Researching => "In progress".to_owned(),
        None => pending(&format!("Round {round_number} from {}", format_datetime(next_round_at))),
    };
    let verdict_rule = match round_number {
        _ if !state.has_rounds() => "After the research",
        0 | 1 => "If 3 of 3 judges agree",
        _ => "If 3 of 5 judges agree",
    };
    let steps = [
        ("Trading", trading),
        ("Research", research),
        ("Verdict", judged.map_or_else(|| pending(verdict_rule), |timestamp| format_datetime(timestamp.into()))),
        (
            "Disputes",
            market.get_dispute_deadline().map_or_else(
                || pending(&format!("For {}", format::format_duration(window))),
                |close| format!("Until {}", format_datetime(close)),
            ),
        ),
        ("Final", state.result.map_or("Claims open", |result| market.get_outcome_label(result)).to_owned()),
    ];
    let step = |(index, (name, detail)): (usize, (&'static str, String))| {
        let done = (index < stage_index)
            .then(|| view! { {icon("check")}<span class="visually-hidden">"Done: "</span> }.into_any());
        view! {
            <li class=if index < stage_index { "done" } else { "" } aria-current=(index == stage_index).then_some("step")>
                <span class="dot">{done}</span><strong>{name}</strong>" "<span class="muted">{untrusted_text(&detail)}</span>
            </li>
        }
        .into_any()
    };
    let payout = match (state.stage, market.get_dispute_deadline()) {
        (MarketStage::Decided | MarketStage::Final, _) => "Payouts are open, and never expire.".to_owned(),
        (MarketStage::Disputed, _) => "Payouts wait until the dispute has ended.".to_owned(),
        (_, Some(close)) => format!("Payouts open on {}, unless the verdict is disputed.", format_datetime(close)),
        (_, None) if state.has_rounds() => format!(
            "Payouts open on {} at the earliest{}. If the judges do not agree, another round follows, up to three. With no verdict by {}, net deposits are refunded. An outage extends that date.",
            format::format_date(next_round_at.max(state.snapshot.timestamp) + window),
            if market.progress.early_at.is_some() { ", unless the market is resolved early" } else { "" },
            format::format_date(market.get_verdict_deadline()),
        ),
        (_, None) => format!(
            "Payouts open on {} at the earliest and, unless disputed, on {} at the latest. With no verdict by {}, net deposits are refunded.",
            format::format_date(closes.max(state.snapshot.timestamp) + window),
            format::format_date(market.get_verdict_deadline() + window),
            format::format_date(market.get_verdict_deadline()),
        ),
    };
    view! {
        <section class="stack" aria-label="Timeline">
            <h2>"Timeline"</h2>
            <ol class="timeline">{steps.into_iter().enumerate().map(step).collect::<Vec<_>>()}</ol>
            <p class="small muted prose">{payout}</p>
            {render_failures(&state.journal)}
        </section>
    }
    .into_any()
}

fn render_failures(journal: &[JournalEntry]) -> Option<AnyView> {
    let failed: Vec<_> = journal.iter().rev().filter_map(|entry| Some((entry, describe_failure(entry)?))).collect();
    let item = |(JournalEntry { step, .. }, (summary, cause)): &(&JournalEntry, (&str, String))| {
        view! {
            <li>
                <p class="row spread">{status_badge(Tone::Warn, format!("{}: {summary}", format_job_name(step)))}<span class="small muted">{format_datetime(step.time.into())}</span></p>
                <p class="small muted">{untrusted_text(cause)}</p>
            </li>
        }
        .into_any()
    };
    let earlier = failed
        .len()
        .checked_sub(MAX_VISIBLE_FAILURES + 1)
        .map(|more| view! { <li class="small muted">{format!("And {} earlier.", more + 1)}</li> }.into_any());
    let items: Vec<_> = failed.iter().take(MAX_VISIBLE_FAILURES).map(item).collect();
    (!items.is_empty())
        .then(|| view! { <ul class="list" aria-label="Failed attempts">{items}{earlier}</ul> }.into_any())
}

/// `Round 1, judge 2`, or `Attempt 1` in protocol 1.
fn format_job_name(step: &Step) -> String {
    let Some(seat) = step.seat else { return format!("Attempt {}", step.attempt) };
    let kind = if step.attempt == 0 { RoundKind::Early } else { RoundKind::Regular(step.attempt as u8) };
    let is_research = matches!(step.kind, StepKind::InvestigationFailed | StepKind::DossierRejected);
    format!("{}, {} {}", format_round_name(kind), if is_research { "researcher" } else { "judge" }, u16::from(seat) + 1)
}

fn describe_failure(JournalEntry { step, text }: &JournalEntry) -> Option<(&'static str, String)> {
    let failure = || {
        let oracle_message: String = String::from_utf8_lossy(text).chars().take(MAX_ERROR_CHARS).collect();
        let oracle_message =
            if oracle_message.is_empty() { oracle_message } else { format!(" It said: “{oracle_message}”") };
        OracleJobError::from_code(step.code).map(|failure| format!("{failure}{oracle_message}"))
    };
    let (summary, cause) = match step.kind {
        StepKind::InvestigationFailed => ("the research failed", failure()),
        StepKind::JudgmentFailed => ("no answer came", failure()),
        StepKind::DossierRejected => {
            ("the dossier was rejected", DossierError::from_code(step.code).map(|fault| fault.to_string()))
        }
        StepKind::VerdictMalformed => {
            ("the answer was malformed", VerdictError::from_code(step.code).map(|fault| fault.to_string()))
        }
        StepKind::DossierDiscarded => {
            ("the dossier was discarded", Some("The judge gave no verdict on it in the tries allowed.".to_owned()))
        }
        _ => return None,
    };
    Some((summary, cause.unwrap_or_default()))
}
