//! Random orders for the money test, which compare Rust's routing with the contract's quotes and with real trades.

use alloy_primitives::U256;
use alloy_sol_types::{SolCall, SolError};
use construe_client::contracts::book::{BookClient, find_placed_order_id};
use construe_client::contracts::markets::MarketPage;
use construe_client::contracts::transactions::{CallBuilder, ContractCall};
use construe_client::rpc::{Block, Receipt, RpcError};
use construe_protocol::abi::Market as Contract;
use construe_protocol::market::amm::{QuoteError, Trade};
use construe_protocol::market::book::{
    Book, LimitOrder, MakerState, OrderError, OrderLimits, Router, floor_to_lot, get_min_order_shares, list_expiries,
};
use construe_protocol::market::credit::check_offer;
use construe_protocol::market::trades::TradeRecord;
use construe_protocol::market::{Asset, Side};
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::money::{COIN, MarketFixture};

/// The number of quotes of each kind that are compared in each state.
const QUOTE_COUNT: usize = 3;

/// The shares, the amount and the fee.
type Figures = (u128, u128, u128);

fn get_figures(trade: &Trade) -> Figures {
    (trade.shares, trade.amount, trade.fee)
}

fn convert_quote(quote: Contract::Quote) -> Figures {
    (quote.shares.to(), quote.amount.to(), quote.fee.to())
}

impl MarketFixture {
    /// Places, takes and collects random orders on `outcome`, as `trader_index`.
    pub(super) async fn trade_on_book(&mut self, trader_index: usize, outcome: usize) {
        for _ in 0..3 {
            let asset = Asset { outcome, is_no: self.rng.random() };
            self.place_limit_order(trader_index, asset).await;
        }
        let asset = Asset { outcome, is_no: self.rng.random() };
        self.place_market_order(1 - trader_index, asset, Side::Buy).await;
        self.place_market_order(1 - trader_index, asset, Side::Sell).await;

        let (calls, keep_funds) = (CallBuilder::new(&self.devnet.deployment), self.rng.random());
        let (.., maker) = self.read_book(trader_index, outcome).await;
        match maker.orders.choose(&mut self.rng).filter(|_| self.rng.random()) {
            Some(order) => {
                self.execute(trader_index, calls.cancel_orders(self.market_id, &[order.id], keep_funds)).await
            }
            None => self.execute(trader_index, calls.collect_fills(self.market_id, keep_funds)).await,
        };
    }

    /// Gives the second trader credit at the first one's expense, and has it sell some and leave some on offer.
    pub(super) async fn trade_credit(&mut self) {
        let (calls, id) = (CallBuilder::new(&self.devnet.deployment), self.market_id);
        let (page, ..) = self.read_book(1, 0).await;
        let shares = floor_to_lot(2 * page.holding.deposit + 5_000 * COIN);
        self.execute(1, calls.split(id, shares, &page.holding)).await;
        for (trader_index, asset, side) in [
            (1, Asset::yes(0), Side::Sell),
            (0, Asset::yes(0), Side::Buy),
            (1, Asset::no(0), Side::Sell),
            (0, Asset::no(0), Side::Buy),
        ] {
            let order = LimitOrder { asset, side, price: 99, shares, expires_at: None, is_post_only: false };
            self.check_limit_order(trader_index, &order, true).await;
        }
        self.execute(1, calls.collect_fills(id, false)).await;

        let (MarketPage { market, holding, snapshot, .. }, ..) = self.read_book(1, 0).await;
        let amount = holding.get_offerable_credit();
        assert_eq!(check_offer(&market, &holding, amount, 9_700, snapshot.min_liquidity, snapshot.timestamp), Ok(()));
        self.execute(1, calls.offer_credit(id, amount, 9_700)).await;
        let offer = self.create_book_client().get_credit_offers(id, Block::Latest).await.unwrap()[0];
        self.execute(0, calls.buy_credit(id, &offer, amount / 3, u64::MAX)).await;
        let buyer = self.read_page(0).await.holding;
        assert_eq!((buyer.bought_credit, buyer.credit_cost as u128), (amount / 3, offer.get_cost(amount / 3)));
    }

    fn create_book_client(&self) -> BookClient {
        BookClient::new(self.traders[0].rpc().clone(), &self.devnet.deployment)
    }

    async fn read_book(&self, trader_index: usize, outcome: usize) -> (MarketPage, Book, MakerState) {
        let (page, books) = (self.read_page(trader_index).await, self.create_book_client());
        let book = books.get_book(self.market_id, outcome, Block::Latest).await.unwrap();
        let maker = books.get_maker_state(self.market_id, page.holding.account, Block::Latest).await.unwrap();
        (page, book, maker)
    }

    async fn execute(&self, trader_index: usize, call: ContractCall) -> Receipt {
        self.traders[trader_index].execute_call(&call).await.unwrap()
    }

    async fn call_quote<C: SolCall>(&self, call: &C) -> Result<C::Return, OrderError> {
        match self.traders[0].rpc().call(self.devnet.deployment.contracts.market, call).await {
            Err(RpcError::Reverted(data)) => Err(match data[..4].try_into().unwrap() {
                Contract::AmountTooSmall::SELECTOR => QuoteError::AmountTooSmall.into(),
                Contract::ReserveTooLow::SELECTOR => QuoteError::ReserveTooLow.into(),
                Contract::NoLiquidity::SELECTOR => QuoteError::NoLiquidity.into(),
                Contract::OrderWouldCross::SELECTOR => OrderError::WouldCross,
                _ => panic!("unexpected revert {data}"),
            }),
            reply => Ok(reply.unwrap()),
        }
    }

