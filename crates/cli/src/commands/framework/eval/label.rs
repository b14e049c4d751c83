//! Blind labelling: shows the question and the evidence, but never a model's answer or a file name.

use std::io::stdin;

use construe_protocol::judging::dossier::DossierEntry;
use serde_json::{Map, Value, json};

use super::super::{FrameworkCommandError, write_file};
use super::case::{EvalCase, Label, find_outcome, list_outcomes};
use crate::input::{self, InputError};
use crate::output;

/// Saves each label immediately, so that an interruption loses none.
pub fn prompt_for_missing_labels(cases: Vec<EvalCase>, labeller: &str) -> Result<(), FrameworkCommandError> {
    let mut lines = stdin().lines();
    let mut labelled_count = 0;
    'cases: for case in cases.into_iter().filter(|case| case.expected.is_none()) {
        let terms = &case.terms;
        output::print_text(format_args!("\n{}\n{}\n", terms.question, terms.criteria))?;
        for DossierEntry { tier, text, source, .. } in &case.dossier.entries {
            output::print_text(format_args!("  Tier {tier}, {source}\n  {text}\n"))?;
        }
        let choices =
            list_outcomes(terms).map(|outcome| terms.get_outcome_label(outcome)).collect::<Vec<_>>().join(", ");
        let outcome = loop {
            output::print_text(format_args!("Type one of: {choices}. An empty line skips the case."))?;
            let Some(line) = lines.next() else { break 'cases };
            let line = line.map_err(|cause| InputError::Read { path: "standard input".into(), cause })?;
            match find_outcome(terms, &line) {
                Some(outcome) => break outcome,
                None if line.trim().is_empty() => continue 'cases,
                None => {}
            }
        };
        // A dossier may have members that `CaseFile` does not keep.
        let mut file: Map<String, Value> = input::read_json(&case.path)?;
        let label = Label { outcome: terms.get_outcome_label(outcome).to_owned(), by: labeller.to_owned() };
        file.insert("label".to_owned(), json!(label));
        write_file(&case.path, format!("{:#}\n", Value::Object(file)))?;
        labelled_count += 1;
    }
    Ok(output::print_text(format_args!("\nCases labelled: {labelled_count}"))?)
}
