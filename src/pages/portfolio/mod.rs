//! `#/portfolio/:address`: what to do next, and what each position has made or lost, on every deployment.

mod awards;
mod court_todos;
mod export;
pub mod notifications;
mod orders;
mod other_deployments;
mod position;
mod todo;

use alloy_primitives::Address;
use construe_client::contracts::portfolio::AccountStatement;
use construe_protocol::market::{Payout, Position};
use leptos::prelude::*;

use self::court_todos::CourtAccount;
use self::position::{PAGE_ROW_COUNT, render_table, render_totals};

use crate::components::{
    button, copyable_hash, empty_state_view, get_selected_tab, heading, icon, reactive_view, remount_view, tabs,
};
use crate::platform::browser;
use crate::platform::remote::{Loaded, Remote};
use crate::state::account;
use crate::state::chain::get_chain;
use crate::state::court::{CourtLoadError, get_court_client};
use crate::state::format::format_collateral;
use crate::state::orders::get_book_client;
use crate::state::route::Page;
use crate::wallet;

const TABS: &[(&str, &str)] = &[
    ("open", "Open"),
    ("orders", "Orders"),
    ("liquidity", "Liquidity"),
    ("created", "Created"),
    ("settled", "Settled"),
    ("history", "History"),
];

/// An action that an address can take.
#[derive(Clone, Debug, PartialEq)]
struct Todo {
    task: String,
    /// The question or the case that it concerns.
    subject: String,
    deadline: Option<u64>,
    href: String,
}

/// An address's positions and to-dos on the open deployment.
#[derive(PartialEq)]
struct PortfolioState {
    account: Address,
    statement: AccountStatement,
    orders: orders::MarketOrders,
    todos: Vec<Todo>,
}

impl PortfolioState {
    async fn fetch(account: Address) -> Result<Self, CourtLoadError> {
        let (portfolio, court) =
            futures::join!(awards::fetch_portfolio(account), CourtAccount::fetch(get_court_client(), account));
        let (portfolio, court) = (portfolio?, court?);
        let now = portfolio.snapshot.timestamp;
        get_chain().observe_block_time(now);
        let statement = AccountStatement::new(portfolio, court.balance);
        let court_todos = court.list_todos(&get_chain().markets, &statement.positions).await?;
        let orders = orders::fetch_orders(&get_book_client(), &statement.positions, account).await?;
        let withdrawal = (statement.court_balance > 0).then(|| Todo {
            task: format!("Collect {}", format_collateral(statement.court_balance)),
            subject: "Stakes and bonds from closed cases and votes".to_owned(),
            deadline: None,
            href: Page::Portfolio(Some(account)).to_href(),
        });
        let order_todos = orders::list_todos(&statement.positions, &orders, now);
        let other_todos = court_todos.into_iter().chain(withdrawal).chain(order_todos).collect();
        Ok(Self { account, todos: todo::collect_todos(&statement.positions, other_todos, now), statement, orders })
    }

    fn list_claims(&self) -> Vec<(u64, Payout)> {
        let positions = self.statement.positions.iter();
        positions.filter_map(|position| Some((position.market.id, position.claimable?))).collect()
    }
}

/// The header's badge with the connected account's to-do count.
pub fn render_todo_count() -> AnyView {
    reactive_view(|| {
        let account = account::get_address()?;
        let holdings = Remote::polled(60, move || PortfolioState::fetch(account));
        Some(reactive_view(move || {
            let count = holdings.get().map(|holdings| holdings.todos.len()).filter(|count| *count > 0)?;
            Some(
                view! { <span class="count">{count.to_string()}<span class="visually-hidden">" to do"</span></span> }
                    .into_any(),
            )
        }))
    })
}

pub fn render_page(address: Option<Address>) -> AnyView {
    let body = reactive_view(move || match address.or_else(account::get_address) {
        Some(account) => {
            let open_portfolio =
                Remote::polled(10, move || PortfolioState::fetch(account)).render_once(render_overview);
            remount_view(other_deployments::render_sections(account, open_portfolio))
        }
        None => {
            let address_form =
                wallet::render_address_form("Or see any address", |address| Page::Portfolio(Some(address)).navigate());
            let options = view! { {button("primary", "Connect a wallet", wallet::open_connect_dialog)} {address_form} };
            remount_view(empty_state_view("Your positions, payouts and deadlines will show here.", options.into_any()))
        }
    });
    let owner = reactive_view(move || address.or_else(account::get_address).map(copyable_hash));
    let notifications =
        view! { <a class="button quiet" href=Page::Notifications.to_href()>{icon("bell")}"Notifications"</a> };
    view! { <div class="stack loose"><div class="row spread">{heading("Portfolio")}<div class="row">{owner}{notifications}</div></div>{body}</div> }
        .into_any()
}

fn render_overview(holdings: Loaded<PortfolioState>) -> AnyView {
    let row_limit = RwSignal::new(PAGE_ROW_COUNT);
    let export = move |_| {
        let holdings = holdings.get();
        browser::download_file(
            &format!("construe-{}.csv", holdings.account),
            "text/csv",
            export::format_csv(&holdings.statement.positions).as_bytes(),
        );
    };
    let is_history_open = Memo::new(|_| get_selected_tab(TABS) == "history");
    let open_tab = reactive_view(move || match is_history_open.get() {
        true => remount_view(untrack(|| orders::render_history(holdings))),
        false => remount_view(reactive_view(move || render_open_tab(&holdings.get(), row_limit))),
    });
    view! {
        {reactive_view(move || render_totals(&holdings.get().statement, &get_chain().deployment.collateral))}
        {reactive_view(move || todo::render_list(&holdings.get()))}
        <section class="stack" aria-label="Positions">
            <div class="row spread">
                <h2>"Positions"</h2>
                <button class="button quiet" on:click=export>{icon("download")}"Export CSV"</button>
            </div>
            {tabs("Positions", TABS)}
            {open_tab}
            {awards::render_award_search(holdings.get().account)}
        </section>
    }
    .into_any()
}

fn render_open_tab(portfolio: &PortfolioState, row_limit: RwSignal<usize>) -> AnyView {
    let (filter, empty_message): (fn(&Position) -> bool, _) = match get_selected_tab(TABS) {
        "orders" => return orders::render_orders(portfolio),
        "liquidity" => {
            (|position| position.holding.liquidity > 0 && !position.is_settled(), "This address provides no liquidity.")
        }
        "created" => {
            (|position| position.market.pool.creator == position.holding.account, "This address has created no market.")
        }
        "settled" => (Position::is_settled, "No market of this address has settled yet."),
        _ => (|position| !position.is_settled(), "This address has no open position."),
    };
    render_table(&portfolio.statement.positions, filter, &get_chain().deployment, row_limit).unwrap_or_else(|| {
        empty_state_view(
            empty_message,
            view! { <a class="button" href=Page::Markets.to_href()>"Browse markets"</a> }.into_any(),
        )
    })
}
