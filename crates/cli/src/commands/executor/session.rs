//! The actions of an executor's cold key. Each checks the oracle's rules first, so that a refusal names its cause.

use alloy_primitives::{Address, U256};
use alloy_sol_types::SolCall;
use construe_client::contracts::executors::{ExecutorClient, ExecutorState};
use construe_client::native::signer::{Signer, SignerError};
use construe_protocol::abi::OperatorOracle;
use construe_protocol::amount;
use construe_protocol::deployment::Deployment;
use construe_protocol::version::Protocol;

use super::ExecutorCommandError;
use crate::coins::NATIVE_DECIMALS;
use crate::output;

/// `MAX_MODEL_BYTES` in the contracts.
const MAX_MODEL_BYTES: usize = 96;

pub struct ExecutorSession {
    deployment: Deployment,
    signer: Signer,
    client: ExecutorClient,
    executors: Vec<ExecutorState>,
    /// The executor whose cold key is `signer`.
    own_state: ExecutorState,
}

impl ExecutorSession {
    /// Fails unless `signer` is an executor's cold key.
    pub async fn open(deployment: &Deployment, signer: Signer) -> Result<Self, ExecutorCommandError> {
        let client = ExecutorClient::new(signer.rpc().clone(), deployment)?;
        let executors = client.list_executors().await?;
        let own_state = ExecutorState::find_by_cold_key(&executors, signer.address())?;
        Ok(Self { deployment: deployment.clone(), signer, client, executors, own_state })
    }

    pub async fn withdraw(&self, to: Address) -> Result<(), ExecutorCommandError> {
        reject_zero(to)?;
        let (oracle, mut withdrawn) = (self.deployment.contracts.oracle, U256::ZERO);
        if !self.own_state.owed.is_zero() {
            let receipt = self.signer.call(oracle, &OperatorOracle::withdrawCall { to }).await?;
            let event = receipt.find_event::<OperatorOracle::FeesWithdrawn>(oracle);
            withdrawn = event.ok_or(SignerError::Failed(receipt.transaction_hash))?.amount;
        }
        Ok(output::print_text(format_args!("sent {} to {to}", self.format_coins(withdrawn)))?)
    }

    pub(super) async fn rotate_key(&self, hot_key: Address) -> Result<(), ExecutorCommandError> {
        self.require_governance()?;
        reject_zero(hot_key)?;
        if let Ok(owner) = ExecutorState::find_by_key(&self.executors, hot_key)
            && owner != self.own_state
        {
            return Err(ExecutorCommandError::KeyInUse { address: hot_key, executor: owner.cold_key });
        }
        let call = OperatorOracle::setHotKeyCall { hotKey: hot_key };
        self.signer.call(self.deployment.contracts.oracle, &call).await?;
        Ok(output::print_text(format_args!(
            "The hot key is now {hot_key}. Fund it for gas, and restart `construe resolve` with it."
        ))?)
    }

    pub(super) async fn vote_to_remove(&self, executor: Address) -> Result<(), ExecutorCommandError> {
        self.require_governance()?;
        ExecutorState::find_by_cold_key(&self.executors, executor)?.require_active()?;
        if self.executors.iter().filter(|executor| executor.is_active).count() == 1 {
            return Err(ExecutorCommandError::LastExecutor(executor));
        }
        self.cast_vote(&OperatorOracle::voteToRemoveCall { executor }, &format!("{executor} is removed")).await
    }

    pub(super) async fn vote_to_list(&self, model: &str) -> Result<(), ExecutorCommandError> {
        self.require_governance()?;
        // A listing is permanent, so a name with a pasted invisible character must not get that far.
        if !(1..=MAX_MODEL_BYTES).contains(&model.len()) || !model.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(ExecutorCommandError::InvalidModelName { model: model.to_owned(), max_bytes: MAX_MODEL_BYTES });
        }
        if self.client.list_models().await?.iter().any(|listed| listed == model) {
            return Err(ExecutorCommandError::ModelAlreadyListed(model.to_owned()));
        }
        let call = OperatorOracle::voteToListModelCall { model: model.to_owned() };
        self.cast_vote(&call, &format!("{model} is listed")).await
    }

    pub(super) async fn vote_to_share(&self, amount: U256) -> Result<(), ExecutorCommandError> {
        self.require_governance()?;
        let unspent = self.client.get_unspent_fees(&self.executors).await?;
        if amount.is_zero() || amount > unspent {
            return Err(ExecutorCommandError::AmountOutOfRange(self.format_coins(unspent)));
        }
        let effect = format!("{} is shared", self.format_coins(amount));
        self.cast_vote(&OperatorOracle::voteToShareFeesCall { amount }, &effect).await
    }

    fn format_coins(&self, wei: U256) -> String {
        format!("{} {}", amount::format_exact(wei, NATIVE_DECIMALS), self.deployment.native_symbol)
    }

    /// `effect` describes the proposal once it has passed.
    async fn cast_vote(&self, call: &impl SolCall, effect: &str) -> Result<(), ExecutorCommandError> {
        let oracle = self.deployment.contracts.oracle;
        let receipt = self.signer.call(oracle, call).await?;
        let event = receipt.find_event::<OperatorOracle::VoteCast>(oracle);
        let OperatorOracle::VoteCast { voteCount: count, requiredCount: required, .. } =
            event.ok_or(SignerError::Failed(receipt.transaction_hash))?;
        let status = if count >= required { effect } else { "each counts for 7 days" };
        Ok(output::print_text(format_args!("{count} of {required} required votes: {status}."))?)
    }

    fn require_governance(&self) -> Result<(), ExecutorCommandError> {
        if self.deployment.protocol == Protocol::V1 {
            return Err(ExecutorCommandError::Immutable(self.deployment.id.clone()));
        }
        Ok(self.own_state.require_active().map(drop)?)
    }
}

fn reject_zero(address: Address) -> Result<(), ExecutorCommandError> {
    if address.is_zero() { Err(ExecutorCommandError::ZeroAddress) } else { Ok(()) }
}
