//! Fills in the form from a pasted question and its rules.

use construe_protocol::market::spec::{PastedMarket, QuestionKind, find_mentioned_sources};
use leptos::prelude::*;

use super::files::open_blank_draft;
use super::form::Input;
use super::state::CreateState;
use crate::components::{Field, Tone, button, dialog, notice, reactive_view};

/// The button that opens the dialog, and the dialog.
pub fn render_paste_button(state: CreateState) -> AnyView {
    let is_open = RwSignal::new(false);
    let form = reactive_view(move || {
        is_open.get().then(|| dialog("Paste a question", move || is_open.set(false), render_form(state, is_open)))
    });
    let open = button("", "Paste a question", move || is_open.set(true));
    view! { <div class="row spread"><p class="muted">"Start from a kind of question, or paste one with its rules."</p>{open}</div> {form} }.into_any()
}

/// Offers to split the Question field if it holds a question and its rules.
pub fn render_split_offer(state: CreateState) -> AnyView {
    reactive_view(move || {
        let pasted = PastedMarket::parse(&state.form.get(Input::Question)).ok()?;
        (!pasted.criteria.is_empty() && state.form.get(Input::Criteria).trim().is_empty()).then(|| {
            let split = button("", "Move them to Rules", move || untrack(|| fill_form(state, &pasted)));
            notice(
                Tone::Info,
                view! { <div class="row spread"><p>"This question seems to include its rules."</p>{split}</div> },
            )
        })
    })
}

fn render_form(state: CreateState, is_open: RwSignal<bool>) -> AnyView {
    let (text, is_attempted) = (RwSignal::new(String::new()), RwSignal::new(false));
    let field = Field::new("Question and rules", text)
        .hint("As copied from Polymarket, Kalshi or a document: the question first, then its rules. It opens as a new draft.")
        .error(move || PastedMarket::parse(&text.read()).err().filter(|_| is_attempted.get()).map(|error| error.to_string()));
    let submit = move || match PastedMarket::parse(&text.get_untracked()) {
        Ok(pasted) => untrack(|| {
            is_open.set(false);
            open_blank_draft(state);
            fill_form(state, &pasted);
        }),
        Err(_) => is_attempted.set(true),
    };
    view! { <div class="stack paste-form">{field.render_textarea(10)}{button("primary wide", "Fill in the form", submit)}</div> }.into_any()
}

/// Sets the texts and the kind, and reports what is left for the user to choose.
fn fill_form(state: CreateState, pasted: &PastedMarket) {
    let PastedMarket { question, criteria, outcomes, omitted_lines, kind } = pasted;
    let form = state.form;
    form.set(Input::Question, question);
    form.set(Input::Criteria, criteria);
    if !outcomes.is_empty() {
        form.set(Input::Outcomes, outcomes.join("\n"));
    }
    let has_outcomes = !form.is_binary() && !form.get(Input::Outcomes).trim().is_empty();
    state.select_kind(if has_outcomes { QuestionKind::Choice } else { *kind });
    state.clear_default_closing_time();

    let mut message = "The form is filled in. Check the kind of question, which selects the framework.".to_owned();
    if *kind == QuestionKind::Choice && !has_outcomes && outcomes.is_empty() {
        message += " The text lists no outcomes, so add them.";
    }
    message += match find_mentioned_sources(criteria).is_empty() {
        true => " Under Sources, choose the closing time.",
        false => " Under Sources, choose the closing time and add the links that the rules name.",
    };
    if !omitted_lines.is_empty() {
        message += &format!("\nLeft out: {}", omitted_lines.join(" · "));
    }
    state.message.set(Some((Tone::Info, message)));
}
