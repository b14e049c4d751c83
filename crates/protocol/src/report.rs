//! An operator's report of how it produced an answer. The oracle stores its SHA-256, and IPFS its content.

use alloy_primitives::B256;
use serde::{Deserialize, Serialize};

use crate::ipfs::sha256;

/// The report format's version.
pub const VERSION: u32 = 1;
/// The maximum size of [`JobTrace::reasoning`]. A report then fits one raw block even with every byte escaped.
pub const MAX_REASONING_BYTES: usize = 32_000;

/// The report of one oracle job.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JobReport {
    /// The format version, [`VERSION`].
    pub construe_report: u32,
    /// The oracle job's id.
    pub job_id: u64,
    /// SHA-256 of the answer on chain.
    pub answer_hash: B256,
    /// SHA-256 of the full log, which the executor keeps.
    pub log_hash: B256,
    /// The executor's description of the run.
    #[serde(rename = "account")]
    pub trace: JobTrace,
}

/// The executor's description of a run. None of it is verifiable.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JobTrace {
    /// The model used, if any.
    pub model: Option<String>,
    /// The model's reasoning.
    pub reasoning: String,
    /// The URL of every page that was read.
    pub pages: Vec<String>,
    /// The number of agent iterations.
    pub iterations: u16,
    /// The number of passages that the model proposed but that were not on their page.
    pub dropped_quotes: u32,
    /// The dossier entries that a judge withheld from its model.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub disregarded: Vec<DisregardedEntry>,
}

/// A dossier entry that a judge could not confirm.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DisregardedEntry {
    /// The entry's id in the merged dossier.
    pub id: String,
    /// The URL of the entry's page.
    pub source: String,
    /// Why it was disregarded.
    pub reason: DisregardReason,
}

/// Why a judge disregarded an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "camelCase")]
pub enum DisregardReason {
    /// The page was read, and lacks the entry's text.
    #[error("Its text is not on its page")]
    NotOnPage,
    /// The site answered 404 or 410.
    #[error("Its page does not exist")]
    PageNotFound,
    /// The page was refused, needs scripts, could not be converted to text, or has been down for days.
    #[error("Its page could not be read")]
    Unreadable,
    /// The page states another date or none. The model saw the entry without a date.
    #[error("Only its date, which its page does not state, was disregarded")]
    UnconfirmedDate,
    /// A no-evidence entry has other text than the research agent writes.
    #[error("It is not the standard notice that research found nothing")]
    AlteredNotice,
    /// A no-evidence entry stands beside an entry whose page was unreadable.
    #[error("It says that research found nothing, but a page that may hold evidence could not be read")]
    ContestedNotice,
}

impl JobReport {
    /// Creates a report that commits to `answer` and `log`.
    pub fn new(job_id: u64, answer: &[u8], log: &[u8], trace: JobTrace) -> Self {
        Self { construe_report: VERSION, job_id, answer_hash: sha256(answer), log_hash: sha256(log), trace }
    }
}
