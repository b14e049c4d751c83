// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";

import {Blob} from "../libraries/Blob.sol";
import {Panel} from "../libraries/Panel.sol";
import {CheckResult, TaskKind} from "../types/Case.sol";

/// @notice A well-formed answer.
struct Reading {
    address executor;
    uint8 code;
    /// @dev A blob: an excerpt or a ranking. Equal texts have equal addresses.
    address text;
}

/// @notice Combines the answers that several executors gave to one task.
library Readings {
    uint256 private constant MAX_SNAPSHOT_READINGS = 3;

    /// @dev Two readings of a page suffice if they are equal. Otherwise a third decides.
    function isSufficient(Reading[] storage readings, TaskKind taskKind, uint256 executorCount)
        internal
        view
        returns (bool)
    {
        if (executorCount < Panel.MIN_EXECUTORS) return true;
        if (taskKind == TaskKind.Extraction) return readings.length == 2;
        if (taskKind != TaskKind.Snapshot || readings.length == MAX_SNAPSHOT_READINGS) return true;
        return readings.length == 2 && readings[0].code == readings[1].code && readings[0].text == readings[1].text;
    }

    /// @return chosen The first reading that another equals, or else an unreadable one. An excerpt that only one executor
    /// reports could be forged around a real passage.
    function chooseSnapshot(Reading[] memory readings, uint256 executorCount)
        internal
        pure
        returns (Reading memory chosen)
    {
        if (executorCount < Panel.MIN_EXECUTORS && readings.length != 0) return readings[0];
        chosen.code = uint8(CheckResult.Failed);
        for (uint256 i; i < readings.length; ++i) {
            for (uint256 j = i + 1; j < readings.length; ++j) {
                if (readings[i].code == readings[j].code && readings[i].text == readings[j].text) return readings[i];
            }
        }
    }

    /// @dev Takes numbers from each ranking in turn, so that each executor's choices get half of the limit.
    function mergeRankings(Reading[] memory readings) internal view returns (bytes memory merged) {
        if (readings.length == 0) return merged;
        bytes memory first = Blob.read(readings[0].text);
        bytes memory last = Blob.read(readings[readings.length - 1].text);
        merged = new bytes(2 * Math.max(first.length, last.length));
        for (uint256 i; i < merged.length; ++i) {
            bytes memory ranking = i % 2 == 0 ? first : last;
            if (i / 2 < ranking.length) merged[i] = ranking[i / 2];
        }
    }
}
