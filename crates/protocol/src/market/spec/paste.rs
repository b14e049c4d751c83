//! Splits a market that was copied from another platform into its question, rules and outcomes.

use alloy_primitives::B256;

use super::sources::{parse_sources, trim_punctuation};
use super::text::{clean_text, split_names};
use crate::framework::shipped::{EVENT_BY_DATE, WEIGHT_OF_EVIDENCE};

/// Several times the largest market that any back end accepts.
pub(super) const MAX_PASTE_BYTES: usize = 65_536;
/// A longer first line without a question mark is a paragraph of rules.
const MAX_TITLE_CHARS: usize = 160;
/// A breadcrumb, a volume or a button has at most this many words.
const MAX_CAPTION_WORDS: usize = 6;
const QUESTION_LABELS: &str = "question|title|market|q";
const RULES_LABELS: &str = "rules|rules summary|market rules|resolution rules|criteria|resolution criteria|description";
const OUTCOME_LABELS: &str = "outcomes|options|answers|choices";
const BUTTON_CAPTIONS: &str = "show more|show less|propose resolution|view full rules";
const CLAIM_OPENERS: &str = "is|are|was|were|do|does|did|has|have";
const CHOICE_OPENERS: &str = "who|which|what|where|when|how";
/// Without a scheme, `www.` or a path, only these endings make a word a host name.
const COMMON_DOMAINS: &str = "com|org|net|gov|edu|int|io|ai";

/// The kind of a question, which selects its framework.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuestionKind {
    /// Whether something happens by a date.
    Event,
    /// Which of several candidates is the answer.
    Choice,
    /// Whether a statement is true.
    Claim,
    /// A question that takes interpretation.
    Judgment,
}

/// The parts of a pasted market. It has no closing time, since rules name several dates and rarely say which is that.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PastedMarket {
    /// The question, on one line.
    pub question: String,
    /// The rules, with their wording and paragraphs unchanged.
    pub criteria: String,
    /// The listed outcomes. Empty if there is no list, or if it is Yes and No.
    pub outcomes: Vec<String>,
    /// The captions of the copied page, which are in no other field.
    pub omitted_lines: Vec<String>,
    /// The kind that the wording suggests.
    pub kind: QuestionKind,
}

/// Why pasted text is not a market.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PasteError {
    /// It exceeds the size limit.
    #[error("This is far longer than any market can be. Paste one question and its rules.")]
    TooLong,
    /// It is blank, or starts with the rules.
    #[error("No question was found. Put the question on the first line, and its rules below it.")]
    NoQuestion,
}

impl QuestionKind {
    /// Returns the id of the shipped framework that is written for this kind.
    pub fn get_framework_id(self) -> B256 {
        if self == Self::Event { EVENT_BY_DATE.id } else { WEIGHT_OF_EVIDENCE.id }
    }
}

impl PastedMarket {
    /// Parses a question followed by its rules, with or without labels, Markdown headings or a page's captions.
    pub fn parse(text: &str) -> Result<Self, PasteError> {
        if text.len() > MAX_PASTE_BYTES {
            return Err(PasteError::TooLong);
        }
        // A tab separates the cells of a spreadsheet row, unless it follows a bullet or a label.
        let is_row = text.trim().lines().count() == 1;
        let text = clean_text(&if is_row { text.replacen('\t', "\n", 1) } else { text.to_owned() });
        let lines: Vec<&str> = text.lines().map(str::trim_end).collect();
        let mut omitted_lines = Vec::new();
        let (question, mut body) = split_question(&lines, &mut omitted_lines).ok_or(PasteError::NoQuestion)?;
        let mut outcomes = extract_outcomes(&mut body);
        let criteria = join_rules(&body, &mut omitted_lines);

        let has_outcome = |label| outcomes.iter().any(|outcome| outcome.eq_ignore_ascii_case(label));
        // Kalshi asks an open question, and names what Yes means after it.
        let is_binary = outcomes.len() == 2 && has_outcome("yes") && has_outcome("no") || question.contains("[Yes:");
        if is_binary {
            outcomes.clear();
        }
        let opener = question.split([' ', '\'', '’']).next().unwrap_or_default();
        let is_open_question = is_listed(CHOICE_OPENERS, opener) && !is_binary && !mentions_yes(&criteria);
        let kind = if !outcomes.is_empty() || is_open_question {
            QuestionKind::Choice
        } else if is_listed(CLAIM_OPENERS, opener) {
            QuestionKind::Claim
        } else {
            QuestionKind::Event
        };
        Ok(Self { question, criteria, outcomes, omitted_lines, kind })
    }
}

