// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {ERC20} from "solady/tokens/ERC20.sol";

/// @notice A test token that anyone can mint. Like USDC, it has ERC-2612 permits under domain version "2".
contract DemoToken is ERC20 {
    uint8 private immutable DECIMALS;

    /// @param decimalPlaces The value of `decimals`.
    constructor(uint8 decimalPlaces) {
        DECIMALS = decimalPlaces;
    }

    /// @notice Mints tokens. Anyone may call it.
    /// @param to The recipient.
    /// @param amount The amount in base units.
    function mint(address to, uint256 amount) external {
        _mint(to, amount);
    }

    /// @notice Returns the token's name.
    function name() public pure override returns (string memory) {
        return "Demo Dollar";
    }

    /// @notice Returns the token's symbol.
    function symbol() public pure override returns (string memory) {
        return "DEMO";
    }

    /// @notice Returns the number of decimal places.
    function decimals() public view override returns (uint8) {
        return DECIMALS;
    }

    /// @notice Returns the EIP-712 domain version.
    function version() public pure returns (string memory) {
        return "2";
    }

    function _versionHash() internal pure override returns (bytes32) {
        return keccak256(bytes(version()));
    }

    function _givePermit2InfiniteAllowance() internal pure override returns (bool) {
        return false;
    }
}
