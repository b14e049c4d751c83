// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IOrders} from "../interfaces/IOrders.sol";
import {Account, LOT, MAX_ORDERS, Order} from "../types/Order.sol";
import {Assets} from "./Assets.sol";
import {MarketStorage} from "./MarketStorage.sol";
import {OrderBook} from "./OrderBook.sol";
import {LibBit} from "solady/utils/LibBit.sol";

// An order's shares and collateral are each at most `MAX_CASH`, and an id is less than 2^22.
// forge-lint: disable-start(unsafe-typecast)

/// @notice The maker's side of an order: its value, and its collection, which cancelling and claiming share.
abstract contract MarketMakers is MarketStorage {
    using OrderBook for OrderBook.Books;

    /// @notice Moves the fills of the order in `slot` to its maker, and its escrow too if it closes.
    /// @param closes Whether to close it even if it is partly unfilled and unexpired.
    /// @return amount The collateral that the caller must add to the maker's balance.
    function _collectOrder(uint256 marketId, address maker, uint256 slot, bool closes)
        internal
        returns (uint256 amount)
    {
        unchecked {
            Account storage account = _accounts[marketId][maker];
            Order memory order = account.orders[slot];
            closes = closes || (order.expiryHour != 0 && uint256(order.expiryHour) * 1 hours <= block.timestamp);
            if (!closes && _books.getOpenLots(marketId, order, 0) == order.lots) return 0;

            uint256 openLots = _books.remove(marketId, order);
            uint256 filledLots = order.lots - openLots;
            if (filledLots != 0) _logFill(marketId, maker, slot, order, filledLots);
            if (closes || openLots == 0) {
                account.orderMask &= ~uint32(1 << slot);
                emit IOrders.OrderClosed(marketId, maker, _getOrderId(slot, order), openLots * LOT);
            } else {
                (order.lots, openLots) = (uint80(openLots), 0);
                _books.add(marketId, order);
                account.orders[slot] = order;
            }

            uint256 shares;
            (shares, amount) = _getOrderValue(order, openLots, filledLots);
            if (shares != 0) {
                _addAsset(_positions[marketId][maker], order.kind >> 1, _pools[marketId].outcomes, shares);
            }
        }
    }

    /// @notice Collects every order of `maker` into its position and its balance.
    function _collectOrders(uint256 marketId, address maker, bool closes) internal {
        unchecked {
            Account storage account = _accounts[marketId][maker];
            uint256 amount;
            for (uint256 mask = account.orderMask; mask != 0; mask &= mask - 1) {
                amount += _collectOrder(marketId, maker, LibBit.ffs(mask), closes);
            }
            if (amount != 0) account.balance += uint80(amount);
        }
    }

    /// @notice Returns the orders of `account` in slot order, with the unfilled lots that `_collectOrders` would find
    /// if it closed them.
    function _readOrders(uint256 marketId, Account storage account)
        internal
        view
        returns (Order[] memory orders, uint256[] memory openLots)
    {
        unchecked {
            uint256 mask = account.orderMask;
            orders = new Order[](LibBit.popCount(mask));
            openLots = new uint256[](orders.length);
            uint256[] memory levelKeys = new uint256[](orders.length);
            for (uint256 i; mask != 0; mask &= mask - 1) {
                orders[i] = account.orders[LibBit.ffs(mask)];
                levelKeys[i] = OrderBook.getLevelKey(marketId, orders[i]);
                uint256 removedLots;
                for (uint256 j; j < i; ++j) {
                    if (levelKeys[j] == levelKeys[i]) removedLots += openLots[j];
                }
                openLots[i] = _books.getOpenLots(marketId, orders[i], removedLots);
                ++i;
            }
        }
    }

    /// @return shares The shares of the order's asset that the escrow of `openLots` and the fills come to.
    /// @return amount The collateral that they come to.
    function _getOrderValue(Order memory order, uint256 openLots, uint256 filledLots)
        internal
        pure
        returns (uint256 shares, uint256 amount)
    {
        unchecked {
            (uint256 shareLots, uint256 cashLots) =
                order.kind & 1 == 1 ? (openLots, filledLots) : (filledLots, openLots);
            return (shareLots * LOT, cashLots * order.price);
        }
    }

    function _getOrderId(uint256 slot, Order memory order) internal pure returns (uint32) {
        unchecked {
            return uint32(order.generation * MAX_ORDERS + slot + 1);
        }
    }

    function _logFill(uint256 marketId, address maker, uint256 slot, Order memory order, uint256 lots) private {
        (uint8 outcome, bool isNo) = Assets.decode(order.kind >> 1, _pools[marketId].outcomes);
        emit IOrders.OrderFilled(
            marketId,
            maker,
            _getOrderId(slot, order),
            outcome,
            isNo,
            order.kind & 1 == 1,
            lots * order.price,
            lots * LOT
        );
    }
}
// forge-lint: disable-end(unsafe-typecast)
