//! `#/framework/:id`: a framework's files, statistics and markets.

use alloy_primitives::B256;
use construe_protocol::framework::{Framework, INVESTIGATOR, JUDGE, escape_invisible};
use leptos::prelude::*;

use crate::components::market::stage_badge;
use crate::components::{
    Tone, button, copyable_hash, description_list, download_framework, empty_state_view, get_selected_tab, heading,
    identicon, notice, reactive_view, remount_view, render_diff, render_file_meters, render_framework_link,
    status_badge, tabs, untrusted_text,
};
use crate::platform::remote::Remote;
use crate::state::chain::get_chain;
use crate::state::ranking::{format_rate, rank_frameworks};
use crate::state::route::Page;
use crate::state::{catalogue, format, frameworks};

const TABS: &[(&str, &str)] = &[
    ("judge", "Judge"),
    ("investigator", "Investigator"),
    ("files", "Other files"),
    ("markets", "Markets"),
    ("changes", "Changes"),
];
const MAX_VISIBLE_MARKETS: usize = 20;

pub fn render_page(id: B256) -> AnyView {
    catalogue::poll_markets(u64::MAX);
    let framework = Remote::once(move || frameworks::get_registry().fetch_framework(id));
    view! {
        <div class="stack framework">
            <div class="option">{identicon(id)}{reactive_view(move || heading(&frameworks::get_display_name(id)))}</div>
            {framework.render(|framework| untrack(|| render_layout(StoredValue::new((*framework).clone()))))}
        </div>
    }
    .into_any()
}

fn render_layout(stored: StoredValue<Framework>) -> AnyView {
    let framework = stored.read_value();
    let (id, budgets) = (framework.id(), get_chain().deployment.backend.budgets());
    let description = framework.parse_manifest().map(|manifest| manifest.description).unwrap_or_default();
    let problems: Vec<String> = framework.find_errors(&budgets).iter().map(ToString::to_string).collect();
    let problems = (!problems.is_empty()).then(|| {
        notice(
            Tone::Warn,
            untrusted_text(&format!(
                "This framework has problems, and is not fit for a new market here:\n{}",
                problems.join("\n")
            )),
        )
    });
    let visible_tabs = if framework.metadata().parent.is_some() { TABS } else { &TABS[..TABS.len() - 1] };
    let panel = reactive_view(move || {
        let key = get_selected_tab(visible_tabs);
        remount_view(untrack(|| render_tab(stored, key)))
    });
    let meters = render_file_meters(framework.files(), &budgets);
    let link = |page: Page, key| page.to_href_with(&[(key, &id.to_string())]);
    view! {
        <div class="split">
            <div class="stack">
                {(!description.is_empty()).then(|| view! { <p class="serif prose">{untrusted_text(&description)}</p> }.into_any())}
                <div class="row">
                    <a class="button primary" href=link(Page::Create, "framework")>"Use in a market"</a>
                    <a class="button" href=link(Page::Studio, "fork")>"Fork"</a>
                    {button("", "Download", move || download_framework(stored.read_value().tarball(), id))}
                </div>
                {problems}
                {tabs("Contents", visible_tabs)}
                {panel}
            </div>
            <aside class="stack card" aria-label="About this framework">
                {status_badge(Tone::Good, "These files hash to this id")}
                {reactive_view(move || render_details(&stored.read_value()))}
                {meters}
            </aside>
        </div>
    }
    .into_any()
}

