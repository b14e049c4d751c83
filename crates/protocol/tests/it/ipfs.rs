//! Malformed and oversized UnixFS trees.

use construe_protocol::ipfs::{
    Blocks, Cid, IpfsError, IpfsPath, MAX_BLOCK_BYTES, ReadProgress, UnixFsReader, sha256, to_raw_cid,
};
use ipld_dagpb::{DAG_PB_CODE, PbLink, PbNode};
use quick_protobuf::Writer;

#[derive(Default)]
struct TreeBuilder(Blocks);

impl TreeBuilder {
    fn add_leaf(&mut self, data: &[u8]) -> Cid {
        let cid = to_raw_cid(sha256(data));
        self.0.insert(&cid, data).unwrap();
        cid
    }

    /// Adds a UnixFS node whose integer `fields` are `(field number, value)` pairs.
    fn add_node(&mut self, fields: &[(u32, u64)], links: &[(Cid, &str)]) -> Cid {
        let mut data = Vec::new();
        for (number, value) in fields {
            Writer::new(&mut data).write_with_tag(number << 3, |writer| writer.write_uint64(*value)).unwrap();
        }
        let links = links.iter().map(|(cid, name)| PbLink { cid: *cid, name: Some((*name).into()), size: None });
        let block = PbNode { links: links.collect(), data: Some(data.into()) }.into_bytes();
        let cid = Cid::new_v1(DAG_PB_CODE, *to_raw_cid(sha256(&block)).hash());
        self.0.insert(&cid, &block).unwrap();
        cid
    }

    /// Adds `levels` of file nodes, each with `width` links to the level below.
    fn add_file_tree(&mut self, leaf: &[u8], levels: usize, width: usize) -> Cid {
        let (mut cid, mut size) = (self.add_leaf(leaf), leaf.len() as u64);
        for _ in 0..levels {
            cid = self.add_node(&[vec![(1, 2)], vec![(4, size); width]].concat(), &vec![(cid, ""); width]);
            size *= width as u64;
        }
        cid
    }

    fn read_file(&self, path: impl ToString) -> Result<ReadProgress, IpfsError> {
        UnixFsReader::new(&path.to_string().parse()?, 1 << 20).advance(&self.0)
    }
}

#[test]
fn repeated_blocks_are_read_up_to_the_size_limit() {
    let mut tree = TreeBuilder::default();
    let (small, huge) = (tree.add_file_tree(b"ab", 2, 3), tree.add_file_tree(b"ab", 12, 10));
    assert_eq!(tree.read_file(small), Ok(ReadProgress::Done(b"ab".repeat(9))));
    assert_eq!(tree.read_file(huge), Err(IpfsError::FileTooLarge { size: 2_000_000_000_000, limit: 1 << 20 }));
}

#[test]
fn a_huge_tree_of_empty_blocks_is_rejected() {
    let mut tree = TreeBuilder::default();
    let root = tree.add_file_tree(b"", 60, 50);
    assert_eq!(tree.read_file(root), Err(IpfsError::TooSparse));
}

#[test]
fn depth_is_limited_in_files_shards_and_paths() {
    let mut tree = TreeBuilder::default();
    let (deepest, deeper) = (tree.add_file_tree(b"a", 64, 1), tree.add_file_tree(b"a", 65, 1));
    assert_eq!(tree.read_file(deepest), Ok(ReadProgress::Done(b"a".into())));
    assert_eq!(tree.read_file(deeper), Err(IpfsError::TooDeep));
    assert_eq!(tree.read_file(format!("{deepest}{}", "/a".repeat(65))), Err(IpfsError::TooDeep));

    let buckets = ["0", "1", "2", "3", "4", "5", "6", "7"];
    let shard =
        (0..23).fold(deepest, |below, _| tree.add_node(&[(1, 5), (5, 0x22), (6, 8)], &buckets.map(|b| (below, b))));
    assert_eq!(tree.read_file(format!("{shard}/name")), Err(IpfsError::TooDeep));
}

#[test]
fn a_node_with_inconsistent_fields_is_rejected() {
    let mut tree = TreeBuilder::default();
    let leaf = tree.add_leaf(b"abc");
    let cases: [(&[(u32, u64)], _, _); 8] = [
        (&[(1, 2)], "", "it does not have one size for each link"),
        (&[(1, 2), (4, 3)], "name", "a chunk has a name"),
        (&[(1, 2), (3, 4), (4, 3)], "", "its size is not the sum of its parts"),
        (&[(1, 2), (4, 2)], "", "it is not the chunk that its parent describes"),
        (&[(1, 5), (5, 0x22), (6, 2048)], "", "its fanout is not a power of two from 8 to 1024"),
        (&[(1, 5), (5, 0x11), (6, 256)], "", "its shards use an unknown hash"),
        (&[(1, 9)], "", "its type is unknown"),
        (&[], "", "its type is unknown"),
    ];
    for (fields, name, reason) in cases {
        let root = tree.add_node(fields, &[(leaf, name)]);
        assert!(matches!(tree.read_file(root), Err(IpfsError::Malformed(_, found)) if found == reason), "{reason}");
    }
}

#[test]
fn a_block_is_stored_only_if_its_size_and_hash_are_valid() {
    let (mut blocks, cid) = (Blocks::default(), to_raw_cid(sha256(b"abc")));
    assert_eq!(blocks.insert(&cid, b"abd"), Err(IpfsError::HashMismatch(cid)));
    assert_eq!(blocks.insert(&cid, &vec![0; MAX_BLOCK_BYTES + 1]), Err(IpfsError::BlockTooLarge));
    let shortened = Cid::new_v1(cid.codec(), cid.hash().truncate(2));
    assert_eq!(blocks.insert(&shortened, b"abc"), Err(IpfsError::UnsupportedHash(shortened)));
    assert_eq!(blocks.get(&cid), Ok(None));
}

#[test]
fn equivalent_path_spellings_parse_equally() {
    let expected: IpfsPath = "bafkqaaa/a b/ñ%2C".parse().unwrap();
    for input in ["ipfs://bafkqaaa/a b/ñ%2C", " /ipfs/bafkqaaa//a b/./ñ%2C/", "BAFKQAAA/a b/ñ%2C"] {
        assert_eq!(input.parse().as_ref(), Ok(&expected), "{input}");
    }
    assert_eq!(expected.to_url_path(), "bafkqaaa/a%20b/%C3%B1%252C");
    assert_eq!("bafkqaaa/../../api".parse::<IpfsPath>(), Err(IpfsError::NotFound("..".into())));
    assert_eq!(TreeBuilder::default().read_file("bafkqaaa\r\n"), Ok(ReadProgress::Done(Vec::new())));
}
