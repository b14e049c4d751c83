//! An emulator of Ritual's block builder and executors, written from Ritual's published contracts and documentation.
//!
//! anvil mines only on the [`Builder`]'s request. The builder simulates every transaction first. A transaction that
//! calls an async precompile is held, and replayed when the executor has a result.

mod builder;
mod config;
mod emulator;
mod error;
mod job;
mod lifecycle;
mod mempool;
mod output;
mod pricing;
mod request;
mod secrets;
pub mod services;
mod simulation;
pub mod system;
mod transaction;
pub mod wire;

pub use builder::{Builder, DroppedItem};
pub use config::{ChainConfig, JobIdScheme};
pub use emulator::Emulator;
pub use error::{EmulatorError, ValidationError};
pub use output::InjectedFault;
pub use system::{CHAIN_ID, MODEL, SUBSTITUTE_MODEL};
