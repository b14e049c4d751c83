//! Admits users' transactions: each is mined, queued behind an earlier nonce, or held as an async job.

use alloy_primitives::{Address, B256, Bytes, U64};
use construe_client::gas::get_gas_limit;
use construe_client::rpc::{Block, RpcError};
use serde_json::{Value, json};

use super::builder::Builder;
use super::error::{EmulatorError, ValidationError, reject_if};
use super::job::{Job, Origin};
use super::simulation::{Simulation, simulate_transaction};
use super::system::{JobContext, TX_HASH};
use super::transaction::SignedTransaction;

const MAX_QUEUED_PER_SENDER: usize = 64;

impl Builder {
    /// Mines a signed transaction at once, unless it makes an async call or its nonce is not the sender's next.
    pub async fn submit_transaction(&mut self, raw: Bytes) -> Result<B256, EmulatorError> {
        let signed = SignedTransaction::decode(raw)?;
        let (hash, sender, nonce) = (signed.hash, signed.sender, signed.nonce);
        if let Some(held) = self.find_held_transaction(sender).filter(|held| held.nonce == nonce) {
            reject_if(held.hash == hash, ValidationError::AlreadyKnown)?;
            return Err(ValidationError::SenderLocked(sender).into());
        }
        let next_nonce = self.anvil.get_nonce(sender, Block::Latest).await?;
        if nonce > next_nonce {
            let queued_count = self.queue.range((sender, 0)..=(sender, u64::MAX)).count();
            let queue_full = ValidationError::QueueFull { sender, limit: MAX_QUEUED_PER_SENDER };
            reject_if(queued_count >= MAX_QUEUED_PER_SENDER, queue_full)?;
            self.queue.insert((sender, nonce), signed);
        } else if nonce < next_nonce {
            // anvil rejects it with the error message that wallets expect.
            self.send_signed(&signed).await?;
        } else {
            self.include_transaction(signed).await?;
            self.drain_queue().await?;
        }
        Ok(hash)
    }

    /// Signs `request` with the anvil account `sender`, then submits it like any other transaction.
    pub async fn sign_and_submit(&mut self, sender: Address, mut request: Value) -> Result<B256, EmulatorError> {
        if request["gas"].is_null() {
            let estimate: U64 = self.anvil.send_request("eth_estimateGas", json!([request])).await?;
            request["gas"] = json!(U64::from(get_gas_limit(estimate.to())));
        }
        if request["nonce"].is_null() {
            request["nonce"] = json!(U64::from(self.get_pending_nonce(sender).await?));
        }
        let raw = self.anvil.send_request("eth_signTransaction", json!([request])).await?;
        self.submit_transaction(raw).await
    }

    /// The nonce of the next transaction of `sender`, counting those that are held or queued.
    pub async fn get_pending_nonce(&self, sender: Address) -> Result<u64, RpcError> {
        let held_count = u64::from(self.find_held_transaction(sender).is_some());
        let mut nonce = self.anvil.get_nonce(sender, Block::Latest).await? + held_count;
        while self.queue.contains_key(&(sender, nonce)) {
            nonce += 1;
        }
        Ok(nonce)
    }

    /// Includes every queued transaction whose nonce is now its sender's next.
    pub(super) async fn drain_queue(&mut self) -> Result<(), RpcError> {
        for key @ (sender, nonce) in self.queue.keys().copied().collect::<Vec<_>>() {
            if self.find_held_transaction(sender).is_some()
                || nonce > self.anvil.get_nonce(sender, Block::Latest).await?
            {
                continue;
            }
            let Some(signed) = self.queue.remove(&key) else { continue };
            let hash = signed.hash;
            // The sender's request has already returned, so an error can only be recorded.
            if let Err(error) = self.include_transaction(signed).await {
                self.record_dropped(hash, error);
            }
        }
        Ok(())
    }

    async fn include_transaction(&mut self, signed: SignedTransaction) -> Result<(), EmulatorError> {
        let simulation = match simulate_transaction(&self.anvil, &signed.call, signed.hash).await {
            // For example, the balance is too low. Sending the transaction returns a more specific error.
            Err(EmulatorError::Anvil(RpcError::Refused { .. })) => Simulation::default(),
            result => result?,
        };
        match simulation.async_call {
            Some(call) => self.commit_job(signed.hash, Origin::Direct(Box::new(signed)), call).await?,
            None if simulation.reads_tx_hash => return Ok(self.mine_with_tx_hash(&signed).await?),
            None => self.send_signed(&signed).await?,
        }
        Ok(self.mine_block().await?)
    }

    /// Mines `signed` while 0x0830 returns its hash. The hash is cleared even if anvil rejects the transaction.
    async fn mine_with_tx_hash(&mut self, signed: &SignedTransaction) -> Result<(), RpcError> {
        self.send_system_call(TX_HASH, &JobContext::setCall { current: signed.hash }).await?;
        let send_result = self.send_signed(signed).await;
        self.send_system_call(TX_HASH, &JobContext::setCall { current: B256::ZERO }).await?;
        self.mine_block().await?;
        send_result
    }

    fn find_held_transaction(&self, sender: Address) -> Option<&SignedTransaction> {
        self.jobs.iter().filter_map(Job::get_held_transaction).find(|held| held.sender == sender)
    }
}
