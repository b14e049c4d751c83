//! A market's recent trades, from event logs.

use std::sync::Arc;

use alloy_primitives::{Address, B256, U256};
use alloy_sol_types::SolEvent;
use construe_client::rpc::Log;
use construe_protocol::abi::Market::{Claimed, LiquidityAdded, LiquidityRemoved, Merged, Split};
use construe_protocol::market::Market;
use construe_protocol::market::trades::{TRADE_TOPICS, TradeRecord};
use leptos::prelude::*;

use crate::components::activity::{ActivityList, describe_trade};
use crate::components::untrusted_text;
use crate::platform::remote::Loaded;
use crate::state::account;
use crate::state::format::{self, format_collateral};
use crate::state::market::MarketState;
use crate::state::route::Page;
use crate::state::trades::MarketLogs;

/// The events besides trades. In each, the first data word is an amount of collateral, which replaces `{}`.
const AMOUNT_EVENTS: [(B256, &str); 5] = [
    (LiquidityAdded::SIGNATURE_HASH, "added {} of liquidity"),
    (LiquidityRemoved::SIGNATURE_HASH, "removed {} of liquidity"),
    (Split::SIGNATURE_HASH, "split {} into shares"),
    (Merged::SIGNATURE_HASH, "merged shares into {}"),
    (Claimed::SIGNATURE_HASH, "claimed {}"),
];

pub(super) fn render_activity(state: Loaded<MarketState>) -> AnyView {
    let market = &state.get().market;
    let events = TRADE_TOPICS.into_iter().chain(AMOUNT_EVENTS.map(|(signature, _)| signature)).collect();
    let list = ActivityList {
        label: "Activity",
        logs: MarketLogs::new([events, vec![U256::from(market.id).into()], Vec::new()], market.pool.created_at.into()),
        track_changes: Box::new(move || drop(state.get())),
        describe_log: Arc::new(move |log| describe_log(&state.get().market, log)),
        get_empty_message: Arc::new(move || match state.get().market.pool.volume {
            0 => "Nobody has traded yet.",
            _ => "This node has no recent record of trades. The chart still shows their prices.",
        }),
    };
    list.render()
}

/// In each event, `topics[2]` is the account.
fn describe_log(market: &Market, log: &Log) -> Option<AnyView> {
    let description = match TradeRecord::decode(&log.topics, &log.data) {
        Some(trade) => describe_trade(market, &trade),
        None => {
            let (_, template) = AMOUNT_EVENTS.iter().find(|(signature, _)| log.topics.first() == Some(signature))?;
            template.replace("{}", &format_collateral(U256::from_be_slice(log.data.get(..32)?)))
        }
    };
    let account = Address::from_word(*log.topics.get(2)?);
    let name = if account::get_address() == Some(account) {
        "You".to_owned()
    } else {
        format::abbreviate_hash(&account.to_string())
    };
    Some(
        view! { <a href=Page::Portfolio(Some(account)).to_href()>{name}</a>" "{untrusted_text(&description)} }
            .into_any(),
    )
}
