// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Case, CloseReason, Filing, Ruling, Task, TaskKind} from "../types/Case.sol";
import {RewardShare} from "../types/Settlement.sol";
import {Request} from "./IOracle.sol";

interface ICaseReader {
    /// @notice Returns a case. Reverts with `UnknownCase` if it does not exist.
    /// @param caseId The case's id.
    function caseOf(uint256 caseId) external view returns (Case memory);

    /// @notice Returns the tasks of a case that have not ended.
    /// @param caseId The case's id.
    function tasksOf(uint256 caseId) external view returns (Task[] memory);
}

/// @notice Slots of exhibits: `first + N` for each set bit N of `mask`.
struct SlotSet {
    uint256 first;
    uint256 mask;
}

/// @notice What the `Clerk` made of one answer.
struct AnswerReport {
    /// @dev Whether the answer needs another call, in which case the other fields are not set.
    bool isUnfinished;
    /// @dev A `CheckResult`, or a seat's vote.
    uint8 code;
    /// @dev The SHA-256 of a page's excerpt, or the number of executors that a seat's panel counts.
    bytes32 digest;
    bool isMalformed;
    /// @dev False if the task needs another executor's answer.
    bool isSufficient;
    /// @dev The pages that the court's research has named.
    SlotSet newExhibits;
}

/// @notice Turns a case's submissions and answers into its record and findings. It holds no funds.
/// @dev Only `Hearings` may call a function that writes.
interface IClerk {
    /// @notice Thrown by a function that writes if `caller` is not `HEARINGS`.
    error NotHearings(address caller);

    /// @notice Adds a submission and its statement to a case.
    /// @param caseId The case's id.
    /// @param party The party's address.
    /// @param result The result that the party asks for. In a two-party case, the `Ruling` for its side.
    /// @param filing The stored pleading.
    /// @return The exhibits that need a snapshot.
    function addSubmission(uint256 caseId, address party, uint8 result, Filing calldata filing)
        external
        returns (SlotSet memory);

    /// @notice Parses and stores the answer to a task. It does a bounded amount of work, and resumes at the next call.
    /// @param caseId The case's id.
    /// @param taskKind The kind of task.
    /// @param slot The task's slot.
    /// @param answer The blob of the raw answer.
    /// @param executor The executor that answered.
    function processAnswer(uint256 caseId, TaskKind taskKind, uint32 slot, address answer, address executor)
        external
        returns (AnswerReport memory);

    /// @notice Applies the answers that a task has received, however few.
    /// @param caseId The case's id.
    /// @param taskKind The kind of task.
    /// @param slot The task's slot.
    function finishTask(uint256 caseId, TaskKind taskKind, uint32 slot) external;

    /// @notice Takes one step towards a record that is ready for extraction.
    /// @param caseId The case's id.
    /// @return isReady False if another call is needed.
    function prepareRecord(uint256 caseId) external returns (bool isReady);

    /// @notice See `Passages.planExtraction`.
    /// @param caseId The case's id.
    /// @param canStartPass Whether every earlier extraction has ended.
    function planExtraction(uint256 caseId, bool canStartPass) external returns (bool isNeeded, uint256 index);

    /// @notice See `CourtRules.tallyVotes`.
    /// @param caseId The case's id.
    /// @param panel `Seat` or `ReviewSeat`.
    /// @param isComplete Whether no seat can still answer.
    function tallyVotes(uint256 caseId, TaskKind panel, bool isComplete)
        external
        view
        returns (Ruling ruling, uint8 result);

    /// @notice Builds the oracle request of a task's next or running job.
    /// @param caseId The case's id.
    /// @param task The task.
    /// @param seed The sampling seed.
    function buildRequest(uint256 caseId, Task calldata task, uint64 seed) external view returns (Request memory);

    /// @notice Returns what is needed to open a task's next job.
    /// @param caseId The case's id.
    /// @param task The task.
    /// @return promptHash The keccak256 of its prompt.
    /// @return excluded The executors that should not run it, possibly with zero addresses.
    function prepareJob(uint256 caseId, Task calldata task)
        external
        view
        returns (bytes32 promptHash, address[] memory excluded);

    /// @notice Returns why a two-party filing is dismissed, or `None` if it is admitted.
    /// @param caseId The case's id.
    function getDismissal(uint256 caseId) external view returns (CloseReason);

    /// @notice Returns whether the passage of an exhibit for `INVALID_MARKET` has been found.
    /// @param caseId The case's id.
    function hasInvalidClaimEvidence(uint256 caseId) external view returns (bool);

    /// @notice Returns the submissions that share the reward of a market case whose review changed the result.
    /// @param caseId The case's id.
    function listRewardShares(uint256 caseId) external view returns (RewardShare[] memory);

    /// @notice Returns the slots of a two-party case whose passages were found, as bits.
    /// @param caseId The case's id.
    function getFoundExhibits(uint256 caseId) external view returns (uint256 mask);

    /// @notice Returns the party that filed an exhibit, or zero for a challenged entry or the court's research.
    /// @param caseId The case's id.
    /// @param slot The exhibit's slot.
    function getExhibitOwner(uint256 caseId, uint32 slot) external view returns (address);
}
