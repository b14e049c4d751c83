// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {JobError, JobKind} from "../../../src/interfaces/IOracle.sol";
import {OperatorOracle} from "../../../src/oracle/OperatorOracle.sol";
import {Executors} from "../../../src/oracle/operator/Executors.sol";
import {Governance} from "../../../src/oracle/operator/Governance.sol";
import {OperatorTestBase} from "../../support/OperatorTestBase.sol";
import {bound, vm} from "../../support/Vm.sol";

contract OperatorGovernanceTest is OperatorTestBase {
    string private constant NEW_MODEL = "third/model";

    function test_voteToRemove_needsAMajorityOfDistinctVoters(uint256 count) external {
        count = bound(count, 2, 16);
        _deployWithExecutors(count);
        for (uint256 voter; voter <= count / 2; ++voter) {
            vm.assertEq(oracle.getTrustedExecutorCount(), count, "before the majority");
            if (voter != 0) _voteToRemove(0, count - 1);
            vm.assertEq(oracle.getTrustedExecutorCount(), count, "after a repeated vote");
            _voteToRemove(voter, count - 1);
        }
        executors.pop();
        vm.assertEq(abi.encode(oracle.executors()), abi.encode(executors), "active executors");
    }

    function test_voteToShareFees_creditsEqualPartsOncePerMajority() external {
        oracle.prepay{value: 100}();
        for (uint256 voter; voter < 3; ++voter) {
            vm.assertEq(oracle.getUnspentFees(), voter < 2 ? 100 : 70, "unspent fees");
            vm.prank(executors[voter]);
            oracle.voteToShareFees(31);
        }
        for (uint256 i; i < 3; ++i) {
            vm.assertEq(oracle.owedTo(executors[i]), 10, "a vote after the majority starts another proposal");
        }
    }

    function test_voteToShareFees_failsForOwedFeesOrAnotherAccount() external {
        oracle.prepay{value: 100}();
        _answer(_open(0), "answer");
        vm.expectRevert(abi.encodeWithSelector(Governance.AmountOutOfRange.selector, 100, 100 - RESEARCH_FEE));
        vm.prank(executors[1]);
        oracle.voteToShareFees(100);
        vm.expectRevert(abi.encodeWithSelector(Executors.NotActiveExecutor.selector, address(this)));
        oracle.voteToShareFees(1);
    }

    function test_voteToRemove_failsForTheLastExecutorOrARemovedOne() external {
        _deployWithExecutors(2);
        _voteToRemove(0, 1);
        _voteToRemove(1, 1);
        vm.expectRevert(abi.encodeWithSelector(Governance.LastExecutor.selector, executors[0]));
        _voteToRemove(0, 0);
        vm.expectRevert(abi.encodeWithSelector(Executors.NotActiveExecutor.selector, executors[1]));
        _voteToRemove(0, 1);
    }

    function test_removal_expiresRunningJobsAtOnceAndKeepsEarnedPay() external {
        oracle.prepay{value: 9}();
        (uint64 answered, uint64 refreshed, uint64 late) = (_open(0), _open(0), _open(0));
        _answer(answered, "text");
        _voteToRemove(1, 0);
        vm.expectEmit();
        emit Executors.ExecutorRemoved(executors[0]);
        _voteToRemove(2, 0);

        (OperatorOracle.OpenJob[] memory jobs,) = oracle.openJobs(executors[0], 0, 10);
        vm.assertEq(jobs.length, 0, "open jobs");
        vm.assertLt(oracle.job(refreshed).deadline, vm.getBlockTimestamp(), "deadline");
        oracle.refreshJob(refreshed);
        _assertEnded(refreshed, JobError.Expired, "");
        _answer(late, "text");
        _assertEnded(late, JobError.Expired, "");
        _assertEnded(answered, JobError.None, "text");

        vm.prank(executors[0]);
        oracle.withdraw(OTHER_ACCOUNT);
        vm.assertEq(OTHER_ACCOUNT.balance, RESEARCH_FEE, "pay");
    }

    function test_removal_rotatesSeatsAmongTheRest(uint32 seat) external {
        _voteToRemove(0, 1);
        _voteToRemove(2, 1);
        vm.assertEq(oracle.job(_open(seat)).executor, executors[seat % 2 * 2], "executor");
        uint64 id = oracle.open(JobKind.Inference, seat, address(0), oracle.executors());
        vm.assertEq(oracle.job(id).executor, executors[seat % 2 * 2], "executor if the rest are excluded");
    }

    function test_voteToListModel_listsItOnceWithAMajority() external {
        vm.expectEmit();
        emit Governance.VoteCast(keccak256(abi.encode(NEW_MODEL)), executors[0], 1, 2);
        _voteToList(0, NEW_MODEL);
        _voteToList(1, "fourth/model");
        vm.assertFalse(oracle.canRun(NEW_MODEL, 0), "with one vote");
        vm.expectEmit();
        emit Governance.ModelListed(NEW_MODEL);
        _voteToList(1, NEW_MODEL);
        vm.assertTrue(oracle.canRun(NEW_MODEL, 0), "with two votes");
        models.push(NEW_MODEL);
        vm.assertEq(abi.encode(oracle.models()), abi.encode(models), "models");

        vm.expectRevert(abi.encodeWithSelector(Governance.ModelAlreadyListed.selector, NEW_MODEL));
        _voteToList(2, NEW_MODEL);
        vm.expectRevert(abi.encodeWithSelector(Governance.ModelNameOutOfRange.selector, "", 96));
        _voteToList(2, "");
    }

    function test_vote_doesNotOutliveItsVoter() external {
        _voteToList(0, NEW_MODEL);
        _voteToRemove(0, 2);
        _voteToRemove(1, 0);
        _voteToRemove(2, 0);
        _voteToList(1, NEW_MODEL);
        _voteToRemove(1, 2);
        vm.assertFalse(oracle.canRun(NEW_MODEL, 0), "listed");
        vm.assertEq(oracle.getTrustedExecutorCount(), 2, "executors");
        vm.expectRevert(abi.encodeWithSelector(Executors.NotActiveExecutor.selector, executors[0]));
        _voteToList(0, NEW_MODEL);
    }

    function test_vote_expiresUnlessItIsRenewed() external {
        _voteToRemove(0, 2);
        vm.warp(vm.getBlockTimestamp() + 7 days);
        _voteToRemove(1, 2);
        vm.assertEq(oracle.getTrustedExecutorCount(), 3, "with an expired vote");
        vm.warp(vm.getBlockTimestamp() + 7 days - 1);
        _voteToRemove(0, 2);
        vm.assertEq(oracle.getTrustedExecutorCount(), 2, "with a renewed vote");
    }

    function _deployWithExecutors(uint256 count) private {
        delete executors;
        for (uint160 i; i < count; ++i) {
            executors.push(address(0xE000 + i));
        }
        oracle = _deploy();
    }

    function _voteToRemove(uint256 voter, uint256 target) private {
        vm.prank(executors[voter]);
        oracle.voteToRemove(executors[target]);
    }

    function _voteToList(uint256 voter, string memory model) private {
        vm.prank(executors[voter]);
        oracle.voteToListModel(model);
    }
}
