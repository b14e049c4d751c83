//! `construe order`: limit orders.

mod list;
mod place;
mod release;

use crate::trading::TradeError;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Place a limit order, and print its id
    Place(place::Args),
    /// List an account's orders
    List(list::Args),
    /// Cancel orders, and collect what they have filled
    Cancel(release::CancelArgs),
    /// Collect a market's filled and expired orders
    Collect(release::CollectArgs),
}

impl Args {
    pub async fn run(self) -> Result<(), TradeError> {
        match self.command {
            Command::Place(args) => args.run().await,
            Command::List(args) => args.run().await,
            Command::Cancel(args) => args.run().await,
            Command::Collect(args) => args.run().await,
        }
    }
}
