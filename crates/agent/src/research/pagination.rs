//! Splits a text into parts that fit a reader's prompt.

use crate::text::{truncate, wrap_in_tag};

pub const MAX_PART_BYTES: usize = 12_000;

/// A text as one or more parts, which end at a line break where possible.
pub struct Parts<'a>(Vec<&'a str>);

impl<'a> Parts<'a> {
    pub fn split(mut text: &'a str) -> Self {
        let mut parts = Vec::new();
        while text.len() > MAX_PART_BYTES {
            let prefix = truncate(text, MAX_PART_BYTES);
            let find_break = |separator| prefix.rfind(separator).filter(|offset| *offset > MAX_PART_BYTES / 2);
            let (part, rest) = text.split_at(find_break('\n').or_else(|| find_break(' ')).unwrap_or(prefix.len()));
            parts.push(part);
            text = rest;
        }
        parts.push(text);
        Self(parts)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Returns the nearest valid part number. Numbers start at 1.
    pub fn clamp_number(&self, number: usize) -> usize {
        number.clamp(1, self.count())
    }

    pub fn get_text(&self, number: usize) -> &'a str {
        self.0[self.clamp_number(number) - 1]
    }

    /// Returns a part for a prompt, in `tag`.
    pub fn format_part(&self, tag: &str, number: usize) -> String {
        format!("Part {} of {}.\n{}", self.clamp_number(number), self.count(), wrap_in_tag(tag, self.get_text(number)))
    }

    /// Returns the numbers of the parts that contain `query`, ignoring case.
    pub fn find_parts(&self, query: &str) -> Vec<usize> {
        let query = query.to_lowercase();
        (1..=self.count()).filter(|number| self.get_text(*number).to_lowercase().contains(&query)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_concatenate_to_the_text() {
        let text = "A line é.\n".repeat(2_000) + &"語".repeat(9_000);
        let parts = Parts::split(&text);
        assert_eq!(parts.0.concat(), text);
        assert!(parts.get_text(1).ends_with("é.") && parts.0.iter().all(|part| part.len() <= MAX_PART_BYTES));
        assert_eq!([parts.get_text(0), parts.get_text(99)], [parts.0[0], parts.0[parts.count() - 1]]);
    }
}
