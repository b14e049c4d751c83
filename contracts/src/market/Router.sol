// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LOT, MAX_PRICE} from "../types/Order.sol";
import {Curve} from "./Curve.sol";
import {Fpmm} from "./Fpmm.sol";
import {OrderBook} from "./OrderBook.sol";
import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";
import {LibBit} from "solady/utils/LibBit.sol";

/// @notice A trade, divided between the pool and the book.
struct Route {
    /// @dev The side (see `OrderBook`) that it buys from. For a sale that is the complement's.
    uint256 side;
    uint256 outcomeCount;
    uint256 feeBps;
    /// @dev Empty if the pool does not quote.
    uint256[] reserves;
    /// @dev From `OrderBook.getPrices`.
    uint256 prices;
    uint256 lanes;

    uint256 bookLots;
    uint256 poolShares;
    uint256 poolCost;
    /// @dev Whether asks within the price limit remain after the trade.
    bool leavesAsks;
    /// @dev The price of the next ask if `MAX_LEVELS` ended the walk, or zero. The pool is not taken beyond it.
    uint256 priceCap;
    uint256 shares;
    /// @dev What the trader pays or receives, with the fee counted.
    uint256 amount;
    uint256 fee;
}

/// @notice Finds the best price across pool and book, without changing either.
/// @dev The pool's cost does not depend on the path, so it trades once: each level gets what is left after the part
/// that the pool sells more cheaply. Callers keep quantities under 2^80.
library Router {
    using OrderBook for OrderBook.Books;

    /// @dev The maximum number of prices that one trade takes from the book.
    uint256 internal constant MAX_LEVELS = 20;

    /// @notice Routes a buy that spends `amount`, or less if the pool is closed or `MAX_LEVELS` is reached.
    function routeBuy(Route memory route, OrderBook.Books storage books, uint256 amount) internal view {
        unchecked {
            uint256 fee = Fpmm.feeUp(amount, route.feeBps);
            uint256 bookCost = _takeLevels(route, books, amount - fee, true, MAX_PRICE);
            uint256 rest = amount - fee - bookCost;
            if (bookCost != 0 && rest < LOT) {
                // Less than a lot's price is rounding, which does not justify a pool trade.
                fee += rest;
            } else {
                uint256 cost = route.reserves.length == 0 ? 0 : rest;
                if (route.priceCap != 0) cost = Math.min(cost, _getPoolCapacity(route, route.priceCap, true));
                if (cost != 0) {
                    (route.poolShares, route.poolCost) =
                    (Curve.getSharesDown(route.reserves, route.side & 0xff, cost), cost);
                }
                if (cost != rest) {
                    fee = Math.min(fee, _getFeeOnCost(bookCost + cost, route.feeBps));
                    amount = bookCost + cost + fee;
                }
            }
            (route.shares, route.amount, route.fee) = (route.bookLots * LOT + route.poolShares, amount, fee);
        }
    }

    /// @notice Routes a trade of up to `shares`.
    /// @param maxPrice The highest price to pay for the asset of `route.side`, in cents. `LOT` means no limit.
    function routeShares(
        Route memory route,
        OrderBook.Books storage books,
        uint256 shares,
        uint256 maxPrice,
        bool isSell
    ) internal view {
        unchecked {
            uint256 cost = _takeLevels(route, books, shares, false, maxPrice);
            if (route.priceCap != 0) maxPrice = route.priceCap;
            if (route.reserves.length != 0) _takePool(route, shares - route.bookLots * LOT, maxPrice);
            route.shares = route.bookLots * LOT + route.poolShares;
            cost += route.poolCost;
            route.fee = isSell ? Fpmm.feeUp(route.shares - cost, route.feeBps) : _getFeeOnCost(cost, route.feeBps);
            route.amount = isSell ? route.shares - cost - route.fee : cost + route.fee;
        }
    }

    /// @param quantity Collateral if `isBudget`, and otherwise shares.
    /// @return cost The cost of the lots that it adds to `route`.
    function _takeLevels(
        Route memory route,
        OrderBook.Books storage books,
        uint256 quantity,
        bool isBudget,
        uint256 maxPrice
    ) private view returns (uint256 cost) {
        unchecked {
            (uint256 prices, uint256 lanes) = books.getPrices(route.side);
            if (prices == 0) return 0;
            (route.prices, route.lanes) = (prices, lanes);
            prices &= (2 << maxPrice) - 1;
            for (uint256 count; prices != 0 && quantity != 0; ++count) {
                uint256 price = LibBit.ffs(prices);
                if (count == MAX_LEVELS) {
                    route.priceCap = price;
                    break;
                }
                uint256 lots = Math.zeroFloorSub(quantity, _getPoolCapacity(route, price, isBudget));
                lots = Math.rawDiv(lots, isBudget ? price : LOT);
                if (lots == 0) break;
                uint256 available = books.getLots(route.side, price, route.lanes);
                if (lots > available) lots = available;
                route.bookLots += lots;
                cost += lots * price;
                if (lots < available) break;
                quantity -= lots * (isBudget ? price : LOT);
                prices &= prices - 1;
            }
            route.leavesAsks = prices != 0;
        }
    }

    function _takePool(Route memory route, uint256 shares, uint256 maxPrice) private pure {
        unchecked {
            if (maxPrice != LOT && shares != 0) shares = Math.min(shares, _getPoolCapacity(route, maxPrice, false));
            if (shares == 0) return;
            uint256 cost = Curve.getCostUp(route.reserves, route.side & 0xff, shares);
            // Rounding can take a tiny purchase past its limit.
            if (cost * LOT <= shares * maxPrice) (route.poolShares, route.poolCost) = (shares, cost);
        }
    }

    /// @return What the pool sells up to `price`: its cost if `isBudget`, and otherwise its shares in whole lots.
    function _getPoolCapacity(Route memory route, uint256 price, bool isBudget) private pure returns (uint256) {
        unchecked {
            if (route.reserves.length == 0) return 0;
            (uint256 shares, uint256 cost) = Curve.getCapacity(route.reserves, route.side & 0xff, price);
            return isBudget ? cost : shares - shares % LOT;
        }
    }

    /// @dev A buy's fee is a fraction of what the trader pays, which includes the fee.
    function _getFeeOnCost(uint256 cost, uint256 feeBps) private pure returns (uint256) {
        unchecked {
            return Math.divUp(cost * feeBps, Fpmm.BPS - feeBps);
        }
    }
}
