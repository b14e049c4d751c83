//! The calls that move a market's resolution forward.

use alloy_primitives::U256;
use construe_protocol::abi::{Market, Resolver, RitualOracle};
use construe_protocol::market::{self, NextStep};

use super::{CallBuilder, ContractCall, PaymentKind};
use crate::contracts::markets::ChainSnapshot;

impl CallBuilder {
    /// Takes `step` in a market's resolution, at the fees in `snapshot`.
    pub fn take_next_step(&self, market: &market::Market, step: NextStep, snapshot: &ChainSnapshot) -> ContractCall {
        let (id, resolver) = (U256::from(market.id), self.contracts.resolver);
        match step {
            NextStep::StartInvestigation => self.start_investigation(market.id, U256::from(snapshot.investigation_fee)),
            NextStep::RetryJudgment => self
                .encode_call(resolver, &Resolver::retryJudgmentCall { marketId: id })
                .with_units(PaymentKind::OracleFee, market.progress.fee),
            NextStep::Advance | NextStep::AwaitOracle => {
                self.encode_call(resolver, &Resolver::advanceCall { marketId: id })
            }
            NextStep::Finalize => self.encode_call(self.contracts.market, &Market::finalizeCall { marketId: id }),
        }
    }

    /// Starts the next round of a closed market, and pays the oracle's `fee`.
    pub fn start_investigation(&self, market_id: u64, fee: U256) -> ContractCall {
        let call = Resolver::startInvestigationCall { marketId: U256::from(market_id) };
        self.encode_call(self.contracts.resolver, &call).with_payment(PaymentKind::OracleFee, fee)
    }

    /// Starts a round before the close, and pays the oracle's `fee` and the `bond`.
    pub fn start_early_round(&self, market_id: u64, fee: u128, bond: u128) -> ContractCall {
        let call = Resolver::startEarlyRoundCall { marketId: U256::from(market_id) };
        self.encode_call(self.contracts.resolver, &call)
            .with_units(PaymentKind::Bond, bond)
            .with_units(PaymentKind::OracleFee, fee)
    }

    /// Gives `amount` of the native coin to the Ritual oracle's float.
    pub fn top_up_oracle(&self, amount: U256) -> ContractCall {
        self.encode_call(self.contracts.oracle, &RitualOracle::topUpCall {}).with_payment(PaymentKind::TopUp, amount)
    }
}
