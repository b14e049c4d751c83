// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";

/// @notice The maths of a fixed-product market maker. Every rounding favours the pool.
/// @dev Callers keep amounts and reserves under 2^81 and reserves above zero, so no product can overflow.
library Fpmm {
    uint256 internal constant BPS = 10_000;
    uint256 internal constant MIN_ODDS_BPS = 100;
    /// @dev Below this, one unit of rounding would move a price visibly.
    uint256 internal constant MIN_RESERVE = 1000;
    uint256 private constant SCALE = 1e18;
    uint256 private constant PRICE_SCALE = 1e48;
    uint256 private constant SLOPE_SCALE = 2 ** 104;
    uint256 private constant NEWTON_ROUNDS = 24;

    /// @notice Thrown if an outcome's opening `oddsBps` is less than `min`.
    error OddsTooLow(uint256 oddsBps, uint256 min);
    /// @notice Thrown if the sum of the opening odds, `totalBps`, is not 10,000.
    error OddsDoNotSumToOne(uint256 totalBps);
    /// @notice Thrown if a buy would leave a `reserve` less than `min`.
    error ReserveTooLow(uint256 reserve, uint256 min);

    function feeUp(uint256 amount, uint256 feeBps) internal pure returns (uint256) {
        unchecked {
            return (amount * feeBps + BPS - 1) / BPS;
        }
    }

    /// @dev The least likely outcome keeps all of `amount`; the others keep less, in inverse ratio to their odds.
    function getOpeningReserves(uint256 amount, uint16[] calldata oddsBps)
        internal
        pure
        returns (uint256[] memory reserves)
    {
        uint256 total;
        uint256 lowest = BPS;
        for (uint256 i; i < oddsBps.length; ++i) {
            total += oddsBps[i];
            lowest = Math.min(lowest, oddsBps[i]);
        }
        if (lowest < MIN_ODDS_BPS) revert OddsTooLow(lowest, MIN_ODDS_BPS);
        if (total != BPS) revert OddsDoNotSumToOne(total);

        reserves = new uint256[](oddsBps.length);
        for (uint256 i; i < reserves.length; ++i) {
            reserves[i] = amount * lowest / oddsBps[i];
        }
    }

    /// @notice Returns the shares of `outcome` that the pool gives for `amount` complete sets.
    function getSharesDown(uint256[] memory reserves, uint256 outcome, uint256 amount) internal pure returns (uint256) {
        unchecked {
            uint256 newReserve = reserves[outcome] * SCALE;
            for (uint256 i; i < reserves.length; ++i) {
                if (i == outcome) continue;
                uint256 reserve = reserves[i];
                newReserve = Math.divUp(newReserve * reserve, requireMinReserve(reserve + amount));
            }
            return reserves[outcome] + amount - requireMinReserve(Math.divUp(newReserve, SCALE));
        }
    }

    /// @notice Returns the most complete sets that the pool can give for `shares` of `outcome`.
    function getSetsDown(uint256[] memory reserves, uint256 outcome, uint256 shares) internal pure returns (uint256) {
        return reserves.length == 2
            ? _solveBinarySets(reserves[outcome], reserves[outcome ^ 1], shares)
            : _searchSets(reserves, outcome, shares);
    }

    function requireMinReserve(uint256 reserve) internal pure returns (uint256) {
        if (reserve < MIN_RESERVE) revert ReserveTooLow(reserve, MIN_RESERVE);
        return reserve;
    }

    /// @notice Returns each outcome's price as a fraction of `scale`, rounded down.
    function getPrices(uint256[] memory reserves, uint256 scale) internal pure returns (uint256[] memory parts) {
        unchecked {
            parts = new uint256[](reserves.length);
            uint256 total;
            for (uint256 i; i < parts.length; ++i) {
                total += parts[i] = PRICE_SCALE / reserves[i];
            }
            for (uint256 i; i < parts.length; ++i) {
                parts[i] = parts[i] * scale / total;
            }
        }
    }

    function getMax(uint256[] memory values) internal pure returns (uint256 maxValue) {
        for (uint256 i; i < values.length; ++i) {
            maxValue = Math.max(maxValue, values[i]);
        }
    }

    /// @dev The smaller root of (sold + shares - x)(other - x) = sold * other.
    function _solveBinarySets(uint256 sold, uint256 other, uint256 shares) private pure returns (uint256) {
        unchecked {
            uint256 sum = sold + shares + other;
            uint256 discriminant = sum * sum - 4 * shares * other;
            uint256 root = Math.sqrt(discriminant);
            if (root * root < discriminant) ++root;
            return (sum - root) / 2;
        }
    }

    /// @dev Finds the same number as bisection would. Newton's method only picks the next probe, which usually
    /// ends the search in under ten rounds; where it does not, bisection takes over for at most 81 more.
    function _searchSets(uint256[] memory reserves, uint256 outcome, uint256 shares)
        private
        pure
        returns (uint256 low)
    {
        unchecked {
            uint256 high = shares;
            for (uint256 i; i < reserves.length; ++i) {
                if (i != outcome) high = Math.min(high, reserves[i] - 1);
            }
            uint256 sets;
            for (uint256 round; low < high; ++round) {
                (bool keepsProduct, uint256 estimate) = _probeSets(reserves, outcome, shares, sets);
                if (keepsProduct) low = sets;
                else high = sets - 1;
                bool isEstimateInRange = round < NEWTON_ROUNDS && estimate >= low && estimate <= high;
                sets = isEstimateInRange ? Math.max(estimate, low + 1) : (low + high + 1) / 2;
            }
        }
    }

    /// @return keepsProduct Whether the pool can give `sets` for `shares`.
    /// @return estimate Newton's estimate of the maximum `sets`, or `type(uint256).max` if there is none.
    function _probeSets(uint256[] memory reserves, uint256 outcome, uint256 shares, uint256 sets)
        private
        pure
        returns (bool keepsProduct, uint256 estimate)
    {
        unchecked {
            uint256 requiredReserve = reserves[outcome] * SCALE;
            uint256 remainingReserve = (reserves[outcome] + shares - sets) * SCALE;
            uint256 steepness;
            for (uint256 i; i < reserves.length; ++i) {
                if (i == outcome) continue;
                uint256 reserve = reserves[i];
                requiredReserve = Math.divUp(requiredReserve * reserve, reserve - sets);
                // Newton's method converges slowly here. Returning also keeps `requiredReserve` from overflowing.
                if (requiredReserve > 4 * remainingReserve) return (false, type(uint256).max);
                steepness += SLOPE_SCALE / (reserve - sets);
            }
            uint256 slope = SCALE + requiredReserve * steepness / SLOPE_SCALE;
            if (requiredReserve <= remainingReserve) {
                return (true, sets + (remainingReserve - requiredReserve) / slope);
            }
            return (false, Math.zeroFloorSub(sets, Math.divUp(requiredReserve - remainingReserve, slope)));
        }
    }
}
