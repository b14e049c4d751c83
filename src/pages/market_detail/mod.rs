//! `#/market/:id`: a market's terms, prices and resolution, and the user's position.

mod activity;
mod amount_input;
mod book;
mod chart;
mod credit;
mod early_resolution;
pub mod embed;
mod evidence;
mod holders;
mod judgment;
mod lazy_sections;
mod limit_order;
mod liquidity;
mod next_step;
mod order;
mod order_form;
mod outcomes;
mod position;
mod reports;
mod rounds;
mod rules;
mod sets;
mod share;
mod share_image;
mod ticket;
mod timeline;
mod verdict;

use std::sync::Arc;

use construe_protocol::market::MarketStage;
use leptos::prelude::*;

use self::lazy_sections::{render_section, render_share_dialog};
use self::ticket::Ticket;
use crate::components::market::{framework_tag, rival_bar, stage_badge};
use crate::components::{
    Tone, get_selected_tab, heading, icon, notice, reactive_view, remount_view, render_not_found, tabs, untrusted_text,
};
use crate::platform::remote::{Loaded, Remote};
use crate::state::market::MarketState;
use crate::state::{account, catalogue, format, route};
use crate::wallet;

/// Rivals are searched among this many of the newest markets, and any others in the catalogue.
const RIVAL_SEARCH_COUNT: u64 = 500;
const MAX_RIVALS: usize = 8;
const TABS: &[(&str, &str)] = &[
    ("rules", "Terms"),
    ("evidence", "Evidence"),
    ("activity", "Activity"),
    ("liquidity", "Liquidity"),
    ("credit", "Credit"),
    ("holders", "Holders"),
];

pub fn render_page(id: u64) -> AnyView {
    // Created outside the fetch, so that connecting a wallet does not reset the form.
    let ticket = Ticket::new();
    // The outcome is untracked, because a change of inputs would replace the page with a skeleton.
    let get_outcome = move || ticket.outcome.try_get_untracked().and_then(|text| text.parse().ok()).unwrap_or_default();
    let remote = Remote::polled(2, move || MarketState::fetch_with_orders(id, account::get_address(), get_outcome()));
    Effect::new(move || {
        let outcome = ticket.get_asset().outcome;
        if remote
            .get()
            .is_some_and(|state| state.stage == MarketStage::Trading && state.orders.get_book(outcome).is_none())
        {
            remote.refetch();
        }
    });
    render_market(id, remote, Arc::new(move |state| render_layout(state, ticket)))
}

type LayoutRenderer = Arc<dyn Fn(Loaded<MarketState>) -> AnyView + Send + Sync>;

/// Renders the loading and error states of `remote`, and then `render_layout`.
fn render_market(id: u64, remote: Remote<MarketState>, render_layout: LayoutRenderer) -> AnyView {
    let failure = Memo::new(move |_| {
        remote.get().is_none()
            && remote.get_error().is_some_and(|cause| cause == MarketState::format_unknown_market_error(id))
    });
    reactive_view(move || {
        let render_layout = render_layout.clone();
        match failure.get() {
            true => render_not_found(&format!("This deployment has no market {id}.")),
            false => {
                remount_view(remote.render_once(move |state| remount_on_terms_change(state, render_layout.clone())))
            }
        }
    })
}

/// Terms are immutable. If a node returns different ones, the page is remounted to display those being audited.
fn remount_on_terms_change(state: Loaded<MarketState>, render_layout: LayoutRenderer) -> AnyView {
    let terms = Memo::new(move |_| state.get().market.terms.clone());
    reactive_view(move || {
        terms.with(|_| ());
        remount_view(untrack(|| render_layout(state)))
    })
}

