//! Bindings to the compiled contracts, generated from `abi/*.json`. `make contracts` refreshes those files.

#![allow(missing_docs, clippy::too_many_arguments, reason = "the bindings are generated from the ABI")]

use alloy_sol_types::sol;

sol!(Briefs, "abi/Briefs.json");
sol!(CaseRecords, "abi/CaseRecords.json");
sol!(Clerk, "abi/Clerk.json");
sol!(Court, "abi/Court.json");
sol!(CourtLens, "abi/CourtLens.json");
sol!(CourtPrompts, "abi/CourtPrompts.json");
sol!(CourtRules, "abi/CourtRules.json");
sol!(Filings, "abi/Filings.json");
sol!(FrameworkRegistry, "abi/FrameworkRegistry.json");
sol!(Harness, "abi/Harness.json");
sol!(Hearings, "abi/Hearings.json");
sol!(Lens, "abi/Lens.json");
sol!(Market, "abi/Market.json");
sol!(MarketAccounts, "abi/MarketAccounts.json");
sol!(MarketOrders, "abi/MarketOrders.json");
sol!(OperatorOracle, "abi/OperatorOracle.json");
sol!(Prompts, "abi/Prompts.json");
sol!(Resolver, "abi/Resolver.json");
sol!(RitualOracle, "abi/RitualOracle.json");
sol!(RoundClerk, "abi/RoundClerk.json");
sol!(Vote, "abi/Vote.json");

/// Has a module of its own, because it shares the names of structs with `RitualOracle`.
pub mod fee_probe {
    alloy_sol_types::sol!(FeeProbe, "abi/FeeProbe.json");
}

sol! {
    interface IERC20 {
        function balanceOf(address owner) external view returns (uint256);
        function allowance(address owner, address spender) external view returns (uint256);
        function approve(address spender, uint256 value) external returns (bool);
    }
}

/// Implements `From<&Terms>` for the copy of `Terms` in `$contract`'s bindings.
macro_rules! impl_from_terms {
    ($contract:ident) => {
        impl From<&crate::terms::Terms> for $contract::Terms {
            fn from(terms: &crate::terms::Terms) -> Self {
                let (terms, schedule) = (terms.clone(), terms.schedule.unwrap_or_default());
                Self {
                    question: terms.question,
                    criteria: terms.criteria,
                    topic: terms.topic,
                    outcomes: terms.outcomes,
                    frameworkId: terms.framework_id,
                    sourceAllowlist: terms.source_allowlist,
                    dossierPathPrefix: terms.dossier_path_prefix,
                    dossierSubjects: terms.dossier_subjects,
                    resolutionTime: terms.resolution_time,
                    disputeWindow: terms.dispute_window,
                    feeBps: terms.fee_bps,
                    model: terms.model,
                    cliType: terms.cli_type,
                    maxTurns: terms.max_turns,
                    maxTokens: terms.max_tokens,
                    researchDelay: schedule.research_delay,
                    poolClosesAt: schedule.pool_closes_at,
                    earlyResolution: schedule.early_resolution,
                }
            }
        }
    };
}

impl_from_terms!(Harness);
impl_from_terms!(Market);
impl_from_terms!(Prompts);
