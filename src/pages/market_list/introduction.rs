//! The heading of the home page, and three lines that explain the idea.

use construe_protocol::version::Protocol;
use leptos::prelude::*;

use super::query::is_watchlist_shown;
use crate::components::{heading, icon, reactive_view};
use crate::state::chain::get_chain;
use crate::state::route;

/// The three lines are hidden during a search and in the watchlist, where they would push the results down.
pub(super) fn render_introduction() -> AnyView {
    let lines = reactive_view(|| (route::get_param("q").is_empty() && !is_watchlist_shown()).then(render_lines));
    view! { <div class="pitch">{heading("Markets on questions of judgment")}{lines}</div> }.into_any()
}

fn render_lines() -> AnyView {
    let render_line = |symbol: &'static str, title: &'static str, text: &'static str| {
        view! { <li>{icon(symbol)}<p><strong>{title}</strong>" "{text}</p></li> }.into_any()
    };
    let (judges_title, judges_text) = match get_chain().deployment.protocol {
        Protocol::V1 => ("An AI judge.", "It applies those rules to the evidence, and must quote what it relies on."),
        _ => ("Independent AI judges.", "Each applies those rules to the evidence. Anyone can dispute the verdict."),
    };
    let lines = vec![
        render_line(
            "book",
            "Rules fixed in advance.",
            "Each market says how evidence will be weighed. That is its framework.",
        ),
        render_line("scales", judges_title, judges_text),
        render_line("shield", "Checked in your browser.", "This page recomputes each result from the public record."),
    ];
    view! { <ul aria-label="The idea">{lines}</ul> }.into_any()
}
