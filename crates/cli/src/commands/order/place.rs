//! `construe order place`

use construe_client::contracts::book::find_placed_order_id;
use construe_protocol::judging::prompt::format_iso_time;
use construe_protocol::market::Side;
use construe_protocol::market::book::{LimitOrder, floor_to_lot, format_price, parse_price, round_expiry_down};
use construe_protocol::market::spec::parse_future_time;
use serde_json::json;

use crate::target::SignerArgs;
use crate::trading::{AssetArgs, Session, TradeError, format_side, insert_asset};

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_name = "buy|sell", value_parser = parse_side)]
    side: Side,
    /// The limit price of one share, from 0.01 to 0.99
    #[arg(long, value_name = "P", allow_negative_numbers = true)]
    price: String,
    /// The number of shares. A sale also takes `all`
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    shares: String,
    /// A duration or a time, rounded down to an expiry that the book supports [default: the market's close]
    #[arg(long, value_name = "WHEN")]
    expires: Option<String>,
    /// Refuse the order if any of it would fill at once
    #[arg(long = "post-only")]
    is_post_only: bool,
    #[command(flatten)]
    asset: AssetArgs,
    #[command(flatten)]
    sender: SignerArgs,
}

impl Args {
    pub async fn run(self) -> Result<(), TradeError> {
        let price = parse_price(&self.price)?;
        let mut session = self.asset.open_session(Some(&self.sender)).await?;
        session.require_protocol_2("limit orders need")?;
        let expires_at = self.expires.as_deref().map(|text| parse_expiry(&session, text)).transpose()?.flatten();
        let shares = floor_to_lot(match self.side {
            Side::Buy => session.require_model().and_then(|()| session.parse_units("--shares", &self.shares))?,
            Side::Sell => session.prepare_sale(&self.shares).await?,
        });
        let order = LimitOrder {
            asset: session.asset,
            side: self.side,
            price,
            shares,
            expires_at,
            is_post_only: self.is_post_only,
        };
        let (market, collateral) = (session.market(), session.collateral());
        let limits = session.state.get_order_limits(&session.deployment);
        let quote = session.state.create_router().quote_limit_order(&order, session.holding(), &limits)?;
        let call = session.get_call_builder().place_limit_order(market.id, &quote, session.get_deadline());
        let receipt = session.send_call(&call).await?;

        let order_id = find_placed_order_id(&receipt.logs);
        let (filled_shares, filled_amount) =
            session.find_trade(&receipt).map_or((0, 0), |trade| (trade.shares, trade.amount));
        let mut fields = json!({
            "orderId": order_id.map(|id| id.to_string()),
            "side": format_side(self.side),
            "price": format_price(price),
            "shares": collateral.format_exact(shares),
            "filledShares": collateral.format_exact(filled_shares),
            "filledAmount": collateral.format_exact(filled_amount),
            "expiresAt": expires_at.map(format_iso_time),
        });
        insert_asset(&mut fields, market, session.asset);
        let fill_line = (filled_shares > 0).then(|| {
            let (shares, amount) =
                (collateral.format_units(filled_shares), collateral.format_with_symbol(filled_amount));
            format!("{shares} shares filled at once, for {amount}")
        });
        let order_line = order_id.map(|id| {
            format!(
                "order {id}: {} {} shares of {:?} at {}, until {}",
                format_side(self.side),
                collateral.format_units(shares.saturating_sub(filled_shares)),
                market.format_asset(session.asset),
                format_price(price),
                format_iso_time(expires_at.unwrap_or(market.pool.closes_at))
            )
        });
        let text = fill_line.into_iter().chain(order_line).collect::<Vec<_>>().join("\n");
        session.print_result(fields, text, Some(&receipt))
    }
}

/// `None` is the market's close.
fn parse_expiry(session: &Session, text: &str) -> Result<Option<u32>, TradeError> {
    let requested = parse_future_time(text, session.now()).ok_or_else(|| TradeError::InvalidExpiry(text.to_owned()))?;
    Ok(round_expiry_down(session.now(), requested, session.market().pool.closes_at)?)
}

fn parse_side(text: &str) -> Result<Side, &'static str> {
    let side = [Side::Buy, Side::Sell].into_iter().find(|side| text.trim().eq_ignore_ascii_case(format_side(*side)));
    side.ok_or("expected buy or sell")
}
