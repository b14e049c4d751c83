//! Compares successive reads of an account and of a market's prices.

use construe_protocol::market::PriceMove;
use construe_protocol::market::book::{MakerState, OpenOrder};

use crate::pages::portfolio::Todo;

/// The to-dos in `current` that are not in `previous`. A deadline that has moved does not make a to-do new.
pub(super) fn list_new_todos<'a>(previous: &[Todo], current: &'a [Todo]) -> Vec<&'a Todo> {
    let is_known = |todo: &Todo| previous.iter().any(|known| known.task == todo.task && known.href == todo.href);
    current.iter().filter(|todo| !is_known(todo)).collect()
}

/// Each order in `current` that has filled since `previous`, with the number of newly filled shares.
pub(super) fn list_fills<'a>(previous: Option<&MakerState>, current: &'a MakerState) -> Vec<(&'a OpenOrder, u128)> {
    let count_new_shares = |order: &OpenOrder| {
        let known = previous.and_then(|maker| maker.orders.iter().find(|known| known.id == order.id));
        // A collection resets `filled_shares`, so only the fall of `open_shares` shows every fill.
        let closed_shares = known.map_or(u128::MAX, |known| known.open_shares.saturating_sub(order.open_shares));
        order.filled_shares.min(closed_shares)
    };
    current.orders.iter().map(|order| (order, count_new_shares(order))).filter(|(_, shares)| *shares > 0).collect()
}

/// The outcome that moved most from `baseline` to `prices`, if it moved by at least `threshold_points`.
pub(super) fn find_moved_outcome(baseline: &[f64], prices: &[f64], threshold_points: u32) -> Option<usize> {
    let PriceMove { outcome, change_bps } = PriceMove::find_largest(baseline, prices);
    (change_bps.unsigned_abs() >= threshold_points * 100).then_some(outcome)
}

#[cfg(test)]
mod tests {
    use construe_protocol::market::{Asset, Side};

    use super::*;

    fn create_todo(task: &str, market_id: u64, deadline: u64) -> Todo {
        Todo {
            task: task.into(),
            subject: String::new(),
            deadline: Some(deadline),
            href: format!("#/market/{market_id}"),
        }
    }

    /// Each order is (id, open shares, filled shares).
    fn create_maker(orders: &[(u32, u128, u128)]) -> MakerState {
        let asset = Asset { outcome: 1, is_no: false };
        let to_order = |&(id, open_shares, filled_shares)| OpenOrder {
            id,
            asset,
            side: Side::Buy,
            price: 40,
            open_shares,
            filled_shares,
            expires_at: None,
        };
        MakerState { orders: orders.iter().map(to_order).collect(), balance: 0 }
    }

    #[test]
    fn a_todo_is_new_for_another_task_or_market_but_not_another_deadline() {
        let current = [create_todo("Vote", 1, 20), create_todo("Vote", 2, 10), create_todo("Reveal", 1, 10)];
        assert_eq!(list_new_todos(&[create_todo("Vote", 1, 10)], &current), [&current[1], &current[2]]);
    }

    #[test]
    fn a_fill_is_counted_once_even_after_a_collection() {
        let previous = create_maker(&[(1, 60, 40), (2, 60, 40), (3, 60, 40), (4, 60, 0)]);
        let current = create_maker(&[(1, 60, 40), (2, 50, 50), (3, 55, 5), (4, 0, 0), (5, 0, 7), (6, 9, 0)]);
        let fills: Vec<_> =
            list_fills(Some(&previous), &current).iter().map(|(order, shares)| (order.id, *shares)).collect();
        assert_eq!(fills, [(2, 10), (3, 5), (5, 7)]);
    }

    #[test]
    fn a_move_counts_from_the_threshold_in_either_direction() {
        let find_outcome = |price: f64| find_moved_outcome(&[0.5, 0.5], &[1.0 - price, price], 5);
        assert_eq!([0.549, 0.55, 0.45].map(find_outcome), [None, Some(1), Some(1)]);
    }
}
