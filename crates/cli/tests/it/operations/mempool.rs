//! A transaction pool in front of anvil. Unlike anvil, it keeps an underpriced transaction, as real nodes do.

use std::collections::BTreeMap;

use alloy_consensus::transaction::SignerRecoverable;
use alloy_consensus::{Transaction, TxEnvelope};
use alloy_eips::eip2718::Decodable2718;
use alloy_primitives::{Address, B256, Bytes};

#[derive(Default)]
pub struct Mempool(BTreeMap<(Address, u64), (TxEnvelope, Bytes)>);

impl Mempool {
    pub fn count_transactions(&self) -> usize {
        self.0.len()
    }

    pub fn get_highest_fee(&self) -> Option<u128> {
        self.0.values().map(|(transaction, _)| transaction.max_fee_per_gas()).max()
    }

    /// Applies geth's rule for replacements. `next_nonce` is the sender's nonce on anvil.
    pub fn insert(&mut self, raw: Bytes, next_nonce: u64) -> Result<B256, &'static str> {
        let (sender, new) = decode_transaction(&raw);
        let list_fees = |transaction: &TxEnvelope| [transaction.max_fee_per_gas(), transaction.priority_fee_or_price()];
        match self.0.get(&(sender, new.nonce())) {
            _ if new.nonce() < next_nonce => return Err("nonce too low"),
            Some((_, old_raw)) if *old_raw == raw => return Err("already known"),
            Some((old, _)) if list_fees(old).iter().zip(list_fees(&new)).any(|(old, new)| new * 10 < old * 11) => {
                return Err("replacement transaction underpriced");
            }
            _ => {}
        }
        let hash = *new.tx_hash();
        self.0.insert((sender, new.nonce()), (new, raw));
        Ok(hash)
    }

    pub fn get_pending_nonce(&self, sender: Address, next_nonce: u64) -> u64 {
        (next_nonce..).find(|nonce| !self.0.contains_key(&(sender, *nonce))).unwrap()
    }

    /// Removes and returns the transactions that offer at least `base_fee`.
    pub fn take_minable(&mut self, base_fee: u128) -> Vec<Bytes> {
        let minable = self.0.extract_if(.., |_, (transaction, _)| transaction.max_fee_per_gas() >= base_fee);
        minable.map(|(_, (_, raw))| raw).collect()
    }
}

pub fn decode_transaction(raw: &[u8]) -> (Address, TxEnvelope) {
    let transaction = TxEnvelope::decode_2718_exact(raw).unwrap();
    (transaction.recover_signer().unwrap(), transaction)
}
