//! Validates claims and pleadings. Mirrors `Filings.sol`.

use std::ops::RangeInclusive;

use alloy_primitives::Address;
use alloy_primitives::aliases::U96;
use alloy_sol_types::SolValue;
use serde::{Deserialize, Serialize};

use super::{CourtError, INVALID_MARKET, Role, get_void_result};
use crate::abi::Court;
use crate::judging::allowlist::{self, UrlError};
use crate::judging::dossier::Dossier;
use crate::judging::harness::Judgment;
use crate::judging::prompt::{TextError, check_characters};
use crate::judging::{escape, quotation};
use crate::market::spec::{clean_line, clean_page_url, clean_text};
use crate::terms::Terms;

/// The allowed time to answer a two-party case, and again to appeal it, in seconds.
pub const CLAIM_WINDOW: RangeInclusive<u32> = 3_600..=14 * 86_400;
/// A market case's window is its market's dispute window, capped at this many seconds.
pub const MAX_MARKET_WINDOW: u32 = 86_400;
/// The maximum size of a two-party claim. Like every limit of a text, it is in bytes after escaping.
pub const MAX_CLAIM_BYTES: usize = 400;
/// The maximum size of a statement.
pub const MAX_STATEMENT_BYTES: usize = 4_000;
/// The minimum size of [`Exhibit::passage`].
pub const MIN_PASSAGE_BYTES: usize = quotation::MIN_BYTES;
/// The maximum size of [`Exhibit::passage`].
pub const MAX_PASSAGE_BYTES: usize = 500;
/// The maximum number of exhibits in a pleading.
pub const MAX_EXHIBITS: usize = 3;
/// The maximum number of entries that one pleading challenges.
pub const MAX_CHALLENGED_ENTRIES: usize = 3;
/// The maximum length of a snapshot.
pub const SNAPSHOT_CHARACTERS: usize = 2_000;
/// The maximum size of a message to voters.
pub const MAX_MESSAGE_BYTES: usize = 1_000;

/// A web page submitted as evidence.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exhibit {
    /// The page's URL.
    pub url: String,
    /// The words on the page that the party relies on. Under protocol 1, where the excerpt starts.
    #[serde(alias = "startsAt")]
    pub passage: String,
}

/// One party's submission to the court.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pleading {
    /// The party's argument. On appeal, the grounds.
    pub statement: String,
    /// The supporting pages.
    pub exhibits: Vec<Exhibit>,
    /// The zero-based indexes of cited dossier entries that the party says are not on their pages.
    #[serde(default)]
    pub challenged_entries: Vec<u8>,
}

/// The subject and parameters of a two-party case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Claim {
    /// The assertion to be judged.
    pub text: String,
    /// The opposing party.
    pub respondent: Address,
    /// The collateral that each side deposits.
    pub stake: u128,
    /// Seconds to answer, and again to appeal.
    pub window: u32,
    /// The model that runs the case's jobs.
    pub model: String,
    /// Ritual's id for the agent that reads the exhibits.
    pub cli_type: u16,
}

/// What a market and its verdict allow a submission to contain.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MarketFilingRules {
    /// The market's source allowlist.
    pub allowlist: Vec<String>,
    /// The number of the market's outcomes.
    pub outcome_count: u8,
    /// The verdict's outcome.
    pub verdict_outcome: u8,
    /// Whether the verdict came from an early round.
    pub is_early: bool,
    /// The URL of each dossier entry.
    pub entry_sources: Vec<String>,
    /// The indexes of the entries that may be challenged: the cited ones, except no-evidence notices.
    pub cited_entries: Vec<u8>,
}

/// The rules that apply to a pleading.
#[derive(Clone, Copy, Debug)]
pub enum FilingKind<'a> {
    /// A pleading in a two-party case.
    TwoParty(Role),
    /// A submission in a market case.
    Market {
        /// The market's rules.
        rules: &'a MarketFilingRules,
        /// The result that the party asks for.
        result: u8,
    },
}

