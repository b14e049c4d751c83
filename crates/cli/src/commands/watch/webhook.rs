//! Posts alerts to a webhook. Its URL is often a secret, so no message shows more of it than the host.

use construe_client::transport::{Http, Request, Transport, TransportError, client_builder, get_url_host};
use construe_protocol::audit::Grade;
use reqwest::Url;
use reqwest::redirect::Policy;
use serde_json::{Value, json};

use super::case::PreparedCase;
use super::evidence::{EvidenceCheck, EvidenceStatus};

const MAX_RESPONSE_BYTES: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum WebhookError {
    #[error("--webhook must be an http or https URL")]
    InvalidUrl,
    #[error("the webhook at {host} {cause}")]
    Transport { host: String, cause: TransportError },
    #[error("the webhook at {host} responded with HTTP {status}")]
    HttpStatus { host: String, status: u16 },
}

pub struct Webhook {
    url: Url,
    http: Http,
}

impl Webhook {
    /// `None` for a blank `url`, as an empty variable gives.
    pub fn parse(url: &str) -> Result<Option<Self>, WebhookError> {
        if url.trim().is_empty() {
            return Ok(None);
        }
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        // A redirect would turn the POST into a GET, and send the URL to another host as the referrer.
        let http = client_builder().redirect(Policy::none()).into();
        Ok(Some(Self { url: url.ok_or(WebhookError::InvalidUrl)?, http }))
    }

    pub async fn post_alert(&self, alert: &Value) -> Result<(), WebhookError> {
        let host = get_url_host(self.url.as_str()).to_owned();
        let request = Request::post(self.url.as_str(), "application/json", alert.to_string().into_bytes());
        match self.http.send(Request { max_bytes: MAX_RESPONSE_BYTES, ..request }).await {
            Ok(response) if response.is_success() => Ok(()),
            Ok(response) => Err(WebhookError::HttpStatus { host, status: response.status }),
            Err(cause) => Err(WebhookError::Transport { host, cause }),
        }
    }
}

/// Chat services act on mentions and links, so this holds no text that a market's creator or a researcher wrote.
pub fn format_summary(market_id: u64, grade: Grade, evidence: &[EvidenceCheck], case: Option<&PreparedCase>) -> String {
    let mut summary = format!("Construe market {market_id} needs attention. Audit: {}.", grade.label());
    let missing_count = evidence.iter().filter(|check| check.result == EvidenceStatus::NotOnPage).count();
    let unread_count = evidence.iter().filter(|check| matches!(check.result, EvidenceStatus::FetchFailed(_))).count();
    for (count, finding) in [(missing_count, "not on their pages"), (unread_count, "whose pages could not be read")] {
        if count > 0 {
            summary += &format!(" Entries {finding}: {count} of {}.", evidence.len());
        }
    }
    match case.map(|case| case.transaction) {
        Some(Some(transaction)) => format!("{summary} Disputed in transaction {transaction}."),
        Some(None) => format!("{summary} A dispute is prepared, and has not been filed."),
        None => summary,
    }
}

/// Slack displays `text`, and Discord `content`.
pub fn build_alert(summary: &str, report: Value) -> Value {
    json!({ "text": summary, "content": summary, "report": report })
}
