//! Reads the parts of a prompt, as a model is told to.

pub use construe_protocol::judging::prompt::sections::{MissingSectionError, extract_lines, extract_section};

fn split_words(text: &str) -> Vec<String> {
    let breaks = |character: char| !character.is_alphanumeric() && character != '+';
    text.split(breaks).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// Where `text` first has a word of `name`, counted in words. Short words count only as a whole name.
pub fn find_mention(text: &str, name: &str) -> Option<usize> {
    let name = split_words(name);
    split_words(text).iter().position(|word| name.contains(word) && (name.len() == 1 || word.len() > 3))
}

/// Whether one name is part of the other, as "Yamal" is of "Lamine Yamal".
pub fn is_same_name(left: &str, right: &str) -> bool {
    let (left, right) = (split_words(left), split_words(right));
    let within =
        |part: &[String], whole: &[String]| !part.is_empty() && whole.windows(part.len()).any(|run| run == part);
    within(&left, &right) || within(&right, &left)
}
