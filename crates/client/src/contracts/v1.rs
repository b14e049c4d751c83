//! Maps the current bindings to protocol 1's selectors. A renamed function has the same parameter and return types
//! in both versions, so only the first four bytes of a call differ.

use alloy_primitives::{Address, keccak256};
use alloy_sol_types::{SolCall, sol};
use construe_protocol::abi::{CourtLens, Lens, RitualOracle};
use construe_protocol::version::Protocol;
use serde_json::json;

use crate::rpc::{Block, Rpc, RpcError, Transaction, decode_call_result};

sol! {
    /// Protocol 1's name for `Hearings.UnauthorizedParty`.
    error NotYourMove(address caller);

    /// Protocol 1's `OperatorOracle.answer`, which takes no model.
    function answer(uint64 jobId, bytes text, bytes32 report) external;
}

/// The current selector and protocol 1's signature of each renamed function that a client calls.
const RENAMED_FUNCTIONS: [([u8; 4], &str); 5] = [
    (Lens::callCompressedCall::SELECTOR, "squeezed(bytes)"),
    (CourtLens::getSummaryCall::SELECTOR, "desk(address)"),
    (RitualOracle::refreshJobCall::SELECTOR, "poke(uint64)"),
    (RitualOracle::availableBalanceCall::SELECTOR, "freeFloat()"),
    (RitualOracle::reservedBalanceCall::SELECTOR, "earmarked()"),
];

/// Like [`Transaction::call`], with the selector that `call` has in `protocol`.
pub fn build_transaction<C: SolCall>(protocol: Protocol, to: Address, call: &C) -> Transaction {
    let mut data = call.abi_encode();
    if protocol == Protocol::V1
        && let Some((_, signature)) = RENAMED_FUNCTIONS.iter().find(|(selector, _)| *selector == C::SELECTOR)
    {
        data[..4].copy_from_slice(&keccak256(signature)[..4]);
    }
    Transaction { to: Some(to), data: data.into(), ..Transaction::default() }
}

/// Like [`Rpc::call_at`], with the selector that `call` has in `protocol`.
pub async fn call_contract<C: SolCall>(
    rpc: &Rpc,
    protocol: Protocol,
    to: Address,
    call: &C,
    block: Block,
) -> Result<C::Return, RpcError> {
    decode_call_result::<C>(rpc.send_request("eth_call", json!([build_transaction(protocol, to, call), block])).await)
}
