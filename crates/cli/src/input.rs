//! Reads input files, with size limits.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

const MAX_JSON_BYTES: usize = 1 << 20;
const MAX_JSON_LINES_BYTES: usize = 256 << 20;

#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("cannot read {path}: {cause}")]
    Read { path: PathBuf, cause: io::Error },
    #[error("{path} is larger than the limit of {limit} bytes")]
    TooLarge { path: PathBuf, limit: usize },
    #[error("{0} is not UTF-8 text; save it as UTF-8")]
    NotUtf8(PathBuf),
    #[error("{path}{}: {cause}", if .cause.is_data() { "" } else { " is not valid JSON" })]
    Json { path: PathBuf, cause: serde_json::Error },
}

/// Reads the file at `path`. Fails as soon as it exceeds `limit` bytes.
pub fn read_bytes(path: &Path, limit: usize) -> Result<Vec<u8>, InputError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes))
        .map_err(|cause| InputError::Read { path: path.to_owned(), cause })?;
    if bytes.len() > limit {
        return Err(InputError::TooLarge { path: path.to_owned(), limit });
    }
    Ok(bytes)
}

/// The index of the exact `label`, or else of the only one of `labels` that differs from it in letter case or spacing.
pub fn find_label(labels: &[String], label: &str) -> Option<usize> {
    let normalize = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    labels.iter().position(|candidate| candidate == label).or_else(|| {
        let mut indexes = (0..labels.len()).filter(|index| normalize(&labels[*index]) == normalize(label));
        indexes.next().filter(|_| indexes.next().is_none())
    })
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, InputError> {
    serde_json::from_str(&read_text(path, MAX_JSON_BYTES)?)
        .map_err(|cause| InputError::Json { path: path.to_owned(), cause })
}

/// Reads JSON values that are separated by whitespace, as in a JSON Lines file, or that form one array.
pub fn read_json_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>, InputError> {
    let text = read_text(path, MAX_JSON_LINES_BYTES)?;
    let values = match text.trim_start().starts_with('[') {
        true => serde_json::from_str(&text),
        false => serde_json::Deserializer::from_str(&text).into_iter().collect(),
    };
    values.map_err(|cause| InputError::Json { path: path.to_owned(), cause })
}

fn read_text(path: &Path, limit: usize) -> Result<String, InputError> {
    let text = String::from_utf8(read_bytes(path, limit)?).map_err(|_| InputError::NotUtf8(path.to_owned()))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_matches_exactly_or_unambiguously_and_never_as_an_index() {
        let outcomes = ["US", "us", "Kylian Mbappé", "0"].map(str::to_owned);
        for (label, expected) in [
            ("US", Some(0)),
            ("us", Some(1)),
            ("Us", None),
            (" KYLIAN\u{a0} MBAPPÉ\r\n", Some(2)),
            ("Kylian", None),
            ("0", Some(3)),
            ("1", None),
            ("", None),
        ] {
            assert_eq!(find_label(&outcomes, label), expected, "{label:?}");
        }
    }
}
