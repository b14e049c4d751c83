//! Validates evidence URLs and matches them against a market's allowlist. Mirrors `Source.sol`.

use crate::judging::scan;

/// The maximum length of a URL, in bytes.
pub const MAX_URL_BYTES: usize = 300;
const MAX_HOST_BYTES: usize = 100;
const SCHEME: &str = "https://";
const WILDCARD_SCHEME: &str = "https://*.";
pub(crate) const SEGMENT_END: [char; 3] = ['/', '?', '#'];

/// Why a URL or allowlist entry is invalid. Each message follows the name of the field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UrlError {
    /// It exceeds [`MAX_URL_BYTES`].
    #[error("is longer than {MAX_URL_BYTES} bytes")]
    TooLong,
    /// Its scheme is not `https`.
    #[error("does not start with https://")]
    NotHttps,
    /// Its host is not a lower-case domain name.
    #[error("needs a lower-case host name such as example.org, with no port, password or IP address")]
    BadHost,
    /// It contains a character that URL parsers treat differently.
    #[error("has a space, quote, backslash, angle bracket or control character")]
    BadCharacter,
    /// Its path could resolve outside its prefix.
    #[error("has a dot segment, or an encoded dot or slash, in its path")]
    PathTraversal,
    /// An allowlist entry has a query or a fragment.
    #[error("has a ? or #, but a source is a whole site or directory")]
    NotPrefix,
}

/// Requires https, a lower-case host name with no port or credentials, and no path traversal.
pub fn check_url(url: &str) -> Result<(), UrlError> {
    if url.len() > MAX_URL_BYTES {
        return Err(UrlError::TooLong);
    }
    let rest = url.strip_prefix(SCHEME).ok_or(UrlError::NotHttps)?;
    let (host, rest) = rest.split_at(get_host(url).len());
    if !is_host_name(host) {
        return Err(UrlError::BadHost);
    }
    if scan::find_control_or_any(*b" \"\\<>\x7f", rest).is_some() {
        return Err(UrlError::BadCharacter);
    }
    if has_path_traversal(rest.as_bytes()) { Err(UrlError::PathTraversal) } else { Ok(()) }
}

fn has_path_traversal(mut path: &[u8]) -> bool {
    loop {
        match path {
            [] | [b'?' | b'#', ..] => return false,
            // Some servers also traverse on a segment that only starts with two dots, such as `..;`.
            [b'/', b'.'] | [b'/', b'.', b'.' | b'/' | b'?' | b'#', ..] => return true,
            [b'%', b'2', b'e' | b'E' | b'f' | b'F', ..] | [b'%', b'5', b'c' | b'C', ..] => return true,
            [_, rest @ ..] => path = rest,
        }
    }
}

/// Validates an allowlist entry: a URL with no query or fragment. Its host may start with `*.`.
pub fn check_prefix(prefix: &str) -> Result<(), UrlError> {
    check_url(&get_base_url(prefix))?;
    if prefix.contains(['?', '#']) { Err(UrlError::NotPrefix) } else { Ok(()) }
}

/// Returns the allowlist entry `prefix` without its `*.` wildcard, if it has one.
pub fn get_base_url(prefix: &str) -> String {
    prefix.strip_prefix(WILDCARD_SCHEME).map_or_else(|| prefix.to_owned(), |rest| [SCHEME, rest].concat())
}

/// Whether `url` is well formed and has the host and the whole path segments of one of the prefixes.
///
/// A host matches with or without a leading `www.`, `*.` admits a host and its subdomains, and paths are compared with
/// their percent-encoding undone.
pub fn is_url_allowed(allowlist: &[String], url: &str) -> bool {
    let page = ComparableUrl::parse(url);
    let is_under = |prefix: &String| {
        let entry = ComparableUrl::parse(prefix);
        let has_host =
            |subdomain: &str| subdomain.is_empty() || (entry.includes_subdomains && subdomain.ends_with('.'));
        let rest = page.path.strip_prefix(entry.path.strip_suffix(b"/").unwrap_or(&entry.path));
        page.host.strip_suffix(entry.host).is_some_and(has_host) && matches!(rest, Some([] | [b'/' | b'?' | b'#', ..]))
    };
    check_url(url).is_ok() && allowlist.iter().any(is_under)
}

/// A URL or an allowlist entry in the form in which the two are compared.
struct ComparableUrl<'a> {
    includes_subdomains: bool,
    host: &'a str,
    path: Vec<u8>,
}

impl<'a> ComparableUrl<'a> {
    fn parse(url: &'a str) -> Self {
        let (host, rest) = url.strip_prefix(SCHEME).unwrap_or_default().split_at(get_host(url).len());
        let domain = host.strip_prefix("*.");
        let host = domain.unwrap_or(host);
        let host = host.strip_prefix("www.").filter(|rest| rest.contains('.')).unwrap_or(host);
        Self { includes_subdomains: domain.is_some(), host, path: decode_percents(rest.as_bytes()) }
    }
}

