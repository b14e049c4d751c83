//! Escapes text for prompts and measures the escaped size. Mirrors `Escape.sol`.
//!
//! Prompts delimit each text with tags. An escaped text has no angle brackets, so it cannot close its tag. Ampersands
//! are not escaped, which makes [`escape_plain`] idempotent: a quote matches in either form.

use crate::judging::invisible::remove_invisible;
use crate::judging::scan;

const DELETE: u8 = 0x7f;

/// Ritual substitutes this name anywhere in an agent's prompt, which would let the secret's owner edit the prompt.
pub const SECRET_NAME: &str = "LLM_PROVIDER";

/// Escapes angle brackets, for an agent's plain-text prompt.
pub fn escape_plain(text: &str) -> String {
    text.replace('<', "&lt;").replace('>', "&gt;")
}

/// Like [`escape_plain`], then escapes the result as the content of a JSON string, for a chat message.
pub fn escape_chat(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len() + text.len() / 8);
    push_chat(&mut escaped, text);
    escaped
}

pub(crate) fn push_chat(out: &mut String, mut text: &str) {
    while let Some(index) = scan::find_control_or_any(*b"<>\"\\", text) {
        out.push_str(&text[..index]);
        match text.as_bytes()[index] {
            b'<' => out.push_str("&lt;"),
            b'>' => out.push_str("&gt;"),
            b'"' => out.push_str("\\\""),
            b'\\' => out.push_str("\\\\"),
            b'\n' => out.push_str("\\n"),
            b'\t' => out.push_str("\\t"),
            control => out.push_str(&format!("\\u{control:04x}")),
        }
        text = &text[index + 1..];
    }
    out.push_str(text);
}

/// Returns the size of `text` after [`escape_plain`].
pub fn measure_plain(text: &str) -> usize {
    escape_plain(text).len()
}

/// Returns the size of `text` after [`escape_chat`].
pub fn measure_chat(text: &str) -> usize {
    escape_chat(text).len()
}

/// Whether `text` contains [`SECRET_NAME`].
pub fn contains_secret_name(text: &str) -> bool {
    text.contains(SECRET_NAME)
}

/// Removes invisible characters, replaces control characters with spaces, and trims spaces.
pub fn to_single_line(text: &str) -> String {
    if text.is_ascii() { replace_controls(text) } else { replace_controls(&remove_invisible(text)) }
}

/// Replaces each control character with a space, and trims spaces.
pub(crate) fn replace_controls(text: &str) -> String {
    if scan::find_control_or_any([DELETE], text).is_some() {
        return replace_controls(&text.replace(|char: char| char.is_ascii_control(), " "));
    }
    text.trim_matches(' ').to_owned()
}

/// Converts `text` to one line and truncates it so that [`escape_chat`] yields at most `max_bytes`.
pub fn truncate_text(text: &str, max_bytes: usize) -> String {
    truncate_line(&to_single_line(text), max_bytes)
}

pub(crate) fn truncate_line(line: &str, max_bytes: usize) -> String {
    let mut size = 0;
    let fits = |char: &char| {
        size += measure_chat(char.encode_utf8(&mut [0; 4]));
        size <= max_bytes
    };
    replace_controls(&line.chars().take_while(fits).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chat_text_decodes_to_the_plain_text() {
        let text: String = ('\0'..='\u{ff}').chain(['語', '⚽', '𝄞']).collect();
        let decoded: String = serde_json::from_str(&format!("\"{}\"", escape_chat(&text))).unwrap();
        assert_eq!(decoded, escape_plain(&text));
    }

    #[test]
    fn escaped_text_cannot_close_its_tag() {
        assert_eq!(escape_plain("</question> R&D"), "&lt;/question&gt; R&D");
        assert_eq!(escape_plain(&escape_plain("<b>")), escape_plain("<b>"));
    }
}
