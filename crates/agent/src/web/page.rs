//! A fetched page, and the check that a passage is on it.

use std::ops::RangeInclusive;

use construe_protocol::judging::quotation;
use jiff::civil::Date;
use jiff::fmt::strtime::BrokenDownTime;

use super::ReadError;
use super::url::{format_if_allowed, parse_url, resolve_href};
use crate::extract::Document;
use crate::text::{normalize_line, truncate};

const MAX_LINKS: usize = 300;
const MAX_DATES: usize = 12;
const MAX_DATE_BYTES: usize = 40;
/// The names in [`Document::dates`] that date the page itself. HTTP headers often give the time of the request, and a
/// `<time>` element may date anything.
const PAGE_DATE_NAMES: [&str; 3] = ["published", "modified", "created"];
/// Formats such as `03/05/2027` are ambiguous, and so are not listed.
const DATE_FORMATS: [&str; 8] =
    ["%Y-%m-%d", "%Y/%m/%d", "%a, %d %b %Y", "%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y", "%Y%m%d"];
/// Excludes placeholders such as `0001-01-01` and `9999-12-31`.
const PLAUSIBLE_YEARS: RangeInclusive<i16> = 1_800..=2_200;

/// The visible content of a web page or PDF.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Page {
    /// The URL after any redirects.
    pub url: String,
    document: Document,
    /// The document's texts in the form in which passages are matched.
    searchable_texts: Vec<String>,
}

/// A link or a search result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    /// An absolute URL under the sources.
    pub url: String,
    /// The link's text, or the result's title and description.
    pub label: String,
}

impl Page {
    pub(super) fn new(url: String, document: Document) -> Result<Self, ReadError> {
        if !document.text.contains(char::is_alphanumeric) && document.links.is_empty() {
            return Err(ReadError::NoText);
        }
        let texts = [&document.text].into_iter().chain(&document.unlabeled_text);
        Ok(Self { url, searchable_texts: texts.map(|text| remove_layout(text)).collect(), document })
    }

    /// The text, with Markdown marks for headings, list items and table rows.
    pub fn text(&self) -> &str {
        &self.document.text
    }

    /// The start of the HTML source, or an empty string if the page is not HTML.
    pub fn html(&self) -> &str {
        &self.document.html
    }

    /// Whether the page's content probably appears only when its scripts run.
    pub fn is_script_shell(&self) -> bool {
        self.document.is_script_shell
    }

    /// Whether `passage` is on the page under the harness's rules for quotes. Whitespace, Markdown marks and column
    /// labels may also differ.
    pub fn contains(&self, passage: &str) -> bool {
        let passage = remove_layout(passage);
        self.searchable_texts.iter().any(|text| quotation::find_quote(&passage, text).is_some())
    }

    /// Returns each rendering of the text on one line: with its tables' labels and, if that differs, without them.
    ///
    /// The contracts do not match across layout. So if the page [contains](Self::contains) `passage`, a last rendering
    /// repeats it in a note after the page's own words, which keep their table cells.
    pub(crate) fn list_renderings(&self, passage: &str) -> Vec<String> {
        let texts = [&self.document.text].into_iter().chain(&self.document.unlabeled_text);
        let mut lines: Vec<String> = texts.map(|text| normalize_line(text)).collect();
        let searchable_passage = remove_layout(passage);
        let with_note = lines.iter().zip(&self.searchable_texts).find_map(|(line, searchable_text)| {
            let end = quotation::find_quote(&searchable_passage, searchable_text)?.end;
            let (before, after) = line.split_at(find_offset_with_layout(line, &searchable_text[..end])?);
            Some(format!("{before} [The filing cites this in its own layout: {passage} ] {after}"))
        });
        lines.extend(with_note);
        lines
    }

    /// Returns the dates that the page and its server state, as distinct `name: value` lines.
    pub fn list_dates(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (name, value) in &self.document.dates {
            let line = normalize_line(&format!("{name}: {}", truncate(value, MAX_DATE_BYTES)));
            if value.contains(|character: char| character.is_ascii_digit()) && !lines.contains(&line) {
                lines.push(line);
            }
            if lines.len() == MAX_DATES {
                break;
            }
        }
        lines
    }

    /// Returns the latest date on which the page says that it was published or modified, as `YYYY-MM-DD`.
    pub fn get_date(&self) -> Option<String> {
        let stated = self.document.dates.iter().filter(|(name, _)| PAGE_DATE_NAMES.contains(&name.as_str()));
        stated.filter_map(|(_, value)| parse_date(value)).max().map(|date| date.to_string())
    }

    /// Returns the distinct links to other pages under `sources`.
    pub fn list_links(&self, sources: &[String]) -> Vec<Link> {
        let Some(page_url) = parse_url(&self.url) else { return Vec::new() };
        let base = self.document.base_href.as_ref().and_then(|href| resolve_href(&page_url, href));
        let mut links: Vec<Link> = Vec::new();
        for (label, href) in &self.document.links {
            let url = resolve_href(base.as_ref().unwrap_or(&page_url), href).filter(|url| *url != page_url);
            let Some(url) = url.and_then(|url| format_if_allowed(&url, sources)) else { continue };
            if links.iter().all(|link| link.url != url) {
                links.push(Link { url, label: label.clone() });
            }
            if links.len() == MAX_LINKS {
                break;
            }
        }
        links
    }
}

/// Parses the date at the start of `text`. A time and its zone may follow, and are ignored.
fn parse_date(text: &str) -> Option<Date> {
    let text = text.trim();
    DATE_FORMATS.iter().find_map(|format| {
        let (fields, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        let is_whole_date = !text.as_bytes().get(length).is_some_and(u8::is_ascii_digit);
        fields.to_date().ok().filter(|date| is_whole_date && PLAUSIBLE_YEARS.contains(&date.year()))
    })
}

fn is_layout(word: &str) -> bool {
    word.chars().all(|mark| "#*|".contains(mark))
}

/// Returns the offset in `line` at which `prefix`, the start of `line` without its layout, ends.
fn find_offset_with_layout(line: &str, prefix: &str) -> Option<usize> {
    let (mut remaining_bytes, mut offset) = (prefix.split(' ').map(str::len).sum::<usize>(), 0);
    for word in line.split(' ') {
        let word_bytes = if is_layout(word) { 0 } else { word.len() };
        if word_bytes >= remaining_bytes {
            return Some(offset + remaining_bytes);
        }
        (remaining_bytes, offset) = (remaining_bytes - word_bytes, offset + word.len() + 1);
    }
    None
}

/// Removes Markdown marks and collapses whitespace, to none where a line wraps in Chinese or Japanese text.
fn remove_layout(text: &str) -> String {
    let is_cjk = |character: char| matches!(character, '\u{3001}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}');
    let mut output = String::new();
    for word in normalize_line(text).split(' ').filter(|word| !is_layout(word)) {
        let is_wrapped_cjk = output.ends_with(is_cjk) && word.starts_with(is_cjk);
        output.extend([if output.is_empty() || is_wrapped_cjk { "" } else { " " }, word]);
    }
    output
}
