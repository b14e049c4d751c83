use std::sync::{Arc, LazyLock};

use construe_client::ipfs::gateways::{FetchError, GatewayError, Gateways};
use construe_client::transport::{Request, TransportError};
use construe_protocol::ipfs::{Blocks, IpfsError, IpfsPath, sha256, to_raw_cid};

use crate::kubo::{Kubo, generate_bytes};
use crate::mock::{MockResponse, MockTransport, respond};

const HELLO: &[u8] = b"hello world";

/// A file of 40 chunks in a directory.
static DAG: LazyLock<(IpfsPath, Vec<u8>)> = LazyLock::new(|| {
    let kubo = Kubo::new();
    kubo.write_file("site/a b", &generate_bytes(4_000));
    let (root, car) = kubo.add_and_export("--recursive --chunker=size-100 --max-file-links=10 site");
    (IpfsPath { names: vec!["a b".into()], ..root }, car)
});

fn get_hello_path() -> IpfsPath {
    to_raw_cid(sha256(HELLO)).into()
}

fn serve_dag_block(request: &Request) -> MockResponse {
    let Some(url) = request.url.strip_suffix("?format=raw") else { return respond(406, "raw only") };
    let mut blocks = Blocks::default();
    blocks.insert_car(&DAG.1).unwrap();
    respond(200, blocks.get(&url.rsplit('/').next().unwrap().parse().unwrap()).unwrap().unwrap())
}

/// Builds mock gateways whose behaviour is selected by `names`.
fn build_gateways(names: &[&str]) -> (Gateways, Arc<MockTransport>) {
    let network = MockTransport::new(|request| {
        let is_car_request = request.url.ends_with("/a%20b?format=car&dag-scope=entity");
        match request.url.split('/').nth(2).unwrap() {
            "good" => respond(200, HELLO),
            "busy" => respond(429, "slow down"),
            "spam" => respond(200, "<html>hi</html>"),
            "no-cors" => Some(Err(TransportError::Unreachable("CORS".into()))),
            "car-only" if is_car_request => respond(200, DAG.1.clone()),
            "cut-car" | "cut-car-and-blocks" if is_car_request => respond(200, &DAG.1[..DAG.1.len() - 10]),
            "raw-only" | "cut-car-and-blocks" => serve_dag_block(request),
            "silent" => None,
            _ => respond(404, "not here"),
        }
    });
    (Gateways::with_transport(network.clone(), names.iter().map(|name| format!("http://{name}/"))), network)
}

#[test]
fn a_raw_cid_matches_that_of_pinning_services() {
    assert_eq!(get_hello_path().root.to_string(), "bafkreifzjut3te2nhyekklss27nh3k72ysco7y32koao5eei66wof36n5e");
}

#[tokio::test]
async fn the_honest_gateway_is_used_and_failing_ones_enter_cooldown() {
    let (gateways, network) = build_gateways(&["silent", "busy", "spam", "no-cors", "empty", "good"]);
    for _ in 0..2 {
        let gateways = gateways.clone();
        assert_eq!(
            tokio::spawn(async move { gateways.fetch_file(&get_hello_path()).await }).await.unwrap().unwrap(),
            HELLO
        );
    }
    let request_counts =
        ["busy", "spam", "no-cors", "empty"].map(|name| network.count_requests(&format!("http://{name}/ipfs/")));
    assert_eq!(request_counts, [1, 1, 1, 2]);
}

#[tokio::test]
async fn with_no_honest_gateway_every_error_is_reported_on_each_fetch() {
    let (gateways, _) = build_gateways(&["busy", "spam"]);
    let hash_mismatch = GatewayError::Content(IpfsError::HashMismatch(get_hello_path().root));
    let expected_errors = vec![("busy".to_owned(), GatewayError::Status(429)), ("spam".to_owned(), hash_mismatch)];
    assert_eq!(gateways.fetch_file(&get_hello_path()).await, Err(FetchError::Unavailable(expected_errors.clone())));
    assert_eq!(gateways.fetch_file(&get_hello_path()).await, Err(FetchError::Unavailable(expected_errors)));
}

#[tokio::test]
async fn a_tree_is_fetched_as_one_car_or_block_by_block() {
    for (name, requests) in [("car-only", 1), ("cut-car-and-blocks", 2), ("raw-only", 47)] {
        let (gateways, network) = build_gateways(&["silent", name]);
        assert!(gateways.fetch_file(&DAG.0).await == Ok(generate_bytes(4_000)), "{name}");
        assert_eq!(network.count_requests(&format!("http://{name}/")), requests, "{name}");
    }
}

#[tokio::test]
async fn a_truncated_car_is_reported_as_incomplete() {
    let error = build_gateways(&["cut-car"]).0.fetch_file(&DAG.0).await.unwrap_err();
    assert!(error.to_string().contains("cut-car failed the check: the content is incomplete"), "{error}");
}

#[tokio::test]
async fn an_oversized_file_is_rejected_before_its_chunks_are_fetched() {
    let (gateways, network) = build_gateways(&["raw-only"]);
    let expected_error = IpfsError::FileTooLarge { size: 4_000, limit: 3_999 };
    assert_eq!(gateways.fetch_file_with_limit(&DAG.0, 3_999).await, Err(expected_error.into()));
    assert_eq!(network.count_requests(""), 3);
}
