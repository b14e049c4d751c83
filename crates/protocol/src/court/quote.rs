//! What can be filed against a verdict now, what a filing deposits, and what each ending of the case pays for it.

use alloy_primitives::{Address, U256};

use super::{
    APPEAL_BOND_COUNT, Case, CaseAction, CaseReplay, CloseReason, INVALID_MARKET, MarketStakes, PayoutInputs,
    ProjectedPayouts, Role, Ruling, Stake, Submission,
};
use crate::market::Market;
use crate::terms::{TOO_EARLY, UNRESOLVABLE};

/// Each round's starter is paid the bounty divided by this.
const ROUND_PAY_DIVISOR: u128 = 4;
/// A successful challenger is paid the trading fees divided by this.
const FEE_SHARE_DIVISOR: u128 = 10;
/// A creator's bond is the initial liquidity divided by this.
const CREATOR_BOND_DIVISOR: u128 = 10;
/// A reward takes at most the creator's bond divided by this.
const BOND_REWARD_DIVISOR: u128 = 2;

/// The kind of submission that a market's verdict accepts at some time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FilingWindow {
    /// The open case. `None` if the submission would open one.
    pub case_id: Option<u64>,
    /// `Claimant` opens the case, `Respondent` joins it, and `Appellant` appeals it.
    pub role: Role,
    /// The last second at which the submission is accepted.
    pub deadline: u64,
}

/// A way in which a case can end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CaseEnding {
    /// The claimant wins. In a market case, the result changes.
    ClaimantWins,
    /// The respondent wins. In a market case, the verdict is upheld.
    RespondentWins,
    /// The party wins, and the other side loses an appeal as well.
    FailedAppeal,
    /// The panel does not agree.
    Inconclusive,
    /// The case times out because the oracle is down.
    Outage,
    /// The case times out because nobody retries its failed jobs.
    Abandoned,
}

/// The money of one filing, in base units of the collateral.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilingQuote {
    /// The stake or the bonds that the filing deposits.
    pub deposit: u128,
    /// What the party is paid for each ending, if nobody else files.
    pub payouts: Vec<(CaseEnding, u128)>,
}

/// The amounts, besides the market's own state, that a challenger's reward depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RewardInputs {
    /// The deployment's bounty.
    pub bounty: u128,
    /// The bond of an early round.
    pub early_bond: u128,
    /// The creator's initial liquidity.
    pub initial_liquidity: u128,
    /// The fee of a round, in the native coin.
    pub round_fee: u128,
    /// Whether the collateral is the native coin.
    pub is_native: bool,
}

impl FilingWindow {
    /// Returns the window at `now`. `case` is the case against the present verdict of `market`, if it has one.
    pub fn find(market: &Market, case: Option<&Case>, now: u64) -> Option<Self> {
        let Some(case) = case else {
            let deadline = market.get_dispute_deadline().filter(|deadline| now <= *deadline)?;
            return Some(Self { case_id: None, role: Role::Claimant, deadline });
        };
        let role = case.list_actions(None, now).into_iter().find_map(|action| match action {
            CaseAction::Join => Some(Role::Respondent),
            CaseAction::Appeal => Some(Role::Appellant),
            _ => None,
        })?;
        Some(Self { case_id: Some(case.id), role, deadline: case.deadline.into() })
    }

    /// Whether a submission may ask for the verdict's own result.
    pub fn accepts_defence(&self) -> bool {
        self.role == Role::Respondent
    }

    /// Returns what a submission deposits, given the case's `bond`.
    pub fn get_deposit(&self, bond: u128) -> u128 {
        bond.saturating_mul(self.get_bond_count().into())
    }

    fn get_bond_count(&self) -> u32 {
        if self.role == Role::Appellant { APPEAL_BOND_COUNT } else { 1 }
    }
}

