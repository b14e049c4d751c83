//! Compares Rust's quotes, payouts and stages with the Market contract's, to the last unit.

use alloy_primitives::U256;
use alloy_sol_types::{SolCall, SolError};
use construe_client::contracts::markets::{MarketClient, MarketPage};
use construe_client::native::signer::Signer;
use construe_client::rpc::{Rpc, RpcError, Transaction};
use construe_devnet::ritual::InjectedFault;
use construe_devnet::ritual::services::Capability;
use construe_devnet::{Devnet, DevnetOptions, accounts};
use construe_protocol::abi::{Market as Contract, Resolver};
use construe_protocol::deployment::{RITUAL_CLI_TYPE, RITUAL_MODEL};
use construe_protocol::framework::shipped::GENERAL;
use construe_protocol::market::amm::{self, QuoteError};
use construe_protocol::market::{LIQUIDITY_LOCK, MarketStage, Removal, compute_creator_bond};
use construe_protocol::terms::{Schedule, Terms, UNRESOLVABLE};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

pub(super) const COIN: u128 = 10_u128.pow(18);
const DAY: u32 = 86_400;
const NO_DEADLINE: U256 = U256::MAX;
const ROUND_COUNT: usize = 8;
/// The number of quotes simulated against each state that the real trades reach.
const QUOTES_PER_ROUND: usize = 6;

pub(super) struct MarketFixture {
    pub devnet: Devnet,
    markets: MarketClient,
    /// The creator, then a trader who also starts the resolution.
    pub traders: [Signer; 2],
    pub rng: StdRng,
    pub market_id: u64,
}

impl MarketFixture {
    pub async fn read_page(&self, trader_index: usize) -> MarketPage {
        self.markets.get_market(self.market_id, Some(self.traders[trader_index].address())).await.unwrap()
    }

    fn build_transaction(&self, trader_index: usize, call: &impl SolCall, value: u128) -> Transaction {
        let market = self.devnet.deployment.contracts.market;
        Transaction::call(market, call).with_sender(self.traders[trader_index].address()).with_value(U256::from(value))
    }

    async fn send(&self, trader_index: usize, call: &impl SolCall, value: u128) {
        self.traders[trader_index].send(self.build_transaction(trader_index, call, value)).await.unwrap();
    }

    async fn simulate(&self, trader_index: usize, call: &impl SolCall, value: u128) -> Result<u128, QuoteError> {
        match self.traders[trader_index]
            .rpc()
            .simulate_transaction(&self.build_transaction(trader_index, call, value))
            .await
        {
            Ok(returned) => Ok(U256::from_be_slice(&returned).to()),
            Err(RpcError::Reverted(data)) => Err(match data[..4].try_into().unwrap() {
                Contract::AmountTooSmall::SELECTOR => QuoteError::AmountTooSmall,
                Contract::ReserveTooLow::SELECTOR => QuoteError::ReserveTooLow,
                _ => panic!("unexpected revert {data}"),
            }),
            Err(other) => panic!("{other}"),
        }
    }

    /// Returns a random amount from any order of magnitude up to `max`.
    pub fn generate_amount(&mut self, max: u128) -> u128 {
        let shift = if self.rng.random_bool(0.7) { self.rng.random_range(0..4) } else { self.rng.random_range(0..72) };
        self.rng.random_range(0..=max >> shift)
    }

    async fn advance_time(&self, seconds: u32) {
        let now = self.markets.get_snapshot().await.unwrap().timestamp;
        self.devnet.emulator.skip_to(now + u64::from(seconds)).await.unwrap();
    }

    async fn create_market(&mut self, outcomes: u8, fee_bps: u16) {
        let snapshot = self.markets.get_snapshot().await.unwrap();
        let terms = Terms {
            question: "Which?".to_owned(),
            outcomes: (0..outcomes).map(|outcome| outcome.to_string()).collect(),
            framework_id: GENERAL.to_framework().id(),
            source_allowlist: vec!["https://stats.example".to_owned()],
            dossier_path_prefix: "dossier://".to_owned(),
            dossier_subjects: vec!["A".to_owned()],
            resolution_time: snapshot.timestamp as u32 + 20 * DAY,
            dispute_window: DAY,
            fee_bps,
            model: RITUAL_MODEL.to_owned(),
            cli_type: RITUAL_CLI_TYPE,
            max_turns: 50,
            max_tokens: 8_192,
            schedule: Some(Schedule::with_defaults(snapshot.timestamp, snapshot.timestamp as u32 + 20 * DAY)),
            ..Terms::default()
        };
        let mut odds = amm::get_even_odds(outcomes);
        let skew = self.rng.random_range(0..=odds[0] - amm::MIN_ODDS_BPS);
        (odds[0], odds[1]) = (odds[0] - skew, odds[1] + skew);
        let amount = self.rng.random_range(10 * COIN..500 * COIN);
        let opened = amm::quote_opening(amount, &odds).unwrap();

        let call = Contract::createCall { terms: (&terms).into(), oddsBps: odds, amount: U256::from(amount) };
        self.send(0, &call, amount + compute_creator_bond(amount) + snapshot.bounty).await;
        self.market_id += 1;
        let page = self.read_page(0).await;
        assert_eq!(page.market.terms, terms);
        assert_eq!((page.market.reserves, page.holding.shares), (opened.reserves, opened.shares));
    }

