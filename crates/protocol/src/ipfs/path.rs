use std::fmt::Write;
use std::str::FromStr;

use super::{Cid, IpfsError, MAX_DEPTH, RAW};

/// Longer than any CID in any base. Base 58 takes quadratic time to decode.
const MAX_CID_CHARS: usize = 600;

/// `CID/name/name`. Names are literal: `%2C` is three characters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IpfsPath {
    /// The CID at which the path starts.
    pub root: Cid,
    /// The path segments below `root`.
    pub names: Vec<String>,
}

impl IpfsPath {
    /// Whether the path is a bare raw CID, whose file is one block.
    pub fn is_single_block(&self) -> bool {
        self.names.is_empty() && self.root.codec() == RAW
    }

    /// Returns the percent-encoded path that follows `/ipfs/` in a gateway URL.
    pub fn to_url_path(&self) -> String {
        let mut url = self.root.to_string();
        for name in &self.names {
            url.push('/');
            for byte in name.bytes() {
                if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
                    url.push(byte.into());
                } else {
                    let _ = write!(url, "%{byte:02X}");
                }
            }
        }
        url
    }
}

impl From<Cid> for IpfsPath {
    fn from(root: Cid) -> Self {
        Self { root, names: Vec::new() }
    }
}

impl FromStr for IpfsPath {
    type Err = IpfsError;

    fn from_str(text: &str) -> Result<Self, IpfsError> {
        let text = text.trim_start();
        let text = text.strip_prefix("ipfs://").or(text.strip_prefix("/ipfs/")).unwrap_or(text);
        let (root, rest) = text.split_once('/').unwrap_or((text.trim_end(), ""));
        let parsed = (root.len() <= MAX_CID_CHARS).then(|| root.parse().ok()).flatten();
        let root = parsed.ok_or_else(|| IpfsError::NotCid(root.chars().take(80).collect()))?;
        let names: Vec<_> = rest.split('/').filter(|name| !matches!(*name, "" | ".")).map(str::to_owned).collect();
        if names.len() > MAX_DEPTH {
            return Err(IpfsError::TooDeep);
        }
        // In a URL, `..` would escape the gateway's /ipfs/ prefix.
        if names.iter().any(|name| name == "..") {
            return Err(IpfsError::NotFound("..".to_owned()));
        }
        Ok(Self { root, names })
    }
}
