//! `construe resolve`

use std::time::Duration;

use alloy_primitives::Address;
use construe_agent::daemon::{Daemon, DaemonError, Settings};
use construe_client::ipfs::gateways::Gateways;
use construe_client::ipfs::pinning::PinningService;
use construe_client::native::signer::SignerError;
use construe_protocol::deployment::Deployment;

use crate::agents::{AgentArgs, AgentConfigError};
use crate::commands::executor::{ExecutorCommandError, ExecutorSession};
use crate::pin::{MissingPinataKeyError, PinArgs};
use crate::shutdown::{self, SignalError};
use crate::target::{SignerArgs, TargetArgs, TargetError};
use crate::telemetry::{MetricsPortError, TelemetryArgs};

pub const MAX_CONCURRENT_JOBS: u8 = 100;

#[derive(clap::Args)]
pub struct Args {
    /// The maximum number of concurrent jobs
    #[arg(long, value_name = "N", default_value_t = MAX_CONCURRENT_JOBS, value_parser = clap::value_parser!(u8).range(1..=100))]
    jobs: u8,
    /// Serve no jobs: send this executor's pay to an address, as `construe executor withdraw` does
    #[arg(long, value_name = "ADDRESS")]
    withdraw: Option<Address>,
    #[command(flatten)]
    pin: PinArgs,
    #[command(flatten)]
    services: AgentArgs,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    sender: SignerArgs,
    #[command(flatten)]
    telemetry: TelemetryArgs,
}

#[derive(Debug, thiserror::Error)]
pub enum ResolveCommandError {
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Signer(#[from] SignerError),
    #[error(transparent)]
    Services(#[from] AgentConfigError),
    #[error(transparent)]
    Pinning(#[from] MissingPinataKeyError),
    #[error(transparent)]
    Daemon(#[from] DaemonError),
    #[error(transparent)]
    Metrics(#[from] MetricsPortError),
    #[error(transparent)]
    Signal(#[from] SignalError),
    #[error(transparent)]
    Withdrawal(#[from] ExecutorCommandError),
}

impl Args {
    pub async fn run(self) -> Result<(), ResolveCommandError> {
        self.telemetry.start_telemetry(Duration::ZERO).await?;
        let deployment = &self.target.load_deployment().await?;
        let signer = self.sender.connect_signer(deployment).await?;
        if let Some(to) = self.withdraw {
            return Ok(ExecutorSession::open(deployment, signer).await?.withdraw(to).await?);
        }

        let (stop, devnet, address) = (shutdown::listen_for_signals()?, deployment.devnet.as_ref(), signer.address());
        let agents = self.services.build_agents(devnet.map(|devnet| devnet.source_mirror.as_str()))?;
        let pinning = select_pinning(deployment, self.pin.select_service()?, &self.pin.gateways);
        if pinning.is_none() {
            tracing::warn!("Reports wait on disk, unseen by users, until you pass --kubo or --pinata.");
        }
        let settings = Settings {
            deployment,
            state_directory: &self.sender.state.resolve_directory()?,
            max_concurrent_jobs: self.jobs.into(),
            pinning,
        };
        let daemon = Daemon::new(agents, signer, settings).await?;
        tracing::info!("Serving {} as {address}. Logs are in {}.", deployment.id, daemon.directory().display());
        tokio::select! {
            () = stop => Ok(()),
            never = daemon.run() => match never {},
        }
    }
}

/// Returns the `chosen` service, or else a devnet's own Kubo.
pub fn select_pinning(
    deployment: &Deployment,
    chosen: Option<PinningService>,
    gateways: &[String],
) -> Option<(PinningService, Gateways)> {
    let local = deployment.devnet.as_ref().map(|devnet| PinningService::Kubo { api: devnet.ipfs_api.clone() });
    Some((chosen.or(local)?, Gateways::new(gateways.iter().chain(&deployment.gateways))))
}
