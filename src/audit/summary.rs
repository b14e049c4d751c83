//! Badges and summaries of audit results.

use construe_protocol::audit::{AuditReport, CAVEAT, CheckKind, CheckStatus, DisplayedState, Grade, TrustLevel};
use construe_protocol::judging::escape;
use construe_protocol::market::{JournalEntry, Market};
use leptos::prelude::*;

use super::{enqueue_audit, spawn_audit, track_audit};
use crate::components::{Tone, notice, reactive_view, status_badge, untrusted_text};
use crate::state::chain::get_chain;
use crate::state::route::Page;

/// The bytes that remain for the violations, within the court's smallest statement limit.
const MAX_VIOLATION_BYTES: usize = 200;

pub fn get_grade_tone(grade: Grade) -> Tone {
    match grade {
        Grade::Verified => Tone::Good,
        Grade::Consistent => Tone::Info,
        Grade::Warned => Tone::Warn,
        Grade::Incomplete => Tone::Unknown,
        Grade::Failed | Grade::Mismatch => Tone::Bad,
    }
}

/// A badge with the worst grade among `markets`. If `is_quiet`, it shows only grades below `Verified`.
pub fn render_badge(markets: &[&Market], is_quiet: bool) -> AnyView {
    let audits: Vec<_> =
        markets.iter().map(|market| track_audit(market.id, DisplayedState::new(market, None), enqueue_audit)).collect();
    let is_judged = markets.iter().all(|market| market.get_latest_ruling().is_some());
    let word = reactive_view(move || {
        let results: Vec<_> = audits.iter().filter_map(|progress| progress.get()).collect();
        match results.iter().flatten().min_by_key(|report| report.grade) {
            Some(worst) if worst.grade < Grade::Verified => {
                Some(status_badge(get_grade_tone(worst.grade), worst.grade.label()))
            }
            _ if is_quiet => None,
            _ if results.len() < audits.len() => Some(status_badge(Tone::Busy, "Checking")),
            Some(worst) if results.iter().all(Result::is_ok) => {
                Some(status_badge(Tone::Good, get_grade_label(worst, is_judged)))
            }
            _ => Some(status_badge(Tone::Unknown, "Unchecked")),
        }
    });
    view! { <span class="audit-badge">{word}</span> }.into_any()
}

/// Before a verdict, the audit covers little more than the terms, and the label says so.
fn get_grade_label(report: &AuditReport, is_judged: bool) -> &'static str {
    if report.grade == Grade::Verified && !is_judged { "Terms checked" } else { report.grade.label() }
}

/// The audit summary above a verdict. It applies to exactly this `market` and `journal`, so pass the displayed ones.
pub fn render_summary(market: &Market, journal: &[JournalEntry]) -> AnyView {
    let (id, is_judged) = (market.id, market.get_latest_ruling().is_some());
    let is_open = market.is_dispute_window_open(get_chain().now_untracked());
    let progress = track_audit(id, DisplayedState::new(market, Some(journal)), spawn_audit);
    let body = reactive_view(move || match progress.get() {
        None => status_badge(Tone::Busy, "Checking in your browser"),
        Some(Ok(report)) => {
            let link = view! { <a class="small" href=Page::Verify(id).to_href()>"See the checks"</a> };
            let dispute = find_dispute_reason(&report).filter(|_| is_open).map(|reason| {
                let href = Page::Dispute(id).to_href_with(&[("why", &reason)]);
                view! { <p><a class="button" href=href>"Dispute on this ground"</a></p> }.into_any()
            });
            view! { {render_headline(&report, is_judged, link.into_any())} {dispute} }.into_any()
        }
        Some(Err(cause)) => {
            let progress = progress.clone();
            let retry = move |_| {
                progress.set(None);
                spawn_audit(id);
            };
            view! {
                <div class="row spread">{status_badge(Tone::Unknown, "Unchecked")}<button class="button" on:click=retry>"Check again"</button></div>
                <p class="small muted">{untrusted_text(&format!("The audit could not run: {cause}. It will be tried again."))}</p>
            }
            .into_any()
        }
    });
    view! { <section class="audit stack tight" aria-label="Audit">{body}</section> }.into_any()
}

/// A warning for a page that shows `market` without [`render_summary`]. It is empty unless the audit contradicts the
/// displayed `market` and `journal`, or could not run.
pub fn render_warning(market: &Market, journal: Option<&[JournalEntry]>) -> AnyView {
    let (id, progress) = (market.id, track_audit(market.id, DisplayedState::new(market, journal), spawn_audit));
    reactive_view(move || {
        let (tone, text) = match progress.get()? {
            Ok(report) if report.is_mismatch() => {
                (Tone::Bad, "Check failed. The question or the result shown here may be false, so do not rely on it. ")
            }
            Ok(report) if report.find_signing_blocker().is_none() => return None,
            _ => (Tone::Unknown, "Unchecked. The question and the result shown here could not be checked yet. "),
        };
        Some(notice(tone, view! { {text}<a href=Page::Verify(id).to_href() target="_blank">"See the checks"</a> }))
    })
}

/// Only a schema violation can be disputed in court. Any other failed check means that the record itself is false.
fn find_dispute_reason(report: &AuditReport) -> Option<String> {
    let check = report.checks.iter().find(|check| check.kind == CheckKind::Schema && report.grade == Grade::Failed)?;
    let violations = escape::truncate_text(&check.comparisons.first()?.found, MAX_VIOLATION_BYTES);
    Some(format!("The dossier breaks the framework's schema: {violations}"))
}

/// The grade and the check counts, followed by any warnings and failures.
pub fn render_headline(report: &AuditReport, is_judged: bool, action: AnyView) -> AnyView {
    let failed = report.checks.iter().filter(|check| check.status == CheckStatus::Failed);
    let failed = failed.map(|check| check.kind.title()).collect::<Vec<_>>().join(", ");
    let consequence = match report.grade {
        Grade::Mismatch if report.trust == TrustLevel::File => Some("This bundle is not a true record."),
        Grade::Mismatch => Some(
            "Your RPC host is lying or these are not Construe's contracts. Do not rely on this page. \
             It will sign nothing for this market.",
        ),
        Grade::Failed if report.get_status(CheckKind::Model) == Some(CheckStatus::Failed) => {
            Some("The record is true, but an answer came from another model than the market's.")
        }
        Grade::Failed => Some("The record is true, but the research broke its framework's rules."),
        _ => None,
    };
    let mut notes: Vec<_> = report.warnings.iter().map(|warning| notice(Tone::Warn, untrusted_text(warning))).collect();
    notes.extend(consequence.map(|consequence| notice(Tone::Bad, format!("Failed: {failed}. {consequence}"))));
    if is_judged && report.grade > Grade::Failed {
        notes.push(view! { <p class="small muted">{CAVEAT}</p> }.into_any());
    }
    view! {
        <div class="row spread">
            <p class="row">{status_badge(get_grade_tone(report.grade), get_grade_label(report, is_judged))}<span class="small">{report.format_summary()}</span></p>
            {action}
        </div>
        {notes}
    }
    .into_any()
}
