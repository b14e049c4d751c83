//! Waits until transactions are mined. Meanwhile it rebroadcasts those that were dropped, and raises the fees of those
//! that are stuck.

use std::time::{Duration, Instant};

use alloy_primitives::{B256, U256};

use super::store::Record;
use super::{GasFees, PendingTransaction, RECEIPT_TIMEOUT, Signer, SignerError};
use crate::replacement::{NonceStatus, Submission};
use crate::rpc::{Block, BlockSummary, Receipt, RpcError, Transaction};
use crate::transport::{now, sleep};

const MAINTENANCE_INTERVAL: Duration = Duration::from_secs(2);
/// An offer that covers the base fee is raised once it has waited this long and this many blocks.
const STUCK_AFTER_SECONDS: u64 = 30;
const STUCK_AFTER_BLOCKS: u64 = 3;
/// How long a nonce below a pending one must be unused before an empty transfer fills it.
const GAP_TIMEOUT: Duration = Duration::from_secs(6);

/// Shared by the tasks that wait for one key's transactions, so that their number does not multiply the requests.
#[derive(Default)]
pub(super) struct Monitor {
    /// The key's nonce at the latest block, and when it was requested.
    mined_nonce: Option<(u64, Instant)>,
    last_maintenance: Option<Instant>,
    /// An unused nonce that blocks later ones, and when it was first seen.
    gap: Option<(u64, Instant)>,
    /// The last warning, so that it is not repeated at every poll.
    last_warning: String,
}

impl Monitor {
    fn warn_once(&mut self, warning: String) {
        if warning != self.last_warning {
            tracing::warn!("{warning}");
            self.last_warning = warning;
        }
    }
}

impl Signer {
    /// Waits until `pending` is mined, and returns its receipt even if it reverted. After [`SignerError::NotMined`] it
    /// can be called again.
    pub async fn confirm_transaction(&self, pending: &mut PendingTransaction) -> Result<Receipt, SignerError> {
        let (started, record) = (Instant::now(), &mut pending.record);
        loop {
            let mined_nonce = self.poll_mined_nonce(started).await;
            if let Some(latest) = self.lock_store().get_record(record.nonce)
                && latest.has_same_call(&record.transaction)
            {
                record.clone_from(latest);
            }
            // The transaction has been broadcast, so a failed poll is retried.
            if mined_nonce.is_some_and(|nonce| nonce > record.nonce)
                && let Ok(Some(outcome)) = self.find_outcome(record).await
            {
                self.lock_store().remove_record(record.nonce);
                return outcome.inspect(log_receipt);
            }
            if started.elapsed() > RECEIPT_TIMEOUT {
                return Err(SignerError::NotMined(record.get_latest_offer().hash));
            }
            sleep(get_poll_interval(started)).await;
        }
    }

    /// Waits until every recorded transaction of this key is mined or replaced, including those of earlier runs.
    pub async fn confirm_recorded_transactions(&self) -> Result<(), SignerError> {
        if self.lock_store().load_records().is_empty() {
            return Ok(());
        }
        self.forget_abandoned_records(self.rpc.get_nonce(self.address(), Block::Pending).await?);
        let Some(last) = self.lock_store().load_records().pop() else { return Ok(()) };
        let started = Instant::now();
        while started.elapsed() < RECEIPT_TIMEOUT {
            let mined_nonce = self.poll_mined_nonce(started).await.unwrap_or(0);
            if self.list_unmined_records(mined_nonce).iter().all(|record| record.nonce > last.nonce) {
                return Ok(());
            }
            if started.elapsed() > MAINTENANCE_INTERVAL {
                let warning = format!("waiting for the pending transaction {}", last.get_latest_offer().hash);
                self.state.monitor.lock().await.warn_once(warning);
            }
            sleep(get_poll_interval(started)).await;
        }
        Err(SignerError::NotMined(last.get_latest_offer().hash))
    }

