//! Walks the DOM without recursion, and writes its visible text as lines.
//!
//! Headings, list items and table rows get Markdown marks. Inline formatting gets none, so that a passage reads as it
//! does on the screen.

use ego_tree::NodeId;
use ego_tree::iter::Edge;
use scraper::{ElementRef, Html};

use super::style::{Stylesheet, Visibility};
use super::table::{Cell, Table};
use crate::extract::{ExtractError, MAX_TEXT_BYTES};
use crate::text::{normalize_line, remove_invisible, truncate};

const MAX_LINKS: usize = 10_000;
const MAX_LINK_TEXT_BYTES: usize = 100;

#[derive(Default)]
pub struct RenderedPage {
    pub text: String,
    /// The text and the `href` of each link.
    pub links: Vec<(String, String)>,
    /// The amount of text outside links, navigation and footers.
    pub content_bytes: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// An element whose children are not text on the screen.
    Ignored,
    /// A block, with the mark that starts its line.
    Block(&'static str),
    Navigation,
    Preformatted,
    Table,
    RowGroup,
    Row,
    Cell,
    Link,
    Superscript,
    /// An inline element that changes only the font.
    Formatting,
    Inline,
}

/// The element boundaries since the last text.
#[derive(Default)]
struct Boundary {
    has_end_tag: bool,
    /// An element ended and then another started, which CSS often lays out with a gap.
    is_between_siblings: bool,
    has_non_formatting_tag: bool,
    starts_superscript: bool,
}

struct OpenElement {
    role: Role,
    visibility: Visibility,
}

#[derive(Default)]
struct Renderer {
    page: RenderedPage,
    open_elements: Vec<OpenElement>,
    /// Each open table, and its open cell.
    tables: Vec<(Table, Option<Cell>)>,
    boundary: Boundary,
    /// The mark of a line that has no text yet.
    pending_mark: &'static str,
    navigation_depth: usize,
    preformatted_depth: usize,
    is_in_link: bool,
}

pub fn render(html: &Html, stylesheet: &Stylesheet) -> Result<RenderedPage, ExtractError> {
    let mut renderer = Renderer::default();
    let mut skipped_subtree: Option<NodeId> = None;
    for edge in html.tree.root().traverse() {
        match (edge, skipped_subtree) {
            (Edge::Close(node), Some(id)) if node.id() == id => {
                skipped_subtree = None;
                renderer.close_element();
            }
            (_, Some(_)) => {}
            (Edge::Open(node), None) => match ElementRef::wrap(node) {
                Some(element) => skipped_subtree = (!renderer.open_element(&element, stylesheet)).then(|| node.id()),
                None => node.value().as_text().into_iter().for_each(|text| renderer.write_text(text)),
            },
            (Edge::Close(node), None) if node.value().is_element() => renderer.close_element(),
            (Edge::Close(_), None) => {}
        }
        if renderer.page.text.len() > MAX_TEXT_BYTES {
            return Err(ExtractError::TooLarge(MAX_TEXT_BYTES));
        }
    }
    renderer.page.text = renderer.page.text.trim().to_owned();
    renderer.page.links.iter_mut().for_each(|(text, _)| *text = normalize_line(text));
    Ok(renderer.page)
}

impl Renderer {
    /// Returns whether the element's children are rendered.
    fn open_element(&mut self, element: &ElementRef, stylesheet: &Stylesheet) -> bool {
        let visibility = stylesheet.compute_visibility(element, self.get_visibility());
        let is_shown = !matches!(visibility, Visibility::Removed | Visibility::Concealed);
        let role = match (get_role(element), self.tables.last()) {
            _ if visibility == Visibility::Removed => Role::Ignored,
            // ARIA roles can appear outside a table, or inside a cell.
            (Role::RowGroup | Role::Row | Role::Cell, None | Some((_, Some(_)))) => Role::Block(""),
            (role, _) => role,
        };
        self.open_elements.push(OpenElement { role, visibility });
        self.boundary.is_between_siblings |= self.boundary.has_end_tag && role != Role::Ignored;
        self.mark_boundary(role);
        match role {
            Role::Block(mark) if !mark.is_empty() => self.pending_mark = mark,
            Role::Navigation => self.navigation_depth += 1,
            Role::Preformatted => self.preformatted_depth += 1,
            Role::Superscript => self.boundary.starts_superscript = true,
            Role::Table => {
                self.tables.last_mut().into_iter().for_each(|(outer, _)| outer.is_layout = true);
                self.tables.push((Table::default(), None));
            }
            Role::Cell => {
                self.tables.last_mut().into_iter().for_each(|(_, cell)| *cell = Some(Cell::from_element(element)));
            }
            _ => {}
        }
        let href = match element.value().name() {
            "a" | "area" => element.attr("href"),
            "iframe" | "frame" | "embed" => element.attr("src"),
            _ => None,
        };
        if let Some(href) = href.filter(|_| is_shown && self.page.links.len() < MAX_LINKS) {
            self.page.links.push((String::new(), href.to_owned()));
            self.is_in_link = role == Role::Link;
        }
        is_shown && role != Role::Ignored
    }

