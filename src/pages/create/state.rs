//! The page's state: the form, and its validation against the deployment.

use alloy_primitives::B256;
use construe_client::contracts::frameworks::RegistryError;
use construe_protocol::framework::Framework;
use construe_protocol::framework::shipped::READY_IDS;
use construe_protocol::judging::prompt::{PartSizes, TermsField, TermsValidationError, get_remaining_bytes};
use construe_protocol::market::spec::{
    DeploymentLimits, MarketSpec, SpecError, SpecField, ValidatedMarketSpec, count_remaining_characters,
};
use construe_protocol::terms::Terms;
use leptos::prelude::*;

use super::form::{FieldError, Form, Input};
use super::submission_store::Submissions;
use crate::components::drafts::Drafts;
use crate::components::judge_preview::{JudgePreview, PreviewInput, PreviewMarket};
use crate::components::{Field, Tone};
use crate::platform::remote::Remote;
use crate::state::chain::get_chain;
use crate::state::{format, frameworks};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Question,
    Framework,
    Sources,
    Funding,
    Review,
}

impl From<SpecField> for Step {
    fn from(field: SpecField) -> Self {
        use TermsField::{Criteria, Outcomes, Question, Topic};
        match field {
            SpecField::Text(Question | Criteria | Topic | Outcomes) => Self::Question,
            SpecField::Framework => Self::Framework,
            SpecField::Fee | SpecField::Odds | SpecField::Liquidity => Self::Funding,
            _ => Self::Sources,
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct Validation {
    pub spec: MarketSpec,
    /// What would be stored, even while there are errors.
    pub terms: Terms,
    /// Negative when the text is too long.
    pub remaining_characters: i64,
    pub errors: Vec<FieldError>,
    /// `None` while there is an error, or the framework has not been fetched.
    pub validated: Option<ValidatedMarketSpec>,
}

#[derive(Clone, Copy)]
pub struct CreateState {
    pub form: Form,
    pub drafts: Drafts,
    pub submissions: Submissions,
    limits: StoredValue<DeploymentLimits<'static>>,
    pub framework: Remote<Option<Framework>>,
    pub validation: Memo<Validation>,
    pub judge_preview: JudgePreview,
    /// The result of the last import, export or copy.
    pub message: RwSignal<Option<(Tone, String)>>,
    /// True from the selection of a framework until its defaults have been applied.
    pub awaits_defaults: RwSignal<bool>,
    /// One bit for each step that the user has tried to leave. Until then, its empty fields show no error.
    attempted_steps: RwSignal<u8>,
}

impl CreateState {
    pub fn new(limits: DeploymentLimits<'static>, submissions: Submissions) -> Self {
        let (form, limits) = (Form::new(), StoredValue::new(limits));
        let framework = Remote::once(move || {
            let selected_id = form.get_framework_id();
            async move {
                let Some(id) = selected_id else { return Ok::<_, RegistryError>(None) };
                frameworks::get_registry().fetch_framework(id).await.map(Some)
            }
        });
        let validation = Memo::new(move |_| {
            validate_form(form, framework.get().as_deref().and_then(Option::as_ref), &get_current_limits(limits))
        });
        Self {
            form,
            drafts: Drafts::new(get_drafts_key()),
            submissions,
            limits,
            framework,
            validation,
            judge_preview: JudgePreview::new(Box::new(move || to_preview_input(&validation.read(), framework))),
            message: RwSignal::new(None),
            awaits_defaults: RwSignal::new(false),
            attempted_steps: RwSignal::new(0),
        }
    }

    pub fn get_limits(self) -> DeploymentLimits<'static> {
        get_current_limits(self.limits)
    }

    /// The selected framework, once it has been fetched and its hash verified.
    pub fn get_framework(self) -> Option<Framework> {
        self.framework.get()?.as_ref().clone().filter(|framework| Some(framework.id()) == self.form.get_framework_id())
    }

    pub fn is_step_valid(self, step: Step) -> bool {
        self.validation.read().errors.iter().all(|(field, _)| Step::from(*field) != step)
    }

    pub fn mark_attempted(self, step: Step) {
        *self.attempted_steps.write() |= 1 << step as u8;
    }

    /// Clears what belonged to the previous draft.
    pub fn reset_progress(self) {
        self.attempted_steps.set(0);
        self.awaits_defaults.set(false);
    }

    pub fn get_error(self, field: SpecField, is_blank: bool) -> Option<String> {
        let is_visible = !is_blank || self.attempted_steps.get() & 1 << Step::from(field) as u8 != 0;
        let validation = self.validation.read();
        validation.errors.iter().find(|(other, _)| is_visible && *other == field).map(|(_, message)| message.clone())
    }

    pub fn bind_field(self, label: &str, input: Input, field: SpecField) -> Field {
        let get_error = move || self.get_error(field, self.form.get(input).is_empty());
        Field::new(label, self.form.get_signal(input)).error(get_error)
    }
}

pub fn get_drafts_key() -> String {
    get_chain().get_storage_key("marketDrafts")
}

/// Subscribes to new blocks, but not to the clock's ticks.
fn get_current_limits(limits: StoredValue<DeploymentLimits<'static>>) -> DeploymentLimits<'static> {
    let block_time = get_chain().head.get().map_or(limits.get_value().now, |head| head.timestamp);
    DeploymentLimits { now: get_chain().now_untracked().max(block_time), ..limits.get_value() }
}

fn validate_form(form: Form, framework: Option<&Framework>, limits: &DeploymentLimits) -> Validation {
    let (spec, mut errors) = form.to_spec();
    let framework = framework.filter(|framework| framework.id() == spec.framework_id);
    let (terms, budgets) = (spec.to_deployment_terms(limits), limits.backend.budgets());
    let selected_sizes = get_part_sizes(spec.framework_id);
    // The text is typed before a framework is selected. Until then, the shipped one with the largest budget applies.
    let shipped_sizes = READY_IDS.into_iter().filter_map(get_part_sizes);
    let sizes =
        selected_sizes.or_else(|| shipped_sizes.max_by_key(|sizes| get_remaining_bytes(&terms, *sizes, &budgets)));
    let sizes = sizes.unwrap_or_default();
    let result = spec.validate(Some(sizes), limits);
    let unparsed_fields: Vec<SpecField> = errors.iter().map(|(field, _)| *field).collect();
    let spec_errors = result.as_ref().err().into_iter().flatten().map(|error| (error.get_field(), format_error(error)));
    errors.extend(spec_errors.filter(|(field, _)| !unparsed_fields.contains(field)));
    errors.extend(selected_sizes.is_none().then(|| (SpecField::Framework, "Choose a framework.".to_owned())));
    if let Some(problem) = framework.and_then(|framework| framework.find_errors(&budgets).pop()) {
        let message = format!("This framework has a problem, so fork it and fix that: {problem}.");
        errors.push((SpecField::Framework, message));
    }
    let validated = result.ok().filter(|_| errors.is_empty() && framework.is_some());
    let remaining_characters = count_remaining_characters(&terms, sizes, &budgets);
    Validation { spec, terms, remaining_characters, errors, validated }
}

/// A preview needs the texts, the framework and the closing time, but not the funding.
fn to_preview_input(validation: &Validation, framework: Remote<Option<Framework>>) -> PreviewInput {
    let blocks_preview = |field| matches!(field, SpecField::Text(_) | SpecField::Framework | SpecField::ResolutionTime);
    let errors = validation.errors.iter().filter(|(field, _)| blocks_preview(*field));
    let messages: Vec<&str> = errors.map(|(_, message)| message.as_str()).collect();
    if !messages.is_empty() {
        return Err((Tone::Warn, format!("The judge needs more of the form first.\n{}", messages.join("\n"))));
    }
    match framework.get().as_deref() {
        Some(Some(framework)) if framework.id() == validation.terms.framework_id => {
            Ok(PreviewMarket::new(validation.terms.clone(), framework, &get_chain().deployment.backend.budgets()))
        }
        _ => Err((Tone::Info, "The framework has not been fetched yet. See the Framework step.".to_owned())),
    }
}

fn get_part_sizes(framework_id: B256) -> Option<PartSizes> {
    frameworks::find_listing(framework_id).map(|listing| listing.sizes)
}

/// Uses local time, and omits what the field's label already says.
fn format_error(error: &SpecError) -> String {
    match error {
        SpecError::ResolutionTime { earliest } => {
            format!("Choose a closing time after {}, and within 10 years.", format::format_datetime((*earliest).into()))
        }
        SpecError::PoolClosesAt(_) => "The pool would have closed already. Choose a later time for it.".to_owned(),
        SpecError::Terms(TermsValidationError::BadCount { field: TermsField::SourceAllowlist, count: 0, .. }) => {
            "Add at least one source.".to_owned()
        }
        SpecError::Amount(cause) => cause.to_string(),
        other => other.to_string(),
    }
}
