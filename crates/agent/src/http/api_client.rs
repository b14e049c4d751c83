//! A client for a JSON API whose URL and key the operator configures.

use std::net::IpAddr;
use std::time::Duration;

use construe_client::transport::client_builder;
use construe_protocol::json_size::is_tree_too_large;
use reqwest::{Method, RequestBuilder, Url};
use serde::de::DeserializeOwned;

use super::{HttpError, HttpErrorKind, check_status, read_body, retry_with_backoff, with_timeout};

const MAX_RESPONSE_BYTES: usize = 16 << 20;

/// An invalid configuration. The first field of a variant names the service.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    /// The base URL cannot be used.
    #[error("the URL of {0} must be an http or https URL without a query")]
    InvalidUrl(&'static str),
    /// The key would be sent over plain http to another machine.
    #[error("the key for {0} would cross the network unencrypted; use an https URL")]
    UnencryptedKey(&'static str),
    /// The key is not a valid header value.
    #[error("the key for {0} contains whitespace or a non-ASCII character")]
    InvalidKey(&'static str),
    /// The server neither lists nor accepts a model.
    #[error(
        "the model server rejects the model {name:?}: {cause}. Pass --model-alias {name}=ID, or --model ID. \
         The server's IDs include: {}", .listed_ids.join(", ")
    )]
    UnknownModel {
        /// The rejected name.
        name: String,
        /// The server's message.
        cause: String,
        /// The first IDs that the server lists.
        listed_ids: Vec<String>,
    },
    /// TLS could not be initialized.
    #[error("failed to create an HTTP client: {0}")]
    Client(#[from] reqwest::Error),
}

/// Does not implement `Debug`, so that the key cannot be logged.
pub struct ApiClient {
    service: &'static str,
    base_url: String,
    api_key: Option<String>,
    http: reqwest::Client,
}

impl ApiClient {
    /// Creates a client for `service`. See [`parse_base_url`] for `url` and `suffix`.
    pub fn new(service: &'static str, url: &str, suffix: &str, api_key: Option<&str>) -> Result<Self, SetupError> {
        let base_url = parse_base_url(service, url, suffix)?;
        let api_key = api_key.map(str::trim).filter(|key| !key.is_empty()).map(str::to_owned);
        let mut builder = client_builder();
        if let Some(key) = &api_key {
            if !key.bytes().all(|byte| byte.is_ascii_graphic()) {
                return Err(SetupError::InvalidKey(service));
            }
            if base_url.starts_with("http://") {
                if !is_loopback(&base_url) {
                    return Err(SetupError::UnencryptedKey(service));
                }
                // A proxy would see the key.
                builder = builder.no_proxy();
            }
        }
        Ok(Self { service, base_url, api_key, http: builder.build()? })
    }

    /// Starts an authenticated request for `path` under the base URL.
    pub fn build_request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}{path}", self.base_url));
        self.api_key.iter().fold(request, RequestBuilder::bearer_auth)
    }

    /// Sends `request` once, and parses the response body.
    pub async fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, HttpErrorKind> {
        let body = read_body(check_status(request.send().await?).await?, MAX_RESPONSE_BYTES).await?;
        if is_tree_too_large(&body) {
            return Err(HttpErrorKind::InvalidResponse("it has too many JSON values".to_owned()));
        }
        serde_json::from_slice(&body).map_err(|error| HttpErrorKind::InvalidResponse(error.to_string()))
    }

    /// Sends a request with retries. `timeout` covers all attempts.
    pub async fn send_with_retries<T: DeserializeOwned>(
        &self,
        timeout: Duration,
        build_request: impl Fn() -> RequestBuilder,
    ) -> Result<T, HttpError> {
        let attempts = retry_with_backoff(|| self.send(build_request()));
        with_timeout(timeout, attempts).await.map_err(|kind| self.build_error(kind))
    }

    /// Attributes `kind` to this service, and redacts the key.
    pub fn build_error(&self, mut kind: HttpErrorKind) -> HttpError {
        if let Some(api_key) = &self.api_key {
            kind.redact_api_key(api_key);
        }
        HttpError { service: self.service, kind }
    }
}

/// Normalizes `url`. Removes trailing slashes and `suffix`, a path that the client appends and users often paste.
pub fn parse_base_url(service: &'static str, url: &str, suffix: &str) -> Result<String, SetupError> {
    let is_valid = |url: &Url| matches!(url.scheme(), "http" | "https") && url.query().is_none();
    let url = Url::parse(url).ok().filter(is_valid).ok_or(SetupError::InvalidUrl(service))?;
    Ok(url.as_str().trim_end_matches('/').trim_end_matches(suffix).to_owned())
}

fn is_loopback(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| {
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_client(url: &str, api_key: &str) -> Result<ApiClient, SetupError> {
        ApiClient::new("the model server", url, "/chat/completions", Some(api_key))
    }

    #[test]
    fn normalizes_a_pasted_url_and_key() {
        for url in ["https://models.example/v1", " HTTPS://Models.example/v1/chat/completions/\r\n"] {
            let ApiClient { base_url, api_key, .. } = create_client(url, " sk-1\r\n").unwrap();
            assert_eq!((base_url.as_str(), api_key.as_deref()), ("https://models.example/v1", Some("sk-1")));
        }
        assert!(matches!(create_client("localhost:8080/v1", ""), Err(SetupError::InvalidUrl(_))));
        assert!(matches!(create_client("https://models.example", "sk\n1"), Err(SetupError::InvalidKey(_))));
    }

    #[test]
    fn sends_a_key_to_another_machine_only_over_https() {
        assert!(matches!(create_client("http://models.example/v1", "sk-1"), Err(SetupError::UnencryptedKey(_))));
        assert!(create_client("http://models.example/v1", "").is_ok());
        assert!(create_client("http://[::1]:8080", "sk-1").is_ok());
    }
}
