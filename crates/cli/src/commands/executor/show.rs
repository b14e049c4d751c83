//! `construe executor show`

use construe_client::contracts::executors::{ExecutorClient, ExecutorState};
use construe_client::rpc::Rpc;
use construe_protocol::amount;
use construe_protocol::deployment::Deployment;
use serde_json::{Value, json};

use super::ExecutorCommandError;
use crate::coins::NATIVE_DECIMALS;
use crate::output::{self, FormatArgs};

pub async fn print_executors(deployment: &Deployment, format: FormatArgs) -> Result<(), ExecutorCommandError> {
    let client = ExecutorClient::new(Rpc::new(&deployment.rpcs), deployment)?;
    let (executors, models) = futures::try_join!(client.list_executors(), client.list_models())?;
    let unspent = amount::format_exact(client.get_unspent_fees(&executors).await?, NATIVE_DECIMALS);
    let format_owed = |executor: &ExecutorState| amount::format_exact(executor.owed, NATIVE_DECIMALS);
    if format.json {
        let to_json = |executor: &ExecutorState| {
            let ExecutorState { cold_key, hot_key, is_active, .. } = executor;
            json!({ "coldKey": cold_key, "hotKey": hot_key, "isActive": is_active, "owed": format_owed(executor) })
        };
        let executors: Value = executors.iter().map(to_json).collect();
        return Ok(output::print_json(&json!({ "executors": executors, "models": models, "unspentFees": unspent }))?);
    }
    output::print_text(format_args!("{:42}  {:42}  {:7}  Owed", "Cold key", "Hot key", "State"))?;
    for executor in &executors {
        let (state, owed) = (if executor.is_active { "active" } else { "removed" }, format_owed(executor));
        let (ExecutorState { cold_key, hot_key, .. }, symbol) = (executor, &deployment.native_symbol);
        output::print_text(format_args!("{cold_key}  {hot_key}  {state:7}  {owed} {symbol}"))?;
    }
    output::print_text(format_args!("\nUnspent fees: {unspent} {}", deployment.native_symbol))?;
    Ok(output::print_text(format_args!("Models: {}", models.join(", ")))?)
}
