//! A market's lifecycle stage at a given time, and the transaction that advances it.

use serde::Serialize;

use super::{Market, RoundPhase, TIMEOUT};
use crate::terms::UNRESOLVABLE;

/// No step extends the timeout beyond this many seconds after the close.
const MAX_TIMEOUT: u64 = 90 * 86_400;

/// A market's lifecycle stage, in chronological order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum MarketStage {
    /// Trading is open. An early round may be running.
    Trading,
    /// Trading is over and no round is running.
    Closed,
    /// A round awaits its dossiers.
    Researching,
    /// A round awaits its seats' answers.
    Judging,
    /// There is a verdict, and it can still be disputed.
    Proposed,
    /// A case or a vote could still change the result.
    Disputed,
    /// The result can no longer change. The first claim will finalize it.
    Decided,
    /// The market has been finalized.
    Final,
}

/// What a market's resolution needs next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum NextStep {
    /// `Resolver.startInvestigation`, with the investigation fee.
    StartInvestigation,
    /// `Resolver.advance`: a job has ended or expired, and its result has not been processed; or a prepaid
    /// job has yet to be opened.
    Advance,
    /// `Resolver.retryJudgment`, with `Progress::fee`.
    RetryJudgment,
    /// The job is waiting for oracle funds or an executor. `Resolver.advance` schedules it once both are available.
    AwaitOracle,
    /// `Market.finalize`.
    Finalize,
}

impl Market {
    /// Returns the stage at `now`.
    pub fn get_stage(&self, now: u64) -> MarketStage {
        if self.pool.is_final {
            return MarketStage::Final;
        }
        match self.get_dispute_deadline() {
            Some(_) if self.dispute_status.disputed => MarketStage::Disputed,
            Some(close) if now <= close => MarketStage::Proposed,
            Some(_) => MarketStage::Decided,
            None if now < self.pool.closes_at.into() => MarketStage::Trading,
            None if now > self.get_verdict_deadline() && !self.progress.has_unread_result => MarketStage::Decided,
            None => match self.resolution.phase {
                RoundPhase::Idle => MarketStage::Closed,
                RoundPhase::Research => MarketStage::Researching,
                RoundPhase::Judging => MarketStage::Judging,
            },
        }
    }

    /// Returns what the resolution needs at `now`, or `None` if it can only wait or is final.
    pub fn get_next_step(&self, now: u64) -> Option<NextStep> {
        match self.get_stage(now) {
            MarketStage::Decided => Some(NextStep::Finalize),
            MarketStage::Proposed | MarketStage::Disputed | MarketStage::Final => None,
            _ if self.is_early_round_overtaken(now) => Some(NextStep::StartInvestigation),
            _ => self.progress.next_step.filter(|_| now >= self.progress.due_at.into()),
        }
    }

    /// Returns the first second at which time alone changes the stage or the next step.
    pub fn get_next_deadline(&self, now: u64) -> Option<u64> {
        match self.get_stage(now) {
            MarketStage::Proposed => self.get_dispute_deadline().map(|close| close + 1),
            MarketStage::Disputed | MarketStage::Decided | MarketStage::Final => None,
            _ => {
                let times = [self.pool.closes_at.into(), self.progress.due_at.into(), self.get_verdict_deadline() + 1];
                times.into_iter().filter(|time| *time > now).min()
            }
        }
    }

    /// Whether anyone may bond an early round at `now`.
    pub fn can_start_early_round(&self, now: u64) -> bool {
        let last_time = self.terms.get_last_early_time().into();
        self.progress.early_at.is_some_and(|first_time| (first_time.into()..=last_time).contains(&now))
    }

    /// Returns the verdict's outcome, or the one that a dispute substituted. `None` before a verdict.
    pub fn get_latest_ruling(&self) -> Option<u8> {
        (self.resolution.verdict_at != 0)
            .then(|| self.dispute_status.changed_outcome.unwrap_or(self.resolution.outcome))
    }

    /// Returns the result, once it can no longer change.
    pub fn get_result(&self, now: u64) -> Option<u8> {
        match self.get_stage(now) {
            MarketStage::Final => Some(self.pool.result),
            MarketStage::Decided => Some(self.get_latest_ruling().unwrap_or(UNRESOLVABLE)),
            _ => None,
        }
    }

    /// Returns the last second at which the verdict can be disputed, or `None` before a verdict.
    pub fn get_dispute_deadline(&self) -> Option<u64> {
        let verdict_at = u64::from(self.resolution.verdict_at);
        (verdict_at != 0).then(|| verdict_at + u64::from(self.pool.dispute_window))
    }

    /// Returns the last second at which a verdict is accepted. Without one by then, the market is void.
    pub fn get_verdict_deadline(&self) -> u64 {
        (u64::from(self.pool.closes_at) + u64::from(TIMEOUT)).max(self.progress.timeout_at.into())
    }

    /// Whether a further step would move [`Self::get_verdict_deadline`]. It is fixed in protocol 1.
    pub fn can_extend_verdict_deadline(&self) -> bool {
        self.terms.schedule.is_some() && self.get_verdict_deadline() < u64::from(self.pool.closes_at) + MAX_TIMEOUT
    }

    /// Whether round 1 may replace an early round that has not ended.
    fn is_early_round_overtaken(&self, now: u64) -> bool {
        self.resolution.is_early && !self.progress.has_unread_result && now >= self.terms.get_first_round_time().into()
    }
}
