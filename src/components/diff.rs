//! A line diff between the files of two frameworks.

use construe_protocol::framework::{DiffLine, Files, diff_files};
use leptos::prelude::*;

use super::untrusted_text;

/// Unchanged lines to show on each side of a change.
const CONTEXT_LINE_COUNT: usize = 2;

pub fn render_diff(old: &Files, new: &Files) -> AnyView {
    let files: Vec<_> = diff_files(old, new).iter().map(|(path, lines)| render_file_diff(path, lines)).collect();
    if files.is_empty() {
        return view! { <p class="muted">"The two are identical."</p> }.into_any();
    }
    view! { <div class="stack">{files}</div> }.into_any()
}

fn render_file_diff(path: &str, lines: &[DiffLine]) -> AnyView {
    let is_shown = |index: usize| {
        let context_lines =
            &lines[index.saturating_sub(CONTEXT_LINE_COUNT)..lines.len().min(index + CONTEXT_LINE_COUNT + 1)];
        context_lines.iter().any(|line| !matches!(line, DiffLine::Same(_)))
    };
    let render_line = |(index, line): (usize, &DiffLine)| {
        Some(match *line {
            DiffLine::Added(text) => view! { <ins>{format!("+ {}", escape_line(text))}</ins> }.into_any(),
            DiffLine::Removed(text) => view! { <del>{format!("- {}", escape_line(text))}</del> }.into_any(),
            DiffLine::Same(text) if is_shown(index) => untrusted_text(&format!("  {}", escape_line(text))),
            DiffLine::Same(_) if index == 0 || is_shown(index - 1) => untrusted_text("  …"),
            DiffLine::Same(_) => return None,
        })
    };
    let lines: Vec<_> = lines.iter().enumerate().filter_map(render_line).collect();
    view! { <section class="stack tight"><h2 class="mono">{untrusted_text(path)}</h2><pre class="diff">{lines}</pre></section> }
        .into_any()
}

fn escape_line(line: &str) -> String {
    construe_protocol::framework::escape_invisible(line.trim_end_matches('\n'))
}
