//! Step 1: the question, its rules and its outcomes.

use std::rc::Rc;

use construe_protocol::judging::prompt::TermsField;
use construe_protocol::market::Market;
use construe_protocol::market::spec::SpecField::Text;
use leptos::prelude::*;

use super::form::{BINARY_KIND, Input, MULTIPLE_KIND};
use super::kinds::render_kind_picker;
use super::paste::{render_paste_button, render_split_offer};
use super::preview::render_budget;
use super::state::CreateState;
use crate::components::{Tone, notice, reactive_view, remount_view, toggle_group, untrusted_text};
use crate::state::catalogue::{self, CatalogueEntry};
use crate::state::frameworks;
use crate::state::route::Page;

const MAX_SIMILAR: usize = 3;

pub fn render_step(state: CreateState) -> AnyView {
    let form = state.form;
    let question = reactive_view(move || {
        let field = state.bind_field("Question", Input::Question, Text(TermsField::Question));
        field
            .placeholder(state.get_kind_texts().question_example)
            .hint("Ask something that evidence can settle.")
            .render_textarea(2)
    });
    let criteria = reactive_view(move || {
        let (field, texts) =
            (state.bind_field("Rules", Input::Criteria, Text(TermsField::Criteria)), state.get_kind_texts());
        let hint = format!("Optional. {} The judges read this word for word.", texts.rules_hint);
        field.placeholder(texts.rules_example).hint(&hint).render_textarea(6)
    });
    let topic = state
        .bind_field("Topic", Input::Topic, Text(TermsField::Topic))
        .hint("Optional. A word or two, such as Football, to filter markets by.");
    let kinds = [(BINARY_KIND, "Yes or No"), (MULTIPLE_KIND, "Several outcomes")];
    let kind = toggle_group(
        "row",
        "Kind of answer",
        &kinds,
        move || form.get(Input::Kind),
        move |kind| form.set(Input::Kind, kind),
    );
    let outcomes = reactive_view(move || {
        let field = state.bind_field("Outcomes", Input::Outcomes, Text(TermsField::Outcomes));
        let hint = "One on each line, 2 to 32. Exactly one must be right, so add Other if the list is not complete.";
        (!form.is_binary()).then(|| remount_view(untrack(|| field.hint(hint).render_textarea(5))))
    });
    view! {
        {render_paste_button(state)}
        {render_kind_picker(state)}
        <div class="question-field">{question}</div>
        {render_split_offer(state)}
        {reactive_view(move || render_similar_markets(state))}
        <div class="stack tight">{criteria}{render_budget(state)}</div>
        {kind}
        {outcomes}
        {render_odds_changes(state)}
        {topic.render_text()}
    }
    .into_any()
}

/// Reports typed odds whose outcome has been renamed or removed.
pub fn render_odds_changes(state: CreateState) -> AnyView {
    reactive_view(move || {
        let changes = state.form.describe_odds_changes();
        (!changes.is_empty()).then(|| notice(Tone::Info, untrusted_text(&changes.join("\n"))))
    })
}

fn render_similar_markets(state: CreateState) -> Option<AnyView> {
    let (keywords, all) = (split_keywords(&state.form.get(Input::Question)), catalogue::list_markets());
    let max_missing_count = keywords.len().checked_sub((keywords.len() * 2).div_ceil(3).max(2))?;
    let has_enough =
        |has: &dyn Fn(&String) -> bool| keywords.iter().filter(|word| !has(word)).nth(max_missing_count).is_none();
    // The first test rules out nearly every market without splitting its question.
    let is_similar = |listed: &&Rc<CatalogueEntry>| {
        has_enough(&|word| listed.search_text.contains(word)) && {
            let other_keywords = split_keywords(&listed.market.terms.question);
            has_enough(&|word| other_keywords.contains(word))
        }
    };
    let row = |market: &Market| {
        let framework = format!(" under {}", frameworks::get_display_name(market.terms.framework_id));
        view! {
            <li><a href=Page::Market(market.id).to_href()>{untrusted_text(&market.terms.question)}</a><span class="muted">{untrusted_text(&framework)}</span></li>
        }
        .into_any()
    };
    let rows: Vec<_> = all.iter().filter(is_similar).take(MAX_SIMILAR).map(|listed| row(&listed.market)).collect();
    (!rows.is_empty()).then(|| {
        view! { <section class="similar small" aria-label="Similar markets"><h3 class="eyebrow">"Already asked"</h3><ul class="list">{rows}</ul></section> }
            .into_any()
    })
}

/// The first 64 words of more than three bytes, folded as the catalogue's search text is.
fn split_keywords(text: &str) -> Vec<String> {
    let is_delimiter = |character: char| character.is_ascii() && !character.is_ascii_alphanumeric() || character == '’';
    text.split(is_delimiter).filter(|word| word.len() > 3).take(64).map(crate::state::search::fold_for_search).collect()
}
