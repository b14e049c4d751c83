//! Parses and validates the evidence that an investigator returns. Mirrors `Dossier.sol` and `Harness.checkDossier`.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

use crate::judging::allowlist;
use crate::judging::budgets::DossierLimits;
use crate::judging::escape;
use crate::judging::json::{JsonError, Value, impl_error_codes};
use crate::judging::rules::{CURRENT, Rules};
use crate::terms::Terms;

/// The maximum number of entries in a dossier.
pub const MAX_ENTRIES: usize = 32;
/// The id of the sole entry of a dossier whose research found nothing. Its text is not quoted from a page.
pub const NO_EVIDENCE_ID: &str = "no-evidence";
/// The id of the second such entry in a merged dossier.
pub(crate) const SECOND_NO_EVIDENCE_ID: &str = "no-evidence-2";
const MAX_ID_BYTES: usize = 16;

/// The evidence that a judge reads.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dossier {
    /// The entries, in the investigator's order.
    pub entries: Vec<DossierEntry>,
}

/// One piece of evidence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DossierEntry {
    /// The id that citations refer to, unique within the dossier.
    pub id: String,
    /// One of the market's subjects.
    pub subject: String,
    /// 1 is measurement, 2 independent analysis, 3 opinion.
    pub tier: u8,
    /// The quoted text, on one line so that it cannot imitate a second entry.
    pub text: String,
    /// The URL of the quoted page.
    pub source: String,
    /// The page's date, as YYYY-MM-DD.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
}

/// Why a dossier is rejected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DossierError {
    /// The reply is not acceptable JSON.
    #[error("The dossier {0}.")]
    Json(#[from] JsonError),
    /// `entries` is missing or empty.
    #[error("The dossier has no entries.")]
    NoEntries,
    /// There are more than [`MAX_ENTRIES`] entries.
    #[error("The dossier has more than {MAX_ENTRIES} entries.")]
    TooManyEntries,
    /// An id is empty, too long or has a forbidden character.
    #[error("An entry's id is not 1 to {MAX_ID_BYTES} letters, digits, hyphens or underscores.")]
    BadId,
    /// A tier is not 1, 2 or 3.
    #[error("An entry's tier is not 1, 2 or 3.")]
    BadTier,
    /// An entry's text is empty.
    #[error("An entry has no text.")]
    NoText,
    /// A source is not a valid https URL.
    #[error("An entry's source is not a plain https address.")]
    BadSource,
    /// Two entries share an id.
    #[error("Two entries have the same id.")]
    RepeatedId,
    /// A subject is not in the market's terms.
    #[error("An entry is about a subject that the market does not list.")]
    UnlistedSubject,
    /// A source is not on the market's allowlist.
    #[error("An entry comes from a source that the market does not allow.")]
    SourceNotAllowed,
    /// An entry exceeds [`DossierLimits::entry`].
    #[error("An entry is too long for the judge's prompt.")]
    EntryOverBudget,
    /// The entries exceed [`DossierLimits::total`].
    #[error("The entries together are too long for the judge's prompt.")]
    OverBudget,
}

impl_error_codes!(DossierError: NoEntries, TooManyEntries, BadId, BadTier, NoText, BadSource, RepeatedId,
    UnlistedSubject, SourceNotAllowed, EntryOverBudget, OverBudget);

impl Dossier {
    /// [`Rules::parse_dossier`] under the current protocol.
    pub fn parse(text: &[u8]) -> Result<Self, DossierError> {
        CURRENT.parse_dossier(text)
    }

    /// [`Rules::check_dossier`] under the current protocol.
    pub fn check(terms: &Terms, text: &[u8], limits: DossierLimits) -> Result<Self, DossierError> {
        CURRENT.check_dossier(terms, text, limits)
    }

    /// Like [`Self::check`]. An error comes with the index of the entry that caused it, if one did.
    pub fn check_with_location(
        terms: &Terms,
        text: &[u8],
        limits: DossierLimits,
    ) -> Result<Self, (Option<usize>, DossierError)> {
        let mut accepted_count = 0;
        CURRENT.check_entries(terms, text, limits, &mut accepted_count).map_err(|error| match error {
            DossierError::Json(_) | DossierError::NoEntries | DossierError::TooManyEntries => (None, error),
            _ => (Some(accepted_count), error),
        })
    }

    /// Returns the size that counts against [`DossierLimits::total`].
    pub fn measure_size(&self) -> usize {
        self.entries.iter().map(|entry| entry.render_line().len()).sum()
    }
}

impl Rules {
    /// Parses a dossier for display. [`Rules::check_dossier`] also validates it against a market.
    pub fn parse_dossier(&self, text: &[u8]) -> Result<Dossier, DossierError> {
        self.read_dossier(text, |_, _| Ok(()))
    }

