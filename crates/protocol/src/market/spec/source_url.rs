//! Converts one URL, as typed, to a prefix that the contracts accept.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::sources::SourceError;
use crate::amount::fold_to_ascii;
use crate::judging::allowlist::check_prefix;

const MAX_LABEL_CHARS: usize = 63;
const ESCAPED_IN_PATH: &AsciiSet = &CONTROLS.add(b'"').add(b'<').add(b'>');
/// A word that ends in one of these is a file name, not a host name.
const FILE_EXTENSIONS: [&str; 12] =
    ["htm", "html", "shtml", "php", "asp", "aspx", "jsp", "pdf", "txt", "csv", "json", "xml"];
/// Query parameters that identify the visitor or the referrer, besides those that start with `utm_`.
const TRACKING_PARAMETERS: [&str; 16] = [
    "fbclid",
    "gclid",
    "dclid",
    "msclkid",
    "yclid",
    "igshid",
    "mc_cid",
    "mc_eid",
    "_ga",
    "_gl",
    "ref_src",
    "smid",
    "ocid",
    "cmpid",
    "at_medium",
    "at_campaign",
];

/// Whether `word` has a scheme, or starts with something shaped like a host name.
pub(super) fn is_url_like(word: &str) -> bool {
    let (has_scheme, authority, _) = split_url(word);
    let authority = normalize_authority(authority);
    let host = authority.split(':').next().unwrap_or_default();
    let is_top_level_domain = |label: &str| {
        label.len() >= 2
            && !FILE_EXTENSIONS.contains(&label)
            && (label.starts_with("xn--") || !label.contains(|char: char| char.is_ascii() && !char.is_alphabetic()))
    };
    let has_domain = host.rsplit_once('.').is_some_and(|(name, top)| !name.is_empty() && is_top_level_domain(top));
    has_scheme || has_domain && !host.contains(['_', '=', '&', '%'])
}

/// Returns the prefix, and the part of `url` that was removed although it may select content.
pub(super) fn normalize_url(url: &str) -> Result<(String, String), SourceError> {
    let to_error = |cause| SourceError::InvalidUrl { url: url.to_owned(), cause };
    let (has_scheme, authority, rest) = split_url(url);
    let scheme = url.split(':').next().filter(|_| has_scheme).unwrap_or("https").to_ascii_lowercase();
    let (scheme, default_port) = if scheme == "http" { ("https", ":80") } else { (scheme.as_str(), ":443") };
    let host = encode_host(normalize_authority(authority).trim_end_matches(default_port))?;
    let (path, suffix) = rest.split_at(rest.find(['?', '#']).unwrap_or(rest.len()));
    let path = encode_path(path.strip_suffix("/*").unwrap_or(path));

    // The contracts reject an encoded slash, so the prefix ends at the segment before it.
    let end = path.find("%2F").and_then(|index| path[..index].rfind('/')).unwrap_or(path.len());
    let prefix = format!("{scheme}://{host}{}", &path[..end]);
    check_prefix(&prefix).map_err(to_error)?;
    Ok((prefix, [&path[end..], &find_content_selector(suffix)].concat()))
}

/// Converts the URL of one page, as typed or copied, to the form that the contracts accept. It removes tracking
/// parameters and anchors. A URL that cannot be converted is only trimmed, so that its validation names the cause.
pub fn clean_page_url(url: &str) -> String {
    let url = url.trim();
    normalize_url(url).map_or_else(|_| url.to_owned(), |(prefix, selector)| prefix + &selector)
}

/// Whether there is a scheme, the authority, and the rest.
fn split_url(url: &str) -> (bool, &str, &str) {
    let is_scheme = |scheme: &str| scheme.bytes().all(|byte| byte.is_ascii_alphabetic());
    let after_scheme = url.split_once("://").filter(|(scheme, _)| is_scheme(scheme)).map(|(_, rest)| rest);
    let rest = after_scheme.or(url.strip_prefix("//")).unwrap_or(url);
    let (authority, rest) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    (after_scheme.is_some(), authority, rest)
}

fn normalize_authority(authority: &str) -> String {
    let folded: String = authority.chars().map(fold_to_ascii).flat_map(char::to_lowercase).collect();
    folded.trim_end_matches('.').to_owned()
}

/// Encodes each non-ASCII label as Punycode. The IDNA mapping tables are too large for the site, so the blocks in
/// which they change letters other than by case or width are rejected.
fn encode_host(host: &str) -> Result<String, SourceError> {
    let needs_mapping = |character| {
        matches!(u32::from(character), 0x80..=0xbf | 0x2b0..=0x36f | 0x1100..=0x11ff | 0x1d00..=0x1dff
            | 0x2000..=0x2fff | 0x3099..=0x309c | 0x3130..=0x33ff | 0xf900..=0xffff | 0x1d400..=0x1f2ff)
    };
    let encode_label = |label: &str| match label.is_ascii() {
        true => Some(label.to_owned()),
        false if label.contains(needs_mapping) || label.chars().count() > MAX_LABEL_CHARS => None,
        false => Some(format!("xn--{}", idna::punycode::encode_str(label)?)),
    };
    let labels: Option<Vec<String>> = host.split('.').map(encode_label).collect();
    labels.map(|labels| labels.join(".")).ok_or_else(|| SourceError::UnsupportedHost(host.to_owned()))
}

/// Percent-encodes non-ASCII characters, and writes existing escapes in upper case, so equal paths compare equal.
fn encode_path(path: &str) -> String {
    let mut encoded: String = utf8_percent_encode(path, ESCAPED_IN_PATH).collect();
    for index in 0..encoded.len() {
        if let Some(escape) = encoded.get_mut(index..index + 3)
            && matches!(escape.as_bytes(), [b'%', high, low] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit())
        {
            escape.make_ascii_uppercase();
        }
    }
    encoded
}

/// The query without its tracking parameters, and the fragment if it is a client-side route rather than an anchor.
fn find_content_selector(suffix: &str) -> String {
    let (query, fragment) = suffix.split_at(suffix.find('#').unwrap_or(suffix.len()));
    let selects_content = |parameter: &&str| {
        let name = parameter.split('=').next().unwrap_or_default().to_ascii_lowercase();
        !name.is_empty() && !name.starts_with("utm_") && !TRACKING_PARAMETERS.contains(&name.as_str())
    };
    let query = query.trim_start_matches('?').split('&').filter(selects_content).collect::<Vec<_>>().join("&");
    let is_route = fragment.contains(['/', '!', '=']) && !fragment.starts_with("#:~:");
    [if query.is_empty() { "" } else { "?" }, &query, if is_route { fragment } else { "" }].concat()
}
