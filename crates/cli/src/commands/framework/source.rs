//! Reads a framework from disk: a directory, or an archive from any tar implementation.

use std::fs;
use std::path::{Path, PathBuf};

use construe_protocol::framework::{
    Draft, FrameworkErrorKind, ImportError, MAX_FILE_BYTES, MAX_IMPORT_BYTES, is_ignored_file,
};

use crate::input::{self, InputError};

/// Such files are skipped, so that packing into the framework's own directory does not change its id.
const ARCHIVE_EXTENSIONS: [&str; 3] = [".tar", ".tar.gz", ".tgz"];

pub struct FrameworkSource {
    pub draft: Draft,
    /// The original bytes, if the source is an archive.
    pub archive: Option<Vec<u8>>,
}

#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error("{path}: {cause}")]
    Import { path: PathBuf, cause: ImportError },
}

impl FrameworkSource {
    pub fn open(path: &Path) -> Result<Self, SourceError> {
        if path.is_dir() {
            let mut draft = Draft::default();
            add_directory(&mut draft, path, "")?;
            return Ok(Self { draft, archive: None });
        }
        let archive = input::read_bytes(path, MAX_IMPORT_BYTES)?;
        let draft = Draft::import(&archive).map_err(|cause| SourceError::Import { path: path.to_owned(), cause })?;
        Ok(Self { draft, archive: Some(archive) })
    }
}

/// Never follows symbolic links, so that no file outside `directory` is published by accident.
fn add_directory(draft: &mut Draft, directory: &Path, prefix: &str) -> Result<(), InputError> {
    let to_read_error = |cause| InputError::Read { path: directory.to_owned(), cause };
    let mut entries: Vec<_> = fs::read_dir(directory).and_then(Iterator::collect).map_err(to_read_error)?;
    entries.sort_by_cached_key(fs::DirEntry::file_name);
    for entry in entries {
        if draft.has_too_many_files() {
            break;
        }
        let path = format!("{prefix}{}", entry.file_name().to_string_lossy());
        let file_type = entry.file_type().map_err(to_read_error)?;
        if is_ignored_file(&path)
            || (file_type.is_file() && ARCHIVE_EXTENSIONS.iter().any(|extension| path.ends_with(extension)))
        {
            continue;
        }
        if file_type.is_dir() {
            add_directory(draft, &entry.path(), &format!("{path}/"))?;
        } else if file_type.is_file() {
            match input::read_bytes(&entry.path(), MAX_FILE_BYTES) {
                Err(InputError::TooLarge { .. }) => draft.reject_file(&path, FrameworkErrorKind::FileTooLarge),
                bytes => draft.add_file(&path, &bytes?),
            }
        } else {
            draft.reject_file(&path, FrameworkErrorKind::NotRegularFile);
        }
    }
    Ok(())
}
