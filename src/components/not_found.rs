use leptos::prelude::*;

use super::{empty_state_view, heading};
use crate::state::route::Page;

pub fn render_not_found(message: &str) -> AnyView {
    let home = view! { <a class="button primary" href=Page::Markets.to_href()>"See all markets"</a> };
    view! { <div class="stack">{heading("Not found")}{empty_state_view(message, home.into_any())}</div> }.into_any()
}
