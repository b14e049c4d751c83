//! The names of the results that a market case can have.

use super::INVALID_MARKET;
use crate::terms::{TOO_EARLY, Terms};

/// Returns the label of `result`: an outcome, unresolvable, [`TOO_EARLY`] or [`INVALID_MARKET`].
pub fn get_result_label(terms: &Terms, result: u8) -> &str {
    match result {
        TOO_EARLY => "Too early",
        INVALID_MARKET => "Invalid market",
        _ => terms.get_outcome_label(result),
    }
}
