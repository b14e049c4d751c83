//! Verifies a node's responses: a block header against its hash, and an account and its storage against that header's
//! state root.

mod header;
mod proof;
mod trie;

use alloy_primitives::{Address, B256};

pub use header::Header;
pub use proof::{AccountProof, StorageProof};

/// A Merkle proof that does not verify.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProofError {
    /// The proof of this account is invalid.
    #[error("the proof of account {0} does not lead to the block's state root")]
    Account(Address),
    /// The proof of a storage slot is invalid.
    #[error("the proof of slot {slot} of {address} does not lead to that account's storage root")]
    Storage {
        /// The account that holds the slot.
        address: Address,
        /// The slot's key.
        slot: B256,
    },
}
