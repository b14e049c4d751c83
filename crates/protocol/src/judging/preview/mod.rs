//! A preview of how a market would be judged, before it exists or closes. Nothing here mirrors a contract.

mod review;
mod what_if;

pub use self::review::{Finding, FindingKind, REVIEW_HEADING, Review, ReviewError, build_review_messages};
pub use self::what_if::{Evidence, EvidenceError, EvidenceKind, build_dossier};