/// Returns the web addresses in `text` as source prefixes, in order and without duplicates.
pub fn find_mentioned_sources(text: &str) -> Vec<String> {
    let text = clean_text(&text[..text.floor_char_boundary(MAX_PASTE_BYTES)]);
    let text = text.replace("](", " (").replace("(http", " (http");
    let mut addresses = Vec::new();
    for word in text.split_whitespace() {
        let word = word.find("https://").or(word.find("http://")).map_or(word, |start| &word[start..]);
        let word = trim_punctuation(word.trim_end_matches([',', ';', '.', '*']));
        let word = word.trim_end_matches("’s").trim_end_matches("'s").trim_end_matches([',', ';']);
        let (host, path) = word.split_once('/').unwrap_or((word, ""));
        let has_domain =
            host.rsplit_once('.').is_some_and(|(_, top)| is_listed(COMMON_DOMAINS, top) || !path.is_empty());
        let is_address = word.contains("://") || !host.contains('@') && (host.starts_with("www.") || has_domain);
        addresses.extend(is_address.then_some(word));
    }
    parse_sources(&addresses.join("\n")).prefixes
}

/// Returns the question, and the lines after it.
fn split_question<'a>(lines: &[&'a str], omitted_lines: &mut Vec<String>) -> Option<(String, Vec<&'a str>)> {
    let get_title = |line: &'a str| strip_markup(strip_label(QUESTION_LABELS, line).unwrap_or(line));
    let is_heading = |line: &str| strip_label(RULES_LABELS, line).or(strip_label(OUTCOME_LABELS, line)).is_some();
    // Breadcrumbs may precede a question. Without a question mark or a heading of rules nearby, the first line is the title.
    let precedes_question = |line: &str| is_caption(line) && !line.contains('?') && !is_heading(line);
    let after_captions = lines.iter().position(|line| !precedes_question(line));
    let is_question = |&index: &usize| {
        let (line, mut following) = (lines[index], lines[index + 1..].iter().take_while(|line| is_caption(line)));
        let precedes_rules = !line.ends_with('.') && following.any(|line| strip_label(RULES_LABELS, line) == Some(""));
        (ends_question(get_title(line)) || precedes_rules) && !is_continuation(line) && !is_heading(line)
    };
    let mut index = after_captions.filter(is_question).or(lines.iter().position(|line| !get_title(line).is_empty()))?;
    omitted_lines.extend(lines[..index].iter().map(|line| get_title(line).to_owned()).filter(|line| !line.is_empty()));

    let mut title = get_title(lines[index]);
    let mut body = Vec::new();
    if !ends_question(title)
        && let Some(end) = title.find("? ")
    {
        body.push(title[end + 1..].trim_start());
        title = &title[..=end];
    }
    let is_rules = title.chars().count() > MAX_TITLE_CHARS || title.to_ascii_lowercase().starts_with("this market");
    if is_heading(lines[index]) || is_rules && !title.contains('?') {
        return None;
    }
    let mut question = title.to_owned();
    // A question that was wrapped continues up to its question mark.
    let mut following = lines[index + 1..].iter().take(3).take_while(|line| !line.is_empty() && !is_heading(line));
    if !question.contains('?')
        && let Some(last_offset) = following.position(|line| ends_question(line))
    {
        for _ in 0..=last_offset {
            index += 1;
            question = [&question, " ", lines[index].trim_start()].concat();
        }
    }
    body.extend(&lines[index + 1..]);
    Some((question, body))
}

