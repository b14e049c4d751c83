// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IOracle, IOracleClient, Job, JobError, JobKind, JobState} from "../interfaces/IOracle.sol";
import {Blob} from "../libraries/Blob.sol";
import {ModelNames} from "./ModelNames.sol";
import {LibBytes} from "solady/utils/LibBytes.sol";
import {SafeCastLib} from "solady/utils/SafeCastLib.sol";

/// @notice The job state machine of every back end: `Waiting`, then `Running` on one executor, then `Answered` or
/// `Failed`. The last two states are final.
abstract contract Jobs is IOracle, ModelNames {
    using SafeCastLib for uint256;

    /// @dev Every field but `text` is in the first slot, which is the only one that opening a job writes.
    /// @param isCourtJob Whether the client is `HEARINGS` rather than `RESOLVER`.
    /// @param seat The low 64 bits of the seat that `open` was given.
    /// @param executorIndex Set on the operator back end only.
    struct StoredJob {
        bool isCourtJob;
        JobKind kind;
        JobState state;
        JobError failure;
        uint32 deadline;
        uint32 endedAt;
        uint64 seat;
        uint16 modelNumber;
        uint8 executorIndex;
        address text;
    }

    uint256 private constant MAX_ERROR_BYTES = 300;

    mapping(uint64 jobId => StoredJob) internal _jobs;
    /// @notice The number of jobs, which is also the highest job id. Ids start at 1.
    uint64 public jobCount;

    /// @notice Emitted when `client` opens a job.
    event JobOpened(uint64 indexed jobId, address indexed client, JobKind kind);
    /// @notice Emitted when a job is assigned to `executor`. A result after the timestamp `deadline` is ignored.
    event JobScheduled(uint64 indexed jobId, address indexed executor, uint32 deadline);
    /// @notice Emitted when a job reaches a final state. `failure` is `None` if it was answered.
    event JobEnded(uint64 indexed jobId, JobError failure);

    /// @notice Thrown by `open` if `caller` is neither `RESOLVER` nor `HEARINGS`.
    error NotClient(address caller);

    /// @notice Fails a running job with `JobError.Expired` if its deadline has passed.
    /// @param jobId The job to refresh.
    /// @return The job after the refresh.
    function refreshJob(uint64 jobId) public virtual returns (Job memory) {
        if (_jobs[jobId].state == JobState.Running && block.timestamp > _getDeadline(jobId)) {
            _endJob(jobId, JobError.Expired, "");
        }
        return job(jobId);
    }

    /// @notice Returns a job as stored, without checking its deadline.
    /// @param jobId The job to read.
    /// @return result The job. Its state is `None` if `jobId` is unknown.
    function job(uint64 jobId) public view returns (Job memory result) {
        StoredJob storage stored = _jobs[jobId];
        if (stored.state == JobState.None) return result;
        (result.client, result.kind, result.state) = (_getClient(stored.isCourtJob), stored.kind, stored.state);
        (result.failure, result.deadline, result.endedAt) = (stored.failure, _getDeadline(jobId), stored.endedAt);
        (result.executor, result.workloadId) = _getJobExecutor(jobId);
        if (stored.endedAt != 0) result.text = stored.text;
    }

    /// @inheritdoc IOracle
    function modelOf(uint64 jobId) external view returns (string memory) {
        return _jobs[jobId].state == JobState.Answered ? _getModelName(_jobs[jobId].modelNumber) : "";
    }

    function _createJob(JobKind kind, uint256 seat) internal returns (uint64 jobId) {
        bool isCourtJob = msg.sender != _getClient(false);
        if (isCourtJob && msg.sender != _getClient(true)) revert NotClient(msg.sender);
        jobId = ++jobCount;
        StoredJob storage stored = _jobs[jobId];
        // forge-lint: disable-next-line(unsafe-typecast)
        stored.seat = uint64(seat);
        (stored.isCourtJob, stored.kind, stored.state) = (isCourtJob, kind, JobState.Waiting);
        emit JobOpened(jobId, msg.sender, kind);
    }

    /// @param timeout Seconds from now until the job's deadline.
    function _startJob(uint64 jobId, address executor, uint256 timeout) internal {
        uint32 deadline = (block.timestamp + timeout).toUint32();
        StoredJob storage stored = _jobs[jobId];
        (stored.state, stored.deadline) = (JobState.Running, deadline);
        emit JobScheduled(jobId, executor, deadline);
    }

    /// @dev Ends a running job with its executor's result.
    /// @param text The answer if `failure` is `None`, otherwise the error message.
    function _recordResult(uint64 jobId, JobError failure, bytes memory text, uint256 maxAnswerBytes) internal {
        // If a late result counted, a caller who saw it pending could choose between it and a timeout.
        if (block.timestamp > _getDeadline(jobId)) _endJob(jobId, JobError.Expired, "");
        else if (failure != JobError.None) _endJob(jobId, failure, LibBytes.truncate(text, MAX_ERROR_BYTES));
        else if (text.length > maxAnswerBytes) _endJob(jobId, JobError.TooLong, "");
        else _endJob(jobId, JobError.None, text);
    }

    /// @dev The result is already stored, so a client that reverts or runs out of gas can read it later.
    function _notifyClient(uint64 jobId, uint256 gasLimit) internal returns (bool succeeded) {
        try IOracleClient(_getClient(_jobs[jobId].isCourtJob)).onJobEnded{gas: gasLimit}(jobId) {
            succeeded = true;
        } catch {}
    }

    function _endJob(uint64 jobId, JobError failure, bytes memory text) internal virtual {
        StoredJob storage stored = _jobs[jobId];
        stored.state = failure == JobError.None ? JobState.Answered : JobState.Failed;
        (stored.failure, stored.endedAt) = (failure, block.timestamp.toUint32());
        if (text.length != 0) stored.text = Blob.write(text);
        emit JobEnded(jobId, failure);
    }

    function _getDeadline(uint64 jobId) internal view virtual returns (uint32) {
        return _jobs[jobId].deadline;
    }

    /// @return `HEARINGS` if `isCourtJob`, otherwise `RESOLVER`.
    function _getClient(bool isCourtJob) internal view virtual returns (address);

    function _getJobExecutor(uint64 jobId) internal view virtual returns (address executor, bytes32 workloadId);
}
