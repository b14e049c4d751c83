//! Computes the fee of a pleading. Mirrors `Filings.getPleadingFee`.

use super::{FIRST_PANEL_SEATS, MAX_EXHIBITS, Pleading, REVIEW_PANEL_SEATS, Role};
use crate::judging::panel::MIN_EXECUTORS;

/// Model runs that a case's first fee adds for malformed answers.
const SPARE_RUNS: usize = 2;

/// The price of one job, in the native coin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct JobFees {
    /// A job that reads an exhibit.
    pub snapshot: u128,
    /// A screening, an extraction or a seat.
    pub inference: u128,
    /// The court's research. Zero under protocol 1.
    pub research: u128,
    /// The number of trusted executors. With three or more, two of them run each snapshot and extraction.
    pub executor_count: usize,
}

impl JobFees {
    /// Computes the non-refundable fee of `pleading`: the jobs that it can lead to.
    pub fn compute_pleading_fee(&self, is_market_case: bool, role: Role, pleading: &Pleading) -> u128 {
        let own_count = pleading.exhibits.len() + pleading.challenged_entries.len();
        let (research_count, recheck_count, run_count) = match (role, is_market_case) {
            (Role::Claimant, true) => (1, 0, FIRST_PANEL_SEATS + REVIEW_PANEL_SEATS + SPARE_RUNS),
            (_, true) => (0, 0, 0),
            (Role::Claimant, false) => (0, own_count, 1 + FIRST_PANEL_SEATS + SPARE_RUNS),
            (Role::Respondent, false) => (0, own_count, 0),
            (Role::Appellant, false) => (0, 0, REVIEW_PANEL_SEATS),
        };
        let page_count = own_count + research_count * MAX_EXHIBITS;
        let replica_count = if self.executor_count < MIN_EXECUTORS.into() { 1 } else { 2 };
        let jobs = [
            (self.research, research_count),
            (self.snapshot, recheck_count + replica_count * page_count),
            (self.inference, run_count + replica_count * (page_count + 1)),
        ];
        jobs.into_iter().fold(0, |sum, (price, count)| price.saturating_mul(count as u128).saturating_add(sum))
    }
}
