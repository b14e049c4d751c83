// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";
import {SafeCastLib} from "solady/utils/SafeCastLib.sol";
import {SafeTransferLib} from "solady/utils/SafeTransferLib.sol";

import {ICourt} from "../interfaces/ICourt.sol";
import {IDisputeStatus} from "../interfaces/IDisputeStatus.sol";
import {IHearings} from "../interfaces/IHearings.sol";
import {IMarket} from "../interfaces/IMarket.sol";
import {IOracle} from "../interfaces/IOracle.sol";
import {IResolver} from "../interfaces/IResolver.sol";
import {IVote} from "../interfaces/IVote.sol";
import {Collateral} from "../libraries/Collateral.sol";
import {
    Case,
    CaseParams,
    Challenge,
    Claim,
    Filing,
    INVALID_MARKET,
    MarketDisputeState,
    Payout,
    Pleading,
    Role,
    Ruling,
    Stage,
    VoteStage
} from "../types/Case.sol";
import {Pool} from "../types/Pool.sol";
import {DisputeStatus, Resolution} from "../types/Resolution.sol";
import {RewardShare} from "../types/Settlement.sol";
import {TOO_EARLY, UNRESOLVABLE} from "../types/Terms.sol";
import {Filings} from "./Filings.sol";
import {BondCounts, BondPayouts, Payouts} from "./Payouts.sol";

