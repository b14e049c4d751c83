//! The lists of cases and of votes.

use std::collections::BTreeMap;

use construe_client::contracts::court::{CaseFilter, ListPage, MarketDisputes};
use construe_protocol::court::{Case, VoteStage};
use leptos::prelude::*;

use crate::components::{button, case_labels, empty_state_view, untrusted_text};
use crate::platform::remote::Remote;
use crate::state::court::{CourtLoadError, fetch_questions, get_court_client};
use crate::state::format::{self, format_cost};
use crate::state::route::{self, Page};

/// A page of a list, and the questions of the markets that it concerns.
type TitledPage<T> = (ListPage<T>, BTreeMap<u64, String>);

pub(super) fn render_cases() -> AnyView {
    let offset = RwSignal::new(0);
    Remote::polled(10, move || fetch_cases(offset.get())).render(move |titled_page| {
        let (page, questions) = &*titled_page;
        if page.total == 0 {
            let start = button("primary", "Start a two-party case", || route::set_param("tab", "new"));
            return empty_state_view("No case has been filed. To dispute a verdict, open its market.", start);
        }
        let render_case = |case: &Case| {
            let kind = if case.is_market_case() { "Against a verdict" } else { "Two parties" };
            let details = format!("Case {} · {kind} · {}", case.id, format_details(case));
            render_row(Page::Case(case.id), &case_labels::format_title(case, questions), details)
        };
        let rows = page.items.iter().map(render_case).collect();
        view! { {render_list("Cases", rows)}{render_pager(offset, page.items.len(), page.total)} }.into_any()
    })
}

pub(super) fn render_votes() -> AnyView {
    let offset = RwSignal::new(0);
    Remote::polled(10, move || fetch_polls(offset.get())).render(move |titled_page| {
        let (page, questions) = &*titled_page;
        if page.total == 0 {
            return empty_state_view("No vote has been called. One may follow a market's case.", ().into_any());
        }
        let render_poll = |MarketDisputes { market_id, state, poll, .. }: &MarketDisputes| {
            let status = match (state.vote, poll) {
                (VoteStage::Carried, _) => "The result was changed".to_owned(),
                (VoteStage::Called, Some(poll)) => {
                    format!("Reveals close {}", format::format_datetime(poll.reveal_by.into()))
                }
                _ => "The result stood".to_owned(),
            };
            let title = case_labels::format_market_title(*market_id, questions);
            render_row(Page::Dispute(*market_id), &title, format!("Market {market_id} · {status}"))
        };
        let rows = page.items.iter().map(render_poll).collect();
        view! { {render_list("Votes", rows)}{render_pager(offset, page.items.len(), page.total)} }.into_any()
    })
}

/// The `cases` of one market, on a page that already shows its question.
pub(super) fn render_market_cases(cases: &[Case]) -> AnyView {
    let render_case =
        |case: &Case| render_row(Page::Case(case.id), &format!("Read case {}", case.id), format_details(case));
    render_list("Cases", cases.iter().rev().map(render_case).collect())
}

async fn fetch_cases(offset: u64) -> Result<TitledPage<Case>, CourtLoadError> {
    let page = get_court_client().list_cases(CaseFilter::All, offset).await?;
    let questions = fetch_questions(page.items.iter().map(|case| case.market_id).collect()).await?;
    Ok((page, questions))
}

async fn fetch_polls(offset: u64) -> Result<TitledPage<MarketDisputes>, CourtLoadError> {
    let page = get_court_client().list_polls(None, offset).await?;
    let questions = fetch_questions(page.items.iter().map(|disputes| disputes.market_id).collect()).await?;
    Ok((page, questions))
}

fn format_details(case: &Case) -> String {
    let deposit_name = if case.is_market_case() { "Bond" } else { "Stake" };
    format!("{} · {deposit_name} {}", case_labels::format_status(case), format_cost(case.stake))
}

fn render_pager(offset: RwSignal<u64>, page_length: usize, total: u64) -> AnyView {
    let next = offset.get_untracked() + page_length as u64;
    let newest = (offset.get_untracked() > 0).then(|| button("", "Newest", move || offset.set(0)));
    let older = (next < total).then(|| button("", "Older", move || offset.set(next)));
    view! { <div class="row">{newest}{older}</div> }.into_any()
}

fn render_list(label: &'static str, rows: Vec<AnyView>) -> AnyView {
    view! { <ul class="list cases" aria-label=label>{rows}</ul> }.into_any()
}

fn render_row(page: Page, title: &str, details: String) -> AnyView {
    view! { <li><a class="question" href=page.to_href()>{untrusted_text(title)}</a><p class="small muted">{details}</p></li> }
        .into_any()
}
