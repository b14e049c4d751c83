// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {DossierEntry} from "../libraries/Dossier.sol";
import {DisputeStatus, Progress, Resolution} from "../types/Resolution.sol";
import {RoundEarnings} from "../types/Settlement.sol";
import {Step} from "../types/Step.sol";
import {IOracle} from "./IOracle.sol";
import {IRoundClerk} from "./IRoundClerk.sol";

/// @notice Resolves a market in up to three rounds, each of two researchers and a panel of judges. It holds no funds.
/// @dev Assumes that the oracle reports its executors' answers, and that a job's result never changes. A dishonest
/// oracle can cause a wrong verdict. An unresponsive or reverting one can only delay refunds until the timeout.
/// In the events, `attempt` is the round, or zero in an early one.
interface IResolver {
    /// @notice Emitted for each research job of the round that `starter` paid for.
    event InvestigationStarted(
        uint256 indexed marketId, uint32 attempt, uint64 jobId, address indexed starter, bytes32 requestBinding
    );
    /// @notice Emitted when a dossier is accepted. `dossierHash` is its SHA-256.
    event InvestigationDelivered(uint256 indexed marketId, uint32 attempt, bytes32 dossierHash);
    /// @notice Emitted when a judge job is opened. `promptHash` is the keccak256 of its messages.
    event JudgmentStarted(uint256 indexed marketId, uint32 attempt, uint64 jobId, bytes32 promptHash);
    /// @notice Emitted when a round proposes a verdict.
    event JudgmentDelivered(uint256 indexed marketId, uint32 attempt, uint8 outcome, uint16 confidenceBps);
    /// @notice Emitted when a judge's answer is rejected. `errorCode` is a `VerdictError`.
    event MalformedVerdict(uint256 indexed marketId, uint32 attempt, uint8 errorCode);
    /// @notice Emitted when a job fails, or a dossier is rejected. See `StepKind` for `code`.
    event AttemptStepFailed(uint256 indexed marketId, uint32 attempt, uint8 stepKind, uint8 code);

    /// @notice Thrown if the oracle cannot run `model` with the agent `cliType`.
    error UnknownModel(string model, uint16 cliType);

    /// @notice Thrown if a round that is not an early one is started before the timestamp `closesAt`.
    error StillTrading(uint256 closesAt);
    /// @notice Thrown if a round is started before the timestamp `opensAt`.
    error RoundNotOpen(uint256 opensAt);
    /// @notice Thrown if a round is started while another is running.
    error RoundRunning();
    /// @notice Thrown by `startEarlyRound` if the terms forbid it, or the close is less than the research delay away.
    error EarlyRoundNotAllowed();
    /// @notice Thrown if a round or a retry is started after the timestamp `expiredAt`.
    error ResolutionExpired(uint256 expiredAt);
    /// @notice Thrown if a round or a retry is started after the verdict.
    error AlreadyJudged();
    /// @notice Thrown if the wei `sent` differs from `fee`.
    error WrongFee(uint256 sent, uint256 fee);
    /// @notice Thrown by `retryJudgment` if no round is running, or one of its jobs is open.
    error NoRetryDue();
    /// @notice Thrown by `retryJudgment` before the timestamp `retryAt`.
    error RetryPaused(uint256 retryAt);
    /// @notice Thrown if this contract did not open `jobId`, and by `requestOf` for a job that has been processed.
    error UnknownJob(uint64 jobId);
    /// @notice Thrown by `reopen` if `caller` is not the court.
    error NotCourt(address caller);
    /// @notice Thrown by `reopen` unless the market has a verdict from an early round.
    error NoEarlyVerdict();

