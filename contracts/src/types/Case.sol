// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

uint256 constant FIRST_PANEL_SEATS = 3;
uint256 constant REVIEW_PANEL_SEATS = 5;
/// @dev The slot of an exhibit is its submission's index times this, plus its index in that submission.
uint256 constant SLOTS_PER_SUBMISSION = 8;
/// @dev The result that a market's criteria, framework or sources are rigged. It pays out as `UNRESOLVABLE`.
uint8 constant INVALID_MARKET = 253;
/// @dev The code of a seat's answer that names no available ruling or result.
uint8 constant MALFORMED_VOTE = 252;
/// @dev The code of a seat's answer whose quote is not in the record.
uint8 constant UNQUOTED_VOTE = 251;

/// @notice In a market case: the opener, anyone who joins, and the first to appeal.
enum Role {
    Claimant,
    Respondent,
    Appellant
}

enum Stage {
    None,
    /// The filing is being screened and its exhibits read.
    Filed,
    /// In a market case, the evidence period.
    AwaitingAnswer,
    /// The remaining exhibits are being read. In a market case the court also runs its research.
    Answered,
    /// The first panel of three seats is hearing the case.
    Hearing,
    /// In a market case that has been appealed, the second evidence period.
    AwaitingAppeal,
    /// The exhibits of the appeal are being read. In a market case, a second research tests whether agents are running.
    Appealed,
    /// The review panel of five seats is hearing the case.
    Review,
    Closed
}

/// @notice The progress of a `Hearing` or a `Review`.
enum PanelPhase {
    Preparing,
    Extracting,
    Voting
}

/// @notice In a market case, `Claimant` rejects the verdict and `Respondent` upholds it.
enum Ruling {
    None,
    Claimant,
    Respondent,
    Inconclusive
}

enum CloseReason {
    None,
    Frivolous,
    Unreadable,
    Unanswered,
    Withdrawn,
    Decided,
    /// A stage could not finish before its deadline, although its jobs were retried.
    Outage,
    /// A stage could not finish, and nobody retried its failed jobs.
    Abandoned
}

/// @notice The purpose of a case's job.
/// @dev A panel cannot rule without those from `Seat` on.
enum TaskKind {
    Screen,
    Snapshot,
    /// Reads the page of a two-party case's exhibit again, to flag a change. No ruling depends on it.
    Recheck,
    Seat,
    ReviewSeat,
    Research,
    /// Reads a part of the record, and ranks its passages.
    Extraction
}

/// @notice The result of a job that is not a seat.
enum CheckResult {
    /// Admitted, found, unchanged, or well formed.
    Passed,
    /// Frivolous, unreadable, or changed.
    Failed,
    Malformed,
    /// The page was read, and the passage is not on it.
    Absent
}

enum TaskState {
    /// Its job opens once `retryAt` has passed and the case's credit covers the fee.
    Due,
    Open,
    /// The job failed on a back end that charges for failures, and anyone may pay to retry it.
    RetryDue,
    Done
}

struct Task {
    /// @dev The latest job.
    uint64 jobId;
    TaskKind taskKind;
    /// @dev The exhibit's slot, the seat, or the index of the extraction.
    uint32 slot;
    TaskState state;
    /// @dev The code of the latest malformed answer.
    uint8 malformedCode;
    uint8 malformedCount;
    uint16 tryCount;
    uint32 retryAt;
    /// @dev The index in the case's list of pending tasks.
    uint32 pendingIndex;
    /// @dev The index among all of the case's tasks, which never changes.
    uint32 index;
    /// @dev The account whose secret the next job uses, or zero for the deployment's.
    address keyholder;
}

struct Exhibit {
    string url;
    /// @dev The words on the page that the party relies on.
    string passage;
}

/// @notice One party's submission. On appeal, `statement` gives the grounds.
struct Pleading {
    string statement;
    Exhibit[] exhibits;
    /// @dev The indices of cited dossier entries that the party says are not on their pages.
    uint8[] challengedEntries;
}

