//! The source of a judge's replies: a model server, or files that were answered offline.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use alloy_primitives::{FixedBytes, keccak256};
use construe_agent::{AgentError, Agents, Completion, JobLog, ModelError, Prompt, Task};
use construe_protocol::market::JUDGE_TOKENS;
use serde_json::json;
use tokio::sync::OnceCell;

use crate::output;

/// A hash of a prompt, its model and its repeat index. It depends on no label and no case name.
pub type PromptId = FixedBytes<8>;

/// One request to a judge.
#[derive(Clone)]
pub struct JudgePrompt {
    /// A JSON array of chat messages.
    pub messages: String,
    pub model: String,
    pub seat: u8,
    pub seed: u64,
    pub repeat_index: u8,
}

pub enum ReplySource<'a> {
    Server(ServerReplies<'a>),
    Offline(OfflineReplies),
}

/// Sends each distinct prompt once.
pub struct ServerReplies<'a> {
    agents: &'a Agents,
    log: Option<&'a JobLog>,
    cache: RefCell<HashMap<PromptId, Rc<OnceCell<Completion>>>>,
}

pub struct OfflineReplies {
    pub replies: HashMap<PromptId, Completion>,
    /// The prompts that were requested and are not in `replies`.
    pub unanswered: RefCell<BTreeMap<PromptId, JudgePrompt>>,
}

impl JudgePrompt {
    pub fn compute_id(&self) -> PromptId {
        let hash = keccak256(json!([self.repeat_index, self.model, self.messages]).to_string());
        PromptId::from_slice(&hash[..PromptId::len_bytes()])
    }
}

impl<'a> ReplySource<'a> {
    /// `agents.models` must be empty, or it would override the model of each prompt.
    pub fn from_server(agents: &'a Agents, log: Option<&'a JobLog>) -> Self {
        Self::Server(ServerReplies { agents, log, cache: RefCell::default() })
    }

    /// Returns `None` if the source is offline and has no reply to `prompt`.
    pub async fn get_reply(&self, prompt: &JudgePrompt) -> Result<Option<Completion>, AgentError> {
        let id = prompt.compute_id();
        match self {
            Self::Server(server) => {
                let cell = Rc::clone(server.cache.borrow_mut().entry(id).or_default());
                Ok(Some(cell.get_or_try_init(|| server.send_prompt(prompt)).await?.clone()))
            }
            Self::Offline(OfflineReplies { replies, unanswered }) => {
                if !replies.contains_key(&id) {
                    unanswered.borrow_mut().entry(id).or_insert_with(|| prompt.clone());
                }
                Ok(replies.get(&id).cloned())
            }
        }
    }
}

impl ServerReplies<'_> {
    /// An empty, truncated or filtered reply yields an empty text, which the harness rejects as malformed.
    async fn send_prompt(&self, prompt: &JudgePrompt) -> Result<Completion, AgentError> {
        let JudgePrompt { messages, model, seat, seed, .. } = prompt.clone();
        let task = Task { prompt: Prompt::Chat(messages), model, max_tokens: JUDGE_TOKENS, seed, seat: seat.into() };
        let log = JobLog::default();
        let result = self.agents.run(&task, &log).await;
        let usage = log.get_usage();
        if let Some(shared_log) = self.log {
            shared_log.append(log);
        }
        let text = match result {
            Err(AgentError::EmptyAnswer) => String::new(),
            Err(error @ AgentError::Model(ModelError::TruncatedReply(_) | ModelError::Refused)) => {
                output::print_note(error);
                String::new()
            }
            result => result?.answer,
        };
        Ok(Completion { text, usage, model: None })
    }
}
