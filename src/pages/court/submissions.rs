//! A case's submissions, grouped by the result that they ask for, with what the court found on each page.

use std::ops::Range;

use alloy_primitives::Address;
use construe_protocol::court::{CheckResult, ExhibitSnapshot, FiledExhibit, Role, Submission, get_result_label};
use construe_protocol::judging::allowlist;
use leptos::prelude::*;

use super::panels::render_section;
use crate::components::{Tone, case_labels, copyable_hash, source_link, status_badge, untrusted_text};
use crate::state::chain::get_chain;
use crate::state::court::CaseRecord;
use crate::state::format::{self, format_cost, format_count};

/// A group shows this many submissions, and the rest on request, so that a flood cannot bury another group.
const VISIBLE_SUBMISSION_COUNT: usize = 3;
/// How much of a snapshot is visible on each side of its passage.
const CONTEXT_BYTES: usize = 120;

pub(super) fn render_submissions(record: &CaseRecord, account: Option<Address>) -> Vec<AnyView> {
    // Each role is a group of its own where nobody can join, and so is the court's research.
    let get_group_key = |submission: &Submission| match case_labels::is_joinable(&record.case) {
        true => submission.role.and(submission.result),
        false => submission.role.map(|role| role as u8),
    };
    let mut groups: Vec<Vec<&Submission>> = Vec::new();
    for submission in &record.replay.submissions {
        match groups.iter_mut().find(|members| get_group_key(members[0]) == get_group_key(submission)) {
            Some(members) => members.push(submission),
            None => groups.push(vec![submission]),
        }
    }
    groups.iter().map(|members| render_group(record, members, account)).collect()
}

fn format_group_title(record: &CaseRecord, submission: &Submission) -> String {
    let requested = submission.result.zip(record.market.as_ref()).filter(|_| case_labels::is_joinable(&record.case));
    match (submission.role, requested) {
        (None, _) => "The court's research".to_owned(),
        (_, Some((result, market))) => {
            let suffix = if Some(result) == record.get_verdict_outcome() { ", the verdict" } else { "" };
            format!("For {}{suffix}", get_result_label(&market.terms, result))
        }
        (Some(Role::Claimant), _) => "The claimant".to_owned(),
        (Some(Role::Respondent), _) => "The respondent".to_owned(),
        (Some(Role::Appellant), _) => "The appeal".to_owned(),
    }
}

fn render_group(record: &CaseRecord, members: &[&Submission], account: Option<Address>) -> AnyView {
    let render_list = |submissions: &[&Submission]| {
        let items: Vec<_> =
            submissions.iter().map(|submission| render_submission(record, submission, account)).collect();
        view! { <ul class="list submissions">{items}</ul> }.into_any()
    };
    let (visible, collapsed) = members.split_at(members.len().min(VISIBLE_SUBMISSION_COUNT));
    let remainder = (!collapsed.is_empty()).then(|| {
        let summary = format_count(collapsed.len(), "more submission");
        view! { <details><summary>{summary}</summary>{render_list(collapsed)}</details> }.into_any()
    });
    let is_counted = case_labels::is_joinable(&record.case) && members[0].role.is_some();
    let aside = if is_counted { format_count(members.len(), "submission") } else { String::new() };
    render_section(
        &format_group_title(record, members[0]),
        &aside,
        view! { {render_list(visible)}{remainder} }.into_any(),
    )
}

fn render_submission(record: &CaseRecord, submission: &Submission, account: Option<Address>) -> AnyView {
    let byline = submission.role.map(|role| {
        let mut facts = vec![format::format_datetime(submission.time.into())];
        if case_labels::is_joinable(&record.case) {
            let bond_name = if role == Role::Appellant { "Appeal bond" } else { "Bond" };
            facts.push(format!("{bond_name} {}", format_cost(submission.bond)));
            let format_payout = |payout| format!("Got back {}", case_labels::format_return(payout, submission.bond));
            facts.extend(submission.payout.map(format_payout));
            if submission.reward_weight > 0 {
                let total: u32 = record.replay.submissions.iter().map(|other| u32::from(other.reward_weight)).sum();
                facts.push(format!(
                    "{} of {} in the reward",
                    submission.reward_weight,
                    format_count(total as usize, "share")
                ));
            }
        }
        let is_own = account == Some(submission.party);
        view! {
            <p class="byline">
                {is_own.then(|| view! { <strong class="toned accent">"You"</strong> }.into_any())}
                {copyable_hash(submission.party)}
                <span>{facts.join(" · ")}</span>
            </p>
            <p class="rationale prose">{untrusted_text(&submission.statement)}</p>
        }
        .into_any()
    });
    let exhibits: Vec<_> = submission.exhibits.iter().map(|exhibit| render_exhibit(record, exhibit)).collect();
    let is_empty_research = byline.is_none() && exhibits.is_empty();
    let empty_note =
        is_empty_research.then(|| view! { <p class="small muted">"It found no page to add."</p> }.into_any());
    view! { <li class="stack tight">{byline}{exhibits}{empty_note}</li> }.into_any()
}

