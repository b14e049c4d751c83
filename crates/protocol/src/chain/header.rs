use alloy_primitives::{B256, Bytes, U64, U256, keccak256};
use alloy_rlp::Encodable;
use serde::Deserialize;

/// A block header, as `eth_getBlockByNumber` returns it.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    /// The hash that the node reports. [`Header::compute_hash`] verifies it.
    pub hash: B256,
    parent_hash: B256,
    sha3_uncles: B256,
    miner: Bytes,
    /// The root of the state trie.
    pub state_root: B256,
    transactions_root: B256,
    receipts_root: B256,
    logs_bloom: Bytes,
    difficulty: U256,
    /// The block number.
    pub number: U64,
    gas_limit: U256,
    gas_used: U256,
    timestamp: U256,
    extra_data: Bytes,
    mix_hash: B256,
    nonce: Bytes,
    // Each fork has added fields to the end.
    base_fee_per_gas: Option<U256>,
    withdrawals_root: Option<B256>,
    blob_gas_used: Option<U256>,
    excess_blob_gas: Option<U256>,
    parent_beacon_block_root: Option<B256>,
    requests_hash: Option<B256>,
    block_access_list_hash: Option<B256>,
    slot_number: Option<U256>,
}

impl Header {
    /// Computes the block hash from the header's fields.
    pub fn compute_hash(&self) -> B256 {
        fn as_encodable(field: &Option<impl Encodable>) -> Option<&dyn Encodable> {
            field.as_ref().map(|field| field as _)
        }
        let original: [&dyn Encodable; 15] = [
            &self.parent_hash,
            &self.sha3_uncles,
            &self.miner,
            &self.state_root,
            &self.transactions_root,
            &self.receipts_root,
            &self.logs_bloom,
            &self.difficulty,
            &self.number,
            &self.gas_limit,
            &self.gas_used,
            &self.timestamp,
            &self.extra_data,
            &self.mix_hash,
            &self.nonce,
        ];
        let added = [
            as_encodable(&self.base_fee_per_gas),
            as_encodable(&self.withdrawals_root),
            as_encodable(&self.blob_gas_used),
            as_encodable(&self.excess_blob_gas),
            as_encodable(&self.parent_beacon_block_root),
            as_encodable(&self.requests_hash),
            as_encodable(&self.block_access_list_hash),
            as_encodable(&self.slot_number),
        ];
        let fields: Vec<_> = original.into_iter().chain(added.into_iter().flatten()).collect();
        let mut rlp = Vec::new();
        alloy_rlp::encode_list::<_, dyn Encodable>(&fields, &mut rlp);
        keccak256(rlp)
    }
}
