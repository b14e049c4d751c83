//! The field that selects one of a market's results.

use leptos::prelude::*;

use crate::components::Field;

pub(super) const MISSING_RESULT: &str = "Choose a result.";

/// `results` are (value, label) options. A saved value that is not among them counts as no selection.
pub(super) fn render_result_select(
    label: &str,
    selected: RwSignal<String>,
    results: &[(String, String)],
    is_submitted: RwSignal<bool>,
) -> AnyView {
    let keys: Vec<_> = results.iter().map(|(key, _)| key.clone()).collect();
    let error = move || (is_submitted.get() && !keys.contains(&selected.read())).then(|| MISSING_RESULT.to_owned());
    let options = results.iter().map(|(key, label)| (key.as_str(), label.as_str()));
    Field::new(label, selected)
        .error(error)
        .render_select(&[("", "Choose")].into_iter().chain(options).collect::<Vec<_>>())
}
