//! Reads a submission's pages before its bond is paid.

use construe_agent::list_snapshot_sources;
use construe_agent::web::{PageReader, ReadError};
use construe_protocol::court::Pleading;
use construe_protocol::judging::dossier::Dossier;
use futures::future::join_all;

/// What reading the pages from this machine showed. The court's executors may be served other text.
#[derive(Default)]
pub struct PageFindings {
    /// An exhibit's passage is absent, or a challenged entry is present.
    pub contradictions: Vec<String>,
    /// A page could not be read.
    pub warnings: Vec<String>,
}

/// `pleading` must be valid for `dossier`.
pub async fn check_pages(reader: &PageReader, pleading: &Pleading, dossier: &Dossier) -> PageFindings {
    let exhibits =
        pleading.exhibits.iter().zip(1..).map(|(exhibit, number)| {
            (format!("the passage of exhibit {number}"), &exhibit.url, &exhibit.passage, true)
        });
    let entries = pleading.challenged_entries.iter().map(|index| &dossier.entries[usize::from(*index)]);
    let challenges =
        entries.map(|entry| (format!("the challenged entry {}", entry.id), &entry.source, &entry.text, false));
    let claims: Vec<_> = exhibits.chain(challenges).collect();
    let read_page = async |url: &str| reader.read(url, &list_snapshot_sources(url)).await;
    let pages = join_all(claims.iter().map(|(_, url, ..)| read_page(url))).await;
    let mut findings = PageFindings::default();
    for ((subject, url, text, is_expected), page) in claims.into_iter().zip(pages) {
        match page {
            Err(ReadError::RedirectNotAllowed(target)) if is_expected => findings.contradictions.push(format!(
                "{subject} is behind a redirect from {url} to {target}, which the court does not follow"
            )),
            Err(cause) => findings.warnings.push(format!("{subject} could not be looked for on {url}: {cause}")),
            Ok(page) if page.is_script_shell() && !page.contains(text) => {
                findings.warnings.push(format!("{subject} could not be looked for on {url}, which needs JavaScript"));
            }
            Ok(page) if page.contains(text) == is_expected => {}
            Ok(_) => findings
                .contradictions
                .push(format!("{subject} is {} {url}", if is_expected { "not on" } else { "on" })),
        }
    }
    findings
}
