//! The app, the audit and the command line on one devnet that grows from 10 markets to 10,000.

use std::time::Instant;

use construe_devnet::ritual::Emulator;
use construe_devnet::{Devnet, DevnetOptions, accounts};
use construe_protocol::deployment::Backend;
use serde_json::json;

use crate::error::BenchError;
use crate::process::{run_program, run_script};
use crate::row::{Row, compute_median};
use crate::seeder::MarketSeeder;

const MARKET_COUNTS: [u64; 3] = [10, 1_000, 10_000];
/// Up to this size every market has a verdict. The rest are trading.
const MAX_JUDGED_MARKETS: u64 = 1_000;
const POSITION_COUNT: u64 = 500;
const RUN_COUNT: usize = 3;

type OperatorDevnet = Devnet<Option<Emulator>>;

pub async fn run_benchmark() -> Result<Vec<Row>, BenchError> {
    let options = DevnetOptions { site: Some("dist".into()), ..DevnetOptions::default() };
    let devnet = Devnet::start_on(Backend::Operator, options).await?;
    let (mut seeder, trader) = (MarketSeeder::new(&devnet.anvil, &devnet.deployment).await?, accounts::DEMO[0]);
    let mut rows = Vec::new();
    for size in MARKET_COUNTS {
        eprintln!("Growing the devnet to {size} markets");
        if size <= MAX_JUDGED_MARKETS {
            seeder.add_judged_markets(size).await?;
        } else {
            seeder.add_trading_markets(size, trader, POSITION_COUNT).await?;
        }
        let config = json!({
            "deployment": devnet.deployment,
            "site": devnet.site,
            "markets": size,
            "trader": (size > MAX_JUDGED_MARKETS).then_some(trader),
        });
        rows.extend(run_script("app.ts", &config).await?);
        if size == MAX_JUDGED_MARKETS {
            rows.extend(run_script("audit.ts", &config).await?);
        }
        rows.extend(measure_commands(&devnet, size).await?);
    }
    devnet.stop().await;
    Ok(rows)
}

async fn measure_commands(devnet: &OperatorDevnet, size: u64) -> Result<Vec<Row>, BenchError> {
    let (program, list) = (crate::get_cli_path()?, format!("{}/deployments.json", devnet.rpc));
    let mut rows = Vec::new();
    for (name, arguments) in
        [("list", &["market", "list"][..]), ("show", &["market", "show", "1"]), ("verify", &["verify", "1"])]
    {
        let mut samples = Vec::new();
        for _ in 0..RUN_COUNT {
            let started = Instant::now();
            run_program(&program, &[arguments, &["--json", "--deployments", &list]].concat()).await?;
            samples.push(started.elapsed().as_secs_f64() * 1e3);
        }
        rows.push(Row::without_peer(format!("cli.{name}.{size}"), "ms", compute_median(samples)));
    }
    Ok(rows)
}
