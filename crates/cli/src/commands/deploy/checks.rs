//! Checks that run before a deployment sends any transaction.

use alloy_primitives::{Address, U256};
use construe_client::native::deploy::ContractCreation;
use construe_client::native::ritual::{
    CHAIN_ID, MODEL_REGISTRY, SCHEDULED_RESIDENCY_FEE_PER_BLOCKCall, SCHEDULER, SYSTEM_CONTRACTS, modelExistsCall,
};
use construe_client::native::signer::Signer;
use construe_client::rpc::{Block, Rpc, RpcError, Transaction};
use construe_protocol::amount;
use construe_protocol::deployment::{Collateral, RITUAL_MODEL};
use construe_protocol::framework::shipped::READY;

use super::DeployCommandError;
use crate::coins::NATIVE_DECIMALS;

/// Upper bounds on the gas to store code or a framework: calldata and storage per byte, one transaction per item.
const GAS_PER_BYTE: usize = 230;
const GAS_PER_ITEM: usize = 1_500_000;

alloy_sol_types::sol! {
    function symbol() external view returns (string);
    function decimals() external view returns (uint8);
}

pub async fn check_ritual_chain(rpc: &Rpc, chain_id: u64) -> Result<(), DeployCommandError> {
    if chain_id != CHAIN_ID {
        return Err(DeployCommandError::NotRitual(chain_id));
    }
    for (name, address) in SYSTEM_CONTRACTS {
        if rpc.get_code(address).await?.is_empty() {
            return Err(DeployCommandError::NoSystemContract { name, address });
        }
    }
    rpc.call(SCHEDULER, &SCHEDULED_RESIDENCY_FEE_PER_BLOCKCall {}).await.map_err(DeployCommandError::UnreadableRent)?;
    let listed = rpc.call(MODEL_REGISTRY, &modelExistsCall { model: RITUAL_MODEL.to_owned() }).await?;
    if listed { Ok(()) } else { Err(DeployCommandError::ModelNotListed) }
}

pub async fn fetch_collateral(
    rpc: &Rpc,
    token: Option<Address>,
    native_symbol: &str,
) -> Result<Collateral, DeployCommandError> {
    let Some(address) = token else {
        return Ok(Collateral { token, symbol: native_symbol.to_owned(), decimals: NATIVE_DECIMALS });
    };
    let metadata = futures::try_join!(rpc.call(address, &symbolCall {}), rpc.call(address, &decimalsCall {}));
    let (symbol, decimals) = metadata.map_err(|cause| DeployCommandError::NotAToken { address, cause })?;
    Ok(Collateral { token, symbol, decimals })
}

/// Simulates `creation`, because a revert halfway through a deployment would waste the earlier transactions.
pub async fn simulate_constructor(signer: &Signer, creation: &ContractCreation) -> Result<(), DeployCommandError> {
    let transaction = Transaction { data: creation.code.clone(), ..Transaction::default() };
    match signer.rpc().simulate_transaction(&transaction.with_sender(signer.address())).await {
        Err(RpcError::Reverted(_)) if creation.name == "Vote" => Err(DeployCommandError::InvalidVoteToken),
        Err(RpcError::Reverted(_)) => Err(DeployCommandError::InvalidOracleSettings(creation.name)),
        result => Ok(result.map(drop)?),
    }
}

/// Returns the deployer's next nonce. Fails if a transaction is pending, because contract addresses derive from it.
pub async fn get_confirmed_nonce(signer: &Signer) -> Result<u64, DeployCommandError> {
    let mined = signer.rpc().get_nonce(signer.address(), Block::Latest).await?;
    let pending = signer.rpc().get_nonce(signer.address(), Block::Pending).await?;
    if pending > mined { Err(DeployCommandError::PendingTransaction(signer.address())) } else { Ok(mined) }
}

/// Returns an upper bound on the cost of `creations`, the frameworks and `float`. Fails if the balance is below it.
pub async fn check_balance(
    signer: &Signer,
    creations: &[ContractCreation],
    float: U256,
) -> Result<U256, DeployCommandError> {
    let frameworks = READY.map(|shipped| shipped.to_framework().tarball().len());
    let sizes = creations.iter().map(|creation| creation.code.len()).chain(frameworks);
    let gas: usize = sizes.map(|bytes| bytes * GAS_PER_BYTE + GAS_PER_ITEM).sum();
    let max_fee_per_gas = signer.get_gas_fees().await?.max_fee_per_gas;
    let needed = (U256::from(gas) * U256::from(max_fee_per_gas)).saturating_add(float);

    let balance = signer.rpc().get_balance(signer.address()).await?;
    if balance < needed {
        let (balance, needed) = (amount::format(balance, NATIVE_DECIMALS), amount::format_up(needed, NATIVE_DECIMALS));
        return Err(DeployCommandError::InsufficientBalance { deployer: signer.address(), balance, max_cost: needed });
    }
    Ok(needed)
}
