//! `construe market book`

use construe_protocol::market::book::{Book, Level, format_price};
use serde_json::{Value, json};

use crate::trading::{AssetArgs, TradeError};

#[derive(clap::Args)]
pub struct Args {
    /// Add what the pool trades up to each price
    #[arg(long)]
    with_pool: bool,
    #[command(flatten)]
    asset: AssetArgs,
}

impl Args {
    pub async fn run(self) -> Result<(), TradeError> {
        let session = self.asset.open_session(None).await?;
        let (state, collateral) = (&session.state, session.collateral());
        let Book { bids, asks } = match session.asset {
            asset if self.with_pool => state.create_router().get_depth(asset, usize::MAX),
            asset if asset.is_no => state.book.invert(),
            _ => state.book.clone(),
        };
        let serialize = |levels: &[Level]| {
            let to_json = |level: &Level| json!({ "price": format_price(level.price), "shares": collateral.format_exact(level.shares) });
            levels.iter().map(to_json).collect::<Value>()
        };
        let levels = asks.iter().rev().map(|level| ("ask", level)).chain(bids.iter().map(|level| ("bid", level)));
        let rows = levels
            .map(|(side, level)| format_row(side, &format_price(level.price), &collateral.format_units(level.shares)));
        let text = match bids.is_empty() && asks.is_empty() {
            true => "the book has no orders".to_owned(),
            false => [format_row("SIDE", "PRICE", "SHARES")].into_iter().chain(rows).collect::<Vec<_>>().join("\n"),
        };
        session.print_result(json!({ "bids": serialize(&bids), "asks": serialize(&asks) }), text, None)
    }
}

fn format_row(side: &str, price: &str, shares: &str) -> String {
    format!("{side:<4}  {price:>5}  {shares:>14}")
}
