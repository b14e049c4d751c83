// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {SafeTransferLib} from "solady/utils/SafeTransferLib.sol";

/// @notice Transfers a deployment's collateral: an ERC-20, or the native coin if `token` is zero.
/// @dev Callers write their state before the transfer, so a re-entrant call sees consistent state.
library Collateral {
    /// @notice Thrown if the wei `sent` differs from the wei `due`.
    error WrongValue(uint256 sent, uint256 due);
    /// @notice Thrown if the amount `received` from a token transfer differs from the amount `sent`.
    error TokenTookFee(uint256 sent, uint256 received);

    function collect(address token, uint256 amount) internal {
        collect(token, amount, msg.value);
    }

    /// @param value The part of `msg.value` that is meant for this payment.
    function collect(address token, uint256 amount, uint256 value) internal {
        uint256 due = token == address(0) ? amount : 0;
        if (value != due) revert WrongValue(value, due);
        if (amount == due) return;

        uint256 held = SafeTransferLib.balanceOf(token, address(this));
        SafeTransferLib.safeTransferFrom(token, msg.sender, address(this), amount);
        uint256 received = SafeTransferLib.balanceOf(token, address(this)) - held;
        if (received != amount) revert TokenTookFee(amount, received);
    }

    /// @notice Like `collect`, for an amount that the caller cannot know exactly. Surplus native coin is returned.
    function collectAndRefund(address token, uint256 amount) internal {
        uint256 surplus = token == address(0) && msg.value > amount ? msg.value - amount : 0;
        collect(token, amount, msg.value - surplus);
        send(token, msg.sender, surplus);
    }

    function send(address token, address to, uint256 amount) internal {
        if (amount == 0) return;
        if (token == address(0)) SafeTransferLib.safeTransferETH(to, amount);
        else SafeTransferLib.safeTransfer(token, to, amount);
    }
}
