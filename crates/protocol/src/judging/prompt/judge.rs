//! Builds each seat's messages.

use alloy_primitives::{B256, Keccak256};

use crate::judging::dossier::{Dossier, DossierEntry};
use crate::judging::escape;
use crate::judging::harness::VerdictError;
use crate::judging::render::PromptFormat::Chat;
use crate::judging::render::{self, format_iso_time, join_lines};
use crate::judging::rules::{CURRENT, Rules};
use crate::terms::Terms;

/// What one seat's prompt depends on, besides the market and the dossier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SeatRequest {
    /// The seat's index, which selects the order of the outcomes and the entries.
    pub seat: u8,
    /// The start of an early round, in Unix seconds.
    pub early_at: Option<u32>,
    /// The seat's rejected answers.
    pub retry: Option<Retry>,
}

/// A seat's rejected answers in one round, which its next prompt mentions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retry {
    /// The number of rejected answers.
    pub malformed_count: u8,
    /// Why the last one was rejected.
    pub last_error: VerdictError,
}

impl Retry {
    /// Returns the state after one more answer is rejected with `error`.
    pub fn after(previous: Option<Self>, error: VerdictError) -> Self {
        Self { malformed_count: previous.map_or(1, |retry| retry.malformed_count.saturating_add(1)), last_error: error }
    }

    fn format_note(self) -> String {
        use VerdictError::*;
        let advice = match self.last_error {
            Json(_) => "give one short, valid JSON object.",
            BadOutcome => "outcome must be a listed number.",
            BadTier => "driving_tier must be 1, 2 or 3.",
            UnlistedSubject => "subject_ref must be listed.",
            NoRationale => "rationale must not be empty.",
            QuoteNotFound => "quote must copy whole words of a cited text.",
            BadConfidence | WrongConfidenceScale => "confidence_bps is an integer; 85% is 8500.",
            NoCitations | TooManyCitations | UnknownCitation => "citations must list prefixed dossier ids.",
        };
        format!("Reply {} was refused: {advice}", self.malformed_count)
    }
}

/// Builds the JSON array of chat messages for seat 0's first try. Its Keccak-256 is the prompt hash.
pub fn build_initial_judge_messages(terms: &Terms, judge: &str, dossier: &Dossier) -> String {
    build_judge_messages(terms, judge, dossier, SeatRequest::default())
}

/// Like [`build_initial_judge_messages`], for any seat and try. A retry names the error, because a new seed alone
/// changes nothing at temperature 0.
pub fn build_judge_messages(terms: &Terms, judge: &str, dossier: &Dossier, request: SeatRequest) -> String {
    RoundPrompt::new(&CURRENT, terms, dossier, request.early_at).build_messages(judge, request.seat, request.retry)
}

/// The escaped parts that the seats of a round share, apart from judge.md.
#[derive(Clone, Debug)]
pub struct RoundPrompt {
    /// From the end of judge.md to the outcomes.
    opening: String,
    outcome_lines: Vec<String>,
    context: String,
    entry_lines: Vec<String>,
    early_note: String,
}

impl RoundPrompt {
    /// Renders the parts. `early_at` is the start of an early round.
    pub fn new(rules: &Rules, terms: &Terms, dossier: &Dossier, early_at: Option<u32>) -> Self {
        let format_note = |time| {
            let date = &format_iso_time(time)[..10];
            format!("Today is {date}. Choose Too early unless the result can no longer change by as_of.\\n")
        };
        Self {
            opening: escape::escape_chat(rules.judge_frame) + render::USER_PREFIX + &Chat.render_wording(terms),
            outcome_lines: Chat.render_outcome_lines(terms, early_at.map_or("Unresolvable", |_| "Too early")),
            context: Chat.render_context(terms),
            entry_lines: dossier.entries.iter().map(DossierEntry::render_line).collect(),
            early_note: early_at.map(format_note).unwrap_or_default(),
        }
    }

    /// Builds the JSON array of one seat's chat messages.
    pub fn build_messages(&self, judge: &str, seat: u8, retry: Option<Retry>) -> String {
        [render::SYSTEM_PREFIX, &escape::escape_chat(judge), &self.opening, &self.render_ending(seat, retry)].concat()
    }

    fn render_ending(&self, seat: u8, retry: Option<Retry>) -> String {
        [
            &Chat.render_section("outcomes", &join_lines(&self.outcome_lines, seat)),
            &self.context,
            &Chat.render_section("dossier", &join_lines(&self.entry_lines, seat)),
            &self.early_note,
            &retry.map(Retry::format_note).unwrap_or_default(),
            render::MESSAGES_SUFFIX,
        ]
        .concat()
    }
}

/// A hasher preloaded with a prefix of the judge's messages that several prompts share.
#[derive(Clone, Debug)]
pub(crate) struct PromptHasher(Keccak256);

impl PromptHasher {
    pub fn new(judge: &str) -> Self {
        let mut hasher = Keccak256::new();
        hasher.update(render::SYSTEM_PREFIX);
        hasher.update(escape::escape_chat(judge));
        Self(hasher)
    }

    pub fn start_round(&self, prompt: RoundPrompt) -> RoundHasher {
        let mut hasher = self.0.clone();
        hasher.update(&prompt.opening);
        RoundHasher { hasher, prompt }
    }
}

/// Computes the prompt hashes of one round. The prefix that its seats share is hashed once.
#[derive(Clone, Debug)]
pub struct RoundHasher {
    hasher: Keccak256,
    prompt: RoundPrompt,
}

impl RoundHasher {
    /// Computes the Keccak-256 of [`RoundPrompt::build_messages`].
    pub fn compute_hash(&self, seat: u8, retry: Option<Retry>) -> B256 {
        let mut hasher = self.hasher.clone();
        hasher.update(self.prompt.render_ending(seat, retry));
        hasher.finalize()
    }
}
