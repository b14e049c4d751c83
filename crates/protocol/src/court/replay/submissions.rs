//! Adds a case's submissions and snapshots to its record. Mirrors `CaseRecords.sol`.

use super::contributions::Contributions;
use super::readings::Reading;
use super::{ExhibitSnapshot, FiledExhibit, Submission};
use crate::court::record::{Record, Section, format_host};
use crate::court::{
    CaseDetails, CheckResult, DisputedVerdict, INVALID_MARKET, LineKind, RecordLine, Ruling, SLOTS_PER_SUBMISSION,
};
use crate::ipfs::sha256;
use crate::judging::escape;

const MAX_RATIONALE_BYTES: usize = 1_000;

/// Whose side a submission's lines are on.
#[derive(Clone, Debug)]
struct Side {
    origin: String,
    /// The sections of its evidence, and of its other lines.
    sections: (Section, Section),
}

/// The record of a case and its findings, as they grow during a replay.
#[derive(Debug, Default)]
pub(super) struct CaseRecord {
    pub record: Record,
    pub details: CaseDetails,
    pub submissions: Vec<Submission>,
    pub contributions: Contributions,
    sides: Vec<Side>,
    checked_entries: u32,
    /// How many of the framework, the judge's rationale and the sources have been added.
    prepared_count: usize,
}

impl CaseRecord {
    pub fn new(details: CaseDetails) -> Self {
        Self { details, contributions: Contributions::new(details.verdict_outcome), ..Self::default() }
    }

    /// Adds `submission`. `code` is the result that it asks for, or the `Ruling` for its side in a two-party case.
    /// Returns the slots that need a snapshot.
    pub fn add_submission(&mut self, submission: Submission, code: u8) -> Vec<u32> {
        let index = self.details.submission_count;
        let side = self.get_side(&submission, code);
        self.details.submission_count += 1;
        self.details.has_invalid_claim |= submission.result == Some(INVALID_MARKET);
        let statement =
            RecordLine::new(&format!("s{}", index + 1), LineKind::Argument, &side.origin, &submission.statement);
        self.record.add_document(side.sections.1, statement);

        let mut slots = Vec::new();
        for (slot, filed) in (index * SLOTS_PER_SUBMISSION..).zip(&submission.exhibits) {
            let bit = get_entry_bit(filed);
            let has_secret_name =
                [&filed.exhibit.url, &filed.exhibit.passage].into_iter().any(|text| escape::contains_secret_name(text));
            if self.checked_entries & bit == 0 && !has_secret_name {
                self.checked_entries |= bit;
                self.details.unreadable_entries &= !bit;
                slots.push(slot);
            }
        }
        self.submissions.push(submission);
        self.sides.push(side);
        slots
    }

    pub fn get_exhibit(&mut self, slot: u32) -> Option<&mut FiledExhibit> {
        let submission = self.submissions.get_mut((slot / SLOTS_PER_SUBMISSION) as usize)?;
        submission.exhibits.get_mut((slot % SLOTS_PER_SUBMISSION) as usize)
    }

    /// Records the final `reading` of the exhibit in `slot`, or that its page is unreadable.
    pub fn add_snapshot(&mut self, slot: u32, reading: Option<&Reading>) -> Option<()> {
        let finding = reading.map_or(Some(CheckResult::Failed), |reading| reading.code.try_into().ok())?;
        let filed = self.get_exhibit(slot)?;
        filed.finding = Some(finding);
        filed.snapshot = reading.filter(|_| finding == CheckResult::Passed).map(|reading| ExhibitSnapshot {
            excerpt: String::from_utf8_lossy(&reading.text).into(),
            sha256: sha256(&reading.text),
            reported_by: reading.executor,
            time: reading.time,
            changed: false,
        });

        let (filed, index) = (filed.clone(), slot / SLOTS_PER_SUBMISSION);
        let (Side { origin, sections }, bit) = (&self.sides[index as usize], get_entry_bit(&filed));
        let (kind, text) = match (&filed.snapshot, finding) {
            (Some(snapshot), _) => {
                (if filed.is_unlisted { LineKind::Context } else { LineKind::Evidence }, snapshot.excerpt.as_str())
            }
            (None, CheckResult::Absent) if bit != 0 => {
                self.details.struck_entries |= bit;
                self.contributions.record_strike(&self.submissions, index as usize);
                return Some(());
            }
            (None, _) if bit != 0 || sections.0 == Section::Research => {
                self.details.unreadable_entries |= bit;
                self.checked_entries &= !bit;
                return Some(());
            }
            (None, CheckResult::Absent) => (LineKind::Argument, "The cited passage is not on this page."),
            (None, _) => (LineKind::Argument, "This page could not be read."),
        };
        let origin =
            filed.challenged_entry.map_or_else(|| origin.clone(), |entry| format!("page of e{}", u16::from(entry) + 1));
        let id = format!("x{}.{}", index + 1, slot % SLOTS_PER_SUBMISSION + 1);
        let line = RecordLine::new(&id, kind, &format!("{origin}, {}", format_host(&filed.exhibit.url)), text);
        self.record.add_document(if kind == LineKind::Evidence { sections.0 } else { sections.1 }, line);
        Some(())
    }

    /// Adds the texts of the market that the next panel needs, unless an earlier one did.
    pub fn add_market_texts(&mut self, verdict: DisputedVerdict) {
        let rationale = escape::truncate_text(&verdict.judgment.rationale, MAX_RATIONALE_BYTES);
        let sources = verdict.terms.source_allowlist.join(" ");
        let documents = [
            (Section::Framework, RecordLine::new("f1", LineKind::Context, "framework", verdict.judge)),
            (Section::ArgumentsFor, RecordLine::new("j1", LineKind::Argument, "judge", &rationale)),
            (Section::Framework, RecordLine::new("f2", LineKind::Context, "sources", &sources)),
        ];
        let count = if self.details.has_invalid_claim { 3 } else { 2 };
        for (section, line) in documents.into_iter().take(count).skip(self.prepared_count) {
            self.record.add_document(section, line);
        }
        self.prepared_count = count;
    }

    fn get_side(&self, submission: &Submission, code: u8) -> Side {
        let (origin, is_defense) = match (submission.role, submission.result) {
            (None, _) => return Side { origin: "court".to_owned(), sections: (Section::Research, Section::Research) },
            (_, Some(result)) => {
                let offset = u16::from(result == INVALID_MARKET);
                let number = if result < INVALID_MARKET {
                    result.into()
                } else {
                    u16::from(self.details.outcome_count) + offset
                };
                (format!("for {number}"), result == self.details.verdict_outcome)
            }
            _ if code == Ruling::Respondent as u8 => ("respondent".to_owned(), true),
            _ => ("claimant".to_owned(), false),
        };
        let sections = match is_defense {
            true => (Section::EvidenceFor, Section::ArgumentsFor),
            false => (Section::EvidenceAgainst, Section::ArgumentsAgainst),
        };
        Side { origin, sections }
    }
}

fn get_entry_bit(filed: &FiledExhibit) -> u32 {
    filed.challenged_entry.map_or(0, |index| 1_u32.unbounded_shl(index.into()))
}
