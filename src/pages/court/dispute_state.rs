//! Fetches a market's cases and its vote.

use std::rc::Rc;

use alloy_primitives::Address;
use construe_client::contracts::court::{CourtSummary, MarketDisputes};
use construe_protocol::court::{
    Case, FilingWindow, JobFees, MarketFilingRules, MarketStakes, RewardInputs, VoteCallWindow, VotePhase,
};

use crate::state::chain::get_chain;
use crate::state::court::{CaseRecord, CourtLoadError, get_court_client};
use crate::state::market::MarketState;

#[derive(PartialEq)]
pub(super) struct DisputePageState {
    pub state: MarketState,
    pub disputes: MarketDisputes,
    /// Oldest first.
    pub cases: Vec<Case>,
    /// The latest case against the present verdict.
    pub record: Option<Rc<CaseRecord>>,
    pub fees: JobFees,
    /// `None` while nothing can be filed.
    pub filing: Option<FilingTerms>,
    pub is_dispute_window_open: bool,
    /// `None` if no vote is due, or the deployment has no vote token.
    pub vote_call: Option<VoteCallWindow>,
    pub phase: Option<VotePhase>,
}

/// What a submission must satisfy, and what its payouts are computed from.
#[derive(PartialEq)]
pub(super) struct FilingTerms {
    pub window: FilingWindow,
    pub rules: MarketFilingRules,
    pub stakes: MarketStakes,
    pub reward_inputs: RewardInputs,
}

impl DisputePageState {
    pub async fn fetch(id: u64, account: Option<Address>) -> Result<Self, CourtLoadError> {
        let court = get_court_client();
        let (state, summary, disputes) = futures::join!(
            MarketState::fetch(id, account),
            court.get_summary(None),
            court.get_market_disputes(id, account)
        );
        let (state, CourtSummary { timestamp: now, fees, vote_token, .. }, disputes) = (state?, summary?, disputes?);
        let cases = if disputes.state.case_count > 0 { court.list_market_cases(id).await? } else { Vec::new() };
        let record = match cases.last().filter(|_| disputes.state.has_case()) {
            Some(case) => Some(CaseRecord::fetch(case).await?),
            None => None,
        };
        Ok(Self {
            filing: FilingTerms::fetch(&state, record.as_deref(), disputes.bond, now).await?,
            is_dispute_window_open: state.market.is_dispute_window_open(now),
            vote_call: vote_token.and(disputes.state.get_vote_call_window(now)),
            phase: disputes.poll.as_ref().map(|poll| poll.get_phase(now)),
            state,
            disputes,
            cases,
            record,
            fees,
        })
    }
}

impl FilingTerms {
    async fn fetch(
        MarketState { market, dossier, judgment, snapshot, .. }: &MarketState,
        record: Option<&CaseRecord>,
        bond: u128,
        now: u64,
    ) -> Result<Option<Self>, CourtLoadError> {
        let is_usable =
            get_chain().deployment.protocol.require_current().is_ok() && record.is_none_or(CaseRecord::is_consistent);
        let window = FilingWindow::find(market, record.map(|record| &record.case), now).filter(|_| is_usable);
        let (Some(window), Some(dossier), Some(judgment)) = (window, dossier, judgment) else { return Ok(None) };
        let (outcome, is_early) = (market.resolution.outcome, market.resolution.is_early);
        let creator = get_chain().markets.get_market(market.id, Some(market.pool.creator)).await?.holding;
        let stakes = record.and_then(|record| record.replay.get_market_stakes(&record.case));
        Ok(Some(Self {
            window,
            rules: MarketFilingRules::new(&market.terms, dossier, judgment, outcome, is_early),
            stakes: stakes.unwrap_or_else(|| MarketStakes::new(bond, outcome)),
            reward_inputs: RewardInputs {
                bounty: snapshot.bounty,
                early_bond: snapshot.min_liquidity,
                initial_liquidity: creator.initial_liquidity,
                round_fee: snapshot.investigation_fee,
                is_native: get_chain().deployment.collateral.token.is_none(),
            },
        }))
    }
}
