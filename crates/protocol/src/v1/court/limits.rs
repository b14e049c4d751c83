//! The size limits of the texts that a panel reads.

use super::MAX_CITED_ENTRIES;
use crate::judging::budgets::Budgets;
use crate::judging::render::PromptFormat::Chat;
use crate::judging::{allowlist, escape};
use crate::terms::Terms;

/// The size of an exhibit's line, excluding its host and excerpt.
const EXHIBIT_OVERHEAD: usize = 23;
/// The maximum size of a market case's prompt, excluding judge.md, the question and the texts in [`PromptLimits`].
const PANEL_FRAME_BYTES: usize = 741;

/// In bytes after escaping.
#[derive(Clone, Copy, Debug)]
pub struct PromptLimits {
    /// One exhibit's whole line.
    exhibit: usize,
    /// The retained part of a verdict's rationale, or of a first ruling's reasons.
    pub reasons: usize,
}

impl PromptLimits {
    /// The limits of a two-party case.
    pub fn for_two_parties(budgets: &Budgets) -> Self {
        let scale = usize::from(budgets.entry / 300);
        Self { exhibit: 600 * scale, reasons: 400 * scale }
    }

    /// The limits of a market case, whose prompt also holds `judge` (judge.md), the market and the cited entries.
    pub fn for_market(terms: &Terms, judge: &str, budgets: &Budgets) -> Self {
        // Two statements, two sets of reasons, the grounds, and one exhibit for each role.
        const REQUIRED: usize = 2 * 250 + 2 * 160 + 200 + 3 * 300;
        let entry = usize::from(budgets.entry);
        let fixed = PANEL_FRAME_BYTES
            + escape::measure_chat(judge)
            + Chat.render_question(terms).len()
            + MAX_CITED_ENTRIES * entry;
        let available = usize::from(budgets.messages).saturating_sub(fixed);
        let used = available.min(REQUIRED * entry / 300);
        Self { exhibit: 300 * used / REQUIRED, reasons: 160 * used / REQUIRED }
    }

    /// Returns the limit on the excerpt of the page at `url`.
    pub fn get_excerpt_limit(&self, url: &str) -> usize {
        self.exhibit.saturating_sub(EXHIBIT_OVERHEAD + allowlist::get_host(url).len())
    }
}
