//! What the models read and what their replies are worth: prompts, their budgets, sources and the harness.

pub mod allowlist;
pub mod budgets;
pub mod dossier;
pub mod escape;
pub mod harness;
pub mod invisible;
pub mod json;
pub mod merge;
pub mod panel;
pub mod preview;
pub mod prompt;
pub mod quotation;
pub(crate) mod render;
pub mod round;
pub mod rules;
pub(crate) mod scan;
pub mod seat;
pub mod source_lists;
