use leptos::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Good,
    Bad,
    Warn,
    Unknown,
    Info,
    Busy,
}

impl Tone {
    fn get_class_and_icon(self) -> (&'static str, &'static str) {
        match self {
            Self::Good => ("good", "check"),
            Self::Bad => ("bad", "cross"),
            Self::Warn => ("warn", "alert"),
            Self::Unknown => ("warn", "question"),
            Self::Info => ("plain", "info"),
            Self::Busy => ("plain", "spinner"),
        }
    }
}

/// A symbol from `public/icons.svg`. It is hidden from screen readers, so it needs a text label.
pub fn icon(name: &'static str) -> AnyView {
    let class = if name == "spinner" { "icon spinner" } else { "icon" };
    view! { <svg class=class aria-hidden="true"><use href=format!("#{name}") /></svg> }.into_any()
}

/// An icon and a `label`, so that colour is never the only indicator.
pub fn status_badge(tone: Tone, label: impl Into<String>) -> AnyView {
    fn render_badge((class, symbol): (&str, &'static str), label: String) -> AnyView {
        view! { <span class=format!("status {class}")>{icon(symbol)}{label}</span> }.into_any()
    }
    render_badge(tone.get_class_and_icon(), label.into())
}

/// A tinted message box. With `Tone::Bad`, it has the `alert` role.
pub fn notice(tone: Tone, content: impl IntoAny) -> AnyView {
    fn render_notice(tone: Tone, content: AnyView) -> AnyView {
        let (class, symbol) = tone.get_class_and_icon();
        let role = (tone == Tone::Bad).then_some("alert");
        let symbol = if tone == Tone::Bad { "alert" } else { symbol };
        view! { <div class=format!("notice {class}") role=role>{icon(symbol)}<div>{content}</div></div> }.into_any()
    }
    render_notice(tone, content.into_any())
}

pub fn empty_state_view(message: &str, next_step: AnyView) -> AnyView {
    view! { <div class="empty"><p class="muted prose">{message.to_owned()}</p>{next_step}</div> }.into_any()
}

pub fn skeleton() -> AnyView {
    view! { <div class="skeleton" role="status"><span class="visually-hidden">"Loading"</span></div> }.into_any()
}
