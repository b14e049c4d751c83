//! The order form's inputs, and the quote that follows from them.

use construe_protocol::amount::AmountError;
use construe_protocol::market::book::{LimitOrder, LimitQuote, format_price, parse_price};
use construe_protocol::market::{Asset, DEFAULT_SLIPPAGE_PERCENT, Order, Side, parse_slippage_bps};
use leptos::prelude::*;

use super::amount_input::{AmountInput, InputError};
use super::{limit_order, order};
use crate::components::market::rank_outcomes;
use crate::state::chain::get_chain;
use crate::state::market::MarketState;
use crate::state::route;
use crate::wallet::{self, Action};

pub const WARN_IMPACT_BPS: u32 = 500;
pub const CONFIRM_IMPACT_BPS: u32 = 1_000;

pub enum Quote {
    Market(Order),
    Limit(LimitQuote),
}

/// Why there is no quote.
#[derive(PartialEq)]
pub enum QuoteFailure {
    BookPending,
    Price,
    /// The limit order is valid except for the named field.
    Expiry(String),
    Crossing(String),
    Amount(InputError),
}

/// Consent to a high price impact. It covers no other side or asset, and no higher impact.
#[derive(Clone, Copy)]
pub struct PriceConsent {
    side: Side,
    asset: Asset,
    pub impact_bps: u32,
}

#[derive(Clone, Copy)]
pub struct Ticket {
    pub side: RwSignal<Side>,
    pub is_limit: RwSignal<bool>,
    /// The selected outcome's index. The default is the first in display order.
    pub outcome: RwSignal<String>,
    /// Always false in a binary market, where No is the other outcome.
    pub is_no: RwSignal<bool>,
    /// Collateral for a market buy, and otherwise shares.
    pub amount: AmountInput,
    pub price: RwSignal<String>,
    /// Unix seconds, or empty for an order that lasts until the close.
    pub expiry: RwSignal<String>,
    pub is_post_only: RwSignal<bool>,
    pub slippage: RwSignal<String>,
    pub consent: RwSignal<Option<PriceConsent>>,
    pub is_sheet_open: RwSignal<bool>,
}

impl Ticket {
    pub fn new() -> Self {
        let requested_outcome = route::get_param("buy");
        route::set_param("buy", "");
        Self {
            side: RwSignal::new(Side::Buy),
            is_limit: RwSignal::default(),
            is_sheet_open: RwSignal::new(!requested_outcome.is_empty()),
            outcome: RwSignal::new(requested_outcome),
            is_no: RwSignal::default(),
            amount: AmountInput::new(),
            price: RwSignal::default(),
            expiry: RwSignal::default(),
            is_post_only: RwSignal::default(),
            slippage: RwSignal::new(DEFAULT_SLIPPAGE_PERCENT.to_owned()),
            consent: RwSignal::default(),
        }
    }

    /// Selects the leading outcome, unless one of the market's is selected.
    pub fn select_default_outcome(self, MarketState { market, .. }: &MarketState) {
        if !self.outcome.get_untracked().parse().is_ok_and(|outcome: usize| outcome < market.reserves.len()) {
            self.outcome.set(rank_outcomes(market)[0].0.to_string());
        }
    }

    pub fn get_asset(self) -> Asset {
        Asset { outcome: self.outcome.get().parse().unwrap_or_default(), is_no: self.is_no.get() }
    }

    /// A limit price belongs to one asset, so it is cleared.
    pub fn select_asset(self, asset: Asset) {
        if untrack(|| self.get_asset()) != asset {
            self.price.set(String::new());
            self.outcome.set(asset.outcome.to_string());
            self.is_no.set(asset.is_no);
        }
    }

    /// Whether the amount is in shares, and not in collateral.
    pub fn is_amount_in_shares(self) -> bool {
        self.is_limit.get() || self.side.get() == Side::Sell
    }

    /// Clears the amount, unless it remains a number of shares on the same side.
    pub fn set_mode(self, side: Side, is_limit: bool) {
        let get_meaning = || untrack(|| (self.side.get(), self.is_amount_in_shares()));
        let previous_meaning = get_meaning();
        self.side.set(side);
        self.is_limit.set(is_limit);
        if get_meaning() != previous_meaning {
            self.amount.clear_text();
        }
    }

    /// A sale starts on the largest holding if the selected asset is not held.
    pub fn switch_side(self, side: Side, state: &MarketState) {
        self.set_mode(side, self.is_limit.get_untracked());
        if side == Side::Sell
            && state.holding.get_asset_shares(untrack(|| self.get_asset())) == 0
            && let Some(asset) = state.holding.find_largest_asset()
        {
            self.select_asset(asset);
        }
    }

