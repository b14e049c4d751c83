//! The subset of JSON Schema with which a framework constrains its dossiers. An unsupported keyword is an error, so
//! that an author cannot rely on a rule that is not checked.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::object::Object;

const ENTRY_FIELDS: [&str; 5] = ["id", "subject", "tier", "text", "source"];

/// A parsed dossier schema.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Schema {
    #[serde(rename = "type")]
    kind: Option<JsonType>,
    #[serde(rename = "enum")]
    choices: Option<Vec<Value>>,
    #[serde(rename = "const", deserialize_with = "deserialize_as_some")]
    constant: Option<Value>,
    properties: BTreeMap<String, Object<Schema>>,
    required: Vec<String>,
    additional_properties: Option<bool>,
    items: Option<Box<Object<Schema>>>,
    contains: Option<Box<Object<Schema>>>,
    min_items: Option<u32>,
    max_items: Option<u32>,
    min_length: Option<u32>,
    max_length: Option<u32>,
    minimum: Option<i64>,
    maximum: Option<i64>,
    title: IgnoredAny,
    description: IgnoredAny,
    examples: IgnoredAny,
    #[serde(rename = "$schema")]
    dialect: IgnoredAny,
    #[serde(rename = "$id")]
    id: IgnoredAny,
    #[serde(rename = "$comment")]
    comment: IgnoredAny,
}

/// A value of the `type` keyword.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JsonType {
    /// A JSON object.
    Object,
    /// A JSON array.
    Array,
    /// A JSON string.
    String,
    /// A number with no fractional part.
    Integer,
    /// Any number.
    Number,
    /// `true` or `false`.
    Boolean,
    /// `null`.
    Null,
}

/// A value in a dossier that violates its framework's schema.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{path} {rule}")]
pub struct Violation {
    /// The value's location, such as `dossier.entries[2].tier`.
    pub path: String,
    /// The violated constraint.
    pub rule: Constraint,
}

/// A violated schema keyword.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Constraint {
    /// `type`, with the required type.
    #[error("must be of type {0}")]
    Type(JsonType),
    /// `enum`, with the allowed values.
    #[error("must be one of {0}")]
    Enum(Value),
    /// `const`, with the required value.
    #[error("must be {0}")]
    Const(Value),
    /// `required`: the field is absent.
    #[error("is missing")]
    Required,
    /// `additionalProperties`: the field is not declared.
    #[error("is not allowed")]
    Additional,
    /// `contains`: no item matches.
    #[error("has no item that matches \"contains\"")]
    Contains,
    /// A minimum or maximum value, length or item count.
    #[error("has {found} where {keyword} is {limit}")]
    Bound {
        /// The keyword, such as `maxItems`.
        keyword: &'static str,
        /// The keyword's value.
        limit: i64,
        /// The actual value, length or item count.
        found: serde_json::Number,
    },
}

