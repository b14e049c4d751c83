//! `construe credit`: offers of credit.

use alloy_primitives::{Address, U256};
use construe_client::contracts::book::BookClient;
use construe_client::rpc::Block;
use construe_protocol::address::parse_address;
use construe_protocol::amount;
use construe_protocol::market::credit::{CreditOffer, check_offer, check_purchase, parse_credit_price};
use serde_json::{Value, json};

use crate::target::SignerArgs;
use crate::trading::{MarketArgs, Session, TradeError};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List a market's offers, cheapest first
    List(MarketArgs),
    /// Offer the account's credit, in place of any earlier offer
    Offer {
        /// The credit to offer, in whole units, or `all`
        #[arg(long, value_name = "AMOUNT|all", allow_negative_numbers = true)]
        amount: String,
        /// The price of one unit of credit, such as 0.97
        #[arg(long = "price", value_name = "P", value_parser = parse_credit_price)]
        price_bps: u16,
        #[command(flatten)]
        account: AccountArgs,
    },
    /// Withdraw the account's offer
    Cancel(AccountArgs),
    /// Buy credit, which pays nothing if the market is unresolvable
    Buy {
        #[command(flatten)]
        account: AccountArgs,
        /// The address that `credit list` prints
        #[arg(value_parser = parse_address)]
        seller: Address,
        /// The credit to buy, in whole units, or `all`
        #[arg(long, value_name = "AMOUNT|all", allow_negative_numbers = true)]
        amount: String,
        /// The most to pay for one unit of credit, such as 0.97
        #[arg(long = "max-price", value_name = "P", value_parser = parse_credit_price)]
        max_price_bps: u16,
    },
}

#[derive(clap::Args)]
struct AccountArgs {
    #[command(flatten)]
    market: MarketArgs,
    #[command(flatten)]
    sender: SignerArgs,
}

impl Args {
    pub async fn run(self) -> Result<(), TradeError> {
        match self.command {
            Command::List(market) => list_offers(&market.open_session(None).await?).await,
            Command::Offer { amount, price_bps, account } => {
                offer_credit(&account.open_session().await?, &amount, price_bps).await
            }
            Command::Cancel(account) => cancel_offer(&account.open_session().await?).await,
            Command::Buy { account, seller, amount, max_price_bps } => {
                buy_credit(&account.open_session().await?, seller, &amount, max_price_bps).await
            }
        }
    }
}

impl AccountArgs {
    async fn open_session(&self) -> Result<Session, TradeError> {
        let session = self.market.open_session(Some(&self.sender)).await?;
        session.require_protocol_2("credit offers need")?;
        Ok(session)
    }
}

async fn list_offers(session: &Session) -> Result<(), TradeError> {
    let (fields, lines): (Vec<_>, Vec<_>) =
        fetch_offers(session).await?.iter().map(|offer| describe_offer(session, offer)).unzip();
    let text = if lines.is_empty() { "no offers".to_owned() } else { lines.join("\n") };
    session.print_result(json!({ "offers": fields }), text, None)
}

async fn offer_credit(session: &Session, amount: &str, price_bps: u16) -> Result<(), TradeError> {
    let (market, holding) = (session.market(), session.holding());
    let amount = session.parse_units_or_all("--amount", amount, holding.get_offerable_credit())?;
    check_offer(market, holding, amount, price_bps, session.state.page.snapshot.min_liquidity, session.now())?;
    let receipt =
        session.send_idempotent_call(&session.get_call_builder().offer_credit(market.id, amount, price_bps)).await?;
    let (fields, text) = describe_offer(session, &CreditOffer { seller: holding.account, amount, price_bps });
    session.print_result(fields, format!("offered {text}"), Some(&receipt))
}

async fn cancel_offer(session: &Session) -> Result<(), TradeError> {
    session.require_unsettled()?;
    let offer = find_offer(session, session.holding().account).await?;
    let receipt =
        session.send_idempotent_call(&session.get_call_builder().cancel_credit_offer(session.market().id)).await?;
    let (fields, text) = describe_offer(session, &offer);
    session.print_result(fields, format!("withdrew {text}"), Some(&receipt))
}

async fn buy_credit(session: &Session, seller: Address, amount: &str, max_price_bps: u16) -> Result<(), TradeError> {
    let (market, collateral, offer) = (session.market(), session.collateral(), find_offer(session, seller).await?);
    if offer.price_bps > max_price_bps {
        let [price, max_price] = [offer.price_bps, max_price_bps].map(format_credit_price);
        return Err(TradeError::OfferTooExpensive { price, max_price });
    }
    let amount = session.parse_units_or_all("--amount", amount, offer.amount)?;
    session.require_model()?;
    check_purchase(market, &offer, amount, session.now())?;
    let (cost, balance) = (offer.get_cost(amount), session.state.page.balances.collateral);
    if cost > balance {
        let [cost, balance] = [cost, balance].map(|units| collateral.format_exact(units));
        return Err(TradeError::InsufficientWallet { cost, balance });
    }
    let receipt = session
        .send_call(&session.get_call_builder().buy_credit(market.id, &offer, amount, session.get_deadline()))
        .await?;
    let (mut fields, text) = describe_offer(session, &CreditOffer { amount, ..offer });
    fields["cost"] = json!(collateral.format_exact(cost));
    let text = format!("bought {text}\nit is paid with the result, and cancelled if that is unresolvable");
    session.print_result(fields, text, Some(&receipt))
}

async fn fetch_offers(session: &Session) -> Result<Vec<CreditOffer>, TradeError> {
    let books = BookClient::new(session.rpc.clone(), &session.deployment);
    Ok(books.get_credit_offers(session.market().id, Block::Latest).await?)
}

async fn find_offer(session: &Session, seller: Address) -> Result<CreditOffer, TradeError> {
    let offer = fetch_offers(session).await?.into_iter().find(|offer| offer.seller == seller);
    offer.ok_or(TradeError::UnknownOffer { market_id: session.market().id, seller })
}

fn describe_offer(session: &Session, offer: &CreditOffer) -> (Value, String) {
    let (collateral, seller, price) = (session.collateral(), offer.seller, format_credit_price(offer.price_bps));
    let text = format!("{} of credit at {price}, seller {seller}", collateral.format_with_symbol(offer.amount));
    (json!({ "seller": seller, "amount": collateral.format_exact(offer.amount), "price": price }), text)
}

fn format_credit_price(price_bps: u16) -> String {
    amount::format_exact(U256::from(price_bps), 4)
}
