// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {SSTORE2} from "solady/utils/SSTORE2.sol";

/// @notice Stores texts as contract code, at content-derived CREATE2 addresses.
/// @dev A reader who knows the writer can recompute the address, so a stored pointer commits to its text.
library Blob {
    /// @dev The code size limit, less the STOP byte that keeps a text from being run.
    uint256 internal constant MAX_BYTES = 24_575;

    function write(bytes memory text) internal returns (address pointer) {
        pointer = SSTORE2.predictCounterfactualAddress(text, bytes32(0));
        if (pointer.code.length == 0) SSTORE2.writeCounterfactual(text, bytes32(0));
    }

    function read(address pointer) internal view returns (bytes memory) {
        return pointer == address(0) ? bytes("") : SSTORE2.read(pointer);
    }

    function read(address pointer, uint256 start, uint256 end) internal view returns (bytes memory) {
        return SSTORE2.read(pointer, start, end);
    }
}
