//! `construe order list`

use alloy_primitives::Address;
use construe_client::contracts::book::BookClient;
use construe_client::contracts::markets::{MarketClient, MarketReadError};
use construe_client::rpc::Rpc;
use construe_protocol::address::parse_address;
use construe_protocol::deployment::Collateral;
use construe_protocol::judging::prompt::format_iso_time;
use construe_protocol::market::Market;
use construe_protocol::market::book::{OpenOrder, format_price};
use serde_json::{Value, json};

use crate::output::{self, FormatArgs};
use crate::target::{SignerArgs, TargetArgs};
use crate::trading::{TradeError, format_side, insert_asset};

#[derive(clap::Args)]
pub struct Args {
    /// [default: every market]
    #[arg(value_name = "MARKET_ID")]
    market_id: Option<u64>,
    /// The account [default: that of the signing key]
    #[arg(long, value_parser = parse_address)]
    address: Option<Address>,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    sender: SignerArgs,
}

impl Args {
    pub async fn run(self) -> Result<(), TradeError> {
        let account = self.address.map_or_else(|| self.sender.load_key().map(|key| key.address()), Ok)?;
        let deployment = self.target.load_deployment().await?;
        let rpc = Rpc::new(&deployment.rpcs);
        let markets = MarketClient::new(rpc.clone(), deployment.contracts.lens, deployment.protocol);
        let (now, mut positions) = match self.market_id {
            Some(market_id) => {
                let page = markets.get_market(market_id, Some(account)).await?;
                (page.snapshot.timestamp, vec![(page.market, page.holding)])
            }
            None => match markets.get_portfolio(account).await? {
                portfolio if portfolio.unread_count == 0 => (portfolio.snapshot.timestamp, portfolio.positions),
                _ => return Err(MarketReadError::Incomplete("the portfolio").into()),
            },
        };
        positions.retain(|(market, holding)| holding.order_count > 0 && market.get_result(now).is_none());
        let market_ids: Vec<u64> = positions.iter().map(|(market, _)| market.id).collect();
        let states = BookClient::new(rpc, &deployment).get_maker_states(&market_ids, account).await?;
        let orders = positions
            .iter()
            .zip(&states)
            .flat_map(|((market, _), state)| state.orders.iter().map(move |order| (market, order)));
        let collateral = &deployment.collateral;
        if self.format.json {
            let orders = orders.map(|(market, order)| serialize_order(market, order, collateral, now));
            return Ok(output::print_json(&json!({ "orders": orders.collect::<Value>() }))?);
        }
        let rows: Vec<_> = orders.map(|(market, order)| format_order(market, order, collateral, now)).collect();
        let header = format_row(["MARKET", "ORDER", "SIDE", "PRICE", "OPEN", "FILLED", "EXPIRES", "OUTCOME"]);
        Ok(output::print_text(if rows.is_empty() {
            "no orders".to_owned()
        } else {
            format!("{header}\n{}", rows.join("\n"))
        })?)
    }
}

fn serialize_order(market: &Market, order: &OpenOrder, collateral: &Collateral, now: u64) -> Value {
    let mut fields = json!({
        "marketId": market.id.to_string(),
        "orderId": order.id.to_string(),
        "side": format_side(order.side),
        "price": format_price(order.price),
        "shares": collateral.format_exact(order.open_shares),
        "filledShares": collateral.format_exact(order.filled_shares),
        "expiresAt": order.expires_at.map(format_iso_time),
        "expired": order.is_expired(now),
    });
    insert_asset(&mut fields, market, order.asset);
    fields
}

fn format_order(market: &Market, order: &OpenOrder, collateral: &Collateral, now: u64) -> String {
    let expiry = match order.expires_at {
        _ if order.is_expired(now) => "expired".to_owned(),
        Some(time) => format_iso_time(time),
        None => "at the close".to_owned(),
    };
    format_row([
        &market.id.to_string(),
        &order.id.to_string(),
        format_side(order.side),
        &format_price(order.price),
        &collateral.format_units(order.open_shares),
        &collateral.format_units(order.filled_shares),
        &expiry,
        &format!("{:?}", market.format_asset(order.asset)),
    ])
}

fn format_row([market, order, side, price, open, filled, expiry, outcome]: [&str; 8]) -> String {
    format!("{market:>6}  {order:>5}  {side:<4}  {price:>5}  {open:>12}  {filled:>12}  {expiry:<20}  {outcome}")
}
