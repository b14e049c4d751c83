//! Detects a prompt that the server shortened without an error.
//!
//! Ollama drops the oldest messages that do not fit the context window, and then cuts what remains. Its reply shows
//! only the number of tokens that it kept. A suspect request is therefore repeated with padding in its oldest user
//! message: the count grows only if that message was kept and the window has room left.

use serde_json::{Value, json};

use super::reply::Reply;

const PADDING_WORD_COUNT: u64 = 32;
/// A prompt of this size fits the smallest default context window, 2,048 tokens.
const ALWAYS_FITTING_BYTES: u64 = 4_096;
/// Prose averages about four bytes per token.
const MAX_BYTES_PER_TOKEN: u64 = 6;
/// Some proxies report a small constant instead of a count.
const MIN_CREDIBLE_TOKENS: u64 = 256;

/// Returns the request that tests whether the prompt was truncated, if `reply` makes that plausible.
pub fn build_probe(request: &Value, reply: &Reply) -> Option<Value> {
    let token_count = reply.prompt_tokens.filter(|count| *count > 0)?;
    let contents = request["messages"].as_array()?.iter().filter_map(|message| message["content"].as_str());
    let byte_count = contents.map(str::len).sum::<usize>() as u64;
    let fills_a_window = token_count.is_power_of_two() || token_count.saturating_add(1).is_power_of_two();
    let has_suspect_count =
        token_count >= MIN_CREDIBLE_TOKENS && (fills_a_window || byte_count / MAX_BYTES_PER_TOKEN > token_count);
    if byte_count <= ALWAYS_FITTING_BYTES || !(reply.is_from_ollama || has_suspect_count) {
        return None;
    }

    let mut probe = request.clone();
    let message = probe["messages"].as_array_mut()?.iter_mut().find(|message| message["role"] == "user")?;
    let padding = " padding".repeat(PADDING_WORD_COUNT as usize);
    message["content"] = json!(format!("{}{padding}", message["content"].as_str()?));
    if let Some(max_tokens) = probe.get_mut("max_tokens") {
        *max_tokens = json!(1);
    }
    Some(probe)
}

/// Whether the padding of the probe failed to raise the token count.
pub fn is_prompt_truncated(reply: &Reply, probe_reply: &Reply) -> bool {
    let counts = reply.prompt_tokens.zip(probe_reply.prompt_tokens);
    counts.is_some_and(|(original, padded)| padded.saturating_sub(original) < PADDING_WORD_COUNT / 2)
}
