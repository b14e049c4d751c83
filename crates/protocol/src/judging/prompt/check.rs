//! Validates the texts of a market's terms. Mirrors `TermsCheck.sol`, which reverts on the first error.

use std::fmt;
use std::ops::RangeInclusive;

use crate::judging::allowlist::{self, UrlError};
use crate::judging::budgets::{Budgets, PartSizes, get_remaining_bytes};
use crate::judging::escape::{self, SECRET_NAME};
use crate::judging::invisible::find_invisible;
use crate::terms::Terms;

/// A text field of [`Terms`], in the order of the Solidity enum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TermsField {
    /// [`Terms::question`].
    Question,
    /// [`Terms::criteria`].
    Criteria,
    /// [`Terms::topic`].
    Topic,
    /// [`Terms::outcomes`].
    Outcomes,
    /// [`Terms::source_allowlist`].
    SourceAllowlist,
    /// [`Terms::dossier_path_prefix`].
    DossierPathPrefix,
    /// [`Terms::dossier_subjects`].
    DossierSubjects,
    /// [`Terms::model`].
    Model,
}

/// Why a text cannot enter a prompt. Each message follows the name of the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TextError {
    /// It is empty.
    #[error("is empty")]
    Empty,
    /// It exceeds its size limit.
    #[error("takes {size} bytes, and the limit is {max}")]
    TooLong {
        /// Its size, in bytes.
        size: usize,
        /// The limit, in bytes.
        max: usize,
    },
    /// It contains a control character.
    #[error("has a line break, tab or other control character")]
    ControlCharacter,
    /// It contains [`SECRET_NAME`].
    #[error("contains {SECRET_NAME}, which the executor would replace")]
    SecretName,
    /// It has leading or trailing spaces.
    #[error("starts or ends with a space")]
    Padded,
    /// It duplicates an earlier item.
    #[error("is listed twice")]
    Repeated,
    /// The outcomes are Yes then No, or one is named Unresolvable.
    #[error("would mislead the judge: No comes before Yes, and Unresolvable is added by itself")]
    Misleading,
    /// A subject contains `|`.
    #[error("contains |, which separates the fields of evidence")]
    Separator,
    /// A source is not a valid allowlist entry.
    #[error(transparent)]
    NotSourcePrefix(#[from] UrlError),
    /// It contains this invisible character.
    #[error("has the invisible character U+{:04X}, which a model would read and a trader would not", u32::from(*.0))]
    InvisibleCharacter(char),
}

/// Why the chain would reject a market's terms.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TermsValidationError {
    /// A text is invalid.
    #[error("{} {cause}.", field.format_item_name(*index))]
    BadText {
        /// The field that holds it.
        field: TermsField,
        /// Its index in a list field, and zero otherwise.
        index: usize,
        /// Why it is invalid.
        cause: TextError,
    },
    /// A list has too few or too many items.
    #[error("A market needs {} to {} {field}, not {count}.", allowed.start(), allowed.end())]
    BadCount {
        /// The list.
        field: TermsField,
        /// The number of items.
        count: usize,
        /// The permitted range.
        allowed: RangeInclusive<usize>,
    },
    /// The terms exceed the prompt budget that the framework leaves.
    #[error(
        "The question and rules are too long for this framework: the excess is {excess_bytes} bytes, about as many Latin letters."
    )]
    OverBudget {
        /// The number of bytes over the limit.
        excess_bytes: usize,
    },
}

impl TermsValidationError {
    /// The field at which a form displays the error.
    pub fn field(&self) -> TermsField {
        match self {
            Self::BadText { field, .. } | Self::BadCount { field, .. } => *field,
            Self::OverBudget { .. } => TermsField::Criteria,
        }
    }
}

/// Returns every error, starting with the one with which the chain would revert.
pub fn check_terms(terms: &Terms, framework: PartSizes, budgets: &Budgets) -> Vec<TermsValidationError> {
    use TermsField::*;
    let mut errors = Vec::new();
    for field in [Question, Criteria, Topic, Outcomes, SourceAllowlist, DossierPathPrefix, DossierSubjects, Model] {
        let items = field.get_items(terms);
        if !field.get_count_range().contains(&items.len()) {
            errors.push(TermsValidationError::BadCount { field, count: items.len(), allowed: field.get_count_range() });
            continue;
        }
        for index in 0..items.len() {
            let checked = field.check_text(&items[index]).and_then(|()| field.check_item(items, index));
            errors.extend(checked.err().map(|cause| TermsValidationError::BadText { field, index, cause }));
        }
    }
    if let Ok(excess_bytes @ 1..) = usize::try_from(-get_remaining_bytes(terms, framework, budgets)) {
        errors.push(TermsValidationError::OverBudget { excess_bytes });
    }
    errors
}

