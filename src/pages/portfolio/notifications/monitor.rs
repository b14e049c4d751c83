//! Polls the account and the watched markets, and sends a notification for each change. Unlike every other poll, it
//! runs in a hidden tab.

use std::collections::BTreeMap;
use std::rc::{Rc, Weak};
use std::time::Duration;

use alloy_primitives::Address;
use construe_client::contracts::markets::MarketReadError;
use construe_client::transport::{now, sleep};
use construe_protocol::market::book::format_price;
use construe_protocol::market::{Position, Side};
use leptos::prelude::*;

use super::changes::{find_moved_outcome, list_fills, list_new_todos};
use crate::pages::portfolio::{PortfolioState, orders};
use crate::platform::browser::spawn;
use crate::platform::notification::{self, NotificationError};
use crate::state::chain::get_chain;
use crate::state::format::{format_probability, format_units};
use crate::state::notification_settings::get_threshold_points;
use crate::state::route::Page;
use crate::state::{account, watchlist};

const CHECK_INTERVAL: Duration = Duration::from_secs(30);
/// Further events of one check are summarized in one notification.
const MAX_NOTIFICATIONS_PER_CHECK: usize = 4;

thread_local! {
    static LAST_CHECK: ArcRwSignal<Option<CheckResult>> = ArcRwSignal::default();
}

/// The device time at which a check finished in Unix seconds, or its first error.
type CheckResult = Result<u64, String>;

struct Message {
    title: String,
    body: String,
    href: String,
}

/// What the previous checks read. The first read of an account or a market causes no notification.
#[derive(Default)]
struct Monitor {
    portfolio: Option<PortfolioState>,
    /// Each watched market's prices at its first read or its last notification. `None` once its pool has closed.
    baselines: BTreeMap<u64, Option<Vec<f64>>>,
    messages: Vec<Message>,
}

/// Runs the monitor whenever notifications are enabled, until the calling view is disposed.
pub fn start_monitor() {
    // A change of the account restarts the monitor, so that its baseline is read at once.
    let inputs = Memo::new(|_| get_threshold_points().map(|_| account::get_address()));
    // Each run drops the token of the previous one, which stops its loop.
    Effect::new(move |_: Option<Rc<()>>| {
        let token = Rc::new(());
        LAST_CHECK.with(|last_check| last_check.set(None));
        if let Some(account) = inputs.get() {
            spawn(run_checks(account, Rc::downgrade(&token)));
        }
        token
    });
}

/// `None` until a check has finished. It is reactive.
pub(super) fn get_last_check() -> Option<CheckResult> {
    LAST_CHECK.with(ArcRwSignal::get)
}

async fn run_checks(account: Option<Address>, token: Weak<()>) {
    let mut monitor = Monitor::default();
    while token.strong_count() > 0 {
        if notification::check_permission().is_ok() {
            let error = monitor.check_all(account).await;
            if token.strong_count() > 0 {
                let send_error = send_messages(std::mem::take(&mut monitor.messages)).err();
                let error = error.or(send_error.map(|error| error.to_string()));
                LAST_CHECK.with(|last_check| last_check.set(Some(error.map_or(Ok(now().as_secs()), Err))));
            }
        }
        sleep(CHECK_INTERVAL).await;
    }
}

fn send_messages(mut messages: Vec<Message>) -> Result<(), NotificationError> {
    if messages.len() > MAX_NOTIFICATIONS_PER_CHECK {
        let rest = messages.split_off(MAX_NOTIFICATIONS_PER_CHECK - 1);
        let titles: Vec<_> =
            rest.iter().take(MAX_NOTIFICATIONS_PER_CHECK).map(|message| message.title.as_str()).collect();
        let title = format!("And {} more", rest.len());
        messages.push(Message { title, body: titles.join("\n"), href: rest[0].href.clone() });
    }
    messages.iter().try_for_each(|Message { title, body, href }| notification::show_notification(title, body, href))
}

impl Monitor {
    /// Returns the first error. A read that fails keeps its baseline, so its changes are reported by a later check.
    async fn check_all(&mut self, account: Option<Address>) -> Option<String> {
        let mut first_error = None;
        if let Some(account) = account {
            match PortfolioState::fetch(account).await {
                Ok(portfolio) => self.compare_portfolio(portfolio),
                Err(error) => first_error = Some(error.to_string()),
            }
        }
        let watched_ids = untrack(watchlist::list_ids);
        self.baselines.retain(|id, _| watched_ids.contains(id));
        for id in watched_ids {
            if let Err(error) = self.check_prices(id).await {
                return first_error.or(Some(error.to_string()));
            }
        }
        first_error
    }

    fn compare_portfolio(&mut self, current: PortfolioState) {
        if let Some(previous) = &self.portfolio {
            let fills: Vec<_> = current
                .statement
                .positions
                .iter()
                .flat_map(|position| describe_fills(position, previous, &current))
                .collect();
            for todo in list_new_todos(&previous.todos, &current.todos) {
                let repeats_fill = todo.task == orders::COLLECT_TASK && fills.iter().any(|fill| fill.href == todo.href);
                if !repeats_fill {
                    let title = format!("To do: {}", todo.task);
                    self.messages.push(Message { title, body: todo.subject.clone(), href: todo.href.clone() });
                }
            }
            self.messages.extend(fills);
        }
        self.portfolio = Some(current);
    }

    async fn check_prices(&mut self, id: u64) -> Result<(), MarketReadError> {
        if self.baselines.get(&id).is_some_and(Option::is_none) {
            return Ok(());
        }
        let list = get_chain().markets.list_markets(Some(id), 1).await?;
        // For an id above the latest, the list has the latest market.
        let Some(market) = list.markets.first().filter(|market| market.id == id) else { return Ok(()) };
        let prices = market.get_prices();
        let Some(baseline) = self.baselines.entry(id).or_insert_with(|| Some(prices.clone())) else { return Ok(()) };
        if let Some(outcome) =
            untrack(get_threshold_points).and_then(|points| find_moved_outcome(baseline, &prices, points))
        {
            let [from, to] = [baseline[outcome], prices[outcome]].map(format_probability);
            let title = format!("{} moved from {from} to {to}", market.terms.outcomes[outcome]);
            self.messages.push(Message {
                title,
                body: market.terms.question.clone(),
                href: Page::Market(id).to_href(),
            });
            *baseline = prices;
        }
        if list.snapshot.timestamp >= market.get_pool_closing_time().into() {
            self.baselines.insert(id, None);
        }
        Ok(())
    }
}

fn describe_fills(
    Position { market, .. }: &Position,
    previous: &PortfolioState,
    current: &PortfolioState,
) -> Vec<Message> {
    let Some(maker) = orders::find_maker_state(&current.orders, market.id) else { return Vec::new() };
    let fills = list_fills(orders::find_maker_state(&previous.orders, market.id), maker);
    let messages = fills.into_iter().map(|(order, shares)| {
        let verb = if order.side == Side::Buy { "bought" } else { "sold" };
        let extent = if order.open_shares > 0 { "partly filled" } else { "filled" };
        let (asset, price) = (market.format_asset(order.asset), format_price(order.price));
        Message {
            title: format!("Order {extent}: {verb} {} {asset} at {price}", format_units(shares)),
            body: market.terms.question.clone(),
            href: Page::Market(market.id).to_href(),
        }
    });
    messages.collect()
}
