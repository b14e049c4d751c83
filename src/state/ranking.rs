//! The registered frameworks, ranked by the statistics of their markets.

use std::collections::BTreeMap;

use construe_client::contracts::frameworks::Listing;
use construe_protocol::framework::shipped::READY_IDS;
use construe_protocol::market::{FrameworkStatistics, Rate};

use crate::state::chain::get_chain;
use crate::state::search::{fold_for_search, split_terms};
use crate::state::{catalogue, format, frameworks};

pub struct RankedFramework {
    pub listing: Listing,
    pub statistics: FrameworkStatistics,
}

/// Sorted by amount at stake, then by volume, both descending, then oldest first.
pub fn rank_frameworks() -> Vec<RankedFramework> {
    let mut statistics_by_id: BTreeMap<_, FrameworkStatistics> = BTreeMap::new();
    let now = get_chain().now_untracked();
    for listed in catalogue::list_markets().iter() {
        statistics_by_id.entry(listed.market.terms.framework_id).or_default().add_market(
            &listed.market,
            listed.stage,
            now,
        );
    }
    let mut ranked: Vec<RankedFramework> = Vec::new();
    for listing in frameworks::get_listings().get().unwrap_or_default().iter() {
        let statistics = statistics_by_id.get(&listing.id).copied().unwrap_or_default();
        let index = ranked.partition_point(|other| other.statistics.get_rank_key() >= statistics.get_rank_key());
        ranked.insert(index, RankedFramework { listing: listing.clone(), statistics });
    }
    ranked
}

impl RankedFramework {
    pub fn matches_search(&self, search: &str) -> bool {
        let Listing { id, author, name, .. } = &self.listing;
        let text = fold_for_search(&format!("{name} {id} {author:#x}"));
        split_terms(search).iter().all(|term| text.contains(term.as_str()))
    }

    /// Such as `Version 1.0.0 by 0x12ab…34cd`.
    pub fn format_origin(&self) -> String {
        let Listing { id, author, version, .. } = &self.listing;
        let shipped = if READY_IDS.contains(id) { "Comes with Construe · " } else { "" };
        format!("{shipped}Version {version} by {}", format::abbreviate_hash(&author.to_string()))
    }
}

/// `33% (1 of 3)`. The counts show the sample size.
pub fn format_rate(rate: Rate) -> String {
    match rate.to_percent() {
        Some(percent) => format!("{percent}% ({} of {})", rate.count, rate.total),
        None => "No results yet".to_owned(),
    }
}
