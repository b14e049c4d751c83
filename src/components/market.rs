//! Labels and views of a market that several pages share.

use alloy_primitives::B256;
use construe_protocol::market::{Market, MarketStage};
use construe_protocol::terms::UNRESOLVABLE;
use leptos::prelude::*;

use super::{icon, identicon, reactive_view, untrusted_text};
use crate::state::route::Page;
use crate::state::{format, frameworks};

/// (outcome, price) pairs in display order: Yes before No, or else by descending price.
pub fn rank_outcomes(market: &Market) -> Vec<(usize, f64)> {
    let mut ranked: Vec<(usize, f64)> = Vec::new();
    for (outcome, price) in market.get_prices().into_iter().enumerate() {
        let index = if market.is_binary() { 0 } else { ranked.partition_point(|(_, other)| *other >= price) };
        ranked.insert(index, (outcome, price));
    }
    ranked
}

/// The colour class of an outcome in a binary market.
pub fn get_outcome_class(market: &Market, outcome: usize) -> &'static str {
    match outcome {
        _ if outcome == usize::from(UNRESOLVABLE) => "plain",
        _ if !market.is_binary() => "accent",
        0 => "no",
        _ => "yes",
    }
}

/// The caption beside the probability of `outcome`.
pub fn get_probability_caption(market: &Market, outcome: usize) -> &str {
    match market.terms.outcomes[outcome].as_str() {
        "Yes" => "chance",
        label => label,
    }
}

pub fn format_stage(market: &Market, stage: MarketStage) -> String {
    let ruling = market.get_outcome_label(market.get_latest_ruling().unwrap_or(UNRESOLVABLE));
    match stage {
        MarketStage::Trading => "Trading".to_owned(),
        MarketStage::Closed => "Awaiting resolution".to_owned(),
        MarketStage::Researching => "Researching".to_owned(),
        MarketStage::Judging => "Being judged".to_owned(),
        MarketStage::Proposed => format!("Proposed: {ruling}"),
        MarketStage::Disputed => format!("Disputed: {ruling}"),
        MarketStage::Decided | MarketStage::Final => match get_settled_result(market, stage) {
            UNRESOLVABLE => "Unresolvable".to_owned(),
            result => format!("Resolved: {}", market.get_outcome_label(result)),
        },
    }
}

fn get_settled_result(market: &Market, stage: MarketStage) -> u8 {
    if stage == MarketStage::Final { market.pool.result } else { market.get_latest_ruling().unwrap_or(UNRESOLVABLE) }
}

pub fn stage_badge(market: &Market, stage: MarketStage) -> AnyView {
    let (symbol, tone) = match stage {
        MarketStage::Trading => ("chart", "plain"),
        MarketStage::Closed => ("clock", "plain"),
        MarketStage::Researching => ("search", "plain"),
        MarketStage::Judging | MarketStage::Proposed | MarketStage::Disputed => ("scales", "accent"),
        MarketStage::Decided | MarketStage::Final => {
            ("flag", get_outcome_class(market, get_settled_result(market, stage).into()))
        }
    };
    view! { <span class=format!("status {tone}")>{icon(symbol)}{untrusted_text(&format_stage(market, stage))}</span> }
        .into_any()
}

/// A framework's identicon and name.
pub fn framework_tag(id: B256) -> AnyView {
    let name = reactive_view(move || untrusted_text(&frameworks::get_display_name(id)));
    view! { <span class="framework-tag">{identicon(id)}{name}</span> }.into_any()
}

/// A bar with the framework of `market`, and its leading outcome or its stage.
pub fn rival_bar(market: &Market, stage: MarketStage) -> AnyView {
    let (outcome, price) = rank_outcomes(market)[0];
    let value = match stage {
        MarketStage::Trading => format!("{} {}", market.terms.outcomes[outcome], format::format_probability(price)),
        _ => format_stage(market, stage),
    };
    price_bar(Page::Market(market.id).to_href(), framework_tag(market.terms.framework_id), value, price)
}

pub fn price_bar(href: String, label: AnyView, value: String, price: f64) -> AnyView {
    view! { <a class="bar" href=href style=("--part", format::format_css_percent(price))>{label}" "<strong>{untrusted_text(&value)}</strong></a> }.into_any()
}
