//! The court of protocol 1, in which each case has one claimant and one respondent.

mod lens;
mod limits;
mod prompt;
mod replay;
mod replies;

use crate::court::CourtRules;

/// Slots 0 to 2 are the claimant's exhibits, 3 to 5 the respondent's, and 6 the appellant's.
const EXHIBIT_SLOTS: usize = 7;
const EXHIBITS_PER_SIDE: usize = 3;
/// How many of a verdict's cited entries a panel reads.
const MAX_CITED_ENTRIES: usize = 3;

pub(crate) static RULES: CourtRules = CourtRules { decoder: lens::DECODER, replay_case: replay::replay_case };
