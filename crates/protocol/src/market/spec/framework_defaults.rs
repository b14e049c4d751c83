//! Checks a framework's market defaults with the rules for a new market.

use super::{DeploymentLimits, MarketSpec, SpecField};
use crate::deployment::Backend;
use crate::framework::{Draft, FrameworkError, MarketDefaults};
use crate::judging::prompt::TermsField::{DossierSubjects, SourceAllowlist, Topic};

/// Returns every error to fix before `draft` is published for `backend`: those of [`Draft::find_errors`], and one for
/// each default that no market can use.
///
/// A registered framework with such defaults stays usable, since a market's creator can replace them.
pub fn find_authoring_errors(draft: &Draft, backend: Backend) -> Vec<FrameworkError> {
    let mut errors = draft.find_errors(&backend.budgets());
    let Ok(framework) = draft.pack() else { return errors };
    let Ok(manifest) = framework.parse_manifest() else { return errors };
    let MarketDefaults { topic, sources, subjects, limits } = manifest.defaults;
    // A malformed source is among `errors` already, at the same line.
    let location = framework.build_defaults_error(String::new());
    let has_source_error = errors.iter().any(|error| (&error.path, error.line) == (&location.path, location.line));
    let should_check_sources = !sources.is_empty() && !has_source_error;
    let spec = MarketSpec {
        topic,
        source_allowlist: sources,
        dossier_subjects: subjects,
        cli_type: limits.cli_type,
        max_turns: limits.max_turns,
        max_tokens: limits.max_tokens,
        ..MarketSpec::default()
    };
    let limits = DeploymentLimits { backend, models: &[], decimals: 0, min_liquidity: 0, bounty: 0, now: 0 };
    // A framework that is over its own budget would make any default too long.
    let sizes = errors.is_empty().then(|| framework.part_sizes());
    for error in spec.validate(sizes, &limits).err().unwrap_or_default() {
        let concerns_default = match error.get_field() {
            SpecField::Text(SourceAllowlist) => should_check_sources,
            SpecField::Text(Topic | DossierSubjects) => true,
            field => matches!(field, SpecField::CliType | SpecField::MaxTurns | SpecField::MaxTokens),
        };
        errors.extend(concerns_default.then(|| framework.build_defaults_error(error.to_string())));
    }
    errors
}