    /// @notice Thrown if there is no verdict. Without one, the market is void after the timestamp `voidAfter`.
    error NoVerdictYet(uint256 voidAfter);
    /// @notice Thrown by `IRoundClerk.getSettlement` if a job ended before the timeout and `advance` has not processed it.
    error AnswerUnread();
    /// @notice Thrown by `IRoundClerk.getSettlement` until the timestamp `closesAt` has passed.
    error DisputeWindowOpen(uint256 closesAt);
    /// @notice Thrown by `IRoundClerk.getSettlement` while a case or a vote can still change the result.
    error UnderDispute();

    /// @notice Starts the next round. Anyone may call it once that round opens, sending `investigationFee`.
    /// @param marketId The market's id.
    function startInvestigation(uint256 marketId) external payable;

    /// @notice Like `startInvestigation`, with a chosen keyholder, so that no single keyholder can block a resolution.
    /// @param marketId The market's id.
    /// @param keyholder The account whose secret the research jobs use, or zero for the deployment's.
    function startInvestigationWith(uint256 marketId, address keyholder) external payable;

    /// @notice Starts a round before the close, for `investigationFee` and a bond of `IMarket.MIN_LIQUIDITY`.
    /// @dev The bond is returned with the payouts, unless the seats or the court find the request too early.
    /// @param marketId The market's id.
    function startEarlyRound(uint256 marketId) external payable;

    /// @notice Processes ended jobs, and opens those that are due and paid for.
    /// @param marketId The market's id.
    function advance(uint256 marketId) external;

    /// @notice Opens the jobs that are due again after a failure. The caller sends `Progress.fee`.
    /// @param marketId The market's id.
    function retryJudgment(uint256 marketId) external payable;

    /// @notice Like `retryJudgment`, with a chosen keyholder.
    /// @param marketId The market's id.
    /// @param keyholder The account whose secret the research jobs use, or zero for the deployment's.
    function retryJudgmentWith(uint256 marketId, address keyholder) external payable;

    /// @notice Clears an early verdict and resumes trading. Only the court may call it.
    /// @param marketId The market's id.
    /// @param challenger Who receives the early bond, or zero for the liquidity providers.
    function reopen(uint256 marketId, address challenger) external;

    /// @notice Returns what a market's rounds have earned so far.
    /// @param marketId The market's id.
    function getEarnings(uint256 marketId) external view returns (RoundEarnings memory);

    /// @notice Returns the state of a market's resolution.
    /// @param marketId The market's id.
    function resolution(uint256 marketId) external view returns (Resolution memory);

    /// @notice Returns the timeout, and what a running round is waiting for.
    /// @param marketId The market's id.
    function getProgress(uint256 marketId) external view returns (Progress memory);

    /// @notice Returns one entry of a market's journal.
    /// @param marketId The market's id.
    /// @param index The zero-based index.
    function step(uint256 marketId, uint256 index) external view returns (Step memory);

    /// @notice Returns the market for which a job was opened.
    /// @param jobId The job's id.
    function getJobMarket(uint64 jobId) external view returns (uint256);

    /// @notice Returns the latest merged dossier, and `Resolution.citedMask`.
    /// @param marketId The market's id.
    function getEvidence(uint256 marketId) external view returns (DossierEntry[] memory entries, uint256 citedMask);

    /// @notice Returns the raw answer of the first seat that voted for the verdict, or nothing if none did.
    /// @param marketId The market's id.
    function getLeadAnswer(uint256 marketId) external view returns (bytes memory);

    /// @notice Returns the status of a market's disputes, which is zero in a deployment without a court.
    /// @param marketId The market's id.
    function getDisputeStatus(uint256 marketId) external view returns (DisputeStatus memory);

    /// @notice Returns the wei that a round costs.
    function investigationFee() external view returns (uint256);

    /// @notice Returns the deployment's `RoundClerk`.
    function ROUND_CLERK() external view returns (IRoundClerk);

    /// @notice Returns the deployment's back end.
    function ORACLE() external view returns (IOracle);

    /// @notice Returns the deployment's `Court`, or zero.
    function COURT() external view returns (address);
}
