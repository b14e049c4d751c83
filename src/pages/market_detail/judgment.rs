//! The parts of one judge's answer.

use construe_protocol::judging::harness::Judgment;
use leptos::prelude::*;

use super::evidence;
use crate::components::{Tone, button, notice, untrusted_text};
use crate::state::chain::get_chain;
use crate::state::format;
use crate::state::market::MarketState;

pub(super) fn is_judge_simulated() -> bool {
    get_chain().deployment.devnet.as_ref().is_some_and(|devnet| devnet.simulated_judge)
}

/// The harness's adjustments, the rationale and the quote.
pub(super) fn render_reasons(state: &MarketState, Judgment { verdict, rationale, quote, .. }: &Judgment) -> AnyView {
    let adjustments = verdict.list_adjustments(&state.market.terms);
    let adjustments = adjustments.into_iter().map(|change| notice(Tone::Info, untrusted_text(&change.to_string())));
    view! {
        {adjustments.collect::<Vec<_>>()}
        <p class="rationale prose">{untrusted_text(rationale)}</p>
        {(!quote.is_empty()).then(|| view! { <blockquote class="prose">{untrusted_text(&format!("“{quote}”"))}</blockquote> }.into_any())}
    }
    .into_any()
}

/// Buttons that focus the cited entries. `judgment` must be an answer on `state.dossier`.
pub(super) fn render_citations(state: &MarketState, judgment: &Judgment) -> Option<AnyView> {
    let entries = &state.dossier.as_ref()?.entries;
    let render_button = |&index: &u16| {
        Some(button("citation", &entries.get(usize::from(index))?.id, move || evidence::focus_entry(index.into())))
    };
    let buttons: Vec<_> = judgment.verdict.citations.iter().filter_map(render_button).collect();
    (!buttons.is_empty()).then(|| {
        view! { <div class="row citations small muted" role="group" aria-label="Citations">"Cites"{buttons}</div> }
            .into_any()
    })
}

/// `82% confident, on measurement (tier 1)`.
pub(super) fn format_basis(Judgment { verdict, .. }: &Judgment) -> String {
    format!(
        "{} confident, on {} (tier {})",
        format::format_bps(verdict.confidence_bps.into()),
        evidence::get_tier_name(verdict.driving_tier).to_lowercase(),
        verdict.driving_tier
    )
}
