use std::io;
use std::path::PathBuf;

use construe_client::contracts::markets::MarketReadError;
use construe_client::native::deploy::DeployError;
use construe_client::native::signer::SignerError;
use construe_client::rpc::RpcError;
use construe_devnet::DevnetError;

#[derive(Debug, thiserror::Error)]
pub enum BenchError {
    #[error("{path}: {source}")]
    File { path: PathBuf, source: io::Error },
    #[error("the benchmark failed: {0}")]
    Unexpected(&'static str),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Devnet(#[from] DevnetError),
    #[error(transparent)]
    Deploy(#[from] DeployError),
    #[error(transparent)]
    Read(#[from] MarketReadError),
    #[error(transparent)]
    Rpc(#[from] RpcError),
    #[error(transparent)]
    Signer(#[from] SignerError),
}

impl BenchError {
    pub fn map_io_error(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::File { path: path.into(), source }
    }
}
