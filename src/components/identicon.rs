use alloy_primitives::B256;
use leptos::prelude::*;

/// A framework's identicon: a mirrored pattern and a hue, both derived from `id`.
pub fn identicon(id: B256) -> AnyView {
    let mut cells = String::new();
    for (cell, byte) in id[2..17].iter().enumerate() {
        if byte % 2 == 1 {
            let (column, row) = (cell % 3, cell / 3 + 1);
            cells += &format!("M{} {row}h1v1h-1zM{} {row}h1v1h-1z", column + 1, 5 - column);
        }
    }
    let hue = u16::from_be_bytes([id[0], id[1]]) % 360;
    view! { <svg class="emblem" viewBox="0 0 7 7" aria-hidden="true" style=("--hue", hue.to_string())><path d=cells /></svg> }
        .into_any()
}
