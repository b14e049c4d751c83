//! The audit that precedes a trade or a claim. It applies the same rule as the app.

use construe_protocol::audit::{AuditReport, CheckKind, DisplayedState};
use construe_protocol::deployment::Deployment;
use construe_protocol::market::Market;

use super::{AuditFetchError, AuditRequest, Auditor, MARKETS_PER_BATCH};

/// Why nothing may be signed.
#[derive(Debug, thiserror::Error)]
pub enum AuditGuardError {
    /// A check found a mismatch.
    #[error(
        "the check \"{}\" failed for {subject}, so the RPC host's data is false or these are not Construe's \
         contracts; nothing was signed",
        .claim.title()
    )]
    Mismatch {
        /// The market or the deployment.
        subject: String,
        /// The check.
        claim: CheckKind,
    },
    /// A check that signing depends on could not run.
    #[error("the check \"{}\" lacked an input for {subject}; nothing was signed", .claim.title())]
    Incomplete {
        /// The market or the deployment.
        subject: String,
        /// The check.
        claim: CheckKind,
    },
    /// The audit's inputs could not be read.
    #[error("the audit could not run, so nothing was signed: {0}")]
    Unavailable(#[from] AuditFetchError),
}

/// Audits the contracts of `deployment`, and each of `markets` against the copy that the caller has read.
pub async fn require_audit(deployment: &Deployment, markets: &[&Market]) -> Result<(), AuditGuardError> {
    let auditor = Auditor::new(deployment);
    if markets.is_empty() {
        return check_report(&auditor.audit_deployment(None).await?, format!("deployment {:?}", deployment.id));
    }
    for batch in markets.chunks(MARKETS_PER_BATCH) {
        let requests: Vec<_> = batch
            .iter()
            .map(|market| AuditRequest { id: market.id, displayed: Some(DisplayedState::new(market, None)) })
            .collect();
        for (market, audited) in batch.iter().zip(auditor.audit_markets(&requests, None).await?) {
            check_report(&audited.map_err(AuditFetchError::from)?.report, format!("market {}", market.id))?;
        }
    }
    Ok(())
}

fn check_report(report: &AuditReport, subject: String) -> Result<(), AuditGuardError> {
    match report.find_signing_blocker() {
        None => Ok(()),
        Some(check) if check.is_mismatch() => Err(AuditGuardError::Mismatch { subject, claim: check.kind }),
        Some(check) => Err(AuditGuardError::Incomplete { subject, claim: check.kind }),
    }
}
