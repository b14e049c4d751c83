//! The dialog in which every transaction is simulated, reviewed and confirmed.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use alloy_primitives::{Address, U256};
use construe_client::rpc::Receipt;
use leptos::prelude::*;
use web_sys::Event;

use super::flow::{Flow, FlowProgress};
use super::plan::{Plan, create_plan};
use super::tracker::PendingTransaction;
use super::{Action, SignError, get_state, open_connect_dialog, transaction_list};
use crate::components::{
    Tone, button, copyable_hash, description_list, dialog, notice, reactive_view, status_badge, text_rows,
    untrusted_text,
};
use crate::platform::browser::spawn;
use crate::platform::lazy_chunk::{define_lazy_loader, report_load, request_chunk};
use crate::state::account::{self, Signer};
use crate::state::{format, route};

pub(super) struct Review {
    action: Action,
    from: Address,
    stage: ArcRwSignal<ReviewStage>,
    /// Counts simulations. The flow of an earlier attempt may still be tracking its transaction.
    attempt: AtomicU32,
    /// A transaction with the same sender and title that had no outcome when this attempt began.
    earlier_transaction: ArcRwSignal<Option<PendingTransaction>>,
    /// The amount of the last approval that was mined during this review.
    approved_amount: ArcRwSignal<Option<U256>>,
    on_success: SuccessHandler,
}

#[derive(Clone)]
enum ReviewStage {
    Waiting(&'static str),
    Ready(Plan),
    Unconfirmed(SignError),
    Failed(SignError),
}

/// Simulates, reviews, signs and tracks `action`. Without an account that can sign, it opens the wallet dialog instead.
///
/// `on_success` runs once the transaction has succeeded and polled data has been refreshed. The page may be disposed
/// by then, so it should only `try_set` that page's signals.
pub fn review_and_sign(action: Action, on_success: impl Fn(Receipt) + Send + Sync + 'static) {
    load_and_open_review(action, Box::new(on_success));
}

type SuccessHandler = Box<dyn Fn(Receipt) + Send + Sync>;

define_lazy_loader!(
    later,
    fn load_review() -> fn(Action, SuccessHandler) {
        open_review
    }
);

fn load_and_open_review(action: Action, on_success: SuccessHandler) {
    request_chunk();
    spawn(async {
        if let Some(open_review) = report_load(load_review().await) {
            open_review(action, on_success);
        }
    });
}

fn open_review(action: Action, on_success: SuccessHandler) {
    let signer = account::get_account_signal().get_untracked().filter(|account| account.signer != Signer::Watched);
    let Some(from) = signer.and(action.sender) else { return open_connect_dialog() };
    let review = Arc::new(Review {
        action,
        from,
        stage: ArcRwSignal::new(ReviewStage::Waiting("")),
        attempt: AtomicU32::new(0),
        earlier_transaction: ArcRwSignal::default(),
        approved_amount: ArcRwSignal::default(),
        on_success,
    });
    get_state().review.set(Some(review.clone()));
    review.start_attempt();
}

impl Review {
    fn is_open(self: &Arc<Self>) -> bool {
        get_state().review.read_untracked().as_ref().is_some_and(|open| Arc::ptr_eq(open, self))
    }

    fn start_attempt(self: Arc<Self>) {
        self.attempt.fetch_add(1, Relaxed);
        self.earlier_transaction.set(transaction_list::find_pending(self.from, &self.action.title));
        self.stage.set(ReviewStage::Waiting("Simulating"));
        spawn(async move {
            let plan = create_plan(&self.action, self.from, account::get_provider().as_ref()).await;
            self.stage.set(plan.map_or_else(ReviewStage::Failed, ReviewStage::Ready));
        });
    }

    fn confirm_attempt(self: Arc<Self>) {
        let ReviewStage::Ready(plan) = self.stage.get_untracked() else { return };
        self.stage.set(ReviewStage::Waiting("Checking once more"));
        let attempt = self.attempt.load(Relaxed);
        spawn(async move {
            let is_current = || self.attempt.load(Relaxed) == attempt;
            let report_progress = |progress| {
                match progress {
                    FlowProgress::Approved(amount) => self.approved_amount.set(Some(amount)),
                    _ if !is_current() => {}
                    FlowProgress::Waiting(text) => self.stage.set(ReviewStage::Waiting(text)),
                    FlowProgress::Unconfirmed(cause) => self.stage.set(ReviewStage::Unconfirmed(cause)),
                }
                is_current() && self.is_open()
            };
            let unconfirmed = self.earlier_transaction.get_untracked().filter(|sent| sent.unacknowledged.is_some());
            let flow = Flow {
                action: &self.action,
                from: self.from,
                provider: account::get_provider(),
                unconfirmed_attempt: Cell::new(unconfirmed),
                report_progress: &report_progress,
            };
            match flow.run(plan).await {
                Ok(receipt) => {
                    if self.is_open() {
                        get_state().review.set(None);
                    }
                    (self.on_success)(receipt);
                }
                Err(error) if is_current() => self.stage.set(ReviewStage::Failed(error)),
                Err(_) => {}
            }
        });
    }