    /// Waits until the transaction `hash`, such as one from [`Self::submit`], has succeeded.
    pub async fn wait(&self, hash: B256) -> Result<Receipt, SignerError> {
        let started = Instant::now();
        while started.elapsed() < RECEIPT_TIMEOUT {
            if let Ok(Some(receipt)) = self.rpc.get_receipt(hash).await {
                return require_success(receipt);
            }
            sleep(get_poll_interval(started)).await;
        }
        Err(SignerError::NotMined(hash))
    }

    /// Returns the key's nonce at the latest block, for a task that has been waiting since `started`.
    async fn poll_mined_nonce(&self, started: Instant) -> Option<u64> {
        let max_age = get_poll_interval(started);
        let oldest_time = Instant::now().checked_sub(max_age).map_or(started, |time| time.max(started));
        let mut monitor = self.state.monitor.lock().await;
        if monitor.mined_nonce.is_none_or(|(_, time)| time < oldest_time) {
            let time = Instant::now();
            monitor.mined_nonce = Some((self.rpc.get_nonce(self.address(), Block::Latest).await.ok()?, time));
        }
        let (nonce, _) = monitor.mined_nonce?;
        if monitor.last_maintenance.map_or(started, |time| time.max(started)).elapsed() > MAINTENANCE_INTERVAL {
            if let Err(error) = self.maintain_records(nonce, &mut monitor).await {
                monitor.warn_once(format!("cannot update the pending transactions: {error}"));
            }
            monitor.last_maintenance = Some(Instant::now());
        }
        Some(nonce)
    }

    /// For a `record` whose nonce is used. Returns `None` until the node shows which transaction used it.
    async fn find_outcome(&self, record: &Record) -> Result<Option<Result<Receipt, SignerError>>, RpcError> {
        for offer in record.offers.iter().rev() {
            if let Some(receipt) = self.rpc.get_receipt(offer.hash).await? {
                return Ok(Some(Ok(receipt)));
            }
        }
        let Record { nonce, since_block, .. } = *record;
        let hash = record.get_latest_offer().hash;
        let submission = Submission { transaction: &record.transaction, hash: Some(hash), nonce, since_block };
        Ok(match submission.get_nonce_status(&self.rpc).await? {
            NonceStatus::Mined(hash) => self.rpc.get_receipt(hash).await?.map(Ok),
            NonceStatus::Cancelled | NonceStatus::Replaced => Some(Err(SignerError::Replaced(hash))),
            NonceStatus::Unused(_) | NonceStatus::Unknown => None,
        })
    }

    /// Returns the records from `mined_nonce`, and removes the earlier ones that nobody waits for.
    pub(super) fn list_unmined_records(&self, mined_nonce: u64) -> Vec<Record> {
        let mut store = self.lock_store();
        let mut records = store.load_records();
        for mined in records.extract_if(.., |record| record.nonce < mined_nonce) {
            if store.acquire_lease(mined.nonce).is_some() {
                store.remove_record(mined.nonce);
            }
        }
        records
    }

