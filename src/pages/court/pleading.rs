//! The fields of a statement and its exhibits, validated on input.

use construe_protocol::court::{
    Exhibit, FilingKind, FilingValidationError, INVALID_MARKET, MAX_EXHIBITS, MAX_STATEMENT_BYTES, MarketFilingRules,
    Pleading, Role,
};
use construe_protocol::judging::escape;
use leptos::prelude::*;

use super::form_draft::{FormDraft, FormFields};
use crate::components::{Field, Tone, button, gauge, notice, reactive_view, source_link, untrusted_text};
use crate::state::format::format_count;

/// What a pleading is validated against.
#[derive(Clone, PartialEq)]
pub(super) enum PleadingRules {
    TwoParty(Role),
    /// With the result that is asked for.
    Market(MarketFilingRules, u8),
}

#[derive(Clone, Copy)]
struct ExhibitFields {
    url: RwSignal<String>,
    passage: RwSignal<String>,
}

/// A pleading's text. It outlives the form, which is mounted again when the account changes.
#[derive(Clone, Copy)]
pub(super) struct PleadingDraft {
    pub statement: RwSignal<String>,
    exhibits: [ExhibitFields; MAX_EXHIBITS],
    /// The indexes of the challenged dossier entries, separated by spaces.
    challenged_entries: RwSignal<String>,
    requested_row_count: RwSignal<usize>,
    /// An empty field shows no error until the form has been submitted.
    pub is_submitted: RwSignal<bool>,
    pub storage: FormDraft,
}

/// A draft and its rules.
#[derive(Clone, Copy)]
pub(super) struct PleadingForm {
    draft: PleadingDraft,
    rules: Memo<PleadingRules>,
    pleading: Memo<Pleading>,
    errors: Memo<Vec<FilingValidationError>>,
}

impl PleadingRules {
    fn to_kind(&self) -> FilingKind<'_> {
        match self {
            Self::TwoParty(role) => FilingKind::TwoParty(*role),
            Self::Market(rules, result) => FilingKind::Market { rules, result: *result },
        }
    }
}

impl ExhibitFields {
    fn is_blank(self) -> bool {
        is_blank(self.url) && is_blank(self.passage)
    }

    fn to_exhibit(self) -> Exhibit {
        Exhibit { url: self.url.get(), passage: self.passage.get() }
    }
}

impl PleadingDraft {
    /// Opens the draft `name`. The form's `other_fields` are saved with it.
    pub fn open(name: &str, mut other_fields: FormFields) -> Self {
        let [statement, challenged_entries] = Default::default();
        let exhibits =
            std::array::from_fn(|_| ExhibitFields { url: RwSignal::default(), passage: RwSignal::default() });
        other_fields
            .extend([("statement".to_owned(), statement), ("challengedEntries".to_owned(), challenged_entries)]);
        for (index, ExhibitFields { url, passage }) in exhibits.into_iter().enumerate() {
            other_fields.extend([(format!("url{index}"), url), (format!("passage{index}"), passage)]);
        }
        Self {
            statement,
            exhibits,
            challenged_entries,
            requested_row_count: RwSignal::new(1),
            is_submitted: RwSignal::new(false),
            storage: FormDraft::bind(name, other_fields),
        }
    }

    pub fn list_challenged_entries(self) -> Vec<u8> {
        self.challenged_entries.read().split_whitespace().filter_map(|index| index.parse().ok()).collect()
    }

    pub fn set_challenged(self, entry_index: u8, is_challenged: bool) {
        let others = untrack(|| self.list_challenged_entries()).into_iter().filter(|index| *index != entry_index);
        let indexes = others.chain(is_challenged.then_some(entry_index));
        self.challenged_entries.set(indexes.map(|index| index.to_string()).collect::<Vec<_>>().join(" "));
    }

    /// Returns the function to call once the filing is mined. It empties the form and deletes the draft.
    pub fn prepare_deletion(self) -> impl Fn() + Send + Sync + 'static {
        let delete_draft = self.storage.prepare_deletion();
        move || {
            delete_draft();
            self.is_submitted.try_set(false);
        }
    }
}

impl PleadingForm {
    /// `get_rules` is reactive.
    pub fn new(draft: PleadingDraft, get_rules: impl Fn() -> PleadingRules + Send + Sync + 'static) -> Self {
        let rules = Memo::new(move |_| get_rules());
        let pleading = Memo::new(move |_| {
            let exhibits = draft.exhibits.into_iter().filter(|row| !row.is_blank()).map(ExhibitFields::to_exhibit);
            let (statement, challenged_entries) = (draft.statement.get(), draft.list_challenged_entries());
            Pleading { statement, exhibits: exhibits.collect(), challenged_entries }.normalize()
        });
        let errors = Memo::new(move |_| pleading.read().find_errors(rules.read().to_kind()));
        Self { draft, rules, pleading, errors }
    }

    /// The pleading as it would be sent, valid or not. It is reactive.
    pub fn get_pleading(self) -> Pleading {
        self.pleading.get()
    }

    /// Marks the form as submitted, and returns the pleading if it is valid.
    pub fn submit(self) -> Option<Pleading> {
        self.draft.is_submitted.set(true);
        self.errors.read().is_empty().then(|| self.get_pleading())
    }

