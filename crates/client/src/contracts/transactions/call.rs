//! A contract call and its payments.
//!
//! Its native value, the allowance that it needs and the amounts that a review shows are all computed from that one
//! list, which each builder derives from the arguments that it encodes.

use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::SolCall;
use construe_protocol::abi::IERC20;
use construe_protocol::market::book::LimitQuote;

use crate::rpc::{Rpc, Transaction};

/// What a payment is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PaymentKind {
    /// The part of a buy, an order, a split or added liquidity that the account's credit does not cover.
    Deposit,
    /// The most that a limit order can take as a deposit. What a better price saves is not charged.
    MaxDeposit,
    /// The price of another account's credit, which a void does not refund.
    CreditPurchase,
    /// A new market's liquidity, bond and bounty.
    MarketCreation,
    /// A party's stake in a case.
    Stake,
    /// The bond of a dispute, a vote or an early round.
    Bond,
    /// The bond of an appeal.
    AppealBond,
    /// The price of a resolution's jobs, in the native coin.
    OracleFee,
    /// The price of a case's jobs, in the native coin.
    CourtFee,
    /// A gift to the oracle's float, in the native coin.
    TopUp,
}

impl PaymentKind {
    /// Whether it is paid in the native coin whatever the deployment's collateral is.
    pub fn is_native(self) -> bool {
        matches!(self, Self::OracleFee | Self::CourtFee | Self::TopUp)
    }
}

/// The kind of a limit buy's payment, which is exact unless a part of the order is quoted to fill at once.
pub fn get_limit_payment_kind(quote: &LimitQuote) -> PaymentKind {
    if quote.fill.is_some() { PaymentKind::MaxDeposit } else { PaymentKind::Deposit }
}

/// An amount that a call takes from its sender.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Payment {
    /// What it is for, which also determines its currency.
    pub kind: PaymentKind,
    /// In base units.
    pub amount: U256,
}

/// A call to one of a deployment's contracts, with everything that it takes from its sender.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ContractCall {
    target: Address,
    calldata: Bytes,
    signature: &'static str,
    payments: Vec<Payment>,
    collateral_token: Option<Address>,
}

impl ContractCall {
    pub(super) fn new<C: SolCall>(target: Address, call: &C, collateral_token: Option<Address>) -> Self {
        let calldata = call.abi_encode().into();
        Self { target, calldata, signature: C::SIGNATURE, payments: Vec::new(), collateral_token }
    }

    /// Adds a payment of `amount`.
    pub fn with_payment(mut self, kind: PaymentKind, amount: U256) -> Self {
        self.payments.push(Payment { kind, amount });
        self
    }

    /// The contract that is called, and that spends any allowance.
    pub fn target(&self) -> Address {
        self.target
    }

    /// The selector and the encoded arguments.
    pub fn calldata(&self) -> &Bytes {
        &self.calldata
    }

    /// The function's name and parameter types, as in `finalize(uint256)`.
    pub fn signature(&self) -> &'static str {
        self.signature
    }

    /// Everything that the call takes, apart from gas.
    pub fn payments(&self) -> &[Payment] {
        &self.payments
    }

    /// The sum of the payments in the collateral.
    pub fn get_collateral_amount(&self) -> U256 {
        self.sum_payments(|kind| !kind.is_native())
    }

    /// The ERC-20 that the contract transfers from the sender. `None` if the call needs no allowance.
    pub fn get_spent_token(&self) -> Option<Address> {
        self.collateral_token.filter(|_| !self.get_collateral_amount().is_zero())
    }

    /// The transaction, without a sender. Its value includes the collateral if that is the native coin.
    pub fn to_transaction(&self) -> Transaction {
        let value = self.sum_payments(|kind| kind.is_native() || self.collateral_token.is_none());
        Transaction { to: Some(self.target), value, data: self.calldata.clone(), ..Transaction::default() }
    }

    /// The approval of exactly the collateral amount. `None` if the call needs no allowance.
    pub fn build_approval(&self) -> Option<Approval> {
        Some(Approval { token: self.get_spent_token()?, spender: self.target, amount: self.get_collateral_amount() })
    }

    /// The approvals that `owner` must send first, in order, given its current `allowance`.
    ///
    /// Tokens such as USDT change an allowance only from zero. If a simulation on `rpc` does not accept the direct
    /// change, the allowance is reset first.
    pub async fn plan_approvals(&self, rpc: &Rpc, owner: Address, allowance: U256) -> Vec<Approval> {
        let Some(exact) = self.build_approval().filter(|exact| allowance < exact.amount) else { return Vec::new() };
        match allowance.is_zero() || rpc.simulate_transaction(&exact.to_transaction().with_sender(owner)).await.is_ok()
        {
            true => vec![exact],
            false => vec![Approval { amount: U256::ZERO, ..exact }, exact],
        }
    }

    pub(super) fn with_units(self, kind: PaymentKind, amount: u128) -> Self {
        self.with_payment(kind, U256::from(amount))
    }

    fn sum_payments(&self, is_included: impl Fn(PaymentKind) -> bool) -> U256 {
        let included = self.payments.iter().filter(|payment| is_included(payment.kind));
        included.fold(U256::ZERO, |sum, payment| sum.saturating_add(payment.amount))
    }
}

/// An ERC-20 `approve` call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Approval {
    /// The token's contract.
    pub token: Address,
    /// The contract that may then transfer the tokens.
    pub spender: Address,
    /// The new allowance, in base units.
    pub amount: U256,
}

impl Approval {
    /// The transaction, without a sender.
    pub fn to_transaction(self) -> Transaction {
        Transaction::call(self.token, &IERC20::approveCall { spender: self.spender, value: self.amount })
    }
}
