//! How many seats a round has, and when they name a winner. Mirrors `RoundRules.sol`.

use std::fmt;

use alloy_primitives::Address;

use crate::judging::harness::Verdict;
use crate::judging::panel::{Vote, has_majority};
use crate::terms::UNRESOLVABLE;

/// The number of research jobs in a round.
pub const RESEARCHER_COUNT: u8 = 2;
/// If this round names no winner, the market is proposed as unresolvable.
pub const LAST_ROUND: u8 = 3;
/// A seat abstains after this many malformed answers.
pub const MAX_MALFORMED: u8 = 3;
/// In an early round, a seat that is less sure votes for no outcome.
pub const EARLY_CONFIDENCE_BPS: u16 = 9_000;

/// Which round of a market it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RoundKind {
    /// A bonded round before the close.
    Early,
    /// A round after the close, counted from 1.
    Regular(u8),
}

/// The outcome that a round names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RoundWinner {
    /// An index into the market's outcomes.
    pub outcome: u8,
    /// The mean confidence of the seats that voted for it.
    pub confidence_bps: u16,
}

impl RoundKind {
    /// Returns the number of seats.
    pub fn get_seat_count(self) -> u8 {
        if matches!(self, Self::Regular(2..)) { 5 } else { 3 }
    }

    /// Returns the number of seats that must agree.
    pub fn get_required_seats(self) -> usize {
        3
    }

    /// Returns the outcome that `verdict` counts for in this round, or [`UNRESOLVABLE`].
    pub fn get_vote(self, verdict: &Verdict) -> u8 {
        if self == Self::Early && verdict.confidence_bps < EARLY_CONFIDENCE_BPS {
            UNRESOLVABLE
        } else {
            verdict.outcome
        }
    }

    /// Finds the winner where every seat counts, as on Ritual. `None` stands for a seat without an accepted answer.
    pub fn tally(self, verdicts: &[Option<&Verdict>]) -> Option<RoundWinner> {
        self.tally_executors(&verdicts.iter().map(|verdict| (*verdict, Address::ZERO)).collect::<Vec<_>>(), 0)
    }

    /// Finds the winner among `seats`, each with its executor, of `executor_count` trusted executors.
    pub fn tally_executors(self, seats: &[(Option<&Verdict>, Address)], executor_count: u8) -> Option<RoundWinner> {
        let votes = self.list_votes(seats);
        let is_winner = |outcome: &u8| {
            *outcome != UNRESOLVABLE && has_majority(&votes, *outcome, self.get_required_seats(), executor_count)
        };
        let outcome = votes.iter().filter_map(|vote| vote.outcome).find(is_winner)?;
        let supporters = seats.iter().filter_map(|seat| seat.0).filter(|verdict| self.get_vote(verdict) == outcome);
        let (count, sum) =
            supporters.fold((0, 0), |(count, sum), verdict| (count + 1, sum + u32::from(verdict.confidence_bps)));
        Some(RoundWinner { outcome, confidence_bps: u16::try_from(sum / count).ok()? })
    }

    /// Whether the seats whose indexes are in `due`, on further executors, could still make a winner.
    pub fn is_winner_possible(self, seats: &[(Option<&Verdict>, Address)], due: &[u8], executor_count: u8) -> bool {
        let mut votes = self.list_votes(seats);
        // Outcome 0 stands for any that nobody has voted for.
        let cast = votes.iter().filter_map(|vote| vote.outcome).filter(|outcome| *outcome != UNRESOLVABLE);
        let candidates: Vec<_> = cast.chain([0]).collect();
        !due.is_empty()
            && candidates.into_iter().any(|outcome| {
                for (vote, index) in votes.iter_mut().zip(0..).filter(|(_, index)| due.contains(index)) {
                    *vote = Vote { outcome: Some(outcome), executor: Address::with_last_byte(index) };
                }
                has_majority(&votes, outcome, self.get_required_seats(), executor_count)
            })
    }

    fn list_votes(self, seats: &[(Option<&Verdict>, Address)]) -> Vec<Vote> {
        let to_vote = |&(verdict, executor)| Vote { outcome: Option::map(verdict, |it| self.get_vote(it)), executor };
        seats.iter().map(to_vote).collect()
    }
}

impl fmt::Display for RoundKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Early => formatter.write_str("Early round"),
            Self::Regular(number) => write!(formatter, "Round {number}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tally(kind: RoundKind, seats: &[(u8, u16)]) -> Option<(u8, u16)> {
        let to_verdict = |&(outcome, confidence_bps)| Verdict { outcome, confidence_bps, ..Verdict::default() };
        let verdicts: Vec<_> = seats.iter().map(to_verdict).collect();
        let winner = kind.tally(&verdicts.iter().map(Some).collect::<Vec<_>>())?;
        Some((winner.outcome, winner.confidence_bps))
    }

    #[test]
    fn the_first_round_needs_all_three_seats() {
        assert_eq!(tally(RoundKind::Regular(1), &[(1, 6_000), (1, 7_000), (1, 9_500)]), Some((1, 7_500)));
        assert_eq!(tally(RoundKind::Regular(1), &[(1, 9_000), (1, 9_000), (0, 6_000)]), None);
        assert_eq!(tally(RoundKind::Regular(1), &[(UNRESOLVABLE, 9_000); 3]), None);
    }

    #[test]
    fn a_later_round_needs_three_of_five() {
        let seats = [(0, 9_900), (1, 6_000), (0, 9_900), (1, 6_000), (1, 6_000)];
        assert_eq!(tally(RoundKind::Regular(2), &seats), Some((1, 6_000)));
    }

    #[test]
    fn an_early_round_needs_ninety_percent_from_every_seat() {
        assert_eq!(tally(RoundKind::Early, &[(1, 9_000); 3]), Some((1, 9_000)));
        assert_eq!(tally(RoundKind::Early, &[(1, 10_000), (1, 10_000), (1, 8_999)]), None);
    }
}
