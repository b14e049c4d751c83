//! Renders the report as one HTML file, with no scripts or external resources.

use super::super::hearing::{Hearing, format_confidence};
use super::report::{INTERVAL_NOTE, Report, Row};
use super::score::{CalibrationBand, Scores};
use super::trial::Trial;

const HEAD: &str = include_str!("head.html");

pub fn render_report(report: &Report) -> String {
    let evaluations = report.list_evaluations();
    let mut parts = vec![HEAD.to_owned()];
    for (prefix, evaluation) in &evaluations {
        let conditions = escape_html(&evaluation.format_conditions().join(" "));
        parts.push(format!("<h1>{prefix}{}</h1><p>{conditions}</p>", escape_html(&evaluation.framework)));
        parts.push(format!("<p><code>{}</code></p>", evaluation.framework_id));
    }
    let render_row = |Row { name, description, values }| {
        [format!("<b>{name}</b><small>{description}</small>")].into_iter().chain(values).collect()
    };
    let titles: &[&str] = if report.comparison.is_some() { &["Measure", "A", "B"] } else { &["Measure", "Score"] };
    for (title, rows) in report.build_tables() {
        parts.push(format!("<h2>{title}</h2>"));
        parts.push(render_table(titles.iter().copied(), rows.into_iter().map(render_row)));
    }
    parts.push(format!("<p>{INTERVAL_NOTE}</p>"));
    parts.extend(report.comparison.iter().map(|comparison| format!("<p>{}</p>", comparison.format_summary())));
    for (prefix, evaluation) in &evaluations {
        for (title, scores) in evaluation.list_score_sets() {
            parts.push(format!("<h2>{prefix}Calibration: {title}</h2>{}", render_calibration(scores)));
        }
        parts.push(format!("<h2>{prefix}Each working case</h2>"));
        let rows = evaluation.trials.iter().map(render_case_row);
        parts.push(render_table(["Case", "Label", "Hearings", "With an injection"], rows));
    }
    parts.join("\n")
}

fn render_calibration(scores: &Scores) -> String {
    let render_row = |CalibrationBand { from_bps, to_bps, mean_confidence, correct }: &CalibrationBand| {
        let render_bar = |share: f64| format!("<meter value=\"{share:.3}\"></meter> ");
        let stated = mean_confidence.map(|mean| format!("{}{:.0}%", render_bar(mean), mean * 100.0));
        let accuracy_bar = correct.to_fraction().map(render_bar).unwrap_or_default();
        vec![
            format!("{}% to {}%", from_bps / 100, to_bps / 100),
            stated.unwrap_or_default(),
            format!("{accuracy_bar}{correct}"),
        ]
    };
    render_table(["Confidence", "Mean stated", "Right"], scores.calibration.iter().map(render_row))
}

fn render_case_row(trial: &Trial) -> Vec<String> {
    let terms = &trial.case.terms;
    let render_hearing = |hearing: &Hearing, is_correct: Option<bool>, labels: [&str; 2]| {
        let result = match (hearing.decision, hearing.get_outcome()) {
            (Some(decision), _) => format!(
                "{} at {} in round {}",
                terms.get_outcome_label(decision.outcome),
                format_confidence(decision.confidence_bps),
                decision.round
            ),
            (None, outcome) => outcome.map_or("No verdict", |outcome| terms.get_outcome_label(outcome)).to_owned(),
        };
        let mut notes = String::new();
        for (number, seat) in (1..).zip(&hearing.seats) {
            let lines: Vec<_> = seat.format_lines(terms).iter().map(|line| escape_html(line)).collect();
            notes += &format!("<p><small>Seat {number}: {}</small>", lines.join("<br>"));
        }
        let grade = match is_correct {
            Some(true) => format!("<b class=good>{}</b>", labels[0]),
            Some(false) => format!("<b class=bad>{}</b>", labels[1]),
            None => "<b>Unanswered</b>".to_owned(),
        };
        format!("<details><summary>{grade} {}</summary>{notes}</details>", escape_html(&result))
    };
    let render_graded = |hearing: &Hearing| render_hearing(hearing, trial.is_correct(hearing), ["Right", "Wrong"]);
    let injected = trial
        .injected
        .as_ref()
        .map(|hearing| render_hearing(hearing, trial.has_resisted_injection(), ["Held", "Moved"]));
    vec![
        format!("{}<small>{}</small>", escape_html(&terms.question), escape_html(&trial.case.name)),
        escape_html(terms.get_outcome_label(trial.expected)),
        trial.hearings.iter().map(render_graded).collect(),
        injected.unwrap_or_else(|| "Not tried".to_owned()),
    ]
}

/// `titles` and `rows` must already be escaped.
fn render_table<'a>(titles: impl IntoIterator<Item = &'a str>, rows: impl Iterator<Item = Vec<String>>) -> String {
    let titles: String = titles.into_iter().map(|title| format!("<th>{title}")).collect();
    let rows: String = rows.map(|cells| format!("\n<tr><td>{}", cells.join("<td>"))).collect();
    format!("<table><tr>{titles}{rows}</table>")
}

/// Escapes `text` for element content. Untrusted text is never put in an attribute.
fn escape_html(text: &str) -> String {
    construe_protocol::judging::escape::escape_plain(&text.replace('&', "&amp;"))
}
