//! The operator's round: reads a deployment and takes every step that is due.

use std::collections::{BTreeMap, BTreeSet};

use construe_client::audit::Auditor;
use construe_client::contracts::court::CourtClient;
use construe_client::contracts::markets::{ChainSnapshot, MarketClient, MarketList, MarketReadError, Portfolio};
use construe_client::contracts::transactions::CallBuilder;
use construe_client::ipfs::gateways::Gateways;
use construe_client::ipfs::pinning::PinningService;
use construe_client::native::signer::SignerError;
use construe_client::rpc::Block;
use construe_protocol::abi::RitualOracle;
use construe_protocol::deployment::Deployment;
use construe_protocol::market::{Market, MarketStage, NextStep, StepKind};
use construe_protocol::releases::get_rules;
use construe_protocol::resolution::replay_rounds;
use tracing::Instrument;

use super::oracle::{JOB_STATE_WAITING, OracleMaintainer, can_schedule_job};
use super::sender::{BudgetedSender, Subject};
use super::{LimitArgs, OperateCommandError, court};

/// Seconds before a market's timeout from which an outage is recorded on chain.
const TIMEOUT_MARGIN: u64 = 7 * 86_400;

pub struct Operator {
    deployment: Deployment,
    markets: MarketClient,
    court: CourtClient,
    auditor: Auditor,
    sender: BudgetedSender,
    limits: LimitArgs,
    pinning: Option<(PinningService, Gateways)>,
    maintainer: Option<OracleMaintainer>,
    /// A bundle is pinned at the verdict, and again once the market is final.
    pinned_bundles: BTreeSet<(u64, bool)>,
    /// The markets that owe this key an award, at the block `awards_block`.
    unclaimed_awards: BTreeSet<u64>,
    awards_block: Option<u64>,
    /// The last error of each subject, so that it is reported once instead of every round.
    last_errors: BTreeMap<Subject, String>,
}

impl Operator {
    pub fn new(
        deployment: Deployment,
        sender: BudgetedSender,
        limits: LimitArgs,
        pinning: Option<(PinningService, Gateways)>,
        maintainer: Option<OracleMaintainer>,
    ) -> Self {
        let markets = MarketClient::new(sender.signer.rpc().clone(), deployment.contracts.lens, deployment.protocol);
        let court = CourtClient::new(sender.signer.rpc().clone(), deployment.contracts.court_lens, deployment.protocol);
        let (auditor, (pinned_bundles, unclaimed_awards, last_errors)) =
            (Auditor::new(&deployment), Default::default());
        Self {
            deployment,
            markets,
            court,
            auditor,
            sender,
            limits,
            pinning,
            maintainer,
            pinned_bundles,
            unclaimed_awards,
            awards_block: None,
            last_errors,
        }
    }

    /// An error in one market does not block the others. Returns the number of subjects that have an error.
    pub async fn run_round(&mut self) -> Result<usize, OperateCommandError> {
        self.sender.settle_transactions().await?;
        if let Some(maintainer) = &mut self.maintainer {
            self.sender.set_read_block(Block::Latest).await?;
            let result = maintainer.run_maintenance(&mut self.sender).await;
            self.record_result(Subject::Oracle, result);
        }
        let (list, read_error) = self.read_markets().await?;
        self.sender.set_read_block(Block::Number(list.snapshot.block_number)).await?;
        for market in list.markets.iter().rev() {
            if self.limits.includes_market(market.id) {
                let subject = Subject::Market(market.id);
                let result =
                    self.process_current_market(market, &list.snapshot).instrument(subject.create_span()).await;
                self.record_result(subject, result);
            }
        }
        self.sender.set_read_block(Block::Latest).await?;
        let stalled = court::list_stalled_cases(&self.court, list.snapshot.timestamp).await?;
        self.last_errors
            .retain(|subject, _| !matches!(subject, Subject::Case(id) if stalled.iter().all(|(case, _)| case != id)));
        for (case_id, market_id) in stalled {
            if self.limits.includes_market(market_id) {
                let result =
                    court::advance_case(&mut self.sender, &self.court, &CallBuilder::new(&self.deployment), case_id)
                        .await;
                self.record_result(Subject::Case(case_id), result);
            }
        }
        read_error.map_or(Ok(()), Err)?;
        let remaining_budget_wei = f64::from(self.sender.remaining_budget());
        tracing::debug!(event = "poll", remaining_budget_wei, "finished a round");
        Ok(self.last_errors.len())
    }

