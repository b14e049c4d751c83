//! A map that tasks can share without holding a lock across an await.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A mutex-protected map whose lookups return clones.
pub struct SharedCache<K, V>(Mutex<BTreeMap<K, V>>);

impl<K, V> Default for SharedCache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Ord, V: Clone> SharedCache<K, V> {
    pub fn get(&self, key: &K) -> Option<V> {
        lock_ignoring_poison(&self.0).get(key).cloned()
    }

    pub fn insert(&self, key: K, value: V) {
        lock_ignoring_poison(&self.0).insert(key, value);
    }

    pub fn clear(&self) {
        lock_ignoring_poison(&self.0).clear();
    }
}

/// Ignores poisoning, because no panic leaves the data behind these locks inconsistent.
pub fn lock_ignoring_poison<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
