//! The JSON that describes a new market. The create form and `construe market create` read and write the same file.

mod budget;
mod check;
mod duration;
mod fields;
mod framework_defaults;
mod mentioned_dates;
mod odds;
mod paste;
mod source_url;
mod sources;
mod text;
mod time;

use alloy_primitives::B256;
use serde::{Deserialize, Serialize};

pub use self::budget::count_remaining_characters;
pub use self::check::{DeploymentLimits, SpecError, SpecField, ValidatedMarketSpec};
pub use self::duration::format_duration;
pub use self::fields::parse_framework_id;
pub use self::framework_defaults::find_authoring_errors;
pub use self::mentioned_dates::{MentionedDate, find_mentioned_dates};
pub use self::odds::{PercentError, match_outcomes, parse_percent, split_odds};
pub use self::paste::{PasteError, PastedMarket, QuestionKind, find_mentioned_sources};
pub use self::source_url::clean_page_url;
pub use self::sources::{ParsedSources, SourceError, SourceWarning, parse_sources};
pub use self::text::{clean_line, clean_text, join_names, split_lines, split_names, split_outcomes};
pub use self::time::parse_future_time;
use crate::deployment::RITUAL_MODEL;
use crate::framework::AgentLimits;
use crate::framework::shipped::EVENT_BY_DATE;
use crate::market::OUTCOMES;
use crate::market::amm::get_even_odds;
use crate::terms::{Schedule, Terms};

const FORMAT: u32 = 1;
const BINARY_OUTCOMES: [&str; 2] = ["No", "Yes"];
/// The subject of a Yes/No market that lists none.
pub const BINARY_SUBJECT: &str = "The question";

/// A new market as the user wrote it.
///
/// Every field is optional, so that an unfinished draft can be saved. An unknown field is rejected, because the default
/// of a misspelt one would otherwise be signed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object that describes a market")]
pub struct MarketSpec {
    /// The version of the file format.
    #[serde(deserialize_with = "fields::parse_format")]
    pub format: u32,
    /// The question, on one line.
    #[serde(deserialize_with = "fields::parse_question")]
    pub question: String,
    /// The market's rules.
    #[serde(deserialize_with = "fields::parse_criteria")]
    pub criteria: String,
    /// A label to filter markets by.
    #[serde(deserialize_with = "fields::parse_topic")]
    pub topic: String,
    /// The outcome labels.
    #[serde(deserialize_with = "fields::parse_outcomes")]
    pub outcomes: Vec<String>,
    /// The SHA-256 of the framework's archive.
    #[serde(deserialize_with = "fields::parse_framework_id")]
    pub framework_id: B256,
    /// URLs and `@list` names, in any form that [`parse_sources`] accepts.
    #[serde(deserialize_with = "fields::parse_allowlist")]
    pub source_allowlist: Vec<String>,
    /// What the evidence is about. Empty for the default: the outcomes, or [`BINARY_SUBJECT`] in a Yes/No market.
    #[serde(deserialize_with = "fields::parse_subjects")]
    pub dossier_subjects: Vec<String>,
    /// What precedes an entry's id in a citation.
    #[serde(deserialize_with = "fields::parse_path_prefix")]
    pub dossier_path_prefix: String,
    /// When trading closes, in Unix seconds.
    #[serde(with = "time")]
    pub resolution_time: u32,
    /// Seconds from the verdict until it is final.
    #[serde(deserialize_with = "fields::parse_dispute_window")]
    pub dispute_window: u32,
    /// Seconds from the close of trading until the first round can start.
    #[serde(deserialize_with = "fields::parse_research_delay")]
    pub research_delay: u32,
    /// When the pool stops quoting, in Unix seconds. `None` for the default of [`Schedule::with_defaults`].
    #[serde(with = "time::pool_close", skip_serializing_if = "Option::is_none")]
    pub pool_closes_at: Option<u32>,
    /// Whether a round may be bonded before the close. `None` allows it only under `event-by-date-v1`.
    #[serde(deserialize_with = "fields::parse_early_resolution", skip_serializing_if = "Option::is_none")]
    pub early_resolution: Option<bool>,
    /// Empty for the deployment's default.
    #[serde(deserialize_with = "fields::parse_model")]
    pub model: String,
    /// The oracle's id for the research agent.
    #[serde(deserialize_with = "fields::parse_cli_type")]
    pub cli_type: u16,
    /// The research agent's turn limit.
    #[serde(deserialize_with = "fields::parse_max_turns")]
    pub max_turns: u16,
    /// The research agent's output limit.
    #[serde(deserialize_with = "fields::parse_max_tokens")]
    pub max_tokens: u32,
    /// The trading fee.
    #[serde(deserialize_with = "fields::parse_fee")]
    pub fee_bps: u16,
    /// One for each outcome, or empty for even odds.
    #[serde(deserialize_with = "fields::parse_odds")]
    pub odds_bps: Vec<u16>,
    /// In whole units of the collateral, such as `250.50`.
    #[serde(deserialize_with = "fields::parse_liquidity")]
    pub liquidity: String,
}

