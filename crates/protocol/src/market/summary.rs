//! Decodes the summaries that `Summaries.sol` packs: what searching, filtering and sorting need of each market.

use alloy_primitives::{Address, B256, U256};

use super::{DisputeStatus, Market, MarketError, OUTCOMES, PricePoint, RoundPhase};
use crate::terms::{Schedule, Terms};

const IS_FINAL: u8 = 1;
const IS_HALTED: u8 = 2;
const REPEATS_FRAMEWORK: u8 = 4;
const REPEATS_CREATOR: u8 = 8;
const HAS_RESOLUTION: u8 = 16;
const HAS_MOVE: u8 = 32;
/// A reserve has at most 80 bits, of which a summary keeps 32.
const MAX_RESERVE_SHIFT: u8 = 48;

/// Consecutive summaries, newest first, as they are fetched and cached.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SummaryPage {
    /// The id of the first market.
    pub newest_id: u64,
    /// The timestamp of the block at which the last of them was read.
    pub timestamp: u64,
    /// One reply of `Lens.summaries`, or several concatenated.
    pub packed: Vec<u8>,
}

impl SummaryPage {
    /// Decodes partial markets, from which the stage, the result, the volume, the cash and the daily move can be read.
    /// Their reserves are approximate, and their only texts are the question, topic, outcomes and subjects. They must
    /// not be audited, quoted or signed for.
    pub fn decode_markets(&self) -> Result<Vec<Market>, MarketError> {
        let mut reader =
            SummaryReader { bytes: &self.packed, framework_ids: [B256::ZERO; 256], creators: [Address::ZERO; 256] };
        let (mut markets, mut id) = (Vec::new(), self.newest_id);
        while !reader.bytes.is_empty() {
            markets.push(reader.read_market(id).filter(|_| id != 0).ok_or(MarketError::Inconsistent("summary"))?);
            id -= 1;
        }
        Ok(markets)
    }

    /// Encodes the page for a cache.
    pub fn to_bytes(&self) -> Vec<u8> {
        [&self.newest_id.to_be_bytes()[..], &self.timestamp.to_be_bytes(), &self.packed].concat()
    }

    /// Decodes the output of [`Self::to_bytes`].
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (newest_id, rest) = bytes.split_first_chunk()?;
        let (timestamp, packed) = rest.split_first_chunk()?;
        let (newest_id, timestamp) = (u64::from_be_bytes(*newest_id), u64::from_be_bytes(*timestamp));
        Some(Self { newest_id, timestamp, packed: packed.to_vec() })
    }
}

struct SummaryReader<'a> {
    bytes: &'a [u8],
    /// The last value with each low byte.
    framework_ids: [B256; 256],
    creators: [Address; 256],
}

impl<'a> SummaryReader<'a> {
    fn read_bytes(&mut self, length: usize) -> Option<&'a [u8]> {
        self.bytes.split_off(..length)
    }

    fn read_number(&mut self, length: usize) -> Option<u128> {
        Some(self.read_bytes(length)?.iter().fold(0, |number, byte| number << 8 | u128::from(*byte)))
    }

    fn read_u8(&mut self) -> Option<u8> {
        self.bytes.split_off_first().copied()
    }

    fn read_u32(&mut self) -> Option<u32> {
        Some(self.read_number(4)? as u32)
    }

    fn read_market(&mut self, id: u64) -> Option<Market> {
        let (flags, mut market) = (self.read_u8()?, Market { id, ..Market::default() });
        let has_flag = |flag| flags & flag != 0;
        let Market { terms, pool, reserves, .. } = &mut market;
        terms.framework_id = match has_flag(REPEATS_FRAMEWORK) {
            true => self.framework_ids[usize::from(self.read_u8()?)],
            false => B256::from_slice(self.read_bytes(32)?),
        };
        pool.creator = match has_flag(REPEATS_CREATOR) {
            true => self.creators[usize::from(self.read_u8()?)],
            false => Address::from_slice(self.read_bytes(20)?),
        };
        self.framework_ids[usize::from(terms.framework_id[31])] = terms.framework_id;
        self.creators[usize::from(pool.creator[19])] = pool.creator;

        (pool.is_final, pool.is_halted) = (has_flag(IS_FINAL), has_flag(IS_HALTED));
        pool.closes_at = self.read_u32()?;
        terms.resolution_time = pool.closes_at;
        terms.schedule = Some(Schedule { pool_closes_at: self.read_u32()?, ..Schedule::default() });
        (pool.created_at, pool.cash, pool.volume) = (self.read_u32()?, self.read_number(10)?, self.read_number(10)?);
        pool.outcomes = self.read_u8()?;
        let shift = self.read_u8().filter(|shift| *shift <= MAX_RESERVE_SHIFT)?;
        for _ in 0..pool.outcomes {
            reserves.push(self.read_number(4)?.max(1) << shift);
        }
        if has_flag(HAS_RESOLUTION) {
            self.read_resolution(&mut market)?;
        }
        if has_flag(HAS_MOVE) {
            self.read_history(&mut market)?;
        }
        let length = self.read_number(2)? as usize;
        market.terms = Terms::unpack_search_text(self.read_bytes(length)?, market.terms)?;
        let outcome_count = market.terms.outcomes.len();
        (OUTCOMES.contains(&outcome_count) && outcome_count == market.reserves.len()).then_some(market)
    }

    fn read_resolution(
        &mut self,
        Market { pool, resolution, dispute_status, progress, .. }: &mut Market,
    ) -> Option<()> {
        (pool.result, pool.dispute_window) = (self.read_u8()?, self.read_u32()?);
        (resolution.verdict_at, resolution.outcome) = (self.read_u32()?, self.read_u8()?);
        let &[phase, disputed, changed, outcome] = self.read_bytes(4)? else { return None };
        resolution.phase = RoundPhase::from_code(phase);
        let changed_outcome = (changed != 0).then_some(outcome);
        *dispute_status = DisputeStatus { disputed: disputed != 0, changed_outcome, case_count: 0 };
        (progress.timeout_at, progress.has_unread_result) = (self.read_u32()?, self.read_u8()? != 0);
        Some(())
    }

    fn read_history(&mut self, market: &mut Market) -> Option<()> {
        market.pool.tick_minutes = self.read_number(2)? as u16;
        for _ in 0..self.read_u8()? {
            let length = self.read_u8()?.into();
            let packed = U256::try_from_be_slice(self.read_bytes(length)?)?;
            market.history.push(PricePoint::unpack(packed, &market.pool, market.get_pool_closing_time()));
        }
        Some(())
    }
}
