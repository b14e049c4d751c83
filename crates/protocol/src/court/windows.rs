//! When a case can be filed against a verdict, and when a vote can be called.

use super::MarketDisputeState;
use crate::market::Market;

/// The state of a vote call window that has not ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VoteCallWindow {
    /// A vote cannot be called before this second.
    OpensAt(u64),
    /// A vote can be called now, up to and including this second.
    OpenUntil(u64),
}

impl Market {
    /// Whether there is a verdict, and a case can be filed against it at `now`.
    pub fn is_dispute_window_open(&self, now: u64) -> bool {
        self.get_dispute_deadline().is_some_and(|deadline| now <= deadline)
    }
}

impl MarketDisputeState {
    /// The window at `now`, in a deployment that has a vote token. `None` if no vote is due or the window has ended.
    pub fn get_vote_call_window(&self, now: u64) -> Option<VoteCallWindow> {
        let (start, end) = self.get_vote_window().filter(|(_, end)| now <= *end)?;
        Some(if now < start { VoteCallWindow::OpensAt(start) } else { VoteCallWindow::OpenUntil(end) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::court::VoteStage;
    use crate::market::{Pool, Resolution};

    /// One closed case, and a vote call window from 1,001 to 1,100.
    fn create_dispute_state() -> MarketDisputeState {
        MarketDisputeState {
            bond: 1,
            case_count: 1,
            open_case_count: 0,
            vote_window_start: 1_000,
            window: 100,
            change_count: 0,
            ordered_outcome: 0,
            vote: VoteStage::None,
            voted_outcome: 0,
            vote_caller: Default::default(),
        }
    }

    #[test]
    fn the_dispute_window_needs_a_verdict_and_includes_its_last_second() {
        let create_market = |verdict_at| Market {
            id: 1,
            terms: Default::default(),
            pool: Pool { dispute_window: 100, ..Pool::default() },
            reserves: Vec::new(),
            history: Vec::new(),
            resolution: Resolution { verdict_at, ..Resolution::default() },
            dispute_status: Default::default(),
            progress: Default::default(),
        };
        assert!(!create_market(0).is_dispute_window_open(50));
        assert!(create_market(1_000).is_dispute_window_open(1_100));
        assert!(!create_market(1_000).is_dispute_window_open(1_101));
    }

    #[test]
    fn the_vote_call_window_includes_both_bounds() {
        let windows = [1_000, 1_001, 1_100, 1_101].map(|now| create_dispute_state().get_vote_call_window(now));
        let open = Some(VoteCallWindow::OpenUntil(1_100));
        assert_eq!(windows, [Some(VoteCallWindow::OpensAt(1_001)), open, open, None]);
    }

    #[test]
    fn no_vote_is_due_without_a_case_during_a_case_or_after_a_call() {
        let due = create_dispute_state();
        for state in [
            MarketDisputeState { bond: 0, case_count: 0, ..due },
            MarketDisputeState { open_case_count: 1, ..due },
            MarketDisputeState { vote: VoteStage::Called, ..due },
        ] {
            assert_eq!(state.get_vote_call_window(1_050), None, "{state:?}");
        }
    }
}
