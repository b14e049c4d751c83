//! `#/settings`: RPC hosts, gateways, pinning, and the open deployment.

mod hosts;
mod oracle;

use construe_protocol::audit::{CheckKind, CheckStatus};
use construe_protocol::bundle::DeploymentIdentity;
use construe_protocol::deployment::Backend;
use leptos::prelude::*;

use self::hosts::HostKind;
use crate::audit;
use crate::components::executors::{OPERATOR_TRUST_NOTICE, render_executors};
use crate::components::{
    Field, Tone, copyable_hash, description_list, heading, notice, panel, reactive_view, recorded_market_link,
    status_badge, untrusted_text,
};
use crate::platform::remote::Remote;
use crate::platform::{browser, storage};
use crate::state::chain::get_chain;
use crate::state::deployments::{self, Endpoints};
use crate::state::pinning::KUBO_API;
use crate::state::route::Page;

const AUDIT_POLL_SECONDS: u32 = 15;

pub fn render_page() -> AnyView {
    let rpc_hint =
        "It is kept in this browser, where other sites on the same gateway may read it. Prefer one without a key.";
    let hosts = vec![
        render_section(
            "RPC hosts",
            "The first that works is read, and the others check it. A second host, run by someone else, raises the trust level.",
            hosts::render_editor(HostKind::Rpc, "Another RPC host", rpc_hint),
        ),
        render_section(
            "IPFS gateways",
            "All are asked at once and none is trusted: every block is hashed before it is used.",
            hosts::render_editor(HostKind::Gateway, "Another gateway", "It must serve raw blocks to browsers."),
        ),
        render_section(
            "Pinning",
            "The studio can pin a framework on your own Kubo or on Pinata. A key is never saved.",
            render_pinning_field(),
        ),
    ];
    let oracle = match get_chain().deployment.backend {
        Backend::Ritual => {
            let description = match get_chain().deployment.devnet {
                Some(_) => {
                    "Jobs run on an emulator of Ritual. The oracle's balance reserves their cost, and without it they wait."
                }
                None => {
                    "Jobs run on Ritual's executors. The oracle's balance reserves their cost, and without it they wait."
                }
            };
            render_section("Oracle", description, oracle::render_balance_panel())
        }
        Backend::Operator => render_section("Oracle", OPERATOR_TRUST_NOTICE, render_executors()),
    };
    view! {
        <div class="stack">
            {heading("Settings")}
            {render_unreachable_notice()}
            <div class="split">
                <div class="stack">{hosts}{render_reset_button()}</div>
                <div class="stack">{render_section("Deployment", "", render_deployment())}{oracle}</div>
            </div>
        </div>
    }
    .into_any()
}

fn render_section(title: &'static str, description: &'static str, body: AnyView) -> AnyView {
    let description =
        (!description.is_empty()).then(|| view! { <p class="small muted prose">{description}</p> }.into_any());
    panel(title, view! { {description}{body} }.into_any())
}

fn render_unreachable_notice() -> AnyView {
    reactive_view(|| {
        get_chain().head.get_error().map(|_| {
            let steps = view! {
                <div class="row spread">
                    <p>"No RPC host answers. Add one below, or run "<code>"make dev"</code>" in Construe's source for a play-money chain."</p>
                    {recorded_market_link()}
                </div>
            };
            notice(Tone::Warn, steps)
        })
    })
}

fn render_reset_button() -> Option<AnyView> {
    let reset = |_| {
        Endpoints::remove(&get_chain().deployment);
        browser::reload_page();
    };
    let is_edited = !deployments::list_deployments().contains(&get_chain().deployment);
    is_edited.then(|| {
        view! { <p><button class="button" on:click=reset>"Restore the site's own hosts"</button></p> }.into_any()
    })
}

fn render_pinning_field() -> AnyView {
    let (key, version) = KUBO_API;
    let input = RwSignal::new(storage::load(key, version).unwrap_or_default());
    let address = move || {
        Some(input.get()).filter(|input: &String| !input.trim().is_empty()).map(|input| hosts::normalize_url(&input))
    };
    Effect::new(move || match address() {
        Some(Ok(address)) => drop(storage::save(key, version, &address)),
        Some(Err(_)) => {}
        None => storage::remove(key),
    });
    Field::new("Kubo RPC address", input)
        .placeholder("http://127.0.0.1:5001")
        .hint("Saved as you type. Kubo must allow this site's origin, and that should never be a shared gateway's.")
        .error(move || address()?.err().map(|error| error.to_string()))
        .render_text()
}

fn render_deployment() -> AnyView {
    let open = &get_chain().deployment;
    let mut rows =
        vec![("Network", untrusted_text(&open.name)), ("Chain id", untrusted_text(&open.chain_id.to_string()))];
    rows.push((
        "Collateral",
        open.collateral.token.map_or_else(|| untrusted_text(&open.collateral.symbol), copyable_hash),
    ));
    rows.extend(
        DeploymentIdentity::from(open)
            .list_contracts()
            .into_iter()
            .map(|(name, address)| (name, copyable_hash(address))),
    );
    rows.push(("Release", untrusted_text(env!("CARGO_PKG_VERSION"))));

    let audited = Remote::polled(AUDIT_POLL_SECONDS, audit::audit_contracts);
    let report = move |show: fn(&audit::AuditOutput) -> AnyView| {
        reactive_view(move || match (audited.get(), audited.get_error()) {
            (_, Some(_)) => status_badge(Tone::Unknown, "Unchecked"),
            (Some(finished), None) => show(&finished),
            (None, None) => status_badge(Tone::Busy, "Checking"),
        })
    };
    let code = report(|finished| match finished.report.get_status(CheckKind::Code) {
        Some(CheckStatus::Passed) => status_badge(Tone::Good, "Matches this release"),
        Some(CheckStatus::Failed) => status_badge(Tone::Bad, "Not this release's"),
        _ => status_badge(Tone::Unknown, "Unknown"),
    });
    rows.extend([
        ("Code on chain", code),
        ("Trust level", report(|finished| untrusted_text(finished.report.trust.label()))),
    ]);

    let others = deployments::list_deployments().iter().filter(|other| other.id != open.id).map(|other| {
        let href = Page::Settings.to_href_with(&[("on", &other.id)]);
        view! { <a class="button" href=href>{untrusted_text(&format!("Switch to {}", deployments::format_name(other)))}</a> }
            .into_any()
    });
    view! { {description_list(rows)} {others.collect::<Vec<_>>()} }.into_any()
}
