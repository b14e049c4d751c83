//! Finds verbatim quotations: whole words and numbers, ignoring typographic variants. Mirrors `Quotation.sol`.

use std::ops::Range;

use crate::judging::escape;

/// A shorter quote matches only if it equals the entire text.
pub const MIN_BYTES: usize = 8;
/// The maximum size of a quote.
pub const MAX_BYTES: usize = 1_200;
/// Bounds the gas of a text that holds the quote many times, each inside a longer word.
const MAX_OCCURRENCES: usize = 4;

/// A text with one spelling for each kind of quotation mark, dash, space, ellipsis and angle bracket.
#[derive(Default)]
struct FoldedText {
    text: String,
    /// The same length as `text`. An em dash, which separates words, is a space here, and a no-break or thin space,
    /// which groups digits, is a comma.
    tokens: String,
    /// For each byte of `text` and for its end, the offset in the original.
    offsets: Vec<usize>,
}

/// Returns the byte range of `quote` in `text`.
pub fn find_quote(quote: &str, text: &str) -> Option<Range<usize>> {
    find_quote_with_minimum(quote, text, MIN_BYTES)
}

/// Like [`find_quote`], with `min_bytes`, which must be positive, in place of [`MIN_BYTES`].
pub(crate) fn find_quote_with_minimum(quote: &str, text: &str, min_bytes: usize) -> Option<Range<usize>> {
    if quote.len() > MAX_BYTES {
        return None;
    }
    let (needle, haystack) = (fold_text(&escape::to_single_line(quote)).text, fold_text(text));
    let needle = needle.trim_matches(' ');
    if needle.len() < min_bytes {
        return (!needle.is_empty() && haystack.text.trim_matches(' ') == needle).then_some(0..text.len());
    }
    let mut from = 0;
    for _ in 0..MAX_OCCURRENCES {
        let start = from + haystack.text[from..].find(needle)?;
        let end = start + needle.len();
        if !splits_token(&haystack.tokens, start) && !splits_token(&haystack.tokens, end) {
            return Some(haystack.offsets[start]..haystack.offsets[end]);
        }
        from = haystack.text.ceil_char_boundary(start + 1);
    }
    None
}

/// Whether `quote` has from [`MIN_BYTES`] to [`MAX_BYTES`], so that it can be found in a longer text.
pub fn has_searchable_length(quote: &str) -> bool {
    quote.len() <= MAX_BYTES && fold_text(&escape::to_single_line(quote)).text.trim_matches(' ').len() >= MIN_BYTES
}

fn fold_text(text: &str) -> FoldedText {
    let (mut folded, mut offset) = (FoldedText::default(), 0);
    while let Some(char) = text[offset..].chars().next() {
        let (rest, mut length) = (&text[offset..], char.len_utf8());
        let (replacement, token) = match char {
            '&' if rest.starts_with("&lt;") || rest.starts_with("&gt;") => {
                length = "&lt;".len();
                (if rest.starts_with("&l") { "<" } else { ">" }, None)
            }
            '\u{a0}' | '\u{2007}' | '\u{2009}' | '\u{202f}' => (" ", Some(",")),
            '\u{2000}'..='\u{200a}' | '\u{205f}' | '\u{3000}' => (" ", None),
            '\u{2010}'..='\u{2013}' | '\u{2212}' => ("-", None),
            '\u{2014}' | '\u{2015}' => ("-", Some(" ")),
            '"' | '`' | '«' | '»' | '´' | 'ʼ' | '‘'..='‟' | '′' | '″' | '‹' | '›' | '「'..='』' => {
                ("'", None)
            }
            '…' => ("...", None),
            '\u{ad}' => ("", None),
            _ => (&rest[..length], None),
        };
        if replacement != " " || !folded.text.ends_with(' ') {
            folded.text.push_str(replacement);
            folded.tokens.push_str(token.unwrap_or(replacement));
            folded.offsets.resize(folded.text.len(), offset);
        }
        offset += length;
    }
    folded.offsets.push(offset);
    folded
}

