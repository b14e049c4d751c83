//! Parses pasted sources into the URL prefixes that a market stores.

use std::fmt;

use super::source_url::{is_url_like, normalize_url};
use super::text::{is_separator, split_lines};
use crate::judging::allowlist::UrlError;
use crate::judging::source_lists::{SOURCE_LISTS, SourceList};

const MAX_INPUT_BYTES: usize = 16_384;

/// The result of [`parse_sources`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ParsedSources {
    /// What the market stores, in input order and without duplicates.
    pub prefixes: Vec<String>,
    /// Sources whose prefix may not match the pages that the user meant.
    pub warnings: Vec<SourceWarning>,
    /// Input that is missing from `prefixes`. No market is created while there is any.
    pub errors: Vec<SourceError>,
}

/// A difference in meaning between a source as typed and as stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SourceWarning {
    /// A part of the URL that may select content cannot be stored.
    Truncated {
        /// What is stored.
        prefix: String,
        /// The query, fragment or path segments that were removed.
        removed: String,
    },
    /// This prefix contains a comma or semicolon, which was not treated as a separator.
    ContainsSeparator(String),
}

/// Input that is not a valid source.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SourceError {
    /// The size of the input, in bytes.
    #[error("The sources take {0} bytes, and the limit is {MAX_INPUT_BYTES}.")]
    InputTooLong(usize),
    /// Text that is neither a URL nor the label of one.
    #[error("The source \"{0}\" is not a web address. Write it like example.org or example.org/news.")]
    NotUrl(String),
    /// A name that starts with `@` and is not in [`SOURCE_LISTS`].
    #[error("There is no source list {0}. The lists are {names}.", names = SOURCE_LISTS.map(|list| list.name).join(", "))]
    UnknownList(String),
    /// A host name that needs Unicode normalization before it can be encoded.
    #[error("The host name {0} has a symbol or combining character. Write it in Punycode, which starts with xn--.")]
    UnsupportedHost(String),
    /// A URL that the contracts reject even after normalization.
    #[error("The source {url} {cause}.")]
    InvalidUrl {
        /// The URL as typed.
        url: String,
        /// The rule that it breaks.
        cause: UrlError,
    },
}

impl fmt::Display for SourceWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Truncated { prefix, removed } => write!(
                f,
                "A source cannot include {removed}, so every page under {prefix} counts. \
                 If only one page should, name it in the rules."
            ),
            Self::ContainsSeparator(prefix) => {
                write!(f, "{prefix} is stored as one source. If it is two, put a space between them.")
            }
        }
    }
}

/// Parses URLs and `@list` names that are separated by spaces, line breaks, commas or semicolons.
///
/// Bullets, brackets, trailing punctuation and the label in `Reuters (reuters.com)` are ignored.
pub fn parse_sources(text: &str) -> ParsedSources {
    let mut parsed = ParsedSources::default();
    if text.len() > MAX_INPUT_BYTES {
        parsed.errors.push(SourceError::InputTooLong(text.len()));
        return parsed;
    }
    for line in split_lines(text) {
        // A Markdown link becomes a label and a bracketed URL.
        for item in split_items(&line.replace("](", " (").replace('（', " (")) {
            parsed.add_item(item);
        }
    }
    parsed
}

/// Splits at each comma or semicolon, except one inside a URL's path that no other source follows.
fn split_items(line: &str) -> Vec<&str> {
    let (mut items, mut start) = (Vec::new(), 0);
    for (index, separator) in line.match_indices(is_separator) {
        let end = index + separator.len();
        let previous = line[start..index].rsplit(char::is_whitespace).next().unwrap_or_default();
        let next = line[end..].split(|character: char| character.is_whitespace() || is_separator(character)).next();
        let (previous, next) =
            (previous.rsplit("://").next().unwrap_or_default(), trim_punctuation(next.unwrap_or("")));
        if !previous.contains(['/', '?', '#']) || next.is_empty() || next.starts_with('@') || is_url_like(next) {
            items.push(&line[start..index]);
            start = end;
        }
    }
    items.push(&line[start..]);
    items
}

impl ParsedSources {
    fn add_item(&mut self, item: &str) {
        let mut label: Vec<&str> = Vec::new();
        for word in item.split_whitespace() {
            let source = trim_punctuation(word);
            if source.starts_with('@') || is_url_like(source) {
                if word.starts_with(['(', '[', '<']) || label.last().is_some_and(|last| last.ends_with(':')) {
                    label.clear();
                }
                self.reject_words(&mut label);
                if let Err(error) = self.add_source(source) {
                    self.errors.push(error);
                }
            } else if !is_list_syntax(word) {
                label.push(word);
            }
        }
        self.reject_words(&mut label);
    }

    fn reject_words(&mut self, words: &mut Vec<&str>) {
        if !words.is_empty() {
            self.errors.push(SourceError::NotUrl(std::mem::take(words).join(" ")));
        }
    }

    fn add_source(&mut self, source: &str) -> Result<(), SourceError> {
        if source.starts_with('@') {
            let list = SourceList::find(source).ok_or_else(|| SourceError::UnknownList(source.to_owned()))?;
            list.to_prefixes().for_each(|prefix| self.add_prefix(prefix));
            return Ok(());
        }
        let (prefix, removed) = normalize_url(source)?;
        if !removed.is_empty() {
            self.warnings.push(SourceWarning::Truncated { prefix: prefix.clone(), removed });
        }
        if prefix.contains([',', ';']) {
            self.warnings.push(SourceWarning::ContainsSeparator(prefix.clone()));
        }
        self.add_prefix(prefix);
        Ok(())
    }

    fn add_prefix(&mut self, prefix: String) {
        fn to_key(prefix: &str) -> &str {
            prefix.trim_start_matches("https://").trim_start_matches("www.").trim_end_matches('/')
        }
        if !self.prefixes.iter().any(|other| to_key(other) == to_key(&prefix)) {
            self.prefixes.push(prefix);
        }
    }
}

/// A bullet, an item number such as `2.`, or a conjunction.
fn is_list_syntax(word: &str) -> bool {
    let is_item_number = word.len() <= 3 && word.ends_with(['.', ')']) && word.starts_with(char::is_numeric);
    is_item_number || matches!(word, "and" | "or") || !word.contains(char::is_alphanumeric)
}

/// Removes the quotes, brackets and sentence punctuation around a URL. Parentheses that open inside it stay closed.
pub(super) fn trim_punctuation(word: &str) -> &str {
    const QUOTES: [char; 12] = ['"', '\'', '`', '“', '”', '‘', '’', '«', '»', '「', '」', '•'];
    const ABBREVIATIONS: [&str; 5] = ["_Inc.", "_Ltd.", "_Co.", "_Jr.", "_Sr."];
    let word = word.trim_start_matches(|character| QUOTES.contains(&character) || "([{<".contains(character));
    let mut end = word.trim_end_matches(|last| QUOTES.contains(&last) || ")]}>）.:!?。…".contains(last)).len();
    // Wikipedia's titles end in abbreviations: `Apple_Inc.`, `Washington,_D.C.`.
    let with_dot = word.get(..=end).filter(|url| url.contains("/wiki/")).unwrap_or_default();
    let is_initialism = matches!(with_dot.as_bytes(), [.., b'.', b'A'..=b'Z', b'.']);
    end += usize::from(is_initialism || ABBREVIATIONS.iter().any(|suffix| with_dot.ends_with(suffix)));
    let unclosed_count = word[..end].matches('(').count().saturating_sub(word[..end].matches(')').count());
    &word[..end + word[end..].bytes().take(unclosed_count).take_while(|byte| *byte == b')').count()]
}
