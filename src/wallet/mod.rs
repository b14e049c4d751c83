//! Wallet connection, and the review, signing and tracking of transactions.

mod action;
mod claim;
mod connect;
mod deep_links;
mod error;
mod flow;
mod orders;
mod permit;
mod plan;
mod revert_messages;
mod review;
mod tracker;
mod transaction_list;

use std::sync::{Arc, OnceLock};

use leptos::prelude::*;

pub use action::{Action, format_credit_note, format_payment, format_proceeds_rows, get_call_builder};
pub use claim::{claim_everything, create_claim_action, create_withdrawal_action, format_claim_rows, sum_claims};
pub use connect::{open_connect_dialog, render_address_form, wallet_button};
pub use error::SignError;
pub use flow::sign_message;
pub use orders::render_orders;
pub use review::review_and_sign;
pub use transaction_list::{is_pending, render_unfinished_transactions};

use crate::platform::lazy_chunk;

static STATE: OnceLock<WalletState> = OnceLock::new();

struct WalletState {
    is_connect_dialog_open: RwSignal<bool>,
    review: RwSignal<Option<Arc<review::Review>>>,
    transactions: RwSignal<Vec<transaction_list::TransactionEntry>>,
}

fn get_state() -> &'static WalletState {
    STATE.get().expect("wallet::start runs when a deployment is opened")
}

/// The dialogs and the transaction list, which stay mounted across pages.
pub(crate) fn render_overlays() -> AnyView {
    transaction_list::resume_tracking();
    view! { {connect::render_connect_dialog()} {review::render_review_dialog()} {transaction_list::render_transaction_list()} }
        .into_any()
}

pub(crate) fn initialize_wallet() {
    STATE.get_or_init(|| WalletState {
        is_connect_dialog_open: RwSignal::default(),
        review: RwSignal::default(),
        transactions: RwSignal::default(),
    });
    if transaction_list::has_pending() {
        lazy_chunk::request_chunk();
    }
}