    async fn buy(&mut self, trader_index: usize, outcome: u8) {
        let MarketPage { market, holding, .. } = self.read_page(trader_index).await;
        for attempt in 1..=QUOTES_PER_ROUND {
            let amount = self.generate_amount(200 * COIN);
            let quote = amm::quote_buy(&market.reserves, market.pool.fee_bps, outcome.into(), amount);
            let call = Contract::buyCall {
                marketId: U256::from(self.market_id),
                outcome,
                amount: U256::from(amount),
                minShares: U256::ZERO,
                deadline: NO_DEADLINE,
            };
            let cash = holding.split_payment(amount).cash;
            assert_eq!(
                self.simulate(trader_index, &call, cash).await,
                quote.clone().map(|trade| trade.shares),
                "{market:?}"
            );
            if let (QUOTES_PER_ROUND, Ok(trade)) = (attempt, quote) {
                self.send(trader_index, &call, cash).await;
                assert_eq!(self.read_page(trader_index).await.market.reserves, trade.reserves);
            }
        }
    }

    async fn sell(&mut self, trader_index: usize, outcome: u8) {
        let MarketPage { market, holding, .. } = self.read_page(trader_index).await;
        for attempt in 1..=QUOTES_PER_ROUND {
            let held = holding.get_shares(outcome.into());
            let shares = if attempt == 1 { held } else { self.generate_amount(held) };
            let quote = amm::quote_sell(&market.reserves, market.pool.fee_bps, outcome.into(), shares);
            let call = Contract::sellCall {
                marketId: U256::from(self.market_id),
                outcome,
                shares: U256::from(shares),
                minProceeds: U256::ZERO,
                deadline: NO_DEADLINE,
            };
            assert_eq!(
                self.simulate(trader_index, &call, 0).await,
                quote.clone().map(|trade| trade.amount),
                "{market:?}"
            );
            if let (QUOTES_PER_ROUND, Ok(trade)) = (attempt, quote) {
                self.send(trader_index, &call, 0).await;
                let (after, split) = (self.read_page(trader_index).await, holding.split_proceeds(trade.amount));
                assert_eq!(after.market.reserves, trade.reserves);
                assert_eq!(after.holding.deposit, holding.deposit - split.cash);
                assert_eq!(after.holding.credit, holding.credit + split.credit);
            }
        }
    }

    /// The quotes are passed as the slippage bounds, so a quote that is one unit too high reverts.
    async fn add_and_remove_liquidity(&mut self, trader_index: usize) {
        let MarketPage { market, holding, .. } = self.read_page(trader_index).await;
        let amount = self.rng.random_range(COIN..90 * COIN);
        let added = amm::quote_add_liquidity(&market.reserves, market.pool.liquidity, amount).unwrap();
        let add = Contract::addLiquidityCall {
            marketId: U256::from(self.market_id),
            amount: U256::from(amount),
            minLiquidity: U256::from(added.liquidity),
            minShares: added.shares.iter().map(|&shares| U256::from(shares)).collect(),
            deadline: NO_DEADLINE,
        };
        self.send(trader_index, &add, holding.split_payment(amount).cash).await;
        self.advance_time(LIQUIDITY_LOCK + 1).await;

        let MarketPage { market, holding, snapshot, .. } = self.read_page(trader_index).await;
        assert_eq!(market.reserves, added.reserves);
        let liquidity = holding.get_removable_liquidity(&market, snapshot.timestamp) / 3;
        let Removal { funding: removed, shares_after, .. } =
            market.quote_remove_liquidity(&holding, liquidity).unwrap();
        let remove = Contract::removeLiquidityCall {
            marketId: U256::from(self.market_id),
            liquidity: U256::from(liquidity),
            minShares: removed.shares.iter().map(|shares| U256::from(shares + removed.amount)).collect(),
            deadline: NO_DEADLINE,
        };
        self.send(trader_index, &remove, 0).await;
        let after = self.read_page(trader_index).await;
        assert_eq!((after.market.reserves, after.holding.shares), (removed.reserves, shares_after));
    }

