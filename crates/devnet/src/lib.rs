//! A local Construe deployment: real anvil and Kubo, an emulated Ritual, a simulated judge and demo markets.

#![warn(missing_docs)]

pub mod accounts;
mod contracts;
mod demo;
pub mod executor;
pub mod load_test;
mod proxy;
pub mod ritual;
pub mod simulated;
mod tools;

use std::io;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use construe_client::contracts::court::CourtReadError;
use construe_client::contracts::markets::MarketReadError;
use construe_client::ipfs::gateways::Gateways;
use construe_client::ipfs::pinning::{PinError, PinningService};
use construe_client::ipfs::site::{Site, SiteError};
use construe_client::native::deploy::DeployError;
use construe_client::native::ritual_secret::SecretError;
use construe_client::native::signer::SignerError;
use construe_client::rpc::{Rpc, RpcError};
use construe_client::transport::{Http, client_builder, now};
use construe_protocol::deployment::{Backend, Deployment};
use construe_protocol::framework::shipped::READY;
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::executor::Executor;
use crate::proxy::Proxy;
use crate::ritual::Emulator;
pub use crate::tools::ToolError;
use crate::tools::{Anvil, Kubo, ServerProcess};

/// The settings of a devnet. The default is an empty devnet on free ports.
#[derive(Default)]
pub struct DevnetOptions {
    /// The RPC port. The gateway uses the next one, or any free one if this is 0.
    pub port: u16,
    /// The directory of a built site to host on the gateway.
    pub site: Option<PathBuf>,
    /// Whether to seed the demo markets. Ignored on the operator back end.
    pub demo_markets: bool,
    /// If set, the collateral is a demo ERC-20 with this many decimals instead of the native coin.
    pub token_decimals: Option<u8>,
    /// Replaces the simulated executor.
    pub executor: Option<Arc<dyn Executor>>,
    /// Ignored on the Ritual back end.
    pub operator: OperatorOptions,
}

/// The settings of the operator back end.
pub struct OperatorOptions {
    /// The number of executors, whose keys are [`accounts::list_executor_keys`]. The default is one.
    pub executor_count: usize,
    /// Models to list besides [`ritual::MODEL`] and [`SCRIPTED_MODEL`].
    pub extra_models: Vec<String>,
    /// Whether the deployment says that its judge is simulated.
    pub is_simulated: bool,
}

impl Default for OperatorOptions {
    fn default() -> Self {
        Self { executor_count: 1, extra_models: Vec::new(), is_simulated: false }
    }
}

/// The name under which the operator back end lists the script that stands in for a model.
pub const SCRIPTED_MODEL: &str = "scripted";

