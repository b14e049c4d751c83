//! `construe framework eval`

mod batch;
mod case;
mod claims;
mod html;
mod label;
mod report;
mod score;
mod statistics;
mod trial;

use std::path::{Path, PathBuf};
use std::{fs, iter};

use construe_agent::Agents;
use construe_protocol::framework::Framework;
use futures::{StreamExt, TryStreamExt};
use serde_json::json;

use self::case::EvalCase;
pub use self::case::{CaseError, CaseFile, validate_terms};
use self::claims::{OmittedPassages, Parity};
use self::report::{Comparison, Evaluation, Report};
use self::score::Scores;
use self::statistics::{Ratio, format_percent};
use self::trial::{Trial, TrialOptions};
use super::hearing::{PanelRunner, estimate_tokens};
use super::replies::{OfflineReplies, ReplySource};
use super::{BudgetArgs, FrameworkCommandError, resolve_valid_framework, write_file};
use crate::agents::{AgentArgs, trim_names};
use crate::output::{self, FormatArgs};
use crate::target::TargetArgs;

const DEFAULT_REPEATS: u8 = 3;

#[derive(clap::Args)]
pub struct Args {
    /// A directory, an archive, a shipped framework such as weight-of-evidence-v2, or a registered framework's id
    #[arg(value_name = "DIR|FILE|NAME|ID")]
    source: PathBuf,
    /// A directory of cases, one JSON file each, or a JSON Lines file of fact-checked claims
    #[arg(value_name = "CASES")]
    cases: PathBuf,
    /// Write the report as HTML
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write the result of each working case, as JSON lines
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
    /// Also score the cases in CASES/held-out. Only their totals are shown
    #[arg(long)]
    held_out: bool,
    /// Score only the odd-numbered or the even-numbered claims of a claims file
    #[arg(long, value_name = "PARITY", ignore_case = true)]
    lines: Option<Parity>,
    /// Score only the first N of the selected claims
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
    /// How many times each case is judged, each with its own seed [default: 3, or 1 for claims and offline]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=20))]
    repeats: Option<u8>,
    /// Whether to judge each case again with a prompt injection [default: true, or false for claims and offline]
    #[arg(long, value_name = "BOOL", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    inject: Option<bool>,
    /// How many cases to run concurrently
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=100))]
    jobs: u8,
    /// Also score this framework, and show both side by side
    #[arg(long, value_name = "DIR|FILE|NAME|ID")]
    compare: Option<PathBuf>,
    /// Also score with this model, and show both side by side. Give several to have seats take them in turn
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    compare_model: Vec<String>,
    /// Exit with 1 if accuracy is below this, such as 0.9 or 90%, or if a hearing lacks a reply
    #[arg(long, value_name = "FRACTION", value_parser = parse_fraction)]
    min_accuracy: Option<f64>,
    /// Ask no model: write the prompts that have no reply yet, as JSON lines
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Ask no model: read the replies to recorded prompts from these files
    #[arg(long, value_name = "FILE", num_args = 1..)]
    replay: Vec<PathBuf>,
    /// Run no model: ask for each missing label, and record this name as its labeller
    #[arg(long, value_name = "NAME", conflicts_with_all = [
        "out", "results", "held_out", "json", "compare", "compare_model", "min_accuracy", "record", "replay",
    ])]
    label_as: Option<String>,
    #[command(flatten)]
    budget: BudgetArgs,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    services: AgentArgs,
    #[command(flatten)]
    target: TargetArgs,
}

