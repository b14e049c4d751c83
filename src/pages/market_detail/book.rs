//! The order book of the ticket's asset, with the pool's depth merged in.

use construe_protocol::market::book::format_price;
use construe_protocol::market::{Asset, DepthRow, Side, list_depth_rows};
use leptos::prelude::*;

use super::order_form::{list_asset_choices, render_outcome_select};
use super::ticket::Ticket;
use crate::components::{Tone, button, notice, reactive_view, skeleton, untrusted_text};
use crate::platform::remote::Loaded;
use crate::state::chain::get_chain;
use crate::state::format::{self, format_units};
use crate::state::market::MarketState;

const COLLAPSED_LEVEL_COUNT: usize = 5;
const ALL_LEVEL_COUNT: usize = 99;

/// What the book is rendered from. A poll that leaves it unchanged renders nothing.
#[derive(PartialEq)]
struct DisplayedBook {
    /// The bids, then the asks.
    sides: [Vec<DepthRow>; 2],
    /// The prices at which the account has an open order.
    own_prices: Vec<u8>,
    spread: Option<u8>,
    has_more_levels: bool,
}

impl DisplayedBook {
    /// `None` until the book of `asset` has been read.
    fn new(state: &MarketState, asset: Asset, level_count: usize) -> Option<Self> {
        // One more level than is shown tells whether there are more.
        let depth = state.create_router(asset)?.get_depth(asset, ALL_LEVEL_COUNT.min(level_count + 1));
        let mut sides = list_depth_rows(&depth, level_count);
        // Every bar is relative to the largest total, so without rounding any change would alter every row.
        for row in sides.iter_mut().flatten() {
            row.depth_fraction = (row.depth_fraction * 100.0).round() / 100.0;
        }
        let now = get_chain().now_untracked();
        Some(Self {
            sides,
            own_prices: state.orders.maker.list_open_prices(asset, state.market.reserves.len(), now),
            spread: depth.get_spread(),
            has_more_levels: depth.bids.len().max(depth.asks.len()) > COLLAPSED_LEVEL_COUNT,
        })
    }

    fn get_rows(&self, side: Side) -> &[DepthRow] {
        &self.sides[usize::from(side == Side::Sell)]
    }
}

pub(super) fn render_book(ticket: Ticket, state: Loaded<MarketState>) -> AnyView {
    let is_expanded = RwSignal::new(false);
    let book = Memo::new(move |_| {
        let level_count = if is_expanded.get() { ALL_LEVEL_COUNT } else { COLLAPSED_LEVEL_COUNT };
        DisplayedBook::new(&state.get(), ticket.get_asset(), level_count)
    });
    let sides = [Side::Buy, Side::Sell].map(|side| render_side(book, side, ticket, state));
    let footer =
        reactive_view(move || book.read().as_ref().map_or_else(skeleton, |book| render_footer(book, is_expanded)));
    let pool_closes_at = format::format_datetime(state.get().market.get_pool_closing_time().into());
    let is_pool_open = Memo::new(move |_| state.get().orders.is_pool_open);
    let pool_note = reactive_view(move || match is_pool_open.get() {
        true => {
            let text =
                format!("Includes the liquidity pool, which trades until {pool_closes_at}. Prices are before the fee.");
            view! { <p class="field-note">{text}</p> }.into_any()
        }
        false => {
            notice(Tone::Info, format!("The pool closed on {pool_closes_at}. Only these orders trade until the close."))
        }
    });
    view! {
        <section class="book stack tight" aria-label="Order book">
            <div class="book-head">
                <h2>"Order book"</h2>
                {render_outcome_select("Book of", ticket, &state.get())}
                {reactive_view(move || render_asset_switch(ticket, &state.get()))}
            </div>
            <div class="pair">{Vec::from(sides)}</div>
            {footer}
            {pool_note}
        </section>
    }
    .into_any()
}

