// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @notice A back end's prompt size limits, in bytes after escaping. The framework and the market take what they
/// need, and the dossier gets the rest.
struct Budgets {
    /// @dev The whole prompt of a research or snapshot job.
    uint16 agentPrompt;
    /// @dev The whole messages array of an inference job.
    uint16 messages;
    /// @dev The maximum size of a market with any framework, which bounds the gas of storing it.
    uint16 maxMarket;
    /// @dev The minimum size that every accepted market leaves for its dossier.
    uint16 minDossier;
    /// @dev The maximum size of a dossier, bounded by the result size and the gas of one transaction.
    uint16 maxDossier;
    /// @dev One line of a dossier.
    uint16 entry;
}

/// @notice The size limits of one market's dossier, in bytes of the lines that the judge reads.
struct DossierLimits {
    uint16 total;
    uint16 entry;
}
