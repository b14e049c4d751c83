//! The Holders tab: the largest holders of each outcome.

use alloy_primitives::{Address, U256};
use construe_client::contracts::markets::MarketReadError;
use construe_protocol::market::holders::{AssetHolders, HolderCandidates, rank_holders};
use construe_protocol::market::{Asset, Market};
use leptos::prelude::*;

use crate::components::market::{get_outcome_class, rank_outcomes};
use crate::components::{Tone, notice, untrusted_text};
use crate::platform::remote::{Loaded, Remote};
use crate::state::account;
use crate::state::format::{self, format_units};
use crate::state::market::MarketState;
use crate::state::orders::get_book_client;
use crate::state::route::Page;
use crate::state::trades::MarketLogs;

const POLL_SECONDS: u32 = 30;
/// Each account takes one `eth_call`.
const MAX_READ_ACCOUNTS: usize = 100;
const MAX_LISTED_HOLDERS: usize = 10;

#[derive(PartialEq)]
struct HolderList {
    rankings: Vec<AssetHolders>,
    /// Why holders may be missing.
    warning: Option<String>,
}

impl HolderList {
    /// `accounts` are read even if no log names them.
    async fn fetch(market_id: u64, logs: MarketLogs, mut accounts: Vec<Address>) -> Result<Self, MarketReadError> {
        let (history, mut candidates) = (logs.fetch_logs(usize::MAX).await, HolderCandidates::default());
        for log in history.iter().flat_map(|(logs, _)| logs) {
            candidates.add_log(&log.topics, &log.data);
        }
        for account in candidates.list_largest(MAX_READ_ACCOUNTS) {
            if !accounts.contains(&account) {
                accounts.push(account);
            }
        }
        let account_count = candidates.get_account_count();
        let warning = match history {
            Err(_) => Some("This node serves no trade history, so only you and the creator can be listed.".to_owned()),
            Ok((_, true)) if !candidates.has_creation_log => {
                Some("Earlier trades are still being searched, so holders may be missing.".to_owned())
            }
            _ if !candidates.has_creation_log => {
                Some("This node no longer has the earliest trades, so holders may be missing.".to_owned())
            }
            _ => (account_count > MAX_READ_ACCOUNTS).then(|| {
                format!("Of {account_count} traders, only the {MAX_READ_ACCOUNTS} who bought the most were looked up.")
            }),
        };
        let holdings = get_book_client().get_holdings(market_id, &accounts).await?;
        Ok(Self { rankings: rank_holders(&holdings, MAX_LISTED_HOLDERS), warning })
    }
}

pub(super) fn render_holders(state: Loaded<MarketState>) -> AnyView {
    let Market { id, pool, .. } = &state.get().market;
    let (id, creator) = (*id, pool.creator);
    let topics = [HolderCandidates::list_topics(), vec![U256::from(id).into()], Vec::new()];
    let logs = MarketLogs::new(topics, pool.created_at.into());
    let list = Remote::polled(POLL_SECONDS, move || {
        let visitor = account::get_address().filter(|address| *address != creator);
        HolderList::fetch(id, logs.clone(), [creator].into_iter().chain(visitor).collect())
    });
    list.render(move |list| render_list(&state.get().market, &list))
}

fn render_list(market: &Market, list: &HolderList) -> AnyView {
    let render_asset = |asset: Asset| {
        let ranking = list.rankings.iter().find(|ranking| ranking.asset == asset);
        let holders = ranking.map_or(&[][..], |ranking| &ranking.holders);
        (market.is_binary() && !asset.is_no || !holders.is_empty()).then(|| render_ranking(market, asset, holders))
    };
    let assets = rank_outcomes(market).into_iter().flat_map(|(outcome, _)| [Asset::yes(outcome), Asset::no(outcome)]);
    let note = match list.rankings.is_empty() {
        true => "No holders were found.",
        false => "Shares are read from the contract, and include those in open orders. The pool's own are left out.",
    };
    view! {
        <div class="stack">
            {list.warning.clone().map(|warning| notice(Tone::Warn, warning))}
            <div class="holders">{assets.filter_map(render_asset).collect::<Vec<_>>()}</div>
            <p class="field-note">{note}</p>
        </div>
    }
    .into_any()
}

fn render_ranking(market: &Market, asset: Asset, holders: &[(Address, u128)]) -> AnyView {
    let render_row = |&(address, shares): &(Address, u128)| {
        let name = match address {
            _ if account::get_address() == Some(address) => "You".to_owned(),
            _ => format::abbreviate_hash(&address.to_string()),
        };
        let role = if address == market.pool.creator { " Creator " } else { " " };
        view! {
            <li><a href=Page::Portfolio(Some(address)).to_href()>{name}</a><span class="muted">{role}</span><span>{format_units(shares)}</span></li>
        }
        .into_any()
    };
    let title = format!("{} holders", market.format_asset(asset));
    let class = format!("toned {}", if asset.is_no { "no" } else { get_outcome_class(market, asset.outcome) });
    view! {
        <div>
            <div class="holders-head"><h3 class=class>{untrusted_text(&title)}</h3><span class="muted">"Shares"</span></div>
            <ol class="list" aria-label=title>{holders.iter().map(render_row).collect::<Vec<_>>()}</ol>
        </div>
    }
    .into_any()
}