fn render_asset_switch(ticket: Ticket, state: &MarketState) -> AnyView {
    let selected = ticket.get_asset();
    let render_choice = |(asset, label, _): (Asset, String, &str)| {
        view! {
            <button type="button" class="chip" aria-pressed=(asset == selected).to_string() on:click=move |_| ticket.select_asset(asset)>
                {untrusted_text(&label)}
            </button>
        }
        .into_any()
    };
    let choices = Vec::from(list_asset_choices(ticket, state).map(render_choice));
    view! { <div class="segments" role="group" aria-label="Side of the book">{choices}</div> }.into_any()
}

/// Rows are keyed by price: each price has a memo, so a row is rendered again only when its own figures change.
fn render_side(book: Memo<Option<DisplayedBook>>, side: Side, ticket: Ticket, state: Loaded<MarketState>) -> AnyView {
    let (title, class, empty_text) = match side {
        Side::Buy => ("Bids", "depth bids", "No bids."),
        Side::Sell => ("Asks", "depth asks", "No asks."),
    };
    let render_level = |rank: u8| {
        let price = if side == Side::Buy { 100 - rank } else { rank };
        let level = Memo::new(move |_| {
            let book = book.read();
            let book = book.as_ref()?;
            Some((*book.get_rows(side).iter().find(|row| row.price == price)?, book.own_prices.contains(&price)))
        });
        reactive_view(move || {
            let (row, is_own) = level.get()?;
            Some(render_row(row, side, is_own, move || select_level(ticket, &state.get(), side, row)))
        })
    };
    let empty_note = reactive_view(move || {
        let is_empty = book.read().as_ref()?.get_rows(side).is_empty();
        is_empty.then(|| view! { <p class="field-note">{empty_text}</p> }.into_any())
    });
    view! {
        <div class=class role="group" aria-label=title>
            <p class="depth-head" aria-hidden="true"><strong>{title}</strong><span>"Shares"</span><span>"Total"</span></p>
            {(1..=ALL_LEVEL_COUNT as u8).map(render_level).collect::<Vec<_>>()}
            {empty_note}
        </div>
    }
    .into_any()
}

fn render_footer(book: &DisplayedBook, is_expanded: RwSignal<bool>) -> AnyView {
    let spread = book.spread.map(|spread| format!("Spread {}", format_price(spread)));
    let toggle = book.has_more_levels.then(|| {
        let label = if is_expanded.get() { "Show fewer levels" } else { "Show all levels" };
        button("quiet", label, move || is_expanded.set(!is_expanded.get_untracked()))
    });
    view! { <div class="row spread"><span class="small muted">{spread.unwrap_or_default()}</span>{toggle}</div> }
        .into_any()
}

fn render_row(row: DepthRow, side: Side, is_own: bool, select: impl Fn() + 'static) -> AnyView {
    let (price, shares, total) = (format_price(row.price), format_units(row.shares), format_units(row.total_shares));
    let (kind, owner) = (if side == Side::Buy { "Bid" } else { "Ask" }, if is_own { ", with your order" } else { "" });
    let label = format!("{kind} {price} {shares} {total}: price, shares and total{owner}");
    view! {
        <button type="button" class=if is_own { "level own" } else { "level" } aria-label=label
            style=("--part", format::format_css_percent(row.depth_fraction)) on:click=move |_| select()>
            <strong>{price}</strong>" "<span>{shares}</span>" "<span class="muted">{total}</span>
        </button>
    }
    .into_any()
}

/// Fills in the order that trades through a level. On a bid, an account with nothing to sell joins it instead.
fn select_level(ticket: Ticket, state: &MarketState, level_side: Side, row: DepthRow) {
    match (level_side, state.holding.get_asset_shares(ticket.get_asset())) {
        (Side::Sell, _) => ticket.start_limit_order(Side::Buy, row.price, Some(row.total_shares)),
        (Side::Buy, 0) => ticket.start_limit_order(Side::Buy, row.price, None),
        (Side::Buy, held) => ticket.start_limit_order(Side::Sell, row.price, Some(row.total_shares.min(held))),
    }
}
