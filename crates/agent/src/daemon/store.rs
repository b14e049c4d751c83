//! The daemon's state on disk. After a restart, a saved answer is submitted instead of being computed again.
//!
//! A failed write is logged and does not stop a job, because the model has already been paid. Results and unpinned
//! reports are then kept in memory.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use alloy_primitives::B256;
use construe_client::native::atomic_file;
use serde::{Deserialize, Serialize};
use tokio::fs;

const JOBS_DIRECTORY: &str = "jobs";
const UNPINNED_DIRECTORY: &str = "unpinned";
const RESULT_FILE: &str = "result.json";

/// A failure to access the state directory.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// Another process holds the lock on this directory.
    #[error("another `construe resolve` is using {0}")]
    Locked(PathBuf),
    /// A file operation failed.
    #[error("failed to access {path}: {cause}")]
    Io {
        /// The file or directory.
        path: PathBuf,
        /// The system's error.
        cause: io::Error,
    },
}

/// The result of a job. The tag includes the format's version.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "format")]
pub enum JobResult {
    #[serde(rename = "answer/1")]
    Answer {
        text: String,
        report: B256,
        /// The listed name of the model. Empty for a snapshot, and in a result that was saved for protocol 1.
        #[serde(default)]
        model: String,
    },
    #[serde(rename = "failure/1")]
    Failure { reason: String },
}

pub struct Store {
    directory: PathBuf,
    /// The operating system releases the lock when the process ends.
    _lock: File,
    /// The contents of the results and queued reports that could not be written.
    unsaved_files: Mutex<BTreeMap<PathBuf, Vec<u8>>>,
}

impl Store {
    pub fn open(directory: PathBuf) -> Result<Self, StoreError> {
        let create_lock_file = || {
            std::fs::create_dir_all(directory.join(UNPINNED_DIRECTORY))?;
            // This also protects the logs that an earlier release wrote with the default permissions.
            #[cfg(unix)]
            std::fs::set_permissions(&directory, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
            File::create(directory.join("lock"))
        };
        let lock = create_lock_file().map_err(with_path(&directory))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { directory, _lock: lock, unsaved_files: Mutex::default() }),
            Err(TryLockError::WouldBlock) => Err(StoreError::Locked(directory)),
            Err(TryLockError::Error(cause)) => Err(with_path(&directory)(cause)),
        }
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// Returns `None` if the job has no result, or only a damaged one.
    pub async fn load_result(&self, job_key: &str) -> Option<JobResult> {
        let path = self.get_job_path(job_key, RESULT_FILE);
        let unsaved = self.lock_unsaved_files().get(&path).cloned();
        let read = if let Some(bytes) = unsaved { Ok(bytes) } else { fs::read(&path).await };
        let result = read.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
        if let Err(cause) = &result
            && !matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
        {
            tracing::warn!("the job runs again, because {} is unreadable: {cause}", path.display());
        }
        result.ok()
    }

    pub async fn save_result(&self, job_key: &str, result: &JobResult) {
        self.write_or_keep(self.get_job_path(job_key, RESULT_FILE), serde_json::json!(result).to_string().as_bytes())
            .await;
    }

    pub async fn save_file(&self, job_key: &str, name: &str, bytes: &[u8]) {
        write_file(&self.get_job_path(job_key, name), bytes).await;
    }

    /// Returns the path that identifies the report in the queue.
    pub async fn queue_for_pinning(&self, digest: B256, bytes: &[u8]) -> PathBuf {
        let path = self.directory.join(UNPINNED_DIRECTORY).join(format!("{digest:x}.json"));
        self.write_or_keep(path.clone(), bytes).await;
        path
    }

    /// Returns the paths of the reports in the pinning queue.
    pub async fn list_unpinned_reports(&self) -> Vec<PathBuf> {
        let directory = self.directory.join(UNPINNED_DIRECTORY);
        let mut paths: Vec<_> = self.lock_unsaved_files().keys().cloned().collect();
        if let Ok(mut files) = fs::read_dir(&directory).await {
            while let Ok(Some(file)) = files.next_entry().await {
                paths.push(file.path());
            }
        }
        paths.retain(|path| {
            path.starts_with(&directory) && path.extension().is_some_and(|extension| extension == "json")
        });
        paths
    }

    /// Returns `None` if the report has left the queue.
    pub async fn load_unpinned_report(&self, path: &Path) -> Result<Option<Vec<u8>>, StoreError> {
        if let Some(bytes) = self.lock_unsaved_files().get(path) {
            return Ok(Some(bytes.clone()));
        }
        match fs::read(path).await {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => read.map(Some).map_err(with_path(path)),
        }
    }

    pub async fn dequeue_report(&self, path: &Path) -> Result<(), StoreError> {
        if self.lock_unsaved_files().remove(path).is_some() {
            return Ok(());
        }
        match fs::remove_file(path).await {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result.map_err(with_path(path)),
        }
    }

    async fn write_or_keep(&self, path: PathBuf, bytes: &[u8]) {
        if !write_file(&path, bytes).await {
            self.lock_unsaved_files().insert(path, bytes.to_vec());
        }
    }

    fn get_job_path(&self, job_key: &str, name: &str) -> PathBuf {
        self.directory.join(JOBS_DIRECTORY).join(job_key).join(name)
    }

    fn lock_unsaved_files(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Vec<u8>>> {
        self.unsaved_files.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Returns whether the file was written, and logs the error if not.
async fn write_file(path: &Path, bytes: &[u8]) -> bool {
    let (target, bytes) = (path.to_owned(), bytes.to_vec());
    let write = async { tokio::task::spawn_blocking(move || atomic_file::write_private(&target, &bytes)).await? };
    write
        .await
        .inspect_err(|cause| tracing::warn!(event = "disk_error", "cannot write {}: {cause}", path.display()))
        .is_ok()
}

/// Returns a function that attaches `path` to an I/O error.
fn with_path(path: &Path) -> impl Fn(io::Error) -> StoreError {
    move |cause| StoreError::Io { path: path.to_owned(), cause }
}
