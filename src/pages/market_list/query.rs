//! Filters and sorts the market list, and groups rivals into cards.

use std::collections::BTreeMap;
use std::rc::Rc;

use alloy_primitives::{Address, B256};
use construe_protocol::ipfs::Cid;
use construe_protocol::market::MarketStage;

use crate::state::catalogue::{CatalogueEntry, MarketRevision, are_rivals};
use crate::state::route::get_param;
use crate::state::search::{fold_for_search, split_terms};
use crate::state::{frameworks, watchlist};

const MAX_TOPICS: usize = 8;
const MAX_MARKETS_PER_CARD: usize = 3;
/// The number of earlier cards with the same question that a market is compared with. It bounds the cost of many
/// duplicates.
const MAX_COMPARED_CARDS: usize = 8;

/// Each card's markets.
pub(super) type Cards = Vec<Vec<MarketRevision>>;

type Rank = (u8, u128);

/// Indexes into the catalogue. Cards are ordered by rank, and then newest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Card {
    rank: Rank,
    leader: usize,
    rivals: Vec<usize>,
}

impl Card {
    fn iter_indexes(&self) -> impl Iterator<Item = usize> {
        [self.leader].into_iter().chain(self.rivals.iter().copied())
    }
}

/// The `max_count` lowest-ranked cards, sorted.
struct TopCards {
    cards: Vec<Card>,
    max_count: usize,
}

impl TopCards {
    fn insert(&mut self, card: Card) {
        if self.cards.len() < self.max_count || self.cards.last().is_some_and(|last| card < *last) {
            self.cards.insert(self.cards.partition_point(|other| *other < card), card);
            self.cards.truncate(self.max_count);
        }
    }
}

/// A word or a phrase of the search text.
struct SearchTerm {
    text: String,
    /// The frameworks whose name contains `text`.
    framework_ids: Vec<B256>,
}

impl SearchTerm {
    fn new(text: String) -> Self {
        let listings = frameworks::get_listings().get().unwrap_or_default();
        let matching = listings.iter().filter(|listing| fold_for_search(&listing.name).contains(text.as_str()));
        Self { framework_ids: matching.map(|listing| listing.id).collect(), text }
    }

    fn matches(&self, listed: &CatalogueEntry) -> bool {
        listed.search_text.contains(self.text.as_str())
            || self.framework_ids.contains(&listed.market.terms.framework_id)
    }
}

pub(super) struct Query {
    terms: Vec<SearchTerm>,
    /// `None` unless the list is filtered by the watchlist.
    watched_ids: Option<Vec<u64>>,
    id: Option<u64>,
    creator: Option<Address>,
    framework: Option<B256>,
    topic: String,
    stage: String,
    order: String,
}

impl Query {
    pub fn from_route() -> Self {
        let text = get_param("q");
        let text = text.trim();
        let from_cid = || B256::try_from(text.trim_start_matches("ipfs://").parse::<Cid>().ok()?.hash().digest()).ok();
        Self {
            terms: split_terms(text).into_iter().map(SearchTerm::new).collect(),
            watched_ids: is_watchlist_shown().then(watchlist::list_ids),
            id: text.trim_start_matches('#').parse().ok(),
            creator: text.parse().ok(),
            framework: text.parse().ok().or_else(from_cid),
            topic: get_param("topic"),
            stage: get_param("stage"),
            order: get_param("sort"),
        }
    }

    /// The number of matching markets, and the first `max_count` cards, each a market and its rivals.
    pub fn select_cards(&self, all: &[Rc<CatalogueEntry>], max_count: usize) -> (usize, Cards) {
        let (mut top_cards, mut matching, mut duplicates) = (TopCards { cards: Vec::new(), max_count }, 0, Vec::new());
        for (index, listed) in all.iter().enumerate().filter(|(_, listed)| self.matches(listed)) {
            matching += 1;
            match listed.may_have_rivals() {
                true => duplicates.push((listed.question_hash, self.get_rank(listed), index)),
                false => top_cards.insert(Card { rank: self.get_rank(listed), leader: index, rivals: Vec::new() }),
            }
        }
        self.group_rivals(all, duplicates).into_iter().for_each(|card| top_cards.insert(card));
        (
            matching,
            top_cards
                .cards
                .iter()
                .map(|card| card.iter_indexes().map(|index| all[index].get_revision()).collect())
                .collect(),
        )
    }

