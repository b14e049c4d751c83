// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Budgets} from "../types/Budgets.sol";

enum JobKind {
    Research,
    Inference,
    Snapshot
}

enum JobState {
    None,
    /// Not scheduled yet, because the balance is too low or no executor or model is available. It has no deadline.
    Waiting,
    Running,
    Answered,
    Failed
}

enum JobError {
    None,
    /// No result came before the deadline, or before the executor was removed.
    Expired,
    /// The executor reported an error.
    Errored,
    /// The result was not in the back end's format.
    Undecodable,
    /// The result was longer than the back end stores.
    TooLong,
    /// The keyholder's secret was revoked before the job was scheduled.
    NoSecret
}

struct Job {
    address client;
    JobKind kind;
    JobState state;
    JobError failure;
    /// @dev Zero while the job waits. A result that comes later than this is ignored.
    uint32 deadline;
    uint32 endedAt;
    /// @dev The executor's stable identity. On the operator back end, its cold key.
    address executor;
    /// @dev A blob: the answer, or the error of a failed job. Zero if there is neither.
    address text;
    bytes32 workloadId;
}

/// @notice A job's input. The oracle reads it from the client, so a prompt is never stored.
struct Request {
    /// @dev Plain text for research and snapshots; a JSON array of chat messages for inference.
    string prompt;
    string model;
    uint16 cliType;
    uint16 maxTurns;
    uint32 maxTokens;
    uint64 seed;
}

/// @notice The price of each kind of job, in the chain's native coin.
struct Fees {
    uint256 research;
    uint256 inference;
    uint256 snapshot;
}

/// @notice A back end that runs AI jobs for the Resolver and the Court.
/// @dev A job ends once, and its result is then immutable. Clients read results with `refreshJob`. The `onJobEnded`
/// callback only saves a transaction, so nothing is lost if it reverts.
interface IOracle {
    /// @notice Accepts `msg.value` as the fees of jobs that a client will open. Fees are not refunded.
    function prepay() external payable;

    /// @notice Opens a job. Only the deployment's `Resolver` and `Hearings` may call it.
    /// @param kind The kind of job.
    /// @param seat Picks the executor. Consecutive seats get different executors where there are several.
    /// @param keyholder The account whose secret an agent job uses, or zero for the deployment's.
    /// @param excluded Trusted executors to skip, unless no other is active. Ignored where executors are attested.
    /// @return jobId The new job's id.
    function open(JobKind kind, uint256 seat, address keyholder, address[] calldata excluded)
        external
        returns (uint64 jobId);

    /// @notice Schedules a waiting job if that is now possible, fails an expired one, and returns the job.
    /// @param jobId The job's id.
    function refreshJob(uint64 jobId) external returns (Job memory);

    /// @notice Returns a job as stored, without checking its deadline.
    /// @param jobId The job's id.
    function job(uint64 jobId) external view returns (Job memory);

    /// @notice Returns the model that answered a job.
    /// @dev Empty unless the job is `Answered`, and for a snapshot that was taken without a model.
    /// @param jobId The job's id.
    function modelOf(uint64 jobId) external view returns (string memory);

    /// @notice Returns the number of active executors that users must trust. Zero where executors are attested.
    function getTrustedExecutorCount() external view returns (uint256);

    /// @notice Checks whether any model can run.
    function isAvailable() external view returns (bool);

    /// @notice Checks whether a failed job consumes its fee. If not, that fee pays for the job's retry.
    function chargesFailures() external pure returns (bool);

    /// @notice Returns the current fee of each kind of job, in wei.
    function fees() external view returns (Fees memory);

    /// @notice Returns the back end's prompt size limits.
    function budgets() external view returns (Budgets memory);

    /// @notice Checks whether a market with this model and agent can be resolved.
    /// @param model The model's id.
    /// @param cliType The agent, as Ritual numbers them.
    function canRun(string calldata model, uint16 cliType) external view returns (bool);
}

interface IOracleClient {
    /// @notice The oracle's callback after a job ends.
    /// @param jobId The job's id.
    function onJobEnded(uint64 jobId) external;

    /// @notice Returns the input of a job.
    /// @dev Must give the same request for as long as the job is open.
    /// @param jobId The job's id.
    function requestOf(uint64 jobId) external view returns (Request memory);
}
