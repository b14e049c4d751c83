//! The selected account, and the browser wallets that can sign for it.

use std::sync::OnceLock;

use alloy_primitives::Address;
use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use wasm_bindgen::JsCast;
use web_sys::{CustomEvent, Event};

use crate::platform::browser::{add_window_listener, is_framed, spawn};
use crate::platform::storage;
use crate::state::chain::get_chain;
use crate::state::provider::Provider;

const ACCOUNT_STORAGE_VERSION: u32 = 1;

static STATE: OnceLock<AccountState> = OnceLock::new();

struct AccountState {
    providers: RwSignal<Vec<Provider>>,
    account: RwSignal<Option<Account>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Account {
    pub address: Address,
    pub signer: Signer,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Signer {
    /// The id of a [`Provider`].
    Wallet(String),
    /// The devnet's node signs.
    Demo,
    Watched,
}

fn get_state() -> &'static AccountState {
    STATE.get().expect("the account state is initialized when a deployment is opened")
}

/// The selected account. Change it with [`set_account`], which also stores it.
pub fn get_account_signal() -> RwSignal<Option<Account>> {
    get_state().account
}

/// The wallets that have been discovered.
pub fn get_providers_signal() -> RwSignal<Vec<Provider>> {
    get_state().providers
}

/// The connected or watched address.
pub fn get_address() -> Option<Address> {
    get_state().account.read().as_ref().map(|account| account.address)
}

/// The connected browser wallet.
pub fn get_provider() -> Option<Provider> {
    let Signer::Wallet(id) = get_state().account.get_untracked()?.signer else { return None };
    get_state().providers.read_untracked().iter().find(|provider| provider.id == id).cloned()
}

pub(crate) fn initialize_account() {
    let is_restorable = |account: &Account| match account.signer {
        _ if is_framed() => false,
        Signer::Wallet(_) => false,
        Signer::Demo => get_demo_name(account.address).is_some(),
        Signer::Watched => true,
    };
    STATE.get_or_init(|| AccountState {
        providers: RwSignal::default(),
        account: RwSignal::new(load_account().filter(is_restorable)),
    });
    add_window_listener("eip6963:announceProvider", |event| {
        Provider::from_announcement(&event.unchecked_into::<CustomEvent>().detail()).into_iter().for_each(add_provider);
    });
    discover_providers();
}

/// Asks the installed wallets to announce themselves through EIP-6963.
pub fn discover_providers() {
    let _ = Event::new("eip6963:requestProvider").and_then(|request| window().dispatch_event(&request));
    if get_state().providers.read_untracked().is_empty() {
        Provider::from_window().into_iter().for_each(add_provider);
    }
}

/// A framed page ignores every wallet.
fn add_provider(provider: Provider) {
    if is_framed() || get_state().providers.read_untracked().iter().any(|known| known.id == provider.id) {
        return;
    }
    get_state().providers.write().push(provider.clone());
    let signer = Signer::Wallet(provider.id.clone());
    let is_selected = {
        let signer = signer.clone();
        move || load_account().or(get_state().account.get_untracked()).is_some_and(|account| account.signer == signer)
    };
    let update_account = move |selected: Option<Address>| match selected {
        _ if !is_selected() => {}
        Some(address) => set_account(Some(Account { address, signer: signer.clone() })),
        // A locked wallet stays in storage, and is restored when it is unlocked.
        None => get_state().account.set(None),
    };
    let restore_account = update_account.clone();
    provider.add_listener("accountsChanged", move |accounts| {
        update_account(accounts[0].as_str().and_then(|first| first.parse().ok()))
    });
    spawn(async move { restore_account(provider.get_account("eth_accounts").await.ok()) });
}

/// Selects and stores `account`. `None` disconnects.
pub fn set_account(account: Option<Account>) {
    storage::save(&get_chain().get_storage_key("account"), ACCOUNT_STORAGE_VERSION, &account);
    if account != get_state().account.get_untracked() {
        get_state().account.set(account);
    }
}

fn load_account() -> Option<Account> {
    storage::load(&get_chain().get_storage_key("account"), ACCOUNT_STORAGE_VERSION)?
}

pub fn get_demo_name(address: Address) -> Option<&'static str> {
    let accounts = &get_chain().deployment.devnet.as_ref()?.accounts;
    accounts.iter().find(|demo| demo.address == address).map(|demo| demo.name.as_str())
}
