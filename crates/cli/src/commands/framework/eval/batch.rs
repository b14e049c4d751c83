//! The files of `--record` and `--replay`, in the format of OpenAI's batch API.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use construe_agent::{Completion, TokenUsage};
use construe_protocol::market::JUDGE_TOKENS;
use serde::Deserialize;
use serde_json::{Value, json};

use super::super::replies::{JudgePrompt, OfflineReplies, PromptId};
use super::super::{FrameworkCommandError, write_file};
use super::EvalError;
use crate::{input, output};

#[derive(Deserialize)]
#[serde(expecting = "one object on each line, with a custom_id and a reply or a response")]
struct ReplyLine {
    custom_id: String,
    /// The model's text, or its answer as an object.
    #[serde(default)]
    reply: Value,
    usage: Option<TokenUsage>,
    model: Option<String>,
    /// A batch service's HTTP response, whose `body` is a chat completion.
    #[serde(default)]
    response: Value,
    #[serde(default)]
    error: Value,
}

/// Writes the unanswered prompts, sorted by seat and then by hash, so that their order reveals nothing about the cases.
pub fn write_prompts(path: &Path, offline: &OfflineReplies) -> Result<(), FrameworkCommandError> {
    let format_line = |(id, JudgePrompt { messages, model, seat, seed, .. }): (&PromptId, &JudgePrompt)| {
        let messages: Value = serde_json::from_str(messages).expect("a judge's messages are a JSON array");
        let body =
            json!({ "model": model, "messages": messages, "temperature": 0, "seed": seed, "max_tokens": JUDGE_TOKENS });
        let custom_id = format!("seat{}-{id:x}", seat + 1);
        format!(
            "{}\n",
            json!({ "custom_id": custom_id, "method": "POST", "url": "/v1/chat/completions", "body": body })
        )
    };
    let unanswered = offline.unanswered.borrow();
    let mut prompts: Vec<_> = unanswered.iter().collect();
    prompts.sort_by_key(|(_, prompt)| prompt.seat);
    write_file(path, prompts.into_iter().map(format_line).collect::<String>())
}

/// Reads the replies in `paths`. A request that failed at the batch service stays unanswered.
pub fn read_replies(paths: &[PathBuf]) -> Result<OfflineReplies, FrameworkCommandError> {
    let mut replies = HashMap::<PromptId, Completion>::new();
    for path in paths {
        let mut failure_count = 0;
        for line in input::read_json_lines::<ReplyLine>(path)? {
            let to_error = |problem| EvalError::Reply { path: path.clone(), id: line.custom_id.clone(), problem };
            let id = line.parse_id().ok_or_else(|| to_error("is not an id that --record wrote"))?;
            if [&line.reply, &line.response, &line.error].iter().all(|field| field.is_null()) {
                return Err(to_error("has neither a \"reply\" nor a \"response\"").into());
            }
            match line.to_completion() {
                Some(reply) if replies.get(&id).is_some_and(|earlier| earlier.text != reply.text) => {
                    return Err(to_error("has two different replies; remove one").into());
                }
                Some(reply) => drop(replies.insert(id, reply)),
                None => failure_count += 1,
            }
        }
        if failure_count > 0 {
            output::print_note(format_args!(
                "{}: failed requests, which are not replies: {failure_count}",
                path.display()
            ));
        }
    }
    Ok(OfflineReplies { replies, unanswered: RefCell::default() })
}

impl ReplyLine {
    fn parse_id(&self) -> Option<PromptId> {
        self.custom_id.trim().rsplit('-').next()?.parse().ok()
    }

    fn to_completion(&self) -> Option<Completion> {
        let text = match &self.reply {
            Value::Null => return Completion::parse(self.response.get("body").unwrap_or(&self.response)),
            Value::String(text) => text.clone(),
            answer => answer.to_string(),
        };
        Some(Completion { text, usage: self.usage, model: self.model.clone() })
    }
}
