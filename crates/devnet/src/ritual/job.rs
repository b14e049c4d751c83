//! The state of an async job between its commitment and its last settlement.

use alloy_primitives::{B256, U256};
use tokio::task::JoinHandle;

use super::output::Output;
use super::services::Capability;
use super::system::AsyncDelivery;
use super::transaction::SignedTransaction;
use crate::executor::AgentTask;

/// The transaction that made the async call.
pub(super) enum Origin {
    Direct(Box<SignedTransaction>),
    Scheduled { call_id: U256, max_fee: U256 },
}

pub(super) struct Job {
    pub id: B256,
    /// The job expires after this block.
    pub last_block: u64,
    pub execution: Execution,
    pub capability: Capability,
    pub stage: Stage,
}

pub(super) enum Stage {
    /// The transaction is held until its replay. An agent starts its `phase2` only after that.
    AwaitingReplay {
        origin: Origin,
        phase2: Option<Box<Phase2>>,
    },
    AwaitingCallback(AsyncDelivery::Callback),
}

pub(super) struct Phase2 {
    pub task: AgentTask,
    pub ttl: u64,
    pub callback: AsyncDelivery::Callback,
}

pub(super) enum Execution {
    /// The result may be mined once the chain's timestamp reaches `not_before`.
    Running { task: JoinHandle<Output>, not_before: u64 },
    /// The executor will never return a result.
    Abandoned,
}

impl Job {
    pub fn get_held_transaction(&self) -> Option<&SignedTransaction> {
        match &self.stage {
            Stage::AwaitingReplay { origin: Origin::Direct(signed), .. } => Some(signed),
            _ => None,
        }
    }

    /// The earliest timestamp of the result, or `None` if there will be no result.
    pub fn get_due_time(&self) -> Option<u64> {
        match self.execution {
            Execution::Running { not_before, .. } => Some(not_before),
            Execution::Abandoned => None,
        }
    }

    pub fn is_due(&self, now: u64) -> bool {
        self.get_due_time().is_some_and(|due_time| due_time <= now)
    }

    pub fn is_ready(&self, now: u64) -> bool {
        self.is_due(now) && matches!(&self.execution, Execution::Running { task, .. } if task.is_finished())
    }

    /// A scheduled replay or a callback is deferred while `base_fee` exceeds its maximum fee.
    pub fn accepts_base_fee(&self, base_fee: U256) -> bool {
        match &self.stage {
            Stage::AwaitingReplay { origin: Origin::Direct(_), .. } => true,
            Stage::AwaitingReplay { origin: Origin::Scheduled { max_fee, .. }, .. } => base_fee <= *max_fee,
            Stage::AwaitingCallback(callback) => base_fee <= U256::from(callback.maxFee),
        }
    }
}
