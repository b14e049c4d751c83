//! Spaces out the calls to a host that has reported a rate limit.

use std::sync::Mutex;
use std::time::Duration;

use crate::shared_cache::lock_ignoring_poison;
use crate::transport::{now, sleep};

/// The interval between calls after the first refusal. It is just within a limit of 10 calls a second.
const FIRST_INTERVAL_MS: u64 = 110;
const MAX_INTERVAL_MS: u64 = 1_100;
/// The interval halves after each period of this length without a refusal.
const RECOVERY_PERIOD_MS: u64 = 15_000;
/// One request to a paced host holds the calls of this much time.
const BURST_MS: u64 = 250;
/// Caps `Retry-After`.
const MAX_PAUSE_MS: u64 = 60_000;

/// The rate limiter of one host. It adds no delay until [`Pacer::slow_down`] is called.
#[derive(Default)]
pub(super) struct Pacer(Mutex<Schedule>);

/// Times are in milliseconds since the Unix epoch.
#[derive(Default)]
struct Schedule {
    interval_ms: u64,
    pause_end: u64,
    next_request_time: u64,
}

impl Schedule {
    fn get_interval_ms(&self, time: u64) -> u64 {
        self.interval_ms >> (time.saturating_sub(self.pause_end) / RECOVERY_PERIOD_MS).min(63)
    }

    fn slow_down(&mut self, time: u64, pause_ms: u64) {
        // Concurrent requests fail together, and count as one refusal.
        if time >= self.pause_end {
            self.interval_ms = (self.get_interval_ms(time) * 3 / 2).clamp(FIRST_INTERVAL_MS, MAX_INTERVAL_MS);
        }
        self.pause_end = self.pause_end.max(time + pause_ms.min(MAX_PAUSE_MS));
        self.next_request_time = self.pause_end;
    }

    /// Reserves up to `max_count` calls and returns their number, or else the delay before the next request.
    fn reserve_calls(&mut self, time: u64, max_count: usize) -> Result<usize, u64> {
        match self.next_request_time.saturating_sub(time) {
            0 => {}
            delay_ms @ ..=MAX_PAUSE_MS => return Err(delay_ms),
            // The clock was set back.
            _ => *self = Self::default(),
        }
        let interval_ms = self.get_interval_ms(time);
        let Some(burst_count) = BURST_MS.checked_div(interval_ms) else { return Ok(max_count) };
        let count = max_count.min(burst_count.max(1) as usize);
        self.next_request_time = time + count as u64 * interval_ms;
        Ok(count)
    }
}

impl Pacer {
    /// Waits until a request may be sent, and returns how many of `max_count` calls it may hold.
    pub async fn acquire_calls(&self, max_count: usize) -> usize {
        loop {
            let reservation = lock_ignoring_poison(&self.0).reserve_calls(get_time_ms(), max_count);
            match reservation {
                Ok(count) => return count,
                Err(delay_ms) => sleep(Duration::from_millis(delay_ms)).await,
            }
        }
    }

    /// Sends nothing for `pause_ms`, and fewer calls a second afterwards.
    pub fn slow_down(&self, pause_ms: u64) {
        lock_ignoring_poison(&self.0).slow_down(get_time_ms(), pause_ms);
    }

    pub fn get_remaining_pause_ms(&self) -> u64 {
        lock_ignoring_poison(&self.0).pause_end.saturating_sub(get_time_ms())
    }

    pub fn is_active(&self) -> bool {
        lock_ignoring_poison(&self.0).get_interval_ms(get_time_ms()) > 0
    }
}

fn get_time_ms() -> u64 {
    now().as_millis() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: u64 = 1_800_000_000_000;

    #[test]
    fn pauses_after_a_refusal_then_paces_and_recovers() {
        let mut schedule = Schedule::default();
        assert_eq!([schedule.reserve_calls(START, 500), schedule.reserve_calls(START, 500)], [Ok(500); 2]);
        schedule.slow_down(START, 3_000);
        schedule.slow_down(START + 5, 1_000);
        assert_eq!(schedule.reserve_calls(START + 1_000, 500), Err(2_000));
        assert_eq!(schedule.reserve_calls(START + 3_000, 500), Ok(2));
        assert_eq!(schedule.reserve_calls(START + 3_000, 500), Err(220));
        assert_eq!(schedule.reserve_calls(START + 18_000, 500), Ok(4));
        assert_eq!(schedule.reserve_calls(START + 120_000, 500), Ok(500));
    }

    #[test]
    fn repeated_refusals_lengthen_the_interval_up_to_its_limit() {
        let mut schedule = Schedule::default();
        (0..20).for_each(|second| schedule.slow_down(START + second * 1_000, 1_000));
        assert_eq!(schedule.reserve_calls(START + 20_000, 500), Ok(1));
        assert_eq!(schedule.reserve_calls(START + 20_000, 500), Err(MAX_INTERVAL_MS));
    }

    #[test]
    fn neither_a_long_retry_after_nor_a_clock_change_stalls_the_host() {
        let mut schedule = Schedule::default();
        schedule.slow_down(START, u64::MAX);
        assert_eq!(schedule.reserve_calls(START, 1), Err(MAX_PAUSE_MS));
        assert_eq!(schedule.reserve_calls(START - 3_600_000, 500), Ok(500));
    }
}
