//! The state that pages share, and the formatters that depend on it. This layer renders nothing.

pub mod account;
pub mod catalogue;
pub mod chain;
pub mod court;
pub mod deployments;
pub mod format;
pub mod frameworks;
pub mod market;
pub mod notification_settings;
pub mod orders;
pub mod pinning;
pub mod provider;
pub mod ranking;
pub mod route;
pub mod search;
pub mod trades;
pub mod watchlist;
