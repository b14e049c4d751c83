//! Synthetic order flow: traders move each price towards a target, with random noise that decays over time.

use alloy_primitives::{Address, U256};
use construe_protocol::abi::Market;
use construe_protocol::market::amm;
use rand::RngExt;
use rand::rngs::StdRng;

use super::markets::{DAY, DemoMarket, DemoScenario};
use super::{FEE_BPS, HistorySeeder};
use crate::accounts::{DEMO, TRADERS};

const IN_RANGE: &str = "demo amounts are small relative to their pools";

struct Purchase {
    buyer: Address,
    outcome: usize,
    shares: u128,
    paid: u128,
}

/// A local copy of a market's pool, so that no trade needs a read from the chain.
pub struct SimulatedPool {
    pub market: &'static DemoMarket,
    pub id: u64,
    pub opening_odds: Vec<u16>,
    pub liquidity: u128,
    unit: u128,
    reserves: Vec<u128>,
    /// The logarithmic deviation of each outcome's target price from its trend.
    noise: Vec<f64>,
    /// The purchases of `TRADERS` that have not been sold.
    open_purchases: Vec<Purchase>,
    trade_count: usize,
}

impl SimulatedPool {
    pub fn open(market: &'static DemoMarket, id: u64, unit: u128) -> Self {
        let opening_odds = amm::get_even_odds(market.odds.len() as u8);
        let liquidity = u128::from(market.liquidity) * unit;
        let reserves = amm::quote_opening(liquidity, &opening_odds).expect(IN_RANGE).reserves;
        let noise = vec![0.0; reserves.len()];
        Self { market, id, opening_odds, liquidity, unit, reserves, noise, open_purchases: Vec::new(), trade_count: 0 }
    }

    pub fn creator(&self) -> Address {
        TRADERS[self.id as usize % TRADERS.len()]
    }

    /// Queues the trade for `hour`, if any. All markets trade in the same hours, to minimize the block count.
    pub fn queue_trade(&mut self, hour: i64, rng: &mut StdRng, seeder: &mut HistorySeeder) {
        let DemoMarket { opened, closes, scenario, .. } = *self.market;
        let closes = if let DemoScenario::JudgedEarly(halted) = scenario { halted } else { closes };
        let interval = if hour < DAY { 3 } else { DAY };
        if hour >= opened || hour <= closes || hour % interval != 0 {
            return;
        }
        let progress = (opened - hour) as f64 / (opened - closes.max(0)) as f64;
        let (outcome, gap) = self.find_most_underpriced(progress, rng);
        let (market_id, deadline) = (U256::from(self.id), U256::MAX);
        self.trade_count += 1;

        // Sellers only sell at a loss. A profit would become credit, which changes the cost of their next buy.
        let sale = |purchase: &Purchase| {
            amm::quote_sell(&self.reserves, FEE_BPS, purchase.outcome, purchase.shares).expect(IN_RANGE)
        };
        let overpriced = self
            .open_purchases
            .iter()
            .rposition(|purchase| purchase.outcome != outcome && sale(purchase).amount <= purchase.paid);
        if let Some(index) = overpriced.filter(|_| rng.random_ratio(1, 4)) {
            self.reserves = sale(&self.open_purchases[index]).reserves;
            let Purchase { buyer: seller, outcome, shares, .. } = self.open_purchases.remove(index);
            let (outcome, shares) = (outcome as u8, U256::from(shares));
            let sell = Market::sellCall { marketId: market_id, outcome, shares, minProceeds: U256::ZERO, deadline };
            return seeder.queue_market_call(seller, &sell, U256::ZERO);
        }

        // Each demo account buys once in the first six markets and every fourth. `DEMO[0]` buys the favourite.
        let demo_account =
            DEMO.get(self.trade_count.wrapping_sub(3)).filter(|_| self.id <= 6 || self.id.is_multiple_of(4));
        let favourite = (0..self.reserves.len()).max_by_key(|outcome| self.market.odds[*outcome]).unwrap_or(outcome);
        let outcome = if demo_account == Some(&DEMO[0]) { favourite } else { outcome };
        let buyer = *demo_account.unwrap_or(&TRADERS[rng.random_range(..TRADERS.len())]);

        let coins = self.market.liquidity as f64 * gap * rng.random_range(0.6..1.3);
        let amount = (coins as u128 / 5 + 1) * 5 * self.unit;
        let bought = amm::quote_buy(&self.reserves, FEE_BPS, outcome, amount).expect(IN_RANGE);
        if demo_account.is_none() {
            self.open_purchases.push(Purchase { buyer, outcome, shares: bought.shares, paid: amount });
        }
        self.reserves = bought.reserves;
        let (outcome, amount) = (outcome as u8, U256::from(amount));
        let buy = Market::buyCall { marketId: market_id, outcome, amount, minShares: U256::ZERO, deadline };
        seeder.queue_market_call(buyer, &buy, amount);
    }

    /// Returns the outcome whose price is furthest below its current target, and the difference.
    fn find_most_underpriced(&mut self, progress: f64, rng: &mut StdRng) -> (usize, f64) {
        let even = 1.0 / self.reserves.len() as f64;
        let mut targets = Vec::new();
        for (noise, percent) in self.noise.iter_mut().zip(self.market.odds) {
            *noise = 0.7 * *noise + rng.random_range(-0.2..0.2) * (1.15 - progress);
            targets.push((even + (f64::from(*percent) / 100.0 - even) * progress.sqrt()) * noise.exp());
        }
        let total: f64 = targets.iter().sum();
        let gaps =
            targets.iter().zip(amm::compute_prices(&self.reserves)).map(|(target, price)| target / total - price);
        gaps.enumerate().max_by(|left, right| left.1.total_cmp(&right.1)).unwrap_or_default()
    }
}
