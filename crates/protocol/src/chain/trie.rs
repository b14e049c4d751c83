//! Verifies a Merkle-Patricia proof. `alloy-trie`'s verifier panics on malformed tries, which a node that forges its
//! own root can send. The tests check this one against tries that `alloy-trie` builds.

use alloy_primitives::{B256, Bytes, b256, keccak256};
use alloy_rlp::{Header, PayloadView};

pub(super) const EMPTY_ROOT: B256 = b256!("56e81f171bcc55a6ff8345e692c0f86e5b48e01b996cadc001622fb5e363b421");

/// Returns the value under the hash of `key`: empty if it is absent, or `None` if `proof` is invalid or incomplete.
pub(super) fn lookup_value<'a>(root: B256, key: &[u8], proof: &'a [Bytes]) -> Option<&'a [u8]> {
    if root == EMPTY_ROOT {
        return Some(&[]);
    }
    let mut nodes = proof.iter();
    let mut find_node = |hash: &[u8]| nodes.find(|node| keccak256(node).as_slice() == hash).map(|node| &node[..]);
    let key = to_nibbles(keccak256(key).as_slice());
    let (mut path, mut node) = (key.as_slice(), find_node(root.as_slice())?);
    loop {
        let PayloadView::List(items) = Header::decode_raw(&mut node).ok()? else { return None };
        let child = match items[..] {
            [prefix, next] => {
                let (is_leaf, prefix) = read_prefix(decode_rlp_bytes(prefix)?)?;
                match path.strip_prefix(prefix.as_slice()) {
                    None => return Some(&[]),
                    Some([]) if is_leaf => return decode_rlp_bytes(next),
                    Some(rest) if !is_leaf && !prefix.is_empty() => path = rest,
                    Some(_) => return None,
                }
                next
            }
            _ if items.len() == 17 => items[usize::from(*path.split_off_first()?)],
            _ => return None,
        };
        node = match decode_rlp_bytes(child) {
            Some([]) => return Some(&[]),
            Some(hash) => find_node(hash)?,
            // A node shorter than a hash is inlined.
            None => child,
        };
    }
}

fn decode_rlp_bytes(mut item: &[u8]) -> Option<&[u8]> {
    Header::decode_bytes(&mut item, false).ok()
}

fn to_nibbles(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().flat_map(|byte| [byte >> 4, byte & 0xf]).collect()
}

/// Whether the node is a leaf, and the nibbles that it skips.
fn read_prefix(encoded: &[u8]) -> Option<(bool, Vec<u8>)> {
    match &to_nibbles(encoded)[..] {
        [flags @ (0 | 2), 0, prefix @ ..] | [flags @ (1 | 3), prefix @ ..] => Some((*flags >= 2, prefix.to_vec())),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use alloy_trie::proof::ProofRetainer;
    use alloy_trie::{HashBuilder, Nibbles};
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// The root of a trie of these leaves, and the proof of `key` in it.
    fn build_trie(leaves: &BTreeMap<B256, Vec<u8>>, key: &[u8]) -> (B256, Vec<Bytes>) {
        let target = Nibbles::unpack(keccak256(key));
        let mut builder = HashBuilder::default().with_proof_retainer(ProofRetainer::new(vec![target]));
        leaves.iter().for_each(|(hash, value)| builder.add_leaf(Nibbles::unpack(hash), value));
        let root = builder.root();
        (root, builder.take_proof_nodes().into_nodes_sorted().into_iter().map(|(_, node)| node).collect())
    }

    #[test]
    fn valid_proofs_return_the_value_and_corrupted_ones_return_none() {
        let mut random = StdRng::seed_from_u64(784);
        for case in 0..400_u32 {
            let (key, mut leaves) = (case.to_be_bytes(), BTreeMap::new());
            // Neighbours with a long common prefix create extension nodes and inlined nodes.
            for _ in 0..random.random_range(0..12) {
                let mut neighbour = keccak256(key);
                neighbour[[0, 1, 30, 31][random.random_range(0..4)]] ^= random.random_range(1..=255);
                leaves.insert(neighbour, vec![random.random(); random.random_range(1..40)]);
            }
            let value = vec![7; random.random_range(0..3)];
            leaves.extend((!value.is_empty()).then(|| (keccak256(key), value.clone())));
            let (root, mut proof) = build_trie(&leaves, &key);
            assert_eq!(lookup_value(root, &key, &proof), Some(&value[..]), "case {case}");

            if let Some(last) = proof.iter().rposition(|node| node.len() >= 32) {
                assert_eq!(lookup_value(root, &key, &proof[..last]), None, "case {case}, cut short");
                proof[last] = [&proof[last][..], &[0]].concat().into();
                assert_eq!(lookup_value(root, &key, &proof), None, "case {case}, changed");
            }
        }
    }

    #[test]
    fn a_path_longer_than_a_key_holds_nothing() {
        let leaf = Bytes::from(alloy_rlp::encode(vec![Bytes::from([0x20; 40]), Bytes::from([1])]));
        assert_eq!(lookup_value(keccak256(&leaf), b"key", &[leaf]), Some(&[][..]));
    }
}
