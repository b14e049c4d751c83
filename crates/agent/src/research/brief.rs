//! The parsed research prompt, and the construction of a valid dossier.

use construe_protocol::framework::{Schema, Violation};
use construe_protocol::judging::allowlist;
use construe_protocol::judging::budgets::DossierLimits;
use construe_protocol::judging::dossier::{Dossier, DossierEntry, DossierError, MAX_ENTRIES, NO_EVIDENCE_ID};
use construe_protocol::judging::escape;
use construe_protocol::judging::prompt::SECOND_RESEARCHER_NOTE;
use construe_protocol::judging::prompt::sections::{
    MissingSectionError, extract_lines, extract_section, get_dossier_limits, is_second_researcher, unescape_text,
};
use construe_protocol::terms::Terms;
use serde::Deserialize;
use serde_json::json;

use crate::text::normalize_line;
use crate::web::Page;

const NO_EVIDENCE_TEXT: &str = "Research found no evidence on the allowed sources.";
const PAGE_COUNT_LABEL: &str = " Pages read: ";

pub struct Brief {
    pub question: String,
    pub as_of: String,
    pub sources: Vec<String>,
    pub subjects: Vec<String>,
    is_second_researcher: bool,
    /// `None` if the framework's schema is invalid, which registration permits. The chain's rules still apply.
    schema: Option<Schema>,
    limits: DossierLimits,
}

/// Text that was verified to be on a page. A dossier is built from passages only.
#[derive(Clone, PartialEq, Eq)]
pub struct Passage {
    pub text: String,
    pub source: String,
    /// From the page's metadata, never from a model.
    pub date: Option<String>,
}

/// The orchestrator's choice of a passage.
#[derive(Deserialize)]
pub struct Selection {
    passage: String,
    subject: String,
    tier: u8,
}

/// Each message is sent to the orchestrator.
#[derive(Debug, thiserror::Error)]
pub enum SelectionError {
    #[error("No scrape returned a passage {0:?}.")]
    UnknownPassage(String),
    #[error(transparent)]
    Dossier(#[from] DossierError),
    #[error("The schema is not met: {0}.")]
    Schema(Violation),
}

pub fn format_passage_id(index: usize) -> String {
    format!("p{}", index + 1)
}

impl Brief {
    pub fn parse(prompt: &str) -> Result<Self, MissingSectionError> {
        Ok(Self {
            question: extract_section(prompt, "question")?,
            as_of: extract_section(prompt, "as_of")?,
            sources: extract_lines(prompt, "sources")?,
            subjects: extract_lines(prompt, "subjects")?,
            is_second_researcher: is_second_researcher(prompt),
            schema: Schema::parse(&extract_section(prompt, "schema")?).ok(),
            limits: get_dossier_limits(prompt)?,
        })
    }

    /// The number of entries of the maximum size that fit a dossier.
    pub fn max_entry_count(&self) -> usize {
        usize::from(self.limits.total / self.limits.entry)
    }

    /// Appends the second researcher's instruction to an agent's `system_prompt`, if this is that researcher.
    pub fn build_system_prompt(&self, system_prompt: &str) -> String {
        match self.is_second_researcher {
            true => format!("{system_prompt} {}", SECOND_RESEARCHER_NOTE.trim()),
            false => system_prompt.to_owned(),
        }
    }

    /// Returns the size limit of a passage from `page`.
    pub fn get_max_passage_bytes(&self, page: &Page) -> usize {
        self.get_max_text_bytes(&page.url, page.get_date())
    }

    /// Returns the size limit of an entry's text, assuming the longest ID and subject.
    fn get_max_text_bytes(&self, source: &str, date: Option<String>) -> usize {
        let measure_overhead = |subject: &String| {
            let (id, subject, source) = (format!("e{MAX_ENTRIES}"), subject.clone(), source.to_owned());
            DossierEntry { id, subject, tier: 1, text: String::new(), source, date: date.clone() }.render_line().len()
        };
        usize::from(self.limits.entry)
            .saturating_sub(self.subjects.iter().map(measure_overhead).max().unwrap_or_default())
    }

