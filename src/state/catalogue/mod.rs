//! The cache of fetched markets. The newest page is fetched first and alone, so the first view takes one round trip for
//! any number of markets. In a large deployment the rest are summaries until they are displayed.

mod backfill;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use alloy_primitives::U256;
use construe_client::contracts::markets::{MarketList, MarketReadError, PAGE_SIZE};
use construe_client::transport::now;
use construe_protocol::ipfs::sha256;
use construe_protocol::market::{Market, MarketStage};
use leptos::prelude::*;

pub use self::backfill::is_loading;
use crate::platform::browser::spawn;
use crate::platform::remote::Remote;
use crate::state::chain::get_chain;
use crate::state::search::fold_for_search;

/// The poll interval of a page that requests every market, and so displays their prices.
const FULL_POLL_SECONDS: u32 = 6;
const PARTIAL_POLL_SECONDS: u32 = 60;
/// The first page is small, because nothing is rendered until it arrives.
const FIRST_PAGE_SIZE: u64 = 24;
/// Markets whose closing times differ by more than this are not rivals.
const MAX_RIVAL_GAP_SECONDS: u32 = 7 * 86_400;

thread_local! {
    static CATALOGUE: Catalogue = Catalogue::default();
}

#[derive(Default)]
struct Catalogue {
    markets: RefCell<BTreeMap<u64, Rc<CatalogueEntry>>>,
    /// `markets` in descending id order, shared so that a render does not clone every `Rc`.
    newest_first: RefCell<Rc<[Rc<CatalogueEntry>]>>,
    /// The number of markets for each question hash. Each entry shares its question's counter.
    question_counts: RefCell<BTreeMap<u128, Rc<Cell<u32>>>>,
    changed: ArcTrigger,
    visible_ids: RefCell<Vec<u64>>,
    requested_count: Cell<u64>,
}

impl Catalogue {
    fn publish_changes(&self) {
        self.newest_first.replace(self.markets.borrow().values().rev().cloned().collect());
        self.changed.notify();
    }

    /// `read_at` is `None` for a summary, which never replaces a market that was read in full.
    fn insert(&self, market: Market, block_time: u64, read_at: Option<Duration>) {
        if read_at.is_none() && self.markets.borrow().get(&market.id).is_some_and(|listed| !listed.is_summary()) {
            return;
        }
        let (id, terms, asks) = (market.id, &market.terms, normalize_question(&market));
        let words = fold_for_search(&format!("{asks}\n{}\n{}", terms.topic, terms.dossier_subjects.join("\n")));
        let question = hash_question(&asks);
        let askers = self.question_counts.borrow_mut().entry(question).or_default().clone();
        askers.update(|count| count + 1);
        let listed = CatalogueEntry {
            stage: market.get_stage(block_time),
            market,
            block_time,
            question_hash: question,
            search_text: words,
            question_count: askers,
            fetched_at: read_at,
            is_requested: Cell::new(false),
        };
        if let Some(previous) = self.markets.borrow_mut().insert(id, Rc::new(listed)) {
            previous.question_count.update(|count| count - 1);
        }
    }
}

pub struct CatalogueEntry {
    /// Partial, and possibly from an earlier visit, if [`Self::is_summary`].
    pub market: Market,
    pub stage: MarketStage,
    /// The timestamp of the block at which `market` was read.
    pub block_time: u64,
    /// Equal for markets with the same question and outcomes, ignoring case and whitespace.
    pub question_hash: u128,
    /// The text that a search matches, as [`fold_for_search`] returns it.
    pub search_text: String,
    question_count: Rc<Cell<u32>>,
    fetched_at: Option<Duration>,
    /// Whether this summary's market is being fetched in full.
    is_requested: Cell<bool>,
}

/// Identifies one fetch of one market. A view with an unchanged revision is not rendered again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct MarketRevision {
    pub id: u64,
    fetched_at: Option<Duration>,
}

impl CatalogueEntry {
    pub fn get_revision(&self) -> MarketRevision {
        MarketRevision { id: self.market.id, fetched_at: self.fetched_at }
    }

    /// Whether `market` is only good for searching, sorting and counting. See [`complete_markets`].
    pub fn is_summary(&self) -> bool {
        self.fetched_at.is_none()
    }

    /// False if no other market has the same question, in which case no comparison is needed.
    pub fn may_have_rivals(&self) -> bool {
        self.question_count.get() > 1
    }
}

/// Fetches the newest `max_count` markets, and polls them until the calling view is disposed. The value is the number
/// of markets on chain.
pub fn poll_markets(max_count: u64) -> Remote<u64> {
    CATALOGUE.with(|catalogue| catalogue.requested_count.set(max_count));
    set_visible_markets(Vec::new());
    let first_read = Cell::new(true);
    Remote::polled(if max_count == u64::MAX { FULL_POLL_SECONDS } else { PARTIAL_POLL_SECONDS }, move || {
        let (newest, max_count) =
            if first_read.replace(false) { (None, FIRST_PAGE_SIZE) } else { (find_stalest_page(), PAGE_SIZE) };
        async move {
            let count = fetch_page(newest, max_count).await?;
            CATALOGUE.with(Catalogue::publish_changes);
            spawn(backfill::fetch_missing_markets(count));
            Ok::<_, MarketReadError>(count)
        }
    })
}

