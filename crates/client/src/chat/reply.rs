//! Parses the variants of a chat completion that OpenAI-compatible servers send.

use serde_json::{Map, Value, json};

/// Why a response body is not a completion.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReplyError {
    /// The body reports an error.
    #[error("the server reported status {status}")]
    Reported {
        /// The HTTP status that the error stands for.
        status: u16,
        /// The server's message, which can contain the API key.
        message: String,
    },
    /// The body has no assistant message.
    #[error("choices[0].message is missing")]
    MissingMessage,
}

/// The first choice of a completion.
pub struct Reply {
    /// The content, without reasoning parts.
    pub text: String,
    /// The reasoning, if the server sent it separately.
    pub reasoning: String,
    /// In lower case, and empty if the server sent none.
    pub finish_reason: String,
    /// The prompt's length as the server counted it.
    pub prompt_tokens: Option<u64>,
    /// Whether the server identifies itself as Ollama.
    pub is_from_ollama: bool,
    /// The assistant message as received.
    pub message: Map<String, Value>,
}

impl Reply {
    /// Fails if `completion` reports an error, which OpenRouter and other gateways do with status 200.
    pub fn parse(completion: &Value) -> Result<Self, ReplyError> {
        let completion = completion.get(0).unwrap_or(completion);
        let choice = &completion["choices"][0];
        let is_error =
            |error: &&Value| !error.is_null() && ![json!(""), json!({}), json!([]), json!(false)].contains(error);
        if let Some(error) = [&completion["error"], &completion["errors"], &choice["error"]].into_iter().find(is_error)
        {
            let code = &error.get(0).unwrap_or(error)["code"];
            let status = code.as_u64().or_else(|| code.as_str()?.parse().ok()).filter(|code| (400..600).contains(code));
            let status = status.map_or(502, |code| code as u16);
            return Err(ReplyError::Reported { status, message: find_error_message(error) });
        }
        let finish_reason = choice["finish_reason"].as_str().unwrap_or_default().to_ascii_lowercase();
        if matches!(finish_reason.as_str(), "error" | "abort" | "insufficient_system_resource") {
            return Err(ReplyError::Reported { status: 502, message: format!("finish_reason is {finish_reason:?}") });
        }
        let message = &choice["message"];
        if !message.is_object() && finish_reason.is_empty() {
            return Err(ReplyError::MissingMessage);
        }

        // OpenRouter and Ollama use `reasoning`, llama.cpp `reasoning_content`, and Mistral a content part.
        let parts = message["content"].as_array().into_iter().flatten();
        let reasoning = [&message["reasoning"], &message["reasoning_content"]]
            .into_iter()
            .chain(parts.map(|part| &part["thinking"]))
            .map(join_text_parts)
            .find(|reasoning| !reasoning.is_empty());
        Ok(Self {
            text: join_text_parts(&message["content"]),
            reasoning: reasoning.unwrap_or_default(),
            finish_reason,
            prompt_tokens: completion["usage"]["prompt_tokens"].as_u64(),
            is_from_ollama: completion["system_fingerprint"] == "fp_ollama",
            message: message.as_object().cloned().unwrap_or_default(),
        })
    }

    /// Whether generation stopped at a token limit.
    pub fn is_truncated(&self) -> bool {
        matches!(self.finish_reason.as_str(), "length" | "max_tokens" | "model_length")
    }

    /// Whether a content filter or the model withheld the answer.
    pub fn is_refused(&self) -> bool {
        let refusal = self.message.get("refusal").and_then(Value::as_str).unwrap_or_default();
        self.finish_reason.starts_with("content_filter") || self.finish_reason == "refusal" || !refusal.is_empty()
    }
}

/// Concatenates `content`, which is a string or an array of parts. Parts of other types than text are skipped.
fn join_text_parts(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().map(join_text_parts).collect(),
        Value::Object(_) if matches!(content["type"].as_str(), None | Some("text" | "output_text")) => {
            join_text_parts(&content["text"])
        }
        _ => String::new(),
    }
}

/// Returns the message of a JSON error body.
///
/// It is in `error.message` (OpenAI, llama.cpp), `error` (Firecrawl, Ollama), `message` (vLLM, Mistral), `detail`
/// (FastAPI) or `errors` (Cloudflare). Gemini wraps the body in an array, and OpenRouter adds the provider's body.
pub fn find_error_message(body: &Value) -> String {
    match body {
        Value::Null => String::new(),
        Value::String(message) => message.clone(),
        Value::Array(errors) => errors.iter().map(find_error_message).collect::<Vec<_>>().join("; "),
        _ => {
            let member = ["error", "errors", "message", "detail"].iter().find(|key| !body[**key].is_null());
            let message = member.map_or_else(|| body.to_string(), |key| find_error_message(&body[*key]));
            match body["metadata"]["raw"].as_str() {
                Some(provider_message) => format!("{message}: {provider_message}"),
                None => message,
            }
        }
    }
}
