//! Reads files from IPFS blocks. [`Blocks`] verifies each block's hash on insertion.

mod blocks;
mod node;
mod path;
mod reader;

use alloy_primitives::B256;
pub use cid::Cid;
use cid::multihash::Multihash;
use sha2::{Digest, Sha256};

pub use blocks::Blocks;
pub use path::IpfsPath;
pub use reader::{ReadProgress, UnixFsReader};

/// The maximum size of one block.
pub const MAX_BLOCK_BYTES: usize = 2 << 20;
/// The default maximum size of a file.
pub const MAX_FILE_BYTES: usize = 256 << 20;
/// The maximum depth of a file's tree, and the maximum number of names in a path.
pub const MAX_DEPTH: usize = 64;

const RAW: u64 = 0x55;
const DAG_PB: u64 = 0x70;
const IDENTITY: u64 = 0x00;
const SHA2_256: u64 = 0x12;

/// Why IPFS content cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum IpfsError {
    /// The text is not a CID.
    #[error("{0:?} is not a CID")]
    NotCid(String),
    /// The CAR header is missing or has another version.
    #[error("this is not a CARv1 file")]
    NotCar,
    /// The CAR ends inside the section at this offset.
    #[error("the CAR is incomplete: it ends inside the section at byte {0}")]
    Truncated(usize),
    /// The CAR section at this offset has no valid CID.
    #[error("the CAR's section at byte {0} does not start with a CID")]
    BadSection(usize),
    /// A block does not hash to this CID.
    #[error("the bytes given for {0} do not hash to that CID")]
    HashMismatch(Cid),
    /// This block is required and absent.
    #[error("the content is incomplete: block {0} is missing")]
    Missing(Cid),
    /// This CID's hash is not SHA-256.
    #[error("{0} uses a hash other than SHA-256")]
    UnsupportedHash(Cid),
    /// This CID's codec is neither raw nor dag-pb.
    #[error("{0} is neither a raw nor a dag-pb block")]
    UnsupportedCodec(Cid),
    /// This block is invalid UnixFS, for the given reason.
    #[error("{0} is not valid UnixFS: {1}")]
    Malformed(Cid, &'static str),
    /// A directory has no entry with this name.
    #[error("there is no entry named {0:?}")]
    NotFound(String),
    /// The parent of this name is not a directory.
    #[error("cannot look for {0:?} in something that is not a directory")]
    NotDirectory(String),
    /// The path resolves to a directory.
    #[error("this is a directory; add a file's name to the path")]
    IsDirectory,
    /// The path resolves to a symbolic link with this target.
    #[error("this is a symbolic link to {0:?}, and links are not followed")]
    IsSymlink(String),
    /// A block exceeds [`MAX_BLOCK_BYTES`].
    #[error("a block is larger than {MAX_BLOCK_BYTES} bytes")]
    BlockTooLarge,
    /// The file exceeds the caller's limit.
    #[error("the file has {size} bytes; the limit is {limit}")]
    FileTooLarge {
        /// The file's size, in bytes.
        size: u64,
        /// The limit, in bytes.
        limit: usize,
    },
    /// The tree or path exceeds [`MAX_DEPTH`].
    #[error("the content is nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
    /// The tree's encoded size is disproportionate to the file's.
    #[error("the file's tree is far larger than its content")]
    TooSparse,
}

/// Computes the SHA-256 of `bytes`.
pub fn sha256(bytes: &[u8]) -> B256 {
    B256::new(Sha256::digest(bytes).into())
}

/// Returns the CIDv1 of the raw block whose SHA-256 is `digest`.
pub fn to_raw_cid(digest: B256) -> Cid {
    Cid::new_v1(RAW, Multihash::wrap(SHA2_256, digest.as_slice()).expect("a multihash has room for 64 bytes"))
}

/// Returns the file at `path`. Fails unless `car` contains all of its blocks.
pub fn read_file_from_car(car: &[u8], path: &IpfsPath) -> Result<Vec<u8>, IpfsError> {
    let mut blocks = Blocks::default();
    blocks.insert_car(car)?;
    match UnixFsReader::new(path, MAX_FILE_BYTES).advance(&blocks)? {
        ReadProgress::Done(file) => Ok(file),
        ReadProgress::MissingBlocks(missing) => Err(IpfsError::Missing(missing[0])),
    }
}

/// Returns the name and CID of each entry of the directory `cid`, whose verified block is `block`.
pub fn list_directory(cid: &Cid, block: Vec<u8>) -> Result<Vec<(String, Cid)>, IpfsError> {
    match node::Node::decode(cid, block.into())? {
        node::Node::Directory(links) => {
            Ok(links.into_iter().map(|link| (link.name.unwrap_or_default(), link.cid)).collect())
        }
        _ => Err(IpfsError::Malformed(*cid, "it is not an unsharded directory")),
    }
}
