//! The court steps that can cost or free an account's money.

use alloy_primitives::Address;

use super::{
    Ballot, Case, CaseAction, CaseLogAction, CaseLogRecord, CaseStage, MarketDisputeState, Poll, VoteCallWindow,
    VotePhase, VoteStage,
};
use crate::market::{Holding, Market};
use crate::terms::UNRESOLVABLE;

/// No job opens with fewer seconds than this before its stage's deadline.
const MIN_JOB_TIME_LEFT: u32 = 2 * 3_600;

/// A step in a case or a vote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CourtTask {
    /// Answer a two-party case.
    Answer,
    /// Join a market case for the verdict.
    Defend,
    /// Join a market case for another result.
    Challenge,
    /// Appeal the first panel's ruling.
    Appeal,
    /// Pay to retry a case's failed jobs.
    Retry,
    /// Advance a case that is past a deadline or has an unprocessed result.
    Advance,
    /// Call a vote on the result.
    CallVote,
    /// Commit a ballot.
    Vote,
    /// Argue before a vote in which the account has no weight.
    AddressVoters,
    /// Reveal a committed ballot.
    Reveal,
    /// Record the result of a finished vote.
    CloseVote,
}

/// A step for an account to take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CourtTodo {
    /// The step.
    pub task: CourtTask,
    /// The last second at which it can be taken, if there is one.
    pub deadline: Option<u64>,
}

/// What an account stands to gain or lose in the dispute of one market.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DisputeInterest {
    /// The account's payout for each result of the market. Empty if it has no position.
    pub payouts: Vec<(u8, u128)>,
    /// The result of each of the account's submissions to the case.
    pub requested_results: Vec<u8>,
}

impl DisputeInterest {
    /// Returns the payout of `holding` for each outcome of `market`, and for unresolvable.
    pub fn list_payouts(market: &Market, holding: &Holding) -> Vec<(u8, u128)> {
        let results = (0..market.pool.outcomes).chain([UNRESOLVABLE]);
        results.map(|result| (result, holding.compute_payout(market, result).total())).collect()
    }

    /// Returns the results that `account` has asked for in the `log` of a market case of protocol 2.
    pub fn list_requested_results(log: &[CaseLogRecord], account: Address) -> Vec<u8> {
        let entries = log.iter().map(|record| &record.entry);
        let own = entries.filter(|entry| entry.action == CaseLogAction::Pleaded && entry.actor == account);
        own.map(|entry| entry.code).collect()
    }

    /// Returns the step that `account` should consider in `case` at `now`.
    pub fn find_case_todo(&self, case: &Case, account: Address, now: u64) -> Option<CourtTodo> {
        let is_party = !self.requested_results.is_empty() || [case.claimant, case.respondent].contains(&account);
        if !is_party && !self.has_position() {
            return None;
        }
        let verdict = case.details.as_ref().map(|details| details.verdict_outcome);
        let task = case.list_actions(Some(account), now).into_iter().find_map(|action| match action {
            CaseAction::Answer => Some(CourtTask::Answer),
            CaseAction::Join => self.choose_side(case, verdict?, account),
            CaseAction::Appeal => verdict.is_none_or(|verdict| self.opposes(verdict)).then_some(CourtTask::Appeal),
            CaseAction::Retry => Some(CourtTask::Retry),
            CaseAction::Advance => Some(CourtTask::Advance),
            CaseAction::Withdraw => None,
        })?;
        let is_waiting = matches!(case.stage, CaseStage::AwaitingAnswer | CaseStage::AwaitingAppeal);
        let margin =
            if task == CourtTask::Retry && case.details.is_some() && !is_waiting { MIN_JOB_TIME_LEFT } else { 0 };
        Some(CourtTodo {
            task,
            deadline: Some(u64::from(case.deadline.saturating_sub(margin))).filter(|deadline| *deadline >= now),
        })
    }

    /// Returns the call of a vote at `now`, if another result than `standing_result` would pay the account more. The
    /// deployment must have a vote token.
    pub fn find_vote_call_todo(&self, state: &MarketDisputeState, standing_result: u8, now: u64) -> Option<CourtTodo> {
        match state.get_vote_call_window(now)? {
            VoteCallWindow::OpenUntil(deadline) if self.gains_from_change(standing_result) => {
                Some(CourtTodo { task: CourtTask::CallVote, deadline: Some(deadline) })
            }
            _ => None,
        }
    }

