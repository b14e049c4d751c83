//! An address's pending actions, sorted by deadline.

use construe_protocol::market::{MAX_CLAIMS_PER_TRANSACTION, MarketStage, NextStep, Position};
use leptos::prelude::*;

use super::{PortfolioState, Todo, export};
use crate::components::{button, icon, time_with_countdown, untrusted_text};
use crate::platform::browser;
use crate::state::format::format_collateral;
use crate::state::route::Page;
use crate::wallet;

const MAX_VISIBLE_TODOS: usize = 20;

pub(super) fn collect_todos(positions: &[Position], court: Vec<Todo>, now: u64) -> Vec<Todo> {
    let mut todos: Vec<Todo> = Vec::new();
    for todo in positions.iter().filter_map(|position| get_position_todo(position, now)).chain(court) {
        let get_sort_key = |todo: &Todo| todo.deadline.unwrap_or(u64::MAX);
        todos.insert(todos.partition_point(|other| get_sort_key(other) <= get_sort_key(&todo)), todo);
    }
    todos
}

fn get_position_todo(position: &Position, now: u64) -> Option<Todo> {
    let Position { market, holding, .. } = position;
    let max_payout = (0..market.pool.outcomes).map(|outcome| holding.compute_payout(market, outcome).total()).max()?;
    let (task, due) = match (position.claimable, market.get_next_step(now)) {
        (Some(payout), _) => (format!("Claim {}", format_collateral(payout.total())), None),
        _ if max_payout == 0 => return None,
        _ if position.stage == MarketStage::Proposed && position.payout < max_payout => {
            ("Check the verdict before disputes close".to_owned(), market.get_dispute_deadline())
        }
        (_, Some(NextStep::StartInvestigation)) if market.terms.schedule.is_some() && market.resolution.round > 0 => {
            ("Start the next round".to_owned(), Some(market.get_verdict_deadline()))
        }
        (_, Some(NextStep::StartInvestigation)) => {
            ("Start the resolution".to_owned(), Some(market.get_verdict_deadline()))
        }
        (_, Some(NextStep::Advance | NextStep::RetryJudgment | NextStep::AwaitOracle)) => {
            ("Continue the resolution".to_owned(), Some(market.get_verdict_deadline()))
        }
        _ => return None,
    };
    Some(Todo { task, subject: market.terms.question.clone(), deadline: due, href: Page::Market(market.id).to_href() })
}

pub(super) fn render_list(holdings: &PortfolioState) -> Option<AnyView> {
    if holdings.todos.is_empty() {
        return None;
    }
    let (account, mut claims) = (holdings.account, holdings.list_claims());
    let label = if claims.len() > MAX_CLAIMS_PER_TRANSACTION {
        format!("Claim the first {MAX_CLAIMS_PER_TRANSACTION}")
    } else {
        "Claim all".to_owned()
    };
    claims.truncate(MAX_CLAIMS_PER_TRANSACTION);
    let court_balance = holdings.statement.court_balance;
    let total = wallet::sum_claims(&claims).saturating_add(court_balance);
    let claim_all = (total > 0).then(|| {
        let on_click = move || wallet::claim_everything(account, &claims, court_balance);
        button("primary", &format!("{label}: {}", format_collateral(total)), on_click)
    });
    let overflow_note = holdings
        .todos
        .len()
        .checked_sub(MAX_VISIBLE_TODOS + 1)
        .map(|more| view! { <li class="small muted">{format!("And {} more.", more + 1)}</li> }.into_any());
    let list = view! {
        <section class="stack tight" aria-label="To do">
            <div class="row spread"><h2>"To do"</h2>{claim_all}</div>
            <ul class="list todos">{holdings.todos.iter().take(MAX_VISIBLE_TODOS).map(render_item).collect::<Vec<_>>()}{overflow_note}</ul>
        </section>
    };
    Some(list.into_any())
}

pub(super) fn render_item(todo: &Todo) -> AnyView {
    let deadline = todo.deadline.map(|due| {
        let todo = todo.clone();
        let save = move |_| browser::download_file("construe.ics", "text/calendar", export::format_calendar_event(&todo, due).as_bytes());
        view! {
            <span class="small">{time_with_countdown(due)}</span>
            <button class="button quiet" aria-label="Add to calendar" title="Add to calendar" on:click=save>{icon("calendar")}</button>
        }
        .into_any()
    });
    view! {
        <li>
            <a href=todo.href.clone()><strong>{todo.task.clone()}</strong>" "<span class="small muted">{untrusted_text(&todo.subject)}</span></a>
            <div class="row">{deadline}</div>
        </li>
    }
    .into_any()
}
