//! Replies recorded from a Ritual node.

use construe_client::rpc::{BlockSummary, Log, Receipt, parse_response};
use construe_protocol::chain::Header;
use serde_json::Value;

fn recorded(name: &str) -> Value {
    let directory = std::env::var("CONSTRUE_FIXTURES").expect("CONSTRUE_FIXTURES names the fixtures' directory");
    serde_json::from_slice(&std::fs::read(format!("{directory}/ritual-rpc/{name}")).unwrap()).unwrap()
}

/// Every object, at any depth, that has this key.
fn having(key: &str, value: &Value) -> Vec<Value> {
    let children: Vec<&Value> = match value {
        Value::Object(fields) => fields.values().collect(),
        Value::Array(items) => items.iter().collect(),
        _ => Vec::new(),
    };
    let below = children.into_iter().flat_map(|child| having(key, child));
    value.get(key).map(|_| value.clone()).into_iter().chain(below).collect()
}

fn all_having(key: &str) -> Vec<Value> {
    having(key, &Value::from([recorded("fixture-block-raw.json"), recorded("r4-fixtures.json")]))
}

#[test]
#[ignore = "needs CONSTRUE_FIXTURES"]
fn every_header_rehashes_until_any_field_is_changed() {
    let blocks = all_having("stateRoot");
    assert_eq!(blocks.len(), 6);
    for block in blocks {
        let header: Header = parse_response("header", Ok(block.clone())).unwrap();
        assert_eq!(header.compute_hash(), header.hash);
        assert_eq!(parse_response::<BlockSummary>("head", Ok(block.clone())).unwrap().hash, header.hash);
        for (key, value) in block.as_object().unwrap().iter().filter(|(key, _)| *key != "size") {
            let Some(hex) = value.as_str() else { continue };
            let mut forged = block.clone();
            forged[key] = match hex.split_at(hex.len() - 1) {
                ("0", _) => "0x01".into(),
                (rest, last) => format!("{rest}{}", if last == "1" { 2 } else { 1 }).into(),
            };
            let forged: Header = parse_response("header", Ok(forged)).unwrap();
            assert_ne!(forged.compute_hash(), forged.hash, "{key}");
        }
    }
}

#[test]
#[ignore = "needs CONSTRUE_FIXTURES"]
fn every_receipt_and_log_parses() {
    let (receipts, logs) = (all_having("cumulativeGasUsed"), all_having("logIndex"));
    assert!(receipts.iter().any(|receipt| receipt["type"] == "0x12") && logs.len() > receipts.len());
    for receipt in receipts {
        assert!(parse_response::<Receipt>("receipt", Ok(receipt)).unwrap().is_success());
    }
    for log in logs {
        assert!(!parse_response::<Log>("log", Ok(log)).unwrap().topics.is_empty());
    }
}
