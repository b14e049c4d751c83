//! Runs a devnet's jobs on real models.

use std::path::PathBuf;
use std::sync::OnceLock;

use construe_agent::{Agents, JobLog, Prompt, Task};
use construe_client::native::atomic_file;
use construe_client::transport::now;
use construe_devnet::executor::{AgentTask, ChatRequest, Executor, JobResult};
use construe_devnet::simulated::Simulated;
use construe_protocol::market::JUDGE_TOKENS;
use futures::future::BoxFuture;
use serde_json::{Value, json};

use crate::output;

/// The executor of the emulated precompiles. It delegates to the simulated executor until it is activated, so that
/// seeding the demo history makes no model requests.
#[derive(Default)]
pub struct LiveExecutor(OnceLock<(Agents, PathBuf)>);

impl LiveExecutor {
    pub fn activate(&self, agents: Agents, log_directory: PathBuf) {
        self.0.get_or_init(|| (agents, log_directory));
    }
}

impl Executor for LiveExecutor {
    fn run_agent(&self, task: AgentTask) -> BoxFuture<'_, JobResult> {
        let Some(live) = self.0.get() else { return Simulated.run_agent(task) };
        let prompt = Prompt::Agent { text: task.prompt, max_turns: task.max_turns };
        Box::pin(run_task(live, Task { prompt, model: task.model, max_tokens: task.max_tokens, seed: 0, seat: 0 }))
    }

    fn complete_chat(&self, chat: ChatRequest) -> BoxFuture<'_, JobResult> {
        let Some(live) = self.0.get() else { return Simulated.complete_chat(chat) };
        let messages = chat.messages.iter().map(|message| json!({ "role": message.role, "content": message.content }));
        let (prompt, seed) = (Prompt::Chat(messages.collect::<Value>().to_string()), chat.seed.unwrap_or_default());
        Box::pin(run_task(live, Task { prompt, model: chat.model, max_tokens: JUDGE_TOKENS, seed, seat: 0 }))
    }
}

async fn run_task((agents, log_directory): &(Agents, PathBuf), task: Task) -> JobResult {
    let log = JobLog::default();
    let result = agents.run(&task, &log).await;
    let path = log_directory.join(format!("{}.jsonl", now().as_micros()));
    let save_result = atomic_file::write_private(&path, log.into_text().as_bytes());
    let status = result
        .as_ref()
        .map_or_else(|error| format!("failed: {}", error.to_detailed_string()), |_| "is done".to_owned());
    output::print_note(match save_result {
        Ok(()) => format!("A job {status}. Its log is {}", path.display()),
        Err(error) => format!("A job {status}. Its log could not be saved as {}: {error}", path.display()),
    });
    Ok(result?.answer)
}
