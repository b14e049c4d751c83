//! Finds a protocol's rules and decoders. A call links every protocol's, so the app calls only from its lazy chunk.

use crate::court::{self, Case, CaseLogRecord, CaseReplay, CourtDecoder, CourtRules, DisputedVerdict, ReplayError};
use crate::judging::budgets::Budgets;
use crate::judging::rules::{self, Rules};
use crate::market::{CURRENT_LENS_DECODER, LensDecoder};
use crate::v1;
use crate::version::Protocol;

/// The rules that the contracts of `protocol` enforce.
pub fn get_rules(protocol: Protocol) -> &'static Rules {
    match protocol {
        Protocol::V1 => &v1::RULES,
        Protocol::V2 => &rules::CURRENT,
    }
}

/// The decoder for the replies of `protocol`'s `Lens`.
pub fn get_lens_decoder(protocol: Protocol) -> &'static LensDecoder {
    match protocol {
        Protocol::V1 => &v1::LENS_DECODER,
        Protocol::V2 => &CURRENT_LENS_DECODER,
    }
}

/// The decoder for the replies of `protocol`'s `CourtLens`.
pub fn get_court_decoder(protocol: Protocol) -> &'static CourtDecoder {
    &get_court_rules(protocol).decoder
}

fn get_court_rules(protocol: Protocol) -> &'static CourtRules {
    match protocol {
        Protocol::V1 => &v1::court::RULES,
        Protocol::V2 => &court::RULES,
    }
}

impl CaseReplay {
    /// Replays `records`. A market case requires `verdict`. Any error but a missing input means that the log is invalid.
    pub fn from_log(
        rules: &Rules,
        case: &Case,
        records: &[CaseLogRecord],
        verdict: Option<DisputedVerdict>,
        budgets: &Budgets,
    ) -> Result<Self, ReplayError> {
        if case.is_market_case() && verdict.is_none() {
            return Err(ReplayError::NoVerdict);
        }
        let court = get_court_rules(rules.protocol);
        (court.replay_case)(rules, case, records, verdict.filter(|_| case.is_market_case()), budgets)
    }
}
