//! The passages that the judges read in place of a researched dossier.

use construe_protocol::judging::dossier::Dossier;
use construe_protocol::judging::preview::{Evidence, EvidenceError, EvidenceKind, build_dossier};
use leptos::prelude::*;

use super::PreviewMarket;
use crate::components::{Field, button, format_remaining_characters, reactive_view};

const MAX_PASSAGES: usize = 8;
const KINDS: [(&str, &str); 4] =
    [("", "Official record or data"), ("2", "Independent reporting"), ("3", "Opinion"), ("none", "Nothing was found")];
const SIMULATED_HINT: &str = "The simulated judge reads only lines such as “Pedri: Index 90/100” or, under Event by date, “Happened on 2027-03-01” and “Has not happened”.";

#[derive(Clone, Copy)]
pub(super) struct EvidenceForm {
    /// Each passage's text, kind, subject and source.
    passages: [[RwSignal<String>; 4]; MAX_PASSAGES],
}

impl EvidenceForm {
    pub fn new() -> Self {
        Self { passages: [(); MAX_PASSAGES].map(|()| [(); 4].map(|()| RwSignal::default())) }
    }

    pub fn list_inputs(self) -> Vec<RwSignal<String>> {
        self.passages.as_flattened().to_vec()
    }

    pub fn to_dossier(self, market: &PreviewMarket) -> Result<Dossier, EvidenceError> {
        let evidence: Vec<_> = (0..MAX_PASSAGES).map(|index| self.to_evidence(index)).collect();
        build_dossier(&market.terms, &evidence, market.limits)
    }

    pub fn render(self, market: &PreviewMarket, is_simulated: impl Fn() -> bool + Send + 'static) -> AnyView {
        let last_typed_index = self.passages.iter().rposition(|[text, ..]| !text.read().is_empty());
        let (visible_count, market) = (RwSignal::new(last_typed_index.unwrap_or(0) + 1), market.clone());
        let passages = reactive_view(move || {
            let render_passage = |index| untrack(|| self.render_passage(index, &market));
            let passages: Vec<_> = (0..visible_count.get()).map(render_passage).collect();
            let add = (passages.len() < MAX_PASSAGES)
                .then(|| button("", "Add evidence", move || *visible_count.write() += 1));
            view! { {passages} <div class="row">{add}</div> }.into_any()
        });
        let hint = reactive_view(move || match is_simulated() {
            true => SIMULATED_HINT,
            false => "Paste a real passage, or make up the news that you are unsure about. Say when it happened.",
        });
        view! { <p class="small muted">{hint}</p> {passages} }.into_any()
    }

    fn render_passage(self, index: usize, market: &PreviewMarket) -> AnyView {
        let ([text, kind, subject, source], market) = (self.passages[index], market.clone());
        let mut selects = vec![Field::new("Kind", kind).render_select(&KINDS)];
        for (label, input, values) in
            [("About", subject, &market.terms.dossier_subjects), ("Source", source, &market.terms.source_allowlist)]
        {
            let options: Vec<_> =
                values.iter().map(|value| (value.as_str(), value.trim_start_matches("https://"))).collect();
            selects.extend((values.len() > 1).then(|| Field::new(label, input).render_select(&options)));
        }
        let remaining_count =
            Memo::new(move |_| self.to_evidence(index).count_remaining_characters(index, &market.terms, market.limits));
        let get_error = move || {
            let excess = format_remaining_characters(Some(remaining_count.get()).filter(|count| *count < 0)?);
            Some(format!("{excess}. A researcher quotes short passages, so shorten it or split it."))
        };
        let counter = reactive_view(move || {
            Some(remaining_count.get()).filter(|count| *count >= 0).map(format_remaining_characters)
        });
        let label = format!("Evidence {}", index + 1);
        view! {
            <div class="passage" role="group" aria-label=label.clone()>
                {Field::new(&label, text).error(get_error).render_textarea(2)}
                <span class="counter muted">{counter}</span>
                <div class="fields">{selects}</div>
            </div>
        }
        .into_any()
    }

    fn to_evidence(self, index: usize) -> Evidence {
        let [text, kind, subject, source] = self.passages[index].map(|input| input.get());
        let kind =
            if kind == "none" { EvidenceKind::NothingFound } else { EvidenceKind::Tier(kind.parse().unwrap_or(1)) };
        Evidence { text, kind, subject, source }
    }
}
