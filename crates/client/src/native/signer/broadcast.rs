//! Chooses a transaction's nonce and fees, records it, signs it and hands it to a node.

use std::sync::Arc;

use alloy_consensus::{SignableTransaction, TxEip1559};
use alloy_eips::eip2718::Encodable2718;
use alloy_primitives::{B256, Bytes, U64, U128, U256};
use alloy_signer::SignerSync;
use serde_json::{Value, json};

use super::store::{Lease, Offer, Record};
use super::{GasFees, Signer, SignerError};
use crate::gas::get_gas_limit;
use crate::rpc::{Block, RpcError, Transaction};
use crate::transport::now;

/// How many nonces are tried if the node's count is out of date.
const MAX_NONCE_ATTEMPTS: usize = 8;

/// Conditions on one transaction.
#[derive(Clone, Copy, Debug, Default)]
pub struct SendLimits {
    /// Sends only with this nonce. Given the key's nonce at the block on which a decision was based, no restart, second
    /// process or lagging node can act on that decision twice.
    pub nonce: Option<u64>,
    /// The most that its value and gas may cost together, after any fee raise, in wei.
    pub max_cost: Option<U256>,
}

/// A transaction that may be mined. Dropping it leaves the transaction to the key's next sender.
pub struct PendingTransaction {
    pub(super) record: Record,
    _lease: Arc<Lease>,
}

impl PendingTransaction {
    /// Its nonce.
    pub fn nonce(&self) -> u64 {
        self.record.nonce
    }

    /// The most that it can cost at its latest fees, in wei.
    pub fn get_max_cost(&self) -> U256 {
        let Transaction { value, gas, .. } = &self.record.transaction;
        let max_fee_per_gas = U256::from(self.record.get_latest_offer().fees.max_fee_per_gas);
        value.saturating_add(U256::from(gas.unwrap_or_default()) * max_fee_per_gas)
    }
}

impl Signer {
    /// Broadcasts `transaction`, or adopts an identical pending one that nobody waits for. Unless `gas` is set, it is
    /// estimated, so a call that would revert is not sent. After an error, nothing was spent and nothing will be.
    pub async fn start_transaction(
        &self,
        transaction: Transaction,
        limits: SendLimits,
    ) -> Result<PendingTransaction, SignerError> {
        if limits.nonce.is_none()
            && let Some(pending) = self.adopt_transaction(&transaction).await?
        {
            return Ok(pending);
        }
        let (mut record, fees) = self.prepare_record(transaction, limits.max_cost).await?;
        let _nonce_guard = self.state.nonce_lock.lock().await;
        let mut min_nonce = self.rpc.get_nonce(self.address(), Block::Pending).await?;
        self.forget_abandoned_records(min_nonce);
        for _ in 0..MAX_NONCE_ATTEMPTS {
            let (nonce, lease) = self.reserve_nonce(min_nonce, limits.nonce)?;
            (record.nonce, record.offers) = (nonce, Vec::new());
            let block = record.since_block;
            let raw = self.add_offer(&mut record, fees, block)?;
            self.lock_store().save_record(&record);
            let Err(error) = self.broadcast(&raw).await else {
                return Ok(PendingTransaction { record, _lease: lease });
            };
            let is_nonce_used = error.message_contains_any(&["nonce too low", "oldnonce", "replacement"]);
            // A gateway that retries requests by itself reports this for a transaction that it has delivered.
            if is_nonce_used && self.rpc.get_receipt(record.offers[0].hash).await != Ok(None) {
                return Ok(PendingTransaction { record, _lease: lease });
            }
            self.lock_store().remove_record(nonce);
            if !is_nonce_used {
                return Err(error.into());
            }
            min_nonce = nonce + 1;
        }
        Err(SignerError::NonceUsed(record.nonce))
    }

    /// Broadcasts `transaction` once and returns its hash. Unlike [`Self::send`], it records nothing and raises no fee.
    pub async fn submit(&self, transaction: Transaction) -> Result<B256, SignerError> {
        let (mut record, fees) = self.prepare_record(transaction, None).await?;
        let _nonce_guard = self.state.nonce_lock.lock().await;
        record.nonce = self.reserve_nonce(self.rpc.get_nonce(self.address(), Block::Pending).await?, None)?.0;
        let (raw, hash) = self.sign_record(&record, fees)?;
        self.broadcast(&raw).await?;
        Ok(hash)
    }