fn render_exhibit(record: &CaseRecord, filed: &FiledExhibit) -> AnyView {
    let FiledExhibit { exhibit, challenged_entry, finding, snapshot, .. } = filed;
    let entry_id = challenged_entry.map(|index| {
        let entry = record.verdict.as_ref().and_then(|(dossier, _)| dossier.entries.get(usize::from(index)));
        entry.map_or_else(|| format!("e{}", u16::from(index) + 1), |entry| entry.id.clone())
    });
    let (tone, finding_label, explanation) = match (finding, entry_id.is_some()) {
        (Some(CheckResult::Passed), false) => (Tone::Good, "Found", ""),
        (Some(CheckResult::Passed), true) => (Tone::Good, "Found: the entry stands", ""),
        (Some(CheckResult::Absent), false) => {
            (Tone::Bad, "Not on the page", "The court read the page, and this passage is not on it.")
        }
        (Some(CheckResult::Absent), true) => {
            (Tone::Bad, "Not on the page: struck", "The court read the page, and struck the entry from the evidence.")
        }
        (Some(_), _) => {
            (Tone::Warn, "Unreadable", "The page was gone, refused the court or had no text, so it proves nothing.")
        }
        (None, true) if is_duplicate_challenge(record, filed) => {
            (Tone::Info, "Already challenged", "An entry is checked once, for the first submission that challenges it.")
        }
        (None, _) if record.case.get_next_deadline().is_some() => (Tone::Unknown, "Not read yet", ""),
        (None, _) => (Tone::Unknown, "Not read", "The case closed before this page was read."),
    };
    let text = match snapshot {
        Some(snapshot) if !snapshot.excerpt.is_empty() => render_snapshot(snapshot, &exhibit.passage),
        _ => view! { <blockquote class="prose">{untrusted_text(&exhibit.passage)}</blockquote> }.into_any(),
    };
    let exhibit_title = if filed.is_unlisted { "Exhibit from outside the sources" } else { "Exhibit" };
    let title = entry_id.map_or_else(|| exhibit_title.to_owned(), |id| format!("Challenge to {id}"));
    let is_changed = snapshot.as_ref().is_some_and(|snapshot| snapshot.changed);
    view! {
        <div class="exhibit stack tight">
            <p class="byline">
                <strong>{title}</strong>
                {source_link(&exhibit.url, allowlist::get_host(&exhibit.url))}
                {status_badge(tone, finding_label)}
                {is_changed.then(|| status_badge(Tone::Warn, "Evidence changed"))}
            </p>
            {text}
            {(!explanation.is_empty()).then(|| view! { <p class="small muted">{explanation}</p> }.into_any())}
        </div>
    }
    .into_any()
}

fn is_duplicate_challenge(record: &CaseRecord, challenge: &FiledExhibit) -> bool {
    let mut exhibits = record.replay.submissions.iter().flat_map(|submission| &submission.exhibits);
    exhibits.any(|other| other.challenged_entry == challenge.challenged_entry && other.finding.is_some())
}

/// The passage in its context, which shows whether it was cut from a sentence that says otherwise.
fn render_snapshot(snapshot: &ExhibitSnapshot, passage: &str) -> AnyView {
    let ExhibitSnapshot { excerpt, sha256, reported_by, time, .. } = snapshot;
    let passage_range = (get_chain().get_rules().find_quote)(passage, excerpt).unwrap_or(0..0);
    let context = get_context_range(excerpt, &passage_range);
    let before =
        format!("{}{}", if context.start > 0 { "… " } else { "" }, &excerpt[context.start..passage_range.start]);
    let after =
        format!("{}{}", &excerpt[passage_range.end..context.end], if context.end < excerpt.len() { " …" } else { "" });
    view! {
        <blockquote class="prose">
            {untrusted_text(&before)}<mark>{untrusted_text(&excerpt[passage_range])}</mark>{untrusted_text(&after)}
        </blockquote>
        <details>
            <summary>"The whole snapshot"</summary>
            <p class="small prose">{untrusted_text(excerpt)}</p>
            <p class="byline">
                <span>{format!("Read {} by ", format::format_datetime((*time).into()))}{copyable_hash(reported_by)}</span>
                <span>"SHA-256 "{copyable_hash(sha256)}</span>
            </p>
        </details>
    }
    .into_any()
}

/// Extends `passage` by about [`CONTEXT_BYTES`] on each side, to whole words where `text` has spaces.
fn get_context_range(text: &str, passage: &Range<usize>) -> Range<usize> {
    let start = text.floor_char_boundary(passage.start.saturating_sub(CONTEXT_BYTES));
    let end = text.ceil_char_boundary(passage.end + CONTEXT_BYTES);
    let word_start = text[start..passage.start].find(' ').filter(|_| start > 0).map(|offset| start + offset + 1);
    let word_end = text[passage.end..end].rfind(' ').filter(|_| end < text.len()).map(|offset| passage.end + offset);
    word_start.unwrap_or(start)..word_end.unwrap_or(end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_context_has_whole_words_and_whole_characters() {
        let padding = "wörd ".repeat(40);
        let text = format!("{padding}It is false that Pedri leads. {padding}");
        let start = text.find("Pedri").unwrap();
        let context = &text[get_context_range(&text, &(start..start + 11))];
        assert!(context.starts_with("wörd ") && context.ends_with(" wörd"), "{context}");
        assert!(context.contains("It is false that Pedri leads."));

        let text = "語".repeat(200);
        assert_eq!(get_context_range(&text, &(300..303)), 180..423);
        assert_eq!(get_context_range("Short text.", &(0..0)), 0..11);
    }
}
