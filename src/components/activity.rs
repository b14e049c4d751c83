//! A paged list of the Market's events.

use std::sync::Arc;

use construe_client::rpc::Log;
use construe_protocol::market::trades::TradeRecord;
use construe_protocol::market::{Market, Side};
use leptos::prelude::*;

use super::{button, empty_state_view};
use crate::platform::remote::Remote;
use crate::state::format::{self, format_collateral, format_units};
use crate::state::trades::MarketLogs;

const PAGE_ROW_COUNT: usize = 20;

type LogRenderer = dyn Fn(&Log) -> Option<AnyView> + Send + Sync;

pub struct ActivityList {
    pub label: &'static str,
    pub logs: MarketLogs,
    /// The logs are fetched again when a signal that this reads changes.
    pub track_changes: Box<dyn Fn()>,
    /// `None` omits the log.
    pub describe_log: Arc<LogRenderer>,
    pub get_empty_message: Arc<dyn Fn() -> &'static str + Send + Sync>,
}

impl ActivityList {
    pub fn render(self) -> AnyView {
        let Self { label, logs, track_changes, describe_log, get_empty_message } = self;
        let row_limit = RwSignal::new(PAGE_ROW_COUNT);
        let recent = Remote::once(move || logs.clone().fetch_dated_logs(row_limit.get_untracked()));
        Effect::new(move |previous_run: Option<()>| {
            track_changes();
            row_limit.track();
            previous_run.inspect(|()| recent.refetch());
        });
        recent.render(move |recent| {
            let render_row = |(log, time): &(Log, Option<u64>)| {
                let time = time.map(format::format_datetime).unwrap_or_default();
                Some(view! { <li><p>{describe_log(log)?}</p><span class="muted">{time}</span></li> }.into_any())
            };
            let rows: Vec<_> = recent.logs.iter().filter_map(render_row).collect();
            let show_earlier = move || row_limit.set(row_limit.get_untracked() + PAGE_ROW_COUNT);
            let more_button = recent.has_more.then(|| button("", "Show earlier", show_earlier));
            if rows.is_empty() {
                return empty_state_view(get_empty_message(), more_button.into_any());
            }
            view! { <ul class="list activity" aria-label=label>{rows}</ul><div class="row">{more_button}</div> }
                .into_any()
        })
    }
}

/// `bought 187.25 Yes for 100.00 USDC at 0.534`.
pub fn describe_trade(market: &Market, trade: &TradeRecord) -> String {
    format!(
        "{} {} {} for {} at {}{}",
        if trade.side == Side::Buy { "bought" } else { "sold" },
        format_units(trade.shares),
        market.format_asset(trade.asset),
        format_collateral(trade.amount),
        format::format_average_price(trade.amount, trade.shares),
        if trade.is_maker { ", by limit order" } else { "" }
    )
}
