//! The built-in page reader. Its URLs are untrusted, so it checks every redirect and every resolved address.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use construe_client::transport::client_builder;
use construe_protocol::judging::allowlist;
use cookie_store::CookieStore;
use percent_encoding::{CONTROLS, percent_encode};
use reqwest::dns::Resolve;
use reqwest::header::{self, HeaderMap, HeaderName};
use reqwest::redirect::Policy;
use reqwest::{Client, Response, Url};

use super::url::{format_if_allowed, parse_url, resolve_href};
use super::{Page, ReadError};
use crate::extract::{ContentHeaders, Extractor, MAX_BODY_BYTES};
use crate::http::dns::{PrivateAddressError, PublicResolver, SystemResolver};
use crate::http::{self, HttpErrorKind, SetupError};

pub(super) const FETCH_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_REDIRECTS: usize = 10;
/// A reserved top-level domain, so that the mirror cannot replace a real site.
const MIRRORED_SUFFIX: &str = ".example";
const ACCEPTED_TYPES: &str = "text/html, application/xhtml+xml, */*;q=0.8";
const ACCEPTED_ENCODINGS: &str = "gzip, deflate, br, zstd";

/// Fetches pages from public hosts over https.
#[derive(Clone)]
pub struct PageReader {
    http: Client,
    resolver: PublicResolver,
    /// The mirror's base URL, and a client that may connect to it.
    mirror: Option<(String, Client)>,
    pub(super) extractor: Extractor,
}

/// The state of one read, across its redirects.
#[derive(Default)]
struct Session {
    cookies: CookieStore,
    redirect_count: usize,
}