impl FilingQuote {
    /// Quotes a submission for `result` to a market case that holds `stakes`. `standing` is the hearing's ruling, or
    /// `Ruling::None` before it.
    pub fn for_market_case(window: &FilingWindow, stakes: &MarketStakes, result: u8, standing: Ruling) -> Self {
        let own = Stake { result, bond_count: window.get_bond_count() };
        let challenge = stakes.stakes.iter().find(|stake| stake.result != stakes.verdict_outcome);
        let appeal = challenge.filter(|_| standing == Ruling::None && result == stakes.verdict_outcome);
        let after_failed_appeal = appeal.map(|challenge| {
            let mut appealed = stakes.clone();
            appealed.stakes.push(Stake { result: challenge.result, bond_count: APPEAL_BOND_COUNT });
            appealed.project_payouts(own).respondent_wins
        });
        let mut projected = stakes.project_payouts(own);
        // A review that decides nothing leaves the hearing's ruling in force.
        if standing == Ruling::Respondent {
            (projected.inconclusive, projected.abandoned) = (projected.respondent_wins, projected.respondent_wins);
        }
        Self::new(window.get_deposit(stakes.bond), projected, after_failed_appeal)
    }

    /// Quotes the filing of a two-party case with `stake`, or the answer to it. `side` is the claimant or the respondent.
    pub fn for_two_party_case(stake: u128, side: Role) -> Self {
        let stakes = PayoutInputs::for_new_case(false, stake);
        let (opponent, ruling) = match side {
            Role::Claimant => (Role::Respondent, Ruling::Claimant),
            _ => (Role::Claimant, Ruling::Respondent),
        };
        let confirmed = PayoutInputs {
            appellant: Some(opponent),
            first_ruling: ruling,
            ruling,
            close_reason: CloseReason::Decided,
            ..stakes
        };
        let payout = confirmed.compute_payout();
        let after_failed_appeal = if side == Role::Claimant { payout.claimant } else { payout.respondent };
        Self::new(stake, stakes.project_payouts(side), Some(after_failed_appeal))
    }

    /// Quotes an appeal by `side` of a two-party case that holds `stakes`. The payouts include that side's stake.
    pub fn for_two_party_appeal(stakes: PayoutInputs, side: Role) -> Self {
        let (deposit, appealed) = stakes.quote_appeal(side);
        Self::new(deposit, appealed.project_payouts(side), None)
    }

    fn new(deposit: u128, projected: ProjectedPayouts, after_failed_appeal: Option<u128>) -> Self {
        let mut payouts = vec![
            (CaseEnding::ClaimantWins, projected.claimant_wins),
            (CaseEnding::RespondentWins, projected.respondent_wins),
        ];
        payouts.extend(after_failed_appeal.map(|amount| (CaseEnding::FailedAppeal, amount)));
        payouts.extend([
            (CaseEnding::Inconclusive, projected.inconclusive),
            (CaseEnding::Outage, projected.outage),
            (CaseEnding::Abandoned, projected.abandoned),
        ]);
        Self { deposit, payouts }
    }
}

impl RewardInputs {
    /// Returns the reward that `market` pays if the court orders `result`, supposing that one submission with the court
    /// fee `fee` has the only share of it. Mirrors `Settlements.sol`.
    pub fn compute_reward(&self, market: &Market, result: u8, fee: u128) -> u128 {
        let round_pay = self.bounty / ROUND_PAY_DIVISOR;
        let unspent_bounty = self.bounty.saturating_sub(round_pay * u128::from(market.resolution.round.max(1)));
        let bond_part = self.initial_liquidity / CREATOR_BOND_DIVISOR / BOND_REWARD_DIVISOR;
        match result {
            _ if result == market.resolution.outcome => 0,
            TOO_EARLY => self.early_bond,
            UNRESOLVABLE | INVALID_MARKET => unspent_bounty + bond_part,
            _ => {
                let reward = unspent_bounty + market.pool.fees / FEE_SHARE_DIVISOR;
                self.compute_refund(fee).saturating_add(round_pay).clamp(reward, reward + bond_part)
            }
        }
    }

