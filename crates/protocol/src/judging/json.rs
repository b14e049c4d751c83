//! The strict JSON parser for model replies. Mirrors `Json.sol`: both return the same error for any input, which a
//! general JSON library would not.

use std::borrow::Cow;

use crate::judging::scan;

/// The maximum size of a reply.
pub const MAX_BYTES: usize = 24_000;
const MAX_DEPTH: usize = 8;
const MAX_VALUES: usize = 256;
const MAX_MEMBERS: usize = 16;
const THINK_END: &[u8] = b"</think>";
const INITIAL_ITEM_CAPACITY: usize = 8;
pub(crate) const WHITESPACE: [char; 4] = [' ', '\t', '\n', '\r'];

/// Why a text is not acceptable JSON. Each message follows the name of the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum JsonError {
    /// It exceeds [`MAX_BYTES`].
    #[error("is longer than {MAX_BYTES} bytes")]
    TooLong,
    /// It is not UTF-8.
    #[error("is not UTF-8 text")]
    NotUtf8,
    /// It has a syntax error, or does not contain exactly one value.
    #[error("is not one JSON value")]
    NotJson,
    /// A string has an invalid escape sequence.
    #[error("has a backslash escape that is not valid")]
    BadEscape,
    /// An object repeats a key.
    #[error("gives the same key twice in one object")]
    DuplicateKey,
    /// It exceeds the limit on depth, values or object members.
    #[error("has over {MAX_DEPTH} levels, {MAX_VALUES} values, or {MAX_MEMBERS} keys in one object")]
    TooComplex,
}

/// Implements the codes of the matching Solidity enum: zero is success, then come `JsonError`'s variants, then those
/// listed.
macro_rules! impl_error_codes {
    ($error:ident: $($variant:ident),+) => {
        impl $error {
            /// Every error, ordered by code.
            pub const ALL: &[Self] = &[
                Self::Json($crate::judging::json::JsonError::TooLong),
                Self::Json($crate::judging::json::JsonError::NotUtf8),
                Self::Json($crate::judging::json::JsonError::NotJson),
                Self::Json($crate::judging::json::JsonError::BadEscape),
                Self::Json($crate::judging::json::JsonError::DuplicateKey),
                Self::Json($crate::judging::json::JsonError::TooComplex),
                $(Self::$variant),+
            ];

            /// The code that the contracts store.
            pub fn code(self) -> u8 {
                Self::ALL.iter().take_while(|error| **error != self).count() as u8 + 1
            }

            /// The error with this `code`, or `None` if it is zero or unknown.
            pub fn from_code(code: u8) -> Option<Self> {
                Self::ALL.get(usize::from(code).checked_sub(1)?).copied()
            }
        }
    };
}
pub(crate) use impl_error_codes;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Value<'a> {
    /// true, false, null, a missing member, or a number that is not an `Integer`.
    Other,
    /// One to nine plain digits.
    Integer(u32),
    String(Cow<'a, str>),
    Array(Vec<Self>),
    Object(Vec<Member<'a>>),
}

type Member<'a> = (Cow<'a, str>, Value<'a>);

impl Value<'_> {
    pub fn get(&self, name: &str) -> &Self {
        let Self::Object(members) = self else { return &Self::Other };
        members.iter().find(|(key, _)| key == name).map_or(&Self::Other, |(_, value)| value)
    }

    /// The string, or an empty string for any other type.
    pub fn as_str(&self) -> &str {
        if let Self::String(text) = self { text } else { "" }
    }

    /// The items, or an empty slice for any other type.
    pub fn as_array(&self) -> &[Self] {
        if let Self::Array(items) = self { items } else { &[] }
    }

    pub fn as_integer<T: TryFrom<u32>>(&self) -> Option<T> {
        if let Self::Integer(number) = self { T::try_from(*number).ok() } else { None }
    }
}

/// The JSON in a model's reply.
pub(crate) struct ParsedReply<'a> {
    pub root: Value<'a>,
    /// The JSON text, without any surrounding prose.
    pub text: &'a str,
}

/// Reads a text that is one JSON value and nothing else.
pub(crate) fn parse_document(text: &str) -> Result<Value<'_>, JsonError> {
    let mut parser = JsonParser { text, offset: 0, value_count: 0 };
    let root = parser.parse_value(0)?;
    if parser.peek_token().is_some() { Err(JsonError::NotJson) } else { Ok(root) }
}

