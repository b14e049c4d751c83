//! `construe order cancel` and `collect`

use std::collections::BTreeSet;
use std::num::ParseIntError;

use construe_client::contracts::transactions::ContractCall;
use construe_protocol::market::Release;
use serde_json::{Value, json};

use crate::target::SignerArgs;
use crate::trading::{MarketArgs, Session, TradeError, insert_asset, is_all};

#[derive(clap::Args)]
pub struct CollectArgs {
    #[command(flatten)]
    market: MarketArgs,
    /// Leave the collateral in the market, where the next buy order spends it first
    #[arg(long)]
    keep_funds: bool,
    #[command(flatten)]
    sender: SignerArgs,
}

#[derive(clap::Args)]
pub struct CancelArgs {
    #[command(flatten)]
    collect: CollectArgs,
    /// The ids that `order place` and `order list` print, or `all`
    #[arg(value_name = "ORDER_ID", required = true, value_parser = parse_selector)]
    selectors: Vec<OrderSelector>,
}

#[derive(Clone, Copy)]
enum OrderSelector {
    All,
    Id(u32),
}

impl CollectArgs {
    pub async fn run(self) -> Result<(), TradeError> {
        let session = self.open_session().await?;
        let (maker, now) = (&session.state.maker, session.now());
        let call = maker
            .has_collectable(now)
            .then(|| session.get_call_builder().collect_fills(session.market().id, self.keep_funds));
        self.release_orders(&session, call, maker.quote_collection(now), &[]).await
    }

    async fn open_session(&self) -> Result<Session, TradeError> {
        let session = self.market.open_session(Some(&self.sender)).await?;
        session.require_protocol_2("limit orders need")?;
        session.require_unsettled()?;
        Ok(session)
    }

    /// Sends `call`, which is quoted to release `release`. Without a call, it reports that nothing was released.
    async fn release_orders(
        &self,
        session: &Session,
        call: Option<ContractCall>,
        release: Release,
        cancelled_ids: &[u32],
    ) -> Result<(), TradeError> {
        let (receipt, release) = match call {
            Some(call) => (Some(session.send_idempotent_call(&call).await?), release),
            None => (None, Release::default()),
        };
        let (market, collateral) = (session.market(), session.collateral());
        let (mut fields, credit_note) = session.describe_proceeds(if self.keep_funds { 0 } else { release.cash });
        let serialize_shares = |&(asset, shares)| {
            let mut fields = json!({ "shares": collateral.format_exact(shares) });
            insert_asset(&mut fields, market, asset);
            fields
        };
        fields["shares"] = release.shares.iter().map(serialize_shares).collect::<Value>();
        fields["cancelled"] = cancelled_ids.iter().map(u32::to_string).collect::<Value>();

        let mut lines: Vec<_> = cancelled_ids.iter().map(|id| format!("cancelled order {id}")).collect();
        lines.extend(release.shares.iter().map(|(asset, shares)| {
            format!("received {} shares of {:?}", collateral.format_units(*shares), market.format_asset(*asset))
        }));
        let verb = if self.keep_funds { "kept in the market:" } else { "withdrew" };
        lines.extend(
            (release.cash > 0).then(|| format!("{verb} {}{credit_note}", collateral.format_with_symbol(release.cash))),
        );
        let text = if lines.is_empty() { "nothing to cancel or collect".to_owned() } else { lines.join("\n") };
        session.print_result(fields, text, receipt.as_ref())
    }
}

impl CancelArgs {
    pub async fn run(self) -> Result<(), TradeError> {
        let session = self.collect.open_session().await?;
        let (market_id, maker) = (session.market().id, &session.state.maker);
        let mut order_ids = BTreeSet::new();
        for selector in self.selectors {
            match selector {
                OrderSelector::All => order_ids.extend(maker.orders.iter().map(|order| order.id)),
                OrderSelector::Id(id) if maker.orders.iter().any(|order| order.id == id) => order_ids.extend([id]),
                OrderSelector::Id(order_id) => return Err(TradeError::UnknownOrder { market_id, order_id }),
            }
        }
        let order_ids = Vec::from_iter(order_ids);
        let call = (!order_ids.is_empty())
            .then(|| session.get_call_builder().cancel_orders(market_id, &order_ids, self.collect.keep_funds));
        self.collect.release_orders(&session, call, maker.quote_cancellation(&order_ids), &order_ids).await
    }
}

fn parse_selector(text: &str) -> Result<OrderSelector, ParseIntError> {
    if is_all(text) { Ok(OrderSelector::All) } else { text.trim().parse().map(OrderSelector::Id) }
}
