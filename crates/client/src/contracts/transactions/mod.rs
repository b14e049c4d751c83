//! Builds the contract transactions that the app, the CLI and the devnet send.

mod call;
mod court;
mod market;
mod resolution;

use alloy_primitives::Address;
use alloy_sol_types::SolCall;
use construe_protocol::deployment::{Contracts, Deployment};

pub use self::call::{Approval, ContractCall, Payment, PaymentKind, get_limit_payment_kind};

/// Builds calls to the contracts of one deployment.
#[derive(Clone, Copy, Debug)]
pub struct CallBuilder {
    contracts: Contracts,
    collateral_token: Option<Address>,
}

impl CallBuilder {
    /// A builder for the contracts and the collateral of `deployment`.
    pub fn new(deployment: &Deployment) -> Self {
        Self { contracts: deployment.contracts, collateral_token: deployment.collateral.token }
    }

    /// Encodes any `call` to `target`, with no payments.
    pub fn encode_call<C: SolCall>(&self, target: Address, call: &C) -> ContractCall {
        ContractCall::new(target, call, self.collateral_token)
    }
}
