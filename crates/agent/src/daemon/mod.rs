//! Serves one executor's jobs on an `OperatorOracle`. It polls for open jobs, so it needs no event cursor.

mod evidence;
mod job;
mod models;
mod store;

use std::collections::HashMap;
use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use alloy_primitives::{Address, U256};
use construe_client::contracts::executors::{ExecutorClient, ExecutorKeyError, ExecutorState, NotOperatorError};
use construe_client::contracts::markets::MarketReadError;
use construe_client::contracts::page_size::PageSize;
use construe_client::ipfs::gateways::Gateways;
use construe_client::ipfs::pinning::{PinError, PinningService};
use construe_client::native::signer::{Signer, SignerError};
use construe_client::rpc::{Rpc, RpcError};
use construe_protocol::abi::OperatorOracle::{self, OpenJob};
use construe_protocol::abi::Resolver;
use construe_protocol::deployment::Deployment;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tracing::Instrument;

pub use self::models::ModelRecordError;
use self::store::Store;
pub use self::store::StoreError;
use crate::{AgentError, Agents, SetupError};

const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// How often finished jobs are collected. One that has finished triggers a poll, since it usually opens another.
const JOIN_INTERVAL: Duration = Duration::from_millis(100);
/// The delay before a job is run again. It doubles after each outage, since such an attempt can cost money.
const FIRST_RETRY_DELAY: Duration = Duration::from_secs(15);
const PAGE_SIZE: u64 = 500;