    /// If the transaction has no outcome yet, also closes the page's own dialog, which would cover the tray.
    fn close_dialog(&self) {
        get_state().review.set(None);
        if transaction_list::has_unfinished(&self.action.title)
            && let Ok(Some(page_dialog)) = document().query_selector("main dialog[open]")
        {
            let _ = Event::new("cancel").and_then(|cancel| page_dialog.dispatch_event(&cancel));
        }
    }

    fn render_dialog(self: Arc<Self>) -> AnyView {
        let action = &self.action;
        let question = action
            .displayed_market
            .as_ref()
            .map(|market| view! { <p class="muted">{untrusted_text(&market.terms.question)}</p> }.into_any());
        let call = description_list(vec![
            ("From", copyable_hash(self.from)),
            ("Contract", copyable_hash(action.call.target())),
            ("Data", copyable_hash(action.call.calldata())),
        ]);
        let (review, closing_review) = (self.clone(), self.clone());
        let content = view! {
            {question}
            {text_rows(action.get_review_rows())}
            {action.note.as_ref().map(|note| notice(Tone::Info, untrusted_text(note)))}
            <details>
                <summary>"The call that you sign"</summary>
                <div class="stack tight"><pre>{action.format_call()}</pre>{call}</div>
            </details>
            <div class="stack" aria-live="polite">{reactive_view(move || review.clone().render_stage())}</div>
        };
        dialog(&action.title, move || closing_review.close_dialog(), content.into_any())
    }

    fn render_stage(self: Arc<Self>) -> AnyView {
        let (tone, message, is_retryable) = match self.stage.get() {
            ReviewStage::Waiting(text) => {
                return view! { <p class="waiting">{status_badge(Tone::Busy, text)}</p> }.into_any();
            }
            ReviewStage::Ready(plan) => return self.render_confirmation(&plan),
            ReviewStage::Unconfirmed(cause) => {
                let message = format!(
                    "It may have been sent, but it has not been seen on the network. This page keeps checking. \
                     Try again only if your wallet's activity does not show it. {cause}"
                );
                (Tone::Warn, message, true)
            }
            ReviewStage::Failed(error) => (Tone::Bad, self.format_failure(&error), error.is_retryable()),
        };
        let retry = is_retryable.then(|| button("wide", "Try again", move || self.clone().start_attempt()));
        view! { {notice(tone, untrusted_text(&message))} {retry} }.into_any()
    }

    fn render_confirmation(self: Arc<Self>, plan: &Plan) -> AnyView {
        let (title, allowance) = (&self.action.title, format::format_cost(self.action.call.get_collateral_amount()));
        let steps = match plan {
            Plan::Direct { network_fee } => format!("Network fee: about {}.", format::format_native_cost(*network_fee)),
            Plan::Permit(..) => format!(
                "You sign an allowance of exactly {allowance}, then the transaction. Your wallet shows the network fee."
            ),
            Plan::Batch(_) => format!(
                "An approval of exactly {allowance} goes in the same transaction. Your wallet shows the network fee."
            ),
            Plan::Approve(_) => {
                format!("You approve exactly {allowance} first, then confirm the transaction. Each has a network fee.")
            }
        };
        let (label, warning) = match self.earlier_transaction.get() {
            None => ("Confirm", None),
            Some(PendingTransaction { unacknowledged: None, .. }) => {
                ("Confirm a second one", Some(format!("You have already sent “{title}”. This would be a second one.")))
            }
            Some(_) => (
                "Confirm again",
                Some(format!("An earlier “{title}” may have been sent. Confirm only if your wallet does not show it.")),
            ),
        };
        view! {
            {warning.map(|warning| notice(Tone::Warn, untrusted_text(&warning)))}
            <p class="small muted">"The simulation passed. "{steps}</p>
            {button("primary wide", label, move || self.clone().confirm_attempt())}
        }
        .into_any()
    }

    /// The message of `error`, and what is known to have been sent before it.
    fn format_failure(&self, error: &SignError) -> String {
        let sent = match (error, self.approved_amount.get().map(format::format_cost)) {
            (SignError::Transaction(_), None) => return error.to_string(),
            (SignError::Transaction(_), Some(amount)) => format!("An approval of {amount} was mined before it."),
            _ if self.earlier_transaction.read().is_some() => "This attempt did not send it again.".to_owned(),
            (_, Some(amount)) => {
                format!("An approval of {amount} was mined, but “{}” was not sent.", self.action.title)
            }
            (_, None) if self.attempt.load(Relaxed) > 1 => "This attempt sent nothing.".to_owned(),
            (_, None) => "Nothing was sent.".to_owned(),
        };
        format!("{error} {sent}")
    }
}

pub(super) fn render_review_dialog() -> AnyView {
    // A review belongs to the page that opened it. Closing it does not stop a transaction that was confirmed.
    let page = Memo::new(|_| route::get_current_page());
    Effect::new(move |previous_run: Option<()>| {
        // A memo subscribes to its sources only once it has been read.
        page.with(|_| ());
        previous_run.inspect(|()| get_state().review.set(None));
    });
    reactive_view(|| get_state().review.get().map(Review::render_dialog))
}
