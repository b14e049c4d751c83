//! The transactions that a key has signed and that may still be mined.
//!
//! With a directory, each is also a file that other processes and later runs read. A disk error is logged and the
//! transaction is kept in memory, because a full disk must not stop a daemon from answering.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use alloy_primitives::B256;
use serde::{Deserialize, Serialize};

use super::GasFees;
use crate::native::atomic_file;
use crate::rpc::Transaction;
use crate::transport::now;

/// A transaction that nobody waits for and that the node has dropped is forgotten at this age.
const ABANDON_AFTER_SECONDS: u64 = 30 * 60;

/// A transaction and every fee that it has been signed with. It holds no signature, so a copy cannot be broadcast.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "format", rename = "transaction/1", rename_all = "camelCase")]
pub(super) struct Record {
    pub nonce: u64,
    /// With its sender and gas limit.
    pub transaction: Transaction,
    /// The latest block when it was first signed.
    pub since_block: u64,
    /// The highest fee per gas that the sender's budget allowed.
    pub budget_fee_cap: u128,
    /// Oldest first, and never empty.
    pub offers: Vec<Offer>,
}

/// One signed version of a [`Record`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Offer {
    pub hash: B256,
    pub fees: GasFees,
    /// The latest block when it was signed.
    pub block: u64,
    /// The local time when it was signed, in Unix seconds.
    pub time: u64,
}

impl Record {
    pub fn get_latest_offer(&self) -> Offer {
        self.offers[self.offers.len() - 1]
    }

    pub fn is_old(&self) -> bool {
        now().as_secs().saturating_sub(self.get_latest_offer().time) > ABANDON_AFTER_SECONDS
    }

    /// Whether `other` calls the same function of the same contract, with the same first argument.
    pub fn has_similar_call(&self, other: &Transaction) -> bool {
        self.transaction.to == other.to && self.transaction.data.iter().take(4 + 32).eq(other.data.iter().take(4 + 32))
    }

    pub fn has_same_call(&self, other: &Transaction) -> bool {
        let Transaction { to, value, data, .. } = &self.transaction;
        (to, value, data) == (&other.to, &other.value, &other.data)
    }
}

/// The exclusive right to a nonce, held by the task that waits for its transaction. It ends with the process.
pub(super) struct Lease {
    _lock: Option<File>,
}

#[derive(Default)]
pub(super) struct Store {
    /// The directory, and the prefix of this key's file names.
    location: Option<(PathBuf, String)>,
    /// Each record, and whether it is on disk.
    records: BTreeMap<u64, (Record, bool)>,
    leases: BTreeMap<u64, Weak<Lease>>,
}

impl Store {
    pub fn with_directory(directory: PathBuf, prefix: String) -> Self {
        Self { location: Some((directory, prefix)), ..Self::default() }
    }

    pub fn get_record(&self, nonce: u64) -> Option<&Record> {
        self.records.get(&nonce).map(|(record, _)| record)
    }

    /// Returns the records in order of nonce, including what other processes have changed.
    pub fn load_records(&mut self) -> Vec<Record> {
        if let Some((directory, prefix)) = &self.location
            && let Ok(entries) = fs::read_dir(directory)
        {
            let parse_nonce = |name: &str| name.strip_prefix(prefix.as_str())?.strip_suffix(".json")?.parse().ok();
            let nonces: Vec<u64> =
                entries.flatten().filter_map(|entry| parse_nonce(entry.file_name().to_str()?)).collect();
            self.records.retain(|nonce, (_, is_saved)| !*is_saved || nonces.contains(nonce));
            nonces.into_iter().for_each(|nonce| self.load_record(nonce));
        }
        self.records.values().map(|(record, _)| record.clone()).collect()
    }

    /// Whether there is a record that no task of this process waits for.
    pub fn has_unleased_record(&mut self) -> bool {
        let records = self.load_records();
        records.iter().any(|record| self.leases.get(&record.nonce).is_none_or(|lease| lease.strong_count() == 0))
    }

    fn load_record(&mut self, nonce: u64) {
        let Some(path) = self.get_path(nonce, "json") else { return };
        let Ok(bytes) = fs::read(&path) else { return };
        match serde_json::from_slice(&bytes).ok().filter(|read: &Record| read.nonce == nonce && !read.offers.is_empty())
        {
            Some(_) if matches!(self.records.get(&nonce), Some((_, false))) => {}
            Some(record) => drop(self.records.insert(nonce, (record, true))),
            None => {
                tracing::warn!("deleting {}, which is not a transaction record", path.display());
                self.records.entry(nonce).and_modify(|(_, is_saved)| *is_saved = false);
                let _ = fs::remove_file(path);
            }
        }
    }

    pub fn save_record(&mut self, record: &Record) {
        let is_saved = self.get_path(record.nonce, "json").is_some_and(|path| {
            let write = || atomic_file::write_private(&path, &serde_json::to_vec(record)?);
            let warn = |cause: &io::Error| {
                tracing::warn!(
                    event = "disk_error",
                    "cannot write {}: {cause}. A restart will not know this transaction",
                    path.display()
                );
            };
            write().inspect_err(warn).is_ok()
        });
        self.records.insert(record.nonce, (record.clone(), is_saved));
    }

    pub fn remove_record(&mut self, nonce: u64) {
        self.records.remove(&nonce);
        for path in ["json", "lock"].into_iter().filter_map(|extension| self.get_path(nonce, extension)) {
            // A file that remains is removed once its nonce is used.
            let _ = fs::remove_file(path);
        }
    }

    /// Returns `None` if another task or process holds the lease of `nonce`. Otherwise rereads its record.
    pub fn acquire_lease(&mut self, nonce: u64) -> Option<Arc<Lease>> {
        self.leases.retain(|_, lease| lease.strong_count() > 0);
        if self.leases.contains_key(&nonce) {
            return None;
        }
        let open = |path: PathBuf| atomic_file::create_private_parent(&path).and_then(|()| File::create(path)).ok();
        let lock = self.get_path(nonce, "lock").and_then(open);
        if lock.as_ref().is_some_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock))) {
            return None;
        }
        let lease = Arc::new(Lease { _lock: lock });
        self.leases.insert(nonce, Arc::downgrade(&lease));
        self.load_record(nonce);
        Some(lease)
    }

    fn get_path(&self, nonce: u64, extension: &str) -> Option<PathBuf> {
        self.location.as_ref().map(|(directory, prefix)| directory.join(format!("{prefix}{nonce}.{extension}")))
    }
}
