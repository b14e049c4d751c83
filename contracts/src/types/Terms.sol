// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @dev The result of a market that cannot be decided. Everyone gets their net deposit back.
uint8 constant UNRESOLVABLE = 255;
/// @dev The finding of a dispute that an early verdict came too early. It is never a market's result.
uint8 constant TOO_EARLY = 254;

/// @notice What a market asks and how it will be judged. Nothing here ever changes.
struct Terms {
    string question;
    string criteria;
    string topic;
    /// @dev 2 to 32 labels. A binary market has No at 0 and Yes at 1.
    string[] outcomes;
    bytes32 frameworkId;
    /// @dev https prefixes, matched by origin and whole path segments.
    string[] sourceAllowlist;
    /// @dev A citation is this prefix followed by an entry's id.
    string dossierPathPrefix;
    string[] dossierSubjects;
    uint32 resolutionTime;
    /// @dev Seconds from the verdict to the last moment at which it can be disputed.
    uint32 disputeWindow;
    uint16 feeBps;
    string model;
    uint16 cliType;
    uint16 maxTurns;
    uint32 maxTokens;
    /// @dev Seconds from `resolutionTime` until the first round can start.
    uint32 researchDelay;
    /// @dev When the pool stops quoting. It is after the market's creation, and at most `resolutionTime`.
    uint32 poolClosesAt;
    /// @dev Whether anyone may bond a round before `resolutionTime`.
    bool earlyResolution;
}
