//! The cost, value and profit of a holding, and their totals over a portfolio.

use super::{Holding, Market, MarketStage, Payout, compute_creator_bond};
use crate::market::amm;

/// The most markets in one claim. Each may have to be finalized first, and the transaction must fit a block.
pub const MAX_CLAIMS_PER_TRANSACTION: usize = 50;

/// One account's holding in one market, valued at one time. Amounts are in base units of the collateral.
#[derive(Clone, Debug, PartialEq)]
pub struct Position {
    /// The market.
    pub market: Market,
    /// What the account holds in it.
    pub holding: Holding,
    /// The market's stage at the time of the valuation.
    pub stage: MarketStage,
    /// What a claim would pay. `None` if it would pay nothing.
    pub claimable: Option<Payout>,
    /// Cash in less cash out, plus a creator's bond and bounty.
    pub cost: u128,
    /// The proceeds of a sale, or else the expected payout. It excludes credit until the market settles.
    pub value: u128,
    /// Whether `value` rests on the last prices of a pool that has closed, which the book may have left since.
    pub is_value_stale: bool,
    /// The payout under the ruling, or the highest payout if there is no ruling.
    pub payout: u128,
}

impl Position {
    /// Values `holding` at the chain time `now`. `bounty` is the deployment's.
    pub fn new(market: Market, holding: Holding, now: u64, bounty: u128) -> Self {
        let get_payout = |result: u8| holding.compute_payout(&market, result).total();
        let (stage, outcomes) = (market.get_stage(now), 0..market.pool.outcomes);
        let ruling = market.get_result(now).or(market.get_latest_ruling());
        let payout = ruling.map_or_else(|| outcomes.clone().map(get_payout).max().unwrap_or(0), get_payout);
        let value = match ruling {
            Some(_) if stage >= MarketStage::Decided => payout,
            Some(ruling) => payout - holding.compute_payout(&market, ruling).credit,
            None if market.is_pool_open(now) && holding.liquidity == 0 => {
                get_sale_proceeds(&market, &holding).saturating_add(holding.fees).saturating_add(holding.rewards)
            }
            None => {
                let weighted_payouts = outcomes.zip(market.get_prices()).map(|(outcome, price)| {
                    price * get_payout(outcome).saturating_sub(holding.get_total_credit()) as f64
                });
                weighted_payouts.sum::<f64>() as u128
            }
        };
        let creation_cost = if holding.initial_liquidity > 0 {
            compute_creator_bond(holding.initial_liquidity).saturating_add(bounty)
        } else {
            0
        };
        Self {
            cost: holding.deposit.saturating_add(creation_cost),
            claimable: holding.get_claimable_payout(&market, now),
            stage,
            value,
            is_value_stale: ruling.is_none() && !market.is_pool_open(now),
            payout,
            market,
            holding,
        }
    }

    /// Whether the market's result can no longer change.
    pub fn is_settled(&self) -> bool {
        self.stage >= MarketStage::Decided
    }

    /// Whether the market is unsettled or has an unclaimed payout.
    pub fn is_outstanding(&self) -> bool {
        !self.is_settled() || self.claimable.is_some()
    }

    /// Whether the account has orders or a balance that it can still cancel or collect.
    pub fn has_open_orders(&self) -> bool {
        !self.is_settled() && (self.holding.order_count > 0 || self.holding.order_cash > 0)
    }

    /// The total that a claim would pay.
    pub fn get_claimable_amount(&self) -> u128 {
        self.claimable.map_or(0, |payout| payout.total())
    }

    /// The credit that is neither part of a settled payout nor cancelled by an unresolvable ruling.
    pub fn get_pending_credit(&self) -> u128 {
        let is_void = self.market.get_latest_ruling().is_some_and(|ruling| ruling >= self.market.pool.outcomes);
        if self.is_settled() || is_void { 0 } else { self.holding.get_total_credit() }
    }

    /// Value plus pending credit, less cost and the net cost of traded credit. Gas and oracle fees are excluded.
    pub fn get_profit(&self) -> i128 {
        let assets = self.value.saturating_add(self.get_pending_credit());
        0_i128
            .saturating_add_unsigned(assets)
            .saturating_sub_unsigned(self.cost)
            .saturating_sub(self.holding.credit_cost)
    }
}

/// Sums over one account's positions on one deployment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PositionTotals {
    /// The value of the unsettled positions.
    pub open_value: u128,
    /// What the markets and the court would pay now.
    pub claimable: u128,
    /// The profit of all positions, settled or not.
    pub profit: i128,
}

impl PositionTotals {
    /// `court_balance` is what the court owes the account.
    pub fn new(positions: &[Position], court_balance: u128) -> Self {
        positions.iter().fold(Self { claimable: court_balance, ..Self::default() }, |totals, position| Self {
            open_value: totals.open_value.saturating_add(if position.is_settled() { 0 } else { position.value }),
            claimable: totals.claimable.saturating_add(position.get_claimable_amount()),
            profit: totals.profit.saturating_add(position.get_profit()),
        })
    }
}

