//! The order form: a card beside the chart, or a sheet on a phone.

use construe_protocol::market::book::list_expiries;
use construe_protocol::market::{Asset, Side, parse_slippage_bps};
use leptos::prelude::*;

use super::ticket::{CONFIRM_IMPACT_BPS, PriceConsent, Quote, QuoteFailure, Ticket, WARN_IMPACT_BPS};
use super::{limit_order, order};
use crate::components::market::rank_outcomes;
use crate::components::{
    Field, Tone, button, dialog, notice, reactive_view, remount_view, text_rows, toggle_group, untrusted_text,
};
use crate::platform::browser;
use crate::platform::remote::Loaded;
use crate::state::chain::get_chain;
use crate::state::format;
use crate::state::market::MarketState;
use crate::wallet;

const SIDES: &[(&str, &str)] = &[("buy", "Buy"), ("sell", "Sell")];
const ORDER_TYPES: &[(&str, &str)] = &[("market", "Market"), ("limit", "Limit")];
const PROFIT_NOTE: &str = "Profit is paid with the result. If you sell before it, the profit stays here as credit.";

pub(super) fn render_order_form(ticket: Ticket, state: Loaded<MarketState>) -> AnyView {
    reactive_view(move || {
        let form = move || untrack(|| render_form(ticket, state));
        if !browser::is_narrow() {
            return remount_view(view! { <section class="card" aria-label="Trade">{form()}</section> }.into_any());
        }
        let is_open = Memo::new(move |_| ticket.is_sheet_open.get());
        let sheet = reactive_view(move || {
            is_open.get().then(|| {
                let content = view! { {wallet::render_unfinished_transactions()} {form()} };
                dialog("Trade", move || ticket.is_sheet_open.set(false), content.into_any())
            })
        });
        let buttons = reactive_view(move || render_open_buttons(ticket, state));
        remount_view(view! { <div class="trade-bar">{buttons}</div>{sheet} }.into_any())
    })
}

/// The two sides of the selected outcome, each with its label and its colour class.
pub(super) fn list_asset_choices(ticket: Ticket, state: &MarketState) -> [(Asset, String, &'static str); 2] {
    let outcomes = &state.market.terms.outcomes;
    if state.market.is_binary() {
        return [(Asset::yes(1), outcomes[1].clone(), "yes"), (Asset::yes(0), outcomes[0].clone(), "no")];
    }
    let outcome = ticket.get_asset().outcome;
    [(Asset::yes(outcome), "Yes".to_owned(), "yes"), (Asset::no(outcome), "No".to_owned(), "no")]
}

/// A select for the outcome of a market that has more than two.
pub(super) fn render_outcome_select(label: &str, ticket: Ticket, state: &MarketState) -> Option<AnyView> {
    let market = &state.market;
    let keys: Vec<String> = (0..market.reserves.len()).map(|outcome| outcome.to_string()).collect();
    let options: Vec<_> =
        keys.iter().zip(&market.terms.outcomes).map(|(key, label)| (key.as_str(), label.as_str())).collect();
    (!market.is_binary()).then(|| {
        let select = Field::new(label, ticket.outcome).render_select(&options);
        view! { <div on:input=move |_| ticket.price.set(String::new())>{select}</div> }.into_any()
    })
}

fn render_open_buttons(ticket: Ticket, loaded: Loaded<MarketState>) -> AnyView {
    let state = loaded.get();
    let market = &state.market;
    let render_buy_button = |((outcome, _), class): ((usize, f64), &str)| {
        let price = format::format_probability(state.get_price(Asset::yes(outcome)));
        let label = format!("Buy {} {price}", market.terms.outcomes[outcome]);
        button(&format!("tinted {class}"), &label, move || ticket.start_buying(Asset::yes(outcome)))
    };
    let mut buttons: Vec<_> = match market.is_binary() {
        true => rank_outcomes(market).into_iter().zip(["yes", "no"]).map(render_buy_button).collect(),
        false => vec![button("primary", "Buy", move || ticket.start_buying(ticket.get_asset()))],
    };
    buttons.extend(state.holding.find_largest_asset().map(|_| {
        button("sell", "Sell", move || {
            ticket.switch_side(Side::Sell, &loaded.get());
            ticket.is_sheet_open.set(true);
        })
    }));
    buttons.into_any()
}

fn render_form(ticket: Ticket, state: Loaded<MarketState>) -> AnyView {
    let get_side = move || SIDES[usize::from(ticket.side.get() == Side::Sell)].0.to_owned();
    let switch_side =
        move |key: &str| ticket.switch_side(if key == "sell" { Side::Sell } else { Side::Buy }, &state.get());
    let get_order_type = move || ORDER_TYPES[usize::from(ticket.is_limit.get())].0.to_owned();
    let switch_order_type = move |key: &str| ticket.set_mode(ticket.side.get_untracked(), key == "limit");
    let order_types = state
        .get()
        .market
        .has_book()
        .then(|| toggle_group("segments", "Order type", ORDER_TYPES, get_order_type, switch_order_type));
    let mode = Memo::new(move |_| (ticket.is_limit.get(), ticket.is_amount_in_shares()));
    let fields = reactive_view(move || {
        let (is_limit, is_in_shares) = mode.get();
        remount_view(untrack(|| render_fields(ticket, state, is_limit, is_in_shares)))
    });
    let options = reactive_view(move || match mode.get() {
        (true, _) => render_post_only_option(ticket),
        (false, _) => render_slippage_option(ticket),
    });
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        ticket.submit_order(&state.get());
    };
    view! {
        <form class="stack ticket" on:submit=submit>
            <div class="ticket-head">{toggle_group("tabs", "Side", SIDES, get_side, switch_side)}{order_types}</div>
            {render_outcome_select("Outcome", ticket, &state.get())}
            {reactive_view(move || render_asset_buttons(ticket, &state.get()))}
            {fields}
            {reactive_view(move || render_summary(ticket, &state.get()))}
            {reactive_view(move || render_submit_button(ticket, &state.get()))}
            {options}
        </form>
    }
    .into_any()
}

