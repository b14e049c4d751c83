//! Merges a round's two dossiers with the entries that earlier rounds cited. Mirrors `Merge.sol` and `Evidence.sol`.
//!
//! The three are queues. The one that has supplied the fewest bytes goes next, with a tie broken by hash, and offers
//! its first entry on the subject that it has supplied least often.

use alloy_primitives::{B256, Keccak256, keccak256};
use alloy_sol_types::SolValue;

use crate::judging::dossier::{Dossier, DossierEntry, MAX_ENTRIES, NO_EVIDENCE_ID, SECOND_NO_EVIDENCE_ID};

/// The dossier that a round's seats read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MergedDossier {
    /// The entries, with new ids.
    pub dossier: Dossier,
    /// Where each entry came from.
    pub origins: Vec<EntryOrigin>,
}

/// Who supplied an entry of a merged dossier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EntryOrigin {
    /// Whether each of the round's researchers found it.
    pub researchers: [bool; 2],
    /// Whether an earlier round cited it.
    pub was_cited: bool,
}

#[derive(Clone, Copy)]
struct Candidate<'a> {
    entry: &'a DossierEntry,
    /// Equal for duplicates.
    key: B256,
    size: usize,
    /// How many entries on this subject its queue has supplied.
    subject_count: usize,
}

struct Queue<'a> {
    candidates: Vec<Candidate<'a>>,
    supplied_bytes: usize,
}

/// Merges `dossiers` and the `carried` entries into at most `total_bytes` of prompt lines.
pub fn merge_dossiers(carried: &[DossierEntry], dossiers: [&Dossier; 2], total_bytes: u16) -> MergedDossier {
    let mut queues = [carried, &dossiers[0].entries, &dossiers[1].entries].map(Queue::new);
    let (mut merged, mut remaining_bytes) = (MergedDossier::default(), usize::from(total_bytes));
    while merged.origins.len() < MAX_ENTRIES {
        let entries = &merged.dossier.entries;
        let number = format!("e{}", entries.len() + 1);
        let has_no_evidence = entries.iter().any(DossierEntry::is_no_evidence);
        let get_id = |entry: &DossierEntry| match entry.id.as_str() {
            NO_EVIDENCE_ID if has_no_evidence => SECOND_NO_EVIDENCE_ID,
            NO_EVIDENCE_ID => NO_EVIDENCE_ID,
            _ => &number,
        };
        let offers = queues.iter().filter_map(|queue| {
            let fitting = queue.candidates.iter().filter(|it| it.size + get_id(it.entry).len() <= remaining_bytes);
            Some((queue.supplied_bytes, *fitting.min_by_key(|candidate| candidate.subject_count)?))
        });
        let Some((_, next)) = offers.min_by_key(|(supplied_bytes, offer)| (*supplied_bytes, offer.key)) else { break };

        let id = get_id(next.entry).to_owned();
        remaining_bytes -= next.size + id.len();
        let [was_cited, first, second] = queues.each_mut().map(|queue| queue.remove_duplicates(&next));
        merged.origins.push(EntryOrigin { researchers: [first, second], was_cited });
        merged.dossier.entries.push(DossierEntry { id, ..next.entry.clone() });
    }
    merged
}

impl MergedDossier {
    /// Returns what the next round inherits: the entries at the indexes in `cited`, and those cited before. An earlier
    /// round's silence says nothing about the pages as they are now, so it is left out.
    pub fn list_carried_entries(&self, cited: impl IntoIterator<Item = u16>) -> Vec<DossierEntry> {
        let cited: Vec<_> = cited.into_iter().collect();
        let entries = self.dossier.entries.iter().zip(&self.origins).zip(0..);
        let carried = entries.filter(|((_, origin), index)| origin.was_cited || cited.contains(index));
        carried.map(|((entry, _), _)| entry).filter(|entry| !entry.is_no_evidence()).cloned().collect()
    }

    /// Computes the Keccak-256 of the form in which the chain stores the dossier.
    pub fn compute_digest(&self) -> B256 {
        let mut hasher = Keccak256::new();
        for (entry, origin) in self.dossier.entries.iter().zip(&self.origins) {
            let DossierEntry { subject, tier, text, source, date, .. } = entry;
            let date = date.as_deref().unwrap_or_default();
            let flags = u8::from(entry.is_no_evidence()) | u8::from(origin.was_cited) << 1;
            // The harness bounds every length.
            hasher.update([flags, *tier, subject.len() as u8, date.len() as u8]);
            for length in [source.len(), text.len(), measure_size(entry)] {
                hasher.update((length as u16).to_be_bytes());
            }
            [subject, date, source, text].iter().for_each(|field| hasher.update(field));
        }
        hasher.finalize()
    }
}

impl<'a> Queue<'a> {
    fn new(entries: &'a [DossierEntry]) -> Self {
        let to_candidate = |entry: &'a DossierEntry| {
            let date = entry.date.as_deref().unwrap_or_default();
            let fields =
                (entry.id == NO_EVIDENCE_ID, u16::from(entry.tier), &entry.subject, date, &entry.source, &entry.text);
            Candidate { entry, key: keccak256(fields.abi_encode_params()), size: measure_size(entry), subject_count: 0 }
        };
        Self { candidates: entries.iter().map(to_candidate).collect(), supplied_bytes: 0 }
    }

    /// Returns whether the queue held `taken`, which then counts as supplied by it.
    fn remove_duplicates(&mut self, taken: &Candidate) -> bool {
        let count = self.candidates.len();
        self.candidates.retain(|candidate| candidate.key != taken.key);
        if self.candidates.len() == count {
            return false;
        }
        self.supplied_bytes += taken.size;
        for candidate in &mut self.candidates {
            candidate.subject_count += usize::from(candidate.entry.subject == taken.entry.subject);
        }
        true
    }
}

/// The size of the entry's line, excluding its id.
fn measure_size(entry: &DossierEntry) -> usize {
    entry.render_line().len() - entry.id.len()
}
