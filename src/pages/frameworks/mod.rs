//! `#/frameworks`, the ranking, and `#/framework/:id`.

pub mod detail;

use leptos::prelude::*;

use crate::components::{
    Field, button, empty_state_view, heading, icon, identicon, reactive_view, table, untrusted_text,
};
use crate::state::ranking::{RankedFramework, format_rate, rank_frameworks};
use crate::state::route::Page;
use crate::state::{catalogue, format, frameworks};

const PAGE_ROW_COUNT: usize = 25;
const COLUMNS: [&str; 6] = ["Framework", "At stake", "Volume", "Markets", "Unresolvable", "Overturned"];

pub fn render_page() -> AnyView {
    let (search, row_limit) = (RwSignal::new(String::new()), RwSignal::new(PAGE_ROW_COUNT));
    let list = catalogue::poll_cached_markets().render_once(move |count| {
        frameworks::get_listings()
            .render_once(move |_| reactive_view(move || render_table(*count.get(), search, row_limit)))
    });
    let is_long = Memo::new(|_| frameworks::get_listings().get().is_some_and(|all| all.len() > PAGE_ROW_COUNT));
    view! {
        <div class="stack">
            <div class="row spread">
                {heading("Frameworks")}
                <a class="button primary" href=Page::Studio.to_href()>{icon("plus")}"Write a framework"</a>
            </div>
            <p class="muted prose">
                "A framework is the published method by which a question is judged. Anyone can write one and nobody can change one. They are ranked by the money that traders have at stake under them."
            </p>
            {reactive_view(move || is_long.get().then(|| untrack(|| Field::new("Find by name, id or author", search).render_with_type("search"))))}
            {list}
        </div>
    }
    .into_any()
}

fn render_table(market_count: u64, search: RwSignal<String>, row_limit: RwSignal<usize>) -> AnyView {
    let all = rank_frameworks();
    let matching: Vec<_> = all.iter().enumerate().filter(|(_, entry)| entry.matches_search(&search.read())).collect();
    if matching.is_empty() {
        let write = view! { <a class="button" href=Page::Studio.to_href()>"Open the studio"</a> };
        return empty_state_view("No framework was found.", write.into_any());
    }
    let rows = matching.iter().take(row_limit.get()).map(|(rank, entry)| render_cells(rank + 1, entry)).collect();
    let more_button = (matching.len() > row_limit.get())
        .then(|| button("", "Show more", move || *row_limit.write() += PAGE_ROW_COUNT));
    let fetched_count = catalogue::list_markets().len();
    let partial = ((fetched_count as u64) < market_count)
        .then(|| format!(" Only {fetched_count} of {market_count} markets have been read so far."));
    view! {
        <div class="stacked ranking">{table(&COLUMNS, rows)}</div>
        <div class="row spread">
            <p class="small muted">"Rates count settled markets. A verdict is overturned when a dispute changes it."{partial}</p>
            {more_button}
        </div>
    }
    .into_any()
}

fn render_cells(rank: usize, entry: &RankedFramework) -> Vec<AnyView> {
    let (id, statistics) = (entry.listing.id, &entry.statistics);
    let title = view! {
        <a class="option" href=Page::Framework(id).to_href()>
            <span class="muted place">{rank.to_string()}</span>
            {identicon(id)}
            <span><span class="serif">{untrusted_text(&frameworks::get_display_name(id))}</span><span class="small muted">{untrusted_text(&entry.format_origin())}</span></span>
        </a>
    };
    let figures = [
        format::format_volume(statistics.at_stake),
        format::format_volume(statistics.volume),
        statistics.market_count.to_string(),
        format_rate(statistics.unresolvable),
        format_rate(statistics.overturned),
    ];
    [title.into_any()].into_iter().chain(figures.iter().map(|figure| untrusted_text(figure))).collect()
}
