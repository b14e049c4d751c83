//! The order books and the account's orders that are read with a market.

use construe_client::contracts::book::BookClient;
use construe_client::contracts::trading::TradingPage;
use construe_protocol::market::book::{Book, MakerState};

use crate::state::chain::get_chain;

#[derive(Default, PartialEq)]
pub struct OrderState {
    /// The book of each outcome that has been read, by index.
    books: Vec<Option<Book>>,
    pub maker: MakerState,
    pub is_pool_open: bool,
    pub accepts_liquidity: bool,
}

impl OrderState {
    /// `trading` has the book of `outcome`. A binary market's other book follows from it.
    pub fn new(trading: &TradingPage, outcome: usize) -> Self {
        let TradingPage { page, book, maker } = trading;
        let get_book = |index: usize| match index == outcome || !page.market.has_book() {
            true => Some(book.clone()),
            false => (page.market.is_binary() && outcome < 2).then(|| book.invert()),
        };
        Self {
            books: (0..page.market.reserves.len()).map(get_book).collect(),
            maker: maker.clone(),
            is_pool_open: page.market.is_pool_open(page.snapshot.timestamp),
            accepts_liquidity: page.market.accepts_liquidity(page.snapshot.timestamp),
        }
    }

    /// `None` until the book of `outcome` has been read.
    pub fn get_book(&self, outcome: usize) -> Option<&Book> {
        self.books.get(outcome)?.as_ref()
    }
}

pub fn get_book_client() -> BookClient {
    BookClient::new(get_chain().rpc.clone(), &get_chain().deployment)
}
