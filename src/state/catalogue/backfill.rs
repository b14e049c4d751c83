//! Fetches the markets behind the first page. A large deployment's come as summaries, first from the browser's cache
//! and then from the node.

use std::cell::Cell;
use std::time::Duration;

use construe_client::contracts::markets::PAGE_SIZE;
use construe_client::transport::now;
use construe_protocol::market::SummaryPage;
use construe_protocol::version::Protocol;
use futures::future::join_all;

use super::{CATALOGUE, Catalogue, FIRST_PAGE_SIZE, fetch_page};
use crate::platform::browser::{sleep_until_visible, spawn};
use crate::platform::cache_storage;
use crate::state::chain::get_chain;

const MAX_CONCURRENT_PAGES: u64 = 4;
/// Page N holds the ids above N times this size, so its cache key stays the same as markets are added.
const SUMMARY_PAGE_SIZE: u64 = 250;
/// Bounds the work that a node can cause by overstating the number of markets.
const MAX_SUMMARY_PAGES: u64 = 400;
/// Publishing filters and sorts every market, so it is not done for each page.
const PUBLISH_INTERVAL: Duration = Duration::from_millis(500);
/// The time after which decoding yields to rendering and input.
const MAX_TASK_DURATION: Duration = Duration::from_millis(30);

thread_local! {
    static IS_RUNNING: Cell<bool> = const { Cell::new(false) };
    static IS_LOADING: Cell<bool> = const { Cell::new(false) };
    /// The lowest summary page that has been requested during this visit.
    static LOWEST_REQUESTED_PAGE: Cell<u64> = const { Cell::new(u64::MAX) };
}

/// Whether summaries that may replace the displayed cards are arriving for the first time.
pub fn is_loading() -> bool {
    IS_LOADING.get()
}

/// `count` is the number of markets on chain.
pub(super) async fn fetch_missing_markets(count: u64) {
    if IS_RUNNING.replace(true) {
        return;
    }
    if count > FIRST_PAGE_SIZE + PAGE_SIZE && get_chain().deployment.protocol != Protocol::V1 {
        fetch_summaries(count).await;
    }
    fetch_full_pages(count).await;
    IS_RUNNING.set(false);
}

async fn fetch_summaries(count: u64) {
    let end_page = count.div_ceil(SUMMARY_PAGE_SIZE).min(LOWEST_REQUESTED_PAGE.get());
    let first_page = (get_lowest_id(count) - 1) / SUMMARY_PAGE_SIZE;
    let pages = first_page.max(end_page.saturating_sub(MAX_SUMMARY_PAGES))..end_page;
    if pages.is_empty() {
        return;
    }
    LOWEST_REQUESTED_PAGE.set(pages.start);
    IS_LOADING.set(true);
    let mut task_started_at = Duration::ZERO;
    for bytes in join_all(pages.clone().rev().map(|page| cache_storage::load(format_cache_key(page)))).await {
        // A devnet can restart with fewer markets at the same addresses.
        let cached = bytes.and_then(|bytes| SummaryPage::from_bytes(&bytes)).filter(|page| page.newest_id <= count);
        let Some(cached) = cached else { continue };
        if now().saturating_sub(task_started_at) > MAX_TASK_DURATION {
            sleep_until_visible(Duration::ZERO).await;
            task_started_at = now();
        }
        insert_summaries(&cached);
    }
    publish_changes().await;
    IS_LOADING.set(find_newest_missing(count, count.saturating_add(1)).is_some());

    let (next_page, published_at) = (Cell::new(pages.end), Cell::new(now()));
    let run_worker = async |_| {
        while next_page.get() > pages.start {
            next_page.update(|page| page - 1);
            if fetch_summary_page(next_page.get(), count).await.is_none() {
                return;
            }
            if now().saturating_sub(published_at.get()) > PUBLISH_INTERVAL {
                published_at.set(now());
                publish_changes().await;
            }
        }
    };
    join_all((0..MAX_CONCURRENT_PAGES).map(run_worker)).await;
    publish_changes().await;
    IS_LOADING.set(false);
}

async fn fetch_summary_page(page: u64, count: u64) -> Option<()> {
    let newest_id = count.min((page + 1).saturating_mul(SUMMARY_PAGE_SIZE));
    let summaries = get_chain().markets.list_summaries(newest_id, newest_id - page * SUMMARY_PAGE_SIZE).await.ok()?;
    insert_summaries(&summaries)?;
    spawn(async move {
        cache_storage::save(format_cache_key(page), &summaries.to_bytes()).await;
    });
    Some(())
}

fn insert_summaries(page: &SummaryPage) -> Option<()> {
    for market in page.decode_markets().ok()? {
        CATALOGUE.with(|catalogue| catalogue.insert(market, page.timestamp, None));
    }
    Some(())
}

fn format_cache_key(page: u64) -> String {
    let deployment = &get_chain().deployment;
    format!("summaries-1/{}/{}/{page}", deployment.chain_id, deployment.contracts.market)
}

/// Fetches the missing markets in full. A page that fails is skipped, and the next poll requests it again.
async fn fetch_full_pages(count: u64) {
    let mut lowest_checked_id = count.saturating_add(1);
    while let Some(missing_id) = find_newest_missing(count, lowest_checked_id) {
        sleep_until_visible(Duration::ZERO).await;
        let pages =
            (0..MAX_CONCURRENT_PAGES).filter_map(|page| missing_id.checked_sub(page * PAGE_SIZE).filter(|id| *id > 0));
        if join_all(pages.map(|newest| fetch_page(Some(newest), PAGE_SIZE))).await.iter().all(Result::is_err) {
            break;
        }
        publish_changes().await;
        lowest_checked_id = missing_id.saturating_sub(MAX_CONCURRENT_PAGES * PAGE_SIZE) + 1;
    }
}

/// Yields first, so that decoding and rendering are separate tasks.
async fn publish_changes() {
    sleep_until_visible(Duration::ZERO).await;
    CATALOGUE.with(Catalogue::publish_changes);
}

/// The lowest id that the current page has requested.
fn get_lowest_id(count: u64) -> u64 {
    count.saturating_sub(CATALOGUE.with(|catalogue| catalogue.requested_count.get())).saturating_add(1)
}

fn find_newest_missing(count: u64, upper_bound: u64) -> Option<u64> {
    let is_missing = |id: &u64| CATALOGUE.with(|catalogue| !catalogue.markets.borrow().contains_key(id));
    (get_lowest_id(count)..upper_bound).rev().find(is_missing)
}
