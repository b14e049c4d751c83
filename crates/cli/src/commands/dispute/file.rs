//! The JSON file that holds a submission.

use construe_protocol::court::{Exhibit, FilingKind, MarketFilingRules, Pleading, get_result_label};
use construe_protocol::judging::dossier::Dossier;
use construe_protocol::terms::Terms;
use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::input::find_label;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object with `result` and `statement`")]
pub struct SubmissionFile {
    #[serde(alias = "outcome", deserialize_with = "parse_result")]
    result: String,
    #[serde(deserialize_with = "parse_statement")]
    statement: String,
    #[serde(default)]
    exhibits: Option<Vec<ExhibitEntry>>,
    #[serde(default, deserialize_with = "parse_entry_ids")]
    challenged_entries: Vec<String>,
    /// This and `notFiled` are in the `case` that `watch --json` prints, which is a valid file.
    #[serde(default, rename = "transaction")]
    _transaction: IgnoredAny,
    #[serde(default, rename = "notFiled")]
    _not_filed: IgnoredAny,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an exhibit: an object with `url` and `passage`")]
struct ExhibitEntry {
    url: String,
    passage: String,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum SubmissionError {
    #[error("result is {label:?}, but this verdict's case accepts {labels:?}")]
    UnknownResult { label: String, labels: Vec<String> },
    #[error("challengedEntries names {id:?}, but the entries that can be challenged are {cited_ids:?}")]
    UnknownEntry { id: String, cited_ids: Vec<String> },
    #[error("{}", .0.join(" "))]
    Invalid(Vec<String>),
}

impl SubmissionFile {
    /// Returns the result that the file asks for, and its pleading as the court stores it.
    pub fn validate(
        self,
        terms: &Terms,
        dossier: &Dossier,
        rules: &MarketFilingRules,
    ) -> Result<(u8, Pleading), SubmissionError> {
        let results = rules.list_results();
        let labels: Vec<_> = results.iter().map(|result| get_result_label(terms, *result).to_owned()).collect();
        let result = match find_label(&labels, &self.result) {
            Some(index) => results[index],
            None => return Err(SubmissionError::UnknownResult { label: self.result, labels }),
        };
        let get_id = |index: &u8| Some(dossier.entries.get(usize::from(*index))?.id.clone());
        let cited_ids: Vec<_> = rules.cited_entries.iter().filter_map(get_id).collect();
        let mut challenged_entries = Vec::new();
        for id in self.challenged_entries {
            match find_label(&cited_ids, &id).map(|position| rules.cited_entries[position]) {
                Some(index) if challenged_entries.contains(&index) => {}
                Some(index) => challenged_entries.push(index),
                None => return Err(SubmissionError::UnknownEntry { id, cited_ids }),
            }
        }
        let exhibits =
            self.exhibits.into_iter().flatten().map(|ExhibitEntry { url, passage }| Exhibit { url, passage });
        let pleading =
            Pleading { statement: self.statement, exhibits: exhibits.collect(), challenged_entries }.normalize();
        match &pleading.find_errors(FilingKind::Market { rules, result })[..] {
            [] => Ok((result, pleading)),
            errors => Err(SubmissionError::Invalid(errors.iter().map(ToString::to_string).collect())),
        }
    }
}

/// A number is refused, because it could be an outcome's index or its label.
fn parse_result<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(label) => Ok(label),
        other => Err(describe_mismatch("result", "a label in quotes, such as \"Yes\"", &other)),
    }
}

/// A JSON string cannot span lines, so a list of paragraphs is accepted too.
fn parse_statement<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let value = Value::deserialize(deserializer)?;
    let paragraphs =
        to_strings(&value).ok_or_else(|| describe_mismatch("statement", "a string or a list of strings", &value))?;
    Ok(paragraphs.iter().map(|paragraph| paragraph.trim()).collect::<Vec<_>>().join("\n\n"))
}

/// A number is refused, because it could be an entry's index or the number in its id.
fn parse_entry_ids<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let value = Value::deserialize(deserializer)?;
    let texts = to_strings(&value)
        .ok_or_else(|| describe_mismatch("challengedEntries", "a list of entry ids, such as [\"e1\"]", &value))?;
    let ids = texts
        .iter()
        .flat_map(|text| text.split(|character: char| ",;".contains(character) || character.is_whitespace()));
    Ok(ids.filter(|id| !id.is_empty()).map(str::to_owned).collect())
}

/// The items of a list of strings. A string is a list of one, and null of none.
fn to_strings(value: &Value) -> Option<Vec<&str>> {
    match value {
        Value::Null => Some(Vec::new()),
        Value::Array(items) => items.iter().map(Value::as_str).collect(),
        other => other.as_str().map(|text| vec![text]),
    }
}

fn describe_mismatch<E: Error>(key: &str, expected: &str, value: &Value) -> E {
    E::custom(format_args!("{key} must be {expected}, not {:.60}", value.to_string()))
}
