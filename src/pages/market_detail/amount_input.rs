//! An amount field's state, and the form that reviews an action for one amount.

use std::sync::Arc;

use alloy_primitives::U256;
use construe_protocol::amount::{self, AmountError};
use construe_protocol::market::amm::QuoteError;
use leptos::prelude::*;

use crate::components::{Field, button, reactive_view, text_rows};
use crate::state::chain::get_chain;
use crate::state::format::{self, format_collateral, format_units};
use crate::wallet::{self, Action};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum InputError {
    #[error(transparent)]
    Amount(#[from] AmountError),
    #[error("{}", format::format_sentence(.0))]
    Quote(#[from] QuoteError),
    #[error("You have {} to spend.", format_collateral(*.0))]
    InsufficientBalance(u128),
    #[error("You hold {} of these shares.", format_units(*.0))]
    InsufficientShares(u128),
    #[error(
        "You can sell {} now. {} more are in your orders: collect or cancel those first.",
        format_units(*.held),
        format_units(*.in_orders)
    )]
    SharesInOrders { held: u128, in_orders: u128 },
    /// The message of a rule that `construe_protocol` checks.
    #[error("{0}")]
    Rejected(String),
    /// Another field is invalid, and shows its own message.
    #[error("Another field is invalid.")]
    OtherField,
}

impl InputError {
    pub fn from_rule(error: &dyn std::error::Error) -> Self {
        Self::Rejected(error.to_string())
    }

    /// The text for a field's note. A blank field has none.
    pub fn to_message(&self) -> Option<String> {
        (!matches!(self, Self::Amount(AmountError::Empty) | Self::OtherField)).then(|| self.to_string())
    }
}

/// A typed amount of collateral or shares. A shortcut enters an exact amount, which is displayed rounded down.
#[derive(Clone, Copy)]
pub struct AmountInput {
    pub text: RwSignal<String>,
    /// The last shortcut's text and base units. It applies while the text is unchanged.
    shortcut: RwSignal<Option<(String, u128)>>,
}

impl AmountInput {
    pub fn new() -> Self {
        Self { text: RwSignal::default(), shortcut: RwSignal::default() }
    }

    /// The amount in base units. It is reactive.
    pub fn parse_units(self) -> Result<u128, InputError> {
        let text = self.text.get();
        match self.shortcut.get() {
            Some((shortcut_text, units)) if shortcut_text == text => Ok(units),
            _ => Ok(format::parse_collateral(&text)?.saturating_to()),
        }
    }

    /// Whether the text is the user's own, and not blank or a shortcut's.
    pub fn is_typed(self) -> bool {
        let text = self.text.get_untracked();
        !text.trim().is_empty() && self.shortcut.get_untracked().is_none_or(|(shortcut_text, _)| shortcut_text != text)
    }

    pub fn set_units(self, units: u128) {
        let decimals = get_chain().deployment.collateral.decimals;
        let text = amount::format_exact(U256::from(amount::round_down_for_display(units, decimals)), decimals);
        self.shortcut.set(Some((text.clone(), units)));
        self.text.set(text);
    }

    /// Does nothing if the page has been disposed.
    pub fn clear_text(self) {
        self.shortcut.try_set(None);
        self.text.try_set(String::new());
    }
}

/// A form with one amount. It shows the rows of the action's review as the user types.
pub struct AmountForm {
    pub label: &'static str,
    pub unit: String,
    pub submit_label: &'static str,
    /// The amount that the All button enters. Without it the form has no such button.
    pub get_maximum: Option<Box<dyn Fn() -> u128 + Send + Sync>>,
    /// Fields that follow the amount.
    pub other_fields: Option<AnyView>,
    pub create_action: Arc<dyn Fn(u128) -> Result<Action, InputError> + Send + Sync>,
}

impl AmountForm {
    /// A form for an amount of collateral.
    pub fn new(
        label: &'static str,
        submit_label: &'static str,
        create_action: impl Fn(u128) -> Result<Action, InputError> + Send + Sync + 'static,
    ) -> Self {
        let (unit, create_action) = (get_chain().deployment.collateral.symbol.clone(), Arc::new(create_action));
        Self { label, unit, submit_label, get_maximum: None, other_fields: None, create_action }
    }

    pub fn render(self) -> AnyView {
        let Self { label, unit, submit_label, get_maximum, other_fields, create_action } = self;
        let input = AmountInput::new();
        let create_action = move || create_action(input.parse_units()?);
        let (check_action, preview_action) = (create_action.clone(), create_action.clone());
        let field = Field::new(label, input.text).error(move || check_action().err()?.to_message());
        let all_button = get_maximum.map(|get_maximum| button("", "All", move || input.set_units(get_maximum())));
        let preview = reactive_view(move || {
            let action = preview_action();
            let label = match &action {
                Ok(_) => submit_label,
                Err(InputError::Amount(AmountError::Empty)) => "Enter an amount",
                Err(InputError::OtherField) => "Change the price",
                Err(_) => "Change the amount",
            };
            let rows = action.as_ref().ok().map(|action| text_rows(action.get_review_rows()));
            view! { {rows}<button class="button wide" disabled=action.is_err()>{label}</button> }.into_any()
        });
        let submit = move |event: web_sys::SubmitEvent| {
            event.prevent_default();
            if let Ok(action) = create_action() {
                wallet::review_and_sign(action, move |_| input.clear_text());
            }
        };
        view! {
            <form class="stack" on:submit=submit>
                <div class="amount-row">{field.render_amount(&unit)}{all_button}</div>
                {other_fields}
                {preview}
            </form>
        }
        .into_any()
    }
}
