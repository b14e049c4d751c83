//! `construe verify`: the audit that the browser runs, on a market or on a bundle.

use std::fmt::Write;
use std::io;
use std::path::PathBuf;

use construe_client::audit::{AuditFetchError, AuditedMarket, Auditor};
use construe_protocol::audit::{AuditReport, CAVEAT, Check, Grade, TrustAssessment, audit_bundle};
use construe_protocol::bundle::{self, Bundle, BundleError};
use construe_protocol::deployment::Deployment;
use construe_protocol::ipfs::{Cid, sha256, to_raw_cid};
use serde::Serialize;

use crate::input::{self, InputError};
use crate::output::{self, FormatArgs, OutputError};
use crate::target::{TargetArgs, TargetError};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("subject").required(true).args(["market_id", "bundle"]))]
pub struct Args {
    market_id: Option<u64>,
    /// Check a saved bundle instead, without any network
    #[arg(long, value_name = "FILE", conflicts_with_all = ["rpc", "gateway"])]
    bundle: Option<PathBuf>,
    /// Save the market's bundle
    #[arg(long, value_name = "FILE", conflicts_with = "bundle")]
    out: Option<PathBuf>,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    sources: HostArgs,
}

/// The deployment, and additional hosts that the user supplies.
#[derive(clap::Args)]
pub struct HostArgs {
    /// An additional RPC host to query; repeat the flag for several
    #[arg(long, value_name = "URL")]
    rpc: Vec<String>,
    /// An additional IPFS gateway to query; repeat the flag for several
    #[arg(long, value_name = "URL")]
    gateway: Vec<String>,
    #[command(flatten)]
    target: TargetArgs,
}

#[derive(Debug, thiserror::Error)]
pub enum VerifyCommandError {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Output(#[from] OutputError),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Fetch(#[from] AuditFetchError),
    #[error(transparent)]
    Bundle(#[from] BundleError),
    #[error("cannot write {path}: {cause}")]
    Write { path: PathBuf, cause: io::Error },
    #[error("an audit check failed")]
    CheckFailed,
    #[error("the audit is incomplete: no check failed, but some lacked their inputs")]
    Incomplete,
}

/// The output of `--json`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AuditOutput<'a> {
    market_id: Option<u64>,
    bundle_cid: String,
    #[serde(flatten)]
    report: &'a AuditReport,
}

impl<'a> From<&'a AuditedMarket> for AuditOutput<'a> {
    fn from(AuditedMarket { bundle, report }: &'a AuditedMarket) -> Self {
        Self { market_id: bundle.market_id, bundle_cid: bundle.compute_cid().to_string(), report }
    }
}

impl HostArgs {
    pub async fn load_deployment(self) -> Result<Deployment, TargetError> {
        let mut deployment = self.target.load_deployment().await?;
        deployment.rpcs.extend(self.rpc);
        deployment.gateways.extend(self.gateway);
        Ok(deployment)
    }
}

impl Args {
    pub async fn run(self) -> Result<(), VerifyCommandError> {
        let (audited, cid) = match self.bundle {
            Some(path) => {
                let file = input::read_bytes(&path, bundle::MAX_BYTES)?;
                let bundle = Bundle::parse(&file)?;
                (
                    AuditedMarket { report: audit_bundle(&bundle, &TrustAssessment::for_file(), None), bundle },
                    to_raw_cid(sha256(&file)),
                )
            }
            None => {
                let auditor = Auditor::new(&self.sources.load_deployment().await?);
                let audited = auditor.audit_market(self.market_id.unwrap_or_default()).await?;
                let cid = audited.bundle.compute_cid();
                (audited, cid)
            }
        };
        if self.format.json {
            output::print_json(&AuditOutput { bundle_cid: cid.to_string(), ..AuditOutput::from(&audited) })?
        } else {
            output::print_text(format_report(&audited, cid))?
        }
        if let Some(path) = self.out {
            std::fs::write(&path, audited.bundle.to_json())
                .map_err(|cause| VerifyCommandError::Write { path, cause })?;
        }
        match audited.report.grade {
            Grade::Mismatch | Grade::Failed => Err(VerifyCommandError::CheckFailed),
            Grade::Incomplete => Err(VerifyCommandError::Incomplete),
            Grade::Warned | Grade::Consistent | Grade::Verified => Ok(()),
        }
    }
}

fn format_report(AuditedMarket { bundle, report }: &AuditedMarket, cid: Cid) -> String {
    let mut text = String::new();
    if let (Some(id), Some(terms)) = (bundle.market_id, &bundle.terms) {
        let _ = writeln!(text, "Market {id}: {}\n", escape_newlines(&terms.question));
    }
    for check in &report.checks {
        let _ = writeln!(text, "{:<8} {}", check.status.label(), check.kind.title());
        text += &format_check_details(check);
    }
    for warning in &report.warnings {
        let _ = writeln!(text, "Warning  {warning}");
    }
    let _ = writeln!(text, "\n{}: {}\n{}", report.grade.label(), report.format_summary(), report.trust.description());
    if let Some(anchor) = &report.source {
        let _ = writeln!(text, "Read from {} at block {} ({}).", anchor.host, anchor.block, anchor.block_hash);
    }
    format!("{text}Bundle {cid}\n{CAVEAT}")
}

/// Formats the failed comparisons and missing inputs of `check`, indented under its title.
pub fn format_check_details(check: &Check) -> String {
    let mut text = String::new();
    for difference in check.comparisons.iter().filter(|comparison| !comparison.is_match()) {
        let [subject, expected, found] =
            [&difference.subject, &difference.expected, &difference.found].map(|t| escape_newlines(t));
        let _ = writeln!(text, "         {subject}\n           expected {expected}\n           found    {found}");
    }
    for missing in &check.missing {
        let _ = writeln!(text, "         needs {missing}");
    }
    text
}

/// Escapes line breaks, so that a bundle's text cannot imitate a line of the report.
pub fn escape_newlines(text: &str) -> String {
    text.replace('\n', "\\n")
}
