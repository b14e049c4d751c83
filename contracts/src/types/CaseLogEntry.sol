// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {TaskKind} from "./Case.sol";

enum CaseLogAction {
    /// `text` is the claim of a two-party case; `digest` is `keccak256(abi.encode(caseId, params))`.
    Opened,
    /// `slot` is the `Role`; `code` is the result or `Ruling` that the party asks for; `text` is the pleading.
    Pleaded,
    /// `digest` is the prompt hash. `jobId` is zero if `IOracle.open` reverted.
    JobRequested,
    /// `code` is a `CheckResult` or a seat's vote; `text` is the raw answer; `digest` is `AnswerReport.digest`.
    Answered,
    /// The job may be run again. `code` is its `JobError`; `text` is the back end's error, if it gave one.
    Failed,
    /// The same, for a task that will not run again.
    FailedPermanently,
    /// `taskKind` names the panel; `code` is its `Ruling`; `slot` is the result that it named in a market case.
    Ruled,
    /// `code` is the `CloseReason`; `digest` is `keccak256(abi.encode(payout))`.
    Closed
}

/// @notice One entry of a case's append-only log.
/// @dev The head hash is the keccak256 of `abi.encode(previousHead, entry)` followed by the name of an answer's model.
/// It starts from zero, so one storage slot commits to the whole case and, through `textHash`, to every text.
struct CaseLogEntry {
    CaseLogAction action;
    TaskKind taskKind;
    uint32 slot;
    uint8 code;
    uint32 time;
    uint64 jobId;
    uint64 seed;
    /// @dev The party, or the executor of a result.
    address actor;
    /// @dev A blob, or zero.
    address text;
    /// @dev SHA-256 of the text. Zero without one.
    bytes32 textHash;
    bytes32 digest;
    bytes32 workloadId;
}
