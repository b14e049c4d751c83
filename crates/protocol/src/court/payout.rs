//! Computes the payout of a two-party case, or of a market case under protocol 1. Mirrors `Payouts.sol`.

use alloy_primitives::{B256, keccak256};
use alloy_sol_types::SolValue;

use super::{CloseReason, Role, Ruling};

/// The inputs of a payout. A caller can set a hypothetical ruling or close reason to preview its payout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PayoutInputs {
    /// Whether the case disputes a market's verdict.
    pub is_market_case: bool,
    /// The collateral that each side deposits.
    pub stake: u128,
    /// Whether the respondent has matched the stake.
    pub answered: bool,
    /// The claimant or the respondent, if either appealed.
    pub appellant: Option<Role>,
    /// The ruling of the panel of three.
    pub first_ruling: Ruling,
    /// The last valid ruling.
    pub ruling: Ruling,
    /// Why the case closed.
    pub close_reason: CloseReason,
}

/// The distribution of a case's deposits. The fields always sum to the total deposited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CasePayout {
    /// Paid to the claimant, or to all submissions against the verdict.
    pub claimant: u128,
    /// Paid to the respondent, or to all submissions for the verdict.
    pub respondent: u128,
    /// Paid to the market's liquidity providers.
    pub providers: u128,
    /// Burned.
    pub burned: u128,
}

impl PayoutInputs {
    /// Returns the bond for an appeal.
    pub fn get_appeal_bond(&self) -> u128 {
        if self.is_market_case { 2 * self.stake } else { self.stake }
    }

    /// Computes the payout.
    pub fn compute_payout(&self) -> CasePayout {
        let matched = if self.answered { self.stake } else { 0 };
        let bond = self.appellant.map_or(0, |_| self.get_appeal_bond());
        if self.is_market_case {
            compute_v1_market_payout(self, matched, bond)
        } else {
            self.compute_two_party_payout(matched, bond)
        }
    }

    fn compute_two_party_payout(&self, matched: u128, bond: u128) -> CasePayout {
        let won = match self.ruling {
            Ruling::Claimant => self.stake + matched,
            Ruling::Respondent => 0,
            Ruling::None | Ruling::Inconclusive => self.stake,
        };
        let lost = match self.close_reason {
            CloseReason::Decided if self.ruling == self.first_ruling && self.ruling != Ruling::Inconclusive => bond,
            CloseReason::Abandoned => bond / 2,
            _ => 0,
        };
        let claimant = won + if self.appellant == Some(Role::Claimant) { bond - lost } else { lost };
        CasePayout { claimant, respondent: self.stake + matched + bond - claimant, ..CasePayout::default() }
    }
}

impl CasePayout {
    /// Computes the hash that the closing log entry records.
    pub fn compute_digest(&self) -> B256 {
        keccak256([self.claimant, self.respondent, self.providers, self.burned].abi_encode())
    }
}

/// An inconclusive ruling costs the claimant half, because the case has delayed every trader's payout.
fn compute_v1_market_payout(inputs: &PayoutInputs, matched: u128, bond: u128) -> CasePayout {
    if inputs.ruling == Ruling::Claimant {
        let claimant = inputs.stake + bond + matched / 2;
        return CasePayout { claimant, burned: matched - matched / 2, ..CasePayout::default() };
    }
    let halves_by_ruling = if inputs.ruling == Ruling::Respondent { 2 } else { 1 };
    let halves_by_close_reason = match inputs.close_reason {
        CloseReason::Decided => halves_by_ruling,
        CloseReason::Abandoned => 1,
        _ => 0,
    };
    let halves = if inputs.ruling == Ruling::None { halves_by_close_reason } else { halves_by_ruling };
    let lost = inputs.stake * halves / 2 + bond * halves_by_close_reason / 2;
    let (respondent, providers) = if inputs.answered { (matched + lost / 2, 0) } else { (0, lost / 2) };
    CasePayout { claimant: inputs.stake + bond - lost, respondent, providers, burned: lost - lost / 2 }
}