/// An encoded `/`, `?` or `#` stays encoded, so that it cannot end a segment.
fn decode_percents(mut path: &[u8]) -> Vec<u8> {
    let parse_digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut decoded = Vec::with_capacity(path.len());
    while let [first, rest @ ..] = path {
        path = rest;
        if let (b'%', [high, low, after @ ..]) = (first, rest)
            && let Some(byte) = parse_digit(high).zip(parse_digit(low)).map(|(high, low)| (high << 4 | low) as u8)
            && !SEGMENT_END.contains(&byte.into())
        {
            decoded.push(byte);
            path = after;
        } else {
            decoded.push(*first);
        }
    }
    decoded
}

/// Returns the host of `url`, or an empty string unless the scheme is https.
pub fn get_host(url: &str) -> &str {
    let rest = url.strip_prefix(SCHEME).unwrap_or_default();
    &rest[..rest.bytes().position(|byte| matches!(byte, b'/' | b'?' | b'#')).unwrap_or(rest.len())]
}

/// Trims `input`, adds a missing scheme, and converts the scheme and host to lower case.
pub fn normalize_url(input: &str) -> String {
    let input = input.trim();
    let is_scheme = |(scheme, _): &(&str, &str)| !scheme.contains(SEGMENT_END);
    let (scheme, rest) = input.split_once("://").filter(is_scheme).unwrap_or(("https", input));
    let (host, rest) = rest.split_at(rest.find(SEGMENT_END).unwrap_or(rest.len()));
    format!("{}://{}{rest}", scheme.to_ascii_lowercase(), host.to_ascii_lowercase())
}

/// A last label that starts with a letter rules out every spelling of an IP address.
fn is_host_name(host: &str) -> bool {
    let (host, mut label_start) = (host.as_bytes(), 0);
    for (index, byte) in host.iter().enumerate() {
        match byte {
            b'a'..=b'z' | b'0'..=b'9' | b'-' => {}
            b'.' if index > label_start => label_start = index + 1,
            _ => return false,
        }
    }
    host.len() <= MAX_HOST_BYTES && label_start > 0 && host.get(label_start).is_some_and(u8::is_ascii_lowercase)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_by_origin_and_whole_segments() {
        let allowlist = ["https://stats.example".to_owned(), "https://news.example/sport/".to_owned()];
        for url in [
            "https://stats.example",
            "https://stats.example/players/Mbappé?season=2026#goals",
            "https://news.example/sport",
            "https://news.example/sport/a..b/.well-known?next=/../x",
        ] {
            assert!(is_url_allowed(&allowlist, url), "{url}");
        }
        for url in [
            "http://stats.example/",
            "https://stats.example.evil.example/",
            "https://stats.example@evil.example/",
            "https://stats.example:8443/",
            "https://stats.example\\@evil.example/",
            "https://evil.example/https://stats.example/",
            "https://news.example/sports",
            "https://news.example/sport/../forum",
            "https://news.example/sport/%2E%2e/forum",
            "https://news.example/sport/..;/forum",
        ] {
            assert!(!is_url_allowed(&allowlist, url), "{url}");
        }
    }

    #[test]
    fn matches_www_subdomains_and_percent_encoding() {
        for (prefix, url, expected) in [
            ("https://stats.example", "https://www.stats.example/a", true),
            ("https://www.stats.example", "https://stats.example", true),
            ("https://stats.example", "https://forum.stats.example", false),
            ("https://*.stats.example", "https://a.b.stats.example/c", true),
            ("https://*.stats.example", "https://stats.example", true),
            ("https://*.stats.example", "https://fakestats.example", false),
            ("https://a.example/f%C3%A4hren", "https://a.example/fähren/2026", true),
            ("https://a.example/fähren/", "https://a.example/f%c3%a4hren", true),
            ("https://a.example/sport", "https://a.example/sport%3Fforum", false),
        ] {
            assert_eq!(check_prefix(prefix), Ok(()), "{prefix}");
            assert_eq!(is_url_allowed(&[prefix.to_owned()], url), expected, "{prefix} {url}");
        }
        assert_eq!(check_prefix("https://*.com"), Err(UrlError::BadHost));
        assert_eq!(check_url("https://*.stats.example"), Err(UrlError::BadHost));
    }

    #[test]
    fn rejects_ip_addresses_and_single_label_hosts() {
        for url in ["https://192.0.2.1/", "https://0xc0.0x0.0x2.0x1", "https://[2001:db8::1]/", "https://intranet/"] {
            assert_eq!(check_url(url), Err(UrlError::BadHost), "{url}");
        }
    }

    #[test]
    fn normalizes_user_input() {
        assert_eq!(normalize_url(" Stats.Example/La-Liga \r\n"), "https://stats.example/La-Liga");
        assert_eq!(normalize_url("HTTPS://STATS.example"), "https://stats.example");
        assert_eq!(normalize_url("a.example/web/https://B.example"), "https://a.example/web/https://B.example");
        assert_eq!(check_url(&normalize_url("http://stats.example")), Err(UrlError::NotHttps));
    }
}
