//! Restores the scroll position of a history entry. The browser cannot, because a page is rendered after its data loads.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use construe_client::transport::sleep;
use js_sys::{Math, Reflect};
use leptos::prelude::{document, window};

use super::browser::spawn;

const RETRY_INTERVAL: Duration = Duration::from_millis(50);
/// Limits the wait for a page's content to about ten seconds.
const MAX_ATTEMPTS: u32 = 200;
/// The position is applied several times, because the layout shifts as cards enter the viewport.
const CORRECTION_COUNT: u32 = 4;

thread_local! {
    /// A random number that identifies the current history entry. It is the entry's `history.state`.
    static ENTRY_KEY: Cell<f64> = const { Cell::new(0.0) };
    /// The position at which each entry was left.
    static SAVED_POSITIONS: RefCell<Vec<ScrollPosition>> = const { RefCell::new(Vec::new()) };
}

#[derive(Clone)]
struct ScrollPosition {
    entry_key: f64,
    /// The id of the first visible `article`, or empty if there is none. Cards outside the viewport have estimated
    /// heights, so an offset from the top of the page would not show the same cards again.
    anchor_id: String,
    /// The distance in pixels from the top of the anchor, or else of the page, down to the top of the viewport.
    offset: f64,
}

impl ScrollPosition {
    fn measure() -> Self {
        let entry_key = ENTRY_KEY.get();
        let mut position = Self { entry_key, anchor_id: String::new(), offset: get_scroll_y() };
        let mut next = document().query_selector("article[id]").ok().flatten().filter(|_| position.offset > 0.0);
        while let Some(article) = next {
            let bounds = article.get_bounding_client_rect();
            (position.anchor_id, position.offset) = (article.id(), -bounds.top());
            next = article.next_element_sibling().filter(|_| bounds.bottom() < 0.0);
        }
        position
    }

    /// The value of `scrollY` at this position. `None` until the page has the anchor, or is tall enough.
    fn find_scroll_y(&self) -> Option<f64> {
        if self.anchor_id.is_empty() {
            let root = document().document_element()?;
            return (f64::from(root.scroll_height() - root.client_height() + 1) >= self.offset).then_some(self.offset);
        }
        Some(
            get_scroll_y()
                + document().get_element_by_id(&self.anchor_id)?.get_bounding_client_rect().top()
                + self.offset,
        )
    }

    async fn restore(self) {
        let mut correction_count = 0;
        for _ in 0..MAX_ATTEMPTS {
            sleep(RETRY_INTERVAL).await;
            if ENTRY_KEY.get() != self.entry_key || correction_count == CORRECTION_COUNT {
                return;
            }
            if let Some(scroll_y) = self.find_scroll_y() {
                window().scroll_to_with_x_and_y(0.0, scroll_y);
                correction_count += 1;
            }
        }
    }
}

/// Disables the browser's own scroll restoration.
pub fn initialize_scroll() {
    if let Ok(history) = window().history() {
        let _ = Reflect::set(&history, &"scrollRestoration".into(), &"manual".into());
    }
    update_entry_key();
}

/// Saves the position of the entry that was left, and starts to restore that of the current one. Call it on
/// `hashchange`, before the page is replaced.
pub fn switch_history_entry() {
    let position = ScrollPosition::measure();
    SAVED_POSITIONS.with_borrow_mut(|saved| saved.push(position));
    update_entry_key();
    if let Some(position) = find_saved_position() {
        spawn(position.restore());
    }
}

/// Whether the current history entry was reached with Back or Forward.
pub fn is_revisit() -> bool {
    find_saved_position().is_some()
}

fn find_saved_position() -> Option<ScrollPosition> {
    SAVED_POSITIONS.with_borrow(|saved| saved.iter().rfind(|position| position.entry_key == ENTRY_KEY.get()).cloned())
}

fn update_entry_key() {
    let Ok(history) = window().history() else { return };
    ENTRY_KEY.set(history.state().ok().and_then(|state| state.as_f64()).unwrap_or_else(Math::random));
    let _ = history.replace_state_with_url(&ENTRY_KEY.get().into(), "", None);
}

fn get_scroll_y() -> f64 {
    window().scroll_y().unwrap_or_default()
}
