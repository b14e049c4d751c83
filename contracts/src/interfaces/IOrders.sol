// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Depth, LimitOrder, OrderView, Quote} from "../types/Order.sol";

/// @notice The limit orders of `Market`, and quotes across pool and book.
/// @dev An order's collateral is part of its maker's net deposit until it is withdrawn, so a void refunds it without
/// reading any order.
interface IOrders {
    /// @notice Emitted when `shares` of an order start to rest. A part that filled at once is logged as a trade.
    event OrderPlaced(
        uint256 indexed marketId,
        address indexed maker,
        uint32 orderId,
        uint8 outcome,
        bool isNo,
        bool isSell,
        uint8 price,
        uint256 shares,
        uint32 expiresAt
    );
    /// @notice Emitted when `maker` collects fills of `shares`, which traded for `amount`.
    event OrderFilled(
        uint256 indexed marketId,
        address indexed maker,
        uint32 orderId,
        uint8 outcome,
        bool isNo,
        bool isSell,
        uint256 amount,
        uint256 shares
    );
    /// @notice Emitted when an order's slot is freed, with `unfilledShares` returned.
    event OrderClosed(uint256 indexed marketId, address indexed maker, uint32 orderId, uint256 unfilledShares);

    /// @notice Thrown if `price` is not from 1 to 99 cents.
    error InvalidPrice(uint256 price);
    /// @notice Thrown if `shares` is not a multiple of 100 from `min` to `max`.
    error InvalidOrderSize(uint256 shares, uint256 min, uint256 max);
    /// @notice Thrown if `expiresAt` is not one that `LimitOrder` allows.
    error InvalidExpiry(uint256 expiresAt);
    /// @notice Thrown if the caller already has `max` orders in the market.
    error TooManyOrders(uint256 max);
    /// @notice Thrown if part of a post-only order would fill at once.
    error OrderWouldCross();
    /// @notice Thrown if the caller has no order `orderId` in the market.
    error UnknownOrder(uint256 orderId);

    /// @notice Fills what it can at once from pool and book, and rests the remainder.
    /// @dev A buy is paid from the caller's balance in the market, then its credit, then its wallet. Surplus native
    /// coin is returned. A remainder that would still cross the book, after the most levels that one trade takes, is
    /// dropped.
    /// @param marketId The market's id.
    /// @param order The order. Its minimum size is a hundredth of `MIN_LIQUIDITY`.
    /// @param deadline The last timestamp at which the call may execute.
    /// @return orderId The id among the caller's orders in this market, or zero if nothing rests.
    function placeOrder(uint256 marketId, LimitOrder calldata order, uint256 deadline)
        external
        payable
        returns (uint32 orderId);

    /// @notice Closes orders of the caller, and returns their fills and their escrow.
    /// @param marketId The market's id.
    /// @param orderIds The orders to close.
    /// @param keepFunds Whether the collateral stays in the caller's balance for later orders. Otherwise the whole
    /// balance is withdrawn: as cash up to the net deposit, and as credit beyond.
    function cancelOrders(uint256 marketId, uint32[] calldata orderIds, bool keepFunds) external;

    /// @notice Collects the fills of all the caller's orders, and closes those that are filled or expired.
    /// @param marketId The market's id.
    /// @param keepFunds As in `cancelOrders`.
    function collectFills(uint256 marketId, bool keepFunds) external;

    /// @notice Returns what `buy` or `buyNo` would exchange now.
    /// @param marketId The market's id.
    /// @param outcome The outcome's index.
    /// @param isNo Whether to quote `buyNo`.
    /// @param amount The amount to spend, including the fee.
    function quoteBuy(uint256 marketId, uint8 outcome, bool isNo, uint256 amount) external view returns (Quote memory);

    /// @notice Returns what `sell` or `sellNo` would exchange now.
    /// @param marketId The market's id.
    /// @param outcome The outcome's index.
    /// @param isNo Whether to quote `sellNo`.
    /// @param shares The shares to sell.
    function quoteSell(uint256 marketId, uint8 outcome, bool isNo, uint256 shares) external view returns (Quote memory);

    /// @notice Returns what `placeOrder` would do now.
    /// @param marketId The market's id.
    /// @param order The order.
    /// @return fill The part that would fill at once.
    /// @return restingShares The part that would rest.
    function quoteOrder(uint256 marketId, LimitOrder calldata order)
        external
        view
        returns (Quote memory fill, uint256 restingShares);

    /// @notice Returns the unexpired orders for Yes on an outcome, best price first. Those for No are included: a bid
    /// for No at `p` is an ask for Yes at `100 - p`.
    /// @param marketId The market's id.
    /// @param outcome The outcome's index.
    function getBook(uint256 marketId, uint8 outcome) external view returns (Depth[] memory bids, Depth[] memory asks);

    /// @notice Returns an account's orders, and the collateral that it has left in the market for later orders.
    /// @param marketId The market's id.
    /// @param account The account to read.
    function getOrders(uint256 marketId, address account)
        external
        view
        returns (OrderView[] memory orders, uint256 balance);

    /// @notice Returns the order of calls within a block that Ritual enforces: cancellations come before trades.
    function sequencingRights() external pure returns (bytes4[][] memory);
}
