//! Rewards and bonds that await an address in markets where it has no position.

use std::cell::RefCell;

use alloy_primitives::Address;
use construe_client::contracts::markets::{MarketReadError, Portfolio};
use construe_client::contracts::portfolio::{add_award_positions, find_award_markets};
use leptos::prelude::*;

use crate::platform::remote::{self, Remote};
use crate::state::chain::get_chain;

thread_local! {
    /// The last account that was searched, and the markets that were found.
    static AWARD_MARKETS: RefCell<(Address, Vec<u64>)> = RefCell::default();
}

/// The positions of `account`, and those that [`render_award_search`] has found.
pub(super) async fn fetch_portfolio(account: Address) -> Result<Portfolio, MarketReadError> {
    let mut portfolio = get_chain().markets.get_portfolio(account).await?;
    let market_ids = AWARD_MARKETS.with_borrow(|(owner, ids)| if *owner == account { ids.clone() } else { Vec::new() });
    add_award_positions(&get_chain().markets, &mut portfolio, &market_ids, account).await?;
    Ok(portfolio)
}

/// Searches once, since that reads every market. It renders only an error.
pub(super) fn render_award_search(account: Address) -> AnyView {
    let search = Remote::once(move || async move {
        let chain = get_chain();
        let market_ids = find_award_markets(&chain.rpc, &chain.markets, &chain.deployment, account).await?;
        if !market_ids.is_empty() {
            AWARD_MARKETS.set((account, market_ids));
            remote::refresh_all().await;
        }
        Ok::<_, MarketReadError>(())
    });
    crate::components::reactive_view(move || {
        let text = format!(
            "Rewards in markets where this address has no position could not be read: {}.",
            search.get_error()?
        );
        Some(view! { <p class="field-note">{text}</p> }.into_any())
    })
}
