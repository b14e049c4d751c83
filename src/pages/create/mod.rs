//! `#/create`: five steps beside a live preview.

mod files;
mod form;
mod framework;
mod funding;
mod kinds;
mod mentions;
mod paste;
mod preview;
mod question;
mod review;
mod rival;
mod sources;
mod state;
mod submission_store;
mod submissions;

use std::time::Duration;

use construe_client::contracts::executors::fetch_listed_models;
use construe_client::contracts::markets::MarketReadError;
use construe_client::transport::sleep;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use self::state::{CreateState, Step};
use self::submission_store::Submissions;
use crate::components::{button, heading, icon, reactive_view, remount_view};
use crate::platform::browser::{self, spawn};
use crate::platform::remote::Remote;
use crate::platform::router;
use crate::state::chain::{Chain, get_chain};
use crate::state::{catalogue, frameworks, route};

/// Each step with its key in the route, its name and its heading.
const STEPS: [(Step, &str, &str, &str); 5] = [
    (Step::Question, "", "Question", "What do you want to ask?"),
    (Step::Framework, "framework", "Framework", "How should it be judged?"),
    (Step::Sources, "sources", "Sources", "On what evidence, and when?"),
    (Step::Funding, "money", "Odds", "Where does the price start?"),
    (Step::Review, "review", "Review", "Read it once more"),
];

pub fn render_page() -> AnyView {
    if let Err(outdated) = get_chain().deployment.protocol.require_current() {
        let notice = crate::components::notice(crate::components::Tone::Info, outdated.to_string());
        return view! { <div class="stack">{heading("Create a market")}{notice}</div> }.into_any();
    }
    let market_count = catalogue::poll_markets(u64::MAX);
    let settings = Remote::once(|| async {
        let Chain { markets, rpc, deployment, .. } = get_chain();
        let snapshot = markets.get_snapshot().await?;
        // The form's state is `Copy`, so the list must be static. It is a few names, read once a visit.
        let models = fetch_listed_models(rpc, deployment).await?.leak();
        Ok::<_, MarketReadError>((snapshot.to_deployment_limits(deployment, models), snapshot.market_count))
    });
    let form = settings.render_once(move |settings| {
        let (limits, initial_count) = *settings.get();
        frameworks::get_listings().render_once(move |_| {
            render_layout(CreateState::new(limits, Submissions::new(market_count, initial_count)))
        })
    });
    view! { <div class="stack authoring">{heading("Create a market")}{form}</div> }.into_any()
}

fn render_layout(state: CreateState) -> AnyView {
    files::initialize_draft(state);
    framework::watch_selection(state);
    let is_pending = Memo::new(move |_| state.is_pending());
    let body = reactive_view(move || {
        let render = if is_pending.get() { submissions::render_pending } else { render_steps };
        remount_view(untrack(|| render(state)))
    });
    view! {
        {files::render_toolbar(state)}
        {submissions::watch_submissions(state)}
        {rival::render_rival_warning(state)}
        {state.judge_preview.render_dialog()}
        <div class="split">
            <div class="stack">{body}</div>
            {preview::render_preview(state)}
        </div>
    }
    .into_any()
}

fn render_steps(state: CreateState) -> AnyView {
    let markers: Vec<_> = STEPS.iter().map(|step| render_step_marker(state, step.0)).collect();
    let pane = reactive_view(move || {
        let step = get_current_step();
        remount_view(untrack(|| render_step_pane(state, step)))
    });
    view! { <nav aria-label="Steps"><ol class="steps">{markers}</ol></nav> {pane} }.into_any()
}

fn get_current_step() -> Step {
    let key = route::get_param("step");
    STEPS.iter().find(|step| step.1 == key).map_or(Step::Question, |step| step.0)
}

fn go_to_step(step: Step) {
    if untrack(get_current_step) != step {
        router::push_history_entry();
    }
    route::set_param("step", STEPS[step as usize].1);
    window().scroll_to_with_x_and_y(0.0, 0.0);
    browser::focus_element("step-heading");
}

fn render_step_marker(state: CreateState, step: Step) -> AnyView {
    let index = step as usize;
    let is_done = move || index < get_current_step() as usize && state.is_step_valid(step);
    let number = reactive_view(move || if is_done() { icon("check") } else { (index + 1).to_string().into_any() });
    let aria_current = move || if get_current_step() == step { "step" } else { "false" }.to_owned();
    view! {
        <li><button type="button" aria-current=aria_current on:click=move |_| go_to_step(step)>
            <span class="step-number" aria-hidden="true">{number}</span>{STEPS[index].2}
        </button></li>
    }
    .into_any()
}

fn render_step_pane(state: CreateState, step: Step) -> AnyView {
    let content = match step {
        Step::Question => question::render_step(state),
        Step::Framework => framework::render_step(state),
        Step::Sources => sources::render_step(state),
        Step::Funding => funding::render_step(state),
        Step::Review => review::render_step(state),
    };
    let index = step as usize;
    let back = index.checked_sub(1).map(|before| button("", "Back", move || go_to_step(STEPS[before].0)));
    let next = STEPS.get(index + 1).map(|&(next, ..)| {
        button("primary", "Continue", move || {
            if state.is_step_valid(step) { go_to_step(next) } else { focus_first_error(state, step) }
        })
    });
    view! {
        <section class="stack step" aria-labelledby="step-heading">
            <h2 id="step-heading" tabindex="-1">{STEPS[index].3}</h2>
            {content}
            <div class="row step-buttons">{back}{next}</div>
        </section>
    }
    .into_any()
}

/// Shows a step's errors, and focuses the first invalid field.
fn focus_first_error(state: CreateState, step: Step) {
    state.mark_attempted(step);
    spawn(async {
        // Runs after the queued focus of the step's heading.
        sleep(Duration::ZERO).await;
        let Ok(Some(field)) = document().query_selector(".step [aria-invalid=true]") else {
            // The error concerns a group of fields, and is in a notice.
            let alert = document().query_selector(".step [role=alert]").ok().flatten();
            return alert.iter().for_each(|alert| alert.scroll_into_view_with_bool(false));
        };
        if let Ok(Some(details)) = field.closest("details") {
            let _ = details.set_attribute("open", "");
        }
        let _ = field.unchecked_into::<HtmlElement>().focus();
    });
}
