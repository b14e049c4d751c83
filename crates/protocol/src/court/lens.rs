//! Decodes the replies of `CourtLens`.

use alloy_primitives::{Address, U256};

use super::{
    Ballot, Case, CaseDetails, CaseLogRecord, Claim, CourtError, JobFees, MarketDisputeState, MomentSource, Poll,
};
use crate::abi::CourtLens;

/// The court's fees and one account's balances, at the block that was read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CourtSummary {
    /// The block time, in Unix seconds.
    pub timestamp: u64,
    /// The number of cases filed.
    pub case_count: u64,
    /// The price of each job type.
    pub fees: JobFees,
    /// The voting token, or `None` in a deployment that has no votes.
    pub vote_token: Option<Address>,
    /// What `Court.withdraw` would pay the queried account.
    pub owed: u128,
    /// The queried account's collateral allowance for `Court`.
    pub allowance: U256,
}

/// A page of a list, newest first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListPage<T> {
    /// The length of the whole list.
    pub total: u64,
    /// The items on this page.
    pub items: Vec<T>,
}

/// One market's dispute state and vote, with the queried voter's ballot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MarketDisputes {
    /// The market's id.
    pub market_id: u64,
    /// The bond for a new case.
    pub bond: u128,
    /// The market's dispute state.
    pub state: MarketDisputeState,
    /// The vote, if one has been called.
    pub poll: Option<Poll>,
    /// The queried voter's ballot.
    pub ballot: Ballot,
}

type Decode<T> = fn(&[u8]) -> Result<T, CourtError>;

/// Decodes the return data of one protocol's `CourtLens`.
pub struct CourtDecoder {
    /// `getSummary`.
    pub decode_summary: Decode<CourtSummary>,
    /// `cases`.
    pub decode_cases: Decode<ListPage<Case>>,
    /// `caseView`.
    pub decode_case: Decode<Case>,
    /// `record`.
    pub decode_record: Decode<(Case, Vec<CaseLogRecord>)>,
    /// `market`.
    pub decode_market: Decode<MarketDisputes>,
    /// `polls`.
    pub decode_polls: Decode<ListPage<MarketDisputes>>,
}

/// Builds a [`CourtDecoder`] for the bindings `$lens`, from the conversions that differ between protocols.
macro_rules! build_court_decoder {
    ($lens:ident, $to_case:expr, $to_fees:expr, $to_moments:expr, $get_model:expr) => {{
        use alloy_sol_types::SolCall;
        use $crate::court::{
            Ballot, CaseLogEntry, CaseLogRecord, CourtDecoder, CourtError, CourtSummary, ListPage, MarketDisputeState,
            MarketDisputes, Poll,
        };

        fn decode<C: SolCall>(data: &[u8]) -> Result<C::Return, CourtError> {
            C::abi_decode_returns(data).map_err(|_| CourtError::Undecodable("reply of CourtLens"))
        }

        fn to_log_record(record: $lens::CaseLogRecord) -> Result<CaseLogRecord, CourtError> {
            let (model, $lens::CaseLogRecord { entry, text, .. }) = ($get_model(&record), record);
            let entry = CaseLogEntry {
                action: entry.action.try_into()?,
                task_kind: entry.taskKind.try_into()?,
                slot: entry.slot,
                code: entry.code,
                time: entry.time,
                job_id: entry.jobId,
                seed: entry.seed,
                actor: entry.actor,
                text: entry.text,
                text_hash: entry.textHash,
                digest: entry.digest,
                workload_id: entry.workloadId,
                model,
            };
            Ok(CaseLogRecord { entry, text })
        }

        fn to_disputes(view: $lens::PollView) -> Result<MarketDisputes, CourtError> {
            let $lens::PollView { marketId, disputeState: stored, poll, tallies, ballot, weight } = view;
            let state = MarketDisputeState {
                bond: stored.bond.to(),
                case_count: stored.cases,
                open_case_count: stored.openCases,
                vote_window_start: stored.voteWindowStart,
                window: stored.window,
                change_count: stored.changes,
                ordered_outcome: stored.orderedOutcome,
                vote: stored.vote.try_into()?,
                voted_outcome: stored.votedOutcome,
                vote_caller: stored.voteCaller,
            };
            let poll = (poll.commitBy != 0).then(|| Poll {
                weights_at: poll.weightsAt,
                commit_by: poll.commitBy,
                reveal_by: poll.revealBy,
                message_count: poll.messages,
                standing_outcome: poll.standingOutcome,
                leader: poll.leader,
                quorum: poll.quorum,
                revealed: poll.revealed,
                tallies,
                moments: $to_moments(&poll),
            });
            let commitment = Some(ballot.commitment).filter(|commitment| !commitment.is_zero());
            let ballot = Ballot { weight, commitment, revealed: ballot.revealed.then_some(ballot.outcome) };
            Ok(MarketDisputes { market_id: marketId.saturating_to(), bond: state.bond, state, poll, ballot })
        }

        CourtDecoder {
            decode_summary: |data| {
                let summary = decode::<$lens::getSummaryCall>(data)?;
                Ok(CourtSummary {
                    timestamp: summary.timestamp,
                    case_count: summary.caseCount.saturating_to(),
                    fees: $to_fees(&summary),
                    vote_token: Some(summary.voteToken).filter(|token| !token.is_zero()),
                    owed: summary.owed.saturating_to(),
                    allowance: summary.allowance,
                })
            },
            decode_cases: |data| {
                let page = decode::<$lens::casesCall>(data)?;
                let items = page.items.into_iter().map($to_case).collect::<Result<_, _>>()?;
                Ok(ListPage { total: page.total.saturating_to(), items })
            },
            decode_case: |data| $to_case(decode::<$lens::caseViewCall>(data)?),
            decode_record: |data| {
                let page = decode::<$lens::recordCall>(data)?;
                Ok(($to_case(page.item)?, page.entries.into_iter().map(to_log_record).collect::<Result<_, _>>()?))
            },
            decode_market: |data| {
                let reply = decode::<$lens::marketCall>(data)?;
                Ok(MarketDisputes { bond: reply.bond.saturating_to(), ..to_disputes(reply.item)? })
            },
            decode_polls: |data| {
                let page = decode::<$lens::pollsCall>(data)?;
                let items = page.items.into_iter().map(to_disputes).collect::<Result<_, _>>()?;
                Ok(ListPage { total: page.total.saturating_to(), items })
            },
        }
    }};
}
pub(crate) use build_court_decoder;

