//! Evaluation cases. Each has a question, a fixed dossier, and the outcome that the dossier supports.

use std::fs;
use std::path::{Path, PathBuf};

use construe_protocol::framework::Framework;
use construe_protocol::judging::budgets::{Budgets, DossierLimits};
use construe_protocol::judging::dossier::{Dossier, DossierError};
use construe_protocol::judging::prompt::{TermsValidationError, check_terms};
use construe_protocol::market::spec::{MarketSpec, SourceError};
use construe_protocol::terms::{Terms, UNRESOLVABLE};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::super::{FrameworkCommandError, write_file};
use crate::input::{self, InputError};

const FORMAT_VERSION: u32 = 1;
const HELD_OUT_DIRECTORY: &str = "held-out";

#[derive(Debug, thiserror::Error)]
pub enum CaseError {
    #[error("unsupported case format {0}; this release reads format {FORMAT_VERSION}")]
    UnsupportedFormat(u32),
    #[error(transparent)]
    Terms(#[from] TermsValidationError),
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error(transparent)]
    Dossier(#[from] DossierError),
    #[error("the label {0:?} is neither one of the market's outcomes nor Unresolvable")]
    UnknownLabel(String),
    #[error("\"claim\" is empty")]
    EmptyClaim,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a format, a market and a dossier")]
pub struct CaseFile {
    format: u32,
    market: MarketSpec,
    dossier: Dossier,
    pub label: Option<Label>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Label {
    pub outcome: String,
    /// The labeller, such as `model`.
    pub by: String,
}

pub struct EvalCase {
    pub path: PathBuf,
    pub name: String,
    pub is_held_out: bool,
    pub terms: Terms,
    /// The dossier as the harness parses it.
    pub dossier: Dossier,
    pub limits: DossierLimits,
    pub expected: Option<u8>,
    pub file: CaseFile,
}

impl CaseFile {
    pub fn unlabelled(market: MarketSpec, dossier: Dossier) -> Self {
        Self { format: FORMAT_VERSION, market, dossier, label: None }
    }

    pub fn save(&self, path: &Path) -> Result<(), FrameworkCommandError> {
        write_file(path, format!("{:#}\n", json!(self)))
    }
}

impl EvalCase {
    /// Loads the cases in `directory`, then those in its `held-out` subdirectory, each group sorted by file name.
    pub fn load_all(
        directory: &Path,
        framework: &Framework,
        budgets: &Budgets,
    ) -> Result<Vec<Self>, FrameworkCommandError> {
        let held_out = Some(directory.join(HELD_OUT_DIRECTORY)).filter(|directory| directory.is_dir());
        let mut cases = Vec::new();
        for (directory, is_held_out) in [(directory.to_owned(), false)].into_iter().chain(held_out.zip(Some(true))) {
            let listing = fs::read_dir(&directory).and_then(|files| files.map(|file| Ok(file?.path())).collect());
            let mut paths: Vec<PathBuf> = listing.map_err(|cause| InputError::Read { path: directory, cause })?;
            paths.retain(|path| is_case_file(path));
            paths.sort();
            for path in paths {
                let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
                let case = Self::from_file(input::read_json(&path)?, &path, name, framework, budgets);
                cases.push(Self {
                    is_held_out,
                    ..case.map_err(|problem| FrameworkCommandError::Case { path, problem })?
                });
            }
        }
        Ok(cases)
    }

    /// Validates `file` for `framework`.
    pub fn from_file(
        file: CaseFile,
        path: &Path,
        name: String,
        framework: &Framework,
        budgets: &Budgets,
    ) -> Result<Self, CaseError> {
        if file.format != FORMAT_VERSION {
            return Err(CaseError::UnsupportedFormat(file.format));
        }
        let terms = validate_terms(&file.market, framework, budgets)?;
        let limits = framework.get_dossier_limits(&terms, budgets);
        let dossier = Dossier::check(&terms, json!(file.dossier).to_string().as_bytes(), limits)?;
        let parse_label = |Label { outcome, .. }: &Label| {
            find_outcome(&terms, outcome).ok_or_else(|| CaseError::UnknownLabel(outcome.clone()))
        };
        let expected = file.label.as_ref().map(parse_label).transpose()?;
        Ok(Self { path: path.to_owned(), name, is_held_out: false, terms, dossier, limits, expected, file })
    }
}

fn is_case_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.ends_with(".json") && !name.starts_with('.')
}

/// Returns the terms of `market` if they are valid for `framework`. Dates and amounts are not checked.
pub fn validate_terms(market: &MarketSpec, framework: &Framework, budgets: &Budgets) -> Result<Terms, CaseError> {
    if let Some(error) = market.parse_sources().errors.into_iter().next() {
        return Err(error.into());
    }
    let terms = market.terms();
    check_terms(&terms, framework.part_sizes(), budgets).into_iter().next().map_or(Ok(terms), |error| Err(error.into()))
}

/// Yields every outcome index, then `UNRESOLVABLE`.
pub fn list_outcomes(terms: &Terms) -> impl Iterator<Item = u8> {
    (0..=u8::MAX).take(terms.outcomes.len()).chain([UNRESOLVABLE])
}

pub fn find_outcome(terms: &Terms, name: &str) -> Option<u8> {
    let name = name.trim();
    let exact = list_outcomes(terms).find(|outcome| terms.get_outcome_label(*outcome) == name);
    exact.or_else(|| {
        list_outcomes(terms).find(|outcome| terms.get_outcome_label(*outcome).to_lowercase() == name.to_lowercase())
    })
}
