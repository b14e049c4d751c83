//! A market's rounds, as its journal records them.

mod replay;

use alloy_primitives::Address;

pub(crate) use self::replay::RoundReplay;
use crate::judging::budgets::{Budgets, DossierLimits, EARLY_NOTE_BYTES};
use crate::judging::dossier::Dossier;
use crate::judging::harness::{Judgment, Verdict};
use crate::judging::merge::MergedDossier;
use crate::judging::panel::MIN_EXECUTORS;
use crate::judging::prompt::{Retry, RoundPrompt};
use crate::judging::round::{LAST_ROUND, MAX_MALFORMED, RoundKind, RoundWinner};
use crate::judging::rules::Rules;
use crate::market::JournalEntry;
use crate::terms::{Terms, UNRESOLVABLE};

/// One round. Protocol 1 has one for each attempt, with one researcher and one seat.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Round {
    /// Which round it is.
    pub kind: RoundKind,
    /// The account that paid for it.
    pub starter: Address,
    /// Its start, in Unix seconds.
    pub started_at: u32,
    /// The number of trusted executors at its start. Zero on Ritual.
    pub executor_count: u8,
    /// The research jobs.
    pub researchers: Vec<Participant>,
    /// The judges.
    pub seats: Vec<Participant>,
    /// What the seats read. `None` until every researcher has delivered.
    pub merged: Option<MergedDossier>,
    /// How it ended. `None` while it runs.
    pub ending: Option<RoundEnding>,
    /// The time of `ending`, in Unix seconds.
    pub ended_at: u32,
    /// The time of its verdict, in Unix seconds. Unlike `ending`, this stays when the market is reopened.
    pub verdict_at: Option<u32>,
}

/// A researcher or a seat, over all its tries in one round.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Participant {
    /// A seat's accepted answer.
    pub judgment: Option<Judgment>,
    /// A researcher's accepted dossier.
    pub dossier: Option<Dossier>,
    /// The executor of its last result.
    pub executor: Address,
    /// The model of its last result, if that was an answer.
    pub model: String,
    /// Its last job, or zero.
    pub job_id: u64,
    /// Whether that job's result is awaited.
    pub is_pending: bool,
    /// The number of its jobs that failed or gave an unusable dossier.
    pub failure_count: u32,
    /// The number of a seat's answers that were rejected.
    pub malformed_count: u8,
    /// What a seat's next prompt says about them.
    pub retry: Option<Retry>,
}

/// How a round ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RoundEnding {
    /// It gave the verdict: an outcome, or [`UNRESOLVABLE`] after the last round.
    Proposed(u8),
    /// Its seats named no winner.
    NoWinner,
    /// Round 1 replaced this early round, which an outage had stalled.
    Abandoned,
    /// The court found this early round's verdict too early.
    Reopened,
}

/// Reads the rounds in `journal`, oldest first.
pub fn replay_rounds(rules: &'static Rules, terms: &Terms, journal: &[JournalEntry]) -> Vec<Round> {
    let mut replay = RoundReplay::new(rules, Some(terms));
    journal.iter().for_each(|entry| replay.apply_step(&entry.step, Some(&entry.text)));
    replay.rounds
}

/// Returns the dossier behind the latest verdict in `rounds`, and [`Round::get_lead_judgment`].
pub fn find_latest_verdict(rounds: &[Round]) -> Option<(Dossier, Judgment)> {
    rounds.iter().rev().find_map(|round| {
        let judgment = round.get_lead_judgment()?;
        Some((round.merged.as_ref()?.dossier.clone(), judgment))
    })
}

impl Round {
    /// Returns the start of an early round, which its prompts state.
    pub fn get_early_time(&self) -> Option<u32> {
        (self.kind == RoundKind::Early).then_some(self.started_at)
    }

    /// Counts the accepted answers.
    pub fn find_winner(&self) -> Option<RoundWinner> {
        self.kind.tally_executors(&self.list_seats(), self.executor_count)
    }

    /// Whether the seats that have neither voted nor abstained could still make a winner.
    pub fn is_winner_possible(&self) -> bool {
        let is_due = |seat: &Participant| seat.judgment.is_none() && seat.malformed_count < MAX_MALFORMED;
        let due: Vec<_> = self.seats.iter().zip(0..).filter(|(seat, _)| is_due(seat)).map(|(_, index)| index).collect();
        self.kind.is_winner_possible(&self.list_seats(), &due, self.executor_count)
    }

