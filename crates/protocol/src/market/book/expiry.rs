//! The times at which an order may expire. They are few, so that expired orders cost takers no gas.

use super::OrderError;

const HOUR: u64 = 3_600;
const DAY: u64 = 24 * HOUR;
/// Unix time starts on a Thursday.
const MONDAY_OFFSET: u64 = 3 * DAY;

/// Lists the next two whole hours, UTC midnights and Monday midnights after `now` that precede `closes_at`, earliest
/// first.
pub fn list_expiries(now: u64, closes_at: u32) -> Vec<u32> {
    let mut expiries = Vec::new();
    for period in [HOUR, DAY, 7 * DAY] {
        let start = now.saturating_sub((now % period + MONDAY_OFFSET) % period);
        for time in [period, 2 * period].into_iter().filter_map(|delay| u32::try_from(start.checked_add(delay)?).ok()) {
            if time < closes_at && expiries.last().is_none_or(|last| *last < time) {
                expiries.push(time);
            }
        }
    }
    expiries
}

/// Returns the latest allowed expiry that is not after `requested`. `None` means that the order lasts until the close.
pub fn round_expiry_down(now: u64, requested: u64, closes_at: u32) -> Result<Option<u32>, OrderError> {
    if requested >= closes_at.into() {
        return Ok(None);
    }
    let latest = list_expiries(now, closes_at).into_iter().rfind(|time| u64::from(*time) <= requested);
    latest.map(Some).ok_or(OrderError::InvalidExpiry)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A Friday, 08:00 UTC.
    const NOW: u64 = 1_800_000_000;

    fn list_hours(now: u64, closes_at: u32) -> Vec<u64> {
        list_expiries(now, closes_at).into_iter().map(|time| (u64::from(time) - NOW) / HOUR).collect()
    }

    #[test]
    fn expiries_are_the_next_two_hours_days_and_weeks_before_the_close() {
        assert_eq!(list_hours(NOW, u32::MAX), [1, 2, 16, 40, 64, 232]);
        assert_eq!(list_hours(NOW + 1, (NOW + 40 * HOUR) as u32), [1, 2, 16]);
        // On Sunday at 23:30, the next hour is also the next day and the next week.
        assert_eq!(list_hours(NOW + 63 * HOUR + 1_800, u32::MAX), [64, 65, 88, 232]);
        assert!(list_expiries(u64::MAX, u32::MAX).is_empty());
    }

    #[test]
    fn a_requested_expiry_is_never_extended() {
        let round = |hours: u64| round_expiry_down(NOW, NOW + hours * HOUR, (NOW + 300 * HOUR) as u32);
        assert_eq!([round(15), round(16)], [2, 16].map(|hours| Ok(Some((NOW + hours * HOUR) as u32))));
        assert_eq!([round(0), round(300)], [Err(OrderError::InvalidExpiry), Ok(None)]);
    }
}
