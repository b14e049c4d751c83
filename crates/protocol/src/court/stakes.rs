//! Computes the payouts of a market case. Mirrors `Payouts.computeMarketPayout`.

use super::{CasePayout, CloseReason, INVALID_MARKET, ProjectedPayouts, Ruling};

/// The number of bonds that the appeal of a market case deposits.
pub const APPEAL_BOND_COUNT: u32 = 2;

/// One submission's deposit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stake {
    /// The result that it asks for.
    pub result: u8,
    /// One, or [`APPEAL_BOND_COUNT`].
    pub bond_count: u32,
}

/// The deposits in a market case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MarketStakes {
    /// One bond, in base units of the collateral. It fits 96 bits.
    pub bond: u128,
    /// The disputed verdict's outcome.
    pub verdict_outcome: u8,
    /// Each submission's deposit, oldest first.
    pub stakes: Vec<Stake>,
}

impl MarketStakes {
    /// A case without submissions.
    pub fn new(bond: u128, verdict_outcome: u8) -> Self {
        Self { bond, verdict_outcome, stakes: Vec::new() }
    }

    /// Computes the totals and each stake's payout, for a case that closes with `ruling` and `result`.
    pub fn compute_payouts(&self, ruling: Ruling, result: u8, close_reason: CloseReason) -> (CasePayout, Vec<u128>) {
        let count_bonds = |is_counted: &dyn Fn(u8) -> bool| -> u128 {
            self.stakes.iter().filter(|stake| is_counted(stake.result)).map(|stake| u128::from(stake.bond_count)).sum()
        };
        let defenders = count_bonds(&|asked| asked == self.verdict_outcome);
        let challengers = count_bonds(&|asked| asked != self.verdict_outcome);
        let for_result = count_bonds(&|asked| asked == result);

        let (mut defender, mut winner, mut challenger) = (self.bond, self.bond, self.bond);
        let mut payout = CasePayout::default();
        if ruling == Ruling::Claimant {
            let winner_count = if for_result == 0 { challengers } else { for_result };
            defender = 0;
            winner += (defenders * self.bond / 2).checked_div(winner_count).unwrap_or(0);
            challenger = if for_result == 0 { winner } else { challenger };
        } else if close_reason != CloseReason::Outage {
            let loss = if ruling == Ruling::Respondent { self.bond } else { self.bond / 2 };
            (winner, challenger) = (self.bond - loss, self.bond - loss);
            let reward = challengers * loss / 2;
            match reward.checked_div(defenders) {
                Some(share) => defender += share,
                None => payout.providers = reward,
            }
        }

        let pay = |stake: &Stake| {
            let (per_bond, total) = match stake.result {
                asked if asked == self.verdict_outcome => (defender, &mut payout.respondent),
                asked => (if asked == result { winner } else { challenger }, &mut payout.claimant),
            };
            *total += per_bond * u128::from(stake.bond_count);
            per_bond * u128::from(stake.bond_count)
        };
        let amounts = self.stakes.iter().map(pay).collect();
        payout.burned = (challengers + defenders) * self.bond - payout.claimant - payout.respondent - payout.providers;
        (payout, amounts)
    }

    /// Returns what a new submission with the stake `own` would be paid, if no other follows it. For a challenger,
    /// `claimant_wins` is a change to its own result.
    pub fn project_payouts(&self, own: Stake) -> ProjectedPayouts {
        let joined = Self { stakes: [&self.stakes[..], &[own]].concat(), ..*self };
        let changed = if own.result == self.verdict_outcome { INVALID_MARKET } else { own.result };
        let project =
            |ruling, result, close_reason| joined.compute_payouts(ruling, result, close_reason).1[self.stakes.len()];
        ProjectedPayouts {
            claimant_wins: project(Ruling::Claimant, changed, CloseReason::Decided),
            respondent_wins: project(Ruling::Respondent, self.verdict_outcome, CloseReason::Decided),
            inconclusive: project(Ruling::Inconclusive, self.verdict_outcome, CloseReason::Decided),
            outage: project(Ruling::None, self.verdict_outcome, CloseReason::Outage),
            abandoned: project(Ruling::None, self.verdict_outcome, CloseReason::Abandoned),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terms::UNRESOLVABLE;

    /// The verdict is 1.
    fn create_stakes(bond: u128, stakes: &[(u8, u32)]) -> MarketStakes {
        let stakes = stakes.iter().map(|&(result, bond_count)| Stake { result, bond_count }).collect();
        MarketStakes { bond, verdict_outcome: 1, stakes }
    }

    #[test]
    fn a_change_pays_half_of_the_defenders_bonds_to_those_who_asked_for_it() {
        let stakes = create_stakes(60, &[(0, 1), (1, 1), (2, 1), (0, 2)]);
        let (payout, amounts) = stakes.compute_payouts(Ruling::Claimant, 0, CloseReason::Decided);
        assert_eq!((amounts, payout.burned), (vec![70, 0, 60, 140], 30));
        let (_, amounts) = stakes.compute_payouts(Ruling::Claimant, UNRESOLVABLE, CloseReason::Decided);
        assert_eq!(amounts, [67, 0, 67, 134]);
    }

    #[test]
    fn projects_each_ending_of_a_defense() {
        let projected = create_stakes(100, &[(0, 1)]).project_payouts(Stake { result: 1, bond_count: 1 });
        let expected =
            ProjectedPayouts { claimant_wins: 0, respondent_wins: 150, inconclusive: 125, outage: 100, abandoned: 125 };
        assert_eq!(projected, expected);
    }

    #[test]
    fn an_account_that_files_on_both_sides_never_gains() {
        for shape in 0..3_u32.pow(5) {
            let results = (0..5).map(|index| ((shape / 3_u32.pow(index) % 3) as u8, 1 + index % 2));
            let stakes = create_stakes(101, &[(0, 1)].into_iter().chain(results).collect::<Vec<_>>());
            for (ruling, result) in
                [(Ruling::Claimant, 0), (Ruling::Claimant, 2), (Ruling::Respondent, 1), (Ruling::Inconclusive, 1)]
            {
                let (payout, amounts) = stakes.compute_payouts(ruling, result, CloseReason::Decided);
                assert_eq!(amounts.iter().sum::<u128>() + payout.providers + payout.burned, 8 * 101);
                assert!(ruling == Ruling::Claimant || payout.burned >= 25, "{stakes:?}");
            }
        }
    }
}