fn render_asset_buttons(ticket: Ticket, state: &MarketState) -> Option<AnyView> {
    let selected = ticket.get_asset();
    let render_choice = |(asset, label, class): (Asset, String, &str)| {
        view! {
            <button type="button" class=format!("button tinted {class}") aria-pressed=(asset == selected).to_string()
                on:click=move |_| ticket.select_asset(asset)>
                {untrusted_text(&label)}" "<span>{format::format_probability(state.get_price(asset))}</span>
            </button>
        }
        .into_any()
    };
    let group_label = if state.market.is_binary() { "Outcome" } else { "Yes or No" };
    (state.market.is_binary() || state.market.has_book()).then(|| {
        let choices = Vec::from(list_asset_choices(ticket, state).map(render_choice));
        view! { <div class="pair" role="group" aria-label=group_label>{choices}</div> }.into_any()
    })
}

fn render_fields(ticket: Ticket, state: Loaded<MarketState>, is_limit: bool, is_in_shares: bool) -> AnyView {
    let get_failure = move || ticket.get_quote(&state.get()).err();
    let get_amount_error = move || match get_failure()? {
        QuoteFailure::Amount(error) => error.to_message(),
        _ => ticket.amount.parse_units().err()?.to_message(),
    };
    let symbol = get_chain().deployment.collateral.symbol.as_str();
    let (label, unit) = if is_in_shares { ("Shares", "shares") } else { ("Amount", symbol) };
    let amount = Field::new(label, ticket.amount.text).error(get_amount_error).render_amount(unit);
    let shortcuts = reactive_view(move || render_shortcuts(ticket, &state.get()));
    if !is_limit {
        return view! { <div class="stack tight">{amount}{shortcuts}</div> }.into_any();
    }
    let get_price_error = move || match get_failure() {
        Some(QuoteFailure::Crossing(message)) => Some(message),
        _ => ticket.get_price_error(),
    };
    let price = Field::new("Limit price", ticket.price).error(get_price_error).render_amount(symbol);
    view! { <div class="stack tight limit-fields">{price}{amount}{shortcuts}{render_expiry_select(ticket, state)}</div> }
        .into_any()
}

fn render_expiry_select(ticket: Ticket, state: Loaded<MarketState>) -> AnyView {
    let closes_at = state.get().market.pool.closes_at;
    // An expiry that has passed stays listed while it is selected, so that the field shows what its error refers to.
    let expiries = Memo::new(move |_| {
        let mut expiries = list_expiries(get_chain().now(), closes_at);
        let selected = ticket.expiry.read().parse().ok().filter(|selected| !expiries.contains(selected));
        expiries.splice(..0, selected);
        expiries
    });
    let get_error = move || match ticket.get_quote(&state.get()) {
        Err(QuoteFailure::Expiry(message)) => Some(message),
        _ => None,
    };
    reactive_view(move || {
        let times = expiries.get().into_iter().map(|time| (time.to_string(), format::format_datetime(time.into())));
        let times: Vec<_> = times.collect();
        let mut options = vec![("", "At the close")];
        options.extend(times.iter().map(|(key, label)| (key.as_str(), label.as_str())));
        Field::new("Expires", ticket.expiry).error(get_error).render_select(&options)
    })
}

fn render_slippage_option(ticket: Ticket) -> AnyView {
    let field = Field::new("Slippage, in percent", ticket.slippage)
        .hint("The trade is refused if you would get this much less than quoted.")
        .error(move || parse_slippage_bps(&ticket.slippage.read()).err().map(|error| error.to_string()));
    let label = reactive_view(move || match parse_slippage_bps(&ticket.slippage.read()) {
        Ok(bps) => format!("Slippage: {}", format::format_bps(bps.into())),
        Err(_) => "Slippage".to_owned(),
    });
    remount_view(
        view! { <details class="slippage"><summary>{label}</summary>{field.render_text()}</details> }.into_any(),
    )
}

