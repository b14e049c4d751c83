//! Maintains a Ritual oracle: its float and the keyholder's secrets.

use std::collections::BTreeSet;

use alloy_primitives::{Address, B256, U256};
use alloy_sol_types::SolEvent;
use construe_client::contracts::logs::LogFeed;
use construe_client::contracts::v1;
use construe_client::native::ritual::{self, JOB_TRACKER, JobAdded, WALLET};
use construe_client::native::signer::SignerError;
use construe_client::rpc::{Block, BlockSummary, Call, Rpc, RpcError, Transaction, decode_call_result};
use construe_protocol::abi::RitualOracle;
use construe_protocol::deployment::Deployment;
use construe_protocol::version::Protocol;

use super::OperateCommandError;
use super::sender::{BudgetedSender, Subject};
use crate::coins;

/// Values of the oracle's `JobState` enum.
pub const JOB_STATE_WAITING: u8 = 1;
const JOB_STATE_RUNNING: u8 = 2;
const JOBS_PER_BATCH: usize = 100;
/// Ritual's nodes prune logs within days.
const LOG_LOOKBACK_SECONDS: u64 = 7 * 86_400;

#[derive(clap::Args)]
pub struct TopUpArgs {
    /// How much of the budget may go to the oracle's float, from which nothing can be withdrawn
    #[arg(long, value_name = "AMOUNT", default_value = "0", value_parser = coins::parse)]
    max_top_up: U256,
    /// The available float that top-ups aim for
    #[arg(long, value_name = "AMOUNT", default_value = "30", value_parser = coins::parse)]
    float: U256,
}

/// Whether refreshing the waiting job `id` would schedule it.
pub async fn can_schedule_job(rpc: &Rpc, protocol: Protocol, oracle: Address, id: u64) -> Result<bool, RpcError> {
    let refresh = RitualOracle::refreshJobCall { jobId: id };
    Ok(v1::call_contract(rpc, protocol, oracle, &refresh, Block::Latest).await?.state != JOB_STATE_WAITING)
}

pub struct OracleMaintainer {
    rpc: Rpc,
    oracle: Address,
    hearings: Address,
    protocol: Protocol,
    top_ups: TopUpArgs,
    /// Every job before this one has ended.
    first_open_job: u64,
    /// Ritual's ids of the oracle's jobs that may still hold an escrow.
    escrows: BTreeSet<B256>,
    /// The stranded amount at the last log search, so that a search without results is not repeated.
    searched_amount: U256,
}

impl OracleMaintainer {
    pub fn new(rpc: Rpc, deployment: &Deployment, top_ups: TopUpArgs) -> Self {
        Self {
            rpc,
            oracle: deployment.contracts.oracle,
            hearings: deployment.contracts.hearings,
            protocol: deployment.protocol,
            top_ups,
            first_open_job: 1,
            escrows: BTreeSet::new(),
            searched_amount: U256::ZERO,
        }
    }

    /// Recovers the oracle's own funds before it tops up the float.
    pub async fn run_maintenance(&mut self, sender: &mut BudgetedSender) -> Result<(), OperateCommandError> {
        let head = self.rpc.get_latest_header().await?;
        self.update_gas_price(sender, &head).await?;
        self.refresh_jobs(sender, &head).await?;
        self.release_escrows(sender, &head).await?;
        self.top_up_float(sender).await?;
        self.store_secrets(sender).await
    }

    /// Fees follow the oracle's stored gas price, which otherwise changes only after somebody has paid the old fee.
    async fn update_gas_price(
        &self,
        sender: &mut BudgetedSender,
        head: &BlockSummary,
    ) -> Result<(), OperateCommandError> {
        let stored_price = match self.rpc.call(self.oracle, &RitualOracle::referenceGasPriceCall {}).await {
            // The oracle of release 1 has fixed fees, and no such function.
            Err(RpcError::Reverted(_)) => return Ok(()),
            result => result?,
        };
        let next_price_call = RitualOracle::getNextGasPriceCall { baseFee: head.base_fee_per_gas };
        if self.rpc.call(self.oracle, &next_price_call).await? == stored_price {
            return Ok(());
        }
        let update = Transaction::call(self.oracle, &RitualOracle::updateGasPriceCall {});
        sender.send_and_report(Subject::Oracle, "updated the gas price", update).await
    }

