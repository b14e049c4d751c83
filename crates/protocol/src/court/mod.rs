//! Disputes: filing rules, panel prompts, reply parsing and payouts.

mod case;
mod case_log;
mod dispute_state;
mod fees;
mod filing;
mod labels;
mod lens;
mod payout;
mod projection;
pub(crate) mod prompt;
mod quote;
mod record;
mod replay;
pub mod replies;
mod rules;
pub mod secret;
pub mod snapshot;
mod stakes;
mod todo;
mod verdict;
mod windows;

use serde::{Deserialize, Serialize};

pub use self::case::{Case, CaseAction, CaseDetails};
pub use self::case_log::{CaseLogEntry, CaseLogRecord, compute_log_head_hash};
pub use self::dispute_state::{Ballot, MarketDisputeState, MomentSource, Poll, VotePhase};
pub use self::fees::JobFees;
pub use self::filing::*;
pub use self::labels::get_result_label;
pub(crate) use self::lens::build_court_decoder;
pub use self::lens::{CourtDecoder, CourtSummary, ListPage, MarketDisputes};
pub use self::payout::{CasePayout, PayoutInputs};
pub use self::projection::ProjectedPayouts;
pub use self::quote::{CaseEnding, FilingQuote, FilingWindow, RewardInputs};
pub use self::record::{LineKind, RecordLine};
pub use self::replay::{
    CaseReplay, ExhibitSnapshot, FiledExhibit, JobRun, PanelReplay, ReplayError, RunResult, Submission,
};
pub use self::replies::Opinion;
pub use self::rules::CourtRules;
pub(crate) use self::rules::RULES;
pub use self::stakes::{APPEAL_BOND_COUNT, MarketStakes, Stake};
pub use self::todo::{CourtTask, CourtTodo, DisputeInterest};
pub use self::verdict::{DisputedVerdict, find_disputed_verdict};
pub use self::windows::VoteCallWindow;
use crate::terms::{TOO_EARLY, UNRESOLVABLE};

/// The result that a market's criteria, framework or sources are rigged. It pays out as [`UNRESOLVABLE`].
pub const INVALID_MARKET: u8 = 253;
/// The slot of an exhibit is its submission's index times this, plus its index in that submission.
pub const SLOTS_PER_SUBMISSION: u32 = 8;
/// The size of the first panel, which must be unanimous.
pub const FIRST_PANEL_SEATS: usize = 3;
/// The size of the review panel.
pub const REVIEW_PANEL_SEATS: usize = 5;
/// The number of review seats needed to change a ruling.
pub const REVIEW_MAJORITY: usize = 4;

/// Returns the outcome that a court's `result` pays.
pub fn get_paid_outcome(result: u8) -> u8 {
    if result == INVALID_MARKET { UNRESOLVABLE } else { result }
}

/// Returns the result that replaces a verdict when no outcome does.
pub fn get_void_result(is_early: bool) -> u8 {
    if is_early { TOO_EARLY } else { UNRESOLVABLE }
}

/// A node's response that the court contracts could not have produced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CourtError {
    /// An enum value is out of range.
    #[error("{code} is not a known {kind}")]
    UnknownCode {
        /// The enum's name.
        kind: &'static str,
        /// The value received.
        code: u8,
    },
    /// The named struct is not validly ABI-encoded.
    #[error("a stored {0} cannot be decoded")]
    Undecodable(&'static str),
}