/// A failure to start a devnet, or of a running one.
#[derive(Debug, thiserror::Error)]
pub enum DevnetError {
    /// A port could not be bound.
    #[error("cannot listen on port {port}: {source}. Stop what is using it, or choose another with --port")]
    Port {
        /// The requested port.
        port: u16,
        /// The cause.
        source: io::Error,
    },
    /// The directory for anvil's and Kubo's files could not be created.
    #[error("cannot create a temporary directory: {0}")]
    TempDirectory(io::Error),
    /// The HTTP server exited, or a background task panicked.
    #[error("the devnet's RPC server stopped")]
    ServerStopped,
    /// anvil or Kubo failed to start, or exited.
    #[error(transparent)]
    Tool(#[from] ToolError),
    /// The site could not be read or uploaded.
    #[error(transparent)]
    Site(#[from] SiteError),
    /// A shipped framework could not be pinned.
    #[error("cannot pin a framework: {0}")]
    Pin(#[from] PinError),
    /// The court could not be read while the demo cases were seeded.
    #[error(transparent)]
    Court(#[from] CourtReadError),
    /// The fees could not be read while the demo rounds were seeded.
    #[error(transparent)]
    Markets(#[from] MarketReadError),
    /// An RPC request to anvil failed.
    #[error("anvil failed: {0}")]
    Anvil(#[from] RpcError),
    /// A contract could not be deployed.
    #[error(transparent)]
    Deploy(#[from] DeployError),
    /// A setup transaction failed.
    #[error("cannot set up the contracts: {0}")]
    Setup(#[from] SignerError),
    /// The keyholder's secret could not be stored with the oracle.
    #[error("cannot store the keyholder's secret: {0}")]
    Secret(#[from] SecretError),
    /// A transaction of the demo history reverted. Holds its call trace.
    #[error("a demo transaction reverted: {0}")]
    Seeding(Box<serde_json::Value>),
}

/// A running devnet. Dropping it kills anvil and Kubo and deletes their files. [`Devnet::stop`] also waits for them to
/// exit.
pub struct Devnet<E = Emulator> {
    /// The deployment, as served at `/deployments.json`.
    pub deployment: Deployment,
    /// The URL of the hosted site, if one was requested.
    pub site: Option<String>,
    /// The URL of the public JSON-RPC endpoint.
    pub rpc: String,
    /// The URL of the IPFS gateway.
    pub gateway: String,
    /// The URL of anvil itself, which bypasses the emulator. It has the cheat methods, and no CORS.
    pub anvil: String,
    /// The Ritual emulator. After [`Devnet::start_on`] it is optional, and `None` on the operator back end.
    pub emulator: E,
    tasks: JoinSet<DevnetError>,
    daemons: [ServerProcess; 2],
    directory: TempDir,
}

impl Devnet {
    /// Starts a devnet on the Ritual back end.
    pub async fn start(options: DevnetOptions) -> Result<Self, DevnetError> {
        let started = Devnet::start_on(Backend::Ritual, options).await?;
        let Devnet { deployment, site, rpc, gateway, anvil, emulator, tasks, daemons, directory } = started;
        let emulator = emulator.expect("Ritual is emulated");
        Ok(Self { deployment, site, rpc, gateway, anvil, emulator, tasks, daemons, directory })
    }
}

impl Devnet<Option<Emulator>> {
    /// Starts a devnet on `backend`. The operator back end is a plain anvil, with no emulator and no demo markets. Its
    /// jobs wait for the holders of [`accounts::list_executor_keys`].
    pub async fn start_on(backend: Backend, mut options: DevnetOptions) -> Result<Self, DevnetError> {
        options.demo_markets &= backend == Backend::Ritual;
        let site = options.site.as_deref().map(Site::read_directory).transpose()?;
        let (listener, port) = bind_port(options.port).await?;
        let gateway_port = if options.port == 0 { 0 } else { bind_port(port.saturating_add(1)).await?.1 };
        let directory = TempDir::with_prefix("construe-devnet-").map_err(DevnetError::TempDirectory)?;
        let start_time = now().as_secs();
        let genesis = if options.demo_markets { demo::get_genesis_time(start_time) } else { start_time };
        let (anvil, kubo) = tokio::try_join!(
            Anvil::start(directory.path(), genesis, backend),
            Kubo::start(directory.path(), gateway_port)
        )?;

        let http = Http::from(client_builder().no_proxy());
        let client = |url: &str| Rpc::with_transport(Arc::new(http.clone()), [url]);
        let (node, rpc) = (client(&anvil.url), format!("http://127.0.0.1:{port}"));
        let executor = options.executor.clone().unwrap_or_else(|| Arc::new(simulated::Simulated));
        let emulator = match backend {
            Backend::Ritual => Some(Emulator::install(node.clone(), executor).await?),
            Backend::Operator => None,
        };
        let proxy = Arc::new(Proxy {
            emulator: emulator.clone(),
            http: http.clone(),
            anvil: anvil.url.clone(),
            kubo_api: kubo.api.clone(),
            deployments: OnceLock::new(),
        });
        let mut tasks = JoinSet::new();
        let server = axum::serve(listener, proxy::build_router(proxy.clone())).into_future();
        tasks.spawn(async {
            let _ = server.await;
            DevnetError::ServerStopped
        });

        let pinning = PinningService::Kubo { api: kubo.api.clone() };
        let setup = async {
            let deployment = contracts::deploy_contracts(client(&rpc), &rpc, &kubo.gateway, backend, &options).await?;
            contracts::distribute_tokens(&node, emulator.as_ref(), &deployment).await?;
            let deployments_json = serde_json::json!([deployment]).to_string();
            let site = async {
                let Some(mut site) = site else { return Ok(None) };
                site.insert_file("deployments.json", deployments_json.clone().into_bytes());
                Ok::<_, DevnetError>(Some(format!("{}/ipfs/{}/", kubo.gateway, site.upload(&http, &pinning).await?)))
            };
            let history = async {
                let Some(emulator) = &emulator else { return Ok(()) };
                if options.demo_markets {
                    demo::HistorySeeder::new(&node, emulator, &deployment, start_time).run().await?;
                }
                Ok(emulator.skip_to(now().as_secs()).await?)
            };
            let (site, ()) = tokio::try_join!(site, history)?;
            proxy.deployments.get_or_init(|| deployments_json);
            Ok::<_, DevnetError>((deployment, site))
        };
        let pin = async {
            let gateways = Gateways::with_transport(Arc::new(http.clone()), [&kubo.gateway]);
            for framework in READY.map(|shipped| shipped.to_framework()) {
                pinning.pin_file_with_transport(Arc::new(http.clone()), framework.tarball(), &gateways).await?;
            }
            Ok(())
        };
        let ((deployment, site), ()) = tokio::try_join!(setup, pin)?;

        if let Some(blocks) = emulator.clone().map(Emulator::run) {
            tasks.spawn(async { blocks.await.into() });
        }
        let (gateway, daemons) = (kubo.gateway, [anvil.daemon, kubo.daemon]);
        Ok(Self { deployment, site, rpc, gateway, anvil: anvil.url, emulator, tasks, daemons, directory })
    }
}

impl<E> Devnet<E> {
    /// A directory that is deleted with the devnet.
    pub fn temp_directory(&self) -> &Path {
        self.directory.path()
    }

    /// Waits until anvil, Kubo or a background task fails, and returns the error.
    pub async fn wait_for_failure(&mut self) -> DevnetError {
        let [anvil, kubo] = &mut self.daemons;
        tokio::select! {
            biased;
            error = anvil.wait_for_exit() => error.into(),
            error = kubo.wait_for_exit() => error.into(),
            result = self.tasks.join_next() => result.and_then(Result::ok).unwrap_or(DevnetError::ServerStopped),
        }
    }

    /// Stops all tasks and child processes, and waits for them to exit.
    pub async fn stop(mut self) {
        self.tasks.shutdown().await;
        for daemon in &mut self.daemons {
            daemon.kill().await;
        }
    }
}

async fn bind_port(port: u16) -> Result<(TcpListener, u16), DevnetError> {
    let to_port_error = |source| DevnetError::Port { port, source };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(to_port_error)?;
    let bound_port = listener.local_addr().map_err(to_port_error)?.port();
    Ok((listener, bound_port))
}
