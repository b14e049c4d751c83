//! The forms that split collateral into complete sets of shares, and merge them back.

use construe_protocol::market::MarketStage;
use construe_protocol::market::amm::QuoteError;
use leptos::prelude::*;

use super::amount_input::{AmountForm, InputError};
use super::order::{check_funds, get_payment_rows, get_refund_row};
use crate::components::{panel, reactive_view, remount_view, toggle_group};
use crate::platform::remote::Loaded;
use crate::state::chain::get_chain;
use crate::state::format::format_units;
use crate::state::market::MarketState;
use crate::wallet::{Action, get_call_builder};

const OPERATIONS: &[(&str, &str)] = &[("split", "Split"), ("merge", "Merge")];

/// Whether complete sets can be split and merged: on protocol 2, until the result is decided.
pub(super) fn are_sets_available(state: &MarketState) -> bool {
    state.market.has_book() && state.stage < MarketStage::Decided
}

pub(super) fn render_sets(state: Loaded<MarketState>) -> AnyView {
    let operation = RwSignal::new(OPERATIONS[0].0.to_owned());
    let form = reactive_view(move || {
        let form = match operation.get().as_str() {
            "split" => AmountForm::new("Amount to split", "Review split", move |amount| {
                create_split_action(&state.get(), amount)
            }),
            _ => AmountForm {
                unit: "sets".to_owned(),
                get_maximum: Some(Box::new(move || state.get().holding.get_complete_sets())),
                ..AmountForm::new("Sets to merge", "Review merge", move |sets| create_merge_action(&state.get(), sets))
            },
        };
        remount_view(form.render())
    });
    let symbol = &get_chain().deployment.collateral.symbol;
    let explanation = format!(
        "A complete set is one share of every outcome, and is worth exactly 1 {symbol}. Splitting and merging have no fee."
    );
    let switch = toggle_group(
        "segments",
        "Operation",
        OPERATIONS,
        move || operation.get(),
        move |key| operation.set(key.to_owned()),
    );
    panel("Split and merge", view! { <p class="small muted">{explanation}</p>{switch}{form} }.into_any())
}

fn create_split_action(state: &MarketState, amount: u128) -> Result<Action, InputError> {
    let MarketState { market, holding, .. } = state;
    check_nonzero(amount).and_then(|()| check_funds(state, amount))?;
    Ok(Action::from_call("Split into shares", get_call_builder().split(market.id, amount, holding))
        .with_displayed_market(market)
        .with_rows(get_payment_rows(holding, amount))
        .with_row("Receive", format!("{} shares of every outcome", format_units(amount)))
        .with_rows(vec![get_refund_row(holding.split_payment(amount).cash)]))
}

fn create_merge_action(MarketState { market, holding, .. }: &MarketState, sets: u128) -> Result<Action, InputError> {
    check_nonzero(sets)?;
    let held = holding.get_complete_sets();
    if sets > held {
        return Err(InputError::Rejected(format!("You hold {} complete sets.", format_units(held))));
    }
    Ok(Action::from_call("Merge shares", get_call_builder().merge(market.id, sets))
        .with_displayed_market(market)
        .with_row("Give", format!("{} shares of every outcome", format_units(sets)))
        .with_proceeds(holding, sets))
}

fn check_nonzero(amount: u128) -> Result<(), InputError> {
    if amount == 0 { Err(QuoteError::AmountTooSmall.into()) } else { Ok(()) }
}
