//! An account's limit orders in one market, with the actions that cancel and collect them.

use construe_protocol::market::book::{MakerState, OpenOrder, format_price};
use construe_protocol::market::{Holding, Market, Release, Side};
use leptos::prelude::*;

use super::{Action, get_call_builder, review_and_sign};
use crate::components::{Tone, button, status_badge, untrusted_text};
use crate::state::account;
use crate::state::chain::get_chain;
use crate::state::format::{self, format_collateral, format_units};

/// `None` if there is no order and no balance. Only the owner of `holding` gets buttons.
pub fn render_orders(market: &Market, holding: &Holding, maker: &MakerState) -> Option<AnyView> {
    if maker.orders.is_empty() && maker.balance == 0 {
        return None;
    }
    let now = get_chain().now_untracked();
    let is_owner = account::get_address() == Some(holding.account);
    let render_button = |label: &str, action: Action| button("", label, move || review_and_sign(action.clone(), drop));
    let render_cancel_button = |label: &str, order_ids: &[u32]| {
        let title = if order_ids.len() == 1 { "Cancel order" } else { "Cancel all orders" };
        let action = Action::from_call(title, get_call_builder().cancel_orders(market.id, order_ids, false));
        render_button(label, describe_release(action, market, holding, &maker.quote_cancellation(order_ids)))
    };
    let render_row = |order: &OpenOrder| {
        let is_open = order.open_shares > 0 && !order.is_expired(now);
        let cancel_button = (is_owner && is_open).then(|| render_cancel_button("Cancel", &[order.id]));
        view! { <li>{render_order(market, order, now)}{cancel_button}</li> }.into_any()
    };
    let collect_button = (is_owner && maker.has_collectable(now)).then(|| {
        let action = Action::from_call("Collect", get_call_builder().collect_fills(market.id, false));
        render_button("Collect", describe_release(action, market, holding, &maker.quote_collection(now)))
    });
    let order_ids: Vec<u32> = maker.orders.iter().map(|order| order.id).collect();
    let cancel_all_button = (is_owner && order_ids.len() > 1).then(|| render_cancel_button("Cancel all", &order_ids));
    let note = match maker.balance {
        0 if maker.has_collectable(now) => {
            "Collect to use what has filled or expired. A claim also pays it.".to_owned()
        }
        0 => String::new(),
        balance => format!("{} is kept here for your next buy order.", format_collateral(balance)),
    };
    let list = view! {
        <ul class="list orders">{maker.orders.iter().map(render_row).collect::<Vec<_>>()}</ul>
        <div class="row spread"><p class="small muted">{note}</p><div class="row">{collect_button}{cancel_all_button}</div></div>
    };
    Some(list.into_any())
}

fn render_order(market: &Market, order: &OpenOrder, now: u64) -> AnyView {
    let verb = if order.side == Side::Buy { "Buy" } else { "Sell" };
    let title = format!("{verb} {} at {}", market.format_asset(order.asset), format_price(order.price));
    let open_shares = format_units(order.open_shares);
    let remainder = match order.expires_at.map(|time| format::format_datetime(time.into())) {
        _ if order.open_shares == 0 => None,
        Some(time) if order.is_expired(now) => Some(format!("{open_shares} shares expired on {time}")),
        Some(time) => Some(format!("{open_shares} shares open until {time}")),
        None if now >= market.pool.closes_at.into() => Some(format!("{open_shares} shares unfilled at the close")),
        None => Some(format!("{open_shares} shares open")),
    };
    let filled = (order.filled_shares > 0)
        .then(|| status_badge(Tone::Info, format!("{} filled, to collect", format_units(order.filled_shares))));
    view! {
        <div>
            <strong>{untrusted_text(&title)}</strong>" "
            <p class="byline">{remainder.map(|text| view! { <span>{text}</span> }.into_any())}" "{filled}</p>
        </div>
    }
    .into_any()
}

fn describe_release(action: Action, market: &Market, holding: &Holding, release: &Release) -> Action {
    let share_rows = release.shares.iter().map(|(asset, shares)| {
        (format!("{} to your position", market.format_asset(*asset)), format!("{} shares", format_units(*shares)))
    });
    let action = action.with_displayed_market(market).with_rows(share_rows.collect());
    if release.cash > 0 { action.with_proceeds(holding, release.cash) } else { action }
}
