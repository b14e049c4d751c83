//! The stored records of submitted drafts.

use alloy_primitives::{Address, B256, Bytes};
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use crate::components::drafts::Texts;
use crate::platform::remote::Remote;
use crate::platform::storage;
use crate::state::chain::get_chain;

const STORAGE_VERSION: u32 = 1;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Submission {
    pub creator: Address,
    pub terms_hash: B256,
    pub calldata: Bytes,
    /// How many markets existed before. The new one has a higher id.
    pub market_count: u64,
    /// The draft as submitted. One that has been edited since is not deleted.
    pub texts: Texts,
}

#[derive(Clone, Copy)]
pub struct Submissions {
    /// Also holds records that another tab has completed, until this one has seen their markets.
    pub records: RwSignal<Vec<Submission>>,
    pub market_count: Remote<u64>,
    pub initial_market_count: u64,
    /// A market that was created from a draft other than the open one.
    pub created_market_id: RwSignal<Option<u64>>,
}

impl Submissions {
    /// `market_count` is the catalogue's, and `initial_market_count` is used until that has loaded.
    pub fn new(market_count: Remote<u64>, initial_market_count: u64) -> Self {
        let records = RwSignal::new(load_records());
        let listener = window_event_listener_untyped("storage", move |_| {
            let mut records = records.write();
            let added: Vec<_> = load_records().into_iter().filter(|record| !records.contains(record)).collect();
            records.extend(added);
        });
        on_cleanup(move || listener.remove());
        Self { records, market_count, initial_market_count, created_market_id: RwSignal::new(None) }
    }
}

pub(super) fn load_records() -> Vec<Submission> {
    storage::load(&get_chain().get_storage_key("marketSubmissions"), STORAGE_VERSION).unwrap_or_default()
}

pub(super) fn save_records(records: &[Submission]) {
    storage::save(&get_chain().get_storage_key("marketSubmissions"), STORAGE_VERSION, &records);
}
