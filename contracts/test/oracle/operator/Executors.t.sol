// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {JobKind} from "../../../src/interfaces/IOracle.sol";
import {OperatorOracle} from "../../../src/oracle/OperatorOracle.sol";
import {Executors} from "../../../src/oracle/operator/Executors.sol";
import {Governance} from "../../../src/oracle/operator/Governance.sol";
import {OperatorTestBase} from "../../support/OperatorTestBase.sol";
import {vm} from "../../support/Vm.sol";

contract OperatorExecutorsTest is OperatorTestBase {
    address private constant HOT_KEY = address(0x407);

    function deploy() external {
        _deploy();
    }

    function test_deploy_failsWithNoExecutorsOrTooMany() external {
        delete executors;
        _expectDeployRevert(abi.encodeWithSelector(Executors.ExecutorCountOutOfRange.selector, 0, 16));
        executors = new address[](17);
        _expectDeployRevert(abi.encodeWithSelector(Executors.ExecutorCountOutOfRange.selector, 17, 16));
    }

    function test_deploy_failsWithAZeroOrRepeatedExecutor() external {
        executors[2] = executors[0];
        _expectDeployRevert(abi.encodeWithSelector(Executors.ZeroOrRepeatedExecutor.selector, executors[0]));
        executors[2] = address(0);
        _expectDeployRevert(abi.encodeWithSelector(Executors.ZeroOrRepeatedExecutor.selector, address(0)));
    }

    function test_deploy_failsWithoutAModelThatAMarketCouldName() external {
        models[1] = "";
        _expectDeployRevert(abi.encodeWithSelector(Governance.ModelNameOutOfRange.selector, "", 96));
        models[1] = string(new bytes(97));
        _expectDeployRevert(abi.encodeWithSelector(Governance.ModelNameOutOfRange.selector, models[1], 96));
        delete models;
        _expectDeployRevert(abi.encodeWithSelector(Governance.ModelCountOutOfRange.selector, 0, 16));
    }

    function test_setHotKey_movesRunningJobsToTheNewKeyButNotThePay() external {
        oracle.prepay{value: RESEARCH_FEE}();
        uint64 id = _open(0);
        vm.expectEmit();
        emit Executors.HotKeyChanged(executors[0], HOT_KEY);
        _setHotKey(executors[0], HOT_KEY);
        vm.expectRevert(abi.encodeWithSelector(OperatorOracle.NotJobExecutor.selector, id, executors[0]));
        _answer(id, "old key");

        vm.startPrank(HOT_KEY);
        oracle.answer(id, "new key", MODEL, 0);
        vm.assertEq(oracle.job(id).executor, executors[0], "identity");
        Executors.ExecutorState memory expected =
            Executors.ExecutorState({coldKey: executors[0], hotKey: HOT_KEY, isActive: true, owed: RESEARCH_FEE});
        vm.assertEq(abi.encode(oracle.getExecutorStates()[0]), abi.encode(expected), "state");
    }

    function test_hotKey_cannotWithdrawRotateOrVote() external {
        oracle.prepay{value: RESEARCH_FEE}();
        _answer(_open(0), "text");
        _setHotKey(executors[0], HOT_KEY);
        bytes memory notExecutor = abi.encodeWithSelector(Executors.NotActiveExecutor.selector, HOT_KEY);
        vm.startPrank(HOT_KEY);
        vm.expectRevert(abi.encodeWithSelector(Executors.NothingToWithdraw.selector, HOT_KEY));
        oracle.withdraw(HOT_KEY);
        vm.expectRevert(notExecutor);
        oracle.setHotKey(OTHER_ACCOUNT);
        vm.expectRevert(notExecutor);
        oracle.voteToRemove(executors[1]);
        vm.expectRevert(notExecutor);
        oracle.voteToListModel("third/model");
    }

    function test_setHotKey_failsForZeroOrAKeyOfAnotherExecutor() external {
        _setHotKey(executors[1], HOT_KEY);
        address[3] memory keys = [address(0), HOT_KEY, executors[1]];
        for (uint256 i; i < keys.length; ++i) {
            vm.expectRevert(abi.encodeWithSelector(Executors.HotKeyUnavailable.selector, keys[i]));
            _setHotKey(executors[0], keys[i]);
        }
    }

    function test_withdraw_failsForAnotherAccountOrToNobody() external {
        oracle.prepay{value: 3 ether}();
        vm.expectRevert(abi.encodeWithSelector(Executors.NothingToWithdraw.selector, OTHER_ACCOUNT));
        vm.prank(OTHER_ACCOUNT);
        oracle.withdraw(OTHER_ACCOUNT);
        vm.expectRevert(Executors.ZeroRecipient.selector);
        vm.prank(executors[0]);
        oracle.withdraw(address(0));
    }

    function test_pay_goesToWhoeverAnswersTheFreeRetry() external {
        oracle.prepay{value: RESEARCH_FEE}();
        uint64 failed = _open(1);
        vm.prank(executors[1]);
        oracle.fail(failed, "outage");
        _answer(_open(0), new bytes(16_001));
        uint64 late = _open(0);
        vm.warp(oracle.job(late).deadline + 1);
        _answer(late, "late");
        vm.assertEq(oracle.totalOwed(), 0, "owed for failed jobs");

        _answer(_open(0), "text");
        vm.expectEmit();
        emit Executors.FeesWithdrawn(executors[0], OTHER_ACCOUNT, RESEARCH_FEE);
        vm.prank(executors[0]);
        oracle.withdraw(OTHER_ACCOUNT);
        vm.assertEq(OTHER_ACCOUNT.balance, RESEARCH_FEE, "pay");
        vm.assertEq(oracle.owedTo(executors[0]), 0, "owed afterwards");
    }

    /// @dev Prepayments are unrelated to the jobs, so some answers find too little.
    function test_pay_isTheFeeOrWhatIsLeftAndNeverExceedsTheBalance(uint8[16] calldata steps) external {
        uint256[3] memory expected;
        uint256 unallocated;
        for (uint256 i; i < steps.length; ++i) {
            (uint256 index, uint256 kind, uint256 payment) = (steps[i] % 3, steps[i] / 3 % 3, steps[i] / 9 % 5);
            oracle.prepay{value: payment}();
            uint64 id = oracle.open(JobKind(kind), index, address(0), new address[](0));
            vm.prank(executors[index]);
            oracle.answer(id, "text", MODEL, 0);
            unallocated += payment;
            uint256 fee = [RESEARCH_FEE, 1, 2][kind];
            if (fee > unallocated) fee = unallocated;
            expected[index] += fee;
            unallocated -= fee;
            if (steps[i] >= 128) _withdrawAny(executors[index]);
        }
        for (uint256 i; i < expected.length; ++i) {
            _withdrawAny(executors[i]);
            vm.assertEq(executors[i].balance, expected[i], "pay");
        }
        vm.assertEq(address(oracle).balance, unallocated, "remainder");
    }

    function _setHotKey(address coldKey, address hotKey) private {
        vm.prank(coldKey);
        oracle.setHotKey(hotKey);
    }

    function _withdrawAny(address executor) private {
        if (oracle.owedTo(executor) == 0) return;
        vm.prank(executor);
        oracle.withdraw(executor);
    }

    function _expectDeployRevert(bytes memory reason) private {
        vm.expectRevert(reason);
        this.deploy();
    }
}
