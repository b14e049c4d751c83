// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Fees, Job, JobError, JobKind, JobState} from "../../src/interfaces/IOracle.sol";
import {Blob} from "../../src/libraries/Blob.sol";
import {OperatorOracle} from "../../src/oracle/OperatorOracle.sol";
import {vm} from "./Vm.sol";

/// @notice An `OperatorOracle` with three executors, whose `Resolver` is the test contract.
abstract contract OperatorTestBase {
    address internal constant HEARINGS = address(0xC0);
    address internal constant OTHER_ACCOUNT = address(0x5757);
    bytes32 internal constant REPORT = keccak256("report");
    string internal constant MODEL = "first/model";
    uint256 internal constant RESEARCH_FEE = 3;

    OperatorOracle internal oracle;
    address[] internal executors = [address(0xE0E0), address(0xE1E1), address(0xE2E2)];
    string[] internal models = [MODEL, "second/model"];

    function setUp() external {
        oracle = _deploy();
    }

    function onJobEnded(uint64) external virtual {}

    function _deploy() internal returns (OperatorOracle) {
        return new OperatorOracle(
            address(this), HEARINGS, executors, models, Fees({research: RESEARCH_FEE, inference: 1, snapshot: 2})
        );
    }

    function _open(uint256 seat) internal returns (uint64) {
        return oracle.open(JobKind.Research, seat, address(0), new address[](0));
    }

    /// @dev Answers as the first executor.
    function _answer(uint64 id, bytes memory text) internal {
        vm.prank(executors[0]);
        oracle.answer{gas: 6_000_000}(id, text, MODEL, REPORT);
    }

    function _assertEnded(uint64 id, JobError failure, bytes memory text) internal view {
        Job memory job = oracle.job(id);
        vm.assertTrue(job.state == (failure == JobError.None ? JobState.Answered : JobState.Failed), "state");
        vm.assertTrue(job.failure == failure, "failure");
        vm.assertEq(Blob.read(job.text), text, "text");
    }
}
