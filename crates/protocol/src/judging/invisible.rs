//! Detects characters that a model reads but that are not rendered. Mirrors `Invisible.sol`.
//!
//! Joiners, direction marks and variation selectors are part of scripts and emoji, so one is kept where it touches a
//! visible non-ASCII character.

#[derive(Clone, Copy, PartialEq, Eq)]
enum CharacterClass {
    Ascii,
    Visible,
    Joiner,
    Invisible,
    LineSeparator,
}

fn classify_character(char: char) -> CharacterClass {
    match u32::from(char) {
        0..=0x7f => CharacterClass::Ascii,
        0x85 | 0x2028 | 0x2029 => CharacterClass::LineSeparator,
        0x61c | 0x180b..=0x180f | 0x200c..=0x200f | 0xfe00..=0xfe0f | 0xe0100..=0xe01ef => CharacterClass::Joiner,
        0x80..=0x9f | 0x34f | 0x115f | 0x1160 | 0x17b4 | 0x17b5 | 0x200b | 0x202a..=0x202e | 0x2060..=0x206f => {
            CharacterClass::Invisible
        }
        0x3164 | 0xfeff | 0xffa0 | 0xfff9..=0xfffb | 0x1d173..=0x1d17a | 0xe0000..=0xe0fff => CharacterClass::Invisible,
        _ => CharacterClass::Visible,
    }
}

/// Yields each character with its byte offset and whether the contracts reject it at that position.
pub fn mark_invisible(text: &str) -> impl Iterator<Item = (usize, char, bool)> {
    let is_visible =
        |neighbour: Option<char>| neighbour.is_some_and(|char| classify_character(char) == CharacterClass::Visible);
    text.char_indices().map(move |(offset, char)| {
        let is_invisible = match classify_character(char) {
            CharacterClass::Ascii | CharacterClass::Visible => false,
            CharacterClass::Joiner => {
                !is_visible(text[..offset].chars().next_back()) && !is_visible(text[offset..].chars().nth(1))
            }
            CharacterClass::Invisible | CharacterClass::LineSeparator => true,
        };
        (offset, char, is_invisible)
    })
}

/// Whether every character is visible at any position. It decodes only those that are not ASCII.
fn is_all_visible(text: &str) -> bool {
    const MIN_LEAD_BYTE: u8 = 0xc0;
    let (bytes, mut offset) = (text.as_bytes(), 0);
    while offset < bytes.len() {
        if bytes[offset] >= MIN_LEAD_BYTE
            && text[offset..].chars().next().map(classify_character) != Some(CharacterClass::Visible)
        {
            return false;
        }
        offset += 1;
    }
    true
}

/// The first invisible character, with its byte offset.
pub fn find_invisible(text: &str) -> Option<(usize, char)> {
    if is_all_visible(text) {
        return None;
    }
    mark_invisible(text).find_map(|(offset, char, is_invisible)| is_invisible.then_some((offset, char)))
}

/// Removes invisible characters. Line separators become spaces.
pub fn remove_invisible(text: &str) -> String {
    if is_all_visible(text) {
        return text.to_owned();
    }
    let replace = |(_, char, is_invisible): (usize, char, bool)| match is_invisible {
        true => (classify_character(char) == CharacterClass::LineSeparator).then_some(' '),
        false => Some(char),
    };
    mark_invisible(text).filter_map(replace).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_what_scripts_and_emoji_need() {
        for text in [
            "می\u{200c}خواهم",
            "❤\u{fe0f}\u{200d}🔥",
            "1\u{fe0f}\u{20e3}",
            "葛\u{e0100}飾",
            "שלום\u{200f}!",
            "co\u{ad}op",
        ] {
            assert_eq!(find_invisible(text), None, "{text:?}");
        }
    }

    #[test]
    fn removes_hidden_text() {
        assert_eq!(remove_invisible("Yes\u{e004e}\u{e006f} \u{202e}oN\u{202c}\u{200b}"), "Yes oN");
        assert_eq!(remove_invisible("a\u{200d}b\u{2028}é\u{fe00}\u{fe01}\u{fe02}."), "ab é\u{fe00}.");
        assert_eq!(find_invisible("é\u{feff}"), Some((2, '\u{feff}')));
    }
}
