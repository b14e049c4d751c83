//! Checks that each part of a bundle is the one that storage commits to.

use alloy_primitives::B256;
use serde_json::Value;

use super::check::ReportBuilder;
use super::{CheckKind, FrameworkCache};
use crate::bundle::{Bundle, JournalRecord, ResolutionDocument};
use crate::comparison::Labelled;
use crate::framework::Framework;
use crate::ipfs::{sha256, to_raw_cid};
use crate::market::{Step, StepKind, compute_blob_address, compute_journal_head};
use crate::resolution::Round;
use crate::terms::{Terms, UNRESOLVABLE};

pub(super) const TERMS: &str = "the market's terms";
pub(super) const STATE: &str = "the market's storage";
pub(super) const JOURNAL: &str = "the whole journal";
pub(super) const ORIGIN: &str = "the deployment's addresses";
pub(super) const DISPUTES: &str = "the court's whole record of the market";
pub(super) const FRAMEWORK: &str = "the framework's archive";

/// Returns the bundle's framework even if its hash is wrong, so that later checks can still run.
pub(super) fn check_framework<'a>(
    builder: &mut ReportBuilder,
    bundle: &Bundle,
    cache: &'a mut FrameworkCache,
) -> Option<&'a Framework> {
    let archive = builder.require_input(&[CheckKind::Framework], bundle.framework.as_ref(), FRAMEWORK)?;
    let framework = cache.get_or_parse(&archive.tarball);
    let id = framework.map_or_else(|| sha256(&archive.tarball), Framework::id);
    if let Some(terms) = builder.require_input(&[CheckKind::Framework], bundle.terms.as_ref(), TERMS) {
        builder.compare(CheckKind::Framework, "Framework id", terms.framework_id, id);
    }
    builder.compare(CheckKind::Framework, "CID", &archive.cid, &to_raw_cid(id).to_string());
    framework
}

pub(super) fn check_terms(builder: &mut ReportBuilder, bundle: &Bundle) -> Option<()> {
    let terms = builder.require_input(&[CheckKind::Terms], bundle.terms.as_ref(), TERMS)?;
    let state = builder.require_input(&[CheckKind::Terms], bundle.state, STATE)?;
    let origin = builder.require_input(&[CheckKind::Terms], bundle.deployment, ORIGIN)?;
    let packed = terms.pack();
    builder.compare(
        CheckKind::Terms,
        "Address of the terms",
        state.terms,
        compute_blob_address(origin.contracts.market, &packed),
    );
    // With a separator inside a text, other terms would pack to the same bytes.
    if Terms::unpack(&packed).as_ref() != Ok(terms) {
        builder.record_violation(CheckKind::Terms, "Separator characters in the texts", "none", "some");
    }
    Some(())
}

/// Returns the journal, or `None` if steps are missing, since a replay would report the gaps as mismatches.
pub(super) fn check_journal<'a>(builder: &mut ReportBuilder, bundle: &'a Bundle) -> Option<&'a [JournalRecord]> {
    let journal = builder.require_input(&[CheckKind::Journal], bundle.journal.as_deref(), JOURNAL)?;
    if let Some(state) = builder.require_input(&[CheckKind::Journal], bundle.state, STATE) {
        let head = compute_journal_head(journal.iter().map(|record| &record.step));
        if head != state.journal_head && journal.len() < state.steps as usize {
            builder.record_missing_input(CheckKind::Journal, JOURNAL);
            return None;
        }
        builder.compare(CheckKind::Journal, "Head of the hash chain", state.journal_head, head);
        builder.compare(CheckKind::Journal, "Steps", state.steps as usize, journal.len());
    }
    for (record, number) in journal.iter().zip(1..) {
        let is_dossier = matches!(record.step.kind, StepKind::DossierAccepted | StepKind::DossierRejected);
        let kind = if is_dossier { CheckKind::Dossier } else { CheckKind::Journal };
        let Some(body) = builder.require_input(&[kind], record.get_text(), &format!("the text of step {number}"))
        else {
            continue;
        };
        let (expected, found) = (record.step.text_hash, hash_text(body));
        if is_dossier && !expected.is_zero() {
            let subject = format_args!("CID in {}", label_step(&record.step));
            builder.compare(kind, subject, to_raw_cid(expected), to_raw_cid(found));
        } else if !(expected.is_zero() && found.is_zero()) {
            builder.compare(kind, format_args!("SHA-256 of the text of step {number}"), expected, found);
        }
    }
    Some(journal)
}

