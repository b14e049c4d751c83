//! The markets that the user has starred on the open deployment.

use std::cell::RefCell;

use leptos::prelude::*;

use crate::platform::{browser, storage};
use crate::state::chain::get_chain;

const STORAGE_VERSION: u32 = 1;

thread_local! {
    static WATCHED_IDS: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
    static CHANGED: ArcTrigger = ArcTrigger::new();
}

/// Loads the watchlist, and again whenever another tab changes the storage.
pub(crate) fn initialize_watchlist() {
    load_ids();
    browser::add_window_listener("storage", |_| load_ids());
}

/// The ids of the watched markets, in the order in which they were added. It is reactive.
pub fn list_ids() -> Vec<u64> {
    CHANGED.with(ArcTrigger::track);
    WATCHED_IDS.with_borrow(Vec::clone)
}

/// Whether any of `market_ids` is watched. It is reactive.
pub fn contains_any(market_ids: &[u64]) -> bool {
    list_ids().iter().any(|id| market_ids.contains(id))
}

/// Removes `market_ids` if any of them is watched, and otherwise adds them all.
pub fn toggle_markets(market_ids: &[u64]) {
    let mut ids = WATCHED_IDS.with_borrow(Vec::clone);
    let previous_count = ids.len();
    ids.retain(|id| !market_ids.contains(id));
    if ids.len() == previous_count {
        ids.extend_from_slice(market_ids);
    }
    storage::save(&get_storage_key(), STORAGE_VERSION, &format_ids(&ids).as_str());
    set_ids(ids);
}

fn load_ids() {
    set_ids(parse_ids(&storage::load::<String>(&get_storage_key(), STORAGE_VERSION).unwrap_or_default()));
}

fn set_ids(ids: Vec<u64>) {
    if WATCHED_IDS.replace(ids.clone()) != ids {
        CHANGED.with(ArcTrigger::notify);
    }
}

fn get_storage_key() -> String {
    get_chain().get_storage_key("watchlist")
}

/// The ids are stored as one string, because the first wasm chunk already has the code that serializes a string.
fn format_ids(ids: &[u64]) -> String {
    ids.iter().map(u64::to_string).collect::<Vec<_>>().join(" ")
}

/// Skips invalid ids. Market ids start at 1.
fn parse_ids(text: &str) -> Vec<u64> {
    text.split(' ').filter_map(|id| id.parse().ok()).filter(|id| *id != 0).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_ids_round_trip_and_invalid_ones_are_skipped() {
        assert_eq!(parse_ids(&format_ids(&[12, 3, u64::MAX])), [12, 3, u64::MAX]);
        assert!(parse_ids(&format_ids(&[])).is_empty());
        assert_eq!(parse_ids("0 -1 x  7"), [7]);
    }
}
