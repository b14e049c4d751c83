//! One market at a time: the weight of a link to a demo market, the updates of a full book, and the whole audit of a
//! disputed market and of the largest.

use construe_devnet::{Devnet, DevnetOptions};
use construe_protocol::deployment::Backend;
use serde_json::json;

use crate::error::BenchError;
use crate::process::run_script;
use crate::row::Row;
use crate::seeder::MarketSeeder;

pub async fn run_benchmark() -> Result<Vec<Row>, BenchError> {
    let options = DevnetOptions { site: Some("dist".into()), demo_markets: true, ..DevnetOptions::default() };
    let demo = Devnet::start(options).await?;
    let config = json!({"deployment": demo.deployment, "site": demo.site});
    let mut rows = run_script("demo.ts", &config).await?;
    rows.extend(run_script("book.ts", &config).await?);
    demo.stop().await;

    let devnet = Devnet::start_on(Backend::Operator, DevnetOptions::default()).await?;
    MarketSeeder::new(&devnet.anvil, &devnet.deployment).await?.add_largest_market().await?;
    rows.extend(run_script("largest.ts", &json!({"deployment": devnet.deployment})).await?);
    devnet.stop().await;
    Ok(rows)
}
