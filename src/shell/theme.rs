//! `public/boot.js` applies the saved theme before the first paint.

use leptos::prelude::*;

use crate::components::{icon, reactive_view};
use crate::platform::storage;

const THEME_VERSION: u32 = 1;

pub(super) fn render_theme_toggle() -> AnyView {
    let system_is_dark =
        || window().match_media("(prefers-color-scheme: dark)").ok().flatten().is_some_and(|query| query.matches());
    let saved = storage::load::<String>("theme", THEME_VERSION);
    let is_dark = RwSignal::new(saved.map_or_else(system_is_dark, |theme| theme == "dark"));
    let toggle = move |_| {
        is_dark.set(!is_dark.get_untracked());
        let theme = if is_dark.get_untracked() { "dark" } else { "light" };
        if let Some(root) = document().document_element() {
            let _ = root.set_attribute("data-theme", theme);
        }
        // Selecting the system's theme removes the override.
        match is_dark.get_untracked() == system_is_dark() {
            true => storage::remove("theme"),
            false => drop(storage::save("theme", THEME_VERSION, &theme)),
        }
    };
    let label = reactive_view(move || if is_dark.get() { "Light theme" } else { "Dark theme" });
    view! { <button class="button quiet" on:click=toggle>{icon("theme")}{label}</button> }.into_any()
}
