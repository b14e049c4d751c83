//! `construe framework pack`

use std::path::PathBuf;

use super::{BudgetArgs, FrameworkCommandError, load_valid_framework};
use crate::output::{self, FormatArgs};

#[derive(clap::Args)]
pub struct Args {
    /// The framework's directory, or a .tar or .tar.gz to repack
    #[arg(value_name = "DIR|FILE")]
    source: PathBuf,
    /// Where to write the archive
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    budget: BudgetArgs,
    #[command(flatten)]
    format: FormatArgs,
}

impl Args {
    pub fn run(self) -> Result<(), FrameworkCommandError> {
        let framework = load_valid_framework(&self.source, self.budget.backend)?;
        super::write_file(&self.out, framework.tarball())?;
        if self.format.json {
            output::print_json(&serde_json::json!({ "id": framework.id(), "cid": framework.cid().to_string() }))?;
        } else {
            output::print_text(framework.id())?;
        }
        Ok(())
    }
}
