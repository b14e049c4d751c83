//! The list of recent transactions. Those without an outcome are stored, so that tracking resumes after a reload.

use std::time::Duration;

use alloy_primitives::Address;
use construe_client::rpc::Receipt;
use leptos::prelude::*;

use super::get_state;
use super::tracker::{PendingTransaction, TransactionError, TransactionResult};
use crate::components::{Tone, copyable_hash, external_link, icon, reactive_view, status_badge, untrusted_text};
use crate::platform::browser::{sleep_until_visible, spawn};
use crate::platform::{remote, storage};
use crate::state::chain::get_chain;

const STORAGE_VERSION: u32 = 1;
const SUCCESS_DISPLAY_DURATION: Duration = Duration::from_secs(8);

#[derive(Clone, Debug)]
pub(super) struct TransactionEntry {
    id: String,
    title: String,
    status: EntryStatus,
}

#[derive(Clone, Debug)]
enum EntryStatus {
    /// The send request has not returned yet.
    Requested,
    /// The send request failed or was interrupted, and the transaction has not been found on chain.
    Unconfirmed,
    Pending,
    Finished(TransactionResult),
}

impl TransactionEntry {
    fn is_unfinished(&self) -> bool {
        !matches!(self.status, EntryStatus::Finished(_))
    }
}

pub(super) fn has_pending() -> bool {
    !load_records().is_empty()
}

/// Whether a transaction that contains `calldata`, possibly wrapped in a permit, has no outcome yet. It is reactive.
pub fn is_pending(calldata: &[u8]) -> bool {
    get_state().transactions.track();
    load_records().iter().any(|sent| sent.transaction.data.windows(calldata.len()).any(|window| window == calldata))
}

pub(super) fn resume_tracking() {
    for sent in load_records() {
        spawn(async { drop(track_transaction(sent).await) });
    }
}

/// The newest stored transaction of account `from` with this `title`, which may be another tab's.
pub(super) fn find_pending(from: Address, title: &str) -> Option<PendingTransaction> {
    load_records().into_iter().rfind(|sent| sent.transaction.from == Some(from) && sent.title == title)
}

/// Stores and lists `sent` before its request is made, so that a reload during the request cannot lose it.
pub(super) fn add_request(sent: &PendingTransaction) {
    add_entry(sent, EntryStatus::Requested);
}

/// Tracks `sent`. It returns after polled data has been refreshed, so that "Done" is never shown beside stale values.
pub(super) async fn track_transaction(sent: PendingTransaction) -> TransactionResult {
    let (entries, id, is_unconfirmed) = (get_state().transactions, sent.id.clone(), sent.unacknowledged.is_some());
    let is_stored = add_entry(&sent, if is_unconfirmed { EntryStatus::Unconfirmed } else { EntryStatus::Pending });
    // The tab that made the request removes the record when its wallet replies.
    let is_answered_elsewhere = || is_unconfirmed && is_stored && load_records().iter().all(|sent| sent.id != id);

    let outcome = sent.wait_for_outcome(|| is_listed(&id) && !is_answered_elsewhere()).await;
    remote::refresh_all().await;
    // A retry under the same nonce may have replaced this entry during the refresh, and its "Done" must stay.
    if outcome == Err(TransactionError::Dismissed) || !is_listed(&id) {
        dismiss_entry(&id);
        return outcome;
    }
    update_record(&id, None);
    if let Some(entry) = entries.write().iter_mut().find(|entry| entry.id == id) {
        entry.status = EntryStatus::Finished(outcome.clone());
    }
    if outcome.is_ok() {
        entries.write().retain(|entry| entry.id == id || !matches!(entry.status, EntryStatus::Finished(Ok(_))));
        spawn(async move {
            sleep_until_visible(SUCCESS_DISPLAY_DURATION).await;
            dismiss_entry(&id);
        });
    }
    outcome
}

pub(super) fn is_listed(id: &str) -> bool {
    get_state().transactions.read_untracked().iter().any(|entry| entry.id == id)
}

/// Whether this tab lists a transaction with this `title` that has no outcome yet.
pub(super) fn has_unfinished(title: &str) -> bool {
    get_state().transactions.read_untracked().iter().any(|entry| entry.title == title && entry.is_unfinished())
}

/// Returns whether the browser stored the record.
fn add_entry(sent: &PendingTransaction, status: EntryStatus) -> bool {
    get_state().transactions.write().push(TransactionEntry { id: sent.id.clone(), title: sent.title.clone(), status });
    update_record(&sent.id, Some(sent))
}

fn load_records() -> Vec<PendingTransaction> {
    storage::load(&get_chain().get_storage_key("pending"), STORAGE_VERSION).unwrap_or_default()
}

/// Replaces or removes the record `id` and keeps the others, which may be another tab's.
fn update_record(id: &str, sent: Option<&PendingTransaction>) -> bool {
    let mut records = load_records();
    records.retain(|other| other.id != id);
    records.extend(sent.cloned());
    storage::save(&get_chain().get_storage_key("pending"), STORAGE_VERSION, &records)
}

pub(super) fn dismiss_entry(id: &str) {
    update_record(id, None);
    get_state().transactions.write().retain(|entry| entry.id != id);
}

pub(super) fn render_transaction_list() -> AnyView {
    let toasts = reactive_view(|| get_state().transactions.get().into_iter().map(render_toast).collect::<Vec<_>>());
    view! { <section class="tray" aria-label="Transactions" aria-live="polite">{toasts}</section> }.into_any()
}

/// The transactions without an outcome, for a dialog that covers the tray.
pub fn render_unfinished_transactions() -> AnyView {
    reactive_view(|| {
        let entries = get_state().transactions.get().into_iter();
        entries.filter(TransactionEntry::is_unfinished).map(render_toast).collect::<Vec<_>>()
    })
}

fn render_toast(TransactionEntry { id, title, status: entry_status }: TransactionEntry) -> AnyView {
    let (label, detail) = match entry_status {
        EntryStatus::Requested => {
            (status_badge(Tone::Busy, "Requested"), untrusted_text("Waiting for your wallet's reply."))
        }
        EntryStatus::Unconfirmed => (
            status_badge(Tone::Warn, "Unconfirmed"),
            untrusted_text("It may have been sent. Check your wallet's activity before you try again."),
        ),
        EntryStatus::Pending => (status_badge(Tone::Busy, "Pending"), copyable_hash(&id)),
        EntryStatus::Finished(Ok(Receipt { transaction_hash, .. })) => {
            let explorer = get_chain().deployment.explorer.as_ref();
            let url = explorer.map(|base| format!("{}/tx/{transaction_hash}", base.trim_end_matches('/')));
            (
                status_badge(Tone::Good, "Done"),
                url.map_or_else(
                    || copyable_hash(transaction_hash),
                    |url| external_link(&url, "See it in the explorer"),
                ),
            )
        }
        EntryStatus::Finished(Err(error)) => {
            let label = match error {
                TransactionError::Cancelled => "Cancelled",
                TransactionError::Replaced => "Replaced",
                _ => "Failed",
            };
            (status_badge(Tone::Bad, label), untrusted_text(&error.to_string()))
        }
    };
    view! {
        <div class="toast">
            <div><p class="row">{label}" "{untrusted_text(&title)}</p><p class="muted">{detail}</p></div>
            <button type="button" class="button quiet" aria-label="Dismiss" on:click=move |_| dismiss_entry(&id)>{icon("cross")}</button>
        </div>
    }
    .into_any()
}
