//! `#/market/:id/verify`, and what it shares with `#/verify`.

mod checks;
mod offline;

use std::rc::Rc;

use construe_protocol::audit::{AuditReport, Exchange};
use construe_protocol::bundle::DeploymentIdentity;
use leptos::prelude::*;

pub use self::offline::render_offline_page;
use crate::audit::{self, AuditOutput, BundleSummary, Tamper};
use crate::components::{
    Tone, copy_button, copyable_hash, description_list, heading, icon, notice, panel, reactive_view, toggle_group,
    untrusted_text,
};
use crate::platform::browser;
use crate::platform::remote::Remote;
use crate::state::chain::{get_chain, try_get_chain};
use crate::state::route::Page;

pub fn render_page(id: u64) -> AnyView {
    let run = RwSignal::new(());
    let audited = Remote::once(move || {
        run.track();
        audit::audit_market(id)
    });
    let body = audited.render(move |finished| {
        let retry_button = view! { <button class="button" on:click=move |_| run.notify()>"Check again"</button> };
        render_report(finished, retry_button.into_any(), Some(format_cli_command(id)))
    });
    view! {
        <div class="stack verify">
            <p><a class="button quiet" href=Page::Market(id).to_href()>{icon("back")}"Back to the market"</a></p>
            {heading(&format!("Audit of market {id}"))}
            {body}
        </div>
    }
    .into_any()
}

fn format_cli_command(id: u64) -> String {
    let site = web_sys::Url::new_with_base("deployments.json", &browser::get_current_url()).map(|url| url.href());
    let quoted = |word: &str| format!("'{}'", word.replace('\'', r"'\''"));
    let (site, deployment) = (quoted(&site.unwrap_or_default()), quoted(&get_chain().deployment.id));
    format!("construe verify {id} --deployments {site} --deployment {deployment}")
}

/// Renders the full report. `command` is the equivalent CLI command, and is `None` for a bundle file.
fn render_report(finished: Rc<AuditOutput>, action: AnyView, command: Option<String>) -> AnyView {
    let AuditOutput { report, bundle: file } = &*finished;
    let is_judged = file.as_ref().is_none_or(|file| file.outcome.is_some());
    let question = file.as_ref().and_then(|file| file.question.as_deref());
    let extras = file
        .as_ref()
        .map(|file| view! { {render_transcript(&file.transcript)} {render_tamper_section(file)} }.into_any());
    let main = view! {
        {question.map(|question| view! { <p class="serif">{untrusted_text(question)}</p> }.into_any())}
        <section class="audit stack tight" aria-label="Audit">{audit::render_headline(report, is_judged, action)}</section>
        {checks::render_list("Checks", report, |_| true)}
    };
    view! {
        <div class="split">
            <div class="stack loose"><div class="stack">{main}</div>{extras}</div>
            <aside class="stack">{render_provenance(report, file.as_ref())}{file.as_ref().map(|file| render_bundle_panel(file, command))}</aside>
        </div>
    }
    .into_any()
}

fn render_note(text: &str) -> AnyView {
    view! { <p class="small muted prose">{untrusted_text(text)}</p> }.into_any()
}

fn render_provenance(report: &AuditReport, file: Option<&BundleSummary>) -> AnyView {
    let mut rows = vec![("Trust level", untrusted_text(report.trust.label()))];
    let mut notes = vec![render_note(report.trust.description())];
    let open = try_get_chain().map(|chain| &chain.deployment);
    let origin = file.and_then(|file| file.origin);
    let is_open_deployment = origin.is_some() && origin == open.map(DeploymentIdentity::from);
    if let Some(anchor) = &report.source {
        let block = untrusted_text(&anchor.block.to_string());
        rows.extend([
            ("RPC host", untrusted_text(&anchor.host)),
            ("Block", block),
            ("Block hash", copyable_hash(anchor.block_hash)),
        ]);
    } else if let Some(origin) = origin {
        rows.extend([
            ("Chain", untrusted_text(&origin.chain_id.to_string())),
            ("Market contract", copyable_hash(origin.contracts.market)),
        ]);
        notes.push(match file.and_then(|file| file.market_id).filter(|_| is_open_deployment) {
            Some(id) => {
                view! { <a class="button" href=Page::Verify(id).to_href()>"Compare with the chain"</a> }.into_any()
            }
            None => render_note("It is not of the deployment that is open here."),
        });
    }
    if is_open_deployment
        && open.is_some_and(|deployment| deployment.devnet.is_some() && deployment.executors.is_empty())
    {
        notes.push(render_note("On the devnet, executors and their attestations are simulated."));
    }
    panel("Data source", view! { {description_list(rows)} {notes} }.into_any())
}

