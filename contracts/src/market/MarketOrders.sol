// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IMarket} from "../interfaces/IMarket.sol";
import {IOracle} from "../interfaces/IOracle.sol";
import {IOrders} from "../interfaces/IOrders.sol";
import {IResolver} from "../interfaces/IResolver.sol";
import {Collateral} from "../libraries/Collateral.sol";
import {Account, Depth, LOT, LimitOrder, MAX_ORDERS, MAX_PRICE, Order, OrderView, Quote} from "../types/Order.sol";
import {Pool, Position} from "../types/Pool.sol";
import {Assets} from "./Assets.sol";
import {MarketMakers} from "./MarketMakers.sol";
import {MarketStorage} from "./MarketStorage.sol";
import {MarketTrading} from "./MarketTrading.sol";
import {OrderBook} from "./OrderBook.sol";
import {Route, Router} from "./Router.sol";
import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";
import {LibBit} from "solady/utils/LibBit.sol";

// `_routeLimitOrder` bounds an order's size, price and expiry before anything is cast.
// forge-lint: disable-start(unsafe-typecast)

/// @notice The module that runs `IOrders` for `Market`, by delegatecall. Called directly, it has no markets.
contract MarketOrders is MarketTrading, MarketMakers {
    using Collateral for address;
    using OrderBook for OrderBook.Books;
    using Router for Route;

    /// @param collateral The value of `COLLATERAL`, as in `Market`.
    /// @param resolver The value of `RESOLVER`, as in `Market`.
    /// @param modelOracle The value of `MODEL_ORACLE`, as in `Market`.
    constructor(address collateral, IResolver resolver, IOracle modelOracle)
        MarketStorage(collateral, resolver, modelOracle)
    {}

    /// @notice See `IOrders.placeOrder`.
    function placeOrder(uint256 marketId, LimitOrder memory order, uint256 deadline)
        external
        payable
        returns (uint32 orderId)
    {
        (Pool storage poolData, uint256 asset, Route memory route) =
            _startRoute(marketId, order.outcome, order.isNo, order.isSell, deadline);
        uint256 restingShares = _routeLimitOrder(route, order);
        if (route.shares + restingShares == 0) revert IMarket.AmountTooSmall();

        if (route.shares != 0) _executeRoute(poolData, route, order.isSell);
        if (restingShares != 0) orderId = _rest(marketId, asset, order, restingShares);
        if (order.isSell) _settleSale(marketId, asset, route, restingShares);
        else _settleBuy(marketId, asset, route, restingShares / LOT * order.price);
    }

    /// @notice See `IOrders.cancelOrders`.
    function cancelOrders(uint256 marketId, uint32[] calldata orderIds, bool keepFunds) external {
        unchecked {
            // An order proves that its market exists. Only a withdrawal or fills depend on the market's state.
            Account storage account = _accounts[marketId][msg.sender];
            uint256 amount;
            for (uint256 i; i < orderIds.length; ++i) {
                uint256 orderId = orderIds[i];
                uint256 slot = (orderId - 1) % MAX_ORDERS;
                if (account.orderMask >> slot & 1 == 0 || account.orders[slot].generation != (orderId - 1) / MAX_ORDERS)
                {
                    revert IOrders.UnknownOrder(orderId);
                }
                amount += _collectOrder(marketId, msg.sender, slot, true);
            }
            account.balance += uint80(amount);
            if (!keepFunds) _withdrawBalance(marketId);
        }
    }

    /// @notice See `IOrders.collectFills`.
    function collectFills(uint256 marketId, bool keepFunds) external {
        _collectOrders(marketId, msg.sender, false);
        if (!keepFunds) _withdrawBalance(marketId);
    }

    /// @notice See `IOrders.quoteBuy`.
    function quoteBuy(uint256 marketId, uint8 outcome, bool isNo, uint256 amount) external view returns (Quote memory) {
        return _quoteMarketOrder(marketId, outcome, isNo, false, amount);
    }

    /// @notice See `IOrders.quoteSell`.
    function quoteSell(uint256 marketId, uint8 outcome, bool isNo, uint256 shares)
        external
        view
        returns (Quote memory)
    {
        return _quoteMarketOrder(marketId, outcome, isNo, true, shares);
    }

    /// @notice See `IOrders.quoteOrder`.
    function quoteOrder(uint256 marketId, LimitOrder memory order)
        external
        view
        returns (Quote memory fill, uint256 restingShares)
    {
        (,, Route memory route) = _startRoute(marketId, order.outcome, order.isNo, order.isSell, block.timestamp);
        restingShares = _routeLimitOrder(route, order);
        fill = Quote({shares: route.shares, amount: route.amount, fee: route.fee});
    }

    /// @notice See `IOrders.getBook`.
    function getBook(uint256 marketId, uint8 outcome) external view returns (Depth[] memory bids, Depth[] memory asks) {
        uint256 side = marketId << 8 | Assets.encode(outcome, false, _getPool(marketId).outcomes);
        (bids, asks) = (_getAsks(side ^ 1), _getAsks(side));
        for (uint256 i; i < bids.length; ++i) {
            bids[i].price = uint8(LOT - bids[i].price);
        }
    }

    /// @notice See `IOrders.getOrders`.
    function getOrders(uint256 marketId, address maker)
        external
        view
        returns (OrderView[] memory views, uint256 balance)
    {
        unchecked {
            uint256 outcomeCount = _getPool(marketId).outcomes;
            Account storage account = _accounts[marketId][maker];
            (Order[] memory orders, uint256[] memory openLots) = _readOrders(marketId, account);
            (views, balance) = (new OrderView[](orders.length), account.balance);
            uint256 mask = account.orderMask;
            for (uint256 i; i < orders.length; ++i) {
                (Order memory order, OrderView memory item) = (orders[i], views[i]);
                (item.outcome, item.isNo) = Assets.decode(order.kind >> 1, outcomeCount);
                (item.id, item.isSell) = (_getOrderId(LibBit.ffs(mask), order), order.kind & 1 == 1);
                (item.price, item.expiresAt) = (order.price, uint32(order.expiryHour) * 1 hours);
                (item.openShares, item.filledShares) = (openLots[i] * LOT, (order.lots - openLots[i]) * LOT);
                mask &= mask - 1;
            }
        }
    }

    function _quoteMarketOrder(uint256 marketId, uint8 outcome, bool isNo, bool isSell, uint256 quantity)
        private
        view
        returns (Quote memory)
    {
        (,, Route memory route) = _startRoute(marketId, outcome, isNo, isSell, block.timestamp);
        _routeMarketOrder(route, quantity, isSell);
        _requireAtLeast(isSell ? route.amount : route.shares, 0);
        return Quote({shares: route.shares, amount: route.amount, fee: route.fee});
    }

    function _routeLimitOrder(Route memory route, LimitOrder memory order)
        private
        view
        returns (uint256 restingShares)
    {
        unchecked {
            if (order.price == 0 || order.price > MAX_PRICE) revert IOrders.InvalidPrice(order.price);
            uint256 min = _getMinOrderSize();
            if (order.shares < min || order.shares > MAX_CASH || order.shares % LOT != 0) {
                revert IOrders.InvalidOrderSize(order.shares, min, MAX_CASH);
            }
            if (!OrderBook.isValidExpiry(order.expiresAt)) revert IOrders.InvalidExpiry(order.expiresAt);

            route.routeShares(_books, order.shares, order.isSell ? LOT - order.price : order.price, order.isSell);
            if (order.isPostOnly && (route.shares != 0 || route.leavesAsks)) revert IOrders.OrderWouldCross();
            return route.leavesAsks ? 0 : order.shares - route.shares;
        }
    }

    /// @notice Stores an order in the caller's first free slot, and adds it to the book.
    function _rest(uint256 marketId, uint256 asset, LimitOrder memory request, uint256 shares)
        private
        returns (uint32 orderId)
    {
        unchecked {
            Account storage account = _accounts[marketId][msg.sender];
            uint256 slot = LibBit.ffs(~uint256(account.orderMask));
            if (slot == MAX_ORDERS) revert IOrders.TooManyOrders(MAX_ORDERS);
            (account.orderMask, account.hasPlacedOrder) = (account.orderMask | uint32(1 << slot), true);

            Order storage stored = account.orders[slot];
            Order memory order;
            if (stored.price != 0) order.generation = stored.generation + 1;
            (order.lots, order.expiryHour) = (uint80(shares / LOT), uint24(request.expiresAt / 1 hours));
            (order.price, order.kind) = (request.price, uint8(asset << 1 | (request.isSell ? 1 : 0)));
            _books.add(marketId, order);
            account.orders[slot] = order;
            orderId = _getOrderId(slot, order);
        }
        _logPlacement(marketId, orderId, request, shares);
    }

    function _logPlacement(uint256 marketId, uint32 orderId, LimitOrder memory order, uint256 shares) private {
        emit IOrders.OrderPlaced(
            marketId, msg.sender, orderId, order.outcome, order.isNo, order.isSell, order.price, shares, order.expiresAt
        );
    }

    function _settleBuy(uint256 marketId, uint256 asset, Route memory route, uint256 escrow) private {
        unchecked {
            (Pool storage poolData, Account storage account) = (_pools[marketId], _accounts[marketId][msg.sender]);
            _requireModel(poolData);
            uint256 amount = route.amount + escrow;
            uint256 fromBalance = Math.min(amount, account.balance);
            account.balance -= uint80(fromBalance);

            // A balance proves that the position is open.
            uint256 cashIn;
            if (amount != fromBalance) {
                uint256 cap = escrow == 0 ? MAX_CASH : MAX_RISKLESS_CASH;
                cashIn = _deposit(poolData, _openPosition(marketId, msg.sender), amount - fromBalance, cap);
            }
            if (route.shares != 0) {
                _addAsset(_positions[marketId][msg.sender], asset, route.outcomeCount, route.shares);
            }
            COLLATERAL.collectAndRefund(cashIn);
        }
    }

    function _settleSale(uint256 marketId, uint256 asset, Route memory route, uint256 restingShares) private {
        (Pool storage poolData, Position storage position) = (_pools[marketId], _positions[marketId][msg.sender]);
        _takeAsset(position, asset, route.outcomeCount, route.shares + restingShares);
        uint256 cashOut = route.amount == 0 ? 0 : _withdraw(poolData, position, route.amount);
        if (msg.value != 0) revert Collateral.WrongValue(msg.value, 0);
        COLLATERAL.send(msg.sender, cashOut);
    }

    function _withdrawBalance(uint256 marketId) private {
        Pool storage poolData = _getUnsettledPool(marketId);
        Account storage account = _accounts[marketId][msg.sender];
        uint256 cashOut = _withdraw(poolData, _positions[marketId][msg.sender], account.balance);
        account.balance = 0;
        COLLATERAL.send(msg.sender, cashOut);
    }

    function _getAsks(uint256 side) private view returns (Depth[] memory asks) {
        (uint256 prices, uint256 lanes) = _books.getPrices(side);
        asks = new Depth[](LibBit.popCount(prices));
        for (uint256 i; i < asks.length; ++i) {
            uint256 price = LibBit.ffs(prices);
            asks[i] = Depth({price: uint8(price), shares: _books.getLots(side, price, lanes) * LOT});
            prices &= prices - 1;
        }
    }
}
// forge-lint: disable-end(unsafe-typecast)
