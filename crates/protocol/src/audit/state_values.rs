//! The code hashes and storage words that an audit depends on.

use alloy_primitives::{Address, B256};

use crate::bundle::{CaseFile, DisputeRecord};
use crate::deployment::Contracts;
use crate::market::{Pool, Resolution, compute_mapping_slot, pack_pool_slots, pack_resolution_slots};

/// One word of the chain's state that an audit relies on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StateValue {
    /// A description for reports.
    pub label: String,
    /// The contract that holds the value.
    pub address: Address,
    /// Where in the account the value is stored.
    pub location: StateLocation,
    /// The 32-byte value.
    pub value: B256,
}

/// The location of a [`StateValue`] in an account.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateLocation {
    /// The account's code hash.
    CodeHash,
    /// A slot whose low 20 bytes never change once they are set.
    Pointer(B256),
    /// A storage slot whose value may change.
    Slot(B256),
}

impl StateLocation {
    /// The storage slot, or `None` for the code hash.
    pub fn slot(self) -> Option<B256> {
        match self {
            Self::CodeHash => None,
            Self::Pointer(slot) | Self::Slot(slot) => Some(slot),
        }
    }
}

/// Returns the four slots that commit to a market's terms, journal, verdict and result.
pub fn list_market_values(contracts: &Contracts, id: u64, pool: &Pool, resolution: &Resolution) -> Vec<StateValue> {
    let (pool, resolution) = (pack_pool_slots(id, pool), pack_resolution_slots(id, resolution));
    let state_value = |name, address, location: fn(B256) -> StateLocation, (slot, value)| StateValue {
        label: format!("The {name} of market {id}"),
        address,
        location: location(slot),
        value,
    };
    vec![
        state_value("terms", contracts.market, StateLocation::Pointer, pool[0]),
        state_value("result", contracts.market, StateLocation::Slot, pool[1]),
        state_value("journal", contracts.resolver, StateLocation::Slot, resolution[0]),
        state_value("verdict", contracts.resolver, StateLocation::Slot, resolution[1]),
    ]
}

/// Returns the slots that commit to a market's cases and vote. One empty slot proves that it has neither.
pub fn list_court_values(contracts: &Contracts, id: u64, disputes: &DisputeRecord) -> Vec<StateValue> {
    let mut state_values = Vec::new();
    let mut add = |label: String, address: Address, slots: Vec<(B256, B256)>| {
        let state_value =
            |(slot, value)| StateValue { label: label.clone(), address, location: StateLocation::Slot(slot), value };
        state_values.extend(slots.into_iter().map(state_value));
    };
    let docket = disputes
        .state
        .map_or_else(|| vec![(compute_mapping_slot(id, 0).into(), B256::ZERO)], |state| state.to_storage_slots(id));
    add(format!("The docket of market {id}"), contracts.court, docket);
    for CaseFile { case, .. } in &disputes.cases {
        add(format!("Case {}", case.id), contracts.hearings, case.to_storage_slots());
    }
    if let Some(poll) = &disputes.poll {
        add(format!("The vote on market {id}"), contracts.vote, poll.to_storage_slots(id));
    }
    state_values
}

/// Returns the slots of `address` in `state_values`, in the order in which they are requested and proven.
pub fn list_slots(address: Address, state_values: &[StateValue]) -> Vec<B256> {
    state_values
        .iter()
        .filter(|state_value| state_value.address == address)
        .filter_map(|state_value| state_value.location.slot())
        .collect()
}
