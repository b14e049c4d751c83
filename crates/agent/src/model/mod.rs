//! Chat completions and tool calling on any OpenAI-compatible server.

mod catalog;
mod client;
mod completion;
pub mod schema;
pub mod tool_call;

use construe_client::chat::{OPTIONAL_PARAMETERS, Reply, remove_parameter, truncation};
use serde_json::{Value, json};

use self::catalog::CatalogEntry;
pub use self::client::ModelClient;
pub use self::completion::Completion;
use self::schema::SchemaBuilder;
use crate::JobLog;
use crate::http::HttpError;
use crate::token_usage::TokenUsage;

/// A completion that produced no usable reply.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModelError {
    /// The request failed.
    #[error(transparent)]
    Http(#[from] HttpError),
    /// Generation stopped at a token limit. The field is the request's `max_tokens`.
    #[error("the model's reply was cut off by the token limit (max_tokens is {0}) or the context window")]
    TruncatedReply(u32),
    /// The server kept only this many tokens of the prompt.
    #[error(
        "the model server truncated the prompt to {0} tokens; increase its context window \
         (OLLAMA_CONTEXT_LENGTH on Ollama)"
    )]
    TruncatedPrompt(u64),
    /// The reply was withheld.
    #[error("the model or its content filter refused to answer")]
    Refused,
}

/// A model with the sampling parameters and the log of one job.
pub struct Model<'a> {
    client: &'a ModelClient,
    /// The server's ID for the model.
    pub id: String,
    catalog_entry: Option<CatalogEntry>,
    max_tokens: u32,
    seed: u64,
    pub log: &'a JobLog,
}

impl<'a> Model<'a> {
    /// Looks up the model `name` in the server's catalog.
    pub async fn open(client: &'a ModelClient, name: &'a str, max_tokens: u32, seed: u64, log: &'a JobLog) -> Self {
        let (id, catalog_entry) = client.resolve_model(name).await;
        Self { client, id, catalog_entry, max_tokens, seed, log }
    }

    pub fn schemas(&self) -> SchemaBuilder {
        self.client.schemas
    }

    /// Adds the job's parameters to `request` and sends it. Succeeds only if the model saw the whole prompt and
    /// finished its reply. `agent` labels the log entries.
    pub async fn complete(&self, agent: &str, request: Value) -> Result<Reply, ModelError> {
        let result = self.send_and_validate(agent, self.add_parameters(request)).await;
        result.inspect_err(|error| self.log.record(agent, "fault", format!("{error:?}")))
    }

    fn add_parameters(&self, mut request: Value) -> Value {
        request["model"] = json!(self.id);
        request["temperature"] = json!(0);
        request["seed"] = json!(self.seed);
        // Ollama ignores the newer `max_completion_tokens`.
        request["max_tokens"] = json!(self.max_tokens);
        if let Some(entry) = self.catalog_entry.as_ref().filter(|entry| entry.is_routed()) {
            // Otherwise OpenRouter may choose a provider that ignores `seed`.
            request["provider"] = json!({ "require_parameters": true });
            for parameter in OPTIONAL_PARAMETERS.into_iter().filter(|parameter| entry.lacks_parameter(parameter)) {
                remove_parameter(&mut request, parameter);
            }
        }
        request
    }

    async fn send_and_validate(&self, agent: &str, mut request: Value) -> Result<Reply, ModelError> {
        let (reply, body) = self.client.complete(&mut request).await?;
        self.log.record(agent, "completion", &body);
        TokenUsage::from_response(&body).into_iter().for_each(|usage| self.log.add_usage(usage));
        if let Some(mut probe) = truncation::build_probe(&request, &reply) {
            let (probe_reply, _) = self.client.complete(&mut probe).await?;
            if truncation::is_prompt_truncated(&reply, &probe_reply) {
                return Err(ModelError::TruncatedPrompt(reply.prompt_tokens.unwrap_or_default()));
            }
        }
        if reply.is_truncated() {
            Err(ModelError::TruncatedReply(self.max_tokens))
        } else if reply.is_refused() {
            Err(ModelError::Refused)
        } else {
            Ok(reply)
        }
    }
}
