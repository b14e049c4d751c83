//! The result of comparing two values, with their texts for a report.

use std::fmt::{self, Display};
use std::ops::Not;

use serde::{Deserialize, Serialize};

/// An expected value and the actual one. The texts are for display, and never decide the result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comparison {
    /// What was compared.
    pub subject: String,
    /// The value that the check requires.
    pub expected: String,
    /// The actual value.
    pub found: String,
    #[serde(default, skip_serializing_if = "Not::not")]
    differs: bool,
}

impl Comparison {
    pub(crate) fn new<T: PartialEq + Display>(subject: impl Display, expected: T, found: T) -> Self {
        Self::with_result(&subject, &expected, &found, expected != found)
    }

    /// For a rule that is known to be broken, whatever the texts say.
    pub(crate) fn from_violation(subject: impl Display, expected: impl Display, found: impl Display) -> Self {
        Self::with_result(&subject, &expected, &found, true)
    }

    fn with_result(subject: &dyn Display, expected: &dyn Display, found: &dyn Display, differs: bool) -> Self {
        Self { subject: subject.to_string(), expected: expected.to_string(), found: found.to_string(), differs }
    }

    /// Whether the two values are equal.
    pub fn is_match(&self) -> bool {
        !self.differs
    }
}

/// A value that is compared as itself and displayed as its label.
pub(crate) struct Labelled<T>(pub T, pub String);

impl<T: PartialEq> PartialEq for Labelled<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Display for Labelled<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_texts_do_not_hide_different_values() {
        let label = |value: u8| Labelled(value, "none".to_owned());
        assert!(Comparison::new("a", label(1), label(1)).is_match());
        assert!(!Comparison::new("a", label(1), label(2)).is_match());
        assert!(!Comparison::from_violation("a", "none", "none").is_match());
    }
}
