//! Copies into a dossier what the allowed demo pages say of a market's subjects.

use construe_protocol::judging::allowlist;
use construe_protocol::judging::dossier::NO_EVIDENCE_ID;
use construe_protocol::judging::prompt::sections::{get_dossier_limits, is_second_researcher};
use serde_json::{Value, json};

use super::pages::PAGES;
use super::reading::{MissingSectionError, extract_lines, extract_section, is_same_name};

/// In the notice of research that read pages and found nothing, which is the only silence that counts as evidence.
pub const READ_WITHOUT_RESULT: &str = "none of them mentions the subjects";

/// Both researchers report the passages of the strongest tier. The other passages alternate between them.
pub fn build_dossier(prompt: &str) -> Result<Value, MissingSectionError> {
    let (sources, subjects) = (extract_lines(prompt, "sources")?, extract_lines(prompt, "subjects")?);
    let mut found = Vec::new();
    let question = extract_section(prompt, "question")?;
    let pages: Vec<_> = PAGES.iter().filter(|page| allowlist::is_url_allowed(&sources, &page.url())).collect();
    for page in &pages {
        for (name, passage) in page.passages() {
            let subject = subjects.iter().find(|subject| is_same_name(subject, name));
            // A market with one subject has it for whatever its question names.
            let subject =
                subject.or_else(|| subjects.first().filter(|_| subjects.len() == 1 && is_same_name(&question, name)));
            found.extend(subject.map(|subject| (subject, passage, page)));
        }
    }
    if found.is_empty() {
        let (subject, source) = (&subjects[0], allowlist::get_base_url(&sources[0]));
        let text = match pages.len() {
            0 => "Simulated research: no demo page lies under the allowed sources.".to_owned(),
            count => format!("Simulated research: it read {count} demo pages, and {READ_WITHOUT_RESULT}."),
        };
        let entry = json!({ "id": NO_EVIDENCE_ID, "subject": subject, "tier": 3, "text": text, "source": source });
        return Ok(json!({ "entries": [entry] }));
    }
    let limits = get_dossier_limits(prompt)?;
    let (strongest_tier, is_second) = (found.iter().map(|(.., page)| page.tier()).min(), is_second_researcher(prompt));
    let own = found
        .into_iter()
        .enumerate()
        .filter(|(index, (.., page))| Some(page.tier()) == strongest_tier || index.is_multiple_of(2) != is_second);
    let entries = own.zip(1..=limits.total / limits.entry).map(|((_, (subject, text, page)), number)| {
        let (id, tier, source, date) = (format!("e{number}"), page.tier(), page.url(), page.get_date());
        json!({ "id": id, "subject": subject, "tier": tier, "text": text, "source": source, "date": date })
    });
    Ok(json!({ "entries": entries.collect::<Vec<_>>() }))
}
