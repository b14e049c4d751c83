// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Fees, IOracle, IOracleClient, Job, JobError, JobKind, JobState, Request} from "../interfaces/IOracle.sol";
import {Budgets} from "../types/Budgets.sol";
import {Jobs} from "./Jobs.sol";
import {Codec} from "./ritual/Codec.sol";
import {ExecutorSelection} from "./ritual/ExecutorSelection.sol";
import {Pricing} from "./ritual/Pricing.sol";
import {
    AGENT_CAPABILITY,
    AGENT_PRECOMPILE,
    ASYNC_DELIVERY,
    LLM_CAPABILITY,
    LLM_PRECOMPILE,
    MODEL_REGISTRY,
    SCHEDULER,
    TX_HASH_PRECOMPILE,
    WALLET
} from "./ritual/System.sol";
import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";
import {SafeCastLib} from "solady/utils/SafeCastLib.sol";

/// @notice Runs jobs on Ritual: research and snapshots on the agent precompile, inference on the LLM precompile.
/// @dev Every job goes through Ritual's Scheduler. A direct caller could revert the replay of an unfavourable result,
/// or revert its own fee payment after the float had been charged. A scheduled run has no such caller.
contract RitualOracle is ExecutorSelection, Jobs, Pricing {
    using SafeCastLib for uint256;

    /// @param dispatched Whether the scheduled run has called the precompile.
    /// @param reserve The job's share of `reservedBalance`, at the prices at which it was scheduled.
    /// @param maxFeePerGas Stored because the simulation and the replay must encode the same input.
    /// @param schedulingTxHash The transaction that scheduled the job. Set for agent jobs only.
    /// @param derivedJobId The id that Ritual's Scheduler derives for the job. Set for agent jobs only.
    struct Schedule {
        address keyholder;
        bool dispatched;
        Executor executor;
        uint128 reserve;
        uint128 maxFeePerGas;
        bytes32 schedulingTxHash;
        bytes32 derivedJobId;
    }

    uint16 private constant ZEROCLAW_CLI_TYPE = 6;

    uint256 private constant CLIENT_CALLBACK_GAS = 9_000_000;
    uint256 private constant QUEUE_GAS = 2_000_000;

    // Both exceed Ritual's own limits of 800 and 6,800 blocks, at 350 ms a block.
    uint256 private constant INFERENCE_TIMEOUT = 15 minutes;
    uint256 private constant AGENT_TIMEOUT = 1 hours;

    uint256 private constant MAX_ANSWER_BYTES = 12_000;
    uint256 private constant MAX_SCHEDULES_PER_CALL = 2;
    uint256 private constant MAX_QUEUE_READS_PER_CALL = 16;

    /// @notice The `Resolver`, which may open jobs.
    address public immutable RESOLVER;
    /// @notice The court's `Hearings`, which may open jobs.
    address public immutable HEARINGS;
    /// @notice The account whose secrets agent jobs use unless `open` names another keyholder.
    address public immutable KEYHOLDER;

    /// @dev No job with an id up to this one is waiting.
    uint64 private _queueHead;
    /// @dev The model of the latest scheduled job. Number 0 is `MODEL`, so only substitutes are interned.
    uint16 private _lastModelNumber;
    /// @notice The sum of the reserves of all running jobs, in wei.
    uint256 public reservedBalance;
    mapping(uint64 jobId => Schedule) private _schedules;
    mapping(bytes32 ritualJobId => uint64 jobId) private _agentJobs;

    /// @notice Emitted when `from` adds `amount` wei to the float with `topUp`.
    event ToppedUp(address indexed from, uint256 amount);

    /// @notice Thrown by `onScheduledExecution` if `caller` is not Ritual's Scheduler.
    error NotScheduler(address caller);
    /// @notice Thrown by `onSovereignAgentResult` if `caller` is not Ritual's AsyncDelivery.
    error NotAsyncDelivery(address caller);
    /// @notice Thrown by `onSovereignAgentResult` if `ritualJobId` is not the id of an agent job that this contract
    /// dispatched, or was delivered before.
    error UnknownRitualJob(bytes32 ritualJobId);
    /// @notice Thrown by `open` for an agent job if no valid TDX executor is found.
    error NoExecutor();
    /// @notice Thrown by `open` for an agent job of a keyholder other than `KEYHOLDER` if no model is usable.
    error NoModel();
    /// @notice Thrown by `open` for an agent job of a keyholder other than `KEYHOLDER` if the `available` float is less
    /// than the job's rent and reserve, `required`.
    error InsufficientBalance(uint256 available, uint256 required);
    /// @notice Thrown by `open` for an agent job if `keyholder` has no granted secret for the selected `executor`.
    error NoSecret(address keyholder, address executor);

    /// @param resolver The value of `RESOLVER`.
    /// @param hearings The value of `HEARINGS`.
    /// @param keyholder The value of `KEYHOLDER`.
    constructor(address resolver, address hearings, address keyholder) {
        RESOLVER = resolver;
        HEARINGS = hearings;
        KEYHOLDER = keyholder;
    }

    /// @notice Adds `msg.value` to the float that sponsors jobs, and schedules waiting jobs. It cannot be withdrawn.
    function topUp() external payable {
        prepay();
        emit ToppedUp(msg.sender, msg.value);
        scheduleWaitingJobs();
    }

    /// @notice Adds `msg.value` to the float, as the fees of jobs that a client will open. It is not refunded.
    function prepay() public payable {
        WALLET.deposit{value: msg.value}();
    }

    /// @notice Opens a job, and schedules it if the float, an executor and a model are available. Otherwise it waits.
    /// @dev A price rise after `prepay` is charged to the float, never to the client.
    /// @param kind The kind of job.
    /// @param seat Selects the executor. Consecutive seats get different executors where there are several.
    /// @param keyholder The account whose secret an agent job uses, or zero for `KEYHOLDER`.
    /// @return jobId The id of the new job.
    function open(JobKind kind, uint256 seat, address keyholder, address[] calldata) external returns (uint64 jobId) {
        jobId = _createJob(kind, seat);
        if (keyholder == address(0)) keyholder = KEYHOLDER;
        if (kind != JobKind.Inference) {
            // The fee is paid in this transaction, so a revert returns it whereas a failed job would not.
            address executor = _selectJobExecutor(kind, _jobs[jobId].seat, keyholder).teeAddress;
            if (executor == address(0)) revert NoExecutor();
            if (!hasSecret(keyholder, executor)) revert NoSecret(keyholder, executor);
        }

        _schedules[jobId].keyholder = keyholder;
        if (_scheduleJob(jobId)) {
            if (_queueHead == jobId - 1) _queueHead = jobId;
        } else if (kind != JobKind.Inference && keyholder != KEYHOLDER) {
            // While its job waited, a keyholder could see a later attempt's result and then revoke its secret.
            JobQuote memory quote = getJobQuote(kind);
            if (!quote.isPriced) revert NoModel();
            revert InsufficientBalance(availableBalance(), quote.rent + quote.reserve);
        }
    }

    /// @notice Schedules a waiting job if that is now possible, and fails a running job whose deadline has passed.
    /// @param jobId The job to refresh.
    /// @return The job after the refresh.
    function refreshJob(uint64 jobId) public override returns (Job memory) {
        if (_jobs[jobId].state == JobState.Waiting) _scheduleJob(jobId);
        return super.refreshJob(jobId);
    }

    /// @notice Schedules up to two waiting jobs, oldest first, and stops at one that cannot be scheduled.
    function scheduleWaitingJobs() public {
        uint64 head = _queueHead;
        uint256 scheduledCount;
        for (uint256 i; i < MAX_QUEUE_READS_PER_CALL && head < jobCount; ++i) {
            if (_jobs[head + 1].state == JobState.Waiting) {
                if (scheduledCount == MAX_SCHEDULES_PER_CALL || !_scheduleJob(head + 1)) break;
                ++scheduledCount;
            }
            ++head;
        }
        _queueHead = head;
    }

    /// @notice The Scheduler's callback, which sends a running job to its precompile, once.
    /// @dev The first parameter is the execution index, which is always 0.
    /// @param data The ABI-encoded job id.
    function onScheduledExecution(uint256, bytes calldata data) external {
        if (msg.sender != address(SCHEDULER)) revert NotScheduler(msg.sender);
        uint64 jobId = abi.decode(data, (uint64));
        StoredJob storage stored = _jobs[jobId];
        if (stored.state != JobState.Running || _schedules[jobId].dispatched) return;
        _schedules[jobId].dispatched = true;

        Request memory request = IOracleClient(_getClient(stored.isCourtJob)).requestOf(jobId);
        request.model = _getModelName(stored.modelNumber);
        if (stored.kind == JobKind.Inference) _dispatchInference(jobId, request);
        else _dispatchAgent(jobId, request);
    }

    /// @notice AsyncDelivery's callback, which ends an agent job. It does not revert on any `result`.
    /// @param ritualJobId Ritual's id of the job.
    /// @param result The agent precompile's ABI-encoded result.
    function onSovereignAgentResult(bytes32 ritualJobId, bytes calldata result) external {
        if (msg.sender != ASYNC_DELIVERY) revert NotAsyncDelivery(msg.sender);
        // Any account's job can name this callback, so the sender alone does not authenticate it.
        uint64 jobId = _agentJobs[ritualJobId];
        if (jobId == 0) revert UnknownRitualJob(ritualJobId);
        delete _agentJobs[ritualJobId];
        _processOutput(jobId, result);
    }

    /// @notice Decodes a precompile's output, and reverts if it is malformed.
    /// @dev External so that this contract can catch the revert.
    /// @param kind The kind of job that produced `output`.
    /// @param output The precompile's ABI-encoded output.
    /// @return ok Whether the job succeeded.
    /// @return text The answer if `ok`, otherwise the error message.
    function decodeOutput(JobKind kind, bytes calldata output) external pure returns (bool ok, bytes memory text) {
        return kind == JobKind.Inference ? Codec.decodeLlmOutput(output) : Codec.decodeAgentResult(output);
    }

    /// @notice Returns the part of the float that new jobs may use.
    /// @dev Ritual's wallet also deducts the escrow of a job in flight, so the result is a lower bound.
    /// @return The amount in wei.
    function availableBalance() public view returns (uint256) {
        return Math.zeroFloorSub(WALLET.availableBalance(address(this)), reservedBalance);
    }

    /// @notice Checks whether a market with these settings can be resolved.
    /// @param model The market's model id.
    /// @param cliType The market's agent, as Ritual numbers them.
    /// @return True only for `MODEL` with ZeroClaw, while Ritual lists that model.
    function canRun(string calldata model, uint16 cliType) external view returns (bool) {
        return cliType == ZEROCLAW_CLI_TYPE && _isDefaultModel(model) && MODEL_REGISTRY.modelExists(model);
    }

    /// @inheritdoc IOracle
    function getTrustedExecutorCount() external pure returns (uint256) {
        return 0;
    }

    /// @inheritdoc IOracle
    /// @dev Every buy calls this, so it reads one registry entry unless the latest job's model has become unusable.
    function isAvailable() external view returns (bool) {
        return _readModel(_getModelName(_lastModelNumber)).isUsable || selectModel().isUsable;
    }

    /// @inheritdoc IOracle
    function chargesFailures() external pure returns (bool) {
        return true;
    }

    /// @notice Returns the current fee of each kind of job. See `getJobQuote`.
    /// @return The fees in wei.
    function fees() external view returns (Fees memory) {
        return _getFees();
    }

    /// @notice Returns the size limits that keep every prompt within Ritual's maximum input.
    /// @return The limits in bytes.
    function budgets() external pure returns (Budgets memory) {
        return
            Budgets({
                agentPrompt: 7872, messages: 8384, maxMarket: 6000, minDossier: 2400, maxDossier: 6000, entry: 300
            });
    }

    /// @return dequeued Whether the job is no longer waiting: it was scheduled, or it failed.
    function _scheduleJob(uint64 jobId) private returns (bool dequeued) {
        JobKind kind = _jobs[jobId].kind;
        Schedule storage schedule = _schedules[jobId];
        updateGasPrice();
        Model memory model = selectModel();
        JobQuote memory quote = _getJobQuote(kind, model);
        if (!quote.isPriced || availableBalance() < quote.rent + quote.reserve) return false;
        Executor memory executor = _selectJobExecutor(kind, _jobs[jobId].seat, schedule.keyholder);
        if (executor.teeAddress == address(0)) return false;
        bool isInference = kind == JobKind.Inference;
        if (!isInference && !hasSecret(schedule.keyholder, executor.teeAddress)) {
            _endJob(jobId, JobError.NoSecret, "");
            return true;
        }

        reservedBalance += quote.reserve;
        (schedule.reserve, schedule.maxFeePerGas) = (quote.reserve.toUint128(), _getMaxFeePerGas().toUint128());
        schedule.executor = executor;
        // The simulation and the replay must name the same model, whatever the registry lists by then.
        _lastModelNumber = _isDefaultModel(model.name) ? 0 : _internModel(model.name);
        _jobs[jobId].modelNumber = _lastModelNumber;
        _startJob(jobId, executor.teeAddress, isInference ? INFERENCE_TIMEOUT : AGENT_TIMEOUT);
        uint256 callId = _callScheduler(jobId, isInference ? INFERENCE_RUN_GAS : AGENT_RUN_GAS);
        if (!isInference) {
            schedule.schedulingTxHash = _readTxHash();
            // The last word is the execution index.
            schedule.derivedJobId = keccak256(abi.encode(schedule.schedulingTxHash, callId, 0));
        }
        return true;
    }

    function _callScheduler(uint64 jobId, uint32 gasLimit) private returns (uint256 callId) {
        return SCHEDULER.schedule({
            data: abi.encode(jobId),
            gas: gasLimit,
            startBlock: (block.number + 1).toUint32(),
            numCalls: 1,
            frequency: 1,
            ttl: SCHEDULE_TTL,
            maxFee: _schedules[jobId].maxFeePerGas,
            maxPriorityFee: PRIORITY_FEE,
            value: 0,
            sponsor: address(this)
        });
    }

    /// @dev An executor for which `KEYHOLDER` has no secret yet is skipped, so that it cannot block a market. Other
    /// keyholders get no second candidate, which would let them choose their executor.
    function _selectJobExecutor(JobKind kind, uint256 seat, address keyholder) private view returns (Executor memory) {
        if (kind == JobKind.Inference) return _selectExecutor(LLM_CAPABILITY, seat, address(0));
        return _selectExecutor(AGENT_CAPABILITY, seat, keyholder == KEYHOLDER ? keyholder : address(0));
    }

    /// @dev Ritual's Scheduler identifies a scheduled job by `derivedJobId`, and its documentation by the hash of the
    /// scheduled transaction, so both are accepted. Another account's job can have neither: `derivedJobId` includes
    /// a call id that belongs to this contract, and the scheduled transaction makes only this async call.
    function _dispatchAgent(uint64 jobId, Request memory request) private {
        Schedule storage schedule = _schedules[jobId];
        _agentJobs[schedule.derivedJobId] = jobId;
        bytes32 txHash = _readTxHash();
        // The sender of the scheduling transaction can start its own job in it, whose id is that transaction's hash.
        if (txHash != 0 && txHash != schedule.schedulingTxHash) _agentJobs[txHash] = jobId;

        address executor = schedule.executor.teeAddress;
        Codec.Callback memory callback = Codec.Callback({
            selector: this.onSovereignAgentResult.selector,
            gasLimit: AGENT_CALLBACK_GAS,
            maxFee: schedule.maxFeePerGas,
            maxPriorityFee: PRIORITY_FEE
        });
        Codec.Secret memory secret = _readSecret(schedule.keyholder, executor);
        (bool success,) = AGENT_PRECOMPILE.call(Codec.encodeAgentInput(executor, request, secret, callback));
        if (!success) _completeJob(jobId, JobError.Errored, "");
    }

    function _dispatchInference(uint64 jobId, Request memory request) private {
        bytes memory input = Codec.encodeLlmInput(_schedules[jobId].executor.teeAddress, request);
        (bool success, bytes memory data) = LLM_PRECOMPILE.call(input);
        if (!success) return _completeJob(jobId, JobError.Errored, "");
        (, bytes memory output) = abi.decode(data, (bytes, bytes));
        // The output is empty in Ritual's simulation, whose state changes are discarded.
        if (output.length != 0) _processOutput(jobId, output);
    }

    function _processOutput(uint64 jobId, bytes memory output) private {
        try this.decodeOutput(_jobs[jobId].kind, output) returns (bool ok, bytes memory text) {
            _completeJob(jobId, ok ? JobError.None : JobError.Errored, text);
        } catch {
            _completeJob(jobId, JobError.Undecodable, "");
        }
    }

    /// @dev Ends a job inside one of Ritual's system transactions, where a revert would lose the result.
    function _completeJob(uint64 jobId, JobError failure, bytes memory text) private {
        if (_jobs[jobId].state != JobState.Running) return;
        _recordResult(jobId, failure, text, MAX_ANSWER_BYTES);
        try this.scheduleWaitingJobs{gas: QUEUE_GAS}() {} catch {}
        _notifyClient(jobId, CLIENT_CALLBACK_GAS);
    }

    function _endJob(uint64 jobId, JobError failure, bytes memory text) internal override {
        // The reserve of a job that was never scheduled is zero.
        reservedBalance -= _schedules[jobId].reserve;
        super._endJob(jobId, failure, text);
    }

    function _getClient(bool isCourtJob) internal view override returns (address) {
        return isCourtJob ? HEARINGS : RESOLVER;
    }

    function _getJobExecutor(uint64 jobId) internal view override returns (address, bytes32) {
        Executor storage executor = _schedules[jobId].executor;
        return (executor.teeAddress, executor.workloadId);
    }

    function _getModelName(uint16 number) internal view override returns (string memory) {
        return number == 0 ? MODEL : super._getModelName(number);
    }

    function _isDefaultModel(string memory model) private pure returns (bool) {
        return keccak256(bytes(model)) == keccak256(bytes(MODEL));
    }

    /// @return The hash of the current transaction, or zero if the precompile returns none.
    function _readTxHash() private view returns (bytes32) {
        (bool success, bytes memory data) = TX_HASH_PRECOMPILE.staticcall("");
        return success && data.length == 32 ? abi.decode(data, (bytes32)) : bytes32(0);
    }
}
