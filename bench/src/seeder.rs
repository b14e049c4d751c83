//! Fills a plain anvil with generated markets, from a fixed seed. Transactions are batched into blocks for speed.

use std::ops::RangeInclusive;

use alloy_primitives::{Address, B256, U64, U256};
use construe_client::contracts::markets::{ChainSnapshot, MarketClient};
use construe_client::rpc::{Block, Call, Receipt, Rpc, Transaction, parse_response};
use construe_devnet::accounts;
use construe_protocol::abi::{Market, OperatorOracle, Resolver};
use construe_protocol::deployment::Deployment;
use construe_protocol::framework::shipped::READY_IDS;
use construe_protocol::judging::dossier::{Dossier, DossierEntry};
use construe_protocol::judging::escape;
use construe_protocol::judging::merge::merge_dossiers;
use construe_protocol::market::spec::MarketSpec;
use construe_protocol::market::{NextStep, amm};
use construe_protocol::terms::{Schedule, Terms};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::error::BenchError;

const WORDS: &str = "season minutes record value league chances measured ahead behind steady Málaga Zürich \"quoted\" \
    R&D <5% 2,410 11.2 report index survey growth median rival summer winter output safety river city energy 東京";
const TOPICS: [&str; 6] = ["Football", "Science", "Cities", "Culture", "Technology", "Energy"];
const TRANSACTIONS_PER_BLOCK: usize = 200;
const GAS_LIMIT: u64 = 16_000_000;
const HOUR: u64 = 3_600;
const LARGEST_CRITERIA_BYTES: usize = 11_300;
const LARGEST_ENTRY_COUNT: usize = 20;
const LARGEST_ENTRY_BYTES: usize = 390;
const LARGEST_RATIONALE_BYTES: usize = 14_000;
/// Starts every entry of the largest market, so that an answer can quote it whichever entry is first.
const SHARED_PASSAGE: &str = "The survey measured steady growth";

pub struct MarketSeeder {
    anvil: Rpc,
    deployment: Deployment,
    rng: StdRng,
    words: Vec<&'static str>,
}

impl MarketSeeder {
    pub async fn new(anvil: &str, deployment: &Deployment) -> Result<Self, BenchError> {
        let (anvil, balance) = (Rpc::new([anvil]), U256::from(u128::MAX));
        for (method, params) in [
            ("evm_setIntervalMining", json!([0])),
            ("evm_setAutomine", json!([false])),
            ("evm_setBlockGasLimit", json!([U64::from(GAS_LIMIT * TRANSACTIONS_PER_BLOCK as u64)])),
            ("anvil_setBalance", json!([accounts::get_deployer_key().address(), balance])),
        ] {
            anvil.send_request::<Value>(method, params).await?;
        }
        let (rng, words) = (StdRng::seed_from_u64(7), WORDS.split_whitespace().collect());
        Ok(Self { anvil, deployment: deployment.clone(), rng, words })
    }

    /// Adds markets that are closed, researched and judged, until there are `total`.
    pub async fn add_judged_markets(&mut self, total: u64) -> Result<(), BenchError> {
        let markets = self.create_markets(total, 2..=20).await?;
        let (contracts, state) = (self.deployment.contracts, self.fetch_snapshot().await?);
        self.anvil.send_request::<Value>("evm_mine", json!([state.timestamp + 45 * HOUR])).await?;
        let jobs = self.anvil.call(contracts.oracle, &OperatorOracle::jobCountCall {}).await?;
        self.start_rounds(&Vec::from_iter(markets.iter().map(|(id, _)| *id))).await?;

        let (mut dossiers, mut answers) = (Vec::new(), Vec::new());
        for (_, terms) in &markets {
            let (found, seats) = self.generate_round(terms)?;
            dossiers.extend(found);
            answers.extend(seats);
        }
        self.answer_jobs(jobs + 1, &[dossiers, answers].concat()).await
    }

    /// Adds one market whose terms, dossiers and answers are near their limits, and which is decided in round 3.
    pub async fn add_largest_market(&mut self) -> Result<(), BenchError> {
        let state = self.fetch_snapshot().await?;
        let mut terms = self.generate_terms((state.timestamp + 2 * HOUR) as u32);
        terms.outcomes = MarketSpec::default().terms().outcomes;
        terms.criteria = self.generate_text_of_size(LARGEST_CRITERIA_BYTES);
        let (id, subject) = (state.market_count + 1, terms.dossier_subjects[0].clone());
        self.open_markets(&state, &[(id, terms)]).await?;
        for outcomes in [&[0, 1, 0][..], &[0, 0, 1, 1, 2], &[1, 1, 1, 1, 1]] {
            let due_at = self.create_client().get_market(id, None).await?.market.progress.due_at;
            self.anvil.send_request::<Value>("evm_mine", json!([due_at])).await?;
            let first_job =
                self.anvil.call(self.deployment.contracts.oracle, &OperatorOracle::jobCountCall {}).await? + 1;
            self.start_rounds(&[id]).await?;
            let mut texts = vec![self.generate_largest_dossier(&subject)?, self.generate_largest_dossier(&subject)?];
            for outcome in outcomes {
                let rationale = self.generate_text_of_size(LARGEST_RATIONALE_BYTES);
                texts.push(format_answer(*outcome, &subject, &rationale, SHARED_PASSAGE));
            }
            for (text, job) in texts.into_iter().zip(first_job..) {
                self.answer_jobs(job, &[text]).await?;
                self.advance_market(id).await?;
            }
        }
        Ok(())
    }

