//! Deserializers for the fields of a market file. Each error names its field.

use alloy_primitives::B256;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::FORMAT;
use super::duration::parse_duration;
use super::text::{clean_line, split_lines, split_names, split_outcomes};
use crate::amount;
use crate::terms::Schedule;

/// Defines a deserializer for each `function: Type = "key", parser, "expected value"`.
macro_rules! deserializers {
    ($($name:ident: $type:ty = $key:literal, $parse:expr, $expected:expr;)*) => {$(
        pub(super) fn $name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<$type, D::Error> {
            let value = Value::deserialize(deserializer)?;
            ($parse)(&value).ok_or_else(|| D::Error::custom(describe_mismatch($key, $expected, &value)))
        }
    )*};
}

const STRINGS: &str = "a list of strings";
const DURATION: &str = "a whole number of seconds, or a duration such as \"36 hours\" or \"2 days\"";
const BASIS_POINTS: &str = "a whole number of basis points, where 100 is 1%";

deserializers! {
    parse_question: String = "question", to_text, "a string";
    parse_criteria: String = "criteria", to_text, "a string";
    parse_topic: String = "topic", to_text, "a string";
    parse_model: String = "model", to_text, "a string";
    parse_path_prefix: String = "dossierPathPrefix", to_text, "a string";
    parse_outcomes: Vec<String> = "outcomes", |value| to_list(value, split_outcomes), STRINGS;
    parse_allowlist: Vec<String> = "sourceAllowlist", |value| to_list(value, split_lines), STRINGS;
    parse_subjects: Vec<String> = "dossierSubjects", |value| to_list(value, split_names), STRINGS;
    parse_dispute_window: u32 = "disputeWindow", to_seconds, DURATION;
    parse_research_delay: u32 = "researchDelay", to_research_delay, DURATION;
    parse_early_resolution: Option<bool> = "earlyResolution", to_optional_bool, "true or false";
    parse_cli_type: u16 = "cliType", to_integer, "a whole number below 65536";
    parse_max_turns: u16 = "maxTurns", to_integer, "a whole number below 65536";
    parse_max_tokens: u32 = "maxTokens", to_integer, "a whole number";
    parse_fee: u16 = "feeBps", to_integer, BASIS_POINTS;
    parse_odds: Vec<u16> = "oddsBps", to_integers, "a list of whole numbers that add up to 10000";
    parse_liquidity: String = "liquidity", to_amount, "a whole number, or a string such as \"250.50\"";
}

/// Deserializes an id in either letter case, with or without `0x` and surrounding spaces.
pub fn parse_framework_id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<B256, D::Error> {
    let id = clean_line(&String::deserialize(deserializer)?).to_ascii_lowercase();
    id.parse().map_err(|_| D::Error::custom("frameworkId must be 0x and 64 hex digits"))
}

pub(super) fn parse_format<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    let value = Value::deserialize(deserializer)?;
    let format = to_integer(&value).filter(|&format| format == FORMAT);
    format.ok_or_else(|| D::Error::custom(format_args!("this release reads format {FORMAT}, not format {value}")))
}

fn describe_mismatch(key: &str, expected: &str, value: &Value) -> String {
    format!("{key} must be {expected}, not {:.60}", value.to_string())
}

fn to_text(value: &Value) -> Option<String> {
    if value.is_null() { Some(String::new()) } else { value.as_str().map(str::to_owned) }
}

/// An array's items are never split. A single string is, with `split`.
fn to_list(value: &Value, split: fn(&str) -> Vec<String>) -> Option<Vec<String>> {
    match value {
        Value::Array(items) => items.iter().map(|item| item.as_str().map(str::to_owned)).collect(),
        other => to_text(other).map(|text| split(&text)),
    }
}

/// Accepts `100`, `100.0` and `"100"`.
fn to_integer<T: TryFrom<u64>>(value: &Value) -> Option<T> {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    u64::try_from(amount::parse(&text, 0).ok()?).ok()?.try_into().ok()
}

fn to_seconds(value: &Value) -> Option<u32> {
    to_integer(value).or_else(|| parse_duration(value.as_str()?))
}

fn to_research_delay(value: &Value) -> Option<u32> {
    if value.is_null() { Some(Schedule::DEFAULT_RESEARCH_DELAY) } else { to_seconds(value) }
}

/// The inner `None` is for null or a blank string.
fn to_optional_bool(value: &Value) -> Option<Option<bool>> {
    match clean_line(&to_text(value).unwrap_or_else(|| value.to_string())).to_ascii_lowercase().as_str() {
        "" => Some(None),
        "true" | "yes" | "on" | "1" => Some(Some(true)),
        "false" | "no" | "off" | "0" => Some(Some(false)),
        _ => None,
    }
}

fn to_integers(value: &Value) -> Option<Vec<u16>> {
    if value.is_null() { Some(Vec::new()) } else { value.as_array()?.iter().map(to_integer).collect() }
}

/// A JSON number with a fraction is rejected, because it has been rounded to a float.
fn to_amount(value: &Value) -> Option<String> {
    value.as_u64().map(|whole| whole.to_string()).or_else(|| to_text(value))
}
