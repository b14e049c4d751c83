// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {CaseParams, CloseReason, Filing, Role, Ruling, Stage} from "../types/Case.sol";
import {ICaseReader, IClerk} from "./IClerk.sol";

/// @notice Runs each case of `Court` from filing to a ruling. It is the oracle's client, and holds no funds.
/// @dev Assumes that the oracle reports its executors' answers. A dishonest oracle can cause a wrong ruling. An
/// unresponsive or reverting one only delays a case until its deadlines, after which the last valid ruling applies.
interface IHearings is ICaseReader {
    /// @notice Emitted when a case closes. `ruling` is its last valid ruling.
    event CaseClosed(uint256 indexed caseId, uint256 indexed marketId, CloseReason closeReason, Ruling ruling);

    /// @notice Thrown by `open` and `plead` if `caller` is not `COURT`.
    error NotCourt(address caller);
    /// @notice Thrown if the case's current `stage` does not allow the call.
    error WrongStage(Stage stage);
    /// @notice Thrown if `caller` is not the party that may perform the action.
    error UnauthorizedParty(address caller);
    /// @notice Thrown if the submission that opens a market case or its appeal asks for the verdict's `outcome`.
    error SameAsVerdict(uint8 outcome);
    /// @notice Thrown by `retry` and `retryTasks` if no task can be retried before the stage's deadline.
    error NoRetryDue();

    /// @notice Creates a case. Only `Court` may call it, and it calls `plead` next.
    /// @param claimant The claimant's address.
    /// @param params The case's parameters.
    /// @param claim The blob of a two-party case's claim.
    /// @param evidenceDeadline The end of a market case's evidence period.
    /// @return caseId The new case's id.
    function open(address claimant, CaseParams calldata params, address claim, uint32 evidenceDeadline)
        external
        returns (uint256 caseId);

    /// @notice Records a submission and opens its jobs. Only `Court` may call it, after paying the filing's fee.
    /// @param caseId The case's id.
    /// @param party The party's address.
    /// @param role The party's role. In a market case, the stage determines whether a later submission is an appeal.
    /// @param result In a market case, the result that the party asks for.
    /// @param filing The stored pleading.
    /// @return isAppeal Whether the submission is the case's appeal.
    function plead(uint256 caseId, address party, Role role, uint8 result, Filing calldata filing)
        external
        returns (bool isAppeal);

    /// @notice Closes an unanswered two-party case. Only its claimant may call it.
    /// @param caseId The case's id.
    function withdrawCase(uint256 caseId) external;

    /// @notice Processes ended jobs, opens due ones, and ends a stage that is complete or expired. Anyone may call it.
    /// @dev It does a bounded amount of work, so a large case can need several calls.
    /// @param caseId The case's id.
    function advance(uint256 caseId) external;

    /// @notice Pays for the failed jobs whose pause has ended, and for due jobs that the case's credit does not cover.
    /// @param caseId The case's id.
    /// @param keyholder The account whose secret the snapshots of the caller's own exhibits use, or zero for the
    /// deployment's.
    function retry(uint256 caseId, address keyholder) external payable;

    /// @notice Like `retry`, for the given tasks alone, so that a party need not pay for another's exhibits.
    /// @param caseId The case's id.
    /// @param taskIndices The `Task.index` of each. One that is repeated is paid for again.
    /// @param keyholder As for `retry`.
    function retryTasks(uint256 caseId, uint256[] calldata taskIndices, address keyholder) external payable;

    /// @notice Returns the number of jobs that `retryTasks` would open, and its fee in wei.
    /// @param caseId The case's id.
    /// @param taskIndices The `Task.index` of each task.
    function quoteRetry(uint256 caseId, uint256[] calldata taskIndices)
        external
        view
        returns (uint256 count, uint256 fee);

    /// @notice Returns the deployment's `Clerk`.
    function CLERK() external view returns (IClerk);

    /// @notice Returns the number of jobs that `retry` would open, and its fee in wei.
    /// @param caseId The case's id.
    function retryFee(uint256 caseId) external view returns (uint256 count, uint256 fee);
}