    /// Processes the results that were too costly for their callback.
    async fn advance_market(&self, id: u64) -> Result<(), BenchError> {
        loop {
            let page = self.create_client().get_market(id, None).await?;
            if page.market.get_next_step(page.snapshot.timestamp) != Some(NextStep::Advance) {
                return Ok(());
            }
            let call = Resolver::advanceCall { marketId: U256::from(id) };
            let transaction = Transaction::call(self.deployment.contracts.resolver, &call);
            self.mine_transactions(accounts::get_deployer_key().address(), vec![transaction]).await?;
        }
    }

    async fn start_rounds(&self, ids: &[u64]) -> Result<(), BenchError> {
        let fee = U256::from(self.fetch_snapshot().await?.investigation_fee);
        let start = |id: &u64| {
            let call = Resolver::startInvestigationCall { marketId: U256::from(*id) };
            Transaction::call(self.deployment.contracts.resolver, &call).with_value(fee)
        };
        self.mine_transactions(accounts::get_deployer_key().address(), ids.iter().map(start).collect()).await
    }

    /// Answers consecutive jobs, from id `first_job`.
    async fn answer_jobs(&self, first_job: u64, texts: &[String]) -> Result<(), BenchError> {
        let answer = |(text, job): (&String, u64)| {
            let (text, model) = (text.clone().into_bytes().into(), self.deployment.models[0].clone());
            let call = OperatorOracle::answerCall { jobId: job, text, model, report: B256::ZERO };
            Transaction::call(self.deployment.contracts.oracle, &call)
        };
        let transactions = texts.iter().zip(first_job..).map(answer).collect();
        self.mine_transactions(accounts::get_executor_key().address(), transactions).await
    }

    /// Adds markets that are still trading, and has `trader` buy in the newest `positions` of them.
    pub async fn add_trading_markets(&mut self, total: u64, trader: Address, positions: u64) -> Result<(), BenchError> {
        self.create_markets(total, 48..=2_000).await?;
        let mut buy = |id| {
            let amount = U256::from(self.rng.random_range(1..90_u128) * 10_u128.pow(17));
            let call = Market::buyCall {
                marketId: U256::from(id),
                outcome: 1,
                amount,
                minShares: U256::ONE,
                deadline: U256::MAX,
            };
            Transaction::call(self.deployment.contracts.market, &call).with_value(amount)
        };
        let buys = (total - positions + 1..=total).map(&mut buy).collect();
        self.mine_transactions(trader, buys).await
    }

    fn create_client(&self) -> MarketClient {
        MarketClient::new(self.anvil.clone(), self.deployment.contracts.lens, self.deployment.protocol)
    }

    async fn fetch_snapshot(&self) -> Result<ChainSnapshot, BenchError> {
        Ok(self.create_client().get_snapshot().await?)
    }

    async fn create_markets(
        &mut self,
        total: u64,
        hours: RangeInclusive<u64>,
    ) -> Result<Vec<(u64, Terms)>, BenchError> {
        let state = self.fetch_snapshot().await?;
        let mut terms = |id| {
            let closes = state.timestamp + self.rng.random_range(hours.clone()) * HOUR;
            (id, self.generate_terms(closes as u32))
        };
        let markets: Vec<_> = (state.market_count + 1..=total).map(&mut terms).collect();
        self.open_markets(&state, &markets).await?;
        Ok(markets)
    }

    async fn open_markets(&self, state: &ChainSnapshot, markets: &[(u64, Terms)]) -> Result<(), BenchError> {
        let amount = 10 * state.min_liquidity;
        let create = |(_, terms): &(u64, Terms)| {
            let odds = amm::get_even_odds(terms.outcomes.len() as u8);
            let call = Market::createCall { terms: terms.into(), oddsBps: odds, amount: U256::from(amount) };
            let cost = U256::from(amount + amount / 10 + state.bounty);
            Transaction::call(self.deployment.contracts.market, &call).with_value(cost)
        };
        self.mine_transactions(accounts::get_deployer_key().address(), markets.iter().map(create).collect()).await
    }

