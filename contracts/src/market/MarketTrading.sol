// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IMarket} from "../interfaces/IMarket.sol";
import {LOT} from "../types/Order.sol";
import {Pool} from "../types/Pool.sol";
import {Assets} from "./Assets.sol";
import {Curve} from "./Curve.sol";
import {MarketStorage} from "./MarketStorage.sol";
import {OrderBook} from "./OrderBook.sol";
import {PriceHistory} from "./PriceHistory.sol";
import {Route, Router} from "./Router.sol";

/// @notice The taker's side of a trade, which market orders, limit orders and quotes share.
abstract contract MarketTrading is MarketStorage {
    using OrderBook for OrderBook.Books;
    using Router for Route;

    /// @notice Checks that trading is open, and prepares an empty route.
    /// @return poolData The market's pool.
    /// @return asset The asset that the trader names.
    /// @return route A route that buys `asset`, or its complement if `isSell`.
    function _startRoute(uint256 marketId, uint256 outcome, bool isNo, bool isSell, uint256 deadline)
        internal
        view
        returns (Pool storage poolData, uint256 asset, Route memory route)
    {
        poolData = _pools[marketId];
        (uint256 poolOpenUntil, uint256 outcomeCount, uint256 feeBps) =
            (poolData.poolOpenUntil, poolData.outcomes, poolData.feeBps);
        bool isPoolOpen = block.timestamp < poolOpenUntil;
        if (!isPoolOpen || block.timestamp > deadline) _getTradingPool(marketId, deadline);

        asset = Assets.encode(outcome, isNo, outcomeCount);
        (route.side, route.outcomeCount, route.feeBps) =
        (marketId << 8 | (isSell ? asset ^ 1 : asset), outcomeCount, feeBps);
        if (isPoolOpen) route.reserves = _getReserves(marketId, poolData, outcomeCount);
    }

    /// @param quantity The shares to sell, or the amount to spend.
    function _routeMarketOrder(Route memory route, uint256 quantity, bool isSell) internal view {
        if (quantity > MAX_CASH) revert IMarket.CashCapExceeded(MAX_CASH);
        if (isSell) route.routeShares(_books, quantity, LOT, true);
        else route.routeBuy(_books, quantity);
        if (route.reserves.length == 0 && route.prices == 0) revert IMarket.NoLiquidity();
    }

    /// @notice Applies `route` to the book and the pool, and logs it. The caller moves the trader's shares and funds.
    function _executeRoute(Pool storage poolData, Route memory route, bool isSell) internal {
        unchecked {
            (uint256 marketId, uint256 asset) = (route.side >> 8, route.side & 0xff);
            if (route.bookLots != 0) _books.fill(route.side, route.prices, route.lanes, route.bookLots);
            if (route.poolShares != 0) {
                uint256 tick = PriceHistory.getCurrentTick(poolData.poolOpenUntil, poolData.tickMinutes);
                _enterTick(marketId, poolData, tick, route.reserves);
                Curve.applyPurchase(route.reserves, asset, route.poolShares, route.poolCost);
                _setReserves(marketId, poolData, route.reserves);
            }
            _recordTrade(poolData, isSell ? route.amount + route.fee : route.amount, route.fee);

            (uint8 outcome, bool isNo) = Assets.decode(isSell ? asset ^ 1 : asset, route.outcomeCount);
            if (isSell && isNo) emit IMarket.SoldNo(marketId, msg.sender, outcome, route.amount, route.shares);
            else if (isSell) emit IMarket.Sold(marketId, msg.sender, outcome, route.amount, route.shares);
            else if (isNo) emit IMarket.BoughtNo(marketId, msg.sender, outcome, route.amount, route.shares);
            else emit IMarket.Bought(marketId, msg.sender, outcome, route.amount, route.shares);
        }
    }
}
