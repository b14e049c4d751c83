//! The executors of a devnet on the operator back end.

use std::path::Path;

use construe_agent::daemon::{Daemon, DaemonError, Settings};
use construe_agent::web::WebClient;
use construe_agent::{Agents, ModelClient};
use construe_client::native::signer::{KEY_VARIABLE, Signer};
use construe_client::rpc::Rpc;
use construe_devnet::{SCRIPTED_MODEL, accounts};
use construe_protocol::deployment::Deployment;

use super::DevnetCommandError;
use crate::agents::{AgentConfigError, create_page_reader};
use crate::commands::resolve::{MAX_CONCURRENT_JOBS, select_pinning};
use crate::output::{self, OutputError};

/// The path, on the RPC port, of the script that stands in for a model server.
const SCRIPT_PATH: &str = "scripted/0";

/// Creates the daemon of `construe resolve` for each executor of `deployment`.
pub async fn create_daemons(
    build_agents: impl Fn() -> Result<Agents, AgentConfigError>,
    deployment: &Deployment,
    state_directory: &Path,
) -> Result<Vec<Daemon>, DevnetCommandError> {
    let mut daemons = Vec::new();
    for key in accounts::list_executor_keys(deployment.executors.len()) {
        let signer = Signer::connect(Rpc::new(&deployment.rpcs), key, deployment.chain_id).await;
        let (max_concurrent_jobs, pinning) = (MAX_CONCURRENT_JOBS.into(), select_pinning(deployment, None, &[]));
        let settings = Settings { deployment, state_directory, max_concurrent_jobs, pinning };
        daemons.push(Daemon::new(build_agents()?, signer.map_err(DaemonError::from)?, settings).await?);
    }
    Ok(daemons)
}

/// Returns agents on which the script simulates every listed model. Their reports name the script.
pub fn build_scripted_agents(
    deployment: &Deployment,
    rpc: &str,
    mirror: Option<&str>,
) -> Result<Agents, AgentConfigError> {
    let aliases = deployment.models.iter().map(|model| (model.clone(), SCRIPTED_MODEL.to_owned()));
    let model_client = ModelClient::new(&format!("{rpc}/{SCRIPT_PATH}"), None, false)?.with_aliases(aliases);
    let web = WebClient { reader: create_page_reader(mirror)?, firecrawl: None, searxng: None };
    Ok(Agents { model_client, web, models: Vec::new() })
}

/// Prints a `construe resolve` command for each executor of `deployment`.
pub fn print_resolve_commands(deployment: &Deployment, rpc: &str) -> Result<(), OutputError> {
    output::print_text("\nJobs wait for their executors. These run on a script instead of a model:")?;
    accounts::list_executor_keys(deployment.executors.len()).iter().try_for_each(|key| {
        output::print_text(format_args!(
            "\n  {KEY_VARIABLE}={} construe resolve \\\n    \
             --deployments {rpc}/deployments.json --model-url {rpc}/{SCRIPT_PATH} --model {SCRIPTED_MODEL}",
            key.to_bytes()
        ))
    })
}