/// Removes a labelled list of outcomes from `body`, and returns its items. A list of fewer than two stays.
fn extract_outcomes(body: &mut Vec<&str>) -> Vec<String> {
    let Some(start) = body.iter().position(|line| strip_label(OUTCOME_LABELS, line).is_some()) else {
        return Vec::new();
    };
    let inline_list = strip_label(OUTCOME_LABELS, body[start]).unwrap_or_default();
    let (mut outcomes, mut end) = (split_names(&inline_list.replace(" / ", "\n")), start + 1);
    if outcomes.is_empty() {
        end += body[end..].iter().take_while(|line| line.is_empty()).count();
        let is_item = |line: &&&str| !line.is_empty() && strip_label(RULES_LABELS, line).is_none();
        outcomes.extend(body[end..].iter().take_while(is_item).map(|line| strip_bullet(line).to_owned()));
        end += outcomes.len();
    }
    if outcomes.len() < 2 {
        return Vec::new();
    }
    body.drain(start..end);
    outcomes
}

/// Joins `body` without the label of the rules, the captions before that label, and the captions of buttons.
fn join_rules(body: &[&str], omitted_lines: &mut Vec<String>) -> String {
    let label_index = body.iter().position(|line| strip_label(RULES_LABELS, line).is_some());
    // After a paragraph, the label is a subheading of the rules.
    let label_index = label_index.filter(|&index| body[..index].iter().all(|line| is_caption(line)));
    let mut kept_lines = Vec::new();
    for (index, &line) in body.iter().enumerate() {
        if Some(index) == label_index {
            kept_lines.extend(strip_label(RULES_LABELS, line));
        } else if Some(index) < label_index || is_listed(BUTTON_CAPTIONS, line.trim()) {
            omitted_lines.extend((!line.is_empty()).then(|| line.trim().to_owned()));
        } else {
            kept_lines.push(line);
        }
    }
    kept_lines.join("\n").trim().to_owned()
}

/// Returns what follows one of `labels` in `line`: the text after its colon, or nothing if it is a heading.
fn strip_label<'a>(labels: &str, line: &'a str) -> Option<&'a str> {
    let (label, rest) = line.split_once(':').unwrap_or((line, ""));
    is_listed(labels, strip_markup(label)).then(|| rest.trim_start_matches('*').trim())
}

fn strip_markup(line: &str) -> &str {
    let line = line.trim();
    let heading = line.trim_start_matches('#');
    (if heading.starts_with(' ') { heading } else { line }).trim_matches(['*', ' '])
}

/// Removes a leading `-`, `*`, `•`, `1.` or `1)` that a space follows.
fn strip_bullet(line: &str) -> &str {
    let is_bullet = |marker: &str| {
        matches!(marker, "-" | "*" | "•") || marker.strip_suffix(['.', ')']).is_some_and(|n| n.parse::<u8>().is_ok())
    };
    line.trim().split_once(' ').filter(|(marker, _)| is_bullet(marker)).map_or(line, |(_, rest)| rest).trim()
}

/// Whether `word` is in `list`, whose items are separated by `|`, in any letter case.
pub(super) fn is_listed(list: &str, word: &str) -> bool {
    list.split('|').any(|item| item.eq_ignore_ascii_case(word))
}

fn is_caption(line: &str) -> bool {
    line.split_whitespace().count() <= MAX_CAPTION_WORDS
}

fn is_continuation(line: &str) -> bool {
    line.trim_start().starts_with(|first: char| first.is_lowercase() || first.is_ascii_digit())
}

fn ends_question(line: &str) -> bool {
    line.ends_with(['?', '？']) || line.ends_with([']', ')']) && (line.contains("? [") || line.contains("? ("))
}

fn mentions_yes(criteria: &str) -> bool {
    criteria.split(|character: char| !character.is_ascii_alphabetic()).any(|word| word.eq_ignore_ascii_case("yes"))
}
