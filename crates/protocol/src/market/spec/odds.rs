//! Opening odds and fees as percentages: parsing, splitting the remainder, and tracking edited outcome lists.

use crate::amount::{self, fold_to_ascii};
use crate::market::amm::BPS;

/// The text that [`parse_percent`] rejected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("\"{0}\" is not a percentage from 0 to 100 with at most two decimals, such as 2.5.")]
pub struct PercentError(pub String);

/// Parses a percentage, with or without `%`, into basis points.
pub fn parse_percent(text: &str) -> Result<u16, PercentError> {
    let number = text.trim_matches(|character: char| character.is_whitespace() || fold_to_ascii(character) == '%');
    let bps = amount::parse(number, 2).ok().and_then(|bps| u16::try_from(bps).ok()).filter(|&bps| bps <= BPS);
    bps.ok_or_else(|| PercentError(text.trim().chars().take(20).collect()))
}

/// Divides what the given odds leave of 100% evenly among the outcomes that have none.
///
/// Returns an empty list, which means even odds, if no outcome has any.
pub fn split_odds(odds_bps: &[Option<u16>]) -> Vec<u16> {
    let blank_count = odds_bps.iter().filter(|bps| bps.is_none()).count();
    if blank_count == odds_bps.len() {
        return Vec::new();
    }
    let remainder = usize::from(odds_bps.iter().flatten().fold(BPS, |remainder, &bps| remainder.saturating_sub(bps)));
    let mut shares =
        (0..blank_count).map(|index| remainder / blank_count + usize::from(index < remainder % blank_count));
    odds_bps.iter().map(|bps| bps.unwrap_or_else(|| shares.next().unwrap_or_default() as u16)).collect()
}

/// For each label in `new`, the index of the same outcome in `old`, or `None` if it was added.
///
/// Labels match if they are equal, then if one contains the other as whole words and no third label does, then if one
/// replaced the other in the same position.
pub fn match_outcomes(old: &[String], new: &[String]) -> Vec<Option<usize>> {
    let mut matches: Vec<Option<usize>> = vec![None; new.len()];
    for index in 0..new.len() {
        matches[index] = (0..old.len()).find(|&other| old[other] == new[index] && !matches.contains(&Some(other)));
    }

    let overlaps = |old: &str, new: &str| {
        let (old, new) = (format!(" {} ", old.to_lowercase()), format!(" {} ", new.to_lowercase()));
        old.contains(&new) || new.contains(&old)
    };
    for old_index in 0..old.len() {
        let mut candidates = (0..new.len()).filter(|&at| matches[at].is_none() && overlaps(&old[old_index], &new[at]));
        if let (Some(index), None) = (candidates.next(), candidates.next())
            && !matches.contains(&Some(old_index))
            && !(old_index + 1..old.len()).any(|at| !matches.contains(&Some(at)) && overlaps(&old[at], &new[index]))
        {
            matches[index] = Some(old_index);
        }
    }

    // A run of unmatched labels is a rename if an equally long run followed the same outcome in `old`.
    let mut index = 0;
    while index < new.len() {
        let run_length = matches[index..].iter().take_while(|matched| matched.is_none()).count();
        let old_start = index.checked_sub(1).and_then(|before| matches[before]).map_or(0, |before| before + 1);
        if (old_start..old.len()).take_while(|&at| !matches.contains(&Some(at))).count() == run_length {
            (0..run_length).for_each(|offset| matches[index + offset] = Some(old_start + offset));
        }
        index += run_length + 1;
    }
    matches
}
