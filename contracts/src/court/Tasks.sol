// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";
import {SafeCastLib} from "solady/utils/SafeCastLib.sol";

import {AnswerReport, ICaseReader, IClerk, SlotSet} from "../interfaces/IClerk.sol";
import {Fees, IOracle, IOracleClient, Job, JobError, JobKind, JobState, Request} from "../interfaces/IOracle.sol";
import {Blob} from "../libraries/Blob.sol";
import {Case, Stage, Task, TaskKind, TaskState} from "../types/Case.sol";
import {CaseLogAction, CaseLogEntry} from "../types/CaseLogEntry.sol";
import {SEED_MODULUS} from "../types/Step.sol";

/// @dev No job opens with less time than this before its stage's deadline. It could not end in time, so an abandoned
/// case would close as an outage.
uint256 constant MIN_JOB_TIME_LEFT = 2 hours;

/// @notice Returns the kind of job that a task runs, and its fee in wei.
function getJobTerms(TaskKind taskKind, Fees memory fees) pure returns (JobKind, uint256 fee) {
    if (taskKind == TaskKind.Research) return (JobKind.Research, fees.research);
    if (taskKind == TaskKind.Snapshot || taskKind == TaskKind.Recheck) return (JobKind.Snapshot, fees.snapshot);
    return (JobKind.Inference, fees.inference);
}

