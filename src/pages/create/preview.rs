//! The market's card as traders will see it, and the remaining text budget.

use leptos::prelude::*;

use super::get_current_step;
use super::state::{CreateState, Step};
use crate::components::market::framework_tag;
use crate::components::{format_remaining_characters, gauge, reactive_view, untrusted_text};
use crate::state::format;

const MAX_VISIBLE_OUTCOMES: usize = 5;

pub fn render_preview(state: CreateState) -> AnyView {
    view! {
        <aside class="stack beside" aria-label="Preview">
            <h2 class="eyebrow">"Preview"</h2>
            {reactive_view(move || render_card(state))}
            {reactive_view(move || (get_current_step() != Step::Question).then(|| render_budget(state)))}
            {reactive_view(move || (get_current_step() != Step::Review).then(|| render_judge_offer(state)))}
        </aside>
    }
    .into_any()
}

pub fn render_judge_offer(state: CreateState) -> AnyView {
    let text = "Before you pay, see how a what-if would be ruled, and have your rules checked for gaps.";
    view! { <div class="judge-offer"><p class="small">{text}</p>{state.judge_preview.render_button()}</div> }.into_any()
}

fn render_card(state: CreateState) -> AnyView {
    let spec = state.validation.read().spec.clone();
    let question = match spec.question.as_str() {
        "" => view! { <span class="muted">"Your question goes here."</span> }.into_any(),
        question => untrusted_text(question),
    };
    let is_binary = state.form.is_binary();
    let row = |(label, bps): (&String, u16)| {
        let tone = if is_binary { label.to_ascii_lowercase() } else { "accent".to_owned() };
        let price = f64::from(bps) / 10_000.0;
        gauge(&tone, label, &format::format_probability(price), price)
    };
    let mut rows: Vec<_> = spec.outcomes.iter().zip(spec.get_odds()).take(MAX_VISIBLE_OUTCOMES).map(row).collect();
    if is_binary {
        rows.reverse();
    }
    let more = spec.outcomes.len().checked_sub(MAX_VISIBLE_OUTCOMES).filter(|&more| more > 0);
    let framework = state.form.get_framework_id().map(framework_tag);
    let closes =
        (spec.resolution_time != 0).then(|| format!("Closes {}", format::format_date(spec.resolution_time.into())));
    view! {
        <div class="card stack">
            {(!spec.topic.is_empty()).then(|| view! { <p class="eyebrow">{untrusted_text(&spec.topic)}</p> }.into_any())}
            <p class="serif">{question}</p>
            {rows}
            {more.map(|more| view! { <p class="small muted">{format!("and {more} more")}</p> }.into_any())}
            <p class="row spread small muted">{framework}<span>{closes}</span></p>
        </div>
    }
    .into_any()
}

/// The one limit on the market's text, in characters.
pub fn render_budget(state: CreateState) -> AnyView {
    reactive_view(move || {
        let validation = state.validation.read();
        let (terms, remaining) = (&validation.terms, validation.remaining_characters);
        let used = (terms.question.chars().count() + terms.criteria.chars().count()) as f64;
        let tone = if remaining < 0 { "bad" } else { "plain" };
        gauge(
            tone,
            "Question and rules",
            &format_remaining_characters(remaining),
            used / (used + remaining as f64).max(1.0),
        )
    })
}