    fn close_element(&mut self) {
        let Some(OpenElement { role, .. }) = self.open_elements.pop() else { return };
        match (role, self.tables.last_mut()) {
            (Role::Block(mark), _) if !mark.is_empty() => self.pending_mark = "",
            (Role::Navigation, _) => self.navigation_depth -= 1,
            (Role::Preformatted, _) => self.preformatted_depth -= 1,
            (Role::Superscript, _) => self.boundary.starts_superscript = false,
            (Role::Link, _) => self.is_in_link = false,
            (Role::Cell, Some((table, cell))) => cell.take().into_iter().for_each(|cell| table.add_cell(cell)),
            (Role::Row, Some((table, _))) => table.end_row(),
            (Role::RowGroup, Some((table, _))) => table.end_row_group(),
            (Role::Table, _) => {
                let text = self.tables.pop().map(|(table, _)| table.render()).unwrap_or_default();
                self.get_output().extend(["\n", &text]);
            }
            _ => {}
        }
        self.boundary.has_end_tag |= role != Role::Ignored;
        self.mark_boundary(role);
    }

    fn mark_boundary(&mut self, role: Role) {
        match role {
            Role::Block(_) | Role::Navigation | Role::Preformatted | Role::Table => self.get_output().push('\n'),
            _ => self.boundary.has_non_formatting_tag |= role != Role::Formatting,
        }
    }

    fn write_text(&mut self, text: &str) {
        let mut text = remove_invisible(text);
        if self.preformatted_depth == 0 {
            text = text.replace(['\n', '\r'], " ");
        }
        let Some(first) = text.chars().next().filter(|_| self.get_visibility() == Visibility::Visible) else { return };
        let visible_bytes = text.trim().len();
        if let Some((label, _)) = self.page.links.last_mut().filter(|_| self.is_in_link) {
            label.push_str(truncate(&text, MAX_LINK_TEXT_BYTES.saturating_sub(label.len())));
        } else if self.navigation_depth == 0 {
            self.page.content_bytes += visible_bytes;
        }
        let boundary = std::mem::take(&mut self.boundary);
        let mark = if visible_bytes > 0 { std::mem::take(&mut self.pending_mark) } else { "" };
        let output = self.get_output();
        let separator = output.chars().next_back().map_or("", |last| boundary.choose_separator(last, first));
        output.extend([mark, separator, &text]);
    }

    fn get_visibility(&self) -> Visibility {
        self.open_elements.last().map_or(Visibility::Visible, |element| element.visibility)
    }

    /// Returns the innermost open cell's text, or else the page's.
    fn get_output(&mut self) -> &mut String {
        let cell = self.tables.iter_mut().rev().find_map(|(_, cell)| cell.as_mut());
        cell.map_or(&mut self.page.text, |cell| &mut cell.text)
    }
}

impl Boundary {
    /// Returns the text that keeps `last` and `next`, on either side of the boundary, from forming one token.
    fn choose_separator(&self, last: char, next: char) -> &'static str {
        let is_cased = |character: char| character.is_lowercase() || character.is_uppercase();
        let joins_numbers = last.is_numeric() && next.is_numeric();
        let joins_words = ((is_cased(last) || last == '%') && next.is_numeric())
            || ((last.is_numeric() || last.is_lowercase() || last == '%') && next.is_uppercase());
        if self.starts_superscript && !last.is_whitespace() && (next.is_numeric() || matches!(next, '-' | '−')) {
            "^"
        } else if (joins_numbers && self.has_non_formatting_tag)
            || ((joins_numbers || joins_words) && self.is_between_siblings)
        {
            " "
        } else {
            ""
        }
    }
}

fn get_role(element: &ElementRef) -> Role {
    match (element.value().name(), element.attr("role").unwrap_or_default()) {
        (
            "head" | "title" | "script" | "style" | "template" | "noscript" | "noframes" | "noembed" | "iframe" | "svg"
            | "canvas" | "audio" | "video" | "datalist" | "rt" | "rp" | "annotation",
            _,
        ) => Role::Ignored,
        ("table", _) | (_, "table" | "grid") => Role::Table,
        ("thead" | "tbody" | "tfoot", _) | (_, "rowgroup") => Role::RowGroup,
        ("tr", _) | (_, "row") => Role::Row,
        ("td" | "th", _) | (_, "cell" | "gridcell" | "columnheader" | "rowheader") => Role::Cell,
        ("nav" | "header" | "footer", _) => Role::Navigation,
        ("h1", _) => Role::Block("# "),
        ("h2", _) => Role::Block("## "),
        ("h3" | "h4" | "h5" | "h6", _) => Role::Block("### "),
        ("li", _) => Role::Block("* "),
        (
            "address" | "article" | "aside" | "blockquote" | "br" | "button" | "caption" | "center" | "dd" | "details"
            | "dialog" | "div" | "dl" | "dt" | "fieldset" | "figcaption" | "figure" | "form" | "hr" | "legend" | "main"
            | "menu" | "ol" | "option" | "p" | "section" | "summary" | "ul",
            _,
        ) => Role::Block(""),
        ("pre" | "textarea", _) => Role::Preformatted,
        ("a", _) => Role::Link,
        ("sup", _) => Role::Superscript,
        ("b" | "strong" | "i" | "em" | "u" | "mark" | "font" | "wbr", _) => Role::Formatting,
        _ => Role::Inline,
    }
}
