//! Drafts, saved to `localStorage` on every change. Starting a draft never overwrites another.

use std::collections::BTreeMap;

use construe_client::transport::now;
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Tone, dialog, reactive_view, status_badge, untrusted_text};
use crate::platform::storage;
use crate::state::format;

const STORAGE_VERSION: u32 = 1;
const EXCERPT_CHARS: usize = 60;

/// The unparsed text of each field or file, by key.
pub type Texts = BTreeMap<String, String>;

#[derive(Serialize, Deserialize)]
struct Draft {
    id: u64,
    #[serde(rename = "saved")]
    saved_at: u64,
    texts: Texts,
}

#[derive(Clone, Copy)]
pub struct Drafts {
    key: StoredValue<String>,
    /// The open draft's id, and its texts when they were last loaded or saved.
    open: StoredValue<(u64, Texts)>,
    is_saved: RwSignal<bool>,
}

impl Drafts {
    pub fn new(key: String) -> Self {
        Self {
            key: StoredValue::new(key),
            open: StoredValue::new((generate_id(), Texts::new())),
            is_saved: RwSignal::new(true),
        }
    }

    /// Opens the draft that was saved last.
    pub fn resume(self) -> Option<Texts> {
        self.load_all().into_iter().next().map(|draft| self.select(draft))
    }

    /// Opens a new draft. It is stored once it differs from `initial_texts`.
    pub fn begin(self, initial_texts: Texts) {
        self.open.set_value((generate_id(), initial_texts));
    }

    pub fn save(self, texts: Texts) {
        let (id, last_texts) = self.open.get_value();
        if texts == last_texts {
            return;
        }
        // If another tab has changed this draft since, both versions are kept.
        let mut drafts = self.load_all();
        let is_changed_elsewhere = drafts.iter().any(|draft| draft.id == id && draft.texts != last_texts);
        let id = if is_changed_elsewhere { generate_id() } else { id };
        drafts.retain(|draft| draft.id != id);
        drafts.insert(0, Draft { id, saved_at: now().as_secs(), texts: texts.clone() });
        let is_saved = storage::save(&self.key.get_value(), STORAGE_VERSION, &drafts);
        self.is_saved.set(is_saved);
        if is_saved {
            self.open.set_value((id, texts));
        }
    }

    /// Deletes the open draft, unless another tab has changed it.
    pub fn delete_open(self) {
        delete_matching(&self.key.get_value(), &self.open.get_value().1);
    }

    /// A button that lists the drafts. `on_select` receives the selected one, or `None` for a new one.
    pub fn render_menu(self, get_title: fn(&Texts) -> String, on_select: Callback<Option<Texts>>) -> AnyView {
        let (is_open, changes) = (RwSignal::new(false), RwSignal::new(false));
        let choose = move |texts| {
            is_open.set(false);
            on_select.run(texts);
        };
        let row = move |draft: &Draft, title: &String, namesakes: Vec<&Texts>| {
            let (id, mut details) = (draft.id, format::format_datetime(draft.saved_at));
            details.extend((id == self.open.read_value().0).then_some(" · Open now"));
            details.extend(find_distinct_line(&draft.texts, &namesakes).map(|line| format!("\n{line}")));
            let open = move |_| {
                choose(self.load_all().into_iter().find(|draft| draft.id == id).map(|draft| self.select(draft)))
            };
            let remove = move |_| {
                if window().confirm_with_message("Delete this draft for good?").unwrap_or(false) {
                    delete_draft(&self.key.get_value(), id);
                    changes.notify();
                }
            };
            view! {
                <li class="draft">
                    <button type="button" on:click=open>{untrusted_text(title)}<span class="small muted">{untrusted_text(&details)}</span></button>
                    <button type="button" class="button quiet" aria-label=format!("Delete {title}") on:click=remove>"Delete"</button>
                </li>
            }
            .into_any()
        };
        let list = move || {
            changes.track();
            let drafts: Vec<_> = self.load_all().into_iter().map(|draft| (get_title(&draft.texts), draft)).collect();
            let list_namesakes = |title: &String| {
                drafts.iter().filter(|(other, _)| other == title).map(|(_, draft)| &draft.texts).collect()
            };
            let rows: Vec<_> = drafts.iter().map(|(title, draft)| row(draft, title, list_namesakes(title))).collect();
            view! {
                <p class="small muted">"Drafts are saved in this browser as you type."</p>
                <ul class="list">{rows}</ul>
                <button type="button" class="button" on:click=move |_| choose(None)>"Start a new draft"</button>
            }
        };
        view! {
            {reactive_view(move || (!self.is_saved.get()).then(|| status_badge(Tone::Warn, "This browser is not saving your draft")))}
            <button type="button" class="button" on:click=move |_| is_open.set(true)>"Drafts"</button>
            {reactive_view(move || is_open.get().then(|| dialog("Drafts", move || is_open.set(false), reactive_view(list))))}
        }
        .into_any()
    }

