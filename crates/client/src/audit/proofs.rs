//! Matches the storage proofs that a batch requested with the values that an audit turned out to need.

use alloy_primitives::{Address, B256};
use construe_protocol::audit::{StateLocation, StateProofs, StateValue, list_slots};
use construe_protocol::chain::AccountProof;

/// Whether the proofs of the slots in `requested` report the value of every slot in `state_values`.
pub(super) fn are_slots_reported(state_values: &[StateValue], requested: &[StateValue], proofs: &StateProofs) -> bool {
    let StateProofs::Available(_, proofs) = proofs else { return false };
    let mut reported = Vec::new();
    for (address, proof) in proofs {
        let entries = list_slots(*address, requested).into_iter().zip(&proof.storage_proof);
        reported.extend(entries.map(|(slot, entry)| (*address, slot, B256::from(entry.value))));
    }
    state_values.iter().all(|expected| match expected.location {
        StateLocation::Slot(slot) => reported.contains(&(expected.address, slot, expected.value)),
        StateLocation::CodeHash | StateLocation::Pointer(_) => true,
    })
}

/// Keeps one storage proof for each of `state_values`, in order. `None` if one of them is not in `requested`.
pub(super) fn retain_proofs(
    state_values: &[StateValue],
    requested: &[StateValue],
    proofs: &mut [(Address, AccountProof)],
) -> Option<()> {
    for (address, proof) in proofs {
        let (received, requested_slots) = (std::mem::take(&mut proof.storage_proof), list_slots(*address, requested));
        for slot in list_slots(*address, state_values) {
            let index = requested_slots.iter().position(|known| *known == slot)?;
            proof.storage_proof.extend(received.get(index).cloned());
        }
    }
    Some(())
}
