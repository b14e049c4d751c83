//! Tests that need real anvil and Kubo.

mod court;
mod demo;
mod differential;
mod jobs;
mod market_maker;
mod oracle;
mod probe;
mod proxy;
mod registry;
mod scheduler;
mod simulated;
mod summaries;
mod validation;
