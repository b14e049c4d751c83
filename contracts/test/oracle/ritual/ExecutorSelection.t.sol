// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Job, JobKind, JobState} from "../../../src/interfaces/IOracle.sol";
import {TEE_REGISTRY, WALLET} from "../../../src/oracle/ritual/System.sol";
import {RitualMock} from "../../support/RitualMock.sol";
import {RitualClientTestBase} from "../../support/RitualTestBase.sol";
import {vm} from "../../support/Vm.sol";

contract RitualExecutorSelectionTest is RitualClientTestBase {
    function test_selection_rotatesThroughValidTdxExecutors() public {
        vm.assertEq(oracle.job(_openResearch()).executor, FIRST, "first attempt");
        Job memory job = oracle.job(_openResearch());
        vm.assertEq(job.executor, SECOND, "second attempt");
        vm.assertEq(job.workloadId, keccak256(abi.encode(SECOND)), "workload");
    }

    function test_selection_skipsAnExecutorWithoutTheDefaultSecret() public {
        _getMock(address(TEE_REGISTRY)).addService(address(0xE3), 1, true);
        vm.assertEq(oracle.job(_open(JobKind.Research, 2)).executor, FIRST, "the next in turn");
    }

    function test_selection_usesBoundedGasInALargeRegistry() public {
        uint256[2] memory gasUsed;
        _openInference(0);
        for (uint160 i; i < 2; ++i) {
            _fillRegistry(i == 0 ? 8 : 400, 0);
            uint256 gasBefore = gasleft();
            _openInference(0);
            gasUsed[i] = gasBefore - gasleft();
        }
        vm.assertLt(gasUsed[1], gasUsed[0] * 3 / 2, "gas with 400 executors against 8");
    }

    function test_selection_givesAPanelDistinctExecutors(uint32 firstSeat, uint8 extraCount) public {
        _fillRegistry(8 + extraCount % 40, 3);
        address[5] memory panel;
        for (uint256 i; i < panel.length; ++i) {
            panel[i] = _openInference(firstSeat + i);
            vm.assertGe(uint160(panel[i]), 0x1003, "a valid executor");
            for (uint256 j; j < i; ++j) {
                vm.assertTrue(panel[i] != panel[j], "distinct executors");
            }
        }
    }

    function test_selection_reachesTheOnlyValidExecutorOverTime() public {
        _fillRegistry(40, 39);
        _openInference(0);
        vm.assertEq(uint8(oracle.job(1).state), uint8(JobState.Waiting), "state");
        for (uint256 i; i < 5; ++i) {
            vm.warp(vm.getBlockTimestamp() + 10 minutes);
            oracle.refreshJob(1);
        }
        vm.assertEq(oracle.job(1).executor, address(0x1000 + 39), "executor");
    }

    function test_selection_readsTheWholeListWhileTheIndexIsRebuilt() public {
        _getMock(address(TEE_REGISTRY)).startReindexing();
        vm.assertEq(_openInference(0), FIRST, "seat 0");
        vm.assertEq(_openInference(1), SECOND, "seat 1");
    }

    /// @return The executor of the new job.
    function _openInference(uint256 seat) private returns (address) {
        return oracle.job(_open(JobKind.Inference, seat)).executor;
    }

    /// @dev Replaces the registry with the executors 0x1000 and up, of which the first `invalidCount` are invalid.
    function _fillRegistry(uint160 count, uint256 invalidCount) private {
        RitualMock registry = _getMock(address(TEE_REGISTRY));
        registry.clearServices();
        for (uint160 i; i < count; ++i) {
            registry.addService(address(0x1000 + i), 1, i >= invalidCount);
        }
        _getMock(address(WALLET)).setBalance(address(oracle), 1000 ether);
    }
}
