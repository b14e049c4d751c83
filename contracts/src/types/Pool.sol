// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @notice One market's balances. A trade in a binary market touches only the first two slots.
/// @dev Clients verify the third and fourth slots with storage proofs, so their layout is part of the interface.
/// `MarketStorage` addresses fields of the first two, and the shares of a `Position`, by their bit offsets.
/// Rust's bindings allow a struct 24 fields.
struct Pool {
    uint80 reserve0;
    uint80 reserve1;
    /// @dev The sum of net deposits. It keeps its last value once the market is final.
    uint80 cash;
    /// @dev The history tick of the last trade, or zero if the history already ends with the current prices.
    uint16 tick;

    /// @dev The terms' `poolClosesAt`, or zero while trading is halted. Until then a trade needs no other time.
    uint32 poolOpenUntil;
    uint16 tickMinutes;
    uint16 points;
    uint16 feeBps;
    uint8 outcomes;
    /// @dev Every trading fee so far. Fees stay in the market until it is final.
    uint80 fees;
    uint80 volume;
    /// @dev The hour, modulo 256, in which the back end last confirmed that a model can run.
    uint8 modelCheckHour;

    /// @dev A blob of the packed `Terms`.
    address terms;
    uint96 liquidity;

    address creator;
    uint32 createdAt;
    uint32 disputeWindow;
    bool isFinal;
    uint8 result;

    /// @dev Set at finalization. See `Settlement`.
    bool forfeitsBond;
    uint16 feeShareBps;
    /// @dev Lost bonds and, until the market is final, the early bonds that are not lost. See `MarketRewards`.
    uint96 rewards;
    /// @dev Never stored, like `isHalted`: `Market.pool` fills both in.
    uint32 closesAt;
    /// @dev Whether an early verdict has stopped trading.
    bool isHalted;
}

/// @notice A market's trading fees for each unit of its liquidity.
struct FeeIndex {
    /// @dev The part of `Pool.fees` that `feesPerLiquidity` already counts.
    uint80 feesShared;
    uint176 feesPerLiquidity;
}

/// @notice Lost bonds that have been shared, and their sum for each unit of liquidity at that time.
/// @dev A market has one for all its providers, and each provider one for its own part.
struct RewardCheckpoint {
    uint256 amount;
    uint256 rewardsPerLiquidity;
}

/// @notice One address's stake in one market. In a binary market it is a single slot.
struct Position {
    /// @dev Cash in less cash out. Above zero it is the refund on a void; below zero it is credit.
    int88 net;
    uint80 shares0;
    uint80 shares1;
    PositionState state;
    uint80[30] moreShares;
}

enum PositionState {
    None,
    Open,
    Claimed
}

/// @notice One address's part of a market's liquidity.
struct Provider {
    uint96 liquidity;
    /// @dev The creator's first liquidity. The bond is a tenth of it.
    uint80 initialLiquidity;
    uint32 unlocksAt;

    uint80 feesEarned;
    uint176 feesCheckpoint;
}

/// @notice An unpacked view of a `Position`, a `Provider` and an `Account`.
struct Holding {
    int256 net;
    uint256[] shares;
    bool claimed;
    uint256 liquidity;
    uint256 initialLiquidity;
    uint32 unlocksAt;
    uint256 fees;
    /// @dev The account's part of the bonds that were lost while it provided liquidity.
    uint256 rewards;
    /// @dev The sum of the account's `Settlement.awards`.
    uint256 award;
    /// @dev The liquidity that stays until trading closes.
    uint256 lockedLiquidity;
    uint256 orderCount;
    /// @dev What closing every order would return: the shares of each outcome, and collateral, with the balance.
    uint256[] orderShares;
    uint256 orderCash;
    uint256 offeredCredit;
    uint256 boughtCredit;
    /// @dev Paid less received for credit.
    int256 creditCost;
}
