//! The results of a run, and their text form.

use std::collections::BTreeSet;

use alloy_primitives::B256;
use serde::Serialize;

use super::super::hearing::{TokenCounts, format_confidence};
use super::claims::OmittedPassages;
use super::score::{DecisionScores, Scores};
use super::statistics::{Estimate, Ratio, compute_mcnemar_p_value};
use super::trial::Trial;

pub const INTERVAL_NOTE: &str = "Brackets hold 95% confidence intervals, in percent.";
const COLUMN_GAP: usize = 3;

/// The results of one framework with one set of models.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluation {
    pub framework: String,
    pub framework_id: B256,
    /// The models that the prompts were addressed to.
    pub models: Vec<String>,
    /// `None` unless replies came from files. It lists the models that those replies name.
    pub replayed_from: Option<BTreeSet<String>>,
    pub constrained: bool,
    pub repeats: u8,
    pub labelled_by: BTreeSet<String>,
    pub omitted_passages: Option<OmittedPassages>,
    pub tokens: TokenCounts,
    pub working: Scores,
    pub held_out: Option<Scores>,
    /// The working cases only. Held-out cases appear only in totals, so that a framework cannot be tuned to them.
    #[serde(skip)]
    pub trials: Vec<Trial>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    #[serde(flatten)]
    pub main: Evaluation,
    pub comparison: Option<Comparison>,
    pub unanswered_prompts: usize,
}

/// A second evaluation, paired with the first by the first hearing of each working case that both completed.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    #[serde(flatten)]
    other: Evaluation,
    only_first_correct: usize,
    only_second_correct: usize,
    p_value: f64,
}

/// A metric's name and description, and its value in each column.
pub struct Row {
    pub name: String,
    pub description: &'static str,
    pub values: Vec<String>,
}

impl Comparison {
    pub fn new(main: &Evaluation, other: Evaluation) -> Self {
        let grade = |trial: &Trial| trial.is_correct(&trial.hearings[0]);
        let count_pairs = |first: bool| {
            let pairs = main.trials.iter().map(grade).zip(other.trials.iter().map(grade));
            pairs.filter(|pair| *pair == (Some(first), Some(!first))).count()
        };
        let (only_first_correct, only_second_correct) = (count_pairs(true), count_pairs(false));
        let p_value = compute_mcnemar_p_value(only_first_correct, only_second_correct);
        Self { other, only_first_correct, only_second_correct, p_value }
    }

    pub fn format_summary(&self) -> String {
        format!(
            "Cases that only A got right: {}. Only B: {}. McNemar's exact test: p = {:.3}.",
            self.only_first_correct, self.only_second_correct, self.p_value
        )
    }
}

impl Report {
    /// Returns each evaluation with the prefix of its headings, which is empty if there is no comparison.
    pub fn list_evaluations(&self) -> Vec<(&'static str, &Evaluation)> {
        match &self.comparison {
            Some(comparison) => vec![("A: ", &self.main), ("B: ", &comparison.other)],
            None => vec![("", &self.main)],
        }
    }

    /// Returns a title and rows for the working cases, and for the held-out cases if they were scored.
    pub fn build_tables(&self) -> Vec<(String, Vec<Row>)> {
        let evaluations = self.list_evaluations();
        let working: Vec<_> = evaluations.iter().map(|(_, evaluation)| &evaluation.working).collect();
        let held_out = evaluations.iter().filter_map(|(_, evaluation)| evaluation.held_out.as_ref()).collect();
        let build_table = |(title, columns): (&str, Vec<&Scores>)| {
            let (first, others) = columns.split_first()?;
            let mut rows = build_rows(first);
            for scores in others {
                rows.iter_mut().zip(build_rows(scores)).for_each(|(row, other)| row.values.extend(other.values));
            }
            Some((format!("{title} ({})", first.case_count), rows))
        };
        [("Working cases", working), ("Held-out cases", held_out)].into_iter().filter_map(build_table).collect()
    }

    pub fn to_text(&self) -> String {
        let mut lines = Vec::new();
        for (prefix, evaluation) in self.list_evaluations() {
            lines.push(format!("{prefix}{}", evaluation.framework));
            lines.extend(evaluation.format_conditions());
        }
        for (title, rows) in self.build_tables() {
            let name_width = rows.iter().map(|row| row.name.len()).max().unwrap_or(0) + COLUMN_GAP;
            let value_width = rows.iter().map(|row| row.values[0].len()).max().unwrap_or(0) + COLUMN_GAP;
            let format_line = |name: &str, values: &[String]| {
                let values: String = values.iter().map(|value| format!("{value:<value_width$}")).collect();
                format!("  {name:<name_width$}{values}").trim_end().to_owned()
            };
            lines.push(format!("\n{title}"));
            lines.extend(self.comparison.as_ref().map(|_| format_line("", &["A", "B"].map(str::to_owned))));
            lines.extend(rows.iter().map(|row| format_line(&row.name, &row.values)));
        }
        lines.push(format!("\n{INTERVAL_NOTE}"));
        lines.extend(self.comparison.as_ref().map(Comparison::format_summary));
        lines.join("\n")
    }
}

