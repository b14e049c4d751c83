// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Depth, LimitOrder, OrderView} from "../../src/types/Order.sol";
import {FUNDS, NO_DEADLINE, ScriptedTestBase} from "./Stack.sol";
import {vm} from "./Vm.sol";

address constant CAROL = address(0xCA * 2 ** 152);

/// @notice Places and reads limit orders in the market `id`, which starts at even odds with a 2% fee.
abstract contract OrderTestBase is ScriptedTestBase {
    function setUp() public virtual override {
        super.setUp();
        vm.deal(CAROL, FUNDS);
    }

    function _createOrder(uint8 outcome, bool isSell, uint8 price, uint256 shares)
        internal
        pure
        returns (LimitOrder memory order)
    {
        (order.outcome, order.isSell, order.price, order.shares) = (outcome, isSell, price, shares);
    }

    /// @dev A buy sends more than it can cost, and gets the surplus back.
    function _place(address maker, LimitOrder memory order) internal returns (uint32) {
        vm.prank(maker);
        return market.placeOrder{value: order.isSell ? 0 : 2 * order.shares}(id, order, NO_DEADLINE);
    }

    function _bid(address maker, uint8 outcome, uint8 price, uint256 shares) internal returns (uint32) {
        return _place(maker, _createOrder(outcome, false, price, shares));
    }

    function _ask(address maker, uint8 outcome, uint8 price, uint256 shares) internal returns (uint32) {
        return _place(maker, _createOrder(outcome, true, price, shares));
    }

    function _split(address account, uint256 amount) internal {
        vm.prank(account);
        market.split{value: amount}(id, amount);
    }

    function _cancel(address maker, uint32 orderId, bool keepFunds) internal {
        uint32[] memory orderIds = new uint32[](1);
        orderIds[0] = orderId;
        vm.prank(maker);
        market.cancelOrders(id, orderIds, keepFunds);
    }

    function _collect(address maker) internal {
        vm.prank(maker);
        market.collectFills(id, false);
    }

    function _closePool() internal {
        vm.warp(market.pool(id).poolOpenUntil);
    }

    function _getOrders(address maker) internal view returns (OrderView[] memory orders) {
        (orders,) = market.getOrders(id, maker);
    }

    function _getAsks(uint8 outcome) internal view returns (Depth[] memory asks) {
        (, asks) = market.getBook(id, outcome);
    }

    function _getShares(address account, uint256 outcome) internal view returns (uint256) {
        return market.holding(id, account).shares[outcome];
    }
}
