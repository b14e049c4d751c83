//! The star that adds markets to the watchlist.

use leptos::prelude::*;

use super::icon;
use crate::state::watchlist;

/// A toggle for all of `market_ids`. It is pressed while any of them is watched.
pub fn watch_button(market_ids: Vec<u64>) -> AnyView {
    let clicked_ids = market_ids.clone();
    view! {
        <button type="button" class="button quiet star" aria-label="Add to watchlist"
            aria-pressed=move || watchlist::contains_any(&market_ids).to_string()
            on:click=move |_| watchlist::toggle_markets(&clicked_ids)>{icon("star")}</button>
    }
    .into_any()
}
