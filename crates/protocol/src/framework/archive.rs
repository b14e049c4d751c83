//! The canonical tar encoding of a set of files. `Ustar.sol` accepts exactly this encoding.

use std::collections::BTreeMap;

use super::error::{FrameworkError, FrameworkErrorKind};

/// The maximum size of a canonical archive.
pub const MAX_ARCHIVE_BYTES: usize = 24_000;
const MAX_PATH_BYTES: usize = 100;
const BLOCK_BYTES: usize = 512;
const SIZE_FIELD: std::ops::Range<usize> = 124..135;

/// File contents by path, in archive order.
pub type Files = BTreeMap<String, String>;

/// Whether `path` is an editor or operating system file. Hidden files count, so that a `.env` is never published.
pub fn is_ignored_file(path: &str) -> bool {
    path.split('/').any(|name| {
        let is_hidden = name.starts_with('.') && name != "." && name != "..";
        let is_system =
            ["thumbs.db", "desktop.ini", "__macosx"].iter().any(|ignored| name.eq_ignore_ascii_case(ignored));
        is_hidden || is_system || name.ends_with('~')
    })
}

/// Paths are ASCII because file systems normalize other characters differently.
pub(super) fn is_valid_path(path: &str) -> bool {
    let is_valid_name = |name: &str| {
        !name.is_empty()
            && !name.starts_with('.')
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
    };
    path.len() <= MAX_PATH_BYTES && path.split('/').all(is_valid_name) && !is_ignored_file(path)
}

/// Every path in `files` must be valid.
pub(super) fn pack_archive(files: &Files) -> Vec<u8> {
    let mut archive = Vec::new();
    for (path, text) in files {
        archive.extend(build_header(path, text.len()));
        archive.extend(text.as_bytes());
        archive.resize(archive.len().next_multiple_of(BLOCK_BYTES), 0);
    }
    archive.resize(archive.len() + 2 * BLOCK_BYTES, 0);
    archive
}

/// Extracts a canonical archive. Parsing is lenient, but the result must repack to the same bytes.
pub(super) fn unpack_archive(archive: &[u8]) -> Result<Files, FrameworkError> {
    if archive.len() > MAX_ARCHIVE_BYTES {
        return Err(FrameworkErrorKind::ArchiveTooLarge(archive.len()).into());
    }
    let mut files = Files::new();
    let mut rest = archive;
    while rest.len() > 2 * BLOCK_BYTES {
        let (path, bytes, after) = split_entry(rest).ok_or(FrameworkErrorKind::NotCanonical)?;
        if !is_valid_path(path) {
            return Err(FrameworkErrorKind::BadPath.in_file(path));
        }
        files.insert(path.to_owned(), super::text::decode_canonical(path, bytes)?);
        rest = after;
    }
    if pack_archive(&files) == archive { Ok(files) } else { Err(FrameworkErrorKind::NotCanonical.into()) }
}

fn split_entry(archive: &[u8]) -> Option<(&str, &[u8], &[u8])> {
    let (header, body) = archive.split_first_chunk::<BLOCK_BYTES>()?;
    let path = str::from_utf8(header[..MAX_PATH_BYTES].split(|&byte| byte == 0).next()?).ok()?;
    let size = usize::from_str_radix(str::from_utf8(&header[SIZE_FIELD]).ok()?, 8).ok()?;
    Some((path, body.get(..size)?, body.get(size.next_multiple_of(BLOCK_BYTES)..)?))
}

/// Does not use a tar library, so that framework ids cannot change with a library's version.
fn build_header(path: &str, size: usize) -> [u8; BLOCK_BYTES] {
    let mut header = [0; BLOCK_BYTES];
    // Mode, owner, group, size, time, then spaces for the checksum and the type of a regular file.
    let fields = ["0000644", "0000000", "0000000", &format!("{size:011o}"), "00000000000", "        0"].join("\0");
    header[..path.len()].copy_from_slice(path.as_bytes());
    header[MAX_PATH_BYTES..][..fields.len()].copy_from_slice(fields.as_bytes());
    header[257..265].copy_from_slice(b"ustar\x0000");
    let checksum: u32 = header.iter().map(|&byte| u32::from(byte)).sum();
    header[148..155].copy_from_slice(format!("{checksum:06o}\0").as_bytes());
    header
}
