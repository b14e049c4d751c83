//! The executors and models of an operator deployment. Both can change after deployment, so they are read from the
//! chain.

use alloy_primitives::{Address, B256, U256};
use construe_protocol::abi::OperatorOracle;
use construe_protocol::deployment::{Backend, Deployment};
use construe_protocol::version::Protocol;
use futures::future::try_join_all;

use super::v1;
use crate::rpc::{Rpc, RpcError, Transaction};

/// One executor of an `OperatorOracle`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExecutorState {
    /// The executor's identity, which votes, withdraws and replaces `hot_key`.
    pub cold_key: Address,
    /// The key that answers jobs. It equals `cold_key` until it is replaced.
    pub hot_key: Address,
    /// False once a majority has removed the executor.
    pub is_active: bool,
    /// The wei that `cold_key` can withdraw.
    pub owed: U256,
}

/// Reads a deployment's `OperatorOracle`.
#[derive(Clone)]
pub struct ExecutorClient {
    rpc: Rpc,
    oracle: Address,
    protocol: Protocol,
}

/// The deployment with this id has no executors of its own.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the deployment {0:?} runs its jobs on Ritual, and takes none from an operator")]
pub struct NotOperatorError(pub String);

/// An address is not the key that an action requires.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ExecutorKeyError {
    /// The address is no executor's key.
    #[error("{address} is not one of this deployment's executors: {executors:?}")]
    Unknown {
        /// The address that was looked up.
        address: Address,
        /// The cold keys of all executors.
        executors: Vec<Address>,
    },
    /// A cold key was given where the hot key is required.
    #[error("the executor {} answers jobs with its hot key {}, not with its cold key", .0.cold_key, .0.hot_key)]
    NotHotKey(ExecutorState),
    /// A hot key was given where the cold key is required.
    #[error("{} is only a hot key; use its executor's cold key, {}", .0.hot_key, .0.cold_key)]
    NotColdKey(ExecutorState),
    /// The executor with this cold key was removed.
    #[error("the executor {0} was removed by a majority of the executors")]
    Removed(Address),
}

impl ExecutorClient {
    /// Fails unless `deployment` uses the operator back end.
    pub fn new(rpc: Rpc, deployment: &Deployment) -> Result<Self, NotOperatorError> {
        match deployment.backend {
            Backend::Operator => Ok(Self { rpc, oracle: deployment.contracts.oracle, protocol: deployment.protocol }),
            Backend::Ritual => Err(NotOperatorError(deployment.id.clone())),
        }
    }

    /// Returns every executor, removed ones included.
    pub async fn list_executors(&self) -> Result<Vec<ExecutorState>, RpcError> {
        if self.protocol == Protocol::V1 {
            let fetch_state = async |executor| {
                let owed = self.rpc.call(self.oracle, &OperatorOracle::owedToCall { executor }).await?;
                Ok::<_, RpcError>(ExecutorState { cold_key: executor, hot_key: executor, is_active: true, owed })
            };
            let keys = self.rpc.call(self.oracle, &OperatorOracle::executorsCall {}).await?;
            return try_join_all(keys.into_iter().map(fetch_state)).await;
        }
        let states = self.rpc.call(self.oracle, &OperatorOracle::getExecutorStatesCall {}).await?;
        Ok(states
            .into_iter()
            .map(|state| ExecutorState {
                cold_key: state.coldKey,
                hot_key: state.hotKey,
                is_active: state.isActive,
                owed: state.owed,
            })
            .collect())
    }

    /// Returns the models that a market and an answer may name.
    pub async fn list_models(&self) -> Result<Vec<String>, RpcError> {
        self.rpc.call(self.oracle, &OperatorOracle::modelsCall {}).await
    }

    /// Returns the prepaid wei that is owed to none of `executors`.
    pub async fn get_unspent_fees(&self, executors: &[ExecutorState]) -> Result<U256, RpcError> {
        let owed = executors.iter().map(|executor| executor.owed).sum();
        Ok(self.rpc.get_balance(self.oracle).await?.saturating_sub(owed))
    }

    /// Whether the oracle records the model of each answer, and requires it to be listed.
    pub fn records_models(&self) -> bool {
        self.protocol != Protocol::V1
    }

    /// Builds the transaction that answers a job. `model` is ignored unless the oracle records it.
    pub fn build_answer(&self, job_id: u64, text: String, model: String, report: B256) -> Transaction {
        let text = text.into_bytes().into();
        if self.records_models() {
            Transaction::call(self.oracle, &OperatorOracle::answerCall { jobId: job_id, text, model, report })
        } else {
            Transaction::call(self.oracle, &v1::answerCall { jobId: job_id, text, report })
        }
    }
}

impl ExecutorState {
    /// Finds the active executor whose hot key is `address`.
    pub fn find_by_hot_key(executors: &[Self], address: Address) -> Result<Self, ExecutorKeyError> {
        let executor = Self::find_by_key(executors, address)?.require_active()?;
        if executor.hot_key == address { Ok(executor) } else { Err(ExecutorKeyError::NotHotKey(executor)) }
    }

    /// Finds the executor, active or not, whose cold key is `address`.
    pub fn find_by_cold_key(executors: &[Self], address: Address) -> Result<Self, ExecutorKeyError> {
        let executor = Self::find_by_key(executors, address)?;
        if executor.cold_key == address { Ok(executor) } else { Err(ExecutorKeyError::NotColdKey(executor)) }
    }

    /// Finds the executor that has `address` as either key. The oracle lets no two executors share a key.
    pub fn find_by_key(executors: &[Self], address: Address) -> Result<Self, ExecutorKeyError> {
        let found = executors.iter().find(|executor| [executor.cold_key, executor.hot_key].contains(&address));
        found.copied().ok_or_else(|| ExecutorKeyError::Unknown {
            address,
            executors: executors.iter().map(|executor| executor.cold_key).collect(),
        })
    }

    /// Fails if the executor was removed.
    pub fn require_active(self) -> Result<Self, ExecutorKeyError> {
        if self.is_active { Ok(self) } else { Err(ExecutorKeyError::Removed(self.cold_key)) }
    }
}

/// Returns the models that an operator deployment lists now, or none on Ritual.
pub async fn fetch_listed_models(rpc: &Rpc, deployment: &Deployment) -> Result<Vec<String>, RpcError> {
    let Ok(client) = ExecutorClient::new(rpc.clone(), deployment) else { return Ok(Vec::new()) };
    client.list_models().await
}
