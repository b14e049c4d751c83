use alloy_primitives::{Address, B256, U64};
use construe_client::replacement::{NonceStatus, Submission};
use construe_client::rpc::{Rpc, Transaction};
use serde_json::{Value, json};

use crate::mock::{MockTransport, build_result};

const SENDER: Address = Address::repeat_byte(1);
const CONTRACT: Address = Address::repeat_byte(2);
const CALLDATA: &str = "0xaabbccdd01";
const HEAD: u64 = 100;
const ORIGINAL_HASH: Option<B256> = Some(B256::repeat_byte(0xff));

/// The status of a call at nonce 0, on a chain where the sender's `mined` transactions are in blocks 10, 20 and so on.
async fn get_status(hash: Option<B256>, mined: &[(Address, &'static str)], queued_count: u64) -> NonceStatus {
    let mined = mined.to_vec();
    let node = MockTransport::from_call_handler(move |call| {
        let parse_block = |param: &Value| param.as_str().unwrap().parse::<U64>().map_or(HEAD, |block| block.to());
        let mined_count = mined.len() as u64;
        let reply = match (call["method"].as_str().unwrap(), &call["params"][0], &call["params"][1]) {
            ("eth_getTransactionCount", _, block) if block == "pending" => json!(U64::from(mined_count + queued_count)),
            ("eth_getTransactionCount", _, block) => json!(U64::from(mined_count.min(parse_block(block) / 10))),
            (_, block, _) if block == "latest" => {
                json!({"number": U64::from(HEAD), "hash": B256::ZERO, "timestamp": "0x1"})
            }
            (_, block, _) => {
                assert!(parse_block(block).is_multiple_of(10), "block {block} has no transaction of the sender");
                let nonce = parse_block(block) / 10 - 1;
                let ((to, input), hash) = (mined[nonce as usize], B256::with_last_byte(nonce as u8));
                let transaction =
                    json!({"hash": hash, "from": SENDER, "nonce": U64::from(nonce), "to": to, "input": input});
                json!({"transactions": [transaction]})
            }
        };
        build_result(call, reply)
    });
    let call = Transaction { to: Some(CONTRACT), data: CALLDATA.parse().unwrap(), ..Transaction::default() };
    let submission = Submission { transaction: &call.with_sender(SENDER), hash, nonce: 0, since_block: 3 };
    submission.get_nonce_status(&Rpc::with_transport(node, ["https://node.example"])).await.unwrap()
}

#[tokio::test]
async fn distinguishes_a_speed_up_a_cancellation_and_a_replacement() {
    assert_eq!(get_status(ORIGINAL_HASH, &[], 1).await, NonceStatus::Unused(HEAD));
    assert_eq!(get_status(ORIGINAL_HASH, &[(CONTRACT, CALLDATA)], 0).await, NonceStatus::Mined(B256::ZERO));
    assert_eq!(get_status(ORIGINAL_HASH, &[(SENDER, "0x")], 0).await, NonceStatus::Cancelled);
    assert_eq!(get_status(ORIGINAL_HASH, &[(CONTRACT, "0x01"), (CONTRACT, CALLDATA)], 0).await, NonceStatus::Replaced);
}

#[tokio::test]
async fn finds_a_call_without_a_hash_under_a_later_nonce() {
    let status = get_status(None, &[(SENDER, "0x"), (CONTRACT, "0x01"), (CONTRACT, CALLDATA)], 0).await;
    assert_eq!(status, NonceStatus::Mined(B256::with_last_byte(2)));
}

#[tokio::test]
async fn finds_a_call_inside_a_batch() {
    assert_eq!(get_status(None, &[(SENDER, "0x1234aabbccdd010000")], 0).await, NonceStatus::Mined(B256::ZERO));
}

#[tokio::test]
async fn a_call_without_a_hash_is_not_replaced_while_the_sender_has_a_queued_transaction() {
    assert_eq!(get_status(None, &[(CONTRACT, "0x01")], 1).await, NonceStatus::Unknown);
    assert_eq!(get_status(None, &[(CONTRACT, "0x01")], 0).await, NonceStatus::Replaced);
}
