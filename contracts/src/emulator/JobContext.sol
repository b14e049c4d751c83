// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {SystemContract} from "./SystemContract.sol";

/// @notice Emulates the precompile at 0x0830, which returns the hash of the current transaction.
/// @dev The EVM cannot read that hash, so the block builder stores it before a transaction that calls this contract.
/// Other transactions, such as the builder's own, get a placeholder that differs by block and sender.
contract JobContext is SystemContract {
    /// @dev Slot 0, which the emulator overrides in a simulation.
    bytes32 private txHash;

    /// @notice Returns the hash of the current transaction.
    fallback(bytes calldata) external returns (bytes memory) {
        return abi.encode(txHash != 0 ? txHash : keccak256(abi.encode(block.number, tx.origin)));
    }

    /// @notice Stores the transaction hash.
    /// @param current The hash of the next transaction, or zero to clear it.
    function set(bytes32 current) external onlySystem {
        txHash = current;
    }
}
