//! An address's limit orders, credit offers and trades on the open deployment.

use std::sync::Arc;

use alloy_primitives::Address;
use construe_client::contracts::book::BookClient;
use construe_client::contracts::markets::MarketReadError;
use construe_client::rpc::Log;
use construe_protocol::market::book::MakerState;
use construe_protocol::market::trades::{TRADE_TOPICS, TradeRecord};
use construe_protocol::market::{Market, MarketStage, Position};
use leptos::prelude::*;

use super::{PortfolioState, Todo};
use crate::components::activity::{ActivityList, describe_trade};
use crate::components::{empty_state_view, untrusted_text};
use crate::platform::remote::Loaded;
use crate::state::format::format_collateral;
use crate::state::route::Page;
use crate::state::trades::MarketLogs;
use crate::wallet;

pub(super) const COLLECT_TASK: &str = "Collect filled or expired orders";

/// An address's orders, by market id.
pub(super) type MarketOrders = Vec<(u64, MakerState)>;

/// Settled markets are skipped, since a claim pays for their orders.
pub(super) async fn fetch_orders(
    book: &BookClient,
    positions: &[Position],
    account: Address,
) -> Result<MarketOrders, MarketReadError> {
    let open = positions.iter().filter(|position| position.has_open_orders());
    let market_ids: Vec<u64> = open.map(|position| position.market.id).collect();
    let states = book.get_maker_states(&market_ids, account).await?;
    Ok(market_ids.into_iter().zip(states).collect())
}

pub(super) fn list_todos(positions: &[Position], orders: &MarketOrders, now: u64) -> Vec<Todo> {
    let to_todo = |position: &Position| {
        let Market { id, terms, .. } = &position.market;
        let task = if find_maker_state(orders, *id)?.has_collectable(now) {
            COLLECT_TASK
        } else if position.stage != MarketStage::Trading && position.holding.order_cash > 0 {
            "Cancel bids that can no longer fill"
        } else {
            return None;
        };
        Some(Todo {
            task: task.to_owned(),
            subject: terms.question.clone(),
            deadline: None,
            href: Page::Market(*id).to_href(),
        })
    };
    positions.iter().filter_map(to_todo).collect()
}

pub(super) fn find_maker_state(orders: &MarketOrders, market_id: u64) -> Option<&MakerState> {
    orders.iter().find(|(id, _)| *id == market_id).map(|(_, maker)| maker)
}

pub(super) fn render_orders(portfolio: &PortfolioState) -> AnyView {
    let render_market = |position: &Position| {
        let Position { market, holding, .. } = position;
        let maker = find_maker_state(&portfolio.orders, market.id);
        let orders = maker.and_then(|maker| wallet::render_orders(market, holding, maker));
        let credit_offer = (holding.offered_credit > 0 && !position.is_settled()).then(|| {
            let href = Page::Market(market.id).to_href_with(&[("tab", "credit")]);
            let text = format!("{} of credit is on offer", format_collateral(holding.offered_credit));
            view! { <p class="small"><a href=href>{text}</a></p> }.into_any()
        });
        (orders.is_some() || credit_offer.is_some()).then(|| {
            view! { <div class="card stack tight">{render_question(market)}{orders}{credit_offer}</div> }.into_any()
        })
    };
    let sections: Vec<_> = portfolio.statement.positions.iter().filter_map(render_market).collect();
    if sections.is_empty() {
        let link = view! { <a class="button" href=Page::Markets.to_href()>"Browse markets"</a> };
        return empty_state_view("This address has no open order and no credit on offer.", link.into_any());
    }
    sections.into_any()
}

pub(super) fn render_history(portfolio: Loaded<PortfolioState>) -> AnyView {
    let PortfolioState { account, statement, .. } = &*portfolio.get();
    let oldest = statement.positions.iter().map(|position| u64::from(position.market.pool.created_at)).min();
    let list = ActivityList {
        label: "Trade history",
        logs: MarketLogs::new([TRADE_TOPICS.into(), Vec::new(), vec![account.into_word()]], oldest.unwrap_or(u64::MAX)),
        track_changes: Box::new(move || drop(portfolio.get())),
        describe_log: Arc::new(move |log| describe_log(&portfolio.get().statement.positions, log)),
        get_empty_message: Arc::new(|| "This node has no record of a trade by this address."),
    };
    list.render()
}

fn describe_log(positions: &[Position], log: &Log) -> Option<AnyView> {
    let trade = TradeRecord::decode(&log.topics, &log.data)?;
    let market = &positions.iter().find(|position| position.market.id == trade.market_id)?.market;
    let mut description = describe_trade(market, &trade);
    description[..1].make_ascii_uppercase();
    Some(view! { {render_question(market)}" "<br />{untrusted_text(&description)} }.into_any())
}

fn render_question(market: &Market) -> AnyView {
    view! { <a class="question" href=Page::Market(market.id).to_href()>{untrusted_text(&market.terms.question)}</a> }
        .into_any()
}
