//! Derives a ballot's secret from a signature, so that it need not be stored.
//!
//! The secret is the hash of the voter's signature on a fixed message. Most wallets sign deterministically, so an
//! account yields the same secret on any device, and testing each outcome against the commitment recovers the ballot.

use alloy_primitives::{Address, B256, keccak256};
use alloy_sol_types::SolValue;

use super::Poll;

/// Builds the message that the wallet signs with `personal_sign`. Unrevealed ballots depend on its exact bytes.
pub fn build_message(chain_id: u64, vote: Address, market_id: u64) -> String {
    format!(
        "Construe ballot secret, version 1\n\n\
         Whoever has this signature can see how you voted. It cannot move money or change your vote.\n\n\
         Chain: {chain_id}\nVote contract: {vote:#x}\nMarket: {market_id}"
    )
}

/// Derives the secret from `signature`. An ECDSA recovery byte is omitted, since wallets encode it as 0/1 or 27/28.
pub fn hash_signature(signature: &[u8]) -> B256 {
    keccak256(if signature.len() == 65 { &signature[..64] } else { signature })
}

/// Computes the hash that `voter` commits to.
pub fn compute_commitment(market_id: u64, voter: Address, outcome: u8, secret: B256) -> B256 {
    keccak256((market_id, voter, u64::from(outcome), secret).abi_encode())
}

/// Returns the outcome that `committed_hash` commits to, or `None` if it was made with a different `secret`.
pub fn recover_outcome(poll: &Poll, market_id: u64, voter: Address, secret: B256, committed_hash: B256) -> Option<u8> {
    poll.iter_tallies()
        .map(|(result, _)| result)
        .find(|result| compute_commitment(market_id, voter, *result, secret) == committed_hash)
}
