// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @notice A judge's answer after the harness rules.
struct Verdict {
    /// @dev An index into the market's outcomes, or UNRESOLVABLE.
    uint8 outcome;
    uint16 confidenceBps;
    uint8 drivingTier;
    /// @dev What the judge itself said, before the confidence floor and the tier cap.
    uint8 judgedOutcome;
    uint16 judgedConfidenceBps;
    /// @dev An index into the market's subjects.
    uint8 subject;
    /// @dev Indexes into the dossier's entries, in the order cited.
    uint16[] citations;
    bytes32 rationaleHash;
}
