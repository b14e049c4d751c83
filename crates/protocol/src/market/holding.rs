//! An account's position in one market, and its payout under each result.

use alloy_primitives::Address;

use super::{Market, compute_creator_bond};
use crate::abi::Lens;
use crate::market::amm::mul_div_down;

/// An account's position in one market.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Holding {
    /// The owner.
    pub account: Address,
    /// Collateral paid in minus collateral withdrawn, which a void refunds. Zero if there is credit.
    pub deposit: u128,
    /// Proceeds beyond the deposit. They can be spent in this market, are paid with a result, and lapse on a void.
    pub credit: u128,
    /// The shares held of each outcome.
    pub shares: Vec<u128>,
    /// Whether the payout has been claimed. The other fields keep their earlier values.
    pub claimed: bool,
    /// The liquidity units held.
    pub liquidity: u128,
    /// The creator's initial liquidity. Zero for any other account.
    pub initial_liquidity: u128,
    /// The time from which the liquidity can be removed, in Unix seconds.
    pub unlocks_at: u32,
    /// Trading fees earned so far.
    pub fees: u128,
    /// The account's part of the bonds that were lost while it provided liquidity.
    pub rewards: u128,
    /// The pay for rounds, the bounty, early bonds and a challenger's reward. Known once the market is decided.
    pub award: u128,
    /// The liquidity that stays until trading closes. Zero for any account but the creator.
    pub locked_liquidity: u128,
    /// The number of orders that hold escrow or uncollected fills.
    pub order_count: u32,
    /// The shares of each outcome in open sales and in uncollected buys. It may be empty.
    pub order_shares: Vec<u128>,
    /// The collateral in open buys, in uncollected sales, and in the balance kept for later orders.
    pub order_cash: u128,
    /// The credit that is for sale, which `credit` excludes.
    pub offered_credit: u128,
    /// The credit bought from others. It is paid with a winning outcome, and cannot be spent.
    pub bought_credit: u128,
    /// What was paid for credit, less what was received for it.
    pub credit_cost: i128,
}

/// How a payment or a receipt divides between the wallet and the market's credit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PaymentSplit {
    /// The part transferred from or to the wallet.
    pub cash: u128,
    /// The part debited from or added to the credit.
    pub credit: u128,
}

/// The components of a claim on a market, in collateral.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Payout {
    /// The net deposit, if the market is void.
    pub refund: u128,
    /// The value of the winning shares.
    pub winnings: u128,
    /// The escrow and the uncollected fills of orders.
    pub orders: u128,
    /// The credit: from earlier sales, on offer, or bought.
    pub credit: u128,
    /// The provider's part of the winning reserve.
    pub liquidity: u128,
    /// The provider's trading fees.
    pub fees: u128,
    /// [`Holding::rewards`].
    pub rewards: u128,
    /// The creator's bond.
    pub bond: u128,
    /// [`Holding::award`].
    pub bounty: u128,
}

impl Payout {
    /// The sum of all components.
    pub fn total(&self) -> u128 {
        [
            self.refund,
            self.winnings,
            self.orders,
            self.credit,
            self.liquidity,
            self.fees,
            self.rewards,
            self.bond,
            self.bounty,
        ]
        .into_iter()
        .fold(0, u128::saturating_add)
    }
}

impl Market {
    /// Whether an unresolvable result is known to return the creator's bond.
    pub fn returns_bond_on_void(&self) -> bool {
        // Protocol 1, which has no schedule, burns the bond after a timeout too.
        self.terms.schedule.is_some() && self.progress.is_decided && !self.pool.forfeits_bond
    }
}

impl Holding {
    /// Converts the lens's view of `account`'s position.
    pub fn new(account: Address, holding: Lens::Holding) -> Self {
        let net: u128 = holding.net.unsigned_abs().saturating_to();
        Self {
            account,
            deposit: if holding.net.is_negative() { 0 } else { net },
            credit: if holding.net.is_negative() { net } else { 0 },
            shares: holding.shares.iter().map(|shares| shares.saturating_to()).collect(),
            claimed: holding.claimed,
            liquidity: holding.liquidity.saturating_to(),
            initial_liquidity: holding.initialLiquidity.saturating_to(),
            unlocks_at: holding.unlocksAt,
            fees: holding.fees.saturating_to(),
            rewards: holding.rewards.saturating_to(),
            award: holding.award.saturating_to(),
            locked_liquidity: holding.lockedLiquidity.saturating_to(),
            order_count: holding.orderCount.saturating_to(),
            order_shares: holding.orderShares.iter().map(|shares| shares.saturating_to()).collect(),
            order_cash: holding.orderCash.saturating_to(),
            offered_credit: holding.offeredCredit.saturating_to(),
            bought_credit: holding.boughtCredit.saturating_to(),
            credit_cost: holding.creditCost.try_into().unwrap_or_default(),
        }
    }

