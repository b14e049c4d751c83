//! An unvalidated set of framework files.

use super::archive::{self, Files, MAX_ARCHIVE_BYTES};
use super::error::{FrameworkError, FrameworkErrorKind};
use super::{Framework, FrameworkMetadata, MANIFEST, manifest, parts, text};
use crate::judging::budgets::Budgets;

/// Each file takes at least one 512-byte header, and two more blocks end the archive.
pub const MAX_FILES: usize = MAX_ARCHIVE_BYTES / 512 - 2;
/// The maximum size of an input file. A larger one cannot fit even after CRLF normalization.
pub const MAX_FILE_BYTES: usize = 2 * MAX_ARCHIVE_BYTES;

/// A framework's files before validation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Draft {
    files: Files,
    /// Why some files were omitted. A draft with any has no archive.
    rejections: Vec<FrameworkError>,
}

impl Draft {
    /// Normalizes and adds a file. An ignored file is skipped, and an invalid one is recorded as a rejection.
    pub fn add_file(&mut self, path: &str, bytes: &[u8]) {
        if archive::is_ignored_file(path) {
            return;
        }
        if !archive::is_valid_path(path) {
            self.reject_file(path, FrameworkErrorKind::BadPath);
        } else if self.files.keys().any(|other| paths_collide(path, other)) {
            self.reject_file(path, FrameworkErrorKind::DuplicatePath);
        } else if bytes.len() > MAX_FILE_BYTES {
            self.reject_file(path, FrameworkErrorKind::FileTooLarge);
        } else if self.check_capacity() {
            match text::normalize_text(path, bytes) {
                Ok(text) => drop(self.files.insert(path.to_owned(), text)),
                Err(error) => self.rejections.push(error),
            }
        }
    }

    /// Records that the file at `path` was omitted because of `kind`.
    pub fn reject_file(&mut self, path: &str, kind: FrameworkErrorKind) {
        if self.check_capacity() {
            self.rejections.push(kind.in_file(path));
        }
    }

    /// Whether more files were offered than an archive can hold. The caller can stop adding files.
    pub fn has_too_many_files(&self) -> bool {
        self.files.len() + self.rejections.len() > MAX_FILES
    }

    fn check_capacity(&mut self) -> bool {
        if self.files.len() + self.rejections.len() == MAX_FILES {
            self.rejections.push(FrameworkErrorKind::TooManyFiles.into());
        }
        !self.has_too_many_files()
    }

    /// Sets a string at the top level of the manifest, if there is one, and changes nothing else in it.
    pub fn with_manifest_field(mut self, field: &str, value: &str) -> Self {
        if let Some(text) = self.files.get_mut(MANIFEST) {
            *text = manifest::set_field(text, field, value);
        }
        self
    }

    /// The accepted files.
    pub fn files(&self) -> &Files {
        &self.files
    }

    /// Parses the manifest's registry fields. `None` if they are invalid.
    pub fn parse_metadata(&self) -> Option<FrameworkMetadata> {
        parts::parse_metadata(&self.files).ok()
    }

    /// Why some files were omitted.
    pub fn rejections(&self) -> &[FrameworkError] {
        &self.rejections
    }

    /// Packs the canonical archive without validating its content. `None` if a file was rejected.
    pub fn build_tarball(&self) -> Option<Vec<u8>> {
        self.rejections.is_empty().then(|| archive::pack_archive(&self.files))
    }

    /// Packs and parses the archive. [`Self::find_errors`] applies stricter checks.
    pub fn pack(&self) -> Result<Framework, FrameworkError> {
        match self.rejections.first() {
            Some(error) => Err(error.clone()),
            None => Framework::from_canonical(&archive::pack_archive(&self.files)),
        }
    }

    /// Returns every error to fix before publishing for a back end with `budgets`.
    pub fn find_errors(&self, budgets: &Budgets) -> Vec<FrameworkError> {
        let mut errors = self.rejections.clone();
        let size = archive::pack_archive(&self.files).len();
        if size > MAX_ARCHIVE_BYTES {
            errors.push(FrameworkErrorKind::ArchiveTooLarge(size).into());
        }
        let was_rejected =
            |error: &FrameworkError| self.rejections.iter().any(|rejection| rejection.path == error.path);
        errors.extend(parts::find_errors(&self.files, budgets).into_iter().filter(|error| !was_rejected(error)));
        errors
    }
}

impl<P: AsRef<str>, T: AsRef<[u8]>> FromIterator<(P, T)> for Draft {
    fn from_iter<I: IntoIterator<Item = (P, T)>>(files: I) -> Self {
        let mut draft = Self::default();
        for (path, bytes) in files {
            draft.add_file(path.as_ref(), bytes.as_ref());
        }
        draft
    }
}

/// Whether two paths could not both be extracted on a file system that ignores case.
fn paths_collide(left: &str, right: &str) -> bool {
    left.split('/').zip(right.split('/')).all(|(left, right)| left.eq_ignore_ascii_case(right))
}