fn render_bundle_panel(file: &BundleSummary, command: Option<String>) -> AnyView {
    let (name, json) = (format!("construe-market-{}.json", file.market_id.unwrap_or_default()), file.json.clone());
    let mut rows = vec![("CID", copyable_hash(&file.cid))];
    rows.extend(file.outcome.as_deref().map(|outcome| ("Stated outcome", untrusted_text(outcome))));
    let save = move |_| browser::download_file(&name, "application/json", json.as_bytes());
    let actions = command.map(|command| {
        view! {
            <button class="button primary" on:click=save>{icon("download")}"Download the bundle"</button>
            {copy_button("Copy the CLI command", command)}
        }
        .into_any()
    });
    let description = "The result and every input of its audit, in one file. Whoever gathers this market in this state \
                 gets the same CID, and anyone may pin it.";
    panel("Bundle", view! { {render_note(description)} {description_list(rows)} {actions} }.into_any())
}

fn render_transcript(exchanges: &[Exchange]) -> Option<AnyView> {
    let text = |title: &'static str, copy: &'static str, text: &String| {
        view! {
            <div class="row spread"><h3>{title}</h3>{copy_button(copy, text.clone())}</div>
            <pre class="verbatim" tabindex="0" role="group" aria-label=title>{untrusted_text(text)}</pre>
        }
        .into_any()
    };
    let row = |exchange: &Exchange| {
        let prompt = exchange.prompt.as_ref().map(|prompt| text("Exact prompt", "Copy the prompt", prompt));
        let answer = exchange.answer.as_ref().map(|answer| text("Raw answer", "Copy the answer", answer));
        let prompt = prompt.unwrap_or_else(|| render_note("The bundle lacks a part of this prompt."));
        let ending = view! { <span class="muted">{exchange.result_text.clone()}</span> };
        checks::render_row(&exchange.title, ending.into_any(), false, view! { {prompt} {answer} }.into_any())
    };
    let rows: Vec<_> = exchanges.iter().map(row).collect();
    (!rows.is_empty())
        .then(|| render_section("Prompts and answers", view! { <ul class="checks">{rows}</ul> }.into_any()))
}

fn render_section(title: &'static str, body: AnyView) -> AnyView {
    view! { <section class="stack" aria-label=title><h2>{title}</h2>{body}</section> }.into_any()
}

fn render_tamper_section(file: &BundleSummary) -> Option<AnyView> {
    let (selected, json) = (RwSignal::new(None::<Tamper>), file.json.clone());
    let options: Vec<_> = file.applicable_tampers.iter().map(|tamper| (tamper.label(), tamper.label())).collect();
    let choose = move |label: &str| {
        let tamper = Tamper::ALL.into_iter().find(|tamper| tamper.label() == label);
        selected.set(tamper.filter(|_| tamper != selected.get_untracked()));
    };
    let pressed = move || selected.get().map_or("", Tamper::label).to_owned();
    let result = reactive_view(move || {
        let (tamper, json) = (selected.get()?, json.clone());
        Some(Remote::once(move || audit::audit_bundle(json.clone(), Some(tamper))).render(move |tampered| {
            let label = format!("Tampered local copy: {}. The real record is untouched.", tamper.description());
            let failed_checks =
                checks::render_list("Checks of the tampered copy", &tampered.report, |check| check.is_mismatch());
            view! { {notice(Tone::Warn, label)} {failed_checks} }.into_any()
        }))
    });
    let body = view! {
        {render_note("Change one thing in a copy that stays in this tab, and see which checks catch it.")}
        {toggle_group("row tampers", "What to change", &options, pressed, choose)}
        <div class="stack" aria-live="polite">{result}</div>
    };
    (!options.is_empty()).then(|| render_section("Try tampering", body.into_any()))
}
