// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {SystemContract} from "./SystemContract.sol";

/// @notice Emulates Ritual's model pricing registry, with text models only.
contract ModelPricingRegistry is SystemContract {
    /// @param name The model's id.
    /// @param baseFee The fee per request, in wei.
    /// @param inputRate The rate per input token, in wei.
    /// @param outputRate The rate per output token, in wei.
    struct Listing {
        string name;
        uint256 baseFee;
        uint256 inputRate;
        uint256 outputRate;
    }

    string[] private names;
    mapping(string name => uint256[17]) private modelInfos;

    /// @notice Emulator only: replaces the listed models.
    /// @param listings The models and their prices.
    function setModels(Listing[] calldata listings) external onlySystem {
        for (uint256 i; i < names.length; ++i) {
            delete modelInfos[names[i]];
        }
        delete names;
        for (uint256 i; i < listings.length; ++i) {
            Listing calldata listing = listings[i];
            names.push(listing.name);
            uint256[17] storage words = modelInfos[listing.name];
            (words[2], words[3]) = (1_048_576, 1);
            (words[13], words[14], words[15]) = (listing.baseFee, listing.inputRate, listing.outputRate);
        }
    }

    /// @notice Returns the ids of the listed models.
    function getAllModels() external view returns (string[] memory) {
        return names;
    }

    /// @notice Checks whether a model is listed.
    /// @param model The model's id.
    function modelExists(string calldata model) external view returns (bool) {
        return modelInfos[model][3] != 0;
    }

    /// @notice Returns a model's `ModelInfo`.
    /// @param model The model's id.
    /// @return Ritual's `ModelInfo`, with `maxSeqLen`, `exists` and the LLM rates set. All zero for an unknown model.
    function getModel(string calldata model) external view returns (uint256[17] memory) {
        return modelInfos[model];
    }
}