/// A failure to start the daemon or to process a job.
#[derive(Debug, thiserror::Error)]
pub enum DaemonError {
    /// The deployment uses the Ritual back end.
    #[error(transparent)]
    NotOperator(#[from] NotOperatorError),
    /// The signer is not the hot key of an active executor.
    #[error(transparent)]
    Key(#[from] ExecutorKeyError),
    /// An answer could not record its model.
    #[error(transparent)]
    ModelRecord(#[from] ModelRecordError),
    /// A job failed for a transient reason, and will run again.
    #[error("{}", .0.to_detailed_string())]
    Outage(AgentError),
    /// The result is on chain, but the call that passes it to the client contract failed.
    #[error("the result is stored, but the call of onJobEnded, which anyone can repeat, failed: {0}")]
    Callback(SignerError),
    /// A report could not be pinned.
    #[error("failed to pin a report: {0}")]
    Pin(#[from] PinError),
    /// The model server lacks a model.
    #[error(transparent)]
    Setup(#[from] SetupError),
    /// The state directory could not be accessed.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// A read from the chain failed.
    #[error(transparent)]
    Rpc(#[from] RpcError),
    /// The market of a job could not be read.
    #[error(transparent)]
    Market(#[from] MarketReadError),
    /// A transaction failed.
    #[error(transparent)]
    Signer(#[from] SignerError),
}

/// The configuration of a [`Daemon`].
pub struct Settings<'a> {
    /// The deployment to serve.
    pub deployment: &'a Deployment,
    /// Gets one subdirectory for each combination of chain, oracle and executor.
    pub state_directory: &'a Path,
    /// The limit on jobs in progress.
    pub max_concurrent_jobs: usize,
    /// Where reports are pinned. If `None`, they stay queued on disk.
    pub pinning: Option<(PinningService, Gateways)>,
}

/// Runs one executor's jobs and submits their results. It logs through `tracing`.
pub struct Daemon {
    agents: Agents,
    signer: Signer,
    oracle: Address,
    deployment: Deployment,
    client: ExecutorClient,
    /// The cold key of the executor whose hot key is `signer`.
    executor: Address,
    store: Store,
    page_size: PageSize,
    max_concurrent_jobs: usize,
    pinning: Option<(PinningService, Gateways)>,
}

#[derive(Default)]
struct RetryState {
    attempt_count: u32,
    /// `None` while the job is running.
    retry_at: Option<Instant>,
}

impl Daemon {
    /// Checks that `signer` is an executor's hot key and that the models exist, and locks the state directory.
    pub async fn new(agents: Agents, signer: Signer, settings: Settings<'_>) -> Result<Self, DaemonError> {
        let Settings { deployment, state_directory, max_concurrent_jobs, pinning } = settings;
        let (client, oracle) = (ExecutorClient::new(signer.rpc().clone(), deployment)?, deployment.contracts.oracle);
        let executor = ExecutorState::find_by_hot_key(&client.list_executors().await?, signer.address())?.cold_key;
        let store = Store::open(state_directory.join(format!("{}-{oracle:x}-{executor:x}", deployment.chain_id)))?;
        models::check_models(&agents, &client).await?;
        Ok(Self {
            agents,
            signer,
            oracle,
            deployment: deployment.clone(),
            client,
            executor,
            store,
            page_size: PageSize::default(),
            max_concurrent_jobs,
            pinning,
        })
    }

    /// The directory that holds the logs, reports and results.
    pub fn directory(&self) -> &Path {
        self.store.directory()
    }

    /// Runs until the future is dropped, which is safe at any point.
    pub async fn run(self) -> Infallible {
        let daemon = Arc::new(self);
        tokio::join!(daemon.serve_jobs(), daemon.pin_reports()).0
    }

    async fn serve_jobs(self: &Arc<Self>) -> Infallible {
        let (mut retries, mut running) = (HashMap::<u64, RetryState>::new(), JoinSet::new());
        loop {
            match self.fetch_open_jobs().await {
                Ok((open, chain_time)) => {
                    tracing::debug!(event = "poll", open_jobs = open.len(), "fetched the open jobs");
                    retries
                        .retain(|_, retry| retry.retry_at.is_none_or(|time| time.elapsed() < FIRST_RETRY_DELAY * 256));
                    let is_due = |retry: &RetryState| retry.retry_at.is_some_and(|time| time <= Instant::now());
                    let due: Vec<_> = open.into_iter().filter(|job| retries.get(&job.id).is_none_or(is_due)).collect();
                    for job in due.into_iter().rev().take(self.max_concurrent_jobs - running.len()) {
                        retries.entry(job.id).or_default().retry_at = None;
                        let span = tracing::info_span!("job", job = job.id, market = tracing::field::Empty);
                        running.spawn(self.clone().process_and_log(job, chain_time).instrument(span));
                    }
                }
                Err(error) => {
                    tracing::warn!("held up: {error}");
                    sleep(POLL_INTERVAL * 4).await;
                }
            }
            for _ in 0..POLL_INTERVAL.as_millis() / JOIN_INTERVAL.as_millis() {
                sleep(JOIN_INTERVAL).await;
                let finished: Vec<_> = std::iter::from_fn(|| running.try_join_next()).flatten().collect();
                for &(job_id, is_outage) in &finished {
                    let retry = retries.entry(job_id).or_default();
                    let exponent = if is_outage { retry.attempt_count.min(5) } else { 0 };
                    retry.retry_at = Some(Instant::now() + FIRST_RETRY_DELAY * 2_u32.pow(exponent));
                    retry.attempt_count += u32::from(is_outage);
                }
                if !finished.is_empty() {
                    break;
                }
            }
        }
    }

    /// Returns the job's id, and whether an outage ended its run.
    async fn process_and_log(self: Arc<Self>, job: OpenJob, chain_time: u64) -> (u64, bool) {
        // Only the current Resolver has this function, and the market only labels the log and the metrics.
        if let Ok(market_id) = self.rpc().call(job.client, &Resolver::getJobMarketCall { jobId: job.id }).await {
            tracing::Span::current().record("market", market_id.saturating_to::<u64>());
        }
        let result = self.process_job(&job, chain_time).await;
        if let Err(error) = &result {
            tracing::warn!(event = "job_delayed", "job {}: held up: {error}", job.id);
        }
        (job.id, matches!(result, Err(DaemonError::Outage(_))))
    }

    /// Returns the open jobs, newest first, and the latest block's timestamp.
    async fn fetch_open_jobs(&self) -> Result<(Vec<OpenJob>, u64), RpcError> {
        let (mut open, mut newest) = (Vec::new(), 0);
        loop {
            let count = self.page_size.get_count(PAGE_SIZE);
            let call = OperatorOracle::openJobsCall { executor: self.executor, newest, max: U256::from(count) };
            let page = self.rpc().call(self.oracle, &call).await;
            if self.page_size.should_retry(count, page.as_ref().err()) {
                continue;
            }
            let page = page?;
            open.extend(page.jobs);
            if page.nextJobId == 0 || (newest != 0 && page.nextJobId >= newest) {
                let chain_time = if open.is_empty() { 0 } else { self.rpc().get_latest_header().await?.timestamp };
                return Ok((open, chain_time));
            }
            newest = page.nextJobId;
        }
    }

    /// Retries the reports that their jobs could not pin. A report that fails does not block the others.
    async fn pin_reports(&self) {
        while self.pinning.is_some() {
            let mut last_error = None;
            for path in self.store.list_unpinned_reports().await {
                last_error = self.pin_report(&path).await.err().or(last_error);
            }
            if let Some(error) = last_error {
                tracing::warn!("held up: {error}");
                sleep(FIRST_RETRY_DELAY * 2).await;
            }
            sleep(POLL_INTERVAL).await;
        }
    }

    async fn pin_report(&self, queued_path: &Path) -> Result<(), DaemonError> {
        if let Some((service, gateways)) = &self.pinning
            && let Some(bytes) = self.store.load_unpinned_report(queued_path).await?
        {
            service.pin_file(&bytes, gateways).await?;
            self.store.dequeue_report(queued_path).await?;
        }
        Ok(())
    }

    fn rpc(&self) -> &Rpc {
        self.signer.rpc()
    }
}
