// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IMarket} from "../interfaces/IMarket.sol";
import {IMarketBase} from "../interfaces/IMarketBase.sol";
import {IOracle} from "../interfaces/IOracle.sol";
import {IResolver} from "../interfaces/IResolver.sol";
import {Account, CreditOffer} from "../types/Order.sol";
import {FeeIndex, Pool, Position, PositionState, Provider, RewardCheckpoint} from "../types/Pool.sol";
import {OrderBook} from "./OrderBook.sol";
import {PriceHistory} from "./PriceHistory.sol";
import {TermsCodec} from "./TermsCodec.sol";
import {DynamicArrayLib} from "solady/utils/DynamicArrayLib.sol";
import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";
import {LibMap} from "solady/utils/LibMap.sol";
import {SafeCastLib} from "solady/utils/SafeCastLib.sol";

// Reserves, shares, credit and fees are each at most a market's cash, which `_deposit` keeps under 2^80. That
// is what makes the casts and the unchecked sums in this file safe.
// forge-lint: disable-start(unsafe-typecast)

/// @notice The storage layout that `Market` shares with its modules, and its accessors. No other may declare storage.
abstract contract MarketStorage is IMarketBase {
    using LibMap for LibMap.Uint32Map;
    using PriceHistory for PriceHistory.Log;

    /// @notice The maximum cash of one market, in base units: a million coins of 18 decimals.
    uint256 public constant MAX_CASH = 1e24;
    /// @notice Seconds after adding liquidity during which the provider cannot remove any.
    uint256 public constant LIQUIDITY_LOCK = 1 days;
    /// @dev Splits and resting buys risk nothing, so they must not be able to use up the room that trades need.
    uint256 internal constant MAX_RISKLESS_CASH = MAX_CASH / 2;
    uint256 private constant MIN_ORDER_DIVISOR = 100;
    /// @dev A pool's liquidity stays under 2^87, so one unit of fees or rewards still moves their index.
    uint256 internal constant INDEX_PRECISION = 2 ** 90;

    /// @inheritdoc IMarketBase
    address public immutable COLLATERAL;
    /// @inheritdoc IMarketBase
    IResolver public immutable RESOLVER;
    /// @notice The back end, if it can be left with no model. Otherwise zero.
    IOracle public immutable MODEL_ORACLE;

    mapping(uint256 marketId => Pool) internal _pools;
    mapping(uint256 marketId => uint80[30]) private _moreReserves;
    mapping(uint256 marketId => mapping(address => Position)) internal _positions;
    mapping(uint256 marketId => mapping(address => Provider)) private _providers;
    mapping(uint256 marketId => PriceHistory.Log) internal _history;
    /// @dev Entry 0 is the length, so that an address's first seven markets cost one slot.
    mapping(address => LibMap.Uint32Map) internal _marketsOf;
    /// @inheritdoc IMarketBase
    uint256 public marketCount;
    mapping(uint256 marketId => mapping(address => uint256)) internal _awards;
    mapping(uint256 marketId => FeeIndex) private _feeIndexes;
    OrderBook.Books internal _books;
    mapping(uint256 marketId => mapping(address => Account)) internal _accounts;
    mapping(uint256 marketId => CreditOffer[]) internal _creditOffers;
    mapping(uint256 marketId => RewardCheckpoint) internal _poolRewards;
    mapping(uint256 marketId => mapping(address => RewardCheckpoint)) internal _providerRewards;

    constructor(address collateral, IResolver resolver, IOracle modelOracle) {
        COLLATERAL = collateral;
        RESOLVER = resolver;
        MODEL_ORACLE = modelOracle;
    }

    function _getPool(uint256 marketId) internal view returns (Pool storage poolData) {
        poolData = _pools[marketId];
        if (poolData.outcomes == 0) revert IMarket.UnknownMarket(marketId);
    }

    function _getUnsettledPool(uint256 marketId) internal view returns (Pool storage poolData) {
        poolData = _getPool(marketId);
        if (poolData.isFinal) revert IMarket.AlreadyFinal();
    }

    /// @dev Reverts unless the book trades, whether or not the pool does.
    function _getTradingPool(uint256 marketId, uint256 deadline) internal view returns (Pool storage poolData) {
        poolData = _pools[marketId];
        if (block.timestamp >= poolData.poolOpenUntil) {
            uint256 closesAt = _getClosingTime(_getPool(marketId));
            if (block.timestamp >= closesAt) revert IMarket.TradingClosed(closesAt);
            if (poolData.poolOpenUntil == 0) revert IMarket.TradingHalted();
        }
        if (block.timestamp > deadline) revert IMarket.DeadlinePassed(deadline);
    }

    function _getClosingTime(Pool storage poolData) internal view returns (uint32 closesAt) {
        (closesAt,) = TermsCodec.readClosingTimes(poolData.terms);
    }

    /// @dev The answer costs a large part of a trade's gas, so it is kept until the hour ends.
    function _requireModel(Pool storage poolData) internal {
        if (address(MODEL_ORACLE) == address(0) || poolData.modelCheckHour == _getCurrentHour()) return;
        if (!MODEL_ORACLE.isAvailable()) revert IMarket.NoModelAvailable();
        poolData.modelCheckHour = _getCurrentHour();
    }

    function _getCurrentHour() internal view returns (uint8) {
        return uint8(block.timestamp / 1 hours);
    }

    /// @dev A module asks `Market` for the amounts that a deployment sets. The audit could not compare a copy.
    function _getMinOrderSize() internal view returns (uint256) {
        return IMarket(address(this)).MIN_LIQUIDITY() / MIN_ORDER_DIVISOR;
    }

    function _requireAtLeast(uint256 received, uint256 min) internal pure {
        if (received == 0) revert IMarket.AmountTooSmall();
        if (received < min) revert IMarket.SlippageExceeded(received, min);
    }

    /// @dev Lists the market under `account` the first time.
    function _openPosition(uint256 marketId, address account) internal returns (Position storage position) {
        unchecked {
            position = _positions[marketId][account];
            if (position.state != PositionState.None) return position;
            position.state = PositionState.Open;
            LibMap.Uint32Map storage list = _marketsOf[account];
            uint32 length = list.get(0) + 1;
            list.set(0, length);
            list.set(length, uint32(marketId));
        }
    }

    /// @param cap The most cash that the market may hold afterwards, if any is paid in.
    /// @return cashIn The part of `amount` that credit does not cover.
    function _deposit(Pool storage poolData, Position storage position, uint256 amount, uint256 cap)
        internal
        returns (uint256 cashIn)
    {
        unchecked {
            int256 net = position.net;
            cashIn = Math.zeroFloorSub(amount, _getCredit(net));
            position.net = int88(net + int256(amount));
            if (cashIn == 0) return 0;
            // `cash` is bits 160 to 239 of the first slot.
            uint256 word = _loadSlot(poolData, 0);
            if (Math.saturatingAdd(uint80(word >> 160), cashIn) > cap) revert IMarket.CashCapExceeded(cap);
            _storeSlot(poolData, 0, word + (cashIn << 160));
        }
    }

    /// @return cashOut The part of `amount` that is covered by the account's net deposit. The rest becomes credit.
    function _withdraw(Pool storage poolData, Position storage position, uint256 amount)
        internal
        returns (uint256 cashOut)
    {
        int256 net = position.net;
        cashOut = Math.min(amount, _getDeposit(net));
        poolData.cash -= uint80(cashOut);
        position.net = int88(net - int256(amount));
    }

    function _getDeposit(int256 net) internal pure returns (uint256) {
        return net > 0 ? uint256(net) : 0;
    }

    function _getCredit(int256 net) internal pure returns (uint256) {
        return net < 0 ? uint256(-net) : 0;
    }

    function _getShares(Position storage position, uint256 outcome) internal view returns (uint256) {
        if (outcome == 0) return position.shares0;
        return outcome == 1 ? position.shares1 : position.moreShares[outcome - 2];
    }

    function _setShares(Position storage position, uint256 outcome, uint256 shares) internal {
        if (outcome == 0) position.shares0 = uint80(shares);
        else if (outcome == 1) position.shares1 = uint80(shares);
        else position.moreShares[outcome - 2] = uint80(shares);
    }

    function _addShares(Position storage position, uint256 outcome, uint256 shares) internal {
        unchecked {
            if (shares == 0) return;
            if (outcome >= 2) {
                position.moreShares[outcome - 2] += uint80(shares);
                return;
            }
            // `shares0` starts at bit 88 and `shares1` at bit 168. Neither can carry into the next field.
            assembly ("memory-safe") {
                sstore(position.slot, add(sload(position.slot), shl(add(88, mul(outcome, 80)), shares)))
            }
        }
    }

    /// @param asset See `Assets`.
    function _addAsset(Position storage position, uint256 asset, uint256 outcomeCount, uint256 shares) internal {
        unchecked {
            if (outcomeCount == 2 || asset & 1 == 0) {
                return _addShares(position, outcomeCount == 2 ? asset : asset >> 1, shares);
            }
            for (uint256 i; i < outcomeCount; ++i) {
                if (i != asset >> 1) _addShares(position, i, shares);
            }
        }
    }

    function _takeShares(Position storage position, uint256 outcome, uint256 shares) internal {
        unchecked {
            uint256 held = _getShares(position, outcome);
            if (shares > held) revert IMarket.NotEnoughShares(shares, held);
            _setShares(position, outcome, held - shares);
        }
    }

    function _takeAsset(Position storage position, uint256 asset, uint256 outcomeCount, uint256 shares) internal {
        unchecked {
            if (outcomeCount == 2 || asset & 1 == 0) {
                return _takeShares(position, outcomeCount == 2 ? asset : asset >> 1, shares);
            }
            for (uint256 i; i < outcomeCount; ++i) {
                if (i != asset >> 1) _takeShares(position, i, shares);
            }
        }
    }

    function _getReserves(uint256 marketId, Pool storage poolData) internal view returns (uint256[] memory) {
        return _getReserves(marketId, poolData, poolData.outcomes);
    }

    function _getReserves(uint256 marketId, Pool storage poolData, uint256 outcomeCount)
        internal
        view
        returns (uint256[] memory values)
    {
        unchecked {
            (uint256 reserve0, uint256 reserve1) = (poolData.reserve0, poolData.reserve1);
            values = DynamicArrayLib.malloc(outcomeCount);
            (values[0], values[1]) = (reserve0, reserve1);
            for (uint256 i = 2; i < values.length; ++i) {
                values[i] = _moreReserves[marketId][i - 2];
            }
        }
    }

    function _setReserves(uint256 marketId, Pool storage poolData, uint256[] memory values) internal {
        unchecked {
            _storeSlot(poolData, 0, _loadSlot(poolData, 0) >> 160 << 160 | values[1] << 80 | values[0]);
            for (uint256 i = 2; i < values.length; ++i) {
                _moreReserves[marketId][i - 2] = uint80(values[i]);
            }
        }
    }

    function _recordTrade(Pool storage poolData, uint256 amount, uint256 fee) internal {
        unchecked {
            // `fees` and `volume` are bits 88 to 167 and 168 to 247 of the second slot. Volume is only displayed, so it
            // saturates: wash trades must not make trading revert.
            uint256 word = _loadSlot(poolData, 1);
            _storeSlot(poolData, 1, word + (fee << 88 | Math.min(amount, ~uint80(word >> 168)) << 168));
        }
    }

    /// @dev Call before the reserves change. Only the first change in a new tick writes a point.
    function _enterTick(uint256 marketId, Pool storage poolData, uint256 tick, uint256[] memory current) internal {
        uint256 last = poolData.tick;
        if (tick == last) return;
        if (last != 0) _appendPoint(marketId, poolData, last, current);
        poolData.tick = uint16(tick);
    }

    function _appendPoint(uint256 marketId, Pool storage poolData, uint256 tick, uint256[] memory current) internal {
        _history[marketId].write(poolData.points++, tick, current);
    }

    /// @dev The creator's record is not written until liquidity first changes, which in most markets it never does.
    /// Until then the creator has all of it.
    function _getProvider(uint256 marketId, Pool storage poolData, address account)
        internal
        view
        returns (Provider memory provider)
    {
        provider = _providers[marketId][account];
        if (account == poolData.creator && provider.initialLiquidity == 0) {
            (provider.liquidity, provider.initialLiquidity) = (poolData.liquidity, uint80(poolData.liquidity));
            provider.unlocksAt = uint32(poolData.createdAt + LIQUIDITY_LOCK);
        }
    }

    /// @dev Sets the caller's liquidity. Trades only add to `fees`; they are shared out here, before the change.
    function _setLiquidity(uint256 marketId, Pool storage poolData, uint256 liquidity, uint256 unlocksAt) internal {
        Provider storage creator = _providers[marketId][poolData.creator];
        if (creator.initialLiquidity == 0) {
            (creator.liquidity, creator.initialLiquidity, creator.unlocksAt) =
            (poolData.liquidity, uint80(poolData.liquidity), uint32(poolData.createdAt + LIQUIDITY_LOCK));
        }

        Provider storage provider = _providers[marketId][msg.sender];
        uint176 perLiquidity = uint176(_getFeesPerLiquidity(marketId, poolData));
        (provider.feesEarned, provider.feesCheckpoint) =
        (uint80(_getFeesEarned(marketId, poolData, provider)), perLiquidity);
        _feeIndexes[marketId] = FeeIndex({feesShared: poolData.fees, feesPerLiquidity: perLiquidity});

        poolData.liquidity = SafeCastLib.toUint96(poolData.liquidity - provider.liquidity + liquidity);
        (provider.liquidity, provider.unlocksAt) = (uint96(liquidity), SafeCastLib.toUint32(unlocksAt));
    }

    function _getFeesEarned(uint256 marketId, Pool storage poolData, Provider memory provider)
        internal
        view
        returns (uint256)
    {
        uint256 growth = _getFeesPerLiquidity(marketId, poolData) - provider.feesCheckpoint;
        return provider.feesEarned + provider.liquidity * growth / INDEX_PRECISION;
    }

    /// @dev Solidity reads a slot again for each packed field that it reads or writes, which costs a trade 1,000 gas.
    function _loadSlot(Pool storage poolData, uint256 offset) private view returns (uint256 word) {
        assembly ("memory-safe") {
            word := sload(add(poolData.slot, offset))
        }
    }

    function _storeSlot(Pool storage poolData, uint256 offset, uint256 word) private {
        assembly ("memory-safe") {
            sstore(add(poolData.slot, offset), word)
        }
    }

    function _getFeesPerLiquidity(uint256 marketId, Pool storage poolData) private view returns (uint256) {
        FeeIndex storage index = _feeIndexes[marketId];
        uint256 unshared = poolData.fees - index.feesShared;
        // No fee can be unshared in an empty pool: the last removal shared them all, and trading had closed.
        return index.feesPerLiquidity + (unshared == 0 ? 0 : unshared * INDEX_PRECISION / poolData.liquidity);
    }
}
// forge-lint: disable-end(unsafe-typecast)
