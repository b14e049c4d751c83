//! Simulates an action on the site's own RPC, before any wallet prompt, and chooses how to grant its allowance.

use alloy_primitives::{Address, U64, U256};
use construe_client::contracts::transactions::Approval;
use construe_client::gas::get_gas_limit;
use construe_client::rpc::{RpcError, Transaction};
use construe_protocol::abi::IERC20::{allowanceCall, balanceOfCall};
use futures::join;
use serde_json::{Value, json};

use super::permit::PermitSigner;
use super::revert_messages::is_transfer_failure;
use super::{Action, SignError};
use crate::audit;
use crate::state::chain::get_chain;
use crate::state::provider::Provider;

/// In EIP-5792 capabilities, the chain id that stands for every chain.
const ALL_CHAINS: u64 = 0;

#[derive(Clone, Debug, PartialEq)]
struct Balances {
    native: U256,
    collateral: U256,
    allowance: U256,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Plan {
    /// The call needs no new allowance.
    Direct { network_fee: U256 },
    /// A signed permit grants the allowance. The approvals are sent instead if the wallet cannot sign one.
    Permit(PermitSigner, Vec<Approval>),
    /// The approvals precede the call in one atomic batch.
    Batch(Vec<Approval>),
    /// The approvals precede the call as separate transactions.
    Approve(Vec<Approval>),
}

async fn get_balances(owner: Address, spender: Address) -> Result<Balances, RpcError> {
    let rpc = &get_chain().rpc;
    let Some(token) = get_chain().deployment.collateral.token else {
        let native = rpc.get_balance(owner).await?;
        return Ok(Balances { native, collateral: native, allowance: U256::MAX });
    };
    let (balance_call, allowance_call) = (balanceOfCall { owner }, allowanceCall { owner, spender });
    let (native, collateral, allowance) =
        join!(rpc.get_balance(owner), rpc.call(token, &balance_call), rpc.call(token, &allowance_call));
    Ok(Balances { native: native?, collateral: collateral?, allowance: allowance? })
}

pub(super) async fn create_plan(
    action: &Action,
    from: Address,
    provider: Option<&Provider>,
) -> Result<Plan, SignError> {
    let audit = audit::check_before_signing(&action.market_ids, action.displayed_market.as_ref());
    let (audit_result, plan) = join!(audit, simulate_action(action, from, provider));
    audit_result?;
    plan
}

async fn simulate_action(action: &Action, from: Address, provider: Option<&Provider>) -> Result<Plan, SignError> {
    let (rpc, call, transaction) = (&get_chain().rpc, &action.call, action.to_transaction(from));
    let gas_price = rpc.send_request::<U256>("eth_gasPrice", json!([]));
    let (chain_id, balances, gas_price, estimate) =
        join!(rpc.get_chain_id(), get_balances(from, call.target()), gas_price, rpc.estimate_gas(&transaction));
    let (actual, expected, balances) = (chain_id?, get_chain().deployment.chain_id, balances?);
    if actual != expected {
        return Err(SignError::WrongRpcChain { actual, expected });
    }
    let collateral = call.get_collateral_amount();
    if balances.collateral < collateral {
        return Err(SignError::InsufficientCollateral { required: collateral, balance: balances.collateral });
    }
    // The wallet must cover the gas limit, but pays only for the gas used. Without an estimate, the margin remains.
    let (gas_price, gas) = (gas_price?, estimate.as_ref().copied().unwrap_or(0));
    let network_fee = gas_price.saturating_mul(U256::from(gas));
    let required = transaction.value.saturating_add(gas_price.saturating_mul(U256::from(get_gas_limit(gas))));
    if balances.native < required {
        return Err(SignError::InsufficientNativeBalance { required, balance: balances.native });
    }
    let Some(token) = call.get_spent_token().filter(|_| balances.allowance < collateral) else {
        return Ok(estimate.map(|_| Plan::Direct { network_fee })?);
    };
    // The contracts transfer last, so a call that reverts only at the transfer has passed every other check.
    if let Err(error) = estimate
        && !is_transfer_failure(&error)
    {
        return Err(error.into());
    }
    let approvals = call.plan_approvals(rpc, from, balances.allowance).await;
    let Some(provider) = provider else { return Ok(Plan::Approve(approvals)) };
    let capabilities = provider.request_optional("wallet_getCapabilities", json!([from, [U64::from(expected)]])).await;
    if supports_atomic_batches(&capabilities, expected) {
        return Ok(Plan::Batch(approvals));
    }
    let accepts_permit = call.target() == get_chain().deployment.contracts.market && transaction.value.is_zero();
    Ok(match if accepts_permit { PermitSigner::detect(token, from).await? } else { None } {
        Some(signer) => Plan::Permit(signer, approvals),
        None => Plan::Approve(approvals),
    })
}

/// Runs `transaction` on the site's own RPC, and fails with its revert data if it reverts.
pub(super) async fn estimate_gas_limit(transaction: &Transaction) -> Result<u64, RpcError> {
    get_chain().rpc.estimate_gas(transaction).await.map(get_gas_limit)
}

/// Reads a reply to `wallet_getCapabilities`. The entry for `chain_id` overrides the one for all chains.
///
/// The status `ready` does not count, because the wallet would first ask to upgrade the account.
fn supports_atomic_batches(capabilities: &Value, chain_id: u64) -> bool {
    let get_status = |chain_id: u64| {
        let (_, entry) = capabilities.as_object()?.iter().find(|(key, _)| key.parse() == Ok(U64::from(chain_id)))?;
        entry["atomic"]["status"].as_str()
    };
    get_status(chain_id).or_else(|| get_status(ALL_CHAINS)) == Some("supported")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_capability_overrides_the_one_for_all_chains() {
        let [supported, ready] = ["supported", "ready"].map(|status| json!({"atomic": {"status": status}}));
        for (capabilities, expected) in [
            (json!({"0x7a69": supported}), true),
            (json!({"0x7A69": supported}), true),
            (json!({"0x0": supported}), true),
            (json!({"0x0": supported, "0x7a69": {"paymasterService": {"supported": true}}}), true),
            (json!({"0x0": ready, "0x7a69": supported}), true),
            (json!({"0x0": supported, "0x7a69": ready}), false),
            (json!({"0x1": supported}), false),
            (Value::Null, false),
        ] {
            assert_eq!(supports_atomic_batches(&capabilities, 31_337), expected, "{capabilities}");
        }
    }
}
