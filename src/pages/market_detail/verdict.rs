//! The ruling, and the judges' answers behind it.

use construe_protocol::judging::harness::Judgment;
use construe_protocol::market::{Market, MarketStage};
use construe_protocol::resolution::RoundEnding;
use construe_protocol::terms::UNRESOLVABLE;
use leptos::prelude::*;

use super::judgment::{format_basis, is_judge_simulated, render_citations, render_reasons};
use super::rounds::render_rounds;
use crate::components::dispute_summary::render_dispute_summary;
use crate::components::market::get_outcome_class;
use crate::components::{Tone, notice, untrusted_text};
use crate::state::format;
use crate::state::market::MarketState;

pub(super) fn render_verdict(state: &MarketState) -> Option<AnyView> {
    let market = &state.market;
    let Some(ruling) = state.result.or(market.get_latest_ruling()) else { return render_undecided_rounds(state) };
    let label = market.get_outcome_label(ruling);
    let (title, standing) = match (state.stage, market.get_dispute_deadline()) {
        (MarketStage::Proposed, Some(close)) => {
            (format!("Proposed: {label}."), format!("Not final. Disputes close {}.", format::format_datetime(close)))
        }
        (MarketStage::Disputed, _) => {
            (format!("Proposed: {label}."), "Not final. The verdict is under dispute.".to_owned())
        }
        (_, None) => ("Unresolvable.".to_owned(), format!("No verdict came in time. {}", describe_refund(market))),
        _ if ruling == UNRESOLVABLE => ("Unresolvable.".to_owned(), format!("Final. {}", describe_refund(market))),
        _ => (format!("Resolved: {label}."), "Final.".to_owned()),
    };
    let halt_notice = (market.pool.is_halted && state.result.is_none()).then(|| {
        notice(Tone::Info, "This verdict came before the close, so trading is halted. It resumes if a dispute finds the verdict too early.")
    });
    let is_overturned = market.get_latest_ruling().is_some_and(|latest| latest != market.resolution.outcome);
    let overturned_label = is_overturned.then(|| {
        let text =
            if state.has_rounds() { "The judges' reasons, overturned" } else { "The judge's reasons, overturned" };
        view! { <h3 class="eyebrow overturned">{text}</h3> }.into_any()
    });
    let proposal = Some(RoundEnding::Proposed(market.resolution.outcome));
    let is_supported =
        market.get_latest_ruling().is_none() || state.rounds.iter().any(|round| round.ending == proposal);
    let reasons = match &state.judgment {
        _ if !is_supported => Some(notice(Tone::Bad, "The answers that the node sent do not give this verdict.")),
        _ if state.has_rounds() => render_rounds(state),
        judgment => judgment.as_ref().map(|judgment| render_single_judgment(state, judgment)),
    };
    let verdict = view! {
        <section class=format!("card verdict stack {}", get_outcome_class(market, ruling.into())) aria-label="Verdict">
            <div role="status"><h2 class="toned">{untrusted_text(&title)}</h2>" "<p class="muted">{standing}</p></div>
            {halt_notice}
            {render_dispute_summary(market)}
            {overturned_label}
            {reasons}
        </section>
    };
    Some(verdict.into_any())
}

fn describe_refund(market: &Market) -> String {
    let bond_note = if market.returns_bond_on_void() { "" } else { " The creator's bond is not returned." };
    format!("Deposits are refunded, less what was already withdrawn.{bond_note}")
}

fn render_undecided_rounds(state: &MarketState) -> Option<AnyView> {
    let rounds = render_rounds(state).filter(|_| state.has_rounds())?;
    let dispute = render_dispute_summary(&state.market);
    Some(
        view! { <section class="card stack" aria-label="Rounds"><h2>"No verdict yet"</h2>{dispute}{rounds}</section> }
            .into_any(),
    )
}

/// A protocol 1 verdict.
fn render_single_judgment(state: &MarketState, judgment: &Judgment) -> AnyView {
    let judge = if is_judge_simulated() { "simulated judge" } else { "judge" };
    view! {
        {render_reasons(state, judgment)}
        <div class="row spread small muted">
            <p>{format!("The {judge} was {}.", format_basis(judgment))}</p>
            {render_citations(state, judgment)}
        </div>
    }
    .into_any()
}
