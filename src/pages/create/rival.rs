//! Tells the user when a copied draft would not be listed beside its original.

use leptos::prelude::*;

use super::form::Input;
use super::state::CreateState;
use crate::components::{Tone, notice, reactive_view, untrusted_text};
use crate::state::catalogue;

pub fn render_rival_warning(state: CreateState) -> AnyView {
    reactive_view(move || {
        let id: u64 = state.form.get(Input::CopiedMarket).parse().ok()?;
        let markets = catalogue::list_markets();
        let original = &markets.iter().find(|listed| listed.market.id == id)?.market;
        let mut copy = original.clone();
        copy.terms = state.validation.read().terms.clone();
        copy.pool.closes_at = copy.terms.resolution_time;
        let cause = if catalogue::find_rivals(&copy).iter().any(|rival| rival.market.id == id) {
            return None;
        } else if copy.terms.framework_id == original.terms.framework_id {
            "it has the same framework"
        } else if catalogue::are_rivals(&copy, original) {
            "its question or its outcomes differ"
        } else {
            "their closing times are more than a week apart"
        };
        let text = format!("This copy will not be shown as a rival of market {id}, because {cause}.");
        Some(notice(Tone::Warn, untrusted_text(&text)))
    })
}
