//! Seeds six weeks of synthetic history, as real transactions from the genesis block until now.

mod books;
mod cases;
mod markets;
mod rounds;
mod trading;

use alloy_primitives::{Address, B256, U64, U256};
use alloy_sol_types::SolCall;
use construe_client::contracts::transactions::{CallBuilder, ContractCall, PaymentKind};
use construe_client::rpc::{Call, Receipt, Rpc, Transaction, parse_response};
use construe_protocol::abi::Market;
use construe_protocol::deployment::Deployment;
use construe_protocol::framework::shipped::EVENT_BY_DATE;
use construe_protocol::terms::{Schedule, Terms};
use rand::SeedableRng;
use rand::rngs::StdRng;
use serde_json::json;

use self::markets::{DAY, DemoMarket, DemoScenario, MARKETS};
use self::rounds::RESEARCH_DELAY;
use self::trading::SimulatedPool;
use crate::DevnetError;
use crate::accounts::TRADERS;
use crate::ritual::{Emulator, MODEL};

const HOUR: i64 = 3_600;
const HISTORY_HOURS: i64 = 42 * DAY;
const DISPUTE_WINDOW: i64 = 2 * DAY;
const FEE_BPS: u16 = 200;
const GAS_LIMIT: u64 = 6_000_000;

/// Returns a genesis timestamp early enough for the whole history to end at `now`.
pub fn get_genesis_time(now: u64) -> u64 {
    now.saturating_add_signed(-(HISTORY_HOURS + 1) * HOUR)
}

/// Its transactions make no async calls, so they bypass the emulator's simulation and share blocks.
pub struct HistorySeeder<'a> {
    anvil: &'a Rpc,
    emulator: &'a Emulator,
    deployment: &'a Deployment,
    now: u64,
    pending_transactions: Vec<Transaction>,
}

impl<'a> HistorySeeder<'a> {
    pub fn new(anvil: &'a Rpc, emulator: &'a Emulator, deployment: &'a Deployment, now: u64) -> Self {
        Self { anvil, emulator, deployment, now, pending_transactions: Vec::new() }
    }

    pub async fn run(mut self) -> Result<(), DevnetError> {
        let mut rng = StdRng::seed_from_u64(784);
        let unit = 10_u128.pow(self.deployment.collateral.decimals.into());
        let mut pools: Vec<_> =
            MARKETS.iter().zip(1..).map(|(market, id)| SimulatedPool::open(market, id, unit)).collect();
        let contracts = self.deployment.contracts;
        let bounty = self.anvil.call(contracts.market, &Market::BOUNTYCall {}).await?;

        for hour in (0..=HISTORY_HOURS).rev() {
            for pool in &mut pools {
                let (market, market_id) = (pool.market, U256::from(pool.id));
                if hour == market.opened {
                    let create = Market::createCall {
                        terms: (&self.build_terms(market)).into(),
                        oddsBps: pool.opening_odds.clone(),
                        amount: U256::from(pool.liquidity),
                    };
                    let cost = create.amount + create.amount / U256::from(10) + bounty;
                    self.queue_market_call(pool.creator(), &create, cost);
                }
                if hour == market.get_verdict_hour() - DISPUTE_WINDOW - DAY + 1
                    && market.scenario == DemoScenario::Finalized
                {
                    self.queue_market_call(TRADERS[0], &Market::finalizeCall { marketId: market_id }, U256::ZERO);
                }
                pool.queue_trade(hour, &mut rng, &mut self);
            }
            self.mine_pending(hour).await?;
            for pool in pools.iter().filter(|pool| pool.market.has_round_at(hour)) {
                self.run_round(pool, hour).await?;
                if pool.market.scenario == DemoScenario::Disputed {
                    self.dispute_verdict(pool.id, hour).await?;
                    self.file_two_party_case(unit, hour).await?;
                }
            }
            for pool in pools.iter().filter(|pool| pool.market.scenario == DemoScenario::Disputed) {
                if hour == pool.market.get_verdict_hour() - DISPUTE_WINDOW - 1 {
                    self.start_hearing(pool.id, hour).await?;
                }
            }
        }
        self.seed_books().await
    }

