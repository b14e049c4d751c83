//! A pin succeeds only if a gateway serves the same bytes under the expected CID.

use construe_client::ipfs::gateways::Gateways;
use construe_client::ipfs::pinning::{PinError, PinningService};
use serde_json::json;

use crate::mock::{MockTransport, respond};

const FILE: &str = "hello world";
const RAW_CID: &str = "bafkreifzjut3te2nhyekklss27nh3k72ysco7y32koao5eei66wof36n5e";
const WRAPPED_CID: &str = "Qmf412jQZiuVUtdgnB36FXFX7xg5V6KEbSJ4dpQuhkLyfD";

async fn pin_with_pinata(status: u16, reported: &'static str, served: &'static str) -> Result<String, PinError> {
    let network = MockTransport::new(move |request| {
        let key = request.headers.iter().find(|(name, _)| *name == "authorization").map(|(_, key)| key.as_str());
        let Some(form) = &request.body else {
            assert_eq!(key, None, "a gateway never sees the key");
            return respond(200, served);
        };
        assert_eq!(key, Some("Bearer secret"));
        assert!(String::from_utf8_lossy(form).contains("name=\"network\"\r\n\r\npublic\r\n"));
        respond(status, json!({"data": {"cid": reported}}).to_string())
    });
    let gateways = Gateways::with_transport(network.clone(), ["https://gateway.example"]);
    let service = PinningService::Pinata { jwt: " secret\r\n".into() };
    service.pin_file_with_transport(network, FILE.as_bytes(), &gateways).await.map(|cid| cid.to_string())
}

#[tokio::test]
async fn a_pin_that_a_gateway_serves_succeeds() {
    assert_eq!(pin_with_pinata(200, RAW_CID, FILE).await.as_deref(), Ok(RAW_CID));
}

#[tokio::test]
async fn a_different_cid_is_rejected() {
    let message = pin_with_pinata(200, WRAPPED_CID, FILE).await.unwrap_err().to_string();
    assert_eq!(message, format!("uploads.pinata.cloud stored the file as {WRAPPED_CID}, but its CID is {RAW_CID}"));
}

#[tokio::test]
async fn different_bytes_are_rejected() {
    assert!(matches!(pin_with_pinata(200, RAW_CID, "hello worle").await, Err(PinError::NotServed(_))));
}

#[tokio::test]
async fn an_error_names_the_cause_and_not_the_key() {
    let message = pin_with_pinata(401, "", FILE).await.unwrap_err().to_string();
    assert!(message.contains("HTTP 401; check the key") && !message.contains("secret"), "{message}");
}
