//! Lets any layer move code into a lazy wasm chunk, and load it. A release build moves everything that is reachable
//! only through a loader into the loader's chunk.

use std::cell::Cell;

use leptos::prelude::*;
use wasm_split_helpers::SplitLoaderError;

thread_local! {
    static REQUEST_HANDLER: Cell<Option<fn()>> = const { Cell::new(None) };
    static HAS_LOAD_FAILED: ArcRwSignal<bool> = ArcRwSignal::default();
}

#[derive(Debug, thiserror::Error)]
#[error("the rest of Construe could not be loaded from this gateway")]
pub(crate) struct ChunkLoadError(#[from] SplitLoaderError);

/// Defines an async function that loads `$chunk`, which is `market` or `later`, and returns `Ok($value)`.
macro_rules! define_lazy_loader {
    ($chunk:ident, $visibility:vis fn $name:ident() -> $type:ty { $value:expr }) => {
        #[cfg(split_wasm)]
        #[wasm_split_helpers::wasm_split($chunk, fallible)]
        $visibility fn $name() -> Result<$type, $crate::platform::lazy_chunk::ChunkLoadError> {
            Ok($value)
        }

        // A debug build is a single module.
        #[cfg(not(split_wasm))]
        $visibility async fn $name() -> Result<$type, $crate::platform::lazy_chunk::ChunkLoadError> {
            Ok($value)
        }
    };
}
pub(crate) use define_lazy_loader;

/// Records a loader's `result` for [`has_load_failed`]. The next load retries after an error.
pub(crate) fn report_load<T>(result: Result<T, ChunkLoadError>) -> Option<T> {
    HAS_LOAD_FAILED.with(|has_failed| has_failed.set(result.is_err()));
    result.ok()
}

/// Whether the latest load failed. It is reactive.
pub(crate) fn has_load_failed() -> bool {
    HAS_LOAD_FAILED.with(ArcRwSignal::get)
}

/// Sets the function that [`request_chunk`] calls.
pub(crate) fn set_request_handler(handler: fn()) {
    REQUEST_HANDLER.set(Some(handler));
}

/// Starts loading `later` in the background, after which the shell mounts the wallet's dialogs.
pub(crate) fn request_chunk() {
    REQUEST_HANDLER.get().expect("the lazy chunk's request handler is set at startup")();
}
