//! Parses the URL to which a user's API key may be sent.

use construe_protocol::market::spec::clean_line;

const COMPLETIONS_PATH: &str = "/chat/completions";

/// An https or loopback URL of a chat completions API.
///
/// It accepts a subset of URLs in which every parser finds the same host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    origin: String,
    base_path: String,
}

/// Why a text is not an [`Endpoint`]. No message repeats the text, which may be a misplaced key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EndpointError {
    /// It is not an http or https URL with an ASCII host.
    #[error("Enter the API's base URL, such as https://api.openai.com/v1.")]
    NotUrl,
    /// It is plain http to another machine.
    #[error("Use https. Plain http is allowed only for localhost, since it would expose the key.")]
    Unencrypted,
    /// It has credentials, a query or a fragment.
    #[error("Remove the user name, query or fragment from the URL. The key has its own field.")]
    ExtraParts,
}

impl Endpoint {
    /// Parses a base URL, with or without `/chat/completions`. The scheme is optional for loopback or before a path.
    pub fn parse(text: &str) -> Result<Self, EndpointError> {
        let text = clean_line(text);
        let (scheme, rest) = text.split_once("://").unwrap_or(("", &text));
        if rest.contains(['?', '#']) {
            return Err(EndpointError::ExtraParts);
        }
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        if authority.contains('@') {
            return Err(EndpointError::ExtraParts);
        }
        let authority = authority.to_ascii_lowercase();
        let has_port = |(_, port): &(&str, &str)| port.parse::<u16>().is_ok() && !port.starts_with('+');
        let host = authority.rsplit_once(':').filter(has_port).map_or(authority.as_str(), |(host, _)| host);
        let is_loopback = matches!(host, "localhost" | "127.0.0.1" | "[::1]");
        let is_name =
            !host.is_empty() && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte));
        if !(is_loopback || is_name) || !path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\') {
            return Err(EndpointError::NotUrl);
        }
        let scheme = match scheme.to_ascii_lowercase().as_str() {
            "http" | "" if is_loopback => "http",
            "http" => return Err(EndpointError::Unencrypted),
            "https" => "https",
            "" if host.contains('.') && !path.is_empty() => "https",
            _ => return Err(EndpointError::NotUrl),
        };
        let base_path = path.trim_end_matches('/').trim_end_matches(COMPLETIONS_PATH).to_owned();
        Ok(Self { origin: format!("{scheme}://{authority}"), base_path })
    }

    /// Returns the scheme, the host and the port.
    pub fn get_origin(&self) -> &str {
        &self.origin
    }

    /// Returns the URL to which requests are posted.
    pub fn to_url(&self) -> String {
        [&self.origin, &self.base_path, COMPLETIONS_PATH].concat()
    }
}
