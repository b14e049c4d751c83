// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @notice The vote on one market.
/// @dev Clients verify these slots with storage proofs, so their order is part of the interface.
struct Poll {
    /// @dev The second before the market was created.
    uint32 weightsAt;
    uint32 commitBy;
    uint32 revealBy;
    uint32 messages;
    uint8 outcomes;
    uint8 standingOutcome;
    uint8 leader;
    /// @dev The minimum weight that a new result needs.
    uint256 quorum;
    uint256 revealed;
    /// @dev The head of the case's log, from which the later timestamps at which weights are also read are drawn.
    bytes32 seed;
    /// @dev When the case closed. Every drawn timestamp is earlier.
    uint32 closedAt;
}

struct Ballot {
    bytes32 commitment;
    bool revealed;
    uint8 outcome;
}

struct Message {
    address author;
    uint32 time;
    /// @dev A blob.
    address text;
}