fn render_post_only_option(ticket: Ticket) -> AnyView {
    let toggle = move |event| ticket.is_post_only.set(event_target_checked(&event));
    let option = view! {
        <label class="check post-only">
            <input type="checkbox" prop:checked=move || ticket.is_post_only.get() on:input=toggle />
            "Post only: do not match existing orders"
        </label>
    };
    remount_view(option.into_any())
}

fn render_shortcuts(ticket: Ticket, state: &MarketState) -> AnyView {
    let input = ticket.amount;
    let (shortcuts, available) = if ticket.side.get() == Side::Sell {
        let held = state.holding.get_asset_shares(ticket.get_asset());
        let parts = [("25%", held / 4), ("50%", held / 2), ("Sell all", held)];
        let parts = parts.map(|(label, shares)| button("", label, move || input.set_units(shares)));
        (parts.into(), format!("You hold {} shares", format::format_units(held)))
    } else {
        let unit = 10_u128.saturating_pow(get_chain().deployment.collateral.decimals.into());
        let render_step = |whole_units: u128| {
            let add = move || input.parse_units().unwrap_or_default().saturating_add(whole_units.saturating_mul(unit));
            button("", &format!("+{whole_units}"), move || input.set_units(add()))
        };
        let (mut shortcuts, max_spend) =
            (Vec::from([1, 10, 100].map(render_step)), untrack(|| order::get_max_spend(state)));
        let has_max = state.is_connected() && !ticket.is_limit.get();
        shortcuts.extend(has_max.then(|| button("", "Max", move || input.set_units(max_spend))));
        let credit = Some(state.holding.credit).filter(|credit| *credit > 0);
        let credit = credit.map(|credit| format!(", and {} credit", format::format_units(credit))).unwrap_or_default();
        (shortcuts, format!("Balance {}{credit}", format::format_collateral(state.balances.collateral)))
    };
    let available = state.is_connected().then(|| view! { <p class="field-note">{available}</p> }.into_any());
    view! { <div class="shortcuts">{shortcuts}</div>{available} }.into_any()
}

fn render_summary(ticket: Ticket, state: &MarketState) -> Option<AnyView> {
    let quote = ticket.get_quote(state).ok()?;
    let (rows, details, notes) = match &quote {
        Quote::Market(order) => {
            let slippage_bps = parse_slippage_bps(&ticket.slippage.read()).unwrap_or_default();
            let partial_fill_note = order::get_partial_fill_note(order, ticket.amount.parse_units().ok()?);
            let notes = [partial_fill_note, order::get_credit_note(order, &state.holding)];
            (order::get_payout_rows(order, state), order::get_detail_rows(order, state, slippage_bps), notes)
        }
        Quote::Limit(quote) => {
            let notes = [limit_order::get_credit_note(quote, &state.holding), None];
            (limit_order::get_payout_rows(quote, state), limit_order::get_detail_rows(quote, state), notes)
        }
    };
    let profit_note =
        (ticket.side.get() == Side::Buy).then(|| view! { <p class="field-note">{PROFIT_NOTE}</p> }.into_any());
    let warning =
        ticket.get_required_consent(&quote, state).and_then(|required| render_impact_warning(ticket, required));
    let summary = view! {
        <div class="endings">{text_rows(rows)}</div>
        {notes.into_iter().flatten().map(|note| notice(Tone::Info, note)).collect::<Vec<_>>()}
        <div class="fine-print stack tight">{text_rows(details)}{profit_note}</div>
        {warning}
    };
    Some(summary.into_any())
}

fn render_impact_warning(ticket: Ticket, required: PriceConsent) -> Option<AnyView> {
    let impact_bps = required.impact_bps;
    let accept = move |event| ticket.consent.set(event_target_checked(&event).then_some(required));
    let consent = (impact_bps >= CONFIRM_IMPACT_BPS).then(|| {
        view! {
            <label class="check">
                <input type="checkbox" prop:checked=move || ticket.has_consent(required) on:input=accept />"I accept this price"
            </label>
        }
        .into_any()
    });
    let text = format!("The average price of this trade is {}% worse than the current price.", impact_bps / 100);
    (impact_bps >= WARN_IMPACT_BPS).then(|| notice(Tone::Warn, view! { <p>{text}</p>{consent} }))
}

fn render_submit_button(ticket: Ticket, state: &MarketState) -> AnyView {
    let label = match (ticket.is_limit.get(), ticket.side.get()) {
        (true, _) => "Review order",
        (false, Side::Buy) => "Review buy",
        (false, Side::Sell) => "Review sale",
    };
    let label = if state.is_connected() { ticket.create_action(state).map(|_| label) } else { Ok("Connect to trade") };
    view! { <button class="button primary wide" disabled=label.is_err()>{label.unwrap_or_else(|missing| missing)}</button> }
        .into_any()
}