    /// Returns the first judgment behind the verdict, with the citations of every seat behind it in ascending order.
    /// An unresolvable verdict has every seat's citations, and no reasons if no seat voted for it.
    pub fn get_lead_judgment(&self) -> Option<Judgment> {
        let Some(RoundEnding::Proposed(outcome)) = self.ending else { return None };
        if let [only] = &self.seats[..] {
            return only.judgment.clone();
        }
        let is_behind = |judgment: &&Judgment| self.kind.get_vote(&judgment.verdict) == outcome;
        let counted = self.list_judgments().filter(|judgment| outcome == UNRESOLVABLE || is_behind(judgment));
        let mask = counted.flat_map(|it| &it.verdict.citations).fold(0_u32, |mask, index| mask | 1 << index);
        let mut lead = self.list_judgments().find(is_behind).cloned().unwrap_or_default();
        lead.verdict.outcome = outcome;
        lead.verdict.citations = (0..32).filter(|index| mask >> index & 1 == 1).collect();
        Some(lead)
    }

    /// Describes the round's ending in one or two sentences.
    pub fn describe_ending(&self, terms: &Terms) -> Option<String> {
        let votes = self.describe_votes(terms);
        Some(match (self.ending?, self.kind) {
            (RoundEnding::Proposed(outcome), _) if self.seats.len() == 1 => {
                format!("The judge ruled {}.", terms.get_outcome_label(outcome))
            }
            (_, _) if self.seats.len() == 1 => "This attempt gave no verdict.".to_owned(),
            (RoundEnding::Proposed(UNRESOLVABLE), _) => {
                format!("{votes}. After {LAST_ROUND} rounds without a winner, the market is proposed as unresolvable.")
            }
            (RoundEnding::Proposed(outcome), _) => {
                format!("{votes}, so {} is proposed.", terms.get_outcome_label(outcome))
            }
            (RoundEnding::NoWinner, RoundKind::Early) => {
                format!("{votes}. An early ruling needs all three judges at 90% or more, so trading went on.")
            }
            (RoundEnding::NoWinner, RoundKind::Regular(1)) => {
                format!("{votes}. Round 1 needs all three judges to name the same outcome, so round 2 follows.")
            }
            (RoundEnding::NoWinner, _) if self.executor_count >= MIN_EXECUTORS => {
                format!(
                    "{votes}. Seats count by executor, and no outcome had enough of those, so another round follows."
                )
            }
            (RoundEnding::NoWinner, _) => format!("{votes}. No outcome had a majority, so another round follows."),
            (RoundEnding::Abandoned, _) => "An outage stalled this round until round 1 replaced it.".to_owned(),
            (RoundEnding::Reopened, _) => format!("{votes}. The court found that too early, and trading reopened."),
        })
    }

    /// Computes the limits of the round's dossiers. `None` if they depend on `judge_bytes`, which is unknown.
    pub(crate) fn get_limits(
        &self,
        rules: &Rules,
        terms: &Terms,
        budgets: &Budgets,
        judge_bytes: Option<usize>,
    ) -> Option<DossierLimits> {
        let note_bytes = self.get_early_time().map_or(0, |_| EARLY_NOTE_BYTES);
        (rules.get_dossier_limits)(budgets, terms, judge_bytes.map(|bytes| bytes + note_bytes))
    }

    pub(crate) fn create_prompt(&self, rules: &Rules, terms: &Terms) -> Option<RoundPrompt> {
        Some(RoundPrompt::new(rules, terms, &self.merged.as_ref()?.dossier, self.get_early_time()))
    }

    fn list_judgments(&self) -> impl Iterator<Item = &Judgment> {
        self.seats.iter().filter_map(|seat| seat.judgment.as_ref())
    }

    fn list_seats(&self) -> Vec<(Option<&Verdict>, Address)> {
        self.seats.iter().map(|seat| (seat.judgment.as_ref().map(|it| &it.verdict), seat.executor)).collect()
    }

    /// Returns a text such as "2 for Yes, 1 undecided".
    fn describe_votes(&self, terms: &Terms) -> String {
        let votes: Vec<_> = self.list_judgments().map(|judgment| self.kind.get_vote(&judgment.verdict)).collect();
        let count_votes = |outcome| votes.iter().filter(|vote| **vote == outcome).count();
        let named = terms.outcomes.iter().zip(0..).map(|(label, index)| (count_votes(index), format!("for {label}")));
        let others = [(count_votes(UNRESOLVABLE), "undecided"), (self.seats.len() - votes.len(), "without an answer")];
        let parts = named.chain(others.map(|(count, label)| (count, label.to_owned())));
        parts
            .filter(|(count, _)| *count > 0)
            .map(|(count, label)| format!("{count} {label}"))
            .collect::<Vec<_>>()
            .join(", ")
    }
}