    /// Parses a dossier and validates it against `terms` and `limits`, with the same result as the chain.
    pub fn check_dossier(&self, terms: &Terms, text: &[u8], limits: DossierLimits) -> Result<Dossier, DossierError> {
        self.check_entries(terms, text, limits, &mut 0)
    }

    /// Increments `accepted_count` for each valid entry before the first invalid one.
    fn check_entries(
        &self,
        terms: &Terms,
        text: &[u8],
        limits: DossierLimits,
        accepted_count: &mut usize,
    ) -> Result<Dossier, DossierError> {
        let mut total = 0;
        self.read_dossier(text, |entry, earlier| {
            let size = entry.render_line().len();
            total += size;
            if earlier.iter().any(|other| other.id == entry.id) {
                Err(DossierError::RepeatedId)
            } else if !terms.dossier_subjects.contains(&entry.subject) {
                Err(DossierError::UnlistedSubject)
            } else if !(self.is_source_allowed)(&terms.source_allowlist, &entry.source) {
                Err(DossierError::SourceNotAllowed)
            } else if size > limits.entry.into() {
                Err(DossierError::EntryOverBudget)
            } else if total > limits.total.into() {
                Err(DossierError::OverBudget)
            } else {
                *accepted_count += 1;
                Ok(())
            }
        })
    }

    fn read_dossier(
        &self,
        text: &[u8],
        mut check_entry: impl FnMut(&DossierEntry, &[DossierEntry]) -> Result<(), DossierError>,
    ) -> Result<Dossier, DossierError> {
        let root = self.parse_reply(text)?.root;
        let items = match root.get("entries").as_array() {
            [] => return Err(DossierError::NoEntries),
            items if items.len() > MAX_ENTRIES => return Err(DossierError::TooManyEntries),
            items => items,
        };
        let mut entries = Vec::with_capacity(items.len());
        for item in items {
            let entry = DossierEntry::from_json(self, item)?;
            check_entry(&entry, &entries)?;
            entries.push(entry);
        }
        Ok(Dossier { entries })
    }
}

impl DossierEntry {
    /// Renders the entry as a line of a chat message, which is what the budgets count. A judge cannot open pages, so
    /// the line has only the source's host.
    pub fn render_line(&self) -> String {
        let mut line = String::with_capacity(self.text.len() + 100);
        self.push_line(&mut line);
        line
    }

    /// Whether the entry is a researcher's statement that the pages do not say.
    pub fn is_no_evidence(&self) -> bool {
        [NO_EVIDENCE_ID, SECOND_NO_EVIDENCE_ID].contains(&self.id.as_str())
    }

    pub(crate) fn push_line(&self, out: &mut String) {
        let Self { id, subject, tier, text, source, date } = self;
        escape::push_chat(out, id);
        let _ = write!(out, " | tier {tier}");
        if let Some(date) = date {
            out.push_str(", ");
            escape::push_chat(out, date);
        }
        for part in [subject, allowlist::get_host(source), text] {
            out.push_str(" | ");
            escape::push_chat(out, part);
        }
        out.push_str("\\n");
    }

    fn from_json(rules: &Rules, item: &Value) -> Result<Self, DossierError> {
        let id = item.get("id").as_str();
        let has_valid_characters = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'));
        if !has_valid_characters || !(1..=MAX_ID_BYTES).contains(&id.len()) {
            return Err(DossierError::BadId);
        }
        let tier = item.get("tier").as_integer().filter(|tier| matches!(tier, 1..=3)).ok_or(DossierError::BadTier)?;
        let text = (rules.clean_line)(item.get("text").as_str());
        if text.is_empty() {
            return Err(DossierError::NoText);
        }
        let source = item.get("source").as_str();
        allowlist::check_url(source).map_err(|_| DossierError::BadSource)?;
        let date = parse_date(item.get("date").as_str()).filter(|_| rules.has_rounds).map(str::to_owned);
        let subject = item.get("subject").as_str().into();
        Ok(Self { id: id.into(), subject, tier, text, source: source.into(), date })
    }
}

/// Returns the YYYY-MM-DD that starts `text`. Anything else is no date, so that a model's "unknown" does not cost the
/// dossier.
pub fn parse_date(text: &str) -> Option<&str> {
    let (date, rest) = text.split_at_checked(10)?;
    let has_shape = date.bytes().zip(*b"0000-00-00").all(|(byte, pattern)| match pattern {
        b'-' => byte == b'-',
        _ => byte.is_ascii_digit(),
    });
    let is_in_range = || ("01"..="12").contains(&&date[5..7]) && ("01"..="31").contains(&&date[8..]);
    (has_shape && is_in_range() && !rest.starts_with(|char: char| char.is_ascii_digit())).then_some(date)
}
