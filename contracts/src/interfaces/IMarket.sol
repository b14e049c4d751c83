// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Holding, Pool} from "../types/Pool.sol";
import {Terms} from "../types/Terms.sol";
import {IMarketBase} from "./IMarketBase.sol";

/// @notice An ERC-2612 permit from the caller to the Market.
struct Permit {
    uint256 value;
    uint256 deadline;
    uint8 v;
    bytes32 r;
    bytes32 s;
}

/// @notice Every market's cash, traded through fixed-product market makers and order books (`IOrders`).
/// There is no owner.
/// @dev Until a market is final, an address takes out no more cash than it put in. What it is owed beyond that
/// is credit, which its next payment in that market spends first. So a void refunds everyone exactly.
///
/// Assumed of an ERC-20 collateral, or funds can be lost:
/// - this contract's balance falls only by its own transfers (no rebasing, seizure or burning by others);
/// - `transfer` takes exactly its amount from the sender.
/// Assumed of it, or funds can be stuck:
/// - transfers do not revert for good (a pause, or a blocklist that names this contract or the payee).
/// A token that delivers less than was sent makes every deposit revert.
///
/// With the native coin, each payable function must be sent exactly the cash that is due after credit.
interface IMarket is IMarketBase {
    /// @notice Emitted when `creator` creates a market.
    event MarketCreated(uint256 indexed marketId, address indexed creator, bytes32 indexed frameworkId);
    /// @notice Emitted when `trader` spends `amount`, including the fee, on `shares` of `outcome`.
    event Bought(uint256 indexed marketId, address indexed trader, uint8 outcome, uint256 amount, uint256 shares);
    /// @notice Emitted when `trader` sells `shares` of `outcome` for `amount`, after the fee.
    event Sold(uint256 indexed marketId, address indexed trader, uint8 outcome, uint256 amount, uint256 shares);
    /// @notice Like `Bought`, for No on one of more than two outcomes.
    event BoughtNo(uint256 indexed marketId, address indexed trader, uint8 outcome, uint256 amount, uint256 shares);
    /// @notice Like `Sold`, for No on one of more than two outcomes.
    event SoldNo(uint256 indexed marketId, address indexed trader, uint8 outcome, uint256 amount, uint256 shares);
    /// @notice Emitted when `account` turns `amount` of collateral into as many complete sets.
    event Split(uint256 indexed marketId, address indexed account, uint256 amount);
    /// @notice Emitted when `account` turns `amount` complete sets into as much collateral.
    event Merged(uint256 indexed marketId, address indexed account, uint256 amount);
    /// @notice Emitted when `provider` deposits `amount` for `liquidity`.
    event LiquidityAdded(uint256 indexed marketId, address indexed provider, uint256 amount, uint256 liquidity);
    /// @notice Emitted when `provider` redeems `liquidity`. `amount` is the value of the complete sets.
    event LiquidityRemoved(uint256 indexed marketId, address indexed provider, uint256 amount, uint256 liquidity);
    /// @notice Emitted when a bond of `amount` is added to the providers' rewards.
    event ProvidersRewarded(uint256 indexed marketId, uint256 amount);
    /// @notice Emitted when an early verdict stops trading, or a dispute resumes it.
    event HaltChanged(uint256 indexed marketId, bool isHalted);
    /// @notice Emitted when a market's `result` becomes final. `burned` is locked in this contract permanently.
    event VerdictFinalized(uint256 indexed marketId, uint8 result, uint256 burned);
    /// @notice Emitted when `amount` from one market is paid to `account`.
    event Claimed(uint256 indexed marketId, address indexed account, uint256 amount);

