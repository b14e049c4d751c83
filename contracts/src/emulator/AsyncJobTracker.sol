// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {SystemContract, VALIDATOR} from "./SystemContract.sol";

/// @notice The call to an async precompile that a simulation detected.
struct Commitment {
    bytes32 jobId;
    address precompile;
    address executor;
    address sponsor;
    address caller;
    address txOrigin;
    uint64 ttl;
    uint256 reserve;
    bool longRunning;
    bytes input;
}

/// @notice Emulates Ritual's record of async jobs, from commitment until the last settlement.
contract AsyncJobTracker is SystemContract {
    struct Job {
        bytes32 id;
        address precompile;
        uint256 commitBlock;
        bytes32 prevHash;
        uint256 prevNumber;
        uint256 prevTimestamp;
        address executor;
        address commitValidator;
        address caller;
        bytes32 originHash;
        uint256 ttl;
        uint256 created;
        bool phase1Settled;
        address txOrigin;
    }

    struct Input {
        bytes32 hash;
        uint256 size;
    }

    mapping(bytes32 jobId => Job) private jobs;
    mapping(bytes32 jobId => Input) private inputs;
    /// @notice Whether each job has a second phase.
    mapping(bytes32 jobId => bool) public isLongRunning;
    mapping(address txOrigin => uint256) private pendingReplayCount;

    /// @notice Emitted when a job is committed.
    event JobAdded(
        address indexed executor,
        bytes32 indexed jobId,
        address indexed precompile,
        uint256 commitBlock,
        bytes input,
        address caller,
        address txOrigin,
        bytes32 prevHash,
        uint256 prevNumber,
        uint256 prevTimestamp,
        uint256 ttl,
        uint256 createdAt
    );
    /// @notice Emitted when a long-running job's first phase is settled.
    event Phase1Settled(bytes32 indexed jobId, address indexed executor, uint256 blockNumber);
    /// @notice Emitted after the callback to `target`.
    event ResultDelivered(bytes32 indexed jobId, address indexed target, bool success);
    /// @notice Emitted when a job completes or expires.
    event JobRemoved(address indexed executor, bytes32 indexed jobId, bool indexed completed);

    /// @notice Thrown if `jobId` was never added or has been removed.
    error UnknownJob(bytes32 jobId);

    /// @notice Checks whether a sender has a job that awaits its replay.
    /// @param txOrigin The transaction's sender.
    function hasPendingJobForTxOrigin(address txOrigin) external view returns (bool) {
        return pendingReplayCount[txOrigin] != 0;
    }

    /// @notice Checks whether a job's first phase is settled.
    /// @param jobId The job's id.
    function isPhase1Settled(bytes32 jobId) external view returns (bool) {
        return jobs[jobId].phase1Settled;
    }

    /// @notice Returns a job's executor, or zero.
    /// @param jobId The job's id.
    function jobExecutor(bytes32 jobId) external view returns (address) {
        return jobs[jobId].executor;
    }

    /// @notice Returns the keccak256 and the size of a job's input.
    /// @param jobId The job's id.
    function getInputHash(bytes32 jobId) external view returns (bytes32 hash, uint256 size) {
        _getExistingJob(jobId);
        return (inputs[jobId].hash, inputs[jobId].size);
    }

    /// @notice Returns a job. The two byte strings are always empty.
    /// @param jobId The job's id.
    function getJob(bytes32 jobId) external view returns (Job memory, bytes memory, bytes memory) {
        return (_getExistingJob(jobId), "", "");
    }

    /// @notice Stores a committed job.
    /// @param commitment The detected precompile call.
    /// @param prevTimestamp The previous block's timestamp.
    function add(Commitment calldata commitment, uint256 prevTimestamp) external onlySystem {
        Job storage job = jobs[commitment.jobId];
        job.id = commitment.jobId;
        job.precompile = commitment.precompile;
        job.commitBlock = block.number;
        job.prevHash = blockhash(block.number - 1);
        job.prevNumber = block.number - 1;
        job.prevTimestamp = prevTimestamp;
        job.executor = commitment.executor;
        job.commitValidator = VALIDATOR;
        job.caller = commitment.caller;
        job.originHash = commitment.jobId;
        job.ttl = commitment.ttl;
        job.created = block.timestamp;
        job.txOrigin = commitment.txOrigin;

        inputs[job.id] = Input({hash: keccak256(commitment.input), size: commitment.input.length});
        isLongRunning[job.id] = commitment.longRunning;
        pendingReplayCount[job.txOrigin]++;
        _emitJobAdded(job, commitment.input);
    }

    /// @notice Marks a job's first phase as settled.
    /// @param jobId The job's id.
    function settlePhase1(bytes32 jobId) external onlySystem {
        Job storage job = _getExistingJob(jobId);
        job.phase1Settled = true;
        pendingReplayCount[job.txOrigin]--;
        emit Phase1Settled(jobId, job.executor, block.number);
    }

    /// @notice Emits `ResultDelivered`.
    /// @param jobId The job's id.
    /// @param target The callback's target.
    /// @param success Whether the callback succeeded.
    function recordDelivery(bytes32 jobId, address target, bool success) external onlySystem {
        emit ResultDelivered(jobId, target, success);
    }

    /// @notice Deletes a job.
    /// @param jobId The job's id.
    /// @param completed False if the job expired or its replay reverted.
    function remove(bytes32 jobId, bool completed) external onlySystem {
        Job storage job = _getExistingJob(jobId);
        if (!job.phase1Settled) pendingReplayCount[job.txOrigin]--;
        emit JobRemoved(job.executor, jobId, completed);
        delete jobs[jobId];
        delete inputs[jobId];
        delete isLongRunning[jobId];
    }

    function _emitJobAdded(Job memory job, bytes memory input) private {
        emit JobAdded(
            job.executor,
            job.id,
            job.precompile,
            job.commitBlock,
            input,
            job.caller,
            job.txOrigin,
            job.prevHash,
            job.prevNumber,
            job.prevTimestamp,
            job.ttl,
            job.created
        );
    }

    function _getExistingJob(bytes32 jobId) private view returns (Job storage job) {
        job = jobs[jobId];
        if (job.executor == address(0)) revert UnknownJob(jobId);
    }
}
