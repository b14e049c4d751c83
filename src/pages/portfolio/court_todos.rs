//! An address's pending court actions, and its court balance.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::Address;
use construe_client::contracts::court::{CaseFilter, CourtClient, CourtReadError, MarketDisputes};
use construe_client::contracts::markets::MarketClient;
use construe_protocol::court::{Case, CaseStage, CourtTask, CourtTodo, DisputeInterest, VotePhase, VoteStage};
use construe_protocol::market::{MarketStage, Position};
use futures::future::try_join_all;

use super::Todo;
use crate::components::case_labels;
use crate::state::court::{CourtLoadError, read_questions};
use crate::state::route::Page;

/// Anyone can name an address as a respondent, so the first page may not include its relevant cases.
const MAX_PAGE_COUNT: usize = 10;

/// The court's data that can be fetched before the account's positions are known.
pub(super) struct CourtAccount {
    court: CourtClient,
    account: Address,
    pub balance: u128,
    pub now: u64,
    has_vote_token: bool,
    /// The open cases that the account is a party to, by id.
    own_cases: BTreeMap<u64, Case>,
    /// The votes that have not been closed, by market id.
    open_polls: BTreeMap<u64, MarketDisputes>,
}

impl CourtAccount {
    pub async fn fetch(court: CourtClient, account: Address) -> Result<Self, CourtReadError> {
        let (summary, own_cases) =
            futures::try_join!(court.get_summary(Some(account)), list_own_cases(&court, account))?;
        let (now, has_vote_token) = (summary.timestamp, summary.vote_token.is_some());
        let open_polls = if has_vote_token { list_open_polls(&court, account, now).await? } else { BTreeMap::new() };
        Ok(Self { court, account, balance: summary.owed, now, has_vote_token, own_cases, open_polls })
    }

    /// The to-dos in the account's own cases, in votes, and in the disputes of the markets of `positions`.
    pub async fn list_todos(
        mut self,
        markets: &MarketClient,
        positions: &[Position],
    ) -> Result<Vec<Todo>, CourtLoadError> {
        let (court, account, now) = (self.court, self.account, self.now);
        let disputed: Vec<_> = positions.iter().filter(|position| position.stage == MarketStage::Disputed).collect();
        let fetch_dispute = async |position: &&Position| {
            let id = position.market.id;
            futures::try_join!(court.get_market_disputes(id, Some(account)), court.list_market_cases(id))
        };
        let get_interest = |market_id: u64| {
            let position = disputed.iter().find(|position| position.market.id == market_id);
            let payouts = position.map(|position| DisputeInterest::list_payouts(&position.market, &position.holding));
            DisputeInterest { payouts: payouts.unwrap_or_default(), requested_results: Vec::new() }
        };
        let (mut cases, mut vote_todos) = (self.own_cases.clone(), Vec::new());
        for (position, (disputes, market_cases)) in
            disputed.iter().zip(try_join_all(disputed.iter().map(fetch_dispute)).await?)
        {
            let id = position.market.id;
            cases.extend(market_cases.into_iter().filter(is_open).map(|case| (case.id, case)));
            let standing_result = position.market.get_latest_ruling().filter(|_| self.has_vote_token);
            let call =
                standing_result.and_then(|result| get_interest(id).find_vote_call_todo(&disputes.state, result, now));
            vote_todos.extend(call.map(|todo| (id, todo)));
            self.open_polls.insert(id, disputes);
        }
        for (&id, MarketDisputes { state, poll, ballot, .. }) in &self.open_polls {
            let todo =
                poll.as_ref().and_then(|poll| get_interest(id).find_poll_todo((state, poll), (account, ballot), now));
            vote_todos.extend(todo.map(|todo| (id, todo)));
        }
        for case in cases.values_mut() {
            case.retry_fee = court.get_retry(case, Some(account)).await?.map(|retry| retry.fee);
        }
        let mut case_todos = Vec::new();
        for case in cases.values() {
            let mut interest = get_interest(case.market_id);
            if case_labels::is_joinable(case) && self.own_cases.contains_key(&case.id) {
                let (_, log) = court.get_case_with_log(case.id).await?;
                interest.requested_results = DisputeInterest::list_requested_results(&log, account);
            }
            case_todos.extend(interest.find_case_todo(case, account, now).map(|todo| (case, todo)));
        }
        let market_ids = case_todos.iter().map(|(case, _)| case.market_id).chain(vote_todos.iter().map(|(id, _)| *id));
        let mut questions: BTreeMap<u64, String> =
            disputed.iter().map(|position| (position.market.id, position.market.terms.question.clone())).collect();
        let missing_ids: BTreeSet<u64> = market_ids.filter(|id| !questions.contains_key(id)).collect();
        questions.extend(read_questions(markets, missing_ids).await?);
        let case_todos = case_todos.into_iter().map(|(case, todo)| {
            let has_form = matches!(todo.task, CourtTask::Defend | CourtTask::Challenge);
            let page = if has_form { Page::Dispute(case.market_id) } else { Page::Case(case.id) };
            create_todo(todo, case.id, case_labels::format_title(case, &questions), page)
        });
        let vote_todos = vote_todos.into_iter().map(|(id, todo)| {
            create_todo(todo, 0, case_labels::format_market_title(id, &questions), Page::Dispute(id))
        });
        Ok(case_todos.chain(vote_todos).collect())
    }
}

