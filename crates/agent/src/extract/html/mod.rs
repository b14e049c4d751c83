//! Converts HTML to the text that a visitor sees.

mod layout;
mod metadata;
mod style;
mod table;

use scraper::{ElementRef, Html, Selector};

pub use self::metadata::find_declared_charset;
use self::style::Stylesheet;
use super::{Document, ExtractError};
use crate::text::{normalize_line, truncate};

const MAX_SOURCE_BYTES: usize = 1 << 20;
/// A page with less text than this, outside its navigation, has no content of its own.
const MIN_CONTENT_BYTES: usize = 250;
/// The elements into which client-side frameworks render.
const MOUNT_POINTS: &str = "#root, #app, #__next, #__nuxt, app-root, main";

pub fn extract_document(source: &str) -> Result<Document, ExtractError> {
    let html = Html::parse_document(source);
    let rendered = layout::render(&html, &Stylesheet::from_document(&html))?;
    let has_little_text = rendered.content_bytes < MIN_CONTENT_BYTES;
    let has_script = !select_all(&html, "script:not([type*=json]), iframe, frame").is_empty();
    let is_empty = |element: &ElementRef| element.text().all(|text| text.trim().is_empty());
    let has_empty_mount_point = select_all(&html, MOUNT_POINTS).iter().any(is_empty);

    let title = select_all(&html, "head > title").first().map(read_text).filter(|_| !rendered.text.is_empty());
    let finish_text = |text: String| super::normalize_lines(&format!("{}\n{text}", title.as_deref().unwrap_or("")));
    let (text, unlabeled_text) = table::split_labels(&rendered.text);
    Ok(Document {
        text: finish_text(text),
        unlabeled_text: unlabeled_text.map(finish_text),
        html: truncate(source, MAX_SOURCE_BYTES).to_owned(),
        links: rendered.links,
        base_href: select_all(&html, "base[href]").first().and_then(|base| base.attr("href")).map(str::to_owned),
        refresh_href: metadata::find_refresh_href(&html).filter(|_| has_little_text),
        dates: metadata::find_dates(&html),
        is_script_shell: has_script && (has_little_text || has_empty_mount_point),
    })
}

fn select_all<'a>(html: &'a Html, selector: &'static str) -> Vec<ElementRef<'a>> {
    html.select(&Selector::parse(selector).expect("the selector literal is valid")).collect()
}

fn read_text(element: &ElementRef) -> String {
    normalize_line(&element.text().collect::<String>())
}