/// Reads the JSON object after the last `</think>`, with any prose or fence around it. A second object is
/// [`JsonError::NotJson`] unless it repeats the first.
pub(crate) fn extract_object(reply: &str) -> Result<ParsedReply<'_>, JsonError> {
    let mut parser = JsonParser { text: reply, offset: 0, value_count: 0 };
    // A reply that starts with an object is read from there, so that a string in it may hold the tag.
    let mut start = reply.len() - reply.trim_start_matches(WHITESPACE).len();
    let leading = starts_with_object(&reply[start..]).then(|| parser.parse_value(0)).transpose()?;
    let unread_from = parser.offset.saturating_sub(THINK_END.len());
    let tag = reply.as_bytes()[unread_from..].windows(THINK_END.len()).rposition(|bytes| bytes == THINK_END);
    let thinking_end = tag.map_or(0, |index| unread_from + index + THINK_END.len());
    let root = match leading {
        Some(root) if parser.offset >= thinking_end => root,
        _ => {
            start = find_object(reply, thinking_end);
            // An object inside an unclosed think block is not the answer.
            if reply[thinking_end..start].contains("<think>") {
                return Err(JsonError::NotJson);
            }
            parser.offset = start;
            parser.parse_value(0)?
        }
    };
    let (text, rest) = (&reply[start..parser.offset], &reply[parser.offset..]);
    if has_only_repeats(rest, text) { Ok(ParsedReply { root, text }) } else { Err(JsonError::NotJson) }
}

/// Only a brace before a key starts an object. Any other is prose.
fn starts_with_object(text: &str) -> bool {
    text.strip_prefix('{').is_some_and(|rest| rest.trim_start_matches(WHITESPACE).starts_with('"'))
}

/// The offset of the first object at or after `from`, or the text's length.
fn find_object(text: &str, from: usize) -> usize {
    let mut braces = text[from..].match_indices('{').map(|(offset, _)| from + offset);
    braces.find(|offset| starts_with_object(&text[*offset..])).unwrap_or(text.len())
}

/// Whether each object in `text` is `object`, apart from white space.
fn has_only_repeats(text: &str, object: &str) -> bool {
    if find_object(text, 0) == text.len() {
        return true;
    }
    let [text, object] = [text, object].map(|text| text.replace(WHITESPACE, ""));
    let mut offset = find_object(&text, 0);
    while text[offset..].starts_with(&object) {
        offset = find_object(&text, offset + object.len());
    }
    offset == text.len()
}

struct JsonParser<'a> {
    text: &'a str,
    offset: usize,
    value_count: usize,
}

