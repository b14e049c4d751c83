//! Adapts a request to a server that rejects one of its optional parameters.

use serde_json::Value;

/// Sampling parameters that a job can run without.
pub const OPTIONAL_PARAMETERS: [&str; 3] = ["reasoning_effort", "seed", "temperature"];

/// Returns the parameter of `request` that an error with `status` and `message` rejects, if the request is valid
/// without it.
pub fn find_rejected_parameter(request: &Value, status: u16, message: &str) -> Option<&'static str> {
    let message = message.to_ascii_lowercase();
    let is_sent = |name: &&str| request.get(*name).is_some();
    // With `require_parameters`, this is OpenRouter's answer if no single provider supports all of them.
    if status == 404 && message.contains("requested parameters") {
        return ["reasoning_effort", "provider"].into_iter().find(is_sent);
    }
    if !matches!(status, 400 | 422) {
        return None;
    }
    let named = OPTIONAL_PARAMETERS.into_iter().filter(|name| message.contains(name));
    let renamed = message.contains("max_completion_tokens").then_some("max_tokens");
    // Ollama rejects `reasoning_effort` for a model that cannot reason, without naming the parameter.
    named.chain(renamed).chain(["reasoning_effort"]).find(is_sent)
}

/// Removes `parameter` from `request`. `max_tokens` is renamed instead, as OpenAI's reasoning models require.
pub fn remove_parameter(request: &mut Value, parameter: &str) {
    let value = request.as_object_mut().and_then(|members| members.remove(parameter));
    if let Some(max_tokens) = value.filter(|_| parameter == "max_tokens") {
        request["max_completion_tokens"] = max_tokens;
    }
}
