// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

uint256 constant RESEARCHER_COUNT = 2;
uint256 constant MAX_SEATS = 5;
uint256 constant LAST_ROUND = 3;

enum RoundPhase {
    /// No round is running.
    Idle,
    Research,
    Judging
}

/// @notice The state of one market's resolution.
/// @dev Clients verify the first two slots with storage proofs, so their order is part of the interface.
struct Resolution {
    /// @dev The head of the market's journal of `Step`s.
    bytes32 journalHead;

    /// @dev A blob in the form of `Evidence`: the latest merged dossier.
    address dossier;
    /// @dev Zero until there is a verdict.
    uint32 verdictAt;
    uint8 outcome;
    /// @dev The mean confidence of the seats behind the verdict. Zero for an unresolvable one.
    uint16 confidenceBps;
    uint32 steps;

    /// @dev The number of rounds started, not counting early ones.
    uint8 round;
    /// @dev Whether the latest round is an early one.
    bool isEarly;
    RoundPhase phase;
    /// @dev `IOracle.getTrustedExecutorCount` when the latest round started.
    uint8 executorCount;
    uint32 startedAt;
    /// @dev During a round, the end of the pause before its retries. Otherwise the earliest start of the next round.
    uint32 nextAt;
    /// @dev The time of the last step or of the last sign of an outage. The timeout counts from it.
    uint32 lastActivityAt;
    /// @dev Bit N is set if entry N of `dossier` was cited: by a seat behind the verdict, or by any seat if the round
    /// named no winner.
    uint32 citedMask;
}

/// @notice The transaction that a running round needs next.
enum NextStep {
    None,
    Advance,
    /// `retryJudgment`, with `Progress.fee`.
    Retry,
    /// A job waits for funds, an executor or a model. `advance` schedules it once they are available.
    AwaitOracle
}

/// @notice What a resolution is waiting for. Times are timestamps.
/// @param dueAt The earliest time of `nextStep`.
/// @param fee The wei that a retry requires.
/// @param timeoutAt Without a verdict, the market is void after this time.
/// @param isPaused Whether failed jobs are waiting for their retry.
/// @param hasUnreadResult Whether a job ended before the timeout and has not been processed.
struct Progress {
    NextStep nextStep;
    uint32 dueAt;
    uint256 fee;
    uint32 timeoutAt;
    bool isPaused;
    bool hasUnreadResult;
}

/// @notice A summary of a market's disputes.
struct DisputeStatus {
    /// @dev A case or a vote could still change the result.
    bool disputed;
    bool changed;
    /// @dev The result in place of the verdict's, if `changed`.
    uint8 outcome;
    /// @dev The number of cases filed. An audit reads the court only if it is not zero.
    uint32 cases;
    /// @dev Who is rewarded if `changed`. May be zero. The court's own address stands for `ICourt.listRewardShares`.
    address challenger;
    /// @dev Whether the court found the market invalid.
    bool isInvalid;
}
