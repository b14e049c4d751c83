//! `construe market`: open markets, read them and trade in them.

mod book;
mod create;
mod list;
mod sets;
mod show;
mod summary;
mod trade;

use construe_client::contracts::frameworks::RegistryError;
use construe_client::contracts::markets::{MarketClient, MarketReadError};
use construe_client::native::signer::SignerError;
use construe_client::rpc::Rpc;
use construe_protocol::deployment::Deployment;

use crate::input::InputError;
use crate::output::OutputError;
use crate::target::TargetError;
use crate::trading::TradeError;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Open the market that a JSON file describes, and print its id
    Create(create::Args),
    /// List markets, newest first
    List(list::Args),
    /// Print one market's terms, prices and result
    Show(show::Args),
    /// Print the shares that an amount would buy, or what a sale would bring
    Quote(trade::QuoteArgs),
    /// Buy shares of an outcome
    Buy(trade::BuyArgs),
    /// Sell shares of an outcome
    Sell(trade::SellArgs),
    /// Print an outcome's order book
    Book(book::Args),
    /// Turn collateral into shares of every outcome
    Split(sets::SplitArgs),
    /// Turn shares of every outcome into collateral
    Merge(sets::MergeArgs),
}

#[derive(Debug, thiserror::Error)]
pub enum MarketCommandError {
    #[error(transparent)]
    Protocol(#[from] construe_protocol::version::OutdatedProtocolError),
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Output(#[from] OutputError),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Read(#[from] MarketReadError),
    #[error(transparent)]
    Registry(#[from] RegistryError),
    #[error(transparent)]
    Signer(#[from] SignerError),
    #[error(transparent)]
    Trade(#[from] TradeError),
    #[error("the market file failed validation; no transaction was sent")]
    InvalidSpec,
    #[error("this costs {cost}, but the account holds {balance}; nothing was sent")]
    InsufficientBalance { cost: String, balance: String },
    #[error("transaction {0} succeeded, but its receipt has no MarketCreated event")]
    MissingEvent(alloy_primitives::B256),
}

impl Args {
    pub async fn run(self) -> Result<(), MarketCommandError> {
        match self.command {
            Command::Create(args) => args.run().await,
            Command::List(args) => args.run().await,
            Command::Show(args) => args.run().await,
            Command::Quote(args) => Ok(args.run().await?),
            Command::Buy(args) => Ok(args.run().await?),
            Command::Sell(args) => Ok(args.run().await?),
            Command::Book(args) => Ok(args.run().await?),
            Command::Split(args) => Ok(args.run().await?),
            Command::Merge(args) => Ok(args.run().await?),
        }
    }
}

fn create_markets_client(deployment: &Deployment) -> MarketClient {
    MarketClient::new(Rpc::new(&deployment.rpcs), deployment.contracts.lens, deployment.protocol)
}
