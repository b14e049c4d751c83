//! `construe resolve` on one due market and on a hundred, against a scripted model whose every reply takes a second.

use std::process::Stdio;
use std::time::{Duration, Instant};

use alloy_primitives::{Address, U64, U256};
use construe_client::native::signer::KEY_VARIABLE;
use construe_client::rpc::{Block, Rpc};
use construe_devnet::{Devnet, DevnetOptions, accounts, load_test};
use construe_protocol::abi::Resolver;
use construe_protocol::deployment::Backend;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::error::BenchError;
use crate::row::{Row, compute_median};

const RUN_COUNT: usize = 3;
const TIMEOUT: Duration = Duration::from_secs(120);

pub async fn run_benchmark() -> Result<Vec<Row>, BenchError> {
    let mut rows = Vec::new();
    for markets in [1, 100] {
        let (mut seconds, mut gas) = (Vec::new(), Vec::new());
        for _ in 0..RUN_COUNT {
            let sample = measure_resolution(markets).await?;
            seconds.push(sample.0);
            gas.push(sample.1 as f64);
        }
        rows.push(Row::without_peer(format!("resolve.{markets}"), "s", compute_median(seconds)));
        if markets == 1 {
            rows.push(Row::without_peer("gas.resolve.round".to_owned(), "gas", compute_median(gas)));
        }
    }
    Ok(rows)
}

/// Measures the time from the start of the process to the last verdict on chain, and the gas of the rounds.
async fn measure_resolution(market_count: u64) -> Result<(f64, u64), BenchError> {
    let devnet = Devnet::start_on(Backend::Operator, DevnetOptions::default()).await?;
    let ids = load_test::open_due_markets(&devnet.deployment, market_count).await?;
    let state = tempfile::tempdir().map_err(BenchError::map_io_error("a temporary directory"))?;
    let program = crate::get_cli_path()?;
    let mut command = Command::new(&program);
    command.env_clear().env(KEY_VARIABLE, accounts::get_executor_key().to_bytes().to_string());
    command.args(["resolve", "--deployments", &format!("{}/deployments.json", devnet.rpc)]);
    command.args(["--model-url", &format!("{}/scripted/1000", devnet.rpc), "--state"]).arg(state.path());

    let (rpc, started) = (Rpc::new([&devnet.rpc]), Instant::now());
    let mut daemon =
        command.stderr(Stdio::null()).kill_on_drop(true).spawn().map_err(BenchError::map_io_error(&program))?;
    for id in ids {
        let call = Resolver::resolutionCall { marketId: U256::from(id) };
        while rpc.call(devnet.deployment.contracts.resolver, &call).await?.verdictAt == 0 {
            if started.elapsed() > TIMEOUT {
                return Err(BenchError::Unexpected("timed out waiting for a verdict"));
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }
    let seconds = started.elapsed().as_secs_f64();
    daemon.kill().await.map_err(BenchError::map_io_error(program))?;
    let gas = sum_gas(&rpc, [devnet.deployment.contracts.resolver, devnet.deployment.contracts.oracle]).await?;
    devnet.stop().await;
    Ok((seconds, gas))
}

/// Sums the gas of every transaction that was ever sent to one of `contracts`.
async fn sum_gas(rpc: &Rpc, contracts: [Address; 2]) -> Result<u64, BenchError> {
    let mut total = 0;
    for number in 0..=rpc.get_latest_header().await?.number {
        let receipts: Vec<Value> = rpc.send_request("eth_getBlockReceipts", json!([Block::Number(number)])).await?;
        for receipt in receipts.iter().filter(|receipt| contracts.iter().any(|to| json!(to) == receipt["to"])) {
            total += serde_json::from_value::<U64>(receipt["gasUsed"].clone())?.to::<u64>();
        }
    }
    Ok(total)
}
