//! Reads a built site from a directory or from IPFS, uploads it and verifies the upload.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use alloy_primitives::B256;
use construe_protocol::ipfs::{Cid, IpfsError, IpfsPath, MAX_BLOCK_BYTES, list_directory, sha256, to_raw_cid};
use serde_json::Value;

use crate::ipfs::gateways::{FetchError, Gateways};
use crate::ipfs::pinning::{PinError, PinningService, build_kubo_add_url, build_multipart_request, send_upload};
use crate::transport::{Request, Transport, get_url_host};

/// Large enough for a debug build. A release build is a few megabytes.
const MAX_BYTES: u64 = 256 << 20;
const MAX_FILES: usize = 400;
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(600);
/// Pinata's newer endpoint accepts only single files.
const PINATA_DIRECTORY_URL: &str = "https://api.pinata.cloud/pinning/pinFileToIPFS";

/// Why a site cannot be read, uploaded or verified.
#[derive(Debug, thiserror::Error)]
pub enum SiteError {
    /// This directory has no `index.html`.
    #[error("{0} has no index.html; pass the CID or the directory of a released site, or build one with `make dist`")]
    NotASite(PathBuf),
    /// A file or directory cannot be read.
    #[error("cannot read {path}: {cause}")]
    Unreadable {
        /// Its path.
        path: PathBuf,
        /// The I/O error.
        cause: io::Error,
    },
    /// This path is a link or a special file.
    #[error("{0} is not a regular file or directory; a link could publish something from outside the site")]
    NotRegularFile(PathBuf),
    /// This path's name has a forbidden character.
    #[error("{0} has a name with other characters than letters, digits, dots, hyphens and underscores")]
    BadName(PathBuf),
    /// The site exceeds the limit on file count or total size.
    #[error("the site has more than {MAX_FILES} files or {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    /// No gateway served this IPFS path of the source site.
    #[error("cannot fetch {0}: {1}")]
    NotFetched(String, Box<FetchError>),
    /// The upload failed.
    #[error(transparent)]
    Pin(#[from] PinError),
    /// No gateway served this IPFS path after the upload.
    #[error("{0} was pinned but could not be fetched back: {1}")]
    NotServed(String, Box<FetchError>),
    /// The content at this IPFS path differs from the local file.
    #[error("{0} is not the file that was uploaded; do not announce this CID")]
    ContentMismatch(String),
}

/// The files of a built site, in memory.
pub struct Site {
    /// Keyed by path segments, which keeps a directory's files adjacent, as Kubo requires.
    files: BTreeMap<Vec<String>, Vec<u8>>,
}

impl Site {
    /// Reads the site under `root`, skipping hidden files such as `.env` and `.DS_Store`.
    pub fn read_directory(root: &Path) -> Result<Self, SiteError> {
        if !root.join("index.html").is_file() {
            return Err(SiteError::NotASite(root.to_owned()));
        }
        let (mut files, mut total_bytes) = (BTreeMap::new(), 0);
        let mut pending = vec![(root.to_owned(), Vec::new())];
        while let Some((directory, segments)) = pending.pop() {
            for entry in fs::read_dir(&directory).map_err(map_read_error(&directory))? {
                let entry = entry.map_err(map_read_error(&directory))?;
                let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
                if name.starts_with('.') {
                    continue;
                }
                if !is_valid_name(&name) {
                    return Err(SiteError::BadName(path));
                }
                let metadata = entry.metadata().map_err(map_read_error(&path))?;
                let segments = [&segments[..], &[name]].concat();
                total_bytes += metadata.len();
                if total_bytes > MAX_BYTES || files.len() == MAX_FILES {
                    return Err(SiteError::TooLarge);
                } else if metadata.is_dir() {
                    pending.push((path, segments));
                } else if metadata.is_file() {
                    files.insert(segments, fs::read(&path).map_err(map_read_error(&path))?);
                } else {
                    return Err(SiteError::NotRegularFile(path));
                }
            }
        }
        Ok(Self { files })
    }

