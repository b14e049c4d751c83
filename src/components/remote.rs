//! Renders the loading, failed and ready states of a [`Remote`].

use std::rc::Rc;

use leptos::prelude::*;

use super::{Tone, notice, reactive_view, remount_view, skeleton};
use crate::platform::remote::{Loaded, Remote, RemoteHandle};
use crate::state::format;

impl<T: 'static> Remote<T> {
    /// Renders a skeleton, then `content` on every change of the value. After an error, the last value stays visible.
    pub fn render(self, content: impl Fn(Rc<T>) -> AnyView + Clone + Send + 'static) -> AnyView {
        self.render_once(move |loaded| {
            let content = content.clone();
            reactive_view(move || content(loaded.get()))
        })
    }

    /// Like [`Self::render`], but `content` is rendered once, so that its inputs keep their text and focus.
    pub fn render_once(self, content: impl Fn(Loaded<T>) -> AnyView + Send + 'static) -> AnyView {
        render_states(self.0, Box::new(move || content(Loaded(self))))
    }
}

/// Not generic, so that the wasm has one copy of it.
fn render_states(handle: RemoteHandle, content: Box<dyn Fn() -> AnyView + Send>) -> AnyView {
    let body = reactive_view(move || match handle.is_ready() {
        true => remount_view(untrack(&content)),
        false => reactive_view(move || handle.get_error().is_none().then(skeleton)),
    });
    view! { {reactive_view(move || handle.get_error().map(|cause| render_error_notice(handle, &cause)))} {body} }
        .into_any()
}

fn render_error_notice(handle: RemoteHandle, cause: &str) -> AnyView {
    let text = match handle.is_ready() {
        true => {
            let age = format::format_duration(handle.get_age().as_secs());
            format!("This is {age} old. It could not be refreshed: {cause}.")
        }
        false => format!("This could not be loaded: {cause}."),
    };
    let retry = view! { <button class="button" on:click=move |_| handle.refetch()>"Retry"</button> };
    notice(Tone::Warn, view! { <div class="row spread"><p>{text}</p>{retry}</div> })
}