    fn build_terms(&self, market: &DemoMarket) -> Terms {
        let to_strings = |texts: &[&str]| texts.iter().copied().map(str::to_owned).collect();
        let resolution_time = self.get_timestamp(market.closes) as u32;
        let defaults = Schedule::with_defaults(self.get_timestamp(market.opened), resolution_time);
        let schedule = Schedule {
            research_delay: if market.closes > 0 { (RESEARCH_DELAY * HOUR) as u32 } else { defaults.research_delay },
            early_resolution: market.framework.id == EVENT_BY_DATE.id,
            ..defaults
        };
        Terms {
            question: market.question.to_owned(),
            criteria: market.criteria.to_owned(),
            topic: market.topic.to_owned(),
            outcomes: to_strings(if market.odds.len() == 2 { &["No", "Yes"] } else { market.subjects }),
            framework_id: market.framework.to_framework().id(),
            source_allowlist: to_strings(market.sources),
            dossier_path_prefix: "dossier://".to_owned(),
            dossier_subjects: to_strings(market.subjects),
            resolution_time,
            dispute_window: (DISPUTE_WINDOW * HOUR) as u32,
            fee_bps: FEE_BPS,
            model: MODEL.to_owned(),
            cli_type: 6,
            max_turns: 50,
            max_tokens: 8_192,
            schedule: Some(schedule),
        }
    }

    fn get_timestamp(&self, hours_ago: i64) -> u64 {
        self.now.saturating_add_signed(-hours_ago * HOUR)
    }

    /// Queues a call to `Market` that transfers `cost` of the collateral.
    fn queue_market_call(&mut self, sender: Address, call: &impl SolCall, cost: U256) {
        let call = CallBuilder::new(self.deployment).encode_call(self.deployment.contracts.market, call);
        self.pending_transactions
            .push(call.with_payment(PaymentKind::Deposit, cost).to_transaction().with_sender(sender));
    }

    async fn submit_and_run_jobs(
        &mut self,
        sender: Address,
        call: &ContractCall,
        hour: i64,
    ) -> Result<(), DevnetError> {
        self.pending_transactions
            .extend(call.build_approval().map(|approval| approval.to_transaction().with_sender(sender)));
        self.pending_transactions.push(call.to_transaction().with_sender(sender));
        self.mine_pending(hour).await?;
        Ok(self.emulator.run_until_idle().await?)
    }

    async fn mine_pending(&mut self, hour: i64) -> Result<(), DevnetError> {
        if self.pending_transactions.is_empty() {
            return Ok(());
        }
        let transactions = std::mem::take(&mut self.pending_transactions);
        mine_in_one_block(self.anvil, self.emulator, transactions, self.get_timestamp(hour)).await
    }
}

/// Mines non-async `transactions` from anvil's unlocked accounts in one block, no earlier than `time`.
pub async fn mine_in_one_block(
    anvil: &Rpc,
    emulator: &Emulator,
    transactions: Vec<Transaction>,
    time: u64,
) -> Result<(), DevnetError> {
    let mut builder = emulator.lock_builder().await;
    let mut receipts = Vec::new();
    for transaction in transactions {
        let transaction = Transaction { gas: Some(U64::from(GAS_LIMIT)), ..transaction };
        let hash: B256 = anvil.send_request("eth_sendTransaction", json!([transaction])).await?;
        receipts.push(Call::new("eth_getTransactionReceipt", json!([hash])));
    }
    builder.mine_block_at(time).await?;
    for reply in anvil.send_batch(&receipts).await? {
        let receipt: Receipt = parse_response("eth_getTransactionReceipt", reply)?;
        if !receipt.is_success() {
            let tracer = json!({ "tracer": "callTracer", "tracerConfig": { "onlyTopCall": true } });
            let trace = anvil.send_request("debug_traceTransaction", json!([receipt.transaction_hash, tracer])).await?;
            return Err(DevnetError::Seeding(trace));
        }
    }
    Ok(())
}
