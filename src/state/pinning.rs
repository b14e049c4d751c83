//! The stored pinning preference, which the settings page and the studio share.

/// The storage key and version of the Kubo RPC address. A Pinata key is never stored.
pub const KUBO_API: (&str, u32) = ("kuboApi", 1);