/// Like [`poll_markets`] for every market, but ready immediately if an earlier page has fetched any.
pub fn poll_cached_markets() -> Remote<u64> {
    let market_count = poll_markets(u64::MAX);
    if let Some(newest) = untrack(list_markets).first()
        && let Some(fetched_at) = newest.fetched_at
    {
        market_count.set_cached_value(newest.market.id, fetched_at);
    }
    market_count
}

/// The markets fetched so far, newest first. It is reactive.
pub fn list_markets() -> Rc<[Rc<CatalogueEntry>]> {
    CATALOGUE.with(|catalogue| {
        catalogue.changed.track();
        catalogue.newest_first.borrow().clone()
    })
}

pub fn get_entry(reading: &MarketRevision) -> Option<Rc<CatalogueEntry>> {
    CATALOGUE.with(|catalogue| catalogue.markets.borrow().get(&reading.id).cloned())
}

/// Sets the `ids` of the visible markets, which polling refetches.
pub fn set_visible_markets(ids: Vec<u64>) {
    complete_markets(&ids);
    CATALOGUE.with(|catalogue| catalogue.visible_ids.replace(ids));
}

/// Replaces the summaries among markets `ids` in the background. A later call retries after an error.
pub fn complete_markets(ids: &[u64]) {
    let get_summary = |id: &u64| {
        let listed = CATALOGUE.with(|catalogue| catalogue.markets.borrow().get(id).cloned())?;
        (listed.is_summary() && !listed.is_requested.replace(true)).then_some(listed)
    };
    let summaries: Vec<_> = ids.iter().filter_map(get_summary).collect();
    if summaries.is_empty() {
        return;
    }
    spawn(async move {
        let ids: Vec<_> = summaries.iter().map(|listed| listed.market.id).collect();
        let mut offset = 0;
        while offset < ids.len()
            && let Ok(list) = get_chain().markets.list_markets_by_id(&ids[offset..]).await
        {
            offset += list.markets.len().max(1);
            insert_list(list);
            CATALOGUE.with(Catalogue::publish_changes);
        }
        summaries.iter().for_each(|listed| listed.is_requested.set(false));
    });
}

/// The markets with the same question as `market` and another framework.
pub fn find_rivals(market: &Market) -> Vec<Rc<CatalogueEntry>> {
    let question = hash_question(&normalize_question(market));
    list_markets()
        .iter()
        .filter(|other| other.question_hash == question && are_rivals(market, &other.market))
        .cloned()
        .collect()
}

/// Both markets must have the same question hash.
pub fn are_rivals(first: &Market, other: &Market) -> bool {
    first.terms.framework_id != other.terms.framework_id
        && first.pool.closes_at.abs_diff(other.pool.closes_at) <= MAX_RIVAL_GAP_SECONDS
}

/// 128 bits, so that nobody can craft a question that shares another's card.
fn hash_question(asks: &str) -> u128 {
    U256::from_be_bytes(sha256(asks.as_bytes()).0).wrapping_to()
}

fn normalize_question(market: &Market) -> String {
    let question = market.terms.question.to_lowercase();
    let words: Vec<&str> = question.trim_end_matches(['?', ' ']).split_whitespace().collect();
    format!("{}\n{}", words.join(" "), market.terms.outcomes.join("\n").to_lowercase())
}

/// The id that starts the least recently fetched visible page. `None` is the newest page, where new markets appear.
fn find_stalest_page() -> Option<u64> {
    CATALOGUE.with(|catalogue| {
        let (markets, in_view) = (catalogue.markets.borrow(), catalogue.visible_ids.borrow());
        let latest = *markets.last_key_value()?.0;
        let candidates = [latest].into_iter().chain(in_view.iter().copied());
        let stalest = candidates.min_by_key(|id| markets.get(id).map(|listed| listed.fetched_at))?;
        (latest - stalest >= PAGE_SIZE).then_some(stalest)
    })
}

async fn fetch_page(newest: Option<u64>, max_count: u64) -> Result<u64, MarketReadError> {
    let page = get_chain().markets.list_markets(newest, max_count).await?;
    if page.markets.is_empty() && page.snapshot.market_count > 0 {
        return Err(MarketReadError::Incomplete("the markets"));
    }
    Ok(insert_list(page))
}

/// Returns the number of markets on chain.
fn insert_list(MarketList { snapshot, markets }: MarketList) -> u64 {
    let read_at = Some(now());
    for market in markets {
        CATALOGUE.with(|catalogue| catalogue.insert(market, snapshot.timestamp, read_at));
    }
    snapshot.market_count
}
