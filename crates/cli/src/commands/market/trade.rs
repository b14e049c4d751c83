//! `construe market quote`, `buy` and `sell`

use alloy_primitives::U256;
use construe_client::rpc::Receipt;
use construe_protocol::amount;
use construe_protocol::market::trades::TradeRecord;
use construe_protocol::market::{DEFAULT_SLIPPAGE_PERCENT, Order, amm, parse_slippage_bps};
use serde_json::{Value, json};

use crate::output;
use crate::target::SignerArgs;
use crate::trading::{AssetArgs, Session, TradeError, insert_asset};

const PRICE_DECIMALS: u8 = 18;

#[derive(clap::Args)]
struct SigningArgs {
    /// How far below the quote the trade may execute, in percent
    #[arg(long = "slippage", value_name = "PERCENT", default_value = DEFAULT_SLIPPAGE_PERCENT)]
    #[arg(value_parser = parse_slippage_bps)]
    slippage_bps: u16,
    #[command(flatten)]
    sender: SignerArgs,
}

#[derive(clap::Args)]
pub struct QuoteArgs {
    /// The collateral to spend, fee included, in whole units
    #[arg(long, value_name = "AMOUNT", allow_negative_numbers = true, required_unless_present = "shares")]
    spend: Option<String>,
    /// Quote a sale of this many shares instead
    #[arg(long, value_name = "N", allow_negative_numbers = true, conflicts_with = "spend")]
    shares: Option<String>,
    #[command(flatten)]
    asset: AssetArgs,
}

#[derive(clap::Args)]
pub struct BuyArgs {
    /// The collateral to spend, fee included, in whole units
    #[arg(long, value_name = "AMOUNT", allow_negative_numbers = true)]
    spend: String,
    #[command(flatten)]
    asset: AssetArgs,
    #[command(flatten)]
    signing: SigningArgs,
}

#[derive(clap::Args)]
pub struct SellArgs {
    /// The number of shares to sell, or `all`
    #[arg(long, value_name = "N|all", allow_negative_numbers = true)]
    shares: String,
    #[command(flatten)]
    asset: AssetArgs,
    #[command(flatten)]
    signing: SigningArgs,
}

impl QuoteArgs {
    pub async fn run(self) -> Result<(), TradeError> {
        let session = self.asset.open_session(None).await?;
        let order = match self.spend {
            Some(spend) => quote_buy(&session, session.parse_units("--spend", &spend)?),
            None => quote_sale(&session, session.parse_units("--shares", &self.shares.unwrap_or_default())?),
        }?;
        let (collateral, trade) = (session.collateral(), &order.trade);
        let impact_bps = session.market().compute_price_impact_bps(&order, &session.state.book, session.now());
        let impact = amount::format_exact(U256::from(impact_bps), 2);
        let fields = json!({ "fee": collateral.format_exact(trade.fee), "priceImpactPercent": impact });
        let (fields, text) = describe_trade(&session, trade.shares, trade.amount, fields);
        let text = format!("{text}\nfee {}, price impact {impact}%", collateral.format_with_symbol(trade.fee));
        session.print_result(fields, text, None)
    }
}

impl BuyArgs {
    pub async fn run(self) -> Result<(), TradeError> {
        let session = self.asset.open_session(Some(&self.signing.sender)).await?;
        let amount = session.parse_units("--spend", &self.spend)?;
        let order = quote_buy(&session, amount)?;
        session.require_model()?;
        session.require_funds("--spend", amount)?;
        let (trade, receipt) = execute_order(&session, &order, self.signing.slippage_bps).await?;
        let fields = json!({ "fee": session.collateral().format_exact(order.trade.fee) });
        let (fields, text) = describe_trade(&session, trade.shares, trade.amount, fields);
        session.print_result(fields, format!("bought {text}"), Some(&receipt))
    }
}

impl SellArgs {
    pub async fn run(self) -> Result<(), TradeError> {
        let mut session = self.asset.open_session(Some(&self.signing.sender)).await?;
        let shares = session.prepare_sale(&self.shares).await?;
        let (trade, receipt) =
            execute_order(&session, &quote_sale(&session, shares)?, self.signing.slippage_bps).await?;
        let (fields, credit_note) = session.describe_proceeds(trade.amount);
        let (fields, text) = describe_trade(&session, trade.shares, trade.amount, fields);
        session.print_result(fields, format!("sold {text}{credit_note}"), Some(&receipt))
    }
}

fn quote_buy(session: &Session, amount: u128) -> Result<Order, TradeError> {
    Ok(warn_if_partial(session.state.create_router().quote_buy(session.asset, amount)?, amount))
}

fn quote_sale(session: &Session, shares: u128) -> Result<Order, TradeError> {
    Ok(warn_if_partial(session.state.create_router().quote_sell(session.asset, shares)?, shares))
}

fn warn_if_partial(order: Order, requested: u128) -> Order {
    if order.is_partial_fill(requested) {
        output::print_note("warning: the order book can fill only part of this trade");
    }
    order
}

/// Sends `order`, and returns the trade that its event reports.
async fn execute_order(
    session: &Session,
    order: &Order,
    slippage_bps: u16,
) -> Result<(TradeRecord, Receipt), TradeError> {
    let (market_id, deadline) = (session.market().id, session.get_deadline());
    let call = session.get_call_builder().place_order(market_id, order, session.holding(), slippage_bps, deadline);
    let receipt = session.send_call(&call).await?;
    let trade = session.find_trade(&receipt).ok_or(TradeError::MissingEvent(receipt.transaction_hash))?;
    Ok((trade, receipt))
}

/// The object `fields` extended by the keys that every trade has, and the same as a phrase.
fn describe_trade(session: &Session, shares: u128, amount: u128, mut fields: Value) -> (Value, String) {
    let (collateral, market) = (session.collateral(), session.market());
    let average_price = U256::from(amm::mul_div_down(amount, 10_u128.pow(PRICE_DECIMALS.into()), shares));
    insert_asset(&mut fields, market, session.asset);
    fields["shares"] = json!(collateral.format_exact(shares));
    fields["amount"] = json!(collateral.format_exact(amount));
    fields["averagePrice"] = json!(amount::format_exact(average_price, PRICE_DECIMALS));
    let text = format!(
        "{} shares of {:?} for {}, at {} a share",
        collateral.format_units(shares),
        market.format_asset(session.asset),
        collateral.format_with_symbol(amount),
        amount::format(average_price, PRICE_DECIMALS)
    );
    (fields, text)
}
