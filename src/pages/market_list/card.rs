use std::rc::Rc;

use alloy_primitives::U256;
use construe_protocol::amount;
use construe_protocol::market::{Market, MarketStage, PriceMove};
use leptos::prelude::*;

use super::query::{get_liquidity, get_move_size};
use crate::audit;
use crate::components::market::{
    framework_tag, get_outcome_class, get_probability_caption, price_bar, rank_outcomes, rival_bar, stage_badge,
};
use crate::components::{build_line_path, untrusted_text, watch_button};
use crate::state::catalogue::CatalogueEntry;
use crate::state::chain::get_chain;
use crate::state::format;
use crate::state::route::Page;

const MAX_VISIBLE_OUTCOMES: usize = 3;

/// One market, or one question under rival frameworks.
pub(super) fn render_card(group: &[Rc<CatalogueEntry>]) -> AnyView {
    let CatalogueEntry { market, stage, .. } = &*group[0];
    if group.iter().any(|listed| listed.is_summary()) {
        return render_loading_card(market);
    }
    let (event, time) = match stage {
        MarketStage::Trading => ("Closes", market.pool.closes_at),
        _ if market.pool.is_halted => ("Halted", market.resolution.verdict_at),
        _ => ("Closed", market.pool.closes_at),
    };
    let closes = format!("{event} {}", format::format_date(time.into()));
    let (body, framework) = match group {
        [_] if market.is_binary() => (render_binary_body(market, *stage), framework_tag(market.terms.framework_id)),
        [_] => (render_multiple_outcomes(market, *stage), framework_tag(market.terms.framework_id)),
        _ => (render_rivals(group), untrusted_text(&format!("{} rival frameworks", group.len()))),
    };
    let markets: Vec<_> = group.iter().map(|listed| &listed.market).collect();
    let has_status_row = group.len() == 1 && *stage != MarketStage::Trading;
    let audit_badge = (!has_status_row)
        .then(|| audit::render_badge(&markets, markets.iter().all(|market| market.get_latest_ruling().is_none())));
    view! {
        <article class="card market-card" id=format!("market-{}", market.id)>
            <h2><a href=Page::Market(market.id).to_href()>{untrusted_text(&market.terms.question)}</a></h2>
            {watch_button(markets.iter().map(|market| market.id).collect())}
            {body}
            {audit_badge}
            {render_figures(group)}
            {render_row("card-foot", framework, closes)}
        </article>
    }
    .into_any()
}

/// A summary's figures may be from an earlier visit, so only its question is displayed.
fn render_loading_card(market: &Market) -> AnyView {
    view! {
        <article class="card market-card" aria-busy="true">
            <h2><a href=Page::Market(market.id).to_href()>{untrusted_text(&market.terms.question)}</a></h2>
            <div class="skeleton"></div>
        </article>
    }
    .into_any()
}

fn render_row(class: &'static str, start: AnyView, end: String) -> AnyView {
    view! { <div class=class>{start}<span>{end}</span></div> }.into_any()
}

/// The largest daily move in `group`, and its total volume and liquidity.
fn render_figures(group: &[Rc<CatalogueEntry>]) -> AnyView {
    let (mut volume, mut liquidity, mut top_mover) = (0_u128, 0_u128, &group[0]);
    for listed in group {
        volume = volume.saturating_add(listed.market.pool.volume);
        liquidity = liquidity.saturating_add(get_liquidity(listed));
        if get_move_size(listed) > get_move_size(top_mover) {
            top_mover = listed;
        }
    }
    let mut totals = format!("{} traded", format::format_volume(volume));
    if liquidity > 0 {
        let decimals = get_chain().deployment.collateral.decimals;
        totals += &format!(" · {} liquidity", amount::format_compact(U256::from(liquidity), decimals));
    }
    render_row("card-foot card-figures", render_daily_move(top_mover, group.len() > 1).into_any(), totals)
}

