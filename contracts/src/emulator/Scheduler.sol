// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {JobContext} from "./JobContext.sol";
import {RitualWallet} from "./RitualWallet.sol";
import {SystemContract, TX_HASH_PRECOMPILE, WALLET} from "./SystemContract.sol";
import {EnumerableSetLib} from "solady/utils/EnumerableSetLib.sol";

/// @notice Emulates Ritual's Scheduler: a contract schedules calls to itself, and the block builder executes them.
contract Scheduler is SystemContract {
    using EnumerableSetLib for EnumerableSetLib.Uint256Set;

    struct ScheduledCall {
        address caller;
        uint32 gas;
        uint32 nextBlock;
        uint32 frequency;
        address sponsor;
        uint32 index;
        uint32 numCalls;
        uint32 ttl;
        uint256 maxFee;
        uint256 maxPriorityFee;
        uint256 value;
        /// @dev The hash of the transaction that called `schedule`.
        bytes32 originHash;
        bytes data;
    }

    /// @notice The next execution of a scheduled call.
    struct Run {
        uint256 callId;
        bytes32 jobId;
        uint32 firstBlock;
        uint32 lastBlock;
    }

    uint256 private constant MAX_TTL = 500;
    uint256 private constant MAX_NUM_CALLS = 256;
    uint256 private constant MAX_LIFESPAN = 10_000;
    uint256 private constant MAX_DATA_BYTES = 12 * 1024;
    uint256 private constant MIN_MAX_FEE = 7;
    RitualWallet private constant FEE_WALLET = RitualWallet(WALLET);

    /// @notice The rent in wei, which `schedule` charges for every block until the schedule expires.
    // forge-lint: disable-next-line(mixed-case-variable)
    uint256 public SCHEDULED_RESIDENCY_FEE_PER_BLOCK;
    bool private usesTxHashAsJobId;
    uint256 private nextCallId;
    mapping(uint256 callId => ScheduledCall) private calls;
    EnumerableSetLib.Uint256Set private activeCallIds;

    /// @notice Emitted after execution `index` of a call.
    event Executed(uint256 indexed callId, uint256 index, bool success);
    /// @notice Emitted when execution `index` of a call is skipped.
    event Skipped(uint256 indexed callId, uint256 index);
    /// @notice Emitted when a call is removed because its sponsor cannot pay.
    event Evicted(uint256 indexed callId);

    /// @notice Thrown by `schedule` if `caller` has no code.
    error CallerIsNotAContract(address caller);
    /// @notice Thrown by `schedule` if `startBlock` is not after the current block.
    error StartNotInFuture(uint32 startBlock);
    /// @notice Thrown by `schedule` if `gas`, `numCalls` or `frequency` is zero.
    error NothingToRun();
    /// @notice Thrown by `schedule` if `ttl` exceeds 500 blocks.
    error TtlTooLong(uint32 ttl);
    /// @notice Thrown by `schedule` if there are over 256 calls, or they span over 10,000 blocks.
    error ScheduleTooLong(uint32 numCalls, uint256 lifespan);
    /// @notice Thrown by `schedule` if the `length` of `data` exceeds 12,288 bytes.
    error DataTooLarge(uint256 length);
    /// @notice Thrown by `schedule` if `maxFee` is less than 7 wei.
    error MaxFeeTooLow(uint256 maxFee);
    /// @notice Thrown by `schedule` if `sponsor` is zero.
    error ZeroSponsor();
    /// @notice Thrown by `schedule` if the sponsor cannot pay the rent and one execution at `maxFee`.
    error InsufficientSponsorFunds(uint256 spendable, uint256 required);
    /// @notice Thrown by `cancel` if `caller` did not schedule the call.
    error NotCallOwner(address caller);

    /// @notice Accepts payments from the wallet.
    receive() external payable {}

    /// @notice Sets the rent.
    /// @param rentPerBlock The rent per block, in wei.
    function setScheduledResidencyFeePerBlock(uint256 rentPerBlock) external onlySystem {
        SCHEDULED_RESIDENCY_FEE_PER_BLOCK = rentPerBlock;
    }

    /// @notice Emulator only: selects the id of a scheduled async job, on which Ritual's sources disagree.
    /// @param enabled True for the hash of the scheduled transaction, as in Ritual's documentation. False for
    /// `keccak256(originHash, callId, index)`, as in its Scheduler.
    function setTxHashAsJobId(bool enabled) external onlySystem {
        usesTxHashAsJobId = enabled;
    }

    /// @notice Schedules calls to the caller's `onScheduledExecution`, and charges the rent.
    /// @param data The callback's argument.
    /// @param gas The gas limit of each execution.
    /// @param startBlock The block of the first execution.
    /// @param numCalls The number of executions.
    /// @param frequency The blocks between executions.
    /// @param ttl The blocks after which a due execution is skipped.
    /// @param maxFee The maximum fee per gas, in wei.
    /// @param maxPriorityFee The maximum priority fee per gas, in wei.
    /// @param value The wei sent with each execution.
    /// @param sponsor The account whose wallet balance pays.
    function schedule(
        bytes calldata data,
        uint32 gas,
        uint32 startBlock,
        uint32 numCalls,
        uint32 frequency,
        uint32 ttl,
        uint256 maxFee,
        uint256 maxPriorityFee,
        uint256 value,
        address sponsor
    ) external returns (uint256 callId) {
        callId = nextCallId++;
        ScheduledCall storage scheduled = calls[callId];
        scheduled.data = data;
        scheduled.caller = msg.sender;
        scheduled.gas = gas;
        scheduled.nextBlock = startBlock;
        scheduled.frequency = frequency;
        scheduled.sponsor = sponsor;
        scheduled.numCalls = numCalls;
        scheduled.ttl = ttl;
        scheduled.maxFee = maxFee;
        scheduled.maxPriorityFee = maxPriorityFee;
        scheduled.value = value;
        _admitCall(callId);
    }

    /// @notice Cancels a call that the caller scheduled.
    /// @param callId The scheduled call's id.
    function cancel(uint256 callId) external {
        if (calls[callId].caller != msg.sender) revert NotCallOwner(msg.sender);
        _removeCall(callId);
    }

    /// @notice Emulator only: returns the next execution of every active call.
    function upcoming() external view returns (Run[] memory runs) {
        runs = new Run[](activeCallIds.length());
        for (uint256 i; i < runs.length; ++i) {
            uint256 callId = activeCallIds.at(i);
            ScheduledCall storage scheduled = calls[callId];
            runs[i] = Run({
                callId: callId,
                jobId: usesTxHashAsJobId
                    ? _getTxHash(callId)
                    : keccak256(abi.encodePacked(scheduled.originHash, callId, uint256(scheduled.index))),
                firstBlock: scheduled.nextBlock,
                lastBlock: scheduled.nextBlock + scheduled.ttl
            });
        }
    }

    /// @notice Emulator only: returns the highest base fee at which the call `callId` is executed.
    /// @param callId The scheduled call's id.
    function getMaxFee(uint256 callId) external view returns (uint256) {
        return calls[callId].maxFee;
    }

    /// @notice Makes the next execution of a call. Does nothing if it was cancelled, or while the base fee exceeds its
    /// `maxFee`.
    /// @param callId The scheduled call's id.
    function run(uint256 callId) external onlySystem {
        ScheduledCall memory scheduled = calls[callId];
        if (scheduled.caller == address(0)) return;
        if (block.number > scheduled.nextBlock + scheduled.ttl) return skip(callId);
        if (block.basefee > scheduled.maxFee) return;

        uint256 maxCost = scheduled.value + scheduled.gas * _getGasPrice(scheduled.maxFee, scheduled.maxPriorityFee);
        if (FEE_WALLET.spendable(scheduled.sponsor, scheduled.caller) < maxCost) {
            emit Evicted(callId);
            return _removeCall(callId);
        }
        FEE_WALLET.charge(scheduled.sponsor, scheduled.caller, maxCost);
        JobContext(TX_HASH_PRECOMPILE).set(_getTxHash(callId));
        _advanceIndex(callId);

        uint256 refund = maxCost - _executeCallback(callId, scheduled);
        JobContext(TX_HASH_PRECOMPILE).set(0);
        if (refund != 0) FEE_WALLET.depositFor{value: refund}(scheduled.sponsor);
    }

    /// @notice Skips an execution whose async call was rejected or timed out.
    /// @param callId The scheduled call's id.
    function skip(uint256 callId) public onlySystem {
        if (!activeCallIds.contains(callId)) return;
        emit Skipped(callId, calls[callId].index);
        _advanceIndex(callId);
    }

    /// @dev Validates a new call and charges its whole rent, which is never refunded.
    function _admitCall(uint256 callId) private {
        ScheduledCall memory scheduled = calls[callId];
        if (msg.sender.code.length == 0) revert CallerIsNotAContract(msg.sender);
        if (scheduled.nextBlock <= block.number) revert StartNotInFuture(scheduled.nextBlock);
        if (scheduled.gas == 0 || scheduled.numCalls == 0 || scheduled.frequency == 0) revert NothingToRun();
        if (scheduled.ttl > MAX_TTL) revert TtlTooLong(scheduled.ttl);
        if (scheduled.data.length > MAX_DATA_BYTES) revert DataTooLarge(scheduled.data.length);
        if (scheduled.maxFee < MIN_MAX_FEE) revert MaxFeeTooLow(scheduled.maxFee);
        if (scheduled.sponsor == address(0)) revert ZeroSponsor();
        uint256 lifespan = uint256(scheduled.frequency) * (scheduled.numCalls - 1) + scheduled.ttl;
        if (scheduled.numCalls > MAX_NUM_CALLS || lifespan > MAX_LIFESPAN) {
            revert ScheduleTooLong(scheduled.numCalls, lifespan);
        }

        uint256 rent = SCHEDULED_RESIDENCY_FEE_PER_BLOCK * (scheduled.nextBlock + lifespan - block.number);
        uint256 required = rent + scheduled.gas * scheduled.maxFee + scheduled.value;
        uint256 spendable = FEE_WALLET.spendable(scheduled.sponsor, msg.sender);
        if (spendable < required) revert InsufficientSponsorFunds(spendable, required);
        FEE_WALLET.charge(scheduled.sponsor, msg.sender, rent);

        (bool success, bytes memory txHash) = TX_HASH_PRECOMPILE.staticcall("");
        if (success) calls[callId].originHash = abi.decode(txHash, (bytes32));
        activeCallIds.add(callId);
    }

    function _executeCallback(uint256 callId, ScheduledCall memory scheduled) private returns (uint256 cost) {
        bytes memory data =
            abi.encodeWithSignature("onScheduledExecution(uint256,bytes)", scheduled.index, scheduled.data);
        uint256 gasBefore = gasleft();
        (bool success,) = scheduled.caller.call{gas: scheduled.gas, value: scheduled.value}(data);
        uint256 gasUsed = gasBefore - gasleft();
        emit Executed(callId, scheduled.index, success);

        if (gasUsed > scheduled.gas) gasUsed = scheduled.gas;
        return gasUsed * _getGasPrice(scheduled.maxFee, scheduled.maxPriorityFee) + (success ? scheduled.value : 0);
    }

    function _advanceIndex(uint256 callId) private {
        ScheduledCall storage scheduled = calls[callId];
        if (++scheduled.index == scheduled.numCalls) return _removeCall(callId);
        scheduled.nextBlock += scheduled.frequency;
    }

    function _removeCall(uint256 callId) private {
        delete calls[callId];
        activeCallIds.remove(callId);
    }

    /// @dev A placeholder for the hash of the type 0x10 transaction of the call's next execution. Like Ritual's, it
    /// is unique, and equal in the simulation and the replay.
    function _getTxHash(uint256 callId) private view returns (bytes32) {
        return keccak256(abi.encodePacked(bytes1(0x10), calls[callId].originHash, callId, uint256(calls[callId].index)));
    }
}