    fn load_all(self) -> Vec<Draft> {
        load_drafts(&self.key.get_value())
    }

    fn select(self, draft: Draft) -> Texts {
        self.open.set_value((draft.id, draft.texts.clone()));
        draft.texts
    }
}

/// Returns the line of `texts` that the fewest of `namesakes` have, after its key. `None` if all have every line.
fn find_distinct_line(texts: &Texts, namesakes: &[&Texts]) -> Option<String> {
    let mut best = (namesakes.len(), None);
    for (key, text) in texts {
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let find_common_length = |other: &&Texts| {
                let lines = other.get(key).map_or("", String::as_str).lines();
                lines
                    .map(|other| line.bytes().zip(other.bytes()).take_while(|(left, right)| left == right).count())
                    .max()
            };
            let has_line = |other: &&&Texts| other.get(key).is_some_and(|text| text.lines().any(|other| other == line));
            let owner_count = namesakes.iter().filter(has_line).count();
            if owner_count < best.0 {
                // The excerpt starts shortly before the first difference, which may be far into a long line.
                let others = namesakes.iter().filter(|other| !has_line(other));
                let common_length = others.filter_map(find_common_length).max().unwrap_or(0);
                let start = line.floor_char_boundary(common_length.saturating_sub(EXCERPT_CHARS / 3));
                let excerpt: String = line[start..].trim().chars().take(EXCERPT_CHARS).collect();
                best = (owner_count, Some(format!("{key}: {}{excerpt}", if start > 0 { "…" } else { "" })));
            }
        }
    }
    best.1
}

/// Newest first.
fn load_drafts(key: &str) -> Vec<Draft> {
    storage::load(key, STORAGE_VERSION).unwrap_or_default()
}

/// Deletes each draft under `key` that has exactly these `texts`.
pub fn delete_matching(key: &str, texts: &Texts) {
    load_drafts(key).iter().filter(|draft| draft.texts == *texts).for_each(|draft| delete_draft(key, draft.id));
}

fn delete_draft(key: &str, id: u64) {
    let mut drafts = load_drafts(key);
    drafts.retain(|draft| draft.id != id);
    storage::save(key, STORAGE_VERSION, &drafts);
}

fn generate_id() -> u64 {
    (js_sys::Math::random() * 2_f64.powi(52)) as u64
}

#[cfg(test)]
mod tests {
    use super::{Texts, find_distinct_line};

    #[test]
    fn each_draft_of_one_title_shows_its_rarest_line() {
        let long_line = "word ".repeat(40);
        let drafts = [long_line.clone(), format!("{long_line}\nFirst edit"), format!("{long_line}tail\nFirst edit")]
            .map(|text| Texts::from([("judge.md".to_owned(), format!("# Judge\n{text}"))]));
        let namesakes: Vec<_> = drafts.iter().collect();
        assert_eq!(find_distinct_line(&drafts[2], &namesakes).unwrap(), "judge.md: …word word word word tail");
        assert_eq!(find_distinct_line(&drafts[1], &namesakes[..2]).unwrap(), "judge.md: First edit");
        assert_eq!(find_distinct_line(&drafts[0], &namesakes[..2]), None);
        assert_eq!(find_distinct_line(&drafts[0], &namesakes[..1]), None);
    }
}
