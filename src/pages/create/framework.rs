//! Step 2: the framework, and its defaults for the other steps.

use alloy_primitives::B256;
use construe_protocol::framework::{Framework, shipped};
use construe_protocol::market::spec::{SpecField, join_names, parse_sources};
use leptos::prelude::*;

use super::form::Input;
use super::state::CreateState;
use crate::components::{Field, Tone, button, identicon, notice, reactive_view, untrusted_text};
use crate::state::chain::get_chain;
use crate::state::ranking::{RankedFramework, rank_frameworks};
use crate::state::route::Page;
use crate::state::{format, frameworks};

/// A longer list gets a search box.
const MAX_VISIBLE_CARDS: usize = 8;

pub fn render_step(state: CreateState) -> AnyView {
    let search = RwSignal::new(String::new());
    let cards = reactive_view(move || render_cards(state, &search.get()));
    let is_long = frameworks::get_listings().get().is_some_and(|all| all.len() > MAX_VISIBLE_CARDS);
    view! {
        <p class="muted prose">
            "A framework tells the researchers what to gather and the judges how to weigh it. Traders will read it before they trust your market."
        </p>
        {is_long.then(|| Field::new("Find a framework by name or id", search).render_with_type("search"))}
        {cards}
        {reactive_view(move || state.get_error(SpecField::Framework, state.form.get_framework_id().is_none()).map(|error| notice(Tone::Bad, untrusted_text(&error))))}
        {state.framework.render(|framework| framework.as_ref().as_ref().map(render_link).into_any())}
        {reactive_view(move || render_unapplied_defaults(state))}
        <p class="small muted">"None fits? "<a href=Page::Studio.to_href_with(&[("from", "create")])>"Write your own in the studio"</a>". This draft will wait."</p>
    }
    .into_any()
}

fn render_cards(state: CreateState, search: &str) -> AnyView {
    let selected_id = untrack(|| state.form.get_framework_id());
    let mut ranked = rank_frameworks();
    ranked.retain(|entry| entry.matches_search(search));
    let visible = ranked
        .iter()
        .enumerate()
        .filter(|(index, entry)| *index < MAX_VISIBLE_CARDS || Some(entry.listing.id) == selected_id);
    let cards: Vec<_> = visible.map(|(_, entry)| render_card(state, entry)).collect();
    view! { <div class="options" role="group" aria-label="Frameworks">{cards}</div> }.into_any()
}

fn render_card(state: CreateState, entry: &RankedFramework) -> AnyView {
    let (id, statistics, origin) = (entry.listing.id, &entry.statistics, entry.format_origin());
    let figures = format!(
        "{} · {} at stake\n{origin}",
        format::format_count(statistics.market_count, "market"),
        format::format_volume(statistics.at_stake)
    );
    let is_selected = move || (state.form.get_framework_id() == Some(id)).to_string();
    view! {
        <button type="button" class="option card" aria-pressed=is_selected on:click=move |_| state.select_framework(id)>
            {identicon(id)}
            <span>
                <strong>{untrusted_text(&frameworks::get_display_name(id))}</strong>
                <span class="small description">{untrusted_text(&frameworks::get_description(id))}</span>
                <span class="small muted">{untrusted_text(&figures)}</span>
            </span>
        </button>
    }
    .into_any()
}

fn render_link(framework: &Framework) -> AnyView {
    view! { <p class="small"><a href=Page::Framework(framework.id()).to_href()>"Read this framework in full"</a></p> }
        .into_any()
}

/// A framework's default for one input.
struct Suggestion {
    label: &'static str,
    input: Input,
    /// Holds the last default that was applied to `input`.
    last_applied: Input,
    value: String,
}

impl Suggestion {
    fn apply(&self, state: CreateState) {
        state.form.set(self.input, &self.value);
        state.form.set(self.last_applied, &self.value);
    }
}

impl CreateState {
    pub fn select_framework(self, id: B256) {
        if untrack(|| self.form.get_framework_id()) != Some(id) {
            self.form.set(Input::Framework, id);
            self.awaits_defaults.set(true);
        }
    }
}

/// Applies a newly selected framework's defaults to each input that is empty or still holds an earlier default.
pub fn watch_selection(state: CreateState) {
    Effect::new(move || {
        let Some(framework) = state.get_framework().filter(|_| state.awaits_defaults.get()) else { return };
        state.awaits_defaults.set(false);
        untrack(|| {
            for suggestion in list_suggestions(state, &framework) {
                let typed = state.form.get(suggestion.input);
                if typed.trim().is_empty() || typed == state.form.get(suggestion.last_applied) {
                    suggestion.apply(state);
                }
            }
        });
    });
}

/// Lists the defaults that differ from what the user typed, copied or imported, and offers to apply them.
fn render_unapplied_defaults(state: CreateState) -> Option<AnyView> {
    let framework = state.get_framework().filter(|_| !state.awaits_defaults.get())?;
    let mut suggestions = untrack(|| list_suggestions(state, &framework));
    suggestions.retain(|Suggestion { input, value, .. }| {
        let typed = state.form.get(*input);
        let has_same_sources = *input == Input::Sources && parse_sources(&typed) == parse_sources(value);
        !value.is_empty() && typed.trim() != value && !has_same_sources
    });
    let describe =
        |suggestion: &Suggestion| format!("\n{}: {}", suggestion.label, suggestion.value.replace('\n', ", "));
    let lines: String = suggestions.iter().map(describe).collect();
    let apply_all = move || suggestions.iter().for_each(|suggestion| suggestion.apply(state));
    (!lines.is_empty()).then(|| {
        let text = untrusted_text(&format!("Your own values are kept. This framework suggests others.{lines}"));
        let content = view! { <div class="stack tight"><p>{text}</p><div class="row">{button("", "Use its suggestions", apply_all)}</div></div> };
        notice(Tone::Info, content)
    })
}

fn list_suggestions(state: CreateState, framework: &Framework) -> Vec<Suggestion> {
    let Ok(manifest) = framework.parse_manifest() else { return Vec::new() };
    let (defaults, limits) = (manifest.defaults, state.get_limits());
    let is_devnet = get_chain().deployment.devnet.is_some();
    let sources = if is_devnet { get_demo_sources(framework) } else { defaults.sources.join("\n") };
    let model = Some(manifest.model.id)
        .filter(|model| limits.supports_model(model) && limits.get_default_model().as_ref() != Some(model));
    let suggestions = [
        ("Sources", Input::Sources, Input::SuggestedSources, sources),
        ("Subjects", Input::Subjects, Input::SuggestedSubjects, join_names(&defaults.subjects)),
        ("Topic", Input::Topic, Input::SuggestedTopic, defaults.topic),
        ("Model", Input::Model, Input::SuggestedModel, model.unwrap_or_default()),
        ("Agent type", Input::CliType, Input::SuggestedCliType, defaults.limits.cli_type.to_string()),
        ("Turn limit", Input::MaxTurns, Input::SuggestedMaxTurns, defaults.limits.max_turns.to_string()),
        ("Token limit", Input::MaxTokens, Input::SuggestedMaxTokens, defaults.limits.max_tokens.to_string()),
    ];
    suggestions.map(|(label, input, last_applied, value)| Suggestion { label, input, last_applied, value }).into()
}

/// The devnet has pages for these hosts only.
fn get_demo_sources(framework: &Framework) -> String {
    let measured = if framework.id() == shipped::FOOTBALL_MARKET_VALUE.id { "transfers" } else { "stats" };
    format!("https://{measured}.example\nhttps://analysis.example\nhttps://opinion.example")
}
