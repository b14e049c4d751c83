//! Runs one job and submits its result.

use std::time::Duration;

use alloy_primitives::{B256, U64, keccak256};
use alloy_sol_types::SolValue;
use construe_client::contracts::executors::ExecutorState;
use construe_client::gas::get_gas_limit_with_callback;
use construe_client::rpc::{Block, Transaction};
use construe_client::transport::now;
use construe_protocol::abi::OperatorOracle::{self, OpenJob};
use construe_protocol::abi::Resolver;
use construe_protocol::ipfs::sha256;
use construe_protocol::judging::json::MAX_BYTES;
use construe_protocol::report::{JobReport, MAX_REASONING_BYTES};
use serde_json::json;

use super::models::check_served;
use super::store::JobResult;
use super::{Daemon, DaemonError};
use crate::text::truncate;
use crate::{JobLog, Prompt, Task, TaskOutput};

/// `JobKind.Inference` in the contracts.
pub(super) const INFERENCE: u8 = 1;
/// `JobKind.Snapshot` in the contracts.
const SNAPSHOT: u8 = 2;
/// `JobState.Running` in the contracts.
const RUNNING: u8 = 2;

/// The time before the deadline that is reserved for mining the transaction.
const MINING_MARGIN: Duration = Duration::from_secs(120);
/// With less time than this before the deadline, an outage fails the job instead of causing a retry.
const MIN_RETRY_WINDOW: Duration = Duration::from_secs(600);

/// The longest that an answer waits for its report to be pinned.
const PIN_TIMEOUT: Duration = Duration::from_secs(5);

/// Gas for the client's `onJobEnded`. An estimate excludes it, because the oracle catches that call's failure.
const CLIENT_CALLBACK_GAS: u64 = 10_000_000;

impl Daemon {
    /// Runs `job`, unless its result is saved, and submits the result. `chain_time` is the latest block's timestamp.
    pub(super) async fn process_job(&self, job: &OpenJob, chain_time: u64) -> Result<(), DaemonError> {
        // If the key was replaced, the oracle would refuse a result that cost money.
        ExecutorState::find_by_hot_key(&self.client.list_executors().await?, self.signer.address())?;
        // The Court has the same `requestOf` and `onJobEnded` as the Resolver.
        let request = self.rpc().call(job.client, &Resolver::requestOfCall { jobId: job.id }).await?;
        // After a reorganisation, or on a restarted devnet, the same id may be another job.
        let fingerprint = keccak256((job.deadline, request.clone()).abi_encode());
        let job_key = format!("{}-{}", job.id, alloy_primitives::hex::encode(&fingerprint[..6]));
        let result = match self.store.load_result(&job_key).await {
            Some(result) => {
                self.wait_for_pending_transactions().await?;
                result
            }
            None => {
                let time_left = Duration::from_secs(u64::from(job.deadline).saturating_sub(chain_time));
                let result = self.run_task(job, &job_key, build_task(job, request), time_left).await?;
                self.store.save_result(&job_key, &result).await;
                result
            }
        };
        self.submit_result(job, result).await
    }

    async fn run_task(
        &self,
        job: &OpenJob,
        job_key: &str,
        task: Task,
        time_left: Duration,
    ) -> Result<JobResult, DaemonError> {
        let model = (job.kind != SNAPSHOT).then(|| self.agents.select_model(&task));
        if let Some(failure) = self.find_model_failure(model).await {
            return Ok(failure);
        }
        tracing::info!("job {}: started on {}", job.id, model.unwrap_or("no model"));
        let (log, start_time) = (JobLog::default(), now());
        let timeout = time_left.saturating_sub(MINING_MARGIN).max(time_left / 2);
        let run_result = match self.fetch_evidence(job).await? {
            Some(evidence) => {
                tokio::time::timeout(timeout, self.agents.run_with_evidence(&task, &evidence, &log)).await
            }
            None => tokio::time::timeout(timeout, self.agents.run(&task, &log)).await,
        };
        let log = log.into_text();
        self.store.save_file(job_key, &format!("log-{}.jsonl", start_time.as_millis()), log.as_bytes()).await;

        let reason = match run_result {
            Ok(Ok(output)) if output.answer.len() <= MAX_BYTES => {
                // The server's list may have been unreachable before the run.
                if let Some(failure) = self.find_model_failure(model).await {
                    return Ok(failure);
                }
                let (text, model) = (output.answer.clone(), model.unwrap_or_default().to_owned());
                let report = self.save_report(job, job_key, output, &log).await;
                return Ok(JobResult::Answer { text, report, model });
            }
            Ok(Ok(_)) => format!("the answer is longer than {MAX_BYTES} bytes"),
            Ok(Err(error)) if error.is_outage() && now() + MIN_RETRY_WINDOW < start_time + time_left => {
                return Err(DaemonError::Outage(error));
            }
            Ok(Err(error)) => {
                tracing::warn!("job {}: giving up: {}", job.id, error.to_detailed_string());
                error.to_string()
            }
            Err(_) => "the job did not finish before its deadline".to_owned(),
        };
        Ok(JobResult::Failure { reason })
    }

