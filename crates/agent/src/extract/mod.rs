//! Converts a response body to text: decompression, character decoding, and HTML and PDF parsing.
//!
//! A market's creator can control the input, so an [`Extractor`] runs these steps in a subprocess.

mod decode;
mod html;
mod pdf;
mod subprocess;

use mime::Mime;
use serde::{Deserialize, Serialize};

pub use self::subprocess::{Extractor, run_worker};
use crate::text::normalize_line;

/// The limit on a response body, both before and after decompression.
pub(crate) const MAX_BODY_BYTES: usize = 16 << 20;
const MAX_TEXT_BYTES: usize = 4 << 20;

/// A body that yields no text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum ExtractError {
    /// The `Content-Encoding` is unknown, or the data is corrupt.
    #[error("failed to decompress the page: {0}")]
    Decompression(String),
    /// The decompressed body or its text exceeds this number of bytes.
    #[error("the page exceeds {0} bytes after decoding")]
    TooLarge(usize),
    /// The body has this media type, which is not supported.
    #[error("the page has the media type {0:?}, which is not HTML, PDF or text")]
    UnsupportedType(String),
    /// The PDF is corrupt or needs a password.
    #[error("failed to parse the PDF: {0}")]
    Pdf(String),
    /// The subprocess exceeded this number of seconds.
    #[error("text extraction timed out after {0} s")]
    Timeout(u64),
    /// The subprocess panicked or exceeded a resource limit, and ended with this status.
    #[error("the text extraction process failed ({0})")]
    Crashed(String),
    /// The subprocess could not be started.
    #[error("failed to start the text extraction process: {0}")]
    Spawn(String),
}

/// The response headers that describe a body. An absent header is an empty string.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct ContentHeaders {
    pub content_type: String,
    pub content_encoding: String,
}

/// The visible content of a page.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Document {
    /// Markdown with marks for headings, list items and table rows only. Cells are prefixed with their column labels.
    pub text: String,
    /// `text` without the column labels, if it has any.
    pub unlabeled_text: Option<String>,
    /// The start of the HTML source.
    pub html: String,
    /// The text and the `href` of each link.
    pub links: Vec<(String, String)>,
    pub base_href: Option<String>,
    /// The target of a `<meta http-equiv="refresh">` on a page with little text.
    pub refresh_href: Option<String>,
    /// The name and the value of each date in the metadata.
    pub dates: Vec<(String, String)>,
    /// Whether the content probably needs scripts to appear.
    pub is_script_shell: bool,
}

impl Document {
    fn from_text(text: &str) -> Self {
        Self { text: normalize_lines(text), ..Self::default() }
    }
}

/// Converts `body` in the current process.
fn extract_document(headers: &ContentHeaders, body: Vec<u8>) -> Result<Document, ExtractError> {
    let body = decode::decompress(body, &headers.content_encoding)?;
    let media_type = headers.content_type.split([';', ',']).next().unwrap_or_default().trim().to_ascii_lowercase();
    let mime = headers.content_type.parse::<Mime>().ok();
    let charset = mime.as_ref().and_then(|mime| mime.get_param(mime::CHARSET)).map(|charset| charset.as_str());
    let document = match media_type.as_str() {
        // Download endpoints label PDFs with many types.
        _ if body.trim_ascii_start().starts_with(b"%PDF-") => pdf::extract_document(&body)?,
        "application/pdf" => pdf::extract_document(&body)?,
        "text/html" | "application/xhtml+xml" | "" => {
            let charset = charset.map(str::to_owned).or_else(|| html::find_declared_charset(&body));
            html::extract_document(&decode::decode_text(&body, charset.as_deref()))?
        }
        name if name.starts_with("text/") || ["json", "xml", "csv"].iter().any(|suffix| name.ends_with(suffix)) => {
            Document::from_text(&decode::decode_text(&body, charset))
        }
        name => return Err(ExtractError::UnsupportedType(crate::text::truncate(name, 100).to_owned())),
    };
    if document.text.len() > MAX_TEXT_BYTES { Err(ExtractError::TooLarge(MAX_TEXT_BYTES)) } else { Ok(document) }
}

/// Normalizes each line, and removes the empty ones.
fn normalize_lines(text: &str) -> String {
    text.split(['\n', '\r']).map(normalize_line).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}