    /// An overdue job's funds stay reserved until it is refreshed, and nothing refreshes a superseded job. A case
    /// reports no due step while its job waits, so that job is scheduled here.
    async fn refresh_jobs(
        &mut self,
        sender: &mut BudgetedSender,
        head: &BlockSummary,
    ) -> Result<(), OperateCommandError> {
        let count = self.rpc.call(self.oracle, &RitualOracle::jobCountCall {}).await?;
        for first in (self.first_open_job..=count).step_by(JOBS_PER_BATCH) {
            let ids = (first..=count).take(JOBS_PER_BATCH);
            let build_call = |id| Call::eth_call(self.oracle, &RitualOracle::jobCall { jobId: id }, Block::Latest);
            for (id, reply) in ids.clone().zip(self.rpc.send_batch(&ids.map(build_call).collect::<Vec<_>>()).await?) {
                let job = decode_call_result::<RitualOracle::jobCall>(reply)?;
                let refresh =
                    || v1::build_transaction(self.protocol, self.oracle, &RitualOracle::refreshJobCall { jobId: id });
                if job.state == JOB_STATE_RUNNING && head.timestamp > job.deadline.into() {
                    sender.send_and_report(Subject::Oracle, &format!("ended the lapsed job {id}"), refresh()).await?;
                } else if job.state == JOB_STATE_WAITING
                    && job.client == self.hearings
                    && can_schedule_job(&self.rpc, self.protocol, self.oracle, id).await?
                {
                    sender.send_and_report(Subject::Oracle, &format!("booked the waiting job {id}"), refresh()).await?;
                } else if job.state > JOB_STATE_RUNNING && id == self.first_open_job {
                    self.first_open_job += 1;
                }
            }
        }
        Ok(())
    }

    /// Ritual keeps the escrow of a job without a result until `expire` is called.
    async fn release_escrows(
        &mut self,
        sender: &mut BudgetedSender,
        head: &BlockSummary,
    ) -> Result<(), OperateCommandError> {
        let reserved = self.rpc.call(WALLET, &ritual::reservedBalanceCall { sponsor: self.oracle }).await?;
        let stranded = reserved.saturating_sub(
            v1::call_contract(
                &self.rpc,
                self.protocol,
                self.oracle,
                &RitualOracle::reservedBalanceCall {},
                Block::Latest,
            )
            .await?,
        );
        if stranded > self.searched_amount {
            self.escrows.extend(self.fetch_logged_job_ids(head).await?);
        }
        self.searched_amount = stranded;

        for id in self.escrows.clone() {
            let escrow = self.rpc.call(WALLET, &ritual::escrowsCall { jobId: id }).await?;
            if escrow.sponsor == self.oracle {
                if head.number <= escrow.expiryBlock {
                    continue;
                }
                let expire = Transaction::call(WALLET, &ritual::expireCall { jobId: id });
                sender.send_and_report(Subject::Oracle, "released a lapsed escrow", expire).await?;
                self.searched_amount = self.searched_amount.saturating_sub(escrow.reserved.saturating_sub(escrow.paid));
            }
            self.escrows.remove(&id);
        }
        Ok(())
    }

    async fn fetch_logged_job_ids(&self, head: &BlockSummary) -> Result<Vec<B256>, RpcError> {
        let mut feed = LogFeed::new(JOB_TRACKER, vec![vec![JobAdded::SIGNATURE_HASH]]);
        let since = head.timestamp.saturating_sub(LOG_LOOKBACK_SECONDS);
        feed.refresh(&self.rpc).await?;
        while !feed.covers_since(since) {
            feed.fetch_older(&self.rpc, since).await?;
        }
        let jobs = feed.iter_newest_first().filter_map(|log| log.decode::<JobAdded>());
        Ok(jobs.filter(|job| job.caller == self.oracle).map(|job| job.jobId).collect())
    }

    async fn top_up_float(&mut self, sender: &mut BudgetedSender) -> Result<(), OperateCommandError> {
        let available = v1::call_contract(
            &self.rpc,
            self.protocol,
            self.oracle,
            &RitualOracle::availableBalanceCall {},
            Block::Latest,
        )
        .await?;
        let amount = self.top_ups.float.saturating_sub(available).min(self.top_ups.max_top_up);
        if amount.is_zero() {
            return Ok(());
        }
        let action = format!("added {} to the float", coins::format_cost(amount, &sender.symbol));
        let transaction = Transaction::call(self.oracle, &RitualOracle::topUpCall {}).with_value(amount);
        let result = sender.send_and_report(Subject::Oracle, &action, transaction).await;
        // A transaction that may have been broadcast counts against the limit.
        if matches!(
            result,
            Ok(()) | Err(OperateCommandError::Send(SignerError::NotMined(_)) | OperateCommandError::Output(_))
        ) {
            self.top_ups.max_top_up -= amount;
        }
        result
    }

    /// Ritual's executor set changes, and a new executor cannot run research until it has the keyholder's secret.
    async fn store_secrets(&self, sender: &mut BudgetedSender) -> Result<(), OperateCommandError> {
        if self.rpc.call(self.oracle, &RitualOracle::KEYHOLDERCall {}).await? != sender.signer.address() {
            return Ok(());
        }
        for (executor, [grant, store]) in
            construe_client::native::ritual_secret::list_missing_secrets(&sender.signer, self.oracle).await?
        {
            sender.send_and_report(Subject::Oracle, &format!("granted the secret for {executor}"), grant).await?;
            sender.send_and_report(Subject::Oracle, &format!("lodged the secret for {executor}"), store).await?;
        }
        Ok(())
    }
}
