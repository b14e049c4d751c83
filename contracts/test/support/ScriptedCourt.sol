// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IDisputeStatus} from "../../src/interfaces/IDisputeStatus.sol";
import {DisputeStatus} from "../../src/types/Resolution.sol";

/// @notice A court mock whose dispute status is set by the test.
contract ScriptedCourt is IDisputeStatus {
    mapping(uint256 marketId => DisputeStatus) private _statuses;

    function set(uint256 marketId, bool disputed, bool changed, uint8 outcome) external {
        DisputeStatus storage status = _statuses[marketId];
        (status.disputed, status.changed, status.outcome, status.cases) = (disputed, changed, outcome, 1);
    }

    function setChallenger(uint256 marketId, address challenger) external {
        _statuses[marketId].challenger = challenger;
    }

    function getDisputeStatus(uint256 marketId) external view returns (DisputeStatus memory) {
        return _statuses[marketId];
    }
}