    /// Fetches the site at `root`, verifying every block. It applies the rules of [`Self::read_directory`].
    pub async fn fetch(root: Cid, gateways: &Gateways) -> Result<Self, SiteError> {
        let (mut files, mut remaining_bytes, mut entry_count) = (BTreeMap::new(), MAX_BYTES as usize, 0);
        let mut pending = vec![(root, Vec::new())];
        while let Some((cid, names)) = pending.pop() {
            let path = IpfsPath { root, names };
            let to_error = |cause| SiteError::NotFetched(path.to_url_path(), Box::new(cause));
            match gateways.fetch_file_with_limit(&path, remaining_bytes).await {
                Ok(bytes) => {
                    remaining_bytes -= bytes.len();
                    files.insert(path.names, bytes);
                }
                Err(FetchError::Content(IpfsError::IsDirectory)) => {
                    for (name, child) in fetch_directory(&cid, gateways).await.map_err(to_error)? {
                        entry_count += 1;
                        if entry_count > MAX_FILES {
                            return Err(SiteError::TooLarge);
                        } else if !is_valid_name(&name) {
                            return Err(SiteError::BadName(name.into()));
                        } else if !name.starts_with('.') {
                            pending.push((child, [&path.names[..], &[name]].concat()));
                        }
                    }
                }
                Err(cause) => return Err(to_error(cause)),
            }
        }
        let site = Self { files };
        if site.get_file("index.html").is_some() { Ok(site) } else { Err(SiteError::NotASite(root.to_string().into())) }
    }

    /// Returns the content of the top-level file `name`.
    pub fn get_file(&self, name: &str) -> Option<&[u8]> {
        self.files.get(&[name.to_owned()][..]).map(Vec::as_slice)
    }

    /// Adds or replaces the top-level file `name`.
    pub fn insert_file(&mut self, name: &str, bytes: Vec<u8>) {
        self.files.insert(vec![name.to_owned()], bytes);
    }

    /// Iterates over each file's relative path and content.
    pub fn files(&self) -> impl ExactSizeIterator<Item = (String, &[u8])> {
        self.files.iter().map(|(segments, bytes)| (segments.join("/"), bytes.as_slice()))
    }

    /// Uploads the site and returns the CID that `service` reports. [`Site::verify_upload`] verifies that CID.
    pub async fn upload(&self, transport: &dyn Transport, service: &PinningService) -> Result<Cid, SiteError> {
        let files: Vec<_> = self.files().map(|(path, bytes)| (format!("site/{path}"), bytes)).collect();
        let digests: Vec<u8> = files.iter().flat_map(|(_, bytes)| sha256(bytes)).collect();
        let boundary = to_raw_cid(sha256(&digests));
        let (request, field) = match service {
            PinningService::Kubo { api } => {
                (build_multipart_request(&build_kubo_add_url(api), &[], &boundary, &files), "Hash")
            }
            PinningService::Pinata { jwt } => {
                let request = build_multipart_request(
                    PINATA_DIRECTORY_URL,
                    &[("pinataOptions", r#"{"cidVersion":1}"#)],
                    &boundary,
                    &files,
                );
                (request.header("authorization", &format!("Bearer {}", jwt.trim())), "IpfsHash")
            }
        };
        let host = get_url_host(&request.url).to_owned();
        let reply = send_upload(transport, Request { timeout: UPLOAD_TIMEOUT, max_bytes: 1 << 20, ..request }).await?;
        // Kubo reports each file, then the root directory.
        let last = serde_json::Deserializer::from_slice(&reply).into_iter::<Value>().map_while(Result::ok).last();
        Ok(last.and_then(|last| last[field].as_str()?.parse().ok()).ok_or(PinError::NoCid { host })?)
    }

    /// Fetches every file under `root` and compares it with the local one, calling `on_verified` with each path.
    pub async fn verify_upload(
        &self,
        root: Cid,
        gateways: &Gateways,
        on_verified: impl Fn(&str),
    ) -> Result<(), SiteError> {
        for (name, bytes) in self.files() {
            let address = format!("{root}/{name}");
            let path: IpfsPath = address.parse().expect("names were checked when they were read");
            match gateways.fetch_file(&path).await {
                Ok(served) if served == bytes => on_verified(&name),
                Ok(_) => return Err(SiteError::ContentMismatch(address)),
                Err(cause) => return Err(SiteError::NotServed(address, Box::new(cause))),
            }
        }
        Ok(())
    }
}

/// Nodes store blocks by hash, so the raw CID with a directory's hash names that directory's block.
async fn fetch_directory(cid: &Cid, gateways: &Gateways) -> Result<Vec<(String, Cid)>, FetchError> {
    let digest = B256::try_from(cid.hash().digest()).map_err(|_| IpfsError::UnsupportedHash(*cid))?;
    let block = gateways.fetch_file_with_limit(&to_raw_cid(digest).into(), MAX_BLOCK_BYTES).await?;
    Ok(list_directory(cid, block)?)
}

fn is_valid_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

fn map_read_error(path: &Path) -> impl Fn(io::Error) -> SiteError {
    move |cause| SiteError::Unreadable { path: path.to_owned(), cause }
}