    fn group_rivals(&self, all: &[Rc<CatalogueEntry>], mut matching: Vec<(u128, Rank, usize)>) -> Vec<Card> {
        matching.sort_unstable();
        let mut cards: Vec<Card> = Vec::new();
        for same_question in matching.chunk_by(|left, other| left.0 == other.0) {
            let first = cards.len();
            for &(_, rank, index) in same_question {
                let accepts_market = |card: &&mut Card| {
                    card.rivals.len() + 1 < MAX_MARKETS_PER_CARD
                        && card.iter_indexes().all(|other| are_rivals(&all[other].market, &all[index].market))
                };
                let Some(card) = cards[first..].iter_mut().rev().take(MAX_COMPARED_CARDS).find(accepts_market) else {
                    cards.push(Card { rank, leader: index, rivals: Vec::new() });
                    continue;
                };
                card.rivals.push(index);
                // A card displays the total volume and liquidity of its markets, so it is sorted by that total.
                if matches!(self.order.as_str(), "" | "liquidity") {
                    card.rank.1 = card.rank.1.saturating_sub(u128::MAX - rank.1);
                }
            }
        }
        cards
    }

    fn matches(&self, listed: &CatalogueEntry) -> bool {
        let market = &listed.market;
        let found = self.id == Some(market.id)
            || self.creator == Some(market.pool.creator)
            || self.framework == Some(market.terms.framework_id)
            || self.terms.iter().all(|term| term.matches(listed));
        found
            && self.watched_ids.as_ref().is_none_or(|ids| ids.contains(&market.id))
            && (self.topic.is_empty() || market.terms.topic.eq_ignore_ascii_case(&self.topic))
            && (self.stage.is_empty() || self.stage == get_phase(listed.stage).1)
    }

    /// The sort key, ascending. The market whose id was searched for comes first, then those that are trading.
    fn get_rank(&self, listed: &CatalogueEntry) -> Rank {
        let pool = &listed.market.pool;
        let phase = if self.id == Some(listed.market.id) { 0 } else { 1 + get_phase(listed.stage).0 };
        match self.order.as_str() {
            "newest" => (phase, 0),
            "movers" => (phase, (u32::MAX - get_move_size(listed)).into()),
            "liquidity" => (phase, u128::MAX - get_liquidity(listed)),
            "closing" if listed.stage == MarketStage::Trading => (phase, pool.closes_at.into()),
            "closing" => (phase, (u32::MAX - pool.closes_at).into()),
            _ => (phase, u128::MAX - pool.volume),
        }
    }
}

/// Whether the route filters the list by the watchlist. It is reactive.
pub(super) fn is_watchlist_shown() -> bool {
    !get_param("watchlist").is_empty()
}

/// The value of the market's pool, or zero once the pool no longer quotes.
pub(super) fn get_liquidity(listed: &CatalogueEntry) -> u128 {
    if listed.market.is_pool_open(listed.block_time) { listed.market.get_pool_value() } else { 0 }
}

/// One more than the size of the daily move in basis points, or zero if the move is unknown.
pub(super) fn get_move_size(listed: &CatalogueEntry) -> u32 {
    listed
        .market
        .get_daily_move(listed.block_time)
        .map_or(0, |(price_move, _)| price_move.change_bps.unsigned_abs() + 1)
}

fn get_phase(stage: MarketStage) -> (u8, &'static str) {
    match stage {
        MarketStage::Trading => (0, "trading"),
        MarketStage::Decided | MarketStage::Final => (2, "settled"),
        _ => (1, "resolving"),
    }
}

/// The topics with the most markets.
pub(super) fn list_top_topics(all: &[Rc<CatalogueEntry>]) -> Vec<String> {
    let mut markets: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, listed) in all.iter().enumerate().filter(|(_, listed)| !listed.market.terms.topic.is_empty()) {
        markets.entry(&listed.market.terms.topic).or_default().push(index);
    }
    let mut topics: Vec<String> = Vec::new();
    while topics.len() < MAX_TOPICS {
        let Some((&topic, _)) = markets.iter().rev().max_by_key(|(_, markets)| markets.len()) else { break };
        markets.remove(topic);
        if !topics.iter().any(|other| other.eq_ignore_ascii_case(topic)) {
            topics.push(topic.to_owned());
        }
    }
    topics
}
