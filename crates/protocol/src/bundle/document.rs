use alloy_primitives::{B256, keccak256};
use serde::{Deserialize, Serialize};

use super::Bundle;
use crate::resolution::{Round, find_latest_verdict};

/// A readable summary of the result, derived entirely from the rest of the bundle.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResolutionDocument {
    /// The outcome index. 255 is unresolvable.
    pub outcome: u8,
    /// The outcome's label.
    pub outcome_name: String,
    /// The judge's quote.
    pub evidence: String,
    /// The pages that the judge cited.
    pub sources: Vec<String>,
    /// The judge's rationale, or why there is none.
    pub reasoning: String,
    /// The model that the terms name.
    pub model: String,
    /// The time of the verdict, in Unix seconds. Zero for a market that timed out.
    pub timestamp: u32,
    /// The Market contract, as a CAIP-10 account.
    pub market_address: String,
    /// The market's id.
    pub market_id: u64,
    /// Keccak-256 of the bundle's `deployment`, as compact JSON.
    pub deployment_hash: B256,
    /// Keccak-256 of the bundle's `disputes`, as compact JSON.
    pub disputes_hash: B256,
    /// Whether a dispute changed the verdict.
    pub is_dispute_resolution: bool,
    /// Whether the market has been finalized.
    pub is_final: bool,
}

impl ResolutionDocument {
    /// Derives the document. `None` if the market has neither a verdict nor a result, or if `bundle` lacks a part.
    pub fn from_bundle(bundle: &Bundle) -> Option<Self> {
        Self::from_rounds(bundle, &bundle.replay_rounds())
    }

    /// Like [`Self::from_bundle`], with the `rounds` of `bundle` already replayed.
    pub(crate) fn from_rounds(bundle: &Bundle, rounds: &[Round]) -> Option<Self> {
        let (state, terms, origin) = (bundle.state?, bundle.terms.as_ref()?, bundle.deployment?);
        let disputes = bundle.get_complete_disputes()?;
        let without_evidence = |reasoning: String| (String::new(), Vec::new(), reasoning);
        let (evidence, sources, reasoning) = match (state.verdict_at, disputes.get_changed_outcome()) {
            (0, _) if state.is_final => without_evidence("No valid verdict came in time.".to_owned()),
            (0, _) => return None,
            (_, None) => extract_evidence(rounds)?,
            // The judge's rationale supports a different outcome.
            (_, Some(_)) => without_evidence(format!(
                "A dispute changed the judge's verdict, which was {}.",
                terms.get_outcome_label(state.outcome)
            )),
        };
        let outcome =
            if state.is_final { state.result } else { disputes.get_changed_outcome().unwrap_or(state.outcome) };
        Some(Self {
            outcome,
            outcome_name: terms.get_outcome_label(outcome).to_owned(),
            evidence,
            sources,
            reasoning,
            model: terms.model.clone(),
            timestamp: state.verdict_at,
            market_address: format!("eip155:{}:{}", origin.chain_id, origin.contracts.market),
            market_id: bundle.market_id?,
            deployment_hash: keccak256(serde_json::to_string(&origin).ok()?),
            disputes_hash: keccak256(serde_json::to_string(disputes).ok()?),
            is_dispute_resolution: disputes.get_changed_outcome().is_some(),
            is_final: state.is_final,
        })
    }
}

/// Returns the judge's quote, cited URLs and rationale.
fn extract_evidence(rounds: &[Round]) -> Option<(String, Vec<String>, String)> {
    let (dossier, judgment) = find_latest_verdict(rounds)?;
    let mut sources = Vec::new();
    for cited in &judgment.verdict.citations {
        let source = &dossier.entries[usize::from(*cited)].source;
        if !sources.contains(source) {
            sources.push(source.clone());
        }
    }
    Some((judgment.quote, sources, judgment.rationale))
}
