//! An operator's job reports: IPFS files whose hashes the oracle stores beside the answers.

use construe_client::ipfs::gateways::{FetchError, Gateways};
use construe_client::ipfs::pinning::MAX_PIN_BYTES;
use construe_client::rpc::RpcError;
use construe_protocol::abi::OperatorOracle;
use construe_protocol::deployment::Backend;
use construe_protocol::ipfs::{Cid, to_raw_cid};
use construe_protocol::market::{Step, StepKind};
use construe_protocol::report::{DisregardedEntry, JobReport, JobTrace};
use leptos::prelude::*;

use crate::components::{copyable_hash, description_list, reactive_view, remount_view, source_link, untrusted_text};
use crate::platform::remote::{Loaded, Remote};
use crate::state::chain::get_chain;
use crate::state::market::MarketState;

#[derive(Debug, thiserror::Error)]
enum ReportError {
    #[error("the executor named no report")]
    Missing,
    #[error("the file that the executor named is not a report of this answer")]
    AnswerMismatch,
    #[error(transparent)]
    Fetch(#[from] FetchError),
    #[error(transparent)]
    Rpc(#[from] RpcError),
}

const CAVEAT: &str = "The executor's own account. It is checked against its hash on chain, but nothing proves it true.";

/// The reports of the round whose dossier is displayed.
pub(super) fn render_reports(state: Loaded<MarketState>) -> Option<AnyView> {
    // Memoized, so that polling the market does not refetch the reports.
    let steps = Memo::new(move |_| list_reported_steps(&state.get()));
    let render_all = move || {
        let steps = steps.get();
        remount_view(untrack(|| {
            steps.into_iter().map(|(title, step)| render_report(title, &step)).collect::<Vec<_>>().into_any()
        }))
    };
    (get_chain().deployment.backend == Backend::Operator).then(|| reactive_view(render_all))
}

/// The title and the step of each accepted answer.
fn list_reported_steps(state: &MarketState) -> Vec<(String, Step)> {
    let Some(round) = state.get_evidence_round() else { return Vec::new() };
    let roles = [
        ("Researcher", StepKind::DossierAccepted, &round.researchers),
        ("Judge", StepKind::VerdictAccepted, &round.seats),
    ];
    let mut steps = Vec::new();
    for (role, kind, participants) in roles {
        for (participant, number) in participants.iter().zip(1..) {
            let entry =
                state.journal.iter().rfind(|entry| entry.step.kind == kind && entry.step.job_id == participant.job_id);
            let name = if participants.len() > 1 { format!("{role} {number}") } else { role.to_owned() };
            steps.extend(entry.map(|entry| (format!("{name}'s report"), entry.step.clone())));
        }
    }
    steps
}

fn render_report(title: String, step: &Step) -> AnyView {
    let (job_id, answer_hash, executor) = (step.job_id, step.text_hash, step.actor);
    let fetched = Remote::once(move || async move {
        let deployment = &get_chain().deployment;
        let digest =
            get_chain().rpc.call(deployment.contracts.oracle, &OperatorOracle::reportOfCall { jobId: job_id }).await?;
        let cid = to_raw_cid(Some(digest).filter(|digest| !digest.is_zero()).ok_or(ReportError::Missing)?);
        let bytes = Gateways::new(&deployment.gateways).fetch_file_with_limit(&cid.into(), MAX_PIN_BYTES).await?;
        let report = serde_json::from_slice(&bytes).ok().filter(|report: &JobReport| report.answer_hash == answer_hash);
        Ok::<_, ReportError>((cid, report.ok_or(ReportError::AnswerMismatch)?.trace))
    });
    let body = fetched
        .render(move |fetched_report| render_job_trace(copyable_hash(executor), &fetched_report.0, &fetched_report.1));
    view! { <details aria-label=title.clone()><summary>{title.clone()}</summary><div class="stack tight"><p class="small muted">{CAVEAT}</p>{body}</div></details> }.into_any()
}

fn render_job_trace(executor: AnyView, cid: &Cid, account: &JobTrace) -> AnyView {
    let mut rows = vec![("Executor", executor), ("Model", untrusted_text(account.model.as_deref().unwrap_or("None")))];
    if account.iterations > 0 {
        let pages = account.pages.iter().map(|page| view! { <div>{source_link(page, page)}</div> }.into_any());
        rows.extend([
            ("Pages read", pages.collect::<Vec<_>>().into_any()),
            ("Iterations", untrusted_text(&account.iterations.to_string())),
            ("Quotes dropped", untrusted_text(&account.dropped_quotes.to_string())),
        ]);
    }
    if !account.disregarded.is_empty() {
        let render_entry = |entry: &DisregardedEntry| {
            let description = untrusted_text(&format!("{}: {}. ", entry.id, entry.reason));
            view! { <div>{description}{source_link(&entry.source, &entry.source)}</div> }.into_any()
        };
        rows.push(("Entries disregarded", account.disregarded.iter().map(render_entry).collect::<Vec<_>>().into_any()));
    }
    rows.push(("On IPFS", copyable_hash(cid)));
    view! { <p class="prose">{untrusted_text(&account.reasoning)}</p>{description_list(rows)} }.into_any()
}
