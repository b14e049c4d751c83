//! The kinds of question to start from. A kind sets the framework, the form of the answer and the hints.

use construe_protocol::market::spec::QuestionKind;
use leptos::prelude::*;

use super::form::{BINARY_KIND, Input, MULTIPLE_KIND};
use super::state::CreateState;
use crate::state::frameworks;

/// The form's texts for one kind of question.
pub struct KindTexts {
    kind: QuestionKind,
    /// Its key in a stored draft.
    key: &'static str,
    title: &'static str,
    summary: &'static str,
    pub question_example: &'static str,
    pub rules_example: &'static str,
    pub rules_hint: &'static str,
}

/// In the order of [`QuestionKind`].
static KINDS: [KindTexts; 4] = [
    KindTexts {
        kind: QuestionKind::Event,
        key: "event",
        title: "By a date",
        summary: "Will it happen in time?",
        question_example: "For example: Will the strike end by 30 June?",
        rules_example: "For example: Yes if the union announces the end by 30 June, 23:59 UTC. A pause does not count.",
        rules_hint: "Say exactly what counts, by when and in which time zone, and what does not count.",
    },
    KindTexts {
        kind: QuestionKind::Choice,
        key: "choice",
        title: "Who or which",
        summary: "One of several wins.",
        question_example: "For example: Who will win the mayoral election?",
        rules_example: "For example: The candidate whom the electoral commission certifies. Other if none is by the close.",
        rules_hint: "Say who declares the winner, and what happens on a tie or a cancellation.",
    },
    KindTexts {
        kind: QuestionKind::Claim,
        key: "claim",
        title: "Is it true?",
        summary: "Check a statement.",
        question_example: "For example: Did rents in Lisbon fall last year?",
        rules_example: "For example: Yes if the statistics office's median rent is lower than the year before.",
        rules_hint: "Say who, what, when and how much, and which figure settles it.",
    },
    KindTexts {
        kind: QuestionKind::Judgment,
        key: "judgment",
        title: "A judgment",
        summary: "Weigh the evidence.",
        question_example: "For example: Is Pedri Barcelona's most valuable player?",
        rules_example: "For example: League matches this season, compared with Lamine Yamal and Raphinha.",
        rules_hint: "Define the terms, the period, what is compared and the edge cases.",
    },
];

impl CreateState {
    /// The texts of the selected kind, or those of a judgment if there is none.
    pub fn get_kind_texts(self) -> &'static KindTexts {
        let key = self.form.get(Input::QuestionKind);
        KINDS.iter().find(|texts| texts.key == key).unwrap_or(&KINDS[QuestionKind::Judgment as usize])
    }

    /// Keeps a framework that the user chose, and outcomes that were typed for a judgment.
    pub fn select_kind(self, kind: QuestionKind) {
        let (form, framework_id) = (self.form, kind.get_framework_id());
        form.set(Input::QuestionKind, KINDS[kind as usize].key);
        let keeps_outcomes = kind == QuestionKind::Judgment && !form.get(Input::Outcomes).trim().is_empty();
        form.set(Input::Kind, if kind == QuestionKind::Choice || keeps_outcomes { MULTIPLE_KIND } else { BINARY_KIND });
        let selected = form.get(Input::Framework);
        let is_replaceable = selected.is_empty() || selected == form.get(Input::SuggestedFramework);
        if is_replaceable && frameworks::find_listing(framework_id).is_some() {
            self.select_framework(framework_id);
            form.set(Input::SuggestedFramework, framework_id);
        }
        if kind == QuestionKind::Event {
            self.clear_default_closing_time();
        }
    }

    /// Makes the user choose the closing time, where the text has a deadline that the default would contradict.
    pub fn clear_default_closing_time(self) {
        if self.form.get(Input::ClosingTime) == self.form.get(Input::SuggestedClosingTime) {
            self.form.set_closing_time(0);
        }
    }
}

pub fn render_kind_picker(state: CreateState) -> AnyView {
    let render_card = |texts: &'static KindTexts| {
        let is_selected = move || (state.form.get(Input::QuestionKind) == texts.key).to_string();
        view! {
            <button type="button" class="option card" aria-pressed=is_selected on:click=move |_| untrack(|| state.select_kind(texts.kind))>
                <span><strong>{texts.title}</strong><span class="small muted">{texts.summary}</span></span>
            </button>
        }
        .into_any()
    };
    let cards: Vec<_> = KINDS.iter().map(render_card).collect();
    view! { <div class="options kinds" role="group" aria-label="Kind of question">{cards}</div> }.into_any()
}