/// Declares an enum that mirrors a Solidity enum, with the variants in the same order.
macro_rules! solidity_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "camelCase")]
        pub enum $name { $($(#[$variant_doc])* $variant),+ }

        impl TryFrom<u8> for $name {
            type Error = CourtError;

            fn try_from(code: u8) -> Result<Self, CourtError> {
                let unknown = CourtError::UnknownCode { kind: stringify!($name), code };
                [$(Self::$variant),+].get(usize::from(code)).copied().ok_or(unknown)
            }
        }
    };
}

solidity_enum!(
    /// The capacity in which a party pleads. In a market case: the opener, anyone who joins, and the first to appeal.
    Role {
        /// Files the case.
        Claimant,
        /// Answers the case.
        Respondent,
        /// Appeals the first ruling.
        Appellant,
    }
);

solidity_enum!(
    /// The stage of a case.
    CaseStage {
        /// The case does not exist.
        None,
        /// The filing is being screened and its exhibits read.
        Filed,
        /// The respondent may answer. In a market case, the evidence period.
        AwaitingAnswer,
        /// The remaining exhibits are being read. In a market case the court also runs its research.
        Answered,
        /// The panel of three is running.
        Hearing,
        /// The first ruling may be appealed. In an appealed market case, the second evidence period.
        AwaitingAppeal,
        /// The exhibits of the appeal are being read.
        Appealed,
        /// The panel of five is running.
        Review,
        /// The case has ended.
        Closed,
    }
);

solidity_enum!(
    /// The decision of a seat or a panel. In a market case, `Claimant` rejects the verdict and `Respondent` upholds it.
    Ruling {
        /// No ruling yet. For one seat: a malformed answer, or one without a verbatim quote.
        None,
        /// In favour of the claimant.
        Claimant,
        /// In favour of the respondent.
        Respondent,
        /// In favour of neither party.
        Inconclusive,
    }
);

solidity_enum!(
    /// Why a case closed.
    CloseReason {
        /// The case is still open.
        None,
        /// The screening dismissed the claim.
        Frivolous,
        /// The claimant's exhibits could not be read.
        Unreadable,
        /// The respondent did not answer in time.
        Unanswered,
        /// The claimant withdrew the case.
        Withdrawn,
        /// A panel ruled.
        Decided,
        /// A panel could not finish, although its jobs were retried.
        Outage,
        /// A panel could not finish, and nobody paid to retry its failed seats.
        Abandoned,
    }
);

solidity_enum!(
    /// The type of an oracle job in a case.
    TaskKind {
        /// Screens a two-party claim.
        Screen,
        /// Reads an exhibit's page.
        Snapshot,
        /// Reads an exhibit's page again, to flag a change.
        Recheck,
        /// One seat of the panel of three.
        Seat,
        /// One seat of the panel of five.
        ReviewSeat,
        /// The court's own research in a market case.
        Research,
        /// Reads a part of the record, and ranks its passages.
        Extraction,
    }
);

solidity_enum!(
    /// The result of a job that is not a seat.
    CheckResult {
        /// Admitted, found, unchanged, or well formed.
        Passed,
        /// Frivolous, unreadable, or changed.
        Failed,
        /// The answer could not be parsed.
        Malformed,
        /// The page was read, and the passage is not on it.
        Absent,
    }
);

solidity_enum!(
    /// The type of a case log entry. `CaseLogEntry.sol` documents each one's `code`, `text` and `digest`.
    CaseLogAction {
        /// The case was filed.
        Opened,
        /// A party submitted a pleading.
        Pleaded,
        /// A job was requested.
        Asked,
        /// A job returned an answer.
        Answered,
        /// A job failed and may be retried.
        Failed,
        /// A job failed and has no retry left.
        #[serde(rename = "failedForGood")]
        FailedPermanently,
        /// A panel ruled.
        Ruled,
        /// The case closed.
        Closed,
    }
);

solidity_enum!(
    /// The stage of a market's token vote.
    VoteStage {
        /// No vote has been called.
        None,
        /// The vote has been called and not yet closed.
        Called,
        /// The vote closed without changing the outcome.
        Failed,
        /// The vote changed the outcome.
        Carried,
    }
);

impl Ruling {
    /// The spelling used in prompts and answers.
    pub fn label(self) -> &'static str {
        match self {
            Self::None => "NO RULING",
            Self::Claimant => "CLAIMANT",
            Self::Respondent => "RESPONDENT",
            Self::Inconclusive => "INCONCLUSIVE",
        }
    }
}
