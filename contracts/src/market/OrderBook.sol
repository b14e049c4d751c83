// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LOT, Level, Order} from "../types/Order.sol";
import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";
import {LibBit} from "solady/utils/LibBit.sol";

// Each lot escrows at least one base unit of a market's cash, so a level has fewer than 2^80 lots.
// forge-lint: disable-start(unsafe-typecast)

/// @notice The price levels of every book. It holds no funds and knows no makers.
/// @dev Every order is stored as an ask: a bid for an asset at `p` is an ask for its complement at `100 - p`. A
/// `side` is `marketId << 8 | asset`, and has the asks for that asset.
///
/// At any time seven expiries are possible: none, and the next two multiples of an hour, a day and a week. Each has
/// a lane: one word with a bitmap of prices for both sides of a book, and its expiry. Takers skip an expired lane
/// whole, so expired orders are never visited, and never have to be removed.
library OrderBook {
    struct Books {
        mapping(uint256 key => uint256 word) lanes;
        mapping(uint256 key => Level) levels;
    }

    uint256 private constant SIDE_BITS = 104;
    /// @dev Lane 0 never expires, and keeps the latest expiry of the other lanes here.
    uint256 private constant EXPIRY_SHIFT = 208;
    /// @dev Lane 0 keeps the set of lanes in use here. Its own bit keeps the slot nonzero, and so cheap to reuse.
    uint256 private constant LANES_SHIFT = 240;
    /// @dev Unix time starts on a Thursday.
    uint256 private constant MONDAY_OFFSET = 3 days;
    uint256 private constant MANTISSA_LOG2 = 78;
    /// @dev An order whose scale has fallen by this many bits is filled.
    uint256 private constant FILLED_SHIFT = 128;

    /// @notice Returns whether an order placed now may expire at `expiresAt`.
    function isValidExpiry(uint256 expiresAt) internal view returns (bool) {
        if (expiresAt == 0) return true;
        (, uint256 period) = _getLane(expiresAt);
        return expiresAt % 1 hours == 0 && expiresAt > block.timestamp && expiresAt <= block.timestamp + 2 * period;
    }

    /// @return prices Bit `p` is set if `side` has unexpired asks at `p` cents.
    /// @return lanes Bit `i` is set if lane `i` may have some of them.
    function getPrices(Books storage books, uint256 side) internal view returns (uint256 prices, uint256 lanes) {
        unchecked {
            uint256 head = books.lanes[_getLaneKey(side, 0)];
            (prices, lanes) = (_getBitmap(head, side), 1);
            if (_getExpiry(head) <= block.timestamp) return (prices, lanes);
            for (uint256 lane = 1; head >> LANES_SHIFT + lane != 0; ++lane) {
                if (head >> LANES_SHIFT + lane & 1 == 0) continue;
                uint256 word = books.lanes[_getLaneKey(side, lane)];
                if (_getExpiry(word) > block.timestamp) {
                    (prices, lanes) = (prices | _getBitmap(word, side), lanes | 1 << lane);
                }
            }
        }
    }

    /// @param price One of the prices from `getPrices`. If `lanes` from there has only lane 0, it must be in that lane.
    function getLots(Books storage books, uint256 side, uint256 price, uint256 lanes)
        internal
        view
        returns (uint256 lots)
    {
        unchecked {
            if (lanes == 1) return books.levels[_getLevelKey(side, price, 0)].lots;
            for (uint256 lane; lanes >> lane != 0; ++lane) {
                uint256 key = _findLevelKey(books, side, price, lanes, lane);
                if (key != 0) lots += books.levels[key].lots;
            }
        }
    }

    /// @notice Fills the cheapest `lots` of `side`, which must exist. At one price, orders with no expiry fill first.
    /// @param prices From `getPrices`, as is `lanes`.
    function fill(Books storage books, uint256 side, uint256 prices, uint256 lanes, uint256 lots) internal {
        unchecked {
            for (; lots != 0; prices &= prices - 1) {
                uint256 price = LibBit.ffs(prices);
                for (uint256 lane; lots != 0 && lanes >> lane != 0; ++lane) {
                    uint256 key =
                        lanes == 1 ? _getLevelKey(side, price, 0) : _findLevelKey(books, side, price, lanes, lane);
                    if (key == 0) continue;
                    Level storage level = books.levels[key];
                    (uint256 available, uint256 exponent) = (level.lots, level.exponent);
                    if (lots < available) return _fillPartly(level, available, available - lots);
                    lots -= available;
                    _empty(level, exponent);
                    books.lanes[_getLaneKey(side, lane)] &= ~_getPriceBit(side, price);
                }
            }
        }
    }

    /// @notice Adds `order` to its level, and records the level's scale in it.
    function add(Books storage books, uint256 marketId, Order memory order) internal {
        unchecked {
            (uint256 side, uint256 price, uint256 expiresAt) = _locate(marketId, order);
            Level storage level = books.levels[_getLevelKey(side, price, expiresAt)];
            uint256 lots = level.lots;
            (order.mantissa, order.exponent) = (lots == 0 ? uint80(1 << MANTISSA_LOG2) : level.mantissa, level.exponent);
            _writeLevel(level, lots + order.lots, order.mantissa, order.exponent);
            if (lots == 0) _listPrice(books, side, price, expiresAt);
        }
    }

    /// @notice Takes `order` out of its level.
    /// @return openLots Its unfilled lots. The others are filled.
    function remove(Books storage books, uint256 marketId, Order memory order) internal returns (uint256 openLots) {
        unchecked {
            (uint256 side, uint256 price, uint256 expiresAt) = _locate(marketId, order);
            Level storage level = books.levels[_getLevelKey(side, price, expiresAt)];
            uint256 lots = level.lots;
            openLots = _getOpenLots(level, order, lots);
            if (openLots == 0) return 0;
            if (openLots < lots) {
                level.lots = uint80(lots - openLots);
                return openLots;
            }
            _empty(level, level.exponent);
            // A later expiry may have taken over the lane.
            if (expiresAt != 0 && expiresAt <= block.timestamp) return openLots;
            (uint256 lane,) = _getLane(expiresAt);
            books.lanes[_getLaneKey(side, lane)] &= ~_getPriceBit(side, price);
        }
    }

    /// @notice Returns what `remove` would, once `removedLots` of other orders have left the same level.
    function getOpenLots(Books storage books, uint256 marketId, Order memory order, uint256 removedLots)
        internal
        view
        returns (uint256)
    {
        Level storage level = books.levels[getLevelKey(marketId, order)];
        return _getOpenLots(level, order, level.lots - removedLots);
    }

    /// @notice Returns a number that two orders share only if they are in the same level.
    function getLevelKey(uint256 marketId, Order memory order) internal pure returns (uint256) {
        (uint256 side, uint256 price, uint256 expiresAt) = _locate(marketId, order);
        return _getLevelKey(side, price, expiresAt);
    }

    /// @dev The scale and this both round up, so a level's orders account for at least its lots. The cap at
    /// `levelLots` then gives the excess to the last order as fills, so that the totals are exact.
    function _getOpenLots(Level storage level, Order memory order, uint256 levelLots) private view returns (uint256) {
        unchecked {
            uint256 shift = level.exponent - order.exponent;
            if (shift >= FILLED_SHIFT) return 0;
            return
                Math.min(Math.divUp(uint256(order.lots) * level.mantissa, uint256(order.mantissa) << shift), levelLots);
        }
    }

    function _fillPartly(Level storage level, uint256 lots, uint256 remainingLots) private {
        unchecked {
            (uint256 mantissa, uint256 exponent) = (level.mantissa, level.exponent);
            uint256 scaled = Math.divUp(mantissa * remainingLots << 80, lots);
            uint256 excessBits = Math.log2(scaled) - MANTISSA_LOG2;
            _writeLevel(level, remainingLots, (scaled - 1 >> excessBits) + 1, exponent + 80 - excessBits);
        }
    }

    /// @dev The exponent would overflow after 2^33 calls on one level.
    function _empty(Level storage level, uint256 exponent) private {
        unchecked {
            _writeLevel(level, 0, 1 << MANTISSA_LOG2, exponent + FILLED_SHIFT);
        }
    }

    /// @dev Solidity would read and write the slot once for each field.
    function _writeLevel(Level storage level, uint256 lots, uint256 mantissa, uint256 exponent) private {
        assembly ("memory-safe") {
            sstore(level.slot, or(lots, or(shl(80, mantissa), shl(160, exponent))))
        }
    }

    function _listPrice(Books storage books, uint256 side, uint256 price, uint256 expiresAt) private {
        uint256 head = books.lanes[_getLaneKey(side, 0)];
        if (expiresAt == 0) {
            books.lanes[_getLaneKey(side, 0)] = head | _getPriceBit(side, price) | 1 << LANES_SHIFT;
            return;
        }
        (uint256 lane,) = _getLane(expiresAt);
        uint256 word = books.lanes[_getLaneKey(side, lane)];
        if (_getExpiry(word) != expiresAt) word = expiresAt << EXPIRY_SHIFT;
        books.lanes[_getLaneKey(side, lane)] = word | _getPriceBit(side, price);

        uint256 lanes = _getExpiry(head) > block.timestamp ? head >> LANES_SHIFT : 1;
        books.lanes[_getLaneKey(side, 0)] =
            uint208(head) | Math.max(_getExpiry(head), expiresAt) << EXPIRY_SHIFT | (lanes | 1 << lane) << LANES_SHIFT;
    }

    /// @return The key of the level at `price` in `lane`, or zero if it has no unexpired lots.
    function _findLevelKey(Books storage books, uint256 side, uint256 price, uint256 lanes, uint256 lane)
        private
        view
        returns (uint256)
    {
        if (lanes >> lane & 1 == 0) return 0;
        uint256 word = books.lanes[_getLaneKey(side, lane)];
        return word & _getPriceBit(side, price) == 0 ? 0 : _getLevelKey(side, price, lane == 0 ? 0 : _getExpiry(word));
    }

    function _locate(uint256 marketId, Order memory order)
        private
        pure
        returns (uint256 side, uint256 price, uint256 expiresAt)
    {
        unchecked {
            (side, price, expiresAt) =
            (marketId << 8 | order.kind >> 1, order.price, uint256(order.expiryHour) * 1 hours);
            if (order.kind & 1 == 0) (side, price) = (side ^ 1, LOT - price);
        }
    }

    /// @dev An expiry belongs to the longest period that ends then, and consecutive ends alternate between two lanes.
    function _getLane(uint256 expiresAt) private pure returns (uint256 lane, uint256 period) {
        unchecked {
            if (expiresAt == 0) return (0, 0);
            uint256 time = expiresAt + MONDAY_OFFSET;
            (lane, period) = (1, 1 hours);
            if (time % 1 days == 0) (lane, period) = (3, 1 days);
            if (time % 1 weeks == 0) (lane, period) = (5, 1 weeks);
            lane += time / period % 2;
        }
    }

    function _getLaneKey(uint256 side, uint256 lane) private pure returns (uint256) {
        return side >> 1 << 8 | lane;
    }

    function _getLevelKey(uint256 side, uint256 price, uint256 expiresAt) private pure returns (uint256) {
        return side << 40 | price << 32 | expiresAt;
    }

    function _getPriceBit(uint256 side, uint256 price) private pure returns (uint256) {
        unchecked {
            return 1 << (side & 1) * SIDE_BITS + price;
        }
    }

    function _getBitmap(uint256 word, uint256 side) private pure returns (uint256) {
        unchecked {
            return uint104(word >> (side & 1) * SIDE_BITS);
        }
    }

    function _getExpiry(uint256 word) private pure returns (uint256) {
        return uint32(word >> EXPIRY_SHIFT);
    }
}
// forge-lint: disable-end(unsafe-typecast)
