//! Parses the model replies in a case, and counts a panel's votes.

use crate::court::replies::{Opinion, parse_reply_root, parse_ruling};
use crate::court::{CheckResult, FIRST_PANEL_SEATS, REVIEW_MAJORITY, REVIEW_PANEL_SEATS, Ruling};
use crate::judging::json::Value;
use crate::judging::rules::Rules;

/// Returns a snapshot's result and its excerpt, on one line and truncated to `max_bytes`. An empty excerpt means that
/// the page is unreadable.
pub fn parse_snapshot(rules: &Rules, answer: &[u8], max_bytes: usize) -> (CheckResult, String) {
    let reply = parse_reply_root(rules, answer);
    let Value::String(excerpt) = reply.get("excerpt") else { return (CheckResult::Malformed, String::new()) };
    let excerpt = rules.truncate_text(excerpt, max_bytes);
    (if excerpt.is_empty() { CheckResult::Failed } else { CheckResult::Passed }, excerpt)
}

/// Parses a seat's `answer`, and searches `evidence`, as pairs of a label and a text, for its quote.
pub fn parse_opinion(rules: &Rules, answer: &[u8], evidence: &[(String, &str)]) -> Opinion {
    let reply = parse_reply_root(rules, answer);
    let (stated_ruling, quote) = (parse_ruling(reply.get("ruling").as_str()), reply.get("quote").as_str());
    let quoted = evidence.iter().find(|(_, text)| (rules.find_quote)(quote, text).is_some());
    Opinion {
        ruling: quoted.map_or(Ruling::None, |_| stated_ruling),
        stated_ruling,
        result: None,
        reasons: reply.get("reasons").as_str().to_owned(),
        quote: (rules.clean_line)(quote),
        evidence_label: quoted.map(|(label, _)| label.clone()),
    }
}

/// Returns a panel's ruling from the `votes` so far and the `standing` ruling, or `Ruling::None` while the remaining
/// seats could change it.
pub fn tally_votes(votes: &[Ruling], is_review: bool, standing: Ruling) -> Ruling {
    let (seat_count, required_count) =
        if is_review { (REVIEW_PANEL_SEATS, REVIEW_MAJORITY) } else { (FIRST_PANEL_SEATS, FIRST_PANEL_SEATS) };
    let standing = if standing == Ruling::None { Ruling::Inconclusive } else { standing };
    let count = |label: Ruling| votes.iter().filter(|vote| **vote == label).count();
    let labels = [Ruling::Claimant, Ruling::Respondent, Ruling::Inconclusive];
    let pending_count = seat_count.saturating_sub(votes.len());
    let is_undecided =
        labels.into_iter().any(|label| label != standing && count(label) + pending_count >= required_count);
    labels.into_iter().find(|label| count(*label) >= required_count).unwrap_or(if is_undecided {
        Ruling::None
    } else {
        standing
    })
}
