// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {SafeCastLib} from "solady/utils/SafeCastLib.sol";

import {SlotSet} from "../interfaces/IClerk.sol";
import {
    Case,
    CloseReason,
    FIRST_PANEL_SEATS,
    PanelPhase,
    REVIEW_PANEL_SEATS,
    Ruling,
    Stage,
    Task,
    TaskKind,
    TaskState
} from "../types/Case.sol";
import {CaseLogAction, CaseLogEntry} from "../types/CaseLogEntry.sol";
import {TOO_EARLY, UNRESOLVABLE} from "../types/Terms.sol";
import {Tasks} from "./Tasks.sol";

/// @notice The stage transitions of a case. Every stage has a deadline, after which calls by anyone end it.
abstract contract CaseStateMachine is Tasks {
    using SafeCastLib for uint256;

    /// @dev A filing whose exhibits are still unread after this is dismissed, at no cost to its stake.
    uint256 internal constant SCREENING_DURATION = 7 days;
    /// @dev Long enough to outlast an outage. A stage ends as soon as its jobs do.
    uint256 internal constant JOB_STAGE_DURATION = 30 days;
    /// @dev A call starts no further step once it has used this much gas. See `CourtGasTest`.
    uint256 internal constant WORK_GAS = 4_000_000;
    /// @dev The same for a callback, which may run out of gas because `advance` can do its work. It is enough to get
    /// from an ordinary case's last snapshot to its panel's first job.
    uint256 internal constant CALLBACK_WORK_GAS = 6_500_000;

    function _enterStage(uint256 caseId, Stage stage, uint256 duration) internal {
        Case storage caseData = _cases[caseId];
        (caseData.stage, caseData.deadline) = (stage, (block.timestamp + duration).toUint32());
        (caseData.phase, caseData.hasDroppedTask, caseData.isAbandoned) = (PanelPhase.Preparing, false, false);
        (caseData.hasDroppedSnapshot, caseData.hasResearchAnswer) = (false, false);
    }

    /// @notice Takes the steps that are due, up to `workGas`. Tasks take turns, so that none can starve another.
    /// @param startGas `gasleft()` at the start of the call.
    function _runSteps(uint256 caseId, uint256 startGas, uint256 workGas) internal {
        Case storage caseData = _cases[caseId];
        uint256 idleCount;
        while (caseData.stage != Stage.Closed && startGas - gasleft() < workGas) {
            if (idleCount == 0 && _advanceStage(caseId)) continue;
            uint256 pendingCount = _pending[caseId].length;
            if (idleCount >= pendingCount) return;
            uint256 index = caseData.cursor % pendingCount;
            caseData.cursor = (index + 1).toUint32();
            idleCount = _advanceTask(caseId, _getPendingTask(caseId, index)) ? 0 : idleCount + 1;
        }
    }

    function _closeCase(uint256 caseId, CloseReason closeReason) internal virtual;

    /// @return hasChanged False if the stage is waiting for its deadline or for its tasks.
    function _advanceStage(uint256 caseId) private returns (bool hasChanged) {
        Case storage caseData = _cases[caseId];
        Stage stage = caseData.stage;
        if (stage == Stage.Hearing || stage == Stage.Review) return _advancePanel(caseId);
        bool isWaiting = stage == Stage.AwaitingAnswer || stage == Stage.AwaitingAppeal;
        if (isWaiting ? block.timestamp <= caseData.deadline : _pending[caseId].length != 0) return false;

        if (stage == Stage.Filed) {
            CloseReason dismissal = _getClerk().getDismissal(caseId);
            if (dismissal != CloseReason.None) _closeCase(caseId, dismissal);
            else _enterStage(caseId, Stage.AwaitingAnswer, caseData.params.window);
        } else if (!isWaiting) {
            if (_hasLostExhibits(caseId)) _closeUnfinishedCase(caseId);
            else _enterStage(caseId, stage == Stage.Answered ? Stage.Hearing : Stage.Review, JOB_STAGE_DURATION);
        } else if (stage == Stage.AwaitingAppeal && caseData.appellant == address(0)) {
            _closeCase(caseId, CloseReason.Decided);
        } else if (caseData.params.marketId == 0) {
            _closeCase(caseId, CloseReason.Unanswered);
        } else {
            bool isAppeal = stage == Stage.AwaitingAppeal;
            // The research shortens this deadline once it answers. An appeal needs it only for that.
            _enterStage(caseId, isAppeal ? Stage.Appealed : Stage.Answered, JOB_STAGE_DURATION);
            if (isAppeal && _pending[caseId].length == 0) return true;
            _createTasks(caseId, TaskKind.Research, SlotSet({first: isAppeal ? 1 : 0, mask: 1}));
        }
        return true;
    }

    /// @dev Whether an outage may be why an exhibit is unread, so that no panel may rule without it. An answer of the
    /// research excludes that, which keeps a page that always fails from ending a market case. Whoever runs a market's
    /// sources can fail the research too, so a claim with evidence that the market is invalid is always heard.
    /// A two-party case has no research, and its unread exhibit may be on the party's own server, so it is heard too.
    function _hasLostExhibits(uint256 caseId) private view returns (bool) {
        Case storage caseData = _cases[caseId];
        return caseData.params.marketId != 0 && caseData.hasDroppedSnapshot && !caseData.hasResearchAnswer
            && !_getClerk().hasInvalidClaimEvidence(caseId);
    }

    function _advancePanel(uint256 caseId) private returns (bool hasChanged) {
        Case storage caseData = _cases[caseId];
        bool isIdle = _pending[caseId].length == 0;
        bool isExpired = block.timestamp > caseData.deadline;
        if (caseData.phase == PanelPhase.Voting && _countVotes(caseId, isIdle && !caseData.hasDroppedTask)) {
            return true;
        }
        if (isExpired) {
            if (isIdle) _closeUnfinishedCase(caseId);
            return isIdle;
        }
        if (caseData.phase == PanelPhase.Voting) return false;
        if (caseData.phase == PanelPhase.Preparing) {
            if (_getClerk().prepareRecord(caseId)) caseData.phase = PanelPhase.Extracting;
            return true;
        }

        (bool isNeeded, uint256 index) = _getClerk().planExtraction(caseId, isIdle);
        if (isNeeded) _createTasks(caseId, TaskKind.Extraction, SlotSet({first: index, mask: 1}));
        else if (isIdle) _createSeats(caseId);
        return isNeeded || isIdle;
    }

    function _createSeats(uint256 caseId) private {
        Case storage caseData = _cases[caseId];
        caseData.phase = PanelPhase.Voting;
        if (caseData.stage == Stage.Review) {
            return _createTasks(caseId, TaskKind.ReviewSeat, SlotSet({first: 0, mask: 2 ** REVIEW_PANEL_SEATS - 1}));
        }
        _createTasks(caseId, TaskKind.Seat, SlotSet({first: 0, mask: 2 ** FIRST_PANEL_SEATS - 1}));
        if (caseData.params.marketId != 0) return;
        _createTasks(caseId, TaskKind.Recheck, SlotSet({first: 0, mask: _getClerk().getFoundExhibits(caseId)}));
    }

    /// @dev Waits for every running job, so that the order of the answers cannot change the ruling.
    /// @return hasRuled False if the votes so far decide nothing.
    function _countVotes(uint256 caseId, bool isComplete) private returns (bool hasRuled) {
        uint256 pendingCount = _pending[caseId].length;
        for (uint256 i; i < pendingCount; ++i) {
            Task storage task = _getPendingTask(caseId, i);
            if (task.state == TaskState.Open || task.tryCount == 0) return false;
        }
        CaseLogEntry memory entry;
        (entry.action, entry.taskKind) =
        (CaseLogAction.Ruled, _cases[caseId].stage == Stage.Review ? TaskKind.ReviewSeat : TaskKind.Seat);
        (Ruling ruling, uint8 result) = _getClerk().tallyVotes(caseId, entry.taskKind, isComplete);
        if (ruling == Ruling.None) return false;

        while (pendingCount != 0) _removeTask(caseId, _getPendingTask(caseId, --pendingCount));
        (entry.code, entry.slot) = (uint8(ruling), result);
        _appendLogEntry(caseId, entry);
        _applyRuling(caseId, ruling, result);
        return true;
    }

    function _applyRuling(uint256 caseId, Ruling ruling, uint8 result) private {
        Case storage caseData = _cases[caseId];
        if (caseData.stage == Stage.Review) {
            (caseData.ruling, caseData.result) = (ruling, result);
            return _closeCase(caseId, CloseReason.Decided);
        }
        (caseData.firstRuling, caseData.firstResult) = (ruling, result);
        // Only the review panel can change a verdict, so the review starts without an appeal or a fee.
        if (caseData.params.marketId != 0 && ruling == Ruling.Claimant) {
            return _enterStage(caseId, Stage.Review, JOB_STAGE_DURATION);
        }
        caseData.ruling = ruling;
        _enterStage(caseId, Stage.AwaitingAppeal, caseData.params.window);
    }

    /// @dev After an outage, a verdict that a whole panel rejected is not paid, and neither is an unreviewed change.
    function _closeUnfinishedCase(uint256 caseId) private {
        Case storage caseData = _cases[caseId];
        if (caseData.isAbandoned || !caseData.hasDroppedTask) return _closeCase(caseId, CloseReason.Abandoned);
        if (caseData.params.marketId != 0 && caseData.firstRuling == Ruling.Claimant) {
            caseData.result = caseData.params.isEarly ? TOO_EARLY : UNRESOLVABLE;
        }
        _closeCase(caseId, CloseReason.Outage);
    }
}
