//! Reads the framework registry. A framework's bytes are used only once they hash to its id.

use std::pin::pin;

use alloy_primitives::{Address, B256, U256};
use alloy_sol_types::SolError;
use construe_protocol::abi::FrameworkRegistry;
use construe_protocol::framework::{Framework, FrameworkError, MAX_ARCHIVE_BYTES};
use construe_protocol::ipfs::{sha256, to_raw_cid};
use construe_protocol::judging::prompt::PartSizes;
use futures::future::{Either, select};

use crate::contracts::page_size::PageSize;
use crate::ipfs::gateways::{FetchError, Gateways};
use crate::rpc::{Rpc, RpcError};

const PAGE_SIZE: u64 = 200;
/// Bounds the pages from a dishonest node. Registering this many frameworks would cost over ten billion gas.
const MAX_LISTED: usize = 10_000;

/// A registered framework, as the node reports it. Only [`Registry::fetch_framework`] verifies against the id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    /// SHA-256 of the archive.
    pub id: B256,
    /// The account that registered it.
    pub author: Address,
    /// When it was registered, in Unix seconds.
    pub registered_at: u32,
    /// The id of the framework that it was forked from.
    pub parent: Option<B256>,
    /// The name in its manifest.
    pub name: String,
    /// The version in its manifest.
    pub version: String,
    /// The escaped size of each prompt file.
    pub sizes: PartSizes,
}

/// Why a framework cannot be listed or fetched.
#[derive(Clone, Debug, thiserror::Error)]
pub enum RegistryError {
    /// This id is not registered.
    #[error("no framework {0} is registered here")]
    Unknown(B256),
    /// The node's archive does not hash to the id.
    #[error("the node sent bytes that hash to {found} for the framework {id}")]
    HashMismatch {
        /// The requested id.
        id: B256,
        /// The hash of the bytes received.
        found: B256,
    },
    /// The bytes hash to the id but are not a valid framework.
    #[error("{id} is not a framework: {cause}")]
    NotAFramework {
        /// The requested id.
        id: B256,
        /// Why the archive is invalid.
        cause: FrameworkError,
    },
    /// Both the chain and the gateways failed.
    #[error("{chain}; {gateways}")]
    Unavailable {
        /// The chain's error.
        chain: Box<RegistryError>,
        /// The gateways' error.
        gateways: FetchError,
    },
    /// The node lists implausibly many frameworks.
    #[error("the node lists more than {MAX_LISTED} frameworks")]
    TooMany,
    /// An RPC request failed.
    #[error(transparent)]
    Rpc(#[from] RpcError),
}

/// A read-only client of `FrameworkRegistry`.
#[derive(Clone)]
pub struct Registry {
    rpc: Rpc,
    address: Address,
    gateways: Gateways,
}

impl Registry {
    /// Creates a client for the registry at `address`. Archives are also requested from `gateways`.
    pub fn new(rpc: Rpc, address: Address, gateways: Gateways) -> Self {
        Self { rpc, address, gateways }
    }

    /// Fetches every listing, oldest first.
    pub async fn list_frameworks(&self) -> Result<Vec<Listing>, RegistryError> {
        let (mut all, page_size) = (Vec::new(), PageSize::default());
        while all.len() <= MAX_LISTED {
            let count = page_size.get_count(PAGE_SIZE);
            let call = FrameworkRegistry::listCall { start: U256::from(all.len()), limit: U256::from(count) };
            let page = self.rpc.call(self.address, &call).await;
            if page_size.should_retry(count, page.as_ref().err()) {
                continue;
            }
            let page = page?;
            let is_last = (page.len() as u64) < count;
            all.extend(page.into_iter().map(Listing::from));
            if is_last {
                return Ok(all);
            }
        }
        Err(RegistryError::TooMany)
    }

    /// Fetches the listing of `id`, or `None` if it is not registered.
    pub async fn get_listing(&self, id: B256) -> Result<Option<Listing>, RegistryError> {
        match self.rpc.call(self.address, &FrameworkRegistry::listingCall { frameworkId: id }).await {
            Err(error) if is_unknown_framework(&error) => Ok(None),
            listing => Ok(Some(listing?.into())),
        }
    }

    /// Fetches a framework from a gateway or the chain, whichever first returns bytes that hash to `id`. A gateway may
    /// also have a framework that is not registered here.
    pub async fn fetch_framework(&self, id: B256) -> Result<Framework, RegistryError> {
        let path = to_raw_cid(id).into();
        let from_chain = pin!(self.fetch_tarball_from_chain(id));
        let from_gateways = pin!(self.gateways.fetch_file_with_limit(&path, MAX_ARCHIVE_BYTES));
        let unavailable = |chain, gateways| RegistryError::Unavailable { chain: Box::new(chain), gateways };
        let tarball = match select(from_chain, from_gateways).await {
            Either::Left((Ok(tarball), _)) | Either::Right((Ok(tarball), _)) => tarball,
            Either::Left((Err(chain), rest)) => rest.await.map_err(|gateways| unavailable(chain, gateways))?,
            Either::Right((Err(gateways), rest)) => rest.await.map_err(|chain| unavailable(chain, gateways))?,
        };
        Framework::from_canonical(&tarball).map_err(|cause| RegistryError::NotAFramework { id, cause })
    }

    async fn fetch_tarball_from_chain(&self, id: B256) -> Result<Vec<u8>, RegistryError> {
        let tarball = match self.rpc.call(self.address, &FrameworkRegistry::tarballOfCall { frameworkId: id }).await {
            Err(error) if is_unknown_framework(&error) => return Err(RegistryError::Unknown(id)),
            tarball => tarball?,
        };
        match sha256(&tarball) {
            found if found == id => Ok(tarball.into()),
            found => Err(RegistryError::HashMismatch { id, found }),
        }
    }
}

/// Builds the call that registers `framework`. Its URI is the locally computed CID.
pub fn build_register_call(framework: &Framework) -> FrameworkRegistry::registerCall {
    FrameworkRegistry::registerCall {
        tarball: framework.tarball().to_vec().into(),
        uri: format!("ipfs://{}", framework.cid()),
        metadata: Default::default(),
    }
}

fn is_unknown_framework(error: &RpcError) -> bool {
    matches!(error, RpcError::Reverted(data) if data.starts_with(&FrameworkRegistry::UnknownFramework::SELECTOR))
}

impl From<FrameworkRegistry::Listing> for Listing {
    fn from(listing: FrameworkRegistry::Listing) -> Self {
        let FrameworkRegistry::PartSizes { investigator, schema, judge } = listing.sizes;
        Self {
            id: listing.id,
            author: listing.author,
            registered_at: listing.registeredAt,
            parent: Some(listing.parent).filter(|parent| !parent.is_zero()),
            name: listing.name,
            version: listing.version,
            sizes: PartSizes { investigator, schema, judge },
        }
    }
}
