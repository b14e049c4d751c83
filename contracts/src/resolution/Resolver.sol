// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IDisputeStatus} from "../interfaces/IDisputeStatus.sol";
import {IMarket} from "../interfaces/IMarket.sol";
import {Fees, IOracle, IOracleClient, Job, JobState} from "../interfaces/IOracle.sol";
import {IResolver} from "../interfaces/IResolver.sol";
import {IRoundClerk, Schedule} from "../interfaces/IRoundClerk.sol";
import {Blob} from "../libraries/Blob.sol";
import {Collateral} from "../libraries/Collateral.sol";
import {DossierEntry} from "../libraries/Dossier.sol";
import {Panel, SeatVote} from "../libraries/Panel.sol";
import {
    DisputeStatus,
    LAST_ROUND,
    MAX_SEATS,
    NextStep,
    Progress,
    RESEARCHER_COUNT,
    Resolution,
    RoundPhase
} from "../types/Resolution.sol";
import {RoundState, Seat, SeatState} from "../types/Round.sol";
import {Award, ROUND_PAY_DIVISOR, RoundEarnings} from "../types/Settlement.sol";
import {StepKind} from "../types/Step.sol";
import {UNRESOLVABLE} from "../types/Terms.sol";
import {RoundJobs} from "./RoundJobs.sol";
import {RoundRules} from "./RoundRules.sol";
import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";
import {LibCall} from "solady/utils/LibCall.sol";
import {SafeCastLib} from "solady/utils/SafeCastLib.sol";
import {SafeTransferLib} from "solady/utils/SafeTransferLib.sol";

