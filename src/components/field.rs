use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use leptos::prelude::*;

use super::{reactive_view, remount_view};

/// A labelled control that is described by its error, or by its hint if it has none.
pub struct Field {
    id: String,
    label: String,
    value: RwSignal<String>,
    hint: String,
    placeholder: &'static str,
    error: Arc<dyn Fn() -> Option<String> + Send + Sync>,
}

impl Field {
    pub fn new(label: &str, value: RwSignal<String>) -> Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(0);
        let id = format!("field-{}", NEXT_ID.fetch_add(1, Relaxed));
        Self { id, label: label.to_owned(), value, hint: String::new(), placeholder: "", error: Arc::new(|| None) }
    }

    pub fn hint(self, hint: &str) -> Self {
        Self { hint: hint.to_owned(), ..self }
    }

    pub fn placeholder(self, placeholder: &'static str) -> Self {
        Self { placeholder, ..self }
    }

    pub fn error(self, error: impl Fn() -> Option<String> + Send + Sync + 'static) -> Self {
        Self { error: Arc::new(error), ..self }
    }

    pub fn render_text(self) -> AnyView {
        self.render_with_type("text")
    }

    /// `kind` is an HTML input type, such as `url`, `password` or `datetime-local`.
    pub fn render_with_type(self, kind: &'static str) -> AnyView {
        let control = self.render_input(kind, None);
        self.render_with_label(control)
    }

    /// A decimal input with a `unit` suffix. Parse it with `format::parse_collateral` or `amount::parse`.
    pub fn render_amount(self, unit: &str) -> AnyView {
        let field = self.placeholder("0.00");
        let control = view! { <div class="amount">{field.render_input("text", Some("decimal"))}<span>{unit.to_owned()}</span></div> };
        field.render_with_label(control.into_any())
    }

    pub fn render_textarea(self, rows: u32) -> AnyView {
        let value = self.value;
        let control = view! {
            <textarea id=self.id.clone() rows=rows.to_string() placeholder=self.placeholder aria-describedby=self.get_note_id()
                aria-invalid=self.bind_aria_invalid() prop:value=move || value.get()
                on:input=move |event| value.set(event_target_value(&event)) />
        };
        self.render_with_label(control.into_any())
    }

    /// Options are (value, label).
    pub fn render_select(self, options: &[(&str, &str)]) -> AnyView {
        let value = self.value;
        let option = |&(key, label): &(&str, &str)| {
            let option_value = key.to_owned();
            view! { <option value=key.to_owned() prop:selected=move || value.get() == option_value>{label.to_owned()}</option> }
                .into_any()
        };
        let control = view! {
            <select id=self.id.clone() aria-describedby=self.get_note_id() aria-invalid=self.bind_aria_invalid()
                on:input=move |event| value.set(event_target_value(&event))>
                {options.iter().map(option).collect::<Vec<_>>()}
            </select>
        };
        self.render_with_label(control.into_any())
    }

    fn render_input(&self, kind: &'static str, input_mode: Option<&'static str>) -> AnyView {
        let value = self.value;
        view! {
            <input id=self.id.clone() type=kind inputmode=input_mode autocomplete="off" placeholder=self.placeholder
                aria-describedby=self.get_note_id() aria-invalid=self.bind_aria_invalid() prop:value=move || value.get()
                on:input=move |event| value.set(event_target_value(&event)) />
        }
        .into_any()
    }

    fn get_note_id(&self) -> String {
        format!("{}-note", self.id)
    }

    fn bind_aria_invalid(&self) -> impl Fn() -> String + Send + use<> {
        let error = self.error.clone();
        move || error().is_some().to_string()
    }

    fn render_with_label(self, control: AnyView) -> AnyView {
        let (note_id, Self { id, label, hint, error, .. }) = (self.get_note_id(), self);
        let note = reactive_view(move || error().unwrap_or_else(|| hint.clone()));
        let field = view! {
            <div class="field"><label for=id>{label}</label>{control}<p id=note_id class="field-note">{note}</p></div>
        };
        remount_view(field.into_any())
    }
}
