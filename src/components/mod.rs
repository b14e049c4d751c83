//! The views that pages share. Their styles are in `public/styles/controls.css`.

pub mod activity;
mod authoring;
pub mod case_labels;
mod choices;
mod dialog;
mod diff;
pub mod dispute_summary;
pub mod drafts;
pub mod executors;
mod field;
mod framework;
mod identicon;
pub mod judge_preview;
pub(crate) mod lazy;
mod links;
pub mod market;
mod not_found;
mod plot;
mod remote;
pub mod schedule;
mod status;
mod table;
mod text;
mod watch_button;

use leptos::prelude::*;

pub use authoring::{
    file_button, format_remaining_characters, format_transcript, gauge, prompt_text, render_file_meters, render_tags,
};
pub use choices::{button, get_selected_tab, tabs, toggle_group};
pub use dialog::dialog;
pub use diff::render_diff;
pub use field::Field;
pub use framework::{download_framework, render_framework_link};
pub use identicon::identicon;
pub use links::{recorded_market_link, source_link};
pub use not_found::render_not_found;
pub use plot::build_line_path;
pub use status::{Tone, empty_state_view, icon, notice, skeleton, status_badge};
pub use table::table;
pub use text::{
    copy_button, copyable_hash, description_list, external_link, heading, panel, replace_bidi_controls, text_rows,
    time_with_countdown, untrusted_text,
};
pub use watch_button::watch_button;

/// A view that is rendered again when a signal that `render` reads changes.
///
/// A bare closure in `view!` does the same, but adds a copy of Leptos's effect code to the wasm.
pub fn reactive_view<V: IntoAny>(render: impl Fn() -> V + Send + 'static) -> AnyView {
    into_effect_view(Box::new(move || render().into_any()))
}

/// Mounts `view` as new DOM elements, where Leptos would otherwise patch the previous ones.
pub fn remount_view(view: AnyView) -> AnyView {
    let mut view = Some(view);
    into_effect_view(Box::new(move || view.take().unwrap_or_else(|| ().into_any())))
}

fn into_effect_view(render: Box<dyn FnMut() -> AnyView + Send>) -> AnyView {
    render.into_any()
}
