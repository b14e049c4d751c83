//! The result of an audit: its report, and the parts of its bundle that the verify page displays.

use construe_protocol::audit::{AuditReport, Exchange, TrustAssessment, audit_bundle, build_transcript};
use construe_protocol::bundle::{Bundle, DeploymentIdentity};
use construe_protocol::ipfs::{sha256, to_raw_cid};
use serde::{Deserialize, Serialize};

use super::Tamper;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AuditOutput {
    pub report: AuditReport,
    pub bundle: Option<BundleSummary>,
}

/// An error that prevented a report. It is serialized to a string at the worker boundary.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub struct AuditError(pub(super) String);

pub type AuditResult = Result<AuditOutput, AuditError>;

pub(crate) fn to_audit_error(cause: impl std::error::Error) -> AuditError {
    AuditError(cause.to_string())
}

/// A bundle's JSON, and the fields that are displayed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BundleSummary {
    pub json: String,
    pub cid: String,
    pub market_id: Option<u64>,
    pub origin: Option<DeploymentIdentity>,
    pub question: Option<String>,
    pub outcome: Option<String>,
    pub transcript: Vec<Exchange>,
    pub applicable_tampers: Vec<Tamper>,
}

impl BundleSummary {
    /// Audits a bundle without any network.
    pub(crate) fn audit_json(json: &str, tamper: Option<Tamper>) -> AuditResult {
        let mut bundle = Bundle::parse(json.as_bytes()).map_err(to_audit_error)?;
        let file = match tamper {
            Some(tamper) => {
                tamper.apply(&mut bundle);
                Self::from_bundle(&bundle)
            }
            None => Self::with_json(&bundle, json.to_owned()),
        };
        Ok(AuditOutput { report: audit_bundle(&bundle, &TrustAssessment::for_file(), None), bundle: Some(file) })
    }

    pub(crate) fn from_bundle(bundle: &Bundle) -> Self {
        Self::with_json(bundle, bundle.to_json())
    }

    fn with_json(bundle: &Bundle, json: String) -> Self {
        Self {
            cid: to_raw_cid(sha256(json.as_bytes())).to_string(),
            json,
            market_id: bundle.market_id,
            origin: bundle.deployment,
            question: bundle.terms.as_ref().map(|terms| terms.question.clone()),
            outcome: bundle.resolution.as_ref().map(|document| document.outcome_name.clone()),
            transcript: build_transcript(bundle),
            applicable_tampers: Tamper::ALL
                .into_iter()
                .filter(|tamper| tamper.apply(&mut bundle.clone()).is_some())
                .collect(),
        }
    }
}
