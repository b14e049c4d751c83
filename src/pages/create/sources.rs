//! Step 3: sources, subjects, dates and the agent's limits.

use construe_protocol::judging::allowlist;
use construe_protocol::judging::prompt::TermsField;
use construe_protocol::judging::source_lists::{SOURCE_LISTS, SourceList};
use construe_protocol::market::spec::SpecField::{self, Text};
use construe_protocol::market::spec::{format_duration, parse_sources};
use leptos::prelude::*;

use super::form::Input;
use super::mentions::{render_date_offers, render_source_offers};
use super::state::CreateState;
use crate::components::{
    Field, Tone, button, external_link, notice, reactive_view, render_tags, status_badge, toggle_group, untrusted_text,
};
use crate::state::chain::get_chain;
use crate::state::format;

const WINDOW_HOURS: [u64; 7] = [2, 12, 24, 48, 72, 168, 336];
const RESEARCH_DELAY_HOURS: [u32; 6] = [1, 6, 48, 72, 168, 336];
const POOL_CLOSE_OFFSET_HOURS: [u32; 6] = [0, 1, 6, 24, 72, 168];

pub fn render_step(state: CreateState) -> AnyView {
    let sources = state
        .bind_field("Sources", Input::Sources, Text(TermsField::SourceAllowlist))
        .placeholder("example.org/statistics")
        .hint("Paste sites or pages, or add a list. Evidence from anywhere else is thrown out, so avoid sites where anyone can post.");
    let subjects_hint = match state.form.is_binary() {
        true => {
            "Optional. Who or what the evidence may be about, separated by commas. To compare rivals, list them all."
        }
        false => "Optional. Who or what the evidence may be about, separated by commas. The default is the outcomes.",
    };
    let subjects = state.bind_field("Subjects", Input::Subjects, Text(TermsField::DossierSubjects)).hint(subjects_hint);
    let closes = state
        .bind_field("Trading closes", Input::ClosingTime, SpecField::ResolutionTime)
        .hint("In your time zone. Evidence counts as of this moment.");
    view! {
        <div class="stack tight">
            {sources.render_textarea(4)}
            {render_stored_values("Stored sources", move || state.validation.read().terms.source_allowlist.clone())}
            {render_source_warnings(state)}
            {render_source_offers(state)}
            {render_list_buttons(state)}
        </div>
        {render_devnet_note()}
        {render_url_tester(state)}
        <div class="stack tight">
            {subjects.render_textarea(2)}
            {render_stored_values("Stored subjects", move || state.validation.read().terms.dossier_subjects.clone())}
        </div>
        {render_date_offers(state)}
        <div class="fields">{closes.render_with_type("datetime-local")}{render_dispute_window(state)}</div>
        {render_early_resolution(state)}
        {render_advanced_fields(state)}
    }
    .into_any()
}

/// Reports each source whose stored prefix may differ in meaning from what was typed.
pub fn render_source_warnings(state: CreateState) -> AnyView {
    reactive_view(move || {
        let warnings = parse_sources(&state.form.get(Input::Sources)).warnings;
        let lines: Vec<String> = warnings.iter().map(ToString::to_string).collect();
        (!lines.is_empty()).then(|| notice(Tone::Warn, untrusted_text(&lines.join("\n"))))
    })
}

fn render_stored_values(label: &'static str, get_values: impl Fn() -> Vec<String> + Send + 'static) -> AnyView {
    reactive_view(move || {
        let values = Some(get_values()).filter(|values| !values.is_empty())?;
        Some(view! { <div class="stored-values"><span class="small muted">"Stored as"</span>{render_tags(label, &values)}</div> }.into_any())
    })
}

fn render_list_buttons(state: CreateState) -> AnyView {
    let render_button = |&SourceList { name, .. }: &SourceList| button("", name, move || state.append_source(name));
    let buttons: Vec<_> = SOURCE_LISTS.iter().map(render_button).collect();
    view! { <div class="field" role="group" aria-label="Add a source list"><span class="small muted">"Add a list of well-known sites"</span><div class="row source-lists">{buttons}</div></div> }.into_any()
}

fn render_devnet_note() -> Option<AnyView> {
    let pages =
        external_link(&format!("{}/", get_chain().deployment.devnet.as_ref()?.source_mirror), "its made-up pages");
    let text = view! { "This devnet can read only "{pages}". Try subjects such as Pedri, Lamine Yamal and Raphinha." };
    Some(notice(Tone::Info, text))
}

