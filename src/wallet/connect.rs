//! Choosing a wallet, a demo account or an address to watch.

use alloy_primitives::Address;
use construe_protocol::address::parse_address;
use leptos::prelude::*;

use super::deep_links::build_deep_links;
use super::get_state;
use crate::components::{
    Field, Tone, copy_button, copyable_hash, description_list, dialog, icon, notice, reactive_view, status_badge,
    untrusted_text,
};
use crate::platform::browser::{get_current_url, spawn};
use crate::platform::lazy_chunk;
use crate::platform::remote::Remote;
use crate::state::account::{self, Account, Signer, discover_providers, set_account};
use crate::state::chain::get_chain;
use crate::state::format;
use crate::state::provider::{Provider, WalletError};

#[derive(Clone, PartialEq)]
enum ConnectStatus {
    Waiting,
    Failed(WalletError),
}

pub fn open_connect_dialog() {
    lazy_chunk::request_chunk();
    discover_providers();
    get_state().is_connect_dialog_open.set(true);
}

pub fn wallet_button() -> AnyView {
    let label = reactive_view(|| match account::get_account_signal().get() {
        None => "Connect".to_owned(),
        Some(Account { address, signer: Signer::Demo }) => {
            account::get_demo_name(address).unwrap_or_default().to_owned()
        }
        Some(Account { signer: Signer::Watched, .. }) => "Watching".to_owned(),
        Some(Account { address, .. }) => format::abbreviate_hash(&address.to_string()),
    });
    view! {
        <button class="button wallet-button" aria-haspopup="dialog" on:click=|_| open_connect_dialog()>{icon("wallet")}{label}</button>
    }
    .into_any()
}

pub(super) fn render_connect_dialog() -> AnyView {
    reactive_view(|| {
        get_state().is_connect_dialog_open.get().then(|| {
            let watch =
                render_address_form("Watch an address", |address| select_account(Some(Account { address, signer: Signer::Watched })));
            let content = view! { {reactive_view(|| account::get_address().map(render_account))} {render_wallet_list()} {render_demo_accounts()} {watch} };
            dialog("Wallet", || get_state().is_connect_dialog_open.set(false), content.into_any())
        })
    })
}

fn select_account(account: Option<Account>) {
    set_account(account);
    get_state().is_connect_dialog_open.set(false);
}

fn render_account(address: Address) -> AnyView {
    let balances = Remote::polled(10, move || get_chain().markets.get_balances(address));
    let balance = reactive_view(move || {
        balances.get().map_or("…".to_owned(), |balances| format::format_collateral(balances.collateral))
    });
    let is_watched = account::get_account_signal().get().is_some_and(|account| account.signer == Signer::Watched);
    view! {
        {is_watched.then(|| notice(Tone::Info, "You are only watching this address. To sign, connect a wallet."))}
        {description_list(vec![("Account", copyable_hash(address)), ("Balance", balance)])}
        <button class="button" on:click=|_| select_account(None)>"Disconnect"</button>
    }
    .into_any()
}

fn render_wallet_list() -> AnyView {
    let connect_status = RwSignal::new(None);
    let list = reactive_view(move || match &account::get_providers_signal().get()[..] {
        [] => render_no_wallet(),
        providers => providers
            .iter()
            .map(|provider| render_wallet_option(provider.clone(), connect_status))
            .collect::<Vec<_>>()
            .into_any(),
    });
    let progress = reactive_view(move || {
        connect_status.get().map(|connect_status| match connect_status {
            ConnectStatus::Waiting => status_badge(Tone::Busy, "Open your wallet to continue"),
            ConnectStatus::Failed(error) => notice(Tone::Bad, error.to_string()),
        })
    });
    view! { <div class="stack tight"><h3 class="eyebrow">"Your wallet"</h3>{list}{progress}</div> }.into_any()
}

fn render_wallet_option(provider: Provider, connect_status: RwSignal<Option<ConnectStatus>>) -> AnyView {
    let logo = match provider.icon.clone() {
        Some(source) => view! { <img src=source alt="" /> }.into_any(),
        None => icon("wallet"),
    };
    let name = untrusted_text(&provider.name);
    // The button stays enabled, because a wallet whose window was closed may never reply to the first request.
    let connect = move |_| {
        let provider = provider.clone();
        connect_status.set(Some(ConnectStatus::Waiting));
        spawn(async move {
            match provider.get_account("eth_requestAccounts").await {
                Ok(address) => select_account(Some(Account { address, signer: Signer::Wallet(provider.id) })),
                Err(error) => drop(connect_status.try_set(Some(ConnectStatus::Failed(error)))),
            }
        });
    };
    view! { <button class="button choice" on:click=connect>{logo}{name}</button> }.into_any()
}

fn render_no_wallet() -> AnyView {
    let page_url = get_current_url();
    let links: Vec<AnyView> = build_deep_links(&page_url)
        .into_iter()
        .map(|(name, href)| view! { <a class="button" href=href rel="noreferrer">{name}</a> }.into_any())
        .collect();
    view! {
        <p class="small muted">"This browser has no wallet. On a phone, open this page in a wallet app, or paste its link into any wallet's browser."</p>
        <div class="wallet-links" role="group" aria-label="Open in wallet app">
            {links}
            {copy_button("Copy link", page_url)}
        </div>
    }
    .into_any()
}

fn render_demo_accounts() -> Option<AnyView> {
    let choices = get_chain().deployment.devnet.as_ref()?.accounts.iter().map(|demo| {
        let address = demo.address;
        view! {
            <button class="button choice" on:click=move |_| select_account(Some(Account { address, signer: Signer::Demo }))>
                {untrusted_text(&demo.name)}<code class="muted">{format::abbreviate_hash(&address.to_string())}</code>
            </button>
        }
        .into_any()
    });
    let title = view! { <h3 class="eyebrow">"Demo accounts, with play money"</h3> };
    Some(view! { <div class="stack tight">{title}{choices.collect::<Vec<_>>()}</div> }.into_any())
}

/// A form that passes a valid address to `on_submit`.
pub fn render_address_form(label: &str, on_submit: fn(Address)) -> AnyView {
    let (input, error_message) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        parse_address(&input.get_untracked()).map_or_else(|error| error_message.set(error.to_string()), on_submit);
    };
    let field = Field::new(label, input)
        .placeholder("0x…")
        .error(move || Some(error_message.get()).filter(|text| !text.is_empty()));
    view! { <form class="with-button" on:submit=submit>{field.render_text()}<button class="button">"Watch"</button></form> }
        .into_any()
}