/// Such as `+5 pts in 24 h`. It names the outcome unless that is Yes, and the framework if the card `has_rivals`.
fn render_daily_move(CatalogueEntry { market, block_time, .. }: &CatalogueEntry, has_rivals: bool) -> Option<AnyView> {
    let (PriceMove { outcome, change_bps }, seconds) = market.get_daily_move(*block_time)?;
    let (points, period) = ((change_bps.unsigned_abs() + 50) / 100, format::format_duration(seconds.into()));
    if points == 0 {
        return Some(untrusted_text(&format!("Flat in {period}")));
    }
    let (sign, class) = if change_bps > 0 { ("+", "toned yes") } else { ("−", "toned no") };
    let label = match market.terms.outcomes[outcome].as_str() {
        "Yes" => "",
        label => label,
    };
    let text = format!("{sign}{} in {period}", format::format_count(points as usize, "pt"));
    let framework = has_rivals.then(|| framework_tag(market.terms.framework_id));
    Some(view! { <span class="card-move">{framework}{untrusted_text(label)}" "<strong class=class>{text}</strong></span> }.into_any())
}

fn render_binary_body(market: &Market, stage: MarketStage) -> AnyView {
    let button = |(outcome, _): (usize, f64)| {
        let class = format!("button tinted {}", get_outcome_class(market, outcome));
        view! { <a class=class href=get_buy_href(market, outcome)>{untrusted_text(&market.terms.outcomes[outcome])}</a> }
            .into_any()
    };
    let (caption, footer) = match stage {
        MarketStage::Trading => (
            get_probability_caption(market, 1).to_owned(),
            view! { <div class="pair">{rank_outcomes(market).into_iter().map(button).collect::<Vec<_>>()}</div> }
                .into_any(),
        ),
        _ => (
            format!("{} at the {}", market.get_outcome_label(1), if market.pool.is_halted { "halt" } else { "close" }),
            render_status_row(market, stage),
        ),
    };
    view! {
        <div class="card-chance">
            <p><span class="chance">{format::format_probability(market.get_prices()[1])}</span>" "<span class="small muted">{untrusted_text(&caption)}</span></p>
            {render_sparkline(market)}
        </div>
        {footer}
    }
    .into_any()
}

fn render_multiple_outcomes(market: &Market, stage: MarketStage) -> AnyView {
    let row = |(outcome, price): (usize, f64)| {
        price_bar(
            get_buy_href(market, outcome),
            untrusted_text(&market.terms.outcomes[outcome]),
            format::format_probability(price),
            price,
        )
    };
    let row_limit = if stage == MarketStage::Trading { MAX_VISIBLE_OUTCOMES } else { MAX_VISIBLE_OUTCOMES - 1 };
    view! {
        <div class="bars">{rank_outcomes(market).into_iter().take(row_limit).map(row).collect::<Vec<_>>()}</div>
        {(stage != MarketStage::Trading).then(|| render_status_row(market, stage))}
    }
    .into_any()
}

fn render_rivals(group: &[Rc<CatalogueEntry>]) -> AnyView {
    let rows: Vec<_> = group.iter().map(|listed| rival_bar(&listed.market, listed.stage)).collect();
    view! { <div class="bars">{rows}</div> }.into_any()
}

fn render_status_row(market: &Market, stage: MarketStage) -> AnyView {
    view! { <div class="card-standing">{stage_badge(market, stage)}{audit::render_badge(&[market], false)}</div> }
        .into_any()
}

fn get_buy_href(market: &Market, outcome: usize) -> String {
    Page::Market(market.id).to_href_with(&[("buy", &outcome.to_string())])
}

fn render_sparkline(market: &Market) -> AnyView {
    let prices: Vec<f64> = market.history.iter().map(|point| point.prices[1]).collect();
    let (low, high) = prices.iter().fold((1.0_f64, 0.0_f64), |(low, high), price| (low.min(*price), high.max(*price)));
    // The minimum range keeps small moves from being magnified.
    let (middle, range) = (low.midpoint(high), (high - low).max(0.2));
    let points = prices
        .iter()
        .enumerate()
        .map(|(index, price)| (index as f64 / prices.len() as f64, (price - middle) / range + 0.5));
    view! { <svg class="sparkline yes" viewBox="0 0 1000 1000" preserveAspectRatio="none" aria-hidden="true"><path d=build_line_path(points.collect(), false) /></svg> }
        .into_any()
}
