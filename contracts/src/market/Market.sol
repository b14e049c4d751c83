// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IMarket, Permit} from "../interfaces/IMarket.sol";
import {IOracle} from "../interfaces/IOracle.sol";
import {IResolver} from "../interfaces/IResolver.sol";
import {IRoundClerk} from "../interfaces/IRoundClerk.sol";
import {Blob} from "../libraries/Blob.sol";
import {Collateral} from "../libraries/Collateral.sol";
import {Pool, Position} from "../types/Pool.sol";
import {CREATOR_BOND_DIVISOR} from "../types/Settlement.sol";
import {Terms} from "../types/Terms.sol";
import {Fpmm} from "./Fpmm.sol";
import {MarketDispatch} from "./MarketDispatch.sol";
import {MarketStorage} from "./MarketStorage.sol";
import {MarketTrading} from "./MarketTrading.sol";
import {PriceHistory} from "./PriceHistory.sol";
import {Route} from "./Router.sol";
import {TermsCodec} from "./TermsCodec.sol";
import {IERC20Permit} from "@openzeppelin/contracts/token/ERC20/extensions/IERC20Permit.sol";
import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";
import {LibCall} from "solady/utils/LibCall.sol";
import {LibMap} from "solady/utils/LibMap.sol";
import {SafeCastLib} from "solady/utils/SafeCastLib.sol";

