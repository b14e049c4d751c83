//! Byte strings in the browser's `CacheStorage`, which holds more than `localStorage` and does not block.
//!
//! As with `localStorage`, no value is trusted. Where it is unavailable, as over plain HTTP, loads return `None`.

use js_sys::Uint8Array;
use leptos::prelude::window;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Cache, Response};

const CACHE_NAME: &str = "construe";

pub async fn load(key: String) -> Option<Vec<u8>> {
    let response = JsFuture::from(open_cache().await?.match_with_str(&to_url(&key))).await.ok()?;
    let buffer = JsFuture::from(response.dyn_into::<Response>().ok()?.array_buffer().ok()?).await.ok()?;
    Some(Uint8Array::new(&buffer).to_vec())
}

/// Returns `None` if the browser did not store `bytes`.
pub async fn save(key: String, bytes: &[u8]) -> Option<()> {
    let response = Response::new_with_opt_buffer_source(Some(&Uint8Array::from(bytes))).ok()?;
    JsFuture::from(open_cache().await?.put_with_str(&to_url(&key), &response)).await.ok().map(drop)
}

/// A key must be a URL, which is never fetched. An absolute path keeps it the same for every release of the site.
fn to_url(key: &str) -> String {
    format!("/{key}")
}

async fn open_cache() -> Option<Cache> {
    let storage = window().caches().ok().filter(|storage| !storage.is_undefined())?;
    Some(JsFuture::from(storage.open(CACHE_NAME)).await.ok()?.unchecked_into())
}
