//! A scripted stand-in for a model server, with which the real agents can run where there is no model. It scrapes
//! one demo page, reports what that says of the subjects, and judges by the simulated executor's rules.

use serde::Deserialize;
use serde_json::{Value, json};

use super::reading::extract_lines;
use super::{Simulated, research};
use crate::executor::{ChatMessage, ChatRequest, Executor};

type ReplyError = Box<dyn std::error::Error + Send + Sync>;

const REASONING: &str = "Scripted stand-in for a model: it took every passage on the subjects from one demo page.";

/// The assistant's message in reply to a chat completion request.
pub async fn build_reply(request: &Value) -> Result<Value, ReplyError> {
    let offers = |name| request["tools"].as_array().into_iter().flatten().any(|tool| tool["function"]["name"] == name);
    let content = |index: usize| request["messages"][index]["content"].as_str().unwrap_or_default();
    let (opening, tool_result) = (content(1), content(3));
    let (tool, arguments) = if offers("report") {
        let subjects = extract_lines(opening, "subjects")?;
        let mut passages = extract_lines(opening, "markdown")?;
        passages.retain(|line| subjects.iter().any(|subject| line.starts_with(&format!("{subject}:"))));
        ("report", json!({ "passages": passages }))
    } else if offers("resolve") && tool_result.is_empty() {
        ("scrape", json!({ "url": research::build_dossier(opening)?["entries"][0]["source"], "goal": "The subjects" }))
    } else if offers("resolve") {
        let entry = |line: &String| {
            let mut fields = line.split(": ");
            json!({ "passage": fields.next(), "subject": fields.next(), "tier": 1 })
        };
        let entries: Value = extract_lines(tool_result, "passages").unwrap_or_default().iter().map(entry).collect();
        ("resolve", json!({ "entries": entries, "reasoning": REASONING }))
    } else {
        let messages = Vec::<ChatMessage>::deserialize(&request["messages"])?;
        let chat = ChatRequest { messages, model: String::new(), seed: request["seed"].as_u64() };
        return Ok(json!({ "role": "assistant", "content": Simulated.complete_chat(chat).await? }));
    };
    let call =
        json!({ "id": tool, "type": "function", "function": { "name": tool, "arguments": arguments.to_string() } });
    Ok(json!({ "role": "assistant", "content": null, "tool_calls": [call] }))
}
