//! Frameworks: the published rules that a market is judged by.
//!
//! A [`Draft`] is any set of files, not yet validated. A [`Framework`] is an archive that
//! `FrameworkRegistry` accepts; its id is the SHA-256 of that archive, and so also the digest of its raw CID.

mod archive;
mod diff;
mod draft;
mod error;
mod import;
mod manifest;
mod object;
mod parts;
mod schema;
pub mod shipped;
mod text;

use alloy_primitives::B256;

pub use archive::{Files, MAX_ARCHIVE_BYTES, is_ignored_file};
pub use diff::{DiffLine, diff_files};
pub use draft::{Draft, MAX_FILE_BYTES};
pub use error::{FrameworkError, FrameworkErrorKind};
pub use import::{ImportError, MAX_IMPORT_BYTES};
pub use manifest::{AgentLimits, FrameworkMetadata, MANIFEST, Manifest, MarketDefaults};
pub use parts::{INVESTIGATOR, JUDGE, PromptFile, get_market_limit, measure_prompt_files};
pub use schema::{Schema, Violation};
pub use text::escape_invisible;

use crate::ipfs::{Cid, sha256, to_raw_cid};
use crate::judging::budgets::{Budgets, DossierLimits};
use crate::judging::prompt::{PartSizes, PromptHasher, RoundHasher, RoundPrompt};
use crate::terms::Terms;

/// A parsed canonical archive.
#[derive(Clone, Debug)]
pub struct Framework {
    id: B256,
    tarball: Vec<u8>,
    files: Files,
    metadata: FrameworkMetadata,
    sizes: PartSizes,
    hasher: Box<PromptHasher>,
}

impl PartialEq for Framework {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Framework {}

impl Framework {
    /// Parses an archive that the registry of any protocol accepts. The current one also rejects invisible characters,
    /// which [`Framework::find_errors`] reports.
    pub fn from_canonical(tarball: &[u8]) -> Result<Self, FrameworkError> {
        let files = archive::unpack_archive(tarball)?;
        let metadata = parts::check_registry_rules(&files)?;
        let hasher = Box::new(PromptHasher::new(&files[JUDGE]));
        let sizes = PartSizes::measure(&files[INVESTIGATOR], &files[&metadata.schema_path], &files[JUDGE]);
        Ok(Self { id: sha256(tarball), tarball: tarball.to_vec(), files, metadata, sizes, hasher })
    }

    /// SHA-256 of the archive.
    pub fn id(&self) -> B256 {
        self.id
    }

    /// The archive's raw CID.
    pub fn cid(&self) -> Cid {
        to_raw_cid(self.id)
    }

    /// The canonical archive.
    pub fn tarball(&self) -> &[u8] {
        &self.tarball
    }

    /// The files, by path.
    pub fn files(&self) -> &Files {
        &self.files
    }

    /// The manifest fields that the registry reads.
    pub fn metadata(&self) -> &FrameworkMetadata {
        &self.metadata
    }

    /// The text of investigator.md.
    pub fn investigator(&self) -> &str {
        &self.files[INVESTIGATOR]
    }

    /// The text of the dossier schema.
    pub fn schema(&self) -> &str {
        &self.files[&self.metadata.schema_path]
    }

    /// The text of judge.md.
    pub fn judge(&self) -> &str {
        &self.files[JUDGE]
    }

    /// Prepares the hashes of the seats' messages in one round.
    pub fn create_round_hasher(&self, prompt: RoundPrompt) -> RoundHasher {
        self.hasher.start_round(prompt)
    }

    /// What this framework and `terms` leave for a dossier.
    pub fn get_dossier_limits(&self, terms: &Terms, budgets: &Budgets) -> DossierLimits {
        budgets.get_dossier_limits(terms, self.sizes.judge.into())
    }

    /// The same values as the registry's `partSizes`.
    pub fn part_sizes(&self) -> PartSizes {
        self.sizes
    }

    /// Parses the manifest. The registry reads only the [`FrameworkMetadata`], so this can fail for a registered one.
    pub fn parse_manifest(&self) -> Result<Manifest, FrameworkError> {
        Manifest::parse(&self.files[MANIFEST])
    }

    /// Validates `dossier` against this framework's schema. Fails if the schema itself is invalid.
    pub fn find_schema_violations(&self, dossier: &serde_json::Value) -> Result<Vec<Violation>, FrameworkError> {
        let schema = Schema::parse(self.schema())
            .map_err(|error| FrameworkError::from_json_error(&self.metadata.schema_path, &error))?;
        Ok(schema.find_violations(dossier))
    }

    /// Runs the authoring checks, which the registry does not enforce.
    pub fn find_errors(&self, budgets: &Budgets) -> Vec<FrameworkError> {
        parts::find_errors(&self.files, budgets)
    }

    /// Returns an error with `message` at the line of the manifest's `defaults`.
    pub(crate) fn build_defaults_error(&self, message: String) -> FrameworkError {
        manifest::locate_error(&self.files[MANIFEST], "defaults", FrameworkErrorKind::UnusableDefaults(message))
    }

    /// Returns a copy whose manifest names this framework as its parent.
    pub fn fork(&self) -> Draft {
        self.files.iter().collect::<Draft>().with_manifest_field("parent", &self.id.to_string())
    }
}
