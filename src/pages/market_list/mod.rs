//! `#/`: every market, with search, filters and sorting.

mod card;
mod grid;
mod introduction;
mod query;

use std::cell::Cell;

use leptos::prelude::*;

use self::grid::render_grid;
use self::query::{Cards, Query, is_watchlist_shown};
use crate::components::{empty_state_view, icon, reactive_view, remount_view, toggle_group};
use crate::platform::scroll;
use crate::state::route::{self, Page};
use crate::state::{catalogue, format, watchlist};

const PAGE_CARD_COUNT: usize = 24;
const STAGE_OPTIONS: &[(&str, &str)] =
    &[("", "All stages"), ("trading", "Trading"), ("resolving", "Resolving"), ("settled", "Settled")];
const SORT_OPTIONS: &[(&str, &str)] = &[
    ("", "By volume"),
    ("movers", "Top movers"),
    ("liquidity", "By liquidity"),
    ("closing", "Closing soon"),
    ("newest", "Newest"),
];

thread_local! {
    /// The card limit when the list was last rendered. Back restores it with the scroll position.
    static LAST_CARD_LIMIT: Cell<usize> = const { Cell::new(PAGE_CARD_COUNT) };
}

pub fn render_page() -> AnyView {
    let list = catalogue::poll_cached_markets().render_once(|count| {
        let card_limit = RwSignal::new(if scroll::is_revisit() { LAST_CARD_LIMIT.get() } else { PAGE_CARD_COUNT });
        let found = Memo::new(move |_| Query::from_route().select_cards(&catalogue::list_markets(), card_limit.get()));
        view! {
            <div class="filters">
                <div class="chips">{render_watchlist_filter()}{render_topic_filter()}</div>
                <div class="row">{render_param_select("Stage", "stage", STAGE_OPTIONS)}{render_param_select("Sort", "sort", SORT_OPTIONS)}</div>
            </div>
            {render_grid(move || found.read().1.clone())}
            {reactive_view(move || render_footer(*count.get(), &found.read(), card_limit))}
        }
        .into_any()
    });
    view! { <div class="stack">{introduction::render_introduction()}{list}</div> }.into_any()
}

fn render_watchlist_filter() -> AnyView {
    let toggle = |_| route::set_param("watchlist", if untrack(is_watchlist_shown) { "" } else { "1" });
    view! {
        <button type="button" class="chip" aria-pressed=|| is_watchlist_shown().to_string() on:click=toggle>{icon("star")}" Watchlist"</button>
    }
    .into_any()
}

fn render_topic_filter() -> AnyView {
    let topics = Memo::new(|_| query::list_top_topics(&catalogue::list_markets()));
    reactive_view(move || {
        let topics = topics.read();
        let named = topics.iter().map(|topic| (topic.as_str(), topic.as_str()));
        let options: Vec<_> = [("", "All")].into_iter().chain(named).collect();
        remount_view(toggle_group(
            "topics",
            "Topic",
            &options,
            || route::get_param("topic"),
            |topic| route::set_param("topic", topic),
        ))
    })
}

fn render_param_select(label: &'static str, param: &'static str, options: &'static [(&str, &str)]) -> AnyView {
    let option = |&(key, name): &(&'static str, &'static str)| {
        view! { <option value=key prop:selected=move || route::get_param(param) == key>{name}</option> }.into_any()
    };
    view! {
        <select aria-label=label on:input=move |event| route::set_param(param, &event_target_value(&event))>
            {options.iter().map(option).collect::<Vec<_>>()}
        </select>
    }
    .into_any()
}

fn render_footer(count: u64, (matching, visible): &(usize, Cards), card_limit: RwSignal<usize>) -> AnyView {
    let (all, matching) = (catalogue::list_markets(), *matching);
    LAST_CARD_LIMIT.set(card_limit.get_untracked());
    catalogue::set_visible_markets(visible.iter().flatten().map(|reading| reading.id).collect());

    let found = format::format_count(matching, "market");
    let summary = match all.len() as u64 {
        fetched_count if fetched_count < count => format!("{found} among the {fetched_count} read so far, of {count}"),
        _ => found,
    };
    let render_link = |class: &'static str, page: Page, label: &'static str| {
        view! { <a class=class href=page.to_href()>{label}</a> }.into_any()
    };
    let empty_state = visible.is_empty().then(|| match count {
        0 => empty_state_view(
            "Nobody has asked a question here yet.",
            render_link("button primary", Page::Create, "Create a market"),
        ),
        _ if is_watchlist_shown() && watchlist::list_ids().is_empty() => empty_state_view(
            "Your watchlist is empty. Star a market to follow it here. The list is kept in this browser.",
            render_link("button", Page::Markets, "See all markets"),
        ),
        _ => empty_state_view("No market matches.", render_link("button", Page::Markets, "Clear search and filters")),
    });
    let notifications_link = (is_watchlist_shown() && matching > 0)
        .then(|| render_link("button", Page::Notifications, "Get notified of price moves"));
    let more_button = (visible.iter().map(Vec::len).sum::<usize>() < matching).then(|| {
        view! { <button class="button" on:click=move |_| card_limit.set(card_limit.get_untracked() + PAGE_CARD_COUNT)>"Show more"</button> }.into_any()
    });
    view! {
        {empty_state}
        <div class="row spread"><p class="small muted">{summary}</p>{notifications_link}{more_button}</div>
    }
    .into_any()
}
