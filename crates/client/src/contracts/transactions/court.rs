//! The calls of cases and votes.

use alloy_primitives::aliases::U96;
use alloy_primitives::{Address, B256, U256};
use alloy_sol_types::SolCall;
use construe_protocol::abi::{Court, Hearings, Vote};
use construe_protocol::court::{Claim, FilingWindow, Pleading, Role};

use super::{CallBuilder, ContractCall, PaymentKind};
use crate::contracts::court::CaseRetry;

impl CallBuilder {
    /// Files a two-party case, and pays the stake in `claim` and the court's `fee`.
    pub fn file_case(&self, claim: &Claim, pleading: &Pleading, fee: u128) -> ContractCall {
        let call = Court::fileCall { claim: claim.into(), pleading: pleading.into() };
        self.encode_court_call(&call, PaymentKind::Stake, call.claim.stake.to(), fee)
    }

    /// Disputes a market's verdict in favour of `outcome`, and pays `bond` and the court's `fee`.
    pub fn dispute_verdict(
        &self,
        market_id: u64,
        outcome: u8,
        pleading: &Pleading,
        bond: u128,
        fee: u128,
    ) -> ContractCall {
        let evidence = Court::Challenge { outcome, maxBond: U96::saturating_from(bond), pleading: pleading.into() };
        let call = Court::disputeAttestationCall { marketId: U256::from(market_id), evidence };
        self.encode_court_call(&call, PaymentKind::Bond, call.evidence.maxBond.to(), fee)
    }

    /// Opens, joins or appeals the case on a market, as `window` says. `bond` is the case's bond; an appeal pays two.
    pub fn file_submission(
        &self,
        market_id: u64,
        window: &FilingWindow,
        (result, pleading): (u8, &Pleading),
        bond: u128,
        fee: u128,
    ) -> ContractCall {
        let deposit = window.get_deposit(bond);
        match (window.case_id, window.role) {
            (None, _) => self.dispute_verdict(market_id, result, pleading, deposit, fee),
            (Some(case_id), Role::Appellant) => self.appeal_market_case(case_id, result, pleading, deposit, fee),
            (Some(case_id), _) => self.join_case(case_id, result, pleading, deposit, fee),
        }
    }

    /// Joins a market case in favour of `result`, and pays its `bond` and the court's `fee`.
    pub fn join_case(&self, case_id: u64, result: u8, pleading: &Pleading, bond: u128, fee: u128) -> ContractCall {
        let call = Court::joinCall { caseId: U256::from(case_id), result, pleading: pleading.into() };
        self.encode_court_call(&call, PaymentKind::Bond, bond, fee)
    }

    /// Appeals a market case in favour of `result`, and pays the appeal's `bond` and the court's `fee`.
    pub fn appeal_market_case(
        &self,
        case_id: u64,
        result: u8,
        pleading: &Pleading,
        bond: u128,
        fee: u128,
    ) -> ContractCall {
        let call = Court::joinCall { caseId: U256::from(case_id), result, pleading: pleading.into() };
        self.encode_court_call(&call, PaymentKind::AppealBond, bond, fee)
    }

    /// Answers a case, and pays its `stake` and the court's `fee`.
    pub fn answer_case(&self, case_id: u64, pleading: &Pleading, stake: u128, fee: u128) -> ContractCall {
        let call = Court::answerCall { caseId: U256::from(case_id), pleading: pleading.into() };
        self.encode_court_call(&call, PaymentKind::Stake, stake, fee)
    }

    /// Appeals a case, and pays its appeal `bond` and the court's `fee`.
    pub fn appeal_case(&self, case_id: u64, pleading: &Pleading, bond: u128, fee: u128) -> ContractCall {
        let call = Court::appealCall { caseId: U256::from(case_id), pleading: pleading.into() };
        self.encode_court_call(&call, PaymentKind::AppealBond, bond, fee)
    }

    /// Records a case's unread results or missed deadline.
    pub fn advance_case(&self, case_id: u64) -> ContractCall {
        self.encode_call(self.contracts.hearings, &Hearings::advanceCall { caseId: U256::from(case_id) })
    }

    /// Withdraws the sender's unanswered case.
    pub fn withdraw_case(&self, case_id: u64) -> ContractCall {
        self.encode_call(self.contracts.hearings, &Hearings::withdrawCaseCall { caseId: U256::from(case_id) })
    }

    /// Runs the jobs of `retry` with the oracle's default keyholder, and pays their fee.
    pub fn retry_case(&self, case_id: u64, retry: CaseRetry) -> ContractCall {
        let (hearings, case_id, keyholder) = (self.contracts.hearings, U256::from(case_id), Address::ZERO);
        let call = match retry.task_indices {
            None => self.encode_call(hearings, &Hearings::retryCall { caseId: case_id, keyholder }),
            Some(indices) => self
                .encode_call(hearings, &Hearings::retryTasksCall { caseId: case_id, taskIndices: indices, keyholder }),
        };
        call.with_units(PaymentKind::CourtFee, retry.fee)
    }

    /// Pays `account` what the court owes it. Anyone may send it.
    pub fn withdraw_from_court(&self, account: Address) -> ContractCall {
        self.encode_call(self.contracts.court, &Court::withdrawCall { account })
    }

    /// Pays `account` what these markets and the court owe it, in one call. Both must owe something.
    pub fn claim_all(&self, account: Address, market_ids: impl IntoIterator<Item = u64>) -> ContractCall {
        let call = Court::claimAllCall { account, marketIds: market_ids.into_iter().map(U256::from).collect() };
        self.encode_call(self.contracts.court, &call)
    }

    /// Calls a vote on a market's result, and pays the vote's `bond`.
    pub fn call_vote(&self, market_id: u64, message: String, bond: u128) -> ContractCall {
        let call = Court::callVoteCall { marketId: U256::from(market_id), message };
        self.encode_call(self.contracts.court, &call).with_units(PaymentKind::Bond, bond)
    }

    /// Records the result of a vote whose reveal period has ended.
    pub fn close_vote(&self, market_id: u64) -> ContractCall {
        self.encode_call(self.contracts.court, &Court::closeVoteCall { marketId: U256::from(market_id) })
    }

    /// Posts `text` to the voters.
    pub fn post_message(&self, market_id: u64, text: String) -> ContractCall {
        self.encode_call(self.contracts.vote, &Vote::postCall { marketId: U256::from(market_id), text })
    }

    /// Seals the sender's ballot.
    pub fn commit_ballot(&self, market_id: u64, commitment: B256) -> ContractCall {
        self.encode_call(self.contracts.vote, &Vote::commitCall { marketId: U256::from(market_id), commitment })
    }

    /// Reveals the ballot that `voter` sealed for `outcome` with `secret`.
    pub fn reveal_ballot(&self, market_id: u64, voter: Address, outcome: u8, secret: B256) -> ContractCall {
        let call = Vote::revealCall { marketId: U256::from(market_id), voter, outcome, secret };
        self.encode_call(self.contracts.vote, &call)
    }

    fn encode_court_call(&self, call: &impl SolCall, kind: PaymentKind, collateral: u128, fee: u128) -> ContractCall {
        self.encode_call(self.contracts.court, call).with_units(kind, collateral).with_units(PaymentKind::CourtFee, fee)
    }
}
