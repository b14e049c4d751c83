//! A market's schedule, as the create form's review and the market's rules show it.

use construe_protocol::market::spec::format_duration;
use construe_protocol::terms::{Schedule, Terms};
use leptos::prelude::*;

use super::untrusted_text;
use crate::state::format::format_datetime;

/// Rows for a description list. A protocol 1 market has none.
pub fn list_schedule_rows(terms: &Terms) -> Vec<(&'static str, AnyView)> {
    let Some(Schedule { research_delay, pool_closes_at, early_resolution }) = terms.schedule else { return Vec::new() };
    let early = if early_resolution { "Allowed, once the result can no longer change" } else { "Not allowed" };
    vec![
        ("Pool closes", untrusted_text(&format_datetime(pool_closes_at.into()))),
        ("Research starts", untrusted_text(&format!("{} after the close", format_duration(research_delay)))),
        ("Early resolution", untrusted_text(early)),
    ]
}
