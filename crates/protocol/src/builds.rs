//! The code hash and immutable offsets of each compiled contract.

use alloy_primitives::B256;

/// One compiled contract.
pub(crate) struct Build {
    pub name: &'static str,
    /// Keccak-256 of the code as compiled, in which every immutable is zero.
    pub hash: B256,
    /// Each immutable's name and its byte offsets in the code.
    pub immutables: &'static [(&'static str, &'static [usize])],
}

/// The contracts in `abi/`.
pub(crate) const BUILDS: &[Build] = include!(concat!(env!("OUT_DIR"), "/builds.rs"));
