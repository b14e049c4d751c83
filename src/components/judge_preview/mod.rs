//! Try the judge: a dialog that runs a market's first round, or a review of its rules, on a model that the user names.

mod evidence_form;
mod model_form;
mod results;

use construe_client::chat::{ChatClient, ChatError};
use construe_protocol::framework::Framework;
use construe_protocol::judging::budgets::{Budgets, DossierLimits};
use construe_protocol::judging::dossier::Dossier;
use construe_protocol::judging::preview::{Review, build_review_messages};
use construe_protocol::judging::prompt::{build_initial_judge_messages, build_judge_messages};
use construe_protocol::judging::round::RoundKind;
use construe_protocol::judging::seat::SeatAnswers;
use construe_protocol::terms::Terms;
use leptos::prelude::*;

use self::evidence_form::EvidenceForm;
use self::model_form::ModelForm;
use super::{
    Tone, button, dialog, format_transcript, notice, prompt_text, reactive_view, remount_view, status_badge,
    toggle_group, untrusted_text,
};
use crate::components::lazy::render_lazily;
use crate::platform::browser::{focus_element, spawn};
use crate::platform::lazy_chunk::define_lazy_loader;
use crate::platform::task::TaskSlot;
use crate::state::chain::get_chain;
use crate::state::frameworks;

const TITLE: &str = "Try the judge";
const FIRST_ROUND: RoundKind = RoundKind::Regular(1);
const PANEL_MODE: &str = "panel";
const REVIEW_MODE: &str = "review";
const RESULT_ID: &str = "preview-result";

/// The market to preview.
#[derive(Clone, PartialEq)]
pub struct PreviewMarket {
    terms: Terms,
    /// The text of judge.md.
    judge: String,
    limits: DossierLimits,
}

/// The market to preview, or the notice that replaces the forms.
pub type PreviewInput = Result<PreviewMarket, (Tone, String)>;

#[derive(Clone)]
enum Answers {
    Panel(Vec<SeatAnswers>),
    Review(Review),
}

/// A finished run.
#[derive(Clone)]
struct Run {
    /// The first messages that were sent. The run is outdated once the inputs give others.
    messages: String,
    judge_name: String,
    terms: Terms,
    answers: Answers,
}

/// The dialog's state. It outlives the dialog, so that the user can edit the market and run it again.
#[derive(Clone, Copy)]
pub struct JudgePreview {
    input: Memo<PreviewInput>,
    is_open: RwSignal<bool>,
    mode: RwSignal<String>,
    model: ModelForm,
    evidence: EvidenceForm,
    task: TaskSlot,
    /// The progress of the running task, or its error.
    status: RwSignal<Option<(Tone, String)>>,
    /// The last run of the panel, and that of the review.
    runs: [RwSignal<Option<Run>>; 2],
}

/// The button and the dialog for an existing market. `None` under protocol 1, whose prompts differ.
pub fn render_market_preview(terms: &Terms) -> Option<AnyView> {
    terms.schedule?;
    let (is_open, terms) = (RwSignal::new(false), terms.clone());
    let has_opened = Memo::new(move |previous| previous == Some(&true) || is_open.get());
    let dialog = reactive_view(move || {
        let terms = terms.clone();
        has_opened.get().then(|| untrack(|| render_lazily(load_market_dialog(), move |render| render(&terms, is_open))))
    });
    Some(view! { {button("", TITLE, move || is_open.set(true))} {dialog} }.into_any())
}

define_lazy_loader!(
    later,
    fn load_market_dialog() -> fn(&Terms, RwSignal<bool>) -> AnyView {
        render_market_dialog
    }
);

fn render_market_dialog(terms: &Terms, is_open: RwSignal<bool>) -> AnyView {
    let input = RwSignal::new(Err((Tone::Busy, "Fetching the framework".to_owned())));
    let (preview, terms) =
        (JudgePreview { is_open, ..JudgePreview::new(Box::new(move || input.get())) }, terms.clone());
    Effect::new(move || {
        if preview.is_open.get() && input.read_untracked().is_err() {
            let terms = terms.clone();
            spawn(async move {
                let budgets = get_chain().deployment.backend.budgets();
                input.try_set(match frameworks::get_registry().fetch_framework(terms.framework_id).await {
                    Ok(framework) => Ok(PreviewMarket::new(terms, &framework, &budgets)),
                    Err(cause) => Err((Tone::Bad, format!("The framework could not be fetched: {cause}."))),
                });
            });
        }
    });
    preview.render_dialog()
}

