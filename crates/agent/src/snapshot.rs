//! Copies the text around a court exhibit's passage, without a model.

use construe_protocol::court::snapshot::build_answer;
use construe_protocol::judging::allowlist;
use construe_protocol::judging::prompt::sections::extract_section;
use construe_protocol::report::JobTrace;
use serde_json::json;

use crate::web::{Page, ReadError, WebClient};
use crate::{AgentError, JobLog, TaskOutput};

/// Returns the sources under which the court reads `url`. They allow no redirect to another host.
pub fn list_snapshot_sources(url: &str) -> [String; 1] {
    [format!("https://{}", allowlist::get_host(url))]
}

/// The built-in reader comes first, so that executors agree on an excerpt. Research may have cited text that only
/// Firecrawl renders, so that is asked before `passage` counts as absent.
async fn read_page(web: &WebClient, url: &str, passage: &str) -> Result<Page, ReadError> {
    let (sources, has_passage) = (list_snapshot_sources(url), |page: &Page| page.contains(passage));
    let mut result = web.reader.read(url, &sources).await;
    if web.firecrawl.is_some() && !result.as_ref().is_ok_and(has_passage) {
        result = match web.read(url, &sources).await {
            Err(error) if !error.is_outage() => result,
            rendered => rendered,
        };
    }
    match result? {
        page if page.is_script_shell() && !has_passage(&page) => Err(ReadError::NoText),
        page => Ok(page),
    }
}

/// Reports a page that cannot be read in its answer. An outage fails the job instead, so that it is retried.
pub(crate) async fn run(web: &WebClient, prompt: &str, log: &JobLog) -> Result<TaskOutput, AgentError> {
    let (url, passage) = (extract_section(prompt, "url")?, extract_section(prompt, "passage")?);
    let (texts, trace) = match read_page(web, &url, &passage).await {
        Ok(page) => (page.list_renderings(&passage), JobTrace { pages: vec![page.url], ..JobTrace::default() }),
        Err(cause) if cause.is_outage() => return Err(AgentError::Read { url, cause }),
        Err(error) => (Vec::new(), JobTrace { reasoning: format!("Not read: {error}."), ..JobTrace::default() }),
    };
    let answer = build_answer(&texts.iter().map(String::as_str).collect::<Vec<_>>(), &passage);
    let text = answer["excerpt"].as_str().unwrap_or_default();
    log.record(
        "snapshot",
        "page",
        json!({ "url": url, "status": answer["status"], "text": text, "note": trace.reasoning }),
    );
    Ok(TaskOutput { answer: answer.to_string(), trace })
}
