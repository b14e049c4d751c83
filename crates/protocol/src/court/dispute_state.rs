//! A market's dispute state, and the token vote that may override the court.

use alloy_primitives::{Address, B256, U256};
use serde::{Deserialize, Serialize};

use super::{Case, INVALID_MARKET, VoteStage, get_paid_outcome};
use crate::market::{StoragePacker, compute_mapping_slot};
use crate::terms::{TOO_EARLY, UNRESOLVABLE};

const VOTE_BOND_FACTOR: u128 = 4;

/// A market's dispute state, as `Court` stores it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MarketDisputeState {
    /// The bond of the case against the present verdict, or zero if it has none.
    #[serde(with = "crate::decimal")]
    pub bond: u128,
    /// The number of cases filed.
    #[serde(rename = "cases")]
    pub case_count: u32,
    /// The number of cases not yet closed.
    #[serde(rename = "openCases")]
    pub open_case_count: u32,
    /// The vote window starts after this second.
    #[serde(rename = "quietFrom")]
    pub vote_window_start: u32,
    /// The length of the vote window, in seconds.
    pub window: u32,
    /// The number of distinct outcomes that the panels have ordered, saturating at two.
    #[serde(rename = "changes")]
    pub change_count: u8,
    /// The first result that a panel ordered.
    pub ordered_outcome: u8,
    /// The stage of the vote.
    pub vote: VoteStage,
    /// The outcome that the vote carried, if it did.
    pub voted_outcome: u8,
    /// The account that called the vote, or zero.
    pub vote_caller: Address,
}

/// A token vote on a market's result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Poll {
    /// The time at which voting weights are read: the second before the market was created.
    pub weights_at: u32,
    /// The last second of the commit phase.
    pub commit_by: u32,
    /// The last second of the reveal phase.
    pub reveal_by: u32,
    /// The number of messages posted to voters.
    #[serde(rename = "messages")]
    pub message_count: u32,
    /// The outcome that stands unless the vote carries another.
    #[serde(rename = "standing")]
    pub standing_outcome: u8,
    /// The leading outcome so far.
    pub leader: u8,
    /// The minimum weight that a new outcome needs.
    pub quorum: U256,
    /// The total revealed weight.
    pub revealed: U256,
    /// The revealed weight of each outcome, followed by that of unresolvable.
    pub tallies: Vec<U256>,
    /// What the later times at which weights are also read derive from. A voter has the least. Protocol 1 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moments: Option<MomentSource>,
}

/// The inputs from which `Vote` draws the moments at which it reads weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MomentSource {
    /// The head of the closed case's log.
    pub seed: B256,
    /// When the case closed, in Unix seconds. Every moment is earlier.
    pub closed_at: u32,
}

/// One voter's state in a poll.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ballot {
    /// The voter's weight.
    pub weight: U256,
    /// The hash that the voter committed, if any.
    pub commitment: Option<B256>,
    /// The outcome that the voter revealed, if any.
    pub revealed: Option<u8>,
}

/// The phase of a poll at a given time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VotePhase {
    /// Voters submit commitments.
    Commit,
    /// Voters reveal their ballots.
    Reveal,
    /// `Court.closeVote` applies the result, if nobody has called it yet.
    Over,
}

impl MarketDisputeState {
    /// Returns the outcome that replaces the verdict's, if the panels or the vote changed it.
    pub fn get_changed_outcome(&self) -> Option<u8> {
        if self.vote == VoteStage::Carried { Some(self.voted_outcome) } else { self.get_ordered_outcome() }
    }

    /// Returns the outcome that the panels ordered, if they ordered exactly one.
    pub fn get_ordered_outcome(&self) -> Option<u8> {
        (self.change_count == 1).then_some(get_paid_outcome(self.ordered_outcome))
    }

    /// Whether the court found the market invalid, and no vote has replaced that result.
    pub fn is_invalid(&self) -> bool {
        self.change_count == 1 && self.ordered_outcome == INVALID_MARKET && self.vote != VoteStage::Carried
    }

    /// Whether the present verdict has a case, which is then the market's latest.
    pub fn has_case(&self) -> bool {
        self.bond != 0
    }

