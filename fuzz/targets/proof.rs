//! Parses the input as trie nodes, leaf first, separated by `|`. A run of 32 `*` is replaced with the previous node's
//! hash, as an RPC node that forges its state root could do. Also parses the input as a compressed list.
#![no_main]

use alloy_primitives::{Address, B256, Bytes, keccak256};
use construe_protocol::chain::AccountProof;
use construe_protocol::market::decompress;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    decompress(input);
    let (mut root, mut nodes) = (B256::ZERO, Vec::new());
    for node in input.split(|byte| *byte == b'|') {
        let mut node = node.to_vec();
        while let Some(at) = node.windows(32).position(|window| window == [b'*'; 32]) {
            node[at..at + 32].copy_from_slice(root.as_slice());
        }
        root = keccak256(&node);
        nodes.insert(0, Bytes::from(node).to_string());
    }
    let zero = B256::ZERO.to_string();
    let reply = json!({"nonce": "0x0", "balance": "0x0", "storageHash": zero, "codeHash": zero, "accountProof": nodes,
        "storageProof": []});
    let _ = serde_json::from_value::<AccountProof>(reply).unwrap().verify(root, Address::ZERO, &[]);
});
