//! Opens a draft from the template, a fork, an archive or storage.

use alloy_primitives::B256;
use construe_client::contracts::frameworks::RegistryError;
use construe_protocol::framework::{Draft, ImportError, JUDGE, MAX_IMPORT_BYTES, shipped};
use construe_protocol::ipfs::sha256;
use leptos::prelude::*;
use web_sys::File;

use super::{StudioState, format_title};
use crate::components::drafts::{Drafts, Texts};
use crate::components::{Tone, file_button, notice, reactive_view, untrusted_text};
use crate::platform::browser::{FileError, read_file, spawn};
use crate::state::chain::try_get_chain;
use crate::state::{frameworks, route};

#[derive(Debug, thiserror::Error)]
enum DraftOpenError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Archive(#[from] ImportError),
    #[error(transparent)]
    Registry(#[from] RegistryError),
}

struct OpenedDraft {
    draft: Draft,
    tone: Tone,
    message: String,
}

/// Opens the latest draft and saves it on every change. Returns the toolbar, and the callback for a dropped file.
pub(super) fn render_toolbar(studio: StudioState) -> (AnyView, Callback<File>) {
    let drafts = Drafts::new("frameworkDrafts".to_owned());
    let message = RwSignal::new(None::<(Tone, String)>);
    let show = move |texts: Texts| {
        studio.files.set(texts);
        studio.open_path.set(JUDGE.to_owned());
        message.set(None);
    };
    // The template is stored once it is edited. A fork or an import is stored immediately.
    let start = move |draft: Option<&Draft>| {
        let files = draft.cloned().unwrap_or_else(|| shipped::TEMPLATE.to_draft()).files().clone();
        drafts.begin(if draft.is_some() { Texts::new() } else { files.clone() });
        show(files);
    };
    let load = Callback::new(move |texts: Option<Texts>| texts.map_or_else(|| start(None), show));
    load.run(drafts.resume());
    Effect::new(move || drafts.save(studio.files.get()));

    let finish = move |subject: &str, opened: Result<OpenedDraft, DraftOpenError>| match opened {
        _ if message.is_disposed() => {}
        Ok(OpenedDraft { draft, tone, message: report }) => {
            start(Some(&draft));
            message.set(Some((tone, report)));
        }
        Err(cause) => message.set(Some((Tone::Bad, format!("{subject} was not imported: {cause}.")))),
    };
    Effect::new(move || {
        let Some(id) = route::get_param("fork").parse().ok().filter(|_| try_get_chain().is_some()) else { return };
        message.set(Some((Tone::Busy, "Fetching the framework to fork".to_owned())));
        route::set_param("fork", "");
        spawn(async move { finish("The framework", fork_framework(id).await) });
    });
    let import =
        Callback::new(move |file: File| spawn(async move { finish(&file.name(), import_archive(&file).await) }));
    let view = view! {
        <div class="row page-tools">{drafts.render_menu(|texts| format_title(&texts.iter().collect()), load)}{file_button("Import", ".tar,.gz,.tgz", import)}</div>
        {reactive_view(move || message.get().map(|(tone, text)| notice(tone, untrusted_text(&text))))}
    };
    (view.into_any(), import)
}

async fn fork_framework(id: B256) -> Result<OpenedDraft, DraftOpenError> {
    let parent = frameworks::get_registry().fetch_framework(id).await?;
    let report = format!("Forked from {}. Give it its own name and version in manifest.json.", parent.metadata().name);
    Ok(OpenedDraft { draft: parent.fork(), tone: Tone::Info, message: report })
}

async fn import_archive(file: &File) -> Result<OpenedDraft, DraftOpenError> {
    let archive = read_file(file, MAX_IMPORT_BYTES).await?;
    let draft = Draft::import(&archive)?;
    let opened = format!("Imported {}, whose SHA-256 is {}.", file.name(), sha256(&archive));
    let rejected_files: String = draft.rejections().iter().map(|problem| format!("\n{problem}")).collect();
    let (tone, detail) = match draft.build_tarball() {
        Some(tarball) if tarball == archive => (Tone::Good, "It is canonical, so that is its id.".to_owned()),
        Some(_) => {
            (Tone::Info, "It is not canonical, so it gets another id. Download gives the repacked archive.".to_owned())
        }
        None => (Tone::Warn, format!("These were left out:{rejected_files}")),
    };
    Ok(OpenedDraft { draft, tone, message: format!("{opened} {detail}") })
}
