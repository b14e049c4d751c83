// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {ERC20} from "solady/tokens/ERC20.sol";
import {ERC20Votes} from "solady/tokens/ERC20Votes.sol";

/// @notice A test voting token that anyone can mint. A holder votes for itself until it delegates.
contract DemoVotes is ERC20Votes {
    /// @notice Mints tokens. Anyone may call it.
    /// @param to The recipient.
    /// @param amount The amount in base units.
    function mint(address to, uint256 amount) external {
        if (delegates(to) == address(0)) _delegate(to, to);
        _mint(to, amount);
    }

    /// @notice Returns the total votes at a past time.
    /// @dev The name that OpenZeppelin's `IVotes` has for it.
    /// @param timepoint The timestamp.
    function getPastTotalSupply(uint256 timepoint) external view returns (uint256) {
        return getPastVotesTotalSupply(timepoint);
    }

    /// @notice Returns the token's name.
    function name() public pure override(ERC20) returns (string memory) {
        return "Demo Votes";
    }

    /// @notice Returns the token's symbol.
    function symbol() public pure override returns (string memory) {
        return "VOTE";
    }

    /// @notice Returns the ERC-6372 clock, which is the timestamp.
    function clock() public view override returns (uint48) {
        return uint48(block.timestamp);
    }

    /// @notice Returns the ERC-6372 clock mode.
    function CLOCK_MODE() public pure override returns (string memory) {
        return "mode=timestamp";
    }
}
