//! A report's checks, each expandable to its comparisons.

use construe_protocol::audit::{AuditReport, Check, CheckKind, CheckStatus, Comparison, TrustLevel};
use leptos::prelude::*;

use super::render_note;
use crate::components::{Tone, status_badge, untrusted_text};
use crate::state::route::Page;

pub fn render_list(label: &'static str, report: &AuditReport, include: fn(&Check) -> bool) -> AnyView {
    let first_failure = report.checks.iter().find(|check| check.status == CheckStatus::Failed).map(|check| check.kind);
    let render_check = |check: &Check| {
        let tone = match check.status {
            CheckStatus::Passed => Tone::Good,
            CheckStatus::Unknown => Tone::Unknown,
            CheckStatus::Failed => Tone::Bad,
        };
        let open = Some(check.kind) == first_failure;
        render_row(check.kind.title(), status_badge(tone, check.status.label()), open, render_body(check, report))
    };
    let rows: Vec<_> = report.checks.iter().filter(|check| include(check)).map(render_check).collect();
    view! { <ul class="checks" aria-label=label>{rows}</ul> }.into_any()
}

pub fn render_row(title: &str, aside: AnyView, open: bool, body: AnyView) -> AnyView {
    view! {
        <li>
            <details open=open>
                <summary><strong>{title.to_owned()}</strong>{aside}</summary>
                <div class="stack">{body}</div>
            </details>
        </li>
    }
    .into_any()
}

fn render_body(check: &Check, report: &AuditReport) -> AnyView {
    let source = match &report.source {
        Some(anchor) => format!("Chain facts: {} at block {}. {}.", anchor.host, anchor.block, report.trust.label()),
        None => "Everything was read from the file.".to_owned(),
    };
    let missing = (!check.missing.is_empty()).then(|| {
        let needs_source = report.trust != TrustLevel::File && check.kind != CheckKind::Attestation;
        let add = needs_source
            .then(|| view! { <a class="button" href=Page::Settings.to_href()>"Add a source"</a> }.into_any());
        let needs = format!("This needs {}.", check.missing.join(", and "));
        view! { <div class="row spread"><p class="small"><strong>{needs}</strong></p>{add}</div> }.into_any()
    });
    let (equal, different): (Vec<_>, Vec<_>) = check.comparisons.iter().partition(|comparison| comparison.is_match());
    view! {
        <p class="small prose">{check.kind.description()}</p>
        {missing}
        {different.into_iter().chain(equal).map(render_comparison).collect::<Vec<_>>()}
        {render_note(&format!("Inputs: {} {source}", check.kind.inputs()))}
    }
    .into_any()
}

fn render_comparison(comparison: &Comparison) -> AnyView {
    let Comparison { subject, expected, found, .. } = comparison;
    let same = expected.chars().zip(found.chars()).take_while(|(left, other)| left == other);
    let same_bytes = same.map(|(character, _)| character.len_utf8()).sum();
    let value = |label: &'static str, text: &str| {
        let (before, rest) = text.split_at(same_bytes);
        let (first, after) = rest.split_at(rest.chars().next().map_or(0, char::len_utf8));
        let mark = (!first.is_empty())
            .then(|| view! { <mark title="First difference">{untrusted_text(first)}</mark> }.into_any());
        view! { <dt>{label}</dt><dd class="mono">{untrusted_text(before)}{mark}{untrusted_text(after)}</dd> }.into_any()
    };
    view! {
        <div class=if comparison.is_match() { "comparison" } else { "comparison bad" }>
            <p>{untrusted_text(subject)}</p>
            <dl>{value("Expected", expected)}{value("Found", found)}</dl>
        </div>
    }
    .into_any()
}
