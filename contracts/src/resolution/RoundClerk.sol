// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IFrameworkRegistry} from "../interfaces/IFrameworkRegistry.sol";
import {DossierError, IHarness, VerdictError} from "../interfaces/IHarness.sol";
import {IMarket} from "../interfaces/IMarket.sol";
import {IOracle, JobKind, Request} from "../interfaces/IOracle.sol";
import {IPrompts, SeatRequest} from "../interfaces/IPrompts.sol";
import {IResolver} from "../interfaces/IResolver.sol";
import {IRoundClerk, RoundContext, Schedule} from "../interfaces/IRoundClerk.sol";
import {Blob} from "../libraries/Blob.sol";
import {DossierEntry} from "../libraries/Dossier.sol";
import {Evidence} from "../libraries/Evidence.sol";
import {DossierLimits} from "../types/Budgets.sol";
import {Settlement} from "../types/Settlement.sol";
import {Terms} from "../types/Terms.sol";
import {Verdict} from "../types/Verdict.sol";
import {Settlements} from "./Settlements.sol";

/// @notice See `IRoundClerk`.
contract RoundClerk is IRoundClerk {
    uint256 private constant MIN_LIFETIME = 1 hours;
    uint256 private constant MAX_LIFETIME = 3650 days;
    uint256 private constant MIN_DISPUTE_WINDOW = 2 hours;
    uint256 private constant MAX_DISPUTE_WINDOW = 14 days;
    uint256 private constant MIN_RESEARCH_DELAY = 1 hours;
    uint256 private constant MAX_RESEARCH_DELAY = 14 days;
    uint256 private constant MIN_TURNS = 10;
    uint256 private constant MAX_TURNS = 200;
    uint256 private constant MIN_TOKENS = 4096;
    uint256 private constant MAX_TOKENS = 32_768;
    uint32 private constant JUDGE_TOKENS = 8192;

    /// @notice The deployment's `Market`.
    IMarket public immutable MARKET;
    /// @inheritdoc IRoundClerk
    IFrameworkRegistry public immutable REGISTRY;
    /// @notice The deployment's `Prompts`.
    IPrompts public immutable PROMPTS;
    /// @notice The deployment's `Harness`.
    IHarness public immutable HARNESS;
    /// @notice The deployment's back end.
    IOracle public immutable ORACLE;

    /// @param market The `Market`.
    /// @param registry The `FrameworkRegistry`.
    /// @param prompts The prompt builder.
    /// @param harness The `Harness`.
    /// @param oracle The back end.
    constructor(IMarket market, IFrameworkRegistry registry, IPrompts prompts, IHarness harness, IOracle oracle) {
        MARKET = market;
        REGISTRY = registry;
        PROMPTS = prompts;
        HARNESS = harness;
        ORACLE = oracle;
    }

    /// @inheritdoc IRoundClerk
    function checkTerms(Terms calldata terms) external view {
        (uint256 earliest, uint256 latest) = (block.timestamp + MIN_LIFETIME, block.timestamp + MAX_LIFETIME);
        if (terms.resolutionTime < earliest || terms.resolutionTime > latest) {
            revert ResolutionTimeOutOfRange(terms.resolutionTime, earliest, latest);
        }
        if (terms.disputeWindow < MIN_DISPUTE_WINDOW || terms.disputeWindow > MAX_DISPUTE_WINDOW) {
            revert DisputeWindowOutOfRange(terms.disputeWindow, MIN_DISPUTE_WINDOW, MAX_DISPUTE_WINDOW);
        }
        if (terms.researchDelay < MIN_RESEARCH_DELAY || terms.researchDelay > MAX_RESEARCH_DELAY) {
            revert ResearchDelayOutOfRange(terms.researchDelay, MIN_RESEARCH_DELAY, MAX_RESEARCH_DELAY);
        }
        if (terms.poolClosesAt <= block.timestamp || terms.poolClosesAt > terms.resolutionTime) {
            revert PoolCloseOutOfRange(terms.poolClosesAt, block.timestamp + 1, terms.resolutionTime);
        }
        if (terms.maxTurns < MIN_TURNS || terms.maxTurns > MAX_TURNS) {
            revert MaxTurnsOutOfRange(terms.maxTurns, MIN_TURNS, MAX_TURNS);
        }
        if (terms.maxTokens < MIN_TOKENS || terms.maxTokens > MAX_TOKENS) {
            revert MaxTokensOutOfRange(terms.maxTokens, MIN_TOKENS, MAX_TOKENS);
        }
        if (!ORACLE.canRun(terms.model, terms.cliType)) revert IResolver.UnknownModel(terms.model, terms.cliType);
        PROMPTS.checkTerms(terms, REGISTRY.partSizes(terms.frameworkId), ORACLE.budgets());
    }

    /// @inheritdoc IRoundClerk
    function getSettlement(uint256 marketId) external view returns (Settlement memory) {
        return Settlements.computeSettlement(MARKET, marketId);
    }

    /// @inheritdoc IRoundClerk
    function getReservedEarlyBonds(uint256 marketId) external view returns (uint256) {
        IResolver resolver = MARKET.RESOLVER();
        return Settlements.countReservedEarlyBonds(resolver.resolution(marketId), resolver.getEarnings(marketId))
            * MARKET.MIN_LIQUIDITY();
    }

    /// @inheritdoc IRoundClerk
    function getSchedule(uint256 marketId) external view returns (Schedule memory) {
        Terms memory terms = MARKET.termsOf(marketId);
        return Schedule({
            closesAt: terms.resolutionTime,
            researchDelay: terms.researchDelay,
            allowsEarly: terms.earlyResolution,
            binding: keccak256(abi.encode(marketId, terms.frameworkId, terms.question, terms.sourceAllowlist))
        });
    }

    /// @inheritdoc IRoundClerk
    function getCloseTime(uint256 marketId) external view returns (uint256) {
        return MARKET.pool(marketId).closesAt;
    }

    /// @inheritdoc IRoundClerk
    function getDossierBytes(uint256 marketId, bool isEarly) external view returns (uint16) {
        Terms memory terms = MARKET.termsOf(marketId);
        return
            PROMPTS.getDossierLimits(terms, REGISTRY.partSizes(terms.frameworkId).judge, ORACLE.budgets(), isEarly)
            .total;
    }

    /// @inheritdoc IRoundClerk
    function readDossier(RoundContext calldata context, address answer)
        external
        view
        returns (DossierError errorCode, bytes memory evidence)
    {
        return HARNESS.checkDossier(MARKET.termsOf(context.marketId), Blob.read(answer), _getLimits(context));
    }

    /// @inheritdoc IRoundClerk
    function mergeDossiers(address[3] calldata dossiers, uint256 citedMask, uint256 totalBytes)
        external
        view
        returns (bytes memory)
    {
        bytes[3] memory evidence = [Blob.read(dossiers[0]), Blob.read(dossiers[1]), Blob.read(dossiers[2])];
        return HARNESS.mergeDossiers(evidence, citedMask, totalBytes);
    }

    /// @inheritdoc IRoundClerk
    function readVerdict(RoundContext calldata context, address answer)
        external
        view
        returns (VerdictError, Verdict memory)
    {
        return HARNESS.readVerdict(MARKET.termsOf(context.marketId), Blob.read(context.dossier), Blob.read(answer));
    }

    /// @inheritdoc IRoundClerk
    function hashPrompts(RoundContext calldata context, SeatRequest[] calldata requests)
        external
        view
        returns (bytes32[] memory)
    {
        Terms memory terms = MARKET.termsOf(context.marketId);
        (,, bytes memory judge) = REGISTRY.parts(terms.frameworkId);
        return PROMPTS.hashJudgeMessages(terms, judge, Blob.read(context.dossier), context.earlyAt, requests);
    }

    /// @inheritdoc IRoundClerk
    function buildRequest(RoundContext calldata context, JobKind kind, SeatRequest calldata seat, uint64 seed)
        external
        view
        returns (Request memory request)
    {
        Terms memory terms = MARKET.termsOf(context.marketId);
        (request.model, request.cliType, request.seed) = (terms.model, terms.cliType, seed);
        (bytes memory investigator, bytes memory schema, bytes memory judge) = REGISTRY.parts(terms.frameworkId);
        if (kind == JobKind.Research) {
            (request.maxTurns, request.maxTokens) = (terms.maxTurns, terms.maxTokens);
            request.prompt = PROMPTS.buildResearchPrompt(terms, investigator, schema, _getLimits(context), seat.seat);
        } else {
            request.maxTokens = JUDGE_TOKENS;
            request.prompt = PROMPTS.judgeMessages(terms, judge, Blob.read(context.dossier), context.earlyAt, seat);
        }
    }

    /// @inheritdoc IRoundClerk
    function readEvidence(address dossier, uint256 citedMask) external view returns (DossierEntry[] memory, uint256) {
        return (Evidence.readEntries(Blob.read(dossier)), citedMask);
    }

    function _getLimits(RoundContext calldata context) private view returns (DossierLimits memory) {
        return DossierLimits({total: context.dossierBytes, entry: ORACLE.budgets().entry});
    }
}