    /// With `answer` as `None`, the market times out.
    async fn resolve_market(&self, answer: Option<u8>) {
        self.advance_time(2 * DAY).await;
        let page = self.read_page(1).await;
        assert_eq!(page.market.get_stage(page.snapshot.timestamp), MarketStage::Closed);
        let Some(outcome) = answer else { return self.advance_time(30 * DAY).await };

        let dossier =
            r#"{"entries":[{"id":"e","subject":"A","tier":1,"text":"A is ahead.","source":"https://stats.example"}]}"#;
        let verdict = format!(
            r#"{{"outcome":{outcome},"confidence_bps":9000,"driving_tier":1,"subject_ref":"A",
                "citations":["dossier://e1"],"rationale":"It leads.","quote":"A is ahead"}}"#
        );
        // An unresolvable result takes three rounds.
        for seat_count in [3, 5, 5] {
            let MarketPage { market, snapshot, .. } = self.read_page(1).await;
            if market.resolution.verdict_at != 0 {
                break;
            }
            self.devnet.emulator.skip_to(snapshot.timestamp.max(market.progress.due_at.into())).await.unwrap();
            for (capability, text, count) in [(Capability::Agent, dossier, 2), (Capability::Llm, &verdict, seat_count)]
            {
                let mut builder = self.devnet.emulator.lock_builder().await;
                (0..count).for_each(|_| builder.inject_fault(capability, InjectedFault::Text(text.to_owned())));
            }
            let start = Resolver::startInvestigationCall { marketId: U256::from(self.market_id) };
            let start = Transaction::call(self.devnet.deployment.contracts.resolver, &start);
            self.traders[1].send(start.with_value(U256::from(snapshot.investigation_fee))).await.unwrap();
            self.devnet.emulator.run_until_idle().await.unwrap();
        }
        self.advance_time(2 * DAY).await;
    }

    async fn claim_payout(&self, trader_index: usize, result: u8) {
        let MarketPage { market, holding, snapshot, .. } = self.read_page(trader_index).await;
        assert_eq!(market.get_result(snapshot.timestamp), Some(result));
        let claim = Contract::claimCall { account: holding.account, marketIds: vec![U256::from(self.market_id)] };
        let Some(expected) = holding.get_claimable_payout(&market, snapshot.timestamp).map(|payout| payout.total())
        else {
            let transaction = self.build_transaction(trader_index, &claim, 0);
            let reply = self.traders[trader_index].rpc().simulate_transaction(&transaction).await;
            let is_empty =
                matches!(&reply, Err(RpcError::Reverted(data)) if **data == Contract::NothingToClaim::SELECTOR[..]);
            return assert!(is_empty, "{reply:?}");
        };
        assert_eq!(self.simulate(trader_index, &claim, 0).await, Ok(expected));
        self.send(trader_index, &claim, 0).await;

        let MarketPage { market, holding, .. } = self.read_page(trader_index).await;
        assert_eq!(holding.get_claimable_payout(&market, snapshot.timestamp), None);
    }
}

#[tokio::test]
async fn quotes_and_payouts_equal_the_contracts() {
    let devnet = Devnet::start(DevnetOptions::default()).await.unwrap();
    let rpc = Rpc::new([&devnet.rpc]);
    let connect = async |key| Signer::connect(rpc.clone(), key, devnet.deployment.chain_id).await.unwrap();
    let traders = [connect(accounts::get_deployer_key()).await, connect(accounts::get_keyholder_key()).await];
    for trader in &traders {
        let parameters = serde_json::json!([trader.address(), U256::from(1_000_000 * COIN)]);
        Rpc::new([&devnet.anvil]).send_request::<()>("anvil_setBalance", parameters).await.unwrap();
    }
    let markets = MarketClient::new(rpc.clone(), devnet.deployment.contracts.lens, devnet.deployment.protocol);
    let mut fixture = MarketFixture { devnet, markets, traders, rng: StdRng::seed_from_u64(784), market_id: 0 };

    let scenarios = [
        (2, 200, Some(1), 1),
        (2, 0, Some(2), UNRESOLVABLE),
        (3, 37, None, UNRESOLVABLE),
        (8, 500, Some(7), 7),
        (32, 100, Some(0), 0),
    ];
    for (outcomes, fee_bps, answer, result) in scenarios {
        fixture.create_market(outcomes, fee_bps).await;
        for round in 0..ROUND_COUNT {
            let outcome = fixture.rng.random_range(0..outcomes);
            fixture.buy(round % 2, outcome).await;
            fixture.buy((round + 1) % 2, outcome).await;
            fixture.sell(round % 2, outcome).await;
            if round % 3 == 1 {
                fixture.add_and_remove_liquidity(round % 2).await;
            }
        }

        let market = fixture.read_page(0).await.market;
        let precision = if outcomes > 18 { 0.01 } else { 0.0001 };
        let charted =
            std::iter::zip(&market.history.last().unwrap().prices, amm::compute_prices(&market.reserves)).skip(1);
        assert!(charted.into_iter().all(|(charted, exact)| (charted - exact).abs() <= precision), "{market:?}");

        // The book trades beside the pool, and then alone.
        let outcome = fixture.rng.random_range(0..outcomes).into();
        for round in 0..ROUND_COUNT {
            if round == ROUND_COUNT - 2 {
                fixture.devnet.emulator.skip_to(market.get_pool_closing_time().into()).await.unwrap();
            }
            fixture.trade_on_book(round % 2, outcome).await;
        }
        fixture.trade_credit().await;

        fixture.resolve_market(answer).await;
        fixture.claim_payout(1, result).await;
        fixture.claim_payout(0, result).await;
    }
}