pub(super) const DECODER: CourtDecoder = build_court_decoder!(
    CourtLens,
    to_case,
    to_fees,
    |poll: &CourtLens::Poll| Some(MomentSource { seed: poll.seed, closed_at: poll.closedAt }),
    |record: &CourtLens::CaseLogRecord| record.model.clone()
);

fn to_fees(summary: &CourtLens::CourtSummary) -> JobFees {
    JobFees {
        snapshot: summary.snapshotFee.saturating_to(),
        inference: summary.inferenceFee.saturating_to(),
        research: summary.researchFee.saturating_to(),
        executor_count: summary.executorCount.saturating_to(),
    }
}

fn to_case(view: CourtLens::CaseView) -> Result<Case, CourtError> {
    let (stored, findings) = (&view.caseData, &view.findings);
    let params = &stored.params;
    Ok(Case {
        id: view.id.saturating_to(),
        log_head_hash: stored.logHeadHash,
        log_entry_count: stored.logEntryCount,
        claimant: stored.claimant,
        respondent: params.respondent,
        appellant: stored.appellant,
        answered: stored.isAnswered,
        stake: params.stake.to(),
        market_id: params.marketId,
        claimed_outcome: params.claimedOutcome,
        claim: if params.marketId == 0 { Claim::decode(&view.claim)?.text } else { String::new() },
        window: params.window,
        stage: stored.stage.try_into()?,
        deadline: stored.deadline,
        close_reason: stored.closeReason.try_into()?,
        first_ruling: stored.firstRuling.try_into()?,
        ruling: stored.ruling.try_into()?,
        changed_exhibits: findings.changedExhibits,
        details: Some(CaseDetails {
            verdict_outcome: params.verdictOutcome,
            verdict_at: params.verdictAt,
            is_early: params.isEarly,
            outcome_count: params.outcomeCount,
            executor_count: params.executorCount,
            first_result: stored.firstResult,
            result: stored.result,
            submission_count: findings.submissionCount,
            has_invalid_claim: findings.hasInvalidClaim,
            struck_entries: findings.struckEntries,
            unreadable_entries: findings.unreadableEntries,
        }),
        retry_fee: (!view.retriesDue.is_zero()).then(|| view.retryFee.saturating_to()),
        has_unread_result: view.hasUnreadResult,
    })
}
