//! `construe_skipTo` for the operator back end, where anvil mines by itself without the emulator.

use construe_client::rpc::{Rpc, RpcError};
use serde_json::{Value, json};

/// Advances the chain to `time` unless it is already later, and returns the chain's timestamp.
pub async fn skip_to(anvil: &Rpc, time: u64) -> Result<u64, RpcError> {
    if time > anvil.get_latest_header().await?.timestamp {
        anvil.send_request::<Value>("evm_mine", json!([time])).await?;
    }
    Ok(anvil.get_latest_header().await?.timestamp)
}
