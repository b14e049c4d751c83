//! The storage slots that commit to a whole market, and the words that they must hold.

use alloy_primitives::ruint::UintTryFrom;
use alloy_primitives::{Address, B256, U256, hex, keccak256};
use alloy_sol_types::SolValue;

use super::{Pool, Resolution};

/// The offset of the slot that holds a pool's terms. The slots before it differ between protocols.
const TERMS_SLOT: u8 = 2;

/// Returns the `(slot, word)` pairs of `Market` that hold `pool`'s terms and its result.
pub fn pack_pool_slots(market_id: u64, pool: &Pool) -> Vec<(B256, B256)> {
    StoragePacker::default()
        .push_address(pool.terms)
        .push_uint(pool.liquidity, 96)
        .push_address(pool.creator)
        .push_uint(pool.created_at, 32)
        .push_uint(pool.dispute_window, 32)
        .push_uint(pool.is_final, 8)
        .push_uint(pool.result, 8)
        // `Lens` reports it from the decision on, but it is stored only at finalization. Protocol 1 has a zero here.
        .push_uint(pool.is_final && pool.forfeits_bond, 8)
        .into_slots(compute_mapping_slot(market_id, 0).wrapping_add(U256::from(TERMS_SLOT)))
}

/// Returns the `(slot, word)` pairs of `Resolver` that hold `resolution`'s journal head and its verdict.
pub fn pack_resolution_slots(market_id: u64, resolution: &Resolution) -> Vec<(B256, B256)> {
    StoragePacker::default()
        .push_uint(U256::from_be_bytes(resolution.journal_head.0), 256)
        .push_address(resolution.dossier)
        .push_uint(resolution.verdict_at, 32)
        .push_uint(resolution.outcome, 8)
        .push_uint(resolution.confidence_bps, 16)
        .push_uint(resolution.steps, 32)
        .push_uint(resolution.round, 8)
        .into_slots(compute_mapping_slot(market_id, 0))
}

/// Computes the address at which `writer` stores `text`. `Market` writes terms, and the oracle writes results.
pub fn compute_blob_address(writer: Address, text: &[u8]) -> Address {
    // A text too long for these two bytes was never stored, and its address matches no pointer.
    let code_size = (text.len() as u16).wrapping_add(1).to_be_bytes();
    writer.create2_from_code(B256::ZERO, [&hex!("61")[..], &code_size, &hex!("80600a3d393df300"), text].concat())
}

/// Computes the first slot of entry `key` in the mapping declared at slot `mapping`.
pub fn compute_mapping_slot(key: u64, mapping: u64) -> U256 {
    keccak256((key, mapping).abi_encode()).into()
}

/// Packs a struct's fields into storage words as Solidity does.
#[derive(Default)]
pub struct StoragePacker {
    words: Vec<U256>,
    free_bits: usize,
    overflowed: bool,
}

impl StoragePacker {
    /// Appends an unsigned integer of width `bits`.
    pub fn push_uint<T>(mut self, value: T, bits: usize) -> Self
    where
        U256: UintTryFrom<T>,
    {
        let value = U256::saturating_from(value);
        self.overflowed |= value.bit_len() > bits;
        match self.words.last_mut() {
            Some(word) if bits <= self.free_bits => {
                *word |= value << (256 - self.free_bits);
                self.free_bits -= bits;
            }
            _ => {
                self.words.push(value);
                self.free_bits = 256 - bits;
            }
        }
        self
    }

    /// Appends an address.
    pub fn push_address(self, address: Address) -> Self {
        self.push_uint(U256::from_be_slice(address.as_slice()), 160)
    }

    /// Returns the `(slot, word)` pairs, starting at `first_slot`.
    pub fn into_slots(self, first_slot: U256) -> Vec<(B256, B256)> {
        // An oversized value could overflow into the next field and still match the real word, so set every bit.
        let overflow_mask = if self.overflowed { U256::MAX } else { U256::ZERO };
        let slots = (0_u8..).map(|offset| first_slot.wrapping_add(U256::from(offset)).into());
        slots.zip(self.words.into_iter().map(|word| (word | overflow_mask).into())).collect()
    }
}
