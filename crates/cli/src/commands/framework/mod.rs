//! `construe framework`: write, check and publish the rules that markets are judged by.

mod check;
mod dry_run;
mod eval;
mod hearing;
mod new;
mod pack;
mod publish;
mod replies;
mod source;

use std::io;
use std::path::{Path, PathBuf};

use alloy_primitives::B256;
use construe_agent::AgentError;
use construe_client::contracts::frameworks::RegistryError;
use construe_client::ipfs::pinning::PinError;
use construe_client::native::signer::SignerError;
use construe_protocol::deployment::Backend;
use construe_protocol::framework::{Framework, FrameworkError, shipped};
use construe_protocol::judging::budgets::Budgets;
use construe_protocol::judging::dossier::DossierError;
use construe_protocol::market::spec::find_authoring_errors;

use self::eval::{CaseError, EvalError};
use self::source::{FrameworkSource, SourceError};
use crate::agents::AgentConfigError;
use crate::input::InputError;
use crate::output::{self, OutputError};
use crate::target::{TargetArgs, TargetError, create_registry_client};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Start a framework from the template, or fork one
    New(new::Args),
    /// List the problems in a directory or an archive, and print its id
    Check(check::Args),
    /// Run one round on one question with a real model, off chain
    Try(dry_run::Args),
    /// Score the panel on labelled cases or fact-checked claims
    Eval(eval::Args),
    /// Write the canonical archive, and print its id
    Pack(pack::Args),
    /// Register a framework on chain permanently, and print its id
    Publish(publish::Args),
}

#[derive(Debug, thiserror::Error)]
pub enum FrameworkCommandError {
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error(transparent)]
    Output(#[from] OutputError),
    #[error(transparent)]
    Pack(#[from] FrameworkError),
    #[error("the framework has {0} problem{plural}", plural = if *.0 == 1 { "" } else { "s" })]
    InvalidFramework(usize),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Registry(#[from] RegistryError),
    #[error(transparent)]
    Signer(#[from] SignerError),
    #[error("{0}; nothing was registered")]
    Pin(#[from] PinError),
    #[error(transparent)]
    MissingPinataKey(#[from] crate::pin::MissingPinataKeyError),
    #[error("{0} is not empty; choose a new directory")]
    DirectoryNotEmpty(PathBuf),
    #[error("cannot write {path}: {cause}")]
    Write { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Services(#[from] AgentConfigError),
    #[error("{}", .0.to_detailed_string())]
    Agent(#[from] AgentError),
    #[error(transparent)]
    Dossier(#[from] DossierError),
    #[error("the harness rejected every answer of every seat, so on chain this round would have no winner")]
    NoVerdict,
    #[error("{path}: {problem}")]
    Case { path: PathBuf, problem: CaseError },
    #[error("{0} exists; choose a new name for the case")]
    CaseExists(PathBuf),
    #[error("{0} has no label; give it one with --label-as NAME")]
    Unlabelled(PathBuf),
    #[error("{0} has no .json files; to score a claims file, pass the file's own path")]
    NoCases(PathBuf),
    #[error(transparent)]
    Eval(#[from] EvalError),
    #[error(
        "{0} is not a directory, a file or a framework id; the shipped frameworks are {names}",
        names = shipped::READY.map(|shipped| shipped.directory).join(", ")
    )]
    UnknownFramework(PathBuf),
}

impl Args {
    pub async fn run(self) -> Result<(), FrameworkCommandError> {
        match self.command {
            Command::New(args) => args.run().await,
            Command::Check(args) => args.run(),
            Command::Try(args) => args.run().await,
            Command::Eval(args) => args.run().await,
            Command::Pack(args) => args.run(),
            Command::Publish(args) => args.run().await,
        }
    }
}

#[derive(Clone, Copy, clap::Args)]
struct BudgetArgs {
    /// The back end whose byte budgets the framework must fit
    #[arg(long, value_name = "KIND", default_value = "ritual", value_parser = crate::backend::build_parser())]
    backend: Backend,
}

impl BudgetArgs {
    fn budgets(self) -> Budgets {
        self.backend.budgets()
    }
}

fn write_file(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), FrameworkCommandError> {
    std::fs::write(path, contents).map_err(|cause| FrameworkCommandError::Write { path: path.to_owned(), cause })
}

/// Packs the directory or archive at `path`. If it has problems, prints them and fails.
fn load_valid_framework(path: &Path, backend: Backend) -> Result<Framework, FrameworkCommandError> {
    let draft = FrameworkSource::open(path)?.draft;
    reject_problems(&find_authoring_errors(&draft, backend))?;
    Ok(draft.pack()?)
}

/// Loads the framework that `source` names: a path, a shipped framework's name or id, or an id in the registry of
/// `target`. An existing path takes precedence.
async fn resolve_framework(source: &Path, target: &TargetArgs) -> Result<Framework, FrameworkCommandError> {
    if source.exists() {
        return Ok(FrameworkSource::open(source)?.draft.pack()?);
    }
    let name = source.to_string_lossy().trim().to_ascii_lowercase();
    let id = name.parse::<B256>().ok();
    if let Some(shipped) = shipped::READY.iter().find(|shipped| shipped.directory == name || Some(shipped.id) == id) {
        return Ok(shipped.to_framework());
    }
    let id = id.ok_or_else(|| FrameworkCommandError::UnknownFramework(source.to_owned()))?;
    Ok(create_registry_client(&target.load_deployment().await?).fetch_framework(id).await?)
}

/// Like [`resolve_framework`]. If the framework has problems under `budgets`, prints them and fails.
async fn resolve_valid_framework(
    source: &Path,
    target: &TargetArgs,
    budgets: &Budgets,
) -> Result<Framework, FrameworkCommandError> {
    if source.exists() {
        let draft = FrameworkSource::open(source)?.draft;
        reject_problems(&draft.find_errors(budgets))?;
        return Ok(draft.pack()?);
    }
    let framework = resolve_framework(source, target).await?;
    reject_problems(&framework.find_errors(budgets))?;
    Ok(framework)
}

fn reject_problems(problems: &[FrameworkError]) -> Result<(), FrameworkCommandError> {
    problems.iter().for_each(output::print_note);
    if problems.is_empty() { Ok(()) } else { Err(FrameworkCommandError::InvalidFramework(problems.len())) }
}
