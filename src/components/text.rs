use std::time::Duration;

use construe_client::transport::sleep;
use leptos::prelude::*;

use super::{icon, reactive_view};
use crate::platform::browser::{self, spawn};
use crate::state::chain::try_get_chain;
use crate::state::format;

/// A page's `h1`. It sets the document title, and takes focus after navigation.
pub fn heading(title: &str) -> AnyView {
    let title = replace_bidi_controls(title);
    document().set_title(&format!("{title} · Construe"));
    spawn(async {
        sleep(Duration::from_millis(1)).await;
        if document().active_element().is_some_and(|focused| focused.id() == "main") {
            browser::focus_element("heading");
        }
    });
    view! { <h1 id="heading" class="inert" tabindex="-1">{title}</h1> }.into_any()
}

/// Renders untrusted `text` as plain text, isolated from the surrounding layout and text direction.
pub fn untrusted_text(text: &str) -> AnyView {
    view! { <span class="inert">{replace_bidi_controls(text)}</span> }.into_any()
}

/// Replaces bidirectional control characters, which make the displayed order differ from what the judge reads.
pub fn replace_bidi_controls(text: &str) -> String {
    text.replace(|c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'), "\u{fffd}")
}

/// An external link. If `url` is not HTTP or HTTPS, `label` is rendered as plain text.
pub fn external_link(url: &str, label: &str) -> AnyView {
    if !url.starts_with("https://") && !url.starts_with("http://") {
        return untrusted_text(label);
    }
    view! { <a href=url.to_owned() target="_blank" rel="noopener noreferrer">{untrusted_text(label)}</a> }.into_any()
}

/// A shortened hash, address or CID, with a button that copies all of it.
pub fn copyable_hash(full_text: impl ToString) -> AnyView {
    fn render_hash(full_text: String) -> AnyView {
        let (short, (is_copied, copy)) = (format::abbreviate_hash(&full_text), create_copy_handler(full_text.clone()));
        let label = format!("Copy {short}");
        let symbol = reactive_view(move || icon(if is_copied.get() { "check" } else { "copy" }));
        view! {
            <span class="hash">
                <code title=full_text>{short}</code>
                <button type="button" aria-label=label on:click=move |_| copy()>{symbol}</button>
            </span>
        }
        .into_any()
    }
    render_hash(full_text.to_string())
}

pub fn copy_button(label: &'static str, text: String) -> AnyView {
    let (is_copied, copy) = create_copy_handler(text);
    let button_label = reactive_view(move || if is_copied.get() { "Copied" } else { label });
    view! { <button type="button" class="button" aria-live="polite" on:click=move |_| copy()>{icon("copy")}{button_label}</button> }
        .into_any()
}

/// A signal that is true for two seconds after each copy, and the function that copies `text`.
fn create_copy_handler(text: String) -> (RwSignal<bool>, impl Fn()) {
    let is_copied = RwSignal::new(false);
    let copy = move || {
        let text = text.clone();
        spawn(async move {
            if browser::copy_to_clipboard(&text).await {
                is_copied.try_set(true);
                sleep(Duration::from_secs(2)).await;
                is_copied.try_set(false);
            } else {
                let _ = window().prompt_with_message_and_default("Copy this:", &text);
            }
        });
    };
    (is_copied, copy)
}

/// Local time with a countdown on chain time. UTC is in the tooltip.
pub fn time_with_countdown(seconds: u64) -> AnyView {
    let countdown = reactive_view(move || {
        try_get_chain().map(|chain| format!(" ({})", format::format_relative_time(seconds, chain.now())))
    });
    let utc = format::format_utc(seconds);
    view! { <time datetime=utc.clone() title=utc>{format::format_datetime(seconds)}<span class="muted">{countdown}</span></time> }
        .into_any()
}

/// A description list of (label, value) `rows`.
pub fn description_list(rows: Vec<(&str, AnyView)>) -> AnyView {
    let row = |(label, value)| view! { <div><dt>{untrusted_text(label)}</dt><dd>{value}</dd></div> }.into_any();
    view! { <dl class="facts">{rows.into_iter().map(row).collect::<Vec<_>>()}</dl> }.into_any()
}

/// [`description_list`] with text values.
pub fn text_rows(rows: Vec<(String, String)>) -> AnyView {
    description_list(rows.iter().map(|(label, value)| (label.as_str(), untrusted_text(value))).collect())
}

/// A card with a small title, which also names it for screen readers.
pub fn panel(title: &'static str, content: AnyView) -> AnyView {
    view! { <section class="card stack" aria-label=title><h2 class="eyebrow">{title}</h2>{content}</section> }
        .into_any()
}

#[cfg(test)]
mod tests {
    use super::replace_bidi_controls;

    /// Protocol 1 accepted these in a market's terms.
    #[test]
    fn direction_overrides_are_made_visible() {
        assert_eq!(replace_bidi_controls("bold \u{202e}or \u{2066}not?"), "bold \u{fffd}or \u{fffd}not?");
    }
}
