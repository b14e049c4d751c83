// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IMarket} from "../interfaces/IMarket.sol";
import {IOracle} from "../interfaces/IOracle.sol";
import {IResolver} from "../interfaces/IResolver.sol";
import {IRoundClerk} from "../interfaces/IRoundClerk.sol";
import {Collateral} from "../libraries/Collateral.sol";
import {Account, Order} from "../types/Order.sol";
import {Holding, Pool, Position, PositionState, Provider} from "../types/Pool.sol";
import {Award, CREATOR_BOND_DIVISOR, Settlement} from "../types/Settlement.sol";
import {UNRESOLVABLE} from "../types/Terms.sol";
import {Assets} from "./Assets.sol";
import {Fpmm} from "./Fpmm.sol";
import {MarketCredit} from "./MarketCredit.sol";
import {MarketLiquidity} from "./MarketLiquidity.sol";
import {MarketMakers} from "./MarketMakers.sol";
import {MarketStorage} from "./MarketStorage.sol";

/// @notice The module that runs liquidity, credit offers and payouts for `Market`, by delegatecall. Called directly,
/// it has no markets.
contract MarketAccounts is MarketLiquidity, MarketCredit, MarketMakers {
    using Collateral for address;

    /// @notice The deployment's `RoundClerk`.
    IRoundClerk public immutable ROUND_CLERK;

    /// @param collateral The value of `COLLATERAL`, as in `Market`.
    /// @param resolver The value of `RESOLVER`, as in `Market`.
    /// @param clerk The `RoundClerk`.
    /// @param modelOracle The value of `MODEL_ORACLE`, as in `Market`.
    constructor(address collateral, IResolver resolver, IRoundClerk clerk, IOracle modelOracle)
        MarketStorage(collateral, resolver, modelOracle)
    {
        ROUND_CLERK = clerk;
    }

    /// @notice See `IMarket.finalize`.
    function finalize(uint256 marketId) public {
        Pool storage poolData = _getUnsettledPool(marketId);
        Settlement memory settlement = ROUND_CLERK.getSettlement(marketId);

        (poolData.isFinal, poolData.result) = (true, settlement.result);
        (poolData.forfeitsBond, poolData.feeShareBps) = (settlement.forfeitsBond, settlement.feeShareBps);
        poolData.rewards -= settlement.rewardsTaken;

        // What is not awarded is burned. It remains locked here, because a transfer could revert and block every refund.
        uint256 burned = IMarket(address(this)).BOUNTY() + settlement.rewardsTaken + uint256(poolData.fees)
            * settlement.feeShareBps / Fpmm.BPS;
        if (settlement.forfeitsBond) {
            burned += _getProvider(marketId, poolData, poolData.creator).initialLiquidity / CREATOR_BOND_DIVISOR;
        }
        for (uint256 i; i < settlement.awards.length; ++i) {
            Award memory award = settlement.awards[i];
            if (award.amount == 0) continue;
            burned -= award.amount;
            _awards[marketId][award.account] += award.amount;
            _openPosition(marketId, award.account);
        }
        if (poolData.liquidity == 0) burned += _getUnsharedRewards(marketId, poolData);
        emit IMarket.VerdictFinalized(marketId, settlement.result, burned);
    }

    /// @notice See `IMarket.claim`.
    function claim(address account, uint256[] calldata marketIds) external returns (uint256) {
        return _claim(account, account, marketIds);
    }

    /// @notice See `IMarket.claimTo`.
    function claimTo(address recipient, uint256[] calldata marketIds) external returns (uint256) {
        if (recipient == address(0) || recipient == address(this)) revert IMarket.InvalidRecipient(recipient);
        return _claim(msg.sender, recipient, marketIds);
    }

    /// @notice See `IMarket.claimable`.
    function claimable(uint256 marketId, address account) public view returns (uint256 amount) {
        Pool storage poolData = _getPool(marketId);
        Position storage position = _positions[marketId][account];
        if (!poolData.isFinal || position.state != PositionState.Open) return 0;
        Provider memory provider = _getProvider(marketId, poolData, account);

        amount = _awards[marketId][account];
        if (!poolData.forfeitsBond) amount += provider.initialLiquidity / CREATOR_BOND_DIVISOR;
        amount += _getRewardsEarned(marketId, poolData, account, provider.liquidity);
        if (poolData.result == UNRESOLVABLE) return amount + _getDeposit(position.net);

        amount += _getShares(position, poolData.result) + _getCredit(position.net);
        amount += _getOrderPayout(marketId, poolData, _accounts[marketId][account]);
        uint256 fees = provider.feesEarned;
        if (provider.liquidity != 0) {
            fees = _getFeesEarned(marketId, poolData, provider);
            amount += _getReserves(marketId, poolData)[poolData.result] * provider.liquidity / poolData.liquidity;
        }
        return amount + fees * (Fpmm.BPS - poolData.feeShareBps) / Fpmm.BPS;
    }

    /// @notice See `IMarket.holding`.
    function holding(uint256 marketId, address account) external view returns (Holding memory held) {
        Pool storage poolData = _getPool(marketId);
        Position storage position = _positions[marketId][account];
        Provider memory provider = _getProvider(marketId, poolData, account);
        held.net = position.net;
        held.shares = new uint256[](poolData.outcomes);
        for (uint256 i; i < held.shares.length; ++i) {
            held.shares[i] = _getShares(position, i);
        }
        held.claimed = position.state == PositionState.Claimed;
        held.liquidity = provider.liquidity;
        held.initialLiquidity = provider.initialLiquidity;
        held.unlocksAt = provider.unlocksAt;
        held.fees = _getFeesEarned(marketId, poolData, provider);
        held.rewards = _getRewardsEarned(marketId, poolData, account, provider.liquidity);
        held.award = _awards[marketId][account];
        held.lockedLiquidity = _getLockedLiquidity(provider);

        Account storage trader = _accounts[marketId][account];
        (held.orderCount, held.orderShares, held.orderCash) = _sumOrders(marketId, poolData.outcomes, trader);
        held.offeredCredit = _getOfferedCredit(marketId, trader);
        (held.boughtCredit, held.creditCost) = (trader.boughtCredit, trader.creditCost);
    }

    function _claim(address account, address recipient, uint256[] calldata marketIds) private returns (uint256 total) {
        for (uint256 i; i < marketIds.length; ++i) {
            uint256 marketId = marketIds[i];
            Pool storage poolData = _getPool(marketId);
            if (!poolData.isFinal) finalize(marketId);
            // The orders leave their levels, so that the rounding of pro rata fills adds up among the makers.
            if (poolData.result != UNRESOLVABLE) _collectOrders(marketId, account, true);
            uint256 amount = claimable(marketId, account);
            if (amount == 0) continue;
            _positions[marketId][account].state = PositionState.Claimed;
            total += amount;
            emit IMarket.Claimed(marketId, account, amount);
        }
        if (total == 0) revert IMarket.NothingToClaim();
        COLLATERAL.send(recipient, total);
    }

    /// @return amount What the orders, the balance, and the offered and bought credit of `trader` pay with a winner.
    function _getOrderPayout(uint256 marketId, Pool storage poolData, Account storage trader)
        private
        view
        returns (uint256 amount)
    {
        amount = _getOfferedCredit(marketId, trader) + trader.boughtCredit;
        if (trader.orderMask == 0) return amount + trader.balance;
        (, uint256[] memory shares, uint256 cash) = _sumOrders(marketId, poolData.outcomes, trader);
        return amount + shares[poolData.result] + cash;
    }

    /// @dev See `Holding.orderShares`.
    function _sumOrders(uint256 marketId, uint256 outcomeCount, Account storage trader)
        private
        view
        returns (uint256 count, uint256[] memory shares, uint256 cash)
    {
        (Order[] memory orders, uint256[] memory openLots) = _readOrders(marketId, trader);
        (count, shares, cash) = (orders.length, new uint256[](outcomeCount), trader.balance);
        for (uint256 i; i < count; ++i) {
            (uint256 orderShares, uint256 amount) = _getOrderValue(orders[i], openLots[i], orders[i].lots - openLots[i]);
            cash += amount;
            for (uint256 outcome; outcome < outcomeCount; ++outcome) {
                if (Assets.includes(orders[i].kind >> 1, outcome)) shares[outcome] += orderShares;
            }
        }
    }
}
