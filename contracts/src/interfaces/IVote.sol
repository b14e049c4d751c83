// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @notice The part of `Vote` that `Court` calls.
interface IVote {
    /// @notice Opens a market's vote. Only `Court` may call it.
    /// @param marketId The market's id.
    /// @param standingOutcome The result after the court's case.
    /// @param caller The account that called the vote.
    /// @param text The caller's argument to voters.
    /// @param seed The head of the closed case's log, from which the moments are drawn.
    /// @param closedAt When the case closed. Every moment is earlier.
    function open(
        uint256 marketId,
        uint8 standingOutcome,
        address caller,
        string calldata text,
        bytes32 seed,
        uint32 closedAt
    ) external;

    /// @notice Returns a vote's result. Reverts until the reveal phase has ended.
    /// @param marketId The market's id.
    /// @return carried Whether `outcome` replaces the standing result.
    /// @return outcome The result after the vote.
    /// @return hasBallots Whether any ballot was revealed.
    function result(uint256 marketId) external view returns (bool carried, uint8 outcome, bool hasBallots);

    /// @notice Returns a voter's part of `amount`, in proportion to the revealed weights and rounded down.
    /// @param marketId The market's id.
    /// @param voter A voter whose ballot was revealed.
    /// @param amount The amount that the voters share.
    function computeShare(uint256 marketId, address voter, uint256 amount) external view returns (uint256);

    /// @notice Returns the voting token, or zero in a deployment without votes.
    function TOKEN() external view returns (address);
}
