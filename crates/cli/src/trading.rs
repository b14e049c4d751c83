//! What the trading commands share: their arguments and errors, and a session that reads, audits and sends.

use alloy_primitives::{Address, B256};
use alloy_sol_types::SolError;
use construe_client::audit::guard::{AuditGuardError, require_audit};
use construe_client::contracts::markets::{MarketPage, MarketReadError};
use construe_client::contracts::trading::TradingPage;
use construe_client::contracts::transactions::{CallBuilder, ContractCall};
use construe_client::native::signer::{Signer, SignerError};
use construe_client::rpc::{Receipt, Rpc, RpcError};
use construe_client::transport::now;
use construe_protocol::abi::Market::{CreditPriceExceeded, NoLiquidity, OrderWouldCross, SlippageExceeded};
use construe_protocol::amount::{self, AmountError};
use construe_protocol::deployment::{Collateral, Deployment};
use construe_protocol::judging::prompt::format_iso_time;
use construe_protocol::market::amm::QuoteError;
use construe_protocol::market::book::{OrderError, PriceError};
use construe_protocol::market::credit::CreditError;
use construe_protocol::market::trades::TradeRecord;
use construe_protocol::market::{Asset, Holding, Market, MarketStage, Side, get_trade_deadline};
use construe_protocol::version::Protocol;
use serde_json::{Value, json};

use crate::output::{self, FormatArgs, OutputError};
use crate::target::{SignerArgs, TargetArgs, TargetError};

/// The reverts that a change between the quote and the transaction causes.
const STALE_QUOTE_CAUSES: [([u8; 4], &str); 4] = [
    (SlippageExceeded::SELECTOR, "the price moved by more than --slippage since the quote"),
    (NoLiquidity::SELECTOR, "the orders that were quoted have left the book"),
    (OrderWouldCross::SELECTOR, "the price moved, and this --post-only order would now fill at once"),
    (CreditPriceExceeded::SELECTOR, "the seller raised the price since the quote"),
];

#[derive(clap::Args)]
pub struct MarketArgs {
    #[arg(value_name = "MARKET_ID")]
    market_id: u64,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    target: TargetArgs,
}

