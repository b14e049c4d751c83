//! Saves a form's fields as they are typed, so that they survive a reload, another tab and a change of account.

use leptos::prelude::*;

use crate::components::drafts::{self, Drafts, Texts};
use crate::state::chain::get_chain;

const TITLE_CHARACTER_COUNT: usize = 60;

/// A form's fields, each with the key under which it is stored.
pub(super) type FormFields = Vec<(String, RwSignal<String>)>;

#[derive(Clone, Copy)]
pub(super) struct FormDraft {
    drafts: Drafts,
    storage_key: StoredValue<String>,
    fields: StoredValue<FormFields>,
}

impl FormDraft {
    /// Fills `fields` from the draft that was last saved under `name`, and saves every later change.
    pub fn bind(name: &str, fields: FormFields) -> Self {
        let storage_key = get_chain().get_storage_key(&format!("court.{name}"));
        let draft = Self {
            drafts: Drafts::new(storage_key.clone()),
            storage_key: StoredValue::new(storage_key),
            fields: StoredValue::new(fields),
        };
        draft.load_texts(draft.drafts.resume());
        Effect::new(move || match draft.read_texts() {
            texts if texts.is_empty() => {
                draft.drafts.delete_open();
                draft.drafts.begin(texts);
            }
            texts => draft.drafts.save(texts),
        });
        draft
    }

    /// Returns the function that deletes the draft as it is now. Call it once the filing is mined, when the form may be
    /// gone. Text that was typed in the meantime is kept.
    pub fn prepare_deletion(self) -> impl Fn() + Send + Sync + 'static {
        let (storage_key, filed_texts) = (self.storage_key.get_value(), untrack(|| self.read_texts()));
        move || {
            drafts::delete_matching(&storage_key, &filed_texts);
            if !self.fields.is_disposed() && untrack(|| self.read_texts()) == filed_texts {
                self.load_texts(None);
            }
        }
    }

    /// The button that lists the saved versions, and the warning that the browser does not save.
    pub fn render_menu(self) -> AnyView {
        let get_title = |texts: &Texts| match texts.get("statement") {
            Some(statement) => statement.chars().take(TITLE_CHARACTER_COUNT).collect(),
            None => "No statement yet".to_owned(),
        };
        self.drafts.render_menu(get_title, Callback::new(move |texts| self.load_texts(texts)))
    }

    /// The fields that are not empty. It is reactive.
    fn read_texts(self) -> Texts {
        let texts = self.fields.get_value().into_iter().map(|(key, field)| (key, field.get()));
        texts.filter(|(_, text)| !text.is_empty()).collect()
    }

    /// `None` starts a new, empty draft.
    fn load_texts(self, texts: Option<Texts>) {
        let texts = texts.unwrap_or_else(|| {
            self.drafts.begin(Texts::new());
            Texts::new()
        });
        for (key, field) in self.fields.get_value() {
            field.set(texts.get(&key).cloned().unwrap_or_default());
        }
    }
}
