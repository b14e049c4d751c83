//! Resolves a path and reads its file incrementally, pausing at each missing block.

use ipld_dagpb::PbLink;

use super::node::{FileNode, Node};
use super::{Blocks, Cid, IpfsError, IpfsPath, MAX_DEPTH};

/// The maximum number of missing blocks that a paused reader reports.
const LOOKAHEAD: usize = 8;
/// Repeated blocks can encode a huge tree with no content. Decoding is limited to this many bytes, plus
/// `TREE_BYTES_PER_BYTE` for each byte of output.
const FREE_TREE_BYTES: u64 = 8 << 20;
const TREE_BYTES_PER_BYTE: u64 = 256;

/// The result of [`UnixFsReader::advance`].
#[derive(Debug, PartialEq, Eq)]
pub enum ReadProgress {
    /// The complete file.
    Done(Vec<u8>),
    /// The blocks to fetch next. Never empty, and the first is the one that blocks the reader.
    MissingBlocks(Vec<Cid>),
}

#[derive(Clone, Copy, Debug)]
struct Visit {
    cid: Cid,
    role: VisitKind,
}

#[derive(Clone, Copy, Debug)]
enum VisitKind {
    /// The node that the first `names_used` names resolve to, or a shard below it if `hash_bits_used` is not zero.
    Path {
        names_used: usize,
        hash_bits_used: u32,
    },
    Chunk {
        size: u64,
        depth: usize,
    },
}

/// A resumable reader of one UnixFS file.
#[derive(Debug)]
pub struct UnixFsReader {
    names: Vec<String>,
    max_bytes: usize,
    /// A stack: the next visit is last.
    pending: Vec<Visit>,
    file: Vec<u8>,
    decoded_bytes: u64,
}

impl UnixFsReader {
    /// Creates a reader for `path` that rejects a file larger than `max_bytes`.
    pub fn new(path: &IpfsPath, max_bytes: usize) -> Self {
        let pending = vec![Visit { cid: path.root, role: VisitKind::Path { names_used: 0, hash_bits_used: 0 } }];
        Self { names: path.names.clone(), max_bytes, pending, file: Vec::new(), decoded_bytes: 0 }
    }

    /// Resumes reading from `blocks`. Do not call it again after it finishes or fails.
    pub fn advance(&mut self, blocks: &Blocks) -> Result<ReadProgress, IpfsError> {
        while let Some(&Visit { cid, role }) = self.pending.last() {
            let Some(block) = blocks.get(&cid)? else {
                return Ok(ReadProgress::MissingBlocks(self.list_missing_blocks(blocks)));
            };
            self.pending.pop();
            self.decoded_bytes += block.len() as u64;
            match (role, Node::decode(&cid, block)?) {
                (VisitKind::Path { names_used, hash_bits_used }, node) => {
                    self.follow_path(cid, node, names_used, hash_bits_used)?;
                }
                (VisitKind::Chunk { size, depth }, Node::File(chunk)) if chunk.size == size => {
                    self.read_chunk(chunk, depth)?
                }
                _ => return Err(IpfsError::Malformed(cid, "it is not the chunk that its parent describes")),
            }
        }
        Ok(ReadProgress::Done(std::mem::take(&mut self.file)))
    }

    fn list_missing_blocks(&self, blocks: &Blocks) -> Vec<Cid> {
        let mut missing = Vec::new();
        for Visit { cid, .. } in self.pending.iter().rev().take(LOOKAHEAD) {
            if blocks.get(cid) == Ok(None) && !missing.contains(cid) {
                missing.push(*cid);
            }
        }
        missing
    }

    fn follow_path(&mut self, cid: Cid, node: Node, names_used: usize, hash_bits_used: u32) -> Result<(), IpfsError> {
        if hash_bits_used > 0 && !matches!(node, Node::Shard { .. }) {
            return Err(IpfsError::Malformed(cid, "its parent takes it for a shard"));
        }
        let Some(name) = self.names.get(names_used) else { return self.open_file(node) };
        let entry = VisitKind::Path { names_used: names_used + 1, hash_bits_used: 0 };
        let next = match node {
            Node::Directory(links) => find_link(&links, name, entry),
            Node::Shard { bits, links } => {
                let bucket = compute_bucket_label(name, hash_bits_used, bits).ok_or(IpfsError::TooDeep)?;
                let shard = VisitKind::Path { names_used, hash_bits_used: hash_bits_used + bits };
                find_link(&links, &format!("{bucket}{name}"), entry).or_else(|| find_link(&links, &bucket, shard))
            }
            Node::File(_) | Node::Symlink(_) => return Err(IpfsError::NotDirectory(name.clone())),
        };
        self.pending.push(next.ok_or_else(|| IpfsError::NotFound(name.clone()))?);
        Ok(())
    }

    fn open_file(&mut self, node: Node) -> Result<(), IpfsError> {
        match node {
            Node::File(file) if file.size > self.max_bytes as u64 => {
                Err(IpfsError::FileTooLarge { size: file.size, limit: self.max_bytes })
            }
            Node::File(file) => self.read_chunk(file, 0),
            Node::Symlink(target) => Err(IpfsError::IsSymlink(String::from_utf8_lossy(&target).into_owned())),
            Node::Directory(_) | Node::Shard { .. } => Err(IpfsError::IsDirectory),
        }
    }

    fn read_chunk(&mut self, node: FileNode, depth: usize) -> Result<(), IpfsError> {
        if depth > MAX_DEPTH {
            return Err(IpfsError::TooDeep);
        }
        self.file.extend_from_slice(&node.data);
        if self.decoded_bytes > FREE_TREE_BYTES + TREE_BYTES_PER_BYTE * self.file.len() as u64 {
            return Err(IpfsError::TooSparse);
        }
        let visit = |(cid, size)| Visit { cid, role: VisitKind::Chunk { size, depth: depth + 1 } };
        self.pending.extend(node.children.into_iter().rev().map(visit));
        Ok(())
    }
}

fn find_link(links: &[PbLink], name: &str, role: VisitKind) -> Option<Visit> {
    links.iter().find(|link| link.name.as_deref() == Some(name)).map(|link| Visit { cid: link.cid, role })
}

/// Returns the label of `name`'s bucket: the next `bits` of its hash, most significant first, in hex.
fn compute_bucket_label(name: &str, bits_used: u32, bits: u32) -> Option<String> {
    let hash = murmur3::murmur3_x64_128_of_slice(name.as_bytes(), 0) as u64;
    let index = (hash >> u64::BITS.checked_sub(bits_used + bits)?) & ((1 << bits) - 1);
    Some(format!("{index:0width$X}", width = bits.div_ceil(4) as usize))
}
