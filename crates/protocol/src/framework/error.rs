//! Framework validation errors and their locations.

use std::fmt;

use super::archive::MAX_ARCHIVE_BYTES;
use super::draft::MAX_FILES;
use crate::judging::escape::{SECRET_NAME, to_single_line};
use crate::judging::json::JsonError;

/// A validation error and its location.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct FrameworkError {
    /// The file's path, or `None` if the error concerns the whole archive.
    pub path: Option<String>,
    /// The 1-based line number.
    pub line: Option<usize>,
    /// The cause.
    pub kind: FrameworkErrorKind,
}

/// The cause of a [`FrameworkError`]. A message about a file follows its path.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FrameworkErrorKind {
    /// The archive has this size, above [`MAX_ARCHIVE_BYTES`].
    #[error("the archive is {0} bytes; the limit is {MAX_ARCHIVE_BYTES}")]
    ArchiveTooLarge(usize),
    /// There are more files than an archive can hold.
    #[error("there are more than {MAX_FILES} files, which no archive of {MAX_ARCHIVE_BYTES} bytes can hold")]
    TooManyFiles,
    /// The archive is not in the canonical encoding.
    #[error("the archive is not in canonical form, so the registry would refuse it; repack it")]
    NotCanonical,
    /// One file exceeds the size limit.
    #[error("is larger than the {MAX_ARCHIVE_BYTES} bytes that a whole framework may have")]
    FileTooLarge,
    /// An entry is a link or a special file.
    #[error("is a link or a special file; a framework holds only regular files")]
    NotRegularFile,
    /// A path is too long or has a forbidden character.
    #[error(
        "is not a usable path; use up to 100 ASCII letters, digits, dots, dashes and underscores, with / as separator"
    )]
    BadPath,
    /// Two paths collide, ignoring case.
    #[error("appears twice, or as both a file and a directory; letter case does not tell paths apart on every system")]
    DuplicatePath,
    /// A file is not UTF-8.
    #[error("is not UTF-8 text; save it as UTF-8")]
    NotUtf8,
    /// A file contains this control character.
    #[error("has the control character U+{0:04X}")]
    ControlCharacter(u8),
    /// A file contains this invisible character.
    #[error("has the invisible character U+{:04X}, which a model would read and a trader would not", u32::from(*.0))]
    Invisible(char),
    /// A required file is absent.
    #[error("is missing")]
    Missing,
    /// A required file is blank.
    #[error("is empty")]
    Empty,
    /// A file in the agent's prompt contains [`SECRET_NAME`].
    #[error("must not contain {SECRET_NAME}, which Ritual would replace in the prompt")]
    ContainsSecretName,
    /// A file exceeds its share of the prompt.
    #[error("takes {used} bytes in the prompt, {} more than its budget of {budget}", .used - .budget)]
    OverBudget {
        /// Its size after escaping.
        used: usize,
        /// Its limit.
        budget: usize,
    },
    /// A JSON file failed to deserialize, with this message.
    #[error("{0}")]
    Json(String),
    /// The registry's JSON parser rejects the manifest.
    #[error("{0}")]
    Unreadable(JsonError),
    /// A manifest field is invalid.
    #[error("\"{field}\" must be {expected}")]
    Field {
        /// The field's name.
        field: &'static str,
        /// A description of the valid values.
        expected: &'static str,
    },
    /// A market with the manifest's defaults fails validation, with this message.
    #[error("no market can use these defaults. {0}")]
    UnusableDefaults(String),
    /// The schema names this field, which no dossier has.
    #[error(
        "no dossier has a field {0:?}; a schema can narrow only entries and their id, subject, tier, text and source"
    )]
    UnknownDossierField(String),
}

impl FrameworkErrorKind {
    pub(super) fn in_file(self, path: &str) -> FrameworkError {
        self.at_line(path, None)
    }

    pub(super) fn at_line(self, path: &str, line: Option<usize>) -> FrameworkError {
        FrameworkError { path: Some(path.to_owned()), line, kind: self }
    }
}

impl FrameworkError {
    pub(super) fn from_json_error(path: &str, error: &serde_json::Error) -> Self {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        let cause = if error.is_data() { cause.to_owned() } else { format!("is not valid JSON: {cause}") };
        FrameworkErrorKind::Json(cause).at_line(path, Some(error.line().max(1)))
    }
}

impl From<FrameworkErrorKind> for FrameworkError {
    fn from(kind: FrameworkErrorKind) -> Self {
        Self { path: None, line: None, kind }
    }
}

impl fmt::Display for FrameworkError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (self.path.as_deref().map(to_single_line), self.line) {
            (Some(path), Some(line)) => write!(formatter, "{path}:{line}: {}", self.kind),
            (Some(path), None) => write!(formatter, "{path}: {}", self.kind),
            (None, _) => self.kind.fmt(formatter),
        }
    }
}
