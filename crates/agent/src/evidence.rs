//! Checks a round's dossier against its pages before judging it, so that a researcher cannot invent evidence.

use std::collections::{BTreeMap, BTreeSet};

use construe_protocol::judging::dossier::DossierEntry;
use construe_protocol::report::{DisregardReason, DisregardedEntry};
use futures::future::join_all;
use serde_json::{Value, json};

use crate::research::is_no_evidence_notice;
use crate::web::{Page, ReadError, WebClient};
use crate::{AgentError, Agents, JobLog, Prompt, Task, TaskOutput, judge};

/// The dossier of a judge's job, with the page addresses that its prompt omits.
#[derive(Clone, Debug)]
pub struct RoundEvidence {
    /// The merged dossier.
    pub entries: Vec<DossierEntry>,
    /// The market's source allowlist.
    pub sources: Vec<String>,
    /// Whether a page that is down counts as unreadable, instead of failing the job.
    pub ignores_outages: bool,
}

impl Agents {
    /// Like [`Agents::run`] for a judge's `task`, but the model sees only the entries that are on their pages.
    pub async fn run_with_evidence(
        &self,
        task: &Task,
        evidence: &RoundEvidence,
        log: &JobLog,
    ) -> Result<TaskOutput, AgentError> {
        let Prompt::Chat(messages) = &task.prompt else { return Err(AgentError::InvalidMessages) };
        let disregarded = find_disregarded_entries(&self.web, evidence).await?;
        log.record("judge", "disregarded", &disregarded);
        let withheld_count =
            disregarded.iter().filter(|entry| entry.reason != DisregardReason::UnconfirmedDate).count();
        let mut output = if withheld_count == evidence.entries.len() {
            judge::abstain(messages, "No entry of the dossier was confirmed on its page")?
        } else {
            let prompt = Prompt::Chat(remove_disregarded(messages, &disregarded)?);
            self.run(&Task { prompt, ..task.clone() }, log).await?
        };
        output.trace.disregarded = disregarded;
        Ok(output)
    }
}

/// Fetches each page once.
async fn find_disregarded_entries(
    web: &WebClient,
    evidence: &RoundEvidence,
) -> Result<Vec<DisregardedEntry>, AgentError> {
    let (notices, quotes): (Vec<_>, Vec<_>) = evidence.entries.iter().partition(|entry| entry.is_no_evidence());
    let urls: BTreeSet<_> = quotes.iter().map(|entry| entry.source.as_str()).collect();
    let reads = join_all(urls.iter().map(|url| web.read(url, &evidence.sources))).await;
    let pages: BTreeMap<_, _> = urls.into_iter().zip(reads).collect();
    for (url, read) in &pages {
        if let Err(cause) = read
            && cause.is_outage()
            && !(evidence.ignores_outages && matches!(cause, ReadError::Site(_) | ReadError::Firecrawl(_)))
        {
            return Err(AgentError::Read { url: (*url).to_owned(), cause: cause.clone() });
        }
    }

    let disregard =
        |entry: &DossierEntry, reason| DisregardedEntry { id: entry.id.clone(), source: entry.source.clone(), reason };
    let check_quote =
        |entry| find_quote_fault(entry, &pages[entry.source.as_str()]).map(|fault| disregard(entry, fault));
    let mut disregarded: Vec<_> = quotes.into_iter().filter_map(check_quote).collect();
    // A framework may read silence as No, which must not follow from this executor's failure to read a page.
    let has_unreadable_page = disregarded.iter().any(|entry| entry.reason == DisregardReason::Unreadable);
    for notice in notices {
        if !is_no_evidence_notice(&notice.text, &evidence.sources) {
            disregarded.push(disregard(notice, DisregardReason::AlteredNotice));
        } else if has_unreadable_page {
            disregarded.push(disregard(notice, DisregardReason::ContestedNotice));
        }
    }
    Ok(disregarded)
}

fn find_quote_fault(entry: &DossierEntry, read: &Result<Page, ReadError>) -> Option<DisregardReason> {
    match read {
        Ok(page) if page.contains(&entry.text) => {
            (entry.date.is_some() && entry.date != page.get_date()).then_some(DisregardReason::UnconfirmedDate)
        }
        Ok(page) if !page.is_script_shell() => Some(DisregardReason::NotOnPage),
        Err(cause) if cause.is_not_found() => Some(DisregardReason::PageNotFound),
        _ => Some(DisregardReason::Unreadable),
    }
}

/// Removes from the judge's `messages` the dossier line of each `disregarded` entry, or only its date.
fn remove_disregarded(messages: &str, disregarded: &[DisregardedEntry]) -> Result<String, AgentError> {
    let (mut messages, prompt) = judge::parse_messages(messages)?;
    // Angle brackets in untrusted text are escaped, so these are the contract's tags.
    let (head, rest) = prompt.rsplit_once("<dossier>\n").ok_or(AgentError::InvalidMessages)?;
    let (lines, tail) = rest.split_once("</dossier>").ok_or(AgentError::InvalidMessages)?;
    let edit_line = |line: &str| {
        let (id, tier, rest) = line.split_once(" | ").and_then(|(id, rest)| {
            let (tier_and_date, rest) = rest.split_once(" | ")?;
            Some((id, tier_and_date.split(',').next()?, rest))
        })?;
        match disregarded.iter().find(|entry| entry.id == id).map(|entry| entry.reason) {
            None => Some(line.to_owned()),
            Some(DisregardReason::UnconfirmedDate) => Some(format!("{id} | {tier} | {rest}")),
            Some(_) => None,
        }
    };
    let lines: String = lines.split_inclusive('\n').filter_map(edit_line).collect();
    let last_message = messages.last_mut().ok_or(AgentError::InvalidMessages)?;
    last_message["content"] = json!(format!("{head}<dossier>\n{lines}</dossier>{tail}"));
    Ok(Value::from(messages).to_string())
}
