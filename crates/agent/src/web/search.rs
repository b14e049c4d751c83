//! Search results, and a SearXNG client.

use std::time::Duration;

use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::http::{ApiClient, HttpError, HttpErrorKind, SetupError};

pub(super) const SEARCH_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
pub(super) struct SearchResult {
    /// Absent in some of SearXNG's results.
    pub url: Option<String>,
    pub title: Option<String>,
    #[serde(alias = "content")]
    pub description: Option<String>,
}

/// A client for the JSON API of a SearXNG instance.
pub struct Searxng(ApiClient);

#[derive(Deserialize)]
struct SearchResponse {
    results: Vec<SearchResult>,
    #[serde(default)]
    unresponsive_engines: Vec<IgnoredAny>,
}

impl Searxng {
    /// Creates a client for the instance at `url`.
    pub fn new(url: &str) -> Result<Self, SetupError> {
        ApiClient::new("SearXNG", url, "/search", None).map(Self)
    }

    pub(super) async fn search(&self, query: &str) -> Result<Vec<SearchResult>, HttpError> {
        // A word that starts with !, : or < selects an engine, a language or a timeout, and !! redirects the request.
        let words: Vec<_> = query.split_whitespace().map(|word| word.trim_start_matches(['!', ':', '<'])).collect();
        let parameters = [("q", words.join(" ")), ("format", "json".to_owned())];
        let build_request = || self.0.build_request(Method::GET, "/search").query(&parameters);
        let kind = match self.0.send_with_retries::<SearchResponse>(SEARCH_TIMEOUT, build_request).await {
            // The status is 200 even if every engine has blocked the instance.
            Ok(response) if response.results.is_empty() && !response.unresponsive_engines.is_empty() => {
                HttpErrorKind::Unreachable("its search engines did not respond".to_owned())
            }
            Err(error) if error.status() == Some(403) => {
                HttpErrorKind::from_status(403, "add json to search.formats in SearXNG's settings.yml")
            }
            result => return result.map(|response| response.results),
        };
        Err(self.0.build_error(kind))
    }
}
