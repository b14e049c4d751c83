//! Whether notifications are enabled on the open deployment, and the price move that causes one.

use leptos::prelude::*;

use crate::platform::{browser, lazy_chunk, storage};
use crate::state::chain::get_chain;

const STORAGE_VERSION: u32 = 1;

thread_local! {
    static THRESHOLD: ArcRwSignal<String> = ArcRwSignal::default();
}

/// Loads the setting, and again whenever another tab changes the storage.
pub(crate) fn initialize_notification_settings() {
    load_threshold();
    browser::add_window_listener("storage", |_| load_threshold());
}

/// The smallest price move that causes a notification, in percentage points. `None` if notifications are disabled. It
/// is reactive.
pub fn get_threshold_points() -> Option<u32> {
    THRESHOLD.with(ArcRwSignal::get).parse().ok().filter(|points| (1..100).contains(points))
}

/// `None` disables notifications.
pub fn set_threshold_points(points: Option<u32>) {
    let threshold = points.map(|points| points.to_string()).unwrap_or_default();
    storage::save(&get_storage_key(), STORAGE_VERSION, &threshold.as_str());
    THRESHOLD.with(|signal| signal.set(threshold));
}

fn load_threshold() {
    let threshold = storage::load::<String>(&get_storage_key(), STORAGE_VERSION).unwrap_or_default();
    // The code that sends notifications is in the lazy chunk.
    if !threshold.is_empty() {
        lazy_chunk::request_chunk();
    }
    THRESHOLD.with(|signal| signal.set(threshold));
}

fn get_storage_key() -> String {
    get_chain().get_storage_key("notifications")
}
