//! Validates, decrypts and substitutes an agent job's secrets, as Ritual's executors do.

use std::collections::BTreeMap;

use alloy_primitives::{Address, Signature, U256, keccak256};
use construe_client::rpc::Rpc;
use serde::Deserialize;

use super::error::{EmulatorError, ValidationError, reject_if};
use super::services::Service;
use super::system::{AGENT, CHAIN_ID, SECRETS, SecretsAccessControl};
use super::wire::AgentPayload;
use crate::executor::AgentTask;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Plaintext {
    secret_owner: String,
    secrets: BTreeMap<String, String>,
    version: u8,
}

/// Returns the task with each secret's key replaced by its value. `caller` is the contract that called the precompile.
pub(super) async fn apply_secrets(
    anvil: &Rpc,
    executor: &Service,
    caller: Address,
    payload: &AgentPayload,
) -> Result<AgentTask, EmulatorError> {
    let (owners, blobs, signatures) = (&payload.secretOwners, &payload.encryptedSecrets, &payload.secretSignatures);
    let lists_match = owners.len() == blobs.len() && signatures.len() == blobs.len();
    reject_if(!lists_match || owners.iter().any(|owner| *owner != owners[0]), ValidationError::SecretLists)?;

    let mut secrets = BTreeMap::new();
    for ((&owner, blob), signature) in owners.iter().zip(blobs).zip(signatures) {
        reject_if(
            recover_signer(executor.address, owner, blob, signature) != Some(owner),
            ValidationError::SecretSignature,
        )?;
        let access = SecretsAccessControl::checkAccessCall { owner, delegate: caller, hash: keccak256(blob) };
        reject_if(!anvil.call(SECRETS, &access).await?.granted, ValidationError::SecretNotGranted(caller))?;

        let decrypted = decrypt_secret(executor.secret_key.as_slice(), blob)?;
        let plaintext: Plaintext = serde_json::from_slice(&decrypted).map_err(|_| ValidationError::SecretPlaintext)?;
        let names_owner = plaintext.secret_owner == owner.to_checksum(None);
        reject_if(plaintext.version != 1 || !names_owner, ValidationError::SecretPlaintext)?;
        secrets.extend(plaintext.secrets);
    }
    reject_if(secrets.get("LLM_PROVIDER").is_none_or(|provider| provider != "ritual"), ValidationError::NoProvider)?;

    Ok(AgentTask {
        prompt: secrets.iter().fold(payload.prompt.clone(), |prompt, (key, value)| prompt.replace(key, value)),
        model: payload.model.clone(),
        max_turns: payload.maxTurns,
        max_tokens: payload.maxTokens,
    })
}

fn recover_signer(executor: Address, owner: Address, blob: &[u8], signature: &[u8]) -> Option<Address> {
    let scope = format!("precompile:{AGENT:#x}");
    let message = [
        b"RITUAL_SECRET_AUTHORIZATION_V1".as_slice(),
        &u16::try_from(scope.len()).ok()?.to_be_bytes(),
        scope.as_bytes(),
        &U256::from(CHAIN_ID).to_be_bytes::<32>(),
        executor.as_slice(),
        owner.as_slice(),
        keccak256(blob).as_slice(),
    ]
    .concat();
    Signature::from_raw(signature).ok()?.recover_address_from_msg(message).ok()
}

fn decrypt_secret(secret_key: &[u8], blob: &[u8]) -> Result<Vec<u8>, ValidationError> {
    ecies::decrypt(secret_key, blob).map_err(|_| ValidationError::SecretUnreadable)
}

#[cfg(test)]
mod tests {
    use alloy_primitives::{B256, hex};

    use super::*;

    #[test]
    fn decrypts_rituals_published_vector() {
        let blob = hex!(
            "04f1e1a6aa22208c80418934b9bb75c4e2b592f6be38328339760718ed5f7f12336d8afcfeef1635b25ffc3f97"
            "5e462466bc93c117089c5c04ce0a2f114e5151a539a18edb873a7ce6aa4ca9e6d7434e189c7bab320dddc07b98"
            "20ac6b5de35707799cd13b4a82083b634b247b4fad2e54d12c4344531596cff3f4de21"
        );
        let plaintext = hex!("cab706961a3ba1a195831f8112272e61b84063d3838af9104d43645fb67a3f02");
        assert_eq!(decrypt_secret(B256::with_last_byte(2).as_slice(), &blob).unwrap(), plaintext);
        assert_eq!(decrypt_secret(B256::with_last_byte(3).as_slice(), &blob), Err(ValidationError::SecretUnreadable));
    }
}
