//! Read-only sections for the listed deployments that this tab has not opened.

use std::rc::Rc;

use alloy_primitives::Address;
use construe_client::contracts::book::BookClient;
use construe_client::contracts::court::CourtClient;
use construe_client::contracts::markets::MarketClient;
use construe_client::contracts::portfolio::AccountStatement;
use construe_client::rpc::Rpc;
use construe_protocol::deployment::Deployment;
use construe_protocol::market::Position;
use leptos::prelude::*;

use super::court_todos::CourtAccount;
use super::position::{PAGE_ROW_COUNT, render_table, render_totals};
use super::{Todo, orders, todo};
use crate::components::{reactive_view, untrusted_text};
use crate::platform::remote::{Loaded, Remote};
use crate::platform::router::{format_fragment, with_query_param};
use crate::state::chain::get_chain;
use crate::state::court::CourtLoadError;
use crate::state::deployments::{self, apply_endpoints, format_name};
use crate::state::route::Page;

/// `open_portfolio`, followed by a section for each other deployment. Each loads and fails independently.
pub(super) fn render_sections(account: Address, open_portfolio: AnyView) -> AnyView {
    let open = &get_chain().deployment;
    let others = deployments::list_deployments().iter().filter(|other| other.id != open.id);
    let sections: Vec<_> = others.map(|other| render_other(other, account)).collect();
    if sections.is_empty() {
        return open_portfolio;
    }
    view! { {render_section(open, ().into_any(), open_portfolio)}{sections} }.into_any()
}

fn render_section(deployment: &Deployment, link: AnyView, content: AnyView) -> AnyView {
    let name = format_name(deployment);
    let summary = format!("Protocol {} · {}", deployment.protocol, deployment.collateral.symbol);
    let title = view! { <div><h2>{untrusted_text(&name)}</h2><p class="small muted">{summary}</p></div> }.into_any();
    view! {
        <section class="deployment stack loose" aria-label=name>
            <div class="row spread">{title}{link}</div>
            {content}
        </section>
    }
    .into_any()
}

fn render_other(deployment: &'static Deployment, account: Address) -> AnyView {
    // Not polled: a confirmed transaction waits for every polled read, and must not wait for another chain's host.
    let statement =
        Remote::once(move || async move { AccountStatement::fetch(&apply_endpoints(deployment), account).await });
    let content = statement.render_once(move |statement| render_statement(statement, deployment, account));
    // Each deployment stores its own connected account, so the link carries the address.
    let href = Page::Portfolio(Some(account)).to_href_with(&[("on", &deployment.id)]);
    render_section(deployment, view! { <a class="button" href=href>"Open to trade or claim"</a> }.into_any(), content)
}

/// The to-dos load after the positions, which stay visible if they fail.
fn render_todos(statement: Loaded<AccountStatement>, deployment: &'static Deployment, account: Address) -> AnyView {
    let todos = Remote::once(move || fetch_todos(statement.get(), apply_endpoints(deployment), account));
    reactive_view(move || {
        if let Some(cause) = todos.get_error() {
            return Some(
                view! { <p class="small muted">{format!("The to-dos could not be read: {cause}.")}</p> }.into_any(),
            );
        }
        let items: Vec<_> = todos.get()?.iter().map(todo::render_item).collect();
        (!items.is_empty()).then(|| view! { <div><h3>"To do"</h3><ul class="list todos">{items}</ul></div> }.into_any())
    })
}

/// Claims are left out, because the totals and the table show them.
async fn fetch_todos(
    statement: Rc<AccountStatement>,
    deployment: Deployment,
    account: Address,
) -> Result<Vec<Todo>, CourtLoadError> {
    let (rpc, contracts, protocol) = (Rpc::new(&deployment.rpcs), &deployment.contracts, deployment.protocol);
    let positions: Vec<_> =
        statement.positions.iter().filter(|position| position.claimable.is_none()).cloned().collect();
    let court = CourtAccount::fetch(CourtClient::new(rpc.clone(), contracts.court_lens, protocol), account).await?;
    let now = court.now;
    let mut todos = court.list_todos(&MarketClient::new(rpc.clone(), contracts.lens, protocol), &positions).await?;
    let orders = orders::fetch_orders(&BookClient::new(rpc, &deployment), &positions, account).await?;
    todos.extend(orders::list_todos(&positions, &orders, now));
    let relink = |todo: Todo| Todo { href: replace_deployment(&todo.href, &deployment.id), ..todo };
    Ok(todo::collect_todos(&positions, todos, now).into_iter().map(relink).collect())
}

/// Returns the route `href` on deployment `id`.
fn replace_deployment(href: &str, id: &str) -> String {
    let (path, query) = href.split_once('?').unwrap_or((href, ""));
    format_fragment(path.trim_start_matches('#'), &with_query_param(query, "on", id))
}

fn render_statement(loaded: Loaded<AccountStatement>, deployment: &'static Deployment, account: Address) -> AnyView {
    let (statement, collateral, row_limit) = (loaded.get(), &deployment.collateral, RwSignal::new(PAGE_ROW_COUNT));
    let render_paragraph = |text: String| view! { <p>{text}</p> }.into_any();
    let court_note = (statement.court_balance > 0).then(|| {
        let amount = collateral.format_with_symbol(statement.court_balance);
        render_paragraph(format!("The court owes {amount} in stakes and bonds."))
    });
    let table = reactive_view(move || {
        render_table(&loaded.get().positions, Position::is_outstanding, deployment, row_limit)
            .unwrap_or_else(|| render_paragraph("No open position and no unclaimed market payout.".to_owned()))
    });
    view! {
        <div class="stack">
            {render_totals(&statement, collateral)}
            {court_note}
            {render_todos(loaded, deployment, account)}
            {table}
            <p class="small muted">"Not audited: these figures are as the RPC host reports them. Open a market to audit it."</p>
        </div>
    }
    .into_any()
}
