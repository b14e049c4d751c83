//! Decodes one block as UnixFS.

use alloy_primitives::bytes::Bytes;
use ipld_dagpb::{PbLink, PbNode};
use quick_protobuf::BytesReader;

use super::{Cid, DAG_PB, IpfsError, RAW};

const MURMUR3_X64_64: u64 = 0x22;

pub(super) enum Node {
    File(FileNode),
    Directory(Vec<PbLink>),
    /// One level of a HAMT directory, which uses up `bits` of a name's hash.
    Shard {
        bits: u32,
        links: Vec<PbLink>,
    },
    Symlink(Bytes),
}

/// A file's content is `data` followed by each child's content, in both balanced and trickle trees.
pub(super) struct FileNode {
    pub size: u64,
    pub data: Bytes,
    pub children: Vec<(Cid, u64)>,
}

#[derive(Default)]
struct UnixFsFields<'a> {
    kind: Option<u64>,
    data: &'a [u8],
    file_size: Option<u64>,
    block_sizes: Vec<u64>,
    hash_type: u64,
    fanout: u64,
}

impl Node {
    pub fn decode(cid: &Cid, block: Bytes) -> Result<Self, IpfsError> {
        match cid.codec() {
            RAW => Ok(Self::File(FileNode { size: block.len() as u64, data: block, children: Vec::new() })),
            DAG_PB => Self::decode_dag_pb(block).map_err(|reason| IpfsError::Malformed(*cid, reason)),
            _ => Err(IpfsError::UnsupportedCodec(*cid)),
        }
    }

    fn decode_dag_pb(block: Bytes) -> Result<Self, &'static str> {
        let PbNode { links, data } = PbNode::from_bytes(block).map_err(|_| "it is not dag-pb")?;
        let message = data.unwrap_or_default();
        let fields = UnixFsFields::decode(&message).map_err(|_| "its data field is not protobuf")?;
        let data = message.slice_ref(fields.data);
        match fields.kind {
            Some(0 | 2) => FileNode::new(data, &links, &fields).map(Self::File),
            Some(1) => Ok(Self::Directory(links)),
            Some(4) => Ok(Self::Symlink(data)),
            Some(5) if fields.hash_type != MURMUR3_X64_64 => Err("its shards use an unknown hash"),
            Some(5) if !fields.fanout.is_power_of_two() || !(8..=1024).contains(&fields.fanout) => {
                Err("its fanout is not a power of two from 8 to 1024")
            }
            Some(5) => Ok(Self::Shard { bits: fields.fanout.ilog2(), links }),
            _ => Err("its type is unknown"),
        }
    }
}

impl FileNode {
    fn new(data: Bytes, links: &[PbLink], fields: &UnixFsFields) -> Result<Self, &'static str> {
        if links.len() != fields.block_sizes.len() {
            return Err("it does not have one size for each link");
        }
        if links.iter().any(|link| link.name.as_ref().is_some_and(|name| !name.is_empty())) {
            return Err("a chunk has a name");
        }
        let total = fields.block_sizes.iter().try_fold(data.len() as u64, |sum, size| sum.checked_add(*size));
        let size = total
            .filter(|total| fields.file_size.is_none_or(|stated| stated == *total))
            .ok_or("its size is not the sum of its parts")?;
        let children = links.iter().map(|link| link.cid).zip(fields.block_sizes.iter().copied()).collect();
        Ok(Self { size, data, children })
    }
}

impl<'a> UnixFsFields<'a> {
    fn decode(message: &'a [u8]) -> quick_protobuf::Result<Self> {
        let mut fields = Self::default();
        let mut reader = BytesReader::from_bytes(message);
        while !reader.is_eof() {
            let tag = reader.next_tag(message)?;
            match (tag >> 3, tag & 7) {
                (1, 0) => fields.kind = Some(reader.read_uint64(message)?),
                (2, 2) => fields.data = reader.read_bytes(message)?,
                (3, 0) => fields.file_size = Some(reader.read_uint64(message)?),
                (4, 0) => fields.block_sizes.push(reader.read_uint64(message)?),
                (4, 2) => fields.block_sizes.extend(reader.read_packed(message, BytesReader::read_uint64)?),
                (5, 0) => fields.hash_type = reader.read_uint64(message)?,
                (6, 0) => fields.fanout = reader.read_uint64(message)?,
                _ => reader.read_unknown(message, tag)?,
            }
        }
        Ok(fields)
    }
}
