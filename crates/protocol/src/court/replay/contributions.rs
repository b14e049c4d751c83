//! Computes each submission's share of the reward for a changed result. Mirrors `Contributions.sol`.

use super::Submission;
use crate::court::replies::{Opinion, is_quoted};
use crate::court::{RecordLine, Role};

const ROLE_WEIGHT: u8 = 1;
const EVIDENCE_WEIGHT: u8 = 2;
const MAX_REWARDED_STRIKES: usize = 3;

/// The evidence that the submissions against a verdict have contributed.
#[derive(Debug, Default)]
pub(super) struct Contributions {
    verdict_outcome: u8,
    /// One submission's index for each struck entry, and one for each review seat that quoted an exhibit.
    evidence_indices: Vec<usize>,
}

impl Contributions {
    pub fn new(verdict_outcome: u8) -> Self {
        Self { verdict_outcome, evidence_indices: Vec::new() }
    }

    /// Records that the challenge of the submission at `index` struck an entry.
    pub fn record_strike(&mut self, submissions: &[Submission], index: usize) {
        if self.is_challenger(submissions, index) && self.evidence_indices.len() < MAX_REWARDED_STRIKES {
            self.evidence_indices.push(index);
        }
    }

    /// Credits the earliest challenger whose exhibit has the quote of a review seat's `opinion`, unless the terms,
    /// the framework or a cited entry have it too.
    pub fn record_quote(&mut self, submissions: &[Submission], opinion: &Opinion, lines: &[RecordLine]) {
        if opinion.result.is_none_or(|result| result == self.verdict_outcome) {
            return;
        }
        let quoted_lines = lines.iter().filter(|line| is_quoted(line, &opinion.quote, opinion.result));
        let indices = quoted_lines.map_while(parse_submission_index);
        let earliest = indices.filter(|index| self.is_challenger(submissions, *index)).min();
        self.evidence_indices.extend(earliest);
    }

    /// Sets the `reward_weight` of `submissions`, for a case whose review ordered `result`.
    pub fn assign_weights(&self, submissions: &mut [Submission], result: u8) {
        let first_index = submissions.iter().position(|submission| submission.result == Some(result));
        for (index, submission) in submissions.iter_mut().enumerate() {
            let has_role =
                matches!(submission.role, Some(Role::Claimant | Role::Appellant)) || first_index == Some(index);
            let evidence_count = self.evidence_indices.iter().filter(|credited| **credited == index).count();
            submission.reward_weight = u8::from(has_role) * ROLE_WEIGHT + evidence_count as u8 * EVIDENCE_WEIGHT;
        }
    }

    fn is_challenger(&self, submissions: &[Submission], index: usize) -> bool {
        let result = submissions.get(index).and_then(|submission| submission.result);
        result.is_some_and(|result| result != self.verdict_outcome)
    }
}

/// Returns 11 for the line of exhibit `x12.3`, and `None` for a line that is not an exhibit's.
fn parse_submission_index(line: &RecordLine) -> Option<usize> {
    line.label.strip_prefix('x')?.split('.').next()?.parse::<usize>().ok()?.checked_sub(1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::court::{LineKind, Ruling};

    const QUOTE: &str = "Yamal created 88 chances.";

    /// The verdict is 1. A weak opener, a defender, an honest challenger, and the opener's copy of its exhibit.
    fn compute_weights(line_ids: &[&str], strike_indices: &[usize]) -> Vec<u8> {
        let filings = [(Role::Claimant, 0), (Role::Respondent, 1), (Role::Respondent, 0), (Role::Respondent, 0)];
        let mut submissions = filings.map(|(role, result)| Submission {
            role: Some(role),
            result: Some(result),
            ..Submission::default()
        });
        let lines: Vec<_> = line_ids.iter().map(|id| RecordLine::new(id, LineKind::Evidence, "for 0", QUOTE)).collect();
        let opinion = Opinion {
            ruling: Ruling::Claimant,
            stated_ruling: Ruling::Claimant,
            result: Some(0),
            reasons: String::new(),
            quote: QUOTE.to_owned(),
            evidence_label: None,
        };
        let mut contributions = Contributions::new(1);
        strike_indices.iter().for_each(|index| contributions.record_strike(&submissions, *index));
        (0..5).for_each(|_| contributions.record_quote(&submissions, &opinion, &lines));
        contributions.assign_weights(&mut submissions, 0);
        submissions.iter().map(|submission| submission.reward_weight).collect()
    }

    #[test]
    fn a_quote_credits_the_earliest_challenger_and_no_copy() {
        assert_eq!(compute_weights(&["x2.1", "x4.1", "x3.1"], &[]), [1, 0, 10, 0]);
    }

    #[test]
    fn a_quote_of_a_cited_entry_credits_nobody_and_three_strikes_count() {
        assert_eq!(compute_weights(&["e1", "x3.1"], &[1, 2, 2, 3, 3]), [1, 0, 4, 2]);
    }
}
