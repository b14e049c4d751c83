//! Reads and writes the URL fragment, which has the form `#path?query`.

use leptos::prelude::{location, window};
use wasm_bindgen::JsValue;
use web_sys::UrlSearchParams;

use super::scroll;

/// The path and the query string of the current fragment.
pub fn read_fragment() -> (String, String) {
    let hash = location().hash().unwrap_or_default();
    let hash = hash.trim_start_matches('#');
    let (path, query) = hash.split_once('?').unwrap_or((hash, ""));
    (path.to_owned(), query.to_owned())
}

/// Sets the fragment to `href` without adding a history entry or firing `hashchange`.
pub fn replace_fragment(href: &str) {
    let _ = window().history().and_then(|history| history.replace_state_with_url(&history.state()?, "", Some(href)));
}

/// Duplicates the current history entry, so that Back undoes the next [`replace_fragment`].
pub fn push_history_entry() {
    let _ = window().history().and_then(|history| history.push_state(&JsValue::NULL, ""));
    scroll::switch_history_entry();
}

pub fn navigate_to(href: &str) {
    let _ = location().set_hash(href);
}

pub fn format_fragment(path: &str, query: &str) -> String {
    if query.is_empty() { format!("#{path}") } else { format!("#{path}?{query}") }
}

pub fn get_query_param(query: &str, key: &str) -> String {
    UrlSearchParams::new_with_str(query).ok().and_then(|params| params.get(key)).unwrap_or_default()
}

pub fn with_query_param(query: &str, key: &str, value: &str) -> String {
    let Ok(params) = UrlSearchParams::new_with_str(query) else { return query.to_owned() };
    match value {
        "" => params.delete(key),
        value => params.set(key, value),
    }
    params.to_string().into()
}
