//! Finds the tool calls in a reply, and rewrites the reply into a message that every server accepts back.

use construe_client::chat::Reply;
use serde_json::{Deserializer, Value, json};

/// Bounds the search for JSON in a reply's text, which is quadratic in the worst case.
const MAX_OBJECT_CANDIDATES: usize = 200;

/// A tool call before validation.
pub struct RawCall {
    /// `None` for a call in the reply's text, whose result is sent as a user message.
    pub id: Option<String>,
    pub name: String,
    /// An object, or the string in which the server encoded one.
    pub arguments: Value,
}

/// Returns the calls in `reply` and the assistant message for the history.
///
/// The message keeps unknown fields, since some providers require their reasoning signatures back. `turn` makes
/// generated call IDs unique.
pub fn parse_calls(reply: Reply, turn: usize) -> (Vec<RawCall>, Value) {
    let Reply { text, mut message, .. } = reply;
    let legacy_call = message.remove("function_call").filter(Value::is_object);
    let mut tool_calls = match message.remove("tool_calls") {
        Some(Value::Array(calls)) if !calls.is_empty() => calls,
        Some(call @ Value::Object(_)) => vec![call],
        _ => Vec::from_iter(legacy_call.map(|function| json!({ "function": function }))),
    };
    tool_calls.retain(|call| call["function"].is_object());

    let mut message = Value::Object(message);
    message["role"] = json!("assistant");
    if tool_calls.is_empty() {
        // Several servers reject an assistant message that has neither content nor calls.
        message["content"] = json!(if text.trim().is_empty() { "(empty)" } else { &text });
        return (find_calls_in_text(&text), message);
    }
    if !text.is_empty() {
        message["content"] = json!(text);
    }
    let mut calls: Vec<RawCall> = Vec::new();
    for tool_call in &mut tool_calls {
        let is_unique = |id: &&str| !id.is_empty() && calls.iter().all(|call| call.id.as_deref() != Some(id));
        let id = tool_call["id"].as_str().filter(is_unique).map(str::to_owned);
        // Mistral's chat template requires nine alphanumeric characters.
        let id = id.unwrap_or_else(|| format!("call{turn:03}{:02}", calls.len()));
        let name = normalize_name(tool_call["function"]["name"].as_str().unwrap_or_default());
        let arguments = tool_call["function"]["arguments"].take();
        tool_call["function"]["arguments"] = json!(encode_arguments(&arguments));
        tool_call["function"]["name"] = json!(name);
        tool_call["id"] = json!(id);
        tool_call["type"] = json!("function");
        calls.push(RawCall { id: Some(id), name, arguments });
    }
    message["tool_calls"] = json!(tool_calls);
    (calls, message)
}

/// Returns `arguments` as a JSON object in a string. vLLM and llama.cpp reject a history with anything else.
fn encode_arguments(arguments: &Value) -> String {
    match arguments {
        Value::Object(_) => arguments.to_string(),
        Value::String(text) => match serde_json::from_str(text) {
            Ok(Value::Object(_)) => text.clone(),
            parsed => encode_arguments(&parsed.unwrap_or_default()),
        },
        _ => "{}".to_owned(),
    }
}

/// Removes the namespace and the control tokens that some servers leave in a tool's name.
fn normalize_name(name: &str) -> String {
    let name = name.split("<|").next().unwrap_or(name);
    name.rsplit('.').next().unwrap_or(name).trim().to_ascii_lowercase()
}

/// Finds `{"TOOL": {...}}`, the constrained form, and `{"name": "TOOL", "arguments": {...}}`, which a server without
/// a matching tool parser leaves in the text. Reasoning is skipped.
fn find_calls_in_text(text: &str) -> Vec<RawCall> {
    let mut rest = text.rsplit("</think>").next().unwrap_or(text);
    let mut calls = Vec::new();
    for _ in 0..MAX_OBJECT_CANDIDATES {
        let Some(start) = rest.find('{') else { break };
        let mut values = Deserializer::from_str(&rest[start..]).into_iter::<Value>();
        let Some(Ok(Value::Object(mut object))) = values.next() else {
            rest = &rest[start + 1..];
            continue;
        };
        rest = &rest[start + values.byte_offset()..];
        let arguments = object.remove("arguments").or_else(|| object.remove("parameters"));
        let call = match (object.get("name").and_then(Value::as_str), arguments) {
            (Some(name), Some(arguments)) => Some((name.to_owned(), arguments)),
            _ if object.len() == 1 => object.into_iter().next().filter(|(_, arguments)| arguments.is_object()),
            _ => None,
        };
        calls.extend(call.map(|(name, arguments)| RawCall { id: None, name: normalize_name(&name), arguments }));
    }
    calls
}
