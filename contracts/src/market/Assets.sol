// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IMarket} from "../interfaces/IMarket.sol";

/// @notice An asset is Yes on an outcome (`2 * outcome`), or No on it (`2 * outcome + 1`), which is one share of
/// every other outcome. `asset ^ 1` is the complement: one of each makes a complete set.
/// @dev A binary market uses only assets 0 and 1, which are its outcomes, and so has one book.
library Assets {
    function encode(uint256 outcome, bool isNo, uint256 outcomeCount) internal pure returns (uint256) {
        if (outcome >= outcomeCount) revert IMarket.UnknownOutcome(outcome, outcomeCount);
        uint256 noBit = isNo ? 1 : 0;
        return outcomeCount == 2 ? outcome ^ noBit : outcome << 1 | noBit;
    }

    // An asset is less than 64.
    // forge-lint: disable-next-item(unsafe-typecast)
    function decode(uint256 asset, uint256 outcomeCount) internal pure returns (uint8 outcome, bool isNo) {
        return outcomeCount == 2 ? (uint8(asset), false) : (uint8(asset >> 1), asset & 1 == 1);
    }

    /// @notice Returns whether `asset` holds a share of `outcome`.
    function includes(uint256 asset, uint256 outcome) internal pure returns (bool) {
        return (outcome == asset >> 1) == (asset & 1 == 0);
    }
}
