// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IOracle, Job} from "../interfaces/IOracle.sol";
import {IResolver} from "../interfaces/IResolver.sol";
import {Blob} from "../libraries/Blob.sol";
import {Resolution} from "../types/Resolution.sol";
import {Step, StepKind} from "../types/Step.sol";
import {SafeCastLib} from "solady/utils/SafeCastLib.sol";

/// @notice Each market's journal. A result's executor, text and model stay in the oracle, where they never change.
abstract contract Journal is IResolver {
    struct StoredStep {
        StepKind kind;
        uint8 code;
        uint8 round;
        uint8 seat;
        uint32 time;
        uint64 jobId;
        uint32 seed;
        /// @dev The digest, or the actor of a step that has no job.
        bytes32 data;
    }

    mapping(uint256 marketId => Resolution) internal _resolutions;
    mapping(uint256 marketId => mapping(uint256 index => StoredStep)) private _journal;

    /// @inheritdoc IResolver
    function step(uint256 marketId, uint256 index) external view returns (Step memory) {
        return _expandStep(_journal[marketId][index]);
    }

    /// @dev The audit can name an immutable only if the deployed contract's own file declares it.
    function _getOracle() internal view virtual returns (IOracle);

    function _appendStep(uint256 marketId, StoredStep memory stored) internal {
        Resolution storage state = _resolutions[marketId];
        (stored.round, stored.time) = (state.round, SafeCastLib.toUint32(block.timestamp));
        _journal[marketId][state.steps++] = stored;
        state.journalHead = keccak256(abi.encode(state.journalHead, _expandStep(stored)));
        state.lastActivityAt = stored.time;
    }

    function _appendRoundStep(uint256 marketId, StepKind kind, uint8 code, address actor) internal {
        StoredStep memory stored;
        (stored.kind, stored.code, stored.data) = (kind, code, bytes32(uint256(uint160(actor))));
        _appendStep(marketId, stored);
    }

    function _expandStep(StoredStep memory stored) private view returns (Step memory entry) {
        StepKind kind = stored.kind;
        (entry.kind, entry.code, entry.attempt, entry.seat) = (kind, stored.code, stored.round, stored.seat);
        (entry.time, entry.jobId, entry.seed) = (stored.time, stored.jobId, stored.seed);
        if (kind == StepKind.RoundStarted || kind == StepKind.Reopened) {
            entry.actor = address(uint160(uint256(stored.data)));
            return entry;
        }
        entry.digest = stored.data;
        if (stored.jobId == 0 || kind == StepKind.InvestigationStarted || kind == StepKind.JudgmentRequested) {
            return entry;
        }
        Job memory job = _getOracle().job(stored.jobId);
        (entry.actor, entry.workloadId, entry.text) = (job.executor, job.workloadId, job.text);
        if (job.text != address(0)) entry.textHash = sha256(Blob.read(job.text));
        entry.model = _getOracle().modelOf(stored.jobId);
    }
}
