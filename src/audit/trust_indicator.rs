//! The header's link to the settings, which shows how far the displayed data can be trusted.

use std::cell::RefCell;

use construe_protocol::audit::{Grade, TrustLevel};
use leptos::prelude::*;

use super::AuditResult;
use crate::components::{icon, reactive_view, untrusted_text};
use crate::state::chain::get_chain;
use crate::state::deployments::format_name;
use crate::state::route::{self, Page};

/// Stands for an audit of the contracts alone. No market has this id.
const CONTRACTS_ID: u64 = 0;

thread_local! {
    static AUDIT_LOG: RefCell<AuditLog> = RefCell::default();
    static CHANGED: ArcTrigger = ArcTrigger::new();
}

/// The result of one audit, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum AuditStatus {
    /// A host or the deployment is dishonest, which affects every market.
    Mismatch,
    /// One market's record violates a rule.
    Failed,
    /// The audit could not run, or lacked an input.
    Unchecked,
    Passed(TrustLevel),
}

impl AuditStatus {
    fn from_result(result: &AuditResult) -> Self {
        let Ok(output) = result else { return Self::Unchecked };
        match output.report.grade {
            Grade::Mismatch => Self::Mismatch,
            Grade::Failed => Self::Failed,
            Grade::Incomplete => Self::Unchecked,
            Grade::Warned | Grade::Consistent | Grade::Verified => Self::Passed(output.report.trust),
        }
    }
}

#[derive(Default)]
struct AuditLog {
    /// The status of each audited market, by id.
    statuses: Vec<(u64, AuditStatus)>,
    /// The worst status in the latest batch.
    latest_status: Option<AuditStatus>,
}

impl AuditLog {
    fn record_batch(&mut self, batch: &[(u64, AuditStatus)]) {
        self.latest_status = batch.iter().map(|(_, status)| *status).min();
        for &(id, status) in batch {
            match self.statuses.iter_mut().find(|(other_id, _)| *other_id == id) {
                // An audit that could not run does not clear a failure.
                Some((_, previous)) if status == AuditStatus::Unchecked => *previous = status.min(*previous),
                Some((_, previous)) => *previous = status,
                None => self.statuses.push((id, status)),
            }
        }
    }

    /// The status for the page of market `market_id`, or for any other page if that is `None`.
    fn get_status(&self, market_id: Option<u64>) -> Option<AuditStatus> {
        let applicable = self.statuses.iter().filter(|(id, status)| match market_id {
            Some(market_id) => *id == market_id || *status == AuditStatus::Mismatch,
            None => *status <= AuditStatus::Failed,
        });
        applicable.map(|(_, status)| *status).min().or(self.latest_status.filter(|_| market_id.is_none()))
    }
}

/// Records the audits of markets `ids`, or of the contracts if `ids` is empty. A single error applies to every id.
pub(super) fn record_results(ids: &[u64], results: &[AuditResult]) {
    let ids = if ids.is_empty() { &[CONTRACTS_ID] } else { ids };
    let batch: Vec<_> = ids.iter().copied().zip(results.iter().map(AuditStatus::from_result).cycle()).collect();
    AUDIT_LOG.with_borrow_mut(|log| log.record_batch(&batch));
    CHANGED.with(ArcTrigger::notify);
}

/// A link to the settings, with the network's name and the trust level of the current page.
pub fn render_network_link() -> AnyView {
    let content = reactive_view(|| {
        let (class, symbol, label) = describe_trust();
        let name = untrusted_text(&format_name(&get_chain().deployment));
        view! { <span class=class>{icon(symbol)}<span class="network-words"><strong>{name}</strong>" "{untrusted_text(label)}</span></span> }
            .into_any()
    });
    view! { <a class="button quiet network" href=Page::Settings.to_href() title="Network and settings">{content}</a> }
        .into_any()
}

/// Returns the indicator's class, icon and label. It is reactive.
fn describe_trust() -> (&'static str, &'static str, &'static str) {
    CHANGED.with(ArcTrigger::track);
    let page = route::get_current_page();
    // A bundle's audit does not use the chain, so the chain's trust level would be misread as the bundle's.
    let status = AUDIT_LOG.with_borrow(|log| log.get_status(page.get_market_id())).filter(|_| page != Page::VerifyFile);
    match status {
        Some(AuditStatus::Mismatch | AuditStatus::Failed) => ("status bad", "alert", Grade::Failed.label()),
        _ if get_chain().head.get_error().is_some() => ("status warn", "alert", "No connection"),
        Some(AuditStatus::Unchecked) => ("status warn", "alert", "Unchecked"),
        Some(AuditStatus::Passed(trust)) => ("status plain", "shield", trust.label()),
        None => ("status plain", "network", ""),
    }
}

#[cfg(test)]
mod tests {
    use super::AuditStatus::{Failed, Mismatch, Unchecked};
    use super::*;

    const PROVEN: AuditStatus = AuditStatus::Passed(TrustLevel::Proven);

    fn create_log(batches: &[&[(u64, AuditStatus)]]) -> AuditLog {
        let mut log = AuditLog::default();
        batches.iter().for_each(|batch| log.record_batch(batch));
        log
    }

    #[test]
    fn a_failure_shows_on_its_market_and_on_lists() {
        let log = create_log(&[&[(1, PROVEN), (2, Failed)], &[(3, PROVEN)]]);
        let statuses = [None, Some(1), Some(2), Some(4)].map(|market_id| log.get_status(market_id));
        assert_eq!(statuses, [Some(Failed), Some(PROVEN), Some(Failed), None]);
    }

    #[test]
    fn a_mismatch_shows_everywhere_until_its_market_passes() {
        let mut log = create_log(&[&[(1, Mismatch)], &[(2, PROVEN)], &[(1, Unchecked)]]);
        assert_eq!([None, Some(2)].map(|market_id| log.get_status(market_id)), [Some(Mismatch); 2]);
        log.record_batch(&[(1, PROVEN)]);
        assert_eq!([None, Some(2)].map(|market_id| log.get_status(market_id)), [Some(PROVEN); 2]);
    }

    #[test]
    fn an_audit_that_could_not_run_replaces_an_earlier_trust_level() {
        let log = create_log(&[&[(1, PROVEN)], &[(1, Unchecked), (2, PROVEN)]]);
        assert_eq!([None, Some(1)].map(|market_id| log.get_status(market_id)), [Some(Unchecked); 2]);
    }
}
