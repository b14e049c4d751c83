// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Challenge, Claim, Pleading} from "../types/Case.sol";
import {RewardShare} from "../types/Settlement.sol";
import {IDisputeStatus} from "./IDisputeStatus.sol";

/// @notice Accepts two-party cases and cases against a market's verdict, and holds their funds. `IHearings` runs the
/// cases. There is no owner.
/// @dev Stakes and bonds are in the markets' collateral, under the assumptions of `IMarket`. Fees for oracle jobs
/// are in the native coin and are not returned. A payable function must be sent exactly its fee, plus its stake or
/// bond where the collateral is native.
interface ICourt is IDisputeStatus {
    /// @notice Emitted when `claimant` files a case.
    /// @param marketId Zero for a two-party case.
    event CaseFiled(uint256 indexed caseId, uint256 indexed marketId, address indexed claimant);
    /// @notice Emitted when `party` files a submission for `result` in a market case, including the one that opens it.
    event CaseJoined(uint256 indexed caseId, address indexed party, uint8 result);
    /// @notice Emitted when a vote is applied. `outcome` replaces the result if the vote `carried`.
    event VoteClosed(uint256 indexed marketId, bool carried, uint8 outcome);
    /// @notice Emitted when `amount` is paid to `account`.
    event Withdrawn(address indexed account, uint256 amount);

    /// @notice Thrown by `settle` if `caller` is not `HEARINGS`.
    error NotHearings(address caller);
    /// @notice Thrown by `recordBallot` if `caller` is not `VOTE`.
    error NotVote(address caller);
    /// @notice Thrown by `join` if `caseId` is a two-party case.
    error NotMarketCase(uint256 caseId);
    /// @notice Thrown by `file` if `respondent` is zero or the caller.
    error BadRespondent(address respondent);
    /// @notice Thrown by `disputeAttestation` if the market has no verdict.
    error NoVerdict(uint256 marketId);
    /// @notice Thrown by `disputeAttestation` if the `offered` maximum is less than `bond`.
    error BondTooLow(uint256 offered, uint256 bond);
    /// @notice Thrown if the wei `sent` is less than a pleading's `fee`, or differs from a retry's.
    error WrongFee(uint256 sent, uint256 fee);
    /// @notice Thrown if the dispute window or the case's stage ended at `deadline`.
    error TooLate(uint256 deadline);
    /// @notice Thrown by `callVote` outside the vote window, and by `closeVote` if no vote is open.
    error NoVoteDue(uint256 marketId);
    /// @notice Thrown by `withdraw` if the balance of `account` is zero.
    error NothingOwed(address account);

    /// @notice Opens a two-party case. The stake is refunded in full if the filing is dismissed or never answered.
    /// @param claim The claim and its parameters.
    /// @param pleading The party's statement and exhibits.
    /// @return caseId The new case's id.
    function file(Claim calldata claim, Pleading calldata pleading) external payable returns (uint256 caseId);

    /// @notice Opens the only case against a verdict, within the market's dispute window. If it is open already, the
    /// caller joins it, so that a filing cannot be front-run.
    /// @param marketId The market's id.
    /// @param evidence The claimed result, the maximum bond and the pleading.
    /// @return caseId The case's id.
    function disputeAttestation(uint256 marketId, Challenge calldata evidence) external payable returns (uint256 caseId);

    /// @notice Adds a submission for any result to a market case, for one bond. Anyone may call it during an evidence
    /// period. After the first ruling, the first submission is the appeal, and costs two bonds.
    /// @param caseId The case's id.
    /// @param result An outcome's index, `INVALID_MARKET`, and `TOO_EARLY` for an early verdict or else `UNRESOLVABLE`.
    /// @param pleading The party's statement, exhibits and challenges.
    function join(uint256 caseId, uint8 result, Pleading calldata pleading) external payable;

    /// @notice Answers a two-party case and matches its stake. In a market case, joins it in favour of the verdict.
    /// @param caseId The case's id.
    /// @param pleading The party's statement and exhibits.
    function answer(uint256 caseId, Pleading calldata pleading) external payable;

    /// @notice Appeals to the review panel. A party that did not win may call it. In a market case, joins it for
    /// the result that its opener asked for.
    /// @param caseId The case's id.
    /// @param pleading The party's statement and exhibits.
    function appeal(uint256 caseId, Pleading calldata pleading) external payable;

    /// @notice Credits the payout of a closed case. Only `Hearings` may call it.
    /// @param caseId The case's id.
    /// @return The keccak256 of the ABI-encoded `Payout`.
    function settle(uint256 caseId) external returns (bytes32);

    /// @notice Entitles a voter to a share of the vote's bond, if that is lost. Only `Vote` may call it.
    /// @param marketId The market's id.
    /// @param voter The voter whose ballot was revealed.
    function recordBallot(uint256 marketId, address voter) external;

    /// @notice Opens a market's only vote, for four times its bond, within the vote window after its case.
    /// @param marketId The market's id.
    /// @param message The caller's argument to voters.
    function callVote(uint256 marketId, string calldata message) external payable;

    /// @notice Applies a vote whose reveal phase has ended. Anyone may call it.
    /// @param marketId The market's id.
    function closeVote(uint256 marketId) external;

    /// @notice Pays an account its balance from closed cases and votes. Anyone may call it.
    /// @param account The payee.
    /// @return amount The amount paid.
    function withdraw(address account) external returns (uint256 amount);

    /// @notice Calls `IMarket.claim` and `withdraw` in one transaction. Anyone may call it.
    /// @param account The payee.
    /// @param marketIds The markets to claim from.
    /// @return amount The total paid.
    function claimAll(address account, uint256[] calldata marketIds) external returns (uint256 amount);

    /// @notice Returns the amount that `withdraw` would pay an account.
    /// @param account The payee.
    function owed(address account) external view returns (uint256);

    /// @notice Returns the bond of a case: 2% of the market's cash, from one to ten times `MIN_LIQUIDITY` in steps
    /// of a tenth of it. The case fixes it.
    /// @param marketId The market's id.
    function bondFor(uint256 marketId) external view returns (uint256);

    /// @notice Returns the submissions that share one of a market's rewards.
    /// @param marketId The market's id.
    /// @param index The zero-based index among the market's cases whose review changed a result.
    function listRewardShares(uint256 marketId, uint256 index) external view returns (RewardShare[] memory);

    /// @notice Returns the total of forfeited funds that are locked in this contract permanently.
    function burned() external view returns (uint256);
}
