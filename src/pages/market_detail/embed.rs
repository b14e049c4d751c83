//! `#/embed/:id`: a read-only card of one market, for another site's frame.

use std::sync::Arc;

use construe_protocol::market::MarketStage;
use leptos::prelude::*;

use super::{chart, render_market};
use crate::audit;
use crate::components::market::stage_badge;
use crate::components::{heading, icon, reactive_view, untrusted_text};
use crate::platform::remote::{Loaded, Remote};
use crate::state::chain::get_chain;
use crate::state::format;
use crate::state::market::MarketState;
use crate::state::route::Page;

const POLL_SECONDS: u32 = 15;

pub fn render_page(id: u64) -> AnyView {
    let remote = Remote::polled(POLL_SECONDS, move || MarketState::fetch_with_orders(id, None, 0));
    view! { <div class="embed">{render_market(id, remote, Arc::new(render_layout))}</div> }.into_any()
}

fn render_layout(state: Loaded<MarketState>) -> AnyView {
    let market = &state.get().market;
    let deployment = &get_chain().deployment;
    let network = match &deployment.devnet {
        Some(devnet) if devnet.simulated_judge => "Play money, simulated judge",
        Some(_) => "Play money",
        None => &deployment.name,
    };
    view! {
        <div class="row spread">
            <a class="small" href=Page::Market(market.id).to_href() target="_blank">"Open on Construe "{icon("external")}</a>
            <span class="small muted">{untrusted_text(network)}</span>
        </div>
        {heading(&market.terms.question)}
        {reactive_view(move || audit::render_warning(&state.get().market, None))}
        {reactive_view(move || chart::render_static_chart(&state.get()))}
        {reactive_view(move || render_footer(&state.get()))}
    }
    .into_any()
}

fn render_footer(MarketState { market, stage, .. }: &MarketState) -> AnyView {
    let status = match stage {
        MarketStage::Trading => {
            untrusted_text(&format!("Closes {}", format::format_date(market.pool.closes_at.into())))
        }
        _ => stage_badge(market, *stage),
    };
    let scope = if market.get_latest_ruling().is_some() { "the question and the result" } else { "the question" };
    view! {
        <div class="embed-foot">
            <div class="row spread small">
                {status}
                <a href=Page::Verify(market.id).to_href() target="_blank">{audit::render_badge(&[market], false)}</a>
            </div>
            <p class="field-note">{format!("Your browser's check covers {scope}, not the prices.")}</p>
        </div>
    }
    .into_any()
}
