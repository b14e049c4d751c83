//! Builds the investigator's and the judge's prompts, byte for byte. Mirrors `Prompts.sol`.

mod check;
pub(crate) mod frames;
mod judge;
pub mod sections;

pub(crate) use self::check::check_characters;
pub use self::check::{TermsField, TermsValidationError, TextError, check_terms};
pub use self::frames::SECOND_RESEARCHER_NOTE;
pub(crate) use self::judge::PromptHasher;
pub use self::judge::{
    Retry, RoundHasher, RoundPrompt, SeatRequest, build_initial_judge_messages, build_judge_messages,
};
use crate::judging::budgets::DossierLimits;
pub use crate::judging::budgets::{PartSizes, get_remaining_bytes};
use crate::judging::render::PromptFormat::Agent;
pub use crate::judging::render::format_iso_time;
use crate::judging::rules::{CURRENT, Rules};
use crate::terms::Terms;

/// Models count bytes inaccurately, so the prompt states a limit this far below the real one.
const ENTRY_MARGIN: u16 = 50;

/// Builds the prompt of `researcher`, 0 or 1, under the current protocol.
pub fn build_research_prompt(
    terms: &Terms,
    investigator: &str,
    schema: &str,
    limits: DossierLimits,
    researcher: u8,
) -> String {
    CURRENT.build_research_prompt(terms, investigator, schema, limits, researcher)
}

impl Rules {
    /// Builds the prompt of `researcher`, 0 or 1.
    pub fn build_research_prompt(
        &self,
        terms: &Terms,
        investigator: &str,
        schema: &str,
        limits: DossierLimits,
        researcher: u8,
    ) -> String {
        let entry_count = limits.total.checked_div(limits.entry).unwrap_or_default();
        let entry_bytes = limits.entry.saturating_sub(ENTRY_MARGIN);
        [
            format!("{}{entry_count} entries. ", self.research_frame),
            format!("In each, id, subject, source host and text may total {entry_bytes} bytes.\n"),
            if researcher == 0 { String::new() } else { format!("{SECOND_RESEARCHER_NOTE}\n") },
            Agent.render_section("instructions", &Agent.render_line(investigator)),
            Agent.render_section("schema", &Agent.render_line(schema)),
            Agent.render_section("sources", &Agent.render_lines(&terms.source_allowlist)),
            Agent.render_market(terms),
        ]
        .concat()
    }
}
