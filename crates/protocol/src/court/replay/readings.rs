//! Combines the answers that several executors give to one task. Mirrors `Clerk.sol`.

use alloy_primitives::Address;

use crate::court::TaskKind;
use crate::court::prompt::Refusal;
use crate::judging::panel::MIN_EXECUTORS;

const MAX_MALFORMED_COUNT: u8 = 3;
const MAX_SNAPSHOT_READINGS: usize = 3;

/// A well-formed answer.
#[derive(Clone, Debug)]
pub(super) struct Reading {
    pub executor: Address,
    pub time: u32,
    /// A `CheckResult`, or a seat's vote.
    pub code: u8,
    /// An excerpt, a ranking, or a seat's reasons.
    pub text: Vec<u8>,
}

/// The answers to one task.
#[derive(Clone, Debug, Default)]
pub(super) struct TaskProgress {
    pub readings: Vec<Reading>,
    pub refusal: Refusal,
    pub is_done: bool,
    /// Whether the task ended with a failure instead of an answer.
    pub is_dropped: bool,
}

impl TaskProgress {
    /// Whether the task needs no further answer.
    pub fn is_sufficient(&self, task_kind: TaskKind, executor_count: u8) -> bool {
        let is_replicated = executor_count >= MIN_EXECUTORS;
        match (task_kind, &self.readings[..]) {
            _ if self.refusal.count >= MAX_MALFORMED_COUNT => true,
            (TaskKind::Screen | TaskKind::Recheck, _) => true,
            (TaskKind::Extraction, readings) if is_replicated => readings.len() == 2,
            (TaskKind::Snapshot, [first, second]) => (first.code, &first.text) == (second.code, &second.text),
            (TaskKind::Snapshot, readings) if is_replicated => readings.len() == MAX_SNAPSHOT_READINGS,
            (_, readings) => !readings.is_empty(),
        }
    }

    /// Returns the first reading that another equals. `None` means that the page counts as unreadable.
    pub fn choose_snapshot(&self, executor_count: u8) -> Option<&Reading> {
        if executor_count < MIN_EXECUTORS {
            return self.readings.first();
        }
        let is_confirmed = |(index, reading): &(usize, &Reading)| {
            self.readings[index + 1..].iter().any(|later| (reading.code, &reading.text) == (later.code, &later.text))
        };
        self.readings.iter().enumerate().find(is_confirmed).map(|(_, reading)| reading)
    }

    /// Takes numbers from the first and the last ranking in turn.
    pub fn merge_rankings(&self) -> Vec<u8> {
        let (Some(first), Some(last)) = (self.readings.first(), self.readings.last()) else { return Vec::new() };
        let pairs =
            (0..first.text.len().max(last.text.len())).map(|index| [first.text.get(index), last.text.get(index)]);
        pairs.flatten().flatten().copied().collect()
    }
}
