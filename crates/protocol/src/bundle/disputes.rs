use serde::{Deserialize, Serialize};

use crate::court::{Case, CaseLogAction, CaseLogRecord, MarketDisputeState, Poll, VoteStage, compute_log_head_hash};

/// The court's complete record of one market. It is empty for a market that has had no case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DisputeRecord {
    /// The market's dispute state, if it has had a case.
    #[serde(rename = "docket", skip_serializing_if = "Option::is_none")]
    pub state: Option<MarketDisputeState>,
    /// The vote, if one has been called.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub poll: Option<Poll>,
    /// The cases, oldest first.
    pub cases: Vec<CaseFile>,
}

/// A case and its log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CaseFile {
    /// The case's stored fields.
    pub case: Case,
    /// The case log, oldest first.
    #[serde(rename = "minutes")]
    pub log: Vec<CaseLogRecord>,
}

impl DisputeRecord {
    /// Returns the outcome that replaces the verdict's, if a dispute changed it.
    pub fn get_changed_outcome(&self) -> Option<u8> {
        self.state?.get_changed_outcome()
    }

    /// Whether every case, log entry and vote that the dispute state refers to is present.
    pub fn is_complete(&self) -> bool {
        let Some(state) = self.state else { return self.cases.is_empty() && self.poll.is_none() };
        self.cases.len() >= state.case_count as usize
            && (self.poll.is_some() || state.vote == VoteStage::None)
            && self.cases.iter().all(CaseFile::is_complete)
    }

    /// Whether a field is absent that only protocol 1 may omit.
    pub(super) fn lacks_current_field(&self) -> bool {
        self.poll.as_ref().is_some_and(|poll| poll.moments.is_none())
            || self.cases.iter().any(|file| file.case.details.is_none() || file.lacks_model())
    }
}

impl CaseFile {
    /// A snapshot may have been taken without a model, in which case the log still matches its head.
    fn lacks_model(&self) -> bool {
        let entries = || self.log.iter().map(|record| &record.entry);
        entries().any(|entry| entry.action == CaseLogAction::Answered && entry.model.is_empty())
            && compute_log_head_hash(entries()) != self.case.log_head_hash
    }

    fn is_complete(&self) -> bool {
        self.log.len() >= self.case.log_entry_count as usize
            || compute_log_head_hash(self.log.iter().map(|record| &record.entry)) == self.case.log_head_hash
    }
}
