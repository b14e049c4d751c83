// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {SystemContract} from "./SystemContract.sol";

/// @notice Emulates each async precompile. It returns `(input, output)`: the output is empty in a
/// simulation, and is the executor's result in the replay.
/// @dev An input starts with a padded address, so it never collides with a selector of this contract.
contract AsyncPrecompile is SystemContract {
    bytes32 private stagedInputHash;
    bytes private stagedOutput;
    bool private consumed;

    /// @notice Thrown in a replay by a second call, or by one whose `inputHash` differs from the simulation's.
    error NotTheSimulatedCall(bytes32 inputHash);

    /// @notice Returns the ABI-encoded input and the staged output.
    fallback(bytes calldata input) external returns (bytes memory) {
        if (stagedInputHash == 0) return abi.encode(input, "");
        if (consumed || keccak256(input) != stagedInputHash) revert NotTheSimulatedCall(keccak256(input));
        consumed = true;
        return abi.encode(input, stagedOutput);
    }

    /// @notice Stores the output for the replay.
    /// @param inputHash The keccak256 of the simulation's input.
    /// @param output The executor's ABI-encoded output.
    function stage(bytes32 inputHash, bytes calldata output) external onlySystem {
        stagedInputHash = inputHash;
        stagedOutput = output;
    }

    /// @notice Clears the staged output.
    /// @return replayed Whether a transaction consumed the output and did not revert.
    function unstage() external onlySystem returns (bool replayed) {
        replayed = consumed;
        delete stagedInputHash;
        delete stagedOutput;
        delete consumed;
    }
}