struct Download {
    url: Url,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl PageReader {
    /// Creates a reader. If `mirror_url` is set, `https://HOST.example/PATH` is fetched from
    /// `{mirror_url}/HOST.example/PATH`.
    pub fn new(mirror_url: Option<&str>, extractor: Extractor) -> Result<Self, SetupError> {
        Self::with_resolver(mirror_url, extractor, Arc::new(SystemResolver))
    }

    /// Like [`PageReader::new`], with `resolver` in place of the system's DNS.
    pub fn with_resolver(
        mirror_url: Option<&str>,
        extractor: Extractor,
        resolver: Arc<dyn Resolve>,
    ) -> Result<Self, SetupError> {
        // A proxy would resolve names itself, and bypass the address check.
        let create_builder = || client_builder().no_proxy().redirect(Policy::none());
        let resolver = PublicResolver(resolver);
        let mirror = match mirror_url {
            Some(url) => Some((http::parse_base_url("the source mirror", url, "/")?, create_builder().build()?)),
            None => None,
        };
        let http = create_builder().https_only(true).dns_resolver(resolver.clone()).build()?;
        Ok(Self { http, resolver, mirror, extractor })
    }

    /// Reads the page at `url`, if it and every redirect on the way are under `sources`.
    pub async fn read(&self, url: &str, sources: &[String]) -> Result<Page, ReadError> {
        let is_allowed = |url: &Url| format_if_allowed(url, sources).is_some();
        let mut next_url = parse_url(url).filter(is_allowed).ok_or(ReadError::NotAllowed)?;
        let mut session = Session::default();
        loop {
            let Download { url, headers, body } = self.download(next_url, &mut session, &is_allowed).await?;
            let content_headers = ContentHeaders {
                content_type: get_header(&headers, header::CONTENT_TYPE),
                content_encoding: get_header(&headers, header::CONTENT_ENCODING),
            };
            let mut document = self.extractor.extract(&content_headers, body).await?;
            let refresh_url = document.refresh_href.as_ref().and_then(|href| resolve_href(&url, href));
            if let Some(target) = refresh_url.filter(|target| *target != url) {
                next_url = session.check_redirect(target, is_allowed)?;
                continue;
            }
            let header_dates = [("retrieved", header::DATE), ("Last-Modified header", header::LAST_MODIFIED)];
            document.dates.splice(..0, header_dates.map(|(name, key)| (name.to_owned(), get_header(&headers, key))));
            return Page::new(format_if_allowed(&url, sources).ok_or(ReadError::NotAllowed)?, document);
        }
    }

    /// Fetches an image from any public https host as a data URL, the only form that Ollama accepts.
    pub(super) async fn fetch_image(&self, url: &str) -> Result<String, ReadError> {
        let has_host_name =
            |url: &Url| allowlist::check_url(&format!("https://{}", allowlist::get_host(url.as_str()))).is_ok();
        let url = parse_url(url).filter(has_host_name).ok_or(ReadError::NotAllowed)?;
        let Download { headers, body, .. } = self.download(url, &mut Session::default(), &has_host_name).await?;
        let content_type = get_header(&headers, header::CONTENT_TYPE).to_ascii_lowercase();
        let media_type = content_type.split(';').next().filter(|name| name.starts_with("image/"));
        Ok(format!("data:{};base64,{}", media_type.ok_or(ReadError::NotImage)?.trim(), BASE64_STANDARD.encode(body)))
    }

    /// Checks that the host of `url`, which another program fetches, has only public addresses.
    pub(super) async fn check_public_host(&self, url: &str) -> Result<(), ReadError> {
        if self.is_mirrored(url) {
            return Ok(());
        }
        let name = allowlist::get_host(url).parse().map_err(|_| ReadError::NotAllowed)?;
        match self.resolver.resolve(name).await {
            Ok(_) => Ok(()),
            Err(error) if error.is::<PrivateAddressError>() => Err(HttpErrorKind::PrivateAddress.into()),
            Err(error) => Err(HttpErrorKind::Unreachable(error.to_string()).into()),
        }
    }

    pub(super) fn is_mirrored(&self, url: &str) -> bool {
        self.mirror.is_some() && allowlist::get_host(url).ends_with(MIRRORED_SUFFIX)
    }

    /// Returns the URLs in the mirror's index, if it has one.
    pub(super) async fn list_mirrored_pages(&self) -> Result<Vec<String>, HttpErrorKind> {
        let Some((mirror_url, client)) = &self.mirror else { return Ok(Vec::new()) };
        let response = client.get(format!("{mirror_url}/")).timeout(FETCH_TIMEOUT).send().await?;
        match http::check_status(response).await {
            Err(HttpErrorKind::Status { status: 404, .. }) => Ok(Vec::new()),
            response => Ok(response?.text().await?.lines().map(str::to_owned).collect()),
        }
    }

    /// Follows HTTP redirects from `url`. `is_allowed` must reject IP addresses, which bypass the resolver.
    async fn download(
        &self,
        mut url: Url,
        session: &mut Session,
        is_allowed: &(impl Fn(&Url) -> bool + Sync),
    ) -> Result<Download, ReadError> {
        let follow_redirects = async {
            loop {
                let result = http::retry_with_backoff(|| self.send_request(&url, &session.cookies)).await;
                // Many bare domains have no address or certificate, and serve only their `www.` host.
                if let (Err(HttpErrorKind::Unreachable(_)), Some(www_url)) = (&result, add_www(&url).filter(is_allowed))
                {
                    url = session.check_redirect(www_url, is_allowed)?;
                    continue;
                }
                let response = result?;
                let headers = response.headers().clone();
                for cookie in headers.get_all(header::SET_COOKIE).iter().filter_map(|value| value.to_str().ok()) {
                    // An invalid cookie is ignored, as in a browser.
                    let _ = session.cookies.parse(cookie, &url);
                }
                let location = headers.get(header::LOCATION).filter(|_| response.status().is_redirection());
                // Servers send non-ASCII bytes in this header without encoding them.
                let location = location.map(|value| percent_encode(value.as_bytes(), CONTROLS).to_string());
                let Some(target) = location.and_then(|location| resolve_href(&url, &location)) else {
                    ReadError::check_page_status(response.status().as_u16())?;
                    return Ok(Download { url, headers, body: http::read_body(response, MAX_BODY_BYTES).await? });
                };
                url = session.check_redirect(target, is_allowed)?;
            }
        };
        tokio::time::timeout(FETCH_TIMEOUT, follow_redirects)
            .await
            .map_err(|_| HttpErrorKind::Timeout(FETCH_TIMEOUT))?
    }

    async fn send_request(&self, url: &Url, cookies: &CookieStore) -> Result<Response, HttpErrorKind> {
        let mut request = match self.mirror.as_ref().filter(|_| self.is_mirrored(url.as_str())) {
            Some((mirror_url, client)) => client.get(url.as_str().replacen("https:/", mirror_url, 1)),
            None => self.http.get(url.clone()),
        };
        let pairs: Vec<_> = cookies.get_request_values(url).map(|(name, value)| format!("{name}={value}")).collect();
        if !pairs.is_empty() {
            request = request.header(header::COOKIE, pairs.join("; "));
        }
        request = request.header(header::ACCEPT, ACCEPTED_TYPES).header(header::ACCEPT_ENCODING, ACCEPTED_ENCODINGS);
        http::check_status(request.send().await?).await
    }
}

impl Session {
    /// Counts a redirect to `target`, and returns `target` if it may be followed.
    fn check_redirect(&mut self, target: Url, is_allowed: impl Fn(&Url) -> bool) -> Result<Url, ReadError> {
        self.redirect_count += 1;
        if !is_allowed(&target) {
            Err(ReadError::from_redirect(target.as_str()))
        } else if self.redirect_count > MAX_REDIRECTS {
            Err(ReadError::TooManyRedirects(MAX_REDIRECTS))
        } else {
            Ok(target)
        }
    }
}

/// Returns `url` on the `www.` host, unless it is there already.
fn add_www(url: &Url) -> Option<Url> {
    let rest = url.as_str().strip_prefix("https://").filter(|rest| !rest.starts_with("www."))?;
    parse_url(&format!("https://www.{rest}"))
}

/// Joins all values of the header `name`.
fn get_header(headers: &HeaderMap, name: HeaderName) -> String {
    let values = headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
    values.collect::<Vec<_>>().join(", ")
}