/// @notice A validated pleading, as `Filings` stores it.
struct Filing {
    /// @dev A blob: the ABI-encoded `Pleading`.
    address pleading;
    /// @dev A blob: the ABI-encoded `FiledExhibit[]`.
    address exhibits;
    /// @dev In wei.
    uint256 fee;
    /// @dev In a market case, the collateral that repays `fee` if the submission shares the reward.
    uint256 refund;
}

/// @notice The subject and parameters of a two-party case.
struct Claim {
    string text;
    address respondent;
    uint96 stake;
    /// @dev Seconds to answer, and again to appeal.
    uint32 window;
    string model;
    uint16 cliType;
}

/// @notice A case against a market's verdict.
struct Challenge {
    /// @dev The right result: an outcome, or UNRESOLVABLE.
    uint8 outcome;
    /// @dev The amount sent. The bond depends on the market's cash, which can still fall; any excess can be withdrawn.
    uint96 maxBond;
    Pleading pleading;
}

/// @notice The fields of a case that never change.
struct CaseParams {
    /// @dev Zero for a two-party case.
    uint64 marketId;
    /// @dev The amount that each party deposits.
    uint96 stake;
    uint32 window;
    uint32 verdictAt;
    uint8 verdictOutcome;
    bool isEarly;
    uint8 outcomeCount;
    /// @dev `IOracle.getTrustedExecutorCount` at the filing.
    uint8 executorCount;

    /// @dev Zero in a market case.
    address respondent;
    /// @dev The result that the opener of a market case asks for.
    uint8 claimedOutcome;
}

/// @dev Clients verify the first five slots with storage proofs, so their layout is part of the interface.
struct Case {
    /// @dev The head of the hash chain of the case's `CaseLogEntry`s.
    bytes32 logHeadHash;

    CaseParams params;

    address claimant;
    uint32 deadline;
    uint32 logEntryCount;
    Stage stage;
    CloseReason closeReason;
    Ruling firstRuling;
    /// @dev The last ruling that has effect. A first panel cannot change a verdict.
    Ruling ruling;

    address appellant;
    /// @dev Whether anyone has answered or joined the case.
    bool isAnswered;
    /// @dev The result that the first panel of a market case named.
    uint8 firstResult;
    /// @dev The result of a market case that stands now.
    uint8 result;

    /// @dev A blob: the ABI-encoded `Claim` of a two-party case.
    address claim;
    PanelPhase phase;
    /// @dev Whether a task of the current stage was still pending at its deadline.
    bool hasDroppedTask;
    /// @dev Whether such a task had never run, or had long been ready to.
    bool isAbandoned;
    /// @dev Whether such a task was a snapshot.
    bool hasDroppedSnapshot;
    /// @dev Whether the court's research has answered in the current stage, which shows that agents are running.
    bool hasResearchAnswer;

    /// @dev The wei paid to the oracle that no job has used yet.
    uint128 credit;
    /// @dev The index of the pending task that `advance` visits next.
    uint32 cursor;
}

/// @notice Where the stakes and bonds of a closed case go. In a market case, `claimant` is the total for the
/// submissions against the verdict, and `respondent` for those in favour of it.
struct Payout {
    uint256 claimant;
    uint256 respondent;
    uint256 providers;
    uint256 burned;
}

enum VoteStage {
    None,
    Called,
    Failed,
    Carried
}

/// @notice The disputes of one market.
/// @dev Clients verify these slots with storage proofs, so their order is part of the interface.
struct MarketDisputeState {
    /// @dev The bond of the case against the present verdict, or zero if it has none.
    uint96 bond;
    uint32 cases;
    uint32 openCases;
    /// @dev When the case against the present verdict closed.
    uint32 voteWindowStart;
    uint32 window;
    /// @dev One if the case replaced the verdict with `orderedOutcome`, otherwise zero.
    uint8 changes;
    uint8 orderedOutcome;
    VoteStage vote;
    uint8 votedOutcome;

    address voteCaller;
}
