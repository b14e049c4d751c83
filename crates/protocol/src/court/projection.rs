//! What a filing, an answer or an appeal costs, and what each possible result would pay.

use super::{CloseReason, PayoutInputs, Role, Ruling};

/// One side's payout for each way in which the next panel can end, in base units of the collateral.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProjectedPayouts {
    /// The panel rules for the claimant.
    pub claimant_wins: u128,
    /// The panel rules for the respondent.
    pub respondent_wins: u128,
    /// The panel does not agree. On appeal, the first ruling then stands.
    pub inconclusive: u128,
    /// The case times out because the oracle is down.
    pub outage: u128,
    /// The case times out because nobody retries its failed jobs.
    pub abandoned: u128,
}

impl PayoutInputs {
    /// The stakes with which a new case reaches its first panel. A two-party case does so only once it is answered.
    pub fn for_new_case(is_market_case: bool, stake: u128) -> Self {
        Self {
            is_market_case,
            stake,
            answered: !is_market_case,
            appellant: None,
            first_ruling: Ruling::None,
            ruling: Ruling::None,
            close_reason: CloseReason::None,
        }
    }

    /// The amount that an answer pays in, and the stakes after it.
    pub fn quote_answer(self) -> (u128, Self) {
        (self.stake, Self { answered: true, ..self })
    }

    /// The bond that an appeal by `side` pays in, and the stakes after it.
    pub fn quote_appeal(self, side: Role) -> (u128, Self) {
        (self.get_appeal_bond(), Self { appellant: Some(side), ..self })
    }

    /// The payouts to `side`, which is the claimant or the respondent.
    pub fn project_payouts(self, side: Role) -> ProjectedPayouts {
        let is_appeal = self.appellant.is_some();
        let project = |ruling, close_reason| {
            let first_ruling = if is_appeal { self.first_ruling } else { ruling };
            let payout = Self { first_ruling, ruling, close_reason, ..self }.compute_payout();
            if side == Role::Claimant { payout.claimant } else { payout.respondent }
        };
        ProjectedPayouts {
            claimant_wins: project(Ruling::Claimant, CloseReason::Decided),
            respondent_wins: project(Ruling::Respondent, CloseReason::Decided),
            inconclusive: project(if is_appeal { self.ruling } else { Ruling::Inconclusive }, CloseReason::Decided),
            outage: project(self.ruling, CloseReason::Outage),
            abandoned: project(self.ruling, CloseReason::Abandoned),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_payouts(stakes: PayoutInputs, side: Role) -> [u128; 5] {
        let payouts = stakes.project_payouts(side);
        [payouts.claimant_wins, payouts.respondent_wins, payouts.inconclusive, payouts.outage, payouts.abandoned]
    }

    #[test]
    fn a_two_party_case_pays_both_stakes_to_the_winner_and_otherwise_refunds() {
        let stakes = PayoutInputs::for_new_case(false, 100);
        assert_eq!(list_payouts(stakes, Role::Claimant), [200, 0, 100, 100, 100]);
        assert_eq!(list_payouts(stakes, Role::Respondent), [0, 200, 100, 100, 100]);
    }

    #[test]
    fn an_inconclusive_or_abandoned_market_case_costs_the_claimant_half() {
        let stakes = PayoutInputs::for_new_case(true, 100);
        assert_eq!(list_payouts(stakes, Role::Claimant), [100, 0, 50, 100, 50]);
        let (amount_due, answered) = stakes.quote_answer();
        assert_eq!(amount_due, 100);
        assert_eq!(list_payouts(answered, Role::Respondent), [0, 150, 125, 100, 125]);
    }

    #[test]
    fn an_appeal_without_a_majority_keeps_the_first_ruling_and_loses_the_bond() {
        let lost = PayoutInputs {
            first_ruling: Ruling::Respondent,
            ruling: Ruling::Respondent,
            ..PayoutInputs::for_new_case(false, 100)
        };
        let (bond, appealed) = lost.quote_appeal(Role::Claimant);
        assert_eq!(bond, 100);
        assert_eq!(list_payouts(appealed, Role::Claimant), [300, 0, 0, 100, 50]);
        assert_eq!(PayoutInputs::for_new_case(true, 100).quote_appeal(Role::Claimant).0, 200);
    }
}
