//! Checks who gave each answer, and with which model.

use std::fmt::Display;

use alloy_primitives::{Address, B256};

use super::CheckKind;
use super::check::ReportBuilder;
use super::record::{ORIGIN, TERMS};
use crate::bundle::Bundle;
use crate::deployment::Backend;

/// On Ritual, the oracle schedules only executors that the registry lists as valid and on TDX, and the oracle's code is
/// audited. An operator attests nothing, so only membership of the executor list is checked.
pub(super) fn check_attestation(
    builder: &mut ReportBuilder,
    bundle: &Bundle,
    job_id: u64,
    executor: Address,
    workload: B256,
) -> Option<()> {
    const ATTESTATION: &[CheckKind] = &[CheckKind::Attestation];
    const ATTESTED: &str = "listed as attested";
    const NAMED: &str = "named at deployment, not attested";
    if builder.require_input(ATTESTATION, bundle.deployment, ORIGIN)?.backend == Backend::Operator {
        let executors = builder.require_input(ATTESTATION, bundle.executors.as_ref(), super::code::EXECUTOR_LIST)?;
        let found = if executors.contains(&executor) { NAMED } else { "not named" };
        builder.compare(CheckKind::Attestation, format_args!("Job {job_id} by {executor}"), NAMED, found);
    } else {
        builder.require_input(ATTESTATION, (!workload.is_zero()).then_some(()), "an attested workload")?;
        let found = if executor.is_zero() { "no executor" } else { ATTESTED };
        builder.compare(
            CheckKind::Attestation,
            format_args!("Job {job_id} by {executor}, workload {workload}"),
            ATTESTED,
            found,
        );
    }
    Some(())
}

/// On Ritual the oracle's code chooses the model, so another one is a takeover, which [`describe_takeover`] reports.
pub(super) fn check_model(
    builder: &mut ReportBuilder,
    bundle: &Bundle,
    subject: impl Display,
    model: &str,
) -> Option<()> {
    const MODEL: &[CheckKind] = &[CheckKind::Model];
    let terms = builder.require_input(MODEL, bundle.terms.as_ref(), TERMS)?;
    let is_takeover =
        builder.require_input(MODEL, bundle.deployment, ORIGIN)?.backend == Backend::Ritual && !model.is_empty();
    builder.compare(CheckKind::Model, subject, if is_takeover { model } else { &terms.model }, model);
    Some(())
}

pub(super) fn describe_takeover(bundle: &Bundle) -> Option<String> {
    let named =
        &bundle.terms.as_ref().filter(|_| bundle.deployment.is_some_and(|it| it.backend == Backend::Ritual))?.model;
    let court_records = bundle.disputes.iter().flat_map(|disputes| &disputes.cases).flat_map(|file| &file.log);
    let round_models = bundle.journal.iter().flatten().map(|record| &record.step.model);
    let mut models = round_models.chain(court_records.map(|record| &record.entry.model));
    let other = models.find(|model| !model.is_empty() && *model != named)?;
    Some(format!("Ritual had delisted the market's model, {named}, so {other} answered in its place."))
}
