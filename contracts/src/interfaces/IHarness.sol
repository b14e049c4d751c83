// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {DossierLimits} from "../types/Budgets.sol";
import {Terms} from "../types/Terms.sol";
import {Verdict} from "../types/Verdict.sol";

/// @dev Why a dossier is rejected. The first seven members match `JsonError`.
enum DossierError {
    None,
    TooLong,
    NotUtf8,
    NotJson,
    BadEscape,
    DuplicateKey,
    TooComplex,
    NoEntries,
    TooManyEntries,
    BadId,
    BadTier,
    NoText,
    BadSource,
    RepeatedId,
    UnlistedSubject,
    SourceNotAllowed,
    EntryOverBudget,
    OverBudget
}

/// @dev Why an answer is rejected. The first seven members match `JsonError`.
enum VerdictError {
    None,
    TooLong,
    NotUtf8,
    NotJson,
    BadEscape,
    DuplicateKey,
    TooComplex,
    BadOutcome,
    BadConfidence,
    BadTier,
    UnlistedSubject,
    NoRationale,
    NoCitations,
    TooManyCitations,
    UnknownCitation,
    QuoteNotFound,
    /// A decisive answer with `confidence_bps` of 100 or less, which is a percentage or a fraction.
    WrongConfidenceScale
}

/// @notice Validates a model's output. Stateless, and does not revert on any text.
interface IHarness {
    /// @notice Validates an investigator's answer.
    /// @param terms The market's terms.
    /// @param dossier The raw answer.
    /// @param limits The size limits in bytes.
    /// @return errorCode The first error, or `None`.
    /// @return evidence An accepted dossier's entries, in the form of `Evidence`.
    function checkDossier(Terms calldata terms, bytes calldata dossier, DossierLimits calldata limits)
        external
        pure
        returns (DossierError errorCode, bytes memory evidence);

    /// @notice Merges a round's dossiers. See `Merge`.
    /// @param evidence The previous round's merged dossier, which may be empty, and then each researcher's.
    /// @param citedMask Bit N is set if the previous round cited entry N of its dossier.
    /// @param totalBytes The size limit of the merged dossier's lines.
    /// @return The merged dossier, in the form of `Evidence`.
    function mergeDossiers(bytes[3] calldata evidence, uint256 citedMask, uint256 totalBytes)
        external
        pure
        returns (bytes memory);

    /// @notice Parses and validates a judge's answer, and applies the confidence floor and cap. The verdict is zero
    /// unless the error is `None`.
    /// @param terms The market's terms.
    /// @param evidence The merged dossier.
    /// @param answer The model's raw answer.
    function readVerdict(Terms calldata terms, bytes calldata evidence, bytes calldata answer)
        external
        pure
        returns (VerdictError, Verdict memory);
}
