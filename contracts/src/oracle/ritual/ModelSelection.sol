// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IModelRegistry, MODEL_REGISTRY} from "./System.sol";
import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";

/// @notice Selects the model that runs jobs: `MODEL` while it is usable, otherwise the largest usable one that Ritual
/// lists, and the first of equals.
/// @dev The result depends only on Ritual's registry. A caller cannot skip a model by limiting the gas of its lookup:
/// the 1/64 that would remain cannot pay for scheduling the job.
abstract contract ModelSelection {
    /// @notice A model's entry in Ritual's registry. Prices are in wei.
    /// @param isUsable Whether the model is listed, has token rates, and holds the longest prompt and completion.
    /// @param size Billions of parameters, times 1e18.
    struct Model {
        string name;
        bool isUsable;
        uint256 size;
        uint256 maxSequenceLength;
        uint256 baseFee;
        uint256 inputRate;
        uint256 outputRate;
    }

    /// @notice The model that markets name.
    string public constant MODEL = "deepseek-ai/DeepSeek-V4-Flash-0731";

    /// @dev One token for each byte of Ritual's maximum input.
    uint256 internal constant MAX_PROMPT_TOKENS = 10_240;
    /// @dev The highest `maxTokens` that a client requests for inference.
    uint256 internal constant MAX_COMPLETION_TOKENS = 8192;

    /// @dev The ABI-padded size of `MODEL`. A longer name would not fit Ritual's maximum input beside a full prompt.
    uint256 private constant MAX_NAME_BYTES = 64;
    /// @dev Bounds the gas of a selection.
    uint256 private constant MAX_CANDIDATES = 32;

    // Word indices in the `ModelInfo` that `getModel` returns.
    uint256 private constant SIZE_INDEX = 0;
    uint256 private constant MAX_SEQUENCE_LENGTH_INDEX = 2;
    uint256 private constant EXISTS_INDEX = 3;
    uint256 private constant BASE_FEE_INDEX = 13;
    uint256 private constant INPUT_RATE_INDEX = 14;
    uint256 private constant OUTPUT_RATE_INDEX = 15;

    /// @notice Returns the model on which a job would be scheduled now.
    /// @return selected `MODEL`, with `isUsable` false, if no model is usable.
    function selectModel() public view returns (Model memory selected) {
        selected = _readModel(MODEL);
        if (selected.isUsable) return selected;
        try this.selectSubstitute() returns (Model memory substitute) {
            if (substitute.isUsable) return substitute;
        } catch {}
    }

    /// @notice Returns the largest usable model that Ritual lists.
    /// @dev External so that this contract can catch a revert of the registry, or a malformed reply.
    /// @return selected `isUsable` is false if there is none.
    function selectSubstitute() external view returns (Model memory selected) {
        string[] memory names = MODEL_REGISTRY.getAllModels();
        for (uint256 i; i < Math.min(names.length, MAX_CANDIDATES); ++i) {
            if (bytes(names[i]).length > MAX_NAME_BYTES) continue;
            Model memory candidate = _readModel(names[i]);
            if (candidate.isUsable && (!selected.isUsable || candidate.size > selected.size)) selected = candidate;
        }
    }

    function _readModel(string memory name) internal view returns (Model memory model) {
        model.name = name;
        (bool success, bytes memory data) =
            address(MODEL_REGISTRY).staticcall(abi.encodeCall(IModelRegistry.getModel, (name)));
        if (!success || data.length < 32 * 17) return model;

        uint256[17] memory info = abi.decode(data, (uint256[17]));
        model.size = info[SIZE_INDEX];
        model.maxSequenceLength = _clampPrice(info[MAX_SEQUENCE_LENGTH_INDEX]);
        model.baseFee = _clampPrice(info[BASE_FEE_INDEX]);
        model.inputRate = _clampPrice(info[INPUT_RATE_INDEX]);
        model.outputRate = _clampPrice(info[OUTPUT_RATE_INDEX]);
        // Ritual drops a job whose model has no input rate, which image, audio and video models lack.
        model.isUsable = info[EXISTS_INDEX] != 0 && model.inputRate != 0
            && model.maxSequenceLength >= MAX_PROMPT_TOKENS + MAX_COMPLETION_TOKENS;
    }

    /// @dev Prevents overflow. No float can pay a price at this bound.
    function _clampPrice(uint256 price) internal pure returns (uint256) {
        return Math.min(price, type(uint96).max);
    }
}
