//! Each case changes one field of a request that is otherwise valid.

use alloy_consensus::{SignableTransaction, TxEip1559};
use alloy_eips::eip2718::Encodable2718;
use alloy_primitives::{Address, B256, Bytes, U64, U256};
use alloy_signer::SignerSync;
use alloy_sol_types::SolValue;
use construe_client::native::ritual_secret::{encode_authorization, encrypt_secret};
use construe_devnet::accounts::{self, DEMO, VALIDATOR};
use construe_devnet::ritual::services::{Attestation, Capability};
use construe_devnet::ritual::wire::AgentEnvelope;
use construe_devnet::ritual::{CHAIN_ID, ValidationError};
use serde_json::json;

use crate::probe::RitualProbe::deliveredCall;
use crate::probe::{Agent, COIN, DEPOSIT, GWEI, Probe, find_executor};

async fn assert_rejected(probe: &Probe, calls: &[(Address, Vec<u8>)], cause: &str) {
    let error = probe.submit(calls).await.expect_err(cause).to_string();
    assert!(error.contains(cause), "expected {cause:?}, found {error:?}");
    assert_eq!(probe.get_balances().await, (DEPOSIT, 0), "{cause}");
}

#[tokio::test]
async fn an_invalid_agent_request_is_rejected() {
    type Mutation = fn(&mut Agent);
    let cases: [(Mutation, &str); 20] = [
        (|job| job.envelope.executor = DEMO[0], "not a valid executor"),
        (|job| job.envelope.executor = find_executor(Capability::Agent, Attestation::Invalid).address, "not a valid"),
        (
            |job| job.envelope.executor = find_executor(Capability::Llm, Attestation::Tdx).address,
            "not a valid executor",
        ),
        (|job| job.envelope.sponsor = Address::ZERO, "sponsor must not be zero"),
        (|job| job.envelope.ttl = 0, "ttl is 0"),
        (|job| job.envelope.ttl = 501, "ttl is 501"),
        (|job| job.envelope.phase2Ttl = 0, "phase2Ttl is 0"),
        (|job| job.envelope.phase2Ttl = 70_001, "phase2Ttl is 70001"),
        (|job| job.envelope.target = Address::ZERO, "target must not be zero"),
        (|job| job.envelope.selector = 0_u32.into(), "selector must not be zero"),
        (|job| job.envelope.gasLimit = 0, "gasLimit must not be zero"),
        (|job| job.envelope.maxPriorityFee = GWEI + 1, "above its maxFee"),
        (|job| job.envelope.value = U256::ONE, "value is 1"),
        (|job| job.envelope.maxFee = COIN, "the job reserves"),
        (|job| job.envelope.applicationContext = B256::with_last_byte(1), "does not emulate"),
        (|job| job.payload.version = 2, "version is 2"),
        (|job| job.payload.cliType = 0, "cliType 0"),
        (|job| job.payload.model = "gpt-2".into(), "no model named \"gpt-2\""),
        (|job| job.payload.output.platform = "gcs".into(), "does not emulate"),
        (|job| job.payload.prompt = "x".repeat(7_873), "the async input is 10272 bytes"),
    ];
    let probe = Probe::start().await;
    let valid = probe.create_agent_request("hello").await;
    for (mutate, cause) in cases {
        let mut job = valid.clone();
        mutate(&mut job);
        assert_rejected(&probe, &[job.to_call()], cause).await;
    }

    let (precompile, input) = valid.to_call();
    assert_rejected(&probe, &[(precompile, input[..64].to_vec())], "not in the precompile's ABI").await;
    assert_rejected(&probe, &[(precompile, [&input[..], &[0; 32]].concat())], "envelope is not canonically").await;
    let payload = [valid.payload.abi_encode_params(), vec![0; 32]].concat().into();
    let padded = AgentEnvelope { payload, ..valid.envelope.clone() }.abi_encode_params();
    assert_rejected(&probe, &[(precompile, padded)], "payload is not canonically").await;
    assert_rejected(&probe, &[valid.to_call(), valid.to_call()], "makes 2 async calls").await;

    // The longest prompt fits the input, but not a signed transaction around it.
    let longest = probe.create_agent_request(&"x".repeat(7_872)).await;
    assert_rejected(&probe, &[longest.to_call()], "the signed async transaction is").await;
    probe.user.wait(probe.submit(&[valid.to_call()]).await.unwrap()).await.unwrap();
}

