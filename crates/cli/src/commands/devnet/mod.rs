//! `construe devnet`

mod executors;
mod live;

use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;

use construe_agent::daemon::{Daemon, DaemonError};
use construe_devnet::{Devnet, DevnetError, DevnetOptions, OperatorOptions};
use construe_protocol::deployment::Backend;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde_json::json;

use self::live::LiveExecutor;
use crate::agents::{AgentArgs, AgentConfigError};
use crate::backend;
use crate::output::{self, FormatArgs, OutputError};
use crate::shutdown::{self, SignalError};
use crate::state::StateArgs;

#[derive(clap::Args)]
pub struct Args {
    /// Host this built site on the devnet's IPFS gateway
    #[arg(long, value_name = "DIR")]
    site: Option<PathBuf>,
    /// Start without demo markets
    #[arg(long)]
    empty: bool,
    /// Trade in a demo ERC-20 with this many decimals instead of the native coin
    #[arg(long, value_name = "DECIMALS", value_parser = clap::value_parser!(u8).range(6..=18))]
    token: Option<u8>,
    /// The RPC port; the gateway uses the next one. With 0, both use any free port
    #[arg(long, value_name = "N", default_value_t = 8545, value_parser = clap::value_parser!(u16).range(..65_535))]
    port: u16,
    /// An emulated Ritual, or an operator's oracle on a plain anvil, which starts without markets
    #[arg(long, value_name = "KIND", default_value = "ritual", value_parser = backend::build_parser())]
    backend: Backend,
    /// Operator: the number of executors, each with its own key
    #[arg(long = "executors", value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=16))]
    executor_count: u8,
    /// Operator: run no executor, and print a `construe resolve` command for each
    #[arg(long)]
    external: bool,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    state: StateArgs,
    #[command(flatten)]
    services: AgentArgs,
}

#[derive(Debug, thiserror::Error)]
pub enum DevnetCommandError {
    #[error(transparent)]
    Devnet(#[from] DevnetError),
    #[error(transparent)]
    Services(#[from] AgentConfigError),
    #[error(transparent)]
    Daemon(#[from] DaemonError),
    #[error(transparent)]
    Signal(#[from] SignalError),
    #[error(transparent)]
    Output(#[from] OutputError),
}

impl Args {
    pub async fn run(self) -> Result<(), DevnetCommandError> {
        let mut stop = pin!(shutdown::listen_for_signals()?);
        let Self { site, empty, token, port, backend, executor_count, external, format, state, services } = self;
        let live = services.has_model().then(Arc::<LiveExecutor>::default);
        if !format.json {
            output::print_note("Starting anvil and Kubo...");
        }
        let executor = live.clone().map(|live| live as _);
        let is_external = external && backend == Backend::Operator;
        let operator = OperatorOptions {
            executor_count: executor_count.into(),
            extra_models: services.list_models(),
            is_simulated: live.is_none() && !is_external,
        };
        let options = DevnetOptions { site, demo_markets: !empty, token_decimals: token, port, executor, operator };
        // Ctrl-C also terminates anvil and Kubo. Polling `stop` first keeps their exit from being an error.
        let mut devnet = tokio::select! {
            biased;
            () = &mut stop => return Ok(()),
            start_result = Devnet::start_on(backend, options) => start_result?,
        };
        let deployment = &devnet.deployment;
        let mirror = deployment.devnet.as_ref().map(|devnet| devnet.source_mirror.as_str());
        let daemons = match (backend, &live) {
            (Backend::Ritual, Some(live)) => {
                live.activate(services.build_agents(mirror)?, state.resolve_directory()?.join("devnet"));
                Vec::new()
            }
            (Backend::Operator, Some(_)) if !is_external => {
                executors::create_daemons(|| services.build_agents(mirror), deployment, &state.resolve_directory()?)
                    .await?
            }
            (Backend::Operator, None) if !is_external => {
                let build_agents = || executors::build_scripted_agents(deployment, &devnet.rpc, mirror);
                executors::create_daemons(build_agents, deployment, devnet.temp_directory()).await?
            }
            _ => Vec::new(),
        };
        print_endpoints(&devnet, live.is_some(), is_external, format)?;
        let mut daemons: FuturesUnordered<_> = daemons.into_iter().map(Daemon::run).collect();
        let result = tokio::select! {
            biased;
            () = stop => Ok(()),
            Some(never) = daemons.next() => match never {},
            error = devnet.wait_for_failure() => Err(error.into()),
        };
        drop(daemons);
        devnet.stop().await;
        result
    }
}

fn print_endpoints<E>(
    devnet: &Devnet<E>,
    has_model: bool,
    is_external: bool,
    format: FormatArgs,
) -> Result<(), OutputError> {
    let Devnet { deployment, site, rpc, gateway, anvil, .. } = devnet;
    if format.json {
        // A single line, so that a script can parse it while the devnet runs.
        let ready = json!({ "site": site, "rpc": rpc, "gateway": gateway, "anvil": anvil, "deployment": deployment });
        return output::print_text(ready);
    }
    let judge = match (is_external, has_model) {
        (true, _) => "no judge yet",
        (false, true) => "your model as judge",
        (false, false) => "a simulated judge",
    };
    output::print_text(format_args!(
        "The devnet is running: play money, made-up sources and {judge}. Ctrl-C stops it.\n"
    ))?;
    output::print_text(format_args!("  RPC      {rpc} (chain {})", deployment.chain_id))?;
    output::print_text(format_args!("  Gateway  {gateway}\n  Sources  {rpc}/sources/"))?;
    site.iter().try_for_each(|site| output::print_text(format_args!("  App      {site}")))?;
    match deployment.executors.len() {
        0 => Ok(()),
        _ if is_external => executors::print_resolve_commands(deployment, rpc),
        count => output::print_text(format_args!("\nExecutors running: {count}. To run your own, pass --external.")),
    }
}
