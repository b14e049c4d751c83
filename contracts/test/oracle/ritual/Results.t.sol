// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {JobError, JobKind, JobState} from "../../../src/interfaces/IOracle.sol";
import {Blob} from "../../../src/libraries/Blob.sol";
import {Jobs} from "../../../src/oracle/Jobs.sol";
import {RitualOracle} from "../../../src/oracle/RitualOracle.sol";
import {AGENT_PRECOMPILE, LLM_PRECOMPILE} from "../../../src/oracle/ritual/System.sol";
import {RitualClientTestBase} from "../../support/RitualTestBase.sol";
import {vm} from "../../support/Vm.sol";
import {LibString} from "solady/utils/LibString.sol";

contract RitualResultsTest is RitualClientTestBase {
    function test_entryPoints_rejectUnauthorizedCallers() public {
        vm.startPrank(FIRST);
        vm.expectRevert(abi.encodeWithSignature("NotClient(address)", FIRST));
        oracle.open(JobKind.Inference, 0, address(0), new address[](0));
        vm.expectRevert(abi.encodeWithSelector(RitualOracle.NotScheduler.selector, FIRST));
        oracle.onScheduledExecution(0, abi.encode(1));
        vm.expectRevert(abi.encodeWithSelector(RitualOracle.NotAsyncDelivery.selector, FIRST));
        oracle.onSovereignAgentResult(RUN_TX_HASH, "");
    }

    function test_callback_acceptsOnlyADispatchedJobOnce() public {
        vm.expectRevert(abi.encodeWithSelector(RitualOracle.UnknownRitualJob.selector, RUN_TX_HASH));
        _deliverResult(abi.encode(true, "", ANSWER));
        _answerResearch(_openResearch(), ANSWER);
        vm.expectPartialRevert(RitualOracle.UnknownRitualJob.selector);
        _deliverResult(abi.encode(true, "", ANSWER));
    }

    function test_failures_areDistinguished() public {
        _runScheduled(_openResearch());
        _deliverResult(abi.encode(false, LibString.repeat("e", 5000), ""));
        _assertFailure(1, JobError.Errored);
        vm.assertEq(Blob.read(oracle.job(1).text).length, 300, "the error is truncated");

        _answerResearch(_openResearch(), new bytes(12_001));
        _assertFailure(2, JobError.TooLong);
        _runScheduled(_openResearch());
        _deliverResult("not JSON");
        _assertFailure(3, JobError.Undecodable);
        _getMock(AGENT_PRECOMPILE).enableReverts();
        _runScheduled(_openResearch());
        _assertFailure(4, JobError.Errored);
        vm.assertEq(oracle.reservedBalance(), 0, "earmarked");
    }

    function test_lateResult_neverCounts() public {
        _runScheduled(_openResearch());
        vm.warp(oracle.job(1).deadline + 1);
        _deliverResult(abi.encode(true, "", ANSWER));
        _assertFailure(1, JobError.Expired);
    }

    function test_callback_acceptsTheDerivedJobIdAndIgnoresTheOtherAfterwards() public {
        bytes32 derivedJobId = keccak256(abi.encodePacked(SCHEDULING_TX_HASH, uint256(0), uint256(0)));
        bytes memory result = abi.encode(true, "", ANSWER);
        uint64 jobId = _openResearch();
        vm.expectRevert(abi.encodeWithSelector(RitualOracle.UnknownRitualJob.selector, derivedJobId));
        _deliverResult(derivedJobId, result);

        _runScheduled(jobId);
        _deliverResult(derivedJobId, result);
        _deliverResult(RUN_TX_HASH, abi.encode(true, "", "a second result"));
        vm.assertEq(Blob.read(oracle.job(jobId).text), ANSWER, "the first result");
    }

    function test_callback_rejectsIdsThatAnotherAccountsJobCanHave() public {
        // The precompile reports the scheduling transaction during the first run, and zero during the second.
        _runScheduled(_openResearch(), SCHEDULING_TX_HASH);
        _runScheduled(_openResearch(), 0);
        bytes32[4] memory foreignIds = [
            SCHEDULING_TX_HASH,
            bytes32(0),
            keccak256(abi.encode(SCHEDULING_TX_HASH, 2, 0)),
            keccak256(abi.encode(SCHEDULING_TX_HASH, 0, 1))
        ];
        for (uint256 i; i < foreignIds.length; ++i) {
            vm.expectRevert(abi.encodeWithSelector(RitualOracle.UnknownRitualJob.selector, foreignIds[i]));
            _deliverResult(foreignIds[i], abi.encode(true, "", ANSWER));
        }
    }

    function test_callback_failsASuccessWithAnErrorOrWithoutText() public {
        _runScheduled(_openResearch());
        _deliverResult(abi.encode(true, "context overflow", ANSWER));
        _assertFailure(1, JobError.Errored);
        vm.assertEq(string(Blob.read(oracle.job(1).text)), "context overflow", "the agent's error");

        _answerResearch(_openResearch(), "");
        _assertFailure(2, JobError.Errored);
        vm.assertEq(string(Blob.read(oracle.job(2).text)), "the agent returned no text", "the oracle's error");
    }

    function test_callback_neverRevertsOnAResult(bytes calldata result) public {
        _runScheduled(_openResearch());
        _deliverResult(result);
        vm.assertEq(lastEndedJobId, 1, "ended job");
    }

    function test_simulation_returnsCleanlyWithTheReplaysInput() public {
        uint64 jobId = _open(JobKind.Inference, 0);
        uint256 beforeSimulation = vm.snapshotState();
        _getMock(LLM_PRECOMPILE).setReturnData(abi.encode("", ""));
        _runScheduled(jobId);
        bytes memory simulatedInput = _getMock(LLM_PRECOMPILE).lastInput();
        _assertState(jobId, JobState.Running);

        vm.revertToState(beforeSimulation);
        vm.warp(vm.getBlockTimestamp() + 40);
        _answerInference(jobId, ANSWER);
        vm.assertEq(_getMock(LLM_PRECOMPILE).lastInput(), simulatedInput, "input");
    }

    function test_events_reportAJobsLifecycle() public {
        uint32 deadline = uint32(vm.getBlockTimestamp() + 15 minutes);
        vm.expectEmit();
        emit Jobs.JobOpened(1, address(this), JobKind.Inference);
        vm.expectEmit();
        emit Jobs.JobScheduled(1, FIRST, deadline);
        _open(JobKind.Inference, 0);

        vm.warp(deadline + 1);
        vm.expectEmit();
        emit Jobs.JobEnded(1, JobError.Expired);
        oracle.refreshJob(1);
    }
}