/// @notice The oracle jobs of each case, and the case log that records them.
/// @dev A failed job uses up nothing but time, so nobody can end a task by paying for retries during an outage.
abstract contract Tasks is ICaseReader, IOracleClient {
    using SafeCastLib for uint256;

    struct JobContext {
        uint64 caseId;
        uint64 seed;
        uint32 taskIndex;
    }

    uint256 private constant MAX_MALFORMED_COUNT = 3;
    /// @dev The pause before a retry is 2^N - 1 minutes after N earlier jobs, up to this.
    uint256 private constant MAX_PAUSE = 6 hours;
    /// @dev A stage is abandoned if a task was never run, or was ready to run for this long before its deadline.
    uint256 private constant ABANDONMENT_DURATION = 2 days;
    /// @dev The time for a stage's remaining jobs once an answer has shown that the back end is running.
    uint256 private constant POST_ANSWER_DURATION = 3 days;
    /// @dev The gas of one `IClerk.processAnswer`. An answer that needs more fails its job instead of blocking its case.
    uint256 private constant MAX_ANSWER_GAS = 11_500_000;
    /// @dev The gas that a call must have left to pass on all of `MAX_ANSWER_GAS`, under EIP-150.
    uint256 private constant REQUIRED_ANSWER_GAS = 11_750_000;

    mapping(uint256 caseId => Case) internal _cases;
    mapping(uint256 caseId => Task[]) internal _tasks;
    /// @dev The indices of the tasks that are not `Done`.
    mapping(uint256 caseId => uint256[]) internal _pending;
    /// @notice The blob of each log entry: the ABI-encoded `CaseLogEntry`, followed by the name of an answer's model.
    mapping(uint256 caseId => mapping(uint256 index => address)) public logEntryBlob;
    mapping(uint64 jobId => JobContext) private _jobContexts;

    /// @notice Emitted for each new `CaseLogEntry`.
    event CaseLogAppended(uint256 indexed caseId, CaseLogAction action);

    /// @notice Thrown if `caseId` does not exist.
    error UnknownCase(uint256 caseId);
    /// @notice Thrown if this contract did not open `jobId`.
    error UnknownJob(uint64 jobId);
    /// @notice Thrown if processing an answer ran out of gas with only `available`, which is less than `required`.
    error InsufficientGas(uint256 available, uint256 required);

    /// @inheritdoc IOracleClient
    function requestOf(uint64 jobId) external view returns (Request memory) {
        JobContext storage context = _getJobContext(jobId);
        return
            _getClerk().buildRequest(context.caseId, _loadTask(_tasks[context.caseId][context.taskIndex]), context.seed);
    }

    /// @inheritdoc ICaseReader
    function caseOf(uint256 caseId) external view returns (Case memory) {
        return _getCase(caseId);
    }

    /// @inheritdoc ICaseReader
    function tasksOf(uint256 caseId) external view returns (Task[] memory tasks) {
        tasks = new Task[](_pending[caseId].length);
        for (uint256 i; i < tasks.length; ++i) {
            tasks[i] = _loadTask(_getPendingTask(caseId, i));
        }
    }

    /// @dev The audit can name an immutable only if the deployed contract's own file declares it.
    function _getOracle() internal view virtual returns (IOracle);

    function _getClerk() internal view virtual returns (IClerk);

    function _createTasks(uint256 caseId, TaskKind taskKind, SlotSet memory slots) internal {
        for (uint256 i; slots.mask >> i != 0; ++i) {
            if (slots.mask >> i & 1 == 0) continue;
            uint256 pendingIndex = _pending[caseId].length;
            uint32 index = _tasks[caseId].length.toUint32();
            _pending[caseId].push(index);
            Task storage task = _tasks[caseId].push();
            task.index = index;
            (task.taskKind, task.slot) = (taskKind, (slots.first + i).toUint32());
            (task.pendingIndex, task.retryAt) = (pendingIndex.toUint32(), block.timestamp.toUint32());
        }
    }

    /// @notice Opens a task's job or processes its result. After the stage's deadline, it always makes progress.
    /// @return hasChanged False if the task is waiting for a result, a pause or a payment.
    function _advanceTask(uint256 caseId, Task storage task) internal returns (bool hasChanged) {
        uint256 deadline = _getTaskDeadline(_cases[caseId]);
        if (task.state == TaskState.Open) return _processJob(caseId, task, deadline);
        if (block.timestamp > deadline) {
            _dropTask(caseId, task, _createLogEntry(task), task.retryAt);
            return true;
        }
        return task.state == TaskState.Due && _isReady(caseId, task) && _requestJob(caseId, task);
    }

    /// @return False if the case's credit does not cover the job's fee.
    function _requestJob(uint256 caseId, Task storage task) internal returns (bool) {
        Case storage caseData = _cases[caseId];
        (JobKind kind, uint128 fee) = _getJobTerms(task.taskKind);
        if (caseData.credit < fee) return false;

        CaseLogEntry memory entry = _createLogEntry(task);
        address[] memory excluded;
        (entry.digest, excluded) = _getClerk().prepareJob(caseId, _loadTask(task));
        entry.action = CaseLogAction.JobRequested;
        entry.seed = ((caseId << 16 | uint256(caseData.logEntryCount)) % SEED_MODULUS).toUint64();
        entry.jobId = _openJob(kind, caseId + task.slot + task.tryCount, task.keyholder, excluded);
        (task.jobId, task.state, task.keyholder) = (entry.jobId, TaskState.Open, address(0));
        ++task.tryCount;
        _appendLogEntry(caseId, entry);

        if (entry.jobId == 0) {
            _failTask(caseId, task, _createLogEntry(task), JobError.Errored, block.timestamp);
        } else {
            caseData.credit -= fee;
            _jobContexts[entry.jobId] = JobContext({caseId: caseId.toUint64(), seed: entry.seed, taskIndex: task.index});
        }
        return true;
    }

    /// @notice Removes a task from the pending ones.
    function _removeTask(uint256 caseId, Task storage task) internal {
        uint256[] storage pending = _pending[caseId];
        uint256 lastIndex = pending[pending.length - 1];
        pending[task.pendingIndex] = lastIndex;
        _tasks[caseId][lastIndex].pendingIndex = task.pendingIndex;
        pending.pop();
        task.state = TaskState.Done;
    }

    function _appendLogEntry(uint256 caseId, CaseLogEntry memory entry) internal {
        Case storage caseData = _cases[caseId];
        entry.time = block.timestamp.toUint32();
        if (entry.text != address(0)) entry.textHash = sha256(Blob.read(entry.text));
        bytes memory model =
            entry.action == CaseLogAction.Answered ? bytes(_getOracle().modelOf(entry.jobId)) : bytes("");
        bytes memory encoded = bytes.concat(abi.encode(entry), model);
        logEntryBlob[caseId][caseData.logEntryCount++] = Blob.write(encoded);
        caseData.logHeadHash = keccak256(bytes.concat(caseData.logHeadHash, encoded));
        emit CaseLogAppended(caseId, entry.action);
    }

    /// @dev Whether the task's pause has ended, with enough time left to run a job.
    function _isReady(uint256 caseId, Task storage task) internal view returns (bool) {
        return
            block.timestamp >= task.retryAt && block.timestamp + MIN_JOB_TIME_LEFT <= _getTaskDeadline(_cases[caseId]);
    }

    function _getJobTerms(TaskKind taskKind) internal view returns (JobKind, uint128 fee) {
        (JobKind kind, uint256 price) = getJobTerms(taskKind, _getOracle().fees());
        return (kind, price.toUint128());
    }

    function _getPendingTask(uint256 caseId, uint256 pendingIndex) internal view returns (Task storage) {
        return _tasks[caseId][_pending[caseId][pendingIndex]];
    }

    function _getCase(uint256 caseId) internal view returns (Case storage caseData) {
        caseData = _cases[caseId];
        if (caseData.claimant == address(0)) revert UnknownCase(caseId);
    }

    function _getJobContext(uint64 jobId) internal view returns (JobContext storage context) {
        context = _jobContexts[jobId];
        if (context.caseId == 0) revert UnknownJob(jobId);
    }

    /// @dev A revert of the oracle must not block the stage. A caller cannot force one by limiting gas: the remaining
    /// 1/64 cannot pay for the log entries.
    function _openJob(JobKind kind, uint256 seat, address keyholder, address[] memory excluded)
        private
        returns (uint64)
    {
        try _getOracle().open(kind, seat, keyholder, excluded) returns (uint64 jobId) {
            return jobId;
        } catch {
            return 0;
        }
    }

    function _processJob(uint256 caseId, Task storage task, uint256 deadline) private returns (bool hasEnded) {
        bool isExpired = block.timestamp > deadline;
        // No job is scheduled after the deadline, and an oracle that reverts must not block a transition before it.
        if (!isExpired) {
            try _getOracle().refreshJob(task.jobId) {} catch {}
        }
        Job memory job = _getOracle().job(task.jobId);
        CaseLogEntry memory entry = _createLogEntry(task);
        (entry.actor, entry.workloadId) = (job.executor, job.workloadId);
        if (job.endedAt == 0 || job.endedAt > deadline) {
            if (isExpired) _dropTask(caseId, task, entry, job.deadline == 0 ? deadline : job.deadline);
            return isExpired;
        }
        entry.text = job.text;
        if (job.state == JobState.Answered) {
            _processAnswer(caseId, task, entry);
        } else {
            // An expired job is dated by its deadline, because a caller can choose when the expiry is processed.
            bool hasTimedOut = job.deadline != 0 && job.deadline < job.endedAt;
            _failTask(caseId, task, entry, job.failure, hasTimedOut ? job.deadline : job.endedAt);
        }
        return true;
    }

    function _processAnswer(uint256 caseId, Task storage task, CaseLogEntry memory entry) private {
        uint256 availableGas = gasleft();
        try _getClerk().processAnswer{gas: MAX_ANSWER_GAS}(
            caseId, task.taskKind, task.slot, entry.text, entry.actor
        ) returns (
            AnswerReport memory report
        ) {
            if (!report.isUnfinished) {
                _applyReport(caseId, task, entry, report);
            }
        } catch {
            // Otherwise a caller could discard an answer by limiting gas.
            if (availableGas < REQUIRED_ANSWER_GAS) revert InsufficientGas(availableGas, REQUIRED_ANSWER_GAS);
            entry.text = address(0);
            _failTask(caseId, task, entry, JobError.TooLong, block.timestamp);
        }
    }

    function _applyReport(uint256 caseId, Task storage task, CaseLogEntry memory entry, AnswerReport memory report)
        private
    {
        (entry.action, entry.code, entry.digest) = (CaseLogAction.Answered, report.code, report.digest);
        _appendLogEntry(caseId, entry);

        Case storage caseData = _cases[caseId];
        uint32 deadline = (block.timestamp + POST_ANSWER_DURATION).toUint32();
        // Otherwise a late retry leaves no time for the jobs that follow, and an abandoned case closes as an outage.
        if (task.taskKind >= TaskKind.Seat && block.timestamp <= caseData.deadline && caseData.deadline < deadline) {
            caseData.deadline = deadline;
        }
        if (report.isMalformed) (task.malformedCode, task.malformedCount) = (report.code, task.malformedCount + 1);
        if (!report.isSufficient && task.malformedCount < MAX_MALFORMED_COUNT && !_isOptional(task)) {
            (task.state, task.retryAt) = (TaskState.Due, block.timestamp.toUint32());
            return;
        }
        _finishTask(caseId, task);
        if (task.taskKind != TaskKind.Research) return;
        _createTasks(caseId, TaskKind.Snapshot, report.newExhibits);
        (caseData.deadline, caseData.hasResearchAnswer) = (deadline, true);
    }

    function _failTask(uint256 caseId, Task storage task, CaseLogEntry memory entry, JobError failure, uint256 time)
        private
    {
        bool isFree = task.jobId == 0 || !_getOracle().chargesFailures();
        // The executor of an answer that is too costly to process has been paid.
        if (isFree && task.jobId != 0 && _getOracle().job(task.jobId).state != JobState.Answered) {
            (, uint128 fee) = _getJobTerms(task.taskKind);
            _cases[caseId].credit += fee;
        }
        bool isFinal = _isOptional(task);
        (entry.action, entry.code) = (isFinal ? CaseLogAction.FailedPermanently : CaseLogAction.Failed, uint8(failure));
        _appendLogEntry(caseId, entry);
        if (isFinal) return _finishTask(caseId, task);

        uint256 pause = Math.min((2 ** Math.min(task.tryCount - 1, 16) - 1) * 1 minutes, MAX_PAUSE);
        (task.state, task.retryAt) = (isFree ? TaskState.Due : TaskState.RetryDue, (time + pause).toUint32());
    }

    /// @param readyAt The time from which anyone could have run the task again.
    function _dropTask(uint256 caseId, Task storage task, CaseLogEntry memory entry, uint256 readyAt) private {
        Case storage caseData = _cases[caseId];
        caseData.hasDroppedTask = true;
        // One party's unpaid exhibit must not cost the others their bonds.
        if (task.taskKind == TaskKind.Snapshot) caseData.hasDroppedSnapshot = true;
        else if (task.tryCount == 0 || readyAt + ABANDONMENT_DURATION <= caseData.deadline) caseData.isAbandoned = true;
        (entry.action, entry.code) = (CaseLogAction.FailedPermanently, uint8(JobError.Expired));
        _appendLogEntry(caseId, entry);
        _finishTask(caseId, task);
    }

    function _finishTask(uint256 caseId, Task storage task) private {
        _removeTask(caseId, task);
        _getClerk().finishTask(caseId, task.taskKind, task.slot);
    }

    /// @dev Snapshots outlast an evidence period, and end with the stage that follows it.
    function _getTaskDeadline(Case storage caseData) private view returns (uint256) {
        bool isWaiting = caseData.stage == Stage.AwaitingAnswer || caseData.stage == Stage.AwaitingAppeal;
        return isWaiting ? type(uint32).max : caseData.deadline;
    }

    function _isOptional(Task storage task) private view returns (bool) {
        return task.taskKind == TaskKind.Screen || task.taskKind == TaskKind.Recheck;
    }

    function _loadTask(Task storage task) private pure returns (Task memory) {
        return task;
    }

    function _createLogEntry(Task storage task) private view returns (CaseLogEntry memory entry) {
        (entry.taskKind, entry.slot, entry.jobId) = (task.taskKind, task.slot, task.jobId);
    }
}
