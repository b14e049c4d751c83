//! `construe watch`: audits every market as it resolves, and checks its evidence against the source pages.

mod case;
mod evidence;
mod progress;
mod webhook;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use construe_agent::web::PageReader;
use construe_client::audit::{AuditFetchError, AuditRequest, AuditedMarket, Auditor, MARKETS_PER_BATCH};
use construe_client::contracts::markets::{MarketClient, MarketReadError};
use construe_client::native::signer::SignerError;
use construe_client::rpc::Rpc;
use construe_protocol::amount::{self, AmountError};
use construe_protocol::audit::{AuditReport, CheckStatus, Grade};
use serde::Serialize;
use tracing::Instrument;

use self::case::{CaseFiler, PreparedCase};
use self::evidence::{EvidenceCheck, EvidenceStatus};
use self::progress::{ProgressError, ResolutionState, WatchProgress};
use self::webhook::{Webhook, WebhookError};
use super::verify::{AuditOutput, HostArgs, escape_newlines, format_check_details};
use crate::agents::{AgentConfigError, create_page_reader};
use crate::output::{self, FormatArgs, OutputError};
use crate::shutdown::{self, SignalError};
use crate::target::{SignerArgs, TargetError};
use crate::telemetry::{MetricsPortError, TelemetryArgs};

/// Keeps the progress file within its size limit while a webhook is down. The oldest alert is dropped first.
const MAX_QUEUED_ALERTS: usize = 1_000;

#[derive(clap::Args)]
pub struct Args {
    /// The file that records what has been reported
    #[arg(long, value_name = "FILE", default_value = "construe-watch.json")]
    progress: PathBuf,
    /// Seconds between polls of the chain
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    interval: u64,
    /// Poll once, then exit: 1 if a new result fails its audit or could not be audited
    #[arg(long)]
    once: bool,
    /// File the cases that are prepared, spending at most this much of the collateral in all
    #[arg(long, value_name = "AMOUNT")]
    spend_limit: Option<String>,
    /// Post an alert to this URL for each market that needs attention
    #[arg(long, value_name = "URL", env = "CONSTRUE_WEBHOOK_URL", hide_env_values = true)]
    webhook: Option<String>,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    sources: HostArgs,
    #[command(flatten)]
    sender: SignerArgs,
    #[command(flatten)]
    telemetry: TelemetryArgs,
}

