//! String helpers for untrusted text.

use construe_protocol::judging::escape;
use construe_protocol::judging::invisible;

/// Returns the longest prefix of `text` that has at most `max_bytes` bytes.
pub fn truncate(text: &str, max_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(max_bytes)]
}

/// Removes invisible characters, replaces each run of whitespace with one space, and trims both ends.
///
/// A no-break or thin space between two digits is kept, since it groups the digits of one number.
pub fn normalize_line(text: &str) -> String {
    let text = remove_invisible(text);
    let (mut line, mut characters) = (String::with_capacity(text.len()), text.trim().chars().peekable());
    while let Some(character) = characters.next() {
        let groups_digits = matches!(character, '\u{a0}' | '\u{2007}' | '\u{2009}' | '\u{202f}')
            && line.ends_with(|previous: char| previous.is_ascii_digit())
            && characters.peek().is_some_and(char::is_ascii_digit);
        if groups_digits || !character.is_whitespace() {
            line.push(character);
        } else if !line.ends_with(' ') {
            line.push(' ');
        }
    }
    line
}

/// Removes the characters that a dossier may not hold, and those that a model does not copy: soft hyphens, direction
/// marks, and control characters other than whitespace.
pub fn remove_invisible(text: &str) -> String {
    let is_dropped = |character: char| {
        matches!(character, '\u{ad}' | '\u{200e}' | '\u{200f}')
            || (character.is_control() && !character.is_whitespace())
    };
    invisible::remove_invisible(&text.replace(is_dropped, ""))
}

/// Wraps untrusted `text` in `tag`, escaped so that it cannot close the tag.
pub fn wrap_in_tag(tag: &str, text: &str) -> String {
    format!("<{tag}>\n{}\n</{tag}>\n", escape::escape_plain(text))
}
