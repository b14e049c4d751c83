use std::sync::Arc;

use leptos::prelude::*;

use super::untrusted_text;
use crate::state::route;

/// A row of buttons of which one is pressed. `class` is `tabs`, or `row` for chips. Options are (key, label).
pub fn toggle_group(
    class: &'static str,
    label: &'static str,
    options: &[(&str, &str)],
    get_selected: impl Fn() -> String + Send + Sync + 'static,
    on_select: impl Fn(&str) + Send + Sync + 'static,
) -> AnyView {
    render_choices(class, label, options, Arc::new(get_selected), Arc::new(on_select))
}

fn render_choices(
    class: &'static str,
    label: &'static str,
    options: &[(&str, &str)],
    get_selected: Arc<dyn Fn() -> String + Send + Sync>,
    on_select: Arc<dyn Fn(&str) + Send + Sync>,
) -> AnyView {
    let button = |&(key, label): &(&str, &str)| {
        let (option_key, clicked_key, get_selected, on_select) =
            (key.to_owned(), key.to_owned(), get_selected.clone(), on_select.clone());
        let button_class = if class == "tabs" { "" } else { "chip" };
        view! {
            <button type="button" class=button_class aria-pressed=move || (get_selected() == option_key).to_string() on:click=move |_| on_select(&clicked_key)>
                {untrusted_text(label)}
            </button>
        }
        .into_any()
    };
    view! { <div class=class role="group" aria-label=label>{options.iter().map(button).collect::<Vec<_>>()}</div> }
        .into_any()
}

/// A page's tabs, stored in the route. The first is the default.
pub fn tabs(label: &'static str, options: &'static [(&str, &str)]) -> AnyView {
    toggle_group(
        "tabs",
        label,
        options,
        move || get_selected_tab(options).to_owned(),
        |key| route::set_param("tab", key),
    )
}

/// The key of the open tab.
pub fn get_selected_tab(options: &'static [(&str, &str)]) -> &'static str {
    let requested_key = route::get_param("tab");
    options.iter().find(|(key, _)| *key == requested_key).or(options.first()).map_or("", |(key, _)| key)
}

/// `button_class` adds classes to `button`, such as `primary wide`.
pub fn button(button_class: &str, label: &str, on_click: impl Fn() + 'static) -> AnyView {
    fn render_button(button_class: &str, label: &str, on_click: Box<dyn Fn()>) -> AnyView {
        view! { <button type="button" class=format!("button {button_class}") on:click=move |_| on_click()>{untrusted_text(label)}</button> }
            .into_any()
    }
    render_button(button_class, label, Box::new(on_click))
}
