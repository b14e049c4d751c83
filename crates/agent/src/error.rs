//! The reasons for which a job fails.

use construe_protocol::judging::prompt::sections::MissingSectionError;

use crate::http::HttpError;
use crate::model::ModelError;
use crate::web::ReadError;

/// A failed job. The `Display` text is safe to publish on chain.
#[derive(Debug, thiserror::Error)]
pub enum AgentError {
    /// A completion failed.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// A search, or the listing of the source mirror, failed.
    #[error(transparent)]
    Search(HttpError),
    /// A page could not be fetched or converted to text.
    #[error("failed to read {url}: {cause}")]
    Read {
        /// The requested URL.
        url: String,
        /// The reason.
        cause: ReadError,
    },
    /// A page was fetched, but the reader agent's result does not show that the page lacks evidence.
    #[error("the reader of {url} {reason}")]
    IncompleteRead {
        /// The page's URL.
        url: String,
        /// What the reader did, as a predicate.
        reason: &'static str,
    },
    /// An agent returned no evidence after an invalid call of this tool.
    #[error("the model returned no evidence after an invalid call of the tool {0:?}")]
    InvalidToolCall(&'static str),
    /// The orchestrator used all its turns.
    #[error("research produced no valid dossier within {turn_count} turns; checked passages: {passage_count}")]
    TurnLimit {
        /// The number of turns used.
        turn_count: u16,
        /// The number of passages that readers returned.
        passage_count: usize,
    },
    /// The judge's reply has no content.
    #[error("the model's answer is empty")]
    EmptyAnswer,
    /// The prompt lacks a required tag.
    #[error(transparent)]
    Prompt(#[from] MissingSectionError),
    /// The prompt of an inference job is malformed.
    #[error("the prompt is not a JSON array of chat messages")]
    InvalidMessages,
}

impl AgentError {
    /// Whether the cause is a service, the operator's account or this machine, so that a later run can succeed.
    pub fn is_outage(&self) -> bool {
        match self {
            Self::Model(ModelError::Http(error)) => !error.is_request_rejection(),
            Self::Read { cause, .. } => cause.is_outage(),
            Self::Search(_) => true,
            _ => false,
        }
    }

    /// Returns the message followed by the service's own text, which is for the operator only.
    pub fn to_detailed_string(&self) -> String {
        match self {
            Self::Model(ModelError::Http(error))
            | Self::Search(error)
            | Self::Read { cause: ReadError::Site(error) | ReadError::Firecrawl(error), .. }
                if !error.detail().is_empty() =>
            {
                format!("{self}: {}", error.detail())
            }
            _ => self.to_string(),
        }
    }
}
