//! A diff of the draft against its parent, the template or any registered framework.

use construe_protocol::framework::shipped;
use leptos::prelude::*;

use super::StudioState;
use crate::components::{Field, reactive_view, render_diff};
use crate::platform::remote::Remote;
use crate::state::chain::try_get_chain;
use crate::state::frameworks;

pub(super) fn render_comparison(studio: StudioState) -> AnyView {
    let parent = studio
        .validation
        .read()
        .draft
        .parse_metadata()
        .and_then(|card| card.parent)
        .filter(|_| try_get_chain().is_some());
    let baseline_id = RwSignal::new(parent.map(|id| id.to_string()).unwrap_or_default());
    let other = Remote::once(move || {
        let id = baseline_id.get().parse().ok();
        async move {
            let Some(id) = id else { return Ok(shipped::TEMPLATE.to_framework()) };
            frameworks::get_registry().fetch_framework(id).await
        }
    });
    let picker = reactive_view(move || {
        let mut labels = vec![(String::new(), "The template".to_owned())];
        labels.extend(parent.map(|id| (id.to_string(), format!("Its parent, {}", frameworks::get_display_name(id)))));
        let listings = try_get_chain().and_then(|_| frameworks::get_listings().get()).unwrap_or_default();
        let others = listings.iter().filter(|listing| Some(listing.id) != parent);
        labels.extend(others.map(|listing| (listing.id.to_string(), frameworks::get_display_name(listing.id))));
        let options: Vec<_> = labels.iter().map(|(id, name)| (id.as_str(), name.as_str())).collect();
        Field::new("Compare with", baseline_id).render_select(&options)
    });
    view! { {picker} {other.render(move |other| render_diff(other.files(), studio.validation.read().draft.files()))} }
        .into_any()
}
