//! Replays each panel's record and ruling, and the payout that closes the case.

use alloy_primitives::{Address, U256};

use super::{JOB_STAGE_DURATION, Replayer, get_seat_count};
use crate::court::replay::readings::TaskProgress;
use crate::court::replay::{PanelReplay, Submission};
use crate::court::replies::{self};
use crate::court::{
    CaseDetails, CaseLogEntry, CloseReason, INVALID_MARKET, PayoutInputs, Ruling, TaskKind, get_void_result,
};
use crate::judging::panel::Vote;

impl Replayer<'_> {
    pub(super) fn prepare_record(&mut self, entry: &CaseLogEntry) -> Option<()> {
        if self.is_prepared {
            return Some(());
        }
        self.is_prepared = true;
        let unread_count =
            self.tasks.iter().filter(|((kind, _), task)| *kind == TaskKind::Snapshot as u8 && !task.is_done).count();
        self.compare("Exhibits left unread before a panel", 0, unread_count);
        self.compare("An outage left exhibits unread before a panel", false, self.has_lost_exhibits());
        if let Some(verdict) = self.verdict {
            let has_research = self.tasks.get(&(TaskKind::Research as u8, 0)).is_some_and(|task| task.is_done);
            self.compare("The court's research ended before the panel", true, has_research);
            self.compare("The evidence period ran in full", true, entry.time > self.evidence_deadline);
            self.state.add_market_texts(verdict);
        }
        self.state.record.limits = self.get_subject()?.compute_limits(self.budgets);
        Some(())
    }

    /// Mirrors `CaseStateMachine._hasLostExhibits`, for the stage before the next panel.
    fn has_lost_exhibits(&self) -> bool {
        let research = self.tasks.get(&(TaskKind::Research as u8, self.replay.panels.len() as u32));
        let has_found_exhibit =
            |submission: &Submission| submission.exhibits.iter().any(|filed| filed.snapshot.is_some());
        let mut invalid_claims =
            self.state.submissions.iter().filter(|submission| submission.result == Some(INVALID_MARKET));
        self.verdict.is_some()
            && self.has_dropped_snapshot
            && research.is_none_or(|task| task.is_dropped)
            && !invalid_claims.any(has_found_exhibit)
    }

    pub(super) fn start_panel(&mut self, entry: &CaseLogEntry) -> Option<()> {
        if self.replay.panels.last().is_some_and(|panel| panel.task_kind == entry.task_kind && panel.ruling.is_none()) {
            return Some(());
        }
        let is_next = match &self.replay.panels[..] {
            [] => entry.task_kind == TaskKind::Seat,
            [first] => entry.task_kind == TaskKind::ReviewSeat && first.ruling.is_some(),
            _ => false,
        };
        self.prepare_record(entry).filter(|()| is_next && self.state.record.is_reduced())?;
        let (framework, record) = self.state.record.list_panel_lines(self.get_subject()?.list_cited_lines());
        self.framework_count = framework.len();
        self.replay.panels.push(PanelReplay {
            task_kind: entry.task_kind,
            lines: [framework, record].concat(),
            executor_count: self.state.details.executor_count,
            ruling: None,
            result: None,
        });
        Some(())
    }

    /// Reads the count that a seat's answer records. Executors can be removed but never added.
    pub(super) fn apply_executor_count(&mut self, entry: &CaseLogEntry) -> Option<()> {
        let (recorded, filed_count) = (U256::from_be_bytes(entry.digest.0), self.state.details.executor_count);
        let count = recorded.saturating_to::<u8>().clamp(filed_count.min(1), filed_count);
        self.replay.panels.last_mut()?.executor_count = count;
        self.compare("Executors that a panel counts", U256::from(count), recorded);
        Some(())
    }

    pub(super) fn apply_ruling(&mut self, entry: &CaseLogEntry, recorded: Ruling) -> Option<()> {
        let seats =
            (0..get_seat_count(entry.task_kind) as u32).map(|seat| self.tasks.get(&(entry.task_kind as u8, seat)));
        let seats: Vec<_> = seats.collect::<Option<_>>()?;
        let to_vote = |task: &&TaskProgress| {
            let reading = task.readings.first();
            Vote {
                outcome: reading.map(|reading| reading.code),
                executor: reading.map_or(Address::ZERO, |reading| reading.executor),
            }
        };
        let votes: Vec<_> = seats.iter().map(to_vote).collect();
        let is_complete = seats.iter().all(|task| task.is_done && !task.is_dropped);
        let (is_market_case, is_review) = (self.verdict.is_some(), entry.task_kind == TaskKind::ReviewSeat);
        let details = CaseDetails { executor_count: self.replay.panels.last()?.executor_count, ..self.state.details };
        let (ruling, result) =
            replies::tally_votes(&votes, is_market_case, &details, self.payout_inputs.ruling, is_complete);
        let name = if is_review { "the panel of five" } else { "the panel of three" };
        self.compare(format_args!("Tally of {name}"), ruling.label(), recorded.label());
        self.compare(format_args!("Result of {name}"), result.into(), entry.slot);

        let panel = self
            .replay
            .panels
            .last_mut()
            .filter(|panel| panel.task_kind == entry.task_kind && panel.ruling.is_none())?;
        (panel.ruling, panel.result) = (Some(ruling), is_market_case.then_some(result));
        (self.is_prepared, self.has_dropped_snapshot) = (false, false);
        self.min_deadline = entry.time.saturating_add(JOB_STAGE_DURATION);
        match is_review {
            true => self.state.details.result = result,
            false => (self.payout_inputs.first_ruling, self.state.details.first_result) = (ruling, result),
        }
        // The panel of three cannot change a verdict.
        if is_review || !is_market_case || ruling != Ruling::Claimant {
            self.payout_inputs.ruling = ruling;
        }
        Some(())
    }

    pub(super) fn apply_closing(&mut self, entry: &CaseLogEntry, close_reason: CloseReason) {
        self.payout_inputs.close_reason = close_reason;
        if let CloseReason::Outage | CloseReason::Abandoned = close_reason {
            self.compare("The unfinished stage reached its deadline", true, entry.time > self.min_deadline);
        }
        let PayoutInputs { is_market_case, first_ruling, ruling, .. } = self.payout_inputs;
        if is_market_case && close_reason == CloseReason::Outage && first_ruling == Ruling::Claimant {
            self.state.details.result = get_void_result(self.state.details.is_early);
        }
        if is_market_case && ruling == Ruling::Claimant {
            self.state.contributions.assign_weights(&mut self.state.submissions, self.state.details.result);
        }
        self.replay.submissions = std::mem::take(&mut self.state.submissions);
        let payout = match self.replay.get_market_stakes(self.case) {
            Some(stakes) => {
                let (payout, amounts) = stakes.compute_payouts(ruling, self.state.details.result, close_reason);
                let bonded = self.replay.submissions.iter_mut().filter(|submission| submission.result.is_some());
                bonded.zip(amounts).for_each(|(submission, amount)| submission.payout = Some(amount));
                payout
            }
            None => self.payout_inputs.compute_payout(),
        };
        self.replay.payout = Some(payout);
        self.compare("Hash of the payout", payout.compute_digest(), entry.digest);
    }
}
