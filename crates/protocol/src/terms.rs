//! A market's fixed terms, and the compact form in which the chain stores them.

use alloy_primitives::{B256, U256, keccak256};
use alloy_sol_types::SolValue;
use serde::{Deserialize, Serialize};

/// The result of a market that cannot be decided. Every account's net deposit is refunded.
pub const UNRESOLVABLE: u8 = 255;
/// The finding of a dispute that an early verdict came too early. It is never a market's result.
pub const TOO_EARLY: u8 = 254;

const HEADER_BYTES: usize = 50;
/// Precedes a packed [`Schedule`]. Protocol 1's question starts at that offset, and cannot hold a control character.
const PROTOCOL_MARKER: u8 = 2;
const SCHEDULE_BYTES: usize = 9;
const DAY: u32 = 86_400;
const FIELD_SEPARATOR: &str = "\u{1e}";
const ITEM_SEPARATOR: &str = "\u{1f}";

/// The parameters that are fixed when a market is created.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Terms {
    /// The question that the market asks.
    pub question: String,
    /// The resolution criteria. May be empty.
    pub criteria: String,
    /// The category under which the market is listed. May be empty.
    pub topic: String,
    /// The outcome labels. A binary market has No at 0 and Yes at 1.
    pub outcomes: Vec<String>,
    /// The id of the framework that judges the market.
    pub framework_id: B256,
    /// The URL prefixes that evidence may come from.
    pub source_allowlist: Vec<String>,
    /// The prefix that precedes an entry's id in a citation.
    pub dossier_path_prefix: String,
    /// The subjects that dossier entries may be about.
    pub dossier_subjects: Vec<String>,
    /// When trading closes and resolution may start, in Unix seconds.
    pub resolution_time: u32,
    /// How long a verdict can be disputed, in seconds.
    pub dispute_window: u32,
    /// The trading fee, in basis points.
    pub fee_bps: u16,
    /// The model that investigates and judges.
    pub model: String,
    /// Ritual's id for the research agent.
    pub cli_type: u16,
    /// The research agent's turn limit.
    pub max_turns: u16,
    /// The research agent's token limit.
    pub max_tokens: u32,
    /// `None` in protocol 1.
    #[serde(flatten)]
    pub schedule: Option<Schedule>,
}

/// The terms that determine when the pool stops quoting and when a round can start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Schedule {
    /// Seconds from the close of trading until the first round can start.
    pub research_delay: u32,
    /// When the pool stops quoting, in Unix seconds.
    pub pool_closes_at: u32,
    /// Whether anyone may bond a round before the close.
    pub early_resolution: bool,
}

impl Schedule {
    /// The default of `research_delay`.
    pub const DEFAULT_RESEARCH_DELAY: u32 = DAY;

    /// The defaults for a market that is created at `created_at` and closes at `resolution_time`. Its pool closes a
    /// day earlier, or a tenth of the market's lifetime earlier if that is shorter.
    pub fn with_defaults(created_at: u64, resolution_time: u32) -> Self {
        let lifetime = resolution_time.saturating_sub(u32::try_from(created_at).unwrap_or(u32::MAX));
        Self {
            research_delay: Self::DEFAULT_RESEARCH_DELAY,
            pool_closes_at: resolution_time - DAY.min(lifetime / 10),
            early_resolution: false,
        }
    }

    fn pack(self) -> Vec<u8> {
        let (delay, close) = (self.research_delay.to_be_bytes(), self.pool_closes_at.to_be_bytes());
        [&[PROTOCOL_MARKER][..], &delay, &close, &[self.early_resolution.into()]].concat()
    }

    /// Splits the bytes after the header into the schedule, if they start with one, and the texts.
    fn split_packed(packed: &[u8]) -> Result<(Option<Self>, &[u8]), TermsError> {
        let Some(rest) = packed.strip_prefix(&[PROTOCOL_MARKER]) else { return Ok((None, packed)) };
        let Some((&[d0, d1, d2, d3, c0, c1, c2, c3, flag @ (0 | 1)], texts)) =
            rest.split_first_chunk::<SCHEDULE_BYTES>()
        else {
            return Err(TermsError::InvalidSchedule);
        };
        let schedule = Self {
            research_delay: u32::from_be_bytes([d0, d1, d2, d3]),
            pool_closes_at: u32::from_be_bytes([c0, c1, c2, c3]),
            early_resolution: flag == 1,
        };
        Ok((Some(schedule), texts))
    }
}

/// Why stored terms cannot be decoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TermsError {
    /// They have only this many bytes.
    #[error("the stored terms are {0} bytes, shorter than their {HEADER_BYTES}-byte header")]
    TooShort(usize),
    /// The bytes after the protocol marker are not a schedule.
    #[error("the stored terms' schedule is shorter than {SCHEDULE_BYTES} bytes, or its flag is not 0 or 1")]
    InvalidSchedule,
    /// The text fields are not UTF-8.
    #[error("the stored terms are not UTF-8")]
    NotUtf8(#[from] std::str::Utf8Error),
    /// They have this many text fields.
    #[error("the stored terms have {0} text fields instead of 8")]
    FieldCount(usize),
}

fn split_items(field: &str) -> Vec<String> {
    field.split(ITEM_SEPARATOR).map(str::to_owned).collect()
}

