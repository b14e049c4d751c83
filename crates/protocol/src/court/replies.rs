//! Parses the model replies in a case, and counts a panel's votes. Mirrors `CourtRules.sol`.

use super::snapshot::MAX_SNAPSHOT_BYTES;
use super::{
    CaseDetails, CheckResult, Exhibit, FIRST_PANEL_SEATS, INVALID_MARKET, LineKind, REVIEW_MAJORITY, RecordLine,
    Ruling, SNAPSHOT_CHARACTERS, get_void_result,
};
use crate::judging::dossier::NO_EVIDENCE_ID;
use crate::judging::json::Value;
use crate::judging::panel::{Vote, has_majority};
use crate::judging::rules::{CURRENT, Rules};
use crate::judging::{allowlist, escape, quotation};

/// The code of a seat's answer that names no available ruling or result.
pub const MALFORMED_VOTE: u8 = 252;
/// The code of a seat's answer whose quote is not in the record.
pub const UNQUOTED_VOTE: u8 = 251;
const MAX_RESEARCH_ENTRIES: usize = 8;
const MAX_RAW_EXCERPT_BYTES: usize = 4 * SNAPSHOT_CHARACTERS;
/// A context line is searched in windows, which overlap by the maximum size of a quote.
const WINDOW_BYTES: usize = 3_600;
const WINDOW_STRIDE: usize = 2_400;

/// One seat's answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Opinion {
    /// The ruling that counts: `stated_ruling`, or `Ruling::None` if the answer lacks a quote that it needs.
    pub ruling: Ruling,
    /// The ruling in the answer, or `Ruling::None` if the answer is malformed.
    pub stated_ruling: Ruling,
    /// The result that the answer names in a market case. `None` under protocol 1.
    pub result: Option<u8>,
    /// The seat's stated reasons.
    pub reasons: String,
    /// The stated quote, on one line. It is verified only if `evidence_label` is set.
    pub quote: String,
    /// The label of the first line that contains the quote.
    pub evidence_label: Option<String>,
}

impl Opinion {
    /// Returns the code that the case log records: a result, a `Ruling`, [`MALFORMED_VOTE`] or [`UNQUOTED_VOTE`].
    pub fn get_code(&self) -> u8 {
        match (self.stated_ruling, self.ruling) {
            (Ruling::None, _) => MALFORMED_VOTE,
            (_, Ruling::None) => UNQUOTED_VOTE,
            (_, ruling) => self.result.unwrap_or(ruling as u8),
        }
    }
}

/// Returns a screening's result and reasons. Only an explicit dismissal ends a case.
pub fn parse_screening(rules: &Rules, answer: &[u8]) -> (CheckResult, String) {
    let reply = parse_reply_root(rules, answer);
    let finding = match reply.get("decision").as_str().to_ascii_uppercase().as_str() {
        "ADMIT" => CheckResult::Passed,
        "DISMISS" => CheckResult::Failed,
        _ => CheckResult::Malformed,
    };
    (finding, reply.get("reasons").as_str().to_owned())
}

/// Returns a snapshot's result and, if it contains `passage`, its excerpt on one line.
pub fn parse_snapshot(answer: &[u8], passage: &str) -> (CheckResult, String) {
    let reply = parse_reply_root(&CURRENT, answer);
    let raw_excerpt = reply.get("excerpt").as_str();
    let raw_excerpt = &raw_excerpt[..raw_excerpt.floor_char_boundary(MAX_RAW_EXCERPT_BYTES)];
    let line = escape::truncate_text(raw_excerpt, MAX_SNAPSHOT_BYTES);
    let excerpt = line.chars().take(SNAPSHOT_CHARACTERS).collect::<String>().trim_matches(' ').to_owned();
    match reply.get("status").as_str().to_ascii_uppercase().as_str() {
        "FOUND" if quotation::find_quote(passage, &excerpt).is_some() => (CheckResult::Passed, excerpt),
        "ABSENT" => (CheckResult::Absent, String::new()),
        "UNREADABLE" => (CheckResult::Failed, String::new()),
        _ => (CheckResult::Malformed, String::new()),
    }
}

/// Returns those of the first eight entries of the court's research that name a passage. `None` if it has no entries.
pub fn parse_research(answer: &[u8]) -> Option<Vec<Exhibit>> {
    let reply = parse_reply_root(&CURRENT, answer);
    let entries = reply.get("entries").as_array();
    let to_exhibit = |entry: &Value| {
        let (url, text) = (entry.get("source").as_str(), entry.get("text").as_str());
        let is_notice = entry.get("id").as_str().eq_ignore_ascii_case(NO_EVIDENCE_ID);
        (!is_notice && allowlist::check_url(url).is_ok() && quotation::has_searchable_length(text))
            .then(|| Exhibit { url: url.to_owned(), passage: escape::to_single_line(text) })
    };
    (!entries.is_empty()).then(|| entries.iter().take(MAX_RESEARCH_ENTRIES).filter_map(to_exhibit).collect())
}

/// Returns the passage numbers in an extraction's answer. `None` unless it lists only numbers from 1 to 255.
pub fn parse_ranking(answer: &[u8]) -> Option<Vec<u8>> {
    let reply = parse_reply_root(&CURRENT, answer);
    let Value::Array(numbers) = reply.get("passages") else { return None };
    numbers.iter().map(|number| number.as_integer().filter(|number| *number != 0)).collect()
}

