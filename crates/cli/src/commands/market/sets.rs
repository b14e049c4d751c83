//! `construe market split` and `merge`

use construe_protocol::market::amm::QuoteError;
use serde_json::json;

use crate::target::SignerArgs;
use crate::trading::{MarketArgs, Session, TradeError};

#[derive(clap::Args)]
pub struct SplitArgs {
    /// The collateral to split, in whole units. Each unit gives one share of every outcome
    #[arg(long, value_name = "AMOUNT", allow_negative_numbers = true)]
    spend: String,
    #[command(flatten)]
    market: MarketArgs,
    #[command(flatten)]
    sender: SignerArgs,
}

#[derive(clap::Args)]
pub struct MergeArgs {
    /// The number of shares of every outcome to merge, or `all`
    #[arg(long, value_name = "N|all", allow_negative_numbers = true)]
    shares: String,
    #[command(flatten)]
    market: MarketArgs,
    #[command(flatten)]
    sender: SignerArgs,
}

impl SplitArgs {
    pub async fn run(self) -> Result<(), TradeError> {
        let session = open_session(&self.market, &self.sender).await?;
        let amount = require_nonzero(session.parse_units("--spend", &self.spend)?)?;
        session.require_funds("--spend", amount)?;
        let receipt = session
            .send_call(&session.get_call_builder().split(session.market().id, amount, session.holding()))
            .await?;
        let collateral = session.collateral();
        let text = format!("received {} shares of every outcome", collateral.format_units(amount));
        session.print_result(json!({ "shares": collateral.format_exact(amount) }), text, Some(&receipt))
    }
}

impl MergeArgs {
    pub async fn run(self) -> Result<(), TradeError> {
        let session = open_session(&self.market, &self.sender).await?;
        let held = session.holding().get_complete_sets();
        let sets = require_nonzero(session.parse_held_shares(&self.shares, held, "complete sets".to_owned())?)?;
        let receipt = session.send_call(&session.get_call_builder().merge(session.market().id, sets)).await?;
        let (mut fields, credit_note) = session.describe_proceeds(sets);
        fields["shares"] = json!(session.collateral().format_exact(sets));
        let text = format!("merged into {}{credit_note}", session.collateral().format_with_symbol(sets));
        session.print_result(fields, text, Some(&receipt))
    }
}

async fn open_session(market: &MarketArgs, sender: &SignerArgs) -> Result<Session, TradeError> {
    let session = market.open_session(Some(sender)).await?;
    session.require_protocol_2("splitting and merging need")?;
    session.require_unsettled()?;
    Ok(session)
}

fn require_nonzero(amount: u128) -> Result<u128, QuoteError> {
    if amount == 0 { Err(QuoteError::AmountTooSmall) } else { Ok(amount) }
}