    /// Returns the step that `account`, whose ballot is `ballot`, should take in a vote at `now`.
    pub fn find_poll_todo(
        &self,
        (state, poll): (&MarketDisputeState, &Poll),
        (account, ballot): (Address, &Ballot),
        now: u64,
    ) -> Option<CourtTodo> {
        let is_sealed = ballot.commitment.is_some() && ballot.revealed.is_none();
        let is_awaiting_payout = self.has_position() || state.vote_caller == account || ballot.revealed.is_some();
        let (task, deadline) = match poll.get_phase(now) {
            VotePhase::Commit | VotePhase::Reveal if is_sealed => (CourtTask::Reveal, Some(poll.reveal_by)),
            VotePhase::Commit if !ballot.weight.is_zero() => (CourtTask::Vote, Some(poll.commit_by)),
            VotePhase::Commit if self.has_position() && state.vote_caller != account => {
                (CourtTask::AddressVoters, Some(poll.commit_by))
            }
            VotePhase::Over if state.vote == VoteStage::Called && is_awaiting_payout => (CourtTask::CloseVote, None),
            _ => return None,
        };
        Some(CourtTodo { task, deadline: deadline.map(u64::from) })
    }

    /// A party that has filed is asked again only if someone else has appealed against the verdict that it defends.
    fn choose_side(&self, case: &Case, verdict: u8, account: Address) -> Option<CourtTask> {
        let is_appealed = !case.appellant.is_zero() && case.appellant != account;
        if !self.requested_results.is_empty() {
            return (is_appealed && self.requested_results == [verdict]).then_some(CourtTask::Defend);
        }
        let payout = self.get_payout(verdict);
        if payout > self.get_payout(case.claimed_outcome) {
            Some(CourtTask::Defend)
        } else if self.gains_from_change(verdict) {
            Some(CourtTask::Challenge)
        } else {
            self.payouts.iter().any(|(_, other)| *other < payout).then_some(CourtTask::Defend)
        }
    }

    fn opposes(&self, verdict: u8) -> bool {
        match &self.requested_results[..] {
            [] => self.gains_from_change(verdict),
            requested => requested.iter().any(|result| *result != verdict),
        }
    }

    fn gains_from_change(&self, standing_result: u8) -> bool {
        let payout = self.get_payout(standing_result);
        self.payouts.iter().any(|(_, other)| *other > payout)
    }

    /// A result that is not an outcome pays as unresolvable does.
    fn get_payout(&self, result: u8) -> u128 {
        let find_payout = |expected| self.payouts.iter().find(|(result, _)| *result == expected);
        find_payout(result).or_else(|| find_payout(UNRESOLVABLE)).map_or(0, |(_, payout)| *payout)
    }

    fn has_position(&self) -> bool {
        self.payouts.iter().any(|(_, payout)| *payout > 0)
    }
}

#[cfg(test)]
mod tests {
    use alloy_primitives::{B256, U256};

    use super::CourtTask::*;
    use super::*;
    use crate::court::{CaseDetails, CaseStage, CloseReason, Ruling};

    const ACCOUNT: Address = Address::repeat_byte(1);
    const OPPONENT: Address = Address::repeat_byte(2);
    const DEADLINE: u64 = 100;

    /// A case by `OPPONENT` for outcome 1, against a verdict of outcome 0.
    fn create_case(stage: CaseStage, appellant: Address) -> Case {
        Case {
            id: 1,
            log_head_hash: B256::ZERO,
            log_entry_count: 2,
            claimant: OPPONENT,
            respondent: Address::ZERO,
            appellant,
            answered: false,
            stake: 20,
            market_id: 1,
            claimed_outcome: 1,
            claim: String::new(),
            window: 50,
            stage,
            deadline: DEADLINE as u32,
            close_reason: CloseReason::None,
            first_ruling: Ruling::None,
            ruling: Ruling::None,
            changed_exhibits: 0,
            details: Some(CaseDetails::default()),
            retry_fee: None,
            has_unread_result: false,
        }
    }

    /// A winner, a loser, a defender and a challenger with no position, and a bystander.
    fn list_interests() -> [DisputeInterest; 5] {
        let hold = |payouts: [u128; 3]| DisputeInterest {
            payouts: [0, 1, UNRESOLVABLE].into_iter().zip(payouts).collect(),
            requested_results: Vec::new(),
        };
        let request = |result| DisputeInterest { payouts: Vec::new(), requested_results: vec![result] };
        [hold([19, 0, 10]), hold([0, 19, 10]), request(0), request(1), DisputeInterest::default()]
    }

