//! The frozen ABI of protocol 1's `CourtLens` and pleadings. Enums are declared as `uint8`.

use alloy_sol_types::{SolValue, sol};

use crate::court::{Case, Claim, CourtDecoder, CourtError, Exhibit, JobFees, Pleading, Role, build_court_decoder};

sol! {
    struct StoredExhibit { string url; string startsAt; }
    struct StoredPleading { string statement; StoredExhibit[] exhibits; }

    interface CourtLens {
        struct CourtSummary {
            uint64 timestamp; uint256 caseCount; uint256 snapshotFee; uint256 inferenceFee; address voteToken;
            uint256 owed; uint256 allowance;
        }

        struct Case {
            bytes32 logHeadHash; address claimant; uint96 stake; address respondent; uint64 marketId; uint32 window;
            address appellant; uint32 deadline; uint16 logEntryCount; uint8 stage; uint8 closeReason;
            uint8 firstRuling; uint8 ruling; uint8 claimedOutcome; uint8 changedExhibits; address subjectBlob;
            address reasons; address[3] pleadings; address[7] excerpts;
        }

        struct CaseView {
            uint256 id; Case caseData; bytes claim; uint256 retriesDue; uint256 retryFee; bool hasUnreadResult;
        }

        // `slot` is a `uint8` in the contract, which has the same encoding.
        struct CaseLogEntry {
            uint8 action; uint8 taskKind; uint32 slot; uint8 code; uint32 time; uint64 jobId; uint64 seed;
            address actor; address text; bytes32 textHash; bytes32 digest; bytes32 workloadId;
        }

        struct CaseLogRecord { CaseLogEntry entry; bytes text; }

        struct MarketDisputeState {
            uint96 bond; uint32 cases; uint32 openCases; uint32 voteWindowStart; uint32 window; uint8 changes;
            uint8 orderedOutcome; uint8 vote; uint8 votedOutcome; address voteCaller;
        }

        struct Poll {
            uint32 weightsAt; uint32 commitBy; uint32 revealBy; uint32 messages; uint8 outcomes;
            uint8 standingOutcome; uint8 leader; uint256 quorum; uint256 revealed;
        }

        struct Ballot { bytes32 commitment; bool revealed; uint8 outcome; }

        struct PollView {
            uint256 marketId; MarketDisputeState disputeState; Poll poll; uint256[] tallies; Ballot ballot;
            uint256 weight;
        }

        // Only the return types are used.
        function getSummary() external returns (CourtSummary summary);
        function cases() external returns (uint256 total, CaseView[] items);
        function caseView() external returns (CaseView item);
        function record() external returns (CaseView item, CaseLogRecord[] entries);
        function market() external returns (uint256 bond, PollView item);
        function polls() external returns (uint256 total, PollView[] items);
    }
}

pub const DECODER: CourtDecoder = build_court_decoder!(CourtLens, to_case, to_fees, |_| None, |_| String::new());

pub fn decode_pleading(stored: &[u8]) -> Result<Pleading, CourtError> {
    let pleading = StoredPleading::abi_decode(stored).map_err(|_| CourtError::Undecodable("pleading"))?;
    let exhibits =
        pleading.exhibits.into_iter().map(|StoredExhibit { url, startsAt }| Exhibit { url, passage: startsAt });
    Ok(Pleading { statement: pleading.statement, exhibits: exhibits.collect(), challenged_entries: Vec::new() })
}

fn to_fees(summary: &CourtLens::CourtSummary) -> JobFees {
    JobFees {
        snapshot: summary.snapshotFee.saturating_to(),
        inference: summary.inferenceFee.saturating_to(),
        ..JobFees::default()
    }
}

fn to_case(view: CourtLens::CaseView) -> Result<Case, CourtError> {
    let stored = view.caseData;
    Ok(Case {
        id: view.id.saturating_to(),
        log_head_hash: stored.logHeadHash,
        log_entry_count: stored.logEntryCount.into(),
        claimant: stored.claimant,
        respondent: stored.respondent,
        appellant: stored.appellant,
        answered: !stored.pleadings[Role::Respondent as usize].is_zero(),
        stake: stored.stake.to(),
        market_id: stored.marketId,
        claimed_outcome: stored.claimedOutcome,
        claim: if stored.marketId == 0 { Claim::decode(&view.claim)?.text } else { String::new() },
        window: stored.window,
        stage: stored.stage.try_into()?,
        deadline: stored.deadline,
        close_reason: stored.closeReason.try_into()?,
        first_ruling: stored.firstRuling.try_into()?,
        ruling: stored.ruling.try_into()?,
        changed_exhibits: stored.changedExhibits,
        details: None,
        retry_fee: (!view.retriesDue.is_zero()).then(|| view.retryFee.saturating_to()),
        has_unread_result: view.hasUnreadResult,
    })
}