    pub fn start_buying(self, asset: Asset) {
        self.set_mode(Side::Buy, self.is_limit.get_untracked());
        self.select_asset(asset);
        self.is_sheet_open.set(true);
    }

    /// Opens a limit order at `price`, and enters `shares` unless an amount has been typed.
    pub fn start_limit_order(self, side: Side, price: u8, shares: Option<u128>) {
        self.set_mode(side, true);
        self.price.set(format_price(price));
        if let Some(shares) = shares.filter(|_| !self.amount.is_typed()) {
            self.amount.set_units(shares);
        }
        self.is_sheet_open.set(true);
    }

    pub fn get_quote(self, state: &MarketState) -> Result<Quote, QuoteFailure> {
        let (side, asset, amount) = (self.side.get(), self.get_asset(), self.amount.parse_units());
        let router = state.create_router(asset).ok_or(QuoteFailure::BookPending)?;
        if !self.is_limit.get() {
            let order = amount.and_then(|amount| order::quote_order(state, &router, side, asset, amount));
            return order.map(Quote::Market).map_err(QuoteFailure::Amount);
        }
        let order = LimitOrder {
            asset,
            side,
            price: parse_price(&self.price.read()).map_err(|_| QuoteFailure::Price)?,
            shares: amount.map_err(QuoteFailure::Amount)?,
            expires_at: self.expiry.read().parse().ok(),
            is_post_only: self.is_post_only.get(),
        };
        limit_order::quote_order(state, &router, order).map(Quote::Limit).map_err(|failure| match failure {
            limit_order::Rejection::Expiry(message) => QuoteFailure::Expiry(message),
            limit_order::Rejection::Crossing(message) => QuoteFailure::Crossing(message),
            limit_order::Rejection::Size(error) => QuoteFailure::Amount(error),
        })
    }

    /// The consent that the part of `quote` that fills at once would need. `None` if no part does.
    pub fn get_required_consent(self, quote: &Quote, state: &MarketState) -> Option<PriceConsent> {
        let order = match quote {
            Quote::Market(order) => order.clone(),
            Quote::Limit(quote) => quote.to_immediate_order()?,
        };
        let (side, asset) = (order.side, order.asset());
        let book = state.orders.get_book(asset.outcome)?;
        let impact_bps = state.market.compute_price_impact_bps(&order, book, get_chain().now_untracked());
        Some(PriceConsent { side, asset, impact_bps })
    }

    pub fn has_consent(self, required: PriceConsent) -> bool {
        self.consent.get().is_some_and(|given| {
            (given.side, given.asset) == (required.side, required.asset) && given.impact_bps >= required.impact_bps
        })
    }

    pub fn get_price_error(self) -> Option<String> {
        let text = self.price.read();
        parse_price(&text).err().filter(|_| !text.trim().is_empty()).map(|error| error.to_string())
    }

    /// The action to review, or a button label that names the invalid input.
    pub fn create_action(self, state: &MarketState) -> Result<Action, &'static str> {
        if self.side.get() == Side::Buy && !state.snapshot.is_model_available {
            return Err("Buying is paused");
        }
        let quote = self.get_quote(state).map_err(|failure| match failure {
            QuoteFailure::BookPending => "Loading the order book",
            QuoteFailure::Price if self.get_price_error().is_none() => "Enter a price",
            QuoteFailure::Price | QuoteFailure::Crossing(_) => "Change the price",
            QuoteFailure::Expiry(_) => "Change the expiry",
            QuoteFailure::Amount(InputError::Amount(AmountError::Empty)) => "Enter an amount",
            QuoteFailure::Amount(_) => "Change the amount",
        })?;
        let required = self.get_required_consent(&quote, state);
        if required.is_some_and(|required| required.impact_bps >= CONFIRM_IMPACT_BPS && !self.has_consent(required)) {
            return Err("Accept the price first");
        }
        Ok(match quote {
            Quote::Market(order) => {
                let slippage_bps = parse_slippage_bps(&self.slippage.read()).map_err(|_| "Change the slippage")?;
                order::create_action(&order, state, slippage_bps)
            }
            Quote::Limit(quote) => limit_order::create_action(&quote, state),
        })
    }

    pub fn submit_order(self, state: &MarketState) {
        let submitted_amount = self.amount.text.get_untracked();
        // An amount that was typed while the trade was pending is kept.
        let on_success = move |_| {
            self.consent.try_set(None);
            if self.amount.text.try_get_untracked().as_ref() == Some(&submitted_amount) {
                self.amount.clear_text();
                self.is_sheet_open.try_set(false);
            }
        };
        match self.create_action(state) {
            Ok(action) => wallet::review_and_sign(action, on_success),
            Err(_) if !state.is_connected() => wallet::open_connect_dialog(),
            Err(_) => {}
        }
    }
}
