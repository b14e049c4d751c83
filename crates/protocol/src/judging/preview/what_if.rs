//! Converts evidence that a user typed to a dossier that the chain would accept.

use serde_json::{Value, json};

use crate::judging::allowlist::get_base_url;
use crate::judging::budgets::{DossierLimits, count_fitting_characters};
use crate::judging::dossier::{Dossier, DossierEntry, DossierError, NO_EVIDENCE_ID};
use crate::judging::escape::to_single_line;
use crate::terms::Terms;

/// What a researcher would report a passage as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EvidenceKind {
    /// A quotation of this tier, from 1 to 3.
    Tier(u8),
    /// The statement that the pages do not say.
    NothingFound,
}

/// One passage of real or hypothetical evidence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Evidence {
    /// The passage as typed. A blank one is skipped.
    pub text: String,
    /// Its tier, or that nothing was found.
    pub kind: EvidenceKind,
    /// One of the market's subjects. Any other value selects the first.
    pub subject: String,
    /// One of the market's source prefixes. Any other value selects the first.
    pub source: String,
}

/// Why typed evidence is not a valid dossier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EvidenceError {
    /// Every passage is blank.
    #[error("Type the evidence that the judges should read.")]
    Empty,
    /// The passage at this index is the second of kind [`EvidenceKind::NothingFound`].
    #[error("Evidence {}: only one passage can say that nothing was found.", .0 + 1)]
    RepeatedNothingFound(usize),
    /// The chain would reject the passage at this index, for this cause.
    #[error("Evidence {}: {}", .0 + 1, .1)]
    Rejected(usize, DossierError),
}

impl Evidence {
    /// Counts the characters that can be added to the passage at `index`. Negative if it is too long.
    pub fn count_remaining_characters(&self, index: usize, terms: &Terms, limits: DossierLimits) -> i64 {
        let entry = self.to_entry(index, terms);
        count_fitting_characters(&entry.text, i64::from(limits.entry) - entry.render_line().len() as i64)
    }

    fn to_entry(&self, index: usize, terms: &Terms) -> DossierEntry {
        let select = |listed: &[String], value: &String| {
            listed.iter().find(|item| *item == value).or(listed.first()).cloned().unwrap_or_default()
        };
        let (id, tier) = match self.kind {
            EvidenceKind::Tier(tier) => (format!("e{}", index + 1), tier),
            EvidenceKind::NothingFound => (NO_EVIDENCE_ID.to_owned(), 3),
        };
        DossierEntry {
            id,
            subject: select(&terms.dossier_subjects, &self.subject),
            tier,
            text: to_single_line(self.text.replace("\r\n", "\n").trim()),
            source: get_base_url(&select(&terms.source_allowlist, &self.source)),
            date: None,
        }
    }
}

/// Builds the dossier of `evidence`, and validates it as the chain validates a researcher's.
pub fn build_dossier(terms: &Terms, evidence: &[Evidence], limits: DossierLimits) -> Result<Dossier, EvidenceError> {
    let (mut indexes, mut entries) = (Vec::new(), Vec::<Value>::new());
    for (index, passage) in evidence.iter().enumerate() {
        let DossierEntry { id, subject, tier, text, source, .. } = passage.to_entry(index, terms);
        if !text.is_empty() {
            indexes.push(index);
            entries.push(json!({ "id": id, "subject": subject, "tier": tier, "text": text, "source": source }));
        }
    }
    // The entry with the longest text is the likeliest cause of an error that has no location.
    let longest_index = (0..evidence.len()).max_by_key(|&index| evidence[index].text.len()).unwrap_or_default();
    let text = json!({ "entries": entries }).to_string();
    Dossier::check_with_location(terms, text.as_bytes(), limits).map_err(|(location, cause)| {
        let index = location.map_or(longest_index, |position| indexes[position]);
        match cause {
            DossierError::NoEntries => EvidenceError::Empty,
            DossierError::RepeatedId => EvidenceError::RepeatedNothingFound(index),
            DossierError::Json(_) => EvidenceError::Rejected(index, DossierError::EntryOverBudget),
            cause => EvidenceError::Rejected(index, cause),
        }
    })
}
