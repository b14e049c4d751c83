use std::mem::discriminant;
use std::ops::Range;

use leptos::prelude::*;

use super::lazy_chunk;
use crate::components::{icon, reactive_view};
use crate::platform::{browser, router};
use crate::state::chain::try_get_chain;
use crate::state::route::{self, Page};
use crate::state::{account, catalogue};
use crate::wallet;

const YEARS: Range<u64> = 1900..2200;

pub(super) fn render_header() -> AnyView {
    let sections = vec![
        render_nav_link(Page::Markets, "chart", "Markets", None),
        render_nav_link(Page::Frameworks, "book", "Frameworks", None),
        render_nav_link(Page::Court, "scales", "Court", None),
        render_nav_link(Page::Portfolio(None), "portfolio", "Portfolio", try_get_chain().map(|_| render_todo_badge())),
        render_nav_link(Page::Create, "plus", "Create", None),
    ];
    view! {
        <header class="masthead">
            <button class="button skip-link" on:click=|_| browser::focus_element("main")>"Skip to content"</button>
            <div class="page-width">
                <a class="brand" href=Page::Markets.to_href() aria-label="Construe"><img src="logo.svg" alt="" /><span>"Construe"</span></a>
                {render_search_form()}
                <nav class="sections" aria-label="Sections">{sections}</nav>
                <a class="button quiet help" href=Page::About.to_href()>{icon("question")}<span>"How it works"</span></a>
                {try_get_chain().map(|_| crate::audit::render_network_link())}
                {try_get_chain().map(|_| wallet::wallet_button())}
            </div>
        </header>
    }
    .into_any()
}

fn render_todo_badge() -> AnyView {
    reactive_view(|| {
        account::get_address()?;
        lazy_chunk::spawn_load();
        Some(reactive_view(|| lazy_chunk::get_loaded_exports().map(|exports| (exports.render_todo_count)())))
    })
}

fn render_nav_link(page: Page, symbol: &'static str, label: &'static str, badge: Option<AnyView>) -> AnyView {
    let href = page.to_href();
    let current =
        move || if discriminant(&route::get_current_page()) == discriminant(&page) { "page" } else { "false" };
    view! { <a href=href aria-current=move || current().to_owned()>{icon(symbol)}{label}{badge}</a> }.into_any()
}

/// On the market list, typing filters it. On any page, Enter opens a market by id or a portfolio by address, or else
/// shows the matching markets.
fn render_search_form() -> AnyView {
    let search_text = RwSignal::new(String::new());
    Effect::new(move || search_text.set(route::get_param("q")));
    let filter = move |event| {
        search_text.set(event_target_value(&event));
        if untrack(route::get_current_page) == Page::Markets {
            route::set_param("q", &search_text.get_untracked());
        }
    };
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        let text = search_text.get_untracked();
        let text = text.trim();
        match (parse_market_id(text), text.parse()) {
            (Some(id), _) => Page::Market(id).navigate(),
            (_, Ok(address)) => Page::Portfolio(Some(address)).navigate(),
            // The list is already filtered, and a navigation would drop its other parameters.
            _ if untrack(route::get_current_page) == Page::Markets => {}
            _ => router::navigate_to(&Page::Markets.to_href_with(&[("q", text)])),
        }
    };
    view! {
        <form class="search" role="search" on:submit=submit>
            {icon("search")}
            <input type="search" aria-label="Search by text, market id, address or CID" placeholder="Search" prop:value=move || search_text.get() on:input=filter />
        </form>
    }
    .into_any()
}

/// `#12` is always an id. A bare number is search text if it may be a year, or is a word of a fetched market.
fn parse_market_id(text: &str) -> Option<u64> {
    let id = text.trim_start_matches('#').parse().ok()?;
    let is_word = || {
        let markets = untrack(catalogue::list_markets);
        markets.iter().any(|listed| listed.search_text.split(' ').any(|word| word == text))
    };
    (text.starts_with('#') || !(YEARS.contains(&id) || is_word())).then_some(id)
}
