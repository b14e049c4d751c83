//! `#/studio`: write, check, try, compare and publish a framework. All but publishing works without a deployment.

mod compare;
mod dry_run;
mod editor;
mod publish;
mod toolbar;

use alloy_primitives::B256;
use construe_protocol::deployment::Backend;
use construe_protocol::framework::{Draft, FrameworkError, FrameworkErrorKind, JUDGE, get_market_limit};
use construe_protocol::ipfs::sha256;
use construe_protocol::judging::budgets::Budgets;
use construe_protocol::market::spec::find_authoring_errors;
use leptos::prelude::*;

use self::dry_run::DryRun;
use crate::components::drafts::Texts;
use crate::components::{
    Tone, button, copyable_hash, description_list, download_framework, get_selected_tab, heading, identicon,
    reactive_view, remount_view, render_file_meters, status_badge, tabs, untrusted_text,
};
use crate::state::chain::try_get_chain;
use crate::state::format;
use crate::state::route::{self, Page};

const TABS: &[(&str, &str)] = &[("write", "Write"), ("try", "Try it"), ("compare", "Compare")];

#[derive(Clone, Copy)]
struct StudioState {
    /// The raw input, which may exceed the archive's limits.
    files: RwSignal<Texts>,
    open_path: RwSignal<String>,
    validation: Memo<DraftValidation>,
}

#[derive(PartialEq)]
struct DraftValidation {
    draft: Draft,
    id: Option<B256>,
    errors: Vec<FrameworkError>,
}

pub fn render_page() -> AnyView {
    let files = RwSignal::new(Texts::new());
    let checked = Memo::new(move |_| {
        let draft: Draft = files.read().iter().collect();
        DraftValidation {
            id: draft.build_tarball().map(|tarball| sha256(&tarball)),
            errors: find_authoring_errors(&draft, get_backend()),
            draft,
        }
    });
    let studio = StudioState { files, open_path: RwSignal::new(JUDGE.to_owned()), validation: checked };
    let (tools, import) = toolbar::render_toolbar(studio);
    let trial = DryRun::new(studio);
    let panel = reactive_view(move || {
        let key = get_selected_tab(TABS);
        remount_view(untrack(|| match key {
            "try" => trial.render(studio),
            "compare" => compare::render_comparison(studio),
            _ => editor::render_editor(studio),
        }))
    });
    let drop = move |event: web_sys::DragEvent| {
        if let Some(file) = event.data_transfer().and_then(|dragged| dragged.files()?.get(0)) {
            event.prevent_default();
            import.run(file);
        }
    };
    view! {
        <div class="stack authoring" on:dragover=|event: web_sys::DragEvent| event.prevent_default() on:drop=drop>
            {heading("Studio")}
            {tools}
            {render_return_link()}
            <div class="split">
                <div class="stack">{tabs("Studio", TABS)}{panel}</div>
                <aside class="stack card beside" aria-label="Checks">
                    {reactive_view(move || render_identity(&checked.read()))}
                    {reactive_view(move || render_errors(studio))}
                    {publish::render_publish_button(studio)}
                    {reactive_view(move || render_download_button(studio))}
                </aside>
            </div>
        </div>
    }
    .into_any()
}

fn get_backend() -> Backend {
    try_get_chain().map_or(Backend::Ritual, |chain| chain.deployment.backend)
}

fn get_budgets() -> Budgets {
    get_backend().budgets()
}

/// Shown when the create form has linked here.
fn render_return_link() -> Option<AnyView> {
    (route::get_param("from") == "create").then(|| {
        let href = Page::Create.to_href_with(&[("step", "framework")]);
        view! { <p class="small"><a href=href>"Back to your market's draft"</a></p> }.into_any()
    })
}

fn format_title(draft: &Draft) -> String {
    draft.parse_metadata().map_or_else(|| "Unnamed".to_owned(), |card| format!("{} {}", card.name, card.version))
}

fn render_identity(DraftValidation { draft, id, .. }: &DraftValidation) -> AnyView {
    let meters = render_file_meters(draft.files(), &get_budgets());
    view! {
        <div class="option">{id.map(identicon)}<h2>{untrusted_text(&format_title(draft))}</h2></div>
        {description_list(vec![("Id", id.map_or_else(|| untrusted_text("None until every file can be packed"), copyable_hash))])}
        {meters}
        <p class="small muted">{format!("Leaves {} characters for a market's question and rules.", get_market_limit(draft.files(), &get_budgets()))}</p>
    }
    .into_any()
}

fn render_errors(studio: StudioState) -> AnyView {
    let row = |problem: &FrameworkError| {
        let (path, line) = (problem.path.clone(), problem.line);
        let show = move |_| {
            route::set_param("tab", "");
            editor::select_line(studio, path.as_deref(), line);
        };
        let message = match (&problem.kind, &problem.path) {
            // The file's meter gives the excess, in characters.
            (FrameworkErrorKind::OverBudget { .. }, Some(path)) => format!("{path}: is too long. Shorten it."),
            _ => problem.to_string(),
        };
        view! { <li><button type="button" on:click=show>{untrusted_text(&message)}</button></li> }.into_any()
    };
    let rows: Vec<_> = studio.validation.read().errors.iter().map(row).collect();
    let verdict = match rows.len() {
        0 => status_badge(Tone::Good, "No problems"),
        count => status_badge(Tone::Bad, format::format_count(count, "problem")),
    };
    view! { <div><p role="status">{verdict}</p><ul class="list problems" aria-label="Problems">{rows}</ul></div> }
        .into_any()
}

/// A draft with validation errors can also be downloaded.
fn render_download_button(studio: StudioState) -> Option<AnyView> {
    let checked = studio.validation.read();
    let (tarball, id) = (checked.draft.build_tarball()?, checked.id?);
    Some(button("", "Download", move || download_framework(&tarball, id)))
}
