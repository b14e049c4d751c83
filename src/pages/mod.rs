//! One module for each page.

pub mod about;
pub mod court;
pub mod create;
pub mod frameworks;
pub mod market_detail;
pub mod market_list;
pub mod portfolio;
pub mod settings;
pub mod studio;
pub mod verify;

use leptos::prelude::*;

use crate::components::render_not_found;
use crate::state::route::Page;

const NOT_FOUND_MESSAGE: &str = "There is no page at this address.";

pub(crate) fn render_page(page: &Page) -> AnyView {
    match page {
        Page::About => about::render_page(),
        Page::VerifyFile => verify::render_offline_page(),
        Page::Studio => studio::render_page(),
        Page::Create => create::render_page(),
        Page::Frameworks => frameworks::render_page(),
        Page::Framework(id) => frameworks::detail::render_page(*id),
        Page::Court => court::render_page(),
        Page::Case(id) => court::case::render_page(*id),
        Page::Dispute(id) => court::dispute::render_page(*id),
        Page::Markets => market_list::render_page(),
        Page::Market(_) | Page::Embed(_) => render_market_page(page),
        Page::Verify(id) => verify::render_page(*id),
        Page::Settings => settings::render_page(),
        Page::Portfolio(address) => portfolio::render_page(*address),
        Page::Notifications => portfolio::notifications::render_page(),
        Page::NotFound => render_not_found(NOT_FOUND_MESSAGE),
    }
}

/// Like [`render_page`], for the pages in the `market` chunk.
pub(crate) fn render_market_page(page: &Page) -> AnyView {
    match page {
        Page::Market(id) => market_detail::render_page(*id),
        Page::Embed(id) => market_detail::embed::render_page(*id),
        _ => render_not_found(NOT_FOUND_MESSAGE),
    }
}