/// Closes every order, merges the complete sets, and then sells each outcome in order to the pool.
fn get_sale_proceeds(market: &Market, holding: &Holding) -> u128 {
    let get_order_shares = |outcome: usize| holding.order_shares.get(outcome).copied().unwrap_or(0);
    let owned =
        holding.shares.iter().enumerate().map(|(outcome, shares)| shares.saturating_add(get_order_shares(outcome)));
    let sets = owned.clone().min().unwrap_or(0);
    let (mut reserves, mut proceeds) = (market.reserves.clone(), holding.order_cash.saturating_add(sets));
    for (outcome, shares) in owned.map(|shares| shares - sets).enumerate().filter(|(_, shares)| *shares > 0) {
        if let Ok(sale) = amm::quote_sell(&reserves, market.pool.fee_bps, outcome, shares) {
            (reserves, proceeds) = (sale.reserves, proceeds.saturating_add(sale.amount));
        }
    }
    proceeds
}

#[cfg(test)]
mod tests {
    use alloy_primitives::Address;
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::market::{Pool, Resolution, TIMEOUT};
    use crate::terms::{Schedule, UNRESOLVABLE};

    const BOUNTY: u128 = 7;
    const CLOSED: u64 = 1_000;
    const PROPOSED: u64 = 2_000;
    const DECIDED: u64 = 3_001;

    /// A market without a fee, whose prices are 0.25 and 0.75.
    fn create_market(ruling: Option<u8>) -> Market {
        let pool = Pool { outcomes: 2, closes_at: 1_000, dispute_window: 1_000, liquidity: 30_000, ..Pool::default() };
        let verdict = ruling.map(|outcome| Resolution { verdict_at: 2_000, outcome, ..Resolution::default() });
        Market {
            id: 1,
            terms: Default::default(),
            pool,
            reserves: vec![30_000, 10_000],
            history: Vec::new(),
            resolution: verdict.unwrap_or_default(),
            dispute_status: Default::default(),
            progress: Default::default(),
        }
    }

    fn create_holding(deposit: u128, credit: u128, shares: [u128; 2]) -> Holding {
        Holding { account: Address::repeat_byte(1), deposit, credit, shares: shares.into(), ..Holding::default() }
    }

    /// Cost, value, payout, profit and claimable amount.
    fn get_figures(ruling: Option<u8>, holding: &Holding, now: u64) -> (u128, u128, u128, i128, u128) {
        let position = Position::new(create_market(ruling), holding.clone(), now, BOUNTY);
        (position.cost, position.value, position.payout, position.get_profit(), position.get_claimable_amount())
    }

    #[test]
    fn shares_are_valued_by_the_stage_of_their_market() {
        let holding = create_holding(9_000, 0, [0, 15_000]);
        // A sale of 15,000 shares returns 10,000 sets: 20,000 × 15,000 equals 30,000 × 10,000.
        assert_eq!(get_figures(None, &holding, 0), (9_000, 10_000, 15_000, 1_000, 0));
        let (_, value_at_last_prices, ..) = get_figures(None, &holding, CLOSED);
        assert!(value_at_last_prices.abs_diff(11_250) <= 1, "{value_at_last_prices}");
        assert_eq!(get_figures(Some(1), &holding, PROPOSED), (9_000, 15_000, 15_000, 6_000, 0));
        assert_eq!(get_figures(Some(1), &holding, DECIDED), (9_000, 15_000, 15_000, 6_000, 15_000));
        assert_eq!(get_figures(Some(0), &holding, DECIDED), (9_000, 0, 0, -9_000, 0));
        assert_eq!(get_figures(Some(UNRESOLVABLE), &holding, DECIDED), (9_000, 9_000, 9_000, 0, 9_000));
        assert_eq!(get_figures(None, &holding, CLOSED + u64::from(TIMEOUT) + 1), (9_000, 9_000, 9_000, 0, 9_000));
    }

    #[test]
    fn credit_counts_once_and_is_cancelled_by_an_unresolvable_ruling() {
        let holding = create_holding(0, 500, [0, 0]);
        assert_eq!(get_figures(None, &holding, 0), (0, 0, 500, 500, 0));
        assert_eq!(get_figures(None, &holding, CLOSED), (0, 0, 500, 500, 0));
        assert_eq!(get_figures(Some(0), &holding, PROPOSED), (0, 0, 500, 500, 0));
        assert_eq!(get_figures(Some(0), &holding, DECIDED), (0, 500, 500, 500, 500));
        for now in [PROPOSED, DECIDED] {
            assert_eq!(get_figures(Some(UNRESOLVABLE), &holding, now), (0, 0, 0, 0, 0));
        }
    }

