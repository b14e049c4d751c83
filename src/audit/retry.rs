//! Repeats the displayed audits that could not run, or that lacked an input.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use construe_client::audit::MARKETS_PER_BATCH;
use construe_protocol::audit::Grade;
use leptos::prelude::*;

use super::{TRACKED_AUDITS, TrackedAudit, run_audits};
use crate::platform::browser::{sleep_until_visible, spawn};

const INITIAL_DELAY: Duration = Duration::from_secs(4);
const MAX_DELAY: Duration = Duration::from_secs(64);

thread_local! {
    static IS_RETRYING: Cell<bool> = Cell::default();
}

/// Retries with exponential backoff, until no displayed audit needs it.
pub(super) fn schedule_retries() {
    if list_retryable_ids().is_empty() || IS_RETRYING.replace(true) {
        return;
    }
    spawn(async {
        let mut delay = INITIAL_DELAY;
        while !list_retryable_ids().is_empty() {
            sleep_until_visible(delay).await;
            for ids in list_retryable_ids().chunks(MARKETS_PER_BATCH) {
                run_audits(ids, false).await;
            }
            delay = MAX_DELAY.min(delay * 2);
        }
        IS_RETRYING.set(false);
    });
}

fn list_retryable_ids() -> Vec<u64> {
    let is_retryable = |audit: &TrackedAudit| {
        let is_displayed = Arc::strong_count(&audit.signal) > 1;
        match &*audit.signal.read_untracked() {
            Some(Ok(report)) => is_displayed && report.grade == Grade::Incomplete,
            result => is_displayed && result.is_some(),
        }
    };
    TRACKED_AUDITS
        .with_borrow(|audits| audits.iter().filter(|(_, audit)| is_retryable(audit)).map(|(id, _)| *id).collect())
}
