// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibString} from "solady/utils/LibString.sol";

import {Tasks} from "../../src/court/Tasks.sol";
import {IClerk} from "../../src/interfaces/IClerk.sol";
import {IHearings} from "../../src/interfaces/IHearings.sol";
import {JobError} from "../../src/interfaces/IOracle.sol";
import {CloseReason, Pleading, Ruling, Stage} from "../../src/types/Case.sol";
import {PASSAGE, STAKE} from "../support/CourtFixture.sol";
import {CourtTestBase} from "../support/CourtTestBase.sol";
import {ALICE, BOB} from "../support/Stack.sol";
import {vm} from "../support/Vm.sol";

/// @notice Each row of the two-party payout table. ALICE claims against BOB, for 100 a side.
contract PartiesTest is CourtTestBase {
    using LibString for string;

    function test_frivolousClaim_isDismissedWithNoStakeTaken() external {
        uint256 id = fixture.file(fixture.createClaim(), fixture.createPleading(1));
        oracle.answer(hearings.tasksOf(id)[0].jobId, '{"decision":"dismiss","reasons":"A joke."}');
        fixture.runJobs(id);
        _expect(id, CloseReason.Frivolous, Ruling.None, [uint16(100), 0, 0, 0]);
    }

    function test_failedScreening_admitsTheClaim() external {
        uint256 id = fixture.file(fixture.createClaim(), fixture.createPleading(1));
        oracle.fail(hearings.tasksOf(id)[0].jobId);
        fixture.runJobs(id);
        fixture.expectStage(id, Stage.AwaitingAnswer);
    }

    function test_unreadableExhibit_isDismissedWithNoStakeTaken() external {
        uint256 id = fixture.file(fixture.createClaim(), fixture.createPleading(2));
        oracle.answer(hearings.tasksOf(id)[2].jobId, '{"status":"UNREADABLE"}');
        fixture.runJobs(id);
        _expect(id, CloseReason.Unreadable, Ruling.None, [uint16(100), 0, 0, 0]);
    }

    function test_excerptWithoutItsPassage_isAskedAgain() external {
        uint256 id = fixture.file(fixture.createClaim(), fixture.createPleading(1));
        oracle.answer(hearings.tasksOf(id)[1].jobId, '{"status":"FOUND","excerpt":"The top of the page."}');
        vm.assertTrue(fixture.getPrompt(hearings.tasksOf(id)[1].jobId).contains("Reply 1 was refused"), "the fault");
        fixture.runJobs(id);
        fixture.expectStage(id, Stage.AwaitingAnswer);
    }

    function test_longStatementsAndSnapshots_reachThePanelThroughExtractions() external {
        fixture.setPagePadding(LibString.repeat("Nothing else happened. ", 42));
        Pleading memory pleading = fixture.createPleading(LibString.repeat("I insist. ", 400), 3, PASSAGE);
        uint256 id = fixture.file(fixture.createClaim(), pleading);
        fixture.runJobs(id);
        fixture.answer(id, BOB, pleading);
        fixture.answerSeats(id, "CCC");
        pleading = fixture.createPleading(pleading.statement, 1, PASSAGE);
        fixture.appeal(id, BOB, pleading);
        fixture.runJobs(id);
        vm.assertTrue(_getSeatPrompt(id, 4).contains("<last_ruling>CLAIMANT: Count them."), "the last ruling");
        fixture.answerSeats(id, "RRRRR");
        _expect(id, CloseReason.Decided, Ruling.Respondent, [uint16(0), 300, 0, 0]);
    }

    function test_pageEditedAfterFiling_isFlaggedAndChangesNothing() external {
        uint256 id = fixture.file(fixture.createClaim(), fixture.createPleading(1));
        fixture.runJobs(id);
        fixture.setPagePadding("Yamal created 99 chances.");
        fixture.answer(id, BOB, fixture.createPleading("No.", 1, "an invented passage"));
        fixture.runJobs(id);
        vm.assertEq(fixture.records().getFindings(id).changedExhibits, uint256(1), "the edited page is flagged");
        vm.assertFalse(_getSeatPrompt(id, 0).contains("99 chances"), "the panel reads the stored excerpt");
        vm.assertTrue(
            _getSeatPrompt(id, 0).contains("x2.1 | argument | respondent, stats.example | The cited passage is not"),
            "absent"
        );
    }

    function test_unansweredClaim_isRepaidAndWinsNothing() external {
        uint256 id = _admitCase();
        fixture.expireStage(id);
        _expect(id, CloseReason.Unanswered, Ruling.None, [uint16(100), 0, 0, 0]);
    }

    function test_withdrawnClaim_isRepaid() external {
        uint256 id = _admitCase();
        vm.prank(ALICE);
        hearings.withdrawCase(id);
        _expect(id, CloseReason.Withdrawn, Ruling.None, [uint16(100), 0, 0, 0]);
    }

    function test_rulingForTheClaimant_paysBothStakesOnce() external {
        uint256 id = _runFirstPanel("CCC");
        fixture.expireStage(id);
        hearings.advance(id);
        _expect(id, CloseReason.Decided, Ruling.Claimant, [uint16(200), 0, 0, 0]);

        uint256 before = ALICE.balance;
        court.withdraw(ALICE);
        vm.assertEq(ALICE.balance - before, 2 * STAKE, "paid");
        vm.assertEq(court.owed(ALICE) + fixture.getCourtBalance(), 0, "nothing is left");
    }

    function test_rulingForTheRespondent_paysBothStakes() external {
        uint256 id = _runFirstPanel("RRR");
        fixture.expireStage(id);
        _expect(id, CloseReason.Decided, Ruling.Respondent, [uint16(0), 200, 0, 0]);
    }

    function test_splitPanel_isInconclusiveAndRepaysBoth() external {
        uint256 id = _runFirstPanel("CCR");
        fixture.expireStage(id);
        _expect(id, CloseReason.Decided, Ruling.Inconclusive, [uint16(100), 100, 0, 0]);
    }

    function test_seatWithoutAVerbatimQuote_abstainsAfterThreeAnswers() external {
        uint256 id = _runFirstPanel("CCU");
        fixture.answerSeats(id, "U");
        fixture.answerSeats(id, "M");
        fixture.expireStage(id);
        _expect(id, CloseReason.Decided, Ruling.Inconclusive, [uint16(100), 100, 0, 0]);
    }

    function test_noRulingInTime_repaysBoth() external {
        uint256 id = _runFirstPanel("CCF");
        fixture.expireStage(id);
        _expect(id, CloseReason.Abandoned, Ruling.None, [uint16(100), 100, 0, 0]);
    }

    function test_failedSeat_isNotNeededOnceFourAgree() external {
        _expect(_runAppeal("CCC", BOB, "RRFRR"), CloseReason.Decided, Ruling.Respondent, [uint16(0), 300, 0, 0]);
    }

    function test_retry_runsOnlyTheFailedSeat_withANewSeedAndExecutor() external {
        uint256 id = fixture.startHearing();
        uint64 failed = fixture.listSeatJobs(id)[1];
        fixture.answerSeats(id, "CFC");
        fixture.retry(id);
        uint64[] memory jobIds = fixture.listSeatJobs(id);
        vm.assertEq(jobIds.length, 1, "only the failed seat has a new job");
        vm.assertGt(hearings.requestOf(jobIds[0]).seed, hearings.requestOf(failed).seed, "seed");
        vm.assertEq(oracle.seatOf(jobIds[0]), oracle.seatOf(failed) + 1, "the next executor");
        fixture.answerSeats(id, "C");
        vm.assertTrue(hearings.caseOf(id).ruling == Ruling.Claimant, "the earlier answers still count");
    }

    function test_appealThatChangesTheRuling_returnsItsBond() external {
        _expect(_runAppeal("CCC", BOB, "RRRRC"), CloseReason.Decided, Ruling.Respondent, [uint16(0), 300, 0, 0]);
    }

    function test_appealThatChangesItToInconclusive_returnsItsBond() external {
        _expect(_runAppeal("CCC", BOB, "IIIIC"), CloseReason.Decided, Ruling.Inconclusive, [uint16(100), 200, 0, 0]);
    }

    function test_appealThatConfirmsAWinner_losesItsBond() external {
        _expect(_runAppeal("RRR", ALICE, "RRRRR"), CloseReason.Decided, Ruling.Respondent, [uint16(0), 300, 0, 0]);
    }

    function test_splitReview_leavesTheRulingStanding() external {
        _expect(_runAppeal("CCC", BOB, "RRRII"), CloseReason.Decided, Ruling.Claimant, [uint16(300), 0, 0, 0]);
    }

    function test_inconclusiveTwice_returnsEverything() external {
        _expect(_runAppeal("III", ALICE, "CCCRR"), CloseReason.Decided, Ruling.Inconclusive, [uint16(200), 100, 0, 0]);
    }

    function test_appealStoppedByAnOutage_returnsItsBondAndChangesNothing() external {
        uint256 id = _runAppeal("CCC", BOB, "RRR");
        fixture.runOutage(id, "FF");
        _expect(id, CloseReason.Outage, Ruling.Claimant, [uint16(200), 100, 0, 0]);
    }

    function test_abandonedAppeal_splitsItsBondAndChangesNothing() external {
        uint256 id = _runAppeal("CCC", BOB, "RRRFF");
        fixture.expireStage(id);
        _expect(id, CloseReason.Abandoned, Ruling.Claimant, [uint16(250), 50, 0, 0]);
    }

    function test_retryTooLateToEnd_cannotTurnAbandonmentIntoAnOutage() external {
        uint256 id = _runAppeal("CCC", BOB, "RRRFF");
        vm.warp(hearings.caseOf(id).deadline - 2 hours + 1);
        vm.expectRevert(IHearings.NoRetryDue.selector);
        hearings.retry{value: 0.14 ether}(id, address(0));
    }

    function test_answerWithALostCallback_stillCountsAfterTheDeadline() external {
        uint256 id = _runFirstPanel("CC");
        oracle.end(fixture.listSeatJobs(id)[0], JobError.None, '{"ruling":"CLAIMANT","quote":"created 88 chances"}');
        fixture.expireStage(id);
        fixture.expectStage(id, Stage.AwaitingAppeal);
        vm.assertTrue(hearings.caseOf(id).ruling == Ruling.Claimant, "ruling");
    }

    function test_revertingOracle_cannotBlockACase() external {
        uint256 id = _admitCase();
        oracle.enableReverts();
        fixture.answer(id, BOB, fixture.createPleading(1));
        fixture.expireStage(id);
        vm.warp(hearings.caseOf(id).deadline - 3 hours);
        hearings.advance(id);
        fixture.expireStage(id);
        _expect(id, CloseReason.Outage, Ruling.None, [uint16(100), 100, 0, 0]);
    }

    function test_revertingOracle_cannotBlockAMarketCaseWithARunningJob() external {
        uint256 id = fixture.dispute(marketId, ALICE, 0, fixture.createPleading(1));
        oracle.enableReverts();
        fixture.expireStage(id);
        fixture.expireStage(id);
        fixture.expectStage(id, Stage.Closed);
    }

    function test_agentOutageOfWeeks_dropsNoExhibitOfAnAppeal() external {
        uint256 id = _runFirstPanel("CCC");
        fixture.appeal(id, BOB, fixture.createPleading("New evidence.", 1, "Pedri missed ten matches."));
        vm.warp(vm.getBlockTimestamp() + 21 days);
        hearings.advance(id);
        fixture.expectStage(id, Stage.Appealed);
        fixture.retry(id);
        fixture.runJobs(id);
        vm.assertTrue(_getSeatPrompt(id, 0).contains("Pedri missed ten matches."), "the exhibit is read afterwards");
    }

    function test_appealWhoseExhibitIsNeverRetried_isHeardWithoutIt() external {
        uint256 id = _runFirstPanel("CCC");
        fixture.appeal(id, BOB, fixture.createPleading(1));
        oracle.fail(hearings.tasksOf(id)[0].jobId);
        fixture.expireStage(id);
        fixture.expectStage(id, Stage.Review);
    }

    function test_appealWithFailingExhibit_cannotPreventReview() external {
        uint256 id = fixture.startHearing();
        fixture.answerSeats(id, "CCR");
        Pleading memory pleading = fixture.createPleading(1);
        fixture.appeal(id, BOB, pleading);
        vm.expectRevert(abi.encodeWithSelector(IHearings.WrongStage.selector, Stage.Appealed));
        fixture.appeal(id, ALICE, pleading);
        _failExhibitUntilDeadline(id);
        fixture.expectStage(id, Stage.Review);
    }

    function test_answerWithFailingExhibit_cannotPreventHearing() external {
        uint256 id = fixture.file(fixture.createClaim(), fixture.createPleading(1));
        fixture.runJobs(id);
        fixture.answer(id, BOB, fixture.createPleading(1));
        _failExhibitUntilDeadline(id);
        fixture.expectStage(id, Stage.Hearing);
    }

    function test_answerTooCostlyToProcess_failsItsJob_butNotForLackOfTheCallersGas() external {
        uint256 id = _runFirstPanel("CC");
        oracle.end(fixture.listSeatJobs(id)[0], JobError.None, '{"ruling":"CLAIMANT","quote":"created 88 chances"}');
        vm.mockCallRevert(address(fixture.clerk()), abi.encodePacked(IClerk.processAnswer.selector), "");
        vm.expectPartialRevert(Tasks.InsufficientGas.selector);
        hearings.advance{gas: 11_000_000}(id);

        hearings.advance{gas: 16_000_000}(id);
        fixture.retry(id);
        vm.assertEq(fixture.listSeatJobs(id).length, 1, "the seat is asked again");
    }

    /// @dev The only pending snapshot fails now, and again when it is retried 3 hours before the deadline.
    function _failExhibitUntilDeadline(uint256 id) private {
        oracle.fail(hearings.tasksOf(id)[0].jobId);
        vm.warp(hearings.caseOf(id).deadline - 3 hours);
        fixture.retry(id);
        oracle.fail(hearings.tasksOf(id)[0].jobId);
        fixture.expireStage(id);
    }

    function _admitCase() private returns (uint256 id) {
        id = fixture.file(fixture.createClaim(), fixture.createPleading(1));
        fixture.runJobs(id);
    }

    function _runFirstPanel(bytes memory panel) private returns (uint256 id) {
        id = fixture.startHearing();
        fixture.answerSeats(id, panel);
    }

    function _runAppeal(bytes memory first, address party, bytes memory second) private returns (uint256 id) {
        id = _runFirstPanel(first);
        fixture.appeal(id, party, fixture.createPleading(0));
        fixture.answerSeats(id, second);
    }
}