impl Schema {
    /// Parses a schema, rejecting unsupported keywords.
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text).map(|Object(schema)| schema)
    }

    /// Returns every violation of this schema in `dossier`.
    pub fn find_violations(&self, dossier: &Value) -> Vec<Violation> {
        let mut found = Vec::new();
        self.collect_violations(dossier, "dossier", &mut found);
        found
    }

    pub(super) fn requires_exactly(&self, fields: &[&str]) -> bool {
        self.required.len() == fields.len() && fields.iter().all(|field| self.required.iter().any(|one| one == field))
    }

    /// Returns the fields that this schema describes or requires but that no dossier has.
    pub(super) fn find_unknown_fields(&self) -> Vec<&str> {
        let entry = self.properties.get("entries").and_then(|entries| entries.0.items.as_ref());
        let in_entry = entry.into_iter().flat_map(|entry| entry.0.iter_fields_except(&ENTRY_FIELDS));
        let mut fields: Vec<&str> = self.iter_fields_except(&["entries"]).chain(in_entry).collect();
        fields.sort_unstable();
        fields.dedup();
        fields
    }

    fn iter_fields_except<'a>(&'a self, known: &'a [&str]) -> impl Iterator<Item = &'a str> {
        self.properties.keys().chain(&self.required).map(String::as_str).filter(|field| !known.contains(field))
    }

    fn collect_violations(&self, value: &Value, path: &str, found: &mut Vec<Violation>) {
        found.extend(
            self.find_violated_constraints(value).into_iter().map(|rule| Violation { path: path.to_owned(), rule }),
        );
        match value {
            Value::Object(fields) => {
                let violation = |name: &str, rule| Violation { path: format!("{path}.{name}"), rule };
                let missing = self.required.iter().filter(|name| !fields.contains_key(*name));
                found.extend(missing.map(|name| violation(name, Constraint::Required)));
                for (name, field) in fields {
                    match self.properties.get(name) {
                        Some(Object(schema)) => schema.collect_violations(field, &format!("{path}.{name}"), found),
                        None if self.additional_properties == Some(false) => {
                            found.push(violation(name, Constraint::Additional));
                        }
                        None => {}
                    }
                }
            }
            Value::Array(items) => {
                let Some(Object(schema)) = self.items.as_deref() else { return };
                for (index, item) in items.iter().enumerate() {
                    schema.collect_violations(item, &format!("{path}[{index}]"), found);
                }
            }
            _ => {}
        }
    }

    /// Checks the keywords that apply to `value` itself, not to its fields or items.
    fn find_violated_constraints(&self, value: &Value) -> Vec<Constraint> {
        let mut rules = Vec::new();
        if let Some(kind) = self.kind.filter(|kind| !kind.matches_value(value)) {
            rules.push(Constraint::Type(kind));
        }
        if let Some(choices) =
            self.choices.as_ref().filter(|choices| !choices.iter().any(|choice| is_json_equal(choice, value)))
        {
            rules.push(Constraint::Enum(choices.clone().into()));
        }
        if let Some(constant) = self.constant.as_ref().filter(|constant| !is_json_equal(constant, value)) {
            rules.push(Constraint::Const(constant.clone()));
        }
        if let (Some(Object(expected)), Value::Array(items)) = (self.contains.as_deref(), value)
            && !items.iter().any(|item| expected.find_violations(item).is_empty())
        {
            rules.push(Constraint::Contains);
        }
        rules.extend(self.find_violated_bound(value));
        rules
    }

    fn find_violated_bound(&self, value: &Value) -> Option<Constraint> {
        let to_i64 = |count: Option<u32>| count.map(i64::from);
        let (found, [low, high], min, max): (serde_json::Number, _, _, _) = match value {
            Value::Number(number) => (number.clone(), ["minimum", "maximum"], self.minimum, self.maximum),
            Value::Array(items) => {
                (items.len().into(), ["minItems", "maxItems"], to_i64(self.min_items), to_i64(self.max_items))
            }
            Value::String(text) => (
                text.chars().count().into(),
                ["minLength", "maxLength"],
                to_i64(self.min_length),
                to_i64(self.max_length),
            ),
            _ => return None,
        };
        let size = found.as_f64()?;
        let under = min.filter(|&min| size < min as f64).map(|limit| (low, limit));
        let over = max.filter(|&max| size > max as f64).map(|limit| (high, limit));
        under.or(over).map(|(keyword, limit)| Constraint::Bound { keyword, limit, found })
    }
}

impl JsonType {
    fn matches_value(self, value: &Value) -> bool {
        match self {
            Self::Object => value.is_object(),
            Self::Array => value.is_array(),
            Self::String => value.is_string(),
            Self::Integer => value.as_f64().is_some_and(|number| number.fract() == 0.0),
            Self::Number => value.is_number(),
            Self::Boolean => value.is_boolean(),
            Self::Null => value.is_null(),
        }
    }
}

impl fmt::Display for JsonType {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_ascii_lowercase())
    }
}

/// JSON Schema treats 1 and 1.0 as equal.
fn is_json_equal(left: &Value, right: &Value) -> bool {
    left == right || left.as_f64().is_some_and(|number| Some(number) == right.as_f64())
}

fn deserialize_as_some<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}