impl Terms {
    /// Encodes the terms as `Market` stores them: a fixed header, the schedule, then the texts between ASCII
    /// separators.
    pub fn pack(&self) -> Vec<u8> {
        let texts: [&str; 8] = [
            &self.question,
            &self.criteria,
            &self.topic,
            &self.outcomes.join(ITEM_SEPARATOR),
            &self.source_allowlist.join(ITEM_SEPARATOR),
            &self.dossier_path_prefix,
            &self.dossier_subjects.join(ITEM_SEPARATOR),
            &self.model,
        ];
        [
            self.framework_id.as_slice(),
            &self.resolution_time.to_be_bytes(),
            &self.dispute_window.to_be_bytes(),
            &self.fee_bps.to_be_bytes(),
            &self.cli_type.to_be_bytes(),
            &self.max_turns.to_be_bytes(),
            &self.max_tokens.to_be_bytes(),
            &self.schedule.map(Schedule::pack).unwrap_or_default(),
            texts.join(FIELD_SEPARATOR).as_bytes(),
        ]
        .concat()
    }

    /// Decodes the output of [`Terms::pack`].
    pub fn unpack(packed: &[u8]) -> Result<Self, TermsError> {
        let (header, rest) = packed.split_first_chunk::<HEADER_BYTES>().ok_or(TermsError::TooShort(packed.len()))?;
        let (schedule, texts) = Schedule::split_packed(rest)?;
        let fields: Vec<&str> = std::str::from_utf8(texts)?.split(FIELD_SEPARATOR).collect();
        let [question, criteria, topic, outcomes, sources, prefix, subjects, model] = fields[..] else {
            return Err(TermsError::FieldCount(fields.len()));
        };
        let u16_at = |offset: usize| u16::from_be_bytes([header[offset], header[offset + 1]]);
        let u32_at = |offset: usize| u32::from(u16_at(offset)) << 16 | u32::from(u16_at(offset + 2));
        Ok(Self {
            question: question.to_owned(),
            criteria: criteria.to_owned(),
            topic: topic.to_owned(),
            outcomes: split_items(outcomes),
            framework_id: B256::from_slice(&header[..32]),
            source_allowlist: split_items(sources),
            dossier_path_prefix: prefix.to_owned(),
            dossier_subjects: split_items(subjects),
            resolution_time: u32_at(32),
            dispute_window: u32_at(36),
            fee_bps: u16_at(40),
            model: model.to_owned(),
            cli_type: u16_at(42),
            max_turns: u16_at(44),
            max_tokens: u32_at(46),
            schedule,
        })
    }

    /// Returns `base` with the fields that `TermsCodec.getSearchText` packs in `text`.
    pub(crate) fn unpack_search_text(text: &[u8], base: Self) -> Option<Self> {
        let mut fields = std::str::from_utf8(text).ok()?.split(FIELD_SEPARATOR);
        Some(Self {
            question: fields.next()?.to_owned(),
            topic: fields.next()?.to_owned(),
            outcomes: split_items(fields.next()?),
            dossier_subjects: split_items(fields.next()?),
            ..base
        })
    }

    /// Returns the label of outcome `result`, or "Unresolvable".
    pub fn get_outcome_label(&self, result: u8) -> &str {
        self.outcomes.get(usize::from(result)).map_or("Unresolvable", String::as_str)
    }

    /// Returns the earliest start of round 1, in Unix seconds.
    pub fn get_first_round_time(&self) -> u32 {
        self.resolution_time.saturating_add(self.schedule.unwrap_or_default().research_delay)
    }

    /// Returns the latest start of an early round, if the terms allow one. A later one would avoid the research delay.
    pub fn get_last_early_time(&self) -> u32 {
        self.resolution_time.saturating_sub(self.schedule.unwrap_or_default().research_delay)
    }

    /// Calls [`compute_request_binding`] with these terms.
    pub fn compute_request_binding(&self, market_id: u64) -> B256 {
        compute_request_binding(U256::from(market_id), self.framework_id, &self.question, &self.source_allowlist)
    }
}

/// Computes the hash of the market, framework, question and sources that `startInvestigation` commits to.
pub fn compute_request_binding(
    market_id: U256,
    framework_id: B256,
    question: &str,
    source_allowlist: &[String],
) -> B256 {
    keccak256((market_id, framework_id, question, source_allowlist).abi_encode_params())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_terms(schedule: Option<Schedule>) -> Terms {
        let items = vec!["a".to_owned()];
        let (outcomes, source_allowlist, dossier_subjects) = (items.clone(), items.clone(), items);
        Terms {
            question: "Why?".to_owned(),
            outcomes,
            source_allowlist,
            dossier_subjects,
            schedule,
            ..Terms::default()
        }
    }

    #[test]
    fn terms_of_both_protocols_round_trip_through_bytes_and_json() {
        let schedule = Schedule { research_delay: 0x1e1f, pool_closes_at: 0xff00_1e02, early_resolution: true };
        for terms in [None, Some(schedule)].map(build_terms) {
            assert_eq!(Terms::unpack(&terms.pack()).as_ref(), Ok(&terms));
            let json = serde_json::to_value(&terms).unwrap();
            assert_eq!(json.get("researchDelay").is_some(), terms.schedule.is_some());
            assert_eq!(serde_json::from_value::<Terms>(json).unwrap(), terms);
        }
    }

    #[test]
    fn rejects_a_truncated_schedule_and_an_invalid_flag() {
        let mut packed = build_terms(Some(Schedule::default())).pack();
        assert_eq!(Terms::unpack(&packed[..HEADER_BYTES + SCHEDULE_BYTES]), Err(TermsError::InvalidSchedule));
        packed[HEADER_BYTES + SCHEDULE_BYTES] = 2;
        assert_eq!(Terms::unpack(&packed), Err(TermsError::InvalidSchedule));
    }

    #[test]
    fn the_pool_closes_a_day_or_a_tenth_of_the_lifetime_before_the_market() {
        let get_pool_close = |lifetime| Schedule::with_defaults(1_000, 1_000 + lifetime).pool_closes_at - 1_000;
        assert_eq!([3_600, 10 * DAY, 30 * DAY].map(get_pool_close), [3_240, 9 * DAY, 29 * DAY]);
    }
}
