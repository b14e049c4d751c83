// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {JobKind, JobState} from "../../../src/interfaces/IOracle.sol";
import {RitualOracle} from "../../../src/oracle/RitualOracle.sol";
import {Pricing} from "../../../src/oracle/ritual/Pricing.sol";
import {AGENT_PRECOMPILE, MODEL_REGISTRY, SCHEDULER, WALLET} from "../../../src/oracle/ritual/System.sol";
import {RitualClientTestBase} from "../../support/RitualTestBase.sol";
import {vm} from "../../support/Vm.sol";

contract RitualPricingTest is RitualClientTestBase {
    function test_fees_followRentAndTokenRates() public {
        _assertFees(0.2 ether, 0.07 ether);
        _getMock(address(SCHEDULER)).setRent(1e16);
        _assertFees(5.2 ether, 5.08 ether);
        _getMock(address(SCHEDULER)).setRent(0);
        _getMock(address(MODEL_REGISTRY)).setRates(10.792e12, 21.584e12);
        _assertFees(0.19 ether, 0.33 ether);
    }

    function test_fees_doNotRevertOnAnyPrice(uint256 rent, uint256 inputRate, uint256 outputRate) public {
        _getMock(address(SCHEDULER)).setRent(rent);
        _getMock(address(MODEL_REGISTRY)).setRates(inputRate, outputRate);
        vm.assertGe(oracle.fees().inference, 0.05 ether, "inference fee");
    }

    function test_fees_doNotRevertWithoutRitualsGetters() public {
        vm.etch(address(SCHEDULER), "");
        _getMock(address(MODEL_REGISTRY)).revokeAll();
        _assertFees(0.2 ether, 0.05 ether);
    }

    function test_fees_ignoreTheBaseFeeUntilATransactionStoresIt() public {
        oracle.topUp{value: 10 ether}();
        vm.fee(50 gwei);
        _assertFees(0.2 ether, 0.07 ether);
        _openResearch();
        vm.assertEq(_getMock(address(SCHEDULER)).lastMaxFee(), 640 gwei, "maxFeePerGas");

        // The base fee that nodes use for `eth_call`.
        vm.fee(0);
        _assertFees(1.31 ether, 1.06 ether);
        vm.expectEmit();
        emit Pricing.GasPriceUpdated(64 gwei, 2 gwei);
        oracle.updateGasPrice();
        _assertFees(0.2 ether, 0.07 ether);
    }

    function test_gasPrice_coversTheBaseFeeAndIsStableAtAThreshold(uint48 baseFee) public {
        vm.fee(baseFee);
        oracle.updateGasPrice();
        uint256 price = oracle.referenceGasPrice();
        vm.assertGe(price, uint256(baseFee) + 1 gwei, "lower bound");
        vm.assertLe(price, 2 * (uint256(baseFee) + 1 gwei), "upper bound");
        vm.assertEq(oracle.getNextGasPrice(uint256(baseFee) * 3 / 4 + 1), price, "after a small fall");
    }

    function test_priceChange_doesNotChangeTheAgentInputBeforeTheReplay() public {
        uint64 jobId = _openResearch();
        uint256 beforeSimulation = vm.snapshotState();
        _runScheduled(jobId);
        bytes memory simulatedInput = _getMock(AGENT_PRECOMPILE).lastInput();

        vm.revertToState(beforeSimulation);
        vm.fee(5 gwei);
        oracle.updateGasPrice();
        _runScheduled(jobId);
        vm.assertEq(_getMock(AGENT_PRECOMPILE).lastInput(), simulatedInput, "input");
    }

    function test_priceChange_releasesTheReserveThatWasStored() public {
        uint64 jobId = _open(JobKind.Inference, 0);
        vm.assertEq(oracle.reservedBalance(), INFERENCE_RESERVE, "reserve");
        _getMock(address(MODEL_REGISTRY)).setRates(10.792e12, 21.584e12);
        vm.fee(5 gwei);
        oracle.updateGasPrice();
        _answerInference(jobId, ANSWER);
        vm.assertEq(oracle.reservedBalance(), 0, "reserve afterwards");
    }

    function test_insufficientFloat_defersTheJobAndItsDeadlineUntilATopUp() public {
        _getMock(address(WALLET)).setBalance(address(oracle), 1 ether);
        uint64 jobId = _open(JobKind.Inference, 0);
        vm.warp(vm.getBlockTimestamp() + 3 days);
        oracle.refreshJob(jobId);
        _assertState(jobId, JobState.Waiting);

        vm.expectEmit();
        emit RitualOracle.ToppedUp(address(this), 2 ether);
        oracle.topUp{value: 2 ether}();
        vm.assertEq(oracle.job(jobId).deadline, vm.getBlockTimestamp() + 15 minutes, "deadline");
    }

    function test_waitingJob_isScheduledWhenAnotherEnds() public {
        _getMock(address(WALLET)).setBalance(address(oracle), 3 ether);
        (uint64 first, uint64 second) = (_open(JobKind.Inference, 0), _open(JobKind.Inference, 1));
        _assertState(second, JobState.Waiting);
        _answerInference(first, ANSWER);
        _assertState(second, JobState.Running);
    }
}
