//! Each panel's votes and what it read, and the jobs that prepared its record.

use construe_protocol::court::{
    CheckResult, INVALID_MARKET, JobRun, LineKind, Opinion, PanelReplay, RecordLine, Ruling, RunResult, TaskKind,
    get_result_label, get_void_result,
};
use leptos::prelude::*;

use crate::components::{Tone, case_labels, format_transcript, prompt_text, status_badge, untrusted_text};
use crate::state::chain::get_chain;
use crate::state::court::CaseRecord;
use crate::state::format::format_count;

/// The latest panel first.
pub(super) fn render_panels(record: &CaseRecord) -> Vec<AnyView> {
    record.replay.panels.iter().rev().map(|panel| render_panel(record, panel)).collect()
}

/// The screening, and the calls that selected passages from a record that did not fit a prompt.
pub(super) fn render_preparation(record: &CaseRecord) -> Vec<AnyView> {
    let (screenings, extractions) = (list_runs(record, TaskKind::Screen), list_runs(record, TaskKind::Extraction));
    let screening = (!screenings.is_empty()).then(|| {
        render_section("Screening", get_simulation_label(), view! { <ul class="list">{screenings}</ul> }.into_any())
    });
    let extraction = (!extractions.is_empty()).then(|| {
        let summary = format_count(extractions.len(), "call");
        let content = view! {
            <p class="small muted prose">
                "The record was too long for one prompt. These calls read all of it, and chose the passages that the panels read. Each side has its own share of the prompt."
            </p>
            <details><summary>{summary}</summary><ul class="list">{extractions}</ul></details>
        };
        render_section("Choice of passages", get_simulation_label(), content.into_any())
    });
    screening.into_iter().chain(extraction).collect()
}

pub(super) fn render_section(title: &str, aside: &str, content: AnyView) -> AnyView {
    view! {
        <section class="stack tight" aria-label=title.to_owned()>
            <div class="row spread"><h2>{untrusted_text(title)}</h2><span class="small muted">{aside.to_owned()}</span></div>
            {content}
        </section>
    }
    .into_any()
}

fn get_simulation_label() -> &'static str {
    if get_chain().deployment.devnet.as_ref().is_some_and(|devnet| devnet.simulated_judge) { "Simulated" } else { "" }
}

fn render_panel(record: &CaseRecord, panel: &PanelReplay) -> AnyView {
    let opinions = record.replay.iter_opinions(panel.task_kind);
    let votes: Vec<_> = opinions.map(|(_, opinion)| format_vote(record, opinion)).collect();
    let tally = if votes.is_empty() { "No seat has answered".to_owned() } else { case_labels::format_tally(&votes) };
    let lines = (!panel.lines.is_empty()).then(|| {
        let summary = format!("What this panel read: {}", format_count(panel.lines.len(), "passage"));
        let items: Vec<_> = panel.lines.iter().map(|line| render_line(record, line)).collect();
        view! { <details><summary>{summary}</summary><ul class="list small" aria-label="Record">{items}</ul></details> }
            .into_any()
    });
    let content = view! {
        <p class="prose"><strong>{untrusted_text(&format!("{tally}."))}</strong>" "{untrusted_text(&describe_ruling(record, panel))}</p>
        {lines}
        <ul class="list" aria-label="Seats">{list_runs(record, panel.task_kind)}</ul>
    };
    let title = if panel.task_kind == TaskKind::Seat { "The panel of three" } else { "The panel of five" };
    render_section(title, get_simulation_label(), content.into_any())
}

/// What the votes of `panel` did, and the vote that it needed.
fn describe_ruling(record: &CaseRecord, panel: &PanelReplay) -> String {
    let (case, is_review) = (&record.case, panel.task_kind == TaskKind::ReviewSeat);
    let effect = match (panel.ruling, is_review, record.market.as_ref()) {
        (None | Some(Ruling::None), ..) => String::new(),
        (Some(Ruling::Inconclusive), false, _) => "The hearing was inconclusive. ".to_owned(),
        (Some(Ruling::Claimant), false, Some(_)) => "The case went on to the panel of five. ".to_owned(),
        (Some(_), false, Some(_)) => "The verdict was upheld. ".to_owned(),
        (Some(_), true, Some(market)) => match case.get_changed_result() {
            Some(result) => format!("The result was changed to {}. ", get_result_label(&market.terms, result)),
            None => "The verdict stands. ".to_owned(),
        },
        (Some(ruling), true, None) if ruling == case.first_ruling => "The first ruling stands. ".to_owned(),
        (Some(ruling), ..) => format!("The ruling is {}. ", case_labels::get_ruling_label(ruling).to_lowercase()),
    };
    match is_review {
        true => effect + &case_labels::describe_review_majority(panel.executor_count),
        false => effect + "A ruling needs all three.",
    }
}