/// Whether `index` falls inside a word or a number, or between a number and its sign.
fn splits_token(tokens: &str, index: usize) -> bool {
    let (mut before, mut after) = (tokens[..index].chars().rev(), tokens[index..].chars());
    let (Some(previous), Some(next)) = (before.next(), after.next()) else { return false };
    (matches!(previous, '-' | '.') && next.is_ascii_digit())
        || (is_word_character(previous) && is_word_character(next))
        || before.next().is_some_and(|earlier| joins_neighbours(earlier, previous, next))
        || after.next().is_some_and(|later| joins_neighbours(previous, next, later))
}

/// An apostrophe or hyphen inside a word, or a separator inside a number.
fn joins_neighbours(left: char, middle: char, right: char) -> bool {
    match middle {
        '\'' | '-' => is_word_character(left) && is_word_character(right),
        ',' | '.' | '/' | ':' => left.is_ascii_digit() && right.is_ascii_digit(),
        _ => false,
    }
}

/// A digit, or a letter of a script that separates words with spaces.
fn is_word_character(char: char) -> bool {
    match u32::from(char) {
        // The Arabic comma, semicolon, question mark and full stop, and the Devanagari dandas.
        0x60c | 0x61b | 0x61f | 0x6d4 | 0x964 | 0x965 => false,
        0xc0..=0xdff | 0x10a0..=0x10ff | 0x1e00..=0x1fff | 0xff10..=0xff19 => true,
        _ => char.is_ascii_alphanumeric(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find_passage<'a>(quote: &str, text: &'a str) -> Option<&'a str> {
        find_quote(quote, text).map(|range| &text[range])
    }

    #[test]
    fn finds_the_passage_whichever_way_brackets_are_copied() {
        let text = "<b>Pédri</b> ran > 11 km a match";
        for quote in ["ran > 11 km", "ran &gt; 11 km", " ran >\n11 km "] {
            assert_eq!(find_passage(quote, text), Some("ran > 11 km"), "{quote}");
        }
    }

    #[test]
    fn a_short_quote_counts_only_as_a_whole_text() {
        assert_eq!(find_quote("Won 3-0", "Won 3-0"), Some(0..7));
        assert_eq!(find_quote("Won 3-0", "Won 3-0 at home"), None);
        assert_eq!(find_quote("", ""), None);
    }

    #[test]
    fn matches_across_typography() {
        for (quote, text, passage) in [
            ("Line's boats", "Skarn Line’s boats ran.", "Line’s boats"),
            ("said 'no deal'", "He said “no deal”.", "said “no deal”"),
            ("won 3-0 away", "They won 3–0\u{a0} away.", "won 3–0\u{a0} away"),
            ("the deal was off", "He said—the deal was off…", "the deal was off"),
            ("96.4% punctuality", "At 96.4% punc\u{ad}tuality.", "96.4% punc\u{ad}tuality"),
            ("運航率は96.4%", "定時運航率は96.4%でした。", "運航率は96.4%"),
            ("समझौता हुआ", "आज समझौता हुआ।", "समझौता हुआ"),
        ] {
            assert_eq!(find_passage(quote, text), Some(passage), "{quote}");
        }
    }

    #[test]
    fn rejects_a_partial_word_or_number() {
        for (quote, text) in [
            ("lawful conduct", "It was unlawful conduct."),
            ("the senate can", "So the senate can’t act."),
            ("binding agreement", "A non-binding agreement."),
            ("the rate was 96", "Then the rate was 96.4%."),
            ("4% of sailings", "On 96.4% of sailings."),
            ("200 people came", "Some 1,200 people came."),
            ("200 people came", "Some 1\u{202f}200 people came."),
            ("5% growth in May", "It had −5% growth in May."),
            ("возможно сделать", "Это невозможно сделать."),
            ("was ... late today", "It was not late today."),
        ] {
            assert_eq!(find_quote(quote, text), None, "{quote}");
        }
        assert_eq!(find_quote("lawful conduct", "Unlawful conduct, or lawful conduct"), Some(21..35));
    }
}