    #[test]
    fn escrow_fills_and_traded_credit_count_towards_value_and_profit() {
        let maker = Holding { order_shares: vec![0, 15_000], order_cash: 500, ..create_holding(9_000, 0, [0, 0]) };
        assert_eq!(get_figures(None, &maker, 0), (9_000, 10_500, 15_500, 1_500, 0));
        assert_eq!(get_figures(Some(0), &maker, DECIDED), (9_000, 500, 500, -8_500, 500));
        assert_eq!(get_figures(Some(UNRESOLVABLE), &maker, DECIDED), (9_000, 9_000, 9_000, 0, 9_000));

        let buyer = Holding { bought_credit: 100, credit_cost: 90, ..create_holding(0, 0, [0, 0]) };
        assert_eq!(get_figures(None, &buyer, 0), (0, 0, 100, 10, 0));
        assert_eq!(get_figures(Some(0), &buyer, DECIDED), (0, 100, 100, 10, 100));
        assert_eq!(get_figures(Some(UNRESOLVABLE), &buyer, DECIDED), (0, 0, 0, -90, 0));
    }

    #[test]
    fn the_cost_of_a_creator_includes_the_bond_and_the_bounty() {
        let holding = Holding {
            liquidity: 30_000,
            initial_liquidity: 30_000,
            fees: 40,
            ..create_holding(30_000, 0, [0, 20_000])
        };
        // Either outcome pays 30,000, the fees and the bond.
        assert_eq!(get_figures(Some(1), &holding, DECIDED), (33_007, 33_040, 33_040, 33, 33_040));
        assert_eq!(get_figures(Some(UNRESOLVABLE), &holding, DECIDED), (33_007, 30_000, 30_000, -3_007, 30_000));
        assert!(get_figures(None, &holding, 0).1.abs_diff(33_040) <= 1);
    }

    #[test]
    fn lost_bonds_are_paid_with_every_result_after_the_liquidity_is_removed() {
        let provider = Holding { rewards: 300, ..create_holding(0, 0, [0, 0]) };
        let totals = [0, 1, UNRESOLVABLE].map(|result| provider.compute_payout(&create_market(None), result).total());
        assert_eq!(totals, [300; 3]);
        assert!(!provider.is_empty());
    }

    #[test]
    fn liquidity_that_leaves_an_open_pool_returns_its_part_of_lost_bonds() {
        let provider = Holding { liquidity: 900, rewards: 300, ..create_holding(0, 0, [0, 0]) };
        let returned = [0, DECIDED].map(|now| provider.get_returned_rewards(&create_market(None), 300, now));
        assert_eq!(returned, [100, 0]);
    }

    #[test]
    fn a_void_pays_the_creators_bond_only_once_it_is_decided_without_a_forfeit() {
        let creator = Holding { initial_liquidity: 30_000, ..create_holding(0, 0, [0, 0]) };
        for (is_decided, forfeits_bond, expected) in [(false, false, 0), (true, true, 0), (true, false, 3_000)] {
            let mut market = create_market(Some(1));
            market.terms.schedule = Some(Schedule::default());
            (market.pool.forfeits_bond, market.progress.is_decided) = (forfeits_bond, is_decided);
            assert_eq!(creator.compute_payout(&market, UNRESOLVABLE).bond, expected);
        }
    }

    #[test]
    fn totals_add_the_court_balance_and_keep_the_profit_of_claimed_positions() {
        let holding = create_holding(9_000, 0, [0, 15_000]);
        let positions = [
            Position::new(create_market(None), holding.clone(), 0, BOUNTY),
            Position::new(create_market(Some(1)), holding.clone(), DECIDED, BOUNTY),
            Position::new(create_market(Some(0)), holding.clone(), DECIDED, BOUNTY),
            Position::new(create_market(Some(1)), Holding { claimed: true, ..holding }, DECIDED, BOUNTY),
        ];
        assert_eq!(positions.each_ref().map(Position::is_outstanding), [true, true, false, false]);
        let expected = PositionTotals { open_value: 10_000, claimable: 15_025, profit: 4_000 };
        assert_eq!(PositionTotals::new(&positions, 25), expected);
    }

    #[test]
    fn the_sale_value_lies_between_the_lowest_and_the_highest_payout() {
        let mut rng = StdRng::seed_from_u64(11);
        for _ in 0..300 {
            let shares = [rng.random_range(10..100_000), rng.random_range(10..100_000)];
            let (_, value, payout, ..) = get_figures(None, &create_holding(0, 0, shares), 0);
            // Each of the two sales rounds down.
            assert!(shares[0].min(shares[1]) <= value + 2 && value <= payout, "{shares:?}: {value}");
        }
    }
}