    /// Computes [`Self::get_ordered_outcome`] from `cases` alone. Under protocol 1, conflicting changes cancel.
    pub fn derive_ordered_outcome<'a>(cases: impl IntoIterator<Item = &'a Case>) -> Option<u8> {
        let results = cases.into_iter().filter_map(Case::get_changed_result);
        let mut outcomes = results.filter(|result| *result != TOO_EARLY).map(get_paid_outcome);
        outcomes.next().filter(|first| outcomes.all(|other| other == *first))
    }

    /// Returns the first and last second at which a vote can be called, if the deployment has a vote token.
    pub fn get_vote_window(&self) -> Option<(u64, u64)> {
        let start = u64::from(self.vote_window_start);
        let is_callable = self.has_case() && self.open_case_count == 0 && self.vote == VoteStage::None;
        is_callable.then_some((start + 1, start + u64::from(self.window)))
    }

    /// Returns the bond for calling a vote.
    pub fn get_vote_bond(&self) -> u128 {
        VOTE_BOND_FACTOR * self.bond
    }

    /// Returns the `(slot, word)` pairs of `Court` that hold this state.
    pub fn to_storage_slots(&self, market_id: u64) -> Vec<(B256, B256)> {
        let times = [self.case_count, self.open_case_count, self.vote_window_start, self.window];
        let bytes = [self.change_count, self.ordered_outcome, self.vote as u8, self.voted_outcome];
        let packer = times
            .into_iter()
            .fold(StoragePacker::default().push_uint(self.bond, 96), |packer, n| packer.push_uint(n, 32));
        let packer = bytes.into_iter().fold(packer, |packer, byte| packer.push_uint(byte, 8));
        packer.push_address(self.vote_caller).into_slots(compute_mapping_slot(market_id, 0))
    }
}

impl Poll {
    /// Returns the phase at `now`.
    pub fn get_phase(&self, now: u64) -> VotePhase {
        match now {
            _ if now <= self.commit_by.into() => VotePhase::Commit,
            _ if now <= self.reveal_by.into() => VotePhase::Reveal,
            _ => VotePhase::Over,
        }
    }

    /// Iterates over each outcome that a ballot may name, with its revealed weight.
    pub fn iter_tallies(&self) -> impl Iterator<Item = (u8, U256)> {
        let outcomes = (0..UNRESOLVABLE).take(self.tallies.len().saturating_sub(1));
        outcomes.chain([UNRESOLVABLE]).zip(self.tallies.iter().copied())
    }

    /// Returns the new outcome, if one has the quorum and two thirds of the revealed weight.
    pub fn get_carried_outcome(&self) -> Option<u8> {
        let carries = |weight: U256| weight >= self.quorum && weight >> 1 >= self.revealed.saturating_sub(weight);
        self.iter_tallies()
            .find(|(result, weight)| *result != self.standing_outcome && carries(*weight))
            .map(|(result, _)| result)
    }

    /// Returns the `(slot, word)` pairs of `Vote` that hold this poll and its tallies.
    pub fn to_storage_slots(&self, market_id: u64) -> Vec<(B256, B256)> {
        let times = [self.weights_at, self.commit_by, self.reveal_by, self.message_count];
        let packer = (times.into_iter().fold(StoragePacker::default(), |packer, time| packer.push_uint(time, 32)))
            .push_uint(self.tallies.len().saturating_sub(1), 8)
            .push_uint(self.standing_outcome, 8)
            .push_uint(self.leader, 8)
            .push_uint(self.quorum, 256)
            .push_uint(self.revealed, 256);
        let packer = match self.moments {
            Some(source) => packer.push_uint(U256::from_be_bytes(source.seed.0), 256).push_uint(source.closed_at, 32),
            None => packer,
        };
        let mut slots = packer.into_slots(compute_mapping_slot(market_id, 0));
        let tallies = B256::from(compute_mapping_slot(market_id, 1));
        let slot = |result| alloy_primitives::keccak256([B256::with_last_byte(result), tallies].concat());
        slots.extend(self.iter_tallies().map(|(result, weight)| (slot(result), weight.into())));
        slots
    }
}
