//! The agents' access to the web. It returns nothing from outside a market's sources, whatever a model requests.

mod error;
mod firecrawl;
mod page;
mod reader;
mod search;
pub(crate) mod url;

use construe_protocol::judging::allowlist;
use serde_json::Value;

pub use self::error::ReadError;
pub use self::firecrawl::Firecrawl;
pub use self::page::{Link, Page};
pub use self::reader::PageReader;
use self::search::SearchResult;
pub use self::search::Searxng;
use self::url::{format_if_allowed, parse_url};
use crate::http::HttpError;
use crate::text::{normalize_line, truncate};

/// Firecrawl's limit.
const MAX_QUERY_BYTES: usize = 500;
const MAX_SEARCH_RESULTS: usize = 10;
const MAX_LABEL_BYTES: usize = 300;

/// The configured page and search services.
pub struct WebClient {
    /// Reads pages if there is no Firecrawl, and all mirrored pages.
    pub reader: PageReader,
    /// Replaces `searxng` and `reader` if it is set.
    pub firecrawl: Option<Firecrawl>,
    /// Serves searches if there is no Firecrawl.
    pub searxng: Option<Searxng>,
}

impl WebClient {
    pub(crate) fn can_search(&self) -> bool {
        self.firecrawl.is_some() || self.searxng.is_some()
    }

    pub(crate) async fn search(&self, query: &str, sources: &[String]) -> Result<Vec<Link>, HttpError> {
        let query = truncate(query, MAX_QUERY_BYTES);
        let results = match (&self.firecrawl, &self.searxng) {
            (Some(firecrawl), _) => firecrawl.search(query, sources).await?,
            (None, Some(searxng)) => searxng.search(query).await?,
            (None, None) => Vec::new(),
        };
        let to_allowed_link = |SearchResult { url, title, description }| {
            let url = format_if_allowed(&parse_url(&url?)?, sources)?;
            let label = normalize_line(&[title.unwrap_or_default(), description.unwrap_or_default()].join(": "));
            Some(Link { url, label: truncate(&label, MAX_LABEL_BYTES).to_owned() })
        };
        Ok(results.into_iter().filter_map(to_allowed_link).take(MAX_SEARCH_RESULTS).collect())
    }

    /// Returns where research can start without a search: each source's pages in the mirror's index, or else the
    /// source itself.
    pub(crate) async fn list_start_urls(&self, sources: &[String]) -> Result<Vec<String>, HttpError> {
        let result = self.reader.list_mirrored_pages().await;
        let mut urls = result.map_err(|kind| HttpError { service: "the source mirror", kind })?;
        urls.retain(|url| allowlist::is_url_allowed(sources, url));
        for source in sources {
            if !urls.iter().any(|url| allowlist::is_url_allowed(std::slice::from_ref(source), url)) {
                urls.push(allowlist::get_base_url(source));
            }
        }
        Ok(urls)
    }

    /// Reads the page at `url`, if it is under `sources` and on a public host.
    pub async fn read(&self, url: &str, sources: &[String]) -> Result<Page, ReadError> {
        let url = parse_url(url).and_then(|url| format_if_allowed(&url, sources)).ok_or(ReadError::NotAllowed)?;
        match self.firecrawl.as_ref().filter(|_| !self.reader.is_mirrored(&url)) {
            Some(firecrawl) => {
                self.reader.check_public_host(&url).await?;
                let page = firecrawl.read(&url, sources, &self.reader.extractor).await?;
                self.reader.check_public_host(&page.url).await.map(|()| page)
            }
            None => self.reader.read(&url, sources).await,
        }
    }

    /// Fills `schema` from `page`. Returns `None` without Firecrawl.
    pub(crate) async fn extract_json(
        &self,
        page: &Page,
        sources: &[String],
        schema: &Value,
    ) -> Option<Result<Value, ReadError>> {
        Some(self.firecrawl.as_ref()?.extract_json(&page.url, sources, schema).await)
    }

    /// Returns a screenshot of `page` as a data URL. Requires Firecrawl.
    pub(crate) async fn take_screenshot(&self, page: &Page, sources: &[String]) -> Result<String, ReadError> {
        let firecrawl = self.firecrawl.as_ref().ok_or(ReadError::NotImage)?;
        self.reader.fetch_image(&firecrawl.take_screenshot(&page.url, sources).await?).await
    }
}
