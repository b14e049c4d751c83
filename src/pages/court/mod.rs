//! The court's pages: the case list, a case, and a market's disputes and vote.

mod actions;
mod ballot;
pub mod case;
mod case_list;
mod case_state;
mod claim;
pub mod dispute;
mod dispute_state;
mod form_draft;
mod market_filing;
mod messages;
mod panels;
mod pleading;
mod result_select;
mod submissions;
mod verdict_panel;
mod vote;

use leptos::prelude::*;

use crate::components::{get_selected_tab, heading, reactive_view, remount_view, tabs};

const TABS: &[(&str, &str)] = &[("cases", "Cases"), ("votes", "Votes"), ("new", "Start a case")];

pub fn render_page() -> AnyView {
    let open_tab = Memo::new(|_| get_selected_tab(TABS));
    let panel = reactive_view(move || {
        let open_tab = open_tab.get();
        remount_view(untrack(|| match open_tab {
            "new" => claim::render_form(),
            "votes" => case_list::render_votes(),
            _ => case_list::render_cases(),
        }))
    });
    view! {
        <div class="stack">
            <div class="pitch">
                {heading("Court")}
                <p class="muted">"AI panels hear disputes over verdicts, and claims between two people, on quoted evidence."</p>
            </div>
            {tabs("Court", TABS)}
            {panel}
        </div>
    }
    .into_any()
}
