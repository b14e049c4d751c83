//! Compares what a page rendered with the audited state, since a node could give each a different response.

use alloy_primitives::{B256, keccak256};
use serde::{Deserialize, Serialize};

use super::CheckKind;
use super::check::ReportBuilder;
use super::record::{DISPUTES, JOURNAL, STATE, TERMS, hash_text, label_optional_outcome};
use crate::bundle::{Bundle, JournalRecord, MarketState};
use crate::comparison::Labelled;
use crate::court::VoteStage;
use crate::market::{DisputeStatus, JournalEntry, Market, Step, StepKind, compute_journal_head};
use crate::terms::Terms;

/// The data that a page rendered for one market.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DisplayedState {
    /// The rendered terms.
    pub terms: Terms,
    /// The rendered verdict and result.
    pub state: MarketState,
    /// The hash chain head recomputed from the rendered steps and texts. `None` if no journal is rendered.
    pub journal_head: Option<B256>,
    /// The rendered dispute status.
    #[serde(rename = "standing")]
    pub dispute_status: DisputeStatus,
}

impl DisplayedState {
    /// Captures `market`, and `journal` if the page renders it.
    pub fn new(market: &Market, journal: Option<&[JournalEntry]>) -> Self {
        let rehashed = |entry: &JournalEntry| Step { text_hash: hash_text(&entry.text), ..entry.step.clone() };
        let head = |journal: &[JournalEntry]| compute_journal_head(&journal.iter().map(rehashed).collect::<Vec<_>>());
        let terms = market.terms.clone();
        Self { terms, state: market.into(), journal_head: journal.map(head), dispute_status: market.dispute_status }
    }

    /// Whether an audit of this state also verifies `other`.
    pub fn covers(&self, other: &Self) -> bool {
        *self == Self { journal_head: other.journal_head.or(self.journal_head), ..other.clone() }
    }

    /// Whether the page shows a step or a final result that `state` does not have yet.
    pub fn is_ahead_of(&self, state: &MarketState) -> bool {
        self.state.steps > state.steps || (self.state.is_final && !state.is_final)
    }
}

/// The page may be a few blocks older than the audit. The journal is append-only, so the page must show a prefix.
pub(super) fn check_displayed_state(
    builder: &mut ReportBuilder,
    bundle: &Bundle,
    journal: Option<&[JournalRecord]>,
    displayed: &DisplayedState,
) -> Option<()> {
    const PAGE: &[CheckKind] = &[CheckKind::Page];
    let terms = builder.require_input(PAGE, bundle.terms.as_ref(), TERMS)?;
    builder.compare(CheckKind::Page, "Question", &terms.question, &displayed.terms.question);
    builder.compare(
        CheckKind::Page,
        "Hash of all the terms",
        keccak256(terms.pack()),
        keccak256(displayed.terms.pack()),
    );

    let (state, journal) =
        (builder.require_input(PAGE, bundle.state, STATE)?, builder.require_input(PAGE, journal, JOURNAL)?);
    let prefix = journal.get(..displayed.state.steps as usize).filter(|_| !displayed.is_ahead_of(&state));
    let prefix = builder.require_input(PAGE, prefix, "a block with everything that this page shows")?;
    let head = compute_journal_head(prefix.iter().map(|record| &record.step));
    builder.compare(
        CheckKind::Page,
        "Hash of the journal",
        head,
        displayed.journal_head.unwrap_or(displayed.state.journal_head),
    );

    let format_result = |outcome| label_optional_outcome(Some(terms), outcome);
    let get_verdict = |state: &MarketState| {
        (state.verdict_at != 0).then_some((state.outcome, state.confidence_bps, state.verdict_at))
    };
    // Only its reopening can follow a verdict.
    if journal.get(prefix.len()).is_some_and(|next| next.step.kind == StepKind::Reopened) {
        return builder.require_input(PAGE, None, "a block with the verdict that this page shows");
    }
    let expected = get_verdict(&state).filter(|_| prefix.len() == journal.len());
    let [expected, found] = [expected, get_verdict(&displayed.state)].map(|verdict| {
        let format_verdict =
            |(outcome, bps, time)| format!("{} at {bps} bps, time {time}", format_result(Some(outcome)));
        Labelled(verdict, verdict.map_or_else(|| "none".to_owned(), format_verdict))
    });
    builder.compare(CheckKind::Page, "Verdict", expected, found);
    if displayed.state.is_final {
        builder.compare(
            CheckKind::Page,
            "Result",
            format_result(Some(state.result)),
            format_result(Some(displayed.state.result)),
        );
    }

    let disputes = builder.require_input(PAGE, bundle.get_complete_disputes(), DISPUTES)?;
    let (changed_to, dispute_status) = (disputes.get_changed_outcome(), displayed.dispute_status);
    let is_in_progress = disputes.state.is_some_and(|dispute_state| {
        dispute_status.disputed || dispute_state.open_case_count != 0 || dispute_state.vote == VoteStage::Called
    });
    // A ruling may have been recorded between the page's block and the audit's.
    if changed_to != dispute_status.changed_outcome && is_in_progress {
        return builder.require_input(PAGE, None, "a block with the ruling that this page shows");
    }
    builder.compare(
        CheckKind::Page,
        "Change by a dispute",
        format_result(changed_to),
        format_result(dispute_status.changed_outcome),
    );
    Some(())
}
