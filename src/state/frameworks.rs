//! The cache of registered frameworks.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use alloy_primitives::B256;
use construe_client::contracts::frameworks::{Listing, Registry};
use construe_client::ipfs::gateways::Gateways;
use leptos::prelude::*;

use crate::platform::browser::spawn;
use crate::platform::remote::Remote;
use crate::state::chain::get_chain;
use crate::state::format;

/// The list is append-only, and is also refetched after each of the user's transactions.
const LIST_POLL_SECONDS: u32 = 120;

static LISTINGS: OnceLock<Remote<Vec<Listing>>> = OnceLock::new();

pub(crate) fn initialize_frameworks() {
    LISTINGS.get_or_init(|| Remote::polled(LIST_POLL_SECONDS, || get_registry().list_frameworks()));
}

pub fn get_registry() -> &'static Registry {
    static REGISTRY: OnceLock<Registry> = OnceLock::new();
    REGISTRY.get_or_init(|| {
        let deployment = &get_chain().deployment;
        Registry::new(get_chain().rpc.clone(), deployment.contracts.registry, Gateways::new(&deployment.gateways))
    })
}

/// Oldest first.
pub fn get_listings() -> Remote<Vec<Listing>> {
    *LISTINGS.get().expect("the framework list is initialized when a deployment is opened")
}

pub fn find_listing(id: B256) -> Option<Listing> {
    get_listings().get()?.iter().find(|listing| listing.id == id).cloned()
}

/// The display name of framework `id`, or its shortened id until the list has loaded. Anyone can register any name, so
/// the id is appended unless the name is ASCII and this framework was the first to use it.
pub fn get_display_name(id: B256) -> String {
    let (registered, short_id) = (get_listings().get().unwrap_or_default(), format::abbreviate_hash(&id.to_string()));
    let Some(framework) = registered.iter().find(|listing| listing.id == id) else { return short_id };
    let first = registered.iter().find(|other| normalize_name(&other.name).eq(normalize_name(&framework.name)));
    if framework.name.is_ascii() && first == Some(framework) {
        framework.name.clone()
    } else {
        format!("{} ({short_id})", framework.name)
    }
}

fn normalize_name(name: &str) -> impl Iterator<Item = u8> {
    name.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase())
}

/// Empty until the framework has been fetched. Each `id` is fetched once.
pub fn get_description(id: B256) -> String {
    thread_local! {
        static DESCRIPTIONS: RefCell<BTreeMap<B256, ArcRwSignal<String>>> = RefCell::default();
    }
    let start_fetch = || {
        let description = ArcRwSignal::<String>::default();
        let fetched = description.clone();
        spawn(async move {
            if let Ok(Ok(manifest)) =
                get_registry().fetch_framework(id).await.map(|framework| framework.parse_manifest())
            {
                fetched.set(manifest.description);
            }
        });
        description
    };
    DESCRIPTIONS.with_borrow_mut(|descriptions| descriptions.entry(id).or_insert_with(start_fetch).clone()).get()
}
