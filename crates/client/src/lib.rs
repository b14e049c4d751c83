//! Reads, audits and trades Construe's markets, natively and in a browser. The app and the `construe` command are
//! built on it.
//!
//! | To | Use |
//! |---|---|
//! | Read a market with its book and an account's orders | [`contracts::trading::TradingPage`] |
//! | List markets, or read a portfolio | [`contracts::markets::MarketClient`], [`contracts::portfolio`] |
//! | Read books, orders and credit offers | [`contracts::book::BookClient`] |
//! | Quote a trade to the contract's last unit | [`construe_protocol::market::book::Router`] |
//! | Check a market before signing | [`audit::guard::require_audit`] |
//! | Build a transaction | [`contracts::transactions::CallBuilder`] |
//! | Sign and send it | `native::signer::Signer` |
//!
//! Amounts and shares are `u128` base units of the deployment's collateral, limit prices are whole cents, and times
//! are Unix seconds. `examples/market_maker` is a complete bot.
//!
//! ```no_run
//! use construe_client::audit::guard::require_audit;
//! use construe_client::contracts::book::find_placed_order_id;
//! use construe_client::contracts::trading::TradingPage;
//! use construe_client::contracts::transactions::CallBuilder;
//! use construe_client::native::signer::{Signer, load_key};
//! use construe_client::rpc::Rpc;
//! use construe_protocol::deployment::Deployment;
//! use construe_protocol::market::book::LimitOrder;
//! use construe_protocol::market::{Asset, Side};
//!
//! /// Bids 0.40 for 100 shares of outcome 1 in market 7, and returns the order's id.
//! async fn place_bid(deployment: &Deployment) -> Result<Option<u32>, Box<dyn std::error::Error>> {
//!     let rpc = Rpc::new(&deployment.rpcs);
//!     let signer = Signer::connect(rpc.clone(), load_key(None)?, deployment.chain_id).await?;
//!     let state = TradingPage::fetch(&rpc, deployment, 7, 1, Some(signer.address())).await?;
//!     require_audit(deployment, &[&state.page.market]).await?;
//!
//!     let shares = 100 * 10_u128.pow(deployment.collateral.decimals.into());
//!     let order =
//!         LimitOrder { asset: Asset::yes(1), side: Side::Buy, price: 40, shares, expires_at: None, is_post_only: true };
//!     let limits = state.get_order_limits(deployment);
//!     let quote = state.create_router().quote_limit_order(&order, &state.page.holding, &limits)?;
//!     let deadline = construe_client::transport::now().as_secs() + 60;
//!     let receipt = signer.execute_call(&CallBuilder::new(deployment).place_limit_order(7, &quote, deadline)).await?;
//!     Ok(find_placed_order_id(&receipt.logs))
//! }
//! ```

#![warn(missing_docs)]

pub mod audit;
pub mod chat;
pub mod contracts;
pub mod gas;
pub mod ipfs;
#[cfg(not(target_arch = "wasm32"))]
pub mod native;
pub mod replacement;
pub mod rpc;
mod shared_cache;
pub mod transport;
