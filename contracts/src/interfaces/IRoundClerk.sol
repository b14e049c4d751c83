// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {DossierEntry} from "../libraries/Dossier.sol";
import {Settlement} from "../types/Settlement.sol";
import {Terms} from "../types/Terms.sol";
import {Verdict} from "../types/Verdict.sol";
import {DossierError, VerdictError} from "./IHarness.sol";
import {IFrameworkRegistry} from "./IFrameworkRegistry.sol";
import {JobKind, Request} from "./IOracle.sol";
import {SeatRequest} from "./IPrompts.sol";

/// @notice Identifies a round's inputs.
/// @param dossier A blob in the form of `Evidence`: the latest merged dossier, or zero.
/// @param earlyAt The start of an early round, or zero in any other.
/// @param dossierBytes The result of `getDossierBytes`.
struct RoundContext {
    uint256 marketId;
    address dossier;
    uint32 earlyAt;
    uint16 dossierBytes;
}

/// @notice The part of `Terms` that `Resolver` needs.
/// @param binding The request binding: the hash of the market's id, framework, question and sources.
struct Schedule {
    uint32 closesAt;
    uint32 researchDelay;
    bool allowsEarly;
    bytes32 binding;
}

/// @notice The reads of a resolution that do not fit in `Resolver`. It passes a market's terms and framework to
/// `Prompts` and `Harness`, and computes its settlement. It has no state.
interface IRoundClerk {
    /// @notice Thrown by `checkTerms` if `resolutionTime` is outside `earliest` to `latest`.
    error ResolutionTimeOutOfRange(uint256 resolutionTime, uint256 earliest, uint256 latest);
    /// @notice Thrown by `checkTerms` if `window` is outside `min` to `max` seconds.
    error DisputeWindowOutOfRange(uint256 window, uint256 min, uint256 max);
    /// @notice Thrown by `checkTerms` if `researchDelay` is outside `min` to `max` seconds.
    error ResearchDelayOutOfRange(uint256 researchDelay, uint256 min, uint256 max);
    /// @notice Thrown by `checkTerms` if `poolClosesAt` is outside `earliest` to `latest`.
    error PoolCloseOutOfRange(uint256 poolClosesAt, uint256 earliest, uint256 latest);
    /// @notice Thrown by `checkTerms` if `maxTurns` is outside `min` to `max`.
    error MaxTurnsOutOfRange(uint256 maxTurns, uint256 min, uint256 max);
    /// @notice Thrown by `checkTerms` if `maxTokens` is outside `min` to `max`.
    error MaxTokensOutOfRange(uint256 maxTokens, uint256 min, uint256 max);

    /// @notice Reverts unless a market with these terms can be resolved.
    /// @param terms The market's terms.
    function checkTerms(Terms calldata terms) external view;

    /// @notice Returns a market's result and awards, or reverts with the reason that it is not decided.
    /// @param marketId The market's id.
    function getSettlement(uint256 marketId) external view returns (Settlement memory);

    /// @notice Returns the sum of a market's early bonds that are not lost: those that are awarded, and that of a running
    /// round or a standing verdict.
    /// @param marketId The market's id.
    function getReservedEarlyBonds(uint256 marketId) external view returns (uint256);

    /// @notice Returns a market's times and its request binding.
    /// @param marketId The market's id.
    function getSchedule(uint256 marketId) external view returns (Schedule memory);

    /// @notice Returns the timestamp at which a market's trading closes.
    /// @param marketId The market's id.
    function getCloseTime(uint256 marketId) external view returns (uint256);

    /// @notice Returns the size limit of a round's dossiers.
    /// @param marketId The market's id.
    /// @param isEarly Whether the round is an early one.
    function getDossierBytes(uint256 marketId, bool isEarly) external view returns (uint16);

    /// @notice Validates a researcher's answer.
    /// @param context The round.
    /// @param answer The blob of the answer.
    /// @return errorCode The first error, or `None`.
    /// @return evidence An accepted dossier, in the form of `Evidence`.
    function readDossier(RoundContext calldata context, address answer)
        external
        view
        returns (DossierError errorCode, bytes memory evidence);

    /// @notice Like `IHarness.mergeDossiers`, with the blob of each dossier.
    function mergeDossiers(address[3] calldata dossiers, uint256 citedMask, uint256 totalBytes)
        external
        view
        returns (bytes memory);

    /// @notice Validates a seat's answer.
    /// @param context The round.
    /// @param answer The blob of the answer.
    function readVerdict(RoundContext calldata context, address answer)
        external
        view
        returns (VerdictError, Verdict memory);

    /// @notice Returns the hash of each seat's prompt.
    /// @param context The round.
    /// @param requests The seats and their rejected answers.
    function hashPrompts(RoundContext calldata context, SeatRequest[] calldata requests)
        external
        view
        returns (bytes32[] memory);

    /// @notice Builds a job's input.
    /// @param context The round.
    /// @param kind `Research` or `Inference`.
    /// @param seat The researcher or the seat.
    /// @param seed The sampling seed.
    function buildRequest(RoundContext calldata context, JobKind kind, SeatRequest calldata seat, uint64 seed)
        external
        view
        returns (Request memory);

    /// @notice Returns the result of `IResolver.getEvidence`.
    /// @param dossier The blob of the merged dossier.
    /// @param citedMask Returned unchanged.
    function readEvidence(address dossier, uint256 citedMask) external view returns (DossierEntry[] memory, uint256);

    /// @notice Returns the deployment's `FrameworkRegistry`.
    function REGISTRY() external view returns (IFrameworkRegistry);
}