/// Why the court would reject a claim or a pleading. Each `usize` in a tuple is an exhibit's index.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FilingValidationError {
    /// The claim's text is invalid.
    #[error("The claim {0}.")]
    Claim(TextError),
    /// The stake is zero or overflows 96 bits.
    #[error("The stake must be above zero, and fit in 96 bits.")]
    Stake,
    /// The window is outside [`CLAIM_WINDOW`].
    #[error("The time to answer must be from one hour to 14 days.")]
    Window,
    /// The respondent is zero or the claimant.
    #[error("The respondent must be an address other than your own.")]
    Respondent,
    /// The statement is invalid.
    #[error("The statement {0}.")]
    Statement(TextError),
    /// There are too few or too many exhibits.
    #[error("This needs {} to {} exhibits, not {count}.", allowed.start(), allowed.end())]
    ExhibitCount {
        /// The number submitted.
        count: usize,
        /// The permitted range.
        allowed: RangeInclusive<usize>,
    },
    /// An exhibit's URL is too long or has a forbidden character.
    #[error("The address of exhibit {} {}.", .0 + 1, .1)]
    UrlText(usize, TextError),
    /// An exhibit's URL is malformed.
    #[error("The address of exhibit {} {}.", .0 + 1, .1)]
    Url(usize, UrlError),
    /// An exhibit is not on the market's allowlist.
    #[error("Exhibit {} is not from one of this market's sources.", .0 + 1)]
    NotAllowed(usize),
    /// An exhibit's URL has a query and is not in the dossier.
    #[error("Exhibit {} has a query, which only a page named in the dossier may have.", .0 + 1)]
    HasQuery(usize),
    /// An exhibit's passage is too long or has a forbidden character.
    #[error("The passage of exhibit {} {}.", .0 + 1, .1)]
    Passage(usize, TextError),
    /// An exhibit's passage is shorter than [`MIN_PASSAGE_BYTES`].
    #[error("Exhibit {} needs a passage of at least {MIN_PASSAGE_BYTES} characters, copied from its page.", .0 + 1)]
    PassageTooShort(usize),
    /// This result cannot replace the verdict.
    #[error("Result {0} is not available against this verdict.")]
    UnavailableResult(u8),
    /// The entry at this index is not cited, is a no-evidence notice, or is challenged twice.
    #[error("Entry {} cannot be challenged: only a passage that the verdict cites can be, and only once.", u16::from(*.0) + 1)]
    NotCited(u8),
    /// This many entries are challenged.
    #[error(
        "{0} entries are challenged. A market case allows {MAX_CHALLENGED_ENTRIES} in a submission, and a two-party case none."
    )]
    TooManyChallenges(usize),
}

impl MarketFilingRules {
    /// Collects the rules for a verdict of `verdict_outcome`, which rests on `dossier` and `judgment`.
    pub fn new(terms: &Terms, dossier: &Dossier, judgment: &Judgment, verdict_outcome: u8, is_early: bool) -> Self {
        let is_passage =
            |index: &u8| dossier.entries.get(usize::from(*index)).is_some_and(|entry| !entry.is_no_evidence());
        let citations = judgment.verdict.citations.iter().filter_map(|index| u8::try_from(*index).ok());
        Self {
            allowlist: terms.source_allowlist.clone(),
            outcome_count: terms.outcomes.len() as u8,
            verdict_outcome,
            is_early,
            entry_sources: dossier.entries.iter().map(|entry| entry.source.clone()).collect(),
            cited_entries: citations.filter(is_passage).collect(),
        }
    }

    /// Lists the results that a submission may ask for. An opener or appellant must not choose the verdict's.
    pub fn list_results(&self) -> Vec<u8> {
        (0..self.outcome_count).chain([get_void_result(self.is_early), INVALID_MARKET]).collect()
    }

    /// Returns why exhibit `index` at `url` is not one of the market's sources. Only [`INVALID_MARKET`] may cite it.
    pub(super) fn find_source_error(&self, index: usize, url: &str) -> Option<FilingValidationError> {
        if !allowlist::is_url_allowed(&self.allowlist, url) {
            return Some(FilingValidationError::NotAllowed(index));
        }
        let is_foreign_query = url.contains('?') && !self.entry_sources.iter().any(|source| source == url);
        is_foreign_query.then_some(FilingValidationError::HasQuery(index))
    }
}

impl FilingKind<'_> {
    /// How many exhibits the pleading may have.
    pub fn get_exhibit_range(self) -> RangeInclusive<usize> {
        match self {
            Self::Market { .. } => 0..=MAX_EXHIBITS,
            Self::TwoParty(Role::Appellant) => 0..=1,
            Self::TwoParty(_) => 1..=MAX_EXHIBITS,
        }
    }
}

