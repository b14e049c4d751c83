//! `manifest.json`: a framework's name, judge settings and market defaults.

use std::collections::BTreeMap;
use std::ops::Range;

use alloy_primitives::B256;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::error::{FrameworkError, FrameworkErrorKind};
use super::object::Object;
use super::parts::{INVESTIGATOR, JUDGE};
use super::schema::Schema;
use super::text::get_line_number;
use crate::deployment::RITUAL_CLI_TYPE;
use crate::judging::allowlist::check_prefix;
use crate::judging::json;
use crate::judging::source_lists::SourceList;

/// The path of the manifest.
pub const MANIFEST: &str = "manifest.json";
pub(super) const DEFAULT_SCHEMA: &str = "schemas/dossierV1.json";
const ANSWER_FIELDS: [&str; 7] =
    ["outcome", "confidence_bps", "driving_tier", "subject_ref", "citations", "rationale", "quote"];

/// The manifest fields that the registry reads. Mirrors `Manifest.sol`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameworkMetadata {
    /// The framework's name.
    pub name: String,
    /// The author's version string.
    pub version: String,
    /// The id of the framework that this one was forked from.
    pub parent: Option<B256>,
    /// The path of the dossier schema.
    pub schema_path: String,
}

/// The manifest fields that the registry ignores. Unknown top-level fields, such as a licence, are allowed.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    format: Option<u32>,
    /// A summary for traders.
    #[serde(default)]
    pub description: String,
    /// The model that the framework was written for.
    pub model: Model,
    sampling: Sampling,
    roles: Roles,
    output_schema: Object<Schema>,
    /// The initial values for a new market.
    #[serde(default)]
    pub defaults: MarketDefaults,
}

/// The manifest's `model` object.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(expecting = "an object with an id")]
pub struct Model {
    /// The model's id.
    pub id: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
struct Sampling {
    temperature: f64,
    reasoning_effort: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct Roles {
    investigator: String,
    judge: String,
}

/// The initial values for a new market under this framework. Its creator may change all of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object")]
pub struct MarketDefaults {
    /// The default topic.
    pub topic: String,
    /// The default source allowlist.
    pub sources: Vec<String>,
    /// The default dossier subjects.
    pub subjects: Vec<String>,
    /// The default agent settings.
    pub limits: AgentLimits,
}

/// The research agent and its limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct AgentLimits {
    /// Ritual's id for the agent.
    pub cli_type: u16,
    /// The maximum number of agent turns.
    pub max_turns: u16,
    /// The agent's token limit.
    pub max_tokens: u32,
}

impl Default for AgentLimits {
    fn default() -> Self {
        Self { cli_type: RITUAL_CLI_TYPE, max_turns: 50, max_tokens: 8_192 }
    }
}

impl FrameworkMetadata {
    pub(super) fn parse(text: &str) -> Result<Self, FrameworkError> {
        // Serde runs first because it reports line numbers. The parser that mirrors the registry is authoritative.
        serde_json::from_str::<Object<IgnoredAny>>(text)
            .map_err(|error| FrameworkError::from_json_error(MANIFEST, &error))?;
        let root =
            json::parse_document(text).map_err(|error| FrameworkErrorKind::Unreadable(error).in_file(MANIFEST))?;
        let raw = |field| find_field_span(text, field).map(|span| &text[span]);
        let line = |field, limit, expected| {
            let line = root.get(field).as_str();
            let is_line = line.len() <= limit && !line.contains(|character: char| character.is_ascii_control());
            (is_line && !line.trim_ascii().is_empty())
                .then(|| line.to_owned())
                .ok_or_else(|| build_field_error(text, field, expected))
        };
        let parent = match raw("parent") {
            None | Some("null" | "false" | "true") => None,
            Some(_) => {
                let id = root.get("parent").as_str();
                let id = id.parse::<B256>().ok().filter(|_| id.starts_with("0x"));
                Some(id.ok_or_else(|| {
                    build_field_error(text, "parent", "null, or a framework's id: 0x and 64 hex digits")
                })?)
            }
        };
        let schema_path = match raw("dossierSchema") {
            None => DEFAULT_SCHEMA,
            Some(raw) if raw.starts_with('"') => root.get("dossierSchema").as_str(),
            Some(_) => return Err(build_field_error(text, "dossierSchema", "the path of a file")),
        };
        Ok(Self {
            name: line("name", 64, "one line of 1 to 64 bytes")?,
            version: line("version", 32, "a string of 1 to 32 bytes, such as \"1.0.0\"")?,
            parent: parent.filter(|id| !id.is_zero()),
            schema_path: schema_path.to_owned(),
        })
    }
}

impl Manifest {
    pub(super) fn parse(text: &str) -> Result<Self, FrameworkError> {
        serde_json::from_str(text).map_err(|error| FrameworkError::from_json_error(MANIFEST, &error))
    }

    /// The contracts fix the sampling, the roles and the answer's shape, so the manifest must agree with them.
    pub(super) fn find_errors(&self, text: &str) -> Vec<FrameworkError> {
        let Self { sampling, roles, .. } = self;
        let rules = [
            ("format", self.format.unwrap_or(1) == 1, "1, the only format that this release reads"),
            ("model", !self.model.id.trim().is_empty(), "an object whose id names a model"),
            (
                "sampling",
                sampling.temperature == 0.0 && sampling.reasoning_effort == "medium",
                "temperature 0 and reasoningEffort \"medium\", which is how every judge runs",
            ),
            ("roles", roles.investigator == INVESTIGATOR && roles.judge == JUDGE, "investigator.md and judge.md"),
            (
                "outputSchema",
                self.output_schema.0.requires_exactly(&ANSWER_FIELDS),
                "a schema that requires outcome, confidence_bps, driving_tier, subject_ref, citations, rationale \
                 and quote, and nothing else",
            ),
            (
                "defaults",
                self.defaults
                    .sources
                    .iter()
                    .all(|source| check_prefix(source).is_ok() || SourceList::find(source).is_some()),
                "given sources of the form https://example.org, https://example.org/folder or @news-agencies",
            ),
        ];
        rules
            .into_iter()
            .filter(|(_, is_valid, _)| !is_valid)
            .map(|(field, _, expected)| build_field_error(text, field, expected))
            .collect()
    }
}

/// Sets the top-level `field` to the string `value`, preserving every other byte of `text`.
pub(super) fn set_field(text: &str, field: &str, value: &str) -> String {
    let value = serde_json::Value::from(value);
    match find_field_span(text, field) {
        Some(span) => format!("{}{value}{}", &text[..span.start], &text[span.end..]),
        None => text.replacen('{', &format!("{{\n  \"{field}\": {value},"), 1),
    }
}

fn build_field_error(text: &str, field: &'static str, expected: &'static str) -> FrameworkError {
    locate_error(text, field, FrameworkErrorKind::Field { field, expected })
}

/// Returns an error of this `kind` at the line of the top-level `field`.
pub(super) fn locate_error(text: &str, field: &str, kind: FrameworkErrorKind) -> FrameworkError {
    kind.at_line(MANIFEST, find_field_span(text, field).map(|span| get_line_number(text.as_bytes(), span.start)))
}

/// Returns the byte range of the value of the top-level `field`.
fn find_field_span(text: &str, field: &str) -> Option<Range<usize>> {
    let value = serde_json::from_str::<BTreeMap<String, &RawValue>>(text).ok()?.get(field)?.get();
    let start = value.as_ptr().addr() - text.as_ptr().addr();
    Some(start..start + value.len())
}
