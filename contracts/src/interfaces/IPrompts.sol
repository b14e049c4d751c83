// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Budgets, DossierLimits} from "../types/Budgets.sol";
import {Terms} from "../types/Terms.sol";
import {PartSizes} from "./IFrameworkRegistry.sol";
import {VerdictError} from "./IHarness.sol";

enum TermsField {
    Question,
    Criteria,
    Topic,
    Outcomes,
    SourceAllowlist,
    DossierPathPrefix,
    DossierSubjects,
    Model
}

enum TextError {
    None,
    Empty,
    TooLong,
    NotUtf8,
    /// Only the criteria may hold one, a line feed.
    ControlCharacter,
    /// The name of Ritual's secret; see `Escape.containsSecretName`.
    SecretName,
    /// A leading or trailing space.
    Padded,
    /// The same as an earlier item, whatever the case of its ASCII letters.
    Repeated,
    /// A label that the judge would confuse: "Unresolvable", "Too early", or "Yes" before "No".
    Misleading,
    /// A subject that contains `|`, the field separator of a dossier line.
    Separator,
    NotSourcePrefix,
    /// See `Invisible`.
    InvisibleCharacter
}

/// @notice What one seat's prompt depends on, besides the market and the dossier.
/// @param malformedCount How many of the seat's answers in this round were rejected. The prompt names `lastError`,
/// because a new seed has no effect at temperature 0.
struct SeatRequest {
    uint8 seat;
    uint8 malformedCount;
    VerdictError lastError;
}

/// @notice Builds every prompt of a resolution. Stateless.
interface IPrompts {
    /// @notice Thrown by `checkTerms` if the text of `field` is invalid because of `cause`.
    /// @param index The item's index if `field` is a list, otherwise zero.
    error BadText(TermsField field, uint256 index, TextError cause);
    /// @notice Thrown by `checkTerms` if the list `field` has `count` items, outside `min` to `max`.
    error BadCount(TermsField field, uint256 count, uint256 min, uint256 max);
    /// @notice Thrown when the market's texts do not fit the prompts beside its framework.
    /// @param excessBytes How much shorter they must be.
    error OverBudget(uint256 excessBytes);

    /// @notice Reverts unless the terms' texts are valid and every prompt fits its limit.
    /// @dev Also rejects empty or repeated labels and subjects, malformed sources, invalid UTF-8, invisible characters,
    /// and control characters other than a line feed in the criteria.
    /// @param terms The market's terms.
    /// @param framework The sizes of the framework's parts.
    /// @param budgets The back end's prompt size limits.
    function checkTerms(Terms calldata terms, PartSizes calldata framework, Budgets calldata budgets) external pure;

    /// @notice Returns the dossier's limits: the bytes that remain in the judge's messages.
    /// @param terms The market's terms.
    /// @param judgeBytes The size of judge.md after escaping.
    /// @param budgets The back end's prompt size limits.
    /// @param isEarly Whether the round is an early one, whose prompt has one more line.
    function getDossierLimits(Terms calldata terms, uint256 judgeBytes, Budgets calldata budgets, bool isEarly)
        external
        pure
        returns (DossierLimits memory);

    /// @notice Builds the investigator's prompt.
    /// @param terms The market's terms.
    /// @param investigator The content of investigator.md.
    /// @param schema The dossier's JSON schema.
    /// @param limits The size limits in bytes.
    /// @param researcher 0 or 1. Their prompts differ, so that their dossiers do at temperature 0.
    function buildResearchPrompt(
        Terms calldata terms,
        bytes calldata investigator,
        bytes calldata schema,
        DossierLimits calldata limits,
        uint256 researcher
    ) external pure returns (string memory);

    /// @notice Builds one seat's chat messages, as a JSON array.
    /// @param terms The market's terms.
    /// @param judge The content of judge.md.
    /// @param evidence The merged dossier.
    /// @param earlyAt The start of an early round, or zero in any other.
    /// @param request The seat and its rejected answers.
    function judgeMessages(
        Terms calldata terms,
        bytes calldata judge,
        bytes calldata evidence,
        uint32 earlyAt,
        SeatRequest calldata request
    ) external pure returns (string memory);

    /// @notice Returns the keccak256 of `judgeMessages` for each of `requests`, and escapes the texts only once.
    /// @param terms The market's terms.
    /// @param judge The content of judge.md.
    /// @param evidence The merged dossier.
    /// @param earlyAt The start of an early round, or zero in any other.
    /// @param requests The seats and their rejected answers.
    function hashJudgeMessages(
        Terms calldata terms,
        bytes calldata judge,
        bytes calldata evidence,
        uint32 earlyAt,
        SeatRequest[] calldata requests
    ) external pure returns (bytes32[] memory);
}