/// Rejects the first character that no prompt may contain. Only a `multiline` text may have line feeds.
pub(crate) fn check_characters(text: &str, multiline: bool) -> Result<(), TextError> {
    let control = text.find(|char: char| char.is_ascii_control() && !(multiline && char == '\n'));
    if escape::contains_secret_name(&text[..control.unwrap_or(text.len())]) {
        return Err(TextError::SecretName);
    }
    if control.is_some() {
        return Err(TextError::ControlCharacter);
    }
    find_invisible(text).map_or(Ok(()), |(_, char)| Err(TextError::InvisibleCharacter(char)))
}

impl TermsField {
    /// Returns the field's texts in `terms`.
    pub fn get_items(self, terms: &Terms) -> &[String] {
        let as_slice = std::slice::from_ref;
        match self {
            Self::Question => as_slice(&terms.question),
            Self::Criteria => as_slice(&terms.criteria),
            Self::Topic => as_slice(&terms.topic),
            Self::Outcomes => &terms.outcomes,
            Self::SourceAllowlist => &terms.source_allowlist,
            Self::DossierPathPrefix => as_slice(&terms.dossier_path_prefix),
            Self::DossierSubjects => &terms.dossier_subjects,
            Self::Model => as_slice(&terms.model),
        }
    }

    /// Returns the allowed number of items in the field.
    pub fn get_count_range(self) -> RangeInclusive<usize> {
        match self {
            Self::Outcomes => 2..=32,
            Self::DossierSubjects => 1..=32,
            Self::SourceAllowlist => 1..=32,
            _ => 1..=1,
        }
    }

    /// The maximum size of one item after escaping. The question and criteria share a budget instead.
    pub fn max_bytes(self) -> Option<usize> {
        match self {
            Self::Question | Self::Criteria => None,
            Self::Topic => Some(32),
            Self::Outcomes | Self::DossierPathPrefix | Self::DossierSubjects => Some(64),
            Self::Model => Some(96),
            Self::SourceAllowlist => Some(allowlist::MAX_URL_BYTES),
        }
    }

    fn check_text(self, text: &str) -> Result<(), TextError> {
        let is_prose = self == Self::Criteria;
        if text.is_empty() && !is_prose && self != Self::Topic {
            return Err(TextError::Empty);
        }
        check_characters(text, is_prose)?;
        let size = escape::measure_chat(text);
        if let Some(max) = self.max_bytes().filter(|max| size > *max) {
            return Err(TextError::TooLong { size, max });
        }
        if !is_prose && text.trim_matches(' ') != text { Err(TextError::Padded) } else { Ok(()) }
    }

    fn check_item(self, items: &[String], index: usize) -> Result<(), TextError> {
        let item = &items[index];
        let eq_ignore_case = |text: &String, name: &str| text.eq_ignore_ascii_case(name);
        // URLs are compared case-sensitively, and labels are not.
        let is_duplicate =
            |other: &String| if self == Self::SourceAllowlist { other == item } else { eq_ignore_case(other, item) };
        let is_reversed =
            index == 1 && items.len() == 2 && eq_ignore_case(&items[0], "yes") && eq_ignore_case(item, "no");
        match self {
            _ if items[..index].iter().any(is_duplicate) => Err(TextError::Repeated),
            Self::SourceAllowlist => Ok(allowlist::check_prefix(item)?),
            Self::DossierSubjects if item.contains('|') => Err(TextError::Separator),
            Self::Outcomes
                if is_reversed || ["unresolvable", "too early"].iter().any(|label| eq_ignore_case(item, label)) =>
            {
                Err(TextError::Misleading)
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn format_item_name(self, index: usize) -> String {
        match self {
            Self::Outcomes => format!("Outcome {}", index + 1),
            Self::SourceAllowlist => format!("Source {}", index + 1),
            Self::DossierSubjects => format!("Subject {}", index + 1),
            Self::Criteria => "The text of the rules".to_owned(),
            _ => format!("The {self}"),
        }
    }
}

impl fmt::Display for TermsField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Question => "question",
            Self::Criteria => "rules",
            Self::Topic => "topic",
            Self::Outcomes => "outcomes",
            Self::SourceAllowlist => "sources",
            Self::DossierPathPrefix => "citation prefix",
            Self::DossierSubjects => "subjects",
            Self::Model => "model",
        })
    }
}
