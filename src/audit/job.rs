//! The jobs that the page sends to the worker, and their execution.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use construe_client::audit::{AuditRequest, AuditedMarket, Auditor};
use construe_client::rpc::Rpc;
use construe_client::transport::Http;
use construe_protocol::audit::{AuditReport, CheckStatus};
use construe_protocol::deployment::Deployment;
use construe_protocol::judging::rules;
use construe_protocol::market::CURRENT_LENS_DECODER;
use construe_protocol::version::Protocol;
use serde::{Deserialize, Serialize};

use super::lazy_exports::load_lazy_exports;
use super::{AuditOutput, AuditResult, Tamper, to_audit_error};

thread_local! {
    /// Caches contract code and frameworks between jobs.
    static AUDITOR: RefCell<Option<Rc<Auditor>>> = RefCell::default();
}

#[derive(Serialize, Deserialize)]
pub(super) enum AuditJob {
    /// If `markets` is empty, audits only the contracts. `is_full_audit` clears the caches, and returns each bundle.
    Chain {
        deployment: Box<Deployment>,
        markets: Vec<AuditRequest>,
        has_wallet: bool,
        is_full_audit: bool,
    },
    Bundle {
        json: String,
        tamper: Option<Tamper>,
    },
    /// Preloads the lazy chunk, and has no result.
    PreloadLazyChunk,
}

impl AuditJob {
    /// Returns one result per market, or a single result that applies to all of them.
    pub(super) async fn run(self, wallet: &Rpc) -> Vec<AuditResult> {
        let (deployment, markets, wallet, is_full_audit) = match self {
            Self::Bundle { json, tamper } => {
                return vec![load_lazy_exports().await.and_then(|exports| (exports.audit_bundle)(&json, tamper))];
            }
            Self::PreloadLazyChunk => {
                let _ = load_lazy_exports().await;
                return Vec::new();
            }
            Self::Chain { deployment, markets, has_wallet, is_full_audit } => {
                (deployment, markets, has_wallet.then_some(wallet), is_full_audit)
            }
        };
        let needs_court = is_full_audit
            || markets.iter().any(|market| market.displayed.as_ref().is_none_or(|it| it.dispute_status.has_cases()));
        let (rules, lens_decoder, court) = match deployment.protocol {
            Protocol::CURRENT if !needs_court => (&rules::CURRENT, &CURRENT_LENS_DECODER, None),
            protocol => match load_lazy_exports().await {
                Ok(exports) => {
                    ((exports.get_rules)(protocol), (exports.get_lens_decoder)(protocol), Some(exports.court))
                }
                Err(error) => return vec![Err(error)],
            },
        };
        let auditor = AUDITOR.with_borrow_mut(|cached| {
            cached.take_if(|auditor| is_full_audit || (needs_court && !auditor.has_court()));
            cached
                .get_or_insert_with(|| {
                    Rc::new(Auditor::with_rules(Arc::new(Http::default()), &deployment, rules, lens_decoder, court))
                })
                .clone()
        });
        if markets.is_empty() {
            let report = auditor.audit_deployment(wallet).await;
            return vec![report.map(|report| AuditOutput { report, bundle: None }).map_err(to_audit_error)];
        }
        let describe_bundle = match is_full_audit {
            true => match load_lazy_exports().await {
                Ok(exports) => Some(exports.describe_bundle),
                Err(error) => return vec![Err(error)],
            },
            false => None,
        };
        let to_output = |AuditedMarket { bundle, report }| match describe_bundle {
            Some(describe_bundle) => AuditOutput { report, bundle: Some(describe_bundle(&bundle)) },
            None => AuditOutput { report: strip_passed_comparisons(report), bundle: None },
        };
        match auditor.audit_markets(&markets, wallet).await {
            Ok(audited) => audited.into_iter().map(|audited| audited.map(to_output).map_err(to_audit_error)).collect(),
            Err(error) => vec![Err(to_audit_error(error))],
        }
    }
}

/// Removes the comparisons of passed checks. Only the verify page displays them, and they are most of the payload.
fn strip_passed_comparisons(mut report: AuditReport) -> AuditReport {
    for check in report.checks.iter_mut().filter(|check| check.status == CheckStatus::Passed) {
        check.comparisons.clear();
    }
    report
}
