// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LOT} from "../types/Order.sol";
import {Fpmm} from "./Fpmm.sol";
import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";

/// @notice Prices any asset (see `Assets`) in a fixed-product pool. A sale is a purchase of the complement.
/// @dev Where no closed form exists, it bisects on the `step`: how far the purchase moves the reserves of the
/// outcomes other than the asset's, up for Yes and down for No.
library Curve {
    enum Bound {
        Price,
        Cost,
        Shares
    }

    uint256 private constant SCALE = 1e18;
    uint256 private constant INVERSE_SCALE = 2 ** 112;
    /// @dev A scaled reserve above this is beyond any purchase, and could overflow.
    uint256 private constant MAX_SCALED_RESERVE = 2 ** 160;
    /// @dev A capacity only divides a trade between pool and book, so it need not be exact.
    uint256 private constant CAPACITY_ROUNDS = 24;

    /// @notice Returns the shares of `asset` that `cost` buys.
    function getSharesDown(uint256[] memory reserves, uint256 asset, uint256 cost) internal pure returns (uint256) {
        if (reserves.length == 2) return Fpmm.getSharesDown(reserves, asset, cost);
        if (asset & 1 == 0) return Fpmm.getSharesDown(reserves, asset >> 1, cost);
        uint256 smallest = _getSmallestOtherReserve(reserves, asset);
        uint256 step = _findMaxStep(reserves, asset, Bound.Cost, cost, smallest - 1);
        Fpmm.requireMinReserve(smallest - step);
        return cost + step;
    }

    /// @notice Returns the cost of `shares` of `asset`, which must be more than zero.
    function getCostUp(uint256[] memory reserves, uint256 asset, uint256 shares) internal pure returns (uint256) {
        unchecked {
            if (reserves.length == 2) return shares - Fpmm.getSetsDown(reserves, asset ^ 1, shares);
            if (asset & 1 == 1) return shares - Fpmm.getSetsDown(reserves, asset >> 1, shares);
            return _findMaxStep(reserves, asset, Bound.Shares, shares, shares - 1) + 1;
        }
    }

    /// @notice Returns the purchase of `asset` that raises its price to `price` cents, rounded down.
    function getCapacity(uint256[] memory reserves, uint256 asset, uint256 price)
        internal
        pure
        returns (uint256 shares, uint256 cost)
    {
        unchecked {
            if (reserves.length == 2) {
                (uint256 own, uint256 other) = (reserves[asset], reserves[asset ^ 1]);
                if (other * LOT >= price * (own + other)) return (0, 0);
                uint256 grown = Math.sqrt(own * other * price / (LOT - price));
                return (own + grown - other - Math.divUp(own * other, grown), grown - other);
            }
            if (!_isWithin(reserves, asset, Bound.Price, price, 0)) return (0, 0);
            uint256 maxStep;
            if (asset & 1 == 1) {
                maxStep = _getSmallestOtherReserve(reserves, asset) - 1;
            } else {
                // Five times the sum of the reserves raises any outcome above 99 cents.
                for (uint256 i; i < reserves.length; ++i) {
                    maxStep += 5 * reserves[i];
                }
            }
            (shares, cost,) = _probe(reserves, asset, _findMaxStep(reserves, asset, Bound.Price, price, maxStep));
        }
    }

    /// @notice Adds `cost` complete sets to `reserves`, and takes out `shares` of `asset`.
    function applyPurchase(uint256[] memory reserves, uint256 asset, uint256 shares, uint256 cost) internal pure {
        unchecked {
            (uint256 ownChange, uint256 otherChange) = asset & 1 == 0 ? (cost - shares, cost) : (cost, cost - shares);
            for (uint256 i; i < reserves.length; ++i) {
                reserves[i] += i == asset >> 1 ? ownChange : otherChange;
            }
        }
    }

    function _findMaxStep(uint256[] memory reserves, uint256 asset, Bound bound, uint256 limit, uint256 high)
        private
        pure
        returns (uint256 low)
    {
        unchecked {
            for (uint256 round; low < high && (bound != Bound.Price || round < CAPACITY_ROUNDS); ++round) {
                uint256 middle = (low + high + 1) / 2;
                if (_isWithin(reserves, asset, bound, limit, middle)) low = middle;
                else high = middle - 1;
            }
        }
    }

    function _isWithin(uint256[] memory reserves, uint256 asset, Bound bound, uint256 limit, uint256 step)
        private
        pure
        returns (bool)
    {
        unchecked {
            (uint256 shares, uint256 cost, uint256 odds) = _probe(reserves, asset, step);
            if (odds == 0) return false;
            if (bound == Bound.Cost) return cost <= limit;
            if (bound == Bound.Shares) return shares < limit;
            return (asset & 1 == 0 ? INVERSE_SCALE : odds) * LOT <= limit * (INVERSE_SCALE + odds);
        }
    }

    /// @return shares The shares of the purchase that moves the other reserves by `step`.
    /// @return cost Its cost.
    /// @return odds The price of No over the price of Yes after it, times `INVERSE_SCALE`. Zero if it is out of range.
    function _probe(uint256[] memory reserves, uint256 asset, uint256 step)
        private
        pure
        returns (uint256 shares, uint256 cost, uint256 odds)
    {
        unchecked {
            uint256 own = reserves[asset >> 1];
            uint256 required = own * SCALE;
            uint256 change = asset & 1 == 0 ? step : 0 - step;
            uint256 outcome = asset >> 1;
            // This loop is most of a large trade's gas, and Solidity's bounds checks would triple it.
            assembly ("memory-safe") {
                for { let i := 0 } lt(i, mload(reserves)) { i := add(i, 1) } {
                    if eq(i, outcome) { continue }
                    let reserve := mload(add(reserves, shl(5, add(i, 1))))
                    required := add(div(sub(mul(required, reserve), 1), add(reserve, change)), 1)
                    if gt(required, MAX_SCALED_RESERVE) { break }
                    odds := add(odds, div(INVERSE_SCALE, add(reserve, change)))
                }
            }
            if (required > MAX_SCALED_RESERVE) return (0, 0, 0);
            required = Math.divUp(required, SCALE);
            odds *= required;
            (shares, cost) = asset & 1 == 0 ? (own + step - required, step) : (required - own + step, required - own);
        }
    }

    function _getSmallestOtherReserve(uint256[] memory reserves, uint256 asset)
        private
        pure
        returns (uint256 smallest)
    {
        smallest = type(uint256).max;
        for (uint256 i; i < reserves.length; ++i) {
            if (i != asset >> 1) smallest = Math.min(smallest, reserves[i]);
        }
    }
}
