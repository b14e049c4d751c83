//! The deployments file, and the progress file beside it from which an interrupted deployment resumes.

use std::fs;
use std::path::{Path, PathBuf};

use alloy_primitives::{Address, B256, keccak256};
use construe_client::native::atomic_file;
use construe_client::native::deploy::{DeploySettings, DeploymentPlan};
use construe_protocol::deployment::Deployment;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::DeployCommandError;
use crate::input::{self, InputError};

const PROGRESS_VERSION: u32 = 1;

/// Records the nonce at which a deployment began. The chain shows which steps are complete.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct DeployProgress {
    version: u32,
    chain_id: u64,
    first_nonce: u64,
    /// The hash of every address and creation code, which covers the key, the settings and the build.
    plan_hash: B256,
}

impl DeployProgress {
    fn new(chain_id: u64, first_nonce: u64, plan: &DeploymentPlan) -> Self {
        let parts = plan.creations.iter().flat_map(|creation| [creation.address.as_slice(), &creation.code]);
        let plan_hash = keccak256(parts.collect::<Vec<_>>().concat());
        Self { version: PROGRESS_VERSION, chain_id, first_nonce, plan_hash }
    }
}

pub struct DeploymentFiles {
    list_path: PathBuf,
    pub progress_path: PathBuf,
    id: String,
}

impl DeploymentFiles {
    /// Fails if `id` is already listed, because that deployment may hold users' funds.
    pub fn open(list: &Path, id: &str) -> Result<Self, DeployCommandError> {
        let progress = list.with_extension(format!("{id}.pending"));
        let files = Self { list_path: list.to_owned(), progress_path: progress, id: id.to_owned() };
        files.read_other_deployments()?;
        Ok(files)
    }

    /// Reads the list as untyped JSON, to preserve fields from a later release.
    fn read_other_deployments(&self) -> Result<Vec<Value>, DeployCommandError> {
        let deployments: Vec<Value> =
            if self.list_path.exists() { input::read_json(&self.list_path)? } else { Vec::new() };
        if deployments.iter().any(|deployment| deployment["id"] == self.id) {
            return Err(DeployCommandError::DuplicateId { id: self.id.clone(), path: self.list_path.clone() });
        }
        Ok(deployments)
    }

    /// Returns the first nonce of the unfinished deployment, if any. Fails if its plan differs from this one.
    pub fn load_first_nonce(
        &self,
        chain_id: u64,
        deployer: Address,
        settings: &DeploySettings,
    ) -> Result<Option<u64>, DeployCommandError> {
        if !self.progress_path.exists() {
            return Ok(None);
        }
        let saved: DeployProgress = match input::read_json(&self.progress_path) {
            Err(error @ InputError::Read { .. }) => return Err(error.into()),
            result => result.map_err(DeployCommandError::CorruptProgress)?,
        };
        if saved
            != DeployProgress::new(
                chain_id,
                saved.first_nonce,
                &DeploymentPlan::new(deployer, saved.first_nonce, settings),
            )
        {
            return Err(DeployCommandError::PlanMismatch(self.progress_path.clone()));
        }
        Ok(Some(saved.first_nonce))
    }

    pub fn save_progress(
        &self,
        chain_id: u64,
        first_nonce: u64,
        plan: &DeploymentPlan,
    ) -> Result<(), DeployCommandError> {
        write_json(&self.progress_path, &json!(DeployProgress::new(chain_id, first_nonce, plan)))
    }

    pub fn save_deployment(&self, deployment: &Deployment) -> Result<(), DeployCommandError> {
        write_json(&self.list_path, &self.read_other_deployments()?.into_iter().chain([json!(deployment)]).collect())?;
        fs::remove_file(&self.progress_path)
            .map_err(|cause| DeployCommandError::Write { path: self.progress_path.clone(), cause })
    }
}

fn write_json(path: &Path, value: &Value) -> Result<(), DeployCommandError> {
    atomic_file::write(path, format!("{value:#}\n").as_bytes())
        .map_err(|cause| DeployCommandError::Write { path: path.to_owned(), cause })
}
