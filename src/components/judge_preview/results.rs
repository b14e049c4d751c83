//! The result of a preview. It has no check mark, which the site reserves for what it has verified.

use construe_protocol::judging::preview::{Finding, FindingKind, Review};
use construe_protocol::judging::round::RoundKind;
use construe_protocol::judging::seat::SeatAnswers;
use construe_protocol::terms::{Terms, UNRESOLVABLE};
use leptos::prelude::*;

use crate::components::untrusted_text;
use crate::state::format;

pub(super) fn render_panel(terms: &Terms, round: RoundKind, seats: &[SeatAnswers]) -> AnyView {
    let verdicts: Vec<_> = seats.iter().map(SeatAnswers::get_verdict).collect();
    let format_result = |outcome, confidence_bps: u16| {
        format!("{}, {} confident", terms.get_outcome_label(outcome), format::format_bps(confidence_bps.into()))
    };
    let (headline, explanation) = match round.tally(&verdicts) {
        Some(winner) => (
            format_result(winner.outcome, winner.confidence_bps),
            "All three judges agree, so the first round would propose this result.",
        ),
        None if verdicts.iter().all(Option::is_none) => (
            "No valid answer".to_owned(),
            "Every reply broke the required format, which says nothing about the market. Choose a stronger model.",
        ),
        None if verdicts.iter().all(|verdict| verdict.is_some_and(|verdict| verdict.outcome == UNRESOLVABLE)) => (
            "No result".to_owned(),
            "No judge could decide on this evidence. A second round would research again, with five judges.",
        ),
        None => (
            "No result".to_owned(),
            "The first round needs all three judges to agree. A second round would follow, with five.",
        ),
    };
    let render_seat = |(answers, number): (&SeatAnswers, u8)| {
        let mut parts = Vec::new();
        let mut notes: Vec<_> = answers.faults.iter().map(|fault| format!("Reply refused. {fault}")).collect();
        let result = answers.judgment.as_ref().map_or("No valid answer".to_owned(), |judgment| {
            parts.push(render_paragraph("", &judgment.rationale));
            parts.extend((!judgment.quote.is_empty()).then(|| render_quote(&judgment.quote)));
            notes.extend(judgment.verdict.list_adjustments(terms).iter().map(ToString::to_string));
            format_result(judgment.verdict.outcome, judgment.verdict.confidence_bps)
        });
        parts.extend(notes.iter().map(|note| render_paragraph("muted", note)));
        render_item(&format!("Judge {number}: {result}"), parts)
    };
    render_summary(&headline, explanation, seats.iter().zip(1..).map(render_seat).collect())
}

pub(super) fn render_review(Review { findings, rejected_count }: &Review) -> AnyView {
    let headline = match (findings.len(), rejected_count) {
        (0, 0) => "No problem reported".to_owned(),
        (0, _) => "No usable finding".to_owned(),
        (count, _) => format::format_count(count, "possible problem"),
    };
    let mut explanation = "This is one reading, and it can miss a problem or see one where there is none.".to_owned();
    if *rejected_count > 0 {
        let count = format::format_count(*rejected_count, "finding");
        explanation += &format!(" Left out: {count} with a quote that is not in the text, or with a missing part.");
    }
    let render_finding = |Finding { kind, quote, framework_quote, problem, fix }: &Finding| {
        let mut parts = vec![render_quote(quote)];
        if let Some(passage) = framework_quote {
            parts.extend([render_paragraph("muted", "The framework says:"), render_quote(passage)]);
        }
        parts.push(render_paragraph("", problem));
        parts.extend((!fix.is_empty()).then(|| render_paragraph("muted", &format!("Suggestion: {fix}"))));
        render_item(if *kind == FindingKind::Ambiguity { "Ambiguous" } else { "Conflict" }, parts)
    };
    render_summary(&headline, &explanation, findings.iter().map(render_finding).collect())
}

fn render_summary(headline: &str, explanation: &str, items: Vec<AnyView>) -> AnyView {
    let list = (!items.is_empty()).then(|| view! { <ul class="list">{items}</ul> }.into_any());
    view! { {render_paragraph("serif headline", headline)} {render_paragraph("small muted", explanation)} {list} }
        .into_any()
}

fn render_item(title: &str, parts: Vec<AnyView>) -> AnyView {
    view! { <li class="stack tight small"><strong>{untrusted_text(title)}</strong>{parts}</li> }.into_any()
}

fn render_paragraph(class: &'static str, text: &str) -> AnyView {
    view! { <p class=class>{untrusted_text(text)}</p> }.into_any()
}

fn render_quote(quote: &str) -> AnyView {
    view! { <blockquote>{untrusted_text(&format!("“{quote}”"))}</blockquote> }.into_any()
}