#[derive(clap::Args)]
pub struct AssetArgs {
    #[command(flatten)]
    market: MarketArgs,
    /// An outcome's label, such as Yes
    #[arg(value_name = "OUTCOME", allow_hyphen_values = true)]
    label: String,
    /// Trade No on the outcome, which pays if any other outcome wins
    #[arg(long = "no")]
    is_no: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum TradeError {
    #[error("invalid {flag}: {cause}")]
    InvalidAmount { flag: &'static str, cause: AmountError },
    #[error("invalid --expires {0:?}: give a duration such as 2h, or a time with its zone such as 2027-05-03T14:00Z")]
    InvalidExpiry(String),
    #[error("{label:?} is not one of the market's outcomes, which are {outcomes:?}")]
    UnknownOutcome { label: String, outcomes: Vec<String> },
    #[error("trading in market {market_id} closed at {}", format_iso_time(*.closed_at))]
    TradingClosed { market_id: u64, closed_at: u32 },
    #[error("trading in market {0} is halted by an early verdict")]
    TradingHalted(u64),
    #[error("buying is paused, because the oracle has no model that could judge this market; nothing was sent")]
    BuyingPaused,
    #[error("market {0} has its result; run `construe claim {0}`")]
    Settled(u64),
    #[error("{0} protocol 2, but this deployment runs protocol 1")]
    Unsupported(&'static str),
    #[error("{flag} is {amount}, but the account's balance and credit are {available}; nothing was sent")]
    InsufficientBalance { flag: &'static str, amount: String, available: String },
    #[error("this costs {cost}, but the account's balance is {balance}; nothing was sent")]
    InsufficientWallet { cost: String, balance: String },
    #[error("--shares is {requested}, but the account holds {held} {shares}; nothing was sent")]
    InsufficientShares { requested: String, held: String, shares: String },
    #[error("the account holds no {0}; nothing was sent")]
    NoShares(String),
    #[error("the account has no order {order_id} in market {market_id}; nothing was sent")]
    UnknownOrder { market_id: u64, order_id: u32 },
    #[error("{seller} offers no credit in market {market_id}; nothing was sent")]
    UnknownOffer { market_id: u64, seller: Address },
    #[error("the offer's price is {price}, above --max-price {max_price}; nothing was sent")]
    OfferTooExpensive { price: String, max_price: String },
    #[error("{0}; the trade was not sent")]
    StaleQuote(&'static str),
    #[error(
        "an interrupted run made a trade of this kind on this market, in transaction {0}; nothing was sent now. Check \
         `construe portfolio`, and run the command again if you need another"
    )]
    AlreadySent(B256),
    #[error("transaction {0} succeeded, but its receipt has no trade event")]
    MissingEvent(B256),
    #[error("invalid --price: {0}")]
    InvalidPrice(#[from] PriceError),
    #[error(transparent)]
    Quote(#[from] QuoteError),
    #[error("{0} The order was not sent.")]
    Order(#[from] OrderError),
    #[error("{0} Nothing was sent.")]
    Credit(#[from] CreditError),
    #[error(transparent)]
    Audit(#[from] AuditGuardError),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Read(#[from] MarketReadError),
    #[error(transparent)]
    Signer(#[from] SignerError),
    #[error(transparent)]
    Output(#[from] OutputError),
}

/// One market as read for one command, with the book of `asset`.
pub struct Session {
    pub deployment: Deployment,
    pub rpc: Rpc,
    pub state: TradingPage,
    /// Normalized. It is Yes on outcome 0 for a command that names no outcome.
    pub asset: Asset,
    signer: Option<Signer>,
    format: FormatArgs,
}

impl MarketArgs {
    /// With a `sender`, the session has that account's holding and can send.
    pub async fn open_session(&self, sender: Option<&SignerArgs>) -> Result<Session, TradeError> {
        let deployment = self.target.load_deployment().await?;
        let signer = match sender {
            Some(sender) => Some(sender.connect_signer(&deployment).await?),
            None => None,
        };
        let rpc = Rpc::new(&deployment.rpcs);
        let state =
            TradingPage::fetch(&rpc, &deployment, self.market_id, 0, signer.as_ref().map(Signer::address)).await?;
        Ok(Session { deployment, rpc, state, asset: Asset::yes(0), signer, format: self.format })
    }
}

impl AssetArgs {
    /// Like [`MarketArgs::open_session`], with the named asset and its book. Fails unless trading is open.
    pub async fn open_session(&self, sender: Option<&SignerArgs>) -> Result<Session, TradeError> {
        let mut session = self.market.open_session(sender).await?;
        session.require_trading()?;
        let outcomes = &session.market().terms.outcomes;
        let outcome = crate::input::find_label(outcomes, &self.label)
            .ok_or_else(|| TradeError::UnknownOutcome { label: self.label.clone(), outcomes: outcomes.clone() })?;
        session.asset = Asset { outcome, is_no: self.is_no }.normalize(outcomes.len());
        if session.asset.is_no {
            session.require_protocol_2("--no on one outcome of many needs")?;
        }
        if session.asset.outcome != 0 {
            session.refresh_state().await?;
        }
        Ok(session)
    }
}

impl Session {
    pub fn market(&self) -> &Market {
        &self.state.page.market
    }

    pub fn holding(&self) -> &Holding {
        &self.state.page.holding
    }

    pub fn collateral(&self) -> &Collateral {
        &self.deployment.collateral
    }

    /// The timestamp of the block that was read.
    pub fn now(&self) -> u64 {
        self.state.page.snapshot.timestamp
    }

    pub fn get_deadline(&self) -> u64 {
        get_trade_deadline(self.now(), now().as_secs())
    }

    pub fn get_call_builder(&self) -> CallBuilder {
        CallBuilder::new(&self.deployment)
    }

    /// `subject` starts the error's sentence, as in `limit orders need`.
    pub fn require_protocol_2(&self, subject: &'static str) -> Result<(), TradeError> {
        if self.deployment.protocol == Protocol::V1 { Err(TradeError::Unsupported(subject)) } else { Ok(()) }
    }

    pub fn require_trading(&self) -> Result<(), TradeError> {
        let Market { id, pool, .. } = self.market();
        match self.market().get_stage(self.now()) {
            MarketStage::Trading => Ok(()),
            _ if self.now() < pool.closes_at.into() => Err(TradeError::TradingHalted(*id)),
            _ => Err(TradeError::TradingClosed { market_id: *id, closed_at: pool.closes_at }),
        }
    }

    pub fn require_model(&self) -> Result<(), TradeError> {
        if self.state.page.snapshot.is_model_available { Ok(()) } else { Err(TradeError::BuyingPaused) }
    }

    pub fn require_unsettled(&self) -> Result<(), TradeError> {
        self.market().get_result(self.now()).map_or(Ok(()), |_| Err(TradeError::Settled(self.market().id)))
    }

    /// Fails unless the wallet and the credit pay for `amount`, the value of `flag`.
    pub fn require_funds(&self, flag: &'static str, amount: u128) -> Result<(), TradeError> {
        let MarketPage { holding, balances, .. } = &self.state.page;
        let available = holding.get_max_spend(balances.collateral, 0);
        if amount <= available {
            return Ok(());
        }
        let [amount, available] = [amount, available].map(|units| self.collateral().format_exact(units));
        Err(TradeError::InsufficientBalance { flag, amount, available })
    }

    /// Parses whole units into base units.
    pub fn parse_units(&self, flag: &'static str, text: &str) -> Result<u128, TradeError> {
        let units = amount::parse(text, self.collateral().decimals);
        Ok(units.map_err(|cause| TradeError::InvalidAmount { flag, cause })?.saturating_to())
    }

    /// Like [`Self::parse_units`], where `all` is `available`.
    pub fn parse_units_or_all(&self, flag: &'static str, text: &str, available: u128) -> Result<u128, TradeError> {
        if is_all(text) { Ok(available) } else { self.parse_units(flag, text) }
    }

    /// Parses `--shares`, of which the account has `held`. `description` names them in an error.
    pub fn parse_held_shares(&self, text: &str, held: u128, description: String) -> Result<u128, TradeError> {
        let requested = self.parse_units_or_all("--shares", text, held)?;
        if held == 0 {
            return Err(TradeError::NoShares(description));
        }
        if requested > held {
            let [requested, held] = [requested, held].map(|units| self.collateral().format_exact(units));
            return Err(TradeError::InsufficientShares { requested, held, shares: description });
        }
        Ok(requested)
    }

    /// Parses `--shares` for a sale of the session's asset. If the sale needs shares that a collection would release,
    /// this sends the collection.
    pub async fn prepare_sale(&mut self, text: &str) -> Result<u128, TradeError> {
        let collected = self.holding().apply_released_shares(&self.state.maker.quote_collection(self.now()));
        let qualifier = if collected.get_asset_order_shares(self.asset) > 0 { " outside its open orders" } else { "" };
        let description = format!("shares of {:?}{qualifier}", self.market().format_asset(self.asset));
        let shares = self.parse_held_shares(text, collected.get_asset_shares(self.asset), description)?;
        if shares > self.holding().get_asset_shares(self.asset) {
            let receipt =
                self.send_idempotent_call(&self.get_call_builder().collect_fills(self.market().id, false)).await?;
            output::print_note(format_args!("collected filled orders in transaction {}", receipt.transaction_hash));
            self.refresh_state().await?;
        }
        Ok(shares)
    }

    /// Reads the market, the book and the account again.
    pub async fn refresh_state(&mut self) -> Result<(), TradeError> {
        let account = self.signer.as_ref().map(Signer::address);
        self.state =
            TradingPage::fetch(&self.rpc, &self.deployment, self.market().id, self.asset.outcome, account).await?;
        Ok(())
    }

    /// Like [`Self::send_idempotent_call`], but fails if an interrupted run has already made such a call.
    pub async fn send_call(&self, call: &ContractCall) -> Result<Receipt, TradeError> {
        let signer = self.signer.as_ref().ok_or(SignerError::NoKey)?;
        match signer.confirm_interrupted_call(&call.to_transaction()).await? {
            Some(hash) => Err(TradeError::AlreadySent(hash)),
            None => self.send_idempotent_call(call).await,
        }
    }

    /// Audits the market as it was read, and then sends `call`.
    pub async fn send_idempotent_call(&self, call: &ContractCall) -> Result<Receipt, TradeError> {
        let signer = self.signer.as_ref().ok_or(SignerError::NoKey)?;
        require_audit(&self.deployment, &[self.market()]).await?;
        signer.execute_call(call).await.map_err(|error| {
            let SignerError::Rpc(RpcError::Reverted(data)) = &error else { return error.into() };
            let cause = STALE_QUOTE_CAUSES.iter().find(|(selector, _)| data.starts_with(selector));
            cause.map_or_else(|| error.into(), |(_, cause)| TradeError::StaleQuote(cause))
        })
    }

    /// The trade that the sender took from the pool and the book in `receipt`.
    pub fn find_trade(&self, receipt: &Receipt) -> Option<TradeRecord> {
        let logs = receipt.logs.iter().filter(|log| log.address == self.deployment.contracts.market);
        logs.filter_map(|log| TradeRecord::decode(&log.topics, &log.data)).find(|trade| !trade.is_maker)
    }

    /// The JSON keys that say how `proceeds` divide, and a line for any part that stays as credit.
    pub fn describe_proceeds(&self, proceeds: u128) -> (Value, String) {
        let (collateral, split) = (self.collateral(), self.holding().split_proceeds(proceeds));
        let [total, cash, credit] = [proceeds, split.cash, split.credit].map(|units| collateral.format_exact(units));
        let note = match split.credit {
            0 => String::new(),
            credit => format!(
                "\n{} stays as credit until the result, and is cancelled if that is unresolvable",
                collateral.format_with_symbol(credit)
            ),
        };
        (json!({ "proceeds": total, "cash": cash, "credit": credit }), note)
    }

    /// Prints `text`, or with `--json` the object `fields`. Each gains the hash of `receipt`.
    pub fn print_result(
        &self,
        mut fields: Value,
        mut text: String,
        receipt: Option<&Receipt>,
    ) -> Result<(), TradeError> {
        if let Some(Receipt { transaction_hash, .. }) = receipt {
            fields["transaction"] = json!(transaction_hash);
            text += &format!("\ntransaction {transaction_hash}");
        }
        Ok(if self.format.json { output::print_json(&fields) } else { output::print_text(text) }?)
    }
}

/// Sets the keys `outcome` and `no` of the object `fields`.
pub fn insert_asset(fields: &mut Value, market: &Market, asset: Asset) {
    fields["outcome"] = json!(market.format_asset(Asset::yes(asset.outcome)));
    fields["no"] = json!(asset.is_no);
}

pub fn is_all(text: &str) -> bool {
    text.trim().eq_ignore_ascii_case("all")
}

pub fn format_side(side: Side) -> &'static str {
    if side == Side::Buy { "buy" } else { "sell" }
}
