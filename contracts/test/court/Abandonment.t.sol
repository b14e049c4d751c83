// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibString} from "solady/utils/LibString.sol";

import {IClerk} from "../../src/interfaces/IClerk.sol";
import {JobError} from "../../src/interfaces/IOracle.sol";
import {CourtLens} from "../../src/lens/CourtLens.sol";
import {CloseReason, Pleading, Ruling, Stage} from "../../src/types/Case.sol";
import {WHALE} from "../support/CourtFixture.sol";
import {CourtTestBase} from "../support/CourtTestBase.sol";
import {ALICE} from "../support/Stack.sol";
import {vm} from "../support/Vm.sol";

/// @notice A party that lets its case stall cannot have it closed as an outage, which would return its bond.
contract AbandonmentTest is CourtTestBase {
    using LibString for string;

    function test_lateExtractionRetry_leavesTimeForThePanel() external {
        uint256 id = _openLongCase();
        oracle.fail(_runUntilExtraction(id));
        fixture.runJobs(id);
        _retryAtLastMoment(id);
        fixture.setQuote("71 chances");
        fixture.answerSeats(id, "RRR");
        fixture.expectStage(id, Stage.AwaitingAppeal);
    }

    function test_lateMalformedSeat_isAskedAgain() external {
        uint256 id = fixture.startHearing(marketId, ALICE, 0, address(0));
        fixture.answerSeats(id, "RRF");
        _retryAtLastMoment(id);
        fixture.answerSeats(id, "M");
        fixture.answerSeats(id, "R");
        fixture.expireStage(id);
        _expect(id, CloseReason.Decided, Ruling.Respondent, [uint16(0), 0, 10, 10]);
    }

    function test_answerReadAfterTheDeadline_doesNotExtendIt() external {
        uint256 id = fixture.startHearing(marketId, ALICE, 0, address(0));
        fixture.answerSeats(id, "RFF");
        _retryAtLastMoment(id);
        uint64 jobId = fixture.listSeatJobs(id)[0];
        oracle.end(jobId, JobError.None, '{"outcome":1,"quote":"created 88 chances"}');
        vm.warp(hearings.caseOf(id).deadline + 1);
        hearings.onJobEnded(jobId);
        _expect(id, CloseReason.Outage, Ruling.None, [uint16(20), 0, 0, 0]);
    }

    function test_decidedPanelWithAFailedSeat_reportsItsTallyAsDue() external {
        uint256 id = fixture.startHearing(marketId, ALICE, 0, address(0));
        fixture.answerSeats(id, "000");
        CourtLens lens = new CourtLens(court, hearings, fixture.vote(), fixture.records());
        fixture.answerSeats(id, "F000");
        vm.assertFalse(lens.caseView(id).hasUnreadResult, "with a running seat");
        // As when reading the last answer leaves no gas for the tally.
        bytes memory tally = abi.encodeWithSelector(IClerk.tallyVotes.selector);
        vm.mockCall(address(hearings.CLERK()), tally, abi.encode(Ruling.None, 0));
        fixture.answerSeats(id, "0");
        vm.clearMockedCalls();
        vm.assertTrue(lens.caseView(id).hasUnreadResult, "with four votes");
        fixture.advance(id);
        fixture.expectStage(id, Stage.Closed);
    }

    function test_advanceTooLateToOpenAJob_closesAsAbandoned() external {
        uint256 id = fixture.dispute(marketId, ALICE, 0, fixture.createPleading(0));
        fixture.expireStage(id);
        // As with a record that takes several calls to prepare.
        vm.mockCall(address(hearings.CLERK()), abi.encodeCall(IClerk.prepareRecord, (id)), abi.encode(false));
        fixture.runNextJob(id);
        fixture.expectStage(id, Stage.Hearing);
        vm.clearMockedCalls();
        vm.warp(hearings.caseOf(id).deadline - 1 hours);
        while (fixture.advance(id)) {}
        fixture.expireStage(id);
        vm.assertEq(uint256(hearings.caseOf(id).closeReason), uint256(CloseReason.Abandoned), "closeReason");
    }

    /// @dev Its record is too long for one prompt.
    function _openLongCase() private returns (uint256 id) {
        Pleading memory pleading = fixture.createPleading(LibString.repeat("I insist. ", 400), 0, "");
        id = fixture.dispute(marketId, WHALE, 0, pleading);
        fixture.join(id, WHALE, 0, pleading);
        fixture.join(id, WHALE, 0, pleading);
        fixture.expireStage(id);
    }

    function _runUntilExtraction(uint256 id) private returns (uint64 jobId) {
        (jobId,) = fixture.prepareNextReply(id);
        while (jobId == 0 || !fixture.getPrompt(jobId).contains("<passages>")) {
            vm.assertTrue(fixture.runNextJob(id), "the record needs an extraction");
            (jobId,) = fixture.prepareNextReply(id);
        }
    }

    function _retryAtLastMoment(uint256 id) private {
        vm.warp(hearings.caseOf(id).deadline - 2 hours);
        fixture.retry(id);
        vm.warp(vm.getBlockTimestamp() + 1 minutes);
    }
}
