//! Fetches files from untrusted IPFS gateways, verifying every block.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use construe_protocol::ipfs::{
    Blocks, Cid, IpfsError, IpfsPath, MAX_BLOCK_BYTES, MAX_FILE_BYTES, ReadProgress, UnixFsReader,
};
use futures::StreamExt;
use futures::future::join_all;
use futures::stream::FuturesUnordered;

use crate::shared_cache::lock_ignoring_poison;
use crate::transport::{Http, Request, Transport, TransportError, get_url_host, now, with_timeout};

/// The timeout for one file, across all gateways and requests.
pub const FETCH_TIMEOUT: Duration = Duration::from_secs(120);
const OUTAGE_COOLDOWN: Duration = Duration::from_secs(60);
const HASH_MISMATCH_COOLDOWN: Duration = Duration::from_secs(900);
/// The identity CID of the empty file, which every gateway can serve without a lookup.
const PROBE_CID: &str = "bafkqaaa";

/// Why one gateway failed. Each message follows the gateway's host name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GatewayError {
    /// The request failed.
    #[error(transparent)]
    Transport(#[from] TransportError),
    /// The response had this HTTP status.
    #[error("answered HTTP {0}")]
    Status(u16),
    /// The response failed verification.
    #[error("failed the check: {0}")]
    Content(IpfsError),
    /// The gateway does not support raw block responses.
    #[error("does not serve raw blocks")]
    NotTrustless,
}

/// Why a file cannot be fetched from any gateway.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FetchError {
    /// The gateway list is empty.
    #[error("no IPFS gateway is set")]
    NoGateways,
    /// The content itself is invalid, so no other gateway can help.
    #[error(transparent)]
    Content(#[from] IpfsError),
    /// Every gateway failed. Holds each host and its error.
    #[error("no gateway gave the whole file: {}", format_gateway_errors(.0))]
    Unavailable(Vec<(String, GatewayError)>),
    /// [`FETCH_TIMEOUT`] elapsed.
    #[error("the file did not arrive within {} s", FETCH_TIMEOUT.as_secs())]
    TimedOut,
}

fn format_gateway_errors(errors: &[(String, GatewayError)]) -> String {
    errors.iter().map(|(host, error)| format!("{host} {error}")).collect::<Vec<_>>().join("; ")
}

impl GatewayError {
    /// Whether the gateway served bytes that do not hash to the requested CID.
    pub fn is_hash_mismatch(&self) -> bool {
        matches!(self, Self::Content(IpfsError::HashMismatch(_)))
    }

    fn is_overload(&self) -> bool {
        matches!(self, Self::Status(429) | Self::Transport(TransportError::TimedOut(_)))
    }

    /// A browser cannot read `Retry-After` across origins, so the durations are fixed.
    fn cooldown_duration(&self) -> Duration {
        match self {
            _ if self.is_hash_mismatch() => HASH_MISMATCH_COOLDOWN,
            Self::Transport(_) | Self::Status(429 | 500..) => OUTAGE_COOLDOWN,
            _ => Duration::ZERO,
        }
    }
}

/// Queries all gateways not in cooldown concurrently. Clones share cooldown state.
#[derive(Clone)]
pub struct Gateways(Arc<[Gateway]>);

struct Gateway {
    base_url: String,
    transport: Arc<dyn Transport>,
    cooldown_end_secs: AtomicU64,
}

/// State shared by the concurrent requests, so that a block from one gateway is available to all.
struct Download {
    reader: UnixFsReader,
    blocks: Blocks,
}

enum DownloadError {
    Gateway(GatewayError),
    Content(IpfsError),
}

impl Gateways {
    /// Creates a client for `urls` that uses the default HTTP transport.
    pub fn new(urls: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::with_transport(Arc::new(Http::default()), urls)
    }

    /// Creates a client for `urls` that sends its requests through `transport`.
    pub fn with_transport(transport: Arc<dyn Transport>, urls: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let gateway = |url: &str| {
            let url = url.trim().trim_end_matches('/');
            let base = url.strip_suffix("/ipfs").filter(|base| !base.ends_with('/')).unwrap_or(url).to_owned();
            Gateway { base_url: base, transport: transport.clone(), cooldown_end_secs: AtomicU64::new(0) }
        };
        Self(urls.into_iter().map(|url| gateway(url.as_ref())).collect())
    }

    /// Fetches the file at `path`, verifying every block.
    pub async fn fetch_file(&self, path: &IpfsPath) -> Result<Vec<u8>, FetchError> {
        self.fetch_file_with_limit(path, MAX_FILE_BYTES).await
    }

    /// Like [`Self::fetch_file`], but rejects a file larger than `max_bytes`.
    pub async fn fetch_file_with_limit(&self, path: &IpfsPath, max_bytes: usize) -> Result<Vec<u8>, FetchError> {
        with_timeout(FETCH_TIMEOUT, self.race_gateways(path, max_bytes)).await.unwrap_or(Err(FetchError::TimedOut))
    }

    /// Checks whether each gateway serves raw blocks. The results are in gateway order.
    pub async fn probe_all(&self) -> Vec<Result<(), GatewayError>> {
        join_all(self.0.iter().map(Gateway::probe)).await
    }

