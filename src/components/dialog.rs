use std::sync::Arc;

use leptos::html::Dialog;
use leptos::prelude::*;

use super::{icon, remount_view, untrusted_text};
use crate::platform::browser::spawn;

/// A modal dialog, displayed as a sheet on a phone. It is open while it is mounted, so `close` must unmount it.
pub fn dialog(title: &str, close: impl Fn() + Send + Sync + 'static, content: AnyView) -> AnyView {
    render_dialog(title, Arc::new(close), content)
}

fn render_dialog(title: &str, close: Arc<dyn Fn() + Send + Sync>, content: AnyView) -> AnyView {
    let node = NodeRef::<Dialog>::new();
    let element = move || node.try_get_untracked().flatten();
    spawn(async move {
        if let Some(element) = element() {
            let _ = element.show_modal();
        }
    });
    // The browser returns focus when a dialog is closed, but not when it is just removed.
    on_cleanup(move || element().iter().for_each(|element| element.close()));
    let on_cancel = close.clone();
    let view = view! {
        <dialog node_ref=node aria-label=title.to_owned() on:cancel=move |_: web_sys::Event| on_cancel()>
            <div class="dialog-head">
                <h2>{untrusted_text(title)}</h2>
                <button type="button" class="button quiet" aria-label="Close" on:click=move |_| close()>{icon("cross")}</button>
            </div>
            <div class="stack">{content}</div>
        </dialog>
    };
    remount_view(view.into_any())
}
