// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {AsyncDelivery} from "../../src/emulator/AsyncDelivery.sol";
import {AsyncJobTracker, Commitment} from "../../src/emulator/AsyncJobTracker.sol";
import {AsyncPrecompile} from "../../src/emulator/AsyncPrecompile.sol";
import {RitualWallet} from "../../src/emulator/RitualWallet.sol";
import {Scheduler} from "../../src/emulator/Scheduler.sol";
import {
    DELIVERY,
    SCHEDULER,
    TRACKER,
    TX_HASH_PRECOMPILE,
    VALIDATOR,
    WALLET
} from "../../src/emulator/SystemContract.sol";
import {vm} from "../support/Vm.sol";

/// @notice Asserts the emulator's events. The tests of `construe-devnet` cover its behaviour.
contract EmulatorEventsTest {
    bytes32 private constant JOB_ID = keccak256("job");
    address private constant PRECOMPILE = address(0x080C);
    address private constant EXECUTOR = address(0xE8EC);

    RitualWallet private wallet = RitualWallet(WALLET);
    Scheduler private scheduler = Scheduler(payable(SCHEDULER));
    AsyncDelivery private delivery = AsyncDelivery(DELIVERY);

    receive() external payable {}

    function setUp() external {
        vm.etch(WALLET, vm.deployCode("RitualWallet.sol:RitualWallet").code);
        vm.etch(SCHEDULER, vm.deployCode("Scheduler.sol:Scheduler").code);
        vm.etch(DELIVERY, vm.deployCode("AsyncDelivery.sol:AsyncDelivery").code);
        vm.etch(TRACKER, vm.deployCode("AsyncJobTracker.sol:AsyncJobTracker").code);
        vm.etch(PRECOMPILE, vm.deployCode("AsyncPrecompile.sol:AsyncPrecompile").code);
        vm.etch(TX_HASH_PRECOMPILE, vm.deployCode("JobContext.sol:JobContext").code);
        wallet.deposit{value: 1 ether}();
    }

    function onScheduledExecution(uint256, bytes calldata) external {}

    function test_wallet_emitsDepositsAndWithdrawals() external {
        vm.expectEmit();
        emit RitualWallet.Deposit(address(this), 3);
        wallet.deposit{value: 3}();
        vm.expectEmit();
        emit RitualWallet.Withdrawal(address(this), 2);
        wallet.withdraw(2);
    }

    function test_scheduler_emitsExecutionsSkipsAndEvictions() external {
        uint256 callId = scheduler.schedule("", 100_000, 2, 3, 1, 10, 1 gwei, 1 gwei, 0, address(this));
        vm.startPrank(VALIDATOR);
        vm.expectEmit();
        emit Scheduler.Executed(callId, 0, true);
        scheduler.run(callId);
        vm.expectEmit();
        emit Scheduler.Skipped(callId, 1);
        scheduler.skip(callId);
        vm.stopPrank();

        wallet.withdraw(wallet.availableBalance(address(this)));
        vm.expectEmit();
        emit Scheduler.Evicted(callId);
        vm.prank(VALIDATOR);
        scheduler.run(callId);
    }

    function test_longRunningJob_emitsEachPhase() external {
        Commitment memory job;
        (job.jobId, job.precompile, job.executor) = (JOB_ID, PRECOMPILE, EXECUTOR);
        (job.sponsor, job.caller, job.txOrigin) = (address(this), address(this), address(this));
        (job.ttl, job.longRunning, job.input) = (300, true, "input");
        vm.startPrank(VALIDATOR);
        _expectJobAdded();
        delivery.commit(job, 7);

        delivery.stage(JOB_ID, AsyncPrecompile(PRECOMPILE), "output");
        (bool success,) = PRECOMPILE.call(job.input);
        vm.assertTrue(success, "replay");
        vm.expectEmit();
        emit AsyncDelivery.Settled(JOB_ID, address(this), true);
        vm.expectEmit();
        emit AsyncJobTracker.Phase1Settled(JOB_ID, EXECUTOR, 1);
        delivery.settle(JOB_ID, AsyncPrecompile(PRECOMPILE), 0, 6000);

        // A callback with a gas limit of zero fails, and its gas amounts are exact.
        AsyncDelivery.Callback memory callback;
        callback.target = address(this);
        vm.expectEmit();
        emit AsyncDelivery.Delivered(JOB_ID, address(this), address(this), false, 0, 0, 0);
        vm.expectEmit();
        emit AsyncJobTracker.ResultDelivered(JOB_ID, address(this), false);
        vm.expectEmit();
        emit AsyncJobTracker.JobRemoved(EXECUTOR, JOB_ID, true);
        delivery.deliver(JOB_ID, callback, "result");
    }

    function _expectJobAdded() private {
        vm.expectEmit();
        emit AsyncJobTracker.JobAdded(
            EXECUTOR, JOB_ID, PRECOMPILE, 1, "input", address(this), address(this), blockhash(0), 0, 7, 300, 1
        );
    }
}