fn render_layout(state: Loaded<MarketState>, ticket: Ticket) -> AnyView {
    let terms = state.get().market.terms.clone();
    ticket.select_default_outcome(&state.get());
    let has_order_book = state.get().market.has_book();
    // Protocol 1 has no credit offers, and stores holdings in another form.
    let tab_options = if has_order_book { TABS } else { &TABS[..TABS.len() - 2] };
    let open_tab = Memo::new(move |_| get_selected_tab(tab_options));
    let is_sharing = RwSignal::new(false);
    let rules = rules::render_rules(&terms);
    let trading = Memo::new(move |_| state.get().stage == MarketStage::Trading);
    let panel = reactive_view(move || {
        let open_tab = open_tab.get();
        remount_view(untrack(|| match open_tab {
            "evidence" => {
                let dossier = reactive_view(move || evidence::render_evidence(&state.get()));
                view! { <div class="stack loose">{dossier}{render_section(|sections| sections.render_reports, state)}</div> }.into_any()
            }
            "activity" => render_section(|sections| sections.render_activity, state),
            "liquidity" => render_section(|sections| sections.render_liquidity, state),
            "credit" => render_section(|sections| sections.render_credit, state),
            "holders" => render_section(|sections| sections.render_holders, state),
            _ => rules::render_terms(&state.get()),
        }))
    });
    view! {
        <div class="market">
            <header class="market-head stack tight">
                <p class="eyebrow">{untrusted_text([terms.topic, format!("Market {}", state.get().market.id)].join(" · ").trim_start_matches([' ', '·']))}</p>
                {heading(&terms.question)}
                {reactive_view(move || render_byline(&state.get(), is_sharing))}
                {render_created_notice(is_sharing)}
                {reactive_view(move || is_sharing.get().then(|| untrack(|| render_share_dialog(state, is_sharing))))}
            </header>
            <div class="market-side stack">
                {reactive_view(move || render_outage_notice(&state.get()))}
                {reactive_view(move || trading.get().then(|| untrack(|| order_form::render_order_form(ticket, state))))}
                {reactive_view(move || position::render_claim(&state.get()))}
                {reactive_view(move || next_step::render_next_step(&state.get()))}
                {position::render_position(state)}
                {reactive_view(move || early_resolution::render_early_resolution(&state.get()))}
            </div>
            <div class="market-body stack loose">
                <div class="stack tight">
                    {rules}
                    {reactive_view(move || crate::audit::render_summary(&state.get().market, &state.get().journal))}
                    {reactive_view(move || verdict::render_verdict(&state.get()))}
                </div>
                {chart::render_chart(state)}
                {reactive_view(move || outcomes::render_outcomes(&state.get(), ticket))}
                {reactive_view(move || (has_order_book && trading.get()).then(|| untrack(|| book::render_book(ticket, state))))}
                {reactive_view(move || render_own_orders(&state.get()))}
                {render_rivals(state)}
                {reactive_view(move || timeline::render_timeline(&state.get()))}
                <div class="stack">{tabs("Details", tab_options)}{panel}</div>
            </div>
        </div>
    }
    .into_any()
}

fn render_own_orders(MarketState { market, holding, orders, result, .. }: &MarketState) -> Option<AnyView> {
    // Once there is a result, the claim pays for every order.
    let list = wallet::render_orders(market, holding, &orders.maker).filter(|_| result.is_none())?;
    Some(
        view! { <section class="stack tight" aria-label="Your orders"><h2>"Your orders"</h2>{list}</section> }
            .into_any(),
    )
}

fn render_byline(state: &MarketState, is_sharing: RwSignal<bool>) -> AnyView {
    let (market, closes) = (&state.market, format::format_date(state.market.pool.closes_at.into()));
    let stage = match state.stage {
        MarketStage::Trading => view! { <span>{format!("Closes {closes}")}</span> }.into_any(),
        stage => stage_badge(market, stage),
    };
    view! {
        <p class="byline">
            {framework_tag(market.terms.framework_id)}
            <span>{format!("{} volume", format::format_volume(market.pool.volume))}</span>
            {stage}
            {crate::components::watch_button(vec![market.id])}
            {render_share_button(is_sharing)}
        </p>
    }
    .into_any()
}

fn render_share_button(is_sharing: RwSignal<bool>) -> AnyView {
    view! { <button type="button" class="button" aria-haspopup="dialog" on:click=move |_| is_sharing.set(true)>{icon("upload")}"Share"</button> }
        .into_any()
}

fn render_outage_notice(state: &MarketState) -> Option<AnyView> {
    (state.stage == MarketStage::Trading && !state.snapshot.is_model_available).then(|| {
        notice(
            Tone::Warn,
            "Buying is paused, because the oracle has no model that could judge this market. You can still sell.",
        )
    })
}

fn render_rivals(state: Loaded<MarketState>) -> AnyView {
    catalogue::poll_markets(RIVAL_SEARCH_COUNT);
    reactive_view(move || {
        let state = state.get();
        let mut rivals = catalogue::find_rivals(&state.market);
        rivals.truncate(MAX_RIVALS);
        catalogue::complete_markets(&rivals.iter().map(|rival| rival.market.id).collect::<Vec<_>>());
        rivals.retain(|rival| !rival.is_summary());
        (!rivals.is_empty()).then(|| {
            let others = rivals.iter().map(|rival| rival_bar(&rival.market, rival.stage));
            view! {
                <section class="stack tight" aria-label="Rival frameworks">
                    <h2>"The same question under rival frameworks"</h2>
                    <div class="bars rivals">{rival_bar(&state.market, state.stage)}{others.collect::<Vec<_>>()}</div>
                </section>
            }
            .into_any()
        })
    })
}

/// Shown at the top of a market's page when the form has redirected its creator there.
fn render_created_notice(is_sharing: RwSignal<bool>) -> Option<AnyView> {
    if route::get_param("created").is_empty() {
        return None;
    }
    let share = render_share_button(is_sharing);
    Some(notice(Tone::Good, view! { <div class="row spread"><p role="status">"Your market is live."</p>{share}</div> }))
}
