//! Loads and saves drafts: browser storage, a copy of a market, and JSON import and export.

use std::str::Utf8Error;

use alloy_primitives::{B256, U256};
use construe_protocol::amount;
use construe_protocol::market::spec::{MarketSpec, SpecError, clean_line};
use construe_protocol::market::{LIFETIME, Market};
use leptos::prelude::*;
use web_sys::File;

use super::form::Input;
use super::go_to_step;
use super::state::{CreateState, Step};
use crate::components::drafts::Texts;
use crate::components::{Tone, file_button, icon, notice, reactive_view, untrusted_text};
use crate::platform::browser::{self, FileError, read_file, spawn};
use crate::state::chain::get_chain;
use crate::state::{format, frameworks, route};

const HOUR: u32 = 3_600;
const DEFAULT_LIFETIME: u32 = 30 * 24 * HOUR;
/// In multiples of the deployment's minimum.
const DEFAULT_LIQUIDITY: u128 = 10;
const MAX_FILE_BYTES: usize = 1 << 20;

/// Opens the latest draft, or the one that the route asks for, and saves it on every change.
pub fn initialize_draft(state: CreateState) {
    let CreateState { form, drafts, message, .. } = state;
    match drafts.resume() {
        Some(texts) => form.load_texts(&texts),
        None => open_blank_draft(state),
    }
    // Each parameter is removed once read, so that a reload resumes the draft instead of starting another.
    Effect::new(move || {
        if let Ok(id) = route::get_param("framework").parse() {
            route::set_param("framework", "");
            untrack(|| apply_linked_framework(state, id));
        } else if let Ok(id) = route::get_param("copy").parse() {
            route::set_param("copy", "");
            message.set(Some((Tone::Busy, format!("Copying market {id}"))));
            spawn(async move {
                let result = get_chain().markets.get_market(id, None).await;
                if !message.is_disposed() {
                    message.set(Some(match result {
                        Ok(page) => (Tone::Info, untrack(|| copy_market(state, page.market))),
                        Err(cause) => (Tone::Bad, format!("Nothing was copied: {cause}.")),
                    }));
                }
            });
        }
    });
    Effect::new(move || drafts.save(form.to_texts()));
}

/// The Drafts, Import and Export buttons, and the result of the last one used.
pub fn render_toolbar(state: CreateState) -> AnyView {
    let CreateState { form, drafts, message, .. } = state;
    let on_select = Callback::new(move |texts: Option<Texts>| {
        texts.map_or_else(|| open_blank_draft(state), |texts| form.load_texts(&texts));
        state.reset_progress();
        message.set(None);
        go_to_step(Step::Question);
    });
    let on_import = Callback::new(move |file: File| {
        spawn(async move {
            let (name, result) = (file.name(), read_spec(&file).await);
            match result {
                _ if message.is_disposed() => {}
                Ok(spec) => {
                    form.load_spec(&spec);
                    drafts.begin(Texts::new());
                    state.reset_progress();
                    go_to_step(Step::Question);
                    message.set(Some((Tone::Good, format!("Imported {name} as a new draft."))));
                }
                Err(cause) => {
                    let cause = cause.to_string();
                    message
                        .set(Some((Tone::Bad, format!("{name} was not imported: {}.", cause.trim_end_matches('.')))));
                }
            }
        });
    });
    let on_export = move |_| {
        let errors = untrack(|| export_draft(state)).err();
        message.set(errors.map(|errors| (Tone::Bad, format!("The draft was not exported.\n{}", errors.join("\n")))));
    };
    view! {
        <div class="row page-tools">
            {drafts.render_menu(get_title, on_select)}
            {file_button("Import", ".json", on_import)}
            <button type="button" class="button" on:click=on_export>{icon("download")}"Export"</button>
        </div>
        {reactive_view(move || message.get().map(|(tone, text)| notice(tone, untrusted_text(&text))))}
    }
    .into_any()
}

pub fn open_blank_draft(state: CreateState) {
    let form = state.form;
    form.load_spec(&fill_defaults(state, MarketSpec::default()));
    // The user has not typed these, so a framework may replace them.
    form.set(Input::SuggestedCliType, form.get(Input::CliType));
    form.set(Input::SuggestedMaxTurns, form.get(Input::MaxTurns));
    form.set(Input::SuggestedMaxTokens, form.get(Input::MaxTokens));
    form.set(Input::SuggestedClosingTime, form.get(Input::ClosingTime));
    state.drafts.begin(form.to_texts());
    state.reset_progress();
    state.message.set(None);
}