impl<'a> JsonParser<'a> {
    fn parse_value(&mut self, depth: usize) -> Result<Value<'a>, JsonError> {
        self.value_count += 1;
        match self.peek_token() {
            _ if self.value_count > MAX_VALUES => Err(JsonError::TooComplex),
            Some(b'[' | b'{') if depth == MAX_DEPTH => Err(JsonError::TooComplex),
            Some(b'[') => self.parse_items(b']', |parser, _| parser.parse_value(depth + 1)).map(Value::Array),
            Some(b'{') => {
                self.parse_items(b'}', |parser, earlier| parser.parse_member(earlier, depth + 1)).map(Value::Object)
            }
            Some(b'"') => self.parse_string().map(Value::String),
            Some(b't' | b'f' | b'n')
                if self.consume_literal("true") || self.consume_literal("false") || self.consume_literal("null") =>
            {
                Ok(Value::Other)
            }
            _ => self.parse_number(),
        }
    }

    fn parse_items<T>(
        &mut self,
        closer: u8,
        item: impl Fn(&mut Self, &[T]) -> Result<T, JsonError>,
    ) -> Result<Vec<T>, JsonError> {
        self.offset += 1;
        let mut items = Vec::with_capacity(INITIAL_ITEM_CAPACITY);
        while !self.consume_token(closer) {
            if !items.is_empty() && !self.consume_token(b',') {
                return Err(JsonError::NotJson);
            }
            items.push(item(self, &items)?);
        }
        Ok(items)
    }

    fn parse_member(&mut self, earlier: &[Member], depth: usize) -> Result<Member<'a>, JsonError> {
        if earlier.len() == MAX_MEMBERS {
            return Err(JsonError::TooComplex);
        }
        let key = if self.peek_token() == Some(b'"') { self.parse_string()? } else { return Err(JsonError::NotJson) };
        if earlier.iter().any(|(other, _)| *other == key) {
            return Err(JsonError::DuplicateKey);
        }
        if self.consume_token(b':') { Ok((key, self.parse_value(depth)?)) } else { Err(JsonError::NotJson) }
    }

    fn parse_number(&mut self) -> Result<Value<'a>, JsonError> {
        let start = self.offset;
        self.consume_byte(b'-');
        if !self.consume_byte(b'0') {
            self.skip_digits()?;
        }
        if self.consume_byte(b'.') {
            self.skip_digits()?;
        }
        if self.consume_byte(b'e') || self.consume_byte(b'E') {
            let _signed = self.consume_byte(b'+') || self.consume_byte(b'-');
            self.skip_digits()?;
        }
        let written = &self.text[start..self.offset];
        Ok(written.parse().ok().filter(|_| written.len() <= 9).map_or(Value::Other, Value::Integer))
    }

    fn skip_digits(&mut self) -> Result<(), JsonError> {
        let start = self.offset;
        while let Some(b'0'..=b'9') = self.peek_byte() {
            self.offset += 1;
        }
        if self.offset > start { Ok(()) } else { Err(JsonError::NotJson) }
    }

    /// Borrows from the input unless the string has an escape sequence.
    fn parse_string(&mut self) -> Result<Cow<'a, str>, JsonError> {
        self.offset += 1;
        let mut text = String::new();
        loop {
            let rest = &self.text[self.offset..];
            let run = &rest[..scan::find_control_or_any(*b"\"\\", rest).ok_or(JsonError::NotJson)?];
            self.offset += run.len();
            match self.next_byte() {
                Some(b'"') if text.is_empty() => return Ok(run.into()),
                Some(b'"') => return Ok((text + run).into()),
                Some(b'\\') => text.push_str(run),
                _ => return Err(JsonError::NotJson),
            }
            text.push(self.parse_escape().ok_or(JsonError::BadEscape)?);
        }
    }

    fn parse_escape(&mut self) -> Option<char> {
        match self.next_byte()? {
            byte @ (b'"' | b'\\' | b'/') => Some(byte.into()),
            b'n' => Some('\n'),
            b't' => Some('\t'),
            b'r' => Some('\r'),
            b'b' => Some('\u{8}'),
            b'f' => Some('\u{c}'),
            b'u' => {
                let first = self.parse_code_unit()?;
                char::from_u32(first.into()).or_else(|| {
                    let second = self.consume_literal("\\u").then(|| self.parse_code_unit())??;
                    char::decode_utf16([first, second]).next()?.ok()
                })
            }
            _ => None,
        }
    }

    fn parse_code_unit(&mut self) -> Option<u16> {
        (0..4).try_fold(0, |unit, _| Some(unit << 4 | char::from(self.next_byte()?).to_digit(16)? as u16))
    }

    #[inline(always)]
    fn peek_byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.offset).copied()
    }

    #[inline(always)]
    fn next_byte(&mut self) -> Option<u8> {
        self.peek_byte().inspect(|_| self.offset += 1)
    }

    /// Skips white space and returns the next byte without consuming it.
    fn peek_token(&mut self) -> Option<u8> {
        while let Some(b' ' | b'\t' | b'\n' | b'\r') = self.peek_byte() {
            self.offset += 1;
        }
        self.peek_byte()
    }

    fn consume_token(&mut self, token: u8) -> bool {
        self.peek_token();
        self.consume_byte(token)
    }

    fn consume_byte(&mut self, token: u8) -> bool {
        let found = self.peek_byte() == Some(token);
        self.offset += usize::from(found);
        found
    }

    fn consume_literal(&mut self, word: &str) -> bool {
        self.text[self.offset..].starts_with(word).then(|| self.offset += word.len()).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OBJECT: &str = r#"{"outcome":1}"#;

    fn extract_text(reply: &str) -> Result<&str, JsonError> {
        extract_object(reply).map(|reply| reply.text)
    }

    #[test]
    fn finds_the_object_among_thinking_fences_and_prose() {
        for (before, after) in [
            ("", ""),
            ("Skarn leads.\n</think>\n\n", ""),
            (r#"<think>{"outcome":0, "why": "unfinished</think>"#, ""),
            (r#"{"outcome":0} is wrong.</think>a</think>"#, ""),
            ("The set {a, b} gives:\n```json\n", "\n```\nI hope {this} helps."),
            ("", "\nAgain: { \"outcome\": 1 }"),
        ] {
            assert_eq!(extract_text(&[before, OBJECT, after].concat()), Ok(OBJECT), "{before} {after}");
        }
    }

    #[test]
    fn a_string_in_a_leading_object_may_hold_the_closing_tag() {
        let reply = r#"{"text":"It prints </think> first."}"#;
        assert_eq!(extract_text(reply), Ok(reply));
    }

    #[test]
    fn rejects_unfinished_conflicting_and_truncated_replies() {
        for reply in [
            r#"<think>Perhaps {"outcome":1}, but"#,
            r#"{"outcome":1}</think>"#,
            r#"{"outcome":1} or rather {"outcome":0}"#,
            r#"Here: {"entries":[{"id":"e1"},{"id""#,
            "No JSON.",
        ] {
            assert_eq!(extract_text(reply), Err(JsonError::NotJson), "{reply}");
        }
    }
}
