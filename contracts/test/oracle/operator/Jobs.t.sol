// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {JobError, JobKind, JobState} from "../../../src/interfaces/IOracle.sol";
import {Jobs} from "../../../src/oracle/Jobs.sol";
import {OperatorOracle} from "../../../src/oracle/OperatorOracle.sol";
import {OperatorTestBase} from "../../support/OperatorTestBase.sol";
import {bound, vm} from "../../support/Vm.sol";

contract OperatorJobsTest is OperatorTestBase {
    enum CallbackMode {
        Succeeds,
        Reverts,
        BurnsGas,
        Reenters
    }

    CallbackMode private callbackMode;
    uint256 private callbacks;

    function onJobEnded(uint64 jobId) external override {
        require(callbackMode != CallbackMode.Reverts);
        while (callbackMode == CallbackMode.BurnsGas) ++callbacks;
        if (callbackMode == CallbackMode.Reenters) {
            vm.prank(executors[0]);
            oracle.answer(jobId, "second", MODEL, 0);
        }
        ++callbacks;
    }

    function test_open_failsForAnyoneButResolverAndCourt() external {
        vm.prank(HEARINGS);
        oracle.open(JobKind.Snapshot, 0, address(0), new address[](0));
        vm.expectRevert(abi.encodeWithSelector(Jobs.NotClient.selector, OTHER_ACCOUNT));
        vm.prank(OTHER_ACCOUNT);
        oracle.open(JobKind.Research, 0, address(0), new address[](0));
    }

    function test_open_givesConsecutiveSeatsDistinctExecutors(uint32 seat) external {
        address first = oracle.job(_open(seat)).executor;
        address second = oracle.job(_open(uint256(seat) + 1)).executor;
        address third = oracle.job(_open(uint256(seat) + 2)).executor;
        vm.assertTrue(first != second && second != third && third != first, "distinct");
    }

    function test_open_skipsExcludedExecutorsUnlessAllAre(uint256 seat) external {
        uint256 index = seat % 3;
        address[] memory excluded = new address[](3);
        for (uint256 count = 1; count <= 3; ++count) {
            excluded[count - 1] = executors[(index + count - 1) % 3];
            uint64 id = oracle.open(JobKind.Inference, seat, address(0), excluded);
            vm.assertEq(oracle.job(id).executor, executors[(index + count) % 3], "executor");
        }
    }

    function test_job_namesItsClientAndIsEmptyIfUnknown() external {
        vm.assertEq(oracle.job(_open(0)).client, address(this), "the Resolver's job");
        vm.prank(HEARINGS);
        uint64 id = oracle.open(JobKind.Snapshot, 0, address(0), new address[](0));
        vm.assertEq(oracle.job(id).client, HEARINGS, "the court's job");
        vm.assertEq(abi.encode(oracle.job(9)), new bytes(9 * 32), "an unknown job");
    }

    function test_answer_recordsAListedModel() external {
        uint64 id = _open(0);
        vm.startPrank(executors[0]);
        vm.expectRevert(abi.encodeWithSelector(OperatorOracle.ModelNotListed.selector, "other"));
        oracle.answer(id, "text", "other", 0);
        vm.expectRevert(abi.encodeWithSelector(OperatorOracle.ModelNotListed.selector, ""));
        oracle.answer(id, "text", "", 0);
        oracle.answer(id, "text", "second/model", 0);
        vm.assertEq(oracle.modelOf(id), "second/model", "model");
    }

    function test_answer_needsNoModelForASnapshot() external {
        uint64 id = oracle.open(JobKind.Snapshot, 0, address(0), new address[](0));
        vm.prank(executors[0]);
        oracle.answer(id, "text", "", 0);
        _assertEnded(id, JobError.None, "text");
        vm.assertEq(oracle.modelOf(id), "", "model");
    }

    function test_answer_storesTheTextAndNotifiesTheClient() external {
        uint64 id = _open(0);
        vm.warp(oracle.job(id).deadline);
        vm.expectEmit();
        emit Jobs.JobEnded(id, JobError.None);
        _answer(id, "first");
        _assertEnded(id, JobError.None, "first");
        vm.assertEq(oracle.reportOf(id), REPORT, "report");
        vm.assertEq(callbacks, 1, "callbacks");
    }

    function test_answerAndFail_failForAnotherExecutorOrAnUnknownJob() external {
        uint64 id = _open(1);
        vm.startPrank(executors[0]);
        vm.expectRevert(abi.encodeWithSelector(OperatorOracle.NotJobExecutor.selector, id, executors[0]));
        oracle.answer(id, "text", MODEL, 0);
        vm.expectRevert(abi.encodeWithSelector(OperatorOracle.NotJobExecutor.selector, id, executors[0]));
        oracle.fail(id, "text");
        vm.expectRevert(abi.encodeWithSelector(OperatorOracle.NotJobExecutor.selector, 9, executors[0]));
        oracle.answer(9, "text", MODEL, 0);
    }

    function test_answerAndFail_failOnceTheJobHasEnded() external {
        uint64 id = _open(0);
        _answer(id, "first");
        vm.startPrank(executors[0]);
        vm.expectRevert(abi.encodeWithSelector(OperatorOracle.JobAlreadyEnded.selector, id));
        oracle.answer(id, "second", MODEL, 0);
        vm.expectRevert(abi.encodeWithSelector(OperatorOracle.JobAlreadyEnded.selector, id));
        oracle.fail(id, "second");
    }

    function test_answer_neverCountsAfterTheDeadline() external {
        uint64 id = _open(0);
        vm.warp(oracle.job(id).deadline + 1);
        _answer(id, "late");
        _assertEnded(id, JobError.Expired, "");
        vm.assertEq(oracle.reportOf(id), bytes32(0), "report");
        vm.assertEq(oracle.modelOf(id), "", "model");
    }

    function test_answer_keepsTheLongestTextAndFailsALongerOne() external {
        (uint64 fits, uint64 over) = (_open(0), _open(0));
        _answer(fits, new bytes(16_000));
        _answer(over, new bytes(16_001));
        _assertEnded(fits, JobError.None, new bytes(16_000));
        _assertEnded(over, JobError.TooLong, "");
    }

    function test_answer_losesNothingWhenTheCallbackFails() external {
        for (uint256 i = 1; i <= uint256(type(CallbackMode).max); ++i) {
            uint64 id = _open(0);
            callbackMode = CallbackMode(i);
            vm.expectEmit();
            emit OperatorOracle.ResultUnread(id);
            _answer(id, "first");
            _assertEnded(id, JobError.None, "first");
        }
        vm.assertEq(callbacks, 0, "callbacks");
    }

    function test_fail_keepsTheStartOfTheReason() external {
        uint64 id = _open(0);
        vm.prank(executors[0]);
        oracle.fail(id, new bytes(301));
        _assertEnded(id, JobError.Errored, new bytes(300));
        vm.assertEq(callbacks, 1, "callbacks");
    }

    function test_refreshJob_expiresAJobOnlyAfterItsDeadline() external {
        uint64 id = _open(0);
        vm.warp(oracle.job(id).deadline);
        vm.assertTrue(oracle.refreshJob(id).state == JobState.Running, "still running");
        vm.warp(vm.getBlockTimestamp() + 1);
        oracle.refreshJob(id);
        _assertEnded(id, JobError.Expired, "");
    }

    function test_openJobs_listsEachAnswerableJobOnceAtAnyPageSize(uint256 maxCount) external {
        maxCount = bound(maxCount, 1, 12);
        _open(0);
        vm.warp(vm.getBlockTimestamp() + 1 hours + 1);
        for (uint256 seat = 3; seat <= 12; ++seat) {
            _open(seat);
        }
        _answer(5, "done");

        bytes memory listed;
        uint64 newest;
        do {
            OperatorOracle.OpenJob[] memory found;
            (found, newest) = oracle.openJobs(executors[0], newest, maxCount);
            for (uint256 i; i < found.length; ++i) {
                listed = abi.encodePacked(listed, found[i].id, found[i].seat);
            }
        } while (newest != 0);
        vm.assertEq(
            listed, abi.encodePacked(uint64(11), uint64(12), uint64(8), uint64(9), uint64(2), uint64(3)), "jobs"
        );
    }
}
