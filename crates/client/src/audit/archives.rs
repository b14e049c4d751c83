//! Fetches framework archives for an audit. Unlike `Registry::fetch_framework`, it returns an archive with the wrong
//! hash, so that the audit reports the mismatch.

use std::collections::{BTreeMap, BTreeSet};
use std::pin::pin;
use std::time::Duration;

use alloy_primitives::{Address, B256, Bytes, U256};
use construe_protocol::abi::{FrameworkRegistry, Lens};
use construe_protocol::bundle::FrameworkArchive;
use construe_protocol::framework::MAX_ARCHIVE_BYTES;
use construe_protocol::ipfs::{sha256, to_raw_cid};
use futures::future::join_all;

use crate::ipfs::gateways::{FetchError, Gateways};
use crate::rpc::Rpc;
use crate::shared_cache::SharedCache;
use crate::transport::with_timeout;

/// How long to wait for IPFS, which is independent of the RPC host, before also querying the registry.
const GATEWAY_GRACE_PERIOD: Duration = Duration::from_secs(2);

#[derive(Clone, Default)]
pub struct FetchedArchive {
    pub archive: Option<FrameworkArchive>,
    pub warnings: Vec<String>,
}

pub struct ArchiveFetcher {
    rpc: Rpc,
    registry: Address,
    gateways: Gateways,
    /// Archives by id. Each batch of audits hashes them again.
    cache: SharedCache<B256, Bytes>,
}

impl ArchiveFetcher {
    pub fn new(rpc: Rpc, registry: Address, gateways: Gateways) -> Self {
        Self { rpc, registry, gateways, cache: SharedCache::default() }
    }

    pub async fn fetch_archives(&self, ids: BTreeSet<B256>) -> BTreeMap<B256, FetchedArchive> {
        let fetched = join_all(ids.clone().into_iter().map(|id| self.fetch_archive(id))).await;
        ids.into_iter().zip(fetched).collect()
    }

    /// Caches a market's framework before its id is known. The key is the hash of the bytes received, so wrong bytes
    /// are never used.
    pub async fn prefetch_for_market(&self, lens: Address, market_id: u64) {
        if let Ok(tarball) = self.rpc.call(lens, &Lens::frameworkOfCall { marketId: U256::from(market_id) }).await {
            self.cache.insert(sha256(&tarball), tarball);
        }
    }

    async fn fetch_archive(&self, id: B256) -> FetchedArchive {
        let mut warnings = Vec::new();
        let tarball = match self.cache.get(&id) {
            Some(cached) => Some(cached),
            None => self.download_archive(id, &mut warnings).await,
        };
        if let Some(tarball) = tarball.as_ref().filter(|tarball| warnings.is_empty() && sha256(tarball) == id) {
            self.cache.insert(id, tarball.clone());
        }
        FetchedArchive {
            archive: tarball.map(|tarball| FrameworkArchive { cid: to_raw_cid(id).to_string(), tarball }),
            warnings,
        }
    }

    async fn download_archive(&self, id: B256, warnings: &mut Vec<String>) -> Option<Bytes> {
        let path = to_raw_cid(id).into();
        let mut from_gateways = pin!(self.gateways.fetch_file_with_limit(&path, MAX_ARCHIVE_BYTES));
        let gateway_result = with_timeout(GATEWAY_GRACE_PERIOD, from_gateways.as_mut()).await;
        match &gateway_result {
            Some(Ok(tarball)) => return Some(tarball.clone().into()),
            Some(Err(FetchError::Unavailable(errors))) => {
                for (host, _) in errors.iter().filter(|(_, error)| error.is_hash_mismatch()) {
                    warnings.push(format!("The gateway {host} sent a changed framework. Its copy was thrown away."));
                }
            }
            _ => {}
        }
        match self.rpc.call(self.registry, &FrameworkRegistry::tarballOfCall { frameworkId: id }).await {
            Ok(tarball) => Some(tarball),
            Err(_) if gateway_result.is_none() => from_gateways.await.ok().map(Bytes::from),
            Err(_) => None,
        }
    }
}
