//! Links to a framework, and its download.

use alloy_primitives::B256;
use leptos::prelude::*;

use super::{identicon, reactive_view, untrusted_text};
use crate::platform::browser;
use crate::state::frameworks;
use crate::state::route::Page;

/// The identicon and the name of framework `id`, linked to its page.
pub fn render_framework_link(id: B256) -> AnyView {
    view! { <a href=Page::Framework(id).to_href()>{identicon(id)}" "{reactive_view(move || untrusted_text(&frameworks::get_display_name(id)))}</a> }
        .into_any()
}

/// Saves `tarball` under a file name derived from `id`.
pub fn download_framework(tarball: &[u8], id: B256) {
    browser::download_file(&format!("framework-{}.tar", &id.to_string()[2..10]), "application/x-tar", tarball);
}
