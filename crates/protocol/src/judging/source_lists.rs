//! Named lists of sources, written as `@name` wherever a source is accepted.

/// A list is expanded before a market is created, so a later change to it affects no existing market.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceList {
    /// The name with its `@`.
    pub name: &'static str,
    /// URL prefixes without the scheme, separated by spaces.
    prefixes: &'static str,
}

/// Every shipped list. Each takes at most 300 bytes as stored.
pub const SOURCE_LISTS: [SourceList; 5] = [
    SourceList { name: "@news-agencies", prefixes: "apnews.com reuters.com afp.com bloomberg.com bbc.com upi.com" },
    SourceList {
        name: "@major-newspapers",
        prefixes: "nytimes.com washingtonpost.com wsj.com ft.com theguardian.com lemonde.fr",
    },
    SourceList {
        name: "@us-government",
        prefixes: "whitehouse.gov congress.gov senate.gov federalregister.gov supremecourt.gov federalreserve.gov bls.gov",
    },
    SourceList { name: "@sport", prefixes: "espn.com bbc.com/sport skysports.com cbssports.com olympics.com" },
    SourceList { name: "@finance", prefixes: "cnbc.com bloomberg.com ft.com marketwatch.com sec.gov" },
];

impl SourceList {
    /// The list called `name`, which includes the `@`, in any letter case.
    pub fn find(name: &str) -> Option<Self> {
        SOURCE_LISTS.into_iter().find(|list| list.name.eq_ignore_ascii_case(name))
    }

    /// The URL prefixes that the list expands to.
    pub fn to_prefixes(self) -> impl Iterator<Item = String> {
        self.prefixes.split(' ').map(|prefix| format!("https://{prefix}"))
    }
}
