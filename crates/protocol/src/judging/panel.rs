//! The rules that the panels of rounds and of the court share. Mirrors `Panel.sol`.

use alloy_primitives::Address;

/// With fewer trusted executors, a panel counts seats, and one party can decide it.
pub const MIN_EXECUTORS: u8 = 3;

/// One seat of a panel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Vote {
    /// `None` if the seat has not answered, or if all its answers were malformed.
    pub outcome: Option<u8>,
    /// The executor that answered.
    pub executor: Address,
}

/// Returns the index of the item that `seat` reads at `position`, in a list of `count` items. Seat 0 reads the list as
/// it is. With three or more items, seats 0 to 4 each read another order.
pub fn get_permuted_index(seat: u8, position: usize, count: usize) -> usize {
    let index = (position + usize::from(seat / 2) * count / 3) % count;
    if seat.is_multiple_of(2) { index } else { count - 1 - index }
}

/// Whether a panel has decided for `outcome`. `executor_count` is the number of trusted executors, zero on Ritual.
///
/// An executor supports an outcome only if every vote that it cast names it. All executors but one always suffice, so
/// one can neither decide nor veto. A unanimous panel also needs every seat.
pub fn has_majority(votes: &[Vote], outcome: u8, required_seats: usize, executor_count: u8) -> bool {
    let seat_count = votes.iter().filter(|vote| vote.outcome == Some(outcome)).count();
    if executor_count < MIN_EXECUTORS {
        return seat_count >= required_seats;
    }
    let is_new_supporter = |(index, vote): &(usize, &Vote)| {
        let own_votes = votes.iter().enumerate().filter(|(_, other)| other.executor == vote.executor);
        let mut cast = own_votes.filter_map(|(other_index, other)| Some((other_index, other.outcome?)));
        vote.outcome.is_some() && cast.all(|(other_index, other)| other_index >= *index && other == outcome)
    };
    let required_executors = count_required_executors(required_seats, votes.len(), executor_count);
    (required_seats < votes.len() || seat_count >= required_seats)
        && votes.iter().enumerate().filter(is_new_supporter).count() >= required_executors
}

/// Returns how many executors must support an outcome, where `executor_count` is at least [`MIN_EXECUTORS`].
pub fn count_required_executors(required_seats: usize, seat_count: usize, executor_count: u8) -> usize {
    required_seats.min(seat_count.min(executor_count.into()).saturating_sub(1))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// Seat N is held by executor N modulo `executor_count`. Executor 0 votes for 0, and the others for 1.
    fn create_votes(seat_count: u8, executor_count: u8) -> Vec<Vote> {
        let executors = (0..seat_count).map(|seat| seat % executor_count);
        executors.map(|index| Vote { outcome: Some(index.min(1)), executor: Address::repeat_byte(index) }).collect()
    }

    #[test]
    fn five_seats_read_five_orders_of_the_same_items() {
        for count in 3..=33 {
            let get_order = |seat| (0..count).map(|position| get_permuted_index(seat, position, count)).collect();
            let orders: BTreeSet<Vec<_>> = (0..5).map(get_order).collect();
            assert_eq!(orders.len(), 5);
            assert!(orders.iter().all(|order| BTreeSet::from_iter(order).len() == count));
        }
    }

    #[test]
    fn one_of_three_or_more_executors_neither_decides_nor_vetoes() {
        for (executor_count, required_seats) in (3..=16).flat_map(|count| [(count, 3), (count, 4)]) {
            let votes = create_votes(5, executor_count);
            assert!(has_majority(&votes, 1, required_seats, executor_count));
            assert!(!has_majority(&votes, 0, required_seats, executor_count));
        }
    }

    #[test]
    fn a_unanimous_panel_needs_every_seat_and_two_executors() {
        assert!(!has_majority(&create_votes(3, 3), 1, 3, 3));
        assert!(!has_majority(&create_votes(3, 1), 0, 3, 3));
        assert!(has_majority(&create_votes(3, 1), 0, 3, 1));
    }
}
