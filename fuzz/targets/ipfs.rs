//! Parses the input as a CAR and as a dag-pb block. The block's CID is computed, because a fuzzer cannot find a hash.
#![no_main]

use construe_protocol::ipfs::{Blocks, Cid, IpfsPath, ReadProgress, UnixFsReader, sha256, to_raw_cid};

const DAG_PB: u64 = 0x70;
const MAX_BYTES: usize = 1 << 16;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut blocks = Blocks::default();
    let _ = blocks.insert_car(input);
    let root = Cid::new_v1(DAG_PB, *to_raw_cid(sha256(input)).hash());
    let _ = blocks.insert(&root, input);
    for names in [vec![], vec!["a".to_owned()], vec!["470.txt".to_owned(), "b".to_owned()]] {
        match UnixFsReader::new(&IpfsPath { root, names }, MAX_BYTES).advance(&blocks) {
            Ok(ReadProgress::Done(file)) => assert!(file.len() <= MAX_BYTES),
            Ok(ReadProgress::MissingBlocks(missing)) => assert!(!missing.is_empty()),
            Err(_) => {}
        }
    }
});
