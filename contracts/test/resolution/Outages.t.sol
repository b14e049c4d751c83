// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {JobError} from "../../src/interfaces/IOracle.sol";
import {IResolver} from "../../src/interfaces/IResolver.sol";
import {NextStep, Progress} from "../../src/types/Resolution.sol";
import {UNRESOLVABLE} from "../../src/types/Terms.sol";
import {RoundTestBase} from "../support/RoundTestBase.sol";
import {Samples} from "../support/Samples.sol";
import {ALICE, BOB, BOUNTY, CREATOR, STARTER} from "../support/Stack.sol";
import {vm} from "../support/Vm.sol";

contract OutagesTest is RoundTestBase {
    function test_judgeOutage_keepsDossier() external {
        _playRound("FFF");
        address dossier = resolver.resolution(id).dossier;
        uint256 expectedPause = 5 minutes;
        // The outage lasts beyond the 30 days after the close, and the loser pays for every retry.
        while (vm.getBlockTimestamp() < closesAt + 35 days) {
            Progress memory progress = resolver.getProgress(id);
            vm.assertEq(progress.dueAt, vm.getBlockTimestamp() + expectedPause, "pause");
            _expectRevertAt(IResolver.RetryPaused.selector, progress.dueAt);
            resolver.retryJudgment{value: progress.fee}(id);
            stack.retry(id);
            _endJobs("FFF");
            expectedPause = expectedPause * 2 > 12 hours ? 12 hours : expectedPause * 2;
        }
        vm.expectPartialRevert(IResolver.NoVerdictYet.selector);
        market.finalize(id);

        stack.retry(id);
        _endJobs("YYY");
        vm.assertEq(resolver.resolution(id).dossier, dossier, "dossier");
        vm.assertEq(resolver.resolution(id).round, uint256(1), "round");
        _finalize();
        vm.assertEq(stack.claim(id, ALICE), aliceShares, "the winner");
    }

    function test_failedResearch_keepsTheOtherDossier() external {
        uint64 jobId = stack.start(id, STARTER);
        oracle.answer(jobId, '{"entries":[]}');
        oracle.answer(jobId + 1, Samples.DOSSIER);
        stack.retry(id);
        vm.assertEq(stack.listOpenJobs(id).length, 1, "only the rejected job runs again");
        stack.answerAll(id, Samples.DOSSIER);
        _endJobs("YYY");
        _assertVerdict(1);
    }

    function test_advance_retriesOnlyWhilePrepaid() external {
        _playRound("FFF");
        resolver.advance(id);
        vm.assertEq(stack.listOpenJobs(id).length, 0, "during the pause");
        vm.warp(vm.getBlockTimestamp() + 5 minutes);
        resolver.advance(id);
        _endJobs("YFF");

        vm.warp(vm.getBlockTimestamp() + 1 days);
        resolver.advance(id);
        Progress memory progress = resolver.getProgress(id);
        vm.assertTrue(progress.nextStep == NextStep.Retry, "next step");
        vm.assertEq(progress.fee, 0.14 ether, "fee");
    }

    function test_failedSeats_doNotDelayARoundThatTheyCannotChange() external {
        _playRound("YNF");
        vm.assertEq(resolver.resolution(id).nextAt, vm.getBlockTimestamp() + 1 days, "round 2 opens");
        _playRound("YFYFY");
        _assertVerdict(1);
    }

    function test_chosenKeyholder_cannotLengthenOrMonopolizeRetries() external {
        stack.start(id, STARTER);
        _endJobs("FF");
        vm.warp(resolver.getProgress(id).dueAt);
        resolver.retryJudgmentWith{value: resolver.getProgress(id).fee}(id, BOB);
        vm.assertEq(oracle.keyholderOf(oracle.jobCount()), BOB, "keyholder");
        _endJobs("FF");

        Progress memory progress = resolver.getProgress(id);
        vm.warp(progress.dueAt);
        _expectRevertAt(IResolver.RetryPaused.selector, progress.dueAt + 1 hours);
        resolver.retryJudgmentWith{value: progress.fee}(id, BOB);
        stack.retry(id);
        _endJobs("FF");
        vm.assertEq(resolver.getProgress(id).dueAt, vm.getBlockTimestamp() + 10 minutes, "pause");
    }

    function test_endlessOutage_voidsAfterNinetyDaysAndReturnsTheBond() external {
        _playRound("FFF");
        for (uint256 day = 29; day < 90; day += 29) {
            vm.warp(closesAt + day * 1 days);
            stack.retry(id);
            _endJobs("FFF");
        }
        vm.warp(closesAt + 90 days + 1);
        oracle.enableReverts();
        vm.assertEq(stack.claim(id, CREATOR), 1100 ether + BOUNTY * 3 / 4, "refund, bond and the rest of the bounty");
        vm.assertEq(stack.claim(id, STARTER), BOUNTY / 4, "the round's pay");
        vm.assertEq(market.pool(id).result, UNRESOLVABLE, "result");
    }

    function test_timeout_cannotDiscardAnswersThatCameInTime() external {
        _endSeatsWithoutCallback();
        vm.warp(closesAt + 100 days);
        oracle.enableReverts();
        vm.expectRevert(IResolver.AnswerUnread.selector);
        market.finalize(id);
        resolver.advance(id);
        _assertVerdict(1);
    }

    function test_timeout_ignoresAnswersThatCameAfterIt() external {
        stack.start(id, STARTER);
        stack.answerAll(id, Samples.DOSSIER);
        vm.warp(resolver.getProgress(id).timeoutAt + 1);
        stack.answerAll(id, Samples.answer(1));
        _assertNoVerdict();
        vm.assertEq(stack.claim(id, BOB), 500 ether, "refund");
    }

    function testFuzz_advance_givesOneResultWithAnyGas(uint32 gas) external {
        _endSeatsWithoutCallback();
        try resolver.advance{gas: gas % 2_000_000}(id) {} catch {}
        resolver.advance(id);
        _assertVerdict(1);
        vm.assertEq(resolver.resolution(id).steps, uint256(13), "steps");
    }

    function _endSeatsWithoutCallback() private {
        uint64 jobId = stack.start(id, STARTER);
        stack.answerAll(id, Samples.DOSSIER);
        for (uint64 seat; seat < 3; ++seat) {
            oracle.end(jobId + 2 + seat, JobError.None, Samples.answer(1));
        }
    }
}
