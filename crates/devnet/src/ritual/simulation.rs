//! Traces a transaction without mining it, to find its calls to Ritual's precompiles.

use alloy_primitives::{Address, B256, Bytes};
use construe_client::rpc::{Block, Rpc, Transaction};
use serde::Deserialize;
use serde_json::json;

use super::error::{EmulatorError, ValidationError};
use super::services::Capability;
use super::system::TX_HASH;

pub(super) struct AsyncCall {
    pub capability: Capability,
    pub caller: Address,
    pub input: Bytes,
}

/// What a transaction does in the call frames that do not revert.
#[derive(Default)]
pub(super) struct Simulation {
    pub async_call: Option<AsyncCall>,
    pub reads_tx_hash: bool,
}

/// A frame of anvil's call tracer.
#[derive(Deserialize)]
struct Frame {
    #[serde(rename = "type")]
    kind: String,
    from: Address,
    to: Option<Address>,
    input: Bytes,
    error: Option<String>,
    #[serde(default)]
    calls: Vec<Frame>,
}

/// Traces `transaction` while 0x0830 returns `tx_hash`. Rejects it if it makes more than one async call.
pub(super) async fn simulate_transaction(
    anvil: &Rpc,
    transaction: &Transaction,
    tx_hash: B256,
) -> Result<Simulation, EmulatorError> {
    let overrides = json!({ TX_HASH.to_string(): { "stateDiff": { B256::ZERO.to_string(): tx_hash } } });
    let options = json!({ "tracer": "callTracer", "stateOverrides": overrides });
    let root: Frame = anvil.send_request("debug_traceCall", json!([transaction, Block::Latest, options])).await?;

    let (mut frames, mut async_calls, mut reads_tx_hash) = (vec![root], Vec::new(), false);
    while let Some(frame) = frames.pop() {
        if frame.error.is_some() {
            continue;
        }
        reads_tx_hash |= frame.to == Some(TX_HASH);
        match frame.to.and_then(Capability::from_precompile) {
            Some(capability) if frame.kind == "CALL" => {
                async_calls.push(AsyncCall { capability, caller: frame.from, input: frame.input });
            }
            _ => frames.extend(frame.calls),
        }
    }
    match async_calls.len() {
        0 | 1 => Ok(Simulation { async_call: async_calls.pop(), reads_tx_hash }),
        call_count => Err(ValidationError::SeveralAsyncCalls(call_count).into()),
    }
}
