//! Pins a small file with Kubo or Pinata, then fetches it from a gateway and verifies its hash.

use std::sync::Arc;

use construe_protocol::ipfs::{Cid, sha256, to_raw_cid};
use serde_json::Value;

use crate::ipfs::gateways::{FetchError, Gateways};
use crate::transport::{Http, Request, Transport, TransportError, get_url_host};

/// The maximum size of a pinned file. Up to this size every service creates one raw block with a predictable CID.
pub const MAX_PIN_BYTES: usize = 256 << 10;
const PINATA_UPLOAD_URL: &str = "https://uploads.pinata.cloud/v3/files";
const MAX_REPLY_BYTES: usize = 64 << 10;

/// An IPFS pinning service. It does not implement `Debug`, so that a key cannot be logged.
#[derive(Clone)]
pub enum PinningService {
    /// A Kubo node.
    Kubo {
        /// The URL of its RPC API, such as `http://127.0.0.1:5001`.
        api: String,
    },
    /// Pinata.
    Pinata {
        /// The API token.
        jwt: String,
    },
}

/// Why a file cannot be pinned.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PinError {
    /// The file has this size, above [`MAX_PIN_BYTES`].
    #[error("the file is {0} bytes; the limit for a pin is {MAX_PIN_BYTES}")]
    TooLarge(usize),
    /// The upload request failed.
    #[error("{host} {cause}")]
    Unreachable {
        /// The service's host.
        host: String,
        /// The transport error.
        cause: TransportError,
    },
    /// The service returned an error status.
    #[error("{host} refused the upload with HTTP {status}{}", get_status_hint(*.status))]
    Refused {
        /// The service's host.
        host: String,
        /// The HTTP status.
        status: u16,
    },
    /// The response has no CID.
    #[error("{host} answered without a CID")]
    NoCid {
        /// The service's host.
        host: String,
    },
    /// The service reported a different CID.
    #[error("{host} stored the file as {reported}, but its CID is {expected}")]
    WrongCid {
        /// The service's host.
        host: String,
        /// The CID in the response.
        reported: Box<Cid>,
        /// The locally computed CID.
        expected: Box<Cid>,
    },
    /// No gateway served the file after the upload.
    #[error("the file was pinned but could not be fetched back: {0}")]
    NotServed(#[from] FetchError),
}

fn get_status_hint(status: u16) -> &'static str {
    if matches!(status, 401 | 403) { "; check the key, or that the node allows this origin" } else { "" }
}

impl PinningService {
    /// Pins `bytes`, and succeeds only once one of `gateways` has served them under their CID.
    pub async fn pin_file(&self, bytes: &[u8], gateways: &Gateways) -> Result<Cid, PinError> {
        self.pin_file_with_transport(Arc::new(Http::default()), bytes, gateways).await
    }

    /// Like [`Self::pin_file`], uploading through `transport`.
    pub async fn pin_file_with_transport(
        &self,
        transport: Arc<dyn Transport>,
        bytes: &[u8],
        gateways: &Gateways,
    ) -> Result<Cid, PinError> {
        if bytes.len() > MAX_PIN_BYTES {
            return Err(PinError::TooLarge(bytes.len()));
        }
        let expected = to_raw_cid(sha256(bytes));
        let request = Request { max_bytes: MAX_REPLY_BYTES, ..self.build_upload_request(&expected, bytes) };
        let host = get_url_host(&request.url).to_owned();
        match self.parse_reported_cid(&send_upload(&*transport, request).await?) {
            None => return Err(PinError::NoCid { host }),
            Some(reported) if reported != expected => {
                return Err(PinError::WrongCid { host, reported: reported.into(), expected: expected.into() });
            }
            Some(_) => gateways.fetch_file_with_limit(&expected.into(), bytes.len()).await?,
        };
        Ok(expected)
    }

    fn build_upload_request(&self, cid: &Cid, bytes: &[u8]) -> Request {
        let file = [(cid.to_string(), bytes)];
        match self {
            Self::Kubo { api } => build_multipart_request(&build_kubo_add_url(api), &[], cid, &file),
            // Pinata keeps a file private unless told otherwise.
            Self::Pinata { jwt } => {
                build_multipart_request(PINATA_UPLOAD_URL, &[("network", "public"), ("cid_version", "v1")], cid, &file)
                    .header("authorization", &format!("Bearer {}", jwt.trim()))
            }
        }
    }

    fn parse_reported_cid(&self, reply: &[u8]) -> Option<Cid> {
        let reply: Value = serde_json::from_slice(reply).ok()?;
        let cid = match self {
            Self::Kubo { .. } => &reply["Hash"],
            Self::Pinata { .. } => &reply["data"]["cid"],
        };
        cid.as_str()?.parse().ok()
    }
}

/// Returns the body of a successful response.
pub(crate) async fn send_upload(transport: &dyn Transport, request: Request) -> Result<Vec<u8>, PinError> {
    let host = get_url_host(&request.url).to_owned();
    match transport.send(request).await {
        Err(cause) => Err(PinError::Unreachable { host, cause }),
        Ok(response) if !response.is_success() => Err(PinError::Refused { host, status: response.status }),
        Ok(response) => Ok(response.body),
    }
}

/// Sets every option that affects the CID, so that the node's configuration cannot change it.
pub(crate) fn build_kubo_add_url(api: &str) -> String {
    let node = api.trim().trim_end_matches('/').trim_end_matches("/api/v0");
    format!(
        "{node}/api/v0/add?cid-version=1&raw-leaves=true&hash=sha2-256&chunker=size-262144&max-file-links=174&pin=true"
    )
}

/// `boundary` is a hash of the files, so none of them can contain it.
pub(crate) fn build_multipart_request(
    url: &str,
    fields: &[(&str, &str)],
    boundary: &Cid,
    files: &[(String, &[u8])],
) -> Request {
    let part = |name: &str| format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"");
    let mut body = Vec::new();
    for (name, value) in fields {
        body.extend(format!("{}\r\n\r\n{value}\r\n", part(name)).bytes());
    }
    for (name, bytes) in files {
        let head = format!("{}; filename=\"{name}\"\r\nContent-Type: application/octet-stream\r\n\r\n", part("file"));
        body.extend([head.as_bytes(), bytes, b"\r\n"].concat());
    }
    body.extend(format!("--{boundary}--\r\n").bytes());
    Request::post(url, &format!("multipart/form-data; boundary={boundary}"), body)
}
