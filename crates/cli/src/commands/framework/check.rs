//! `construe framework check`

use std::path::PathBuf;

use alloy_primitives::B256;
use construe_protocol::deployment::Backend;
use construe_protocol::framework::{Draft, FrameworkErrorKind, get_market_limit, measure_prompt_files};
use construe_protocol::ipfs::{sha256, to_raw_cid};
use construe_protocol::judging::budgets::Budgets;
use construe_protocol::market::spec::find_authoring_errors;
use serde::Serialize;

use super::source::FrameworkSource;
use super::{BudgetArgs, FrameworkCommandError};
use crate::output::{self, FormatArgs};

#[derive(clap::Args)]
pub struct Args {
    /// The framework's directory, or a .tar or .tar.gz
    #[arg(value_name = "DIR|FILE")]
    source: PathBuf,
    #[command(flatten)]
    budget: BudgetArgs,
    #[command(flatten)]
    format: FormatArgs,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CheckReport {
    /// The SHA-256 of an archive as given, or of a packed directory. `None` if the directory cannot be packed.
    id: Option<B256>,
    cid: Option<String>,
    files: Vec<String>,
    problems: Vec<String>,
    /// The id of a non-canonical archive after repacking.
    #[serde(skip_serializing_if = "Option::is_none")]
    repacked_id: Option<B256>,
}

impl Args {
    pub fn run(self) -> Result<(), FrameworkCommandError> {
        let budgets = self.budget.budgets();
        let source = FrameworkSource::open(&self.source)?;
        let report = CheckReport::new(&source, self.budget.backend);
        if self.format.json {
            output::print_json(&report)?;
        } else {
            output::print_text(report.format_lines(&source.draft, &budgets).join("\n"))?;
        }
        if report.problems.is_empty() {
            Ok(())
        } else {
            Err(FrameworkCommandError::InvalidFramework(report.problems.len()))
        }
    }
}

impl CheckReport {
    fn new(FrameworkSource { draft, archive }: &FrameworkSource, backend: Backend) -> Self {
        let packed = draft.build_tarball().map(|tarball| sha256(&tarball));
        let id = archive.as_deref().map(sha256).or(packed);
        let repacked_id = packed.filter(|_| packed != id);
        let mut problems: Vec<String> = find_authoring_errors(draft, backend).iter().map(ToString::to_string).collect();
        if repacked_id.is_some() {
            problems.push(format!(
                "{} with `construe framework pack FILE --out NEW.tar`",
                FrameworkErrorKind::NotCanonical
            ));
        }
        let files = draft.files().keys().cloned().collect();
        Self { id, cid: id.map(|id| to_raw_cid(id).to_string()), files, problems, repacked_id }
    }

    fn format_lines(&self, draft: &Draft, budgets: &Budgets) -> Vec<String> {
        let mut lines = Vec::new();
        lines.extend(self.id.map(|id| format!("id        {id}")));
        lines.extend(self.cid.as_ref().map(|cid| format!("cid       {cid}")));
        lines.extend(self.repacked_id.map(|id| format!("repacked  {id}")));
        let prompt_files = measure_prompt_files(draft.files(), budgets);
        lines.extend(self.files.iter().map(|path| match prompt_files.iter().find(|file| file.path == *path) {
            Some(file) => format!("file      {path} ({} of {} bytes)", file.used, file.budget),
            None => format!("file      {path}"),
        }));
        lines.push(format!("market    {} bytes of question and rules fit", get_market_limit(draft.files(), budgets)));
        lines.extend(self.problems.iter().map(|problem| format!("problem   {problem}")));
        lines
    }
}
