//! A contract call, and the text that its review shows.

use alloy_primitives::{Address, U256};
use construe_client::contracts::transactions::{CallBuilder, ContractCall, Payment, PaymentKind};
use construe_client::rpc::Transaction;
use construe_protocol::audit::DisplayedState;
use construe_protocol::market::{Holding, Market};

use crate::state::chain::get_chain;
use crate::state::{account, format};

#[derive(Clone, Debug)]
pub struct Action {
    pub(super) title: String,
    pub(super) call: ContractCall,
    rows: Vec<(String, String)>,
    pub(super) note: Option<String>,
    pub(super) market_ids: Vec<u64>,
    pub(super) displayed_market: Option<DisplayedState>,
    /// The account for which the page computed the call.
    pub(super) sender: Option<Address>,
}

/// The builder of calls to the open deployment.
pub fn get_call_builder() -> CallBuilder {
    CallBuilder::new(&get_chain().deployment)
}

/// The label and the formatted amount of a payment. Amounts are rounded up.
pub fn format_payment(kind: PaymentKind, amount: U256) -> (String, String) {
    let label = match kind {
        PaymentKind::Deposit => "Pay",
        PaymentKind::MaxDeposit => "Pay at most",
        PaymentKind::MarketCreation => "You pay",
        PaymentKind::CreditPurchase => "Pay the seller",
        PaymentKind::Stake => "Stake",
        PaymentKind::Bond => "Bond",
        PaymentKind::AppealBond => "Appeal bond",
        PaymentKind::OracleFee => "Oracle fee, not returned",
        PaymentKind::CourtFee => "Court fee, not returned",
        PaymentKind::TopUp => "You give",
    };
    (label.to_owned(), if kind.is_native() { format::format_native_cost(amount) } else { format::format_cost(amount) })
}

/// The parts of `proceeds` that go to the wallet and that stay as credit.
pub fn format_proceeds_rows(holding: &Holding, proceeds: u128) -> Vec<(String, String)> {
    let split = holding.split_proceeds(proceeds);
    let mut rows = vec![("To your wallet now".to_owned(), format::format_collateral(split.cash))];
    rows.extend((split.credit > 0).then(|| ("Stays as credit".to_owned(), format::format_collateral(split.credit))));
    rows
}

/// The notice for `proceeds` that exceed the deposit.
pub fn format_credit_note(holding: &Holding, proceeds: u128) -> Option<String> {
    let split = holding.split_proceeds(proceeds);
    (split.credit > 0).then(|| {
        format!(
            "{} goes to your wallet now. {} stays as credit: spend it in this market or collect it with the result. \
             It is cancelled if the market is unresolvable.",
            format::format_collateral(split.cash),
            format::format_collateral(split.credit)
        )
    })
}

impl Action {
    /// `title` is the heading of the review and the transaction's name in the transaction list.
    pub fn from_call(title: impl Into<String>, call: ContractCall) -> Self {
        Self {
            title: title.into(),
            call,
            rows: Vec::new(),
            note: None,
            market_ids: Vec::new(),
            displayed_market: None,
            sender: leptos::prelude::untrack(account::get_address),
        }
    }

    /// Adds a row to the review. Payments need none: the review takes them from the call.
    pub fn with_row(mut self, label: impl Into<String>, value: impl Into<String>) -> Self {
        self.rows.push((label.into(), value.into()));
        self
    }

    pub fn with_rows(mut self, rows: Vec<(String, String)>) -> Self {
        self.rows.extend(rows);
        self
    }

    /// Sets a notice that the review shows below the rows.
    pub fn with_note(self, note: impl Into<String>) -> Self {
        Self { note: Some(note.into()), ..self }
    }

    /// Adds the rows and the notice for a withdrawal of `proceeds` from `holding`.
    pub fn with_proceeds(self, holding: &Holding, proceeds: u128) -> Self {
        let action = self.with_rows(format_proceeds_rows(holding, proceeds));
        format_credit_note(holding, proceeds).into_iter().fold(action, Self::with_note)
    }

    /// Adds market `id` to those that are audited before signing.
    pub fn with_audited_market(mut self, id: u64) -> Self {
        self.market_ids.push(id);
        self
    }

    /// Sets the market that the page displays. It is audited as displayed, and the review repeats its question.
    pub fn with_displayed_market(self, market: &Market) -> Self {
        Self { displayed_market: Some(DisplayedState::new(market, None)), ..self.with_audited_market(market.id) }
    }

    pub(super) fn to_transaction(&self, from: Address) -> Transaction {
        self.call.to_transaction().with_sender(from)
    }

    /// The call's payments, then the page's rows. A page's row with a payment's label only sets its position.
    pub fn get_review_rows(&self) -> Vec<(String, String)> {
        let (mut payment_rows, mut page_rows) = (Vec::new(), self.rows.clone());
        for &Payment { kind, amount } in self.call.payments() {
            let row = format_payment(kind, amount);
            match page_rows.iter_mut().find(|(label, _)| *label == row.0) {
                Some(page_row) => *page_row = row,
                None => payment_rows.extend((!amount.is_zero()).then_some(row)),
            }
        }
        payment_rows.extend(page_rows);
        payment_rows
    }

    /// The function name and the arguments decoded from the calldata. Arrays, strings and structs appear as `…`.
    pub(super) fn format_call(&self) -> String {
        let (name, types) = self.call.signature().split_once('(').unwrap_or_default();
        if types.contains('(') {
            return format!("{name}(…)");
        }
        let words = self.call.calldata().get(4..).unwrap_or_default().as_chunks::<32>().0.iter();
        let arguments = types.trim_end_matches(')').split(',').zip(words).map(|(kind, word)| match kind {
            "address" => Address::from_slice(&word[12..]).to_string(),
            "bytes32" => alloy_primitives::hex::encode_prefixed(word),
            _ if kind.starts_with("uint") && !kind.ends_with(']') || kind == "bool" => {
                U256::from_be_slice(word).to_string()
            }
            _ => "…".to_owned(),
        });
        format!("{name}({})", arguments.collect::<Vec<_>>().join(", "))
    }
}
