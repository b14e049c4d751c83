//! Expresses the prompt budget, which counts escaped bytes, in characters.

use crate::judging::budgets::{Budgets, count_fitting_characters};
use crate::judging::escape::measure_chat;
use crate::judging::prompt::{PartSizes, TermsField, get_remaining_bytes};
use crate::terms::Terms;

/// How many more characters fit, if they are as wide as those of the question and criteria so far.
///
/// If `terms` are over budget, the result is negative: deleting that many characters from the end of the criteria
/// makes them fit.
pub fn count_remaining_characters(terms: &Terms, framework: PartSizes, budgets: &Budgets) -> i64 {
    let text = [terms.question.as_str(), &terms.criteria].concat();
    count_fitting_characters(&text, get_remaining_bytes(terms, framework, budgets))
}

/// Returns the field of `terms` that takes the largest part of the budget. The criteria win a tie.
pub(super) fn find_longest_field(terms: &Terms) -> TermsField {
    let sizes = [
        (TermsField::SourceAllowlist, measure_chat(&terms.source_allowlist.join("\n"))),
        (TermsField::DossierSubjects, measure_chat(&terms.dossier_subjects.join("\n"))),
        // After the subjects, which default to the outcomes.
        (TermsField::Outcomes, measure_chat(&terms.outcomes.join("\n"))),
        (TermsField::Question, measure_chat(&terms.question)),
        (TermsField::Criteria, measure_chat(&terms.criteria)),
    ];
    sizes.into_iter().max_by_key(|(_, size)| *size).map_or(TermsField::Criteria, |(field, _)| field)
}
