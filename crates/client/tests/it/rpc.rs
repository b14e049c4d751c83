use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use alloy_primitives::bytes;
use construe_client::rpc::{Call, Rpc, RpcError, Transaction};
use construe_client::transport::TransportError;
use serde_json::{Value, json};

use crate::mock::{MockTransport, build_error, build_result, parse_body, respond};

fn echo_param(call: &Value) -> Value {
    build_result(call, call["params"][0].clone())
}

/// Sends `count` calls to a node that answers batches with `on_batch`, and returns the number of HTTP requests.
async fn count_echo_requests(count: u64, on_batch: fn(Vec<Value>) -> (u16, Value)) -> usize {
    let node = MockTransport::from_json_handler(move |body| match body.as_array() {
        Some(calls) => on_batch(calls.iter().map(echo_param).collect()),
        None => (200, echo_param(body)),
    });
    let rpc = Rpc::with_transport(node.clone(), ["http://a"]);
    let calls: Vec<_> = (0..count).map(|n| Call::new("echo", json!([n + 100]))).collect();
    let replies = tokio::spawn(async move { rpc.send_batch(&calls).await }).await.unwrap().unwrap();
    assert_eq!(replies, (0..count).map(|n| Ok(json!(n + 100))).collect::<Vec<_>>());
    node.count_requests("")
}

#[tokio::test]
async fn reordered_replies_are_matched_by_id() {
    assert_eq!(count_echo_requests(3, |replies| (200, replies.into_iter().rev().collect())).await, 1);
}

#[tokio::test]
async fn only_an_omitted_reply_is_retried() {
    assert_eq!(count_echo_requests(3, |replies| (200, json!([replies[0], replies[2]]))).await, 2);
}

#[tokio::test]
async fn replies_with_ids_that_were_not_sent_are_ignored() {
    count_echo_requests(3, |_| (200, json!([{"id": 7, "result": 1}, {"id": null, "result": 2}, 5]))).await;
}

#[tokio::test]
async fn a_node_without_batch_support_gets_single_calls() {
    count_echo_requests(30, |_| (200, build_error(&json!({}), -32600, "invalid request"))).await;
    count_echo_requests(30, |_| (400, json!("no"))).await;
}

#[tokio::test]
async fn the_batch_size_shrinks_to_the_node_limit() {
    let requests = count_echo_requests(250, |replies| match replies.len() {
        ..=30 => (200, replies.into()),
        _ => (200, json!([build_error(&replies[0], -32600, "batch too large")])),
    });
    assert_eq!(requests.await, 3 + 10);
}

#[tokio::test]
async fn revert_data_is_found_in_every_wrapper_and_under_any_status() {
    let wrappers = [json!("0xc0ffee"), json!({"data": "0xc0ffee"}), json!({"originalError": {"data": "0xc0ffee"}})];
    for (status, data) in [200, 400, 500].into_iter().zip(wrappers) {
        let reply = json!({"id": 0, "error": {"code": -32603, "message": "execution reverted", "data": data}});
        let rpc = Rpc::with_transport(MockTransport::from_json_handler(move |_| (status, reply.clone())), ["http://a"]);
        assert_eq!(rpc.simulate_transaction(&Transaction::default()).await, Err(RpcError::Reverted(bytes!("c0ffee"))));
    }
}

#[tokio::test]
async fn failing_hosts_are_skipped_and_not_retried() {
    let network = MockTransport::new(|request| match request.url.as_str() {
        "http://down" => Some(Err(TransportError::Unreachable("refused".into()))),
        "http://html" => respond(200, "<html>hi</html>"),
        "http://busy" => respond(200, build_error(&parse_body(request), -32005, "Rate limit exceeded").to_string()),
        _ => respond(200, build_result(&parse_body(request), json!("0x310")).to_string()),
    });
    let rpc = Rpc::with_transport(network.clone(), ["http://down", "http://html", "http://busy", "http://good"]);
    assert_eq!((rpc.get_chain_id().await, rpc.get_chain_id().await), (Ok(784), Ok(784)));
    assert_eq!((rpc.host(), network.count_requests("")), ("good", 5));
}