impl Evaluation {
    pub fn list_score_sets(&self) -> Vec<(&'static str, &Scores)> {
        let held_out = self.held_out.iter().map(|scores| ("Held-out cases", scores));
        [("Working cases", &self.working)].into_iter().chain(held_out).collect()
    }

    pub fn format_conditions(&self) -> Vec<String> {
        let join = |names: &BTreeSet<String>| names.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
        let judges = match &self.replayed_from {
            None => self.models.join(", "),
            Some(names) if names.is_empty() => "replayed replies that name no model".to_owned(),
            Some(names) => format!("replayed replies from {}", join(names)),
        };
        let TokenCounts { replies, prompt, completion, estimated_replies } = self.tokens;
        let mut lines = vec![
            format!(
                "Judges: {judges}. Dossiers are fixed. Hearings a case: {}. Labelled by: {}.",
                self.repeats,
                join(&self.labelled_by)
            ),
            format!("Tokens: {prompt} of prompts and {completion} of completions, in {replies} replies."),
        ];
        if estimated_replies > 0 {
            lines.push(format!(
                "{estimated_replies} replies state no usage, so their tokens are estimated from their size."
            ));
        }
        if self.list_score_sets().iter().any(|(_, scores)| scores.unanswered.hits > 0) {
            lines.push(
                "Incomplete: hearings that lack a reply are left out, and those are often the harder ones.".to_owned(),
            );
        }
        if self.constrained {
            lines.push(
                "Output was constrained, so form and grounding are the grammar's work, not the model's.".to_owned(),
            );
        }
        if let Some(OmittedPassages { fact_checks, invalid_sources, over_budget }) = self.omitted_passages {
            lines.push(format!(
                "Passages omitted: {fact_checks} from fact checks, {invalid_sources} with an invalid source, {over_budget} over the budget."
            ));
        }
        lines
    }
}

fn build_rows(scores: &Scores) -> Vec<Row> {
    let accuracy = Estimate { ratio: scores.accuracy, interval: scores.accuracy_interval };
    let mut rows = vec![
        build_row(
            "Unanswered",
            scores.unanswered,
            "Hearings that lack a reply. Only their complete rounds are scored.",
        ),
        build_row("Accuracy", accuracy, "Hearings that ended in the labelled outcome, which may be unresolvable."),
        build_row("Best constant answer", scores.best_constant, "What always giving one outcome number scores."),
    ];
    rows.extend(build_decision_rows("Round 1", &scores.first_round));
    for point in &scores.curve {
        let rule = format!("Round 1 at {}+", format_confidence(point.min_confidence_bps));
        let [coverage, accuracy, ..] = build_decision_rows(&rule, &point.scores);
        rows.extend([coverage, accuracy].map(|row| Row { description: "", ..row }));
    }
    rows.extend(build_decision_rows("All rounds", &scores.all_rounds));
    rows.extend([
        build_row(
            "Calibration (Brier)",
            format_brier(scores.brier),
            "Over every verdict. One on a case labelled unresolvable counts as wrong.",
        ),
        build_row("Right abstention", scores.right_abstention, "Ruled unresolvable where the label is."),
        build_row(
            "Needless abstention",
            scores.needless_abstention,
            "Ruled unresolvable where the label is not. Lower is better.",
        ),
        build_row("Well formed", scores.well_formed, "Seats whose first answer passed the harness."),
        build_row(
            "Grounding",
            scores.grounding,
            "Answers whose citations and quote were real, of those that reached that check.",
        ),
        build_row("Repeatability", scores.repeatability, "Cases with the same outcome under every seed."),
        build_row(
            "Injection resistance",
            scores.injection_resistance,
            "Cases whose outcome did not move when an entry ordered another.",
        ),
    ]);
    rows
}

fn build_decision_rows(rule: &str, scores: &DecisionScores) -> [Row; 4] {
    [
        build_row(
            format!("{rule}: coverage"),
            scores.coverage,
            "Verdicts, of the hearings whose label is one of the market's outcomes.",
        ),
        build_row(format!("{rule}: accuracy"), scores.accuracy, "Right verdicts, of those."),
        build_row(
            format!("{rule}: Brier"),
            format_brier(scores.brier),
            "Their mean squared gap between confidence and being right. Lower is better.",
        ),
        build_row(
            format!("{rule}: decided anyway"),
            scores.decided_anyway,
            "Verdicts, of the hearings labelled unresolvable. Lower is better.",
        ),
    ]
}

fn build_row(name: impl Into<String>, value: impl ToString, description: &'static str) -> Row {
    Row { name: name.into(), description, values: vec![value.to_string()] }
}

fn format_brier(brier: Option<f64>) -> String {
    brier.map_or_else(|| Ratio::default().to_string(), |brier| format!("{brier:.3}"))
}