impl PreviewMarket {
    pub fn new(terms: Terms, framework: &Framework, budgets: &Budgets) -> Self {
        let (judge, limits) = (framework.judge().to_owned(), framework.get_dossier_limits(&terms, budgets));
        // No prompt has the schedule, and a draft's default one changes with every block.
        Self { terms: Terms { schedule: None, ..terms }, judge, limits }
    }
}

impl JudgePreview {
    pub fn new(get_input: Box<dyn Fn() -> PreviewInput + Send + Sync>) -> Self {
        Self {
            input: Memo::new(move |_| get_input()),
            is_open: RwSignal::new(false),
            mode: RwSignal::new(PANEL_MODE.to_owned()),
            model: ModelForm::new(),
            evidence: EvidenceForm::new(),
            task: TaskSlot::default(),
            status: RwSignal::new(None),
            runs: [RwSignal::new(None), RwSignal::new(None)],
        }
    }

    /// The inputs of the evidence, for a page that stores them. The model's inputs are never exposed.
    pub fn list_evidence_inputs(self) -> Vec<RwSignal<String>> {
        self.evidence.list_inputs()
    }

    pub fn render_button(self) -> AnyView {
        button("", TITLE, move || self.is_open.set(true))
    }

    pub fn render_dialog(self) -> AnyView {
        let close = move || {
            self.cancel_run();
            self.is_open.set(false);
        };
        let render_content = move || match self.input.get() {
            Ok(market) => remount_view(untrack(|| self.render_forms(market))),
            Err((tone, text)) => notice(tone, untrusted_text(&text)),
        };
        reactive_view(move || self.is_open.get().then(|| dialog(TITLE, close, reactive_view(render_content))))
    }

    fn render_forms(self, market: PreviewMarket) -> AnyView {
        let disclaimer = "This is a preview. It is not verified, and it decides nothing: the real judges read what their researchers find, and may rule otherwise.";
        let modes = [(PANEL_MODE, "Rule on a what-if"), (REVIEW_MODE, "Check the rules")];
        let select_mode = move |mode: &str| {
            self.cancel_run();
            self.mode.set(mode.to_owned());
        };
        let (question, model_form) = (untrusted_text(&market.terms.question), self.model.render(&market.terms.model));
        let pane = reactive_view(move || {
            let is_review = self.mode.get() == REVIEW_MODE;
            remount_view(untrack(|| self.render_pane(&market, is_review)))
        });
        view! {
            <div class="stack judge-preview">
                <p class="serif">{question}</p>
                {notice(Tone::Info, disclaimer)}
                {model_form}
                {toggle_group("tabs", "What to try", &modes, move || self.mode.get(), select_mode)}
                {pane}
            </div>
        }
        .into_any()
    }