/// @notice See `IResolver`. This file starts, pauses and ends rounds.
contract Resolver is RoundJobs {
    using Collateral for address;
    using SafeCastLib for uint256;

    uint256 private constant TIMEOUT = 30 days;
    uint256 private constant MAX_TIMEOUT = 90 days;
    uint256 private constant SECOND_ROUND_DELAY = 1 days;
    uint256 private constant THIRD_ROUND_DELAY = 3 days;
    uint256 private constant EARLY_COOLDOWN = 1 days;
    uint256 private constant MIN_PAUSE = 5 minutes;
    uint256 private constant MAX_PAUSE = 12 hours;
    /// @dev After a chosen keyholder's jobs have failed, only the deployment's may retry for this long.
    uint256 private constant KEYHOLDER_DELAY = 1 hours;
    /// @dev Those beyond a round's seats pay for retries.
    uint256 private constant PREPAID_JUDGMENTS = 6;
    /// @dev A call that has used more leaves the next result, the merge or the prompts to another call, so that each fits
    /// the transaction gas cap. They count gas used, not gas left, so the caller's gas limit does not decide it.
    uint256 private constant MAX_GAS_BEFORE_RESULT = 1_200_000;
    uint256 private constant MAX_GAS_BEFORE_PROMPTS = 5_000_000;

    /// @notice The deployment's `Market`.
    IMarket public immutable MARKET;
    /// @inheritdoc IResolver
    IRoundClerk public immutable ROUND_CLERK;
    /// @inheritdoc IResolver
    IOracle public immutable ORACLE;
    /// @inheritdoc IResolver
    address public immutable COURT;

    /// @param market The `Market`, which must be deployed already.
    /// @param clerk The `RoundClerk`.
    /// @param oracle The back end.
    /// @param court The `Court`.
    constructor(IMarket market, IRoundClerk clerk, IOracle oracle, address court) {
        MARKET = market;
        ROUND_CLERK = clerk;
        ORACLE = oracle;
        COURT = court;
        address collateral = market.COLLATERAL();
        if (collateral != address(0)) SafeTransferLib.safeApprove(collateral, address(market), type(uint256).max);
    }

    /// @inheritdoc IResolver
    function startInvestigation(uint256 marketId) external payable {
        startInvestigationWith(marketId, address(0));
    }

    /// @inheritdoc IResolver
    function startInvestigationWith(uint256 marketId, address keyholder) public payable {
        Resolution storage state = _resolutions[marketId];
        Schedule memory schedule = ROUND_CLERK.getSchedule(marketId);
        if (block.timestamp < schedule.closesAt) revert StillTrading(schedule.closesAt);
        _requireUndecided(marketId);
        if (state.phase != RoundPhase.Idle) {
            // An early round that an outage has stalled gives way, and its bond is returned.
            if (!state.isEarly || getProgress(marketId).hasUnreadResult) revert RoundRunning();
            _awardEarlyBond(marketId, _rounds[marketId].starter);
        }
        uint256 opensAt = state.round == 0 ? schedule.closesAt + schedule.researchDelay : state.nextAt;
        if (block.timestamp < opensAt) revert RoundNotOpen(opensAt);

        (state.round, state.isEarly) = (state.round + 1, false);
        _startRound(marketId, keyholder, msg.value);
    }

    /// @inheritdoc IResolver
    function startEarlyRound(uint256 marketId) external payable {
        Resolution storage state = _resolutions[marketId];
        Schedule memory schedule = ROUND_CLERK.getSchedule(marketId);
        // Just before the close, an early round would avoid the research delay.
        if (!schedule.allowsEarly || block.timestamp + schedule.researchDelay > schedule.closesAt) {
            revert EarlyRoundNotAllowed();
        }
        _requireUndecided(marketId);
        if (state.phase != RoundPhase.Idle) revert RoundRunning();
        if (block.timestamp < state.nextAt) revert RoundNotOpen(state.nextAt);

        (address collateral, uint256 bond) = (MARKET.COLLATERAL(), MARKET.MIN_LIQUIDITY());
        uint256 nativeBond = Math.min(collateral == address(0) ? bond : 0, msg.value);
        state.isEarly = true;
        ++_rounds[marketId].earlyCount;
        _startRound(marketId, address(0), msg.value - nativeBond);
        collateral.collect(bond, nativeBond);
        MARKET.rewardProviders{value: nativeBond}(marketId, bond);
    }

    /// @inheritdoc IResolver
    function retryJudgment(uint256 marketId) external payable {
        retryJudgmentWith(marketId, address(0));
    }

    /// @inheritdoc IResolver
    function retryJudgmentWith(uint256 marketId, address keyholder) public payable {
        _requireUndecided(marketId);
        Progress memory progress = getProgress(marketId);
        if (!progress.isPaused) revert NoRetryDue();
        bool isDelayed = keyholder != address(0) && _rounds[marketId].hasOwnKeyholder;
        uint256 retryAt = progress.dueAt + (isDelayed ? KEYHOLDER_DELAY : 0);
        if (block.timestamp < retryAt) revert RetryPaused(retryAt);
        _prepay(msg.value, progress.fee);
        _payAndOpenJobs(marketId, keyholder);
    }

    /// @inheritdoc IResolver
    function advance(uint256 marketId) public {
        uint256 initialGas = gasleft();
        uint256 timeoutAt = _getTimeout(marketId);
        (bool hasRead, bool hasOpenJob) = (false, false);
        for (uint256 i; i < _getSeatCount(marketId); ++i) {
            Seat storage seat = _rounds[marketId].seats[i];
            if (seat.state != SeatState.Open) continue;
            if (hasRead && initialGas - gasleft() > MAX_GAS_BEFORE_RESULT) return;
            // After the timeout no job is scheduled, so that an oracle that reverts cannot block refunds.
            Job memory job = block.timestamp > timeoutAt ? ORACLE.job(seat.jobId) : ORACLE.refreshJob(seat.jobId);
            if (_hasEndedBy(job, timeoutAt)) {
                _readResult(marketId, i, job);
                hasRead = true;
                continue;
            }
            hasOpenJob = true;
            if (job.state == JobState.Waiting && block.timestamp <= timeoutAt) {
                _resolutions[marketId].lastActivityAt = block.timestamp.toUint32();
            }
        }
        if (hasOpenJob) return;
        if (hasRead) _concludePhase(marketId);
        if (block.timestamp > timeoutAt || initialGas - gasleft() > MAX_GAS_BEFORE_PROMPTS) return;

        Seat[MAX_SEATS] storage seats = _rounds[marketId].seats;
        bool isResearched = seats[0].state == SeatState.Done && seats[1].state == SeatState.Done;
        if (isResearched && _resolutions[marketId].phase == RoundPhase.Research) {
            _mergeDossiers(marketId);
            _enterPhase(marketId, RoundPhase.Judging);
            if (initialGas - gasleft() > MAX_GAS_BEFORE_PROMPTS) return;
        }
        Progress memory progress = getProgress(marketId);
        if (progress.isPaused && progress.fee == 0 && block.timestamp >= progress.dueAt) {
            _payAndOpenJobs(marketId, address(0));
        }
    }

    /// @inheritdoc IOracleClient
    /// @dev The sender is not checked, because `advance` is permissionless and has the same effect.
    function onJobEnded(uint64 jobId) external {
        advance(getJobMarket(jobId));
    }

    /// @inheritdoc IResolver
    function reopen(uint256 marketId, address challenger) external {
        Resolution storage state = _resolutions[marketId];
        if (msg.sender != COURT) revert NotCourt(msg.sender);
        if (state.verdictAt == 0 || !state.isEarly) revert NoEarlyVerdict();
        (state.verdictAt, state.outcome, state.confidenceBps) = (0, 0, 0);
        _rounds[marketId].reopenedAt = block.timestamp.toUint32();
        _startCooldown(marketId);
        if (challenger != address(0)) _awardEarlyBond(marketId, challenger);
        _appendRoundStep(marketId, StepKind.Reopened, 0, challenger);
        MARKET.setHalted(marketId, false);
    }

    /// @inheritdoc IResolver
    function getEarnings(uint256 marketId) external view returns (RoundEarnings memory) {
        RoundState storage round = _rounds[marketId];
        return RoundEarnings({starter: round.starter, earlyAwardCount: round.earlyAwardCount, awards: round.awards});
    }

    /// @inheritdoc IResolver
    function resolution(uint256 marketId) external view returns (Resolution memory) {
        return _resolutions[marketId];
    }

    /// @inheritdoc IResolver
    function getEvidence(uint256 marketId) external view returns (DossierEntry[] memory, uint256) {
        Resolution storage state = _resolutions[marketId];
        bytes memory data = LibCall.staticCallContract(
            address(ROUND_CLERK), abi.encodeCall(IRoundClerk.readEvidence, (state.dossier, state.citedMask))
        );
        // The clerk's return data is passed on as it is, because a decoder and an encoder would not fit this contract.
        assembly ("memory-safe") {
            return(add(data, 0x20), mload(data))
        }
    }

    /// @inheritdoc IResolver
    function getLeadAnswer(uint256 marketId) external view returns (bytes memory answer) {
        Resolution storage state = _resolutions[marketId];
        for (uint256 i; state.verdictAt != 0 && i < RoundRules.getSeatCount(state); ++i) {
            Seat storage seat = _rounds[marketId].seats[i];
            if (seat.state == SeatState.Done && seat.outcome == state.outcome) {
                return Blob.read(ORACLE.job(seat.jobId).text);
            }
        }
    }

    /// @inheritdoc IResolver
    function getProgress(uint256 marketId) public view returns (Progress memory progress) {
        progress.timeoutAt = _getTimeout(marketId).toUint32();
        uint256 seatCount = _getSeatCount(marketId);
        if (seatCount == 0) return progress;

        (progress.nextStep, progress.dueAt, progress.isPaused) = (NextStep.Advance, type(uint32).max, true);
        for (uint256 i; i < seatCount; ++i) {
            Seat storage seat = _rounds[marketId].seats[i];
            if (seat.state != SeatState.Open) continue;
            progress.isPaused = false;
            Job memory job = ORACLE.job(seat.jobId);
            if (_hasEndedBy(job, progress.timeoutAt)) progress.hasUnreadResult = true;
            if (job.state == JobState.Waiting) progress.nextStep = NextStep.AwaitOracle;
            uint32 dueAt = job.state == JobState.Running ? job.deadline + 1 : 0;
            if (dueAt < progress.dueAt) progress.dueAt = dueAt;
        }
        if (progress.hasUnreadResult) progress.nextStep = NextStep.Advance;
        if (!progress.isPaused) return progress;

        progress.dueAt = _resolutions[marketId].nextAt;
        progress.fee = Math.zeroFloorSub(_getDueCost(marketId), _rounds[marketId].spareFees);
        if (progress.fee != 0) progress.nextStep = NextStep.Retry;
    }

    /// @inheritdoc IResolver
    function getDisputeStatus(uint256 marketId) external view returns (DisputeStatus memory court) {
        if (COURT != address(0)) court = IDisputeStatus(COURT).getDisputeStatus(marketId);
    }

    /// @inheritdoc IResolver
    function investigationFee() public view returns (uint256) {
        Fees memory fees = ORACLE.fees();
        return RESEARCHER_COUNT * fees.research + PREPAID_JUDGMENTS * fees.inference;
    }

    function _getOracle() internal view override returns (IOracle) {
        return ORACLE;
    }

    function _getClerk() internal view override returns (IRoundClerk) {
        return ROUND_CLERK;
    }

    function _startRound(uint256 marketId, address keyholder, uint256 value) private {
        Resolution storage state = _resolutions[marketId];
        RoundState storage round = _rounds[marketId];
        _prepay(value, investigationFee());
        (round.starter, round.dossierBytes) = (msg.sender, ROUND_CLERK.getDossierBytes(marketId, state.isEarly));
        round.spareFees = ((PREPAID_JUDGMENTS - RoundRules.getSeatCount(state)) * ORACLE.fees().inference).toUint96();
        (state.startedAt, state.executorCount) =
        (block.timestamp.toUint32(), ORACLE.getTrustedExecutorCount().toUint8());
        _appendRoundStep(marketId, StepKind.RoundStarted, state.executorCount, msg.sender);
        _enterPhase(marketId, RoundPhase.Research);
        _openDueJobs(marketId, keyholder);
    }

    function _payAndOpenJobs(uint256 marketId, address keyholder) private {
        RoundState storage round = _rounds[marketId];
        round.spareFees = Math.zeroFloorSub(round.spareFees, _getDueCost(marketId)).toUint96();
        _openDueJobs(marketId, keyholder);
    }

    /// @dev Called once each time that the last open job of a phase has been read.
    function _concludePhase(uint256 marketId) private {
        Resolution storage state = _resolutions[marketId];
        (SeatVote[] memory votes, uint256 dueMask) = _getVotes(marketId);
        if (state.phase == RoundPhase.Research) {
            if (dueMask == 0) return;
        } else {
            uint8 winner = RoundRules.findWinner(votes, RoundRules.REQUIRED_SEATS, state.executorCount);
            // One trusted executor can hold up an early verdict, but must not be able to forfeit the bond.
            bool keepsBond = state.isEarly && state.executorCount >= Panel.MIN_EXECUTORS
                && RoundRules.findWinner(votes, RoundRules.REQUIRED_SEATS - 1, state.executorCount) != UNRESOLVABLE;
            if (winner != UNRESOLVABLE || !RoundRules.isWinnerPossible(votes, dueMask, state.executorCount)) {
                if (winner == UNRESOLVABLE && keepsBond) _awardEarlyBond(marketId, _rounds[marketId].starter);
                return _endRound(marketId, winner);
            }
        }

        RoundState storage round = _rounds[marketId];
        uint256 pause;
        for (uint256 i; i < votes.length; ++i) {
            if (round.seats[i].hasFailed) pause = Math.min(MIN_PAUSE << round.pauseCount, MAX_PAUSE);
        }
        // A payer can make jobs fail with its own keyholder, which must not lengthen the pause.
        if (pause != 0 && pause < MAX_PAUSE && !round.hasOwnKeyholder) ++round.pauseCount;
        state.nextAt = (block.timestamp + pause).toUint32();
    }

    function _endRound(uint256 marketId, uint8 winner) private {
        Resolution storage state = _resolutions[marketId];
        RoundState storage round = _rounds[marketId];
        (uint256 supporterCount, uint256 confidence) = (0, 0);
        for (uint256 i = _getSeatCount(marketId); i != 0; --i) {
            Seat storage seat = round.seats[i - 1];
            if (seat.state != SeatState.Done || (winner != UNRESOLVABLE && seat.outcome != winner)) continue;
            state.citedMask |= seat.citedMask;
            (supporterCount, confidence) = (supporterCount + 1, confidence + seat.confidenceBps);
        }
        state.phase = RoundPhase.Idle;
        _appendRoundStep(marketId, StepKind.RoundEnded, winner, address(0));

        if (winner != UNRESOLVABLE || state.round == LAST_ROUND) {
            (state.verdictAt, state.outcome) = (block.timestamp.toUint32(), winner);
            if (winner != UNRESOLVABLE) state.confidenceBps = (confidence / supporterCount).toUint16();
            emit JudgmentDelivered(marketId, state.round, winner, state.confidenceBps);
            if (state.isEarly) MARKET.setHalted(marketId, true);
        } else if (state.isEarly) {
            _startCooldown(marketId);
        } else {
            uint256 pay = MARKET.BOUNTY() / ROUND_PAY_DIVISOR;
            round.awards.push(Award({account: round.starter, amount: pay.toUint96()}));
            state.nextAt = (block.timestamp + (state.round == 1 ? SECOND_ROUND_DELAY : THIRD_ROUND_DELAY)).toUint32();
        }
    }

    /// @dev The cooldown doubles, so a market of ten years has at most twelve early rounds.
    function _startCooldown(uint256 marketId) private {
        _resolutions[marketId].nextAt =
            (block.timestamp + (EARLY_COOLDOWN << _rounds[marketId].earlyCount) / 2).toUint32();
    }

    function _awardEarlyBond(uint256 marketId, address account) private {
        RoundState storage round = _rounds[marketId];
        ++round.earlyAwardCount;
        round.awards.push(Award({account: account, amount: MARKET.MIN_LIQUIDITY().toUint96()}));
    }

    function _prepay(uint256 value, uint256 fee) private {
        if (value != fee) revert WrongFee(value, fee);
        ORACLE.prepay{value: fee}();
    }

    function _requireUndecided(uint256 marketId) private view {
        if (_resolutions[marketId].verdictAt != 0) revert AlreadyJudged();
        uint256 timeoutAt = _getTimeout(marketId);
        if (block.timestamp > timeoutAt) revert ResolutionExpired(timeoutAt);
    }

    function _getTimeout(uint256 marketId) private view returns (uint256) {
        uint256 start = Math.max(ROUND_CLERK.getCloseTime(marketId), _rounds[marketId].reopenedAt);
        return Math.min(Math.max(start, _resolutions[marketId].lastActivityAt) + TIMEOUT, start + MAX_TIMEOUT);
    }

    function _hasEndedBy(Job memory job, uint256 timeoutAt) private pure returns (bool) {
        return job.endedAt != 0 && job.endedAt <= timeoutAt;
    }
}