#[tokio::test]
async fn an_invalid_llm_request_is_rejected_but_a_debug_executor_is_not() {
    let probe = Probe::start().await;
    let valid = || probe.create_llm_request("hello");
    for (job, cause) in [
        (valid().with(0, find_executor(Capability::Llm, Attestation::Invalid).address), "not a valid executor"),
        (valid().with(0, find_executor(Capability::Agent, Attestation::Tdx).address), "not a valid executor"),
        (valid().with(1, Address::ZERO), "sponsor must not be zero"),
        (valid().with(1, DEMO[0]), "can spend only 0"),
        (valid().with(4, 59), "ttl is 59"),
        (valid().with(4, 501), "ttl is 501"),
        (valid().with(7, "x".repeat(8_385)), "the async input is 10272 bytes"),
        (valid().with(8, "gpt-2"), "no model named"),
        (valid().with(15, 2), "n is 2"),
        (valid().with(23, true), "does not emulate"),
        (valid().with(31, 1 << 20), "not in the precompile's ABI"),
    ] {
        assert_rejected(&probe, &[job.to_call()], cause).await;
    }
    let debug = valid().with(0, find_executor(Capability::Llm, Attestation::Debug).address);
    probe.user.wait(probe.submit(&[debug.to_call()]).await.unwrap()).await.unwrap();
}

#[tokio::test]
async fn an_invalid_secret_hangs_the_job_until_it_expires() {
    let probe = Probe::start().await;
    let (valid, owner) = (probe.create_agent_request("hello").await, probe.user.key());
    let target = find_executor(Capability::Agent, Attestation::Tdx);
    let other = find_executor(Capability::Agent, Attestation::Debug);
    let sign_blob = |blob: Bytes| {
        let signature =
            owner.sign_message_sync(&encode_authorization(CHAIN_ID, target.address, owner.address(), &blob));
        (vec![blob], vec![signature.unwrap().as_bytes().into()])
    };
    let encrypt = |key, chain_id, executor, public_key| {
        let secret = encrypt_secret(key, chain_id, executor, public_key).unwrap();
        (vec![secret.blob], vec![secret.signature])
    };
    let encrypt_plaintext = |named: Address, secrets| {
        let plaintext = json!({ "secret_owner": named.to_string(), "secrets": secrets, "version": 1 }).to_string();
        sign_blob(ecies::encrypt(&target.public_key, plaintext.as_bytes()).unwrap().into())
    };
    let other_key = accounts::get_keyholder_key();

    for ((blobs, signatures), error) in [
        ((valid.payload.encryptedSecrets.clone(), vec![]), ValidationError::SecretLists),
        (encrypt(&other_key, CHAIN_ID, target.address, &target.public_key), ValidationError::SecretSignature),
        (encrypt(owner, 1_979, target.address, &target.public_key), ValidationError::SecretSignature),
        (encrypt(owner, CHAIN_ID, other.address, &target.public_key), ValidationError::SecretSignature),
        (
            encrypt(owner, CHAIN_ID, target.address, &target.public_key),
            ValidationError::SecretNotGranted(probe.address),
        ),
        (encrypt(owner, CHAIN_ID, target.address, &other.public_key), ValidationError::SecretUnreadable),
        (encrypt_plaintext(other_key.address(), json!({ "LLM_PROVIDER": "ritual" })), ValidationError::SecretPlaintext),
        (encrypt_plaintext(owner.address(), json!({})), ValidationError::NoProvider),
    ] {
        if !matches!(error, ValidationError::SecretNotGranted(_)) {
            probe.grant_secret(&blobs[0]).await;
        }
        let mut job = valid.clone();
        (job.payload.encryptedSecrets, job.payload.secretSignatures) = (blobs, signatures);
        let hash = probe.submit(&[job.to_call()]).await.unwrap();
        assert_ne!(probe.get_balances().await.1, 0, "the job is committed");

        probe.advance_time(600).await;
        probe.expire_escrow(hash).await;
        assert_eq!(probe.get_last_drop_reason().await, error.to_string());
        assert_eq!(probe.rpc.get_receipt(hash).await.unwrap(), None);
        assert_eq!((probe.read(deliveredCall {}).await, probe.get_balances().await), (Bytes::new(), (DEPOSIT, 0)));
    }
}

#[tokio::test]
async fn only_type_2_transactions_of_this_chain_are_accepted() {
    let probe = Probe::start().await;
    let from = DEMO[0];
    for (request, cause) in [
        (json!({ "from": from, "to": from, "gasPrice": U256::from(2 * GWEI), "type": "0x0" }), "type 0 is not"),
        (json!({ "from": from, "to": from, "gas": U64::from(30_000_001) }), "gas is 30000001"),
        (json!({ "from": VALIDATOR, "to": from }), "builds the blocks"),
    ] {
        let error = probe.rpc.send_request::<B256>("eth_sendTransaction", json!([request])).await.unwrap_err();
        assert!(error.message_contains_any(&[cause]), "expected {cause:?}, found {error}");
    }
    let foreign = TxEip1559 { chain_id: 1, gas_limit: 21_000, ..TxEip1559::default() };
    let signature = probe.user.key().sign_hash_sync(&foreign.signature_hash()).unwrap();
    for (raw, cause) in
        [(foreign.into_signed(signature).encoded_2718(), "for chain 1"), (vec![2, 0xc0], "not a signed")]
    {
        let error =
            probe.rpc.send_request::<B256>("eth_sendRawTransaction", json!([Bytes::from(raw)])).await.unwrap_err();
        assert!(error.message_contains_any(&[cause]), "expected {cause:?}, found {error}");
    }
}
