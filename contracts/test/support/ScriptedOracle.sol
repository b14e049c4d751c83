// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Fees, IOracle, IOracleClient, Job, JobError, JobKind, JobState} from "../../src/interfaces/IOracle.sol";
import {Blob} from "../../src/libraries/Blob.sol";
import {Budgets} from "../../src/types/Budgets.sol";

/// @notice An oracle mock whose jobs are ended by the test.
contract ScriptedOracle is IOracle {
    uint32 public constant JOB_TIMEOUT = 1 hours;
    address public constant EXECUTOR = address(0xE8EC);

    string public constant MODEL = "scripted-model";

    uint64 public jobCount;
    bool public isAvailable = true;
    address[] private _executors;
    bool public shouldRevert;
    mapping(uint64 jobId => Job) private _jobs;
    mapping(uint64 jobId => uint256) public seatOf;
    mapping(uint64 jobId => address) public keyholderOf;

    error OracleUnavailable();

    function answer(uint64 jobId, bytes memory text) external {
        end(jobId, JobError.None, text);
        IOracleClient(_jobs[jobId].client).onJobEnded(jobId);
    }

    function fail(uint64 jobId) external {
        end(jobId, JobError.Errored, "executor error");
        IOracleClient(_jobs[jobId].client).onJobEnded(jobId);
    }

    /// @notice Ends a job with no callback.
    function end(uint64 jobId, JobError failure, bytes memory text) public {
        Job storage stored = _jobs[jobId];
        require(stored.state == JobState.Running, "the job is not running");
        stored.state = failure == JobError.None ? JobState.Answered : JobState.Failed;
        (stored.failure, stored.endedAt) = (failure, uint32(block.timestamp));
        if (text.length != 0) stored.text = Blob.write(text);
    }

    /// @notice Makes `open` and `refreshJob` revert.
    function enableReverts() external {
        shouldRevert = true;
    }

    function prepay() external payable {}

    /// @notice Rotates later jobs among `executors`, as trusted ones. By default all go to `EXECUTOR`, as an attested one.
    function setExecutors(address[] calldata executors) external {
        _executors = executors;
    }

    function setAvailable(bool available) external {
        isAvailable = available;
    }

    function open(JobKind kind, uint256 seat, address keyholder, address[] calldata excluded)
        external
        returns (uint64 jobId)
    {
        if (shouldRevert) revert OracleUnavailable();
        jobId = ++jobCount;
        Job storage stored = _jobs[jobId];
        (stored.client, stored.kind, stored.state) = (msg.sender, kind, JobState.Running);
        stored.executor = _selectExecutor(seat, excluded);
        stored.deadline = uint32(block.timestamp) + JOB_TIMEOUT;
        (seatOf[jobId], keyholderOf[jobId]) = (seat, keyholder);
    }

    function refreshJob(uint64 jobId) external returns (Job memory) {
        if (shouldRevert) revert OracleUnavailable();
        Job storage stored = _jobs[jobId];
        if (stored.state == JobState.Running && block.timestamp > stored.deadline) end(jobId, JobError.Expired, "");
        return stored;
    }

    function job(uint64 jobId) external view returns (Job memory) {
        return _jobs[jobId];
    }

    function modelOf(uint64 jobId) external view returns (string memory) {
        return _jobs[jobId].state == JobState.Answered ? MODEL : "";
    }

    function getTrustedExecutorCount() external view returns (uint256) {
        return _executors.length;
    }

    function chargesFailures() external pure returns (bool) {
        return true;
    }

    function fees() external pure returns (Fees memory) {
        return Fees({research: 0.2 ether, inference: 0.07 ether, snapshot: 0.2 ether});
    }

    function budgets() external pure returns (Budgets memory) {
        return
            Budgets({
                agentPrompt: 7872, messages: 8384, maxMarket: 6000, minDossier: 2400, maxDossier: 6000, entry: 300
            });
    }

    function canRun(string calldata, uint16 cliType) external pure returns (bool) {
        return cliType == 6;
    }

    function _selectExecutor(uint256 seat, address[] calldata excluded) private view returns (address) {
        uint256 count = _executors.length;
        if (count == 0) return EXECUTOR;
        for (uint256 offset; offset < count; ++offset) {
            address candidate = _executors[(seat + offset) % count];
            uint256 index;
            while (index < excluded.length && excluded[index] != candidate) ++index;
            if (index == excluded.length) return candidate;
        }
        return _executors[seat % count];
    }
}
