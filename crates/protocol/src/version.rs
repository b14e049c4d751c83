//! Protocol versions. Contracts are immutable, so a deployment keeps its version permanently.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The version of the contracts and of their rules. It is written as a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u64", into = "u64")]
pub enum Protocol {
    /// The version of a deployment that names none.
    #[default]
    V1 = 1,
    /// The version that this release deploys.
    V2 = 2,
}

/// A version number that this release does not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("protocol {0} is not supported; this release reads protocols 1 and 2")]
pub struct UnknownProtocolError(pub u64);

/// An action that requires the current protocol was requested on an older deployment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("This deployment runs protocol {0}. New markets and new cases need protocol {current}.", current = Protocol::CURRENT)]
pub struct OutdatedProtocolError(pub Protocol);

impl Protocol {
    /// The version that this release deploys.
    pub const CURRENT: Self = Self::V2;

    /// Fails unless new markets and new cases may be opened under this version.
    pub fn require_current(self) -> Result<(), OutdatedProtocolError> {
        if self == Self::CURRENT { Ok(()) } else { Err(OutdatedProtocolError(self)) }
    }
}

impl TryFrom<u64> for Protocol {
    type Error = UnknownProtocolError;

    fn try_from(number: u64) -> Result<Self, UnknownProtocolError> {
        [Self::V1, Self::V2].into_iter().find(|protocol| *protocol as u64 == number).ok_or(UnknownProtocolError(number))
    }
}

impl From<Protocol> for u64 {
    fn from(protocol: Protocol) -> Self {
        protocol as Self
    }
}

impl fmt::Display for Protocol {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        u64::from(*self).fmt(formatter)
    }
}
