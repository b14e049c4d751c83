// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IResolver} from "./IResolver.sol";

/// @notice The getters that `Market` and its modules each have.
interface IMarketBase {
    /// @notice Returns the number of markets, which is also the highest market id.
    function marketCount() external view returns (uint256);

    /// @notice Returns the collateral token, or zero for the native coin.
    function COLLATERAL() external view returns (address);

    /// @notice Returns the deployment's `Resolver`.
    function RESOLVER() external view returns (IResolver);
}
