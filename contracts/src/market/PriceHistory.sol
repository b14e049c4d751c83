// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Fpmm} from "./Fpmm.sol";

/// @notice A bounded price history, kept in storage because nodes prune logs.
/// @dev A market's life is cut into at most 1,000 ticks, counted down to 1 at its pool's close. A point holds the
/// prices at the end of one tick that had a trade; tick 0 is the opening odds. Its low 10 bits are the tick.
/// Above them are the prices of outcomes 1 and up: 14 bits of basis points each or, beyond 18 outcomes, 7 bits
/// of percent. Outcome 0 has the rest. As many points as fit share a slot: ten in a binary market.
library PriceHistory {
    uint256 private constant TICKS = 1000;
    uint256 private constant TICK_BITS = 10;
    uint256 private constant MAX_OUTCOMES_IN_BPS = 18;

    struct Log {
        mapping(uint256 index => uint256 points) slots;
    }

    function getTickMinutes(uint256 lifetime) internal pure returns (uint256) {
        return lifetime / (TICKS * 1 minutes) + 1;
    }

    /// @dev Only while the pool is open.
    function getCurrentTick(uint256 closesAt, uint256 minutesPerTick) internal view returns (uint256) {
        unchecked {
            return (closesAt - block.timestamp) / (minutesPerTick * 1 minutes) + 1;
        }
    }

    function packPoint(uint256 tick, uint256[] memory reserves) internal pure returns (uint256 packed) {
        unchecked {
            (uint256 priceBits, uint256 scale) = _getPrecision(reserves.length);
            uint256[] memory prices = Fpmm.getPrices(reserves, scale);
            for (uint256 i = prices.length - 1; i > 0; --i) {
                packed = packed << priceBits | prices[i];
            }
            return packed << TICK_BITS | tick;
        }
    }

    function write(Log storage log, uint256 index, uint256 tick, uint256[] memory reserves) internal {
        (uint256 slot, uint256 shift,) = _getSlotPosition(index, reserves.length);
        log.slots[slot] |= packPoint(tick, reserves) << shift;
    }

    function read(Log storage log, uint256 index, uint256 outcomes) internal view returns (uint256) {
        (uint256 slot, uint256 shift, uint256 bits) = _getSlotPosition(index, outcomes);
        return log.slots[slot] >> shift & (2 ** bits - 1);
    }

    /// @notice Returns the index of the last of `count` stored points whose tick is at least `minTick`, or else 0.
    function findPoint(Log storage log, uint256 count, uint256 outcomes, uint256 minTick)
        internal
        view
        returns (uint256 low)
    {
        while (low + 1 < count) {
            uint256 middle = (low + count) / 2;
            if (read(log, middle, outcomes) % 2 ** TICK_BITS >= minTick) low = middle;
            else count = middle;
        }
    }

    function _getSlotPosition(uint256 index, uint256 outcomes)
        private
        pure
        returns (uint256 slot, uint256 shift, uint256 bits)
    {
        unchecked {
            (uint256 priceBits,) = _getPrecision(outcomes);
            bits = TICK_BITS + (outcomes - 1) * priceBits;
            uint256 perSlot = 256 / bits;
            return (index / perSlot, index % perSlot * bits, bits);
        }
    }

    function _getPrecision(uint256 outcomes) private pure returns (uint256 bits, uint256 scale) {
        return outcomes <= MAX_OUTCOMES_IN_BPS ? (14, Fpmm.BPS) : (7, 100);
    }
}
