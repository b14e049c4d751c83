//! Construe's types and rules. Nothing here uses the network or the clock.

#![warn(missing_docs)]

pub mod abi;
pub mod address;
pub mod amount;
pub mod audit;
mod builds;
pub mod bundle;
pub mod chain;
mod collateral;
mod comparison;
pub mod court;
pub mod decimal;
pub mod deployment;
pub mod framework;
pub mod ipfs;
pub mod json_size;
pub mod judging;
pub mod market;
pub mod releases;
pub mod report;
pub mod resolution;
pub mod terms;
pub mod v1;
pub mod version;