fn is_open(case: &Case) -> bool {
    case.stage != CaseStage::Closed
}

async fn list_own_cases(court: &CourtClient, account: Address) -> Result<BTreeMap<u64, Case>, CourtReadError> {
    let (mut cases, mut offset) = (BTreeMap::new(), 0);
    for _ in 0..MAX_PAGE_COUNT {
        let page = court.list_cases(CaseFilter::Party(account), offset).await?;
        offset += page.items.len() as u64;
        cases.extend(page.items.into_iter().filter(is_open).map(|case| (case.id, case)));
        if offset >= page.total {
            break;
        }
    }
    Ok(cases)
}

/// Every vote lasts equally long, so the list is read only as far as the first that is over.
async fn list_open_polls(
    court: &CourtClient,
    voter: Address,
    now: u64,
) -> Result<BTreeMap<u64, MarketDisputes>, CourtReadError> {
    let (mut polls, mut offset) = (BTreeMap::new(), 0);
    for _ in 0..MAX_PAGE_COUNT {
        let page = court.list_polls(Some(voter), offset).await?;
        offset += page.items.len() as u64;
        let oldest = page.items.last().and_then(|disputes| disputes.poll.as_ref());
        let is_last_page = offset >= page.total || oldest.is_none_or(|poll| poll.get_phase(now) == VotePhase::Over);
        let called = page.items.into_iter().filter(|disputes| disputes.state.vote == VoteStage::Called);
        polls.extend(called.map(|disputes| (disputes.market_id, disputes)));
        if is_last_page {
            break;
        }
    }
    Ok(polls)
}

/// `case_id` is unused for a vote's task.
fn create_todo(CourtTodo { task, deadline }: CourtTodo, case_id: u64, subject: String, page: Page) -> Todo {
    let task = match task {
        CourtTask::Answer => format!("Answer case {case_id}"),
        CourtTask::Defend => format!("Defend the verdict in case {case_id}"),
        CourtTask::Challenge => format!("Decide whether to join case {case_id}"),
        CourtTask::Appeal => format!("Decide whether to appeal case {case_id}"),
        CourtTask::Retry => format!("Run the failed jobs of case {case_id}"),
        CourtTask::Advance => format!("Move case {case_id} on"),
        CourtTask::CallVote => "Decide whether to call a vote".to_owned(),
        CourtTask::Vote => "Vote".to_owned(),
        CourtTask::AddressVoters => "Write to the voters".to_owned(),
        CourtTask::Reveal => "Reveal your vote once ballots close".to_owned(),
        CourtTask::CloseVote => "Close the vote".to_owned(),
    };
    Todo { task, subject, deadline, href: page.to_href() }
}
