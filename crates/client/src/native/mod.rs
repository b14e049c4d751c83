//! What needs a private key or a file system, and so is not built for the browser.

pub mod atomic_file;
pub mod deploy;
pub mod ritual;
pub mod ritual_secret;
pub mod signer;
