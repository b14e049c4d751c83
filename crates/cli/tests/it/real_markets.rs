//! Creates the markets in `$CONSTRUE_FIXTURES/real-markets/markets.json`, with their questions and rules unchanged.

use std::path::PathBuf;

use construe_client::contracts::markets::MarketClient;
use construe_client::contracts::transactions::CallBuilder;
use construe_client::native::signer::Signer;
use construe_client::rpc::Rpc;
use construe_devnet::{Devnet, DevnetOptions, accounts};
use construe_protocol::deployment::Backend;
use construe_protocol::framework::shipped::EVENT_BY_DATE;
use construe_protocol::market::spec::{MarketSpec, parse_sources};
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize)]
struct RealMarket {
    question: String,
    rules: String,
}

impl RealMarket {
    /// The URLs in the rules, with the brackets and punctuation around them.
    fn list_urls(&self) -> Vec<&str> {
        self.rules.split_whitespace().filter(|word| word.contains("://") || word.contains("www.")).collect()
    }

    fn get_text_size(&self) -> usize {
        self.question.len() + self.rules.len()
    }
}

fn load_markets() -> Vec<RealMarket> {
    let directory = PathBuf::from(std::env::var_os("CONSTRUE_FIXTURES").expect("CONSTRUE_FIXTURES is not set"));
    serde_json::from_slice(&std::fs::read(directory.join("real-markets/markets.json")).unwrap()).unwrap()
}

/// Cleaning may change only whitespace and zero-width spaces.
fn split_words(text: &str) -> Vec<String> {
    text.replace('\u{200b}', "").split_whitespace().map(str::to_owned).collect()
}

/// Creates each market and compares it with what the chain stores. Returns those that validation rejects.
async fn create_markets(backend: Backend, real_markets: &[RealMarket]) -> Vec<&RealMarket> {
    let devnet = Devnet::start_on(backend, DevnetOptions::default()).await.unwrap();
    let (deployment, rpc) = (&devnet.deployment, Rpc::new([&devnet.rpc]));
    let signer = Signer::connect(rpc.clone(), accounts::get_deployer_key(), deployment.chain_id).await.unwrap();
    let markets = MarketClient::new(rpc, deployment.contracts.lens, deployment.protocol);
    let limits = markets.get_snapshot().await.unwrap().to_deployment_limits(deployment, &deployment.models);
    let sizes = EVENT_BY_DATE.to_framework().part_sizes();

    let (mut rejected, mut created_count) = (Vec::new(), 0);
    for real in real_markets {
        let urls = real.list_urls();
        let file = json!({
            "question": real.question,
            "criteria": real.rules,
            "frameworkId": EVENT_BY_DATE.id,
            "sourceAllowlist": if urls.is_empty() { vec!["@news-agencies"] } else { urls },
            "resolutionTime": limits.now + 30 * 86_400,
            "liquidity": 10,
        });
        match serde_json::from_value::<MarketSpec>(file).unwrap().validate(Some(sizes), &limits) {
            Ok(spec) => {
                signer.execute_call(&CallBuilder::new(deployment).create_market(&spec)).await.unwrap();
                created_count += 1;
                let stored = markets.get_market(created_count, None).await.unwrap().market.terms;
                assert_eq!(split_words(&stored.question), split_words(&real.question));
                assert_eq!(split_words(&stored.criteria), split_words(&real.rules));
                assert_eq!(stored, spec.terms);
            }
            Err(errors) => {
                println!("rejected {:?}: {}", real.question, errors[0]);
                rejected.push(real);
            }
        }
    }
    println!("{backend:?}: created {created_count} of {} markets", real_markets.len());
    devnet.stop().await;
    rejected
}

#[test]
#[ignore = "reads CONSTRUE_FIXTURES"]
fn every_url_is_accepted_as_a_source() {
    let markets = load_markets();
    let urls: Vec<&str> = markets.iter().flat_map(RealMarket::list_urls).collect();
    assert!(!urls.is_empty());
    for url in &urls {
        let parsed = parse_sources(url);
        assert!(parsed.errors.is_empty() && parsed.prefixes.len() == 1, "{url}: {parsed:?}");
        parsed.warnings.iter().for_each(|warning| println!("{url}: {warning}"));
    }
    println!("accepted {} URLs", urls.len());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "reads CONSTRUE_FIXTURES"]
async fn at_least_97_percent_are_created_on_ritual() {
    let markets = load_markets();
    let rejected_count = create_markets(Backend::Ritual, &markets).await.len();
    assert!(rejected_count * 100 <= markets.len() * 3, "{rejected_count} of {} were rejected", markets.len());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "reads CONSTRUE_FIXTURES"]
async fn all_but_the_longest_are_created_on_the_operator_back_end() {
    let markets = load_markets();
    let max_size = markets.iter().map(RealMarket::get_text_size).max().unwrap();
    for rejected in create_markets(Backend::Operator, &markets).await {
        assert_eq!(rejected.get_text_size(), max_size, "{}", rejected.question);
    }
}