fn render_details(framework: &Framework) -> AnyView {
    let card = framework.metadata();
    let mut rows = vec![
        ("Id, recomputed", copyable_hash(framework.id())),
        ("CID", copyable_hash(framework.cid())),
        ("Version", untrusted_text(&card.version)),
    ];
    // The heading's name comes from the RPC node, and this one from the hash-verified manifest.
    rows.extend(
        (frameworks::get_display_name(framework.id()) != card.name)
            .then(|| ("Name in manifest", untrusted_text(&card.name))),
    );
    rows.extend(card.parent.map(|parent| ("Forked from", render_framework_link(parent))));
    match rank_frameworks().into_iter().find(|entry| entry.listing.id == framework.id()) {
        Some(entry) => rows.extend([
            ("Registered by", copyable_hash(entry.listing.author)),
            ("Registered on", untrusted_text(&format::format_date(entry.listing.registered_at.into()))),
            ("At stake", untrusted_text(&format::format_collateral(entry.statistics.at_stake))),
            ("Unresolvable", untrusted_text(&format_rate(entry.statistics.unresolvable))),
            ("Overturned", untrusted_text(&format_rate(entry.statistics.overturned))),
        ]),
        None => rows
            .extend(frameworks::get_listings().get().map(|_| ("Registered", untrusted_text("Not on this deployment")))),
    }
    description_list(rows)
}

fn render_tab(stored: StoredValue<Framework>, key: &str) -> AnyView {
    let framework = stored.read_value();
    match (key, framework.metadata().parent) {
        ("investigator", _) => render_document(framework.investigator()),
        ("files", _) => {
            let others = framework.files().iter().filter(|(path, _)| ![JUDGE, INVESTIGATOR].contains(&path.as_str()));
            let file = |(path, text): (&String, &String)| {
                view! { <section class="stack tight"><h2 class="mono">{untrusted_text(path)}</h2><pre>{escape_invisible(text)}</pre></section> }.into_any()
            };
            others.map(file).collect::<Vec<_>>().into_any()
        }
        ("markets", _) => {
            let id = framework.id();
            reactive_view(move || render_markets(id))
        }
        ("changes", Some(parent)) => Remote::once(move || frameworks::get_registry().fetch_framework(parent))
            .render(move |parent| render_diff(parent.files(), stored.read_value().files())),
        _ => render_document(framework.judge()),
    }
}

/// Styles only headings and lists. Markdown comments and link targets stay visible, because the model reads them.
fn render_document(text: &str) -> AnyView {
    let line = |line: &str| {
        let body = line.trim_start();
        let is_item = body.starts_with("- ") || body.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(". ");
        let class = match (is_item, body.len() < line.len()) {
            (true, true) => "item nested",
            (true, false) => "item",
            _ => "",
        };
        match line.trim_start_matches('#').strip_prefix(' ').filter(|_| line.starts_with('#')) {
            Some(title) => view! { <h2>{untrusted_text(title)}</h2> }.into_any(),
            None => view! { <p class=class>{untrusted_text(&body.strip_prefix("- ").map_or(body.to_owned(), |item| format!("• {item}")))}</p> }.into_any(),
        }
    };
    let lines: Vec<_> = escape_invisible(text).lines().filter(|line| !line.trim().is_empty()).map(line).collect();
    view! { <article class="document prose">{lines}</article> }.into_any()
}

fn render_markets(id: B256) -> AnyView {
    let mut framework_markets = catalogue::list_markets().to_vec();
    framework_markets.retain(|listed| listed.market.terms.framework_id == id);
    if framework_markets.is_empty() {
        let create = Page::Create.to_href_with(&[("framework", &id.to_string())]);
        return empty_state_view(
            "No market uses this framework yet.",
            view! { <a class="button" href=create>"Create the first"</a> }.into_any(),
        );
    }
    let rows = framework_markets.iter().take(MAX_VISIBLE_MARKETS).map(|listed| {
        let market = &listed.market;
        view! {
            <li class="row spread"><a href=Page::Market(market.id).to_href()>{untrusted_text(&market.terms.question)}</a>{stage_badge(market, listed.stage)}</li>
        }
        .into_any()
    });
    let all = (framework_markets.len() > MAX_VISIBLE_MARKETS).then(|| {
        view! { <a class="button" href=Page::Markets.to_href_with(&[("q", &id.to_string())])>{format!("See all {}", framework_markets.len())}</a> }.into_any()
    });
    view! { <ul class="list">{rows.collect::<Vec<_>>()}</ul>{all} }.into_any()
}
