//! The disputed verdict's reasons and dossier.

use construe_protocol::judging::allowlist;
use construe_protocol::judging::dossier::{Dossier, DossierEntry};
use construe_protocol::judging::harness::Judgment;
use leptos::prelude::*;

use crate::components::dispute_summary::render_quote;
use crate::components::{Tone, panel, source_link, status_badge, untrusted_text};

/// A verdict, and what the court has made of it.
pub(super) struct VerdictView<'a> {
    pub outcome_label: &'a str,
    pub dossier: &'a Dossier,
    pub judgment: &'a Judgment,
    pub is_overturned: bool,
    /// Bit N is set if entry N has been struck.
    pub struck_entries: u32,
}

impl VerdictView<'_> {
    pub fn render(&self) -> AnyView {
        let entries = self.dossier.entries.iter().zip(0..).map(|(entry, index)| self.render_entry(entry, index));
        let summary = format!("The dossier ({})", self.dossier.entries.len());
        let rationale = match self.judgment.rationale.as_str() {
            "" => "The seats did not agree on a result.",
            rationale => rationale,
        };
        let content = view! {
            <p class="row spread">
                <strong class="serif">{untrusted_text(self.outcome_label)}</strong>
                {self.is_overturned.then(|| status_badge(Tone::Warn, "Overturned"))}
            </p>
            <p class="small prose">{untrusted_text(rationale)}</p>
            {render_quote(&self.judgment.quote)}
            <details open=!self.is_overturned>
                <summary>{summary}</summary>
                <ul class="list small scroll-box" tabindex="0" aria-label="Dossier">{entries.collect::<Vec<_>>()}</ul>
            </details>
        };
        panel("The disputed verdict", content.into_any())
    }

    fn render_entry(&self, entry: &DossierEntry, index: u16) -> AnyView {
        let is_cited = self.judgment.verdict.citations.contains(&index);
        let is_struck = self.struck_entries.checked_shr(index.into()).is_some_and(|bits| bits & 1 == 1);
        view! {
            <li>
                <p>{untrusted_text(&entry.text)}</p>
                <p class="byline">
                    <code>{entry.id.clone()}</code>
                    {source_link(&entry.source, allowlist::get_host(&entry.source))}
                    {is_cited.then(|| view! { <strong class="toned accent">"Cited"</strong> }.into_any())}
                    {is_struck.then(|| status_badge(Tone::Bad, "Struck"))}
                </p>
            </li>
        }
        .into_any()
    }
}
