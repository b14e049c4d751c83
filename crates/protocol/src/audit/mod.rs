//! Audits a bundle and produces a list of checks. A missing input makes a check unknown, never passed or failed.

mod check;
mod code;
mod court;
mod displayed_state;
mod executors;
mod framework_cache;
mod labels;
mod record;
mod replay;
mod rounds;
mod state_values;
mod transcript;
mod trust;

use serde::{Deserialize, Serialize};

pub use check::{Check, CheckKind, CheckStatus};
pub use court::{COURT_AUDIT, CourtAudit};
pub use displayed_state::DisplayedState;
pub use framework_cache::FrameworkCache;
pub use labels::CAVEAT;
pub use state_values::{StateLocation, StateValue, list_court_values, list_market_values, list_slots};
pub use transcript::{Exchange, build_transcript};
pub use trust::{BlockSource, CrossCheck, CrossCheckResult, HostSnapshot, StateProofs, TrustAssessment, TrustLevel};

use crate::bundle::Bundle;
pub use crate::comparison::Comparison;

/// The overall result of an audit, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Grade {
    /// A check contradicts the chain's record, which implies a dishonest node or a counterfeit deployment.
    Mismatch,
    /// The record is authentic but violates a rule that the contracts do not enforce.
    Failed,
    /// A check of the resolution lacked an input.
    Incomplete,
    /// Every check of the resolution passed, but a source returned an invalid response or a model was replaced.
    Warned,
    /// A file is internally consistent. No chain was queried.
    Consistent,
    /// Every check of the resolution passed, at the report's level of trust.
    Verified,
}

/// The result of an audit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AuditReport {
    /// The overall result.
    pub grade: Grade,
    /// How well the chain state is supported.
    pub trust: TrustLevel,
    /// The host and block that supplied the state. `None` for a file.
    #[serde(rename = "anchor")]
    pub source: Option<BlockSource>,
    /// Descriptions of invalid responses that did not change the result, and of a replaced model.
    pub warnings: Vec<String>,
    /// The applicable checks, ordered by [`CheckKind`].
    pub checks: Vec<Check>,
}

/// Audits `bundle`. `displayed` is what a page has rendered for the same market, if anything.
pub fn audit_bundle(bundle: &Bundle, assessment: &TrustAssessment, displayed: Option<&DisplayedState>) -> AuditReport {
    audit_with_cache(&mut FrameworkCache::default(), bundle, assessment, displayed, Some(&COURT_AUDIT))
}

/// Like [`audit_bundle`], but reuses parsed frameworks from `cache`. Without `court`, disputes are unknown.
pub fn audit_with_cache(
    cache: &mut FrameworkCache,
    bundle: &Bundle,
    assessment: &TrustAssessment,
    displayed: Option<&DisplayedState>,
    court: Option<&CourtAudit>,
) -> AuditReport {
    let mut builder = assessment.builder.clone();
    code::check_code(&mut builder, bundle);
    record::check_terms(&mut builder, bundle);
    let framework = record::check_framework(&mut builder, bundle, cache);
    let journal = record::check_journal(&mut builder, bundle);
    let rounds = replay::check_journal_steps(&mut builder, bundle, journal, framework);
    court::check_disputes(&mut builder, bundle, rounds.as_deref(), framework, court);
    record::check_payout(&mut builder, bundle);
    record::check_document(&mut builder, bundle, rounds.as_deref());
    if let Some(displayed) = displayed {
        displayed_state::check_displayed_state(&mut builder, bundle, journal, displayed);
    }
    let mut report = AuditReport::new(builder.0, assessment);
    if let Some(warning) = executors::describe_takeover(bundle) {
        report.grade = report.grade.min(Grade::Warned);
        report.warnings.push(warning);
    }
    report
}

/// Audits only the contracts' code, for a transaction that belongs to no market.
pub fn audit_contracts(bundle: &Bundle, assessment: &TrustAssessment) -> AuditReport {
    let mut builder = assessment.builder.clone();
    code::check_code(&mut builder, bundle);
    AuditReport::new(builder.0, assessment)
}

impl AuditReport {
    fn new(checks: Vec<Check>, assessment: &TrustAssessment) -> Self {
        let best = match assessment.trust {
            _ if !assessment.warnings.is_empty() => Grade::Warned,
            TrustLevel::File => Grade::Consistent,
            _ => Grade::Verified,
        };
        let grade = checks.iter().map(|check| match (check.status, check.kind) {
            _ if check.is_mismatch() => Grade::Mismatch,
            (CheckStatus::Failed, _) => Grade::Failed,
            // The trust level already reports missing proofs and cross-checks.
            (CheckStatus::Passed, _) | (CheckStatus::Unknown, CheckKind::Proofs | CheckKind::Hosts) => best,
            (CheckStatus::Unknown, _) => Grade::Incomplete,
        });
        let TrustAssessment { trust, source, warnings, .. } = assessment;
        let grade = grade.min().unwrap_or(Grade::Incomplete);
        Self { grade, trust: *trust, source: source.clone(), warnings: warnings.clone(), checks }
    }

    /// Whether the grade is [`Grade::Mismatch`].
    pub fn is_mismatch(&self) -> bool {
        self.grade == Grade::Mismatch
    }

    /// The check that forbids signing: any mismatch, or else an unknown check that a transaction depends on.
    pub fn find_signing_blocker(&self) -> Option<&Check> {
        let is_required = |check: &Check| matches!(check.kind, CheckKind::Code | CheckKind::Terms | CheckKind::Page);
        let find_unknown =
            || self.checks.iter().find(|check| check.status == CheckStatus::Unknown && is_required(check));
        self.checks.iter().find(|check| check.is_mismatch()).or_else(find_unknown)
    }

    /// Returns the status of check `kind`, or `None` if it does not apply.
    pub fn get_status(&self, kind: CheckKind) -> Option<CheckStatus> {
        self.checks.iter().find(|check| check.kind == kind).map(|check| check.status)
    }

    /// Formats a summary such as "11 passed, 0 failed, 1 unknown. Read from one node."
    pub fn format_summary(&self) -> String {
        let count = |status| self.checks.iter().filter(|check| check.status == status).count();
        let [passed, failed, unknown] = [CheckStatus::Passed, CheckStatus::Failed, CheckStatus::Unknown].map(count);
        format!("{passed} passed, {failed} failed, {unknown} unknown. {}.", self.trust.label())
    }
}
