//! Divides the prompts between framework, market and dossier. Mirrors `SharedBudget.sol`.

use serde::{Deserialize, Serialize};

use crate::judging::escape;
use crate::judging::render::PromptFormat::{Agent, Chat};
use crate::terms::Terms;

/// The maximum size of the research prompt, excluding the framework, the sources and the market.
const RESEARCH_FRAME_BYTES: usize = 859;
/// The maximum size of the judge's messages, excluding judge.md, the market and the dossier's lines.
const JUDGE_FRAME_BYTES: usize = 566;
/// The size of the line that an early round adds to the judge's messages.
pub(crate) const EARLY_NOTE_BYTES: usize = 88;
/// What a framework must leave for a short market and its source.
const MIN_MARKET_BYTES: usize = 500;

/// A back end's prompt size limits, in bytes after escaping. The oracle contracts have the same values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budgets {
    /// The whole prompt of a research or snapshot job.
    pub agent_prompt: u16,
    /// The whole messages array of an inference job.
    pub messages: u16,
    /// The maximum size of a market under any framework, which bounds the gas to store it.
    pub max_market: u16,
    /// The minimum that every accepted market leaves for its dossier.
    pub min_dossier: u16,
    /// The maximum size of a research result and one transaction can read.
    pub max_dossier: u16,
    /// One line of a dossier.
    pub entry: u16,
}

/// The size limits of one market's dossier, in bytes of the lines that the judge reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DossierLimits {
    /// All the lines together.
    pub total: u16,
    /// One line.
    pub entry: u16,
}

/// The escaped size of each part of a framework that goes into a prompt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PartSizes {
    /// investigator.md.
    pub investigator: u16,
    /// The dossier schema.
    pub schema: u16,
    /// judge.md.
    pub judge: u16,
}

impl PartSizes {
    /// Measures the three parts. A size that overflows 16 bits saturates, and so exceeds every budget.
    pub fn measure(investigator: &str, schema: &str, judge: &str) -> Self {
        let saturate = |size: usize| u16::try_from(size).unwrap_or(u16::MAX);
        Self {
            investigator: saturate(escape::measure_plain(investigator)),
            schema: saturate(escape::measure_plain(schema)),
            judge: saturate(escape::measure_chat(judge)),
        }
    }
}

impl Budgets {
    /// The limits of the Ritual back end.
    pub const RITUAL: Self = Self {
        agent_prompt: 7_872,
        messages: 8_384,
        max_market: 6_000,
        min_dossier: 2_400,
        max_dossier: 6_000,
        entry: 300,
    };

    /// The limits of the operator back end.
    pub const OPERATOR: Self = Self {
        agent_prompt: 31_488,
        messages: 33_536,
        max_market: 12_000,
        min_dossier: 9_600,
        max_dossier: 12_000,
        entry: 1_200,
    };

    /// What the judge's messages leave for the dossier, given the escaped size of judge.md.
    pub fn get_dossier_limits(&self, terms: &Terms, judge_bytes: usize) -> DossierLimits {
        let used = u16::try_from(JUDGE_FRAME_BYTES + judge_bytes + Chat.render_market(terms).len()).unwrap_or(u16::MAX);
        DossierLimits { total: self.messages.saturating_sub(used).min(self.max_dossier), entry: self.entry }
    }

    /// What a question and its criteria may take under `framework`, in a Yes/No market with one short source.
    pub fn get_market_limit(&self, framework: PartSizes) -> usize {
        let terms = Terms {
            outcomes: vec!["No".to_owned(), "Yes".to_owned()],
            source_allowlist: vec!["https://example.org".to_owned()],
            dossier_path_prefix: "dossier://".to_owned(),
            dossier_subjects: vec!["The question".to_owned()],
            ..Terms::default()
        };
        get_remaining_bytes(&terms, framework, self).try_into().unwrap_or_default()
    }

    /// Returns the limit for investigator.md and the schema together, and the limit for judge.md.
    pub(crate) fn get_framework_limits(&self) -> (usize, usize) {
        let research = usize::from(self.agent_prompt) - RESEARCH_FRAME_BYTES - MIN_MARKET_BYTES;
        (research, usize::from(self.messages - self.min_dossier) - JUDGE_FRAME_BYTES - MIN_MARKET_BYTES)
    }
}

/// Converts the `remaining_bytes` of a budget to characters that are as wide as those of `text`.
///
/// If `remaining_bytes` is negative, so is the result: deleting that many characters from the end of `text` makes it
/// fit.
pub fn count_fitting_characters(text: &str, mut remaining_bytes: i64) -> i64 {
    if remaining_bytes >= 0 {
        let character_count = text.chars().count().max(1);
        let bytes_per_character = (escape::measure_chat(text) + character_count / 2) / character_count;
        return remaining_bytes / bytes_per_character.max(1) as i64;
    }
    let mut excess_count = 0;
    for character in text.chars().rev() {
        if remaining_bytes >= 0 {
            break;
        }
        remaining_bytes += escape::measure_chat(character.encode_utf8(&mut [0; 4])) as i64;
        excess_count += 1;
    }
    // Any excess that is left comes from other texts in the same budget.
    remaining_bytes.min(0) - excess_count
}

/// How many more bytes of text `terms` may have under the tightest limit. Negative when they are over it.
pub fn get_remaining_bytes(terms: &Terms, framework: PartSizes, budgets: &Budgets) -> i64 {
    let research = RESEARCH_FRAME_BYTES
        + usize::from(framework.investigator)
        + usize::from(framework.schema)
        + Agent.render_lines(&terms.source_allowlist).len();
    let judging = JUDGE_FRAME_BYTES + usize::from(framework.judge) + usize::from(budgets.min_dossier);
    let limit = i64::from(budgets.max_market)
        .min(i64::from(budgets.agent_prompt) - research as i64)
        .min(i64::from(budgets.messages) - judging as i64);
    limit - Chat.render_market(terms).len() as i64
}
