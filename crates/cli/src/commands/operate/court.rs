//! The permissionless steps of a dispute. Answers, appeals and paid retries are left to the parties.

use construe_client::contracts::court::{CaseFilter, CourtClient, CourtReadError};
use construe_client::contracts::transactions::CallBuilder;
use construe_protocol::court::{CaseAction, VotePhase, VoteStage};

use super::OperateCommandError;
use super::sender::{BudgetedSender, Subject};

/// Keeps one large case from delaying every other subject.
const MAX_ADVANCES_PER_ROUND: usize = 8;

/// Returns the case id and market id of each case that is past a deadline or has an unprocessed job result.
pub async fn list_stalled_cases(court: &CourtClient, now: u64) -> Result<Vec<(u64, u64)>, CourtReadError> {
    let (mut stalled, mut offset) = (Vec::new(), 0);
    loop {
        let page = court.list_cases(CaseFilter::All, offset).await?;
        offset += page.items.len() as u64;
        let due = page.items.iter().filter(|case| case.list_actions(None, now).contains(&CaseAction::Advance));
        stalled.extend(due.map(|case| (case.id, case.market_id)));
        if page.items.is_empty() || offset >= page.total {
            return Ok(stalled);
        }
    }
}

/// One `advance` does a bounded amount of work, so it is repeated while the case has more.
pub async fn advance_case(
    sender: &mut BudgetedSender,
    court: &CourtClient,
    builder: &CallBuilder,
    case_id: u64,
) -> Result<(), OperateCommandError> {
    for _ in 0..MAX_ADVANCES_PER_ROUND {
        let advance = builder.advance_case(case_id).to_transaction();
        sender.send_and_report(Subject::Case(case_id), "moved on", advance).await?;
        if !court.get_case(case_id).await?.has_unread_result {
            break;
        }
    }
    Ok(())
}

pub async fn close_vote(
    sender: &mut BudgetedSender,
    court: &CourtClient,
    builder: &CallBuilder,
    market_id: u64,
    now: u64,
) -> Result<(), OperateCommandError> {
    let disputes = court.get_market_disputes(market_id, None).await?;
    if disputes.state.vote != VoteStage::Called
        || disputes.poll.is_none_or(|poll| poll.get_phase(now) != VotePhase::Over)
    {
        return Ok(());
    }
    let close = builder.close_vote(market_id).to_transaction();
    sender.send_and_report(Subject::Market(market_id), "closed the vote", close).await
}