    fn create_state(vote: VoteStage) -> MarketDisputeState {
        MarketDisputeState {
            bond: 20,
            case_count: 1,
            open_case_count: 0,
            vote_window_start: 50,
            window: 50,
            change_count: 0,
            ordered_outcome: 0,
            vote,
            voted_outcome: 0,
            vote_caller: OPPONENT,
        }
    }

    #[test]
    fn each_stage_of_a_case_alerts_those_whose_money_it_concerns() {
        let open = create_case(CaseStage::AwaitingAnswer, Address::ZERO);
        let failing = Case { retry_fee: Some(1), ..create_case(CaseStage::Hearing, Address::ZERO) };
        for (case, now, expected) in [
            (open.clone(), DEADLINE, [Some(Defend), Some(Challenge), None, None, None]),
            (open, DEADLINE + 1, [Some(Advance), Some(Advance), Some(Advance), Some(Advance), None]),
            (create_case(CaseStage::Hearing, Address::ZERO), DEADLINE, [None; 5]),
            (failing, DEADLINE, [Some(Retry), Some(Retry), Some(Retry), Some(Retry), None]),
            (
                create_case(CaseStage::AwaitingAppeal, Address::ZERO),
                DEADLINE,
                [None, Some(Appeal), None, Some(Appeal), None],
            ),
            (
                create_case(CaseStage::AwaitingAppeal, OPPONENT),
                DEADLINE,
                [Some(Defend), Some(Challenge), Some(Defend), None, None],
            ),
            (create_case(CaseStage::Closed, OPPONENT), DEADLINE + 1, [None; 5]),
        ] {
            let tasks = list_interests().map(|interest| Some(interest.find_case_todo(&case, ACCOUNT, now)?.task));
            assert_eq!(tasks, expected, "{:?} at {now}", case.stage);
        }
    }

    #[test]
    fn a_retry_is_due_while_the_contract_still_opens_jobs() {
        let case = Case { retry_fee: Some(1), deadline: 10_000, ..create_case(CaseStage::Hearing, Address::ZERO) };
        let todo = list_interests()[0].find_case_todo(&case, ACCOUNT, 0);
        assert_eq!(todo, Some(CourtTodo { task: Retry, deadline: Some(2_800) }));
    }

    #[test]
    fn whoever_loses_by_the_standing_result_can_call_a_vote_in_time() {
        let [winner, loser, ..] = list_interests();
        let state = create_state(VoteStage::None);
        let call = Some(CourtTodo { task: CallVote, deadline: Some(DEADLINE) });
        assert_eq!([0, 1].map(|result| winner.find_vote_call_todo(&state, result, DEADLINE)), [None, call]);
        assert_eq!([DEADLINE, DEADLINE + 1].map(|now| loser.find_vote_call_todo(&state, 0, now)), [call, None]);
    }

    #[test]
    fn each_phase_of_a_vote_alerts_voters_and_holders() {
        let [holder, .., bystander] = list_interests();
        let poll = Poll {
            weights_at: 0,
            moments: None,
            commit_by: 10,
            reveal_by: 20,
            message_count: 1,
            standing_outcome: 0,
            leader: 0,
            quorum: U256::ONE,
            revealed: U256::ZERO,
            tallies: Vec::new(),
        };
        let unsealed = Ballot { weight: U256::ONE, ..Ballot::default() };
        let sealed = Ballot { commitment: Some(B256::repeat_byte(1)), ..unsealed };
        for (interest, ballot, expected) in [
            (&bystander, Ballot::default(), [None; 3]),
            (&holder, Ballot::default(), [Some(AddressVoters), None, Some(CloseVote)]),
            (&bystander, unsealed, [Some(Vote), None, None]),
            (&bystander, sealed, [Some(Reveal), Some(Reveal), None]),
        ] {
            let find_task =
                |vote, now| Some(interest.find_poll_todo((&create_state(vote), &poll), (ACCOUNT, &ballot), now)?.task);
            assert_eq!([10, 20, 21].map(|now| find_task(VoteStage::Called, now)), expected, "{ballot:?}");
            assert_eq!(find_task(VoteStage::Failed, 21), None);
        }
    }
}
