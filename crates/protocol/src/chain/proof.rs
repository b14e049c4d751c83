use alloy_primitives::{Address, B256, Bytes, KECCAK256_EMPTY, U256, keccak256};
use alloy_rlp::Encodable;
use serde::Deserialize;

use super::ProofError;
use super::trie::{EMPTY_ROOT, lookup_value};

/// The reply to `eth_getProof`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AccountProof {
    nonce: U256,
    balance: U256,
    storage_hash: B256,
    code_hash: B256,
    account_proof: Vec<Bytes>,
    /// The storage proofs, in the order in which the slots were requested.
    pub storage_proof: Vec<StorageProof>,
}

/// The proof of one storage slot.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct StorageProof {
    /// The slot's value, as the node reports it.
    pub value: U256,
    proof: Vec<Bytes>,
}

impl AccountProof {
    /// Computes the state root from the proof's first node. It identifies the block of a proof of "latest".
    pub fn compute_state_root(&self) -> Option<B256> {
        self.account_proof.first().map(keccak256)
    }

    /// The account's code hash. Nodes return either zero or the empty hash for a nonexistent account.
    pub fn code_hash(&self) -> B256 {
        if self.code_hash.is_zero() { KECCAK256_EMPTY } else { self.code_hash }
    }

    /// Verifies the account and `slots` against `state_root`. The caller supplies `address` and `slots`, since a node
    /// could return a valid proof of different ones.
    pub fn verify(&self, state_root: B256, address: Address, slots: &[B256]) -> Result<(), ProofError> {
        let storage_root = if self.storage_hash.is_zero() { EMPTY_ROOT } else { self.storage_hash };
        let code_hash = self.code_hash();
        let mut account = Vec::new();
        let fields: [&dyn Encodable; 4] = [&self.nonce, &self.balance, &storage_root, &code_hash];
        alloy_rlp::encode_list::<_, dyn Encodable>(&fields, &mut account);
        let may_be_absent = code_hash == KECCAK256_EMPTY && storage_root == EMPTY_ROOT;
        let found = lookup_value(state_root, address.as_slice(), &self.account_proof);
        if !found.is_some_and(|found| found == account || may_be_absent && found.is_empty()) {
            return Err(ProofError::Account(address));
        }
        for (index, &slot) in slots.iter().enumerate() {
            let proven = self.storage_proof.get(index).is_some_and(|StorageProof { value, proof }| {
                // A zero is normally absent, but anvil keeps one that a transaction has touched.
                let found = lookup_value(storage_root, slot.as_slice(), proof);
                found.is_some_and(|found| found == alloy_rlp::encode(value) || found.is_empty() && value.is_zero())
            });
            if !proven {
                return Err(ProofError::Storage { address, slot });
            }
        }
        Ok(())
    }
}
