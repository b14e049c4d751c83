//! The part of a protocol's rules that reads and replays the court.

use super::{Case, CaseLogRecord, CaseReplay, CourtDecoder, DisputedVerdict, ReplayError, lens, replay};
use crate::judging::budgets::Budgets;
use crate::judging::rules::Rules;

type ReplayCase =
    fn(&Rules, &Case, &[CaseLogRecord], Option<DisputedVerdict>, &Budgets) -> Result<CaseReplay, ReplayError>;

/// Reads and replays the cases of one protocol. Most markets have no case, so the site loads it on demand.
pub struct CourtRules {
    /// Decodes the replies of `CourtLens`.
    pub decoder: CourtDecoder,
    pub(crate) replay_case: ReplayCase,
}

pub(crate) static RULES: CourtRules = CourtRules { decoder: lens::DECODER, replay_case: replay::replay_case };
