//! The reasons for which a page cannot be read.

use crate::extract::ExtractError;
use crate::http::{HttpError, HttpErrorKind};

/// A failure to fetch a page or convert it to text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    /// The requested URL is malformed or outside the sources.
    #[error("the URL is not an https page under the allowed sources")]
    NotAllowed,
    /// The page redirects to this URL, which is outside the sources.
    #[error("the page redirects to {0}, which is not under the allowed sources")]
    RedirectNotAllowed(String),
    /// The page redirects more than this number of times.
    #[error("the page redirects more than {0} times")]
    TooManyRedirects(usize),
    /// The page is empty, needs scripts, or is a scanned PDF.
    #[error("the page has no text without running scripts or OCR")]
    NoText,
    /// The body could not be converted to text.
    #[error(transparent)]
    Extract(#[from] ExtractError),
    /// No image was returned for a screenshot.
    #[error("the screenshot is not an image")]
    NotImage,
    /// The request to the page's site failed.
    #[error(transparent)]
    Site(HttpError),
    /// The request to Firecrawl failed.
    #[error(transparent)]
    Firecrawl(HttpError),
}

impl ReadError {
    /// Whether the same read can succeed later.
    pub fn is_outage(&self) -> bool {
        match self {
            Self::Site(error) => error.is_transient(),
            Self::Firecrawl(error) => !error.is_request_rejection(),
            Self::Extract(error) => matches!(error, ExtractError::Spawn(_)),
            _ => false,
        }
    }

    /// Whether the site states that the page does not exist.
    pub(crate) fn is_not_found(&self) -> bool {
        matches!(self, Self::Site(error) if matches!(error.status(), Some(404 | 410)))
    }

    pub(super) fn from_redirect(url: &str) -> Self {
        Self::RedirectNotAllowed(
            crate::text::truncate(url, construe_protocol::judging::allowlist::MAX_URL_BYTES).to_owned(),
        )
    }

    /// Accepts only the statuses that carry a whole page. Bot challenges, for one, are served with 202.
    pub(super) fn check_page_status(status: u16) -> Result<(), Self> {
        if matches!(status, 200 | 203) { Ok(()) } else { Err(HttpErrorKind::from_status(status, "").into()) }
    }
}

impl From<HttpErrorKind> for ReadError {
    fn from(kind: HttpErrorKind) -> Self {
        Self::Site(HttpError { service: "the site", kind })
    }
}
