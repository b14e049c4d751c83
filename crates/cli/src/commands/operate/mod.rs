//! `construe operate`

mod court;
mod operator;
mod oracle;
mod sender;

use std::pin::pin;
use std::time::Duration;

use alloy_primitives::{Address, U256};
use construe_client::audit::AuditFetchError;
use construe_client::contracts::court::CourtReadError;
use construe_client::contracts::markets::MarketReadError;
use construe_client::ipfs::gateways::Gateways;
use construe_client::ipfs::pinning::PinError;
use construe_client::native::ritual_secret::SecretError;
use construe_client::native::signer::SignerError;
use construe_client::rpc::RpcError;
use construe_protocol::deployment::Backend;

use self::operator::Operator;
use self::oracle::{OracleMaintainer, TopUpArgs};
use self::sender::BudgetedSender;
use crate::coins;
use crate::output::{FormatArgs, OutputError};
use crate::pin::{MissingPinataKeyError, PinArgs};
use crate::shutdown::{self, SignalError};
use crate::target::{SignerArgs, TargetArgs, TargetError};
use crate::telemetry::{MetricsPortError, TelemetryArgs};

#[derive(clap::Args)]
pub struct Args {
    /// The maximum that this run may spend on gas, oracle fees and top-ups, in the chain's coin
    #[arg(long, value_name = "AMOUNT", value_parser = coins::parse)]
    budget: U256,
    #[command(flatten)]
    limits: LimitArgs,
    #[command(flatten)]
    top_ups: TopUpArgs,
    /// Seconds between rounds
    #[arg(long, value_name = "N", default_value_t = 15, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    interval: u64,
    /// Run one round, and exit 1 if a step failed
    #[arg(long)]
    once: bool,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    pin: PinArgs,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    sender: SignerArgs,
    #[command(flatten)]
    telemetry: TelemetryArgs,
}

#[derive(clap::Args)]
struct LimitArgs {
    /// Process only this market and its cases; repeat for several [default: all]
    #[arg(long = "market", value_name = "ID")]
    markets: Vec<u64>,
    /// How many times this key pays for research on one protocol 1 market
    #[arg(long, value_name = "N", default_value_t = 3)]
    attempts: usize,
}

impl LimitArgs {
    /// A two-party case has `market_id` 0, so any `--market` filter excludes it.
    fn includes_market(&self, market_id: u64) -> bool {
        self.markets.is_empty() || self.markets.contains(&market_id)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum OperateCommandError {
    #[error("the remaining --budget does not cover the next transaction ({fee} plus gas)")]
    OverBudget { fee: String },
    #[error("{0} of this key's attempts gave no verdict; raise --attempts to try again")]
    AttemptLimit(usize),
    #[error("the market's job is waiting for the oracle's float or for an executor; see --max-top-up")]
    JobWaiting,
    #[error("{0} is locked by an async job on Ritual; waiting for that to end")]
    SenderLocked(Address),
    #[error("{0} of the due steps failed")]
    StepsFailed(usize),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Key(#[from] MissingPinataKeyError),
    #[error(transparent)]
    Rpc(#[from] RpcError),
    #[error(transparent)]
    Read(#[from] MarketReadError),
    #[error(transparent)]
    Court(#[from] CourtReadError),
    #[error(transparent)]
    Send(#[from] SignerError),
    #[error(transparent)]
    Secret(#[from] SecretError),
    #[error(transparent)]
    Audit(#[from] AuditFetchError),
    #[error(transparent)]
    Pin(#[from] PinError),
    #[error(transparent)]
    Metrics(#[from] MetricsPortError),
    #[error(transparent)]
    Signal(#[from] SignalError),
    #[error(transparent)]
    Output(#[from] OutputError),
}

impl Args {
    /// A run can be stopped at any point and restarted.
    pub async fn run(self) -> Result<(), OperateCommandError> {
        self.telemetry.start_telemetry(Duration::from_secs(self.interval)).await?;
        let deployment = self.target.load_deployment().await?;
        let signer = self.sender.connect_signer(&deployment).await?;
        let gateways = Gateways::new(self.pin.gateways.iter().chain(&deployment.gateways));
        let pinning = self.pin.select_service()?.map(|service| (service, gateways));
        let budget = coins::format_cost(self.budget, &deployment.native_symbol);
        tracing::info!("Operating {} as {}, with a budget of {budget}", deployment.id, signer.address());

        let maintainer = OracleMaintainer::new(signer.rpc().clone(), &deployment, self.top_ups);
        let maintainer = (deployment.backend == Backend::Ritual).then_some(maintainer);
        let sender = BudgetedSender::new(signer, self.budget, &deployment, self.format);
        let mut operator = Operator::new(deployment, sender, self.limits, pinning, maintainer);
        if self.once {
            return match operator.run_round().await? {
                0 => Ok(()),
                error_count => Err(OperateCommandError::StepsFailed(error_count)),
            };
        }
        let mut stop = pin!(shutdown::listen_for_signals()?);
        loop {
            let round = async {
                if let Err(error) = operator.run_round().await {
                    tracing::warn!("the round failed, and will be repeated: {error}");
                }
                tokio::time::sleep(Duration::from_secs(self.interval)).await;
            };
            tokio::select! {
                () = &mut stop => return Ok(()),
                () = round => {}
            }
        }
    }
}
