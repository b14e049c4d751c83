// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IMarket} from "../interfaces/IMarket.sol";
import {IResolver} from "../interfaces/IResolver.sol";
import {Blob} from "../libraries/Blob.sol";
import {Holding, Pool} from "../types/Pool.sol";
import {DisputeStatus, Progress, Resolution} from "../types/Resolution.sol";
import {Settlement} from "../types/Settlement.sol";
import {Step} from "../types/Step.sol";
import {Summaries} from "./Summaries.sol";
import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";
import {LibCall} from "solady/utils/LibCall.sol";
import {LibZip} from "solady/utils/LibZip.sol";
import {SafeCastLib} from "solady/utils/SafeCastLib.sol";

/// @notice Read-only aggregator that returns the data of each page in one call, since Ritual has no Multicall3.
contract Lens {
    /// @notice The deployment's parameters at the block of the call.
    struct Snapshot {
        uint64 blockNumber;
        uint64 timestamp;
        uint64 marketCount;
        uint256 minLiquidity;
        uint256 bounty;
        uint256 investigationFee;
        bool isModelAvailable;
    }

    struct MarketView {
        uint64 id;
        Pool pool;
        /// @dev In the form of `TermsCodec`.
        bytes terms;
        uint256[] reserves;
        uint256[] history;
        Resolution resolution;
        DisputeStatus disputeStatus;
        /// @dev Zero until the market has a step.
        Progress progress;
    }

    struct JournalEntry {
        Step step;
        bytes text;
    }

    struct Balances {
        uint256 native;
        uint256 collateral;
        uint256 allowance;
    }

    uint256 private constant SPARKLINE_POINTS = 16;
    uint256 private constant JOURNAL_PAGE = 48;
    address private constant ARB_SYS = address(100);
    /// @dev On some chains that address is another precompile, which consumes all gas on unknown input.
    uint256 private constant ARB_SYS_GAS = 20_000;

    /// @notice The deployment's `Market`.
    IMarket public immutable MARKET;

    /// @param market_ The `Market`.
    constructor(IMarket market_) {
        MARKET = market_;
    }

    /// @notice Calls this contract, and compresses the return data with `LibZip.cdCompress`. ABI padding is two thirds
    /// of a list.
    /// @param request The ABI-encoded call.
    function callCompressed(bytes calldata request) external view returns (bytes memory) {
        return LibZip.cdCompress(LibCall.staticCallContract(address(this), request));
    }

    /// @notice Returns a page of markets, newest first.
    /// @param newest The highest id to return, or zero for the latest.
    /// @param maxCount The maximum number of items to return.
    function markets(uint256 newest, uint256 maxCount)
        external
        view
        returns (Snapshot memory state, MarketView[] memory items)
    {
        state = snapshot();
        if (newest == 0 || newest > state.marketCount) newest = state.marketCount;
        items = new MarketView[](Math.min(newest, maxCount));
        for (uint256 i; i < items.length; ++i) {
            items[i] = _getMarketView(newest - i, SPARKLINE_POINTS);
        }
    }

    /// @notice Like `markets`, for the markets with the given ids.
    /// @param marketIds The ids, in the order of the result.
    function marketsById(uint256[] calldata marketIds)
        external
        view
        returns (Snapshot memory state, MarketView[] memory items)
    {
        state = snapshot();
        items = new MarketView[](marketIds.length);
        for (uint256 i; i < items.length; ++i) {
            items[i] = _getMarketView(marketIds[i], SPARKLINE_POINTS);
        }
    }

    /// @notice Returns the `Summaries` of consecutive markets, newest first, and the block's timestamp.
    /// @param newest The highest id to return.
    /// @param count The number of markets, at most `newest`.
    function summaries(uint256 newest, uint256 count) external view returns (uint64 timestamp, bytes memory packed) {
        return (uint64(block.timestamp), Summaries.pack(MARKET, newest, count));
    }

    /// @notice Returns one market with its full price history, the first page of its journal, and an account's holding.
    /// @param marketId The market's id.
    /// @param account The account to read.
    function market(uint256 marketId, address account)
        external
        view
        returns (
            Snapshot memory state,
            MarketView memory marketView,
            JournalEntry[] memory entries,
            Holding memory holding,
            Balances memory accountBalances
        )
    {
        marketView = _getMarketView(marketId, type(uint256).max);
        holding = _getHolding(marketView, account);
        return (snapshot(), marketView, journal(marketId, 0), holding, balances(account));
    }

    /// @notice Returns a page of the markets in which an account has a position, oldest first.
    /// @param account The account to read.
    /// @param offset The number of items to skip.
    /// @param maxCount The maximum number of items to return.
    function portfolio(address account, uint256 offset, uint256 maxCount)
        external
        view
        returns (
            Snapshot memory state,
            uint256 total,
            MarketView[] memory items,
            Holding[] memory holding,
            Balances memory accountBalances
        )
    {
        uint256[] memory marketIds;
        (marketIds, total) = MARKET.marketsOf(account, offset, maxCount);
        items = new MarketView[](marketIds.length);
        holding = new Holding[](marketIds.length);
        for (uint256 i; i < marketIds.length; ++i) {
            items[i] = _getMarketView(marketIds[i], 1);
            holding[i] = _getHolding(items[i], account);
        }
        return (snapshot(), total, items, holding, balances(account));
    }

    /// @notice Returns a page of a market's journal, with the texts.
    /// @param marketId The market's id.
    /// @param offset The number of items to skip.
    function journal(uint256 marketId, uint256 offset) public view returns (JournalEntry[] memory entries) {
        IResolver resolver = MARKET.RESOLVER();
        entries =
            new JournalEntry[](Math.min(Math.zeroFloorSub(resolver.resolution(marketId).steps, offset), JOURNAL_PAGE));
        for (uint256 i; i < entries.length; ++i) {
            Step memory step = resolver.step(marketId, offset + i);
            entries[i] = JournalEntry({step: step, text: Blob.read(step.text)});
        }
    }

    /// @notice Returns the archive of a market's framework, for an audit that does not know its id yet.
    /// @param marketId The market's id.
    function frameworkOf(uint256 marketId) external view returns (bytes memory) {
        return MARKET.RESOLVER().ROUND_CLERK().REGISTRY().tarballOf(MARKET.termsOf(marketId).frameworkId);
    }

    /// @notice Returns the deployment's parameters and the current block's number and timestamp.
    function snapshot() public view returns (Snapshot memory) {
        IResolver resolver = MARKET.RESOLVER();
        return Snapshot({
            blockNumber: uint64(_getBlockNumber()),
            timestamp: uint64(block.timestamp),
            marketCount: uint64(MARKET.marketCount()),
            minLiquidity: MARKET.MIN_LIQUIDITY(),
            bounty: MARKET.BOUNTY(),
            investigationFee: resolver.investigationFee(),
            isModelAvailable: resolver.ORACLE().isAvailable()
        });
    }

    /// @notice Returns an account's native balance, collateral balance and allowance.
    /// @param account The account to read.
    function balances(address account) public view returns (Balances memory accountBalances) {
        IERC20 token = IERC20(MARKET.COLLATERAL());
        accountBalances.native = account.balance;
        if (address(token) == address(0)) {
            (accountBalances.collateral, accountBalances.allowance) = (accountBalances.native, type(uint256).max);
        } else {
            (accountBalances.collateral, accountBalances.allowance) =
            (token.balanceOf(account), token.allowance(account, address(MARKET)));
        }
    }

    /// @dev The number by which the RPC identifies this block. On Arbitrum chains `block.number` is the parent
    /// chain's, and the ArbSys precompile returns the chain's own.
    function _getBlockNumber() private view returns (uint256) {
        (bool success, bytes memory data) =
            ARB_SYS.staticcall{gas: ARB_SYS_GAS}(abi.encodeWithSignature("arbBlockNumber()"));
        return success && data.length == 32 ? abi.decode(data, (uint256)) : block.number;
    }

    function _getMarketView(uint256 marketId, uint256 points) private view returns (MarketView memory marketView) {
        IResolver resolver = MARKET.RESOLVER();
        marketView.pool = MARKET.pool(marketId);
        marketView.id = SafeCastLib.toUint64(marketId);
        marketView.terms = Blob.read(marketView.pool.terms);
        marketView.reserves = MARKET.reserves(marketId);
        marketView.history = MARKET.history(marketId, points);
        marketView.resolution = resolver.resolution(marketId);
        if (marketView.resolution.steps == 0) return marketView;

        marketView.disputeStatus = resolver.getDisputeStatus(marketId);
        if (marketView.resolution.verdictAt == 0) marketView.progress = resolver.getProgress(marketId);
    }

    /// @dev For a market that is decided but not final, the holding and `marketView.pool` are as finalization will
    /// leave them, except for `isFinal`, `result` and `rewards`.
    function _getHolding(MarketView memory marketView, address account) private view returns (Holding memory holding) {
        holding = MARKET.holding(marketView.id, account);
        Pool memory pool = marketView.pool;
        if (pool.isFinal || (block.timestamp < pool.closesAt && !pool.isHalted)) return holding;
        try MARKET.RESOLVER().ROUND_CLERK().getSettlement(marketView.id) returns (Settlement memory settlement) {
            (pool.forfeitsBond, pool.feeShareBps) = (settlement.forfeitsBond, settlement.feeShareBps);
            for (uint256 i; i < settlement.awards.length; ++i) {
                if (settlement.awards[i].account == account) holding.award += settlement.awards[i].amount;
            }
        } catch {}
    }
}
