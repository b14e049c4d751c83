// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Fees, JobKind} from "../../interfaces/IOracle.sol";
import {ModelSelection} from "./ModelSelection.sol";
import {IScheduler, SCHEDULER} from "./System.sol";
import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";

/// @notice Derives a job's fee and reserve from Ritual's current rent, token rates and base fee.
/// @dev Clients must send the exact fee, which they read with `eth_call`. Nodes run that with a base fee of zero, and
/// the real one changes with every block. So no fee depends on `block.basefee`: transactions copy it, rounded up,
/// into `referenceGasPrice`.
abstract contract Pricing is ModelSelection {
    /// @notice The prices of one job, in wei.
    /// @param fee What a client pays: the job's maximum cost at `referenceGasPrice`, rounded up to `FEE_INCREMENT`.
    /// @param rent What the Scheduler charges when the job is scheduled.
    /// @param reserve What Ritual may hold in escrow or charge after that.
    /// @param isPriced False if no model is usable, in which case the job would wait.
    struct JobQuote {
        uint256 fee;
        uint256 rent;
        uint256 reserve;
        bool isPriced;
    }

    uint32 internal constant AGENT_RUN_GAS = 6_000_000;
    uint32 internal constant AGENT_CALLBACK_GAS = 12_000_000;
    uint32 internal constant INFERENCE_RUN_GAS = 16_000_000;
    uint32 internal constant SCHEDULE_TTL = 500;
    uint128 internal constant PRIORITY_FEE = 1 gwei;

    uint256 private constant MIN_GAS_PRICE = 2 gwei;
    /// @dev A job's `maxFeePerGas` is this multiple of `referenceGasPrice`, so it survives a rise of the base fee
    /// after it was scheduled. Ritual charges only the base fee and the tip.
    uint256 private constant MAX_FEE_MULTIPLIER = 10;
    uint256 private constant FEE_INCREMENT = 0.01 ether;

    // Ritual's node software fixes these fees, so no contract reports them. The agent's is 0.13875 plus a margin.
    uint256 private constant AGENT_EXECUTOR_FEE = 0.15 ether;
    uint256 private constant LLM_ERROR_FEE = 0.01 ether;
    uint256 private constant VALIDATOR_FEE_MARGIN = 0.001 ether;
    /// @dev Ritual's documented rent. It applies only if the Scheduler, which is upgradeable, loses its getter.
    uint256 private constant DEFAULT_RENT_PER_BLOCK = 1e13;

    /// @notice The gas price in wei at which fees are calculated: 2 gwei times a power of two.
    uint256 public referenceGasPrice = MIN_GAS_PRICE;

    /// @notice Emitted when `referenceGasPrice` changes from `previousPrice` to `newPrice`.
    event GasPriceUpdated(uint256 previousPrice, uint256 newPrice);

    /// @notice Sets `referenceGasPrice` from the current base fee. Anyone may call it, and scheduling a job does.
    function updateGasPrice() public {
        uint256 newPrice = getNextGasPrice(block.basefee);
        if (newPrice == referenceGasPrice) return;
        emit GasPriceUpdated(referenceGasPrice, newPrice);
        referenceGasPrice = newPrice;
    }

    /// @notice Returns the value that `updateGasPrice` would store.
    /// @dev The price falls only once it covers twice `baseFee`, so it does not oscillate at a threshold.
    /// @param baseFee A block's base fee, in wei.
    /// @return The gas price in wei. It is at least `baseFee` plus the tip.
    function getNextGasPrice(uint256 baseFee) public view returns (uint256) {
        return Math.clamp(referenceGasPrice, _roundUpGasPrice(baseFee), _roundUpGasPrice(2 * baseFee));
    }

    /// @notice Returns the current prices of a job.
    /// @dev Never reverts, because every read of `Lens` includes the fees, and refunds must stay reachable.
    /// @param kind The kind of job.
    /// @return The job's fee, rent and reserve, on the model that `selectModel` returns.
    function getJobQuote(JobKind kind) public view returns (JobQuote memory) {
        return _getJobQuote(kind, selectModel());
    }

    function _getFees() internal view returns (Fees memory) {
        Model memory model = selectModel();
        uint256 agentFee = _getJobQuote(JobKind.Research, model).fee;
        return Fees({research: agentFee, inference: _getJobQuote(JobKind.Inference, model).fee, snapshot: agentFee});
    }

    function _getJobQuote(JobKind kind, Model memory model) internal view returns (JobQuote memory quote) {
        (uint256 gasLimit, uint256 maxExecutorFee, uint256 escrow) =
            (AGENT_RUN_GAS + AGENT_CALLBACK_GAS, AGENT_EXECUTOR_FEE, AGENT_EXECUTOR_FEE);
        quote.isPriced = model.isUsable;
        if (kind == JobKind.Inference) {
            gasLimit = INFERENCE_RUN_GAS;
            (maxExecutorFee, escrow) = _getInferencePrices(model);
        }
        // Rent is due from the current block until the schedule expires, and a job starts in the next block.
        quote.rent = _readRentPerBlock() * (1 + SCHEDULE_TTL);
        quote.reserve = escrow + VALIDATOR_FEE_MARGIN + gasLimit * _getMaxFeePerGas();
        uint256 maxCost = quote.rent + maxExecutorFee + VALIDATOR_FEE_MARGIN + gasLimit * referenceGasPrice;
        quote.fee = Math.divUp(maxCost, FEE_INCREMENT) * FEE_INCREMENT;
    }

    function _getMaxFeePerGas() internal view returns (uint256) {
        return MAX_FEE_MULTIPLIER * referenceGasPrice;
    }

    /// @return maxExecutorFee The cost of the longest prompt and completion.
    /// @return escrow What Ritual reserves: the model's whole context at the output rate.
    function _getInferencePrices(Model memory model) private pure returns (uint256 maxExecutorFee, uint256 escrow) {
        uint256 maxTokenFee = model.inputRate * MAX_PROMPT_TOKENS + model.outputRate * MAX_COMPLETION_TOKENS;
        maxExecutorFee = Math.max(model.baseFee + maxTokenFee, LLM_ERROR_FEE);
        escrow = Math.max(model.baseFee + model.outputRate * model.maxSequenceLength, maxExecutorFee);
    }

    function _readRentPerBlock() private view returns (uint256) {
        (bool success, bytes memory data) =
            address(SCHEDULER).staticcall(abi.encodeCall(IScheduler.SCHEDULED_RESIDENCY_FEE_PER_BLOCK, ()));
        return success && data.length == 32 ? _clampPrice(abi.decode(data, (uint256))) : DEFAULT_RENT_PER_BLOCK;
    }

    function _roundUpGasPrice(uint256 baseFee) private pure returns (uint256 price) {
        price = MIN_GAS_PRICE;
        while (price < baseFee + PRIORITY_FEE) price *= 2;
    }
}
