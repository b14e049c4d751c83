//! Renders the fragments that prompts share. Mirrors `Render.sol`.

use crate::judging::escape;
use crate::judging::panel::get_permuted_index;
use crate::terms::Terms;

/// The format of a prompt, which determines how texts and line breaks are escaped.
#[derive(Clone, Copy)]
pub enum PromptFormat {
    /// Plain text.
    Agent,
    /// The content of a JSON string.
    Chat,
}

impl PromptFormat {
    /// Renders the question, criteria and outcomes, which are all that a court sees of a market.
    pub fn render_question(self, terms: &Terms) -> String {
        let labels = self.render_outcome_lines(terms, "Unresolvable").concat();
        self.render_wording(terms) + &self.render_section("outcomes", &labels)
    }

    pub fn render_market(self, terms: &Terms) -> String {
        self.render_question(terms) + &self.render_context(terms)
    }

    /// Renders the question and the criteria.
    pub fn render_wording(self, terms: &Terms) -> String {
        self.render_field("question", &terms.question) + &self.render_field("criteria", &terms.criteria)
    }

    /// Renders one numbered line for each outcome, and one more for `last_label`.
    pub fn render_outcome_lines(self, terms: &Terms, last_label: &str) -> Vec<String> {
        let labels = terms.outcomes.iter().map(String::as_str).chain([last_label]);
        labels.enumerate().map(|(index, label)| self.render_line(&format!("{index}: {label}"))).collect()
    }

    /// Renders the close, the subjects and the citation prefix.
    pub fn render_context(self, terms: &Terms) -> String {
        [
            self.render_field("as_of", &format_iso_time(terms.resolution_time)),
            self.render_section("subjects", &self.render_lines(&terms.dossier_subjects)),
            self.render_field("citation_prefix", &terms.dossier_path_prefix),
        ]
        .concat()
    }

    /// Renders `text` escaped inside `tag`, on one line.
    pub fn render_field(self, tag: &str, text: &str) -> String {
        ["<", tag, ">", &self.escape_text(text), "</", tag, ">", self.line_break()].concat()
    }

    /// `body` must be complete lines that are already escaped.
    pub fn render_section(self, tag: &str, body: &str) -> String {
        ["<", tag, ">", self.line_break(), body, "</", tag, ">", self.line_break()].concat()
    }

    pub fn render_line(self, text: &str) -> String {
        self.escape_text(text) + self.line_break()
    }

    pub fn render_lines(self, texts: &[String]) -> String {
        texts.iter().map(|text| self.render_line(text)).collect()
    }

    fn line_break(self) -> &'static str {
        match self {
            Self::Agent => "\n",
            Self::Chat => "\\n",
        }
    }

    fn escape_text(self, text: &str) -> String {
        match self {
            Self::Agent => escape::escape_plain(text),
            Self::Chat => escape::escape_chat(text),
        }
    }
}

/// `system` and `user` must already be escaped for chat.
pub fn render_messages(system: &str, user: &str) -> String {
    [SYSTEM_PREFIX, system, USER_PREFIX, user, MESSAGES_SUFFIX].concat()
}

/// Concatenates `lines` in the order in which `seat` reads them.
pub fn join_lines(lines: &[String], seat: u8) -> String {
    (0..lines.len()).map(|position| lines[get_permuted_index(seat, position, lines.len())].as_str()).collect()
}

pub const SYSTEM_PREFIX: &str = r#"[{"role":"system","content":""#;
pub const USER_PREFIX: &str = r#""},{"role":"user","content":""#;
pub const MESSAGES_SUFFIX: &str = r#""}]"#;

/// Formats a Unix `timestamp` in the form `2027-05-03T14:00:00Z`.
pub fn format_iso_time(timestamp: u32) -> String {
    let is_leap = |year: u32| year.is_multiple_of(4) && year != 2100;
    let (mut year, mut month, mut day) = (1970, 1, timestamp / 86_400);
    while day >= 365 + u32::from(is_leap(year)) {
        (year, day) = (year + 1, day - 365 - u32::from(is_leap(year)));
    }
    loop {
        let length = match month {
            2 => 28 + u32::from(is_leap(year)),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        if day < length {
            break;
        }
        (month, day) = (month + 1, day - length);
    }
    let (hour, minute, second) = (timestamp / 3_600 % 24, timestamp / 60 % 60, timestamp % 60);
    format!("{year}-{month:02}-{:02}T{hour:02}:{minute:02}:{second:02}Z", day + 1)
}

#[cfg(test)]
mod tests {
    use super::format_iso_time;

    #[test]
    fn writes_utc_dates_over_the_whole_range() {
        assert_eq!(format_iso_time(0), "1970-01-01T00:00:00Z");
        assert_eq!(format_iso_time(951_868_799), "2000-02-29T23:59:59Z");
        assert_eq!(format_iso_time(u32::MAX), "2106-02-07T06:28:15Z");
    }
}
