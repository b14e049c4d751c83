//! The block production loop, and the chain's clock.

use std::sync::Arc;
use std::time::Duration;

use alloy_primitives::{B256, U256};
use construe_client::rpc::{BlockSummary, Call, Rpc, RpcError};
use serde_json::json;
use tokio::sync::{Mutex, MutexGuard};
use tokio::time::sleep;

use super::builder::{BLOCK_TIME, Builder, build_system_transaction};
use super::config::ChainConfig;
use super::error::EmulatorError;
use super::job::{Job, Origin};
use super::services::EXECUTORS;
use super::simulation::simulate_transaction;
use super::system::{SCHEDULER, SERVICES, Scheduler, get_genesis_code};
use crate::executor::Executor;

const IDLE_BLOCK_TIME: Duration = Duration::from_secs(1);
/// A scheduled run counts as pending work if it starts within this many blocks.
const LOOKAHEAD_BLOCKS: u64 = 64;
/// Bounds [`Emulator::run_until_idle`], which would not return during a recurring schedule.
const MAX_STEPS_UNTIL_IDLE: usize = 1_000;

/// A shared handle to the chain's [`Builder`].
#[derive(Clone)]
pub struct Emulator(Arc<Mutex<Builder>>);

impl Emulator {
    /// Sets the system contracts' code on a fresh anvil, registers the executors and applies the default config.
    ///
    /// The code is the only state that no transaction writes, so later proofs always match their header.
    pub async fn install(anvil: Rpc, executor: Arc<dyn Executor>) -> Result<Self, RpcError> {
        let mut calls = vec![Call::new("anvil_setLoggingEnabled", json!([false]))];
        calls.extend(get_genesis_code().map(|(address, code)| Call::new("anvil_setCode", json!([address, code]))));
        anvil.send_batch(&calls).await?.into_iter().try_for_each(|reply| reply.map(drop))?;

        let head = anvil.get_latest_header().await?;
        let mut builder = Builder::new(anvil, executor, head);
        for service in EXECUTORS.iter() {
            builder.send_system_call(SERVICES, &service.to_register_call()).await?;
        }
        builder.configure(ChainConfig::default()).await?;
        Ok(Self(Arc::new(Mutex::new(builder))))
    }

    /// While the guard is held, blocks are mined only through it.
    pub async fn lock_builder(&self) -> MutexGuard<'_, Builder> {
        self.0.lock().await
    }

    /// Mines blocks until a request to anvil fails, and returns that error.
    pub async fn run(self) -> RpcError {
        loop {
            let step_result = self.lock_builder().await.run_step().await;
            match step_result {
                Ok(has_pending_work) => sleep(if has_pending_work { BLOCK_TIME } else { IDLE_BLOCK_TIME }).await,
                Err(error) => return error,
            }
        }
    }

    /// Mines blocks until no work is pending, and sleeps only while an executor is running.
    pub async fn run_until_idle(&self) -> Result<(), RpcError> {
        for _ in 0..MAX_STEPS_UNTIL_IDLE {
            let mut builder = self.lock_builder().await;
            if !builder.run_step().await? {
                break;
            }
            let now = builder.head.timestamp;
            let is_executing = builder.jobs.iter().any(|job| job.is_due(now) && !job.is_ready(now));
            drop(builder);
            if is_executing {
                sleep(BLOCK_TIME).await;
            }
        }
        Ok(())
    }

    /// Advances the chain's timestamp to `time`, after processing everything that is due before it.
    pub async fn skip_to(&self, time: u64) -> Result<(), RpcError> {
        loop {
            self.run_until_idle().await?;
            let mut builder = self.lock_builder().await;
            let now = builder.head.timestamp;
            if now >= time {
                return Ok(());
            }
            let due_times = builder.jobs.iter().filter_map(Job::get_due_time);
            let next_time = due_times.filter(|due_time| *due_time > now).fold(time, u64::min);
            builder.mine_block_at(next_time).await?;
        }
    }
}

impl Builder {
    /// Processes everything that is due, and mines at least one block. Returns whether more work is pending.
    async fn run_step(&mut self) -> Result<bool, RpcError> {
        let BlockSummary { number, timestamp, base_fee_per_gas, .. } = self.head;
        for job in self.jobs.extract_if(.., |job| job.last_block <= number).collect::<Vec<_>>() {
            self.expire_job(job).await?;
        }
        let can_complete = |job: &mut Job| job.is_ready(timestamp) && job.accepts_base_fee(base_fee_per_gas);
        for job in self.jobs.extract_if(.., can_complete).collect::<Vec<_>>() {
            self.complete_job(job).await?;
        }
        self.drain_queue().await?;

        let mut has_scheduled_run = false;
        for run in self.anvil.call(SCHEDULER, &Scheduler::upcomingCall {}).await? {
            if self.jobs.iter().all(|job| job.id != run.jobId) {
                has_scheduled_run |= u64::from(run.firstBlock) <= self.head.number + LOOKAHEAD_BLOCKS;
                if u64::from(run.firstBlock) <= self.head.number + 1 {
                    self.start_scheduled_run(&run).await?;
                }
            }
        }
        if self.head.number == number {
            self.mine_block().await?;
        }
        Ok(has_scheduled_run || self.jobs.iter().any(|job| job.is_due(self.head.timestamp)))
    }

    /// Defers the run, until its TTL ends, while the base fee exceeds its maximum fee.
    async fn start_scheduled_run(&mut self, run: &Scheduler::Run) -> Result<(), RpcError> {
        let max_fee = self.anvil.call(SCHEDULER, &Scheduler::getMaxFeeCall { callId: run.callId }).await?;
        if self.head.base_fee_per_gas > max_fee && self.head.number <= u64::from(run.lastBlock) {
            return Ok(());
        }
        match self.commit_or_execute_run(run, max_fee).await {
            Ok(()) => {}
            Err(EmulatorError::Anvil(error)) => return Err(error),
            Err(EmulatorError::Rejected(error)) => {
                self.record_dropped(run.jobId, error);
                self.send_system_call(SCHEDULER, &Scheduler::skipCall { callId: run.callId }).await?;
            }
        }
        self.mine_block().await
    }

    async fn commit_or_execute_run(&mut self, run: &Scheduler::Run, max_fee: U256) -> Result<(), EmulatorError> {
        let call = Scheduler::runCall { callId: run.callId };
        // The Scheduler sets the transaction hash itself.
        let transaction = build_system_transaction(SCHEDULER, &call);
        match simulate_transaction(&self.anvil, &transaction, B256::ZERO).await?.async_call {
            Some(async_call) => {
                self.commit_job(run.jobId, Origin::Scheduled { call_id: run.callId, max_fee }, async_call).await
            }
            None => Ok(self.send_system_call(SCHEDULER, &call).await?),
        }
    }
}