    /// @notice Thrown if `marketId` does not exist.
    error UnknownMarket(uint256 marketId);
    /// @notice Thrown if `outcome` is not less than the market's number of `outcomes`.
    error UnknownOutcome(uint256 outcome, uint256 outcomes);
    /// @notice Thrown by `create` if the number of `odds` differs from the number of `outcomes`.
    error OddsDoNotMatchOutcomes(uint256 odds, uint256 outcomes);
    /// @notice Thrown if the length of `minShares`, `bounds`, differs from the number of `outcomes`.
    error BoundsDoNotMatchOutcomes(uint256 bounds, uint256 outcomes);
    /// @notice Thrown by `create` if `feeBps` exceeds `max`.
    error FeeTooHigh(uint256 feeBps, uint256 max);
    /// @notice Thrown by `create` and the constructor if the liquidity `amount` is less than `min`.
    error LiquidityTooLow(uint256 amount, uint256 min);
    /// @notice Thrown by a trade or `addLiquidity` at or after the timestamp `closedAt`.
    error TradingClosed(uint256 closedAt);
    /// @notice Thrown by a trade or `addLiquidity` after an early verdict.
    error TradingHalted();
    /// @notice Thrown by `addLiquidity` at or after `closedAt`: a day before the terms' `poolClosesAt`, or a tenth of
    /// the pool's life if that is shorter.
    error PoolClosed(uint256 closedAt);
    /// @notice Thrown by `addLiquidity` while an early round is running.
    error EarlyRoundRunning();
    /// @notice Thrown by a trade if the pool is closed and that side of the book is empty.
    error NoLiquidity();
    /// @notice Thrown by `claimTo` if `recipient` is zero or this contract.
    error InvalidRecipient(address recipient);
    /// @notice Thrown by a buy while the back end can run no model, so that the market could not be judged.
    error NoModelAvailable();
    /// @notice Thrown if the call executes after its `deadline`.
    error DeadlinePassed(uint256 deadline);
    /// @notice Thrown if the call would yield zero shares, proceeds or liquidity, or remove zero liquidity.
    error AmountTooSmall();
    /// @notice Thrown if a deposit would raise the market's cash above `cap`.
    error CashCapExceeded(uint256 cap);
    /// @notice Thrown if the amount `received` is less than the caller's `min`.
    error SlippageExceeded(uint256 received, uint256 min);
    /// @notice Thrown by a sale or `merge` if the `requested` shares exceed those `held`.
    error NotEnoughShares(uint256 requested, uint256 held);
    /// @notice Thrown by `removeLiquidity` if the `requested` liquidity exceeds that `held`.
    error NotEnoughLiquidity(uint256 requested, uint256 held);
    /// @notice Thrown by `removeLiquidity` before the timestamp `until`.
    error LiquidityLocked(uint256 until);
    /// @notice Thrown if the market is final. Only `claim` and `claimTo` then move its funds.
    error AlreadyFinal();
    /// @notice Thrown by `rewardProviders` if `caller` is neither the court nor the Resolver.
    error NotCourt(address caller);
    /// @notice Thrown by `setHalted` and `listMarket` if `caller` is not the Resolver.
    error NotResolver(address caller);
    /// @notice Thrown by `claim` if the total payout is zero.
    error NothingToClaim();

    /// @notice Opens a market. The caller pays `amount`, a bond of a tenth of it, and the bounty.
    /// @param terms The market's terms.
    /// @param oddsBps Each outcome's opening price: at least 100, and 10,000 in total. The caller receives the surplus
    /// shares of uneven odds.
    /// @param amount The initial liquidity.
    /// @return marketId The new market's id.
    function create(Terms calldata terms, uint16[] calldata oddsBps, uint256 amount)
        external
        payable
        returns (uint256 marketId);

    /// @notice Buys shares of an outcome at the best prices of the pool and the book.
    /// @dev It may spend less than `amount`: once the pool is closed, or after 20 prices of the book. For `minShares` to
    /// bound the price, pass the amount that `quoteBuy` returns.
    /// @param marketId The market's id.
    /// @param outcome The outcome's index.
    /// @param amount The amount to spend, including the fee. Credit is spent first.
    /// @param minShares The minimum shares to receive.
    /// @param deadline The last timestamp at which the call may execute.
    /// @return shares The shares received.
    function buy(uint256 marketId, uint8 outcome, uint256 amount, uint256 minShares, uint256 deadline)
        external
        payable
        returns (uint256 shares);

    /// @notice Sells shares of an outcome at the best prices of the pool and the book.
    /// @dev It may sell fewer than `shares`, as `buy` may spend less. For `minProceeds` to bound the price, pass the
    /// shares that `quoteSell` returns.
    /// @param marketId The market's id.
    /// @param outcome The outcome's index.
    /// @param shares The shares to sell.
    /// @param minProceeds The minimum proceeds.
    /// @param deadline The last timestamp at which the call may execute.
    /// @return proceeds Cash and credit together, after the fee.
    function sell(uint256 marketId, uint8 outcome, uint256 shares, uint256 minProceeds, uint256 deadline)
        external
        returns (uint256 proceeds);

    /// @notice Like `buy`, for No on an outcome: one share of every other outcome.
    /// @param marketId The market's id.
    /// @param outcome The outcome's index.
    /// @param amount The amount to spend, including the fee. Credit is spent first.
    /// @param minShares The minimum shares to receive of each other outcome.
    /// @param deadline The last timestamp at which the call may execute.
    /// @return shares The shares received of each other outcome.
    function buyNo(uint256 marketId, uint8 outcome, uint256 amount, uint256 minShares, uint256 deadline)
        external
        payable
        returns (uint256 shares);

    /// @notice Like `sell`, for No on an outcome.
    /// @param marketId The market's id.
    /// @param outcome The outcome's index.
    /// @param shares The shares to sell of each other outcome.
    /// @param minProceeds The minimum proceeds.
    /// @param deadline The last timestamp at which the call may execute.
    /// @return proceeds Cash and credit together, after the fee.
    function sellNo(uint256 marketId, uint8 outcome, uint256 shares, uint256 minProceeds, uint256 deadline)
        external
        returns (uint256 proceeds);

    /// @notice Turns collateral into complete sets, with no fee, until the market is final.
    /// @param marketId The market's id.
    /// @param amount The amount to pay, and the shares to receive of each outcome. Credit is spent first.
    function split(uint256 marketId, uint256 amount) external payable;

