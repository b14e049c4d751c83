//! Search and scraping through Firecrawl's v2 API, hosted or self-hosted.

use std::collections::BTreeSet;
use std::time::Duration;

use construe_protocol::judging::allowlist;
use reqwest::Method;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::reader::FETCH_TIMEOUT;
use super::search::{SEARCH_TIMEOUT, SearchResult};
use super::url::{format_if_allowed, parse_url};
use super::{Page, ReadError};
use crate::extract::{ContentHeaders, Extractor};
use crate::http::{ApiClient, HttpError, HttpErrorKind, SetupError};

/// More than are shown, since results outside the sources' paths are discarded.
const SEARCH_LIMIT: u8 = 20;
/// Firecrawl's timeout is shorter than the client's by this much, so that its error arrives.
const TIMEOUT_MARGIN: Duration = Duration::from_secs(2);

/// A Firecrawl client.
pub struct Firecrawl(ApiClient);

#[derive(Deserialize)]
struct Envelope<T> {
    data: Option<T>,
    #[serde(default)]
    error: Value,
}

#[derive(Deserialize)]
struct SearchData {
    #[serde(default)]
    web: Vec<SearchResult>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ScrapeData {
    raw_html: Option<String>,
    markdown: Option<String>,
    screenshot: Option<String>,
    #[serde(default)]
    json: Value,
    metadata: Metadata,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    /// The URL after redirects. `sourceURL` only repeats the request.
    url: String,
    status_code: u16,
    content_type: Option<String>,
}

impl Firecrawl {
    /// The base URL of the hosted service.
    pub const HOSTED_URL: &str = "https://api.firecrawl.dev";

    /// Creates a client for the instance at `url`.
    pub fn new(url: &str, api_key: Option<&str>) -> Result<Self, SetupError> {
        ApiClient::new("Firecrawl", url, "/v2", api_key).map(Self)
    }

    pub(super) async fn search(&self, query: &str, sources: &[String]) -> Result<Vec<SearchResult>, HttpError> {
        // A domain includes its subdomains.
        let hosts = sources.iter().map(|source| allowlist::get_host(source));
        let domains: BTreeSet<_> = hosts.map(|host| host.trim_start_matches("*.").trim_start_matches("www.")).collect();
        let body = json!({ "query": query, "limit": SEARCH_LIMIT, "includeDomains": domains });
        let data: SearchData =
            self.post_with_optional_key("/v2/search", SEARCH_TIMEOUT, body, "includeDomains").await?;
        Ok(data.web)
    }

    /// Reads the page at `url`, if it and its final URL are under `sources`.
    pub async fn read(&self, url: &str, sources: &[String], extractor: &Extractor) -> Result<Page, ReadError> {
        let ScrapeData { raw_html, markdown, metadata, .. } =
            self.scrape(url, sources, json!(["rawHtml", "markdown"])).await?;
        let is_html = metadata.content_type.is_none_or(|name| name.to_ascii_lowercase().contains("html"));
        // HTML is converted as in the built-in reader, against which `construe watch` checks passages.
        let (media_type, body) = match raw_html.filter(|html| is_html && !html.is_empty()) {
            Some(html) => ("text/html", html),
            None => ("text/markdown", markdown.ok_or(ReadError::NoText)?),
        };
        let headers = ContentHeaders { content_type: format!("{media_type}; charset=utf-8"), ..Default::default() };
        Page::new(metadata.url, extractor.extract(&headers, body.into_bytes()).await?)
    }

    pub(super) async fn extract_json(&self, url: &str, sources: &[String], schema: &Value) -> Result<Value, ReadError> {
        Ok(self.scrape(url, sources, json!([{ "type": "json", "schema": schema }])).await?.json)
    }

    /// Returns the URL of the image.
    pub(super) async fn take_screenshot(&self, url: &str, sources: &[String]) -> Result<String, ReadError> {
        self.scrape(url, sources, json!([{ "type": "screenshot" }])).await?.screenshot.ok_or(ReadError::NotImage)
    }

    async fn scrape(&self, url: &str, sources: &[String], formats: Value) -> Result<ScrapeData, ReadError> {
        let check_url = |url: &str| format_if_allowed(&parse_url(url)?, sources);
        let url = check_url(url).ok_or(ReadError::NotAllowed)?;
        // By default Firecrawl serves cached copies, accepts any certificate and removes parts of the page.
        let body = json!({
            "url": url, "formats": formats, "maxAge": 0, "skipTlsVerification": false, "onlyMainContent": false
        });
        let result = self.post_with_optional_key("/v2/scrape", FETCH_TIMEOUT, body, "maxAge").await;
        let mut data: ScrapeData = result.map_err(ReadError::Firecrawl)?;
        let final_url = &data.metadata.url;
        data.metadata.url = check_url(final_url).ok_or_else(|| ReadError::from_redirect(final_url))?;
        // Firecrawl also reports success for a site's error page. Its browser reports 304 for a revalidated one.
        if data.metadata.status_code != 304 {
            ReadError::check_page_status(data.metadata.status_code)?;
        }
        Ok(data)
    }

    /// Posts `body`, and posts it again without `optional_key` if this build of Firecrawl does not know that key.
    async fn post_with_optional_key<T: DeserializeOwned>(
        &self,
        path: &str,
        timeout: Duration,
        mut body: Value,
        optional_key: &str,
    ) -> Result<T, HttpError> {
        body["timeout"] = json!((timeout - TIMEOUT_MARGIN).as_millis());
        let is_unknown_key = |error: &HttpError| {
            let message = error.detail();
            error.status() == Some(400) && (message.contains("Unrecognized key") || message.contains(optional_key))
        };
        match self.post(path, timeout, &body).await {
            Err(error) if is_unknown_key(&error) => {
                body.as_object_mut().and_then(|members| members.remove(optional_key));
                self.post(path, timeout, &body).await
            }
            result => result,
        }
    }

    async fn post<T: DeserializeOwned>(&self, path: &str, timeout: Duration, body: &Value) -> Result<T, HttpError> {
        let build_request = || self.0.build_request(Method::POST, path).json(body);
        let Envelope { data, error } = self.0.send_with_retries(timeout, build_request).await?;
        data.ok_or_else(|| self.0.build_error(HttpErrorKind::InvalidResponse(format!("data is missing ({error})"))))
    }
}