    fn render_pane(self, market: &PreviewMarket, is_review: bool) -> AnyView {
        let (form, label) = if is_review {
            let text = "The model looks for wording with two fair readings, and for conflicts with the framework. A finding is shown only if its quotes are in the text.";
            (view! { <p class="small muted">{text}</p> }.into_any(), "Find problems")
        } else {
            (self.evidence.render(market, move || self.model.is_simulated()), "Ask three judges")
        };
        let action = reactive_view(move || match self.status.get() {
            Some((Tone::Busy, text)) => {
                let cancel = button("", "Cancel", move || self.cancel_run());
                view! { <div class="row spread">{status_badge(Tone::Busy, text)}{cancel}</div> }.into_any()
            }
            status => {
                let error = status.map(|(tone, text)| notice(tone, untrusted_text(&text)));
                view! { {error} {button("primary wide", label, move || untrack(|| self.start_run(is_review)))} }
                    .into_any()
            }
        });
        let result = reactive_view(move || {
            let run = self.runs[usize::from(is_review)].get()?;
            let is_current = self.prepare_run(is_review).is_ok_and(|(.., messages)| messages == run.messages);
            let warning =
                (!is_current).then(|| notice(Tone::Warn, "This result is for an earlier text. Run it again."));
            let answers = match &run.answers {
                Answers::Panel(seats) => results::render_panel(&run.terms, FIRST_ROUND, seats),
                Answers::Review(review) => results::render_review(review),
            };
            let origin = untrusted_text(&format!("Preview by {}", run.judge_name));
            let prompt = prompt_text("The first prompt that was sent", &format_transcript(&run.messages));
            Some(view! { {warning} <h3 class="eyebrow">{origin}</h3> {answers} {prompt} }.into_any())
        });
        view! {
            {form}
            <div class="stack tight" aria-live="polite">{action}</div>
            <section id=RESULT_ID class="stack tight" tabindex="-1" aria-label="Preview result">{result}</section>
        }
        .into_any()
    }

    /// Returns the market, the dossier and the first messages, or the error in the inputs.
    fn prepare_run(self, is_review: bool) -> Result<(PreviewMarket, Dossier, String), String> {
        let market = self.input.get().map_err(|(_, text)| text)?;
        if is_review {
            let messages = build_review_messages(&market.terms, &market.judge);
            return Ok((market, Dossier::default(), messages));
        }
        let dossier = self.evidence.to_dossier(&market).map_err(|error| error.to_string())?;
        let messages = build_initial_judge_messages(&market.terms, &market.judge, &dossier);
        Ok((market, dossier, messages))
    }

    fn start_run(self, is_review: bool) {
        let prepared = self.model.create_client().and_then(|client| Ok((client, self.prepare_run(is_review)?)));
        let ((client, judge_name), (market, dossier, messages)) = match prepared {
            Ok(prepared) => prepared,
            Err(error) => return self.status.set(Some((Tone::Bad, error))),
        };
        let run = self.runs[usize::from(is_review)];
        run.set(None);
        self.task.start(Box::pin(async move {
            let answers = match is_review {
                true => self.run_review(&client, &market, &messages).await,
                false => self.run_panel(&client, &market, &dossier).await.map_err(|error| error.to_string()),
            };
            self.status.set(answers.as_ref().err().map(|error| (Tone::Bad, error.clone())));
            if let Ok(answers) = answers {
                run.set(Some(Run { messages, judge_name, terms: market.terms, answers }));
                focus_element(RESULT_ID);
            }
        }));
    }

    /// Asks one seat at a time, so that a local server's queue does not count against the timeout.
    async fn run_panel(
        self,
        client: &ChatClient,
        market: &PreviewMarket,
        dossier: &Dossier,
    ) -> Result<Answers, ChatError> {
        let (mut seats, seat_count) = (Vec::new(), FIRST_ROUND.get_seat_count());
        for seat in 0..seat_count {
            self.status.set(Some((Tone::Busy, format!("Asking judge {} of {seat_count}", seat + 1))));
            let mut answers = SeatAnswers::default();
            while let Some(request) = answers.get_next_request(seat) {
                let messages = build_judge_messages(&market.terms, &market.judge, dossier, request);
                let answer = client.complete_chat(&messages, answers.compute_seed(seat, 0)).await?;
                answers.add_answer(&market.terms, dossier, &answer);
            }
            seats.push(answers);
        }
        Ok(Answers::Panel(seats))
    }

    async fn run_review(self, client: &ChatClient, market: &PreviewMarket, messages: &str) -> Result<Answers, String> {
        self.status.set(Some((Tone::Busy, "Reading the rules".to_owned())));
        let reply = client.complete_chat(messages, 1).await.map_err(|error| error.to_string())?;
        let review = Review::parse(&market.terms, &market.judge, &reply);
        review.map(Answers::Review).map_err(|error| format!("{error} Choose a model that follows a JSON format."))
    }

    fn cancel_run(self) {
        self.task.cancel();
        self.status.set(None);
    }
}
