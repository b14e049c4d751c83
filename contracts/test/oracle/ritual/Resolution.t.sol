// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IMarket} from "../../../src/interfaces/IMarket.sol";
import {MODEL_REGISTRY} from "../../../src/oracle/ritual/System.sol";
import {Resolver} from "../../../src/resolution/Resolver.sol";
import {RitualMock} from "../../support/RitualMock.sol";
import {RitualTestBase} from "../../support/RitualTestBase.sol";
import {Samples} from "../../support/Samples.sol";
import {ALICE, BOB, BOUNTY, Stack} from "../../support/Stack.sol";
import {vm} from "../../support/Vm.sol";
import {LibString} from "solady/utils/LibString.sol";

contract RitualResolutionTest is RitualTestBase {
    Stack private stack;
    Resolver private resolver;
    uint256 private id;

    function setUp() external {
        stack = Stack(vm.deployCode("Stack.sol:Stack"));
        _deployOracle(stack.resolverAddress(), address(0));
        (, resolver) = stack.deploy(address(0), oracle, address(0));
        id = stack.create(2);
    }

    function test_longestResults_fitTheScheduledGasAndReleaseTheReserves() external {
        bytes memory padding = bytes(LibString.repeat(" ", 9568 - Samples.DOSSIER.length));
        uint64 jobId = stack.start(id, ALICE);
        _answerResearch(jobId, bytes.concat(Samples.DOSSIER, padding));
        _answerResearch(jobId + 1, bytes.concat(Samples.DOSSIER, padding));
        bytes memory answer = Samples.answer(1);
        padding = bytes(LibString.repeat("<", 12_000 - 15 - answer.length));
        _answerSeats(bytes.concat("<think>", padding, "</think>", answer));
        vm.assertEq(resolver.resolution(id).outcome, 1, "outcome");
        vm.assertEq(oracle.reservedBalance(), 0, "reserve");
    }

    function test_delistedModel_stillResolves() external {
        uint256 shares = stack.buy(id, ALICE, 1, 500 ether);
        stack.buy(id, BOB, 0, 500 ether);
        RitualMock registry = _getMock(address(MODEL_REGISTRY));
        registry.delistModel(oracle.MODEL());
        // A market asks the oracle once an hour.
        vm.warp(vm.getBlockTimestamp() + 1 hours);
        vm.expectRevert(IMarket.NoModelAvailable.selector);
        stack.buy(id, BOB, 0, 1 ether);

        // With no model the jobs wait, and that outage extends the timeout.
        uint64 jobId = stack.start(id, ALICE);
        vm.warp(vm.getBlockTimestamp() + 25 days);
        resolver.advance(id);
        vm.warp(vm.getBlockTimestamp() + 25 days);
        registry.listModel("successor", 1e12, 2e12);
        resolver.advance(id);
        _answerResearch(jobId, Samples.DOSSIER);
        _answerResearch(jobId + 1, Samples.DOSSIER);
        _answerSeats(Samples.answer(1));

        vm.assertEq(resolver.step(id, resolver.resolution(id).steps - 2).model, "successor", "the model on record");
        vm.warp(vm.getBlockTimestamp() + Samples.DISPUTE_WINDOW + 1);
        vm.assertEq(stack.claim(id, ALICE), shares + BOUNTY, "the winner's payout");
        vm.assertFalse(stack.market().pool(id).forfeitsBond, "the creator's bond");
    }

    function _answerSeats(bytes memory answer) private {
        uint64[] memory jobIds = stack.listOpenJobs(id);
        vm.assertEq(jobIds.length, 3, "seats");
        for (uint256 i; i < jobIds.length; ++i) {
            _answerInference(jobIds[i], answer);
        }
    }
}