    async fn place_limit_order(&mut self, trader_index: usize, asset: Asset) {
        let MarketPage { market, holding, snapshot, .. } = self.read_page(trader_index).await;
        let (min_shares, held) = (get_min_order_shares(snapshot.min_liquidity), holding.get_asset_shares(asset));
        let price = market.get_prices()[asset.outcome];
        let cents = (100.0 * if asset.is_no { 1.0 - price } else { price }) as i32;
        // The next hour could pass between a quote and its transaction.
        let expiries = &list_expiries(snapshot.timestamp, u32::MAX)[1..];
        for attempt in 1..=QUOTE_COUNT {
            let side = if held >= min_shares && self.rng.random() { Side::Sell } else { Side::Buy };
            let size = self.generate_amount(if side == Side::Sell { held } else { 60 * COIN });
            let offset = self.rng.random_range(-3..8) * if side == Side::Sell { 1 } else { -1 };
            let order = LimitOrder {
                asset,
                side,
                price: (cents + offset).clamp(1, 99) as u8,
                shares: floor_to_lot(size).max(min_shares),
                expires_at: expiries.choose(&mut self.rng).copied().filter(|_| self.rng.random()),
                is_post_only: self.rng.random_ratio(1, 5),
            };
            self.check_limit_order(trader_index, &order, attempt == QUOTE_COUNT).await;
        }
    }

    async fn check_limit_order(&self, trader_index: usize, order: &LimitOrder, is_sent: bool) {
        let (MarketPage { market, holding, snapshot, .. }, book, maker) =
            self.read_book(trader_index, order.asset.outcome).await;
        let limits = OrderLimits {
            min_liquidity: snapshot.min_liquidity,
            decimals: 18,
            wallet_balance: u128::MAX,
            market_balance: maker.balance,
        };
        let quote = Router::new(&market, &book, snapshot.timestamp).quote_limit_order(order, &holding, &limits);
        let expected = self
            .call_quote(&Contract::quoteOrderCall { marketId: U256::from(self.market_id), order: order.into() })
            .await;
        assert_eq!(
            quote.clone().map(|quote| (quote.fill.as_ref().map(get_figures).unwrap_or_default(), quote.resting_shares)),
            expected.map(|reply| (convert_quote(reply.fill), reply.restingShares.to())),
            "{order:?} in {market:?} with {book:?}"
        );

        let (true, Ok(quote)) = (is_sent, quote) else { return };
        let call = CallBuilder::new(&self.devnet.deployment).place_limit_order(self.market_id, &quote, u64::MAX);
        let order_id = find_placed_order_id(&self.execute(trader_index, call).await.logs);
        let (after, _, maker) = self.read_book(trader_index, order.asset.outcome).await;
        let placed = maker.orders.iter().find(|open| Some(open.id) == order_id);
        assert_eq!(
            placed.map_or((0, 0), |open| (open.open_shares, open.get_escrow())),
            (quote.resting_shares, quote.escrow)
        );
        assert_eq!(after.market.reserves, quote.fill.map_or(market.reserves, |fill| fill.reserves));
    }

    async fn place_market_order(&mut self, trader_index: usize, asset: Asset, side: Side) {
        let (MarketPage { market, holding, snapshot, .. }, book, _) = self.read_book(trader_index, asset.outcome).await;
        let (router, id) = (Router::new(&market, &book, snapshot.timestamp), U256::from(self.market_id));
        for attempt in 1..=QUOTE_COUNT {
            let size =
                self.generate_amount(if side == Side::Sell { holding.get_asset_shares(asset) } else { 60 * COIN });
            let arguments = (id, asset.outcome as u8, asset.is_no, U256::from(size));
            let (quote, expected) = match side {
                Side::Buy => {
                    (router.quote_buy(asset, size), self.call_quote(&Contract::quoteBuyCall::new(arguments)).await)
                }
                Side::Sell => {
                    (router.quote_sell(asset, size), self.call_quote(&Contract::quoteSellCall::new(arguments)).await)
                }
            };
            let figures = quote.clone().map(|order| get_figures(&order.trade)).map_err(OrderError::from);
            assert_eq!(
                figures,
                expected.map(convert_quote),
                "{side:?} {size} of {asset:?} in {market:?} with {book:?}"
            );

            let (QUOTE_COUNT, Ok(order)) = (attempt, quote) else { continue };
            // With no slippage allowed, a quote that is one unit too high reverts.
            let call =
                CallBuilder::new(&self.devnet.deployment).place_order(self.market_id, &order, &holding, 0, u64::MAX);
            let logs = self.execute(trader_index, call).await.logs;
            let record = logs.iter().find_map(|log| TradeRecord::decode(&log.topics, &log.data)).unwrap();
            assert_eq!(
                (record.asset, record.side, record.shares, record.amount),
                (order.asset(), side, order.trade.shares, order.trade.amount)
            );
            assert_eq!(self.read_page(trader_index).await.market.reserves, order.trade.reserves);
        }
    }
}