    async fn race_gateways(&self, path: &IpfsPath, max_bytes: usize) -> Result<Vec<u8>, FetchError> {
        let download = Mutex::new(Download { reader: UnixFsReader::new(path, max_bytes), blocks: Blocks::default() });
        let all_in_cooldown = self.0.iter().all(Gateway::is_in_cooldown);
        let mut downloads = FuturesUnordered::new();
        for gateway in self.0.iter().filter(|gateway| all_in_cooldown || !gateway.is_in_cooldown()) {
            let download = &download;
            downloads.push(async move { (gateway, gateway.fetch_file(path, max_bytes, download).await) });
        }
        let mut errors = Vec::new();
        while let Some((gateway, outcome)) = downloads.next().await {
            match outcome {
                Ok(file) => return Ok(file),
                Err(DownloadError::Content(error)) => return Err(error.into()),
                Err(DownloadError::Gateway(error)) => {
                    gateway.cooldown_end_secs.store((now() + error.cooldown_duration()).as_secs(), Relaxed);
                    errors.push((get_url_host(&gateway.base_url).to_owned(), error));
                }
            }
        }
        Err(if errors.is_empty() { FetchError::NoGateways } else { FetchError::Unavailable(errors) })
    }
}

impl Gateway {
    fn is_in_cooldown(&self) -> bool {
        now().as_secs() < self.cooldown_end_secs.load(Relaxed)
    }

    /// Tries one CAR first, since some gateways reject requests for child blocks, then fetches block by block.
    async fn fetch_file(
        &self,
        path: &IpfsPath,
        max_bytes: usize,
        download: &Mutex<Download>,
    ) -> Result<Vec<u8>, DownloadError> {
        let mut try_car = !path.is_single_block();
        let mut served_car = false;
        loop {
            let missing = match advance_download(download).map_err(DownloadError::Content)? {
                ReadProgress::Done(file) => return Ok(file),
                ReadProgress::MissingBlocks(missing) => missing,
            };
            if std::mem::take(&mut try_car) {
                match self.fetch_car(path, max_bytes, download).await {
                    Err(error) if error.is_hash_mismatch() || error.is_overload() => {
                        return Err(DownloadError::Gateway(error));
                    }
                    car => served_car = matches!(car, Ok(()) | Err(GatewayError::Content(IpfsError::Truncated(_)))),
                }
                continue;
            }
            let fetched = join_all(missing.iter().map(|cid| self.fetch_block(cid, download))).await;
            let made_progress =
                fetched.iter().any(Result::is_ok) || lock_ignoring_poison(download).blocks.get(&missing[0]) != Ok(None);
            let is_fatal = |error: &GatewayError| !made_progress || error.is_hash_mismatch() || error.is_overload();
            if let Some(error) = fetched.into_iter().filter_map(Result::err).find(is_fatal) {
                // An incomplete CAR is a more informative error than the 404 that followed it.
                let is_car_incomplete = served_car && error.cooldown_duration().is_zero();
                let incomplete = GatewayError::Content(IpfsError::Missing(missing[0]));
                return Err(DownloadError::Gateway(if is_car_incomplete { incomplete } else { error }));
            }
        }
    }

    async fn fetch_car(
        &self,
        path: &IpfsPath,
        max_bytes: usize,
        download: &Mutex<Download>,
    ) -> Result<(), GatewayError> {
        let target = format!("{}?format=car&dag-scope=entity", path.to_url_path());
        let car = self.send_get(&target, "application/vnd.ipld.car", max_bytes + 2 * MAX_BLOCK_BYTES).await?;
        lock_ignoring_poison(download).blocks.insert_car(&car).map_err(GatewayError::Content)
    }

    async fn fetch_block(&self, cid: &Cid, download: &Mutex<Download>) -> Result<(), GatewayError> {
        let block = self.get_raw(&cid.to_string()).await?;
        lock_ignoring_poison(download).blocks.insert(cid, &block).map_err(GatewayError::Content)
    }

    async fn probe(&self) -> Result<(), GatewayError> {
        if self.get_raw(PROBE_CID).await?.is_empty() { Ok(()) } else { Err(GatewayError::NotTrustless) }
    }

    async fn get_raw(&self, cid: &str) -> Result<Vec<u8>, GatewayError> {
        self.send_get(&format!("{cid}?format=raw"), "application/vnd.ipld.raw", MAX_BLOCK_BYTES).await
    }

    async fn send_get(&self, target: &str, accept: &str, max_bytes: usize) -> Result<Vec<u8>, GatewayError> {
        let request = Request { max_bytes, ..Request::get(format!("{}/ipfs/{target}", self.base_url)) };
        let response = self.transport.send(request.header("accept", accept)).await?;
        if response.is_success() { Ok(response.body) } else { Err(GatewayError::Status(response.status)) }
    }
}

fn advance_download(download: &Mutex<Download>) -> Result<ReadProgress, IpfsError> {
    let Download { reader, blocks } = &mut *lock_ignoring_poison(download);
    reader.advance(blocks)
}
