//! One agent's conversation, in which the model acts by calling tools.

use construe_protocol::judging::escape;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::AgentError;
use crate::model::schema::{build_object_schema, build_response_format, coerce_to_schema};
use crate::model::tool_call::{RawCall, parse_calls};
use crate::model::{Model, ModelError};

/// Bounds the work of one turn.
const MAX_CALLS_PER_TURN: usize = 4;

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    /// The JSON schema of the arguments.
    pub parameters: Value,
}

/// A valid tool call. It needs a [`Dialogue::add_tool_result`] before the next turn.
pub struct Call<A> {
    pub id: Option<String>,
    pub action: A,
}

pub struct Dialogue<'a> {
    model: &'a Model<'a>,
    agent: String,
    messages: Vec<Value>,
    has_truncated_reply: bool,
    /// The first reply that was truncated or had an invalid call.
    reply_error: Option<AgentError>,
}

impl<'a> Dialogue<'a> {
    /// Starts a conversation. `agent` labels its log entries.
    pub fn new(model: &'a Model<'a>, agent: String, system_prompt: &str, user_prompt: &str) -> Self {
        let mut dialogue = Self { model, agent, messages: Vec::new(), has_truncated_reply: false, reply_error: None };
        dialogue.add_message(json!({ "role": "system", "content": system_prompt }));
        dialogue.add_user_message(user_prompt);
        dialogue
    }

    /// Requests the model's next calls. `A` is an enum with one variant per tool. Invalid calls are answered with an
    /// error message and omitted. The first truncated reply counts as a turn without calls; the second is an error.
    pub async fn run_turn<A: DeserializeOwned>(&mut self, tools: &[Tool]) -> Result<Vec<Call<A>>, ModelError> {
        let reply = match self.model.complete(&self.agent, self.build_request(tools)).await {
            Err(error @ ModelError::TruncatedReply(_)) if !self.has_truncated_reply => {
                self.reply_error.get_or_insert(error.into());
                self.has_truncated_reply = true;
                self.add_message(json!({ "role": "assistant", "content": "(cut off)" }));
                self.add_user_message("Your reply exceeded the token limit. Reason briefly, then call a tool.");
                return Ok(Vec::new());
            }
            result => result?,
        };
        let (raw_calls, message) = parse_calls(reply, self.messages.len());
        self.messages.push(message);

        let names: Vec<_> = tools.iter().map(|tool| tool.name).collect();
        let usage = format!("Call one of these tools, with JSON arguments: {}.", names.join(", "));
        if raw_calls.is_empty() {
            self.add_user_message(&usage);
        }
        let mut calls = Vec::new();
        for (index, RawCall { id, name, arguments }) in raw_calls.into_iter().enumerate() {
            let Some(tool) = tools.iter().find(|tool| tool.name == name) else {
                self.add_tool_result(id, &usage);
                continue;
            };
            let error = match serde_json::from_value(json!({ name: coerce_to_schema(arguments, &tool.parameters) })) {
                _ if index >= MAX_CALLS_PER_TURN => format!("Not run: make at most {MAX_CALLS_PER_TURN} calls a turn."),
                Ok(action) => {
                    calls.push(Call { id, action });
                    continue;
                }
                Err(error) => {
                    self.record_invalid_call(tool.name);
                    format!("The arguments are wrong: {}", escape::escape_plain(&error.to_string()))
                }
            };
            self.add_tool_result(id, &error);
        }
        Ok(calls)
    }

    pub fn record_invalid_call(&mut self, tool: &'static str) {
        self.reply_error.get_or_insert(AgentError::InvalidToolCall(tool));
    }

    /// Returns the error of the first unusable reply. After one, a result without evidence cannot be trusted.
    pub fn take_reply_error(&mut self) -> Option<AgentError> {
        self.reply_error.take()
    }

    pub fn add_tool_result(&mut self, call_id: Option<String>, text: &str) {
        match call_id {
            Some(id) => self.add_message(json!({ "role": "tool", "tool_call_id": id, "content": text })),
            None => self.add_user_message(text),
        }
    }

    /// Appends `text` to the last message if that is a user message or a tool result. Mistral and the chat templates
    /// of several models reject a user message that does not follow the assistant's.
    pub fn add_user_message(&mut self, text: &str) {
        let message = json!({ "role": "user", "content": text });
        let previous = self.messages.last_mut().filter(|last| last["role"] == "user" || last["role"] == "tool");
        match previous.map(|previous| &mut previous["content"]) {
            Some(Value::String(content)) => {
                content.extend(["\n", text]);
                self.model.log.record(&self.agent, "message", &message);
            }
            _ => self.add_message(message),
        }
    }

    /// Adds an image as a user message, since a tool result cannot hold one.
    pub fn add_image(&mut self, data_url: &str) {
        let part = json!({ "type": "image_url", "image_url": { "url": data_url } });
        self.add_message(json!({ "role": "user", "content": [part] }));
    }

    /// Removes all images from the history, and returns whether there were any.
    pub fn remove_images(&mut self) -> bool {
        let message_count = self.messages.len();
        self.messages.retain(|message| message["content"][0].get("image_url").is_none());
        self.messages.len() < message_count
    }

    fn add_message(&mut self, message: Value) {
        self.model.log.record(&self.agent, "message", &message);
        self.messages.push(message);
    }

    fn build_request(&self, tools: &[Tool]) -> Value {
        if !self.model.schemas().constrained {
            let describe_tool = |Tool { name, description, parameters }: &Tool| {
                let function = json!({ "name": name, "description": description, "parameters": parameters });
                json!({ "type": "function", "function": function })
            };
            return json!({ "messages": self.messages, "tools": tools.iter().map(describe_tool).collect::<Value>() });
        }
        let mut messages = self.messages.clone();
        let usage: String = tools.iter().map(|tool| format!("\n{}: {}", tool.name, tool.description)).collect();
        let system = messages[0]["content"].as_str().unwrap_or_default();
        messages[0]["content"] = json!(format!("{system}\nTo call a tool, reply {{\"TOOL\":{{ARGUMENTS}}}}.{usage}"));
        let choices: Value =
            tools.iter().map(|tool| build_object_schema([(tool.name, tool.parameters.clone())])).collect();
        json!({ "messages": messages, "response_format": build_response_format(&json!({ "anyOf": choices })) })
    }
}
