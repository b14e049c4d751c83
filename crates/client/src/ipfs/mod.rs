//! Verified reads from IPFS gateways, and pinning.

pub mod gateways;
pub mod pinning;
#[cfg(not(target_arch = "wasm32"))]
pub mod site;
