//! Checks each dossier entry against its source page, which CORS usually prevents in a browser.

use std::collections::{BTreeMap, BTreeSet};

use construe_agent::list_snapshot_sources;
use construe_agent::web::{PageReader, ReadError};
use construe_protocol::bundle::Bundle;
use construe_protocol::judging::dossier::DossierEntry;
use construe_protocol::terms::UNRESOLVABLE;
use futures::future::join_all;
use serde::Serialize;

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct EvidenceCheck {
    pub entry: String,
    pub source: String,
    #[serde(flatten)]
    pub result: EvidenceStatus,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "status", content = "cause", rename_all = "camelCase")]
pub enum EvidenceStatus {
    OnPage,
    /// The entry was fabricated or reworded, or the page has changed since.
    NotOnPage,
    #[serde(rename = "unread")]
    FetchFailed(String),
}

/// Checks the dossier of the accepted verdict. Fetches each page once.
pub async fn check_evidence(reader: &PageReader, bundle: &Bundle) -> Vec<EvidenceCheck> {
    let entries = list_entries_to_check(bundle).unwrap_or_default();
    let urls: BTreeSet<&str> = entries.iter().map(|entry| entry.source.as_str()).collect();
    let pages = join_all(urls.iter().map(async |url| reader.read(url, &list_snapshot_sources(url)).await)).await;
    let pages: BTreeMap<_, _> = urls.into_iter().zip(pages).collect();
    let check_entry = |entry: &DossierEntry| {
        let result = match &pages[entry.source.as_str()] {
            Ok(page) if page.contains(&entry.text) => EvidenceStatus::OnPage,
            Ok(page) if page.is_script_shell() => EvidenceStatus::FetchFailed(ReadError::NoText.to_string()),
            Ok(_) => EvidenceStatus::NotOnPage,
            Err(cause) => EvidenceStatus::FetchFailed(cause.to_string()),
        };
        EvidenceCheck { entry: entry.id.clone(), source: entry.source.clone(), result }
    };
    entries.iter().map(check_entry).collect()
}

fn list_entries_to_check(bundle: &Bundle) -> Option<Vec<DossierEntry>> {
    bundle.state.filter(|state| state.verdict_at != 0)?;
    let (dossier, judgment) = bundle.parse_verdict()?;
    // A no-evidence entry is on no page. It is reported only if an outcome other than No or unresolvable cites it.
    let outcome = bundle.state?.outcome;
    let is_negative =
        outcome == UNRESOLVABLE || bundle.terms.as_ref()?.get_outcome_label(outcome).eq_ignore_ascii_case("no");
    let needs_check = |(entry, index): &(DossierEntry, u16)| {
        !entry.is_no_evidence() || !is_negative && judgment.verdict.citations.contains(index)
    };
    let entries = dossier.entries.into_iter().zip(0..).filter(needs_check).map(|(entry, _)| entry).collect();
    Some(entries)
}