impl Default for MarketSpec {
    fn default() -> Self {
        let AgentLimits { cli_type, max_turns, max_tokens } = AgentLimits::default();
        Self {
            format: FORMAT,
            question: String::new(),
            criteria: String::new(),
            topic: String::new(),
            outcomes: BINARY_OUTCOMES.map(str::to_owned).into(),
            framework_id: B256::ZERO,
            source_allowlist: Vec::new(),
            dossier_subjects: Vec::new(),
            dossier_path_prefix: "dossier://".to_owned(),
            resolution_time: 0,
            dispute_window: 2 * 86_400,
            research_delay: Schedule::DEFAULT_RESEARCH_DELAY,
            pool_closes_at: None,
            early_resolution: None,
            model: String::new(),
            cli_type,
            max_turns,
            max_tokens,
            fee_bps: 100,
            odds_bps: Vec::new(),
            liquidity: String::new(),
        }
    }
}

impl MarketSpec {
    /// The terms as stored: text cleaned, sources normalized and defaults filled in, with Ritual's default model.
    ///
    /// Sources that [`Self::parse_sources`] rejects are omitted, so check its errors too, as [`Self::validate`] does.
    pub fn terms(&self) -> Terms {
        let model = clean_line(&self.model);
        Terms {
            question: clean_line(&self.question),
            criteria: clean_text(&self.criteria),
            topic: clean_line(&self.topic),
            outcomes: self.outcomes.iter().map(|label| clean_line(label)).collect(),
            framework_id: self.framework_id,
            source_allowlist: self.parse_sources().prefixes,
            dossier_path_prefix: clean_line(&self.dossier_path_prefix),
            dossier_subjects: self.get_listed_subjects().unwrap_or_else(|| self.get_default_subjects()),
            resolution_time: self.resolution_time,
            dispute_window: self.dispute_window,
            fee_bps: self.fee_bps,
            model: if model.is_empty() { RITUAL_MODEL.to_owned() } else { model },
            cli_type: self.cli_type,
            max_turns: self.max_turns,
            max_tokens: self.max_tokens,
            schedule: Some(self.to_schedule(0)),
        }
    }

    /// Like [`Self::terms`], with the defaults that depend on the deployment and the time in `limits`.
    pub fn to_deployment_terms(&self, limits: &DeploymentLimits) -> Terms {
        let mut terms = Terms { schedule: Some(self.to_schedule(limits.now)), ..self.terms() };
        if let Some(model) = limits.get_default_model().filter(|_| clean_line(&self.model).is_empty()) {
            terms.model = model;
        }
        terms
    }

    /// Parses `source_allowlist`.
    pub fn parse_sources(&self) -> ParsedSources {
        parse_sources(&self.source_allowlist.join("\n"))
    }

    /// `odds_bps`, or even odds if it is empty.
    pub fn get_odds(&self) -> Vec<u16> {
        let outcome_count = self.outcomes.len().clamp(1, *OUTCOMES.end()) as u8;
        if self.odds_bps.is_empty() { get_even_odds(outcome_count) } else { self.odds_bps.clone() }
    }

    fn to_schedule(&self, now: u64) -> Schedule {
        let defaults = Schedule::with_defaults(now, self.resolution_time);
        Schedule {
            research_delay: self.research_delay,
            pool_closes_at: self.pool_closes_at.unwrap_or(defaults.pool_closes_at),
            early_resolution: self.early_resolution.unwrap_or(self.framework_id == EVENT_BY_DATE.id),
        }
    }

    fn get_listed_subjects(&self) -> Option<Vec<String>> {
        let subjects = self.dossier_subjects.iter().map(|subject| clean_line(subject));
        let subjects: Vec<String> = subjects.filter(|subject| !subject.is_empty()).collect();
        (!subjects.is_empty()).then_some(subjects)
    }

    fn get_default_subjects(&self) -> Vec<String> {
        // `|` separates the fields of a dossier line, so an outcome may contain it and a subject may not.
        let labels: Vec<String> = self.outcomes.iter().map(|label| clean_line(label).replace('|', "/")).collect();
        let is_binary = labels.len() == 2
            && labels.iter().zip(BINARY_OUTCOMES).all(|(label, expected)| label.eq_ignore_ascii_case(expected));
        if is_binary { vec![BINARY_SUBJECT.to_owned()] } else { labels }
    }
}

/// Copies the terms, with even odds and no liquidity.
impl From<Terms> for MarketSpec {
    fn from(terms: Terms) -> Self {
        Self {
            question: terms.question,
            criteria: terms.criteria,
            topic: terms.topic,
            outcomes: terms.outcomes,
            framework_id: terms.framework_id,
            source_allowlist: terms.source_allowlist,
            dossier_subjects: terms.dossier_subjects,
            dossier_path_prefix: terms.dossier_path_prefix,
            resolution_time: terms.resolution_time,
            dispute_window: terms.dispute_window,
            research_delay: terms.schedule.map_or(Schedule::DEFAULT_RESEARCH_DELAY, |schedule| schedule.research_delay),
            pool_closes_at: terms.schedule.map(|schedule| schedule.pool_closes_at),
            early_resolution: terms.schedule.map(|schedule| schedule.early_resolution),
            model: terms.model,
            cli_type: terms.cli_type,
            max_turns: terms.max_turns,
            max_tokens: terms.max_tokens,
            fee_bps: terms.fee_bps,
            ..Self::default()
        }
    }
}
