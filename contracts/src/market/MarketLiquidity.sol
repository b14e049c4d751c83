// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IMarket} from "../interfaces/IMarket.sol";
import {Collateral} from "../libraries/Collateral.sol";
import {Pool, Position, Provider} from "../types/Pool.sol";
import {RoundPhase} from "../types/Resolution.sol";
import {Fpmm} from "./Fpmm.sol";
import {MarketRewards} from "./MarketRewards.sol";
import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";

/// @notice The part of `MarketAccounts` that turns collateral into liquidity or complete sets, and back.
abstract contract MarketLiquidity is MarketRewards {
    using Collateral for address;

    /// @notice See `IMarket.addLiquidity`.
    function addLiquidity(
        uint256 marketId,
        uint256 amount,
        uint256 minLiquidity,
        uint256[] calldata minShares,
        uint256 deadline
    ) external payable returns (uint256 liquidity) {
        Pool storage poolData = _getTradingPool(marketId, deadline);
        _requireLiquidityAccepted(marketId, poolData);
        if (minShares.length != poolData.outcomes) {
            revert IMarket.BoundsDoNotMatchOutcomes(minShares.length, poolData.outcomes);
        }
        Position storage position = _openPosition(marketId, msg.sender);
        uint256 cashIn = _deposit(poolData, position, amount, MAX_CASH);

        uint256[] memory poolReserves = _getReserves(marketId, poolData);
        uint256 largest = Fpmm.getMax(poolReserves);
        liquidity = amount * poolData.liquidity / largest;
        _requireAtLeast(liquidity, minLiquidity);
        for (uint256 i; i < poolReserves.length; ++i) {
            uint256 added = Math.mulDivUp(amount, poolReserves[i], largest);
            if (amount - added < minShares[i]) revert IMarket.SlippageExceeded(amount - added, minShares[i]);
            poolReserves[i] += added;
            _addShares(position, i, amount - added);
        }

        _setReserves(marketId, poolData, poolReserves);
        uint256 held = _getProvider(marketId, poolData, msg.sender).liquidity;
        _shareRewards(marketId, poolData, held, 0);
        _setLiquidity(marketId, poolData, held + liquidity, block.timestamp + LIQUIDITY_LOCK);

        emit IMarket.LiquidityAdded(marketId, msg.sender, amount, liquidity);
        COLLATERAL.collect(cashIn);
    }

    /// @notice See `IMarket.removeLiquidity`.
    function removeLiquidity(uint256 marketId, uint256 liquidity, uint256[] calldata minShares, uint256 deadline)
        external
        returns (uint256 proceeds)
    {
        Pool storage poolData = _getUnsettledPool(marketId);
        Provider memory provider = _getProvider(marketId, poolData, msg.sender);
        if (block.timestamp > deadline) revert IMarket.DeadlinePassed(deadline);
        if (minShares.length != poolData.outcomes) {
            revert IMarket.BoundsDoNotMatchOutcomes(minShares.length, poolData.outcomes);
        }
        _requireRemovable(poolData, provider, liquidity);

        uint256[] memory poolReserves = _getReserves(marketId, poolData);
        // A closed pool can be emptied, and would then have no price to show.
        if (_isClosed(poolData)) _enterTick(marketId, poolData, 0, poolReserves);
        proceeds =
            _takeReserves(_positions[marketId][msg.sender], poolReserves, liquidity, poolData.liquidity, minShares);

        _setReserves(marketId, poolData, poolReserves);
        _shareRewards(marketId, poolData, provider.liquidity, liquidity);
        _setLiquidity(marketId, poolData, provider.liquidity - liquidity, provider.unlocksAt);
        uint256 cashOut = _withdraw(poolData, _positions[marketId][msg.sender], proceeds);

        emit IMarket.LiquidityRemoved(marketId, msg.sender, proceeds, liquidity);
        COLLATERAL.send(msg.sender, cashOut);
    }

    /// @notice See `IMarket.split`.
    function split(uint256 marketId, uint256 amount) external payable {
        Pool storage poolData = _getUnsettledPool(marketId);
        _requireAtLeast(amount, 0);
        Position storage position = _openPosition(marketId, msg.sender);
        uint256 cashIn = _deposit(poolData, position, amount, MAX_RISKLESS_CASH);
        for (uint256 i; i < poolData.outcomes; ++i) {
            _addShares(position, i, amount);
        }

        emit IMarket.Split(marketId, msg.sender, amount);
        COLLATERAL.collect(cashIn);
    }

    /// @notice See `IMarket.merge`.
    function merge(uint256 marketId, uint256 amount) external {
        Pool storage poolData = _getUnsettledPool(marketId);
        _requireAtLeast(amount, 0);
        Position storage position = _positions[marketId][msg.sender];
        for (uint256 i; i < poolData.outcomes; ++i) {
            _takeShares(position, i, amount);
        }
        uint256 cashOut = _withdraw(poolData, position, amount);

        emit IMarket.Merged(marketId, msg.sender, amount);
        COLLATERAL.send(msg.sender, cashOut);
    }

    /// @dev While trading is open, the creator's minimum gives the pool a price and every fee an owner.
    function _getLockedLiquidity(Provider memory provider) internal view returns (uint256) {
        return provider.initialLiquidity == 0 ? 0 : IMarket(address(this)).MIN_LIQUIDITY();
    }

    /// @dev Liquidity added just before the pool closes would share later fees and rewards with no price risk. So
    /// would liquidity added once an early round's answers show that its bond will be lost.
    function _requireLiquidityAccepted(uint256 marketId, Pool storage poolData) private view {
        uint256 poolClosesAt = poolData.poolOpenUntil;
        uint256 endsAt = poolClosesAt - Math.min(LIQUIDITY_LOCK, (poolClosesAt - poolData.createdAt) / 10);
        if (block.timestamp >= endsAt) revert IMarket.PoolClosed(endsAt);
        if (poolData.rewards != 0 && RESOLVER.resolution(marketId).phase != RoundPhase.Idle) {
            revert IMarket.EarlyRoundRunning();
        }
    }

    function _isClosed(Pool storage poolData) private view returns (bool) {
        return block.timestamp >= poolData.poolOpenUntil && block.timestamp >= _getClosingTime(poolData);
    }

    function _requireRemovable(Pool storage poolData, Provider memory provider, uint256 liquidity) private view {
        _requireAtLeast(liquidity, 0);
        if (liquidity > provider.liquidity) revert IMarket.NotEnoughLiquidity(liquidity, provider.liquidity);
        if (provider.liquidity - liquidity < _getLockedLiquidity(provider) && !_isClosed(poolData)) {
            revert IMarket.LiquidityLocked(_getClosingTime(poolData));
        }
        if (block.timestamp < provider.unlocksAt) revert IMarket.LiquidityLocked(provider.unlocksAt);
    }

    /// @dev Moves `numerator / denominator` of each reserve to `position`, and then takes out all its complete sets,
    /// whose count it returns.
    function _takeReserves(
        Position storage position,
        uint256[] memory poolReserves,
        uint256 numerator,
        uint256 denominator,
        uint256[] calldata minShares
    ) private returns (uint256 sets) {
        // Liquidity is under 2^87 and a reserve under 2^80, and `numerator` is at most `denominator`.
        unchecked {
            sets = type(uint256).max;
            uint256[] memory shares = new uint256[](poolReserves.length);
            for (uint256 i; i < shares.length; ++i) {
                uint256 taken = poolReserves[i] * numerator / denominator;
                if (taken < minShares[i]) revert IMarket.SlippageExceeded(taken, minShares[i]);
                poolReserves[i] -= taken;
                sets = Math.min(sets, shares[i] = _getShares(position, i) + taken);
            }
            for (uint256 i; i < shares.length; ++i) {
                _setShares(position, i, shares[i] - sets);
            }
        }
    }
}
