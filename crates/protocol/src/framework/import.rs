//! Imports any tar archive, gzipped or not.

use std::io::{self, Read};

use flate2::read::MultiGzDecoder;
use tar::EntryType;

use super::archive::is_ignored_file;
use super::draft::Draft;
use super::error::FrameworkErrorKind;
use super::manifest::MANIFEST;
use super::parts::JUDGE;

/// The maximum size of an imported archive, before and after decompression.
pub const MAX_IMPORT_BYTES: usize = 2 << 20;
const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];

/// Why an archive cannot be imported.
#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    /// It exceeds [`MAX_IMPORT_BYTES`].
    #[error("the archive holds more than {MAX_IMPORT_BYTES} bytes, the limit for an import")]
    TooLarge,
    /// Decompression failed.
    #[error("the gzip data is damaged: {0}")]
    Gzip(io::Error),
    /// It is empty, truncated or not a tar archive.
    #[error("this is not a complete .tar or .tar.gz archive")]
    NotTar,
    /// It has no framework file, and has an archive with this path.
    #[error("the archive holds another archive, {0:?}; extract that one and import it")]
    NestedArchive(String),
    /// It has neither a manifest nor the judge's instructions.
    #[error("the archive holds no framework: it has neither {MANIFEST} nor {JUDGE}")]
    NoFramework,
    /// It has a framework in each of these directories.
    #[error("the archive holds {} frameworks, such as {:?} and {:?}; pack one of these directories", .0.len(), .0[0], .0[1])]
    SeveralFrameworks(Vec<String>),
}

impl Draft {
    /// Reads `archive` in memory, without writing to disk. If the framework is in a subdirectory, only that
    /// directory is imported.
    pub fn import(archive: &[u8]) -> Result<Self, ImportError> {
        let mut inflated = Vec::new();
        let tar = if archive.starts_with(GZIP_MAGIC) {
            let mut decoder = MultiGzDecoder::new(archive).take(MAX_IMPORT_BYTES as u64 + 1);
            decoder.read_to_end(&mut inflated).map_err(ImportError::Gzip)?;
            &inflated
        } else {
            archive
        };
        if tar.len().max(archive.len()) > MAX_IMPORT_BYTES {
            return Err(ImportError::TooLarge);
        }
        let entries = read_entries(tar).ok().filter(|_| !tar.is_empty()).ok_or(ImportError::NotTar)?;
        let directory = find_root_directory(&entries)?;
        let mut draft = Self::default();
        for (path, bytes) in &entries {
            let Some(path) = path.strip_prefix(directory) else { continue };
            match bytes {
                Some(bytes) => draft.add_file(path, bytes),
                None => draft.reject_file(path, FrameworkErrorKind::NotRegularFile),
            }
        }
        Ok(draft)
    }
}

/// A path and, for a regular file, its bytes.
type TarEntry = (String, Option<Vec<u8>>);

fn read_entries(tar: &[u8]) -> io::Result<Vec<TarEntry>> {
    let mut entries = Vec::new();
    for entry in tar::Archive::new(tar).entries()? {
        let mut entry = entry?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).trim_start_matches("./").to_owned();
        match entry.header().entry_type() {
            EntryType::Directory | EntryType::XGlobalHeader => {}
            _ if is_ignored_file(&path) => {}
            EntryType::Regular => {
                let mut bytes = Vec::new();
                if entry.read_to_end(&mut bytes)? as u64 != entry.size() {
                    return Err(io::ErrorKind::UnexpectedEof.into());
                }
                entries.push((path, Some(bytes)));
            }
            _ => entries.push((path, None)),
        }
    }
    Ok(entries)
}

/// Returns the framework's directory with its trailing slash, or an empty string for the archive's root.
fn find_root_directory(entries: &[TarEntry]) -> Result<&str, ImportError> {
    let paths = || entries.iter().map(|(path, _)| path.as_str());
    let list_directories = |name: &str| -> Vec<&str> {
        let directories = paths().filter_map(|path| path.strip_suffix(name));
        directories.filter(|directory| directory.is_empty() || directory.ends_with('/')).collect()
    };
    // The judge's instructions come first, since a repository may have another program's manifest.json.
    let mut directories = list_directories(JUDGE);
    if directories.is_empty() {
        directories = list_directories(MANIFEST);
    }
    let Some(&root) = directories.iter().min_by_key(|directory| directory.len()) else {
        let nested = paths().find(|path| [".tar", ".gz", ".tgz", ".zip"].iter().any(|suffix| path.ends_with(suffix)));
        return Err(nested.map_or(ImportError::NoFramework, |path| ImportError::NestedArchive(path.to_owned())));
    };
    if !directories.iter().all(|directory| directory.starts_with(root)) {
        return Err(ImportError::SeveralFrameworks(directories.into_iter().map(str::to_owned).collect()));
    }
    // An absolute or parent path is not stripped, so that its entries are rejected by name.
    Ok(if root.split_terminator('/').all(|name| !matches!(name, "" | "..")) { root } else { "" })
}
