//! A sample market under the draft: a preview on a model, the prompts, and the harness's result for pasted replies.

use construe_protocol::framework::Framework;
use construe_protocol::judging::dossier::Dossier;
use construe_protocol::judging::harness::read_verdict;
use construe_protocol::judging::prompt::{build_initial_judge_messages, build_research_prompt};
use construe_protocol::market::spec::{MarketSpec, split_lines, split_names, split_outcomes};
use construe_protocol::terms::Terms;
use leptos::prelude::*;

use super::{StudioState, get_budgets};
use crate::components::judge_preview::{JudgePreview, PreviewMarket};
use crate::components::{Field, Tone, format_transcript, notice, prompt_text, reactive_view, untrusted_text};
use crate::platform::storage;
use crate::state::format;

/// 3 May 2027, 14:00 UTC.
const SAMPLE_TIME: u32 = 1_809_352_800;
const SAMPLE_QUESTION: &str = "Is Pedri Barcelona's most valuable player?";
const SAMPLE_DOSSIER: &str = r#"{"entries": [
  {"id": "e1", "subject": "Pedri", "tier": 1,
   "text": "Pedri played 92% of league minutes, the most in the squad.",
   "source": "https://stats.example/minutes"}
]}"#;
const SAMPLE_ANSWER: &str = r#"{"outcome": 1, "confidence_bps": 7200, "driving_tier": 1,
 "subject_ref": "Pedri", "citations": ["dossier://e1"],
 "rationale": "Nobody played more.", "quote": "92% of league minutes"}"#;

/// The storage key and version of the inputs, which all drafts share.
const STORED_SAMPLE: (&str, u32) = ("frameworkSample", 1);

#[derive(Clone, Copy)]
struct SampleMarket {
    question: RwSignal<String>,
    criteria: RwSignal<String>,
    outcomes: RwSignal<String>,
    subjects: RwSignal<String>,
    sources: RwSignal<String>,
}

#[derive(Clone, Copy)]
pub(super) struct DryRun {
    market: SampleMarket,
    dossier: RwSignal<String>,
    answer: RwSignal<String>,
    preview: JudgePreview,
}

impl SampleMarket {
    /// Returns the terms and the packed draft, or the first error in either.
    fn validate(self, studio: StudioState) -> Result<(Terms, Framework), (Tone, String)> {
        let framework = studio.validation.read().draft.pack();
        let framework = framework.map_err(|problem| (Tone::Warn, format!("Fix this first: {problem}.")))?;
        let spec = MarketSpec {
            question: self.question.get(),
            criteria: self.criteria.get(),
            outcomes: split_outcomes(&self.outcomes.get()),
            dossier_subjects: split_names(&self.subjects.get()),
            source_allowlist: split_lines(&self.sources.get()),
            resolution_time: SAMPLE_TIME,
            ..MarketSpec::default()
        };
        let terms = spec.terms();
        match spec.check_texts(&terms, framework.part_sizes(), &get_budgets()).first() {
            Some(error) => Err((Tone::Warn, format!("This market could not be created. {error}"))),
            None => Ok((terms, framework)),
        }
    }
}

impl DryRun {
    /// Loads the stored inputs, and stores them on every change.
    pub fn new(studio: StudioState) -> Self {
        let samples = [
            SAMPLE_QUESTION,
            "",
            "No\nYes",
            "Pedri\nLamine Yamal",
            "https://stats.example",
            SAMPLE_DOSSIER,
            SAMPLE_ANSWER,
        ];
        let own_inputs = samples.map(|sample| RwSignal::new(sample.to_owned()));
        let [question, criteria, outcomes, subjects, sources, dossier, answer] = own_inputs;
        let market = SampleMarket { question, criteria, outcomes, subjects, sources };
        let preview = JudgePreview::new(Box::new(move || {
            market.validate(studio).map(|(terms, framework)| PreviewMarket::new(terms, &framework, &get_budgets()))
        }));
        let inputs = [own_inputs.to_vec(), preview.list_evidence_inputs()].concat();
        let stored_texts: Vec<String> = storage::load(STORED_SAMPLE.0, STORED_SAMPLE.1).unwrap_or_default();
        inputs.iter().zip(stored_texts).for_each(|(input, text)| input.set(text));
        Effect::new(move |previous_run: Option<()>| {
            let texts: Vec<String> = inputs.iter().map(|input| input.get()).collect();
            if previous_run.is_some() {
                storage::save(STORED_SAMPLE.0, STORED_SAMPLE.1, &texts);
            }
        });
        Self { market, dossier, answer, preview }
    }

