//! The file editor, a plain text area.

use construe_protocol::framework::{Draft, INVESTIGATOR, JUDGE, MANIFEST, is_ignored_file};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlTextAreaElement;

use super::StudioState;
use crate::components::{Field, button, reactive_view, remount_view, toggle_group};

const TEXTAREA_ID: &str = "editor";

pub(super) fn render_editor(studio: StudioState) -> AnyView {
    let StudioState { files, open_path, .. } = studio;
    // Required files are listed even when missing, so that they can be created.
    let paths = Memo::new(move |_| {
        let mut paths = [JUDGE, INVESTIGATOR, MANIFEST].map(str::to_owned).to_vec();
        for path in files.read().keys().chain([&open_path.get()]) {
            paths.extend((!paths.contains(path)).then(|| path.clone()));
        }
        paths
    });
    let picker = reactive_view(move || {
        let paths = paths.read();
        let options: Vec<_> = paths.iter().map(|path| (path.as_str(), path.as_str())).collect();
        remount_view(toggle_group(
            "row",
            "Files",
            &options,
            move || open_path.get(),
            move |path| open_path.set(path.to_owned()),
        ))
    });
    // Each file gets a new element, so that undo cannot restore another file's text.
    let area = reactive_view(move || remount_view(render_textarea(studio, open_path.get())));
    view! { {picker} {area} {render_file_tools(studio)} }.into_any()
}

fn render_textarea(StudioState { files, .. }: StudioState, path: String) -> AnyView {
    let hint = match path.as_str() {
        JUDGE => {
            "Say how to weigh evidence, how sure to be, and when to give up. The question, the dossier and the answer's format are added for you."
        }
        INVESTIGATOR => {
            "Say what to gather and which tier it belongs in. The question, the sources and the dossier's format are added for you."
        }
        MANIFEST => "The name, version and description that lists show, and what a new market starts with.",
        _ => {
            "The dossier schema narrows what an entry may hold. Any other file is published with the framework, and no model reads it."
        }
    };
    let (label, displayed_path) = (path.clone(), path.clone());
    let text = move || files.read().get(&displayed_path).cloned().unwrap_or_default();
    view! {
        <textarea id=TEXTAREA_ID class="editor mono" aria-label=label aria-describedby="editor-note" spellcheck="false" prop:value=text
            on:input=move |event| drop(files.write().insert(path.clone(), event_target_value(&event))) />
        <p id="editor-note" class="field-note">{hint}</p>
    }
    .into_any()
}

fn render_file_tools(StudioState { files, open_path, .. }: StudioState) -> AnyView {
    let path_input = RwSignal::new(String::new());
    let get_path_error = move || {
        let (path, mut draft) =
            (path_input.read().trim().to_owned(), files.read().keys().map(|path| (path, "")).collect::<Draft>());
        draft.add_file(&path, b"");
        let ignored_error = is_ignored_file(&path).then(|| "Hidden and system files are never packed.".to_owned());
        ignored_error.or(draft.rejections().last().map(ToString::to_string)).filter(|_| !path.is_empty())
    };
    let add = move || {
        let path = path_input.get_untracked().trim().to_owned();
        if !path.is_empty() && untrack(get_path_error).is_none() {
            path_input.set(String::new());
            files.write().insert(path.clone(), String::new());
            open_path.set(path);
        }
    };
    let remove = move || {
        let path = open_path.get_untracked();
        if window().confirm_with_message(&format!("Remove {path} from this draft?")).unwrap_or(false) {
            open_path.set(JUDGE.to_owned());
            files.write().remove(&path);
        }
    };
    let field = Field::new("New file", path_input).placeholder("README.md").error(get_path_error);
    view! {
        <details>
            <summary>"Add or remove a file"</summary>
            <div class="stack">
                <div class="with-button">{field.render_text()}{button("", "Add", add)}</div>
                <div>{button("", "Remove the open file", remove)}</div>
            </div>
        </details>
    }
    .into_any()
}

/// Opens the file at `path` and selects its 1-based `line`.
pub(super) fn select_line(studio: StudioState, path: Option<&str>, line: Option<usize>) {
    path.into_iter().for_each(|path| studio.open_path.set(path.to_owned()));
    request_animation_frame(move || {
        let Some(area) = document().get_element_by_id(TEXTAREA_ID).map(JsCast::unchecked_into::<HtmlTextAreaElement>)
        else {
            return;
        };
        let text = area.value();
        let offset =
            |lines| text.split_inclusive('\n').take(lines).map(|line| line.encode_utf16().count() as u32).sum();
        let (start, end) = line.map_or((0, 0), |line| (offset(line - 1), offset(line)));
        // Focusing scrolls to a caret, but not to a range.
        let _ = area.set_selection_range(start, start).and_then(|()| area.focus());
        let _ = area.set_selection_range(start, end);
    });
}