    pub fn render_statement(self, label: &str) -> AnyView {
        let statement = self.draft.statement;
        let field = Field::new(label, statement)
            .hint("Your argument. A ruling cannot quote it, so support it with evidence.")
            .error(move || self.find_error(statement, &|error| matches!(error, FilingValidationError::Statement(_))));
        let meter = reactive_view(move || {
            let text = self.pleading.get().statement;
            let size = escape::measure_chat(&text);
            // The limit is in bytes, so this assumes more characters as wide as those typed so far.
            let width = ((size + text.chars().count() / 2) / text.chars().count().max(1)).max(1);
            let (tone, figure) = match MAX_STATEMENT_BYTES.checked_sub(size) {
                Some(remaining) => ("plain", format!("{} left", format_count(remaining / width, "character"))),
                None => {
                    ("bad", format!("{} over", format_count((size - MAX_STATEMENT_BYTES).div_ceil(width), "character")))
                }
            };
            gauge(tone, "Length", &figure, size as f64 / MAX_STATEMENT_BYTES as f64)
        });
        view! { <div class="stack tight">{field.render_textarea(8)}{meter}</div> }.into_any()
    }

    pub fn render_exhibits(self) -> AnyView {
        let draft = self.draft;
        let max_count = Memo::new(move |_| *self.rules.read().to_kind().get_exhibit_range().end());
        let row_count = Memo::new(move |_| {
            let filled_count = draft.exhibits.iter().rposition(|row| !row.is_blank()).map_or(0, |index| index + 1);
            draft.requested_row_count.get().max(filled_count)
        });
        // A row that has been shown stays, so that emptying its fields does not remove it under the cursor.
        Effect::new(move || draft.requested_row_count.set(row_count.get()));
        let render_row = move |row: usize| {
            let is_visible = Memo::new(move |_| row < row_count.get());
            reactive_view(move || is_visible.get().then(|| untrack(|| self.render_exhibit(row))))
        };
        let add_button = reactive_view(move || {
            let count = row_count.get();
            (count < max_count.get())
                .then(|| button("", "Add an exhibit", move || draft.requested_row_count.set(count + 1)))
        });
        let sources = reactive_view(move || untrusted_text(&self.describe_sources()));
        view! {
            <fieldset class="stack">
                <legend>"Exhibits"</legend>
                <p class="small muted prose">
                    "Give a page, and copy from it the passage that you rely on. The court reads the 2,000 characters around that passage. "
                    {sources}
                </p>
                {(0..MAX_EXHIBITS).map(render_row).collect::<Vec<_>>()}
                <div class="row">{add_button}</div>
            </fieldset>
        }
        .into_any()
    }

    /// After a refused submission, every reason for it. `list_other_errors` gives those of the form's other fields.
    pub fn render_errors(self, list_other_errors: impl Fn() -> Vec<String> + Send + 'static) -> AnyView {
        reactive_view(move || {
            let mut messages = self.draft.is_submitted.get().then(&list_other_errors)?;
            messages.extend(self.errors.read().iter().map(ToString::to_string));
            let text = format!("Nothing was sent, and your draft is kept. {}", messages.join(" "));
            (!messages.is_empty()).then(|| notice(Tone::Bad, untrusted_text(&text)))
        })
    }

    fn describe_sources(self) -> String {
        match &*self.rules.read() {
            PleadingRules::Market(rules, result) if *result != INVALID_MARKET => {
                format!("Pages must come from {}.", rules.allowlist.join(", "))
            }
            _ => "Any https page will do.".to_owned(),
        }
    }

    fn render_exhibit(self, row: usize) -> AnyView {
        use FilingValidationError as Error;

        let (rows, number) = (self.draft.exhibits, row + 1);
        let ExhibitFields { url, passage } = rows[row];
        // Blank rows are omitted from the pleading, which shifts the indexes of later rows.
        let get_index =
            move || (!rows[row].is_blank()).then(|| rows[..row].iter().filter(|row| !row.is_blank()).count());
        let url_field = Field::new(&format!("Exhibit {number}"), url).placeholder("https://").error(move || {
            self.find_error(url, &|error| match *error {
                Error::UrlText(index, _) | Error::Url(index, _) | Error::NotAllowed(index) | Error::HasQuery(index) => {
                    Some(index) == get_index()
                }
                Error::ExhibitCount { .. } => row == 0,
                _ => false,
            })
        });
        let passage_field = Field::new(&format!("Passage {number}"), passage)
            .hint("Word for word. A passage that is not on the page is reported as absent.")
            .error(move || {
                self.find_error(passage, &|error| match *error {
                    Error::Passage(index, _) | Error::PassageTooShort(index) => Some(index) == get_index(),
                    _ => false,
                })
            });
        let preview = reactive_view(move || {
            let Exhibit { url, passage } = self.pleading.read().exhibits.get(get_index()?)?.clone();
            let text = format!("“{passage}”");
            (!passage.is_empty() && !is_blank(rows[row].url)).then(|| {
                view! { <p class="small prose">"The court will look for "<mark>{untrusted_text(&text)}</mark>" on "{source_link(&url, &url)}</p> }
                    .into_any()
            })
        });
        view! { <div class="exhibit-fields stack tight">{url_field.render_text()}{passage_field.render_textarea(2)}{preview}</div> }
            .into_any()
    }

    fn find_error(self, field: RwSignal<String>, predicate: &dyn Fn(&FilingValidationError) -> bool) -> Option<String> {
        let message = self.errors.read().iter().find(|error| predicate(error))?.to_string();
        (self.draft.is_submitted.get() || !is_blank(field)).then_some(message)
    }
}

fn is_blank(field: RwSignal<String>) -> bool {
    field.read().trim().is_empty()
}
