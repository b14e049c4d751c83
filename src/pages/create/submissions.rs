//! Links a draft to its creation transaction across reloads and tabs, so that one market is not paid for twice.
//!
//! A submission is recorded before the wallet is asked. It is pending while the wallet tracks its calldata, and it is
//! complete once the chain lists a market with its creator and terms, however the transaction was mined.

use alloy_primitives::{B256, keccak256};
use alloy_sol_types::SolCall;
use construe_protocol::market::spec::ValidatedMarketSpec;
use construe_protocol::terms::Terms;
use leptos::prelude::*;

use super::files::open_blank_draft;
use super::state::{CreateState, Step, get_drafts_key};
use super::submission_store::{Submission, Submissions, load_records, save_records};
use super::{get_current_step, go_to_step};
use crate::components::{Tone, button, drafts, notice, reactive_view, status_badge, untrusted_text};
use crate::platform::router;
use crate::state::route::Page;
use crate::state::{account, catalogue};
use crate::wallet;

/// A review that is closed unsigned leaves its record, so only the newest are kept.
const MAX_STORED: usize = 16;

impl CreateState {
    /// Whether a transaction that creates the open draft's market has no outcome yet.
    pub fn is_pending(self) -> bool {
        self.get_open_submissions().iter().any(|submission| wallet::is_pending(&submission.calldata))
    }

    /// Whether the open draft was submitted, and the markets created since have not all been fetched.
    pub fn is_outcome_unknown(self) -> bool {
        self.get_open_submissions().iter().any(|submission| {
            let markets = catalogue::list_markets();
            let newer = markets.iter().take_while(|listed| listed.market.id > submission.market_count);
            let newer_count = newer.filter(|listed| !needs_terms(listed, submission)).count();
            self.submissions
                .market_count
                .get()
                .is_none_or(|count| submission.market_count + (newer_count as u64) < *count)
        })
    }

    /// Returns `None` if no account is connected, in which case nothing can be signed.
    pub fn record_submission(self, spec: &ValidatedMarketSpec) -> Option<Submission> {
        let Submissions { records, market_count, initial_market_count, .. } = self.submissions;
        let submission = Submission {
            creator: account::get_address()?,
            terms_hash: hash_terms(&spec.terms),
            calldata: spec.to_create_call().abi_encode().into(),
            market_count: market_count.get().map_or(initial_market_count, |count| *count),
            texts: self.form.to_texts(),
        };
        let mut stored = load_records();
        stored.retain(|other| *other != submission);
        stored.insert(0, submission.clone());
        stored.truncate(MAX_STORED);
        save_records(&stored);
        records.write().push(submission.clone());
        Some(submission)
    }

    /// Deletes the submitted draft, and shows market `market_id`. It may run twice, or after the page is disposed.
    pub fn complete_submission(self, submission: &Submission, market_id: u64) {
        let is_other = |other: &Submission| other.terms_hash != submission.terms_hash;
        drafts::delete_matching(&get_drafts_key(), &submission.texts);
        save_records(&load_records().into_iter().filter(is_other).collect::<Vec<_>>());
        let records = self.submissions.records;
        if !records.try_with_untracked(|records| records.contains(submission)).unwrap_or(false) {
            return;
        }
        let is_open = hash_terms(&self.validation.read().terms) == submission.terms_hash;
        let is_awaited = is_open && (self.is_pending() || get_current_step() == Step::Review);
        if is_open {
            self.drafts.delete_open();
        }
        records.write().retain(is_other);
        if is_awaited {
            return router::navigate_to(&Page::Market(market_id).to_href_with(&[("created", "1")]));
        }
        if is_open {
            open_blank_draft(self);
            go_to_step(Step::Question);
        }
        self.submissions.created_market_id.set(Some(market_id));
    }

    fn get_open_submissions(self) -> Vec<Submission> {
        let terms_hash = hash_terms(&self.validation.read().terms);
        self.submissions.records.read().iter().filter(|record| record.terms_hash == terms_hash).cloned().collect()
    }
}

/// Whether `listed` may be the submitted market, and lacks the terms that would show it.
fn needs_terms(listed: &catalogue::CatalogueEntry, submission: &Submission) -> bool {
    listed.is_summary()
        && listed.market.id > submission.market_count
        && listed.market.pool.creator == submission.creator
}

/// Completes each submission when its market appears in the catalogue, and links to that market.
pub fn watch_submissions(state: CreateState) -> AnyView {
    Effect::new(move || {
        let markets = catalogue::list_markets();
        for submission in state.submissions.records.get() {
            let unread = markets.iter().filter(|listed| needs_terms(listed, &submission));
            catalogue::complete_markets(&unread.map(|listed| listed.market.id).collect::<Vec<_>>());
            let created = (markets.iter().map(|listed| &listed.market))
                .take_while(|market| market.id > submission.market_count)
                .find(|market| {
                    market.pool.creator == submission.creator && hash_terms(&market.terms) == submission.terms_hash
                });
            if let Some(market) = created {
                untrack(|| state.complete_submission(&submission, market.id));
            }
        }
    });
    reactive_view(move || {
        let id = state.submissions.created_market_id.get()?;
        let link = view! { <a href=Page::Market(id).to_href()>{format!("Open market {id}")}</a> };
        Some(notice(Tone::Good, view! { <p role="status">"The market that you submitted is live. "{link}</p> }))
    })
}

/// Replaces the form while the open draft's transaction is pending.
pub fn render_pending(state: CreateState) -> AnyView {
    // The Create button that led here is at the bottom of a much taller view.
    window().scroll_to_with_x_and_y(0.0, 0.0);
    let start_another = move || {
        untrack(|| open_blank_draft(state));
        go_to_step(Step::Question);
    };
    view! {
        <section class="card stack" aria-label="Pending market">
            <p role="status">{status_badge(Tone::Busy, "Your market is being created")}</p>
            <p class="serif">{untrusted_text(&state.validation.read().terms.question)}</p>
            <p class="muted prose">"This draft is locked, so that you do not pay twice. Its market opens here when the transaction is mined. If it fails, the draft is unlocked."</p>
            <div class="row">{button("", "Start another market", start_another)}</div>
        </section>
    }
    .into_any()
}

/// Omits the schedule, because the pool's default closing time changes with the clock.
fn hash_terms(terms: &Terms) -> B256 {
    keccak256(Terms { schedule: None, ..terms.clone() }.pack())
}
