//! Runs a [`MarketMaker`] in one market until its pool closes or Ctrl-C is pressed. See `docs/bots.md`.

mod maker;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use construe_client::contracts::markets::MarketClient;
use construe_client::native::signer::{Signer, load_key};
use construe_client::rpc::Rpc;
use construe_protocol::amount;
use construe_protocol::deployment::parse_deployments;
use construe_protocol::market::credit::parse_credit_price;

use self::maker::{MarketMaker, Settings};

const UPDATE_INTERVAL: Duration = Duration::from_secs(5);

/// Keeps a bid and an ask around a market's pool price. It signs with the key in CONSTRUE_PRIVATE_KEY.
#[derive(Parser)]
struct Args {
    /// A deployments.json that lists one deployment
    deployments: PathBuf,
    market_id: u64,
    /// The outcome's exact label
    outcome: String,
    /// The most that the quotes can lose, in whole units
    #[arg(long)]
    budget: String,
    /// The shares on each side
    #[arg(long, default_value = "100")]
    shares: String,
    /// The distance of each quote from the pool's price, in cents
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..50))]
    half_spread: u8,
    /// The most to pay for credit in all. An unresolvable market loses all of it
    #[arg(long, default_value = "0")]
    credit_budget: String,
    /// The most to pay for one unit of credit
    #[arg(long, default_value = "0.9", value_parser = parse_credit_price)]
    max_credit_price: u16,
}

#[tokio::main]
async fn main() -> ExitCode {
    run_maker(Args::parse()).await.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

async fn run_maker(args: Args) -> Result<(), Box<dyn Error>> {
    let maker = create_maker(args).await?;
    // Spawned, so that Ctrl-C during an update lets the update finish.
    let mut interrupt = tokio::spawn(tokio::signal::ctrl_c());
    loop {
        match maker.update_quotes().await {
            Ok(true) => {}
            Ok(false) => break,
            Err(error) => eprintln!("update failed, and will be retried: {error}"),
        }
        if tokio::time::timeout(UPDATE_INTERVAL, &mut interrupt).await.is_ok() {
            break;
        }
    }
    Ok(maker.withdraw_funds().await?)
}

async fn create_maker(args: Args) -> Result<MarketMaker, Box<dyn Error>> {
    let [deployment] = parse_deployments(&std::fs::read(&args.deployments)?)?
        .try_into()
        .map_err(|list: Vec<_>| format!("the file lists {} deployments; expected 1", list.len()))?;
    deployment.protocol.require_current()?;
    let rpc = Rpc::new(&deployment.rpcs);
    let markets = MarketClient::new(rpc.clone(), deployment.contracts.lens, deployment.protocol);
    let outcomes = markets.get_market(args.market_id, None).await?.market.terms.outcomes;
    let outcome = outcomes.iter().position(|label| *label == args.outcome);
    let parse_units =
        |text: &str| amount::parse(text, deployment.collateral.decimals).map(|units| units.saturating_to());
    let settings = Settings {
        market_id: args.market_id,
        outcome: outcome.ok_or_else(|| format!("{:?} is not one of {outcomes:?}", args.outcome))?,
        budget: parse_units(&args.budget)?,
        quote_shares: parse_units(&args.shares)?,
        half_spread: args.half_spread,
        credit_budget: parse_units(&args.credit_budget)?,
        max_credit_price_bps: args.max_credit_price,
    };
    let signer = Signer::connect(rpc, load_key(None)?, deployment.chain_id).await?;
    Ok(MarketMaker { deployment, signer, settings })
}