    /// @notice Turns complete sets into cash or credit, with no fee, until the market is final.
    /// @param marketId The market's id.
    /// @param amount The shares to give of each outcome.
    function merge(uint256 marketId, uint256 amount) external;

    /// @notice Adds liquidity, locked for a day. The caller receives the surplus shares of uneven prices.
    /// @param marketId The market's id.
    /// @param amount The amount to deposit. Credit is spent first.
    /// @param minLiquidity The minimum liquidity to receive.
    /// @param minShares The minimum surplus shares of each outcome. With `minLiquidity` it bounds a price move in any
    /// direction.
    /// @param deadline The last timestamp at which the call may execute.
    /// @return liquidity The liquidity received.
    function addLiquidity(
        uint256 marketId,
        uint256 amount,
        uint256 minLiquidity,
        uint256[] calldata minShares,
        uint256 deadline
    ) external payable returns (uint256 liquidity);

    /// @notice Redeems liquidity for a fraction of every reserve. Then all the caller's complete sets become cash or
    /// credit.
    /// @param marketId The market's id.
    /// @param liquidity The liquidity to redeem.
    /// @param minShares The minimum taken from each outcome's reserve.
    /// @param deadline The last timestamp at which the call may execute.
    /// @return proceeds The value of the complete sets.
    function removeLiquidity(uint256 marketId, uint256 liquidity, uint256[] calldata minShares, uint256 deadline)
        external
        returns (uint256 proceeds);

    /// @notice Adds a bond for the accounts that provide liquidity when it is lost: at once for the court's, and at the
    /// end of a failed early round for the Resolver's. Only those two may call it.
    /// @param marketId The market's id.
    /// @param amount The amount in base units.
    function rewardProviders(uint256 marketId, uint256 amount) external payable;

    /// @notice Stops or resumes trading. Only the Resolver may call it.
    /// @param marketId The market's id.
    /// @param isHalted Whether trading stops.
    function setHalted(uint256 marketId, bool isHalted) external;

    /// @notice Adds a market to `marketsOf` for the starter of a round, who may hold nothing else there. Only the
    /// Resolver may call it.
    /// @param marketId The market's id.
    /// @param account The starter.
    function listMarket(uint256 marketId, address account) external;

    /// @notice Stores the result and the awards from `RoundClerk.getSettlement`. Anyone may call it.
    /// @param marketId The market's id.
    function finalize(uint256 marketId) external;

    /// @notice Pays an account's payouts, finalizing markets and closing orders where needed. Anyone may call it.
    /// @param account The payee.
    /// @param marketIds The markets to claim from.
    /// @return total The amount paid.
    function claim(address account, uint256[] calldata marketIds) external returns (uint256 total);

    /// @notice Like `claim` for the caller, but pays another address.
    /// @param recipient The payee.
    /// @param marketIds The markets to claim from.
    /// @return total The amount paid.
    function claimTo(address recipient, uint256[] calldata marketIds) external returns (uint256 total);

    /// @notice Submits a permit, and then executes a call on this contract as the caller.
    /// @param permit The caller's permit for the collateral.
    /// @param call The ABI-encoded call.
    function withPermit(Permit calldata permit, bytes calldata call) external;

    /// @notice Returns a market's pool. Reverts with `UnknownMarket` if it does not exist.
    /// @param marketId The market's id.
    function pool(uint256 marketId) external view returns (Pool memory);

    /// @notice Returns a market's terms.
    /// @param marketId The market's id.
    function termsOf(uint256 marketId) external view returns (Terms memory);

    /// @notice Returns each outcome's reserve.
    /// @param marketId The market's id.
    function reserves(uint256 marketId) external view returns (uint256[] memory);

    /// @notice Returns evenly spaced price points, packed as `PriceHistory` describes. While the pool is open, three
    /// or more include the last point that is a day old.
    /// @param marketId The market's id.
    /// @param maxCount The maximum number of items to return.
    function history(uint256 marketId, uint256 maxCount) external view returns (uint256[] memory);

    /// @notice Returns an account's shares, net deposit and liquidity in a market.
    /// @param marketId The market's id.
    /// @param account The account to read.
    function holding(uint256 marketId, address account) external view returns (Holding memory);

    /// @notice Returns the amount that `claim` would pay. It is zero before finalization and after the claim.
    /// @param marketId The market's id.
    /// @param account The account to read.
    function claimable(uint256 marketId, address account) external view returns (uint256);

    /// @notice Returns a page of the markets in which an account has a position, oldest first, and their total number.
    /// @param account The account to read.
    /// @param offset The number of items to skip.
    /// @param maxCount The maximum number of items to return.
    function marketsOf(address account, uint256 offset, uint256 maxCount)
        external
        view
        returns (uint256[] memory marketIds, uint256 total);

    /// @notice Returns the minimum initial liquidity of a market.
    function MIN_LIQUIDITY() external view returns (uint256);

    /// @notice Returns the amount that each creator prepays for the starters of its rounds. See `Settlements`.
    function BOUNTY() external view returns (uint256);
}
