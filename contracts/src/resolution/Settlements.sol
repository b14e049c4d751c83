// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {ICourt} from "../interfaces/ICourt.sol";
import {IMarket} from "../interfaces/IMarket.sol";
import {IResolver} from "../interfaces/IResolver.sol";
import {Pool} from "../types/Pool.sol";
import {DisputeStatus, Progress, Resolution, RoundPhase} from "../types/Resolution.sol";
import {
    Award,
    CREATOR_BOND_DIVISOR,
    ROUND_PAY_DIVISOR,
    RewardShare,
    RoundEarnings,
    Settlement
} from "../types/Settlement.sol";
import {UNRESOLVABLE} from "../types/Terms.sol";
import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";
import {SafeCastLib} from "solady/utils/SafeCastLib.sol";

/// @notice Divides a decided market's bounty, its early bonds and a challenger's reward.
library Settlements {
    using SafeCastLib for uint256;

    uint16 private constant CHALLENGER_FEE_SHARE_BPS = 1000;
    /// @dev A reward takes at most the creator's bond divided by this, so a creator cannot recover a forfeited bond by
    /// challenging their own market.
    uint256 private constant BOND_REWARD_DIVISOR = 2;

    function computeSettlement(IMarket market, uint256 marketId) internal view returns (Settlement memory settlement) {
        IResolver resolver = market.RESOLVER();
        Pool memory pool = market.pool(marketId);
        Resolution memory state = resolver.resolution(marketId);
        DisputeStatus memory court = _requireDecided(resolver, marketId, state.verdictAt, pool.disputeWindow);
        RoundEarnings memory round = resolver.getEarnings(marketId);

        bool hasVerdict = state.verdictAt != 0;
        settlement.result = !hasVerdict ? UNRESOLVABLE : court.changed ? court.outcome : state.outcome;
        // A change without a challenger is a vote that restored the verdict, or a void after an outage of the court.
        bool isChallenged = court.changed && court.challenger != address(0);
        settlement.forfeitsBond =
            hasVerdict && settlement.result == UNRESOLVABLE && (isChallenged || state.outcome == UNRESOLVABLE);
        uint256 remainder = _payStarters(market, state, round, settlement);

        Award memory last = settlement.awards[settlement.awards.length - 1];
        last.account = settlement.result == UNRESOLVABLE ? pool.creator : round.starter;
        if (isChallenged) last.account = court.challenger;
        last.amount = remainder.toUint96();
        if (isChallenged || round.earlyAwardCount != 0) _payChallengers(market, marketId, settlement, isChallenged);
    }

    /// @notice See `IRoundClerk.getReservedEarlyBonds`.
    function countReservedEarlyBonds(Resolution memory state, RoundEarnings memory round)
        internal
        pure
        returns (uint256)
    {
        bool isPending = state.isEarly && (state.verdictAt != 0 || state.phase != RoundPhase.Idle);
        return round.earlyAwardCount + (isPending ? 1 : 0);
    }

    /// @param isChallenged Whether the last award is the reward for a changed result.
    function _payChallengers(IMarket market, uint256 marketId, Settlement memory settlement, bool isChallenged)
        private
        view
    {
        RewardShare[][] memory shares = _listRewardShares(market.RESOLVER().COURT(), marketId, settlement.awards);
        if (isChallenged) {
            Pool memory pool = market.pool(marketId);
            uint256 bond = market.holding(marketId, pool.creator).initialLiquidity / CREATOR_BOND_DIVISOR;
            uint256 minReward = _sumRefunds(shares[shares.length - 1]) + market.BOUNTY() / ROUND_PAY_DIVISOR;
            _fundReward(settlement, pool, bond, minReward);
        }
        settlement.awards = _divideAwards(settlement.awards, shares);
    }

    /// @dev Adds to the last award its part of the creator's `bond`, or of the trading fees. If those leave it under
    /// `minReward`, the bond makes up the difference, and the award before it returns the rest of the bond.
    function _fundReward(Settlement memory settlement, Pool memory pool, uint256 bond, uint256 minReward) private pure {
        Award memory reward = settlement.awards[settlement.awards.length - 1];
        uint256 bondPart = bond / BOND_REWARD_DIVISOR;
        if (!settlement.forfeitsBond) {
            settlement.feeShareBps = CHALLENGER_FEE_SHARE_BPS;
            reward.amount += (uint256(pool.fees) * CHALLENGER_FEE_SHARE_BPS / 10_000).toUint96();
            bondPart = Math.min(bondPart, Math.zeroFloorSub(minReward, reward.amount));
            if (bondPart == 0) return;
            settlement.forfeitsBond = true;
            settlement.awards[settlement.awards.length - 2] = Award(pool.creator, (bond - bondPart).toUint96());
        }
        reward.amount += bondPart.toUint96();
    }

    /// @return shares For each of `awards`, the submissions that share it. Empty unless it is assigned to `court`.
    function _listRewardShares(address court, uint256 marketId, Award[] memory awards)
        private
        view
        returns (RewardShare[][] memory shares)
    {
        shares = new RewardShare[][](awards.length);
        uint256 rewardIndex;
        for (uint256 i; i < awards.length; ++i) {
            if (court == address(0) || awards[i].account != court) continue;
            shares[i] = ICourt(court).listRewardShares(marketId, rewardIndex++);
        }
    }

    function _divideAwards(Award[] memory awards, RewardShare[][] memory shares)
        private
        pure
        returns (Award[] memory divided)
    {
        uint256 count;
        for (uint256 i; i < awards.length; ++i) {
            count += Math.max(shares[i].length, 1);
        }
        divided = new Award[](count);
        count = 0;
        for (uint256 i; i < awards.length; ++i) {
            if (shares[i].length == 0) divided[count++] = awards[i];
            for (uint256 j; j < shares[i].length; ++j) {
                divided[count++] = _computeAward(awards[i].amount, shares[i], shares[i][j]);
            }
        }
    }

    /// @dev The refunds come first, and are reduced in proportion if `reward` does not cover them.
    function _computeAward(uint256 reward, RewardShare[] memory shares, RewardShare memory share)
        private
        pure
        returns (Award memory)
    {
        uint256 refundSum = _sumRefunds(shares);
        if (reward < refundSum) return Award(share.account, (reward * share.refund / refundSum).toUint96());
        uint256 weightSum;
        for (uint256 i; i < shares.length; ++i) {
            weightSum += shares[i].weight;
        }
        return Award(share.account, (share.refund + (reward - refundSum) * share.weight / weightSum).toUint96());
    }

    function _sumRefunds(RewardShare[] memory shares) private pure returns (uint256 sum) {
        for (uint256 i; i < shares.length; ++i) {
            sum += shares[i].refund;
        }
    }

    /// @return court Zero after a timeout.
    function _requireDecided(IResolver resolver, uint256 marketId, uint256 verdictAt, uint256 disputeWindow)
        private
        view
        returns (DisputeStatus memory court)
    {
        if (verdictAt == 0) {
            Progress memory progress = resolver.getProgress(marketId);
            if (block.timestamp <= progress.timeoutAt) revert IResolver.NoVerdictYet(progress.timeoutAt);
            // An answer that came in time counts, even if its callback was lost.
            if (progress.hasUnreadResult) revert IResolver.AnswerUnread();
            return court;
        }
        if (block.timestamp <= verdictAt + disputeWindow) {
            revert IResolver.DisputeWindowOpen(verdictAt + disputeWindow);
        }
        court = resolver.getDisputeStatus(marketId);
        if (court.disputed) revert IResolver.UnderDispute();
    }

    /// @dev Fills all but the last two of the awards.
    /// @return remainder The rest of the bounty.
    function _payStarters(
        IMarket market,
        Resolution memory state,
        RoundEarnings memory round,
        Settlement memory settlement
    ) private view returns (uint256 remainder) {
        uint256 count = round.awards.length;
        Award[] memory awards = new Award[](count + 3);
        (uint256 bounty, uint256 earlyBond) = (market.BOUNTY(), market.MIN_LIQUIDITY());
        uint256 earlyBonds = countReservedEarlyBonds(state, round) * earlyBond;
        if (state.verdictAt != 0 || state.phase != RoundPhase.Idle) {
            uint256 amount = state.verdictAt != 0 || !state.isEarly ? bounty / ROUND_PAY_DIVISOR : 0;
            if (state.isEarly) amount += earlyBond;
            awards[count] = Award({account: round.starter, amount: amount.toUint96()});
        }
        remainder = bounty + earlyBonds - awards[count].amount;
        for (uint256 i; i < count; ++i) {
            awards[i] = round.awards[i];
            remainder -= awards[i].amount;
        }
        (settlement.awards, settlement.rewardsTaken) = (awards, earlyBonds.toUint96());
    }
}
