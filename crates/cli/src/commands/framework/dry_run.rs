//! `construe framework try`

use std::path::PathBuf;

use construe_agent::{Agents, JobLog, Prompt, Task};
use construe_client::transport::now;
use construe_protocol::framework::Framework;
use construe_protocol::judging::dossier::{Dossier, DossierEntry};
use construe_protocol::judging::merge::merge_dossiers;
use construe_protocol::judging::prompt::build_research_prompt;
use construe_protocol::market::spec::MarketSpec;
use construe_protocol::report::JobTrace;
use construe_protocol::terms::{Terms, UNRESOLVABLE};
use futures::future::join;
use serde_json::json;

use super::eval::{CaseFile, validate_terms};
use super::hearing::{Hearing, PanelRunner, format_confidence, select_model};
use super::replies::ReplySource;
use super::{BudgetArgs, FrameworkCommandError, resolve_valid_framework, write_file};
use crate::agents::AgentArgs;
use crate::input;
use crate::output::{self, FormatArgs};
use crate::target::TargetArgs;

#[derive(clap::Args)]
pub struct Args {
    /// A directory, an archive, a shipped framework such as weight-of-evidence-v2, or a registered framework's id
    #[arg(value_name = "DIR|FILE|NAME|ID")]
    source: PathBuf,
    /// The question, as the create form exports it. Evidence is as of its resolutionTime, or of now without one
    #[arg(value_name = "MARKET.json")]
    market: PathBuf,
    /// Save every model request and response, as JSON lines
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Save the question and its dossier as a new case for `eval`, and do not judge it, so that you can label it blind
    #[arg(long, value_name = "FILE")]
    save_case: Option<PathBuf>,
    #[command(flatten)]
    budget: BudgetArgs,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    services: AgentArgs,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub async fn run(self) -> Result<(), FrameworkCommandError> {
        let budgets = self.budget.budgets();
        let framework = resolve_valid_framework(&self.source, &self.target, &budgets).await?;
        let mut market: MarketSpec = input::read_json(&self.market)?;
        if market.resolution_time == 0 {
            market.resolution_time = u32::try_from(now().as_secs()).unwrap_or(u32::MAX);
        }
        let terms = validate_terms(&market, &framework, &budgets)
            .map_err(|problem| FrameworkCommandError::Case { path: self.market.clone(), problem })?;
        if let Some(path) = self.save_case.as_ref().filter(|path| path.exists()) {
            return Err(FrameworkCommandError::CaseExists(path.clone()));
        }

        let (agents, log) = (self.services.build_agents_without_models()?, JobLog::default());
        let result = self.research_and_judge(&agents, &framework, market, &terms, &log).await;
        self.log.iter().zip([log]).try_for_each(|(path, log)| write_file(path, log.into_text()))?;
        result
    }

    async fn research_and_judge(
        &self,
        agents: &Agents,
        framework: &Framework,
        market: MarketSpec,
        terms: &Terms,
        log: &JobLog,
    ) -> Result<(), FrameworkCommandError> {
        let (limits, models) =
            (framework.get_dossier_limits(terms, &self.budget.budgets()), self.services.list_models());
        let run_researcher = async |index: u8| {
            let text = build_research_prompt(terms, framework.investigator(), framework.schema(), limits, index);
            let (prompt, model) =
                (Prompt::Agent { text, max_turns: terms.max_turns }, select_model(&models, terms, index));
            output::print_note(format_args!("Researcher {} is working with {model}...", index + 1));
            let task =
                Task { prompt, model: model.to_owned(), max_tokens: terms.max_tokens, seed: 0, seat: index.into() };
            let work = agents.run(&task, log).await?;
            Ok::<_, FrameworkCommandError>((Dossier::check(terms, work.answer.as_bytes(), limits)?, work.trace))
        };
        // A failure does not cancel the other researcher, so that the log has both runs whole.
        let (first, second) = join(run_researcher(0), run_researcher(1)).await;
        let (first, second) = (first?, second?);
        let (dossier, traces) = (merge_dossiers(&[], [&first.0, &second.0], limits.total).dossier, [first.1, second.1]);
        if let Some(path) = &self.save_case {
            CaseFile::unlabelled(market, dossier).save(path)?;
            return Ok(output::print_text(path.display())?);
        }

        output::print_note(format_args!("Judging {} entries...", dossier.entries.len()));
        let source = ReplySource::from_server(agents, Some(log));
        let hearing = PanelRunner::new(&source, framework, &models).run_hearing(terms, &dossier, 0, 1).await?;
        let lead_seat = hearing
            .seats
            .first()
            .filter(|lead| hearing.seats.iter().all(|seat| seat.get_outcome() == lead.get_outcome()));
        match self.format.json {
            false => output::print_text(format_result(terms, &traces, &dossier, &hearing))?,
            true => output::print_json(&json!({
                "research": traces[0],
                "researchers": traces,
                "dossier": dossier,
                "malformed": hearing.seats.iter().flat_map(|seat| &seat.faults).map(ToString::to_string).collect::<Vec<_>>(),
                "outcome": lead_seat.and_then(|seat| Some(terms.get_outcome_label(seat.get_outcome()?))),
                "confidenceBps": hearing.decision.map(|decision| decision.confidence_bps),
                "judgment": lead_seat.map(|seat| &seat.judgment),
                "seats": hearing.seats.iter().map(|seat| seat.to_json(terms)).collect::<Vec<_>>(),
            }))?,
        }
        if hearing.has_valid_answer() { Ok(()) } else { Err(FrameworkCommandError::NoVerdict) }
    }
}

fn format_result(terms: &Terms, traces: &[JobTrace], dossier: &Dossier, hearing: &Hearing) -> String {
    let mut lines = Vec::new();
    for (number, JobTrace { iterations, pages, dropped_quotes, reasoning, .. }) in (1..).zip(traces) {
        lines.push(format!(
            "Researcher {number}. Iterations: {iterations}. Pages read: {}. Quotes dropped: {dropped_quotes}.\n{reasoning}\n",
            pages.len()
        ));
    }
    for DossierEntry { id, subject, tier, text, source, date } in &dossier.entries {
        lines.push(format!(
            "{id}  tier {tier}  {subject}  {}  {source}\n    {text}",
            date.as_deref().unwrap_or("undated")
        ));
    }
    for (number, seat) in (1..).zip(&hearing.seats) {
        lines.push(format!("\nSeat {number}: {}", seat.format_lines(terms).join("\n    ")));
    }
    lines.push(match hearing.decision {
        Some(decision) => format!(
            "\nVerdict: {} at {}",
            terms.get_outcome_label(decision.outcome),
            format_confidence(decision.confidence_bps)
        ),
        None if hearing.seats.iter().all(|seat| seat.get_outcome() == Some(UNRESOLVABLE)) => {
            "\nVerdict: Unresolvable. On chain, round 2 would research the question again.".to_owned()
        }
        None => "\nNo verdict: the seats are not unanimous. On chain, round 2 would follow.".to_owned(),
    });
    lines.join("\n")
}