    async fn find_model_failure(&self, model: Option<&str>) -> Option<JobResult> {
        let error = check_served(&self.agents, &self.client, model?).await.err()?;
        Some(JobResult::Failure { reason: error.to_string() })
    }

    /// Returns the report's digest.
    async fn save_report(&self, job: &OpenJob, job_key: &str, output: TaskOutput, log: &str) -> B256 {
        let TaskOutput { answer, mut trace } = output;
        trace.reasoning = truncate(&trace.reasoning, MAX_REASONING_BYTES).to_owned();
        let report = JobReport::new(job.id, answer.as_bytes(), log.as_bytes(), trace);
        let bytes = json!(report).to_string().into_bytes();
        let digest = sha256(&bytes);
        self.store.save_file(job_key, "report.json", &bytes).await;
        let queued_path = self.store.queue_for_pinning(digest, &bytes).await;
        // Pinned before the answer names it, so that its link works at once. After a failure the queue retries it.
        let _ = tokio::time::timeout(PIN_TIMEOUT, self.pin_report(&queued_path)).await;
        digest
    }

    /// A saved result may already be in a pending transaction. A second one would revert and cost gas.
    async fn wait_for_pending_transactions(&self) -> Result<(), DaemonError> {
        self.signer.confirm_recorded_transactions().await?;
        // The node may also hold transactions that were sent without a record.
        let pending_nonce = self.rpc().get_nonce(self.signer.address(), Block::Pending).await?;
        while self.rpc().get_nonce(self.signer.address(), Block::Latest).await? < pending_nonce {
            tokio::time::sleep(super::POLL_INTERVAL).await;
            // The node has dropped a transaction, so it will never be mined.
            if self.rpc().get_nonce(self.signer.address(), Block::Pending).await? < pending_nonce {
                break;
            }
        }
        Ok(())
    }

    async fn submit_result(&self, job: &OpenJob, result: JobResult) -> Result<(), DaemonError> {
        let (oracle, job_id) = (self.oracle, job.id);
        if self.rpc().call(oracle, &OperatorOracle::jobCall { jobId: job_id }).await?.state != RUNNING {
            return Ok(());
        }
        let (mut transaction, failure) = match result {
            JobResult::Answer { text, report, model } => (self.client.build_answer(job_id, text, model, report), None),
            JobResult::Failure { reason } => {
                let call = OperatorOracle::failCall { jobId: job_id, reason: reason.clone().into_bytes().into() };
                (Transaction::call(oracle, &call), Some(reason))
            }
        };
        let estimate = self.rpc().estimate_gas(&transaction.clone().with_sender(self.signer.address())).await?;
        transaction.gas = Some(U64::from(get_gas_limit_with_callback(estimate, CLIENT_CALLBACK_GAS)));
        let receipt = self.signer.send(transaction).await?;
        let is_late = receipt.find_event::<OperatorOracle::JobEnded>(oracle).is_some_and(|ended| ended.failure != 0);
        let failure = failure.as_deref().or(is_late.then_some("the answer was mined after the deadline"));
        match failure {
            None => tracing::info!(event = "job_answered", "job {job_id}: answered"),
            Some(reason) => tracing::warn!(event = "job_failed", "job {job_id}: failed: {reason}"),
        }
        if receipt.find_event::<OperatorOracle::ResultUnread>(oracle).is_some() {
            let callback = self.signer.call(job.client, &Resolver::onJobEndedCall { jobId: job_id }).await;
            callback.map_err(DaemonError::Callback)?;
        }
        Ok(())
    }
}

fn build_task(job: &OpenJob, request: Resolver::Request) -> Task {
    let prompt = match job.kind {
        INFERENCE => Prompt::Chat(request.prompt),
        _ => Prompt::Agent { text: request.prompt, max_turns: request.maxTurns },
    };
    Task { prompt, model: request.model, max_tokens: request.maxTokens, seed: request.seed, seat: job.seat }
}
