// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {DisputeStatus} from "../types/Resolution.sol";

/// @notice The part of `Court` that `Resolver` calls.
interface IDisputeStatus {
    /// @notice Returns the status of a market's disputes.
    /// @dev Once the dispute window has closed and `disputed` is false, the answer must never change.
    /// @param marketId The market's id.
    function getDisputeStatus(uint256 marketId) external view returns (DisputeStatus memory);
}
