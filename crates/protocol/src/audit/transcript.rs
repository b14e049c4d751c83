//! Every job of a resolution, with the exact prompt and the raw answer.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::record::label_step;
use crate::bundle::{Bundle, JournalRecord};
use crate::framework::Framework;
use crate::judging::dossier::DossierError;
use crate::judging::harness::VerdictError;
use crate::market::{OracleJobError, Step, StepKind};
use crate::resolution::RoundReplay;

/// One oracle job's prompt, answer and result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exchange {
    /// The round, the seat and the job type.
    pub title: String,
    /// The reconstructed prompt, or `None` if the bundle lacks an input to it.
    pub prompt: Option<String>,
    /// The raw answer, if there is one.
    pub answer: Option<String>,
    /// The job's result, as a sentence.
    #[serde(rename = "ending")]
    pub result_text: String,
}

/// Reconstructs every job in `bundle`'s journal, oldest first.
pub fn build_transcript(bundle: &Bundle) -> Vec<Exchange> {
    let framework = bundle.framework.as_ref().and_then(|archive| Framework::from_canonical(&archive.tarball).ok());
    let mut replay = RoundReplay::new(bundle.rules, bundle.terms.as_ref());
    let (mut exchanges, mut indexes) = (Vec::new(), BTreeMap::new());
    for record in bundle.journal.iter().flatten() {
        let step = &record.step;
        replay.apply_step(step, record.get_text());
        if matches!(step.kind, StepKind::InvestigationStarted | StepKind::JudgmentRequested) {
            let prompt = framework.as_ref().and_then(|framework| build_prompt(bundle, framework, &replay, step));
            let result_text = "No result has been read.".to_owned();
            indexes.insert(step.job_id, exchanges.len());
            exchanges.push(Exchange { title: format_title(step), prompt, answer: None, result_text });
        } else if let Some(index) = indexes.get(&step.job_id) {
            let exchange = &mut exchanges[*index];
            let answer = record.get_text().filter(|text| !text.is_empty());
            exchange.answer = answer.map(|text| String::from_utf8_lossy(text).into_owned());
            exchange.result_text =
                describe_result(record).unwrap_or_else(|| "It failed for an unknown reason.".to_owned());
        }
    }
    exchanges
}

fn format_title(step: &Step) -> String {
    let mut title = label_step(step);
    title[..1].make_ascii_uppercase();
    match step.kind {
        StepKind::JudgmentRequested => format!("{title}: judge, seed {}", step.seed),
        _ => format!("{title}: research"),
    }
}

fn build_prompt(bundle: &Bundle, framework: &Framework, replay: &RoundReplay, step: &Step) -> Option<String> {
    let (rules, terms, round) = (bundle.rules, bundle.terms.as_ref()?, replay.get_round(step)?);
    let seat = step.seat.unwrap_or(0);
    if step.kind == StepKind::JudgmentRequested {
        let retry = replay.get_participant(step)?.retry;
        return Some(round.create_prompt(rules, terms)?.build_messages(framework.judge(), seat, retry));
    }
    let (budgets, judge_bytes) = (bundle.deployment?.backend.budgets(), framework.part_sizes().judge.into());
    let limits = round.get_limits(rules, terms, &budgets, Some(judge_bytes))?;
    Some(rules.build_research_prompt(terms, framework.investigator(), framework.schema(), limits, seat))
}

fn describe_result(JournalRecord { step, .. }: &JournalRecord) -> Option<String> {
    Some(match step.kind {
        StepKind::DossierAccepted => "The dossier was accepted.".to_owned(),
        StepKind::VerdictAccepted if step.seat.is_some() => "The answer was accepted.".to_owned(),
        StepKind::VerdictAccepted => "The answer became the verdict.".to_owned(),
        StepKind::DossierRejected => DossierError::from_code(step.code)?.to_string(),
        StepKind::VerdictMalformed => VerdictError::from_code(step.code)?.to_string(),
        _ => OracleJobError::from_code(step.code)?.to_string(),
    })
}
