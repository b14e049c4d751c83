//! Agents that run an oracle job with real models, and the daemon that serves an `OperatorOracle` with them.

#![warn(missing_docs)]

pub mod daemon;
mod error;
mod evidence;
pub mod extract;
mod http;
mod job_log;
mod judge;
mod model;
mod research;
mod snapshot;
mod text;
mod token_usage;
pub mod web;

use construe_protocol::judging::prompt::sections::extract_section;
use construe_protocol::report::JobTrace;

pub use crate::error::AgentError;
pub use crate::evidence::RoundEvidence;
pub use crate::http::{HttpError, HttpErrorKind, SetupError};
pub use crate::job_log::JobLog;
use crate::model::Model;
pub use crate::model::{Completion, ModelClient, ModelError};
pub use crate::snapshot::list_snapshot_sources;
pub use crate::token_usage::TokenUsage;
use crate::web::WebClient;

/// The research agents, the judge and the snapshot agent, with the services that they use.
pub struct Agents {
    /// The model server.
    pub model_client: ModelClient,
    /// Search and page access.
    pub web: WebClient,
    /// Overrides [`Task::model`]: seat `s` uses `models[s % models.len()]`. Ignored if empty.
    pub models: Vec<String>,
}

/// The request of an oracle job.
#[derive(Clone, Debug)]
pub struct Task {
    /// The input, which also selects the agent.
    pub prompt: Prompt,
    /// The model name that the market or case lists.
    pub model: String,
    /// The limit on each completion.
    pub max_tokens: u32,
    /// The sampling seed of each completion.
    pub seed: u64,
    /// Selects one of [`Agents::models`].
    pub seat: u64,
}

/// The input of a [`Task`].
#[derive(Clone, Debug)]
pub enum Prompt {
    /// A research or snapshot job.
    Agent {
        /// The prompt that the contract built.
        text: String,
        /// The limit on the orchestrator's turns.
        max_turns: u16,
    },
    /// An inference job, as a JSON array of chat messages.
    Chat(String),
}

/// The result of a successful [`Task`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TaskOutput {
    /// The text to submit on chain.
    pub answer: String,
    /// The details for the published report.
    pub trace: JobTrace,
}

impl Agents {
    /// Runs `task`, and records its messages and pages in `log`.
    pub async fn run(&self, task: &Task, log: &JobLog) -> Result<TaskOutput, AgentError> {
        let open_model = || Model::open(&self.model_client, self.select_model(task), task.max_tokens, task.seed, log);
        match &task.prompt {
            Prompt::Agent { text, .. } if extract_section(text, "url").is_ok() => {
                snapshot::run(&self.web, text, log).await
            }
            Prompt::Agent { text, max_turns } => research::run(&open_model().await, &self.web, text, *max_turns).await,
            Prompt::Chat(messages) => judge::run(&open_model().await, messages).await,
        }
    }

    /// Returns the name of the model that runs `task`.
    pub fn select_model<'a>(&'a self, task: &'a Task) -> &'a str {
        task.seat.checked_rem(self.models.len() as u64).map_or(&task.model, |index| &self.models[index as usize])
    }

    /// Checks that the server has every model that a job can use: [`Agents::models`], or else `listed_models`.
    pub async fn check_models(&self, listed_models: &[String]) -> Result<(), SetupError> {
        for name in if self.models.is_empty() { listed_models } else { &self.models } {
            self.model_client.check_model(name).await?;
        }
        Ok(())
    }
}
