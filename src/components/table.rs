use leptos::prelude::*;

use super::untrusted_text;

/// The first column labels each row and the rest are numeric. Inside `.stacked`, a phone shows each row as a block.
pub fn table(columns: &[&str], rows: Vec<Vec<AnyView>>) -> AnyView {
    let headers = columns.iter().map(|column| view! { <th scope="col">{untrusted_text(column)}</th> }.into_any());
    let row = |cells: Vec<AnyView>| {
        let cell =
            |(content, column): (AnyView, &&str)| view! { <td data-label=column.to_string()>{content}</td> }.into_any();
        view! { <tr>{cells.into_iter().zip(columns).map(cell).collect::<Vec<_>>()}</tr> }.into_any()
    };
    view! {
        <table class="figures">
            <thead><tr>{headers.collect::<Vec<_>>()}</tr></thead>
            <tbody>{rows.into_iter().map(row).collect::<Vec<_>>()}</tbody>
        </table>
    }
    .into_any()
}
