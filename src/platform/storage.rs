//! Versioned values in `localStorage`, stored as `{"version": N, "value": ...}`.
//!
//! A path gateway shares one origin among all its sites, so no stored value is secret or trusted. If storage is
//! unavailable, loads return `None` and saves return false.

use leptos::prelude::window;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use web_sys::Storage;

/// `None` unless `key` holds a value of this `version` that deserializes as `T`.
pub fn load<T: DeserializeOwned>(key: &str, version: u32) -> Option<T> {
    serde_json::from_value(load_value(key, version)?).ok()
}

fn load_value(key: &str, version: u32) -> Option<Value> {
    let mut stored: Value =
        serde_json::from_slice(get_local_storage()?.get_item(&to_prefixed_key(key)).ok()??.as_bytes()).ok()?;
    (stored["version"] == version).then(|| stored["value"].take())
}

/// Returns false if the browser did not store `value`.
pub fn save(key: &str, version: u32, value: &impl Serialize) -> bool {
    let stored = json!({"version": version, "value": value}).to_string();
    get_local_storage().is_some_and(|local| local.set_item(&to_prefixed_key(key), &stored).is_ok())
}

pub fn remove(key: &str) {
    if let Some(local) = get_local_storage() {
        let _ = local.remove_item(&to_prefixed_key(key));
    }
}

fn to_prefixed_key(key: &str) -> String {
    format!("construe.{key}")
}

fn get_local_storage() -> Option<Storage> {
    window().local_storage().ok()?
}
