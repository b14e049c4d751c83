//! The block builder's state, and its primitive operations on anvil.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use alloy_primitives::{Address, B256, U64, U256};
use alloy_sol_types::SolCall;
use construe_client::rpc::{BlockSummary, Rpc, RpcError, Transaction};
use serde::Serialize;
use serde_json::{Value, json};

use super::config::{ChainConfig, JobIdScheme};
use super::job::Job;
use super::output::InjectedFault;
use super::services::Capability;
use super::system::{MODELS, ModelPricingRegistry, SCHEDULER, SERVICES, Scheduler, TEEServiceRegistry};
use super::transaction::SignedTransaction;
use crate::accounts::VALIDATOR;
use crate::executor::Executor;

/// Ritual's block time, which the devnet uses while it has pending work.
pub(super) const BLOCK_TIME: Duration = Duration::from_millis(350);
const SYSTEM_GAS: u64 = 40_000_000;

/// A job or a queued transaction that was dropped when no request was open to receive the error.
#[derive(Clone, Serialize)]
pub struct DroppedItem {
    id: B256,
    reason: String,
}

/// Decides the contents of each block.
pub struct Builder {
    pub(super) anvil: Rpc,
    pub(super) executor: Arc<dyn Executor>,
    pub(super) head: BlockSummary,
    pub(super) jobs: Vec<Job>,
    /// Transactions that wait for an earlier nonce, by sender and nonce.
    pub(super) queue: BTreeMap<(Address, u64), SignedTransaction>,
    pub(super) injected_faults: Vec<(Capability, InjectedFault)>,
    dropped: Vec<DroppedItem>,
}

impl Builder {
    pub(super) fn new(anvil: Rpc, executor: Arc<dyn Executor>, head: BlockSummary) -> Self {
        let (jobs, queue, injected_faults, dropped) = Default::default();
        Self { anvil, executor, head, jobs, queue, injected_faults, dropped }
    }

    /// The header of the latest block.
    pub fn head(&self) -> &BlockSummary {
        &self.head
    }

    /// Everything that was dropped, oldest first.
    pub fn dropped(&self) -> &[DroppedItem] {
        &self.dropped
    }

    /// Applies `fault` to the next job of `capability`. Several faults apply to as many jobs, in order.
    pub fn inject_fault(&mut self, capability: Capability, fault: InjectedFault) {
        self.injected_faults.push((capability, fault));
    }

    /// Writes `config` to the system contracts, and mines a block.
    pub async fn configure(&mut self, config: ChainConfig) -> Result<(), RpcError> {
        let rent = Scheduler::setScheduledResidencyFeePerBlockCall { rentPerBlock: U256::from(config.rent_per_block) };
        let job_ids = Scheduler::setTxHashAsJobIdCall { enabled: config.job_id_scheme == JobIdScheme::TransactionHash };
        let models = ModelPricingRegistry::setModelsCall { listings: config.list_models() };
        let index = TEEServiceRegistry::setIndexFinalizedCall { finalized: config.index_finalized };
        self.send_system_call(SCHEDULER, &rent).await?;
        self.send_system_call(SCHEDULER, &job_ids).await?;
        self.send_system_call(MODELS, &models).await?;
        self.send_system_call(SERVICES, &index).await?;
        self.mine_block().await
    }

    pub(super) fn record_dropped(&mut self, id: B256, reason: impl Display) {
        self.dropped.push(DroppedItem { id, reason: reason.to_string() });
    }

    /// Adds a system transaction to the next block.
    pub(super) async fn send_system_call(&self, to: Address, call: &impl SolCall) -> Result<(), RpcError> {
        self.anvil
            .send_request::<B256>("eth_sendTransaction", json!([build_system_transaction(to, call)]))
            .await
            .map(drop)
    }

    /// Adds a user's transaction to the next block.
    pub(super) async fn send_signed(&self, signed: &SignedTransaction) -> Result<(), RpcError> {
        self.anvil.send_request::<B256>("eth_sendRawTransaction", json!([signed.raw])).await.map(drop)
    }

    pub(super) async fn mine_block(&mut self) -> Result<(), RpcError> {
        self.anvil.send_request::<Value>("evm_mine", json!([])).await?;
        self.head = self.anvil.get_latest_header().await?;
        Ok(())
    }

    /// Mines a block, with the timestamp `time` if that is in the future. Each job's remaining TTL falls by the number
    /// of blocks that Ritual would have mined in the interval.
    pub(crate) async fn mine_block_at(&mut self, time: u64) -> Result<(), RpcError> {
        let now = self.head.timestamp;
        if time > now {
            self.anvil.send_request::<Value>("evm_setNextBlockTimestamp", json!([time])).await?;
            let block_count = (time - now).saturating_mul(1_000) / BLOCK_TIME.as_millis() as u64;
            // `InjectedFault::Late` models a chain with slow blocks, so its job keeps its TTL.
            for job in self.jobs.iter_mut().filter(|job| job.get_due_time().is_none_or(|due_time| due_time <= now)) {
                job.last_block = job.last_block.saturating_sub(block_count);
            }
        }
        self.mine_block().await
    }
}

pub(super) fn build_system_transaction(to: Address, call: &impl SolCall) -> Transaction {
    Transaction { gas: Some(U64::from(SYSTEM_GAS)), ..Transaction::call(to, call).with_sender(VALIDATOR) }
}