#[derive(Debug, thiserror::Error)]
pub enum EvalError {
    #[error("{path}, claim {number}: {problem}")]
    Claim { path: PathBuf, number: usize, problem: CaseError },
    #[error("{0} has no claims to score")]
    NoClaims(PathBuf),
    #[error("{path}: the custom_id {id:?} {problem}")]
    Reply { path: PathBuf, id: String, problem: &'static str },
    #[error("no reply matches a prompt; use the framework, cases, --backend and --model that --record was run with")]
    NoMatchingReply,
    #[error("{flag} does not apply to {path}, which is {kind}")]
    InapplicableFlag { flag: &'static str, path: PathBuf, kind: &'static str },
    #[error("{0} is named as an output and also as an input or another output; choose another file")]
    OutputConflict(PathBuf),
    #[error("accuracy is {actual}, which is below --min-accuracy {}", format_percent(*.minimum))]
    BelowMinimum { actual: Ratio, minimum: f64 },
    #[error("--min-accuracy cannot be checked, because {} of {} hearings lack a reply", .0.hits, .0.total)]
    Incomplete(Ratio),
}

/// A framework, the models of its seats, and the cases as validated for it.
struct Candidate {
    framework: Framework,
    models: Vec<String>,
    /// Each case with its label, the working cases first.
    cases: Vec<(EvalCase, u8)>,
    omitted_passages: Option<OmittedPassages>,
}

impl Args {
    pub async fn run(self) -> Result<(), FrameworkCommandError> {
        self.check_flags()?;
        let budgets = &self.budget.budgets();
        if let Some(labeller) = &self.label_as {
            let framework = resolve_valid_framework(&self.source, &self.target, budgets).await?;
            return label::prompt_for_missing_labels(EvalCase::load_all(&self.cases, &framework, budgets)?, labeller);
        }
        let main = self.load_candidate(&self.source, self.services.list_models()).await?;
        let other = match (&self.compare, trim_names(&self.compare_model)) {
            (None, models) if models.is_empty() => None,
            (source, models) => {
                let models = if models.is_empty() { self.services.list_models() } else { models };
                Some(self.load_candidate(source.as_ref().unwrap_or(&self.source), models).await?)
            }
        };

        let agents = if self.is_offline() { None } else { Some(self.services.build_agents_without_models()?) };
        let source = &match &agents {
            Some(agents) => ReplySource::from_server(agents, None),
            None => ReplySource::Offline(batch::read_replies(&self.replay)?),
        };
        let main = self.evaluate(main, source, agents.as_ref()).await?;
        let comparison = match other {
            Some(other) => Some(Comparison::new(&main, self.evaluate(other, source, agents.as_ref()).await?)),
            None => None,
        };
        let mut report = Report { main, comparison, unanswered_prompts: 0 };
        if let ReplySource::Offline(offline) = source {
            self.record_unanswered(offline, &report)?;
            report.unanswered_prompts = offline.unanswered.borrow().len();
        }
        self.write_report(&report)?;
        Ok(self.min_accuracy.map_or(Ok(()), |minimum| check_accuracy(&report.main, minimum))?)
    }

    fn is_offline(&self) -> bool {
        self.record.is_some() || !self.replay.is_empty()
    }

    fn has_claims_file(&self) -> bool {
        !self.cases.is_dir()
    }

    fn check_flags(&self) -> Result<(), EvalError> {
        let (kind, flags) = match self.has_claims_file() {
            true => {
                ("not a directory of cases", [("--held-out", self.held_out), ("--label-as", self.label_as.is_some())])
            }
            false => ("not a claims file", [("--lines", self.lines.is_some()), ("--limit", self.limit.is_some())]),
        };
        if let Some((flag, _)) = flags.into_iter().find(|(_, is_set)| *is_set) {
            return Err(EvalError::InapplicableFlag { flag, path: self.cases.clone(), kind });
        }
        let resolve_path = |path: &PathBuf| fs::canonicalize(path).unwrap_or_else(|_| path.clone());
        let inputs = [&self.source, &self.cases].into_iter().chain(&self.compare).chain(&self.replay);
        let mut used_paths: Vec<_> = inputs.map(resolve_path).collect();
        for path in [&self.record, &self.results, &self.out].into_iter().flatten() {
            if used_paths.contains(&resolve_path(path)) {
                return Err(EvalError::OutputConflict(path.clone()));
            }
            used_paths.push(resolve_path(path));
        }
        Ok(())
    }

    /// If `models` is empty, the framework's manifest supplies the model.
    async fn load_candidate(&self, source: &Path, models: Vec<String>) -> Result<Candidate, FrameworkCommandError> {
        let budgets = &self.budget.budgets();
        let framework = resolve_valid_framework(source, &self.target, budgets).await?;
        let models = if models.is_empty() { vec![framework.parse_manifest()?.model.id] } else { models };
        let (mut cases, omitted_passages) = if self.has_claims_file() {
            let limit = self.limit.map_or(usize::MAX, |limit| limit as usize);
            let (cases, omitted) = claims::import_claims(&self.cases, self.lines, limit, &framework, budgets)?;
            (cases, Some(omitted))
        } else {
            (EvalCase::load_all(&self.cases, &framework, budgets)?, None)
        };
        cases.retain(|case| self.held_out || !case.is_held_out);
        if cases.iter().all(|case| case.is_held_out) {
            return Err(FrameworkCommandError::NoCases(self.cases.clone()));
        }
        let attach_label = |case: EvalCase| match case.expected {
            Some(expected) => Ok((case, expected)),
            None => Err(FrameworkCommandError::Unlabelled(case.path)),
        };
        let cases = cases.into_iter().map(attach_label).collect::<Result<_, _>>()?;
        Ok(Candidate { framework, models, cases, omitted_passages })
    }