    async fn maintain_records(&self, mined_nonce: u64, monitor: &mut Monitor) -> Result<(), SignerError> {
        // A transaction that is being started may yet be refused, and must not be broadcast from here.
        let _nonce_guard = self.state.nonce_lock.lock().await;
        let records = self.list_unmined_records(mined_nonce);
        let Some(first) = records.first() else { return Ok(()) };
        let first_unknown_nonce = self.rpc.get_nonce(self.address(), Block::Pending).await?;
        let has_gap = first.nonce > mined_nonce && first_unknown_nonce <= mined_nonce;
        let gap = monitor.gap.filter(|(nonce, _)| *nonce == mined_nonce).unwrap_or((mined_nonce, Instant::now()));
        monitor.gap = has_gap.then_some(gap);
        if has_gap && gap.1.elapsed() > GAP_TIMEOUT {
            return self.fill_nonce_gap(mined_nonce).await;
        }
        let (head, current_fees) = self.get_head_and_fees().await?;
        for record in records {
            let is_known = record.nonce < first_unknown_nonce;
            if let Some(fees) = self.plan_raise(&record, &head, current_fees, mined_nonce, monitor) {
                self.raise_fees(record, fees, head.number).await?;
            } else if !is_known {
                match self.broadcast(&self.sign_record(&record, record.get_latest_offer().fees)?.0).await {
                    Err(error) if !error.message_contains_any(&["nonce too low"]) => return Err(error.into()),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Returns the fees to replace `record` with, if it is stuck and the cap allows a replacement.
    fn plan_raise(
        &self,
        record: &Record,
        head: &BlockSummary,
        current_fees: GasFees,
        mined_nonce: u64,
        monitor: &mut Monitor,
    ) -> Option<GasFees> {
        let offer = record.get_latest_offer();
        let is_overdue = record.nonce == mined_nonce
            && now().as_secs().saturating_sub(offer.time) >= STUCK_AFTER_SECONDS
            && head.number.saturating_sub(offer.block) >= STUCK_AFTER_BLOCKS;
        let is_underpriced = U256::from(offer.fees.max_fee_per_gas) < head.base_fee_per_gas;
        if !is_overdue && !is_underpriced {
            return None;
        }
        let cap = self.max_fee_per_gas.unwrap_or(record.offers[0].fees.get_default_cap()).min(record.budget_fee_cap);
        let fees = offer.fees.raise_toward(current_fees, cap);
        if fees.is_none() && record.nonce == mined_nonce {
            monitor.warn_once(format!("transaction {} is stuck at its cap of {cap} wei per gas", offer.hash));
        }
        fees
    }

    async fn raise_fees(&self, previous: Record, fees: GasFees, block: u64) -> Result<(), SignerError> {
        let mut record = previous.clone();
        let raw = self.add_offer(&mut record, fees, block)?;
        self.lock_store().save_record(&record);
        match self.broadcast(&raw).await {
            Ok(()) => tracing::warn!(
                event = "fee_raise",
                "transaction {} is stuck, and is replaced by {} at {} wei per gas",
                previous.get_latest_offer().hash,
                record.get_latest_offer().hash,
                fees.max_fee_per_gas
            ),
            // The node requires a larger raise, which the next one is.
            Err(error) if error.message_contains_any(&["underpriced"]) => {}
            Err(error) => {
                self.lock_store().save_record(&previous);
                return Err(error.into());
            }
        }
        Ok(())
    }

    /// A reorganization can drop a transaction whose record was already removed, which blocks every later one.
    async fn fill_nonce_gap(&self, nonce: u64) -> Result<(), SignerError> {
        let transfer = Transaction { to: Some(self.address()), ..Transaction::default() };
        let (record, fees) = self.prepare_record(transfer, None).await?;
        let (block, mut record) = (record.since_block, Record { nonce, ..record });
        let _lease = self.reserve_nonce(nonce, Some(nonce))?;
        let raw = self.add_offer(&mut record, fees, block)?;
        self.lock_store().save_record(&record);
        tracing::warn!("nonce {nonce} is unused and blocks later transactions, so an empty transfer takes it");
        Ok(self.broadcast(&raw).await?)
    }
}

pub(super) fn require_success(receipt: Receipt) -> Result<Receipt, SignerError> {
    if receipt.is_success() { Ok(receipt) } else { Err(SignerError::Failed(receipt.transaction_hash)) }
}

fn get_poll_interval(started: Instant) -> Duration {
    (started.elapsed() / 4).clamp(Duration::from_millis(5), Duration::from_secs(1))
}

fn log_receipt(receipt: &Receipt) {
    let (gas_used, fee_wei) = (receipt.gas_used, receipt.get_fee().saturating_to::<u64>());
    tracing::debug!(event = "transaction", gas_used, fee_wei, "mined {}", receipt.transaction_hash);
}
