// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IMarket} from "../interfaces/IMarket.sol";
import {Collateral} from "../libraries/Collateral.sol";
import {Pool, RewardCheckpoint} from "../types/Pool.sol";
import {MarketStorage} from "./MarketStorage.sol";
import {SafeCastLib} from "solady/utils/SafeCastLib.sol";

/// @notice The part of `MarketAccounts` that shares each lost bond by the liquidity held when it was lost.
/// @dev Bonds only add to `Pool.rewards`. They are shared out before the next change of liquidity.
abstract contract MarketRewards is MarketStorage {
    using Collateral for address;
    using SafeCastLib for uint256;

    /// @notice See `IMarket.rewardProviders`.
    function rewardProviders(uint256 marketId, uint256 amount) external payable {
        Pool storage poolData = _getUnsettledPool(marketId);
        if (msg.sender != address(RESOLVER) && msg.sender != RESOLVER.COURT()) revert IMarket.NotCourt(msg.sender);

        poolData.rewards += amount.toUint96();

        emit IMarket.ProvidersRewarded(marketId, amount);
        COLLATERAL.collect(amount);
    }

    /// @dev Call before the caller's `liquidity` changes. While the pool quotes, the part of it that is `removed` returns
    /// its rewards to the pool. Otherwise a starter could recover its own bond by providing liquidity for a day.
    function _shareRewards(uint256 marketId, Pool storage poolData, uint256 liquidity, uint256 removed) internal {
        if (poolData.rewards == 0) return;
        uint256 unshared = _getUnsharedRewards(marketId, poolData);
        RewardCheckpoint storage total = _poolRewards[marketId];
        total.rewardsPerLiquidity += unshared * INDEX_PRECISION / poolData.liquidity;
        uint256 earned = _getSharedRewards(marketId, msg.sender, liquidity);
        uint256 returned = removed != 0 && block.timestamp < poolData.poolOpenUntil ? earned * removed / liquidity : 0;
        total.amount = total.amount + unshared - returned;
        _providerRewards[marketId][msg.sender] = RewardCheckpoint(earned - returned, total.rewardsPerLiquidity);
    }

    /// @param liquidity The liquidity that `account` holds.
    function _getRewardsEarned(uint256 marketId, Pool storage poolData, address account, uint256 liquidity)
        internal
        view
        returns (uint256 amount)
    {
        if (poolData.rewards == 0) return 0;
        amount = _getSharedRewards(marketId, account, liquidity);
        if (liquidity != 0) amount += _getUnsharedRewards(marketId, poolData) * liquidity / poolData.liquidity;
    }

    /// @return The rewards that were lost or returned since the last change of liquidity.
    function _getUnsharedRewards(uint256 marketId, Pool storage poolData) internal view returns (uint256) {
        uint256 reserved = poolData.isFinal ? 0 : RESOLVER.ROUND_CLERK().getReservedEarlyBonds(marketId);
        return poolData.rewards - reserved - _poolRewards[marketId].amount;
    }

    function _getSharedRewards(uint256 marketId, address account, uint256 liquidity) private view returns (uint256) {
        RewardCheckpoint storage own = _providerRewards[marketId][account];
        uint256 growth = _poolRewards[marketId].rewardsPerLiquidity - own.rewardsPerLiquidity;
        return own.amount + liquidity * growth / INDEX_PRECISION;
    }
}