/// Parses a seat's `answer`, and searches `lines` for its quote. `market` is `None` in a two-party case.
pub fn parse_opinion(answer: &[u8], market: Option<&CaseDetails>, lines: &[RecordLine]) -> Opinion {
    let reply = parse_reply_root(&CURRENT, answer);
    let result = market.and_then(|details| match reply.get("outcome").as_integer::<u8>()? {
        number if number < details.outcome_count => Some(number),
        number if number == details.outcome_count => Some(get_void_result(details.is_early)),
        number => (details.has_invalid_claim && number - 1 == details.outcome_count).then_some(INVALID_MARKET),
    });
    let stated_ruling = match (market, result) {
        (None, _) => parse_ruling(reply.get("ruling").as_str()),
        (Some(details), Some(result)) => get_market_ruling(details, result),
        (Some(_), None) => Ruling::None,
    };
    let quote = reply.get("quote").as_str();
    let evidence_label = lines.iter().find(|line| is_quoted(line, quote, result)).map(|line| line.label.clone());
    let needs_quote = result.map_or(stated_ruling != Ruling::Inconclusive, |result| result <= INVALID_MARKET);
    Opinion {
        ruling: if needs_quote && evidence_label.is_none() { Ruling::None } else { stated_ruling },
        stated_ruling,
        result,
        reasons: reply.get("reasons").as_str().to_owned(),
        quote: escape::to_single_line(quote),
        evidence_label,
    }
}

/// Whether `line` contains `quote`, and may support a vote for `result`.
pub(super) fn is_quoted(line: &RecordLine, quote: &str, result: Option<u8>) -> bool {
    let contains_quote = |text| quotation::find_quote(quote, text).is_some();
    match line.kind {
        LineKind::Evidence => contains_quote(&line.text),
        LineKind::Context if result == Some(INVALID_MARKET) => iter_windows(&line.text).any(contains_quote),
        _ => false,
    }
}

/// Mirrors `Lines._addWindows`.
fn iter_windows(text: &str) -> impl Iterator<Item = &str> {
    let starts = (0..text.len().saturating_sub(WINDOW_BYTES - WINDOW_STRIDE).max(1)).step_by(WINDOW_STRIDE);
    starts.map(|start| &text[text.floor_char_boundary(start)..text.floor_char_boundary(start + WINDOW_BYTES)])
}

/// Returns a panel's ruling and, in a market case, its result. The ruling is `Ruling::None` if the panel is not complete
/// and has no majority. `standing` is the ruling in effect, which a review without a majority keeps.
pub fn tally_votes(
    votes: &[Vote],
    is_market_case: bool,
    details: &CaseDetails,
    standing: Ruling,
    is_complete: bool,
) -> (Ruling, u8) {
    let required = if votes.len() == FIRST_PANEL_SEATS { FIRST_PANEL_SEATS } else { REVIEW_MAJORITY };
    let carries = |votes: &[Vote], outcome| has_majority(votes, outcome, required, details.executor_count);
    let (verdict, void) = (details.verdict_outcome, get_void_result(details.is_early));
    let merge_rejection = |vote: &Vote| Vote {
        outcome: vote.outcome.map(|outcome| if outcome == verdict { outcome } else { void }),
        ..*vote
    };
    let is_decided =
        |outcome: &u8| carries(votes, *outcome) && (is_complete || has_majority(votes, *outcome, required, 0));
    match votes.iter().filter_map(|vote| vote.outcome).find(is_decided) {
        Some(result) if is_market_case => (get_market_ruling(details, result), result),
        Some(code) => (code.try_into().unwrap_or(Ruling::None), verdict),
        None if !is_complete => (Ruling::None, verdict),
        None if is_market_case
            && void != verdict
            && carries(&votes.iter().map(merge_rejection).collect::<Vec<_>>(), void) =>
        {
            (Ruling::Claimant, void)
        }
        None => (if standing == Ruling::None { Ruling::Inconclusive } else { standing }, verdict),
    }
}

/// Returns the ruling that `label` spells in any letter case, or `Ruling::None`.
pub(crate) fn parse_ruling(label: &str) -> Ruling {
    let mut rulings = [Ruling::Claimant, Ruling::Respondent, Ruling::Inconclusive].into_iter();
    rulings.find(|ruling| ruling.label().eq_ignore_ascii_case(label)).unwrap_or(Ruling::None)
}

pub(crate) fn parse_reply_root<'a>(rules: &Rules, answer: &'a [u8]) -> Value<'a> {
    rules.parse_reply(answer).map_or(Value::Other, |reply| reply.root)
}

fn get_market_ruling(details: &CaseDetails, result: u8) -> Ruling {
    if result == details.verdict_outcome { Ruling::Respondent } else { Ruling::Claimant }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_of_the_largest_size_is_found_anywhere_in_a_long_context_line() {
        let quote = format!("Start {} end", "é".repeat(595));
        for word_count in (0..2_000).step_by(37) {
            let text = format!("{}{quote} {}", "語 ".repeat(word_count), "語 ".repeat(2_000 - word_count));
            let line = RecordLine::new("f1", LineKind::Context, "framework", &text);
            assert!(is_quoted(&line, &quote, Some(INVALID_MARKET)), "after {word_count} words");
            assert!(!is_quoted(&line, &quote, Some(0)));
        }
    }
}
