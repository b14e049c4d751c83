//! Views whose code is in a lazy wasm chunk.

use futures::FutureExt;
use leptos::prelude::*;

use super::{reactive_view, remount_view, skeleton};
use crate::platform::browser::spawn;
use crate::platform::lazy_chunk::{ChunkLoadError, has_load_failed, report_load};

/// Renders a skeleton until `load` has finished, then calls `render` with its value.
pub(crate) fn render_lazily<T: Copy + Send + Sync + 'static>(
    load: impl Future<Output = Result<T, ChunkLoadError>> + 'static,
    render: impl Fn(T) -> AnyView + Send + 'static,
) -> AnyView {
    let mut load = load.map(report_load).boxed_local();
    if let Some(loaded) = (&mut load).now_or_never() {
        return loaded.map(render).into_any();
    }
    let loaded = RwSignal::new(None);
    spawn(async move {
        loaded.try_set(load.await);
    });
    reactive_view(move || match loaded.get() {
        Some(value) => Some(remount_view(untrack(|| render(value)))),
        None => (!has_load_failed()).then(skeleton),
    })
}
