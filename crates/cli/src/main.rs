//! The `construe` command. Exits with 0 on success, 1 on a failed check or invalid input, and 2 on a usage error.

mod agents;
mod backend;
mod coins;
mod commands;
mod filing;
mod input;
mod output;
mod pin;
mod shutdown;
mod state;
mod target;
mod telemetry;
mod trading;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Prediction markets on interpretive questions, resolved by AI judges against published frameworks.
#[derive(Parser)]
#[command(name = "construe", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Deploy Construe's contracts to a chain, and list them for the site
    Deploy(Box<commands::deploy::Args>),
    /// Pin the built site on IPFS, fetch it back and print its CID
    Publish(commands::publish::Args),
    /// Maintain a deployment: start research, finalize, top up the float, pin bundles
    Operate(commands::operate::Args),
    /// Run a play-money Construe on this machine
    Devnet(commands::devnet::Args),
    /// Write, check and publish frameworks
    Framework(commands::framework::Args),
    /// Open markets, read them and trade in them
    Market(commands::market::Args),
    /// Place, list, cancel and collect limit orders
    Order(commands::order::Args),
    /// Sell credit before the result, or buy it at a discount
    Credit(commands::credit::Args),
    /// Print an account's positions and claimable amounts on every listed deployment
    Portfolio(commands::portfolio::Args),
    /// Claim payouts from settled markets, and withdraw what the court owes
    Claim(commands::claim::Args),
    /// Open, join or appeal the case against a market's verdict, from a JSON file
    Dispute(commands::dispute::Args),
    /// Recompute a hash that the contracts commit to
    Hash(commands::hash::Args),
    /// Read files from IPFS, hashing every block
    Ipfs(commands::ipfs::Args),
    /// Answer an operator deployment's jobs with your own models
    Resolve(commands::resolve::Args),
    /// Show an operator deployment's executors; rotate a key, vote or withdraw as one
    Executor(commands::executor::Args),
    /// Audit a market's resolution, or a saved bundle
    Verify(commands::verify::Args),
    /// Audit every market as it resolves, and check its evidence against the source pages
    Watch(commands::watch::Args),
    #[command(name = agents::EXTRACT_COMMAND, hide = true)]
    ExtractText,
}

#[tokio::main]
async fn main() -> ExitCode {
    telemetry::init_logging();
    match Cli::parse().command {
        Command::Deploy(args) => to_exit_code(args.run().await),
        Command::Publish(args) => to_exit_code(args.run().await),
        Command::Operate(args) => to_exit_code(args.run().await),
        Command::Devnet(args) => to_exit_code(args.run().await),
        Command::Framework(args) => to_exit_code(args.run().await),
        Command::Market(args) => to_exit_code(args.run().await),
        Command::Order(args) => to_exit_code(args.run().await),
        Command::Credit(args) => to_exit_code(args.run().await),
        Command::Portfolio(args) => to_exit_code(args.run().await),
        Command::Claim(args) => to_exit_code(args.run().await),
        Command::Dispute(args) => to_exit_code(args.run().await),
        Command::Hash(args) => to_exit_code(args.run()),
        Command::Ipfs(args) => to_exit_code(args.run().await),
        Command::Resolve(args) => to_exit_code(args.run().await),
        Command::Executor(args) => to_exit_code(args.run().await),
        Command::Verify(args) => to_exit_code(args.run().await),
        Command::Watch(args) => to_exit_code(args.run().await),
        Command::ExtractText => to_exit_code(construe_agent::extract::run_worker()),
    }
}

fn to_exit_code(result: Result<(), impl std::error::Error>) -> ExitCode {
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
