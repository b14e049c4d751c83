//! Browser services and reactive primitives. This layer imports no other part of the app.

pub mod browser;
pub mod cache_storage;
pub mod canvas;
pub mod lazy_chunk;
pub mod notification;
pub mod remote;
pub mod router;
pub mod scroll;
pub mod storage;
pub mod task;
