//! The scheduler that refetches polled data.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::time::Duration;

use construe_client::transport::{Http, Pending, Request, Response, Transport, TransportError, now};
use futures::future::join_all;
use leptos::prelude::untrack;

use super::Fetcher;
use crate::platform::browser::{sleep_until_visible, spawn};

/// An idle tab averages one request per interval, and a hidden tab makes none.
const TICK_INTERVAL: Duration = Duration::from_secs(2);
/// Requests caused by the user during a fetch are counted with it, so the number of ticks skipped after it is capped.
const MAX_SKIPPED_TICKS: u32 = 8;

thread_local! {
    static POLLED_FETCHERS: RefCell<Vec<Weak<Fetcher>>> = RefCell::default();
    static REQUEST_COUNT: Cell<u32> = Cell::default();
    static TICKS_TO_SKIP: Cell<u32> = Cell::default();
}

/// Counts requests, so that the scheduler can skip one tick for each extra request of a fetch.
#[derive(Default)]
pub struct CountingTransport(Http);

impl Transport for CountingTransport {
    fn send(&self, request: Request) -> Pending<'_, Result<Response, TransportError>> {
        REQUEST_COUNT.set(REQUEST_COUNT.get().wrapping_add(1));
        self.0.send(request)
    }
}

pub(super) fn register_fetcher(fetcher: &Rc<Fetcher>) {
    POLLED_FETCHERS.with_borrow_mut(|polled| polled.push(Rc::downgrade(fetcher)));
}

fn list_fetchers() -> Vec<Rc<Fetcher>> {
    POLLED_FETCHERS.with_borrow_mut(|polled| {
        polled.retain(|fetcher| fetcher.strong_count() > 0);
        polled.iter().filter_map(Weak::upgrade).collect()
    })
}

/// Refetches all polled data immediately.
pub async fn refresh_all() {
    let fetches: Vec<_> = list_fetchers().iter().map(|fetcher| untrack(|| fetcher.start_fetch())).collect();
    join_all(fetches).await;
}

/// On each tick, starts the fetch that is most overdue.
pub async fn run_poll_loop() {
    loop {
        sleep_until_visible(TICK_INTERVAL).await;
        if TICKS_TO_SKIP.replace(TICKS_TO_SKIP.get().saturating_sub(1)) > 0 {
            continue;
        }
        let due =
            list_fetchers().into_iter().filter(|fetcher| !fetcher.is_pending() && fetcher.get_due_time() <= now());
        if let Some(fetcher) = due.min_by_key(|fetcher| fetcher.get_due_time()) {
            let (initial_request_count, read) = (REQUEST_COUNT.get(), untrack(|| fetcher.start_fetch()));
            spawn(async move {
                read.await;
                TICKS_TO_SKIP.set(
                    REQUEST_COUNT.get().wrapping_sub(initial_request_count).saturating_sub(1).min(MAX_SKIPPED_TICKS),
                );
            });
        }
    }
}