    /// Returns the markets that `--market` selects, newest first, and an error if some could not be read.
    async fn read_markets(&self) -> Result<(MarketList, Option<MarketReadError>), MarketReadError> {
        if self.limits.markets.is_empty() {
            return self.markets.list_readable_markets().await;
        }
        let mut selected = MarketList { snapshot: self.markets.get_snapshot().await?, markets: Vec::new() };
        let (market_ids, mut last_error) = (1..=selected.snapshot.market_count, None);
        for id in BTreeSet::from_iter(&self.limits.markets).into_iter().rev().filter(|id| market_ids.contains(id)) {
            match self.markets.list_markets(Some(*id), 1).await.map(|mut list| list.markets.pop()) {
                Ok(Some(market)) => selected.markets.push(market),
                result => last_error = result.err().or(Some(MarketReadError::Incomplete("the markets"))),
            }
        }
        Ok((selected, last_error))
    }

    /// Reads the market again if the key has sent another transaction since `snapshot`, which may have been this step.
    async fn process_current_market(
        &mut self,
        market: &Market,
        snapshot: &ChainSnapshot,
    ) -> Result<(), OperateCommandError> {
        let result = self.process_market(market, snapshot).await;
        if !matches!(result, Err(OperateCommandError::Send(SignerError::NonceUsed(_)))) {
            return result;
        }
        // The rest of the list is as old as `snapshot`, so the nonce that belongs to it is restored afterwards.
        let (list_nonce, page) = (self.sender.next_nonce, self.markets.get_market(market.id, None).await?);
        self.sender.set_read_block(Block::Number(page.snapshot.block_number)).await?;
        let result = self.process_market(&page.market, &page.snapshot).await;
        self.sender.next_nonce = list_nonce;
        result
    }

    fn record_result(&mut self, subject: Subject, result: Result<(), OperateCommandError>) {
        let Err(message) = result.map_err(|error| error.to_string()) else {
            self.last_errors.remove(&subject);
            return;
        };
        if self.last_errors.insert(subject, message.clone()).as_ref() != Some(&message) {
            subject.create_span().in_scope(|| tracing::warn!("{subject}: {message}"));
        }
    }

    async fn process_market(&mut self, market: &Market, snapshot: &ChainSnapshot) -> Result<(), OperateCommandError> {
        let subject = Subject::Market(market.id);
        let builder = CallBuilder::new(&self.deployment);
        let build_step = |step| builder.take_next_step(market, step, snapshot).to_transaction();
        match market.get_next_step(snapshot.timestamp) {
            Some(step @ NextStep::StartInvestigation) => {
                self.check_attempts(market.id).await?;
                self.sender.send_and_report(subject, "started research", build_step(step)).await
            }
            Some(step @ NextStep::RetryJudgment) => {
                self.sender.send_and_report(subject, "paid for a retry", build_step(step)).await
            }
            Some(step @ NextStep::Advance) => {
                self.sender.send_and_report(subject, "recorded a job that ended or lapsed", build_step(step)).await
            }
            Some(step @ NextStep::AwaitOracle) => {
                // An `advance` that schedules nothing still extends the timeout.
                let is_near_timeout = snapshot.timestamp + TIMEOUT_MARGIN > market.get_verdict_deadline();
                if !(is_near_timeout && market.can_extend_verdict_deadline()) && !self.can_schedule_job(market).await? {
                    return Err(OperateCommandError::JobWaiting);
                }
                self.sender.send_and_report(subject, "booked its waiting job", build_step(step)).await
            }
            Some(step @ NextStep::Finalize) => {
                self.sender.send_and_report(subject, "finalized", build_step(step)).await
            }
            None => {
                let stage = market.get_stage(snapshot.timestamp);
                if stage == MarketStage::Disputed {
                    court::close_vote(&mut self.sender, &self.court, &builder, market.id, snapshot.timestamp).await?;
                }
                self.collect_bounty(market, snapshot).await?;
                self.pin_bundle(market, stage).await
            }
        }
    }