    pub fn render(self, studio: StudioState) -> AnyView {
        let SampleMarket { question, criteria, outcomes, subjects, sources } = self.market;
        let list = |label, signal| Field::new(label, signal).hint("One on each line.").render_textarea(3);
        let findings = reactive_view(move || match self.market.validate(studio) {
            Ok((terms, framework)) => self.render_results(terms, &framework),
            Err((tone, text)) => notice(tone, untrusted_text(&text)),
        });
        let introduction = format!(
            "See how your framework rules on a sample market that closes on {}. The sample is made up, and saved in this browser.",
            format::format_date(SAMPLE_TIME.into())
        );
        view! {
            <p class="muted prose">{introduction}</p>
            {Field::new("Question", question).render_text()}
            {Field::new("Rules", criteria).hint("Optional. The market's own criteria.").render_textarea(2)}
            <div class="fields thirds">{vec![list("Outcomes", outcomes), list("Subjects", subjects), list("Sources", sources)]}</div>
            <div class="row">{self.preview.render_button()}</div>
            {self.preview.render_dialog()}
            <h2>"Or paste the replies"</h2>
            <p class="muted prose">"Give a prompt below to any model, paste its reply, and see what the contracts would do with it."</p>
            <div class="stack code">
                {Field::new("Dossier", self.dossier).hint("The researcher's reply.").render_textarea(6)}
                {Field::new("Answer", self.answer).hint("The judge's reply.").render_textarea(4)}
            </div>
            <section class="stack tight" aria-label="Result">{findings}</section>
        }
        .into_any()
    }

    fn render_results(self, terms: Terms, framework: &Framework) -> AnyView {
        let budgets = get_budgets();
        let render_notice = |tone, text: String| notice(tone, untrusted_text(&text));
        let limits = framework.get_dossier_limits(&terms, &budgets);
        let research = build_research_prompt(&terms, framework.investigator(), framework.schema(), limits, 0);
        let mut prompts = vec![prompt_text("The researcher's prompt", &research)];
        let mut notices = Vec::new();
        match Dossier::check_with_location(&terms, read_without_bom(self.dossier).as_bytes(), limits) {
            Err((index, error)) => {
                let location = index.map(|index| format!(" at entry {}", index + 1)).unwrap_or_default();
                notices.push(render_notice(Tone::Bad, format!("Dossier rejected{location}. {error}")));
            }
            Ok(dossier) => {
                let entries = serde_json::to_value(&dossier).unwrap_or_default();
                let violations = framework.find_schema_violations(&entries).unwrap_or_default();
                let render_violation = |violation| {
                    render_notice(
                        Tone::Warn,
                        format!("The dossier breaks your schema, so the audit would fail: {violation}."),
                    )
                };
                notices.extend(violations.iter().map(render_violation));
                let (tone, ruling) = describe_verdict(&terms, &dossier, &read_without_bom(self.answer));
                notices.push(render_notice(tone, ruling));
                let messages = build_initial_judge_messages(&terms, framework.judge(), &dossier);
                prompts.push(prompt_text("The judge's prompt", &format_transcript(&messages)));
            }
        }
        view! { {notices} <div>{prompts}</div> }.into_any()
    }
}

fn read_without_bom(text: RwSignal<String>) -> String {
    text.read().trim_start_matches('\u{feff}').to_owned()
}

fn describe_verdict(terms: &Terms, dossier: &Dossier, answer: &str) -> (Tone, String) {
    match read_verdict(terms, dossier, answer.as_bytes()) {
        Err(error) => (Tone::Bad, format!("Malformed answer, so the judge would be asked again. {error}")),
        Ok(judgment) => {
            let verdict = judgment.verdict;
            let changes: String = verdict.list_adjustments(terms).iter().map(|change| format!(" {change}")).collect();
            let (label, confidence) =
                (terms.get_outcome_label(verdict.outcome), format::format_bps(verdict.confidence_bps.into()));
            (Tone::Good, format!("Verdict: {label}, with {confidence} confidence.{changes}"))
        }
    }
}
