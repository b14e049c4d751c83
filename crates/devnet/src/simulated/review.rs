//! Answers a request to review a market's rules, by searching them for a fixed list of words.

use construe_protocol::judging::preview::REVIEW_HEADING;
use serde_json::{Value, json};

use super::judge::LABEL;
use super::reading::{MissingSectionError, extract_section};

const VAGUE_WORDS: [&str; 12] = [
    "best",
    "better",
    "credible",
    "greatest",
    "major",
    "official",
    "significant",
    "soon",
    "substantial",
    "successful",
    "valuable",
    "widely",
];

/// `method` is the system message, and `prompt` the user message. It never reports a conflict with the framework.
pub fn build_review(method: &str, prompt: &str) -> Result<Value, MissingSectionError> {
    if !method.starts_with(REVIEW_HEADING) {
        return Err(MissingSectionError("framework"));
    }
    let text = [extract_section(prompt, "question")?, extract_section(prompt, "criteria")?].join(" ");
    let build_finding = |vague_word: &&str| {
        let mut words = text.split(|character: char| !character.is_alphanumeric() && character != '-');
        Some(json!({
            "kind": "ambiguity",
            "quote": words.find(|word| word.eq_ignore_ascii_case(vague_word))?,
            "problem": format!("{LABEL} This word is on its list of vague words."),
            "fix": "Say how it is measured, and by whom.",
        }))
    };
    Ok(json!({ "findings": VAGUE_WORDS.iter().filter_map(build_finding).collect::<Value>() }))
}
