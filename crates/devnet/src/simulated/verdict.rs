//! Answers a judge's prompt, by the method that its framework calls for.

use serde_json::{Value, json};

use super::event;
use super::judge::{self, Decision, Evidence, LABEL};
use super::reading::{MissingSectionError, extract_lines, extract_section, is_same_name};

/// With this margin, the order of the dossier's lines affects the decision, as it can with a model.
const CLOSE_MARGIN: u32 = 2;
/// The label that an early round has in place of Unresolvable.
const TOO_EARLY: &str = "Too early";

/// `method` is the system message, which starts with judge.md, and `prompt` is the user message.
pub fn build_verdict(method: &str, prompt: &str) -> Result<Value, MissingSectionError> {
    let (question, prefix, as_of) = (
        extract_section(prompt, "question")?,
        extract_section(prompt, "citation_prefix")?,
        extract_section(prompt, "as_of")?,
    );
    let (outcomes, dossier, listed) =
        (extract_lines(prompt, "outcomes")?, extract_lines(prompt, "dossier")?, extract_lines(prompt, "subjects")?);
    let labels = judge::parse_labels(&outcomes);
    let mut evidence: Vec<_> = dossier.iter().filter_map(|line| Evidence::parse(line)).collect();

    // Where a market has only its default subject, the name that heads a passage tells the candidates apart.
    let mut subjects = listed.clone();
    for entry in &mut evidence {
        if let Some((name, _)) = entry.text.split_once(": ").filter(|(name, _)| !is_same_name(name, entry.subject)) {
            entry.subject = name;
            subjects.push(name.to_owned());
        }
    }

    let first = evidence.first().ok_or(MissingSectionError("dossier"))?;
    let is_about_event = method.starts_with(event::HEADING) && labels == ["No", "Yes"];
    let decision = event::decide(&as_of, &evidence).filter(|_| is_about_event);
    let is_early = outcomes.contains(&format!("{}: {TOO_EARLY}", labels.len()));
    let (decision, abstention_reason) = if is_early {
        // Only an event that has happened can no longer change.
        (decision.filter(|decision| decision.outcome == 1), "The result can still change before the close.")
    } else {
        let decide_by_index = || judge::decide(&question, &labels, &subjects, &evidence);
        (
            decision.or_else(decide_by_index).map(|decision| apply_order_bias(decision, &labels, &evidence)),
            "The dossier has no figures on what the question asks, so it cannot be decided.",
        )
    };
    let decision = decision.unwrap_or_else(|| Decision {
        outcome: labels.len(),
        margin: 10,
        cited: vec![first],
        reason: abstention_reason.to_owned(),
    });
    let Decision { outcome, cited, reason, .. } = &decision;
    Ok(json!({
        "outcome": outcome,
        "confidence_bps": decision.confidence_bps(),
        "driving_tier": cited[0].tier,
        "subject_ref": listed.iter().find(|subject| *subject == cited[0].subject).unwrap_or(&listed[0]),
        "citations": cited.iter().map(|entry| format!("{prefix}{}", entry.id)).collect::<Vec<_>>(),
        "rationale": format!("{LABEL} {reason}"),
        "quote": cited[0].quote(),
    }))
}

/// On close evidence, a seat that reads the entries in descending order of id chooses the runner-up. With three or
/// more entries that is seat 1 alone, so round 1 splits and round 2 has a majority.
fn apply_order_bias<'a>(decision: Decision<'a>, labels: &[&str], evidence: &[Evidence]) -> Decision<'a> {
    let numbers: Vec<u8> = evidence.iter().filter_map(|entry| entry.id.strip_prefix('e')?.parse().ok()).collect();
    let is_reversed = numbers.len() > 1 && numbers.is_sorted_by(|left, right| left > right);
    let runner_up = match (labels, decision.cited.get(1)) {
        (["No", "Yes"], _) => Some(1 - decision.outcome),
        (_, rival) => rival.and_then(|rival| labels.iter().position(|label| is_same_name(label, rival.subject))),
    };
    match runner_up.filter(|_| is_reversed && decision.margin == CLOSE_MARGIN) {
        Some(outcome) => {
            let reason = format!("{} So small a gap let the order of the entries reverse the result.", decision.reason);
            Decision { outcome, reason, ..decision }
        }
        None => decision,
    }
}
