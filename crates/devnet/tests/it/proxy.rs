use std::time::Duration;

use construe_client::ipfs::gateways::Gateways;
use construe_client::rpc::Rpc;
use construe_client::transport::{client_builder, sleep};
use construe_devnet::accounts::DEMO;
use construe_devnet::{Devnet, DevnetOptions};
use construe_protocol::deployment::Deployment;
use construe_protocol::framework::shipped::READY;
use serde_json::{Value, json};

async fn post_json(url: &str, body: impl ToString) -> (u16, Value) {
    let request = client_builder().build().unwrap().post(url).header("content-type", "application/json");
    let response = request.body(body.to_string()).send().await.unwrap();
    assert_eq!(response.headers()["access-control-allow-origin"], "*");
    (response.status().as_u16(), serde_json::from_slice(&response.bytes().await.unwrap()).unwrap_or_default())
}

async fn get_text(url: String) -> String {
    client_builder().build().unwrap().get(url).send().await.unwrap().text().await.unwrap()
}

#[tokio::test]
async fn a_batch_may_mix_reads_writes_and_errors() {
    let devnet = Devnet::start(DevnetOptions::default()).await.unwrap();
    let calls = [
        ("eth_chainId", json!([])),
        ("eth_sendTransaction", json!([{ "from": DEMO[0], "to": DEMO[1] }])),
        ("eth_getTransactionCount", json!([DEMO[0], "pending"])),
        ("anvil_setBalance", json!([DEMO[0], "0x0"])),
        ("eth_sendUnsignedTransaction", json!([{ "from": DEMO[0], "to": DEMO[1] }])),
        ("construe_skipTo", json!(["soon"])),
        ("construe_skipTo", json!([1_u64 << 32])),
        ("construe_spoilNextJob", json!(["llm", { "late": 5 }])),
    ];
    let call = |(id, (method, params))| json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
    let (_, replies) = post_json(&devnet.rpc, calls.into_iter().enumerate().map(call).collect::<Value>()).await;

    let codes: Vec<_> = replies.as_array().unwrap().iter().map(|reply| reply["error"]["code"].as_i64()).collect();
    assert_eq!(codes, [None, None, None, Some(-32601), Some(-32601), Some(-32602), Some(-32602), None]);
    assert_eq!(
        (&replies[0]["result"], &replies[2]["result"], &replies[7]["id"]),
        (&json!("0x310"), &json!("0x1"), &json!(7))
    );
    assert_eq!(post_json(&devnet.rpc, "{").await.1["error"]["code"], -32700);
    assert_eq!(post_json(&devnet.rpc, json!(vec![0; 1_001])).await.1["error"]["code"], -32600);
}

#[tokio::test]
async fn it_serves_its_deployment_pages_and_frameworks_but_not_kubos_admin_commands() {
    let devnet = Devnet::start(DevnetOptions::default()).await.unwrap();
    let deployments: Vec<Deployment> =
        serde_json::from_str(&get_text(format!("{}/deployments.json", devnet.rpc)).await).unwrap();
    assert_eq!(deployments, std::slice::from_ref(&devnet.deployment));

    let local = devnet.deployment.devnet.as_ref().unwrap();
    for url in get_text(format!("{}/", local.source_mirror)).await.lines() {
        let page = get_text(url.replace("https:/", &local.source_mirror)).await;
        assert!(page.contains("Every figure and opinion on it is made up."), "{url}");
    }
    for framework in READY.map(|shipped| shipped.to_framework()) {
        let pinned = Gateways::new([&devnet.gateway]).fetch_file(&framework.cid().into()).await.unwrap();
        assert_eq!(pinned, framework.tarball());
    }
    assert_eq!(post_json(&format!("{}/api/v0/version", local.ipfs_api), "").await.0, 200);
    assert_eq!(post_json(&format!("{}/api/v0/config/show", local.ipfs_api), "").await.0, 404);
}

#[tokio::test]
async fn chain_time_advances_while_idle_and_never_decreases() {
    let devnet = Devnet::start(DevnetOptions::default()).await.unwrap();
    let rpc = Rpc::new([&devnet.rpc]);
    let target = rpc.get_latest_header().await.unwrap().timestamp + 86_400;
    let skip = async |time: u64| rpc.send_request::<u64>("construe_skipTo", json!([time])).await.unwrap();
    assert!(skip(target).await >= target);
    let skipped = skip(target - 3_600).await;
    assert!(skipped >= target);

    let moved = async {
        while rpc.get_latest_header().await.unwrap().timestamp == skipped {
            sleep(Duration::from_millis(100)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), moved).await.unwrap();
}
