//! The record of one job's messages, completions and pages.

use std::sync::{Mutex, MutexGuard, PoisonError};

use construe_client::transport::now;
use serde::Serialize;
use serde_json::json;

use crate::TokenUsage;

/// An in-memory log of one job, with one JSON object per line.
#[derive(Default)]
pub struct JobLog(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    text: String,
    usage: Option<TokenUsage>,
}

impl JobLog {
    pub(crate) fn record(&self, agent: &str, event: &str, data: impl Serialize) {
        let line = json!({ "ms": now().as_millis(), "agent": agent, "event": event, "data": data });
        self.lock_contents().text.push_str(&format!("{line}\n"));
    }

    pub(crate) fn add_usage(&self, usage: TokenUsage) {
        let total = &mut self.lock_contents().usage;
        *total = Some(total.unwrap_or_default() + usage);
    }

    /// Returns the token counts of the job's completions, or `None` if the server reported none.
    pub fn get_usage(&self) -> Option<TokenUsage> {
        self.lock_contents().usage
    }

    /// Adds the lines and token counts of `other` to this log.
    pub fn append(&self, other: Self) {
        other.get_usage().into_iter().for_each(|usage| self.add_usage(usage));
        self.lock_contents().text.push_str(&other.into_text());
    }

    /// Returns the recorded lines.
    pub fn into_text(self) -> String {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner).text
    }

    fn lock_contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
