//! Audit checks, their comparisons, and the builder that accumulates them.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::comparison::Comparison;

/// Identifies an audit check. Variants are in report order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum CheckKind {
    /// The framework archive hashes to its id and CID.
    Framework,
    /// The terms match the blob address in storage.
    Terms,
    /// The journal matches its hash chain head in storage.
    Journal,
    /// Each investigation's request binding matches the terms.
    Binding,
    /// Each dossier matches its CID and was accepted or rejected correctly.
    Dossier,
    /// The accepted dossier satisfies the framework's schema.
    Schema,
    /// Every dossier source is on the allowlist.
    Sources,
    /// Each judge prompt's hash and seed can be reproduced.
    Prompt,
    /// Each judge answer yields the recorded verdict or rejection.
    Harness,
    /// The verdict's citations and quote are in the dossier.
    Citations,
    /// Each round started in its time, merged its dossiers and counted its seats by the rules.
    Rounds,
    /// Each answer came from the market's model.
    Model,
    /// Each result came from an attested or listed executor.
    Attestation,
    /// Each case and the vote replay to the recorded outcome.
    Disputes,
    /// The final result is the last ruling.
    Payout,
    /// The resolution document matches the rest of the bundle.
    Document,
    /// The deployed bytecode matches the release.
    Code,
    /// The displayed state matches the audited state.
    Page,
    /// Merkle proofs link the state values to a block header.
    Proofs,
    /// Other RPC hosts agree with the first.
    Hosts,
}

/// The result of one check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum CheckStatus {
    /// Every comparison matches and no input is missing.
    Passed,
    /// No comparison differs, but an input is missing.
    Unknown,
    /// At least one comparison differs.
    Failed,
}

/// One audit check and its evidence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    /// Which check this is.
    #[serde(rename = "claim")]
    pub kind: CheckKind,
    /// The overall result.
    pub status: CheckStatus,
    /// The values that were compared.
    pub comparisons: Vec<Comparison>,
    /// Descriptions of the inputs that were unavailable.
    pub missing: Vec<String>,
}

impl Check {
    /// Whether this failure contradicts the chain. The contracts enforce every check but the schema and the model.
    pub fn is_mismatch(&self) -> bool {
        self.status == CheckStatus::Failed && !matches!(self.kind, CheckKind::Schema | CheckKind::Model)
    }
}

/// Accumulates checks in report order. A check with nothing recorded does not apply and is omitted.
#[derive(Clone, Debug, Default)]
pub(crate) struct ReportBuilder(pub Vec<Check>);

impl ReportBuilder {
    pub fn compare<T: PartialEq + Display>(&mut self, kind: CheckKind, subject: impl Display, expected: T, found: T) {
        self.add_comparison(kind, Comparison::new(subject, expected, found));
    }

    pub fn record_violation(
        &mut self,
        kind: CheckKind,
        subject: impl Display,
        expected: impl Display,
        found: impl Display,
    ) {
        self.add_comparison(kind, Comparison::from_violation(subject, expected, found));
    }

    pub fn record_missing_input(&mut self, kind: CheckKind, description: &str) {
        let check = self.get_or_insert_check(kind);
        if check.status == CheckStatus::Passed {
            check.status = CheckStatus::Unknown;
        }
        if !check.missing.iter().any(|known| known == description) {
            check.missing.push(description.to_owned());
        }
    }

    /// Returns `input`, recording it as missing under each of `kinds` if it is `None`.
    pub fn require_input<T>(&mut self, kinds: &[CheckKind], input: Option<T>, description: &str) -> Option<T> {
        if input.is_none() {
            kinds.iter().for_each(|kind| self.record_missing_input(*kind, description));
        }
        input
    }

    pub fn add_comparison(&mut self, kind: CheckKind, comparison: Comparison) {
        let check = self.get_or_insert_check(kind);
        if !comparison.is_match() {
            check.status = CheckStatus::Failed;
        }
        check.comparisons.push(comparison);
    }

    fn get_or_insert_check(&mut self, kind: CheckKind) -> &mut Check {
        let index = self.0.partition_point(|check| check.kind < kind);
        if self.0.get(index).is_none_or(|check| check.kind != kind) {
            self.0.insert(
                index,
                Check { kind, status: CheckStatus::Passed, comparisons: Vec::new(), missing: Vec::new() },
            );
        }
        &mut self.0[index]
    }
}
