//! The pool's state, and the forms that add and remove liquidity.

use construe_protocol::market::amm::{self, Funding};
use construe_protocol::market::{LIQUIDITY_LOCK, Market, Removal};
use leptos::prelude::*;

use super::amount_input::{AmountForm, InputError};
use super::order::{check_funds, get_payment_rows, get_refund_row};
use super::sets::{are_sets_available, render_sets};
use crate::components::market::rank_outcomes;
use crate::components::{Tone, button, notice, panel, reactive_view, text_rows};
use crate::platform::remote::Loaded;
use crate::state::chain::get_chain;
use crate::state::format::{self, format_collateral, format_units};
use crate::state::market::MarketState;
use crate::wallet::{self, Action, get_call_builder};

const RISK_WARNING: &str = "You can lose nearly all of this, and fees may not cover it.";

pub(super) fn render_liquidity(state: Loaded<MarketState>) -> AnyView {
    let accepts_liquidity = Memo::new(move |_| state.get().orders.accepts_liquidity);
    let has_sets = Memo::new(move |_| are_sets_available(&state.get()));
    view! {
        <div class="stack rules">
            {reactive_view(move || render_pool(&state.get()))}
            {reactive_view(move || render_own_liquidity(state))}
            {reactive_view(move || accepts_liquidity.get().then(|| render_add_form(state)))}
            {reactive_view(move || has_sets.get().then(|| render_sets(state)))}
        </div>
    }
    .into_any()
}

fn render_pool(MarketState { market, orders, .. }: &MarketState) -> AnyView {
    let mut facts = vec![
        ("Pool value".to_owned(), format_collateral(market.get_pool_value())),
        (
            format!("Fees collected, at {}", format::format_bps(market.pool.fee_bps.into())),
            format_collateral(market.pool.fees),
        ),
    ];
    let pool_state = if orders.is_pool_open { "Pool closes" } else { "Pool closed" };
    facts.push((pool_state.to_owned(), format::format_datetime(market.get_pool_closing_time().into())));
    let (outcome, price) = rank_outcomes(market)[0];
    let unit = 10_u128.saturating_pow(get_chain().deployment.collateral.decimals.into());
    for amount in [10, 100, 1_000].map(|whole| unit.saturating_mul(whole)) {
        if let (true, Ok(trade)) =
            (orders.is_pool_open, amm::quote_buy(&market.reserves, market.pool.fee_bps, outcome, amount))
        {
            let after = format::format_probability(amm::compute_prices(&trade.reserves)[outcome]);
            let label = &market.terms.outcomes[outcome];
            facts.push((
                format!("Buying {} from it", format_collateral(amount)),
                format!("moves {label} from {} to {after}", format::format_probability(price)),
            ));
        }
    }
    text_rows(facts)
}

fn render_own_liquidity(loaded: Loaded<MarketState>) -> Option<AnyView> {
    let state = loaded.get();
    let MarketState { market, holding, .. } = &*state;
    if holding.claimed || holding.liquidity == 0 && holding.fees == 0 {
        return None;
    }
    let mut facts = vec![
        ("Pool share".to_owned(), format::format_bps(market.get_pool_share_bps(holding.liquidity))),
        ("Fees earned, paid if an outcome wins".to_owned(), format_collateral(holding.fees)),
    ];
    let next = match market.quote_remove_liquidity(holding, state.removable_liquidity) {
        _ if state.result.is_some() => Some(notice(Tone::Info, "A claim pays out your share of the pool.")),
        Ok(removal) => Some(button("", "Remove liquidity", move || {
            wallet::review_and_sign(create_remove_action(&loaded.get(), &removal), drop)
        })),
        Err(_) => None,
    };
    let locks = holding.list_liquidity_locks(market, get_chain().now_untracked());
    facts.extend(locks.into_iter().filter(|_| state.result.is_none()).map(|(liquidity, until)| {
        let share = format::format_bps(market.get_pool_share_bps(liquidity));
        (format!("Locked until {}", format::format_datetime(until.into())), format!("{share} of the pool"))
    }));
    Some(panel("Your liquidity", view! { {text_rows(facts)} {next} }.into_any()))
}

fn create_remove_action(MarketState { market, holding, .. }: &MarketState, removal: &Removal) -> Action {
    let call = get_call_builder().remove_liquidity(market.id, &removal.funding, get_chain().get_trade_deadline());
    let mut rows = get_share_rows(market, &removal.shares_after, "that you then hold");
    let returned = holding.get_returned_rewards(market, removal.funding.liquidity, get_chain().now_untracked());
    rows.extend((returned > 0).then(|| ("Lost bonds returned to the pool".to_owned(), format_collateral(returned))));
    Action::from_call("Remove liquidity", call)
        .with_displayed_market(market)
        .with_proceeds(holding, removal.proceeds)
        .with_rows(rows)
}

fn render_add_form(state: Loaded<MarketState>) -> AnyView {
    let form =
        AmountForm::new("Amount to add", "Review liquidity", move |amount| create_add_action(&state.get(), amount));
    panel("Add liquidity", view! { {notice(Tone::Warn, RISK_WARNING)} {form.render()} }.into_any())
}

fn create_add_action(state: &MarketState, amount: u128) -> Result<Action, InputError> {
    let MarketState { market, holding, .. } = state;
    check_funds(state, amount)?;
    let added = amm::quote_add_liquidity(&market.reserves, market.pool.liquidity, amount)?;
    let call = get_call_builder().add_liquidity(market.id, &added, holding, get_chain().get_trade_deadline());
    let action = Action::from_call("Add liquidity", call).with_displayed_market(market);
    Ok(action.with_rows(get_addition_rows(state, &added)).with_note(RISK_WARNING))
}

fn get_addition_rows(MarketState { market, holding, .. }: &MarketState, added: &Funding) -> Vec<(String, String)> {
    let mut rows = get_payment_rows(holding, added.amount);
    rows.push(("Pool share".to_owned(), format::format_bps(market.get_added_pool_share_bps(added.liquidity))));
    // At uneven prices, a provider keeps shares of the likelier outcomes.
    rows.extend(get_share_rows(market, &added.shares, "that you keep"));
    rows.push(get_refund_row(holding.split_payment(added.amount).cash));
    let unlocks_at = format::format_datetime(get_chain().now_untracked() + u64::from(LIQUIDITY_LOCK));
    rows.push(("Locked until".to_owned(), unlocks_at));
    rows.extend((holding.liquidity > 0).then(|| {
        let worth = format_collateral(market.get_liquidity_value(holding.liquidity));
        ("Also locked until then".to_owned(), format!("your current liquidity, worth {worth}"))
    }));
    rows
}

fn get_share_rows(market: &Market, shares: &[u128], qualifier: &str) -> Vec<(String, String)> {
    let held = market.terms.outcomes.iter().zip(shares).filter(|(_, shares)| **shares > 0);
    held.map(|(label, shares)| (format!("Shares of {label} {qualifier}"), format_units(*shares))).collect()
}