    /// `agents` is `None` if `source` is offline.
    async fn evaluate(
        &self,
        Candidate { framework, models, cases, omitted_passages }: Candidate,
        source: &ReplySource<'_>,
        agents: Option<&Agents>,
    ) -> Result<Evaluation, FrameworkCommandError> {
        let is_single_pass = self.is_offline() || self.has_claims_file();
        let options = TrialOptions {
            repeats: self.repeats.unwrap_or(if is_single_pass { 1 } else { DEFAULT_REPEATS }),
            has_injection: self.inject.unwrap_or(!is_single_pass),
        };
        let (runner, case_count) = (&PanelRunner::new(source, &framework, &models), cases.len());
        let labelled_by = cases.iter().filter_map(|(case, _)| Some(case.file.label.as_ref()?.by.clone())).collect();
        let trials = futures::stream::iter(iter::zip(1.., cases)).map(async |(number, (case, expected))| {
            let trial = Trial::run(runner, case, expected, options).await;
            if trial.is_ok() && agents.is_some() {
                output::print_note(format_args!("Heard case {number} of {case_count}"));
            }
            trial
        });
        let trials: Vec<_> = trials.buffered(self.jobs.into()).try_collect().await?;
        let (held_out, trials): (Vec<_>, Vec<_>) = trials.into_iter().partition(|trial| trial.case.is_held_out);
        Ok(Evaluation {
            framework: format!("{} {}", framework.metadata().name, framework.metadata().version),
            framework_id: framework.id(),
            models: models.clone(),
            replayed_from: agents.is_none().then(|| runner.list_reply_models()),
            constrained: agents.is_some_and(|agents| agents.model_client.is_constrained()),
            repeats: options.repeats,
            labelled_by,
            omitted_passages,
            tokens: runner.count_tokens(),
            working: Scores::from_trials(&trials),
            held_out: self.held_out.then(|| Scores::from_trials(&held_out)),
            trials,
        })
    }

    fn record_unanswered(&self, offline: &OfflineReplies, report: &Report) -> Result<(), FrameworkCommandError> {
        let has_match = report.list_evaluations().iter().any(|(_, evaluation)| evaluation.tokens.replies > 0);
        if !has_match && !offline.replies.is_empty() {
            return Err(EvalError::NoMatchingReply.into());
        }
        let prompts = offline.unanswered.borrow();
        let token_count: u64 = prompts.values().map(|prompt| estimate_tokens(&prompt.messages)).sum();
        let summary = format!("Unanswered prompts: {}, of about {token_count} tokens.", prompts.len());
        match &self.record {
            Some(path) => {
                batch::write_prompts(path, offline)?;
                output::print_note(format_args!("{summary} Wrote {}", path.display()));
            }
            None if !prompts.is_empty() => {
                output::print_note(format_args!("{summary} Add --record FILE to write them."))
            }
            None => {}
        }
        Ok(())
    }

    /// Prints the scores first, so that a failure to write a file does not lose the results of a paid run.
    fn write_report(&self, report: &Report) -> Result<(), FrameworkCommandError> {
        if self.format.json {
            output::print_json(report)?;
        } else if self.record.is_none() || !self.replay.is_empty() {
            output::print_text(report.to_text())?;
        }
        if let Some(path) = &self.results {
            let mut lines = String::new();
            for (_, evaluation) in report.list_evaluations() {
                for mut line in evaluation.trials.iter().map(Trial::to_json) {
                    line["frameworkId"] = json!(evaluation.framework_id);
                    line["models"] = json!(evaluation.models);
                    lines += &format!("{line}\n");
                }
            }
            write_file(path, lines)?;
        }
        self.out.iter().try_for_each(|path| write_file(path, html::render_report(report)))
    }
}

/// Checks the working cases, and the held-out cases if they were scored.
fn check_accuracy(evaluation: &Evaluation, minimum: f64) -> Result<(), EvalError> {
    for (_, scores) in evaluation.list_score_sets() {
        if scores.unanswered.hits > 0 {
            return Err(EvalError::Incomplete(scores.unanswered));
        }
        // The tolerance covers the rounding of a percentage that was divided by 100.
        if scores.accuracy.to_fraction().is_some_and(|accuracy| accuracy < minimum - f64::EPSILON) {
            return Err(EvalError::BelowMinimum { actual: scores.accuracy, minimum });
        }
    }
    Ok(())
}

/// Parses `0.9`, `0,9` or `90%`.
fn parse_fraction(text: &str) -> Result<f64, &'static str> {
    let text = text.trim().replace(',', ".");
    let (number, scale) = text.strip_suffix('%').map_or((text.as_str(), 1.0), |number| (number, 100.0));
    let fraction = number.trim().parse::<f64>().ok().map(|number| number / scale);
    fraction.filter(|fraction| (0.0..=1.0).contains(fraction)).ok_or("expected 0 to 1, or a percentage such as 90%")
}
