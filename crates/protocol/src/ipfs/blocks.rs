use std::collections::BTreeMap;

use alloy_primitives::B256;
use alloy_primitives::bytes::Bytes;
use quick_protobuf::BytesReader;

use super::{Cid, IDENTITY, IpfsError, MAX_BLOCK_BYTES, SHA2_256, sha256};

/// `"version": 1` in CBOR. The rest of a CAR's header is its roots, which prove nothing.
const CAR_VERSION_1: &[u8] = b"\x67version\x01";

/// Blocks that have been checked against their CIDs.
#[derive(Debug, Default)]
pub struct Blocks(BTreeMap<B256, Bytes>);

impl Blocks {
    /// Stores `block` after verifying that it hashes to `cid`.
    pub fn insert(&mut self, cid: &Cid, block: &[u8]) -> Result<(), IpfsError> {
        if block.len() > MAX_BLOCK_BYTES {
            return Err(IpfsError::BlockTooLarge);
        }
        let digest = get_sha256_digest(cid)?;
        if sha256(block) != digest {
            return Err(IpfsError::HashMismatch(*cid));
        }
        self.0.entry(digest).or_insert_with(|| Bytes::copy_from_slice(block));
        Ok(())
    }

    /// Verifies and stores the blocks of a CARv1 file, in any order. Blocks before an error are retained.
    pub fn insert_car(&mut self, car: &[u8]) -> Result<(), IpfsError> {
        let mut rest = car;
        let header = take_section(&mut rest).ok_or(IpfsError::NotCar)?;
        if !header.windows(CAR_VERSION_1.len()).any(|window| window == CAR_VERSION_1) {
            return Err(IpfsError::NotCar);
        }
        while !rest.is_empty() {
            let offset = car.len() - rest.len();
            let mut section = take_section(&mut rest).ok_or(IpfsError::Truncated(offset))?;
            let cid = Cid::read_bytes(&mut section).map_err(|_| IpfsError::BadSection(offset))?;
            // A block with an unsupported hash is skipped. `get` reports the error if the file needs it.
            if get_sha256_digest(&cid).is_ok() {
                self.insert(&cid, section)?;
            }
        }
        Ok(())
    }

    /// Returns the block for `cid`, or `None` if it is not stored. An identity CID contains its own block.
    pub fn get(&self, cid: &Cid) -> Result<Option<Bytes>, IpfsError> {
        if cid.hash().code() == IDENTITY {
            return Ok(Some(Bytes::copy_from_slice(cid.hash().digest())));
        }
        Ok(self.0.get(&get_sha256_digest(cid)?).cloned())
    }
}

fn get_sha256_digest(cid: &Cid) -> Result<B256, IpfsError> {
    let digest = B256::try_from(cid.hash().digest()).ok();
    digest.filter(|_| cid.hash().code() == SHA2_256).ok_or(IpfsError::UnsupportedHash(*cid))
}

fn take_section<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let mut reader = BytesReader::from_bytes(rest);
    let length = usize::try_from(reader.read_varint64(rest).ok()?).ok()?;
    let (section, after) = rest[rest.len() - reader.len()..].split_at_checked(length)?;
    *rest = after;
    Some(section)
}
