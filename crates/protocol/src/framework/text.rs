//! Validates and normalizes a framework file's text: UTF-8 with line feeds and no control characters.

use super::error::{FrameworkError, FrameworkErrorKind};
use crate::judging::invisible::{find_invisible, mark_invisible};

const BOM: char = '\u{feff}';

/// Strips a BOM and normalizes line endings, so that the id does not depend on the editor.
pub(super) fn normalize_text(path: &str, bytes: &[u8]) -> Result<String, FrameworkError> {
    let text = decode_utf8(path, bytes)?.trim_start_matches(BOM).replace("\r\n", "\n").replace('\r', "\n");
    reject_control_characters(path, text)
}

/// Accepts only text that [`normalize_text`] would leave unchanged.
pub(super) fn decode_canonical(path: &str, bytes: &[u8]) -> Result<String, FrameworkError> {
    match decode_utf8(path, bytes)? {
        text if text.starts_with(BOM) => Err(FrameworkErrorKind::NotCanonical.in_file(path)),
        text => reject_control_characters(path, text.to_owned()),
    }
}

/// Returns the 1-based line number of the byte at `offset`.
pub(super) fn get_line_number(bytes: &[u8], offset: usize) -> usize {
    1 + bytes[..offset].iter().filter(|&&byte| byte == b'\n').count()
}

pub(super) fn find_line_number(text: &str, needle: &str) -> Option<usize> {
    text.find(needle).map(|offset| get_line_number(text.as_bytes(), offset))
}

fn decode_utf8<'a>(path: &str, bytes: &'a [u8]) -> Result<&'a str, FrameworkError> {
    str::from_utf8(bytes)
        .map_err(|error| FrameworkErrorKind::NotUtf8.at_line(path, Some(get_line_number(bytes, error.valid_up_to()))))
}

fn reject_control_characters(path: &str, text: String) -> Result<String, FrameworkError> {
    match text.bytes().enumerate().find(|(_, byte)| byte.is_ascii_control() && !b"\n\t".contains(byte)) {
        Some((offset, byte)) => {
            Err(FrameworkErrorKind::ControlCharacter(byte)
                .at_line(path, Some(get_line_number(text.as_bytes(), offset))))
        }
        None => Ok(text),
    }
}

/// Returns the first invisible character and its line number.
pub(super) fn find_first_invisible(text: &str) -> Option<(char, usize)> {
    let (offset, character) = find_invisible(text)?;
    Some((character, get_line_number(text.as_bytes(), offset)))
}

/// Replaces each invisible character with `[U+XXXX]`, to display a framework that skipped the authoring checks.
pub fn escape_invisible(text: &str) -> String {
    let escape = |(_, character, is_invisible): (usize, char, bool)| match is_invisible {
        true => format!("[U+{:04X}]", u32::from(character)),
        false => character.to_string(),
    };
    mark_invisible(text).map(escape).collect()
}
