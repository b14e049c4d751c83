//! One module for each command.

pub mod claim;
pub mod credit;
pub mod deploy;
pub mod devnet;
pub mod dispute;
pub mod executor;
pub mod framework;
pub mod hash;
pub mod ipfs;
pub mod market;
pub mod operate;
pub mod order;
pub mod portfolio;
pub mod publish;
pub mod resolve;
pub mod verify;
pub mod watch;
