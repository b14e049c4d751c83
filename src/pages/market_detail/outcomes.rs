use construe_protocol::market::{Asset, MarketStage};
use leptos::prelude::*;

use super::ticket::Ticket;
use crate::components::market::rank_outcomes;
use crate::components::untrusted_text;
use crate::state::format;
use crate::state::market::MarketState;

/// Every outcome of a market that has more than two.
pub(super) fn render_outcomes(MarketState { market, stage, .. }: &MarketState, ticket: Ticket) -> Option<AnyView> {
    let render_buy_button = |asset: Asset| {
        let (label, class) = if asset.is_no { ("No", "button tinted no") } else { ("Yes", "button tinted yes") };
        let name = format!("Buy {label} on {}", market.terms.outcomes[asset.outcome]);
        view! { <button class=class aria-label=name on:click=move |_| ticket.start_buying(asset)>{label}</button> }
            .into_any()
    };
    let row = |(outcome, price): (usize, f64)| {
        let label = &market.terms.outcomes[outcome];
        let assets = [Asset::yes(outcome), Asset::no(outcome)].into_iter();
        let tradable = assets.filter(|asset| *stage == MarketStage::Trading && (!asset.is_no || market.has_book()));
        view! {
            <li>
                <span class="bar" style=("--part", format::format_css_percent(price))>{untrusted_text(label)}" "<strong>{format::format_probability(price)}</strong></span>
                {tradable.map(render_buy_button).collect::<Vec<_>>()}
            </li>
        }
        .into_any()
    };
    let list = || view! { <ul class="outcomes" aria-label="Outcomes">{rank_outcomes(market).into_iter().map(row).collect::<Vec<_>>()}</ul> };
    (!market.is_binary()).then(|| list().into_any())
}
