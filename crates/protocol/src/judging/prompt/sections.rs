//! Extracts the tagged sections of a prompt, for an executor that has no other input.

use crate::judging::budgets::DossierLimits;

/// The prompt has no section with this tag.
#[derive(Debug, thiserror::Error)]
#[error("the prompt has no <{0}> section; the executor reads only Construe's prompts")]
pub struct MissingSectionError(pub &'static str);

/// Returns the unescaped text inside `tag`. Angle brackets in that text are escaped, so it contains no tags.
pub fn extract_section(prompt: &str, tag: &'static str) -> Result<String, MissingSectionError> {
    let (_, rest) = prompt.rsplit_once(&format!("<{tag}>")).ok_or(MissingSectionError(tag))?;
    let (body, _) = rest.split_once(&format!("</{tag}>")).ok_or(MissingSectionError(tag))?;
    Ok(unescape_text(body))
}

/// Returns the non-empty lines inside `tag`. Fails if there are none.
pub fn extract_lines(prompt: &str, tag: &'static str) -> Result<Vec<String>, MissingSectionError> {
    let lines: Vec<_> =
        extract_section(prompt, tag)?.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect();
    if lines.is_empty() { Err(MissingSectionError(tag)) } else { Ok(lines) }
}

/// Whether a research prompt is the second researcher's. Only its fixed wording is searched.
pub fn is_second_researcher(prompt: &str) -> bool {
    prompt.split_once("<instructions>").is_some_and(|(frame, _)| frame.contains(super::SECOND_RESEARCHER_NOTE))
}

/// Restores escaped angle brackets.
pub fn unescape_text(text: &str) -> String {
    text.replace("&lt;", "<").replace("&gt;", ">")
}

/// The limits that a research prompt states, with the total rounded down to whole entries.
pub fn get_dossier_limits(prompt: &str) -> Result<DossierLimits, MissingSectionError> {
    let parse_after = |words: &str| prompt.split_once(words)?.1.split(' ').next()?.parse::<u16>().ok();
    let entry = parse_after(" may total ").and_then(|bytes| bytes.checked_add(super::ENTRY_MARGIN));
    let total = entry.zip(parse_after("ive 1 to ")).and_then(|(entry, count)| entry.checked_mul(count));
    total.zip(entry).map(|(total, entry)| DossierLimits { total, entry }).ok_or(MissingSectionError("limits"))
}
