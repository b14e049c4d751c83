//! The simulated judge's method under `event-by-date-v1`: compares a reported date with the deadline.

use construe_protocol::judging::dossier::NO_EVIDENCE_ID;

use super::judge::{Decision, Evidence};
use super::research::READ_WITHOUT_RESULT;

/// The first line of the framework's judge.md.
pub const HEADING: &str = "# Judge: event by date";
const DATE_BYTES: usize = "2026-11-03".len();

/// Decides a Yes/No market. `None` if no entry says whether the event happened, and no page was read in vain.
pub fn decide<'a>(as_of: &str, evidence: &'a [Evidence<'a>]) -> Option<Decision<'a>> {
    let deadline = as_of.get(..DATE_BYTES)?;
    evidence.iter().find_map(|entry| {
        let date = entry.text.split_once("Happened on ").and_then(|(_, rest)| rest.get(..DATE_BYTES));
        let (has_happened, margin, reason) = match date {
            Some(date) => (date <= deadline, 11, format!("It happened on {date}, and the deadline was {deadline}.")),
            None if entry.text.contains("Has not happened") => {
                (false, 11, "The source says that it has not happened.".to_owned())
            }
            None if entry.id.starts_with(NO_EVIDENCE_ID) && entry.text.contains(READ_WITHOUT_RESULT) => {
                (false, 3, "The sources were read, and none reports the event.".to_owned())
            }
            None => return None,
        };
        Some(Decision { outcome: has_happened.into(), margin, cited: vec![entry], reason })
    })
}