    fn generate_text(&mut self, words: RangeInclusive<usize>) -> String {
        let count = self.rng.random_range(words);
        (0..count).filter_map(|_| self.words.choose(&mut self.rng).copied()).collect::<Vec<_>>().join(" ")
    }

    /// Returns text of about `size` bytes once it is escaped.
    fn generate_text_of_size(&mut self, size: usize) -> String {
        let mut text = self.generate_text(1..=1);
        while escape::measure_chat(&text) < size {
            text = format!("{text} {}", self.generate_text(1..=1));
        }
        text
    }

    fn generate_largest_dossier(&mut self, subject: &str) -> Result<String, BenchError> {
        let create_entry = |number| {
            let text = format!("{SHARED_PASSAGE}. {}", self.generate_text_of_size(LARGEST_ENTRY_BYTES));
            create_entry(number, subject, text)
        };
        Ok(serde_json::to_string(&Dossier { entries: (1..=LARGEST_ENTRY_COUNT).map(create_entry).collect() })?)
    }

    fn generate_terms(&mut self, resolution_time: u32) -> Terms {
        let subjects: Vec<_> = (1..=self.rng.random_range(2..=6)).map(|number| format!("Subject {number}")).collect();
        let defaults = MarketSpec::default().terms();
        Terms {
            question: format!("Is {}?", self.generate_text(6..=14)),
            criteria: self.generate_text(10..=200),
            topic: TOPICS[self.rng.random_range(0..TOPICS.len())].to_owned(),
            outcomes: if subjects.len() > 4 { subjects.clone() } else { defaults.outcomes.clone() },
            framework_id: READY_IDS[self.rng.random_range(0..READY_IDS.len())],
            source_allowlist: vec!["https://stats.example".to_owned(), "https://analysis.example".to_owned()],
            dossier_subjects: subjects,
            resolution_time,
            schedule: Some(Schedule { pool_closes_at: resolution_time, ..Schedule::with_defaults(0, resolution_time) }),
            ..defaults
        }
    }

    /// Returns two dossiers that share half their entries and merge to Ritual's usual size, and three answers.
    fn generate_round(&mut self, terms: &Terms) -> Result<([String; 2], [String; 3]), BenchError> {
        let subject = &terms.dossier_subjects[0];
        let entries: Vec<_> =
            (1..=13).map(|number| create_entry(number, subject, self.generate_text(20..=36))).collect();
        let dossiers = [&entries[..9], &entries[4..]].map(|entries| Dossier { entries: entries.to_vec() });
        let quote = merge_dossiers(&[], dossiers.each_ref(), u16::MAX).dossier.entries.remove(0).text;
        let answers = [(); 3].map(|()| format_answer(1, subject, &self.generate_text(30..=60), &quote));
        Ok(([serde_json::to_string(&dossiers[0])?, serde_json::to_string(&dossiers[1])?], answers))
    }

    async fn mine_transactions(&self, from: Address, transactions: Vec<Transaction>) -> Result<(), BenchError> {
        let mut nonces = self.anvil.get_nonce(from, Block::Latest).await?..;
        for block in transactions.chunks(TRANSACTIONS_PER_BLOCK) {
            let send = |(Transaction { to, value, data, .. }, nonce): (&Transaction, u64)| {
                let (gas, nonce) = (U64::from(GAS_LIMIT), U64::from(nonce));
                let fields =
                    json!({ "from": from, "to": to, "value": value, "data": data, "gas": gas, "nonce": nonce });
                Call::new("eth_sendTransaction", json!([fields]))
            };
            for sent in self.anvil.send_batch(&block.iter().zip(&mut nonces).map(send).collect::<Vec<_>>()).await? {
                sent?;
            }
            let [mined] = self.anvil.send_batch_array([Call::new("evm_mine", json!([]))]).await?;
            mined?;
            let [receipts] =
                self.anvil.send_batch_array([Call::new("eth_getBlockReceipts", json!([Block::Latest]))]).await?;
            let receipts: Vec<Receipt> = parse_response("eth_getBlockReceipts", receipts)?;
            if receipts.len() != block.len() || !receipts.iter().all(Receipt::is_success) {
                return Err(BenchError::Unexpected("a seeding transaction failed"));
            }
        }
        Ok(())
    }
}

fn create_entry(number: usize, subject: &str, text: String) -> DossierEntry {
    let (id, source) = (format!("e{number}"), format!("https://stats.example/page/{number}"));
    DossierEntry { id, subject: subject.to_owned(), tier: 1, text, source, date: Some("2027-01-05".to_owned()) }
}

fn format_answer(outcome: u8, subject: &str, rationale: &str, quote: &str) -> String {
    let answer = json!({
        "outcome": outcome, "confidence_bps": 8_000, "driving_tier": 1, "subject_ref": subject,
        "citations": ["dossier://e1"], "rationale": rationale, "quote": quote,
    });
    answer.to_string()
}