    /// Returns the shares held of `outcome`, or zero if it is out of range.
    pub fn get_shares(&self, outcome: usize) -> u128 {
        self.shares.get(outcome).copied().unwrap_or(0)
    }

    /// Returns the credit that a winning outcome pays: spendable, on offer, or bought.
    pub fn get_total_credit(&self) -> u128 {
        self.credit.saturating_add(self.offered_credit).saturating_add(self.bought_credit)
    }

    /// Splits a payment of `amount`. Credit is spent first.
    pub fn split_payment(&self, amount: u128) -> PaymentSplit {
        let credit = amount.min(self.credit);
        PaymentSplit { cash: amount - credit, credit }
    }

    /// Splits proceeds of `amount`. Cash is paid only up to the deposit.
    pub fn split_proceeds(&self, amount: u128) -> PaymentSplit {
        let cash = amount.min(self.deposit);
        PaymentSplit { cash, credit: amount - cash }
    }

    /// Returns the liquidity that can be removed at `now`.
    pub fn get_removable_liquidity(&self, market: &Market, now: u64) -> u128 {
        if market.pool.is_final || now < self.unlocks_at.into() {
            0
        } else if now < market.pool.closes_at.into() {
            self.liquidity.saturating_sub(self.locked_liquidity)
        } else {
            self.liquidity
        }
    }

    /// Returns the part of `rewards` that removing `liquidity` at `now` gives back to the pool.
    pub fn get_returned_rewards(&self, market: &Market, liquidity: u128, now: u64) -> u128 {
        if market.is_pool_open(now) { mul_div_down(self.rewards, liquidity, self.liquidity) } else { 0 }
    }

    /// Computes the payout if the market ends in `result`.
    pub fn compute_payout(&self, market: &Market, result: u8) -> Payout {
        let base = Payout {
            rewards: self.rewards,
            bounty: self.award,
            bond: compute_creator_bond(self.initial_liquidity),
            ..Payout::default()
        };
        match market.reserves.get(usize::from(result)) {
            None if market.returns_bond_on_void() => Payout { refund: self.deposit, ..base },
            None => Payout { refund: self.deposit, bond: 0, ..base },
            Some(&reserve) => Payout {
                winnings: self.get_shares(result.into()),
                orders: self
                    .order_cash
                    .saturating_add(self.order_shares.get(usize::from(result)).copied().unwrap_or(0)),
                credit: self.get_total_credit(),
                liquidity: mul_div_down(reserve, self.liquidity, market.pool.liquidity),
                // A bond that has paid part of a challenger's reward returns as an award.
                bond: if market.pool.forfeits_bond { 0 } else { base.bond },
                fees: mul_div_down(self.fees, 10_000_u16.saturating_sub(market.pool.fee_share_bps).into(), 10_000),
                ..base
            },
        }
    }

    /// The payout that most outcomes share. `None` if no two share one.
    pub fn find_most_common_payout(&self, market: &Market) -> Option<u128> {
        let payouts: Vec<u128> =
            (0..market.pool.outcomes).map(|outcome| self.compute_payout(market, outcome).total()).collect();
        let count_outcomes = |payout: &u128| payouts.iter().filter(|other| *other == payout).count();
        payouts.iter().copied().max_by_key(count_outcomes).filter(|payout| count_outcomes(payout) > 1)
    }

    /// The part of the creator's bond that `payout` does not return.
    pub fn get_lost_bond(&self, payout: &Payout) -> u128 {
        compute_creator_bond(self.initial_liquidity).saturating_sub(payout.bond)
    }

    /// Whether the account has nothing in the market, and has neither gained nor lost in it. Awards are ignored.
    pub fn is_empty(&self) -> bool {
        let amounts = [self.deposit, self.get_total_credit(), self.liquidity, self.fees, self.rewards, self.order_cash];
        self.credit_cost == 0 && amounts.iter().chain(&self.shares).chain(&self.order_shares).all(|amount| *amount == 0)
    }

    /// Returns what a claim at `now` would pay, or `None` if there is nothing to claim yet.
    pub fn get_claimable_payout(&self, market: &Market, now: u64) -> Option<Payout> {
        let payout = self.compute_payout(market, market.get_result(now)?);
        (!self.claimed && payout.total() > 0).then_some(payout)
    }
}