/// The words that follow a number of seats in a tally.
fn format_vote(record: &CaseRecord, opinion: &Opinion) -> String {
    match (opinion.ruling, opinion.result.zip(record.market.as_ref())) {
        (Ruling::None, _) => "not counted".to_owned(),
        (_, Some((result, market))) => format!("for {}", get_result_label(&market.terms, result)),
        (ruling, None) => case_labels::get_ruling_label(ruling).to_lowercase(),
    }
}

fn render_line(record: &CaseRecord, RecordLine { label, text, kind, .. }: &RecordLine) -> AnyView {
    let usage = match kind {
        LineKind::Argument => "Cannot be quoted",
        LineKind::Evidence => "",
        LineKind::Context => "Can be quoted only for an invalid market",
    };
    let parts = label.split(['|', ',']).map(str::trim).filter(|part| !part.is_empty());
    let label =
        parts.map(|part| name_result(record, part).unwrap_or_else(|| part.to_owned())).collect::<Vec<_>>().join(" · ");
    view! { <li><p class="byline">{untrusted_text(&label)}<span>{usage}</span></p><p class="prose">{untrusted_text(text)}</p></li> }
        .into_any()
}

/// Replaces the number in a label's `for N` with its result. The two results after the outcomes void the verdict.
fn name_result(record: &CaseRecord, part: &str) -> Option<String> {
    let (number, terms): (usize, _) = (part.strip_prefix("for ")?.parse().ok()?, &record.market.as_ref()?.terms);
    let result = match number.checked_sub(terms.outcomes.len()) {
        None => number as u8,
        Some(0) => get_void_result(record.case.details?.is_early),
        Some(_) => INVALID_MARKET,
    };
    Some(format!("for {}", get_result_label(terms, result)))
}

/// By seat or call, and then in the order of the tries.
fn list_runs(record: &CaseRecord, task_kind: TaskKind) -> Vec<AnyView> {
    let mut runs: Vec<&JobRun> = Vec::new();
    for run in record.replay.runs.iter().filter(|run| run.task_kind == task_kind) {
        runs.insert(runs.partition_point(|earlier| earlier.slot <= run.slot), run);
    }
    runs.into_iter().map(|run| render_run(record, run)).collect()
}

fn render_run(record: &CaseRecord, JobRun { task_kind, slot, prompt, text, result, .. }: &JobRun) -> AnyView {
    let malformed = || (status_badge(Tone::Warn, "Malformed, not counted"), String::new());
    let (summary, reasons) = match result {
        RunResult::Pending => (status_badge(Tone::Busy, "Running"), String::new()),
        RunResult::Failed(failure) => {
            (status_badge(Tone::Warn, "Failed"), failure.map(|cause| cause.to_string()).unwrap_or_default())
        }
        RunResult::Selected(passages) => {
            (untrusted_text(&format!("Chose {}", format_count(passages.len(), "passage"))), String::new())
        }
        RunResult::Researched(count) => (untrusted_text(&format_count(*count, "page")), String::new()),
        RunResult::Checked(..) if *task_kind != TaskKind::Screen => malformed(),
        RunResult::Checked(CheckResult::Failed, reasons) => (untrusted_text("Dismissed"), reasons.clone()),
        RunResult::Checked(_, reasons) => (untrusted_text("Admitted"), reasons.clone()),
        RunResult::Opinion(opinion) if opinion.stated_ruling == Ruling::None => malformed(),
        RunResult::Opinion(opinion) if opinion.ruling == Ruling::None => {
            (status_badge(Tone::Warn, "No verbatim quote, not counted"), opinion.reasons.clone())
        }
        RunResult::Opinion(opinion) => {
            let mut vote = format_vote(record, opinion);
            vote[..1].make_ascii_uppercase();
            let quote = if opinion.quote.is_empty() { String::new() } else { format!("\n“{}”", opinion.quote) };
            (untrusted_text(&vote), format!("{}{quote}", opinion.reasons))
        }
    };
    let name = match task_kind {
        TaskKind::Screen => "The screener".to_owned(),
        TaskKind::Extraction => format!("Call {}", u64::from(*slot) + 1),
        _ => format!("Seat {}", u64::from(*slot) + 1),
    };
    view! {
        <li class="run">
            <p class="row spread small"><span>{name}</span>" "<strong>{summary}</strong></p>
            <p class="small muted prose">{untrusted_text(&reasons)}</p>
            {prompt_text("The prompt and the answer", &format!("{}\n\n[answer]\n{text}", format_transcript(prompt)))}
        </li>
    }
    .into_any()
}
