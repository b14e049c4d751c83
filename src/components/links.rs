//! Links that several pages show.

use construe_protocol::judging::allowlist;
use leptos::prelude::*;

use super::external_link;
use crate::state::chain::get_chain;
use crate::state::route::Page;

/// A link to a source. On a devnet, `.example` hosts are rewritten to its mirror.
pub fn source_link(url: &str, label: &str) -> AnyView {
    match (&get_chain().deployment.devnet, url.strip_prefix("https://")) {
        (Some(devnet), Some(page)) if allowlist::get_host(url).ends_with(".example") => {
            external_link(&format!("{}/{page}", devnet.source_mirror), label)
        }
        _ => external_link(url, label),
    }
}

pub fn recorded_market_link() -> AnyView {
    let href = Page::VerifyFile.to_href_with(&[("example", "1")]);
    view! { <a class="button" href=href>"Check a recorded market"</a> }.into_any()
}