#[derive(Debug, thiserror::Error)]
pub enum WatchCommandError {
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Output(#[from] OutputError),
    #[error(transparent)]
    Metrics(#[from] MetricsPortError),
    #[error(transparent)]
    Signal(#[from] SignalError),
    #[error(transparent)]
    Progress(#[from] ProgressError),
    #[error(transparent)]
    Chain(#[from] AuditFetchError),
    #[error(transparent)]
    Reader(#[from] AgentConfigError),
    #[error("--spend-limit: {0}")]
    Limit(#[from] AmountError),
    #[error(transparent)]
    Signer(#[from] SignerError),
    #[error(transparent)]
    Webhook(#[from] WebhookError),
    #[error("markets that need attention: {}", .0.iter().map(u64::to_string).collect::<Vec<_>>().join(", "))]
    NeedsAttention(Vec<u64>),
}

/// One line of `--json`.
#[derive(Serialize)]
struct JsonLine<'a> {
    #[serde(flatten)]
    audit: AuditOutput<'a>,
    evidence: &'a [EvidenceCheck],
    case: Option<&'a PreparedCase>,
}

struct Watcher {
    markets: MarketClient,
    auditor: Auditor,
    reader: PageReader,
    filer: Option<CaseFiler>,
    webhook: Option<Webhook>,
    /// The summary of each market's last alert. A market is audited again while one of its pages is unreadable.
    last_alerts: BTreeMap<u64, String>,
    progress: WatchProgress,
    format: FormatArgs,
    is_single_round: bool,
    /// Audits that are retried until they pass. Each is printed only when its state or grade changes.
    pending_audits: BTreeMap<u64, (ResolutionState, Grade)>,
}

impl Args {
    pub async fn run(self) -> Result<(), WatchCommandError> {
        self.telemetry.start_telemetry(Duration::from_secs(self.interval)).await?;
        let shutdown_signal = shutdown::listen_for_signals()?;
        let webhook = Webhook::parse(self.webhook.as_deref().unwrap_or_default())?;
        let deployment = self.sources.load_deployment().await?;
        let mut filer = None;
        if let Some(limit) = &self.spend_limit {
            let limit = amount::parse(limit, deployment.collateral.decimals)?;
            filer = Some(CaseFiler {
                signer: self.sender.connect_signer(&deployment).await?,
                deployment: deployment.clone(),
                spend_limit: limit,
            });
        }
        let mut watcher = Watcher {
            filer,
            webhook,
            last_alerts: BTreeMap::new(),
            markets: MarketClient::new(Rpc::new(&deployment.rpcs), deployment.contracts.lens, deployment.protocol),
            auditor: Auditor::new(&deployment),
            reader: create_page_reader(deployment.devnet.as_ref().map(|devnet| devnet.source_mirror.as_str()))?,
            progress: WatchProgress::open(&self.progress, &deployment)?,
            format: self.format,
            is_single_round: self.once,
            pending_audits: BTreeMap::new(),
        };
        let rounds = async {
            loop {
                let round_result = watcher.run_round().await;
                match watcher.post_alerts().await.and(round_result) {
                    result if self.once => return result,
                    Err(WatchCommandError::Chain(cause)) => tracing::warn!("cannot read the chain just now: {cause}"),
                    Err(WatchCommandError::Progress(cause)) => tracing::warn!(event = "disk_error", "{cause}"),
                    Err(WatchCommandError::Webhook(cause)) => tracing::warn!("{cause}; the alert will be posted again"),
                    Err(WatchCommandError::NeedsAttention(_)) => {}
                    result => result?,
                }
                tokio::time::sleep(Duration::from_secs(self.interval)).await;
            }
        };
        tokio::select! {
            result = rounds => result,
            () = shutdown_signal => Ok(()),
        }
    }
}

impl Watcher {
    async fn run_round(&mut self) -> Result<(), WatchCommandError> {
        if let Some(filer) = &self.filer
            && let Err(cause) = filer.signer.confirm_recorded_transactions().await
        {
            tracing::warn!("{cause}");
        }
        let (list, read_error) = self.markets.list_readable_markets().await.map_err(AuditFetchError::from)?;
        let markets = list.markets;
        let resolved =
            markets.iter().rev().filter_map(|market| Some((market.id, ResolutionState::from_market(market)?)));
        let due: Vec<_> = resolved.filter(|(id, state)| self.progress.is_due(*id, *state)).collect();
        let mut flagged_ids = Vec::new();
        for batch in due.chunks(MARKETS_PER_BATCH) {
            let requests: Vec<_> = batch.iter().map(|(id, _)| AuditRequest { id: *id, displayed: None }).collect();
            for (&(id, state), audited) in batch.iter().zip(self.auditor.audit_markets(&requests, None).await?) {
                if !self
                    .process_audit(id, state, audited)
                    .instrument(tracing::info_span!("market", market = id))
                    .await?
                {
                    flagged_ids.push(id);
                }
            }
            // Saved after printing, so that a crash can duplicate a report but never lose one.
            self.progress.save()?;
        }
        read_error.map_or(Ok(()), |error| Err(AuditFetchError::from(error)))?;
        tracing::debug!(event = "poll", "finished a round");
        if flagged_ids.is_empty() { Ok(()) } else { Err(WatchCommandError::NeedsAttention(flagged_ids)) }
    }

    /// Returns `false` if the market needs attention.
    async fn process_audit(
        &mut self,
        id: u64,
        state: ResolutionState,
        audited: Result<AuditedMarket, MarketReadError>,
    ) -> Result<bool, WatchCommandError> {
        let audited = match audited {
            // The audited host lags behind the host that listed the markets.
            Ok(audited) if audited.bundle.resolution.is_none() && audited.report.grade > Grade::Incomplete => {
                return Ok(false);
            }
            Ok(audited) => audited,
            Err(cause) => {
                tracing::warn!("cannot read market {id}: {cause}");
                return Ok(false);
            }
        };
        let grade = audited.report.grade;
        // A malicious node controls the URLs in a forged dossier, so none of them is fetched.
        if matches!(grade, Grade::Mismatch | Grade::Incomplete) {
            if self.pending_audits.insert(id, (state, grade)) != Some((state, grade)) {
                self.print_result(id, &audited, &[], None)?;
                self.queue_alert(id, &audited, &[], None)?;
            }
            return Ok(false);
        }
        let evidence = match self.progress.needs_evidence(id, state) {
            true => evidence::check_evidence(&self.reader, &audited.bundle).await,
            false => Vec::new(),
        };
        let mut case = case::prepare_case(&audited.bundle, &evidence);
        let mut is_filing_deferred = false;
        if let Some((case, filer)) = case.as_mut().zip(self.filer.as_ref()) {
            match filer.file_case(&audited, case, &mut self.progress).await {
                Ok(transaction) => case.transaction = Some(transaction),
                Err(cause) => (case.not_filed, is_filing_deferred) = (Some(cause.to_string()), cause.is_transient()),
            }
        }
        // The audit is not recorded, so the next round or run files again.
        if is_filing_deferred {
            self.queue_alert(id, &audited, &evidence, case.as_ref())?;
            match case.as_ref().and_then(|case| case.not_filed.as_ref()) {
                Some(cause) if !self.is_single_round => {
                    tracing::warn!("market {id}: the case will be filed in a later round: {cause}");
                }
                _ => self.print_result(id, &audited, &evidence, case.as_ref())?,
            }
            return Ok(false);
        }
        self.print_result(id, &audited, &evidence, case.as_ref())?;
        self.pending_audits.remove(&id);
        self.progress.record_audit(
            id,
            state,
            !evidence.iter().any(|check| matches!(check.result, EvidenceStatus::FetchFailed(_))),
        );
        let is_sound = grade != Grade::Failed && evidence.iter().all(|check| check.result == EvidenceStatus::OnPage);
        if !is_sound {
            self.queue_alert(id, &audited, &evidence, case.as_ref())?;
        }
        Ok(is_sound)
    }

    /// The queue is saved with the progress, so that an alert outlasts a restart and an outage of the webhook.
    fn queue_alert(
        &mut self,
        id: u64,
        audited: &AuditedMarket,
        evidence: &[EvidenceCheck],
        case: Option<&PreparedCase>,
    ) -> Result<(), OutputError> {
        let summary = webhook::format_summary(id, audited.report.grade, evidence, case);
        if self.webhook.is_some() && self.last_alerts.insert(id, summary.clone()).as_ref() != Some(&summary) {
            let report =
                serde_json::to_value(JsonLine { audit: audited.into(), evidence, case }).map_err(io::Error::from)?;
            if self.progress.alerts.len() >= MAX_QUEUED_ALERTS {
                self.progress.alerts.pop_front();
            }
            self.progress.alerts.push_back(webhook::build_alert(&summary, report));
        }
        Ok(())
    }

    async fn post_alerts(&mut self) -> Result<(), WatchCommandError> {
        while let Some((webhook, alert)) = self.webhook.as_ref().zip(self.progress.alerts.front()) {
            webhook.post_alert(alert).await?;
            self.progress.alerts.pop_front();
            self.progress.save()?;
        }
        Ok(())
    }

    fn print_result(
        &self,
        id: u64,
        audited: &AuditedMarket,
        evidence: &[EvidenceCheck],
        case: Option<&PreparedCase>,
    ) -> Result<(), OutputError> {
        if self.format.json {
            return output::print_json_line(&JsonLine { audit: audited.into(), evidence, case });
        }
        let result = audited.bundle.resolution.as_ref().map_or(String::new(), |document| {
            format!(
                " ({}, {})",
                escape_newlines(&document.outcome_name),
                if document.is_final { "final" } else { "proposed" }
            )
        });
        let lines = format_report(&audited.report, evidence) + &case.map(PreparedCase::to_string).unwrap_or_default();
        output::print_text(format!("Market {id}{result}: {}", lines.trim_end()))
    }
}

fn format_report(report: &AuditReport, evidence: &[EvidenceCheck]) -> String {
    let mut text = format!("{}. {}", report.grade.label(), report.format_summary());
    if !evidence.is_empty() {
        let found_count = evidence.iter().filter(|check| check.result == EvidenceStatus::OnPage).count();
        let _ = write!(text, " {found_count} of {} entries are on their pages.", evidence.len());
    }
    text.push('\n');
    let should_print =
        |status| status == CheckStatus::Failed || (status == CheckStatus::Unknown && report.grade == Grade::Incomplete);
    for check in report.checks.iter().filter(|check| should_print(check.status)) {
        let _ = write!(text, "  {}: {}\n{}", check.status.label(), check.kind.title(), format_check_details(check));
    }
    for warning in &report.warnings {
        let _ = writeln!(text, "  Warning: {warning}");
    }
    for EvidenceCheck { entry, source, result } in evidence {
        let _ = match result {
            EvidenceStatus::OnPage => continue,
            EvidenceStatus::NotOnPage => writeln!(text, "  {entry} is not on {source}, which may have changed since"),
            EvidenceStatus::FetchFailed(cause) => {
                writeln!(text, "  {entry} could not be looked for on {source}: {cause}")
            }
        };
    }
    text
}