    /// Waits for any transaction that an earlier run sent without seeing its receipt, and that calls the same function
    /// as `transaction` with the same first argument. Returns its hash if it succeeded. A call with a deadline is never
    /// identical to its earlier version, so [`Self::start_transaction`] would send it a second time.
    pub async fn confirm_interrupted_call(&self, transaction: &Transaction) -> Result<Option<B256>, SignerError> {
        if !self.lock_store().has_unleased_record() {
            return Ok(None);
        }
        self.forget_abandoned_records(self.rpc.get_nonce(self.address(), Block::Pending).await?);
        let mined_nonce = self.rpc.get_nonce(self.address(), Block::Latest).await?;
        let mut records = self.lock_store().load_records();
        records
            .retain(|record| record.has_similar_call(transaction) && (record.nonce >= mined_nonce || !record.is_old()));
        for record in records {
            let Some(lease) = self.lock_store().acquire_lease(record.nonce) else { continue };
            tracing::info!("waiting for the pending transaction {}", record.get_latest_offer().hash);
            match self.confirm_transaction(&mut PendingTransaction { record, _lease: lease }).await {
                Ok(receipt) if receipt.is_success() => return Ok(Some(receipt.transaction_hash)),
                Ok(_) | Err(SignerError::Replaced(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }

    async fn adopt_transaction(&self, transaction: &Transaction) -> Result<Option<PendingTransaction>, RpcError> {
        if !self.lock_store().has_unleased_record() {
            return Ok(None);
        }
        let records = self.list_unmined_records(self.rpc.get_nonce(self.address(), Block::Latest).await?);
        Ok(records.into_iter().filter(|record| record.has_same_call(transaction)).find_map(|record| {
            let lease = self.lock_store().acquire_lease(record.nonce)?;
            tracing::info!("waiting for the pending transaction {}", record.get_latest_offer().hash);
            Some(PendingTransaction { record, _lease: lease })
        }))
    }

    /// Returns a record without a nonce or an offer, and the fees of its first offer.
    pub(super) async fn prepare_record(
        &self,
        transaction: Transaction,
        max_cost: Option<U256>,
    ) -> Result<(Record, GasFees), SignerError> {
        let mut transaction = transaction.with_sender(self.address());
        let gas_limit = match transaction.gas {
            Some(gas) => gas.to(),
            None => get_gas_limit(self.rpc.estimate_gas(&transaction).await?),
        };
        transaction.gas = Some(U64::from(gas_limit));
        let (head, fees) = self.get_head_and_fees().await?;
        let (base_fee, cap) =
            (head.base_fee_per_gas.saturating_to::<u128>(), self.max_fee_per_gas.unwrap_or(u128::MAX));
        if base_fee > cap {
            return Err(SignerError::BaseFeeAboveCap { base_fee: U128::from(base_fee), cap: U128::from(cap) });
        }
        let (fees, value) = (fees.limit_to(cap), transaction.value);
        let get_fee_cap =
            |max_cost: U256| Some((max_cost.checked_sub(value)? / U256::from(gas_limit.max(1))).saturating_to());
        let budget_fee_cap = max_cost.map_or(Some(u128::MAX), get_fee_cap).filter(|cap| *cap >= fees.max_fee_per_gas);
        let budget_fee_cap = budget_fee_cap.ok_or(SignerError::OverBudget { value })?;
        Ok((Record { nonce: 0, transaction, since_block: head.number, budget_fee_cap, offers: Vec::new() }, fees))
    }

    /// Leases the lowest nonce from `min_nonce` that has no record, which must equal `required_nonce` if that is given.
    pub(super) fn reserve_nonce(
        &self,
        min_nonce: u64,
        required_nonce: Option<u64>,
    ) -> Result<(u64, Arc<Lease>), SignerError> {
        let mut store = self.lock_store();
        for nonce in min_nonce.max(required_nonce.unwrap_or(0))..u64::MAX {
            if required_nonce.is_some_and(|required| required != nonce) {
                break;
            }
            if let Some(lease) = store.acquire_lease(nonce).filter(|_| store.get_record(nonce).is_none()) {
                return Ok((nonce, lease));
            }
        }
        Err(SignerError::NonceUsed(required_nonce.unwrap_or(min_nonce)))
    }

    /// Forgets old transactions from `first_unknown_nonce`, so that a later command does not revive them.
    pub(super) fn forget_abandoned_records(&self, first_unknown_nonce: u64) {
        let mut store = self.lock_store();
        for record in store.load_records() {
            if record.is_old() && record.nonce >= first_unknown_nonce && store.acquire_lease(record.nonce).is_some() {
                store.remove_record(record.nonce);
            }
        }
    }

    /// Signs `record` with `fees`, appends that offer to it, and returns the raw transaction.
    pub(super) fn add_offer(&self, record: &mut Record, fees: GasFees, block: u64) -> Result<Bytes, SignerError> {
        let (raw, hash) = self.sign_record(record, fees)?;
        record.offers.push(Offer { hash, fees, block, time: now().as_secs() });
        Ok(raw)
    }

    /// Returns the raw transaction and its hash. Signatures are deterministic, so the same fees give the same hash.
    pub(super) fn sign_record(&self, record: &Record, fees: GasFees) -> Result<(Bytes, B256), SignerError> {
        let Transaction { to, value, data, gas, .. } = record.transaction.clone();
        let unsigned = TxEip1559 {
            chain_id: self.chain_id,
            nonce: record.nonce,
            gas_limit: gas.unwrap_or_default().to(),
            max_fee_per_gas: fees.max_fee_per_gas,
            max_priority_fee_per_gas: fees.max_priority_fee_per_gas,
            to: to.into(),
            value,
            input: data,
            access_list: Default::default(),
        };
        let signature = self.key.sign_hash_sync(&unsigned.signature_hash())?;
        let signed = unsigned.into_signed(signature);
        Ok((signed.encoded_2718().into(), *signed.hash()))
    }

    /// Fails only if every host that was tried has refused `raw`. A host that did not reply may have broadcast it.
    pub(super) async fn broadcast(&self, raw: &Bytes) -> Result<(), RpcError> {
        let (hosts, mut result, mut may_be_sent) = (self.rpc.split_by_host(), Ok(()), false);
        for (index, host) in hosts.iter().enumerate() {
            let host = if index + 1 < hosts.len() { &host.to_fail_fast() } else { host };
            let Err(error) = host.send_request::<Value>("eth_sendRawTransaction", json!([raw])).await else {
                return Ok(());
            };
            may_be_sent |= matches!(error, RpcError::Transport { .. } | RpcError::NotRpc { status: ..400 | 408 | 500.., .. })
                || matches!(error, RpcError::Refused { code: 502..=504, .. })
                || error.message_contains_any(&[
                    "already known",
                    "alreadyknown",
                    "already imported",
                    "known transaction",
                ])
                || error.message_contains_any(&["timeout", "timed out", "deadline exceeded", "internal error"]);
            let is_host_error = error.is_host_error();
            result = Err(error);
            if !is_host_error {
                break;
            }
        }
        if may_be_sent { Ok(()) } else { result }
    }
}
