//! The verdict that a market case is against.

use super::Case;
use crate::judging::dossier::{Dossier, DossierEntry};
use crate::judging::harness::Judgment;
use crate::resolution::{Round, RoundEnding, find_latest_verdict};
use crate::terms::Terms;

/// The verdict that a market case disputes, with its inputs.
#[derive(Clone, Copy, Debug)]
pub struct DisputedVerdict<'a> {
    /// The market's terms.
    pub terms: &'a Terms,
    /// The framework's judge.md.
    pub judge: &'a str,
    /// The dossier that the judge read.
    pub dossier: &'a Dossier,
    /// The judge's parsed answer.
    pub judgment: &'a Judgment,
}

impl<'a> DisputedVerdict<'a> {
    /// Iterates over the cited entries, with their indexes in the dossier.
    pub fn iter_cited_entries(&self) -> impl Iterator<Item = (usize, &'a DossierEntry)> + use<'a> {
        let (citations, entries) = (&self.judgment.verdict.citations, &self.dossier.entries);
        citations.iter().filter_map(|index| Some((usize::from(*index), entries.get(usize::from(*index))?)))
    }
}

/// Finds the dossier and the lead judgment of the verdict that `case` is against. A market whose early verdict was
/// found too early has several verdicts.
pub fn find_disputed_verdict(rounds: &[Round], case: &Case) -> Option<(Dossier, Judgment)> {
    let Some(details) = case.details else { return find_latest_verdict(rounds) };
    let mut round = rounds.iter().rfind(|round| round.verdict_at == Some(details.verdict_at))?.clone();
    // A reopened round no longer names its proposal. With another outcome, no prompt of the case would match.
    if round.ending == Some(RoundEnding::Reopened) {
        round.ending = Some(RoundEnding::Proposed(details.verdict_outcome));
    }
    find_latest_verdict(&[round])
}
