//! Reads Construe's contracts and builds their transactions.

pub mod court;
pub mod executors;
pub mod frameworks;
pub mod logs;
pub mod markets;
pub mod page_size;
pub mod portfolio;
pub mod transactions;
pub mod v1;
