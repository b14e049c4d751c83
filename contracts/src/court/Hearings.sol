// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";
import {SafeCastLib} from "solady/utils/SafeCastLib.sol";

import {IClerk, SlotSet} from "../interfaces/IClerk.sol";
import {ICourt} from "../interfaces/ICourt.sol";
import {IHearings} from "../interfaces/IHearings.sol";
import {IOracle, IOracleClient} from "../interfaces/IOracle.sol";
import {Case, CaseParams, CloseReason, Filing, Role, Ruling, Stage, Task, TaskKind, TaskState} from "../types/Case.sol";
import {CaseLogAction, CaseLogEntry} from "../types/CaseLogEntry.sol";
import {CaseStateMachine} from "./CaseStateMachine.sol";

/// @notice See `IHearings`.
contract Hearings is IHearings, CaseStateMachine {
    using SafeCastLib for uint256;

    /// @dev The number of pending tasks that one `retry` considers, from the case's cursor on.
    uint256 private constant MAX_RETRY_COUNT = 64;

    /// @notice The deployment's `Court`.
    ICourt public immutable COURT;
    /// @notice The deployment's back end.
    IOracle public immutable ORACLE;
    /// @inheritdoc IHearings
    IClerk public immutable CLERK;

    /// @notice The number of cases, which is also the highest case id.
    uint256 public caseCount;

    /// @param court The `Court`.
    /// @param oracle The back end.
    /// @param clerk The `Clerk`.
    constructor(ICourt court, IOracle oracle, IClerk clerk) {
        COURT = court;
        ORACLE = oracle;
        CLERK = clerk;
    }

    /// @inheritdoc IHearings
    function open(address claimant, CaseParams memory params, address claim, uint32 evidenceDeadline)
        external
        returns (uint256 caseId)
    {
        if (msg.sender != address(COURT)) revert NotCourt(msg.sender);
        caseId = ++caseCount;
        Case storage caseData = _cases[caseId];
        (caseData.params, caseData.claimant, caseData.claim) = (params, claimant, claim);
        caseData.result = params.verdictOutcome;
        if (params.marketId == 0) {
            _enterStage(caseId, Stage.Filed, SCREENING_DURATION);
            _createTasks(caseId, TaskKind.Screen, SlotSet({first: 0, mask: 1}));
        } else {
            _enterStage(caseId, Stage.AwaitingAnswer, evidenceDeadline - block.timestamp);
        }

        CaseLogEntry memory entry;
        (entry.action, entry.actor, entry.text, entry.digest) =
        (CaseLogAction.Opened, claimant, claim, keccak256(abi.encode(caseId, params)));
        _appendLogEntry(caseId, entry);
    }

    /// @inheritdoc IHearings
    function plead(uint256 caseId, address party, Role role, uint8 result, Filing calldata filing)
        external
        returns (bool isAppeal)
    {
        if (msg.sender != address(COURT)) revert NotCourt(msg.sender);
        uint256 startGas = gasleft();
        Case storage caseData = _cases[caseId];
        if (block.timestamp > caseData.deadline && caseData.stage != Stage.Closed) {
            revert ICourt.TooLate(caseData.deadline);
        }
        uint256 pendingIndex = role == Role.Claimant ? 0 : _pending[caseId].length;
        if (caseData.params.marketId != 0) role = _admitSubmission(caseId, role, result);
        else result = uint8(_admitParty(caseId, party, role));
        isAppeal = role == Role.Appellant;
        if (isAppeal) caseData.appellant = party;
        if (role == Role.Respondent) caseData.isAnswered = true;
        caseData.credit += filing.fee.toUint128();

        CaseLogEntry memory entry;
        (entry.action, entry.slot, entry.code) = (CaseLogAction.Pleaded, uint8(role), result);
        (entry.actor, entry.text) = (party, filing.pleading);
        _appendLogEntry(caseId, entry);
        _createTasks(caseId, TaskKind.Snapshot, CLERK.addSubmission(caseId, party, result, filing));

        // A market case's filing opens only its own jobs, so that no other submission can add to its gas.
        if (caseData.params.marketId == 0) _runSteps(caseId, startGas, WORK_GAS);
        else _requestJobs(caseId, pendingIndex, gasleft());
    }

    /// @inheritdoc IHearings
    function withdrawCase(uint256 caseId) external {
        Case storage caseData = _getCase(caseId);
        if (caseData.stage != Stage.AwaitingAnswer) revert WrongStage(caseData.stage);
        if (caseData.params.marketId != 0 || msg.sender != caseData.claimant) revert UnauthorizedParty(msg.sender);
        _closeCase(caseId, CloseReason.Withdrawn);
    }

    /// @inheritdoc IHearings
    function advance(uint256 caseId) external {
        _getCase(caseId);
        _runSteps(caseId, gasleft(), WORK_GAS);
    }

    /// @inheritdoc IOracleClient
    /// @dev The sender is not checked, because `advance` is permissionless and has the same effect.
    function onJobEnded(uint64 jobId) external {
        uint256 startGas = gasleft();
        JobContext storage context = _getJobContext(jobId);
        Task storage task = _tasks[context.caseId][context.taskIndex];
        if (task.state == TaskState.Open) _advanceTask(context.caseId, task);
        _runSteps(context.caseId, startGas, CALLBACK_WORK_GAS);
    }

    /// @inheritdoc IHearings
    function retry(uint256 caseId, address keyholder) external payable {
        retryTasks(caseId, _listTasksFromCursor(caseId), keyholder);
    }

    /// @inheritdoc IHearings
    function retryFee(uint256 caseId) external view returns (uint256 count, uint256 fee) {
        return quoteRetry(caseId, _listTasksFromCursor(caseId));
    }

    /// @inheritdoc IHearings
    function retryTasks(uint256 caseId, uint256[] memory taskIndices, address keyholder) public payable {
        uint256 startGas = gasleft();
        Case storage caseData = _getCase(caseId);
        (uint256 count, uint256 fee) = quoteRetry(caseId, taskIndices);
        if (count == 0) revert NoRetryDue();
        if (msg.value != fee) revert ICourt.WrongFee(msg.value, fee);
        ORACLE.prepay{value: fee}();
        caseData.credit += fee.toUint128();

        for (uint256 i; i < taskIndices.length; ++i) {
            Task storage task = _tasks[caseId][taskIndices[i]];
            if (!_canOpenJob(caseId, task)) continue;
            // A keyholder can make a snapshot fail, so only the exhibit's own party may name one.
            if (keyholder != address(0) && task.taskKind == TaskKind.Snapshot) {
                if (CLERK.getExhibitOwner(caseId, task.slot) == msg.sender) task.keyholder = keyholder;
            }
            task.state = TaskState.Due;
            // The job opens before any other task can use its fee.
            if (startGas - gasleft() < WORK_GAS) _requestJob(caseId, task);
        }
        _runSteps(caseId, startGas, WORK_GAS);
    }

    /// @inheritdoc IHearings
    function quoteRetry(uint256 caseId, uint256[] memory taskIndices) public view returns (uint256 count, uint256 fee) {
        uint256 credit = _cases[caseId].credit;
        for (uint256 i; i < taskIndices.length; ++i) {
            Task storage task = _tasks[caseId][taskIndices[i]];
            if (!_canOpenJob(caseId, task)) continue;
            (, uint256 price) = _getJobTerms(task.taskKind);
            // A failed job is paid for anew, so that a page that always fails cannot use up the panel's fees.
            uint256 covered = task.state == TaskState.Due ? Math.min(credit, price) : 0;
            (credit, fee) = (credit - covered, fee + price - covered);
            if (task.state == TaskState.RetryDue || covered != price) ++count;
        }
    }

    function _closeCase(uint256 caseId, CloseReason closeReason) internal override {
        Case storage caseData = _cases[caseId];
        _enterStage(caseId, Stage.Closed, 0);
        caseData.closeReason = closeReason;

        CaseLogEntry memory entry;
        (entry.action, entry.code, entry.digest) = (CaseLogAction.Closed, uint8(closeReason), COURT.settle(caseId));
        _appendLogEntry(caseId, entry);
        emit CaseClosed(caseId, caseData.params.marketId, closeReason, caseData.ruling);
    }

    function _getOracle() internal view override returns (IOracle) {
        return ORACLE;
    }

    function _getClerk() internal view override returns (IClerk) {
        return CLERK;
    }

    /// @dev The first submission after a ruling is the appeal. It restarts the window, so that both sides can add to
    /// the record however early or late it was filed.
    function _admitSubmission(uint256 caseId, Role role, uint8 result) private returns (Role) {
        Case storage caseData = _cases[caseId];
        if (caseData.stage == Stage.AwaitingAppeal && caseData.appellant == address(0)) {
            role = Role.Appellant;
            _enterStage(caseId, Stage.AwaitingAppeal, caseData.params.window);
        } else if (caseData.stage != Stage.AwaitingAppeal && caseData.stage != Stage.AwaitingAnswer) {
            revert WrongStage(caseData.stage);
        } else if (role == Role.Appellant) {
            role = Role.Respondent;
        }
        if (role != Role.Respondent && result == caseData.params.verdictOutcome) revert SameAsVerdict(result);
        return role;
    }

    /// @return side The ruling that `party` asks for.
    function _admitParty(uint256 caseId, address party, Role role) private returns (Ruling side) {
        Case storage caseData = _cases[caseId];
        side = party == caseData.claimant ? Ruling.Claimant : Ruling.Respondent;
        if (role == Role.Claimant) return side;
        bool isAnswer = role == Role.Respondent;
        if (caseData.stage != (isAnswer ? Stage.AwaitingAnswer : Stage.AwaitingAppeal)) {
            revert WrongStage(caseData.stage);
        }
        bool isParty = party == caseData.params.respondent || (!isAnswer && side == Ruling.Claimant);
        if (!isParty || caseData.ruling == side) revert UnauthorizedParty(party);
        _enterStage(caseId, isAnswer ? Stage.Answered : Stage.Appealed, JOB_STAGE_DURATION);
    }

    function _requestJobs(uint256 caseId, uint256 pendingIndex, uint256 startGas) private {
        for (; pendingIndex < _pending[caseId].length && startGas - gasleft() < WORK_GAS; ++pendingIndex) {
            _requestJob(caseId, _getPendingTask(caseId, pendingIndex));
        }
    }

    function _canOpenJob(uint256 caseId, Task storage task) private view returns (bool) {
        return (task.state == TaskState.Due || task.state == TaskState.RetryDue) && _isReady(caseId, task);
    }

    function _listTasksFromCursor(uint256 caseId) private view returns (uint256[] memory taskIndices) {
        uint256[] storage pending = _pending[caseId];
        taskIndices = new uint256[](Math.min(pending.length, MAX_RETRY_COUNT));
        for (uint256 i; i < taskIndices.length; ++i) {
            taskIndices[i] = pending[(_cases[caseId].cursor + i) % pending.length];
        }
    }
}
