// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";

/// @notice One seat of a panel.
/// @param isCast False for a seat that has not answered, or whose answers were all malformed.
/// @param executor Who holds the seat. Zero if nobody does.
struct SeatVote {
    bool isCast;
    uint8 outcome;
    address executor;
}

/// @notice The rules that the panels of rounds and of the court share.
/// @dev `executorCount` is `IOracle.getTrustedExecutorCount`. Below `MIN_EXECUTORS`, a panel counts seats.
library Panel {
    uint256 internal constant MIN_EXECUTORS = 3;

    /// @notice Returns the index of the item that `seat` reads at `position`, in a list of `count` items.
    /// @dev Seat 0 reads the list as it is. With three or more items, seats 0 to 4 each read another order.
    function getPermutedIndex(uint256 seat, uint256 position, uint256 count) internal pure returns (uint256) {
        uint256 index = (position + (seat >> 1) * count / 3) % count;
        return seat % 2 == 0 ? index : count - 1 - index;
    }

    /// @notice Checks whether a panel has decided for `outcome`.
    /// @dev An executor supports an outcome only if every vote that it cast names it. All executors but one always
    /// suffice, so one can neither decide nor veto. A unanimous panel also needs every seat.
    function hasMajority(SeatVote[] memory votes, uint8 outcome, uint256 requiredSeats, uint256 executorCount)
        internal
        pure
        returns (bool)
    {
        uint256 seatCount;
        uint256 supporterCount;
        for (uint256 i; i < votes.length; ++i) {
            if (!votes[i].isCast || votes[i].outcome != outcome) continue;
            ++seatCount;
            bool isNewSupporter = true;
            for (uint256 j; j < votes.length; ++j) {
                if (!votes[j].isCast || votes[j].executor != votes[i].executor) continue;
                if (j < i || votes[j].outcome != outcome) isNewSupporter = false;
            }
            if (isNewSupporter) ++supporterCount;
        }
        if (executorCount < MIN_EXECUTORS) return seatCount >= requiredSeats;
        if (requiredSeats == votes.length && seatCount < requiredSeats) return false;
        return supporterCount >= Math.min(requiredSeats, Math.min(executorCount, votes.length) - 1);
    }

    /// @notice Returns the executors that may not take another seat, padded with zero addresses.
    /// @dev Without this limit, retries could move every seat to one executor.
    function getSaturatedExecutors(SeatVote[] memory votes, uint256 executorCount)
        internal
        pure
        returns (address[] memory saturated)
    {
        if (executorCount < MIN_EXECUTORS) return saturated;
        saturated = new address[](votes.length);
        for (uint256 i; i < votes.length; ++i) {
            bool isSaturated = executorCount > votes.length;
            for (uint256 j; j < i; ++j) {
                if (votes[j].executor == votes[i].executor) isSaturated = true;
            }
            if (isSaturated) saturated[i] = votes[i].executor;
        }
    }
}
