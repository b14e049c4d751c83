// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Fees, IOracle, JobError, JobKind, JobState} from "../interfaces/IOracle.sol";
import {Blob} from "../libraries/Blob.sol";
import {Budgets} from "../types/Budgets.sol";
import {Jobs} from "./Jobs.sol";
import {Executors} from "./operator/Executors.sol";
import {Governance} from "./operator/Governance.sol";
import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";
import {SafeCastLib} from "solady/utils/SafeCastLib.sol";

/// @notice Runs jobs on any EVM chain, through executors that are named at deployment. None can be added.
/// @dev Users trust those executors: nothing proves which model they ran or which pages they read. An executor
/// cannot alter a prompt, answer another's job or answer twice, and its answers pass the same harness.
contract OperatorOracle is Jobs, Governance {
    using SafeCastLib for uint256;

    struct OpenJob {
        uint64 id;
        uint64 seat;
        address client;
        JobKind kind;
        uint32 deadline;
    }

    /// @notice Seconds from a job's creation to its deadline. It is constant, so deadlines increase with job ids.
    uint256 public constant JOB_TIMEOUT = 1 hours;
    /// @notice The maximum size of an answer.
    /// @dev With `maxDossier`, bounds the gas of processing an answer. See `AdvanceGasTest`.
    uint256 public constant MAX_ANSWER_BYTES = 16_000;

    /// @notice The deployment's `Resolver`.
    address public immutable RESOLVER;
    /// @notice The deployment's `Hearings`.
    address public immutable HEARINGS;
    /// @notice The blob of the ABI-encoded list of cold keys. Its address commits to the list, so the bytecode
    /// identifies the executors.
    address public immutable EXECUTORS;
    uint256 private immutable RESEARCH_FEE;
    uint256 private immutable INFERENCE_FEE;
    uint256 private immutable SNAPSHOT_FEE;

    /// @notice The SHA-256 of the executor's report on each job, which is also the digest of its raw CID. May be zero.
    mapping(uint64 jobId => bytes32) public reportOf;

    /// @notice Emitted when the client's `onJobEnded` reverts for `jobId`. Anyone may call it again.
    event ResultUnread(uint64 indexed jobId);

    /// @notice Thrown by `answer` and `fail` if `caller` is not the hot key of the executor of `jobId`.
    error NotJobExecutor(uint64 jobId, address caller);
    /// @notice Thrown by `answer` and `fail` if `jobId` is not running.
    error JobAlreadyEnded(uint64 jobId);
    /// @notice Thrown by `answer` if `model` is not listed.
    error ModelNotListed(string model);

    /// @param resolver The `Resolver`.
    /// @param hearings The `Hearings`.
    /// @param executors_ The executors' cold keys.
    /// @param models_ The models that the executors run. A market and an answer must name a listed one.
    /// @param fees_ The job fees, which should cover an executor's model cost and the gas of its answer.
    constructor(
        address resolver,
        address hearings,
        address[] memory executors_,
        string[] memory models_,
        Fees memory fees_
    ) Executors(executors_) Governance(models_) {
        RESOLVER = resolver;
        HEARINGS = hearings;
        EXECUTORS = Blob.write(abi.encode(executors_));
        (RESEARCH_FEE, INFERENCE_FEE, SNAPSHOT_FEE) = (fees_.research, fees_.inference, fees_.snapshot);
    }

    /// @inheritdoc IOracle
    /// @dev A fee belongs to no executor until `answer` credits it.
    function prepay() external payable {}

    /// @inheritdoc IOracle
    /// @dev The keyholder is ignored, because executors use their own API keys.
    function open(JobKind kind, uint256 seat, address, address[] calldata excluded) external returns (uint64 jobId) {
        jobId = _createJob(kind, seat);
        (uint256 index, address executor) = _selectExecutor(seat, excluded);
        _jobs[jobId].executorIndex = index.toUint8();
        _startJob(jobId, executor, JOB_TIMEOUT);
    }

    /// @notice Ends a job with an answer, credits its fee to the executor, and calls the client with the remaining gas.
    /// Only the executor's hot key may call it. A late or overlong answer fails the job and earns nothing.
    /// @param jobId The job's id.
    /// @param text The answer.
    /// @param model The listed model that produced `text`. Empty for a snapshot that was taken without one.
    /// @param report The SHA-256 of the executor's report, or zero.
    function answer(uint64 jobId, bytes calldata text, string calldata model, bytes32 report) external {
        StoredJob storage stored = _getCallersJob(jobId);
        if (bytes(model).length != 0 || stored.kind != JobKind.Snapshot) {
            stored.modelNumber = _modelNumbers[model];
            if (stored.modelNumber == 0) revert ModelNotListed(model);
        }
        _recordResult(jobId, JobError.None, text, MAX_ANSWER_BYTES);
        if (stored.state == JobState.Answered) {
            reportOf[jobId] = report;
            _creditFee(stored.executorIndex, _getFee(stored.kind));
        }
        _deliverResult(jobId);
    }

    /// @notice Fails a job, so that the client need not wait for its deadline. Only the executor's hot key may call it.
    /// @param jobId The job's id.
    /// @param reason The error message.
    function fail(uint64 jobId, bytes calldata reason) external {
        _getCallersJob(jobId);
        _recordResult(jobId, JobError.Errored, reason, MAX_ANSWER_BYTES);
        _deliverResult(jobId);
    }

    /// @notice Returns the running jobs of an active executor within one page of job ids.
    /// @param executor The executor's cold key.
    /// @param newest The highest id to scan, or zero for the latest.
    /// @param max The maximum number of ids to scan.
    /// @return jobs Newest first.
    /// @return nextJobId The `newest` of the next page, or zero if no older job is open.
    function openJobs(address executor, uint64 newest, uint256 max)
        external
        view
        returns (OpenJob[] memory jobs, uint64 nextJobId)
    {
        uint256 executorIndex = _indexOf(_readColdKeys(), executor);
        if (!_isActive(executorIndex)) return (jobs, 0);
        nextJobId = newest == 0 || newest > jobCount ? jobCount : newest;
        OpenJob[] memory page = new OpenJob[](Math.min(nextJobId, max));
        uint256 count;
        for (uint256 i; i < page.length; ++i) {
            StoredJob storage stored = _jobs[nextJobId];
            if (block.timestamp > stored.deadline) {
                nextJobId = 0;
                break;
            }
            if (stored.state == JobState.Running && stored.executorIndex == executorIndex) {
                page[count++] = _toOpenJob(nextJobId);
            }
            --nextJobId;
        }
        jobs = new OpenJob[](count);
        for (uint256 i; i < count; ++i) {
            jobs[i] = page[i];
        }
    }

    /// @inheritdoc IOracle
    /// @dev Executors run their own agents, whichever one the market names.
    function canRun(string calldata model, uint16) external view returns (bool) {
        return _modelNumbers[model] != 0;
    }

    /// @inheritdoc IOracle
    function getTrustedExecutorCount() external view returns (uint256) {
        return _countActiveExecutors();
    }

    /// @inheritdoc IOracle
    function isAvailable() external pure returns (bool) {
        return true;
    }

    /// @inheritdoc IOracle
    function chargesFailures() external pure returns (bool) {
        return false;
    }

    /// @inheritdoc IOracle
    function fees() external view returns (Fees memory) {
        return Fees({research: RESEARCH_FEE, inference: INFERENCE_FEE, snapshot: SNAPSHOT_FEE});
    }

    /// @inheritdoc IOracle
    function budgets() external pure returns (Budgets memory) {
        return Budgets({
            agentPrompt: 31_488, messages: 33_536, maxMarket: 12_000, minDossier: 9600, maxDossier: 12_000, entry: 1200
        });
    }

    /// @dev A removal ends the time of the executor's running jobs, so that their clients can retry at once.
    function _getDeadline(uint64 jobId) internal view override returns (uint32) {
        StoredJob storage stored = _jobs[jobId];
        if (stored.state != JobState.Running || _isActive(stored.executorIndex)) return stored.deadline;
        return Math.min(stored.deadline, _removedAt[stored.executorIndex] - 1).toUint32();
    }

    function _getClient(bool isCourtJob) internal view override returns (address) {
        return isCourtJob ? HEARINGS : RESOLVER;
    }

    function _getJobExecutor(uint64 jobId) internal view override returns (address, bytes32) {
        return (_readColdKeys()[_jobs[jobId].executorIndex], 0);
    }

    function _readColdKeys() internal view override returns (address[] memory) {
        return abi.decode(Blob.read(EXECUTORS), (address[]));
    }

    function _deliverResult(uint64 jobId) private {
        if (!_notifyClient(jobId, gasleft())) emit ResultUnread(jobId);
    }

    /// @dev Reverts unless the job is running and the caller is its executor's hot key.
    function _getCallersJob(uint64 jobId) private view returns (StoredJob storage stored) {
        stored = _jobs[jobId];
        if (stored.state == JobState.None || _accounts[stored.executorIndex].hotKey != msg.sender) {
            revert NotJobExecutor(jobId, msg.sender);
        }
        if (stored.state != JobState.Running) revert JobAlreadyEnded(jobId);
    }

    function _getFee(JobKind kind) private view returns (uint256) {
        if (kind == JobKind.Research) return RESEARCH_FEE;
        return kind == JobKind.Inference ? INFERENCE_FEE : SNAPSHOT_FEE;
    }

    function _toOpenJob(uint64 jobId) private view returns (OpenJob memory) {
        StoredJob storage stored = _jobs[jobId];
        address client = _getClient(stored.isCourtJob);
        return OpenJob({id: jobId, seat: stored.seat, client: client, kind: stored.kind, deadline: stored.deadline});
    }
}