/// Selects framework `id` in the open draft, which the user may have left to write or read that framework.
fn apply_linked_framework(state: CreateState, id: B256) {
    let form = state.form;
    if state.is_pending() || state.is_outcome_unknown() {
        open_blank_draft(state);
    } else if !form.get(Input::Question).trim().is_empty() {
        let mut message = format!("Your draft is open, now with {}.", frameworks::get_display_name(id));
        if form.get_framework_id().is_some_and(|previous_id| previous_id != id) {
            state.drafts.begin(Texts::new());
            message += " Its version with the earlier framework is under Drafts.";
        }
        state.message.set(Some((Tone::Info, message)));
    }
    state.select_framework(id);
}

fn get_title(texts: &Texts) -> String {
    let question = texts.get("question").filter(|question| !question.trim().is_empty());
    question.map_or("No question yet", String::as_str).to_owned()
}

/// An unfinished draft is exported. One with a value that the file could not hold, or Import would reject, is not.
fn export_draft(state: CreateState) -> Result<(), Vec<String>> {
    let (mut spec, parse_errors) = state.form.to_spec();
    if !parse_errors.is_empty() {
        return Err(parse_errors.into_iter().map(|(_, message)| message).collect());
    }
    spec.check_odds().map_err(|error| vec![error.to_string()])?;
    let sources = spec.parse_sources();
    if sources.errors.is_empty() {
        spec.source_allowlist = sources.prefixes;
    }
    let json = serde_json::to_string_pretty(&spec).map_err(|error| vec![error.to_string()])?;
    browser::download_file("market.json", "application/json", (json + "\n").as_bytes());
    Ok(())
}

#[derive(Debug, thiserror::Error)]
enum ImportError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("it is not UTF-8 text")]
    NotUtf8(#[from] Utf8Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("oddsBps is invalid. {0}")]
    Odds(#[from] SpecError),
    #[error("outcomes has an empty label")]
    EmptyOutcome,
    #[error("poolClosesAt is later than resolutionTime")]
    LatePoolClose,
}

/// Rejects what the form could not show as the file has it.
async fn read_spec(file: &File) -> Result<MarketSpec, ImportError> {
    let bytes = read_file(file, MAX_FILE_BYTES).await?;
    let spec: MarketSpec = serde_json::from_slice(str::from_utf8(&bytes)?.trim_start_matches('\u{feff}').as_bytes())?;
    spec.check_odds()?;
    if spec.outcomes.iter().any(|label| clean_line(label).is_empty()) {
        Err(ImportError::EmptyOutcome)
    } else if spec.pool_closes_at > Some(spec.resolution_time) {
        Err(ImportError::LatePoolClose)
    } else {
        Ok(spec)
    }
}

/// Sets the liquidity, and replaces a closing time or a model that the deployment would reject.
fn fill_defaults(state: CreateState, mut spec: MarketSpec) -> MarketSpec {
    let limits = state.get_limits();
    let now = u32::try_from(limits.now).unwrap_or(0);
    if spec.resolution_time < now.saturating_add(*LIFETIME.start()) {
        spec.resolution_time = (now / HOUR * HOUR).saturating_add(DEFAULT_LIFETIME);
        spec.pool_closes_at = None;
    }
    spec.pool_closes_at.take_if(|time| *time <= now);
    if !limits.supports_model(&spec.model) {
        spec.model.clear();
    }
    spec.liquidity =
        amount::format_exact(U256::from(limits.min_liquidity.saturating_mul(DEFAULT_LIQUIDITY)), limits.decimals);
    spec
}

/// Opens a draft with the terms of `market`, and returns a message that lists what differs.
fn copy_market(state: CreateState, market: Market) -> String {
    let (terms, form) = (&market.terms, state.form);
    let spec = fill_defaults(state, MarketSpec::from(terms.clone()));
    form.load_spec(&spec);
    form.set(Input::Framework, "");
    form.set(Input::CopiedMarket, market.id);
    state.drafts.begin(form.to_texts());
    state.reset_progress();
    go_to_step(Step::Framework);
    let name = frameworks::get_display_name(terms.framework_id);
    let mut message = format!("Copied from market {}, which is judged by {name}. Choose another framework.", market.id);
    if spec.resolution_time != terms.resolution_time {
        let closing_day = format::format_date(spec.resolution_time.into());
        message += &format!(" That market's closing time is past or too near, so this one closes {closing_day}.");
    }
    if spec.model != terms.model {
        message += &format!(" This deployment does not run {}, so its default model is used.", terms.model);
    }
    message
}
