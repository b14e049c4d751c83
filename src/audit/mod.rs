//! Audits every displayed market in a web worker, and blocks signing when an audit check fails.

mod job;
mod lazy_exports;
mod output;
mod retry;
mod summary;
mod tamper;
mod trust_indicator;
mod worker;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use construe_client::audit::{AuditRequest, MARKETS_PER_BATCH};
use construe_client::transport::sleep;
use construe_protocol::audit::{AuditReport, CheckKind, DisplayedState};
use leptos::prelude::*;

use self::job::AuditJob;
pub(crate) use self::lazy_exports::{LazyAuditExports, set_lazy_loader};
pub(crate) use self::output::to_audit_error;
pub use self::output::{AuditError, AuditOutput, AuditResult, BundleSummary};
pub use self::summary::{get_grade_tone, render_badge, render_headline, render_summary, render_warning};
pub use self::tamper::Tamper;
pub use self::trust_indicator::render_network_link;
pub(crate) use self::worker::serve_if_worker;
use crate::platform::browser::spawn;
use crate::state::chain::get_chain;
use crate::state::{account, catalogue};

/// `None` while the audit runs.
///
/// Each view that displays the audit holds a strong reference.
type AuditSignal = Arc<ArcRwSignal<Option<Result<Arc<AuditReport>, AuditError>>>>;

/// Cards change as the user types, so only those still displayed after this delay are audited.
const CARD_DEBOUNCE_DELAY: Duration = Duration::from_millis(200);
const MAX_DEBOUNCE_COUNT: usize = 15;

/// The audit of a market's most recently displayed state.
struct TrackedAudit {
    displayed: DisplayedState,
    signal: AuditSignal,
}

thread_local! {
    static TRACKED_AUDITS: RefCell<BTreeMap<u64, Rc<TrackedAudit>>> = RefCell::default();
    static QUEUED_IDS: RefCell<VecDeque<u64>> = RefCell::default();
    static IS_DRAINING: Cell<bool> = Cell::default();
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PreSignCheckError {
    #[error(
        "The check \"{}\" failed, so your RPC host is lying or these are not Construe's contracts. \
         Nothing will be signed until it passes. Try another RPC host in Settings.",
        .0.title()
    )]
    Mismatch(CheckKind),
    #[error("The check \"{}\" could not be made.", .0.title())]
    Unknown(CheckKind),
    #[error("The contracts could not be checked: {0}.")]
    Audit(#[from] AuditError),
}

fn get_tracked_audit(id: u64) -> Option<Rc<TrackedAudit>> {
    TRACKED_AUDITS.with_borrow(|watched| watched.get(&id).cloned())
}

/// Calls `start` with `id`, unless an audit that has not failed already covers `displayed`.
fn track_audit(id: u64, displayed: DisplayedState, start: fn(u64)) -> AuditSignal {
    let has_failed = |existing: &TrackedAudit| matches!(*existing.signal.read_untracked(), Some(Err(_)));
    if let Some(existing) =
        get_tracked_audit(id).filter(|existing| existing.displayed.covers(&displayed) && !has_failed(existing))
    {
        return existing.signal.clone();
    }
    let progress = AuditSignal::default();
    TRACKED_AUDITS
        .with_borrow_mut(|watched| watched.insert(id, Rc::new(TrackedAudit { displayed, signal: progress.clone() })));
    start(id);
    progress
}

fn spawn_audit(id: u64) {
    spawn(async move { drop(run_audits(&[id], false).await) });
}

/// Queues market `id`. The queue is audited one batch at a time.
fn enqueue_audit(id: u64) {
    QUEUED_IDS.with_borrow_mut(|queued| queued.push_back(id));
    if IS_DRAINING.replace(true) {
        return;
    }
    spawn(async {
        // Cards also change while the catalogue loads.
        for _ in 0..MAX_DEBOUNCE_COUNT {
            sleep(CARD_DEBOUNCE_DELAY).await;
            if !catalogue::is_loading() {
                break;
            }
        }
        while let batch @ [_, ..] = &take_next_batch()[..] {
            // A disputed market needs the lazy chunk, which must not delay the other cards.
            let (disputed_ids, other_ids): (Vec<u64>, Vec<u64>) = batch.iter().partition(|id| is_disputed(**id));
            if !other_ids.is_empty() {
                run_audits(&other_ids, false).await;
            }
            if !disputed_ids.is_empty() {
                sleep(CARD_DEBOUNCE_DELAY).await;
                run_audits(&disputed_ids, false).await;
            }
        }
        IS_DRAINING.set(false);
    });
}

