//! A framework is accepted only from a source whose bytes hash to its id.

use alloy_primitives::{Address, Bytes};
use alloy_sol_types::SolValue;
use construe_client::contracts::frameworks::{Registry, RegistryError};
use construe_client::ipfs::gateways::Gateways;
use construe_client::rpc::Rpc;
use construe_protocol::framework::{Framework, shipped};
use serde_json::json;

use crate::mock::{MockResponse, MockTransport, build_result, parse_body, respond};

#[derive(Clone, Copy)]
enum HostBehavior {
    Honest,
    Dishonest,
    Unresponsive,
}

impl HostBehavior {
    fn get_tarball(self) -> Option<Vec<u8>> {
        match self {
            Self::Honest => Some(shipped::GENERAL.to_framework().tarball().to_vec()),
            Self::Dishonest => Some(shipped::TEMPLATE.to_framework().tarball().to_vec()),
            Self::Unresponsive => None,
        }
    }
}

async fn fetch_framework(node: HostBehavior, gateway: HostBehavior) -> Result<Framework, RegistryError> {
    let network = MockTransport::new(move |request| -> MockResponse {
        if request.body.is_none() {
            return respond(200, gateway.get_tarball()?);
        }
        let returned = Bytes::from(Bytes::from(node.get_tarball()?).abi_encode());
        respond(200, build_result(&parse_body(request), json!(returned)).to_string())
    });
    let rpc = Rpc::with_transport(network.clone(), ["https://node.example"]);
    let registry = Registry::new(rpc, Address::ZERO, Gateways::with_transport(network, ["https://gateway.example"]));
    registry.fetch_framework(shipped::GENERAL.to_framework().id()).await
}

#[tokio::test]
async fn one_honest_source_is_enough() {
    for other in [HostBehavior::Dishonest, HostBehavior::Unresponsive] {
        assert_eq!(fetch_framework(HostBehavior::Honest, other).await.unwrap(), shipped::GENERAL.to_framework());
        assert_eq!(fetch_framework(other, HostBehavior::Honest).await.unwrap(), shipped::GENERAL.to_framework());
    }
}

#[tokio::test]
async fn a_different_valid_framework_is_rejected() {
    let Err(RegistryError::Unavailable { chain, .. }) =
        fetch_framework(HostBehavior::Dishonest, HostBehavior::Dishonest).await
    else {
        panic!("expected Unavailable when both sources return the wrong archive");
    };
    assert!(
        matches!(*chain, RegistryError::HashMismatch { found, .. } if found == shipped::TEMPLATE.to_framework().id())
    );
}