    /// Returns a dossier that both the chain and the framework's schema accept.
    pub fn build_dossier(&self, selections: &[Selection], passages: &[Passage]) -> Result<String, SelectionError> {
        let mut entries: Vec<DossierEntry> = Vec::new();
        for Selection { passage, subject, tier } in selections {
            let number = passage.trim().trim_start_matches(['p', 'P']).parse::<usize>().ok();
            let selected = number.and_then(|number| passages.get(number.checked_sub(1)?));
            let Passage { text, source, date } =
                selected.ok_or_else(|| SelectionError::UnknownPassage(passage.clone()))?.clone();
            if !entries.iter().any(|entry| entry.text == text && entry.source == source) {
                let subject = self.resolve_subject(&unescape_text(subject));
                entries.push(DossierEntry {
                    id: format!("e{}", entries.len() + 1),
                    subject,
                    tier: *tier,
                    text,
                    source,
                    date,
                });
            }
        }
        let undated = entries.iter().map(|entry| DossierEntry { date: None, ..entry.clone() }).collect();
        match self.serialize_valid_dossier(entries) {
            // A framework's schema may forbid `date`, which the model cannot correct.
            Err(SelectionError::Schema(_)) => self.serialize_valid_dossier(undated),
            result => result,
        }
    }

    fn serialize_valid_dossier(&self, entries: Vec<DossierEntry>) -> Result<String, SelectionError> {
        let dossier = json!(Dossier { entries });
        let (source_allowlist, dossier_subjects) = (self.sources.clone(), self.subjects.clone());
        let terms = Terms { source_allowlist, dossier_subjects, ..Terms::default() };
        Dossier::check(&terms, dossier.to_string().as_bytes(), self.limits)?;
        match self.schema.iter().flat_map(|schema| schema.find_violations(&dossier)).next() {
            Some(violation) => Err(SelectionError::Schema(violation)),
            None => Ok(dossier.to_string()),
        }
    }

    /// A dossier needs an entry, so the absence of evidence is stated as one. It lists the `pages` that were read, as
    /// far as they fit, so that a judge can tell how thorough the research was.
    pub fn build_no_evidence_dossier(&self, pages: &[String]) -> String {
        let source = pages.first().cloned().unwrap_or_default();
        let max_bytes = self.get_max_text_bytes(&source, None).saturating_sub(NO_EVIDENCE_ID.len());
        let mut text = NO_EVIDENCE_TEXT.to_owned();
        let page_names = pages.iter().map(|url| format!(" {}", url.trim_start_matches("https://")));
        for addition in [format!("{PAGE_COUNT_LABEL}{}.", pages.len())].into_iter().chain(page_names) {
            if escape::measure_chat(&text) + escape::measure_chat(&addition) <= max_bytes {
                text += &addition;
            }
        }
        let (id, subject) = (NO_EVIDENCE_ID.to_owned(), self.subjects[0].clone());
        json!(Dossier { entries: vec![DossierEntry { id, subject, tier: 3, text, source, date: None }] }).to_string()
    }

    /// Returns the listed subject that differs from `name` only in case and whitespace, or else `name`.
    fn resolve_subject(&self, name: &str) -> String {
        let fold = |text: &str| normalize_line(text).to_lowercase();
        let exact = self.subjects.iter().find(|subject| *subject == name);
        let subject = exact.or_else(|| self.subjects.iter().find(|subject| fold(subject) == fold(name)));
        subject.map_or(name, String::as_str).to_owned()
    }
}

/// Whether `text` has the form that [`Brief::build_no_evidence_dossier`] writes, and names only pages under `sources`.
pub fn is_no_evidence_notice(text: &str, sources: &[String]) -> bool {
    let Some(details) = text.strip_prefix(NO_EVIDENCE_TEXT) else { return false };
    let Some((page_count, pages)) = details.strip_prefix(PAGE_COUNT_LABEL).and_then(|rest| rest.split_once('.')) else {
        return details.is_empty();
    };
    page_count.parse::<usize>().is_ok()
        && pages.split_whitespace().all(|page| allowlist::is_url_allowed(sources, &format!("https://{page}")))
}
