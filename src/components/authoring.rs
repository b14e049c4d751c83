//! Components that the create form and the studio share.

use construe_protocol::framework::{Files, PromptFile, measure_prompt_files};
use construe_protocol::judging::budgets::{Budgets, count_fitting_characters};
use leptos::prelude::*;
use serde_json::Value;
use web_sys::{File, HtmlInputElement};

use super::{icon, untrusted_text};
use crate::state::format;

/// A gauge of the characters left in each of a framework's `files` that goes into a prompt.
pub fn render_file_meters(files: &Files, budgets: &Budgets) -> AnyView {
    let render_meter = |PromptFile { path, used, budget }| {
        let text = files.get(&path).map_or("", String::as_str);
        let remaining_count = count_fitting_characters(text, budget as i64 - used as i64);
        let tone = if remaining_count < 0 { "bad" } else { "plain" };
        gauge(tone, &path, &format_remaining_characters(remaining_count), used as f64 / budget.max(1) as f64)
    };
    Vec::from(measure_prompt_files(files, budgets).map(render_meter)).into_any()
}

/// `12 characters left`, or `3 characters too many` if `remaining_count` is negative.
pub fn format_remaining_characters(remaining_count: i64) -> String {
    let count = format::format_count(remaining_count.unsigned_abs() as usize, "character");
    format!("{count} {}", if remaining_count < 0 { "too many" } else { "left" })
}

/// A labelled bar, filled to `fraction`, from 0 to 1.
pub fn gauge(tone: &str, label: &str, figure: &str, fraction: f64) -> AnyView {
    view! {
        <div class=format!("meter {tone}") style=("--part", format::format_css_percent(fraction.min(1.0)))>
            {untrusted_text(label)}<span class="toned">{figure.to_owned()}</span>
        </div>
    }
    .into_any()
}

/// A list named `label`, with a border around each item, so that one item cannot be mistaken for two.
pub fn render_tags(label: &'static str, items: &[String]) -> AnyView {
    let tags: Vec<_> = items.iter().map(|item| view! { <li>{untrusted_text(item)}</li> }.into_any()).collect();
    view! { <ul class="value-tags" aria-label=label>{tags}</ul> }.into_any()
}

/// A prompt's exact `text`, in a collapsed section named `title`.
pub fn prompt_text(title: &str, text: &str) -> AnyView {
    view! { <details class="prompt"><summary>{title.to_owned()}</summary><pre>{untrusted_text(text)}</pre></details> }
        .into_any()
}

/// A JSON array of chat messages as text, each under its role.
pub fn format_transcript(messages: &str) -> String {
    let messages: Value = serde_json::from_slice(messages.as_bytes()).unwrap_or_default();
    let get_field = |message: &Value, name: &str| message[name].as_str().unwrap_or_default().to_owned();
    let format_message = |message| format!("[{}]\n{}", get_field(message, "role"), get_field(message, "content"));
    messages.as_array().into_iter().flatten().map(format_message).collect::<Vec<_>>().join("\n\n")
}

/// A file picker. `on_select` also runs when the same file is selected again.
pub fn file_button(label: &'static str, accept: &'static str, on_select: Callback<File>) -> AnyView {
    let on_change = move |event| {
        let input: HtmlInputElement = event_target(&event);
        input.files().and_then(|files| files.get(0)).into_iter().for_each(|file| on_select.run(file));
        input.set_value("");
    };
    view! { <label class="button picker">{icon("upload")}{label}<input class="visually-hidden" type="file" accept=accept on:change=on_change /></label> }
        .into_any()
}
