//! The secret that Ritual requires for every agent job. It holds no credential: it only selects Ritual's own model.

use alloy_primitives::{Address, Bytes, U256, keccak256};
use alloy_signer::SignerSync;
use construe_protocol::abi::RitualOracle;

use crate::native::ritual::{
    ACCESS_CONTROL, Policy, SERVICE_REGISTRY, Service, getServicesByCapabilityCall, grantAccessCall,
};
use crate::native::signer::{Key, Signer, SignerError};
use crate::rpc::{RpcError, Transaction};

const AGENT_CAPABILITY: u8 = 0;
const TDX: u8 = 1;
const DOMAIN: &[u8] = b"RITUAL_SECRET_AUTHORIZATION_V1";
const SCOPE: &[u8; 53] = b"precompile:0x000000000000000000000000000000000000080c";

/// The arguments of `RitualOracle.lodgeSecret`. The owner must also grant `keccak256(blob)` to the oracle.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EncryptedSecret {
    /// The ECIES ciphertext, 202 bytes.
    pub blob: Bytes,
    /// The owner's EIP-191 signature of [`encode_authorization`].
    pub signature: Bytes,
}

/// The failure to encrypt or store a secret.
#[derive(Debug, thiserror::Error)]
pub enum SecretError {
    /// The registry has an invalid public key for this executor.
    #[error("the public key of executor {0} is not a point on secp256k1")]
    InvalidPublicKey(Address),
    /// The owner's key could not sign the authorization.
    #[error("failed to sign the secret's authorization: {0}")]
    Signing(#[from] alloy_signer::Error),
    /// Reading the registry or the oracle failed.
    #[error(transparent)]
    Rpc(#[from] RpcError),
    /// A transaction that grants or stores a secret failed.
    #[error(transparent)]
    Send(#[from] SignerError),
}

/// Stores the secret of `keyholder` in `oracle` for every agent executor that has none.
pub async fn store_missing_secrets(keyholder: &Signer, oracle: Address) -> Result<(), SecretError> {
    let missing = list_missing_secrets(keyholder, oracle).await?;
    for transaction in missing.into_iter().flat_map(|(_, transactions)| transactions) {
        keyholder.send(transaction).await?;
    }
    Ok(())
}

/// Lists each TDX agent executor without a secret of `keyholder`, with the transactions that grant and store one.
pub async fn list_missing_secrets(
    keyholder: &Signer,
    oracle: Address,
) -> Result<Vec<(Address, [Transaction; 2])>, SecretError> {
    let rpc = keyholder.rpc();
    let chain_id = rpc.get_chain_id().await?;
    let agents = getServicesByCapabilityCall { capability: AGENT_CAPABILITY, checkValidity: true };
    let mut missing = Vec::new();
    for Service { node, .. } in rpc.call(SERVICE_REGISTRY, &agents).await? {
        let executor = node.teeAddress;
        let has_secret = RitualOracle::hasSecretCall { keyholder: keyholder.address(), executor };
        if node.teeType != TDX || rpc.call(oracle, &has_secret).await? {
            continue;
        }
        let EncryptedSecret { blob, signature } = encrypt_secret(keyholder.key(), chain_id, executor, &node.publicKey)?;
        let (hash, policy) = (keccak256(&blob), Policy::default());
        let grant = grantAccessCall { delegate: oracle, hash, expiresAtBlock: U256::MAX, policy };
        let store = RitualOracle::lodgeSecretCall { executor, blob, signature };
        missing.push((executor, [Transaction::call(ACCESS_CONTROL, &grant), Transaction::call(oracle, &store)]));
    }
    Ok(missing)
}

/// Encrypts the secret to one executor, and signs it for that executor's agent jobs on one chain.
pub fn encrypt_secret(
    owner: &Key,
    chain_id: u64,
    executor: Address,
    public_key: &[u8],
) -> Result<EncryptedSecret, SecretError> {
    let plaintext =
        format!(r#"{{"secret_owner":"{}","secrets":{{"LLM_PROVIDER":"ritual"}},"version":1}}"#, owner.address());
    let blob = ecies::encrypt(public_key, plaintext.as_bytes()).map_err(|_| SecretError::InvalidPublicKey(executor))?;
    let signature = owner.sign_message_sync(&encode_authorization(chain_id, executor, owner.address(), &blob))?;
    Ok(EncryptedSecret { blob: blob.into(), signature: signature.as_bytes().into() })
}

/// Encodes the message with which `owner` lets `executor` decrypt `blob` for agent jobs on `chain_id`.
pub fn encode_authorization(chain_id: u64, executor: Address, owner: Address, blob: &[u8]) -> Vec<u8> {
    let (scope_length, chain) = ((SCOPE.len() as u16).to_be_bytes(), U256::from(chain_id).to_be_bytes::<32>());
    [DOMAIN, &scope_length, SCOPE, &chain, executor.as_slice(), owner.as_slice(), keccak256(blob).as_slice()].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_has_the_sizes_that_ritual_publishes() {
        let (owner, executor) = (Key::random(), Key::random());
        let public_key = [&[4], executor.public_key().as_slice()].concat();
        let secret = encrypt_secret(&owner, 784, executor.address(), &public_key).unwrap();

        assert_eq!((secret.blob.len(), secret.blob[0], secret.signature.len()), (202, 4, 65));
        assert_eq!(ecies::decrypt(executor.to_bytes().as_slice(), &secret.blob).unwrap().len(), 109);
        assert_eq!(encode_authorization(784, executor.address(), owner.address(), &secret.blob).len(), 189);
    }

    #[test]
    fn a_key_off_the_curve_is_rejected() {
        let result = encrypt_secret(&Key::random(), 784, Address::ZERO, &[4; 65]);
        assert!(matches!(result, Err(SecretError::InvalidPublicKey(Address::ZERO))));
    }
}