fn is_disputed(id: u64) -> bool {
    get_tracked_audit(id).is_some_and(|tracked| tracked.displayed.dispute_status.has_cases())
}

fn take_next_batch() -> Vec<u64> {
    let mut batch = Vec::new();
    while batch.len() < MARKETS_PER_BATCH
        && let Some(id) = QUEUED_IDS.with_borrow_mut(VecDeque::pop_front)
    {
        match get_tracked_audit(id).filter(|_| !batch.contains(&id)) {
            Some(watched) if Arc::strong_count(&watched.signal) > 1 => batch.push(id),
            // As after any error, the audit restarts when the market is next rendered.
            Some(watched) => watched.signal.set(Some(Err(AuditError("the market left the screen".to_owned())))),
            None => {}
        }
    }
    batch
}

/// Audits markets `ids`, and publishes each result to the views that display it. The returned list is never empty.
async fn run_audits(ids: &[u64], is_full_audit: bool) -> Vec<AuditResult> {
    let watched: Vec<_> = ids.iter().map(|id| get_tracked_audit(*id)).collect();
    let to_request = |(id, watched): (&u64, &Option<Rc<TrackedAudit>>)| AuditRequest {
        id: *id,
        displayed: watched.as_ref().map(|watched| watched.displayed.clone()),
    };
    let (deployment, has_wallet) = (Box::new(get_chain().deployment.clone()), account::get_provider().is_some());
    let markets = ids.iter().zip(&watched).map(to_request).collect();
    let outcomes = worker::run_job(AuditJob::Chain { deployment, markets, has_wallet, is_full_audit }).await;
    for (watched, outcome) in watched.iter().zip(outcomes.iter().cycle()) {
        let Some(watched) = watched else { continue };
        let report = outcome.as_ref().map(|finished| Arc::new(finished.report.clone())).map_err(Clone::clone);
        watched.signal.set(Some(report));
    }
    trust_indicator::record_results(ids, &outcomes);
    retry::schedule_retries();
    outcomes
}

/// Audits market `id` without caches, and returns its bundle.
pub async fn audit_market(id: u64) -> AuditResult {
    run_audits(&[id], true).await.remove(0)
}

/// Audits only the deployment's contract code.
pub async fn audit_contracts() -> AuditResult {
    run_audits(&[], false).await.remove(0)
}

/// Preloads the worker's code, so that [`audit_bundle`] works offline.
pub fn preload_bundle_audit() {
    spawn(async { drop(worker::run_job(AuditJob::PreloadLazyChunk).await) });
}

/// Audits a bundle without any network.
pub async fn audit_bundle(json: String, tamper: Option<Tamper>) -> AuditResult {
    worker::run_job(AuditJob::Bundle { json, tamper }).await.remove(0)
}

/// Audits the contracts and `markets` again. A check that could not run blocks signing, unless the transaction does not
/// depend on it. `displayed` is the last of `markets` as the review displays it.
pub async fn check_before_signing(
    markets: &[u64],
    displayed: Option<&DisplayedState>,
) -> Result<(), PreSignCheckError> {
    if let Some((id, displayed)) = markets.last().zip(displayed) {
        track_audit(*id, displayed.clone(), spawn_audit);
    }
    let batches: Vec<_> = if markets.is_empty() { vec![markets] } else { markets.chunks(MARKETS_PER_BATCH).collect() };
    for ids in batches {
        for outcome in run_audits(ids, false).await {
            match outcome?.report.find_signing_blocker() {
                Some(check) if check.is_mismatch() => return Err(PreSignCheckError::Mismatch(check.kind)),
                Some(check) => return Err(PreSignCheckError::Unknown(check.kind)),
                None => {}
            }
        }
    }
    Ok(())
}
