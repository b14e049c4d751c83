// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {AsyncJobTracker, Commitment} from "./AsyncJobTracker.sol";
import {AsyncPrecompile} from "./AsyncPrecompile.sol";
import {JobContext} from "./JobContext.sol";
import {RitualWallet} from "./RitualWallet.sol";
import {SystemContract, TRACKER, TX_HASH_PRECOMPILE, WALLET} from "./SystemContract.sol";

/// @notice Emulates Ritual's commitment (0x11) and settlement (0x12) transactions, and makes the callbacks.
contract AsyncDelivery is SystemContract {
    struct Callback {
        address target;
        bytes4 selector;
        uint64 gasLimit;
        uint128 maxFee;
        uint128 maxPriorityFee;
    }

    /// @dev What an agent's executor earns on delivery: a flat fee, and a fee per byte of the result.
    uint256 private constant AGENT_PHASE2_FEE = 0.12075 ether;
    uint256 private constant RESULT_BYTE_FEE = 0.35 gwei;
    RitualWallet private constant FEE_WALLET = RitualWallet(WALLET);
    AsyncJobTracker private constant JOB_TRACKER = AsyncJobTracker(TRACKER);

    /// @notice Emitted when a job's first phase is paid.
    event Settled(bytes32 indexed jobId, address indexed sponsor, bool isLongRunning);
    /// @notice Emitted after the callback to `target`.
    event Delivered(
        bytes32 indexed jobId,
        address indexed sponsor,
        address indexed target,
        bool success,
        uint256 gasConsumed,
        uint256 gasRefunded,
        uint256 valueRefunded
    );

    /// @notice Reserves a job's escrow and adds the job to the tracker.
    /// @param job The detected precompile call.
    /// @param prevTimestamp The previous block's timestamp.
    function commit(Commitment calldata job, uint256 prevTimestamp) external onlySystem {
        FEE_WALLET.reserve(job.jobId, job.sponsor, job.caller, job.reserve, uint64(block.number) + job.ttl);
        JOB_TRACKER.add(job, prevTimestamp);
    }

    /// @notice Stages `output` for the replay, which is the next transaction in the block.
    /// @param jobId The job's id.
    /// @param precompile The async precompile that the job calls.
    /// @param output The executor's ABI-encoded output.
    function stage(bytes32 jobId, AsyncPrecompile precompile, bytes calldata output) external onlySystem {
        (bytes32 inputHash,) = JOB_TRACKER.getInputHash(jobId);
        precompile.stage(inputHash, output);
        JobContext(TX_HASH_PRECOMPILE).set(jobId);
    }

    /// @notice Pays `fee` after the replay, in the same block. A job whose replay reverted is removed without a fee.
    /// @param jobId The job's id.
    /// @param precompile The async precompile that the job calls.
    /// @param fee The executor's fee, in wei.
    /// @param phase2Ttl The blocks within which a long-running job must be delivered.
    function settle(bytes32 jobId, AsyncPrecompile precompile, uint256 fee, uint64 phase2Ttl) external onlySystem {
        JobContext(TX_HASH_PRECOMPILE).set(0);
        if (!precompile.unstage()) return _closeJob(jobId, false);

        bool longRunning = JOB_TRACKER.isLongRunning(jobId);
        FEE_WALLET.pay(jobId, fee, uint64(block.number) + phase2Ttl);
        emit Settled(jobId, _getSponsor(jobId), longRunning);
        if (longRunning) JOB_TRACKER.settlePhase1(jobId);
        else _closeJob(jobId, true);
    }

    /// @notice Makes the callback once. If it reverts, the result is lost.
    /// @param jobId The job's id.
    /// @param callback The callback's target and gas settings.
    /// @param result The ABI-encoded result.
    function deliver(bytes32 jobId, Callback calldata callback, bytes calldata result) external onlySystem {
        bytes memory data = abi.encodeWithSelector(callback.selector, jobId, result);
        uint256 gasBefore = gasleft();
        (bool success,) = callback.target.call{gas: callback.gasLimit}(data);
        uint256 gasUsed = gasBefore - gasleft();
        if (gasUsed > callback.gasLimit) gasUsed = callback.gasLimit;

        uint256 executorFee = AGENT_PHASE2_FEE + RESULT_BYTE_FEE * result.length;
        FEE_WALLET.pay(jobId, executorFee + gasUsed * _getGasPrice(callback.maxFee, callback.maxPriorityFee), 0);
        emit Delivered(jobId, _getSponsor(jobId), callback.target, success, gasUsed, callback.gasLimit - gasUsed, 0);
        JOB_TRACKER.recordDelivery(jobId, callback.target, success);
        _closeJob(jobId, true);
    }

    /// @notice Ends a job with no callback. Its escrow stays reserved until `RitualWallet.expire` is called.
    /// @param jobId The job's id.
    function expire(bytes32 jobId) external onlySystem {
        FEE_WALLET.pay(jobId, 0, uint64(block.number) - 1);
        JOB_TRACKER.remove(jobId, false);
    }

    function _closeJob(bytes32 jobId, bool completed) private {
        FEE_WALLET.release(jobId);
        JOB_TRACKER.remove(jobId, completed);
    }

    function _getSponsor(bytes32 jobId) private view returns (address sponsor) {
        (sponsor,,,) = FEE_WALLET.escrows(jobId);
    }
}
