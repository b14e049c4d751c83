//! Verifies that the deployed bytecode and its immutables match a release.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256, keccak256};
use alloy_sol_types::SolValue;

use super::CheckKind;
use super::check::ReportBuilder;
use crate::builds::Build;
use crate::bundle::{Bundle, DeploymentIdentity, Fingerprint};
use crate::deployment::Backend;
use crate::judging::rules::Rules;
use crate::market::compute_blob_address;

/// The immutable with which `OperatorOracle` commits to its executors.
const EXECUTORS: &str = "EXECUTORS";
pub(super) const EXECUTOR_LIST: &str = "the deployment's list of executors";

impl DeploymentIdentity {
    /// Returns each contract's name and address.
    pub fn list_contracts(&self) -> Vec<(&'static str, Address)> {
        let contracts = &self.contracts;
        let oracle = match self.backend {
            Backend::Ritual => "RitualOracle",
            Backend::Operator => "OperatorOracle",
        };
        let shared = [
            ("Market", contracts.market),
            ("Resolver", contracts.resolver),
            ("FrameworkRegistry", contracts.registry),
            ("Prompts", contracts.prompts),
            ("Harness", contracts.harness),
            (oracle, contracts.oracle),
            ("Lens", contracts.lens),
            ("Court", contracts.court),
            ("Hearings", contracts.hearings),
            ("Clerk", contracts.clerk),
            ("CourtRules", contracts.court_rules),
            ("CourtPrompts", contracts.court_prompts),
            ("Vote", contracts.vote),
            ("CourtLens", contracts.court_lens),
        ];
        let added = [
            ("MarketOrders", contracts.market_orders),
            ("MarketAccounts", contracts.market_accounts),
            ("RoundClerk", contracts.round_clerk),
            ("Filings", contracts.filings),
            ("Briefs", contracts.briefs),
            ("CaseRecords", contracts.case_records),
        ];
        shared.into_iter().chain(added.into_iter().filter_map(|(name, address)| Some((name, address?)))).collect()
    }

    /// Returns the address that `immutable` must hold in contract `name`, or `None` for a setting such as the bounty.
    fn get_expected_immutable(&self, name: &str, immutable: &str) -> Option<Address> {
        let contracts = &self.contracts;
        Some(match immutable {
            "CLERK" => contracts.clerk,
            "COLLATERAL" => self.collateral,
            // In protocol 1, an oracle's `COURT` is the `Hearings` contract.
            "COURT" if name.ends_with("Oracle") => contracts.hearings,
            "COURT" => contracts.court,
            "COURT_PROMPTS" => contracts.court_prompts,
            "HEARINGS" => contracts.hearings,
            "HARNESS" => contracts.harness,
            "MARKET" => contracts.market,
            "MARKET_ACCOUNTS" => contracts.market_accounts.unwrap_or_default(),
            "MARKET_ORDERS" => contracts.market_orders.unwrap_or_default(),
            "MODEL_ORACLE" if self.backend == Backend::Ritual => contracts.oracle,
            "MODEL_ORACLE" => Address::ZERO,
            "ORACLE" => contracts.oracle,
            "PROMPTS" => contracts.prompts,
            "REGISTRY" => contracts.registry,
            "RESOLVER" => contracts.resolver,
            // Zero matches no deployed `RoundClerk`, so a list that omits it fails.
            "ROUND_CLERK" => contracts.round_clerk.unwrap_or_default(),
            "FILINGS" => contracts.filings.unwrap_or_default(),
            "BRIEFS" => contracts.briefs.unwrap_or_default(),
            "RECORDS" => contracts.case_records.unwrap_or_default(),
            "RULES" => contracts.court_rules,
            "VOTE" => contracts.vote,
            _ => return None,
        })
    }

    /// Computes the fingerprint of `code`, which is deployed as the contract called `name`.
    pub fn compute_fingerprint(&self, rules: &Rules, name: &str, code: &[u8]) -> Fingerprint {
        let (mut zeroed_code, mut immutables) = (code.to_vec(), BTreeMap::new());
        for (immutable, offsets) in find_build(rules, name).map_or(&[][..], |build| build.immutables) {
            let word_at = |offset: &usize| code.get(*offset..offset + 32).map(B256::from_slice);
            let Some(word) = offsets.first().and_then(word_at) else { continue };
            // A copy that differs from the first is not zeroed, so the hash will not match.
            for offset in offsets.iter().filter(|offset| word_at(offset) == Some(word)) {
                zeroed_code[*offset..offset + 32].fill(0);
            }
            // A blob address is a truncated hash, and the compiler stores the upper bytes too.
            if *immutable == EXECUTORS
                || self.get_expected_immutable(name, immutable).is_some() && word[..12] == [0; 12]
            {
                immutables.insert((*immutable).to_owned(), Address::from_word(word));
            }
        }
        Fingerprint { hash: keccak256(zeroed_code), immutables }
    }
}

fn find_build(rules: &Rules, name: &str) -> Option<&'static Build> {
    rules.builds.iter().find(|build| build.name == name)
}

pub(super) fn check_code(builder: &mut ReportBuilder, bundle: &Bundle) -> Option<()> {
    const CODE: &[CheckKind] = &[CheckKind::Code];
    let origin = builder.require_input(CODE, bundle.deployment, super::record::ORIGIN)?;
    let code = builder.require_input(CODE, bundle.code.as_ref(), "the contracts' code")?;
    for (name, address) in origin.list_contracts() {
        let Some(build) =
            builder.require_input(CODE, find_build(bundle.rules, name), &format!("a release that has {name}"))
        else {
            continue;
        };
        let Some(found) = builder.require_input(CODE, code.get(name), &format!("the code of {name}")) else { continue };
        builder.compare(CheckKind::Code, format_args!("{name} at {address}"), build.hash, found.hash);
        if found.hash != build.hash {
            continue;
        }
        for immutable in found.immutables.keys() {
            let is_checked = immutable == EXECUTORS || origin.get_expected_immutable(name, immutable).is_some();
            if !is_checked || build.immutables.iter().all(|(known, _)| known != immutable) {
                builder.record_violation(
                    CheckKind::Code,
                    format_args!("Unknown immutables of {name}"),
                    "none",
                    immutable,
                );
            }
        }
        for (immutable, _) in build.immutables {
            let expected = match *immutable {
                EXECUTORS => {
                    let executors = builder.require_input(CODE, bundle.executors.as_ref(), EXECUTOR_LIST);
                    executors.map(|executors| compute_blob_address(address, &executors.abi_encode()))
                }
                other => origin.get_expected_immutable(name, other),
            };
            let (Some(expected), subject) = (expected, format!("{name}.{immutable}")) else { continue };
            if let Some(found) = builder.require_input(CODE, found.immutables.get(*immutable), &subject) {
                builder.compare(CheckKind::Code, subject, expected, *found);
            }
        }
    }
    Some(())
}