#[tokio::test]
async fn a_lagging_node_is_retried() {
    let request_count = AtomicUsize::new(0);
    let node = MockTransport::from_json_handler(move |call| match request_count.fetch_add(1, Relaxed) {
        0 => (200, build_error(call, -32000, "header not found")),
        _ => (200, build_result(call, json!("0x1"))),
    });
    assert_eq!(Rpc::with_transport(node, ["http://a"]).get_chain_id().await, Ok(1));
}

#[tokio::test]
async fn errors_name_the_host_but_not_its_key() {
    let rpc = Rpc::with_transport(
        MockTransport::new(|_| respond(502, "Bad gateway")),
        ["https://user:pw@node.example/v3/SECRET"],
    );
    let message = rpc.get_chain_id().await.unwrap_err().to_string();
    assert_eq!(message, "node.example answered with HTTP 502 and no JSON-RPC reply");
}

#[tokio::test]
async fn a_key_that_the_node_echoes_is_redacted_wherever_the_message_is_truncated() {
    for url in
        ["https://node.example/v3/Zq9-key", "https://node.example?a=1&key=Zq9-key", "https://me:Zq9-key@node.example"]
    {
        for padding_length in [0, 296] {
            let message = format!("{}Zq9-key is invalid", "x".repeat(padding_length));
            let node = MockTransport::from_call_handler(move |call| build_error(call, -32000, &message));
            let error = Rpc::with_transport(node, [url]).get_chain_id().await.unwrap_err().to_string();
            assert!(error.contains("[red") && !error.contains("Zq9"), "{error}");
        }
    }
}

#[tokio::test]
async fn each_form_of_refusal_fails_over_without_a_retry() {
    let refusals = [
        (429, -32007, "100/second request limit reached"),
        (200, -32016, "over rate limit"),
        (200, -32005, "daily request count exceeded"),
        (429, -32000, "slow down"),
        (401, -32600, "invalid project id"),
        (502, -32603, "bad gateway"),
        (200, -32011, "no backend is currently healthy"),
    ];
    for (status, code, message) in refusals {
        let network = MockTransport::new(move |request| match request.url.as_str() {
            "http://busy" => respond(status, build_error(&parse_body(request), code, message).to_string()),
            _ => respond(200, build_result(&parse_body(request), json!("0x1")).to_string()),
        });
        let rpc = Rpc::with_transport(network.clone(), ["http://busy", "http://good"]);
        assert_eq!((rpc.get_chain_id().await, network.count_requests("http://busy")), (Ok(1), 1), "{message}");
    }
}

#[tokio::test]
async fn only_the_rate_limited_calls_of_a_batch_are_sent_again() {
    static CALL_COUNT: AtomicUsize = AtomicUsize::new(0);
    let node = MockTransport::from_call_handler(|call| match CALL_COUNT.fetch_add(1, Relaxed) {
        10..13 => build_error(call, -32005, "rate limit exceeded"),
        _ => echo_param(call),
    });
    let calls: Vec<_> = (0..13).map(|number| Call::new("echo", json!([number]))).collect();
    let replies = Rpc::with_transport(node, ["http://a"]).send_batch(&calls).await.unwrap();
    assert_eq!((replies, CALL_COUNT.load(Relaxed)), ((0..13).map(|number| Ok(json!(number))).collect(), 16));
}

#[tokio::test]
async fn a_response_of_very_many_values_is_refused_unparsed() {
    let body = format!(r#"{{"id":0,"result":[{}]}}"#, vec![r#"{"a":0}"#; 200_000].join(","));
    let rpc = Rpc::with_transport(MockTransport::new(move |_| respond(200, body.clone())), ["http://a"]);
    assert!(rpc.get_chain_id().await.unwrap_err().is_oversized());
}
