//! The default executor. It has no model and no network: it reads a prompt's tagged parts and the demo pages, and
//! decides by plain rules. It does not understand the question.

mod court;
pub(crate) mod endpoint;
mod event;
mod judge;
pub mod pages;
mod reading;
mod research;
mod review;
mod verdict;

use futures::future::BoxFuture;

use crate::executor::{AgentTask, ChatRequest, Executor, JobResult};

/// The executor that answers by plain rules, with no model.
pub struct Simulated;

impl Executor for Simulated {
    fn run_agent(&self, task: AgentTask) -> BoxFuture<'_, JobResult> {
        Box::pin(async move {
            let reply = court::build_snapshot(&task.prompt).or_else(|_| research::build_dossier(&task.prompt));
            Ok(reply?.to_string())
        })
    }

    fn complete_chat(&self, chat: ChatRequest) -> BoxFuture<'_, JobResult> {
        Box::pin(async move {
            let prompt = chat.messages.last().map_or("", |message| &message.content);
            let method = chat.messages.first().map_or("", |message| &message.content);
            let reply = court::build_ruling(prompt)
                .or_else(|_| court::build_ranking(prompt))
                .or_else(|_| court::build_screening(prompt))
                .or_else(|_| review::build_review(method, prompt))
                .or_else(|_| verdict::build_verdict(method, prompt));
            Ok(reply?.to_string())
        })
    }
}
