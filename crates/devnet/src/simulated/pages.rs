//! The devnet's web: made-up pages under reserved host names, which the front also serves.

/// One demo page.
pub struct Page {
    /// The URL without `https://`.
    pub address: &'static str,
    /// A title, one passage for each subject and the date of publication, separated by blank lines.
    pub text: &'static str,
}

macro_rules! pages {
    ($($address:literal,)*) => {
        &[$(Page { address: $address, text: include_str!(concat!("../../pages/", $address, ".txt")) }),*]
    };
}

/// Strongest evidence first.
pub const PAGES: &[Page] = pages![
    "stats.example/cities/cycling",
    "stats.example/cities/libraries",
    "stats.example/cities/openings",
    "stats.example/energy/power",
    "stats.example/football/barcelona",
    "stats.example/football/england",
    "stats.example/football/madrid",
    "stats.example/science/telescopes",
    "stats.example/technology/databases",
    "stats.example/technology/languages",
    "transfers.example/football/valuations",
    "analysis.example/cities/streets",
    "analysis.example/football/irreplaceable",
    "opinion.example/culture/jazz",
    "opinion.example/football/fans-poll",
];

impl Page {
    /// The page's URL.
    pub fn url(&self) -> String {
        format!("https://{}", self.address)
    }

    pub(super) fn tier(&self) -> u8 {
        get_host_tier(self.address)
    }

    pub(super) fn get_date(&self) -> Option<&'static str> {
        self.text.rsplit_once("Published ")?.1.trim().strip_suffix('.')
    }

    /// Each paragraph, with the name that heads it.
    pub(super) fn passages(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.text.split("\n\n").skip(1).filter_map(|passage| Some((passage.split_once(':')?.0, passage.trim())))
    }
}

/// `address` is a URL without `https://`.
pub(super) fn get_host_tier(address: &str) -> u8 {
    match address.split('.').next() {
        Some("opinion") => 3,
        Some("analysis") => 2,
        _ => 1,
    }
}