    /// Whether refreshing the market's jobs would schedule one that waits.
    async fn can_schedule_job(&self, market: &Market) -> Result<bool, OperateCommandError> {
        let (rpc, protocol, oracle) =
            (self.sender.signer.rpc(), self.deployment.protocol, self.deployment.contracts.oracle);
        let journal = self.markets.get_market(market.id, None).await?.journal;
        let rounds = replay_rounds(get_rules(protocol), &market.terms, &journal);
        let running = rounds.iter().filter(|round| round.ending.is_none());
        for seat in
            running.flat_map(|round| round.researchers.iter().chain(&round.seats)).filter(|seat| seat.is_pending)
        {
            if rpc.call(oracle, &RitualOracle::jobCall { jobId: seat.job_id }).await?.state == JOB_STATE_WAITING {
                return Ok(can_schedule_job(rpc, protocol, oracle, seat.job_id).await?);
            }
        }
        Ok(true)
    }

    /// Limits protocol 1's attempts. Counts only this key's, so that nobody can exhaust the limit with deliberate failures.
    async fn check_attempts(&self, id: u64) -> Result<(), OperateCommandError> {
        let journal = self.markets.get_market(id, None).await?.journal;
        let started = journal.iter().filter(|entry| entry.step.kind == StepKind::InvestigationStarted);
        let attempt_count = started.filter(|entry| entry.step.actor == self.sender.signer.address()).count();
        if attempt_count < self.limits.attempts {
            Ok(())
        } else {
            Err(OperateCommandError::AttemptLimit(attempt_count))
        }
    }

    async fn collect_bounty(&mut self, market: &Market, snapshot: &ChainSnapshot) -> Result<(), OperateCommandError> {
        if !market.pool.is_final {
            return Ok(());
        }
        let account = self.sender.signer.address();
        if self.awards_block != Some(snapshot.block_number) {
            let Portfolio { positions, unread_count, .. } = self.markets.get_portfolio(account).await?;
            if unread_count > 0 {
                tracing::warn!("the node could not return {unread_count} positions, so their bounties are not claimed");
            }
            let unclaimed = positions.iter().filter(|(_, holding)| holding.award != 0 && !holding.claimed);
            self.unclaimed_awards = unclaimed.map(|(market, _)| market.id).collect();
            self.awards_block = Some(snapshot.block_number);
        }
        if self.unclaimed_awards.contains(&market.id) {
            let claim = CallBuilder::new(&self.deployment).claim_payouts(account, [market.id]).to_transaction();
            self.sender.send_and_report(Subject::Market(market.id), "claimed the bounty", claim).await?;
            self.unclaimed_awards.remove(&market.id);
        }
        Ok(())
    }

    async fn pin_bundle(&mut self, market: &Market, stage: MarketStage) -> Result<(), OperateCommandError> {
        let key = (market.id, market.pool.is_final);
        let Some((service, gateways)) = &self.pinning else { return Ok(()) };
        if stage < MarketStage::Proposed || self.pinned_bundles.contains(&key) {
            return Ok(());
        }
        let bundle = self.auditor.audit_market(market.id).await?.bundle;
        let cid = service.pin_file(bundle.to_json().as_bytes(), gateways).await?;
        self.pinned_bundles.insert(key);
        self.sender.report_action(Subject::Market(market.id), "pinned the bundle", cid)
    }
}
