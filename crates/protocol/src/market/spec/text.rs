//! Normalizes pasted text, and splits it into outcomes and subjects.

use crate::amount::fold_to_ascii;
use crate::judging::invisible::remove_invisible;

/// Suffixes that belong to the name before the comma, as in `Tesla, Inc.`, in lower case and without dots.
const NAME_SUFFIXES: [&str; 10] = ["inc", "ltd", "llc", "plc", "corp", "co", "jr", "sr", "dc", "iii"];

/// Converts every line ending to LF and every tab or no-break space to a space, removes invisible characters, and
/// trims both ends.
pub fn clean_text(text: &str) -> String {
    let normalize = |character| match character {
        '\r' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}' => '\n',
        '\t' | '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' => ' ',
        other => other,
    };
    let normalized: String = text.replace("\r\n", "\n").chars().map(normalize).collect();
    remove_invisible(&normalized).trim().to_owned()
}

/// Like [`clean_text`], with the lines joined by a space.
pub fn clean_line(text: &str) -> String {
    split_lines(text).join(" ")
}

/// The non-empty lines of [`clean_text`], each trimmed.
pub fn split_lines(text: &str) -> Vec<String> {
    clean_text(text).lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

/// One outcome per line, so a label may contain commas. A single line is split like [`split_names`], since a market
/// needs at least two outcomes.
pub fn split_outcomes(text: &str) -> Vec<String> {
    let lines = split_lines(text);
    if lines.len() == 1 { split_names(text) } else { lines }
}

/// Splits at line breaks, tabs, commas and semicolons. A name in double quotes is not split, nor is a number such as
/// `1,000` or a name with a suffix such as `Tesla, Inc.`.
pub fn split_names(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    for line in split_lines(&text.replace('\t', "\n")) {
        let mut rest = line.as_str();
        while !rest.is_empty() {
            let (name, after) = split_quoted_name(rest).unwrap_or_else(|| split_unquoted_name(rest));
            names.extend(Some(name.trim().to_owned()).filter(|name| !name.is_empty()));
            rest = after.trim_start_matches(|character: char| is_separator(character) || character.is_whitespace());
        }
    }
    names
}

/// The inverse of [`split_names`]: one name per line, quoted if it would otherwise be split.
pub fn join_names(names: &[String]) -> String {
    let quote = |name: &String| match split_names(name) == std::slice::from_ref(name) {
        true => name.clone(),
        false => format!("\"{}\"", name.replace('"', "\"\"")),
    };
    names.iter().map(quote).collect::<Vec<_>>().join("\n")
}

/// A comma or a semicolon, in ASCII, full-width, ideographic or Arabic form.
pub(super) fn is_separator(character: char) -> bool {
    matches!(fold_to_ascii(character), ',' | ';')
}

/// `None` unless the whole first name is quoted. As in CSV, `""` inside the quotes is one quotation mark.
fn split_quoted_name(text: &str) -> Option<(String, &str)> {
    let (mut name, mut rest) = (String::new(), text.strip_prefix(['"', '“'])?);
    let closing_quote = if text.starts_with('"') { '"' } else { '”' };
    loop {
        let (part, after) = rest.split_once(closing_quote)?;
        name.push_str(part);
        let Some(after_escape) = after.strip_prefix('"') else {
            return after.trim_start().chars().next().is_none_or(is_separator).then_some((name, after));
        };
        name.push('"');
        rest = after_escape;
    }
}

fn split_unquoted_name(text: &str) -> (String, &str) {
    let ends_name = |&(index, separator): &(usize, &str)| {
        let (before, after) = (&text[..index], &text[index + separator.len()..]);
        let next = after.split(is_separator).next().unwrap_or_default();
        let is_digit_group = before.ends_with(|character: char| character.is_ascii_digit())
            && next.bytes().take_while(u8::is_ascii_digit).count() == 3;
        let is_suffix = NAME_SUFFIXES.contains(&next.trim().replace('.', "").to_ascii_lowercase().as_str());
        separator != "," || !(is_digit_group || is_suffix)
    };
    let (name, rest) = text.split_at(text.match_indices(is_separator).find(ends_name).map_or(text.len(), |end| end.0));
    (name.to_owned(), rest)
}