    /// Converts a court `fee` to the collateral. Mirrors `Filings._computeRefund`.
    fn compute_refund(&self, fee: u128) -> u128 {
        if self.is_native {
            return fee;
        }
        let product = U256::from(fee) * U256::from(self.bounty / ROUND_PAY_DIVISOR);
        product.checked_div(U256::from(self.round_fee)).unwrap_or_default().saturating_to()
    }
}

impl CaseReplay {
    /// Returns what the closed `case` paid `account`. `None` if it is open, or `account` deposited nothing in it.
    pub fn get_party_payout(&self, case: &Case, account: Address) -> Option<u128> {
        let payout = self.payout?;
        let mut own =
            self.submissions.iter().filter(|submission| submission.role.is_some() && submission.party == account);
        match own.next()? {
            Submission { payout: Some(first), .. } => Some(own.filter_map(|other| other.payout).sum::<u128>() + first),
            _ if account == case.claimant => Some(payout.claimant),
            _ => Some(payout.respondent),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::CaseEnding::{ClaimantWins, FailedAppeal, RespondentWins};
    use super::*;
    use crate::market::{Pool, Resolution};

    const JOIN_WINDOW: FilingWindow = FilingWindow { case_id: Some(1), role: Role::Respondent, deadline: 0 };

    /// A case against outcome 0, with one bond of 24 for outcome 1.
    fn create_stakes() -> MarketStakes {
        MarketStakes { bond: 24, verdict_outcome: 0, stakes: vec![Stake { result: 1, bond_count: 1 }] }
    }

    #[test]
    fn a_defence_is_quoted_with_and_without_an_appeal() {
        let quote = FilingQuote::for_market_case(&JOIN_WINDOW, &create_stakes(), 0, Ruling::None);
        assert_eq!(quote.payouts[..3], [(ClaimantWins, 0), (RespondentWins, 36), (FailedAppeal, 60)]);
        for (result, standing) in [(0, Ruling::Respondent), (1, Ruling::None)] {
            let quote = FilingQuote::for_market_case(&JOIN_WINDOW, &create_stakes(), result, standing);
            assert!(quote.payouts.iter().all(|(ending, _)| *ending != FailedAppeal), "{quote:?}");
        }
    }

    #[test]
    fn an_appeal_deposits_two_bonds_and_a_split_review_leaves_the_hearing_in_force() {
        let window = FilingWindow { role: Role::Appellant, ..JOIN_WINDOW };
        for (standing, expected) in
            [(Ruling::Respondent, [48, 0, 0, 48, 0]), (Ruling::Inconclusive, [48, 0, 24, 48, 24])]
        {
            let quote = FilingQuote::for_market_case(&window, &create_stakes(), 1, standing);
            assert_eq!(quote.deposit, 48);
            assert_eq!(quote.payouts.iter().map(|(_, amount)| *amount).collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn either_party_of_two_gains_the_bond_of_a_failed_appeal() {
        for side in [Role::Claimant, Role::Respondent] {
            assert_eq!(FilingQuote::for_two_party_case(100, side).payouts[2], (FailedAppeal, 300));
        }
    }

    #[test]
    fn a_reward_covers_the_court_fee_with_at_most_half_of_the_creators_bond() {
        let market = Market {
            id: 1,
            terms: Default::default(),
            pool: Pool { fees: 70, ..Pool::default() },
            reserves: Vec::new(),
            history: Vec::new(),
            resolution: Resolution { round: 2, ..Resolution::default() },
            dispute_status: Default::default(),
            progress: Default::default(),
        };
        let inputs =
            RewardInputs { bounty: 40, early_bond: 15, initial_liquidity: 1_000, round_fee: 20, is_native: true };
        let results = [0, 1, UNRESOLVABLE, INVALID_MARKET, TOO_EARLY];
        assert_eq!(results.map(|result| inputs.compute_reward(&market, result, 5)), [0, 27, 70, 70, 15]);
        assert_eq!([40, 500].map(|fee| inputs.compute_reward(&market, 1, fee)), [50, 77]);
        assert_eq!(RewardInputs { is_native: false, ..inputs }.compute_reward(&market, 1, 40), 30);
    }
}