impl Claim {
    /// Returns every reason for which the chain would reject this claim from `claimant`, except an unknown model.
    pub fn find_errors(&self, claimant: Address) -> Vec<FilingValidationError> {
        let has_respondent = !self.respondent.is_zero() && self.respondent != claimant;
        let has_valid_stake = self.stake != 0 && U96::try_from(self.stake).is_ok();
        [
            (!has_respondent).then_some(FilingValidationError::Respondent),
            check_prose(&self.text, MAX_CLAIM_BYTES).err().map(FilingValidationError::Claim),
            (!has_valid_stake).then_some(FilingValidationError::Stake),
            (!CLAIM_WINDOW.contains(&self.window)).then_some(FilingValidationError::Window),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    /// Decodes a claim from its stored ABI encoding.
    pub fn decode(stored: &[u8]) -> Result<Self, CourtError> {
        let Court::Claim { text, respondent, stake, window, model, cliType } =
            Court::Claim::abi_decode(stored).map_err(|_| CourtError::Undecodable("claim"))?;
        Ok(Self { text, respondent, stake: stake.to(), window, model, cli_type: cliType })
    }
}

impl Pleading {
    /// Returns the pleading as it is filed: its texts cleaned, and its URLs without tracking parameters or anchors.
    pub fn normalize(&self) -> Self {
        let normalize =
            |Exhibit { url, passage }: &Exhibit| Exhibit { url: clean_page_url(url), passage: clean_line(passage) };
        Self {
            statement: clean_text(&self.statement),
            exhibits: self.exhibits.iter().map(normalize).collect(),
            challenged_entries: self.challenged_entries.clone(),
        }
    }

    /// Returns every error, starting with the one with which the chain would revert.
    pub fn find_errors(&self, kind: FilingKind) -> Vec<FilingValidationError> {
        let mut errors = Vec::new();
        if let FilingKind::Market { rules, result } = kind
            && !rules.list_results().contains(&result)
        {
            errors.push(FilingValidationError::UnavailableResult(result));
        }
        errors.extend(check_prose(&self.statement, MAX_STATEMENT_BYTES).err().map(FilingValidationError::Statement));
        let (count, allowed) = (self.exhibits.len(), kind.get_exhibit_range());
        if !allowed.contains(&count) {
            errors.push(FilingValidationError::ExhibitCount { count, allowed });
        }
        let max_challenges = if let FilingKind::Market { .. } = kind { MAX_CHALLENGED_ENTRIES } else { 0 };
        if self.challenged_entries.len() > max_challenges {
            errors.push(FilingValidationError::TooManyChallenges(self.challenged_entries.len()));
        }

        let mut source_errors = Vec::new();
        for (index, Exhibit { url, passage }) in self.exhibits.iter().enumerate() {
            if let Err(error) = check_text(url, false, allowlist::MAX_URL_BYTES) {
                errors.push(FilingValidationError::UrlText(index, error));
            } else if let Err(error) = allowlist::check_url(url) {
                errors.push(FilingValidationError::Url(index, error));
            } else if let FilingKind::Market { rules, result } = kind
                && result != INVALID_MARKET
            {
                source_errors.extend(rules.find_source_error(index, url));
            }
            if let Err(error) = check_text(passage, false, MAX_PASSAGE_BYTES) {
                errors.push(FilingValidationError::Passage(index, error));
            } else if !quotation::has_searchable_length(passage) {
                errors.push(FilingValidationError::PassageTooShort(index));
            }
        }
        errors.append(&mut source_errors);
        if let FilingKind::Market { rules, .. } = kind {
            let entries = &self.challenged_entries;
            let is_refused = |(index, entry): &(usize, &u8)| {
                !rules.cited_entries.contains(entry) || entries[..*index].contains(entry)
            };
            errors.extend(
                entries.iter().enumerate().filter(is_refused).map(|(_, entry)| FilingValidationError::NotCited(*entry)),
            );
        }
        errors
    }

    /// Decodes a pleading from its stored ABI encoding.
    pub fn decode(stored: &[u8]) -> Result<Self, CourtError> {
        let pleading = Court::Pleading::abi_decode(stored).map_err(|_| CourtError::Undecodable("pleading"))?;
        let exhibits = pleading.exhibits.into_iter().map(|Court::Exhibit { url, passage }| Exhibit { url, passage });
        Ok(Self {
            statement: pleading.statement,
            exhibits: exhibits.collect(),
            challenged_entries: pleading.challengedEntries,
        })
    }
}

impl From<&Claim> for Court::Claim {
    fn from(claim: &Claim) -> Self {
        let Claim { text, respondent, stake, window, model, cli_type } = claim.clone();
        Self { text, respondent, stake: U96::saturating_from(stake), window, model, cliType: cli_type }
    }
}

impl From<&Pleading> for Court::Pleading {
    fn from(pleading: &Pleading) -> Self {
        let exhibit = |Exhibit { url, passage }| Court::Exhibit { url, passage };
        Self {
            statement: pleading.statement.clone(),
            exhibits: pleading.exhibits.iter().cloned().map(exhibit).collect(),
            challengedEntries: pleading.challenged_entries.clone(),
        }
    }
}

/// Validates a message to voters. It enters no prompt, so its size is counted without escaping.
pub fn check_message(text: &str) -> Result<(), TextError> {
    match text.len() {
        0 => Err(TextError::Empty),
        size if size > MAX_MESSAGE_BYTES => Err(TextError::TooLong { size, max: MAX_MESSAGE_BYTES }),
        _ => check_characters(text, true),
    }
}

fn check_prose(text: &str, max: usize) -> Result<(), TextError> {
    if text.trim_matches(crate::judging::json::WHITESPACE).is_empty() {
        Err(TextError::Empty)
    } else {
        check_text(text, true, max)
    }
}

fn check_text(text: &str, multiline: bool, max: usize) -> Result<(), TextError> {
    check_characters(text, multiline)?;
    let size = escape::measure_chat(text);
    if size > max { Err(TextError::TooLong { size, max }) } else { Ok(()) }
}
