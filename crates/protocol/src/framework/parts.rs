//! Validates and measures the four required files of a framework.

use super::archive::Files;
use super::error::{FrameworkError, FrameworkErrorKind};
use super::manifest::{DEFAULT_SCHEMA, FrameworkMetadata, MANIFEST, Manifest};
use super::schema::Schema;
use super::text::{find_first_invisible, find_line_number};
use crate::judging::budgets::{Budgets, PartSizes};
use crate::judging::escape::{SECRET_NAME, measure_chat, measure_plain};

/// The path of the investigator's instructions.
pub const INVESTIGATOR: &str = "investigator.md";
/// The path of the judge's instructions.
pub const JUDGE: &str = "judge.md";

/// A file that goes into a prompt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PromptFile {
    /// The file's path.
    pub path: String,
    /// Its size after escaping; zero if the file is missing.
    pub used: usize,
    /// The maximum size after escaping.
    pub budget: usize,
}

/// Measures the investigator's instructions, the dossier schema and the judge's instructions, in that order.
pub fn measure_prompt_files(files: &Files, budgets: &Budgets) -> [PromptFile; 3] {
    let (research_limit, judge_limit) = budgets.get_framework_limits();
    let [mut investigator, mut schema, mut judge] = measure_parts(files);
    // The first two share one limit. Only a file that takes over half of it is ever reported as too long.
    investigator.budget = research_limit - schema.used.min(research_limit / 2);
    schema.budget = research_limit - investigator.used.min(research_limit / 2);
    judge.budget = judge_limit;
    [investigator, schema, judge]
}

/// The bytes that these files leave for the question and criteria of a Yes/No market.
pub fn get_market_limit(files: &Files, budgets: &Budgets) -> usize {
    let [investigator, schema, judge] = measure_parts(files).map(|part| part.used.try_into().unwrap_or(u16::MAX));
    budgets.get_market_limit(PartSizes { investigator, schema, judge })
}

/// Sets each budget to the largest size that the registry can record.
fn measure_parts(files: &Files) -> [PromptFile; 3] {
    let measure = |path: &str, get_size: fn(&str) -> usize| PromptFile {
        path: path.to_owned(),
        used: files.get(path).map_or(0, |text| get_size(text)),
        budget: u16::MAX.into(),
    };
    let schema = parse_metadata(files).map_or_else(|_| DEFAULT_SCHEMA.to_owned(), |card| card.schema_path);
    [measure(INVESTIGATOR, measure_plain), measure(&schema, measure_plain), measure(JUDGE, measure_chat)]
}

/// Applies exactly the checks that `FrameworkRegistry` applies to an archive's files.
pub(super) fn check_registry_rules(files: &Files) -> Result<FrameworkMetadata, FrameworkError> {
    let card = parse_metadata(files)?;
    find_part_errors(files, &measure_parts(files)).into_iter().next().map_or(Ok(card), Err)
}

/// Applies the registry's checks, then the authoring checks.
pub(super) fn find_errors(files: &Files, budgets: &Budgets) -> Vec<FrameworkError> {
    let parts = measure_prompt_files(files, budgets);
    let mut errors = match parse_metadata(files).and_then(|_| Manifest::parse(&files[MANIFEST])) {
        Ok(manifest) => manifest.find_errors(&files[MANIFEST]),
        Err(error) => vec![error],
    };
    errors.extend(find_part_errors(files, &parts));
    let [_, PromptFile { path, .. }, _] = &parts;
    if let Ok(text) = get_required_file(files, path) {
        errors.extend(find_schema_errors(path, text));
    }
    errors.extend(files.iter().filter_map(|(path, text)| {
        find_first_invisible(text)
            .map(|(character, line)| FrameworkErrorKind::Invisible(character).at_line(path, Some(line)))
    }));
    errors
}

pub(super) fn parse_metadata(files: &Files) -> Result<FrameworkMetadata, FrameworkError> {
    FrameworkMetadata::parse(get_required_file(files, MANIFEST)?)
}

fn get_required_file<'a>(files: &'a Files, path: &str) -> Result<&'a str, FrameworkError> {
    match files.get(path) {
        None => Err(FrameworkErrorKind::Missing.in_file(path)),
        Some(text) if text.trim_ascii().is_empty() => Err(FrameworkErrorKind::Empty.in_file(path)),
        Some(text) => Ok(text),
    }
}

fn find_part_errors(files: &Files, parts: &[PromptFile; 3]) -> Vec<FrameworkError> {
    let mut errors = Vec::new();
    for (&PromptFile { ref path, used, budget }, goes_to_agent) in parts.iter().zip([true, true, false]) {
        match get_required_file(files, path).map(|text| find_line_number(text, SECRET_NAME)) {
            Err(error) => errors.push(error),
            Ok(line @ Some(_)) if goes_to_agent => {
                errors.push(FrameworkErrorKind::ContainsSecretName.at_line(path, line))
            }
            Ok(_) => {}
        }
        if used > budget {
            errors.push(FrameworkErrorKind::OverBudget { used, budget }.in_file(path));
        }
    }
    errors
}

fn find_schema_errors(path: &str, text: &str) -> Vec<FrameworkError> {
    let outside = |field: &str| {
        FrameworkErrorKind::UnknownDossierField(field.to_owned())
            .at_line(path, find_line_number(text, &format!("\"{field}\"")))
    };
    match Schema::parse(text) {
        Ok(schema) => schema.find_unknown_fields().into_iter().map(outside).collect(),
        Err(error) => vec![FrameworkError::from_json_error(path, &error)],
    }
}
