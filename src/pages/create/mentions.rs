//! Offers the links and the dates in a market's text as its sources and its closing time. None is applied unasked.

use construe_protocol::judging::allowlist::{get_base_url, is_url_allowed};
use construe_protocol::market::LIFETIME;
use construe_protocol::market::spec::{MentionedDate, find_mentioned_dates, find_mentioned_sources};
use leptos::prelude::*;

use super::form::Input;
use super::state::CreateState;
use crate::components::{button, reactive_view, untrusted_text};
use crate::state::format;

const MAX_OFFERS: usize = 8;

pub fn render_source_offers(state: CreateState) -> AnyView {
    reactive_view(move || {
        let mut sources = find_mentioned_sources(&state.form.get(Input::Criteria));
        let validation = state.validation.read();
        sources.retain(|source| !is_url_allowed(&validation.terms.source_allowlist, &get_base_url(source)));
        let render_offer = |source: String| {
            let label = format!("Add {}", source.trim_start_matches("https://").trim_end_matches('/'));
            button("", &label, move || state.append_source(&source))
        };
        render_offers(
            "Links in your rules",
            "row source-lists",
            sources.into_iter().take(MAX_OFFERS).map(render_offer).collect(),
        )
    })
}

pub fn render_date_offers(state: CreateState) -> AnyView {
    // The step is rendered again when the texts can have changed.
    let (form, now) = (state.form, u32::try_from(state.get_limits().now).unwrap_or(u32::MAX));
    let mut dates = find_mentioned_dates(&[form.get(Input::Question), form.get(Input::Criteria)].join("\n"), now);
    dates.retain(|date| LIFETIME.contains(&date.time.saturating_sub(now)));
    let render_offer = |MentionedDate { context, time, assumptions }| {
        let mut details = format!("“{context}”");
        if !assumptions.is_empty() {
            details += &format!(", assuming {}", assumptions.join(" "));
        }
        let is_selected = move || (state.validation.read().spec.resolution_time == time).to_string();
        view! {
            <button type="button" class="option card" aria-pressed=is_selected on:click=move |_| form.set_closing_time(time)>
                <span><strong>{format!("Close on {}", format::format_datetime(time.into()))}</strong><span class="small muted">{untrusted_text(&details)}</span></span>
            </button>
        }
        .into_any()
    };
    render_offers(
        "Dates in your text, in your time zone",
        "options date-offers",
        dates.into_iter().take(MAX_OFFERS).map(render_offer).collect(),
    )
    .into_any()
}

fn render_offers(label: &'static str, class: &'static str, offers: Vec<AnyView>) -> Option<AnyView> {
    (!offers.is_empty()).then(|| {
        view! { <div class="field offers" role="group" aria-label=label><span class="small muted">{label}</span><div class=class>{offers}</div></div> }.into_any()
    })
}

impl CreateState {
    /// Adds `source`, a URL or the name of a list, on a new line unless that line exists.
    pub fn append_source(self, source: &str) {
        let typed = untrack(|| self.form.get(Input::Sources));
        if !typed.split_whitespace().any(|word| word == source) {
            self.form.set(Input::Sources, format!("{}\n{source}", typed.trim_end()).trim_start());
        }
    }
}
