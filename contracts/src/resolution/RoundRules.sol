// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Panel, SeatVote} from "../libraries/Panel.sol";
import {MAX_SEATS, Resolution, RoundPhase} from "../types/Resolution.sol";
import {UNRESOLVABLE} from "../types/Terms.sol";

/// @notice How many seats a round has, and when they name a winner.
library RoundRules {
    uint256 internal constant REQUIRED_SEATS = 3;
    /// @dev In an early round, a seat that is less sure votes for no outcome.
    uint256 internal constant EARLY_CONFIDENCE_BPS = 9000;
    /// @dev Up to this many tries, a retry prefers an executor without a seat.
    uint256 private constant EXCLUSIVE_TRIES = 3;
    /// @dev After this many tries, about a day of pauses, a panel's last seat may go to any executor.
    uint256 private constant RESTRICTED_TRIES = 9;

    function getSeatCount(Resolution storage state) internal view returns (uint256) {
        return state.round > 1 ? MAX_SEATS : REQUIRED_SEATS;
    }

    /// @notice Returns the executors that may not take the next job of a seat that has had `tryCount`.
    /// @param dueMask The seats that need a job.
    function getExcludedExecutors(Resolution storage state, SeatVote[] memory votes, uint256 dueMask, uint256 tryCount)
        internal
        view
        returns (address[] memory excluded)
    {
        // First tries take consecutive executors.
        if (tryCount == 0) return excluded;
        // Otherwise one unresponsive executor could keep the next round from opening.
        bool isLastSeat = state.phase == RoundPhase.Judging && dueMask & (dueMask - 1) == 0;
        if (isLastSeat && tryCount >= RESTRICTED_TRIES) return excluded;
        // Otherwise one failed job could leave so few executors that another has a veto.
        bool isExclusive = state.executorCount > Panel.MIN_EXECUTORS && tryCount < EXCLUSIVE_TRIES;
        return Panel.getSaturatedExecutors(votes, isExclusive ? type(uint8).max : state.executorCount);
    }

    /// @return The outcome that has a majority, or UNRESOLVABLE.
    function findWinner(SeatVote[] memory votes, uint256 requiredSeats, uint256 executorCount)
        internal
        pure
        returns (uint8)
    {
        for (uint256 i; i < votes.length; ++i) {
            uint8 outcome = votes[i].outcome;
            if (!votes[i].isCast || outcome == UNRESOLVABLE) continue;
            if (Panel.hasMajority(votes, outcome, requiredSeats, executorCount)) return outcome;
        }
        return UNRESOLVABLE;
    }

    /// @notice Checks whether the seats in `dueMask`, on further executors, could still make a winner.
    /// @dev Overwrites those seats' votes.
    function isWinnerPossible(SeatVote[] memory votes, uint256 dueMask, uint256 executorCount)
        internal
        pure
        returns (bool)
    {
        for (uint256 i; i < votes.length && dueMask != 0; ++i) {
            // Outcome 0 stands for any that nobody has voted for.
            uint8 outcome = dueMask >> i & 1 == 1 || votes[i].outcome == UNRESOLVABLE ? 0 : votes[i].outcome;
            for (uint160 j; j < votes.length; ++j) {
                if (dueMask >> j & 1 == 1) votes[j] = SeatVote({isCast: true, outcome: outcome, executor: address(j)});
            }
            if (Panel.hasMajority(votes, outcome, REQUIRED_SEATS, executorCount)) return true;
        }
        return false;
    }
}