/// @notice See `IMarket`. Each function validates, computes, writes storage, emits events, and transfers funds last.
/// @dev Creation and market orders run here, where they save a delegatecall. `MarketDispatch` lists the rest.
contract Market is MarketDispatch, MarketTrading {
    using Collateral for address;
    using LibMap for LibMap.Uint32Map;
    using PriceHistory for PriceHistory.Log;
    using SafeCastLib for uint256;

    /// @notice The maximum trading fee, in basis points.
    uint256 public constant MAX_FEE_BPS = 500;

    /// @notice The deployment's `RoundClerk`.
    IRoundClerk public immutable ROUND_CLERK;
    /// @inheritdoc IMarket
    uint256 public immutable MIN_LIQUIDITY;
    /// @inheritdoc IMarket
    uint256 public immutable BOUNTY;

    /// @param collateral The collateral token, or zero for the native coin.
    /// @param resolver The `Resolver`.
    /// @param clerk The `RoundClerk`.
    /// @param modelOracle The value of `MODEL_ORACLE`.
    /// @param modules The `MarketOrders` and the `MarketAccounts`.
    /// @param minLiquidity The value of `MIN_LIQUIDITY`.
    /// @param bounty The value of `BOUNTY`.
    constructor(
        address collateral,
        IResolver resolver,
        IRoundClerk clerk,
        IOracle modelOracle,
        address[2] memory modules,
        uint256 minLiquidity,
        uint256 bounty
    ) MarketStorage(collateral, resolver, modelOracle) MarketDispatch(modules[0], modules[1]) {
        // With this minimum, every opening reserve is at least `MIN_RESERVE`, even at `MIN_ODDS_BPS`.
        uint256 min = Fpmm.MIN_RESERVE * Fpmm.BPS / Fpmm.MIN_ODDS_BPS;
        if (minLiquidity < min) revert LiquidityTooLow(minLiquidity, min);
        ROUND_CLERK = clerk;
        MIN_LIQUIDITY = minLiquidity;
        BOUNTY = bounty;
    }

    /// @inheritdoc IMarket
    function create(Terms calldata terms, uint16[] calldata oddsBps, uint256 amount)
        external
        payable
        returns (uint256 marketId)
    {
        ROUND_CLERK.checkTerms(terms);
        if (terms.feeBps > MAX_FEE_BPS) revert FeeTooHigh(terms.feeBps, MAX_FEE_BPS);
        if (oddsBps.length != terms.outcomes.length) {
            revert OddsDoNotMatchOutcomes(oddsBps.length, terms.outcomes.length);
        }
        if (amount < MIN_LIQUIDITY) revert LiquidityTooLow(amount, MIN_LIQUIDITY);

        marketId = ++marketCount;
        Pool storage poolData = _pools[marketId];
        Position storage position = _openPosition(marketId, msg.sender);
        _deposit(poolData, position, amount, MAX_CASH);
        _storeTerms(poolData, terms);

        uint256[] memory opening = Fpmm.getOpeningReserves(amount, oddsBps);
        for (uint256 i; i < opening.length; ++i) {
            _addShares(position, i, amount - opening[i]);
        }
        _setReserves(marketId, poolData, opening);
        _appendPoint(marketId, poolData, 0, opening);
        poolData.liquidity = amount.toUint96();

        emit MarketCreated(marketId, msg.sender, terms.frameworkId);
        COLLATERAL.collect(amount + amount / CREATOR_BOND_DIVISOR + BOUNTY);
    }

    /// @inheritdoc IMarket
    function buy(uint256 marketId, uint8 outcome, uint256 amount, uint256 minShares, uint256 deadline)
        external
        payable
        returns (uint256 shares)
    {
        return _buy(marketId, outcome, false, amount, minShares, deadline);
    }

    /// @inheritdoc IMarket
    function buyNo(uint256 marketId, uint8 outcome, uint256 amount, uint256 minShares, uint256 deadline)
        external
        payable
        returns (uint256 shares)
    {
        return _buy(marketId, outcome, true, amount, minShares, deadline);
    }

    /// @inheritdoc IMarket
    function sell(uint256 marketId, uint8 outcome, uint256 shares, uint256 minProceeds, uint256 deadline)
        external
        returns (uint256 proceeds)
    {
        return _sell(marketId, outcome, false, shares, minProceeds, deadline);
    }

    /// @inheritdoc IMarket
    function sellNo(uint256 marketId, uint8 outcome, uint256 shares, uint256 minProceeds, uint256 deadline)
        external
        returns (uint256 proceeds)
    {
        return _sell(marketId, outcome, true, shares, minProceeds, deadline);
    }

    /// @inheritdoc IMarket
    function setHalted(uint256 marketId, bool isHalted) external {
        if (msg.sender != address(RESOLVER)) revert NotResolver(msg.sender);
        Pool storage poolData = _getPool(marketId);
        (, uint32 poolClosesAt) = TermsCodec.readClosingTimes(poolData.terms);
        poolData.poolOpenUntil = isHalted ? 0 : poolClosesAt;
        emit HaltChanged(marketId, isHalted);
    }

    /// @inheritdoc IMarket
    function listMarket(uint256 marketId, address account) external {
        if (msg.sender != address(RESOLVER)) revert NotResolver(msg.sender);
        _openPosition(marketId, account);
    }

    /// @inheritdoc IMarket
    /// @dev Not payable, so the inner call cannot spend one `msg.value` twice.
    function withPermit(Permit calldata permit, bytes calldata call) external {
        // A permit can be front-run, so its revert is ignored. The transfer reverts if the allowance is too low.
        try IERC20Permit(COLLATERAL)
            .permit(msg.sender, address(this), permit.value, permit.deadline, permit.v, permit.r, permit.s) {}
            catch {}
        LibCall.delegateCallContract(address(this), call);
    }

    /// @inheritdoc IMarket
    function pool(uint256 marketId) external view returns (Pool memory values) {
        Pool storage poolData = _getPool(marketId);
        values = poolData;
        (values.closesAt, values.isHalted) = (_getClosingTime(poolData), values.poolOpenUntil == 0);
    }

    /// @inheritdoc IMarket
    function termsOf(uint256 marketId) external view returns (Terms memory) {
        return TermsCodec.unpack(Blob.read(_getPool(marketId).terms));
    }

    /// @inheritdoc IMarket
    function reserves(uint256 marketId) external view returns (uint256[] memory) {
        return _getReserves(marketId, _getPool(marketId));
    }

    /// @inheritdoc IMarket
    function history(uint256 marketId, uint256 maxCount) external view returns (uint256[] memory points) {
        Pool storage poolData = _getPool(marketId);
        uint256 stored = poolData.points;
        uint256 total = poolData.tick == 0 ? stored : stored + 1;
        points = new uint256[](Math.min(total, maxCount));
        (uint256 dayOldSample, uint256 dayOldIndex) = _findDayOldPoint(marketId, poolData, total, points.length);
        for (uint256 i; i < points.length; ++i) {
            uint256 index = i + 1 == points.length ? total - 1 : i * (total - 1) / (points.length - 1);
            if (i != 0 && i == dayOldSample) index = dayOldIndex;
            points[i] = index < stored
                ? _history[marketId].read(index, poolData.outcomes)
                : PriceHistory.packPoint(poolData.tick, _getReserves(marketId, poolData));
        }
    }

    /// @inheritdoc IMarket
    function marketsOf(address account, uint256 offset, uint256 maxCount)
        external
        view
        returns (uint256[] memory marketIds, uint256 total)
    {
        LibMap.Uint32Map storage list = _marketsOf[account];
        total = list.get(0);
        marketIds = new uint256[](Math.min(Math.zeroFloorSub(total, offset), maxCount));
        for (uint256 i; i < marketIds.length; ++i) {
            marketIds[i] = list.get(offset + i + 1);
        }
    }

    /// @return sample The position, among `sampleCount` of `total` points, that `index` replaces. Zero for none.
    /// @return index The last stored point whose tick ended at least a day ago.
    function _findDayOldPoint(uint256 marketId, Pool storage poolData, uint256 total, uint256 sampleCount)
        private
        view
        returns (uint256 sample, uint256 index)
    {
        if (sampleCount < 3 || sampleCount == total || block.timestamp >= poolData.poolOpenUntil) return (0, 0);
        uint256 remaining = poolData.poolOpenUntil - block.timestamp + 1 days;
        uint256 minTick = Math.divUp(remaining, uint256(poolData.tickMinutes) * 1 minutes) + 1;
        index = _history[marketId].findPoint(poolData.points, poolData.outcomes, minTick);
        sample = index == 0 ? 0 : Math.clamp(index * (sampleCount - 1) / (total - 1), 1, sampleCount - 2);
    }

    function _buy(uint256 marketId, uint256 outcome, bool isNo, uint256 amount, uint256 minShares, uint256 deadline)
        private
        returns (uint256)
    {
        (Pool storage poolData, uint256 asset, Route memory route) =
            _startRoute(marketId, outcome, isNo, false, deadline);
        _requireModel(poolData);
        _routeMarketOrder(route, amount, false);
        Position storage position = _openPosition(marketId, msg.sender);
        uint256 cashIn = _deposit(poolData, position, route.amount, MAX_CASH);
        _requireAtLeast(route.shares, minShares);

        _addAsset(position, asset, route.outcomeCount, route.shares);
        _executeRoute(poolData, route, false);
        if (route.amount == amount) COLLATERAL.collect(cashIn);
        else COLLATERAL.collectAndRefund(cashIn);
        return route.shares;
    }

    function _sell(uint256 marketId, uint256 outcome, bool isNo, uint256 shares, uint256 minProceeds, uint256 deadline)
        private
        returns (uint256)
    {
        (Pool storage poolData, uint256 asset, Route memory route) =
            _startRoute(marketId, outcome, isNo, true, deadline);
        _routeMarketOrder(route, shares, true);
        Position storage position = _positions[marketId][msg.sender];
        _takeAsset(position, asset, route.outcomeCount, route.shares);
        _requireAtLeast(route.amount, minProceeds);

        uint256 cashOut = _withdraw(poolData, position, route.amount);
        _executeRoute(poolData, route, true);
        COLLATERAL.send(msg.sender, cashOut);
        return route.amount;
    }

    function _storeTerms(Pool storage poolData, Terms calldata terms) private {
        poolData.poolOpenUntil = terms.poolClosesAt;
        // `checkTerms` has just confirmed the model.
        poolData.modelCheckHour = _getCurrentHour();
        poolData.tickMinutes = PriceHistory.getTickMinutes(terms.poolClosesAt - block.timestamp).toUint16();
        poolData.feeBps = terms.feeBps;
        poolData.outcomes = terms.outcomes.length.toUint8();
        poolData.terms = Blob.write(TermsCodec.pack(terms));
        poolData.creator = msg.sender;
        poolData.createdAt = block.timestamp.toUint32();
        poolData.disputeWindow = terms.disputeWindow;
    }
}
