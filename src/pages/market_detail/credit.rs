//! Offers of credit: the form that sells the account's own, and the offers of others.

use alloy_primitives::Address;
use construe_client::rpc::Block;
use construe_protocol::market::MarketStage;
use construe_protocol::market::amm::BPS;
use construe_protocol::market::credit::{CreditOffer, check_offer, check_purchase, parse_credit_price};
use leptos::prelude::*;

use super::amount_input::{AmountForm, InputError};
use crate::components::{Field, Tone, button, copyable_hash, notice, panel, reactive_view, remount_view, text_rows};
use crate::platform::remote::{Loaded, Remote};
use crate::state::chain::get_chain;
use crate::state::format::{self, format_collateral};
use crate::state::market::MarketState;
use crate::state::orders::get_book_client;
use crate::wallet::{self, Action, get_call_builder};

const OFFER_POLL_SECONDS: u32 = 10;
const MAX_LISTED_OFFERS: usize = 50;
const EXPLANATION: &str = "Profit taken before the result stays in this market as credit, so that an unresolvable \
                           market can refund everyone. Its owner can sell it at a discount, and is paid at once.";
const BUYER_WARNING: &str = "You get nothing if the market is unresolvable, and the seller keeps your payment. Anyone \
                             can create credit by trading with themselves, so buy it only if you expect a winner.";

pub(super) fn render_credit(state: Loaded<MarketState>) -> AnyView {
    let market_id = state.get().market.id;
    let is_trading = Memo::new(move |_| state.get().stage == MarketStage::Trading);
    let offers = Remote::polled(OFFER_POLL_SECONDS, move || async move {
        get_book_client().get_credit_offers(market_id, Block::Latest).await
    });
    let content = offers.render_once(move |offers| {
        reactive_view(move || match is_trading.get() {
            true => view! { {render_own_credit(state, offers)}{render_offers(state, offers)} }.into_any(),
            false => {
                notice(Tone::Info, "Trading has closed, so credit can no longer be sold. It is paid with the result, unless that is unresolvable.")
            }
        })
    });
    view! { <div class="stack"><p class="small muted prose">{EXPLANATION}</p>{content}</div> }.into_any()
}

fn render_own_credit(state: Loaded<MarketState>, offers: Loaded<Vec<CreditOffer>>) -> AnyView {
    let has_credit =
        Memo::new(move |_| state.get().holding.get_offerable_credit() > 0 || state.get().holding.offered_credit > 0);
    let current_offer = move || {
        let state = state.get();
        let offer = *offers.get().iter().find(|offer| offer.seller == state.holding.account)?;
        let action =
            Action::from_call("Withdraw credit offer", get_call_builder().cancel_credit_offer(state.market.id))
                .with_displayed_market(&state.market)
                .with_proceeds(&state.holding, offer.amount);
        let cancel_button = button("", "Withdraw offer", move || wallet::review_and_sign(action.clone(), drop));
        Some(view! { {text_rows(vec![("On offer".to_owned(), describe_offer(&offer))])}{cancel_button} }.into_any())
    };
    reactive_view(move || {
        has_credit.get().then(|| {
            panel("Sell your credit", view! { {reactive_view(current_offer)}{render_offer_form(state)} }.into_any())
        })
    })
}

fn render_offer_form(state: Loaded<MarketState>) -> AnyView {
    let price = RwSignal::new("0.97".to_owned());
    let parse_price = move || parse_credit_price(&price.read()).map_err(|error| InputError::from_rule(&error));
    let price_field = Field::new("Price of 1 credit", price).error(move || parse_price().err()?.to_message());
    let create_action = move |amount| {
        let MarketState { market, holding, snapshot, .. } = &*state.get();
        // The price's own field shows its error.
        let price_bps = parse_price().map_err(|_| InputError::OtherField)?;
        check_offer(market, holding, amount, price_bps, snapshot.min_liquidity, get_chain().now_untracked())
            .map_err(|error| InputError::from_rule(&error))?;
        let offer = CreditOffer { seller: holding.account, amount, price_bps };
        let action = Action::from_call("Offer credit", get_call_builder().offer_credit(market.id, amount, price_bps))
            .with_displayed_market(market)
            .with_row("Offer", describe_offer(&offer))
            .with_row("To your wallet once sold", format_collateral(offer.get_cost(amount)));
        Ok(if holding.offered_credit > 0 { action.with_note("This replaces your current offer.") } else { action })
    };
    let form = AmountForm {
        get_maximum: Some(Box::new(move || state.get().holding.get_offerable_credit())),
        other_fields: Some(price_field.render_amount(&get_chain().deployment.collateral.symbol)),
        ..AmountForm::new("Credit to offer", "Review offer", create_action)
    };
    form.render()
}

fn render_offers(state: Loaded<MarketState>, offers: Loaded<Vec<CreditOffer>>) -> AnyView {
    let seller = RwSignal::new(None::<Address>);
    let list = reactive_view(move || {
        let (account, offers) = (state.get().holding.account, offers.get());
        let render_row = |offer: &CreditOffer| {
            let address = offer.seller;
            let buy_button = button("", "Buy", move || seller.set(Some(address)));
            view! { <li><div><strong>{describe_offer(offer)}</strong>" "<p class="byline">{copyable_hash(address)}</p></div>{buy_button}</li> }
                .into_any()
        };
        let others = offers.iter().filter(|offer| offer.seller != account);
        match others.take(MAX_LISTED_OFFERS).map(render_row).collect::<Vec<_>>() {
            rows if rows.is_empty() => {
                view! { <p class="small muted">"Nobody else is offering credit."</p> }.into_any()
            }
            rows => view! { <ul class="list orders">{rows}</ul> }.into_any(),
        }
    });
    let find_offer = move || offers.get().iter().find(|offer| Some(offer.seller) == seller.get()).copied();
    let selected_seller = Memo::new(move |_| find_offer().map(|offer| offer.seller));
    let form = reactive_view(move || {
        selected_seller.get()?;
        let create_action =
            move |amount| create_purchase_action(&state.get(), &find_offer().ok_or(InputError::OtherField)?, amount);
        let form = AmountForm {
            get_maximum: Some(Box::new(move || find_offer().map_or(0, |offer| offer.amount))),
            ..AmountForm::new("Credit to buy", "Review purchase", create_action)
        };
        Some(remount_view(view! { {notice(Tone::Warn, BUYER_WARNING)}{form.render()} }.into_any()))
    });
    panel("Credit for sale", view! { {list}{form} }.into_any())
}

fn create_purchase_action(state: &MarketState, offer: &CreditOffer, amount: u128) -> Result<Action, InputError> {
    let market = &state.market;
    if !state.snapshot.is_model_available {
        return Err(InputError::Rejected("Buying is paused while the oracle has no model.".to_owned()));
    }
    check_purchase(market, offer, amount, get_chain().now_untracked())
        .map_err(|error| InputError::from_rule(&error))?;
    if state.is_connected() && offer.get_cost(amount) > state.balances.collateral {
        return Err(InputError::InsufficientBalance(state.balances.collateral));
    }
    let call = get_call_builder().buy_credit(market.id, offer, amount, get_chain().get_trade_deadline());
    Ok(Action::from_call("Buy credit", call)
        .with_displayed_market(market)
        .with_row("If any outcome wins", format!("receive {}", format_collateral(amount)))
        .with_row("If unresolvable", "0")
        .with_note(BUYER_WARNING))
}

fn describe_offer(offer: &CreditOffer) -> String {
    format!(
        "{} at {}",
        format_collateral(offer.amount),
        format::format_average_price(offer.price_bps.into(), BPS.into())
    )
}