/// @notice See `ICourt`.
contract Court is ICourt {
    using Collateral for address;
    using SafeCastLib for uint256;

    /// @notice A deposit in a market case, or a revealed ballot. It is paid once its case or vote has closed.
    struct Entitlement {
        /// @dev Zero for a ballot.
        uint64 caseId;
        uint64 marketId;
        uint8 result;
        uint8 bondCount;
    }

    uint256 private constant BOND_DIVISOR = 50;
    uint256 private constant MAX_BOND_FACTOR = 10;
    /// @dev One withdrawal pays at most this many of an account's latest entitlements.
    uint256 private constant MAX_WITHDRAWN_ENTITLEMENTS = 200;
    uint256 private constant VOTE_BOND_FACTOR = 4;
    uint256 private constant MAX_MARKET_WINDOW = 1 days;

    /// @notice The deployment's `Market`.
    IMarket public immutable MARKET;
    /// @notice The deployment's `Resolver`.
    IResolver public immutable RESOLVER;
    /// @notice The deployment's back end.
    IOracle public immutable ORACLE;
    /// @notice The collateral token, or zero for the native coin.
    address public immutable COLLATERAL;
    /// @notice The deployment's `Hearings`.
    IHearings public immutable HEARINGS;
    /// @notice The deployment's `Filings`.
    Filings public immutable FILINGS;
    /// @notice The deployment's `Vote`.
    IVote public immutable VOTE;

    mapping(uint256 marketId => MarketDisputeState) private _disputeStates;
    /// @notice The ids of each market's cases, oldest first.
    mapping(uint256 marketId => mapping(uint256 index => uint256 caseId)) public caseOnMarket;
    /// @notice The ids of each party's cases, oldest first.
    mapping(address party => uint256[] caseIds) public caseOfParty;
    /// @dev The payouts of two-party cases, returned vote bonds, and amounts sent above a bond.
    mapping(address account => uint256) private _balances;
    mapping(address account => Entitlement[]) private _entitlements;
    mapping(uint256 caseId => mapping(uint8 result => uint256)) private _resultBondCounts;
    mapping(uint256 caseId => uint256) private _bondCounts;
    mapping(uint256 caseId => BondPayouts) private _bondPayouts;
    mapping(uint256 caseId => mapping(address party => bool)) private _isParty;
    /// @dev Whom the market rewards for a changed result.
    mapping(uint256 marketId => address) private _challengers;
    /// @inheritdoc ICourt
    uint256 public burned;
    /// @dev The cases whose review changed a result, oldest first.
    mapping(uint256 marketId => uint256[] caseIds) private _rewardedCases;

    /// @param market The `Market`.
    /// @param hearings The `Hearings`.
    /// @param filings The `Filings`.
    /// @param vote The `Vote`.
    constructor(IMarket market, IHearings hearings, Filings filings, IVote vote) {
        MARKET = market;
        RESOLVER = market.RESOLVER();
        ORACLE = RESOLVER.ORACLE();
        COLLATERAL = market.COLLATERAL();
        HEARINGS = hearings;
        FILINGS = filings;
        VOTE = vote;
        if (COLLATERAL != address(0)) SafeTransferLib.safeApprove(COLLATERAL, address(market), type(uint256).max);
    }

    /// @inheritdoc ICourt
    function file(Claim calldata claim, Pleading calldata pleading) external payable returns (uint256 caseId) {
        if (claim.respondent == address(0) || claim.respondent == msg.sender) revert BadRespondent(claim.respondent);
        CaseParams memory params;
        (params.respondent, params.stake, params.window) = (claim.respondent, claim.stake, claim.window);
        caseId = _openCase(params, FILINGS.storeClaim(claim), 0);
        _addParty(caseId, claim.respondent);
        _submitPleading(caseId, Role.Claimant, 0, pleading);
    }

    /// @inheritdoc ICourt
    function disputeAttestation(uint256 marketId, Challenge calldata evidence)
        external
        payable
        returns (uint256 caseId)
    {
        uint256 bond = bondFor(marketId);
        if (evidence.maxBond < bond) revert BondTooLow(evidence.maxBond, bond);
        bool isOpener = _disputeStates[marketId].bond == 0;
        caseId = isOpener ? _openMarketCase(marketId, bond, evidence.outcome) : _getLatestCaseId(marketId);
        // After the evidence period a submission would be an appeal, whose bond exceeds `maxBond`.
        Stage stage = _getCase(caseId).stage;
        if (stage != Stage.AwaitingAnswer) revert IHearings.WrongStage(stage);
        _balances[msg.sender] += evidence.maxBond - bond;
        // The fee is the opener's either way, since the caller cannot know which it will be.
        Filing memory filing = _storePleading(caseId, Role.Claimant, evidence.outcome, evidence.pleading);
        _plead(caseId, isOpener ? Role.Claimant : Role.Respondent, evidence.outcome, filing, evidence.maxBond - bond);
    }

    /// @inheritdoc ICourt
    function join(uint256 caseId, uint8 result, Pleading calldata pleading) external payable {
        if (_getCase(caseId).params.marketId == 0) revert NotMarketCase(caseId);
        _submitPleading(caseId, Role.Respondent, result, pleading);
    }

    /// @inheritdoc ICourt
    function answer(uint256 caseId, Pleading calldata pleading) external payable {
        _submitPleading(caseId, Role.Respondent, _getCase(caseId).params.verdictOutcome, pleading);
    }

    /// @inheritdoc ICourt
    function appeal(uint256 caseId, Pleading calldata pleading) external payable {
        _submitPleading(caseId, Role.Appellant, _getCase(caseId).params.claimedOutcome, pleading);
    }

    /// @inheritdoc ICourt
    function settle(uint256 caseId) external returns (bytes32) {
        if (msg.sender != address(HEARINGS)) revert NotHearings(msg.sender);
        Case memory caseData = _getCase(caseId);
        Payout memory payout;
        if (caseData.params.marketId == 0) {
            payout = Payouts.computeTwoPartyPayout(caseData);
            _balances[caseData.claimant] += payout.claimant;
            _balances[caseData.params.respondent] += payout.respondent;
        } else {
            BondCounts memory counts;
            counts.defenders = _resultBondCounts[caseId][caseData.params.verdictOutcome];
            counts.challengers = _bondCounts[caseId] - counts.defenders;
            counts.forResult = _resultBondCounts[caseId][caseData.result];
            (payout, _bondPayouts[caseId]) = Payouts.computeMarketPayout(caseData, counts);
            _forfeitFunds(caseData.params.marketId, payout.providers, payout.burned);
            _applyResult(caseId, caseData);
        }
        return keccak256(abi.encode(payout));
    }

    /// @inheritdoc ICourt
    function callVote(uint256 marketId, string calldata message) external payable {
        MarketDisputeState storage state = _disputeStates[marketId];
        if (!_isVotePending(state) || block.timestamp <= state.voteWindowStart) revert NoVoteDue(marketId);
        (state.vote, state.voteCaller) = (VoteStage.Called, msg.sender);
        Case memory caseData = _getCase(_getLatestCaseId(marketId));
        VOTE.open(marketId, _toOutcome(caseData.result), msg.sender, message, caseData.logHeadHash, caseData.deadline);
        COLLATERAL.collect(VOTE_BOND_FACTOR * state.bond);
    }

    /// @inheritdoc ICourt
    function recordBallot(uint256 marketId, address voter) external {
        if (msg.sender != address(VOTE)) revert NotVote(msg.sender);
        _entitlements[voter].push(Entitlement({caseId: 0, marketId: marketId.toUint64(), result: 0, bondCount: 0}));
    }

    /// @inheritdoc ICourt
    function closeVote(uint256 marketId) external {
        MarketDisputeState storage state = _disputeStates[marketId];
        if (state.vote != VoteStage.Called) revert NoVoteDue(marketId);
        (bool carried, uint8 outcome, bool hasBallots) = VOTE.result(marketId);
        (state.vote, state.votedOutcome) = (carried ? VoteStage.Carried : VoteStage.Failed, outcome);
        emit VoteClosed(marketId, carried, outcome);

        uint256 bond = VOTE_BOND_FACTOR * state.bond;
        if (!carried) return _forfeitFunds(marketId, hasBallots ? 0 : bond / 2, bond / 2);
        _balances[state.voteCaller] += bond;
        bool restoresVerdict = outcome == _getCase(_getLatestCaseId(marketId)).params.verdictOutcome;
        _challengers[marketId] = restoresVerdict ? address(0) : state.voteCaller;
    }

    /// @inheritdoc ICourt
    function claimAll(address account, uint256[] calldata marketIds) external returns (uint256 amount) {
        return MARKET.claim(account, marketIds) + withdraw(account);
    }

    /// @inheritdoc ICourt
    function withdraw(address account) public returns (uint256 amount) {
        (amount, _balances[account]) = (_balances[account], 0);
        Entitlement[] storage entitlements = _entitlements[account];
        uint256 end = Math.zeroFloorSub(entitlements.length, MAX_WITHDRAWN_ENTITLEMENTS);
        for (uint256 i = entitlements.length; i > end; --i) {
            (bool isClosed, uint256 payout) = _getPayout(account, entitlements[i - 1]);
            if (!isClosed) continue;
            amount += payout;
            entitlements[i - 1] = entitlements[entitlements.length - 1];
            entitlements.pop();
        }
        // With more entitlements than one call pays, removing those that pay nothing is progress.
        if (amount == 0 && end == 0) revert NothingOwed(account);
        emit Withdrawn(account, amount);
        COLLATERAL.send(account, amount);
    }

    /// @inheritdoc ICourt
    function owed(address account) external view returns (uint256 amount) {
        amount = _balances[account];
        Entitlement[] storage entitlements = _entitlements[account];
        for (
            uint256 i = Math.zeroFloorSub(entitlements.length, MAX_WITHDRAWN_ENTITLEMENTS);
            i < entitlements.length;
            ++i
        ) {
            (, uint256 payout) = _getPayout(account, entitlements[i]);
            amount += payout;
        }
    }

    /// @inheritdoc IDisputeStatus
    function getDisputeStatus(uint256 marketId) external view returns (DisputeStatus memory status) {
        MarketDisputeState storage state = _disputeStates[marketId];
        status.cases = state.cases;
        status.disputed = state.openCases != 0 || state.vote == VoteStage.Called || _isVotePending(state);
        status.changed = state.vote == VoteStage.Carried || state.changes != 0;
        if (!status.changed) return status;
        uint8 result = state.vote == VoteStage.Carried ? state.votedOutcome : state.orderedOutcome;
        (status.outcome, status.isInvalid) = (_toOutcome(result), result == INVALID_MARKET);
        status.challenger = _challengers[marketId];
    }

    /// @inheritdoc ICourt
    function listRewardShares(uint256 marketId, uint256 index) external view returns (RewardShare[] memory) {
        return HEARINGS.CLERK().listRewardShares(_rewardedCases[marketId][index]);
    }

    /// @notice Returns the stored state of a market's disputes.
    /// @param marketId The market's id.
    function disputeState(uint256 marketId) external view returns (MarketDisputeState memory) {
        return _disputeStates[marketId];
    }

    /// @notice Returns the number of cases that a party filed, was named in, or joined.
    /// @param party The party's address.
    function caseCountOf(address party) external view returns (uint256) {
        return caseOfParty[party].length;
    }

    /// @inheritdoc ICourt
    function bondFor(uint256 marketId) public view returns (uint256) {
        uint256 bond = _disputeStates[marketId].bond;
        if (bond != 0) return bond;
        uint256 floor = MARKET.MIN_LIQUIDITY();
        uint256 step = Math.max(floor / 10, 1);
        return Math.clamp(_getPool(marketId).cash / BOND_DIVISOR / step * step, floor, MAX_BOND_FACTOR * floor);
    }

    /// @dev The evidence period lasts at least as long as the dispute window, so that an early filing cannot shorten
    /// anyone's time.
    function _openMarketCase(uint256 marketId, uint256 bond, uint8 claimedOutcome) private returns (uint256 caseId) {
        Pool memory pool = _getPool(marketId);
        Resolution memory resolution = RESOLVER.resolution(marketId);
        if (resolution.verdictAt == 0) revert NoVerdict(marketId);
        uint256 windowEnd = uint256(resolution.verdictAt) + pool.disputeWindow;
        if (block.timestamp > windowEnd) revert TooLate(windowEnd);

        CaseParams memory params;
        (params.marketId, params.stake, params.claimedOutcome) = (marketId.toUint64(), bond.toUint96(), claimedOutcome);
        params.window = Math.min(pool.disputeWindow, MAX_MARKET_WINDOW).toUint32();
        (params.verdictAt, params.verdictOutcome) = (resolution.verdictAt, resolution.outcome);
        (params.isEarly, params.outcomeCount) = (resolution.isEarly, pool.outcomes);
        caseId = _openCase(params, address(0), Math.max(windowEnd, block.timestamp + params.window));

        MarketDisputeState storage state = _disputeStates[marketId];
        (state.bond, state.window, state.openCases) = (params.stake, params.window, 1);
        caseOnMarket[marketId][state.cases++] = caseId;
    }

    function _openCase(CaseParams memory params, address claim, uint256 evidenceDeadline)
        private
        returns (uint256 caseId)
    {
        params.executorCount = ORACLE.getTrustedExecutorCount().toUint8();
        caseId = HEARINGS.open(msg.sender, params, claim, evidenceDeadline.toUint32());
        emit CaseFiled(caseId, params.marketId, msg.sender);
    }

    function _submitPleading(uint256 caseId, Role role, uint8 result, Pleading calldata pleading) private {
        _plead(caseId, role, result, _storePleading(caseId, role, result, pleading), 0);
    }

    function _storePleading(uint256 caseId, Role role, uint8 result, Pleading calldata pleading)
        private
        returns (Filing memory filing)
    {
        filing = FILINGS.storePleading(_getCase(caseId).params, role, result, pleading);
        if (msg.value < filing.fee) revert WrongFee(msg.value, filing.fee);
        if (filing.fee != 0) ORACLE.prepay{value: filing.fee}();
    }

    /// @param excess The amount sent above the bond.
    function _plead(uint256 caseId, Role role, uint8 result, Filing memory filing, uint256 excess) private {
        CaseParams memory params = _getCase(caseId).params;
        bool isAppeal = HEARINGS.plead(caseId, msg.sender, role, result, filing);
        uint8 bondCount = isAppeal && params.marketId != 0 ? Payouts.APPEAL_BOND_COUNT : 1;
        _addParty(caseId, msg.sender);
        if (params.marketId != 0) {
            _resultBondCounts[caseId][result] += bondCount;
            _bondCounts[caseId] += bondCount;
            _entitlements[msg.sender].push(Entitlement(caseId.toUint64(), params.marketId, result, bondCount));
            emit CaseJoined(caseId, msg.sender, result);
        }
        COLLATERAL.collect(uint256(params.stake) * bondCount + excess, msg.value - filing.fee);
    }

    function _addParty(uint256 caseId, address party) private {
        if (_isParty[caseId][party]) return;
        _isParty[caseId][party] = true;
        caseOfParty[party].push(caseId);
    }

    /// @dev A reward is assigned to this contract, and `Settlements` divides it by `listRewardShares`.
    function _applyResult(uint256 caseId, Case memory caseData) private {
        uint256 marketId = caseData.params.marketId;
        MarketDisputeState storage state = _disputeStates[marketId];
        state.openCases = 0;
        address challenger;
        if (caseData.ruling == Ruling.Claimant) {
            challenger = address(this);
            _rewardedCases[marketId].push(caseId);
        }
        if (caseData.result == TOO_EARLY) {
            (state.bond, state.window) = (0, 0);
            // After an outage no review has rejected the verdict, so the early bond returns to its starter.
            if (challenger == address(0)) challenger = RESOLVER.getEarnings(marketId).starter;
            return RESOLVER.reopen(marketId, challenger);
        }
        state.voteWindowStart = block.timestamp.toUint32();
        if (caseData.result == caseData.params.verdictOutcome) return;
        (state.changes, state.orderedOutcome, _challengers[marketId]) = (1, caseData.result, challenger);
    }

    /// @dev A token that blocklists this contract must not prevent finalization, so a reward whose transfer reverts is
    /// burned. A caller cannot force that by limiting gas: the remaining 1/64 cannot pay for the storage write.
    function _forfeitFunds(uint256 marketId, uint256 toProviders, uint256 toBurn) private {
        if (toProviders != 0) {
            try MARKET.rewardProviders{value: COLLATERAL == address(0) ? toProviders : 0}(marketId, toProviders) {}
            catch {
                toBurn += toProviders;
            }
        }
        burned += toBurn;
    }

    function _getPayout(address account, Entitlement storage entitlement)
        private
        view
        returns (bool isClosed, uint256 payout)
    {
        if (entitlement.caseId != 0) {
            BondPayouts storage bonds = _bondPayouts[entitlement.caseId];
            return (bonds.isClosed, Payouts.getBondPayout(bonds, entitlement.result) * entitlement.bondCount);
        }
        MarketDisputeState storage state = _disputeStates[entitlement.marketId];
        if (state.vote != VoteStage.Failed) return (state.vote == VoteStage.Carried, 0);
        return (true, VOTE.computeShare(entitlement.marketId, account, VOTE_BOND_FACTOR * state.bond / 2));
    }

    function _isVotePending(MarketDisputeState storage state) private view returns (bool) {
        return state.vote == VoteStage.None && block.timestamp <= uint256(state.voteWindowStart) + state.window
            && VOTE.TOKEN() != address(0);
    }

    function _getLatestCaseId(uint256 marketId) private view returns (uint256) {
        return caseOnMarket[marketId][_disputeStates[marketId].cases - 1];
    }

    function _getCase(uint256 caseId) private view returns (Case memory) {
        return HEARINGS.caseOf(caseId);
    }

    function _getPool(uint256 marketId) private view returns (Pool memory) {
        return MARKET.pool(marketId);
    }

    function _toOutcome(uint8 result) private pure returns (uint8) {
        return result == INVALID_MARKET ? UNRESOLVABLE : result;
    }
}
