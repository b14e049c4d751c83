// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {DossierError, VerdictError} from "../interfaces/IHarness.sol";
import {Fees, IOracleClient, Job, JobKind, JobState, Request} from "../interfaces/IOracle.sol";
import {SeatRequest} from "../interfaces/IPrompts.sol";
import {IResolver} from "../interfaces/IResolver.sol";
import {IRoundClerk, RoundContext} from "../interfaces/IRoundClerk.sol";
import {Blob} from "../libraries/Blob.sol";
import {SeatVote} from "../libraries/Panel.sol";
import {RESEARCHER_COUNT, Resolution, RoundPhase} from "../types/Resolution.sol";
import {RoundState, Seat, SeatState} from "../types/Round.sol";
import {SEED_MODULUS, StepKind} from "../types/Step.sol";
import {UNRESOLVABLE} from "../types/Terms.sol";
import {Verdict} from "../types/Verdict.sol";
import {Journal} from "./Journal.sol";
import {RoundRules} from "./RoundRules.sol";

// Seats number at most five, seeds are reduced modulo 2^31, and market ids count transactions.
// forge-lint: disable-start(unsafe-typecast)

/// @notice Opens the jobs of a round's current phase, and reads their results.
/// @dev No revert is caught, and a round's result does not depend on the order in which results are read. So neither
/// the caller nor the gas limit can change it.
abstract contract RoundJobs is Journal, IOracleClient {
    struct JobOwner {
        uint64 marketId;
        uint8 seat;
        uint32 seed;
    }

    /// @dev Added to the seed for each earlier judge job of the market, or each earlier step for a research job.
    uint256 private constant SEED_STEP = 2 ** 20;
    uint256 private constant MAX_MALFORMED = 3;

    mapping(uint256 marketId => RoundState) internal _rounds;
    mapping(uint64 jobId => JobOwner) private _owners;

    /// @inheritdoc IOracleClient
    function requestOf(uint64 jobId) external view returns (Request memory) {
        uint256 marketId = getJobMarket(jobId);
        JobOwner storage owner = _owners[jobId];
        Seat storage seat = _rounds[marketId].seats[owner.seat];
        if (seat.jobId != jobId || seat.state != SeatState.Open) revert UnknownJob(jobId);
        return _getClerk()
            .buildRequest(_getContext(marketId), _getJobKind(marketId), _getSeatRequest(seat, owner.seat), owner.seed);
    }

    /// @inheritdoc IResolver
    function getJobMarket(uint64 jobId) public view returns (uint256 marketId) {
        marketId = _owners[jobId].marketId;
        if (marketId == 0) revert UnknownJob(jobId);
    }

    function _getClerk() internal view virtual returns (IRoundClerk);

    /// @notice Starts a phase whose seats are all due and paid for.
    function _enterPhase(uint256 marketId, RoundPhase phase) internal {
        Resolution storage state = _resolutions[marketId];
        RoundState storage round = _rounds[marketId];
        (state.phase, state.nextAt, round.pauseCount) = (phase, 0, 0);
        round.draw =
            uint16(uint256(keccak256(abi.encode(block.prevrandao, blockhash(block.number - 1), state.journalHead))));
        for (uint256 i = _getSeatCount(marketId); i != 0; --i) {
            delete round.seats[i - 1];
        }
    }

    /// @notice Opens a job for each due seat.
    function _openDueJobs(uint256 marketId, address keyholder) internal {
        RoundState storage round = _rounds[marketId];
        (SeatVote[] memory votes, uint256 dueMask) = _getVotes(marketId);
        bytes32[] memory digests = _getRequestDigests(marketId, votes.length);
        round.hasOwnKeyholder = keyholder != address(0);
        for (uint256 i; i < votes.length; ++i) {
            if (dueMask >> i & 1 == 0) continue;
            Seat storage seat = round.seats[i];
            address[] memory excluded =
                RoundRules.getExcludedExecutors(_resolutions[marketId], votes, dueMask, seat.tryCount);
            seat.jobId = _getOracle().open(_getJobKind(marketId), round.draw + i + seat.tryCount, keyholder, excluded);
            if (seat.tryCount != 0) votes[i].executor = _getOracle().job(seat.jobId).executor;
            (seat.state, seat.tryCount) = (SeatState.Open, seat.tryCount + 1);
            _recordRequest(marketId, i, digests[i]);
        }
    }

    /// @notice Records the result of the ended `job` of the seat at `index`.
    function _readResult(uint256 marketId, uint256 index, Job memory job) internal {
        Seat storage seat = _rounds[marketId].seats[index];
        StoredStep memory entry;
        (entry.seat, entry.jobId) = (uint8(index), seat.jobId);
        (seat.state, seat.needsFee, seat.hasFailed) = (SeatState.Due, true, false);
        if (job.state == JobState.Failed) {
            (seat.needsFee, seat.hasFailed) = (_getOracle().chargesFailures(), true);
            entry.kind = job.kind == JobKind.Research ? StepKind.InvestigationFailed : StepKind.JudgmentFailed;
            entry.code = uint8(job.failure);
            _appendFailedStep(marketId, entry);
        } else if (job.kind == JobKind.Research) {
            _readDossier(marketId, seat, entry, job.text);
        } else {
            _readVerdict(marketId, seat, entry, job.text);
        }
    }

    /// @notice Merges the round's two accepted dossiers with the entries that earlier rounds cited.
    function _mergeDossiers(uint256 marketId) internal {
        Resolution storage state = _resolutions[marketId];
        RoundState storage round = _rounds[marketId];
        address[3] memory dossiers =
            [state.round > 1 ? state.dossier : address(0), round.firstDossier, round.secondDossier];
        bytes memory merged = _getClerk().mergeDossiers(dossiers, state.citedMask, round.dossierBytes);
        (state.dossier, state.citedMask) = (Blob.write(merged), 0);

        StoredStep memory entry;
        (entry.kind, entry.seed, entry.data) = (StepKind.DossiersMerged, round.dossierBytes, keccak256(merged));
        _appendStep(marketId, entry);
    }

    /// @return votes The executor of every seat that is open or done, and the vote of each that is done.
    /// @return dueMask Bit N is set if seat N is due.
    function _getVotes(uint256 marketId) internal view returns (SeatVote[] memory votes, uint256 dueMask) {
        votes = new SeatVote[](_getSeatCount(marketId));
        for (uint256 i; i < votes.length; ++i) {
            Seat storage seat = _rounds[marketId].seats[i];
            if (seat.state == SeatState.Due) dueMask |= 2 ** i;
            if (seat.state != SeatState.Done && seat.state != SeatState.Open) continue;
            address executor = _getOracle().job(seat.jobId).executor;
            votes[i] = SeatVote({isCast: seat.state == SeatState.Done, outcome: seat.outcome, executor: executor});
        }
    }

    /// @notice Returns the wei that the due jobs cost, before the round's spare fees.
    function _getDueCost(uint256 marketId) internal view returns (uint256 cost) {
        for (uint256 i = _getSeatCount(marketId); i != 0; --i) {
            Seat storage seat = _rounds[marketId].seats[i - 1];
            if (seat.state == SeatState.Due && seat.needsFee) ++cost;
        }
        if (cost == 0) return 0;
        Fees memory fees = _getOracle().fees();
        return cost * (_getJobKind(marketId) == JobKind.Research ? fees.research : fees.inference);
    }

    /// @notice Returns the number of researchers or seats in the current phase.
    function _getSeatCount(uint256 marketId) internal view returns (uint256) {
        Resolution storage state = _resolutions[marketId];
        if (state.phase == RoundPhase.Idle) return 0;
        return state.phase == RoundPhase.Research ? RESEARCHER_COUNT : RoundRules.getSeatCount(state);
    }

    function _recordRequest(uint256 marketId, uint256 index, bytes32 digest) private {
        RoundState storage round = _rounds[marketId];
        Seat storage seat = round.seats[index];
        Resolution storage state = _resolutions[marketId];
        StoredStep memory entry;
        (entry.seat, entry.jobId, entry.data) = (uint8(index), seat.jobId, digest);
        uint256 earlierCount = state.steps;
        if (state.phase == RoundPhase.Research) {
            emit InvestigationStarted(marketId, state.round, entry.jobId, round.starter, digest);
        } else {
            (entry.kind, entry.code) = (StepKind.JudgmentRequested, uint8(seat.lastError));
            // The seed repeats every 2,048 jobs, so an overflow does not change it.
            unchecked {
                earlierCount = round.judgmentCount++;
            }
            emit JudgmentStarted(marketId, state.round, entry.jobId, digest);
        }
        entry.seed = uint32((marketId + earlierCount * SEED_STEP) % SEED_MODULUS);
        _owners[entry.jobId] = JobOwner({marketId: uint64(marketId), seat: entry.seat, seed: entry.seed});
        _appendStep(marketId, entry);
    }

    function _readDossier(uint256 marketId, Seat storage seat, StoredStep memory entry, address text) private {
        (DossierError errorCode, bytes memory evidence) = _getClerk().readDossier(_getContext(marketId), text);
        if (errorCode != DossierError.None) {
            (seat.hasFailed, entry.kind, entry.code) = (true, StepKind.DossierRejected, uint8(errorCode));
            return _appendFailedStep(marketId, entry);
        }
        (seat.state, entry.kind) = (SeatState.Done, StepKind.DossierAccepted);
        _appendStep(marketId, entry);
        emit InvestigationDelivered(marketId, entry.round, sha256(Blob.read(text)));
        address blob = Blob.write(evidence);
        if (entry.seat == 0) _rounds[marketId].firstDossier = blob;
        else _rounds[marketId].secondDossier = blob;
    }

    function _readVerdict(uint256 marketId, Seat storage seat, StoredStep memory entry, address text) private {
        (VerdictError errorCode, Verdict memory verdict) = _getClerk().readVerdict(_getContext(marketId), text);
        if (errorCode != VerdictError.None) {
            seat.lastError = errorCode;
            if (++seat.malformedCount == MAX_MALFORMED) seat.state = SeatState.Abstained;
            (entry.kind, entry.code) = (StepKind.VerdictMalformed, uint8(errorCode));
            _appendStep(marketId, entry);
            emit MalformedVerdict(marketId, entry.round, entry.code);
            return;
        }

        uint256 citedMask;
        for (uint256 i; i < verdict.citations.length; ++i) {
            citedMask |= 2 ** uint256(verdict.citations[i]);
        }
        bool isTooUnsure = _resolutions[marketId].isEarly && verdict.confidenceBps < RoundRules.EARLY_CONFIDENCE_BPS;
        (seat.state, seat.outcome) = (SeatState.Done, isTooUnsure ? UNRESOLVABLE : verdict.outcome);
        (seat.confidenceBps, seat.citedMask) = (verdict.confidenceBps, uint32(citedMask));
        (entry.kind, entry.data) = (StepKind.VerdictAccepted, keccak256(abi.encode(verdict)));
        _appendStep(marketId, entry);
    }

    function _appendFailedStep(uint256 marketId, StoredStep memory entry) private {
        _appendStep(marketId, entry);
        emit AttemptStepFailed(marketId, entry.round, uint8(entry.kind), entry.code);
    }

    /// @return digests The prompt hash of each seat, or the request binding for each researcher.
    function _getRequestDigests(uint256 marketId, uint256 count) private view returns (bytes32[] memory digests) {
        if (_getJobKind(marketId) == JobKind.Research) {
            digests = new bytes32[](count);
            digests[0] = digests[1] = _getClerk().getSchedule(marketId).binding;
            return digests;
        }
        SeatRequest[] memory requests = new SeatRequest[](count);
        for (uint256 i; i < count; ++i) {
            requests[i] = _getSeatRequest(_rounds[marketId].seats[i], i);
        }
        return _getClerk().hashPrompts(_getContext(marketId), requests);
    }

    function _getSeatRequest(Seat storage seat, uint256 index) private view returns (SeatRequest memory) {
        return SeatRequest({seat: uint8(index), malformedCount: seat.malformedCount, lastError: seat.lastError});
    }

    function _getContext(uint256 marketId) private view returns (RoundContext memory) {
        Resolution storage state = _resolutions[marketId];
        return RoundContext({
            marketId: marketId,
            dossier: state.dossier,
            earlyAt: state.isEarly ? state.startedAt : 0,
            dossierBytes: _rounds[marketId].dossierBytes
        });
    }

    function _getJobKind(uint256 marketId) private view returns (JobKind) {
        return _resolutions[marketId].phase == RoundPhase.Research ? JobKind.Research : JobKind.Inference;
    }
}
// forge-lint: disable-end(unsafe-typecast)
