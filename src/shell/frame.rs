//! What the site shows inside another page's frame: a market's embed, or else a link. It mounts no dialog, wallet
//! button or form, so the outer page has no click to redirect.

use leptos::prelude::*;

use super::lazy_chunk;
use crate::components::{heading, reactive_view, remount_view, untrusted_text};
use crate::platform::browser;
use crate::state::deployments::DeploymentError;
use crate::state::route::{self, Page};

pub(super) fn render_framed_page(deployment_error: Option<DeploymentError>) -> AnyView {
    let page = reactive_view(move || {
        let market_id = route::get_current_page().get_market_id();
        remount_view(untrack(|| match (market_id, &deployment_error) {
            (_, Some(cause)) => render_link(&cause.to_string()),
            (Some(id), None) => lazy_chunk::render_lazy_page(Page::Embed(id)),
            (None, None) => render_link("Inside another site, only a market's card can be shown."),
        }))
    });
    view! { <main>{lazy_chunk::render_load_error()}{page}</main> }.into_any()
}

fn render_link(reason: &str) -> AnyView {
    view! {
        <div class="embed">
            {heading("Construe")}
            {untrusted_text(reason)}
            <a href=browser::get_current_url() target="_blank">"Open in a new tab"</a>
        </div>
    }
    .into_any()
}
