//! The frameworks that ship with Construe, embedded so that no program needs the repository.

use alloy_primitives::{B256, b256};

use super::{Draft, Framework};

/// An embedded framework.
#[derive(Clone, Copy, Debug)]
pub struct ShippedFramework {
    /// Its directory under `frameworks/`.
    pub directory: &'static str,
    /// Its id. Markets refer to it permanently, so an edited version needs a new directory.
    pub id: B256,
    files: &'static [(&'static str, &'static str)],
}

// The crate has a symbolic link to `frameworks/`, so that its package includes the files.
macro_rules! shipped {
    ($directory:literal, $id:literal) => {
        shipped!($directory, $id: "manifest.json", "investigator.md", "judge.md", "schemas/dossierV1.json")
    };
    ($directory:literal, $id:literal: $($path:literal),*) => {
        ShippedFramework {
            directory: $directory,
            id: b256!($id),
            files: &[$(($path, include_str!(concat!("../../frameworks/", $directory, "/", $path)))),*],
        }
    };
}

/// The starting point for a new framework.
pub const TEMPLATE: ShippedFramework =
    shipped!("_template", "0xdc1decae21e03c52446f5ec3ebde6d97ba7b26a7fbcd6418fec6cb529da8418d");
/// Values football players by their statistics.
pub const FOOTBALL_STATISTICS: ShippedFramework =
    shipped!("football-player-value-v1", "0x867bfda9699581d397ccf5fde1d1e87e0f2cdcc0e7ae707b7b213449d48425e6");
/// Values football players by their market value.
pub const FOOTBALL_MARKET_VALUE: ShippedFramework =
    shipped!("football-market-value-v1", "0x15c2c56b3d97e6f3f28216897b629164d83c0efc06cba753954d306ab29d5d90");
/// The first version of the general-purpose framework.
pub const GENERAL: ShippedFramework =
    shipped!("weight-of-evidence-v1", "0x983518678e25936b7acbf77a58e4b2ca8b6d07f529ecf6c24b89de8045383516");
/// The second version of the general-purpose framework.
pub const WEIGHT_OF_EVIDENCE: ShippedFramework =
    shipped!("weight-of-evidence-v2", "0x6882ec58229c47298b8667b1acfdc58b93a265eee1e804aa82bdac01c5e4a347");
/// Decides whether an event happened by a date.
pub const EVENT_BY_DATE: ShippedFramework =
    shipped!("event-by-date-v1", "0x72b018c81750cd0f461022f73dfbe7f569f404415e925e83830f85a2caed0df8");

/// The frameworks intended for markets: all but the template.
pub const READY: [ShippedFramework; 5] =
    [FOOTBALL_STATISTICS, FOOTBALL_MARKET_VALUE, GENERAL, WEIGHT_OF_EVIDENCE, EVENT_BY_DATE];

/// The ids of [`READY`]. A separate constant, so that the site does not link the frameworks' texts.
pub const READY_IDS: [B256; 5] =
    [FOOTBALL_STATISTICS.id, FOOTBALL_MARKET_VALUE.id, GENERAL.id, WEIGHT_OF_EVIDENCE.id, EVENT_BY_DATE.id];

impl ShippedFramework {
    /// Returns the files as a draft.
    pub fn to_draft(self) -> Draft {
        self.files.iter().copied().collect()
    }

    /// Packs the files.
    pub fn to_framework(self) -> Framework {
        self.to_draft().pack().expect("a test packs every shipped framework")
    }
}
