//! What an HTML page declares about itself: its charset, its dates and a redirect.

use encoding_rs::Encoding;
use scraper::{ElementRef, Html};
use serde_json::Value;

use super::{read_text, select_all};
use crate::text::truncate;

/// The standard requires the declaration in the first 1,024 bytes, but browsers accept a later one.
const CHARSET_SCAN_BYTES: usize = 64 << 10;
const MAX_TIME_ELEMENTS: usize = 4;
const MAX_REFRESH_DELAY_SECONDS: f32 = 10.0;
/// In lower case: the keys of Open Graph, schema.org and Dublin Core, and the name under which each is shown.
const DATE_KEYS: [(&str, &str); 12] = [
    ("article:published_time", "published"),
    ("datepublished", "published"),
    ("date", "published"),
    ("pubdate", "published"),
    ("dc.date", "published"),
    ("dc.date.issued", "published"),
    ("dcterms.issued", "published"),
    ("article:modified_time", "modified"),
    ("og:updated_time", "modified"),
    ("datemodified", "modified"),
    ("dcterms.modified", "modified"),
    ("last-modified", "modified"),
];

/// Returns the charset that a `<meta>` element of the undecoded `body` names.
pub fn find_declared_charset(body: &[u8]) -> Option<String> {
    let html = Html::parse_document(&String::from_utf8_lossy(&body[..body.len().min(CHARSET_SCAN_BYTES)]));
    select_all(&html, "meta[charset], meta[http-equiv=content-type i]").iter().find_map(|meta| {
        let declaration = meta.attr("charset").or(meta.attr("content"))?;
        let label = declaration.rsplit('=').next()?.trim_matches([' ', '"', '\'', ';']);
        // A page that parses as ASCII is not UTF-16, whatever it declares.
        Some(Encoding::for_label(label.as_bytes())?.output_encoding().name().to_owned())
    })
}

/// Returns the target of a prompt `<meta http-equiv="refresh" content="0; url=...">`.
pub fn find_refresh_href(html: &Html) -> Option<String> {
    let content = select_all(html, "meta[http-equiv=refresh i]").first()?.attr("content")?;
    let (delay, target) = content.split_once([';', ','])?;
    let href = target.split_once('=').filter(|(key, _)| key.trim().eq_ignore_ascii_case("url"));
    let href = href.map_or(target, |(_, href)| href).trim_matches([' ', '"', '\'']);
    (delay.trim().parse::<f32>().ok()? <= MAX_REFRESH_DELAY_SECONDS).then(|| href.to_owned())
}

/// Returns the dates in `<meta>` elements, JSON-LD and the first `<time>` elements.
pub fn find_dates(html: &Html) -> Vec<(String, String)> {
    let mut dates = Vec::new();
    for meta in select_all(html, "meta[content], time[itemprop]") {
        let key = ["property", "name", "itemprop", "http-equiv"].into_iter().find_map(|name| meta.attr(name));
        let value = meta.attr("content").or(meta.attr("datetime"));
        dates.extend(key.zip(value).and_then(|(key, value)| name_date(key, value)));
    }
    for script in select_all(html, "script[type='application/ld+json']") {
        collect_json_dates(&serde_json::from_str(&read_text(&script)).unwrap_or_default(), &mut dates);
    }
    let describe_time = |time: &ElementRef| {
        (format!("time {:?}", truncate(&read_text(time), 40)), time.attr("datetime").unwrap_or_default().to_owned())
    };
    dates.extend(select_all(html, "time[datetime]").iter().take(MAX_TIME_ELEMENTS).map(describe_time));
    dates
}

/// Reads the top-level items only. Nested ones describe other things, such as comments and related articles.
fn collect_json_dates(value: &Value, dates: &mut Vec<(String, String)>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect_json_dates(item, dates)),
        Value::Object(members) => {
            dates.extend(members.iter().filter_map(|(key, member)| name_date(key, member.as_str()?)));
            collect_json_dates(&value["@graph"], dates);
        }
        _ => {}
    }
}

fn name_date(key: &str, value: &str) -> Option<(String, String)> {
    let (_, name) = DATE_KEYS.iter().find(|(date_key, _)| key.eq_ignore_ascii_case(date_key))?;
    Some(((*name).to_owned(), value.to_owned()))
}
