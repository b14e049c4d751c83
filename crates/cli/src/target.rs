//! The flags that select a deployment and a signing key.

use std::path::{Path, PathBuf};

use construe_client::contracts::frameworks::Registry;
use construe_client::ipfs::gateways::Gateways;
use construe_client::native::signer::{Key, Signer, SignerError, load_key};
use construe_client::rpc::Rpc;
use construe_client::transport::{Http, Request, Transport, TransportError, get_url_host};
use construe_protocol::amount::{self, AmountError};
use construe_protocol::deployment::{Deployment, parse_deployments};

use crate::input::{self, InputError};
use crate::state::StateArgs;

/// The deployments URL of `construe devnet` on its default port.
const LOCAL_DEVNET: &str = "http://127.0.0.1:8545/deployments.json";
/// Holds RPC URLs with API keys, which belong neither in the published list nor in an argument.
const RPC_VARIABLE: &str = "CONSTRUE_RPC";
const TRANSACTIONS_DIRECTORY: &str = "transactions";
const GWEI_DECIMALS: u8 = 9;

#[derive(clap::Args)]
#[command(next_help_heading = "Deployment")]
pub struct TargetArgs {
    /// A deployments.json [default: that of the devnet on this machine]
    #[arg(long, value_name = "FILE|URL", env = "CONSTRUE_DEPLOYMENTS", hide_env_values = true)]
    deployments: Option<String>,
    /// The deployment to use, where the list has several
    #[arg(long, value_name = "ID", env = "CONSTRUE_DEPLOYMENT")]
    deployment: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum TargetError {
    #[error("no devnet is running at {LOCAL_DEVNET}; start `construe devnet`, or pass --deployments FILE|URL")]
    NoDevnet,
    #[error(transparent)]
    File(#[from] InputError),
    #[error("failed to fetch the deployments: {host} {cause}")]
    Unreachable { host: String, cause: TransportError },
    #[error("failed to fetch the deployments: {host} responded with HTTP {status}")]
    HttpStatus { host: String, status: u16 },
    #[error("invalid deployments list from {host}: {cause}")]
    InvalidResponse { host: String, cause: serde_json::Error },
    #[error("the list of deployments is empty")]
    Empty,
    #[error("choose a deployment with --deployment: {}", .0.join(", "))]
    Ambiguous(Vec<String>),
    #[error("there is no deployment {id:?}; the list has {}", .known.join(", "))]
    Unknown { id: String, known: Vec<String> },
}

impl TargetArgs {
    /// Returns the selected deployment, with the hosts in [`RPC_VARIABLE`] before its own.
    pub async fn load_deployment(&self) -> Result<Deployment, TargetError> {
        let mut deployment = select_deployment(self.load_list().await?, self.deployment.as_deref())?;
        let private_urls = std::env::var(RPC_VARIABLE).unwrap_or_default();
        deployment.rpcs.splice(..0, private_urls.split(',').flat_map(str::split_whitespace).map(str::to_owned));
        Ok(deployment)
    }

    /// The deployment that `--deployment` names, or else every listed one.
    pub async fn select_deployments(&self) -> Result<Vec<Deployment>, TargetError> {
        match (self.load_list().await?, self.deployment.as_deref()) {
            (list, None) if !list.is_empty() => Ok(list),
            (list, id) => Ok(vec![select_deployment(list, id)?]),
        }
    }

    async fn load_list(&self) -> Result<Vec<Deployment>, TargetError> {
        Ok(match self.deployments.as_deref() {
            None => fetch_deployments(LOCAL_DEVNET).await.map_err(|_| TargetError::NoDevnet)?,
            Some(url) if url.starts_with("http://") || url.starts_with("https://") => fetch_deployments(url).await?,
            Some(path) => input::read_json(Path::new(path))?,
        })
    }
}

pub fn create_registry_client(deployment: &Deployment) -> Registry {
    Registry::new(Rpc::new(&deployment.rpcs), deployment.contracts.registry, Gateways::new(&deployment.gateways))
}

async fn fetch_deployments(url: &str) -> Result<Vec<Deployment>, TargetError> {
    let host = || get_url_host(url).to_owned();
    let response = Http::default().send(Request::get(url)).await;
    let response = response.map_err(|cause| TargetError::Unreachable { host: host(), cause })?;
    if !response.is_success() {
        return Err(TargetError::HttpStatus { host: host(), status: response.status });
    }
    parse_deployments(&response.body).map_err(|cause| TargetError::InvalidResponse { host: host(), cause })
}

/// Requires `id` if `list` has several entries, because the wrong deployment may hold real money.
fn select_deployment(mut list: Vec<Deployment>, id: Option<&str>) -> Result<Deployment, TargetError> {
    let known: Vec<String> = list.iter().map(|deployment| deployment.id.clone()).collect();
    let index = match id {
        _ if known.is_empty() => return Err(TargetError::Empty),
        None if known.len() == 1 => 0,
        None => return Err(TargetError::Ambiguous(known)),
        Some(id) => {
            known.iter().position(|known| known == id).ok_or(TargetError::Unknown { id: id.to_owned(), known })?
        }
    };
    Ok(list.swap_remove(index))
}

#[derive(clap::Args)]
#[command(next_help_heading = "Signing")]
pub struct SignerArgs {
    /// An encrypted key, decrypted with CONSTRUE_KEYSTORE_PASSWORD [default: the key in CONSTRUE_PRIVATE_KEY]
    #[arg(long, value_name = "FILE", env = "CONSTRUE_KEYSTORE")]
    keystore: Option<PathBuf>,
    /// The most to offer for gas [default: a stuck transaction rises to 20 times its first offer]
    #[arg(long, value_name = "GWEI", env = "CONSTRUE_MAX_FEE_PER_GAS", value_parser = parse_gwei)]
    max_fee_per_gas: Option<u128>,
    #[command(flatten)]
    pub state: StateArgs,
}

impl SignerArgs {
    pub fn load_key(&self) -> Result<Key, SignerError> {
        load_key(self.keystore.as_deref())
    }

    pub async fn connect_signer(&self, deployment: &Deployment) -> Result<Signer, SignerError> {
        self.connect_through(Rpc::new(&deployment.rpcs), deployment.chain_id).await
    }

    /// Without a state directory, pending transactions are kept in memory only.
    pub async fn connect_through(&self, rpc: Rpc, chain_id: u64) -> Result<Signer, SignerError> {
        let signer = Signer::connect(rpc, self.load_key()?, chain_id).await?.with_max_fee_per_gas(self.max_fee_per_gas);
        match self.state.resolve_directory() {
            Ok(directory) => signer.with_directory(directory.join(TRANSACTIONS_DIRECTORY)).await,
            Err(_) => Ok(signer),
        }
    }
}

fn parse_gwei(text: &str) -> Result<u128, AmountError> {
    Ok(amount::parse(text, GWEI_DECIMALS)?.saturating_to())
}
