// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Samples} from "./Samples.sol";
import {ALICE, BOB, STARTER, ScriptedTestBase} from "./Stack.sol";
import {vm} from "./Vm.sol";

/// @notice A market in which `ALICE` has 500 on Yes and `BOB` 500 on No, and the steps of its rounds.
/// @dev Seats are written as one letter each: Y, N or U at 9,000 bps, y for Yes at 8,999, L for Yes at 5,499, M for a
/// malformed answer, and F for a failed job.
abstract contract RoundTestBase is ScriptedTestBase {
    uint256 internal aliceShares;

    function setUp() public virtual override {
        super.setUp();
        _placeBets();
    }

    function _placeBets() internal {
        aliceShares = stack.buy(id, ALICE, 1, 500 ether);
        stack.buy(id, BOB, 0, 500 ether);
    }

    function _playRound(bytes memory seats) internal {
        _playRound(STARTER, seats);
    }

    function _playRound(address starter, bytes memory seats) internal {
        stack.start(id, starter);
        stack.answerAll(id, Samples.DOSSIER);
        _endJobs(seats);
    }

    function _endJobs(bytes memory seats) internal {
        uint64[] memory jobIds = stack.listOpenJobs(id);
        vm.assertEq(jobIds.length, seats.length, "open jobs");
        for (uint256 i; i < seats.length; ++i) {
            bytes1 seat = seats[i];
            uint256 confidenceBps = seat == "y" ? 8999 : seat == "L" ? 5499 : 9000;
            bytes memory answer = Samples.answer(seat == "N" ? 0 : seat == "U" ? 2 : 1, confidenceBps);
            if (seat == "F") oracle.fail(jobIds[i]);
            else oracle.answer(jobIds[i], seat == "M" ? bytes("I cannot say.") : answer);
        }
    }

    function _assertVerdict(uint8 outcome) internal view {
        vm.assertGt(resolver.resolution(id).verdictAt, 0, "a verdict");
        vm.assertEq(resolver.resolution(id).outcome, outcome, "outcome");
    }

    function _assertNoVerdict() internal view {
        vm.assertEq(resolver.resolution(id).verdictAt, uint256(0), "no verdict");
    }

    function _finalize() internal {
        vm.warp(vm.getBlockTimestamp() + Samples.DISPUTE_WINDOW + 1);
        market.finalize(id);
    }

    function _expectRevertAt(bytes4 selector, uint256 time) internal {
        vm.expectRevert(abi.encodeWithSelector(selector, time));
    }
}