pub(super) fn hash_text(text: &[u8]) -> B256 {
    if text.is_empty() { B256::ZERO } else { sha256(text) }
}

pub(super) fn check_payout(builder: &mut ReportBuilder, bundle: &Bundle) -> Option<()> {
    let state = builder.require_input(&[CheckKind::Payout], bundle.state, STATE)?;
    if !state.is_final {
        return (state.result != 0)
            .then(|| builder.compare(CheckKind::Payout, "The result before it is final", 0, state.result));
    }
    let changed_to =
        builder.require_input(&[CheckKind::Payout], bundle.get_complete_disputes(), DISPUTES)?.get_changed_outcome();
    let ruling = if state.verdict_at == 0 { UNRESOLVABLE } else { changed_to.unwrap_or(state.outcome) };
    let format_result = |result| label_outcome(bundle.terms.as_ref(), result);
    builder.compare(CheckKind::Payout, "The result that is paid", format_result(ruling), format_result(state.result));
    Some(())
}

/// Returns a text such as "round 2, seat 4", or "attempt 1" in protocol 1.
pub(super) fn label_step(step: &Step) -> String {
    let Some(seat) = step.seat else { return format!("attempt {}", step.attempt) };
    let round = if step.attempt == 0 { "the early round".to_owned() } else { format!("round {}", step.attempt) };
    format!("{round}, {} {}", if step.kind.is_research() { "researcher" } else { "seat" }, u16::from(seat) + 1)
}

pub(super) fn label_outcome(terms: Option<&Terms>, outcome: u8) -> Labelled<u8> {
    Labelled(outcome, format!("{} ({outcome})", terms.map_or("Outcome", |terms| terms.get_outcome_label(outcome))))
}

pub(super) fn label_optional_outcome(terms: Option<&Terms>, outcome: Option<u8>) -> Labelled<Option<u8>> {
    Labelled(outcome, outcome.map_or("none".to_owned(), |outcome| label_outcome(terms, outcome).1))
}

/// `rounds` is `None` if a step is missing from the journal.
pub(super) fn check_document(builder: &mut ReportBuilder, bundle: &Bundle, rounds: Option<&[Round]>) -> Option<()> {
    if let Some(path) = &bundle.unchecked_path {
        builder.record_violation(CheckKind::Document, "Content of the file that no check covers", "none", path);
    }
    let is_decided = bundle.state.is_none_or(|state| state.verdict_at != 0 || state.is_final);
    if !is_decided {
        return bundle
            .resolution
            .as_ref()
            .map(|_| builder.record_violation(CheckKind::Document, "A result", "none yet", "one"));
    }
    let stated =
        builder.require_input(&[CheckKind::Document], bundle.resolution.as_ref(), "the resolution document")?;
    let derived = builder.require_input(
        &[CheckKind::Document],
        rounds.and_then(|rounds| ResolutionDocument::from_rounds(bundle, rounds)),
        "the rest of the bundle",
    )?;
    let [stated, derived] = [stated, &derived].map(|document| serde_json::to_value(document).unwrap_or_default());
    let format_value =
        |value: &Value| Labelled(value.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    for (field, expected) in derived.as_object()? {
        builder.compare(CheckKind::Document, field, format_value(expected), format_value(&stated[field]));
    }
    Some(())
}
