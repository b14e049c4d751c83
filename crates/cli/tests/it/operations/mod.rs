//! The commands and daemons on a plain anvil, behind a proxy that injects faults.

pub mod daemon;
mod executor;
mod faults;
pub mod fixture;
mod limits;
mod mempool;
mod proxy;
mod recipe;
mod transactions;