fn render_url_tester(state: CreateState) -> AnyView {
    let typed = RwSignal::new(String::new());
    let answer = reactive_view(move || {
        let url = allowlist::normalize_url(&typed.get());
        let is_allowed = allowlist::is_url_allowed(&state.validation.read().terms.source_allowlist, &url);
        (!typed.read().trim().is_empty()).then(|| match allowlist::check_url(&url) {
            Err(cause) => status_badge(Tone::Bad, format!("No: it {cause}")),
            Ok(()) if is_allowed => status_badge(Tone::Good, "Yes, this page would count"),
            Ok(()) => status_badge(Tone::Bad, "No: it is not under any of the sources"),
        })
    });
    let field = Field::new("Would this URL count?", typed).placeholder("Paste the address of a page");
    view! { <div>{field.render_text()}<div role="status">{answer}</div></div> }.into_any()
}

fn render_dispute_window(state: CreateState) -> AnyView {
    let mut seconds = WINDOW_HOURS.map(|hours| hours * 3_600).to_vec();
    // An imported file may have any window.
    seconds.extend(state.form.get(Input::DisputeWindow).parse().ok().filter(|own| !seconds.contains(own)));
    let labelled: Vec<_> =
        seconds.iter().map(|&window| (window.to_string(), format::format_duration(window))).collect();
    let options: Vec<_> = labelled.iter().map(|(value, label)| (value.as_str(), label.as_str())).collect();
    state
        .bind_field("Dispute window", Input::DisputeWindow, SpecField::DisputeWindow)
        .hint("From the verdict until winners can be paid.")
        .render_select(&options)
}

fn render_early_resolution(state: CreateState) -> AnyView {
    let is_allowed = move || state.validation.read().terms.schedule.is_some_and(|schedule| schedule.early_resolution);
    let choices = toggle_group(
        "row",
        "Early resolution",
        &[("false", "Only after the close"), ("true", "As soon as it is decided")],
        move || is_allowed().to_string(),
        move |choice| state.form.set(Input::EarlyResolution, choice),
    );
    let hint = "If the answer can be certain before the close, as when an event has happened, anyone may post a bond to have it judged early.";
    view! { <div class="field"><span class="label">"When can it be resolved?"</span>{choices}<p class="field-note">{hint}</p></div> }
        .into_any()
}

/// A select of durations whose first option is the empty default. It includes the value of an imported file.
fn render_duration_select(
    field: Field,
    typed: &str,
    hours: &[u32],
    default_label: &str,
    format_label: fn(u32) -> String,
) -> AnyView {
    let mut seconds: Vec<_> = hours.iter().map(|hours| hours * 3_600).collect();
    seconds.extend(typed.parse().ok().filter(|own| !seconds.contains(own)));
    let labelled: Vec<_> = seconds.iter().map(|&duration| (duration.to_string(), format_label(duration))).collect();
    let options = labelled.iter().map(|(value, label)| (value.as_str(), label.as_str()));
    field.render_select(&[("", default_label)].into_iter().chain(options).collect::<Vec<_>>())
}

fn render_advanced_fields(state: CreateState) -> AnyView {
    let default_model = state.get_limits().get_default_model().map(|model| format!(" The default is {model}."));
    let model_hint = format!("Researches and judges.{}", default_model.unwrap_or_default());
    let field = |label, input, field, hint: &str| state.bind_field(label, input, field).hint(hint).render_text();
    let research_delay = render_duration_select(
        state
            .bind_field("Research delay", Input::ResearchDelay, SpecField::ResearchDelay)
            .hint("After the close, so that the sources have time to report."),
        &state.form.get(Input::ResearchDelay),
        &RESEARCH_DELAY_HOURS,
        "1 day (default)",
        format_duration,
    );
    let pool_close = render_duration_select(
        state
            .bind_field("Pool closes", Input::PoolCloseOffset, SpecField::PoolClosesAt)
            .hint("Protects your liquidity from last-minute news. The default is a day before the close, or a tenth of the market's life if that is shorter."),
        &state.form.get(Input::PoolCloseOffset),
        &POOL_CLOSE_OFFSET_HOURS,
        "Default",
        |offset| if offset == 0 { "At the close".to_owned() } else { format!("{} before the close", format_duration(offset)) },
    );
    let fields = vec![
        research_delay,
        pool_close,
        field("Model", Input::Model, Text(TermsField::Model), &model_hint),
        field("Citation prefix", Input::Prefix, Text(TermsField::DossierPathPrefix), "Goes before an entry's id."),
        field("Turn limit", Input::MaxTurns, SpecField::MaxTurns, "How many steps a researcher may take."),
        field("Token limit", Input::MaxTokens, SpecField::MaxTokens, "How much it may write."),
        field("Agent type", Input::CliType, SpecField::CliType, "The oracle's number for the research agent."),
    ];
    view! { <details><summary>"Advanced"</summary><div class="fields">{fields}</div></details> }.into_any()
}
