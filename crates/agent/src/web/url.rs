//! Normalizes the URLs that models, links and redirects supply, and checks them against a market's sources.

use construe_protocol::judging::allowlist;
use percent_encoding::percent_decode_str;
use reqwest::Url;

use crate::text::normalize_line;

/// Parses an absolute URL, which may lack its scheme.
pub fn parse_url(text: &str) -> Option<Url> {
    let url = Url::parse(text).or_else(|_| Url::parse(&format!("https://{}", text.trim())));
    url.ok().map(normalize_url)
}

/// Resolves an `href` or a `Location` header against `base`.
pub fn resolve_href(base: &Url, href: &str) -> Option<Url> {
    base.join(href).ok().map(normalize_url)
}

/// Removes the fragment, and upgrades http to https.
fn normalize_url(mut url: Url) -> Url {
    url.set_fragment(None);
    if url.scheme() == "http" {
        url.set_scheme("https").expect("http and https are interchangeable schemes");
    }
    url
}

/// Returns the shortest form of `url` that `sources` allow, if any.
///
/// A URL's length is limited, and percent-encoding triples the size of a non-ASCII path.
pub fn format_if_allowed(url: &Url, sources: &[String]) -> Option<String> {
    [decode_non_ascii(url.as_str()), url.to_string()].into_iter().find(|form| allowlist::is_url_allowed(sources, form))
}

/// Decodes each run of percent-encoded bytes above 0x7f that is visible UTF-8 text.
fn decode_non_ascii(mut url: &str) -> String {
    let is_high_escape = |bytes: &&[u8]| matches!(bytes, [b'%', b'8' | b'9' | b'A'..=b'F', b'0'..=b'9' | b'A'..=b'F']);
    let mut output = String::new();
    while let Some(start) = url.find('%') {
        let run_bytes = 3 * url.as_bytes()[start..].chunks(3).take_while(is_high_escape).count();
        let (run, rest) = url[start..].split_at(run_bytes.max(1));
        let decoded = percent_decode_str(run).decode_utf8().ok();
        let decoded = decoded.filter(|text| !text.contains(char::is_whitespace) && normalize_line(text) == *text);
        output.extend([&url[..start], decoded.as_deref().unwrap_or(run)]);
        url = rest;
    }
    output + url
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decodes_only_visible_non_ascii_text() {
        assert_eq!(decode_non_ascii("/f%C3%A4hre%20%2F%25?q=%E8%AA%9E%"), "/fähre%20%2F%25?q=語%");
        // Latin-1, a no-break space and a right-to-left override.
        for path in ["/f%E4hre", "/a%C2%A0b", "/a%E2%80%AEb"] {
            assert_eq!(decode_non_ascii(path), path);
        }
    }
}
