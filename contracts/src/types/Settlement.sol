// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @dev The creator's bond is its initial liquidity divided by this.
uint256 constant CREATOR_BOND_DIVISOR = 10;
/// @dev Each round's starter is paid the bounty divided by this, to cover the round's fees.
uint256 constant ROUND_PAY_DIVISOR = 4;

struct Award {
    address account;
    uint96 amount;
}

/// @notice One submission's claim on the reward for a changed result.
/// @param refund The collateral that repays its court fee, before the rest of the reward is divided.
/// @param weight Its part of that rest.
struct RewardShare {
    address account;
    uint88 refund;
    uint8 weight;
}

/// @notice What a market's rounds have earned so far.
/// @param starter Who paid for the latest round.
/// @param earlyAwardCount How many of `awards` are early bonds.
/// @param awards The pay and the bonds of the rounds that have ended without a verdict.
struct RoundEarnings {
    address starter;
    uint8 earlyAwardCount;
    Award[] awards;
}

/// @notice A market's result, and who receives the funds that are not deposits.
/// @dev The awards total at most the bounty, a forfeited bond, the share of fees and `rewardsTaken`.
/// @param result An outcome, or UNRESOLVABLE.
/// @param forfeitsBond Whether the creator's bond is withheld. Any part of it that the creator keeps is an award.
/// @param feeShareBps The part of the trading fees that goes to the awards instead of the providers.
/// @param rewardsTaken The part of `Pool.rewards` that goes to the awards: early bonds that are not forfeited.
struct Settlement {
    uint8 result;
    bool forfeitsBond;
    uint16 feeShareBps;
    uint96 rewardsTaken;
    Award[] awards;
}
