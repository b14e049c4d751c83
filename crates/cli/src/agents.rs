//! The agents' configuration: models and web services.

use std::time::Duration;
use std::{env, io};

use construe_agent::extract::Extractor;
use construe_agent::web::{Firecrawl, PageReader, Searxng, WebClient};
use construe_agent::{Agents, ModelClient, SetupError};

/// The hidden subcommand that converts one page to text.
pub const EXTRACT_COMMAND: &str = "extract-text";
const MODEL_KEY_VARIABLE: &str = "CONSTRUE_MODEL_KEY";
const FIRECRAWL_KEY_VARIABLE: &str = "CONSTRUE_FIRECRAWL_KEY";

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Agents")]
pub struct AgentArgs {
    /// An OpenAI-compatible API, such as https://openrouter.ai/api/v1. Its key is read from CONSTRUE_MODEL_KEY
    #[arg(long, value_name = "URL", env = "CONSTRUE_MODEL_URL", hide_env_values = true)]
    model_url: Option<String>,
    /// Run this model instead of the one that a job names, and record it with the answer. Give several to have seats take them in turn
    #[arg(long, value_name = "NAME", env = "CONSTRUE_MODEL", value_delimiter = ',')]
    model: Vec<String>,
    /// Send ID to the model server for the model NAME, if the server's own list does not map it
    #[arg(long, value_name = "NAME=ID", env = "CONSTRUE_MODEL_ALIAS", value_delimiter = ',', value_parser = parse_alias)]
    model_alias: Vec<Option<(String, String)>>,
    /// The timeout of one request to the model server [default: 120]
    #[arg(long, value_name = "SECONDS", env = "CONSTRUE_MODEL_TIMEOUT", value_parser = clap::value_parser!(u64).range(1..=3_600))]
    model_timeout: Option<u64>,
    /// Hold tool calls and verdicts to a grammar of valid choices, for a small model under llama.cpp or Ollama
    #[arg(long, env = "CONSTRUE_CONSTRAINED", value_parser = clap::builder::FalseyValueParser::new())]
    constrained: bool,
    /// Search and scrape through this Firecrawl [default: the hosted one, if CONSTRUE_FIRECRAWL_KEY is set]
    #[arg(long, value_name = "URL", env = "CONSTRUE_FIRECRAWL_URL", hide_env_values = true)]
    firecrawl: Option<String>,
    /// Without Firecrawl, search through this SearXNG
    #[arg(long, value_name = "URL", env = "CONSTRUE_SEARXNG_URL", hide_env_values = true)]
    searxng: Option<String>,
    /// Read https://HOST.example/PATH from URL/HOST.example/PATH [default: a devnet's Sources address]
    #[arg(long, visible_alias = "mirror", value_name = "URL", env = "CONSTRUE_SOURCE_MIRROR")]
    source_mirror: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum AgentConfigError {
    #[error("name a model server with --model-url, or set CONSTRUE_MODEL_URL")]
    NoModel,
    #[error("there is no home directory; name a directory for logs and answers with --state")]
    NoState,
    #[error("failed to locate this executable, which converts pages to text: {0}")]
    NoExecutable(io::Error),
    #[error(transparent)]
    Setup(#[from] SetupError),
}

impl AgentArgs {
    pub fn has_model(&self) -> bool {
        get_non_blank(&self.model_url).is_some()
    }

    /// `default_mirror` applies if `--source-mirror` is not given.
    pub fn build_agents(&self, default_mirror: Option<&str>) -> Result<Agents, AgentConfigError> {
        let (model_key, firecrawl_key) = (env::var(MODEL_KEY_VARIABLE).ok(), env::var(FIRECRAWL_KEY_VARIABLE).ok());
        let model_url = get_non_blank(&self.model_url).ok_or(AgentConfigError::NoModel)?;
        let firecrawl = get_non_blank(&self.firecrawl).or(get_non_blank(&firecrawl_key).map(|_| Firecrawl::HOSTED_URL));
        let web = WebClient {
            reader: create_page_reader(get_non_blank(&self.source_mirror).or(default_mirror))?,
            firecrawl: firecrawl.map(|url| Firecrawl::new(url, get_non_blank(&firecrawl_key))).transpose()?,
            searxng: get_non_blank(&self.searxng).map(Searxng::new).transpose()?,
        };
        let model_client = ModelClient::new(model_url, get_non_blank(&model_key), self.constrained)?
            .with_completion_timeout(self.model_timeout.map(Duration::from_secs));
        let aliases = self.model_alias.iter().flatten().cloned();
        Ok(Agents { model_client: model_client.with_aliases(aliases), web, models: self.list_models() })
    }

    /// Builds agents that run the model of each task, for a caller that assigns [`Self::list_models`] itself.
    pub fn build_agents_without_models(&self) -> Result<Agents, AgentConfigError> {
        Ok(Agents { models: Vec::new(), ..self.build_agents(None)? })
    }

    /// Returns the values of `--model`.
    pub fn list_models(&self) -> Vec<String> {
        trim_names(&self.model)
    }
}

/// Returns a reader that converts each page in a subprocess of this executable.
pub fn create_page_reader(mirror_url: Option<&str>) -> Result<PageReader, AgentConfigError> {
    let executable = env::current_exe().map_err(AgentConfigError::NoExecutable)?;
    Ok(PageReader::new(mirror_url, Extractor::with_worker(executable, &[EXTRACT_COMMAND]))?)
}

/// Trims each of `names`, and drops the blank ones.
pub fn trim_names(names: &[String]) -> Vec<String> {
    names.iter().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).collect()
}

/// Parses `NAME=ID`. A blank value is no alias.
fn parse_alias(text: &str) -> Result<Option<(String, String)>, &'static str> {
    match text.split_once('=').map(|(name, id)| (name.trim(), id.trim())) {
        None if text.trim().is_empty() => Ok(None),
        Some((name, id)) if !name.is_empty() && !id.is_empty() => Ok(Some((name.to_owned(), id.to_owned()))),
        _ => Err("expected NAME=ID"),
    }
}

/// Treats a blank variable as unset.
fn get_non_blank(value: &Option<String>) -> Option<&str> {
    value.as_deref().map(str::trim).filter(|value| !value.is_empty())
}
