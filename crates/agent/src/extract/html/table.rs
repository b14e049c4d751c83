//! Renders a table as one line per row, each with the labels that it needs to be quoted alone.

use scraper::ElementRef;

use crate::text::normalize_line;

/// These control characters delimit a column label. They cannot come from the page, whose text has none left.
const LABEL_START: char = '\u{1}';
const LABEL_END: char = '\u{2}';
/// A row is labeled only if it then still fits a dossier entry.
const MAX_LABELED_ROW_BYTES: usize = 180;
/// The header is repeated after this many unlabeled rows, so that each part of a long page has it.
const HEADER_INTERVAL: usize = 25;
/// A table with a larger cell lays out a page, and holds no data.
const MAX_DATA_CELL_BYTES: usize = 1_000;
const MAX_COLSPAN: usize = 100;

#[derive(Clone)]
pub struct Cell {
    pub text: String,
    is_header: bool,
    colspan: usize,
    rowspan: usize,
}

impl Cell {
    pub fn from_element(element: &ElementRef) -> Self {
        let parse_span = |name| element.attr(name).and_then(|span| span.trim().parse().ok()).unwrap_or(1_usize);
        let section = element.ancestors().nth(1).and_then(ElementRef::wrap);
        let is_header = element.value().name() == "th"
            || element.attr("role") == Some("columnheader")
            || section.is_some_and(|section| section.value().name() == "thead");
        // A rowspan of 0 extends to the end of the row group.
        let rowspan = Some(parse_span("rowspan")).filter(|span| *span > 0).unwrap_or(usize::MAX);
        Self { text: String::new(), is_header, colspan: parse_span("colspan").clamp(1, MAX_COLSPAN), rowspan }
    }
}

#[derive(Default)]
pub struct Table {
    /// Each row has the cells that span into it from above.
    rows: Vec<Vec<Cell>>,
    /// The cells of the previous row that span into the current one, with their column indexes, last column first.
    spanning: Vec<(usize, Cell)>,
    current_row: Vec<Cell>,
    /// The width of `current_row`.
    column_count: usize,
    /// The page's own cells, in source order.
    source_text: String,
    pub is_layout: bool,
}

impl Table {
    pub fn add_cell(&mut self, mut cell: Cell) {
        self.is_layout |= cell.text.len() > MAX_DATA_CELL_BYTES;
        self.source_text.extend([&cell.text, "\n"]);
        if self.is_layout {
            return;
        }
        while let Some((_, spanning)) = self.spanning.pop_if(|(column, _)| *column <= self.column_count) {
            self.push_cell(spanning);
        }
        cell.text = normalize_line(&cell.text);
        self.push_cell(cell);
    }

    pub fn end_row(&mut self) {
        while let Some((column, spanning)) = self.spanning.pop() {
            if column > self.column_count {
                let colspan = column - self.column_count;
                self.push_cell(Cell { text: String::new(), is_header: false, colspan, rowspan: 1 });
            }
            self.push_cell(spanning);
        }
        let row = std::mem::take(&mut self.current_row);
        let continues = |(_, cell): &(usize, &Cell)| cell.rowspan > 1;
        for (column, cell) in index_columns(&row).filter(continues) {
            self.spanning.push((column, Cell { rowspan: cell.rowspan - 1, ..cell.clone() }));
        }
        self.spanning.reverse();
        self.column_count = 0;
        if row.iter().any(|cell| !cell.text.is_empty()) {
            self.rows.push(row);
        }
    }

    /// A rowspan does not extend past its `<thead>` or `<tbody>`.
    pub fn end_row_group(&mut self) {
        self.spanning.clear();
    }

    pub fn render(mut self) -> String {
        self.end_row_group();
        self.end_row();
        if self.is_layout {
            return self.source_text;
        }
        let (header, body) = self.rows.split_at(self.rows.iter().take_while(|row| is_header_row(row)).count());
        let header_lines: Vec<_> = header.iter().map(|row| format_row(row, &[])).collect();
        let (mut labels, mut lines, mut unlabeled_count) = (build_labels(header), header_lines.clone(), 0);
        for row in body {
            let (labeled, unlabeled) = (format_row(row, &labels), format_row(row, &[]));
            if is_header_row(row) {
                // A different header may start a new section or hold totals, so the labels no longer apply.
                if row.len() > 1 && !header_lines.contains(&unlabeled) {
                    labels.clear();
                }
                lines.push(unlabeled);
            } else if labeled.len() <= MAX_LABELED_ROW_BYTES || labels.is_empty() {
                lines.push(labeled);
            } else {
                unlabeled_count += 1;
                if unlabeled_count % HEADER_INTERVAL == 0 {
                    lines.extend(header_lines.iter().map(|line| format!("{LABEL_START}{line}{LABEL_END}")));
                }
                lines.push(unlabeled);
            }
        }
        lines.join("\n")
    }

    fn push_cell(&mut self, cell: Cell) {
        self.column_count += cell.colspan;
        self.current_row.push(cell);
    }
}

/// Returns rendered `text` with its column labels, and without them if it has any.
pub fn split_labels(text: &str) -> (String, Option<String>) {
    let remove_labels = || text.split([LABEL_START, LABEL_END]).step_by(2).collect();
    (text.replace([LABEL_START, LABEL_END], ""), text.contains(LABEL_START).then(remove_labels))
}

/// Pairs each cell with the index of its first column.
fn index_columns(row: &[Cell]) -> impl Iterator<Item = (usize, &Cell)> {
    row.iter().scan(0, |column, cell| Some((std::mem::replace(column, *column + cell.colspan), cell)))
}

/// Only the corner cell of a header row may be an empty data cell.
fn is_header_row(row: &[Cell]) -> bool {
    row.iter().enumerate().all(|(index, cell)| cell.is_header || (index == 0 && cell.text.is_empty()))
}

/// Joins the header cells above each column. A row of one cell is a title, and labels nothing.
fn build_labels(header: &[Vec<Cell>]) -> Vec<String> {
    let mut labels: Vec<Vec<&str>> = Vec::new();
    for (column, cell) in header.iter().filter(|row| row.len() > 1).flat_map(|row| index_columns(row)) {
        labels.resize(labels.len().max(column + cell.colspan), Vec::new());
        for label in &mut labels[column..column + cell.colspan] {
            if !cell.text.is_empty() && label.last() != Some(&cell.text.as_str()) {
                label.push(&cell.text);
            }
        }
    }
    labels.iter().map(|parts| parts.join(" ")).collect()
}

fn format_row(row: &[Cell], labels: &[String]) -> String {
    // A row of another width may not line up with the header.
    let is_aligned = row.iter().map(|cell| cell.colspan).sum::<usize>() == labels.len();
    let format_cell = |(column, cell): (usize, &Cell)| match labels.get(column) {
        Some(label) if is_aligned && cell.colspan == 1 && !label.is_empty() && !cell.text.is_empty() => {
            format!("| {LABEL_START}{label}: {LABEL_END}{} ", cell.text)
        }
        _ => format!("| {} ", cell.text),
    };
    index_columns(row).map(format_cell).chain(["|".to_owned()]).collect()
}
