//! The rules that differ between protocol versions, so that one audit and one app support all of them.

use std::fmt;
use std::ops::Range;

use crate::builds::{BUILDS, Build};
use crate::judging::allowlist;
use crate::judging::budgets::{Budgets, DossierLimits};
use crate::judging::escape;
use crate::judging::json::{self, JsonError, ParsedReply};
use crate::judging::prompt::frames;
use crate::judging::quotation;
use crate::terms::Terms;
use crate::version::Protocol;

/// Model servers take signed 32-bit seeds.
pub(crate) const SEED_MODULUS: u64 = 1 << 31;

/// The rules of one protocol version.
pub struct Rules {
    /// The version that they belong to.
    pub protocol: Protocol,
    pub(crate) builds: &'static [Build],
    pub(crate) extract_json: fn(&str) -> Result<ParsedReply<'_>, JsonError>,
    /// Prepares a model's text for a line of a prompt.
    pub(crate) clean_line: fn(&str) -> String,
    /// The byte range of a quote (the first argument) in a text.
    pub find_quote: fn(&str, &str) -> Option<Range<usize>>,
    /// Whether an allowlist admits a URL.
    pub is_source_allowed: fn(&[String], &str) -> bool,
    /// Takes the escaped size of judge.md, and gives `None` if that is needed and unknown.
    pub(crate) get_dossier_limits: fn(&Budgets, &Terms, Option<usize>) -> Option<DossierLimits>,
    /// The research prompt's wording, up to the number of entries.
    pub(crate) research_frame: &'static str,
    /// What follows judge.md in the system message.
    pub(crate) judge_frame: &'static str,
    /// Computes the judge's seed from the market's id and the number of its earlier judge jobs.
    pub get_judge_seed: fn(u64, u64) -> u64,
    /// Whether markets resolve in rounds, with dated entries and retries that name the error.
    pub(crate) has_rounds: bool,
    /// A lower confidence in a decisive answer is on the wrong scale.
    pub(crate) min_decisive_confidence_bps: u16,
}

/// The rules of [`Protocol::CURRENT`].
pub static CURRENT: Rules = Rules {
    protocol: Protocol::CURRENT,
    builds: BUILDS,
    extract_json: json::extract_object,
    clean_line: escape::to_single_line,
    find_quote: quotation::find_quote,
    is_source_allowed: allowlist::is_url_allowed,
    get_dossier_limits: |budgets, terms, judge_bytes| Some(budgets.get_dossier_limits(terms, judge_bytes?)),
    research_frame: frames::RESEARCH_FRAME,
    judge_frame: frames::JUDGE_FRAME,
    get_judge_seed: |market_id, earlier_jobs| market_id.wrapping_add(earlier_jobs << 20) % SEED_MODULUS,
    has_rounds: true,
    min_decisive_confidence_bps: 101,
};

impl Rules {
    /// Reads the JSON in a model's reply.
    pub(crate) fn parse_reply<'a>(&self, reply: &'a [u8]) -> Result<ParsedReply<'a>, JsonError> {
        if reply.len() > json::MAX_BYTES {
            return Err(JsonError::TooLong);
        }
        (self.extract_json)(str::from_utf8(reply).map_err(|_| JsonError::NotUtf8)?)
    }

    /// Converts a model's `text` to one line that takes at most `max_bytes` in a chat message.
    pub(crate) fn truncate_text(&self, text: &str, max_bytes: usize) -> String {
        escape::truncate_line(&(self.clean_line)(text), max_bytes)
    }
}

impl Default for &'static Rules {
    fn default() -> Self {
        &CURRENT
    }
}

impl PartialEq for Rules {
    fn eq(&self, other: &Self) -> bool {
        self.protocol == other.protocol
    }
}

impl Eq for Rules {}

impl fmt::Debug for Rules {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Rules({})", self.protocol)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_seed_is_the_market_id_and_every_seed_fits_31_bits() {
        assert_eq!((CURRENT.get_judge_seed)(7, 0), 7);
        let seeds: Vec<_> = (0..2_048).map(|earlier_jobs| (CURRENT.get_judge_seed)(u64::MAX, earlier_jobs)).collect();
        assert!(seeds.iter().all(|seed| i32::try_from(*seed).is_ok()));
        assert_eq!(seeds.iter().collect::<std::collections::BTreeSet<_>>().len(), seeds.len());
    }
}
