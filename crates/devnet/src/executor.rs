//! The interface through which the emulated precompiles run jobs.

use futures::future::BoxFuture;

/// A Sovereign Agent job, after its secrets have been decrypted and substituted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AgentTask {
    /// The agent's instructions.
    pub prompt: String,
    /// The id of the requested model.
    pub model: String,
    /// The maximum number of model turns.
    pub max_turns: u16,
    /// The token limit that the job requests.
    pub max_tokens: u32,
}

/// An LLM job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChatRequest {
    /// The conversation to complete.
    pub messages: Vec<ChatMessage>,
    /// The id of the requested model.
    pub model: String,
    /// The sampling seed, if the job sets one.
    pub seed: Option<u64>,
}

/// One message of an LLM job.
#[derive(Clone, Debug, PartialEq, Eq, serde::Deserialize)]
pub struct ChatMessage {
    /// The author's role, such as `system` or `user`.
    pub role: String,
    /// The message text.
    pub content: String,
}

/// A job's output text. An error's message is delivered on chain as the executor's error.
pub type JobResult = Result<String, Box<dyn std::error::Error + Send + Sync>>;

/// Runs jobs. They run concurrently with each other and with block production, so an implementation may be slow.
pub trait Executor: Send + Sync {
    /// Runs a Sovereign Agent job, and returns its final answer.
    fn run_agent(&self, task: AgentTask) -> BoxFuture<'_, JobResult>;

    /// Runs an LLM job, and returns the assistant's message.
    fn complete_chat(&self, chat: ChatRequest) -> BoxFuture<'_, JobResult>;
}
